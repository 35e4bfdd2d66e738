"""The open runs, grouped by file."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QDropEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from sidebench.results.text import printable
from sidebench.ui.controller import Controller
from sidebench.ui.theme import colours
from sidebench.ui.widgets import styled, swatch, tooltip
from sidebench.workspace.edits import with_moved, with_name, with_shown

RUN = Qt.ItemDataRole.UserRole
Flag = Qt.ItemFlag


class Entry(NamedTuple):
    id: str
    name: str
    colour: str
    shown: bool
    file: str
    remark: str


class RunsTree(QTreeWidget):
    run_picked = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.entries: list[Entry] = []
        styled(self, "side")
        self.setAccessibleName("Runs")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(0)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(0)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.itemChanged.connect(self._edited)
        self.itemDoubleClicked.connect(self.rename)
        self.itemSelectionChanged.connect(self._announce)
        self.itemClicked.connect(self._announce)
        controller.compared.connect(self._show_runs)

    def run_items(self) -> Iterator[QTreeWidgetItem]:
        for top in filter(None, map(self.topLevelItem, range(self.topLevelItemCount()))):
            yield from _runs_of(top)

    def selected_runs(self) -> list[str]:
        """In the order shown. A file stands for its runs."""
        chosen = {item.data(0, RUN) for top in self.selectedItems() for item in _runs_of(top)}
        return [entry.id for entry in self.entries if entry.id in chosen]

    def rename(self) -> None:
        if (item := self.currentItem()) and item.data(0, RUN):
            self.editItem(item, 0)

    def move_selected(self, position: int) -> None:
        order = [entry.id for entry in self.entries]
        moved = with_moved(self._controller.view, order, self.selected_runs(), position)
        if list(moved.order) != order:
            self._controller.change_view("Reorder", moved)

    def dropEvent(self, event: QDropEvent) -> None:
        point = event.position().toPoint()
        items = list(self.run_items())
        above = sum(self.visualItemRect(item).center().y() < point.y() for item in items)
        event.ignore()  # or Qt would move the items itself
        self.setState(QAbstractItemView.State.NoState)
        QTimer.singleShot(0, self, lambda: self.move_selected(above))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.topLevelItemCount():
            QTimer.singleShot(0, self, self._rebuild)

    def _announce(self) -> None:
        self.run_picked.emit(next(iter(self.selected_runs()), ""))

    def _edited(self, item: QTreeWidgetItem) -> None:
        entry = next(entry for entry in self.entries if entry.id == item.data(0, RUN))
        shown, name = item.checkState(0) == Qt.CheckState.Checked, item.text(0)

        def apply() -> None:
            view = self._controller.view
            if shown != entry.shown:
                self._controller.change_view("Show" if shown else "Hide", with_shown(view, [entry.id], shown))
            elif name != printable(entry.name):
                self._controller.change_view("Rename", with_name(view, entry.id, name))
            self._rebuild()  # the edit may have had no effect

        QTimer.singleShot(0, self, apply)  # the item is in use until this signal returns

    def _show_runs(self) -> None:
        entries = list(self._current_entries())
        if entries != self.entries:
            self.entries = entries
            self._rebuild()

    def _current_entries(self) -> Iterator[Entry]:
        comparison, view = self._controller.comparison, self._controller.view
        sources = {run.id: source for source in self._controller.workspace.sources for run in source.runs}
        for label in comparison.runs if comparison else []:
            run, source = label.run, sources.get(label.run.id)
            remarks = {
                "no results": not run.measurements,
                "filtered out": not label.shown and run.id not in view.hidden,
                "file gone": source is not None and source.path is not None and source.stamp is None,
                "repeat": any(run.id in group for group in view.repeats),
            }
            remark = next((words for words, applies in remarks.items() if applies), "")
            yield Entry(run.id, label.name, label.colour, label.shown, run.source, remark)

    def _rebuild(self) -> None:
        selected = {item.data(0, RUN) for top in self.selectedItems() for item in _runs_of(top)}
        current = item.data(0, RUN) if (item := self.currentItem()) else None
        scroll = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()
            # Where every run is named after its file, headings would only say the names again.
            if all(entry.name == PurePath(entry.file).stem for entry in self.entries):
                self.addTopLevelItems([_run_item(entry) for entry in self.entries])
            else:
                for file, entries in groupby(self.entries, lambda entry: entry.file):
                    self._add_file(file, [_run_item(entry) for entry in entries])
            self.expandAll()
            for item in self.run_items():
                item.setFirstColumnSpanned(not item.text(1))
                if item.data(0, RUN) == current:
                    self.setCurrentItem(item, 0, self.selectionModel().SelectionFlag.NoUpdate)
                item.setSelected(item.data(0, RUN) in selected)
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scroll)

    def _add_file(self, file: str, items: list[QTreeWidgetItem]) -> None:
        heading = QTreeWidgetItem(self, [printable(PurePath(file).name or file)])
        heading.setFirstColumnSpanned(True)
        heading.setForeground(0, QColor(colours().muted))
        heading.setSizeHint(0, QSize(0, self.fontMetrics().height() + 11))
        heading.setTextAlignment(0, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        heading.setToolTip(0, tooltip(file))
        heading.addChildren(items)


def _runs_of(item: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return [item] if item.data(0, RUN) else [*filter(None, map(item.child, range(item.childCount())))]


def _run_item(entry: Entry) -> QTreeWidgetItem:
    item = QTreeWidgetItem([printable(entry.name), entry.remark])
    item.setFlags(item.flags() & ~Flag.ItemIsDropEnabled | Flag.ItemIsEditable | Flag.ItemIsUserCheckable)
    item.setData(0, RUN, entry.id)
    item.setCheckState(0, Qt.CheckState.Checked if entry.shown else Qt.CheckState.Unchecked)
    item.setIcon(0, swatch(entry.colour))
    item.setToolTip(0, tooltip(f"{entry.name}\n{entry.file}"))
    item.setForeground(0, QColor(colours().text if entry.shown else colours().muted))
    item.setForeground(1, QColor(colours().muted))
    return item
