"""The history's lists. A row is worded only when it comes into sight."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from sidebench.analysis.history.model import Benchmark
from sidebench.present.history.chart import sparkline
from sidebench.results.text import printable
from sidebench.ui.theme import colours
from sidebench.ui.widgets import styled, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
SPARKLINE = "Trend"  # the head of the column that is drawn
SPARKLINE_WIDTH = 100
STRETCHING = ("Benchmark", "Subject", "Changes")
PADDING = 24
LEAST_SHARE = 90  # pixels, of a column that gives way
MEASURED_ROWS = 40


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.heads: Sequence[str] = ()
        self.items: Sequence[Any] = ()
        self.texts: Callable[[int], Sequence[str]] = lambda _: ()
        self.ink: Callable[[int, int], str] = lambda _row, _column: "text"

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.items)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.heads)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role == Role.DisplayRole:
            return printable(self.texts(index.row())[index.column()])
        if role == Role.ToolTipRole:
            return tooltip(self.texts(index.row())[index.column()])
        if role == Role.ForegroundRole:
            return QColor(getattr(colours(), self.ink(index.row(), index.column())))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        return (
            self.heads[section]
            if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )


class _Cells(QStyledItemDelegate):
    def __init__(self, table: "RowTable") -> None:
        super().__init__(table)
        self._table = table

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._table.rows.heads[index.column()].startswith("Benchmark"):  # names differ at their ends
            option.textElideMode = Qt.TextElideMode.ElideMiddle

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if self._table.rows.heads[index.column()] != SPARKLINE:
            return
        box = option.rect.adjusted(6, 3, -6, -4)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        lines = sparkline(self._table.benchmark_at(index.row()))
        for line, ink, width in zip(lines, (colours().faint, colours().accent), (0.6, 1.2), strict=True):
            painter.setPen(QPen(QColor(ink), width))
            painter.drawPolyline(
                [QPointF(box.x() + x * box.width(), box.y() + y * box.height()) for x, y in line]
            )
        painter.restore()


class RowTable(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.rows = _Rows()
        self._wanted: list[int] = []
        self.setModel(self.rows)
        self.setItemDelegate(_Cells(self))
        styled(self, "facts").setAccessibleName(name)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)

    def show_rows(
        self,
        heads: Sequence[str],
        items: Sequence[Any],
        words: Callable[[int], Sequence[str]],
        ink: Callable[[int, int], str] = lambda _row, _column: "text",
    ) -> None:
        """`ink` names the colour of a row's cell."""
        rows = self.rows
        rows.beginResetModel()
        rows.heads, rows.items, rows.ink = heads, items, ink
        rows.texts = cache(words)
        rows.endResetModel()
        measure = self.fontMetrics().horizontalAdvance
        seen = [rows.texts(row) for row in range(min(len(items), MEASURED_ROWS))]
        self._wanted = []
        for column, head in enumerate(heads):
            widest = max((measure(texts[column][:200]) for texts in seen), default=0)
            width = max(widest, measure(head)) + PADDING if widest else 0
            self._wanted.append(SPARKLINE_WIDTH if head == SPARKLINE else width)
        self._fit()

    def benchmark_at(self, row: int) -> Benchmark:
        item = self.rows.items[row]
        benchmark: Benchmark = getattr(item, "benchmark", item)
        return benchmark

    def selected_rows(self) -> list[int]:
        ranges = self.selectionModel().selection()
        spans = (ranges.at(place) for place in range(ranges.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def height_for(self, rows: float) -> int:
        return round(
            self.horizontalHeader().sizeHint().height() + rows * self.verticalHeader().defaultSectionSize()
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """The widest columns give way, and those of names and subjects take what is left."""
        widths, room = list(self._wanted), self.viewport().width()
        while sum(widths) > room and max(widths) > LEAST_SHARE:
            widths[widths.index(max(widths))] -= 4
        if widths:
            named = [place for place, head in enumerate(self.rows.heads) if head.startswith(STRETCHING)]
            widths[max(named, key=lambda place: widths[place])] += max(0, room - sum(widths))
        for column, width in enumerate(widths):
            self.setColumnHidden(column, not width)
            self.setColumnWidth(column, width)
