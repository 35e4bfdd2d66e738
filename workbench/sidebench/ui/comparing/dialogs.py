"""What the Compare tab has to ask: families as columns, units and directions, prices, and matching names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.comparison import Column, Comparison
from sidebench.analysis.pairs import group_of, likely_pairs, unmatched, with_same
from sidebench.analysis.view import EVERY_ROW, Assumption, View, amount
from sidebench.results.names import natural_key
from sidebench.results.text import counted, listed, printable
from sidebench.ui.controller import Controller
from sidebench.ui.widgets import Chooser, PlainLabel

Button = QDialogButtonBox.StandardButton
MOST_NAMES = 200  # that are matched by hand
LONGEST_NAME = 60


class ViewDialog(QDialog):
    """Its OK changes the view."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def ask(self, controller: Controller) -> None:
        self.accepted.connect(
            lambda: controller.change_view(self.windowTitle(), self.applied_to(controller.view))
        )
        self.open()

    def applied_to(self, view: View) -> View:
        raise NotImplementedError


def _shared_groups(families: Sequence[str]) -> list[str]:
    """The groups and functions that several families have in their names."""
    parts = Counter(part for family in families for part in set(re.split(r"/|::", family)))
    shared = {part for part, count in parts.items() if part and count > 1}
    return sorted(shared.difference(families), key=natural_key)


class FamiliesDialog(ViewDialog):
    def __init__(self, parent: QWidget, families: Sequence[str], chosen: Sequence[str]) -> None:
        super().__init__(parent, "Families as columns")
        self._names = list(dict.fromkeys([*chosen, *_shared_groups(families), *families]))
        self._chosen = list(chosen)  # in the order of ticking
        search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        search.textChanged.connect(self._narrow)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        for name in self._names:
            item = QListWidgetItem(printable(name), self.list)
            item.setCheckState(Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
        self.list.itemChanged.connect(self._tick)
        self.buttons.button(Button.Ok).setEnabled(len(chosen) > 1)
        layout = QVBoxLayout(self)
        hint = "Tick two or more, the baseline first. Their rows are matched by the remaining parameters."
        for widget in (PlainLabel(hint, "muted", wrap=True), search, self.list, self.buttons):
            layout.addWidget(widget)
        self.resize(420, 440)

    def applied_to(self, view: View) -> View:
        return view.changed(columns="", families=tuple(self._chosen))

    def _narrow(self, text: str) -> None:
        for row, name in enumerate(self._names):
            self.list.setRowHidden(row, text.casefold() not in name.casefold())

    def _tick(self, item: QListWidgetItem) -> None:
        name = self._names[self.list.row(item)]
        self._chosen = [other for other in self._chosen if other != name]
        if item.checkState() == Qt.CheckState.Checked:
            self._chosen.append(name)
        self.buttons.button(Button.Ok).setEnabled(len(self._chosen) > 1)


class AssumptionDialog(ViewDialog):
    """For rows whose file does not state their unit or direction."""

    def __init__(self, parent: QWidget, view: View, row_ids: Sequence[str]) -> None:
        super().__init__(parent, "Unit and direction")
        self._row_ids = row_ids
        known = (view.assumptions[key] for key in (*row_ids, EVERY_ROW) if key in view.assumptions)
        current = next(known, Assumption())
        self.better = QComboBox()
        self.better.addItem("Not stated", None)
        self.better.addItem("↓ Lower is better", "lower")
        self.better.addItem("↑ Higher is better", "higher")
        self.better.setCurrentIndex(max(self.better.findData(current.better), 0))
        self.unit = QLineEdit(current.unit, placeholderText="such as ms or MB/s")
        self.only_selected = QCheckBox(f"&Only for the {counted(len(row_ids), 'selected row')}")
        self.only_selected.setChecked(bool(row_ids))
        layout = QFormLayout(self)
        hint = "This fills in what a file leaves unsaid. It never overrides the file."
        layout.addRow(PlainLabel(hint, "muted"))
        layout.addRow("&Direction", self.better)
        layout.addRow("&Unit", self.unit)
        if row_ids:
            layout.addRow("", self.only_selected)
        layout.addRow(self.buttons)
        layout.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)

    def applied_to(self, view: View) -> View:
        assumption = Assumption(self.unit.text().strip(), self.better.currentData())
        keys = self._row_ids if self.only_selected.isChecked() else [EVERY_ROW]
        assumptions = view.assumptions | dict.fromkeys(keys, assumption)
        stated = {key: each for key, each in assumptions.items() if each != Assumption()}
        return view.changed(assumptions=stated)


