import json

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from sidebench.ui import inputs
from tests.ui.window.driver import PLAIN, go_log


@pytest.fixture(autouse=True)
def quick_watching(monkeypatch):
    monkeypatch.setattr(inputs, "POLL_MS", 20)
    monkeypatch.setattr(inputs, "GRACE_MS", 20)


def hyperfine(seconds):
    return json.dumps(
        {"results": [{"command": "build", "mean": seconds, "median": seconds, "times": [seconds]}]}
    )


def test_a_replaced_file_keeps_selection_and_baseline_and_keeps_its_earlier_values(user, logs, tmp_path):
    user.open(*logs)
    user.view_menu("Baseline", "new")
    user.click_cell("BenchmarkSort")
    (tmp_path / "draft").write_text(go_log(Parse=50, Sort=100, Write=600))
    (tmp_path / "draft").replace(logs[1])
    user.until(lambda: len(user.columns()) == 3)
    assert user.selected() == ["BenchmarkSort"]
    assert [name[:4] for name in user.columns()] == ["old", "new ", "new "]
    assert user.page.section.baseline == 1
    assert user.page.section.ratios[1].tolist() == pytest.approx([0.5, 1, 0.5])
    assert user.window.isWindowModified()


def test_each_re_run_leads_and_is_measured_against_the_one_before(user, logs):
    user.open(logs[0])
    for count, figure in enumerate((50, 10), 2):
        logs[0].write_text(go_log(Parse=figure))
        user.until(lambda count=count: len(user.columns()) == count)
    assert user.page.section.ratios[0].tolist() == pytest.approx([5, 1, 0.5])


def test_a_growing_log_fills_in_as_one_run(user, logs):
    user.open(logs[0])
    with logs[0].open("a") as log:
        log.write(go_log(Write=400, Zip=7))
    user.until(lambda: "BenchmarkZip" in user.names())
    assert user.columns() == ["old"]


def test_a_half_written_or_deleted_file_keeps_its_last_good_values(user, tmp_path):
    path = tmp_path / "times.json"
    path.write_text(hyperfine(2.0))
    user.open(path)

    def value():
        return user.page.section.values[0, 0]

    path.write_text(hyperfine(3.0)[:30])
    user.until(lambda: "cut off" in user.problem())
    assert value() == 2
    path.unlink()
    user.until(lambda: "times.json was deleted" in user.problem())
    assert value() == 2
    assert user.window.isWindowModified()
    path.write_text(hyperfine(3.0))
    user.until(lambda: value() == 3)
    assert not user.problem()


def test_a_folder_gains_files_and_keeps_one_that_is_half_written(user, logs, tmp_path):
    user.open(tmp_path)
    logs[0].write_text("")
    (tmp_path / "third.txt").write_text(go_log(Parse=1))
    user.until(lambda: "old.txt" in user.problem() and "third" in user.runs())
    assert sorted(user.runs()) == ["new", "old", "third"]


def test_a_reload_keeps_the_zoom(user, logs):
    user.open(*logs)
    plot = user.page.chart.panel().plot
    centre = QPointF(plot.viewport().rect().center())
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        centre,
        plot.viewport().mapToGlobal(centre),
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        PLAIN,
        phase,
        False,
    )
    QApplication.sendEvent(plot.viewport(), wheel)
    zoom = dict(plot.laid_out.zooms)
    assert zoom
    logs[1].write_text(go_log(Parse=50, Sort=200, Write=600, Zip=200))
    user.until(lambda: "BenchmarkZip" in user.names())
    user.settle()
    assert plot.laid_out.zooms == zoom
