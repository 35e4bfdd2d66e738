"""Paints the table's cells and heads."""

from math import log

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from sidebench.present.cells import MARKS
from sidebench.results.text import SEPARATOR
from sidebench.ui.table.geometry import (
    INDENT,
    LEAST_BAR,
    LONGEST_UNIT,
    MARGIN,
    MARK,
    PAD,
    REPORTED_HEAD,
    Geometry,
    RunFields,
)
from sidebench.ui.table.model import Content, Field, Heading, Line
from sidebench.ui.theme import colours
from sidebench.ui.widgets import bold, draw_swatch, elided

LEAST_PART = 24  # of a shortened name
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
# A number that outgrows its field runs over rather than lose its leading digits.
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
CENTRE = Qt.AlignmentFlag.AlignCenter


def shortened(name: str, metrics: QFontMetrics, width: int) -> str:
    """Any parameter may be what tells two rows apart, so the longest ones give way, each in its middle."""
    if metrics.horizontalAdvance(name) <= width:
        return name
    parts = name.split(SEPARATOR)
    room = width - metrics.horizontalAdvance(SEPARATOR) * (len(parts) - 1)
    if room < len(parts) * LEAST_PART:
        return elided(metrics, name, width)
    by_length = sorted(range(len(parts)), key=lambda index: metrics.horizontalAdvance(parts[index]))
    for done, index in enumerate(by_length):
        share = room // (len(parts) - done)
        parts[index] = elided(metrics, parts[index], share)
        room -= metrics.horizontalAdvance(parts[index])
    return SEPARATOR.join(parts)


