"""What every report has in common."""

import io
import json

import pytest
from python_calamine import CalamineWorkbook

from sidebench.present.clipboard import answer_as_markdown
from sidebench.present.formats import file_content, render
from sidebench.results.errors import SidebenchError
from tests.analysis.builders import measurement, run
from tests.present.samples import comparison, several_metrics

READ = ["table", "markdown", "html"]


@pytest.fixture
def at_their_best():
    def machine(name, **times):
        rows = [
            measurement(f"infer/device={device}/n={size}", time)
            for device, by_size in times.items()
            for size, time in enumerate(by_size)
        ]
        return run(name, *rows)

    runs = [machine("desk", cpu=[8, 8]), machine("rack", cpu=[1, 4], tensor=[2, 1])]
    return comparison(*runs, best_of="device", title="Which to buy")


@pytest.mark.parametrize("format", READ)
def test_title_answer_and_ranking_lead_and_the_best_device_is_named(at_their_best, format):
    text = render(at_their_best, format).rpartition("</style>\n</head>")[2]
    parts = ["Which to buy", "rack is 8.0× as fast as desk", "8.00×", "1.00×", "tensor"]
    assert sorted(parts, key=text.index) == parts


def test_json_has_the_answer_the_ranking_and_the_best_device(at_their_best):
    (section,) = json.loads(render(at_their_best, "json"))["sections"]
    assert section["answer"].startswith("rack is 8.0× as fast as desk")
    assert section["ranking"] == [
        {"column": 1, "name": "rack", "score": pytest.approx(8)},
        {"column": 0, "name": "desk", "score": 1},
    ]
    assert [row["cells"][1]["chosen"] for row in section["rows"]] == ["cpu", "tensor"]


@pytest.mark.parametrize("format", READ)
def test_each_headline_metric_has_a_mean(format):
    text = render(several_metrics(), format)
    totals = text.rpartition("<tfoot>" if format == "html" else "───")[2].partition("**Changes")[0]
    assert all(words in totals for words in ("rate", "2.00×", "p99", "0.10×"))


def test_a_mostly_empty_section_is_listed_and_refused_as_a_grid(monkeypatch):
    monkeypatch.setattr("sidebench.analysis.comparison.MOST_EMPTY_CELLS", 100)
    runs = [run(f"run {n}", measurement("shared", 1.0 + n), measurement(f"own {n}", 2.0)) for n in range(30)]
    compared = comparison(*runs)
    for format in READ:
        assert "run 29: own 29" in render(compared, format)
    for format in ("csv", "json"):
        with pytest.raises(SidebenchError, match="the limit is 100"):
            render(compared, format)


def test_a_long_copied_table_folds_behind_its_changes_and_fits_a_comment():
    runs = [
        run(
            name, *(measurement(f"benchmark number {row}", 1.0 + slow * (row == 2999)) for row in range(3000))
        )
        for name, slow in (("old", 0), ("new", 1))
    ]
    text = answer_as_markdown("Title", comparison(*runs).sections[0])
    assert "| benchmark number 2999 |" in text.partition("<details>")[0]
    assert len(text) < 65_536 and "more would not fit" in text


def test_a_workbooks_summary_leads_with_the_title_answer_and_ranking(at_their_best):
    book = CalamineWorkbook.from_filelike(io.BytesIO(file_content(at_their_best, "xlsx")))
    title, _, answer, _, *ranking = [line for (line,) in book.get_sheet_by_name("Summary").to_python()][:6]
    assert (title, ranking) == ("Which to buy", ["8.00× rack", "1.00× desk"])
    assert answer.startswith("rack is 8.0× as fast as desk")


def test_a_race_of_one_benchmark_says_its_result_once():
    def raced(name, time):
        times = [time * (1 + step % 3 / 100) for step in range(12)]
        figures = [
            measurement("wall time", times, metric=each, pairing="race") for each in (None, "CPU time")
        ]
        return run(name, *figures)

    text = render(comparison(raced("old", 2), raced("new", 1)), "table")
    assert "new is 2.0× faster than old" in text and "\n  CPU time  " in text
    assert "Geometric mean" not in text and "over 1 row" not in text
