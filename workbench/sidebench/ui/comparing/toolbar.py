"""The line between the answer and the table: ways to look, notes, the search box and the View menu."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QPushButton, QWidget

from sidebench.analysis.comparison import Offer, Section
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.results.model import Direction
from sidebench.ui.comparing.answer import MARGIN, Notes
from sidebench.ui.comparing.view_menu import ViewMenu
from sidebench.ui.controller import Controller
from sidebench.ui.theme import image_path
from sidebench.ui.widgets import (
    action,
    add_choice,
    arrange,
    button,
    caption,
    clear_layout,
    menu_link,
    popup_menu,
    tooltip,
)
from sidebench.workspace.edits import pattern_for

LONGEST_CHIP = 36
CHIP_GAP = 6
REGEX_SIGNS = re.compile(r"[|^$\\]|\.[*+]")
TURNS: list[tuple[int, str, Direction]] = [(-1, "times", "higher"), (1, "rates", "lower")]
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
        self.filter.setToolTip("Words in any order, or a regular expression")
        self._pick = action(self, "Pick a parameter", self._show_parameters)
        self._pick.setIcon(QIcon(image_path("down")))
        self.filter.addAction(self._pick, QLineEdit.ActionPosition.TrailingPosition)
        self._restoring = False
        self.filter.textChanged.connect(self._search)
        self.menu = ViewMenu(controller, self)
        self._view = menu_link("View ▾", self.menu)
        parts = self._row, self._more, self.notes, self.filter, self._view
        arrange(QHBoxLayout(self), *parts, stretch=self.notes, margins=(MARGIN, 8, 12, 10), spacing=CHIP_GAP)
        self.setMinimumWidth(400)  # the chips give way

    def show_section(self, section: Section | None) -> None:
        view, comparison = self._controller.view, self._controller.comparison
        self.menu.section = section
        self.notes.show_section(section)
        if self.filter.text() != (view.search or view.filter):
            self._restoring = True  # with its signals blocked, its clear button would stay
            self.filter.setText(view.search or view.filter)
            self._restoring = False
        self._pick.setVisible(bool(comparison and comparison.choices))
        self._show_chips(list(self._chips_for(view, section)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_chips()

    def _chips_for(self, view: View, section: Section | None) -> Iterator[Chip]:
        runs = run_ids(section)
        ways = [way for way in self._controller.offers if not way.runs or not runs or runs & {*way.runs}]
        chips = [Chip(way.text, partial(self._take, way.view), way.current) for way in ways]
        yield from chips[:-1]
        yield from self._cost_chips(view, section) if section else ()
        yield from chips[-1:]  # as in the files
        for each in _restrictions(view, section, next((way.view for way in ways if way.current), None)):
            yield Chip(f"{each.text}  ✕", partial(self._take, each.view), True)
        if section and len(section.columns) > 1:
            yield from self._turning_chips(section)
        if section and np.isfinite(section.values[section.counted & (section.signs == 0)]).any():
            yield Chip("Say which way is better…", partial(self.menu.ask_for_units, []))

    def _turning_chips(self, section: Section) -> Iterator[Chip]:
        """They reverse a direction that was only assumed."""
        signs = set(section.signs[section.assumed & section.counted].tolist())
        for sign, rows, better in TURNS:
            if sign in signs:
                text = f"Turn: {better} is better" if len(signs) == 1 else f"Turn {rows}"
                yield Chip(text, partial(self._turn, section, sign, better))

    def _turn(self, section: Section, sign: int, better: Direction) -> None:
        view, comparison = self._controller.view, self._controller.comparison
        rows = section.assumed & (section.signs == sign)
        is_all = comparison and len(comparison.sections) == 1 and rows.sum() == section.total_rows
        keys = [EVERY_ROW] if is_all else [section.rows[row].id for row in np.flatnonzero(rows).tolist()]
        turned = {key: Assumption(view.assumptions.get(key, Assumption()).unit, better) for key in keys}
        self._controller.change("Direction", assumptions=view.assumptions | turned)

    def _cost_chips(self, view: View, section: Section) -> Iterator[Chip]:
        """Prices are asked for where machines are ranked, and are otherwise left to the menu."""
        columns = section.columns
        known = {"price": [each.price for each in columns], "watt": [each.watts for each in columns]}
        usable = [per for per, figures in known.items() if section.per == per or sum(map(bool, figures)) > 1]
        for per in usable:
            lit = section.per == per
            yield Chip(f"Per {per}", partial(self._take, view.changed(per="" if lit else per)), lit)
        machines = any(each.processor or each.hardware or each.runs[0].contender for each in columns)
        if usable or (machines and section.ranking and not section.judgement.grid.pivoted):
            yield Chip("Price and watts…" if usable else "Per price…", self.menu.ask_for_costs)

    def _search(self, text: str) -> None:
        if self._restoring:
            return
        view = self._controller.view
        if _is_pattern(text):
            view = view.changed(filter=text, search="")
        else:  # a filter that has a chip of its own stays
            view = view.changed(search=text, filter=view.filter if view.search else "")
        self._controller.change_view("Search", view, continuing=True)

    def _show_parameters(self) -> None:
        menu = popup_menu(self)
        self.menu.add_parameters(menu)
        menu.popup(self.filter.mapToGlobal(self.filter.rect().bottomLeft()))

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
        too_long, half = len(text) > LONGEST_CHIP, LONGEST_CHIP // 2
        shown = f"{text[: half - 1]}…{text[-half:]}" if too_long else text
        chip = button(shown, partial(self._press, place), "offer")
        chip.setCheckable(True)
        chip.setToolTip(tooltip(text) if too_long else "")
        self._row.addWidget(chip)
        return chip

    def _press(self, place: int) -> None:
        self._buttons[place].setChecked(self._chips[place].lit)  # the view decides what is lit
        self._chips[place].take()

    def _fit_chips(self) -> None:
        """Those that do not fit go into a menu, the lit ones last of all."""
        room = self.width() - NOTES_ROOM - self.filter.width() - self._view.sizeHint().width() - 2 * MARGIN
        shown = set()
        for place in sorted(range(len(self._chips)), key=lambda each: not self._chips[each].lit):
            room -= self._buttons[place].sizeHint().width() + CHIP_GAP
            if room >= 0:
                shown.add(place)
        self._more_menu.clear()
        for place, (chip, each) in enumerate(zip(self._chips, self._buttons, strict=True)):
            each.setVisible(place in shown)
            if place not in shown:
                add_choice(self._more_menu, caption(chip.text), chip.lit, chip.take)
        self._more.setVisible(len(shown) < len(self._chips))


def run_ids(section: Section | None) -> set[str]:
    return {run.id for column in section.columns for run in column.runs} if section else set()


def _is_pattern(text: str) -> bool:
    """Whether it is meant as a regular expression, and is one."""
    return bool(REGEX_SIGNS.search(text)) and pattern_for(text) == text


def _restrictions(view: View, section: Section | None, way: View | None) -> Iterator[Offer]:
    """What narrows or reshapes the view beyond the lit way, each with the view that is without it."""
    if not way:
        if view.columns or view.families:
            yield Offer(f"By {view.columns or 'family'}", view.changed(columns="", families=()))
        if view.best_of and view.best_of not in view.only:
            yield Offer(f"Best {view.best_of}", view.changed(best_of=""))
        for name, value in view.only.items():
            others = {other: its for other, its in view.only.items() if other != name}
            yield Offer(f"{name}: {value}", view.changed(only=others))
        if view.only_changes:
            unsorted = {"sort": "", "descending": False} if view.sort.startswith("reported") else {}
            yield Offer("Only changes", view.changed(only_changes=False, **unsorted))
    if view.search and view.filter:
        yield Offer(view.filter, view.changed(filter=""))
    if view.where:
        conditions = ", ".join(f"{field}: {text}" for field, text in view.where.items())
        yield Offer(conditions, view.changed(where={}))
    if view.hidden and section is None:
        yield Offer("Hidden runs", view.changed(hidden=()))
