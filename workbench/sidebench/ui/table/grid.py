"""A table view that paints a section in one pass and keeps the names in sight while it scrolls sideways."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QToolTip

from sidebench.analysis.comparison import Mean
from sidebench.results.text import joined
from sidebench.ui.table.geometry import MARK, PAD, Geometry, RunFields
from sidebench.ui.table.model import FieldKind, Heading, Index, SectionModel
from sidebench.ui.table.painting import TablePainter
from sidebench.ui.widgets import tooltip

ENSURE_VISIBLE = QAbstractItemView.ScrollHint.EnsureVisible
GRIP = 4  # how near the edge of the names a press resizes them
HINTS: dict[FieldKind, str] = {
    "name": "Click a head to sort by it.",
    "spread": "± is how far the error bar reaches from the value.",
    "ratio": "Above 1× is better than the baseline, whichever way the unit runs.\n"
    "▲ better, ▼ worse and = the same are tested; ≠ is not like for like.",
    "interval": "The ratio's 95% interval, from samples that were taken in turns.",
    "reported-change": "The file's own comparison with an earlier run, which it does not contain.",
}


class TableRoom(NamedTuple):
    """What it takes to show every run and every line."""

    width: int = 0
    width_for_whole_names: int = 0
    height: int = 0


class PaintedTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.measured: Geometry | None = None
        self.sort, self.descending = "", False
        self.empty_text = ""
        self._name_width: int | None = None
        self._tabbed_in = False
        self.header = TableHeader(self)
        self.setHorizontalHeader(self.header)
        self.header.setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)

    @property
    def shown(self) -> SectionModel | None:
        return self.measured.model if self.measured else None

    def show_model(self, model: SectionModel | None) -> None:
        old = (self.selectionModel(), self.model())
        self.measured = Geometry(model, self.font()) if model else None
        self.setModel(model)
        for each in filter(None, old):
            each.deleteLater()
        self._fit()

    def room(self) -> TableRoom:
        height = self.header.sizeHint().height() + self.verticalHeader().length()
        return TableRoom(*self.measured.needed_widths(), height) if self.measured else TableRoom()

    def field_left(self, field: int) -> int:
        return self.columnViewportPosition(field) if field else 0

    def field_at(self, x: int) -> int:
        return 0 if 0 <= x < self.columnWidth(0) else self.columnAt(x)

    def fields_in_sight(self) -> range:
        """Those right of the names."""
        last = self.columnAt(self.viewport().width() - 1)
        return range(max(self.columnAt(self.columnWidth(0)), 1), last + 1 or self.header.count())

    def resize_names(self, width: int) -> None:
        self._name_width = min(max(width, 60), self.viewport().width() * 3 // 4)
        self._fit()

    def indexAt(self, position: QPoint) -> QModelIndex:
        if not self.shown:
            return QModelIndex()
        # The space right of the last field belongs to the row too.
        return self.shown.index(self.rowAt(position.y()), max(self.field_at(position.x()), 0))

    def scrollTo(self, index: Index, hint: QAbstractItemView.ScrollHint = ENSURE_VISIBLE) -> None:
        bar = self.horizontalScrollBar()
        before = bar.value()
        super().scrollTo(index, hint)
        covered = self.columnWidth(0) - self.columnViewportPosition(index.column())
        bar.setValue(bar.value() - max(covered, 0) if index.column() > 0 else before)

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
        if not self.measured:
            return
        model, area = self.measured.model, self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            cells = TablePainter(painter, self.measured)
            if not len(model.section.rows):
                painter.setPen(cells.inks["muted"])
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.empty_text)
            for place in range(max(self.rowAt(0), 0), self.rowAt(area.bottom()) + 1 or model.rowCount()):
                rect = QRect(0, self.rowViewportPosition(place), area.width(), self.rowHeight(place))
                self._paint_line(painter, cells, model, place, rect)

    def _paint_line(
        self, painter: QPainter, cells: TablePainter, model: SectionModel, place: int, rect: QRect
    ) -> None:
        line, current = model.line(place), self.currentIndex()
        is_selected = self.selectionModel().isSelected(model.index(place, 0))
        painter.setClipping(False)
        if is_selected or isinstance(line, Heading | Mean):
            ink = "window" if isinstance(line, Heading) else "tint"
            painter.fillRect(rect, cells.inks["selection" if is_selected else ink])
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, cells.inks["line"])
        has_cursor = current.row() == place and self.hasFocus() and (self._tabbed_in or is_selected)
        parted = len(model.section.columns) > 1 and model.section.reporting_columns
        for index in [0] if isinstance(line, Heading) else [0, *self.fields_in_sight()]:
            box = QRect(self.field_left(index), rect.top(), self.columnWidth(index), rect.height())
            cells.cell(box, line, model.fields[index])
            if parted and model.fields[index].kind == "value":  # shows whose a reported change is
                painter.fillRect(box.left(), box.top(), 1, box.height(), cells.inks["border"])
            if has_cursor and index == current.column() and (index or self._tabbed_in):
                painter.fillRect(box.left(), box.bottom() - 1, box.width(), 2, cells.inks["accent"])
            if index == 0:
                painter.setClipRect(rect.adjusted(box.width(), 0, 0, 0))

    def _fit(self) -> None:
        widths = self.measured.widths(self.viewport().width(), self._name_width) if self.measured else []
        for field, width in enumerate(widths):
            self.setColumnHidden(field, not width)
            self.setColumnWidth(field, width)
        self.updateGeometries()
        self.viewport().update()
        self.header.viewport().update()


class TableHeader(QHeaderView):
    field_clicked = Signal(int)

    def __init__(self, table: PaintedTable) -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table = table
        self._resizing = False
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def sizeHint(self) -> QSize:
        lines = self._table.measured.head_lines if self._table.measured else 2
        return QSize(0, lines * (self.fontMetrics().height() + 1) + 2 * PAD - 1)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self._hint(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._resizing = self._on_grip(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._resizing:
            self._table.resize_names(round(event.position().x()))
        self.setCursor(Qt.CursorShape.SplitHCursor if self._on_grip(event) else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        field = self._table.field_at(round(event.position().x()))
        if not self._resizing and field >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self.field_clicked.emit(field)
        self._resizing = False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if not (measured := self._table.measured):
                return
            heads, fields = TablePainter(painter, measured), measured.model.fields
            painter.fillRect(0, self.height() - 1, self.width(), 1, heads.inks["border"])
            heads.corner(self._rect([0]))
            self._paint_sorting(heads, measured.model, 0)
            painter.setClipRect(self.rect().adjusted(self.sectionSize(0), 0, 0, 0))
            for column in {fields[index].column for index in self._table.fields_in_sight()}:
                self._paint_span(heads, measured.model, measured.spans[column])

    def _paint_span(self, heads: TablePainter, model: SectionModel, span: RunFields) -> None:
        heads.head(self._rect(span.headed), span)
        if model.fields[span.fields[-1]].kind == "reported-change":
            heads.reported_head(self._rect(span.fields[-1:]))
        for index in span.fields:
            self._paint_sorting(heads, model, index)

    def _paint_sorting(self, heads: TablePainter, model: SectionModel, index: int) -> None:
        field = model.fields[index]
        if field.kind not in ("chosen", "interval") and field.sort_key(model.section) == self._table.sort:
            centre = QPointF(self._rect([index]).right() - MARK - PAD, self.height() - 5)
            heads.chevron(centre, "down" if self._table.descending else "up", "accent")

    def _rect(self, fields: list[int]) -> QRect:
        return QRect(self._table.field_left(fields[0]), 0, sum(map(self.sectionSize, fields)), self.height())

    def _on_grip(self, event: QMouseEvent) -> bool:
        return abs(event.position().x() - self.sectionSize(0)) <= GRIP

    def _hint(self, position: QPoint) -> str:
        measured, index = self._table.measured, self._table.field_at(position.x())
        if not measured or index < 0:
            return ""
        kind, column = measured.model.fields[index]
        columns = measured.model.section.columns
        heads = [columns[column].name, measured.subtitle(column)] if column >= 0 else measured.corner()
        return joined([*heads, HINTS.get(kind)], "\n")
