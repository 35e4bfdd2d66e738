"""The line between the answer and the table: ways to look, notes, the search box and the View menu."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QLineEdit, QMenu, QPushButton, QWidget

from sidebench.analysis.comparison import Offer, Section
from sidebench.analysis.view import View
from sidebench.ui.comparing.answer import MARGIN, Notes
from sidebench.ui.comparing.dialogs import AssumptionDialog, FamiliesDialog
from sidebench.ui.controller import Controller
from sidebench.ui.controls import action
from sidebench.ui.widgets import button, caption, clear_layout, menu_link, tooltip
from sidebench.workspace.edits import pattern_for, without_repeats

LONGEST_CHIP = 44
CHIP_GAP = 6
STATISTICS = {
    "": "The tool's own",
    "mean": "Mean of samples",
    "median": "Median of samples",
    "min": "Minimum of samples",
}
NOTES_ROOM = 160  # for their link, and that of the other chips


class Chip(NamedTuple):
    text: str
    take: Callable[[], object]
    lit: bool = False


class Toolbar(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._chips: list[Chip] = []
        self._buttons: list[QPushButton] = []
        self._row = QHBoxLayout()
        self._more_menu = QMenu(self)
        self._more = menu_link("More ▾", self._more_menu)
        self.notes = Notes()
        self.filter = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.filter.setAccessibleName("Search")
        self.filter.setFixedWidth(self.fontMetrics().horizontalAdvance("n") * 22)
        self.filter.textChanged.connect(self._search)
        self.menu = ViewMenu(controller, self)
        self._view = menu_link("View ▾", self.menu)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(MARGIN, 8, 12, 8)
        layout.setSpacing(CHIP_GAP)
        layout.addLayout(self._row)
        for widget in (self._more, self.notes, self.filter, self._view):
            layout.addWidget(widget, int(widget is self.notes))
        self.setMinimumWidth(400)  # the chips give way

    def show_section(self, section: Section | None) -> None:
        view = self._controller.view
        self.menu.section = section
        self.notes.show_section(section)
        if pattern_for(self.filter.text()) != pattern_for(view.filter):
            self.filter.setText(view.filter)  # with signals blocked, its clear button would not follow
        offers = [
            offer for offer in self._controller.offers if section and _concerns(offer.view, view, section)
        ]
        chips = [Chip(offer.text, partial(self._take, offer.view)) for offer in offers]
        chips[:0] = [
            Chip(f"{way.text}  ✕", partial(self._take, way.view), True) for way in _ways_back(view, section)
        ]
        if section and (section.signs[section.counted] == 0).any():
            chips.append(Chip("Say which way is better…", partial(self.menu.ask_for_units, [])))
        self._show_chips(chips)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_chips()

    def _search(self, text: str) -> None:
        view = self._controller.view.changed(filter=pattern_for(text))
        self._controller.change_view("Search", view, continuing=True)

    def _take(self, view: View) -> None:
        self._controller.change_view("Change view", view)

    def _show_chips(self, chips: list[Chip]) -> None:
        are_new = [chip.text for chip in chips] != [chip.text for chip in self._chips]
        self._chips = chips
        if are_new:  # or the keyboard would lose its place
            clear_layout(self._row)
            self._buttons = [self._add_button(place, chip.text) for place, chip in enumerate(chips)]
        for chip, each in zip(chips, self._buttons, strict=True):
            each.setChecked(chip.lit)
        self._fit_chips()

    def _add_button(self, place: int, text: str) -> QPushButton:
        too_long = len(text) > LONGEST_CHIP
        half = LONGEST_CHIP // 2
        chip = button(
            f"{text[: half - 1]}…{text[-half:]}" if too_long else text, partial(self._press, place), "offer"
        )
        chip.setCheckable(True)
        chip.setToolTip(tooltip(text) if too_long else "")
        self._row.addWidget(chip)
        return chip

    def _press(self, place: int) -> None:
        self._buttons[place].setChecked(self._chips[place].lit)  # the view decides what is lit
        self._chips[place].take()

    def _fit_chips(self) -> None:
        """Those that do not fit go into a menu."""
        room = self.width() - NOTES_ROOM - self.filter.width() - self._view.sizeHint().width() - 2 * MARGIN
        ends = accumulate(each.sizeHint().width() + CHIP_GAP for each in self._buttons)
        fitting = sum(end <= room for end in ends)
        self._more_menu.clear()
        for place, (chip, each) in enumerate(zip(self._chips, self._buttons, strict=True)):
            each.setVisible(place < fitting)
            if place >= fitting:
                _add_choice(self._more_menu, chip.text, chip.lit, chip.take)
        self._more.setVisible(fitting < len(self._chips))


class ViewMenu(QMenu):
    """The controls that are seldom needed. It is filled as it opens."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller, self._owner = controller, parent
        self.section: Section | None = None
        self._only_changes = action(parent, "Only c&hanges", self._toggle_only_changes, "Alt+C")
        self._only_changes.setCheckable(True)
        parent.addAction(self._only_changes)
        self.aboutToShow.connect(self._fill)

    def ask_for_units(self, row_ids: Sequence[str]) -> None:
        controller = self._controller
        dialog = AssumptionDialog(self._owner, controller.view, row_ids)
        dialog.accepted.connect(
            lambda: controller.change_view("Unit and direction", dialog.applied_to(controller.view))
        )
        dialog.open()

    def _fill(self) -> None:
        for submenu in self.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            submenu.deleteLater()
        self.clear()
        comparison, section, view = self._controller.comparison, self.section, self._controller.view
        if not comparison:
            return
        columns = section.columns if section else []
        by_run = view.changed(columns="", families=())
        pivots = [(name, by_run.changed(columns=name)) for name in _with(comparison.parameters, view.columns)]
        pivot_menu = self._add_choices("&Columns", [("Runs", by_run), *pivots])
        if len(comparison.families) > 1:
            _add_choice(
                pivot_menu,
                "Families…",
                bool(view.families),
                partial(self._ask_for_families, comparison.families),
            )
        baselines = self.addMenu("&Baseline")
        for place, column in enumerate(columns):
            choose = partial(self._controller.change_view, "Baseline", view.with_baseline(column.id))
            _add_choice(baselines, column.name, section is not None and place == section.baseline, choose)
        groupings = _with([*section.parameters, "family"] if section else [], view.subtotals)
        subtotals = self._add_choices(
            "&Subtotals",
            [
                ("None", view.changed(subtotals="")),
                *((name, view.changed(subtotals=name)) for name in groupings),
            ],
        )
        self._add_choices(
            "&Value", [(text, view.changed(statistic=name)) for name, text in STATISTICS.items()]
        )
        for menu in (baselines, subtotals):
            menu.setEnabled(len(columns) > 1)
        self.addSeparator()
        self._only_changes.setChecked(view.only_changes)
        self.addAction(self._only_changes)
        shared = partial(self._change, "Shared rows", common_rows=not view.common_rows)
        _add_choice(self, "Means over shared rows", view.common_rows, shared)
        self.addAction(f"&Threshold: {view.threshold:g}%…", self._ask_for_threshold)
        self.addSeparator()
        self.addAction("&Unit and direction…", partial(self.ask_for_units, []))

    def _add_choices(self, title: str, choices: Sequence[tuple[str, View]]) -> QMenu:
        menu, label = self.addMenu(title), title.replace("&", "")
        for text, view in choices:
            _add_choice(
                menu, text, view == self._controller.view, partial(self._controller.change_view, label, view)
            )
        return menu

    def _change(self, label: str, **fields: Any) -> None:
        self._controller.change_view(label, self._controller.view.changed(**fields))

    def _toggle_only_changes(self) -> None:
        self._change("Only changes", only_changes=not self._controller.view.only_changes)

    def _ask_for_families(self, families: Sequence[str]) -> None:
        dialog = FamiliesDialog(self._owner, families, self._controller.view.families)
        dialog.accepted.connect(lambda: self._change("Columns", columns="", families=dialog.chosen()))
        dialog.open()

    def _ask_for_threshold(self) -> None:
        dialog = QInputDialog(self._owner)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Threshold")
        dialog.setLabelText("The smallest difference that counts as a change, in percent:")
        dialog.setDoubleRange(0, 999)
        dialog.setDoubleDecimals(2)
        dialog.setDoubleValue(self._controller.view.threshold)
        dialog.doubleValueSelected.connect(lambda percent: self._change("Threshold", threshold=percent))
        dialog.open()


