import sys
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QWidget

from sidebench import __version__
from sidebench.ui.application import ErrorReporter, FileOpenEvents
from sidebench.ui.help import show_about
from sidebench.ui.widgets import DetailsDialog


def test_the_file_open_event_delivers_its_file(qtbot, qapp):
    events = FileOpenEvents(qapp)
    with qtbot.waitSignal(events.files_arrived) as arrival:
        qapp.sendEvent(qapp, QFileOpenEvent("/data/é b.json"))
    qapp.removeEventFilter(events)
    assert arrival.args == [[Path("/data/é b.json")]]


def test_an_unexpected_error_gets_one_dialog_to_copy_from(qtbot, qapp, monkeypatch):
    window = QWidget()
    qtbot.addWidget(window)
    monkeypatch.setattr(sys, "excepthook", ErrorReporter(window).report)
    for _ in range(2):
        QTimer.singleShot(0, lambda: {}["<b>absent"])
    qtbot.waitUntil(lambda: window.findChild(DetailsDialog) is not None)
    qapp.processEvents()
    (dialog,) = window.findChildren(DetailsDialog)
    qtbot.mouseClick(dialog.copy_button, Qt.MouseButton.LeftButton)
    assert "KeyError: '<b>absent'" in qapp.clipboard().text()
    assert not dialog.isModal()


def test_about_lists_versions(qtbot):
    window = QWidget()
    qtbot.addWidget(window)
    show_about(window)
    lines = window.findChild(DetailsDialog).details.toPlainText().splitlines()
    assert lines[0] == f"sidebench {__version__}"
    assert any(line.startswith("numba ") for line in lines)
