"""The table as it is read at a glance: headings, units and digits."""

import pytest

from sidebench.present.cells import RowWording, change_text
from sidebench.present.outline import Outline
from tests.analysis.builders import measurement, run
from tests.present.samples import comparison


def outline(*rows, **view):
    (section,) = comparison(run("a", *rows), **view).sections
    return Outline(section)


def lines(arranged):
    found = []
    for place, row in enumerate(arranged.order.tolist()):
        heading = int(arranged.headings[row])
        if heading >= 0 and arranged.starts[heading] == place:
            found.append(f"{arranged.title(heading)}:")
        found.append(arranged.name(row))
    return found


@pytest.mark.parametrize(
    ("names", "prefix", "shown"),
    [
        (["BM_Add", "BM_Mul", "BM_Sub"], "BM_…", ["Add", "Mul", "Sub"]),
        (
            ["org.x.Maps.get", "org.x.Maps.put", "org.x.Sets.add"],
            "org.x.…",
            ["Maps:", "get", "put", "Sets.add"],
        ),
        (["sleep 0.1", "sleep 0.2"], "", ["sleep 0.1", "sleep 0.2"]),
        (["sort", "sort_parallel", "sorted"], "", ["sort", "sort_parallel", "sorted"]),
        (["sort/10", "sort/200", "sum/10"], "", ["sort:", "10", "200", "sum · 10"]),
        (["twice", "twice"], "", ["twice", "twice #2"]),
        (["f/n=5/k=5"], "", ["f · n 5 · k 5"]),
    ],
)
def test_what_names_share_is_said_once(names, prefix, shown):
    arranged = outline(*(measurement(name, 1.0) for name in names))
    assert (arranged.prefix, lines(arranged)) == (prefix, shown)


def test_a_size_runs_down_the_rows_unless_they_are_sorted():
    rows = [measurement(f"f/n={n}/kind={kind}/on=cpu", n) for n in (1, 2, 3) for kind in ("a", "b")]
    arranged = outline(*rows)
    assert (arranged.prefix, lines(arranged)[:5]) == ("f · cpu", ["a:", "n 1", "n 2", "n 3", "b:"])
    assert lines(outline(*rows, sort="value", descending=True))[:2] == ["n 3 · a", "n 3 · b"]


def test_many_rows_are_grouped_by_family():
    rows = [measurement(f"f{row // 2}/{row}", 1.0) for row in range(1601)]
    shown = lines(outline(*rows))
    assert (shown[:4], shown[-1]) == (["f0:", "0", "1", "f1:"], "f800 · 1600")


def test_a_unit_stands_over_the_rows_that_share_it_but_a_time_by_its_value():
    rows = [measurement(f"game/{size}", 60.0, unit="FPS", better="higher") for size in (1, 2)]
    assert outline(*rows).shared_by_all.text == "FPS, higher is better"
    arranged = outline(*rows, measurement("sort/1", 1.15e-4), measurement("sort/2", 1.16e-3))
    assert arranged.shared_by_all.text == ""
    assert [arranged.shared_under(heading).text for heading in (0, 1)] == [
        "FPS, higher is better",
        "lower is better",
    ]
    units = [RowWording(arranged.section, row).scale.unit for row in range(4)]
    assert [arranged.unit_places(row, unit).unit for row, unit in enumerate(units)] == ["", "", "µs", "ms"]


@pytest.mark.parametrize(
    ("value", "fields", "shown"),
    [
        (3.0, {}, "3"),
        (1234567.0, {}, "1,234,567"),
        (2.5, {}, "2.5"),
        (436.1428, {}, "436.1"),
        (36.5213, {"deviation": 0.01}, "36.52"),
        (36.5213, {"deviation": 0.4}, "36.5"),
        (36.5213, {"deviation": 9.0}, "37"),
        (-0.012345, {}, "-0.01235"),
        (None, {"status": "series", "series": [40.0, 41.0, 45.0]}, "mean 42.0"),
    ],
)
def test_digits_match_the_precision(value, fields, shown):
    section = outline(measurement("x", value, unit="points", **fields)).section
    assert RowWording(section, 0, rounded=True).text(0).value == shown


def test_a_change_is_told_in_words_and_a_large_one_as_a_factor():
    texts = [change_text(211.05, "s"), change_text(-0.75, "ns"), change_text(0.3, "s"), change_text(1, "B")]
    assert texts == ["212× slower", "4.00× faster", "1.30× slower", "2.00× higher"]
    small = [change_text(0.05, "s"), change_text(-0.1, "s"), change_text(-0.1, "B"), change_text(0, "s")]
    assert small[:3] == ["5.0% slower", "11.1% faster", "10.0% lower"] and small[3].endswith("0.0%")


def test_each_headline_metric_gets_a_heading():
    rows = [
        measurement(f"serve/n={n}", 1.0, metric=metric, headline=True)
        for n in (1, 2, 3)
        for metric in (None, "p99")
    ]
    (section,) = comparison(run("a", *rows), run("b", *rows)).sections
    assert lines(Outline(section))[::4] == ["main result:", "p99:"]
