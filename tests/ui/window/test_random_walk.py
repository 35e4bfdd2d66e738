"""A seeded walk over whatever the window offers, which it finds by looking. SIDEBENCH_WALKS asks for more."""

import os
import random

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QContextMenuEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QTabBar,
    QWidget,
)

from sidebench.ui import controller, inputs
from sidebench.ui.tabs import KERNELS
from sidebench.ui.theme import apply_theme
from tests.ui.window.driver import LEFT, PLAIN, go_log

STEPS = 70
# They leave the window, start measuring, or change the desktop.
AVOIDED = ("Quit", "Time this machine", "Race", "double-click")
KEYS = (
    "Up",
    "Down",
    "Left",
    "Right",
    "End",
    "Home",
    "Return",
    "Esc",
    "Space",
    "Del",
    "F2",
    "Tab",
    "Shift+Down",
)
TEXTS = ("", "a", "(", "<b>&", "size", "no such row", "12")
TABLES = {
    "sizes.csv": "name,size,time (ms)\nsort,1,1\nsort,10,12\nsort,100,150\nscan,1,0\nscan,10,3\n",
    "one.csv": "name,time (s)\nalone,0\n",
    "gaps.csv": "benchmark,old (ms),mid (ms),new (ms)\n<b>a</b>,1,,\nb,,2,\nc,,failed,3\nd,1,1,\ne,,1,1\n",
}


class Walker:
    def __init__(self, user, folder, seed):
        self.user, self.window, self.folder, self.chance = user, user.window, folder, random.Random(seed)
        self.files = [folder / name for name in ("old.txt", "new.txt", *TABLES)]
        for name, text in TABLES.items():
            (folder / name).write_text(text)
        for path in self.files[:2]:
            path.write_text(self.log())
        self.dialogs = QTimer(self.window, interval=5)
        self.dialogs.timeout.connect(self.answer)
        self.dialogs.start()

    def step(self):
        if not self.window.controller.comparison:
            return self.open()
        moves = {self.command: 6, self.control: 6, self.click: 5, self.key: 3, self.context_menu: 2}
        moves |= {self.open: 2, self.paste: 1, self.change_file: 1, self.resize: 1}
        return self.chance.choices(list(moves), list(moves.values()))[0]()

    def log(self):
        names = self.chance.sample(["A", "B/size=1", "B/size=8", "C"], self.chance.randint(1, 4))
        return go_log(**{name: self.chance.choice([1, 2, 90]) for name in names})

    def open(self):
        paths = self.chance.sample([*self.files, *inputs.example_paths()], self.chance.randint(1, 3))
        self.window.open_paths(paths)
        return f"open {[path.name for path in paths]}"

    def paste(self):
        QGuiApplication.clipboard().setText(self.log())
        QTest.keySequence(self.window, "Ctrl+V")
        return "paste"

    def change_file(self):
        path, text = (
            self.chance.choice(self.files[:2]),
            self.chance.choice([self.log(), self.log(), "", None]),
        )
        path.unlink(missing_ok=True) if text is None else path.write_text(text)
        QTest.qWait(50)
        return f"write {len(text or '')} characters to {path.name}"

    def resize(self):
        self.window.resize(self.chance.choice([300, 900, 1500]), self.chance.choice([200, 700]))
        return f"resize to {self.window.size()}"

    def command(self):
        return self.choose_from(self.window.menuBar())

    def choose_from(self, menu):
        def leaves(holder):
            for action in holder.actions():
                if action.isEnabled() and action.text() and not _is_avoided(action.text()):
                    if inner := QMenu.menuInAction(action):
                        inner.aboutToShow.emit()
                    yield from leaves(inner) if inner else [action]

        if actions := list(leaves(menu)):
            action = self.chance.choice(actions)
            text = action.text()
            action.trigger()
            return f"choose {text}"
        return "find an empty menu"

    def control(self):
        widget = self.any_widget(QAbstractButton, QComboBox, QLineEdit, QTabBar)
        name = _name(widget)
        if isinstance(widget, QComboBox) and widget.count():
            widget.setCurrentIndex(self.chance.randrange(widget.count()))
            widget.activated.emit(widget.currentIndex())
        elif isinstance(widget, QLineEdit):
            widget.selectAll()
            QTest.keyClicks(widget, self.chance.choice(TEXTS))
        else:
            QTest.mouseClick(widget, LEFT, PLAIN, self.point_in(widget))
        return f"use {name}"

    def click(self):
        widget = self.any_surface()
        name, point = _name(widget.parent()), self.point_in(widget)
        modifier = self.chance.choice([PLAIN, PLAIN, Qt.KeyboardModifier.ShiftModifier])
        QTest.mouseMove(widget, point)
        self.chance.choice([QTest.mouseClick] * 3 + [QTest.mouseDClick])(widget, LEFT, modifier, point)
        return f"click in {name} at {point}"

    def context_menu(self):
        widget = self.any_surface()
        point = self.point_in(widget)
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
        name = _name(widget.parent())
        QApplication.sendEvent(widget, event)
        return f"right-click in {name}"

    def key(self):
        key = self.chance.choice(KEYS)
        focus = QApplication.focusWidget() or self.window
        if not _is_avoided(_name(focus)):
            QTest.keySequence(focus, key)
        return f"press {key}"

    def answer(self):
        """Deals with whatever menu or dialog is open."""
        if popup := QApplication.activePopupWidget():
            popup.hide()
            if isinstance(popup, QMenu):
                self.choose_from(popup)
        for dialog in filter(QWidget.isVisible, self.window.findChildren(QDialog)):
            if isinstance(dialog, QMessageBox):
                self.chance.choice(dialog.buttons()).click()
            elif isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(self.folder / "written"))
                dialog.accept()
            else:
                dialog.done(not isinstance(dialog, QFileDialog) and self.chance.random() < 0.5)

    def any_widget(self, *kinds):
        found = [each for each in self.window.findChildren(QWidget) if isinstance(each, kinds)]
        usable = [each for each in found if each.isVisible() and each.isEnabled() and each.width() > 0]
        return self.chance.choice([each for each in usable if not _is_avoided(_name(each))])

    def any_surface(self):
        """A table, a list, a text or a chart."""
        surfaces = [each.viewport() for each in self.window.findChildren(QAbstractScrollArea)]
        return self.chance.choice([each for each in surfaces if each.isVisible()] or [self.window.tabs])

    def point_in(self, widget):
        return QPoint(*(int(side * self.chance.random() ** 1.5) for side in widget.size().toTuple()))


