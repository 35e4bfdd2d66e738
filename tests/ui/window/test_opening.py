import os
import sys
import threading

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sidebench.analysis.view import View
from sidebench.desktop import associations
from sidebench.formats import load
from sidebench.ui import controller
from sidebench.ui.inputs import example_paths
from tests.conftest import needs_links
from tests.ui.window.driver import LEFT, PLAIN, go_log


def test_the_first_screen_opens_the_examples_in_three_sections(user):
    assert {"Open…", "Open examples", "Time this machine"} <= set(user.buttons())
    user.press("Open examples")
    sections = user.window.controller.comparison.sections
    assert len(sections) == 3
    assert user.page.sections.tabs.isVisible()
    user.click(user.page.sections.tabs, user.page.sections.tabs.tabRect(2).center())
    assert user.page.section is sections[2]
    assert user.window.controller.workspace.document is None  # Save must not overwrite an example


@pytest.mark.parametrize("at_once", [controller.AT_ONCE_LIMIT, 0], ids=["small", "large"])
def test_files_open_on_the_best_view_until_the_user_leaves_it(user, monkeypatch, at_once):
    monkeypatch.setattr(controller, "AT_ONCE_LIMIT", at_once)
    epyc, i7, ryzen = (
        next(p for p in example_paths() if w in p.name) for w in ("epyc", "pytorch-i7", "ryzen")
    )
    user.open(epyc, best=True)
    user.open(i7, best=True)
    assert [round(rank.score, 1) for rank in user.page.section.ranking] == [11.9, 1]
    user.keys("Ctrl+Z")
    assert (user.view, len(user.columns())) == (View(), 4)
    user.open(ryzen, best=True)
    assert (user.view, len(user.columns())) == (View(), 5)
    assert not user.window.isWindowModified()


