"""The import dialog: a table with a role over each column, and the comparison that those give."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QSpinBox,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Section
from sidebench.formats.tables.layout import Choices, Column, Role, Table
from sidebench.results.model import Direction
from sidebench.results.text import printable
from sidebench.ui.background import Background
from sidebench.ui.importing.sheet import SheetView
from sidebench.ui.table.view import ComparisonTable
from sidebench.ui.widgets import Chooser, PlainLabel, arrange, labelled, styled
from sidebench.workspace.sources import Source, read_source

Button = QDialogButtonBox.StandardButton
ACROSS = [("a run", "runs"), ("a metric or a benchmark", "metrics")]
DECIMALS = [("point: 1,234.5", "."), ("comma: 1.234,5", ",")]
DOUBTS_SHOWN = 3


@dataclass
class Preview:
    table: Table | None  # None if the header that was chosen heads no table
    section: Section | None
    error: str


def preview(source: Source, key: str, choices: Mapping[str, Choices]) -> Preview:
    arrival = read_source(source, choices)
    table = next((table for table in arrival.source.tables if table.key == key), None)
    if not arrival.source.runs:
        return Preview(table, None, "No results can be read like this" if table else arrival.errors[0])
    comparer = Comparer(arrival.source.runs)
    section = max(comparer.compare(comparer.best_view()).sections, key=lambda each: len(each.columns))
    section.prepare()
    return Preview(table, section.readable(), "")


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget, source: Source, table: Table, others: Mapping[str, Choices]) -> None:
        super().__init__(parent)
        self.setWindowTitle(printable(f"How to read {table.source}"))
        self._source, self._table, self._others = source, table, others
        self._background = Background(self)
        self.choices = others.get(table.key, Choices())
        self.doubts = PlainLabel(role="warning", wrap=True)
        self.header = QSpinBox()
        self.header.setKeyboardTracking(False)
        self.header.valueChanged.connect(self._choose_header)
        self.across = Chooser(17, lambda across: self._change(across=across))
        self.decimal = Chooser(11, lambda mark: self._change(decimal=mark or None))
        self.sheet = SheetView()
        self.sheet.role_chosen.connect(self._choose_role)
        self.sheet.unit_chosen.connect(
            lambda column, unit: self._change(units=self.choices.units | {column.head: unit.strip()})
        )
        self.sheet.direction_chosen.connect(self._choose_direction)
        self.sheet.row_chosen.connect(
            lambda label, read: self._change(rows=self.choices.rows | {label: read})
        )
        self.answer = PlainLabel(role="heading", wrap=True)
        self.preview = ComparisonTable()
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel | Button.Reset)
        self.buttons.button(Button.Reset).setText("&Guess again")
        self.buttons.button(Button.Reset).clicked.connect(lambda: self._choose(Choices()))
        self.buttons.accepted.connect(self._confirm)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._background.stop)
        self._lay_out()
        self.resize(self.screen().availableSize().boundedTo(parent.size() * 0.92))
        self._show_table(table)
        (self.sheet.cells if table.layout.decimal else self.decimal).setFocus()
        self._choose(self.choices)

    @property
    def busy(self) -> bool:
        return self._background.running > 0

    def _lay_out(self) -> None:
        header, decimal = labelled("&Header on line", self.header), labelled("&Decimal mark", self.decimal)
        across = labelled("&Each column of results is", self.across)
        options = arrange(QHBoxLayout(), header, across, decimal, spacing=18)
        options.addStretch()
        result = styled(QWidget(), "page")
        self.answer.setContentsMargins(20, 0, 20, 0)
        arrange(QVBoxLayout(result), self.answer, self.preview, stretch=self.preview, margins=(0, 10, 0, 0))
        panes = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        panes.addWidget(self.sheet)
        panes.addWidget(result)
        panes.setSizes([550, 450])
        hint = PlainLabel("Remembered for every file with this header.", "muted")
        bottom = arrange(QHBoxLayout(), hint, self.buttons, stretch=self.buttons)
        parts = self.doubts, options, panes, bottom
        arrange(QVBoxLayout(self), *parts, stretch=panes, margins=(11, 11, 11, 11), spacing=10)

    def _fixed(self) -> Choices:
        """The choices with every role as it is shown, so that changing one moves no other."""
        if self.choices.across:
            return self.choices
        layout = self._table.layout
        roles = {column.head: column.role for column in sorted(layout.columns, key=lambda each: each.rank)}
        return replace(self.choices, roles=roles, across=layout.across)

    def _change(self, **fields: Any) -> None:
        self._choose(replace(self.choices if "decimal" in fields else self._fixed(), **fields))

    def _choose_role(self, column: Column, role: Role) -> None:
        fixed = self._fixed()
        across = "metrics" if role == "run" else fixed.across
        self._change(roles=fixed.roles | {column.head: role}, across=across)

    def _choose_direction(self, column: Column, direction: Direction | None) -> None:
        better = {head: each for head, each in self.choices.better.items() if head != column.head}
        self._change(better=better | {column.head: direction} if direction else better)

    def _choose_header(self, line: int) -> None:
        """The columns then have other heads, so they are guessed anew."""
        self._choose(Choices(header=line, decimal=self.choices.decimal))

    def _choose(self, choices: Choices) -> None:
        self.choices = choices
        self.buttons.button(Button.Ok).setEnabled(False)
        if not self.busy:
            job = partial(preview, self._source, self._table.key, {**self._others, self._table.key: choices})
            self._background.start(job, partial(self._show_preview, choices))

    def _show_preview(self, choices: Choices, found: Preview) -> None:
        if choices is not self.choices:
            self._choose(self.choices)
            return
        if found.table:
            self._show_table(found.table)
        self.preview.show_section(found.section)
        is_asking = found.table and found.table.layout.decimal is None
        lack = "Choose the decimal mark to see the comparison" if is_asking else found.error
        self.answer.setText(printable(found.section.answer if found.section else lack))
        self.buttons.button(Button.Ok).setEnabled(found.section is not None)

    def _show_table(self, table: Table) -> None:
        self._table, layout = table, table.layout
        doubts = [
            f"Line {each.line}: {each.text}." if each.column is None else f"{each.text}."
            for each in layout.doubts
        ]
        lines = [f"Line {layout.problem.line}: {layout.problem.text}."] if layout.problem else doubts
        more = [f"And {len(lines) - DOUBTS_SHOWN:,} more."] if len(lines) > DOUBTS_SHOWN else []
        self.doubts.setText("\n".join(map(printable, lines[:DOUBTS_SHOWN] + more)))
        self.doubts.setVisible(bool(lines))
        with QSignalBlocker(self.header):
            self.header.setRange(table.rows[0].line, table.rows[-1].line)
            self.header.setValue(self.choices.header or layout.header)
        self.across.show_choices(ACROSS, "runs" if layout.across == "runs" else "metrics")
        self.across.setEnabled(not layout.having("run"))
        self.decimal.show_choices(
            DECIMALS if layout.decimal else [("choose…", ""), *DECIMALS], layout.decimal or ""
        )
        self.sheet.show_table(table)

    def _confirm(self) -> None:
        """What was in doubt is settled as it is shown."""
        layout, labels = self._table.layout, {row.line: row.label for row in self._table.rows}
        for doubt in layout.doubts:
            if doubt.column is not None:
                self.choices = self._fixed()
            elif doubt.option.startswith("--decimal"):
                self.choices = replace(self.choices, decimal=layout.decimal)
            elif doubt.line in labels:
                rows = self.choices.rows | {labels[doubt.line]: doubt.line not in layout.left_out}
                self.choices = replace(self.choices, rows=rows)
        self.accept()
