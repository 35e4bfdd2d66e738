"""Shows a chart's shapes with pyqtgraph's items, which are kept and reused from one frame to the next."""

from collections import Counter
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsScene

from sidebench.present.charts.drawing import (
    DASHES,
    Area,
    Lines,
    Measure,
    Points,
    Rectangles,
    Shape,
    Text,
    legible,
)
from sidebench.present.charts.marks import SPECK
from sidebench.ui.theme import Colours

_SYMBOLS = {"circle": "o", "ring": "o", "diamond": "d", "up": "t1", "down": "t", "cross": "x"}
_MOST_SCALED = 200  # points of a thin line; more are drawn with a cosmetic pen
_MOST_SMOOTHED = 3000  # points of a line; antialiasing more would not keep up with the mouse


@lru_cache(maxsize=32)
def _font(family: str, size: int, bold: bool) -> tuple[QFont, QFontMetricsF]:
    font = QFont(family)
    font.setPixelSize(size)
    font.setBold(bold)
    return font, QFontMetricsF(font)


@lru_cache(maxsize=4)
def measure_in(family: str) -> Measure:
    @lru_cache(maxsize=2**14)
    def measure(text: str, size: int, bold: bool) -> float:
        return _font(family, size, bold)[1].horizontalAdvance(text)

    return measure


class Layer:
    """A list of shapes in a scene whose coordinates are pixels. Texts lie above the rest."""

    def __init__(self, scene: QGraphicsScene, level: int) -> None:
        self._scene, self._level = scene, level
        self._items: dict[tuple[str, int], Any] = {}
        self._shown: dict[tuple[str, int], Shape] = {}
        self._colours: Colours | None = None
        self._texts = _Texts()
        self._texts.setZValue(level + 0.9)
        scene.addItem(self._texts)

    def show(self, shapes: list[Shape], colours: Colours, family: str) -> None:
        before, self._shown = self._shown, {}
        unchanged = before if colours == self._colours else {}
        self._colours = colours
        specks = [shape for shape in shapes if isinstance(shape, Points) and not shape.symbol]
        counts: Counter[str] = Counter()
        for depth, shape in enumerate(shapes):
            kind = "Specks" if isinstance(shape, Points) and not shape.symbol else type(shape).__name__
            if isinstance(shape, Text) or (kind == "Specks" and counts[kind]):  # one item has them all
                continue
            counts[kind] += 1
            key = kind, counts[kind]
            item, self._shown[key] = self._item(key), shape
            item.setZValue(self._level + 0.8 * depth / len(shapes))
            if kind == "Specks":
                self._set_specks(item, specks)
            elif unchanged.get(key) is not shape:
                self._set(item, shape)
            item.show()
        for key in before.keys() - self._shown.keys():
            self._items[key].hide()
        texts = [shape for shape in shapes if isinstance(shape, Text)]
        inks = [
            legible(each.colour, colours.text) if each.colour[:1] == "#" else each.colour for each in texts
        ]
        self._texts.show_texts(list(zip(texts, map(self._colour, inks), strict=True)), family)

    def _item(self, key: tuple[str, int]) -> Any:
        if key not in self._items:
            self._items[key] = {
                "Lines": pg.PlotCurveItem,
                "Area": QGraphicsPathItem,
                "Rectangles": lambda: pg.BarGraphItem(x0=[0], x1=[0], y0=[0], y1=[0]),
                "Points": pg.ScatterPlotItem,
                "Specks": lambda: pg.ImageItem(axisOrder="row-major"),
            }[key[0]]()
            self._scene.addItem(self._items[key])
        return self._items[key]

    def _colour(self, name: str, opacity: float = 1) -> QColor:
        colour = QColor(getattr(self._colours, name, name))
        colour.setAlphaF(opacity)
        return colour

    def _set(self, item: Any, shape: Lines | Area | Rectangles | Points) -> None:
        colour, no_pen = self._colour(shape.colour, shape.opacity), QPen(Qt.PenStyle.NoPen)
        match shape:
            case Lines():
                pen = pg.mkPen(colour, width=shape.width, dash=DASHES[shape.dash % len(DASHES)] or None)
                # A cosmetic pen is thinner on a dense screen, but ten times as quick there.
                pen.setCosmetic(shape.width == 1 and shape.x.size > _MOST_SCALED)
                pen.setCapStyle(Qt.PenCapStyle.FlatCap if shape.dash else Qt.PenCapStyle.RoundCap)
                # Separate segments are far quicker than a path, but would restart dashes and darken joints.
                segmented = shape.width > 1 and shape.opacity == 1 and not shape.dash
                item.setSegmentedLineMode("on" if segmented else "off")
                smooth = shape.x.size < _MOST_SMOOTHED
                item.setData(shape.x, shape.y, pen=pen, connect="finite", antialias=smooth)
            case Area():
                item.setPath(pg.arrayToQPath(shape.x, shape.y))
                item.setPen(no_pen)
                item.setBrush(colour)
            case Rectangles():
                left, top, right, bottom = shape.edges.T
                pen = pg.mkPen(self._colour(shape.outline)) if shape.outline else no_pen
                item.setOpts(x0=left, y0=top, x1=right, y1=bottom, pen=pen, brush=colour)
            case Points():
                pen, brush = _pen_and_brush(colour.rgba(), hollow=shape.symbol == "ring")
                symbol, size = _SYMBOLS[shape.symbol], shape.size
                item.setData(shape.x, shape.y, symbol=symbol, size=size, pen=pen, brush=brush, antialias=True)

    def _set_specks(self, item: Any, specks: list[Points]) -> None:
        """As one image, whose cost does not grow with their number."""
        x, y = (np.concatenate([each[axis] for each in specks]) for axis in (0, 1))
        left, top = x.min(), y.min()
        columns, rows = (np.rint(along / SPECK).astype(np.intp) for along in (x - left, y - top))
        image = np.zeros((rows.max() + 1, columns.max() + 1), np.uint32)
        inks = np.array([self._colour(each.colour).getRgb() for each in specks], np.uint8).view(np.uint32)
        image[rows, columns] = np.repeat(inks.ravel(), [each.x.size for each in specks])
        item.setImage(image.view(np.uint8).reshape(*image.shape, 4), autoLevels=False, levels=None)
        item.setRect(left - SPECK / 2, top - SPECK / 2, image.shape[1] * SPECK, image.shape[0] * SPECK)


@lru_cache(maxsize=256)
def _pen_and_brush(rgba: int, hollow: bool) -> tuple[QPen, Any]:
    """The same objects each time, by which pyqtgraph finds the symbols that it has already drawn."""
    colour = QColor.fromRgba(rgba)
    return (pg.mkPen(colour, width=1.5), pg.mkBrush(None)) if hollow else (pg.mkPen(None), pg.mkBrush(colour))


class _Texts(QGraphicsItem):
    """pyqtgraph's own labels read names as HTML, and cost an item each."""

    def __init__(self) -> None:
        super().__init__()
        self._texts: list[tuple[Text, QColor]] = []
        self._family = ""

    def show_texts(self, texts: list[tuple[Text, QColor]], family: str) -> None:
        self._texts, self._family = texts, family
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1e5, 1e5)

    def paint(self, painter: QPainter, *_: object, **__: object) -> None:
        for text, colour in self._texts:
            painter.setFont(_font(self._family, text.size, text.bold)[0])
            painter.setPen(colour)
            painter.drawText(QPointF(text.box.left, round(text.box.top + text.size)), text.text)
