"""A table view that paints a section in one pass and keeps the names in sight while it scrolls sideways."""

from dataclasses import dataclass

from PySide6.QtCore import QItemSelection, QModelIndex, QPoint, QRect, Qt
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from sidebench.analysis.comparison import Mean
from sidebench.ui.table.geometry import Geometry
from sidebench.ui.table.header import Header
from sidebench.ui.table.lines import Heading
from sidebench.ui.table.model import Index, SectionModel
from sidebench.ui.table.painting import CellPainter, bar_reach

FROZEN = 2  # name and unit
ENSURE_VISIBLE = QAbstractItemView.ScrollHint.EnsureVisible


@dataclass(frozen=True)
class Shown:
    model: SectionModel
    geometry: Geometry
    reach: float


class Grid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.shown: Shown | None = None
        self.sort = ""
        self.descending = False
        self.empty_text = ""
        self._name_width: int | None = None
        self._tabbed_in = False
        self.header = Header(self)
        self.header.names_resized.connect(self._resize_names)
        self.setHorizontalHeader(self.header)
        self.header.setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)

    def show_model(self, model: SectionModel | None) -> None:
        old = (self.selectionModel(), self.model())
        self.shown = Shown(model, Geometry(model, self.font()), bar_reach(model.section)) if model else None
        self.setModel(model)
        for each in filter(None, old):
            each.deleteLater()
        self._fit()

    def whole_height(self) -> int:
        """That which shows every line."""
        return self.header.sizeHint().height() + self.verticalHeader().length()

    def frozen_width(self) -> int:
        return sum(map(self.columnWidth, range(FROZEN)))

    def field_left(self, field: int) -> int:
        return self.header.sectionPosition(field) if field < FROZEN else self.columnViewportPosition(field)

    def field_at(self, x: int) -> int:
        return int(x >= self.columnWidth(0)) if 0 <= x < self.frozen_width() else self.columnAt(x)

    def selected_lines(self) -> list[int]:
        """From the ranges: asking Qt for the selected rows would visit every cell."""
        selection = self.selectionModel().selection() if self.shown else QItemSelection()
        ranges = map(selection.at, range(selection.count()))
        return sorted({line for each in ranges for line in range(each.top(), each.bottom() + 1)})

    def indexAt(self, position: QPoint) -> QModelIndex:
        if not self.shown:
            return QModelIndex()
        # The space right of the last field belongs to the row too.
        return self.shown.model.index(self.rowAt(position.y()), max(self.field_at(position.x()), 0))

    def scrollTo(self, index: Index, hint: QAbstractItemView.ScrollHint = ENSURE_VISIBLE) -> None:
        bar = self.horizontalScrollBar()
        before = bar.value()
        super().scrollTo(index, hint)
        covered = self.frozen_width() - self.columnViewportPosition(index.column())
        bar.setValue(before if index.column() < FROZEN else bar.value() - max(covered, 0))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()
        self.header.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._tabbed_in = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.shown:
            return
        with QPainter(self.viewport()) as painter:
            cells = CellPainter(painter, self.shown.model, self.shown.geometry, self.shown.reach)
            if not self.shown.model.lines:
                painter.setPen(cells.inks["muted"])
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self.empty_text)
                return
            last = self.rowAt(self.viewport().height() - 1)
            lines = range(max(self.rowAt(0), 0), last + 1 if last >= 0 else len(self.shown.model.lines))
            self._paint_backgrounds(painter, cells, lines)
            self._paint_fields(painter, cells, lines, range(FROZEN))
            painter.setClipRect(self.viewport().rect().adjusted(self.frozen_width(), 0, 0, 0))
            self._paint_fields(painter, cells, lines, range(FROZEN, len(self.shown.model.fields)))

    def _paint_backgrounds(self, painter: QPainter, cells: CellPainter, lines: range) -> None:
        assert self.shown
        model, selection, inks = self.shown.model, self.selectionModel(), cells.inks
        lefts = (self.field_left(span.fields[0]) for span in self.shown.geometry.spans)
        edges = {self.frozen_width(), *(left for left in lefts if left > self.frozen_width())}
        for line in lines:
            rect = QRect(0, self.rowViewportPosition(line), self.viewport().width(), self.rowHeight(line))
            is_heading = isinstance(model.lines[line], Heading)
            if selection.isSelected(model.index(line, 0)):
                painter.fillRect(rect, inks["selection"])
            elif is_heading or isinstance(model.lines[line], Mean):
                painter.fillRect(rect, inks["window" if is_heading else "tint"])
            painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, inks["line"])
            for x in () if is_heading else edges:
                painter.fillRect(x, rect.top(), 1, rect.height(), inks["line"])

    def _paint_fields(self, painter: QPainter, cells: CellPainter, lines: range, fields: range) -> None:
        current, height = self.currentIndex(), self.rowHeight(lines[0])
        has_cursor = self.hasFocus() and (self._tabbed_in or self.selectionModel().isSelected(current))
        top = self.rowViewportPosition(lines[0])
        for field in fields:
            rect = QRect(self.field_left(field), top, self.columnWidth(field), height)
            if not rect.intersects(self.viewport().rect()):
                continue
            for line in lines:
                cells.paint(rect.translated(0, (line - lines[0]) * height), line, field)
            if has_cursor and field == current.column() and current.row() in lines:
                painter.setPen(cells.inks["accent"])
                painter.drawRect(
                    rect.translated(0, (current.row() - lines[0]) * height).adjusted(0, 0, -1, -2)
                )

    def _resize_names(self, width: int) -> None:
        self._name_width = min(width, self.viewport().width() * 3 // 4)
        self._fit()

    def _fit(self) -> None:
        if self.shown:
            for field, width in enumerate(
                self.shown.geometry.widths(self.viewport().width(), self._name_width)
            ):
                self.setColumnWidth(field, width)
        self.updateGeometries()
        self.viewport().update()
        self.header.viewport().update()
