import json

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from sidebench.analysis.comparer import Comparer
from sidebench.formats import load
from sidebench.present.charts.drawing import Text
from sidebench.results.document import write_document
from sidebench.ui import controller
from tests.analysis.histories import runs_of, with_step
from tests.ui.window.driver import go_log, hover

ANSWER = "Since 3 May, c000020a has made 4 benchmarks 25% slower"


@pytest.fixture
def document(tmp_path):
    values = with_step(own=0.003, runner=0.02)
    values[7, 12:] *= 1.1
    write_document(tmp_path / "runs.sidebench", runs_of(values), None)
    return tmp_path / "runs.sidebench"


def click_cell(user, table, row, column):
    user.click(table.viewport(), table.visualRect(table.rows.index(row, column)).center())


def column(table, head):
    return [
        table.rows.index(row, table.rows.heads.index(head)).data() for row in range(table.rows.rowCount())
    ]


@pytest.mark.parametrize("limit", [0, 10**6], ids=["in the background", "at once"])
def test_it_opens_on_the_history_and_leads_to_a_comparison_and_back(user, document, monkeypatch, limit):
    monkeypatch.setattr(controller, "AT_ONCE_LIMIT", limit)
    with monkeypatch.context() as patch:
        patch.delattr(Comparer, "compare")  # nothing is compared until that is asked for
        user.open(document, best=True)
    page = user.window.tabs.history
    assert page.isVisible() and page.headline.text() == ANSWER
    assert column(page.benchmarks, "Change") == ["25% slower"] * 4 + ["no step"] * 6

    click_cell(user, page.changes, 0, len(page.changes.rows.heads) - 1)
    assert user.page.isVisible() and user.columns() == ["before", "after"]
    assert [len(each.runs) for each in user.page.section.columns] == [10, 8]
    user.keys("Ctrl+Z")
    assert page.isVisible()
    user.keys("Ctrl+Shift+Z")
    user.press("History")
    assert page.isVisible() and len(page.history.points) == 40
    user.press("Compare all runs")
    assert user.page.isVisible() and len(user.columns()) == 40
    user.menu("File", "Close all")
    assert user.window.welcome.isVisible()


def test_choosing_a_step_a_benchmark_and_the_runners_share(user, document):
    user.open(document, best=True)
    page = user.window.tabs.history
    user.keys("Down")
    assert page.listing.text() == "Before and after c00000ca" and page.plot.figure.panes[0].title == "b7"
    user.press("Show present levels")
    click_cell(user, page.benchmarks, 9, 0)
    (measured,) = page.plot.figure.panes
    user.click(page.own)
    (own,) = page.plot.figure.panes
    assert own.title == column(page.benchmarks, "Benchmark")[9]
    assert own.series[0].values.std() < measured.series[0].values.std() / 3


def test_the_chart_tells_the_commit_and_its_marks_choose_a_step(user, document):
    user.open(document, best=True)
    page = user.window.tabs.history
    user.press("Show present levels")
    (pane,) = page.plot.laid_out.panes

    def place(trace, index):
        return QPoint(round(pane.view.x.pixels(trace.x[index])), round(pane.view.y.pixels(trace.y[index])))

    hover(page.plot, place(pane.traces[0], 20))
    read_out = [shape.text for shape in page.plot.overlay if isinstance(shape, Text)]
    assert read_out[0] == "2024-04-21 c000014a" and "Change 20" in read_out
    user.click(page.plot.viewport(), place(pane.traces[-1], 0))
    assert page.changes.selected_rows() == [0]


def test_the_history_is_what_is_copied_exported_and_saved(user, document, tmp_path):
    user.open(document, best=True)
    user.press("Copy answer")
    assert QApplication.clipboard().text().startswith(ANSWER)
    user.answer(tmp_path / "out.json")
    user.menu("File", "Export", "JSON…")
    assert json.loads((tmp_path / "out.json").read_bytes())["histories"][0]["answer"] == ANSWER
    user.activate()
    user.answer(tmp_path / "out.svg")
    user.menu("File", "Export", "Chart as SVG…")
    assert "25% slower" in (tmp_path / "out.svg").read_text(encoding="utf-8")
    user.activate()
    user.answer(tmp_path / "copy.sidebench")
    user.menu("File", "Save as…")
    user.menu("File", "Close all")
    user.open(tmp_path / "copy.sidebench", best=True)
    assert user.window.tabs.history.isVisible()


def test_runs_that_arrive_in_a_folder_are_read_alone(user, tmp_path, monkeypatch):
    def write(days, parse):
        for day in days:
            (tmp_path / f"2024-05-{day:02}.txt").write_text(go_log(Parse=parse + day % 3, Sort=200 + day % 2))

    write(range(1, 15), 100)
    user.open(tmp_path, best=True)
    page = user.window.tabs.history
    assert page.headline.text() == "No step or creep in 14 runs"
    read, usual = [], load._load
    monkeypatch.setattr(
        load, "_load", lambda data, source, reading: read.append(source) or usual(data, source, reading)
    )
    write(range(15, 19), 151)
    user.until(lambda: len(page.history.points) == 18)
    assert page.headline.text() == "Since 15 May, BenchmarkParse is 50% slower"
    assert sorted(source[-6:-4] for source in read) == ["15", "16", "17", "18"]


def test_a_tables_machines_open_as_separate_histories(user, tmp_path):
    rows = [
        f"{run.date},{machine},{each.name},{each.value**power}"
        for run in runs_of(with_step(own=0.003))
        for machine, power in (("alder", 1), ("birch", 0))
        for each in run.measurements
    ]
    (path := tmp_path / "times.csv").write_text("\n".join(["date,machine,benchmark,time (s)", *rows]))
    user.open(path, best=True)
    page = user.window.tabs.history
    assert page.headline.text() == "Since 3 May, 4 benchmarks are 25% slower"
    page.machines.setFocus()
    user.keys("Down")
    assert page.machines.currentText() == "birch  ·  40 runs"
    assert page.headline.text() == "No step or creep in 40 runs"
