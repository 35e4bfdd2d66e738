"""The widget that shows a Figure, and lets the mouse and the keys explore it."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFontInfo,
    QKeyEvent,
    QMouseEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QMenu, QScrollBar, QWidget

from sidebench.present.charts import explore, zoom
from sidebench.present.charts.drawing import Box, Font, Rectangles, Shape
from sidebench.present.charts.explore import Mark
from sidebench.present.charts.figure import Figure
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.panes import PaneLayout
from sidebench.results.errors import WriteError
from sidebench.ui.charts.export import add_export_actions, copy
from sidebench.ui.charts.scene import Layer, measure_in
from sidebench.ui.theme import colours
from sidebench.ui.widgets import add_choice, popup_menu

Drag = Literal["select", "zoom", "pan"]
Cursor, Key, Modifier = Qt.CursorShape, Qt.Key, Qt.KeyboardModifier

_ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_ZOOM_KEYS = {Key.Key_Plus: 0.7, Key.Key_Equal: 0.7, Key.Key_Minus: 1 / 0.7}
_DRAGS: dict[Drag, str] = {"select": "Select rows", "zoom": "Zoom to a box\tCtrl", "pan": "Pan\tShift"}
_CLICK = 5  # pixels that the mouse may move in a click
_THIN = 14  # a box thinner than this zooms along one axis
_BAR_WIDTH = 10


class Plot(pg.GraphicsView):  # type: ignore[misc]
    rows_selected = Signal(list)  # indices; none when the user clears the selection
    zoom_changed = Signal()
    menu_opening = Signal(QMenu)  # the owner may add to it

    _ready = False  # pyqtgraph's constructor already sends events

    def __init__(self) -> None:
        super().__init__(background=None)
        self.figure = Figure([])
        self.hidden: set[str] = set()  # keys of legend entries
        self.controls_width = 0  # pixels kept free at the top right
        self.drag: Drag = "select"
        self.check_output: Callable[[Path], None] = lambda _: None  # may refuse the path of an export
        self.laid_out = ChartLayout(self.figure)
        self.shapes: list[Shape] = []  # as drawn
        self.overlay: list[Shape] = []  # the crosshair, or the box being dragged
        self._rows = np.empty(0, np.intp)
        self._mark: Mark | None = None  # where the arrow keys go on from
        self._press: tuple[QPointF, Drag] | None = None
        self._last = QPointF()
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._chart_layer, self._overlay_layer = Layer(self.scene(), 0), Layer(self.scene(), 1)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.scroll_bar.setSingleStep(40)
        self.scroll_bar.valueChanged.connect(self._draw)
        self.setAntialiasing(True)
        self.setMinimumSize(260, 160)
        self._ready = True
        self.lay_out()

    def show_figure(self, figure: Figure) -> None:
        """Keeps what is hidden, and the zoom of each pane whose title and axes stay the same."""
        same_topic, self.figure = figure.title == self.figure.title, figure
        self.lay_out(self.scroll_bar.value() if same_topic else 0)
        if self.underMouse():  # a live chart keeps its crosshair
            self._follow_pointer()
        self.zoom_changed.emit()

    def highlight(self, rows: Iterable[int], reveal: bool = False) -> None:
        """With `reveal`, scrolls to the first of them."""
        before, self._rows = self._rows, np.fromiter(rows, np.intp)
        if self._mark and self._mark.row not in self._rows.tolist():
            self._mark = None
        if not (before.size or self._rows.size):
            self._show_overlay([])
            return
        self.laid_out.select(self._rows)
        if reveal and (first := explore.first_selected(self.laid_out)):
            self._reveal(first)
        self._draw()

    def reset_zoom(self) -> None:
        self.laid_out.zooms.clear()
        self._zoomed()

    def toggle(self, key: str) -> None:
        self.hidden ^= {key}
        self.show_figure(self.figure)

    def page(self) -> ChartLayout:
        """The figure as it is now, laid out for a file."""
        return ChartLayout(self.figure, hidden=self.laid_out.hidden, zooms=self.laid_out.zooms)

    def lay_out(self, scroll: int | None = None) -> None:
        info = QFontInfo(self.font())
        self._family = info.family()
        font = Font(max(11, round(info.pixelSize() * 0.95)), measure=measure_in(self._family))
        hidden = self.hidden & {entry.key for entry in self.figure.legend}
        width, height = max(self.width(), 200), max(self.height(), 100)
        layout = ChartLayout(
            self.figure, width, height, font, hidden, self.laid_out.zooms, self.controls_width
        )
        self.laid_out = layout
        zoom.keep_marks_in_view(layout)
        layout.select(self._rows)
        self._mark, bar = None, self.scroll_bar
        with QSignalBlocker(bar):
            bar.setRange(0, layout.overflow)
            bar.setPageStep(round(layout.body.height))
            bar.setValue(bar.value() if scroll is None else scroll)
        bar.setGeometry(width - _BAR_WIDTH, round(layout.body.top), _BAR_WIDTH, round(layout.body.height))
        bar.setVisible(layout.overflow > 0)
        self.setBackgroundBrush(QColor(colours().base))
        self.setAccessibleDescription(self.figure.title)
        self._draw()

    def menu(self) -> QMenu:
        menu = popup_menu(self)
        add_export_actions(menu, self, self.page, self.check_output)
        menu.addSeparator()
        self.menu_opening.emit(menu)
        dragging = menu.addMenu("&Drag to")
        for drag, text in _DRAGS.items():
            if drag != "select" or self._has_rows():
                add_choice(dragging, text, drag == self._plain_drag(), partial(setattr, self, "drag", drag))
        menu.addAction("&Reset zoom\tDouble-click", self.reset_zoom).setEnabled(bool(self.laid_out.zooms))
        return menu

    def close(self) -> bool:
        """Not pyqtgraph's, which destroys the items that the next change of theme would draw with."""
        return QWidget.close(self)

    def _draw(self) -> None:
        self.shapes = self.laid_out.shapes(self.scroll_bar.value())
        self._chart_layer.show(self.shapes, colours(), self._family)
        self._show_overlay([])

    def _show_overlay(self, shapes: list[Shape]) -> None:
        if shapes or self.overlay:
            self.overlay = shapes
            self._overlay_layer.show(shapes, colours(), self._family)

    def _zoomed(self) -> None:
        self._draw()
        self.zoom_changed.emit()

    def _has_rows(self) -> bool:
        return any(series.rows is not None for pane in self.figure.panes for series in pane.series)

    def _plain_drag(self) -> Drag:
        return "zoom" if self.drag == "select" and not self._has_rows() else self.drag

    def _select(self, rows: list[int]) -> None:
        self.highlight(rows)
        self.rows_selected.emit(rows)

    def _reveal(self, mark: Mark) -> None:
        pane, body, bar = mark.pane, self.laid_out.body, self.scroll_bar
        top, bottom = pane.extent_of(float(mark.trace.y[mark.number]))
        bar.setValue(round(min(max(bar.value(), bottom - body.bottom), top - body.top)))

    def _step(self, right: int, down: int) -> None:
        start = self._mark or explore.first_selected(self.laid_out)
        if mark := explore.step(self.laid_out, start, right, down):
            self._reveal(mark)
            zoom.bring_into_view(self.laid_out, mark)
            self._zoomed()
            if mark.row is not None:
                self._select([mark.row])
            self._mark = mark
            if mark.pane.in_sight:
                self._show_overlay(explore.crosshair(self.laid_out, [mark], *mark.centre()))

    def _pane_in_use(self) -> PaneLayout | None:
        if self._mark and self._mark.pane.in_sight:
            return self._mark.pane
        in_sight = (pane for pane in self.laid_out.panes if pane.in_sight)
        return self._pane_at(self._last) or next(in_sight, None)

    def _click(self, point: QPointF, pane: PaneLayout | None) -> None:
        x, y = point.x(), point.y()
        if (key := self.laid_out.toggle_at(x, y)) is not None:
            self.toggle(key)
        elif pane and (marks := explore.marks_at(pane, x, y)):
            near = pane.pane.sideways or marks[0].distance(x, y) < explore.REACH
            if near and marks[0].row is not None:
                self._select([marks[0].row])
                self._mark = marks[0]

    def _pane_at(self, point: QPointF) -> PaneLayout | None:
        return explore.pane_at(self.laid_out, point.x(), point.y())

    def _follow_pointer(self) -> None:
        """With the crosshair, or with the box that is being dragged."""
        if not self._press:
            self._hover(self._last.x(), self._last.y())
            return
        start, drag = self._press
        pane = self._pane_at(start)
        if pane and drag != "pan" and (self._last - start).manhattanLength() >= _CLICK:
            box = self._dragged_box(start, self._last, pane, drag)
            self._show_overlay([Rectangles(np.array([box]), "accent", 0.12, "accent")])

    def _hover(self, x: float, y: float) -> None:
        pane = explore.pane_at(self.laid_out, x, y)
        marks = explore.marks_at(pane, x, y) if pane else []
        self._show_overlay(explore.crosshair(self.laid_out, marks, x, y) if marks else [])
        on_label = self.laid_out.toggle_at(x, y) is not None
        self.viewport().setCursor(Cursor.PointingHandCursor if on_label else Cursor.ArrowCursor)

    def _dragged_box(self, start: QPointF, end: QPointF, pane: PaneLayout, drag: Drag) -> Box:
        clip = pane.view.clip
        left, right = np.clip(sorted([start.x(), end.x()]), clip.left, clip.right).tolist()
        top, bottom = np.clip(sorted([start.y(), end.y()]), clip.top, clip.bottom).tolist()
        if drag == "zoom" and (pane.pane.sideways or bottom - top < min(_THIN, right - left)):
            top, bottom = clip.top, clip.bottom
        elif (drag == "zoom" and right - left < _THIN) or (pane.pane.sideways and start.x() < clip.left):
            left, right = clip.left, clip.right
        return Box(left, top, right, bottom)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, keys = event.position(), event.modifiers()
        if event.button() not in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            return
        pane, drag = self._pane_at(point), self._plain_drag()
        on_axis = pane is not None and zoom.axes_at(pane, point.x(), point.y()) != (True, True)
        if event.button() == Qt.MouseButton.MiddleButton or keys & Modifier.ShiftModifier or on_axis:
            drag = "pan"
        if keys & Modifier.ControlModifier:
            drag = "zoom"
        self._press, self._last = (point, drag), point

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        move, self._last = event.position() - self._last, event.position()
        if self._press and self._press[1] == "pan" and (pane := self._pane_at(self._press[0])):
            zoom.pan(self.laid_out, pane, move.x(), move.y())
            self._zoomed()
        else:
            self._follow_pointer()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._press:
            return
        (start, drag), self._press = self._press, None
        end, pane = event.position(), self._pane_at(start)
        if (end - start).manhattanLength() < _CLICK:
            self._click(start, pane)
        elif pane and drag == "select":
            self._select(explore.rows_in(pane, self._dragged_box(start, end, pane, drag)).tolist())
        elif pane and drag == "zoom":
            zoom.zoom_to_box(self.laid_out, pane, self._dragged_box(start, end, pane, drag))
            self._zoomed()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.laid_out.toggle_at(event.position().x(), event.position().y()) is None:
            self.reset_zoom()
        else:  # a quick second click on the legend
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolls if there is more to see. Otherwise, or with Ctrl, it zooms."""
        turn, point = event.angleDelta().y(), event.position()
        if self.laid_out.overflow and not event.modifiers() & Modifier.ControlModifier:
            self.scroll_bar.setValue(self.scroll_bar.value() - round(turn / 2))
        elif pane := self._pane_at(point):
            zoom.zoom_about(self.laid_out, pane, point.x(), point.y(), 0.8 ** (turn / 120))
            self._zoomed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, pane, legend = Key(event.key()), self._pane_in_use(), self.figure.legend
        if key in _ARROWS and not event.modifiers() & Modifier.ShiftModifier:
            self._step(*_ARROWS[key])
        elif key in _ARROWS and pane:
            zoom.pan(self.laid_out, pane, *(-60 * step for step in _ARROWS[key]))
            self._zoomed()
        elif key in _ZOOM_KEYS and pane:
            left, top, right, bottom = pane.view.clip
            zoom.zoom_about(self.laid_out, pane, (left + right) / 2, (top + bottom) / 2, _ZOOM_KEYS[key])
            self._zoomed()
        elif key in (Key.Key_0, Key.Key_Home):
            self.reset_zoom()
        elif Key.Key_1 <= key <= Key.Key_9 and key - Key.Key_1 < len(legend):
            self.toggle(legend[key - Key.Key_1].key)
        elif key == Key.Key_Escape and (self._rows.size or self._mark):
            self._mark = None
            self._select([])
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.figure.panes:
            self.menu().popup(event.globalPos())

    def leaveEvent(self, event: QEvent) -> None:
        self._show_overlay([])

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._ready:
            self.lay_out()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if self._ready and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.lay_out()


def copy_in_sight(window: QWidget) -> str:
    """Copies the chart that has the focus, or else all that are in sight. Returns what to tell the user."""
    plots = [plot for plot in window.findChildren(Plot) if plot.isVisible() and plot.figure.panes]
    plots = [plot for plot in plots if plot.hasFocus()] or plots
    if not plots:
        return "There is no chart to copy"
    try:
        copy([plot.page() for plot in plots])
    except WriteError as error:
        return f"Not copied: {error}"
    return "Copied the chart" if len(plots) == 1 else f"Copied {len(plots)} charts"
