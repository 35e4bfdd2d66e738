"""The figures of timing runs, grouped by benchmark and updated in place."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from sidebench.analysis.palette import colour
from sidebench.timing.figures import HEADS, Line, used_heads
from sidebench.ui.kernels.form import FAMILIES, title_of
from sidebench.ui.kernels.pickers import sentence
from sidebench.ui.theme import colours
from sidebench.ui.widgets import printable_lines, tooltip

Index = QModelIndex | QPersistentModelIndex
_FAMILY = Qt.ItemDataRole.UserRole
_RUN, _PEAK = HEADS.index("Run"), HEADS.index("Of peak")
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MEANINGS = {
    "Time": "The median of the samples, for one iteration",
    "Interval": "Holds the true median with at least 95% confidence, unless marked",
    "Speed": "Against the first run: above 1× is faster",
    "Throughput": "Points a second. Mean squared error counts both components, and 100 steps counts steps",
    "GFLOP/s": "Counts the matrix products alone",
    "Of peak": "The share of the float32 FMA rate that was measured during the run",
    "Transfer": "Copying inputs to the GPU and results back. It is not part of Time",
    "Samples": "Outliers (out) are counted and kept",
}


class _Cells(QStyledItemDelegate):
    """Draws a benchmark's heading as a band, and the share of peak as a bar."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = f" {option.text} "  # as the heads are padded
        if HEADS[index.column()] in ("Interval", "Samples"):
            option.palette.setColor(QPalette.ColorRole.Text, QColor(colours().muted))

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(super().sizeHint(option, index).width(), option.fontMetrics.height() + 7)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if not index.parent().isValid():
            _paint_heading(painter, option, index.data(), index.data(_FAMILY))
            return
        super().paint(painter, option, index)
        if index.column() == _PEAK and (percent := str(index.data()).removesuffix("%")).isdecimal():
            bar = QRectF(option.rect).adjusted(12, option.rect.height() - 3, -6, -1)
            painter.fillRect(bar, QColor(colours().line))
            bar.setWidth(bar.width() * min(int(percent), 100) / 100)
            painter.fillRect(bar, QColor(colours().accent))


def _paint_heading(painter: QPainter, option: QStyleOptionViewItem, title: str, family: str) -> None:
    look, font, room = colours(), QFont(option.font), option.rect.adjusted(10, 0, 0, 0)
    selected = option.state & QStyle.StateFlag.State_Selected
    painter.save()
    painter.fillRect(option.rect, QColor(look.selection if selected else look.window))
    for text, ink, bold in ((title, look.text, True), (printable_lines(family), look.muted, False)):
        font.setBold(bold)
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(room, _LEFT, text)
        room.setLeft(room.left() + painter.fontMetrics().horizontalAdvance(text) + 12)
    painter.restore()


class ResultsTable(QTreeWidget):
    family_selected = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._groups: dict[str, QTreeWidgetItem] = {}
        self._items: dict[tuple[int, str], QTreeWidgetItem] = {}
        self._shown: dict[tuple[int, str], Line] = {}
        self._widths: dict[int, int] = {}
        self.setAccessibleName("Timings")
        self.setHeaderLabels(list(HEADS))
        self.setItemDelegate(_Cells(self))
        self.setUniformRowHeights(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(0)
        self.setIconSize(QSize(9, 9))
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for column, head in enumerate(HEADS):
            self.headerItem().setTextAlignment(column, _LEFT if column == _RUN else _RIGHT)
            self.headerItem().setToolTip(column, tooltip(_MEANINGS.get(head, "")))
        self.currentItemChanged.connect(self._announce_family)

    def _announce_family(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.family_selected.emit(item.data(0, _FAMILY))

    def forget(self) -> None:
        self._groups.clear()
        self._items.clear()
        self._shown.clear()
        self._widths.clear()
        self.clear()

    def show_lines(self, families: dict[str, list[Line]]) -> None:
        """Lines may be added and changed, but only `forget` removes any."""
        bar = self.verticalScrollBar()
        known, follows = len(self._items), bar.value() == bar.maximum() and not self.selectedItems()
        for position, (family, lines) in enumerate(families.items()):
            if family not in self._groups:
                self._add_group(position, family)
            self._fill(self._groups[family], lines)
        used = used_heads(families)
        for column, head in enumerate(HEADS):
            self.setColumnHidden(column, head not in used)
        self._fit_columns()
        if follows and 0 < known < len(self._items):
            self.scrollToBottom()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Columns only grow during a run, so that figures do not jump about, and share the spare room."""
        shown = [column for column in range(len(HEADS)) if not self.isColumnHidden(column)]
        for column in shown:
            needed = self.sizeHintForColumn(column), self.header().sectionSizeHint(column)
            self._widths[column] = max(self._widths.get(column, 0), *needed)
        spare = max(self.viewport().width() - sum(self._widths[column] for column in shown), 0)
        for column in shown:
            self.setColumnWidth(column, self._widths[column] + spare // len(shown))

    def _add_group(self, position: int, family: str) -> None:
        group = self._groups[family] = QTreeWidgetItem(
            [title_of(FAMILIES[family]) if family in FAMILIES else ""]
        )
        group.setData(0, _FAMILY, family)
        self.insertTopLevelItem(position, group)
        group.setFirstColumnSpanned(True)
        group.setExpanded(True)

    def _fill(self, group: QTreeWidgetItem, lines: Sequence[Line]) -> None:
        for position, line in enumerate(lines):
            key = line.run, line.measurement.name
            if key not in self._items:
                self._items[key] = _new_item(line)
                group.insertChild(position, self._items[key])
            if self._shown.get(key) != line:
                self._shown[key] = line
                _write(self._items[key], line)


def _new_item(line: Line) -> QTreeWidgetItem:
    item = QTreeWidgetItem()
    item.setData(0, _FAMILY, line.measurement.family)
    item.setData(_RUN, Qt.ItemDataRole.DecorationRole, QColor(colour(line.run)))
    for column in range(len(HEADS)):
        item.setTextAlignment(column, _LEFT if column == _RUN else _RIGHT)
    return item


def _write(item: QTreeWidgetItem, line: Line) -> None:
    measurement = line.measurement
    facts = [measurement.name, sentence(measurement.workload), sentence(measurement.message)]
    facts += [f"{name}: {value}" for name, value in measurement.details.items()]
    for column, head in enumerate(HEADS):
        item.setText(column, printable_lines(line.cells.get(head, "")))
        item.setToolTip(column, tooltip("\n".join(filter(None, facts))))
