"""Shares the table's width among its fields, and paints its lines and heads."""

from heapq import nlargest
from itertools import groupby
from math import log
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from sidebench.present.cells import MARKS
from sidebench.present.sheet import bar_reach
from sidebench.results.text import SEPARATOR, printable
from sidebench.ui.table.model import SAMPLED_COLUMNS, Content, Field, Heading, Kind, Line, SectionModel
from sidebench.ui.theme import colours
from sidebench.ui.widgets import draw_swatch

MARGIN = 20  # left of the names
PAD = 8
INDENT = 14
MARK = 14  # room for a verdict or a run's colour
LEAST_NAME = 170
HEADS = (74, 150)  # a column is widened for its name within these, and further only if there is room
ROOMY_COLUMN = 190
BARS = (40, 130)  # the least and the most width
LEAST_PART = 24
REPORTED_HEAD = ("change, as its", "own file reports")
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
# A number that outgrows its field runs over rather than lose its leading digits.
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
CENTRE = Qt.AlignmentFlag.AlignCenter


class Span(NamedTuple):
    """The fields of one run."""

    column: int
    fields: list[int]


def bold(font: QFont) -> QFont:
    result = QFont(font)
    result.setWeight(QFont.Weight.DemiBold)
    return result


def shortened(name: str, metrics: QFontMetrics, width: int) -> str:
    """Any parameter may be what tells two rows apart, so the longest ones give way, each in its middle."""
    if metrics.horizontalAdvance(name) <= width:
        return name
    parts = name.split(SEPARATOR)
    room = width - metrics.horizontalAdvance(SEPARATOR) * (len(parts) - 1)
    if room < len(parts) * LEAST_PART:
        return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)
    by_length = sorted(range(len(parts)), key=lambda index: metrics.horizontalAdvance(parts[index]))
    for done, index in enumerate(by_length):
        share = room // (len(parts) - done)
        parts[index] = metrics.elidedText(parts[index], Qt.TextElideMode.ElideMiddle, share)
        room -= metrics.horizontalAdvance(parts[index])
    return SEPARATOR.join(parts)