def _name(widget):
    return f"{type(widget).__name__} {widget.text() if isinstance(widget, QAbstractButton) else ''}"


def _is_avoided(text):
    return any(words in text.replace("&", "") for words in AVOIDED)


@pytest.mark.parametrize("seed", range(int(os.getenv("SIDEBENCH_WALKS", "2"))))
def test_no_series_of_actions_raises_or_leaves_the_window_out_of_step(
    user, tmp_path, monkeypatch, request, seed
):
    request.addfinalizer(lambda: apply_theme("light"))
    monkeypatch.setattr(inputs, "POLL_MS", 10)
    if seed % 2:  # as with large data
        monkeypatch.setattr(controller, "AT_ONCE_LIMIT", 0)
        monkeypatch.setattr(controller, "JUDGING_DELAY_MS", 0)
    walker, window = Walker(user, tmp_path, seed), user.window
    for _ in range(STEPS):
        print(walker.step())  # shown if the test fails
        walker.answer()
        user.settle()
        if window.tabs.currentIndex() >= KERNELS:
            window.tabs.show_compare()
        window.activateWindow()
        comparison = window.controller.comparison
        shown = {label.run.id for label in comparison.runs} if comparison else set()
        assert shown == {run.id for run in window.controller.workspace.runs}
    walker.dialogs.stop()
    while window.controller.workspace.done:
        window.controller.undo()
    user.settle()
    assert window.controller.comparison is None
