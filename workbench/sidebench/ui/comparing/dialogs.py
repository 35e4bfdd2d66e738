"""What the Compare tab has to ask: which families become the columns, units and directions, and prices."""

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

from sidebench.analysis.comparison import Column
from sidebench.analysis.view import EVERY_ROW, Assumption, View, amount
from sidebench.results.names import natural_key
from sidebench.results.text import counted, printable
from sidebench.ui.widgets import PlainLabel

Button = QDialogButtonBox.StandardButton


def shared_parts(families: Sequence[str]) -> list[str]:
    """The groups and functions that several families have in their names."""
    parts = Counter(part for family in families for part in set(re.split(r"/|::", family)))
    return sorted(
        {part for part, count in parts.items() if part and count > 1} - {*families}, key=natural_key
    )


class FamiliesDialog(QDialog):
    def __init__(self, parent: QWidget, families: Sequence[str], chosen: Sequence[str]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Families as columns")
        self._names = list(dict.fromkeys([*chosen, *shared_parts(families), *families]))
        self._chosen = list(chosen)  # in the order of ticking
        search = QLineEdit(placeholderText="Find", clearButtonEnabled=True)
        search.textChanged.connect(self._narrow)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        for name in self._names:
            item = QListWidgetItem(printable(name), self.list)
            item.setCheckState(Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked)
        self.list.itemChanged.connect(self._tick)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.buttons.button(Button.Ok).setEnabled(len(chosen) > 1)
        layout = QVBoxLayout(self)
        hint = "Tick two or more, the baseline first. Their rows are matched by the remaining parameters."
        for widget in (PlainLabel(hint, "muted", wrap=True), search, self.list, self.buttons):
            layout.addWidget(widget)
        self.resize(420, 440)

    def chosen(self) -> tuple[str, ...]:
        return tuple(self._chosen)

    def _narrow(self, text: str) -> None:
        for row, name in enumerate(self._names):
            self.list.setRowHidden(row, text.casefold() not in name.casefold())

    def _tick(self, item: QListWidgetItem) -> None:
        name = self._names[self.list.row(item)]
        self._chosen = [other for other in self._chosen if other != name]
        if item.checkState() == Qt.CheckState.Checked:
            self._chosen.append(name)
        self.buttons.button(Button.Ok).setEnabled(len(self._chosen) > 1)


class AssumptionDialog(QDialog):
    """For rows whose file does not state their unit or direction."""

    def __init__(self, parent: QWidget, view: View, row_ids: Sequence[str]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Unit and direction")
        self._row_ids = row_ids
        known = (view.assumptions[key] for key in (*row_ids, EVERY_ROW) if key in view.assumptions)
        current = next(known, Assumption())
        self.better = QComboBox()
        for text, direction in (
            ("Not stated", None),
            ("↓ Lower is better", "lower"),
            ("↑ Higher is better", "higher"),
        ):
            self.better.addItem(text, direction)
        self.better.setCurrentIndex(max(self.better.findData(current.better), 0))
        self.unit = QLineEdit(current.unit, placeholderText="such as ms or MB/s")
        self.only_selected = QCheckBox(f"&Only for the {counted(len(row_ids), 'selected row')}")
        self.only_selected.setChecked(bool(row_ids))
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QFormLayout(self)
        layout.addRow(
            PlainLabel("This fills in what a file leaves unsaid. It never overrides the file.", "muted")
        )
        layout.addRow("&Direction", self.better)
        layout.addRow("&Unit", self.unit)
        if row_ids:
            layout.addRow("", self.only_selected)
        layout.addRow(buttons)
        layout.setSizeConstraint(QFormLayout.SizeConstraint.SetFixedSize)

    def applied_to(self, view: View) -> View:
        assumption = Assumption(self.unit.text().strip(), self.better.currentData())
        keys = self._row_ids if self.only_selected.isChecked() else [EVERY_ROW]
        assumptions = view.assumptions | dict.fromkeys(keys, assumption)
        return view.changed(
            assumptions={key: each for key, each in assumptions.items() if each != Assumption()}
        )


class CostsDialog(QDialog):
    """Asks what each run costs and draws, and which of the two to rank by."""

    def __init__(self, parent: QWidget, columns: Sequence[Column], per: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Price and watts")
        self._columns = columns
        self.prices = [self._field(f"Price of {each.name}", each.price) for each in columns]
        self.watts = [self._field(f"Watts of {each.name}", each.watts) for each in columns]
        form = QWidget()
        grid = QGridLayout(form)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(PlainLabel("Price, in one currency", "muted"), 0, 1)
        grid.addWidget(PlainLabel("Watts", "muted"), 0, 2)
        for row, (column, *fields) in enumerate(zip(columns, self.prices, self.watts, strict=True), 1):
            for place, widget in enumerate([PlainLabel(column.name[:60]), *fields]):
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
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QFormLayout(self)
        layout.addRow(scroll)
        layout.addRow("&Rank", self.per)
        layout.addRow(self.problem)
        layout.addRow(buttons)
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