class Measures:
    """The room that each kind of field needs, from the model's sample and the most extreme cells."""

    def __init__(self, model: SectionModel, font: QFont) -> None:
        self.model, self.font = model, font
        self.plain, self.strong = QFontMetrics(font), QFontMetrics(bold(font))
        by_column = groupby(range(1, len(model.fields)), lambda index: model.fields[index].column)
        self.spans = [Span(column, list(fields)) for column, fields in by_column]
        self.reach = bar_reach(model.section)
        contents = self._telling_contents()
        self.texts = {kind: self._widest(found) for kind, found in contents.items()}
        self.unit = max(
            (self.plain.horizontalAdvance(f" {c.unit}") for c in contents["value"] if c.unit), default=0
        )
        lines = [*model.sample, *map(model.line, range(min(8, model.rowCount())))]
        corner = self.plain.horizontalAdvance(self.corner()[1]) + MARGIN + PAD
        self._name = max(LEAST_NAME, corner, *map(self._name_width, lines))

    def corner(self) -> list[str]:
        """The lines over the names."""
        outline = self.model.outline
        shared = outline.shared_by_all
        arrows = "↑ higher, ↓ lower is better" if len(outline.order) else ""
        return [outline.prefix, ", ".join(filter(None, [shared.unit, shared.direction or arrows]))]

    def subtitle(self, column: int) -> str:
        section = self.model.section
        is_baseline = column == section.baseline and len(section.columns) > 1
        return printable(
            SEPARATOR.join(
                filter(None, ["baseline" if is_baseline else "", section.columns[column].hardware])
            )
        )

    def needed_width(self) -> int:
        return sum(self._least_widths(with_spreads=False)) + min(self._name, 2 * LEAST_NAME) + 2 * PAD

    def widths(self, available: int, name_width: int | None) -> list[int]:
        """Short of room, the spreads go. Spare room goes to the bars, and then between the runs."""
        fields = self.model.fields
        widths = self._least_widths(with_spreads=True)
        if sum(widths) + (name_width or min(self._name, available // 2)) > available:
            widths = self._least_widths(with_spreads=False)
        widths[0] = name_width or max(
            LEAST_NAME, min(self._name, max(available - sum(widths), available // 3))
        )
        if len(self.spans) == 2 and (spare := available - sum(widths) - 4 * PAD) >= BARS[0] + PAD:
            widths[[field.kind for field in fields].index("ratio")] += min(BARS[1], spare)
        for done, span in enumerate(self.spans):
            name = (
                self.strong.horizontalAdvance(self.model.section.columns[span.column].name) + MARK + 2 * PAD
            )
            lacking = max(ROOMY_COLUMN, name) - sum(widths[field] for field in span.fields)
            share = (available - PAD - sum(widths)) // (len(self.spans) - done)
            widths[span.fields[0]] += max(0, min(max(lacking, 2 * PAD), share))
        return widths

    def _least_widths(self, *, with_spreads: bool) -> list[int]:
        reported_head = max(map(self.plain.horizontalAdvance, REPORTED_HEAD)) - MARK
        by_kind: dict[Kind, int] = {kind: width + 2 * PAD for kind, width in self.texts.items()}
        by_kind["name"] = 0
        by_kind["value"] += self.unit
        by_kind["spread"] = self.texts["spread"] + 2 if with_spreads else 0
        by_kind["interval"] -= PAD
        by_kind["ratio"] += MARK - PAD
        by_kind["reported-change"] = max(self.texts["reported-change"], reported_head) + MARK + 2 * PAD
        widths = [by_kind[field.kind] for field in self.model.fields]
        least, most = HEADS
        for span in self.spans:
            name = self.strong.horizontalAdvance(self.model.section.columns[span.column].name[:100])
            own = sum(widths[i] for i in span.fields if self.model.fields[i].kind != "reported-change")
            widths[span.fields[0]] += max(0, min(max(name + MARK + 2 * PAD + 2, least), most) - own)
        return widths

    def _telling_contents(self) -> dict[Kind, list[Content]]:
        model, section = self.model, self.model.section
        lines: list[Line] = [*model.sample, *map(model.line, range(min(2, model.rowCount())))]
        places = [
            (line, field) for field in model.fields[1:] if field.column < SAMPLED_COLUMNS for line in lines
        ]
        places += [
            (line, Field("reported-change", c)) for c in section.reporting_columns[:3] for line in lines
        ]
        extremes: list[tuple[Kind, float]] = [("value", 1), ("ratio", 1), ("ratio", -1)]
        for kind, sign in extremes if len(section.rows) else []:
            numbers = section.values if kind == "value" else section.ratios
            row, column = divmod(int(np.fmax(numbers * sign, -np.inf).argmax()), len(section.columns))
            places.append((row, Field(kind, column)))
        kinds: list[Kind] = [
            "value",
            "spread",
            "throughput",
            "chosen",
            "ratio",
            "interval",
            "reported-change",
        ]
        return {kind: [model.content(*place) for place in places if place[1].kind == kind] for kind in kinds}

    def _widest(self, contents: list[Content]) -> int:
        longest = nlargest(4, contents, lambda each: len(each.text) * (1.15 if each.bold else 1))
        return max(map(self._width, longest), default=0)

    def _width(self, content: Content) -> int:
        return (self.strong if content.bold else self.plain).horizontalAdvance(content.text[:200])

    def _name_width(self, line: Line) -> int:
        if isinstance(line, Heading):  # it has the whole line
            return 0
        content = self.model.content(line, Field("name"))
        unit = self.plain.horizontalAdvance(content.unit[:60]) + 2 * PAD if content.unit else 0
        return MARGIN + INDENT * self.model.depth(line) + self._width(content) + unit + PAD + 2


class TablePainter:
    def __init__(self, painter: QPainter, measures: Measures) -> None:
        self._painter, self._measures, self._model = painter, measures, measures.model
        self._plain, self._bold = measures.font, bold(measures.font)
        self.inks = {name: QColor(colour) for name, colour in colours()._asdict().items()}

    def cell(self, rect: QRect, line: Line, field: Field) -> None:
        content = self._model.content(line, field)
        if not content.text or not rect.width():
            return
        match field.kind:
            case "name":
                self._name(rect, content, line)
            case "value":
                self._value(rect, content)
            case "ratio" | "reported-change":
                self._ratio(rect, content)
            case "spread" | "chosen" | "interval":
                self._text(rect, content, LEFT)
            case _:
                self._text(rect.adjusted(0, 0, -PAD, 0), content, RIGHT)

    def corner(self, rect: QRect) -> None:
        lines = self._head_lines(rect.adjusted(MARGIN, 0, -2, 0))
        for line, text, ink in zip(lines, self._measures.corner(), ("text", "muted"), strict=True):
            self._elided(line, Content(text, ink))

    def head(self, rect: QRect, column: int) -> None:
        """A run's colour and name, over what sets it apart."""
        upper, lower = self._head_lines(rect.adjusted(PAD, 0, -PAD, 0))
        source = self._model.section.columns[column]
        used = self._elided(upper.adjusted(MARK, 0, 0, 0), Content(printable(source.name), bold=True), RIGHT)
        centre = QPointF(upper.right() - used - MARK + 5, QRectF(upper).center().y())
        draw_swatch(self._painter, centre, source.colour)
        subtitle = self._measures.subtitle(column)
        subtitle = self._measures.plain.elidedText(subtitle, Qt.TextElideMode.ElideRight, lower.width())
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

    def _head_lines(self, rect: QRect) -> list[QRect]:
        height = self._measures.plain.height() + 1
        return [QRect(rect.left(), PAD - 1 + line * height, rect.width(), height) for line in range(2)]

    def _text(self, rect: QRect, content: Content, alignment: int) -> None:
        self._painter.setFont(self._bold if content.bold else self._plain)
        self._painter.setPen(self.inks[content.ink])
        self._painter.drawText(rect, alignment, content.text)

    def _elided(self, rect: QRect, content: Content, alignment: int = LEFT) -> int:
        metrics = self._measures.strong if content.bold else self._measures.plain
        text = shortened(content.text[:2000], metrics, rect.width())
        self._text(rect, content._replace(text=text), alignment)
        return metrics.horizontalAdvance(text)

    def _name(self, rect: QRect, content: Content, line: Line) -> None:
        room = rect.adjusted(MARGIN + INDENT * self._model.depth(line), 0, -2, 0)
        if (is_open := self._model.is_open(line)) is not None:
            self.chevron(
                QPointF(room.left() - 9, QRectF(rect).center().y()), "down" if is_open else "right", "faint"
            )
        unit = Content(content.unit, "muted")
        if isinstance(line, Heading):  # nothing else is on its line
            room.setRight(self._painter.viewport().width() - PAD)
            reserved = min(self._measures.plain.horizontalAdvance(unit.text), room.width() // 2)
            used = self._elided(room.adjusted(0, 0, -reserved - 2 * PAD, 0), content)
            self._elided(room.adjusted(used + PAD + 4, 0, 0, 0), unit)
        else:
            used = (
                self._elided(room.adjusted(room.width() * 2 // 5, 0, 0, 0), unit, RIGHT) + PAD
                if unit.text
                else 0
            )
            self._elided(room.adjusted(0, 0, -used, 0), content)

    def _value(self, rect: QRect, content: Content) -> None:
        number = rect.adjusted(0, 0, -PAD - self._measures.unit, 0)
        self._text(number, content, RIGHT)
        after = QRect(number.right() + 1, rect.top(), self._measures.unit + PAD, rect.height())
        if content.unit:
            self._text(after, Content(f" {content.unit}", "muted"), LEFT | Qt.TextFlag.TextDontClip)
        if content.mark:
            self._text(after.adjusted(0, 0, -2, 0), Content(content.mark, "warning", bold=True), RIGHT)

    def _ratio(self, rect: QRect, content: Content) -> None:
        figure = rect.adjusted(0, 0, -MARK - 2, 0)
        room = figure.width() - self._measures.texts["ratio"] - 2 * PAD
        if content.bar and room >= BARS[0] - PAD:
            self._bar(QRectF(rect.left() + PAD, rect.center().y() - 3, room, 8), content.bar, content.ink)
        self._text(figure, content, RIGHT)
        self._mark(QRect(figure.right() + 2, rect.top(), MARK, rect.height()), content)

    def _bar(self, track: QRectF, ratio: float, ink: str) -> None:
        length = max(-1.0, min(1.0, log(ratio) / self._measures.reach)) * track.width() / 2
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