class CostsDialog(ViewDialog):
    """Asks what each run costs and draws, and which of the two to rank by."""

    def __init__(self, parent: QWidget, columns: Sequence[Column], per: str) -> None:
        super().__init__(parent, "Price and watts")
        self._columns = columns
        self.prices = [self._field(f"Price of {each.name}", each.price) for each in columns]
        self.watts = [self._field(f"Watts of {each.name}", each.watts) for each in columns]
        form = QWidget()
        grid = QGridLayout(form)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(PlainLabel("Price, in one currency", "muted"), 0, 1)
        grid.addWidget(PlainLabel("Watts", "muted"), 0, 2)
        for row, (column, *fields) in enumerate(zip(columns, self.prices, self.watts, strict=True), 1):
            for place, widget in enumerate([PlainLabel(column.name[:LONGEST_NAME]), *fields]):
                grid.addWidget(widget, row, place)
        grid.setRowStretch(len(columns) + 1, 1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(form)
        scroll.setMinimumWidth(form.sizeHint().width() + 16)
        self.per = QComboBox()
        for text, choice in (("per price", "price"), ("per watt", "watt"), ("by the results alone", "")):
            self.per.addItem(text, choice)
        self.per.setCurrentIndex(self.per.findData(per))
        self.problem = PlainLabel(role="error", wrap=True)
        layout = QFormLayout(self)
        layout.addRow(scroll)
        layout.addRow("&Rank", self.per)
        layout.addRow(self.problem)
        layout.addRow(self.buttons)
        for field, following in pairwise([*self.prices, *self.watts]):  # down each column
            self.setTabOrder(field, following)
        self.prices[0].setFocus()

    def accept(self) -> None:
        for field in (*self.prices, *self.watts):
            try:
                _amount_in(field)
            except ValueError as error:
                self.problem.setText(str(error))
                field.setFocus()
                return
        super().accept()

    def applied_to(self, view: View) -> View:
        prices = self._amounts(view.prices, self.prices, [each.price for each in self._columns])
        watts = self._amounts(view.watts, self.watts, [each.watts for each in self._columns])
        per = self.per.currentData()
        if per == "price" and watts != view.watts and not any(map(_amount_in, self.prices)):
            per = "watt"  # that is all that was typed
        return view.changed(prices=prices, watts=watts, per=per)

    def _amounts(
        self, given: dict[str, float], fields: list[QLineEdit], shown: list[float | None]
    ) -> dict[str, float]:
        """Only what was edited is stored, so that a figure from a file still follows the file."""
        for column, field, before in zip(self._columns, fields, shown, strict=True):
            if (typed := _amount_in(field)) != before:
                own = {column.name, column.short, *(key for run in column.runs for key in (run.id, run.name))}
                given = {run: figure for run, figure in given.items() if run not in own}
                given |= {run.id: typed for run in column.runs} if typed else {}
        return given

    def _field(self, name: str, figure: float | None) -> QLineEdit:
        field = QLineEdit("" if figure is None else repr(figure).removesuffix(".0"))
        field.setAccessibleName(printable(name))
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        return field


def _amount_in(field: QLineEdit) -> float | None:
    text = field.text().strip().strip("$€£¥W ")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text):  # as the ranking writes it
        text = text.replace(",", "")
    return amount(text) if text else None


class MatchingDialog(ViewDialog):
    """Each name that only the first run has, with a choice among those that it lacks."""

    def __init__(self, parent: QWidget, comparison: Comparison) -> None:
        super().__init__(parent, "Match benchmarks")
        first, *others = (label for label in comparison.runs if label.shown)
        left, right = unmatched(first.run, [label.run for label in others], {})
        same = comparison.view.same
        by_group = {group_of(name, same): name for name in right}
        self._before = {name: by_group.get(group_of(name, same), "") for name in left}
        proposed = self._before if same else dict(likely_pairs(left, right))
        self.choosers: dict[str, Chooser] = {}
        sheet = QWidget()
        grid = QGridLayout(sheet)
        grid.addWidget(PlainLabel(printable(f"Only in {first.name}"), "muted"), 0, 0)
        grid.addWidget(PlainLabel(printable(f"In {listed([each.name for each in others])}"), "muted"), 0, 1)
        for row, name in enumerate([*left][:MOST_NAMES] if right else [], 1):
            offered = dict.fromkeys(filter(None, [*[*right][:MOST_NAMES], proposed.get(name)]))
            chooser = self.choosers[name] = Chooser(32, lambda _: None)
            chooser.show_choices(
                [("no match", ""), *((each, each) for each in offered)], proposed.get(name, "")
            )
            chooser.setAccessibleName(printable(name))
            ending = name if len(name) <= LONGEST_NAME else f"…{name[-LONGEST_NAME:]}"
            grid.addWidget(PlainLabel(printable(ending)), row, 0)
            grid.addWidget(chooser, row, 1)
        grid.setRowStretch(grid.rowCount(), 1)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(sheet)
        hint = "Each pair becomes one row." if self.choosers else "There are no names to pair."
        if len(left) > MOST_NAMES:
            hint += f" These are the first {MOST_NAMES} of {len(left):,} names."
        layout = QVBoxLayout(self)
        for widget in (PlainLabel(hint, wrap=True), area, self.buttons):
            layout.addWidget(widget)
        self.resize(sheet.sizeHint().width() + 60, min(sheet.sizeHint().height() + 120, 560))

    def applied_to(self, view: View) -> View:
        chosen = {name: each.currentData() for name, each in self.choosers.items()}
        changed = {name: other for name, other in chosen.items() if other != self._before[name]}
        undone = {group_of(name, view.same) for name in changed}
        kept = {name: other for name, other in view.same.items() if group_of(name, view.same) not in undone}
        return with_same(view.changed(same=kept), [pair for pair in changed.items() if pair[1]])