class TablePainter:
    def __init__(self, painter: QPainter, geometry: Geometry) -> None:
        self._painter, self._geometry, self._model = painter, geometry, geometry.model
        self._plain, self._bold = geometry.font, bold(geometry.font)
        self.inks = {name: QColor(colour) for name, colour in colours()._asdict().items()}

    def cell(self, rect: QRect, line: Line, field: Field) -> None:
        content = self._model.content(line, field)
        if not content.text or not rect.width():
            return
        match field.kind:
            case "name":
                self._name(rect, content, line)
            case "value":
                self._value(rect, content, self._geometry.unit_width(field.column))
            case "ratio" | "reported-change":
                self._ratio(rect, content)
            case "chosen":
                self._elided(rect.adjusted(0, 0, -PAD, 0), content)
            case "spread" | "interval":
                self._text(rect, content, LEFT)
            case _:
                self._text(rect.adjusted(0, 0, -PAD, 0), content, RIGHT)

    def corner(self, rect: QRect) -> None:
        lines = self._head_lines(rect.adjusted(MARGIN, 0, -2, 0))
        for line, text, ink in zip(lines, self._geometry.corner(), ("text", "muted"), strict=True):
            self._elided(line, Content(text, ink))

    def head(self, rect: QRect, span: RunFields) -> None:
        """A run's colour and name, over what sets it apart."""
        *uppers, lower = self._head_lines(rect.adjusted(PAD, 0, -PAD, 0), len(span.name) + 1)
        used = [
            self._elided(line.adjusted(MARK, 0, 0, 0), Content(text, bold=True), RIGHT)
            for line, text in zip(uppers, span.name, strict=True)
        ]
        centre = QPointF(lower.right() - used[0] - MARK + 5, QRectF(uppers[0]).center().y())
        draw_swatch(self._painter, centre, self._model.section.columns[span.column].colour)
        subtitle = self._geometry.subtitle(span.column)
        subtitle = self._geometry.plain.elidedText(subtitle, Qt.TextElideMode.ElideRight, lower.width())
        self._text(lower, Content(subtitle, "muted"), RIGHT)

    def reported_head(self, rect: QRect) -> None:
        for line, text in zip(self._head_lines(rect.adjusted(0, 0, -PAD, 0)), REPORTED_HEAD, strict=True):
            self._text(line, Content(text, "muted"), RIGHT)

    def chevron(self, centre: QPointF, pointing: str, ink: str) -> None:
        corners = {
            "down": [(-3.2, -1.5), (0, 1.7), (3.2, -1.5)],
            "up": [(-3.2, 1.5), (0, -1.7), (3.2, 1.5)],
            "right": [(-1.5, -3.2), (1.7, 0), (-1.5, 3.2)],
        }[pointing]
        self._painter.save()
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.setPen(QPen(self.inks[ink], 1.4))
        self._painter.drawPolyline([centre + QPointF(x, y) for x, y in corners])
        self._painter.restore()

    def _head_lines(self, rect: QRect, count: int = 2) -> list[QRect]:
        """The last few."""
        height, lines = self._geometry.plain.height() + 1, range(self._geometry.head_lines)
        return [QRect(rect.left(), PAD - 1 + line * height, rect.width(), height) for line in lines[-count:]]

    def _text(self, rect: QRect, content: Content, alignment: int) -> None:
        self._painter.setFont(self._bold if content.bold else self._plain)
        self._painter.setPen(self.inks[content.ink])
        self._painter.drawText(rect, alignment, content.text)

    def _elided(self, rect: QRect, content: Content, alignment: int = LEFT) -> int:
        metrics = self._geometry.strong if content.bold else self._geometry.plain
        text = shortened(content.text[:2000], metrics, rect.width())
        self._text(rect, content._replace(text=text), alignment)
        return metrics.horizontalAdvance(text)

    def _name(self, rect: QRect, content: Content, line: Line) -> None:
        room = rect.adjusted(MARGIN + INDENT * self._model.depth(line), 0, -2, 0)
        if (is_open := self._model.is_open(line)) is not None:
            centre = QPointF(room.left() - 9, QRectF(rect).center().y())
            self.chevron(centre, "down" if is_open else "right", "faint")
        unit = Content(content.unit, "muted")
        if isinstance(line, Heading):  # nothing else is on its line
            room.setRight(self._painter.viewport().width() - PAD)
            reserved = min(self._geometry.plain.horizontalAdvance(unit.text), room.width() // 2)
            used = self._elided(room.adjusted(0, 0, -reserved - 2 * PAD, 0), content)
            self._elided(room.adjusted(used + PAD + 4, 0, 0, 0), unit)
        elif content.mark:
            self._mark(room.adjusted(room.width() - MARK, 0, 0, 0), content)
            self._elided(room.adjusted(0, 0, -MARK, 0), content)
        else:
            self._elided(room, content)

    def _value(self, rect: QRect, content: Content, unit_width: int) -> None:
        number = rect.adjusted(0, 0, -PAD - unit_width, 0)
        self._text(number, content, RIGHT)
        after = QRect(number.right() + 1, rect.top(), unit_width + PAD - 2, rect.height())
        if content.unit:  # a unit that the sample missed runs over, unless it is a long one
            room = after if unit_width >= LONGEST_UNIT else after.adjusted(0, 0, LEAST_BAR, 0)
            self._elided(room, Content(f" {content.unit}", "muted"))
        if content.mark:
            self._text(after, Content(content.mark, "warning", bold=True), RIGHT)

    def _ratio(self, rect: QRect, content: Content) -> None:
        figure = rect.adjusted(0, 0, -MARK - 2, 0)
        room = figure.width() - self._geometry.text_widths["ratio"] - 2 * PAD
        if content.bar and room >= LEAST_BAR - PAD:
            self._bar(QRectF(rect.left() + PAD, rect.center().y() - 3, room, 8), content.bar, content.ink)
        self._text(figure, content, RIGHT)
        self._mark(QRect(figure.right() + 2, rect.top(), MARK, rect.height()), content)

    def _bar(self, track: QRectF, ratio: float, ink: str) -> None:
        length = max(-1.0, min(1.0, log(ratio) / self._geometry.reach)) * track.width() / 2
        middle = round(track.center().x())
        bar = QRectF(middle, track.top(), length, track.height()).normalized()
        self._painter.fillRect(bar, self.inks[ink if ink in ("better", "worse") else "faint"])
        self._painter.fillRect(QRectF(middle, track.top() - 3, 1, 14), self.inks["border"])

    def _mark(self, rect: QRect, content: Content) -> None:
        tip = {MARKS["better"]: -1, MARKS["worse"]: 1}.get(content.mark)
        if tip is None:
            self._text(rect, Content(content.mark, "muted"), CENTRE)
            return
        centre = QRectF(rect).center()
        self._painter.save()
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(self.inks[content.ink])
        self._painter.drawPolygon([centre + QPointF(x, y * tip) for x, y in ((-4, -3), (4, -3), (0, 4))])
        self._painter.restore()
