"""Paints the lines of the table."""

from math import log

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from sidebench.analysis.comparison import Section
from sidebench.results.text import SEPARATOR
from sidebench.ui.table.content import MARKS, Content
from sidebench.ui.table.geometry import INDENT, MARK, PAD, Geometry, bold
from sidebench.ui.table.lines import Heading
from sidebench.ui.table.model import SectionModel
from sidebench.ui.theme import colours

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
# A number that outgrows its field runs over rather than lose its leading digits.
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
CENTRE = Qt.AlignmentFlag.AlignCenter
# A full bar is the largest change, within these bounds: noise stays short, and an outlier flattens nothing.
LEAST_REACH, MOST_REACH = 1.5, 16.0
LEAST_BAR = 30
LEAST_PART = 24


def bar_reach(section: Section) -> float:
    ratios = section.ratios[section.comparable & (section.ratios > 0)]
    largest = float(np.abs(np.log(ratios)).max(initial=0.0))
    return min(max(largest, log(LEAST_REACH)), log(MOST_REACH))


def shortened(name: str, metrics: QFontMetrics, width: int) -> str:
    """Any parameter may be what tells two rows apart, so the longest ones give way, each in its middle."""
    if metrics.horizontalAdvance(name) <= width:
        return name
    parts = name.split(SEPARATOR)
    room = width - metrics.horizontalAdvance(SEPARATOR) * (len(parts) - 1)
    if room < len(parts) * LEAST_PART:
        return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)
    for done, index in enumerate(
        sorted(range(len(parts)), key=lambda i: metrics.horizontalAdvance(parts[i]))
    ):
        parts[index] = metrics.elidedText(
            parts[index], Qt.TextElideMode.ElideMiddle, room // (len(parts) - done)
        )
        room -= metrics.horizontalAdvance(parts[index])
    return SEPARATOR.join(parts)


def draw_chevron(painter: QPainter, centre: QPointF, pointing: str, colour: QColor) -> None:
    corners = {
        "down": [(-3.2, -1.5), (0, 1.7), (3.2, -1.5)],
        "up": [(-3.2, 1.5), (0, -1.7), (3.2, 1.5)],
        "right": [(-1.5, -3.2), (1.7, 0), (-1.5, 3.2)],
    }[pointing]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 1.4))
    painter.drawPolyline([centre + QPointF(x, y) for x, y in corners])
    painter.restore()


class CellPainter:
    def __init__(self, painter: QPainter, model: SectionModel, geometry: Geometry, reach: float) -> None:
        self._painter = painter
        self._model = model
        self._geometry = geometry
        self._reach = reach
        self._plain = QFont(painter.font())
        self._bold = bold(self._plain)
        self.inks = {name: QColor(colour) for name, colour in colours()._asdict().items()}

    def paint(self, rect: QRect, line: int, field: int) -> None:
        content = self._model.content(line, field)
        if not content.text:
            return
        match self._model.fields[field].kind:
            case "name":
                self._name(rect, content, line)
            case "unit" | "reported-verdict":
                self._marked_words(rect, content)
            case "ratio":
                self._ratio(rect, content, self._geometry.text_widths[field])
            case "spread":
                self._text(rect.adjusted(2, 0, 0, 0), content, LEFT)
            case _:
                self._text(rect.adjusted(0, 0, -PAD, 0), content, RIGHT)
                if content.mark:
                    edge = QRect(rect.right() - PAD + 1, rect.top(), PAD, rect.height())
                    self._text(edge, Content(content.mark, "warning", bold=True), CENTRE)

    def _text(self, rect: QRect, content: Content, alignment: int) -> None:
        self._painter.setFont(self._bold if content.bold else self._plain)
        self._painter.setPen(self.inks[content.ink])
        self._painter.drawText(rect, alignment, content.text)

    def _elided(self, rect: QRect, content: Content) -> int:
        metrics = QFontMetrics(self._bold if content.bold else self._plain)
        text = shortened(content.text[:2000], metrics, rect.width())
        self._text(rect, content._replace(text=text), LEFT)
        return metrics.horizontalAdvance(text)

    def _name(self, rect: QRect, content: Content, line: int) -> None:
        outline, item = self._model.outline, self._model.lines[line]
        left = rect.left() + PAD // 2 + INDENT * outline.depth(item)
        if (is_open := outline.is_open(item)) is not None:
            centre = QPointF(left + INDENT / 2, QRectF(rect).center().y())
            draw_chevron(self._painter, centre, "down" if is_open else "right", self.inks["muted"])
        count = QFontMetrics(self._plain).horizontalAdvance(content.mark) + PAD if content.mark else 0
        room = QRect(rect)
        if isinstance(item, Heading):  # nothing else is on its line
            room.setRight(self._painter.viewport().width())
        room.setLeft(left + INDENT + 2)
        used = self._elided(room.adjusted(0, 0, -count - PAD // 2, 0), content)
        self._text(room.adjusted(used + PAD, 0, 0, 0), Content(content.mark, "faint"), LEFT)

    def _marked_words(self, rect: QRect, content: Content) -> None:
        self._mark(QRect(rect.left() + PAD - 3, rect.top(), MARK, rect.height()), content)
        self._elided(rect.adjusted(PAD + MARK - 1, 0, -2, 0), content)

    def _ratio(self, rect: QRect, content: Content, text_width: int) -> None:
        figure = rect.adjusted(0, 0, -MARK - PAD // 2, 0)
        room = figure.width() - text_width - PAD
        if content.bar and room >= LEAST_BAR:
            track = QRect(rect.left() + 2, rect.center().y() - 3, room, 8)
            opacity = 0.9 if content.ink in ("better", "worse") else 0.55
            self._bar(track, content.bar, content.ink, opacity, both_ways=True)
            self._painter.fillRect(track.center().x(), track.top() - 3, 1, 14, self.inks["border"])
        elif content.bar:  # where runs are many, it lies behind the figure
            self._bar(rect.adjusted(0, 3, -2, -3), content.bar, content.ink, 0.18, both_ways=False)
        self._text(figure, content, RIGHT)
        self._mark(QRect(figure.right() + 2, rect.top(), MARK, rect.height()), content)

    def _bar(self, track: QRect, ratio: float, ink: str, opacity: float, *, both_ways: bool) -> None:
        length = max(-1.0, min(1.0, log(ratio) / self._reach)) * track.width()
        colour = QColor(self.inks["faint" if ink == "muted" else "better" if length > 0 else "worse"])
        colour.setAlphaF(opacity)
        start, length = (track.center().x(), length / 2) if both_ways else (track.left(), abs(length))
        if abs(length) >= (1 if both_ways else 2):
            self._painter.fillRect(QRectF(start, track.top(), length, track.height()).normalized(), colour)

    def _mark(self, rect: QRect, content: Content) -> None:
        tip = {MARKS["better"]: -1, MARKS["worse"]: 1}.get(content.mark)
        if tip is None:
            self._text(rect, Content(content.mark, "warning" if content.mark == "?" else "muted"), CENTRE)
            return
        centre = QRectF(rect).center()
        self._painter.save()
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(self.inks[content.ink])
        self._painter.drawPolygon([centre + QPointF(x, y * tip) for x, y in ((-4, -3), (4, -3), (0, 4))])
        self._painter.restore()
