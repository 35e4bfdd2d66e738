import json

import pytest

from sidebench.present.formats import FORMATS, render
from sidebench.results.model import Change
from tests.analysis.builders import measurement, run
from tests.present.samples import AWKWARD, comparison, named_everywhere, old_and_new


def parsed(compared):
    return json.loads(render(compared, "json"), parse_constant=pytest.fail)


def test_the_fixed_fields():
    report = parsed(old_and_new())
    (section,) = report["sections"]
    assert section["baseline"] == 0
    assert [(c["name"], c["shared"], c["wins"], c["losses"]) for c in section["columns"]][1] == (
        "new",
        3,
        1,
        1,
    )
    assert section["columns"][1]["geomean"] == pytest.approx(2 ** (1 / 3))
    rows = {(row["name"], row["metric"]): row for row in section["rows"]}
    slower = rows["slower", None]
    assert (slower["unit"], slower["better"], rows["slower", "B/op"]["parent"]) == (
        "s",
        "lower",
        slower["id"],
    )
    old, new = slower["cells"]
    assert (old["ratio"], new["ratio"], new["verdict"], new["significant"]) == (1.0, 0.5, "worse", True)
    assert new["p"] == pytest.approx(2 / 12870)
    untested = rows["faster", None]["cells"][1]
    assert [untested[key] for key in ("value", "ratio", "p", "verdict")] == [1.0, 4.0, None, "unknown"]
    assert rows["gone", None]["cells"][1] is None
    broken = rows["broken", None]["cells"][1]
    assert [broken[key] for key in ("value", "status", "message")] == [None, "failed", "out of memory"]
    assert report["system_differences"] == ["Processor"]


@pytest.mark.parametrize("name", [*AWKWARD, "\udcff not Unicode"])
def test_names_are_exact_and_the_text_is_ascii(name):
    compared = named_everywhere(name)
    assert render(compared, "json").isascii()
    assert parsed(compared)["sections"][0]["columns"][1]["name"] == name.replace("\udcff", "?")


@pytest.mark.parametrize("format", FORMATS)
def test_extreme_numbers_never_show_as_nan_or_infinity(format):
    pairs = [
        (0.0, 1.0),
        (1.0, 0.0),
        (-1.0, 1.0),
        (1e-300, 1e300),
        (1e308, 1.7e308),
        (1e-150, 1e150),
        (0.0, 0.0),
    ]
    change = Change(float("inf"), p=float("nan"))
    runs = [
        run(
            name,
            *(
                measurement(f"r{i}", pair[side], deviation=1e10, change=change)
                for i, pair in enumerate(pairs)
            ),
        )
        for side, name in enumerate(["old", "new"])
    ]
    text = render(comparison(*runs), format).split("<script>")[0].lower()
    assert "r6" in text
    assert "nan" not in text
    assert "inf" not in text


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
@pytest.mark.parametrize("view", [{"filter": "nothing"}, {"hidden": ("old", "new")}])
def test_an_empty_view_says_so(format, view):
    assert "No row matches the view." in render(old_and_new(**view), format)
