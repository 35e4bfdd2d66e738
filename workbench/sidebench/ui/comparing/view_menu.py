"""The View menu of the Compare tab: the controls that are seldom needed."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from sidebench.analysis.comparison import Comparison, Section
from sidebench.analysis.view import View
from sidebench.ui.comparing.dialogs import AssumptionDialog, CostsDialog, FamiliesDialog, MatchingDialog
from sidebench.ui.controller import Controller
from sidebench.ui.widgets import action, add_choice, caption

STATISTICS = {
    "": "The tool's own",
    "mean": "Mean of samples",
    "median": "Median of samples",
    "min": "Minimum of samples",
}


class ViewMenu(QMenu):
    """It is filled as it opens."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller, self._owner = controller, parent
        self.section: Section | None = None
        self._only_changes = action(parent, "Only c&hanges", self._toggle_only_changes, "Alt+C")
        self._only_changes.setCheckable(True)
        parent.addAction(self._only_changes)
        self.aboutToShow.connect(self._fill)

    def ask_for_units(self, row_ids: Sequence[str]) -> None:
        AssumptionDialog(self._owner, self._controller.view, row_ids).ask(self._controller)

    def ask_for_costs(self) -> None:
        if self.section:
            per = self._controller.view.per or "price"
            CostsDialog(self._owner, self.section.columns, per).ask(self._controller)

    def add_parameters(self, menu: QMenu) -> None:
        """A list for each parameter, to narrow the results to one of its values."""
        comparison, view = self._controller.comparison, self._controller.view
        for name, values in comparison.choices.items() if comparison else ():
            others = {other: value for other, value in view.only.items() if other != name}
            choices = [("Any", view.changed(only=others))]
            choices += [(value, view.changed(only=others | {name: value})) for value in values]
            self._add_choices(menu.addMenu(caption(name)), "Only", choices)

    def _fill(self) -> None:
        for submenu in self.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            submenu.deleteLater()
        self.clear()
        comparison, view = self._controller.comparison, self._controller.view
        if not comparison:
            return
        self._add_layouts(comparison, view)
        if self.section and len(self.section.columns) > 1:
            self._add_references(self.section, view)
        values = [(text, view.changed(statistic=name)) for name, text in STATISTICS.items()]
        self._add_choices(self.addMenu("&Value"), "Value", values)
        self.addSeparator()
        self._only_changes.setChecked(view.only_changes)
        self.addAction(self._only_changes)
        shared = partial(self._controller.change, "Shared rows", common_rows=not view.common_rows)
        add_choice(self, "Means over shared rows", view.common_rows, shared)
        self.addAction(f"&Threshold: {view.threshold:g}%…", self._ask_for_threshold)
        self.addSeparator()
        of_runs = self.section is not None and not (view.columns or view.families)
        self.addAction("&Price and watts…", self.ask_for_costs).setEnabled(of_runs)
        self.addAction("&Unit and direction…", partial(self.ask_for_units, []))
        has_runs = sum(label.shown for label in comparison.runs) > 1
        self.addAction("&Match benchmarks…", partial(self._ask_for_pairs, comparison)).setEnabled(has_runs)

    def _ask_for_pairs(self, comparison: Comparison) -> None:
        MatchingDialog(self._owner, comparison).ask(self._controller)

    def _add_layouts(self, comparison: Comparison, view: View) -> None:
        by_run, columns = view.changed(columns="", families=()), self.addMenu("&Columns")
        pivots = [
            (name, by_run.changed(columns=name, best_of="" if name == view.best_of else view.best_of))
            for name in _including(list(comparison.choices), view.columns)
        ]
        self._add_choices(columns, "Columns", [("Runs", by_run), *pivots])
        if len(comparison.families) > 1:
            ask = partial(self._ask_for_families, comparison.families)
            add_choice(columns, "Families…", bool(view.families), ask)
        if parameters := _including(list(comparison.choices), view.best_of):
            names = ["", *(name for name in parameters if name != view.columns)]
            best = [(name or "None", view.changed(best_of=name)) for name in names]
            self._add_choices(self.addMenu("Each at its b&est"), "Best of", best)
            self.add_parameters(self.addMenu("&Only"))

    def _add_references(self, section: Section, view: View) -> None:
        baselines = self.addMenu("&Baseline")
        for place, column in enumerate(section.columns):
            choose = partial(self._controller.choose_baseline, column.id)
            add_choice(baselines, caption(column.name), place == section.baseline, choose)
        names = ["", *_including([*section.parameters, "family"], view.subtotals)]
        subtotals = [(name or "None", view.changed(subtotals=name)) for name in names]
        self._add_choices(self.addMenu("&Subtotals"), "Subtotals", subtotals)

    def _add_choices(self, menu: QMenu, label: str, choices: Sequence[tuple[str, View]]) -> None:
        for text, view in choices:
            choose = partial(self._controller.change_view, label, view)
            add_choice(menu, caption(text), view == self._controller.view, choose)

    def _toggle_only_changes(self) -> None:
        self._controller.change("Only changes", only_changes=not self._controller.view.only_changes)

    def _ask_for_families(self, families: Sequence[str]) -> None:
        FamiliesDialog(self._owner, families, self._controller.view.families).ask(self._controller)

    def _ask_for_threshold(self) -> None:
        dialog = QInputDialog(self._owner)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Threshold")
        dialog.setLabelText("The smallest difference that counts as a change, in percent:")
        dialog.setDoubleRange(0, 999)
        dialog.setDoubleDecimals(2)
        dialog.setDoubleValue(self._controller.view.threshold)
        dialog.doubleValueSelected.connect(
            lambda percent: self._controller.change("Threshold", threshold=percent)
        )
        dialog.open()


def _including(names: Sequence[str], chosen: str) -> list[str]:
    """The choice stays on show where the present runs lack it."""
    return [name for name in dict.fromkeys([*names, chosen]) if name]
