"""A table's cells as they are in the file, under the role, unit and direction of each column."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal, SignalInstance
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QAbstractItemView,
    QFrame,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
)

from sidebench.formats.tables.heads import assumed_direction
from sidebench.formats.tables.layout import FIGURES, Column, Role, ShownRow, Table
from sidebench.results.text import printable
from sidebench.ui.theme import colours
from sidebench.ui.widgets import Chooser, arrange, tooltip

ROLE_NAMES: dict[Role, str] = {
    "name": "Benchmark",
    "run": "Run names",
    "parameter": "Parameter",
    "value": "Results",
    "side": "Side figure",
    "sample": "One sample",
    "trial": "Trial number",
    "spread": "Deviation",
    "date": "Date",
    "price": "Price",
    "watts": "Watts",
    "unit": "Unit",
    "better": "Direction",
    "detail": "Detail",
    "ignore": "Ignore",
}
DIRECTIONS = [("↓ lower", "lower"), ("↑ higher", "higher")]
CONTROLS = ("Role", "Unit", "Better")
MOST_COLUMNS = 100
LEAST_WIDTH, MOST_WIDTH, MARGIN_WIDTH = 116, 240, 72
FIGURES_WIDTH = 138
LONGEST_CELL = 200
Check = Qt.CheckState


class SheetView(QFrame):
    """The first column of both grids is a margin: the controls' names, and each row's tick and line."""

    role_chosen = Signal(object, str)  # a Column first
    unit_chosen = Signal(object, str)
    direction_chosen = Signal(object, str)  # "" to leave it to the table
    row_chosen = Signal(str, bool)  # its label, and whether to read it

    def __init__(self) -> None:
        super().__init__()
        self._columns: list[Column] = []
        self._rows: list[ShownRow] = []
        self.roles: list[Chooser] = []
        self.units: list[QLineEdit] = []
        self.directions: list[Chooser] = []
        self._controls, self.cells = _grid(), _grid()
        self._controls.setRowCount(len(CONTROLS))
        self._controls.setShowGrid(False)
        self._controls.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._controls.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._controls.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        height = QLineEdit().sizeHint().height() + 4
        self._controls.verticalHeader().setDefaultSectionSize(height)
        self._controls.setFixedHeight(len(CONTROLS) * height + 4)
        self.cells.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 7)
        self.cells.setAccessibleName("Rows of the table")
        self.cells.itemChanged.connect(self._tick)
        bars = self._controls.horizontalScrollBar(), self.cells.horizontalScrollBar()
        bars[0].valueChanged.connect(bars[1].setValue)
        bars[1].valueChanged.connect(bars[0].setValue)
        arrange(QVBoxLayout(self), self._controls, self.cells, spacing=0)

    def show_table(self, table: Table) -> None:
        self._columns, self._rows = table.layout.columns[:MOST_COLUMNS], table.rows
        if len(self._columns) != len(self.roles):  # otherwise the keyboard keeps its place
            self._make_controls()
        for column in self._columns:
            self._show_column(column, table)
        with QSignalBlocker(self.cells):
            self._show_rows(table)
        for index in range(len(self._columns) + 1):
            least = FIGURES_WIDTH if index and self._columns[index - 1].role in FIGURES else LEAST_WIDTH
            fitting = min(max(self.cells.sizeHintForColumn(index) + 12, least), MOST_WIDTH)
            for grid in (self._controls, self.cells):
                grid.setColumnWidth(index, fitting if index else MARGIN_WIDTH)

    def _make_controls(self) -> None:
        count, grid = len(self._columns), self._controls
        grid.clearContents()
        grid.setColumnCount(count + 2)  # a spare one, as wide as the other grid's scroll bar
        grid.setColumnWidth(count + 1, self.cells.verticalScrollBar().sizeHint().width())
        self.roles = [Chooser(8, partial(self._choose, self.role_chosen, at)) for at in range(count)]
        self.directions = [
            Chooser(8, partial(self._choose, self.direction_chosen, at)) for at in range(count)
        ]
        self.units = [QLineEdit() for _ in range(count)]
        for at, unit in enumerate(self.units):
            unit.textEdited.connect(partial(self._choose, self.unit_chosen, at))
        for row, name in enumerate(CONTROLS):
            grid.setItem(row, 0, _item(name, colours().muted))
        for at, controls in enumerate(zip(self.roles, self.units, self.directions, strict=True)):
            for row, control in enumerate(controls):
                grid.setCellWidget(row, at + 1, control)

    def _show_column(self, column: Column, table: Table) -> None:
        role, unit, better = self.roles[column.index], self.units[column.index], self.directions[column.index]
        names = ROLE_NAMES | {column.role: ROLE_NAMES.get(column.role, column.role.capitalize())}
        role.show_choices([(name, each) for each, name in names.items()], column.role)
        has_figures = column.role in FIGURES
        if not unit.hasFocus():
            unit.setText(column.unit if has_figures else "")
        usual = assumed_direction(column.unit, "" if table.layout.across == "runs" else column.title)
        unsaid = "as in the rows" if table.layout.having("better", "unit") else "not stated"
        directions = [(f"{usual}, assumed" if usual else unsaid, ""), *DIRECTIONS]
        better.show_choices(directions if has_figures else [("", "")], column.better or "")
        unit.setEnabled(has_figures)
        for control, name in zip((role, unit, better), CONTROLS, strict=True):
            control.setAccessibleName(printable(f"{name}: {column.head}"))

    def _show_rows(self, table: Table) -> None:
        layout, look = table.layout, colours()
        doubts = {(doubt.line, doubt.column): doubt.text for doubt in layout.doubts}
        if layout.problem:
            doubts[layout.problem.line, layout.problem.column] = layout.problem.text
        self.cells.setRowCount(len(self._rows))
        self.cells.setColumnCount(len(self._columns) + 1)
        for at, row in enumerate(self._rows):
            is_header = row.line == layout.header
            is_read = row.line > layout.header and row.line not in layout.left_out
            margin = _item(str(row.line), look.muted)
            if row.line > layout.header:
                margin.setFlags(margin.flags() | Qt.ItemFlag.ItemIsUserCheckable)
                margin.setCheckState(Check.Checked if is_read else Check.Unchecked)
            self.cells.setItem(at, 0, margin)
            for column in self._columns:
                text = row.cells[column.index] if column.index < len(row.cells) else ""
                counts = is_header or (is_read and column.role != "ignore")
                item = _item(text, look.text if counts else look.faint)
                font = item.font()
                font.setBold(is_header)
                item.setFont(font)
                places = [(row.line, None), (row.line, column.index), (layout.header, column.index)]
                doubt = next(filter(None, map(doubts.get, places)), None)
                if doubt and row.line >= layout.header:
                    item.setBackground(QColor(look.warning_tint))
                    item.setToolTip(tooltip(doubt))
                self.cells.setItem(at, column.index + 1, item)

    def _choose(self, signal: SignalInstance, at: int, value: str) -> None:
        signal.emit(self._columns[at], value)

    def _tick(self, item: QTableWidgetItem) -> None:
        self.row_chosen.emit(self._rows[item.row()].label, item.checkState() == Check.Checked)


def _grid() -> QTableWidget:
    grid = QTableWidget()
    grid.horizontalHeader().hide()
    grid.horizontalHeader().setMinimumSectionSize(1)
    grid.verticalHeader().hide()
    grid.setWordWrap(False)
    grid.setTabKeyNavigation(False)
    grid.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    grid.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    return grid


def _item(text: str, colour: str) -> QTableWidgetItem:
    item = QTableWidgetItem(printable(text[:LONGEST_CELL]))
    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
    item.setForeground(QColor(colour))
    return item