def run_ids(section: Section | None) -> set[str]:
    return {run.id for column in section.columns for run in column.runs} if section else set()


def _add_choice(menu: QMenu, text: str, is_chosen: bool, choose: Callable[[], object]) -> None:
    entry = action(menu, caption(text), choose)
    entry.setCheckable(True)
    entry.setChecked(is_chosen)
    menu.addAction(entry)


def _with(names: Sequence[str], chosen: str) -> list[str]:
    """The choice stays on show where the present runs lack it."""
    return [name for name in dict.fromkeys([*names, chosen]) if name]


def _ways_back(view: View, section: Section | None) -> Iterator[Offer]:
    """What narrows or reshapes the view, each with the view that is without it."""
    if view.columns or view.families:
        yield Offer(f"Columns by {view.columns or 'family'}", view.changed(columns="", families=()))
    if (apart := without_repeats(view, run_ids(section))).repeats != view.repeats:
        yield Offer("Repeats merged", apart)
    if view.only_changes:
        unsorted = {"sort": "", "descending": False} if view.sort.startswith("reported") else {}
        yield Offer("Only changes", view.changed(only_changes=False, **unsorted))
    if view.where:
        yield Offer(
            ", ".join(f"{field}: {text}" for field, text in view.where.items()), view.changed(where={})
        )
    if view.hidden and section is None:
        yield Offer("Hidden runs", view.changed(hidden=()))


def _concerns(offered: View, view: View, section: Section) -> bool:
    if offered.repeats != view.repeats:
        return not run_ids(section).isdisjoint(offered.repeats[-1])
    if offered.families != view.families:
        return any(row.family.startswith(offered.families) for row in section.rows)
    if offered.columns != view.columns:
        return offered.columns in section.parameters
    return offered.sort.partition(":")[2] in (column.id for column in section.columns)