def test_open_asks_for_files(user, logs):
    user.answer(logs[0])
    user.keys("Ctrl+O")
    assert user.runs() == ["old"]


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # its replacement is only in the newest Qt
def test_dropped_files_are_copied_not_moved(user, logs):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in logs])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    QApplication.sendEvent(user.window, QDragEnterEvent(QPoint(99, 99), actions, data, LEFT, PLAIN))
    drop = QDropEvent(QPointF(99, 99), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
    QApplication.sendEvent(user.window, drop)
    user.settle()
    assert user.columns() == ["old", "new"]
    assert drop.dropAction() == Qt.DropAction.CopyAction


def test_pasted_logs_become_runs(user):
    for figure in (100, 50):
        QGuiApplication.clipboard().setText(go_log(Parse=figure))
        user.keys("Ctrl+V")
    assert user.text("BenchmarkParse", "pasted text 2: ratio") == "2.00×"
    assert user.window.isWindowModified()


def test_an_unreadable_file_is_named_and_the_others_open(user, logs, tmp_path):
    (tmp_path / "empty.txt").touch()
    user.open(logs[0], tmp_path / "empty.txt", logs[1])
    assert user.columns() == ["old", "new"]
    assert "empty.txt: the file is empty" in user.problem()
    user.keys("Esc")
    assert not user.problem()


@needs_links
def test_what_is_open_is_not_opened_again(user, logs, tmp_path_factory):
    link = tmp_path_factory.mktemp("elsewhere") / "link.txt"
    link.symlink_to(logs[0])
    user.open(logs[0], logs[0])
    user.open(link)
    assert user.runs() == ["old"]
    user.open(logs[0].parent)
    user.open(logs[1])
    assert sorted(user.runs()) == ["new", "old"]


def test_a_file_that_is_added_brings_its_section_forward(user, logs, core):
    user.open(*logs)
    user.open(core["i7"])
    assert user.columns() == ["240225pytorch"]
    user.click_run("old")
    assert user.columns() == ["old", "new"]


def test_loading_shows_progress_and_can_be_cancelled(user, logs, monkeypatch):
    release, stopped = threading.Event(), threading.Event()

    def slow(path, progress, *_):
        try:
            progress(0.5)
            release.wait(60)
            progress(0.6)
        except Exception:
            stopped.set()
            raise

    with monkeypatch.context() as patch:
        patch.setattr(load, "load_path", slow)
        user.window.open_paths([logs[0]])
        user.until(lambda: user.window.activity.bar.value() == 500)
        cancel = user.window.activity.cancel
        assert cancel.visibleRegion().boundingRect() == cancel.rect()
        user.press("Cancel")
    release.set()
    user.until(stopped.is_set)
    assert "Open examples" in user.buttons()
    user.open(*logs)
    assert user.columns() == ["old", "new"]


def test_cancel_also_takes_back_runs_that_are_still_being_matched(user, logs, monkeypatch):
    user.open(logs[0])
    release, find = threading.Event(), controller._find

    def slow(runs, *rest, **options):
        if len(runs) > 1:
            release.wait(60)
        return find(runs, *rest, **options)

    monkeypatch.setattr(controller, "AT_ONCE_LIMIT", 3)
    monkeypatch.setattr(controller, "_find", slow)
    user.window.open_paths([logs[1]])
    user.until(lambda: user.window.controller.matching)
    QTest.mouseClick(user.window.activity.cancel, LEFT)
    release.set()
    user.settle()
    assert user.runs() == ["old"]


def test_verdicts_of_a_large_comparison_follow_the_values(user, logs, monkeypatch):
    monkeypatch.setattr(controller, "AT_ONCE_LIMIT", 0)
    user.open(*logs)
    shown, copied = [], []
    user.window.controller.compared.connect(lambda: shown.append(user.window.controller.comparison.judged))
    user.window.controller.change_view("Baseline", user.view.with_baseline("new"))
    assert not shown  # nothing is compared on the GUI thread
    user.until(lambda: shown)
    user.window.controller.with_comparison(lambda comparison: comparison.judged, copied.append)
    user.settle()
    assert (shown, copied) == ([False, True], [True])
    assert user.content("BenchmarkParse", "old: ratio").mark == "▼"


def test_standard_input_fills_in_live(user):
    reading, writing = os.pipe()
    user.window.stream.follow(reading)
    os.write(writing, (go_log(Parse=100) + "BenchmarkSort 100 2").encode())
    user.until(lambda: user.page)
    assert user.names() == ["BenchmarkParse"]
    os.write(writing, b"50 ns/op\n")
    os.close(writing)
    user.settle()
    os.close(reading)
    assert user.text("BenchmarkSort", "standard input: value") == "250"
    assert not user.problem()


def test_a_saved_timing_run_joins_the_comparison(user, logs):
    user.open(logs[0])
    user.keys("Ctrl+3")
    user.window.tabs.kernels.run_saved.emit(logs[1])
    user.settle()
    assert (user.columns(), user.page.isVisible()) == (["old", "new"], False)
    user.window.tabs.kernels.show_requested.emit(logs[1])
    user.settle()
    assert (user.columns(), user.page.isVisible()) == (["old", "new"], True)


@pytest.mark.skipif(sys.platform != "linux", reason="would change the real user's associations")
def test_the_first_screen_offers_double_clicking_until_it_is_set_up(user):
    user.press("with a double-click")
    assert associations.is_installed()
    assert not any("double-click" in text for text in user.buttons())
    user.menu("File", "Open result files with a double-click")
    assert not associations.is_installed()


def test_recent_files_and_layout_are_remembered(new_window, logs):
    first = new_window()
    first.open(logs[0])
    first.keys("F9")
    first.keys("Shift+F9")
    first.window.close()
    second = new_window()
    second.press("old.txt")
    assert second.columns() == ["old"]
    assert second.window.sidebar.isVisible()
    assert not second.page.chart.isVisible()
    second.keys("F9")
    assert not second.window.sidebar.isVisible()


def test_the_ml_example_says_that_it_is_synthetic(user):
    user.press("Synthetic ML example")
    assert user.columns() == ["16-bit (synthetic)", "8-bit (synthetic)", "4-bit (synthetic)"]
