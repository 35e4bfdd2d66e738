"""What the Compare tab has to ask: which families become the columns, and units and directions."""

import re
from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.view import EVERY_ROW, Assumption, View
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
