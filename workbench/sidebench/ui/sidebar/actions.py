"""What can be done to the selected runs. The menu bar and the context menu share it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from sidebench.ui.controller import Controller
from sidebench.ui.controls import action
from sidebench.ui.sidebar.runs import RunsTree
from sidebench.workspace.edits import with_repeats, with_shown, without_repeats


class RunsMenu(QMenu):
    def __init__(self, controller: Controller, tree: RunsTree) -> None:
        super().__init__("&Runs", tree)
        self._controller = controller
        self._tree = tree
        self._baseline = action(tree, "Use as &baseline", self._make_baseline)
        self._rename = action(tree, "Re&name", tree.rename, "F2")
        self._hide = action(tree, "&Hide or show", self._toggle_shown)
        self._only = action(tree, "Show &only these", self._show_only)
        self._up = action(tree, "Move &up", lambda: self._move(-1), "Alt+Up")
        self._down = action(tree, "Move &down", lambda: self._move(1), "Alt+Down")
        self._by_date = action(tree, "Order by d&ate", self._toggle_by_date)
        self._by_date.setCheckable(True)
        self._repeats = action(tree, "&Treat as repeats", self._merge)
        self._separate = action(tree, "&Separate the repeats", self._split)
        self._remove = action(tree, "&Remove", self._remove_selected, QKeySequence.StandardKey.Delete)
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

    def _make_baseline(self) -> None:
        self._controller.change_view(
            "Baseline", self._controller.view.with_baseline(self._tree.selected_runs()[0])
        )

    def _toggle_shown(self) -> None:
        runs, view = self._tree.selected_runs(), self._controller.view
        shown = set(runs) <= set(view.hidden)
        self._controller.change_view("Show" if shown else "Hide", with_shown(view, runs, shown))

    def _show_only(self) -> None:
        runs = self._tree.selected_runs()
        others = tuple(entry.id for entry in self._tree.entries if entry.id not in runs)
        self._controller.change_view("Hide", self._controller.view.changed(hidden=others))

    def _move(self, step: int) -> None:
        runs = self._tree.selected_runs()
        places = [place for place, entry in enumerate(self._tree.entries) if entry.id in runs]
        self._tree.move_selected(places[0] - 1 if step < 0 else places[-1] + 2)

    def _toggle_by_date(self) -> None:
        view = self._controller.view
        self._controller.change_view("Order by date", view.changed(by_date=not view.by_date, order=()))

    def _merge(self) -> None:
        self._controller.change_view(
            "Treat as repeats", with_repeats(self._controller.view, self._tree.selected_runs())
        )

    def _split(self) -> None:
        apart = without_repeats(self._controller.view, self._tree.selected_runs())
        self._controller.change_view("Separate the repeats", apart)

    def _remove_selected(self) -> None:
        self._controller.workspace.remove(self._tree.selected_runs())
        self._controller.refresh()
