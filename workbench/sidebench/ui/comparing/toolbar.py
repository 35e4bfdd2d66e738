"""The controls of the view."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QWidget

from sidebench.ui.comparing.families import FamiliesDialog
from sidebench.ui.controller import Controller
from sidebench.ui.controls import Chooser, FlowLayout, labelled
from sidebench.workspace.edits import pattern_for

if TYPE_CHECKING:
    from sidebench.analysis.comparison import Comparison, Section

FAMILIES = "\0families"  # no parameter has this name


class Toolbar(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._families: list[str] = []
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter")
        self.filter.setToolTip("Text or a regular expression, searched in the rows' names")
        self.filter.setFixedWidth(self.fontMetrics().horizontalAdvance("n") * 17)
        self.filter.textChanged.connect(lambda text: self._change("Filter", True, filter=pattern_for(text)))
        self.columns = Chooser(8, self._choose_columns)
        self.baseline = Chooser(
            12, lambda column: controller.change_view("Baseline", controller.view.with_baseline(column))
        )
        self.subtotals = Chooser(7, lambda parameter: self._change("Subtotals", subtotals=parameter))
        self.threshold = QDoubleSpinBox(suffix="%", decimals=1, maximum=999)
        self.threshold.setKeyboardTracking(False)
        self.threshold.setFixedSize(
            self.fontMetrics().horizontalAdvance("99.0%") + 32, self.columns.sizeHint().height()
        )
        self.threshold.valueChanged.connect(
            lambda percent: self._change("Threshold", True, threshold=percent)
        )
        self.only_changes = QCheckBox("Only &changes")
        self.only_changes.clicked.connect(lambda on: self._change("Only changes", only_changes=on))
        self.common_rows = QCheckBox("Share&d rows")
        self.common_rows.setToolTip("Take every mean over the rows that all columns have")
        self.common_rows.clicked.connect(lambda on: self._change("Shared rows", common_rows=on))
        layout = FlowLayout(self, gap=10)
        layout.setContentsMargins(12, 5, 4, 5)
        for widget in (
            self.filter,
            labelled("C&olumns", self.columns, "A column per run, per value of a parameter, or per family"),
            labelled("&Baseline", self.baseline, "The column that the others are measured against"),
            labelled("&Subtotals", self.subtotals, "A mean for each value of a parameter"),
            labelled("&Threshold", self.threshold, "The smallest difference that counts as a change"),
            self.only_changes,
            self.common_rows,
        ):
            layout.addWidget(widget)

    def show_view(self, comparison: "Comparison", section: "Section | None") -> None:
        view = self._controller.view
        self._families = comparison.families
        if pattern_for(self.filter.text()) != pattern_for(view.filter):
            self.filter.setText(view.filter)  # with signals blocked, its clear button would not follow
        with QSignalBlocker(self.threshold):
            if self.threshold.value() != view.threshold:
                self.threshold.setDecimals(1 if round(view.threshold, 1) == view.threshold else 3)
                self.threshold.setValue(view.threshold)
        self.only_changes.setChecked(view.only_changes)
        self.common_rows.setChecked(view.common_rows)
        families = [("Families…", FAMILIES)] if len(comparison.families) > 1 else []
        choices = [("Run", ""), *_named(comparison.parameters, view.columns), *families]
        self.columns.show_choices(choices, FAMILIES if view.families else view.columns)
        columns = section.columns if section else []
        baseline = section.columns[section.baseline].id if section else ""
        self.baseline.show_choices([(column.name, column.id) for column in columns], baseline)
        parameters = [*section.parameters, "family"] if section and len(columns) > 1 else []
        self.subtotals.show_choices([("None", ""), *_named(parameters, view.subtotals)], view.subtotals)
        self.common_rows.setEnabled(len(columns) > 2 or view.common_rows)
        self.threshold.setEnabled(len(columns) > 1)

    def _change(self, label: str, continuing: bool = False, **fields: Any) -> None:
        self._controller.change_view(label, self._controller.view.changed(**fields), continuing=continuing)

    def _choose_columns(self, choice: str) -> None:
        if choice != FAMILIES:
            self._change("Columns", columns=choice, families=())
            return
        dialog = FamiliesDialog(self, self._families, self._controller.view.families)
        dialog.accepted.connect(lambda: self._change("Columns", columns="", families=dialog.chosen()))
        dialog.rejected.connect(self._controller.compared)
        dialog.open()


def _named(parameters: list[str], chosen: str) -> list[tuple[str, str]]:
    """The choice stays on show where the present runs lack it."""
    return [(name, name) for name in dict.fromkeys([*parameters, chosen]) if name]
