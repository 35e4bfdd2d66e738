"""What a user can see at once in a small window."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from sidebench.results.document import write_document
from sidebench.results.model import Measurement, Run


@pytest.fixture
def user(user):
    user.window.resize(1280, 720)
    return user


def test_five_files_open_on_the_most_runs_with_ten_lines_and_the_telling_sentence(user, core):
    user.open(*(core[name] for name in ("deeprec", "pinn", "epyc", "i7", "ryzen")))
    assert user.page.section.title == "PyTorch"
    assert user.table.viewport().height() // user.table.rowHeight(0) >= 10
    assert "ptRun2: 1.65×" in user.summary()
    assert "b (pytorch-epyc): 1.00×" in user.summary()


def test_the_chart_is_beside_the_table_where_both_fit_and_keeps_the_users_share(user, logs, core):
    user.open(*logs)
    divider = user.page.divider
    assert user.page.chart.x() > user.table.width() - 1
    handle = divider.handle(1)
    QTest.mousePress(handle, Qt.MouseButton.LeftButton)
    QTest.mouseMove(handle, handle.rect().center() + QPoint(30, 0))
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton)
    chosen = divider.sizes()[0] / divider.width()
    user.open(core["ryzen"])
    assert divider.sizes()[0] / divider.width() == pytest.approx(chosen, abs=0.01)
    user.window.resize(600, 720)
    user.until(lambda: user.page.chart.y() > user.table.height() - 1)


def test_gpu_against_cpu_starts_with_runs_that_have_both(user, core):
    user.open(core["epyc"], core["ryzen"])
    user.view_menu("Columns", "Device")
    assert [row.run for row in user.page.section.rows[::18]] == ["ptRun2", "a", "b", "c"]


def test_a_lone_selected_value_is_shown_on_its_curve(user, core):
    user.open(core["ryzen"])
    user.click_cell("PyTorch - Device: CPU - Batch Size: 16 - Model: ResNet-50")
    user.until(
        lambda: any(trace.selected.size for trace in user.page.chart.panel().plot.laid_out.panes[0].traces)
    )
    assert user.page.chart.panel().kind == "scaling"


def test_an_undone_filter_takes_its_clear_button_along(user, logs):
    user.open(*logs)
    user.keys("Ctrl+F")
    user.type("Sort")
    clear = user.page.toolbar.filter.findChild(QToolButton)
    assert clear.isVisible()
    user.window.controller.undo()
    user.until(lambda: not clear.isVisible())


def test_the_first_window_leaves_room_for_its_frame(new_window):
    screen = QApplication.primaryScreen().availableSize()
    window = new_window().window
    assert window.width() < screen.width() and window.height() < screen.height()


def test_the_details_break_no_label(user, tmp_path):
    path = tmp_path / "run.sidebench"
    row = Measurement(name="sort", unit="s", better="lower", value=1.0)
    write_document(path, [Run(name="cpu", system={"Processor": "AMD EPYC"}, measurements=[row])])
    user.open(path)
    user.keys("F9")
    user.click_run("cpu")
    label = user.window.sidebar.details.document().find("Processor").block()
    assert (label.text(), label.layout().lineCount()) == ("Processor", 1)
