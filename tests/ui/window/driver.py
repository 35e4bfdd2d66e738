"""Drives the window with clicks and keys, and reads it back as text."""

from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox, QPushButton

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier
SPOKEN = Qt.ItemDataRole.AccessibleTextRole
PATIENCE_MS = 60_000


def go_log(**nanoseconds):
    """A Go log in which each benchmark has eight samples close to its figure."""
    return "".join(
        f"Benchmark{name} 100 {value * (1 + step / 1000):.3f} ns/op\n"
        for name, value in nanoseconds.items()
        for step in (0, 0, 1, -1, 2, -2, 3, -3)
    )


def hover(plot, point):
    """QTest.mouseMove moves the real pointer, which may be over another test's window."""
    none = Qt.MouseButton.NoButton
    event = QMouseEvent(QEvent.Type.MouseMove, QPointF(point), QPointF(point), none, none, PLAIN)
    QApplication.sendEvent(plot.viewport(), event)


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def page(self):
        return self.window.tabs.page

    @property
    def table(self):
        return self.page.table

    @property
    def view(self):
        return self.window.controller.view

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        QApplication.processEvents()
        self.until(lambda: self.window.settled)

    def open(self, *paths, best=False):
        """Goes on to the runs as they are in the files, unless the best view is wanted."""
        self.window.open_paths(list(paths))
        self.settle()
        steps = self.window.controller.workspace.done
        if not best and steps and steps[-1].label == "Best view":
            self.window.controller.undo()
            self.settle()

    def keys(self, sequence):
        QTest.keySequence(QApplication.focusWidget() or self.window, sequence)
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.settle()

    def click(self, widget, point=None, modifier=PLAIN):
        QTest.mouseClick(widget, LEFT, modifier, point or QPoint(8, widget.height() // 2))
        self.settle()

    def buttons(self):
        return {
            button.text(): button for button in self.window.findChildren(QPushButton) if button.isVisible()
        }

    def press(self, words):
        (button,) = [each for text, each in self.buttons().items() if words in text + each.toolTip()]
        self.click(button)

    def choose(self, combo, text):
        QTest.mouseClick(combo, LEFT)
        combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
        QTest.keyClick(combo.view(), Qt.Key.Key_Return)
        self.settle()
        self.activate()

    def menu(self, *titles, holder=None):
        holder = holder or self.window.menuBar()
        for title in titles:
            (action,) = [each for each in holder.actions() if each.text().replace("&", "") == title]
            if holder := QMenu.menuInAction(action):
                holder.aboutToShow.emit()
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def activate(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def answer(self, *answers):
        """Answers the next modal dialogs: a path for a file dialog, a button for a question."""
        waiting = list(answers)

        def look():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog):
                dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
                # Typed this early, a path would also pick its namesake in the folder that Qt last showed.
                dialog.setDirectory(str(Path(waiting[0]).parent))
                dialog.focusWidget().setText(str(waiting.pop(0)))
                dialog.accept()
            elif isinstance(dialog, QMessageBox):
                QTest.mouseClick(dialog.button(waiting.pop(0)), LEFT)
            if waiting:
                QTimer.singleShot(10, self.window, look)

        QTimer.singleShot(0, self.window, look)
        return waiting

    def heads(self):
        model = self.table.model()
        return [model.headerData(field, Qt.Orientation.Horizontal) for field in range(model.columnCount())]

    def column(self, head):
        model, field = self.table.model(), self.heads().index(head)
        return [model.index(line, field).data() for line in range(model.rowCount())]

    def names(self):
        """Each line's whole name, as a screen reader has it."""
        model = self.table.model()
        return [model.index(line, 0).data(SPOKEN) for line in range(model.rowCount())]

    def text(self, name, head):
        return self.column(head)[self.names().index(name)]

    def content(self, name, head):
        model = self.table.model()
        return model.content(model.line(self.names().index(name)), model.fields[self.heads().index(head)])

    def click_cell(self, name, head="Benchmark", modifier=PLAIN):
        index = self.table.model().index(self.names().index(name), self.heads().index(head))
        self.table.scrollTo(index)
        self.click(self.table.viewport(), self.table.visualRect(index).center(), modifier)

    def click_head(self, head):
        field, header = self.heads().index(head), self.table.header
        self.click(header.viewport(), QPoint(self.table.field_left(field) + 12, header.height() - 8))

    def selected(self):
        return [self.page.section.rows[row].name for row in self.table.selected_rows()]

    def columns(self):
        return [column.name for column in self.page.section.columns]

    def runs(self):
        return [entry.name for entry in self.window.sidebar.runs.entries]

    def click_run(self, name, modifier=PLAIN, *, box=False):
        tree = self.window.sidebar.runs
        if not tree.isVisible():
            self.keys("F9")
        rect = tree.visualItemRect(next(item for item in tree.run_items() if item.text(0) == name))
        self.click(tree.viewport(), QPoint(rect.left() + (14 if box else 90), rect.center().y()), modifier)

    def summary(self):
        """The answer and its unfolded notes."""
        notes = self.page.toolbar.notes
        if not notes.text.isVisible():
            self.click(notes.link)
        return f"{self.page.answer.headline.text()}\n{notes.text.toPlainText()}"

    def details(self):
        if not self.page.details.facts.isVisible():
            self.press("Details")
        return " ".join(self.page.details.facts.toPlainText().split())

    def view_menu(self, *titles):
        self.page.toolbar.menu.aboutToShow.emit()
        self.menu(*titles, holder=self.page.toolbar.menu)

    def problem(self):
        banner = self.window.notices.problems
        return banner.text() if banner.isVisible() else ""
