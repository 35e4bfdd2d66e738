"""The side panel: the open runs, what can be done to them, and the facts of the selected one."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QDropEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDockWidget,
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from sidebench.results.text import printable
from sidebench.ui.controller import Controller
from sidebench.ui.facts import FactsView
from sidebench.ui.theme import colours
from sidebench.ui.widgets import PlainLabel, action, arrange, button, styled, swatch, tooltip
from sidebench.workspace.edits import with_moved, with_name, with_repeats, without_repeats

RUN = Qt.ItemDataRole.UserRole
DELETE = QKeySequence.StandardKey.Delete
Flag = Qt.ItemFlag


class RunEntry(NamedTuple):
    id: str
    name: str
    colour: str
    shown: bool
    file: str
    remark: str


class Sidebar(QDockWidget):
    def __init__(self, controller: Controller, open_files: Callable[[], object]) -> None:
        super().__init__("Runs")
        self._controller = controller
        self.setObjectName("runs")
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self.runs = RunsTree(controller)
        self.menu = RunsMenu(controller, self.runs)
        self.details = styled(FactsView(), "side")
        self.details.hide()
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.runs)
        splitter.addWidget(self.details)
        self.setWidget(splitter)
        title, heading = QWidget(), PlainLabel("Runs", "heading")
        add = button("Add files…", open_files, "link")
        arrange(QHBoxLayout(title), heading, add, stretch=heading, margins=(12, 5, 6, 3))
        self.setTitleBarWidget(title)
        self.runs.run_picked.connect(self._show_facts)
        controller.compared.connect(self._show_facts)

    def _show_facts(self) -> None:
        comparison, selected = self._controller.comparison, self.runs.selected_runs()[:1]
        labels = [label for label in comparison.runs if label.run.id in selected] if comparison else []
        if labels:
            from sidebench.present.details import run_topic  # it imports NumPy

            self.details.show_topics([run_topic(labels[0].name, labels[0].run)])
        self.details.setVisible(bool(labels))


class RunsTree(QTreeWidget):
    """Grouped by file. Its items are made only while it is in sight."""

    run_picked = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.entries: list[RunEntry] = []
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

    def showEvent(self, event: QShowEvent) -> None:
        self._rebuild()

    def _announce(self) -> None:
        self.run_picked.emit(next(iter(self.selected_runs()), ""))

    def _edited(self, item: QTreeWidgetItem) -> None:
        entry = next(entry for entry in self.entries if entry.id == item.data(0, RUN))
        shown, name = item.checkState(0) == Qt.CheckState.Checked, item.text(0)

        def apply() -> None:
            if shown != entry.shown:
                self._controller.show_runs([entry.id], shown)
            elif name != printable(entry.name):
                self._controller.change_view("Rename", with_name(self._controller.view, entry.id, name))
            self._rebuild()  # the edit may have had no effect

        QTimer.singleShot(0, self, apply)  # the item is in use until this signal returns

    def _show_runs(self) -> None:
        entries = list(self._current_entries())
        if entries != self.entries:
            self.entries = entries
            if self.isVisible():
                self._rebuild()

    def _current_entries(self) -> Iterator[RunEntry]:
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
            yield RunEntry(run.id, label.name, label.colour, label.shown, run.source, remark)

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


class RunsMenu(QMenu):
    """Acts on the selected runs. The menu bar and the context menu share it."""

    def __init__(self, controller: Controller, tree: RunsTree) -> None:
        super().__init__("&Runs", tree)
        self._controller = controller
        self._tree = tree
        runs = tree.selected_runs
        self._baseline = action(tree, "Use as &baseline", lambda: controller.choose_baseline(runs()[0]))
        self._rename = action(tree, "Re&name", tree.rename, "F2")
        self._hide = action(tree, "&Hide or show", self._toggle_shown)
        self._only = action(tree, "Show &only these", self._show_only)
        self._up = action(tree, "Move &up", lambda: self._move(-1), "Alt+Up")
        self._down = action(tree, "Move &down", lambda: self._move(1), "Alt+Down")
        self._by_date = action(tree, "Order by d&ate", self._toggle_by_date)
        self._by_date.setCheckable(True)
        self._repeats = action(tree, "&Treat as repeats", self._merge)
        self._separate = action(tree, "&Separate the repeats", self._split)
        self._remove = action(tree, "&Remove", lambda: controller.close_runs(runs()), DELETE)
        for group in (
            (self._baseline, self._rename, self._hide, self._only),
            (self._up, self._down, self._by_date),
            (self._repeats, self._separate),
            (self._remove,),
        ):
            self.addSeparator()
            self.addActions(group)
        for each in (self._rename, self._up, self._down, self._remove):
            each.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            tree.addAction(each)
        tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        tree.customContextMenuRequested.connect(lambda at: self.popup(tree.viewport().mapToGlobal(at)))
        tree.run_picked.connect(self._enable)
        controller.compared.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        runs, view = self._tree.selected_runs(), self._controller.view
        for each in (self._hide, self._only, self._up, self._down, self._remove):
            each.setEnabled(bool(runs))
        self._baseline.setEnabled(len(runs) == 1)
        self._rename.setEnabled(len(runs) == 1)
        self._repeats.setEnabled(len(runs) > 1)
        self._separate.setEnabled(without_repeats(view, runs) != view)
        self._by_date.setEnabled(len(self._tree.entries) > 1)
        self._by_date.setChecked(view.by_date)

    def _toggle_shown(self) -> None:
        runs = self._tree.selected_runs()
        self._controller.show_runs(runs, set(runs) <= set(self._controller.view.hidden))

    def _show_only(self) -> None:
        runs = self._tree.selected_runs()
        others = tuple(entry.id for entry in self._tree.entries if entry.id not in runs)
        self._controller.change("Hide", hidden=others)

    def _move(self, step: int) -> None:
        runs = self._tree.selected_runs()
        places = [place for place, entry in enumerate(self._tree.entries) if entry.id in runs]
        self._tree.move_selected(places[0] - 1 if step < 0 else places[-1] + 2)

    def _toggle_by_date(self) -> None:
        self._controller.change("Order by date", by_date=not self._controller.view.by_date, order=())

    def _merge(self) -> None:
        merged = with_repeats(self._controller.view, self._tree.selected_runs())
        self._controller.change_view("Treat as repeats", merged)

    def _split(self) -> None:
        apart = without_repeats(self._controller.view, self._tree.selected_runs())
        self._controller.change_view("Separate the repeats", apart)


def _runs_of(item: QTreeWidgetItem) -> list[QTreeWidgetItem]:
    return [item] if item.data(0, RUN) else [*filter(None, map(item.child, range(item.childCount())))]


def _run_item(entry: RunEntry) -> QTreeWidgetItem:
    item = QTreeWidgetItem([printable(entry.name), entry.remark])
    item.setFlags(item.flags() & ~Flag.ItemIsDropEnabled | Flag.ItemIsEditable | Flag.ItemIsUserCheckable)
    item.setData(0, RUN, entry.id)
    item.setCheckState(0, Qt.CheckState.Checked if entry.shown else Qt.CheckState.Unchecked)
    item.setIcon(0, swatch(entry.colour))
    item.setToolTip(0, tooltip(f"{entry.name}\n{entry.file}"))
    item.setForeground(0, QColor(colours().text if entry.shown else colours().muted))
    item.setForeground(1, QColor(colours().muted))
    return item
