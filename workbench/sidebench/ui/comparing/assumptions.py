"""Asks for the unit and direction of rows whose file does not state them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.results.text import counted
from sidebench.ui.widgets import PlainLabel

Button = QDialogButtonBox.StandardButton


class AssumptionDialog(QDialog):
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
