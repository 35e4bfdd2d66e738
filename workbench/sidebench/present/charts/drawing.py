"""The shapes that a chart is drawn from, in pixels from the top left, and the measuring of text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

import numpy as np

from sidebench.present.charts.figure import Floats, Mask, Symbol
from sidebench.results.text import printable

# A shape's colour is "#rrggbb" or one of these names. The window and the HTML report have dark ones too.
LIGHT = {
    "base": "#ffffff",
    "text": "#1c2128",
    "muted": "#5d6673",
    "faint": "#98a0ab",
    "line": "#e3e6ea",
    "selection": "#d7e6fc",
    "accent": "#1f5fc4",
    "better": "#08786b",
    "worse": "#c2410c",
}
INK_SHARE = 0.25
DASHES = ((), (4, 2.5), (1, 2), (5, 2, 1, 2), (8, 3), (2.5, 2.5))  # in widths of the line

Anchor = Literal["start", "middle", "end"]
Measure = Callable[[str, int, bool], float]  # text, size in pixels, bold → width

# Hundredths of the size for " " to "~" in DejaVu Sans, which is as wide as common sans-serif fonts get.
_ADVANCES = """
32 40 46 84 64 95 78 27 39 39 50 84 32 36 32 34 64 64 64 64 64 64 64 64 64 64 34 34 84 84 84 53
100 68 69 70 77 63 58 77 75 29 29 66 56 86 75 79 60 79 69 63 61 73 68 99 69 61 69 39 34 39 84 50
50 61 63 55 63 62 35 63 63 28 28 58 28 97 63 61 63 63 41 52 39 63 59 82 59 59 52 64 34 64 84
"""
_WIDTHS = {chr(code): int(width) for code, width in enumerate(_ADVANCES.split(), 32)}
_PIECES = re.compile(r".+?(?:[ /_,]+|(?<=\w)-(?=[^\W\d])|$)")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def holds(self, x: Floats, y: Floats) -> Mask:
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)

    def encloses(self, other: "Box") -> bool:
        return self.grown(0.01).contains(*other[:2]) and self.grown(0.01).contains(*other[2:])

    def overlaps(self, other: "Box") -> bool:
        across = min(self.right, other.right) - max(self.left, other.left)
        return across > 0.01 and min(self.bottom, other.bottom) - max(self.top, other.top) > 0.01

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


class Text(NamedTuple):
    text: str
    box: Box
    size: int
    bold: bool
    colour: str
    anchor: Anchor  # what stays in place where the reader's font is narrower


class Lines(NamedTuple):
    """Joins each point to the next. NaN leaves a gap."""

    x: Floats
    y: Floats
    colour: str
    width: float = 1
    dash: int = 0
    opacity: float = 1


class Area(NamedTuple):
    x: Floats
    y: Floats
    colour: str
    opacity: float


class Rectangles(NamedTuple):
    edges: Floats  # a row of left, top, right and bottom for each
    colour: str
    opacity: float = 1
    outline: str = ""


class Points(NamedTuple):
    """Without a symbol they are specks, of which there may be very many."""

    x: Floats
    y: Floats
    colour: str
    symbol: Symbol
    size: float
    opacity: float = 1


Shape = Text | Lines | Area | Rectangles | Points


def legible(colour: str, ink: str) -> str:
    """A series' colour moved toward that of text, for writing in. Both are "#rrggbb"."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(ink[1:]), strict=True)
    return "#" + bytes(round(own * (1 - INK_SHARE) + other * INK_SHARE) for own, other in pairs).hex()


def segments(ends: Sequence[Sequence[float]] | Floats) -> tuple[Floats, Floats]:
    """The x and y of separate lines, from a row of x0, y0, x1, y1 for each."""
    table = np.reshape(ends, (-1, 4))
    table = np.column_stack([table, np.full((len(table), 2), np.nan)])
    return table[:, ::2].ravel(), table[:, 1::2].ravel()


@lru_cache(maxsize=2**14)
def estimated_width(text: str, size: int, bold: bool) -> float:
    """For SVG, whose font is the reader's."""
    hundredths = sum(_WIDTHS.get(each) or (110 if east_asian_width(each) in "WF" else 84) for each in text)
    return hundredths / 100 * size * (1.2 if bold else 1.01)


class Font(NamedTuple):
    size: int
    bold: bool = False
    measure: Measure = estimated_width

    @property
    def height(self) -> int:
        return round(self.size * 1.3)

    def width(self, text: str) -> float:
        return self.measure(printable(text), self.size, self.bold)

    def write(self, text: str, x: float, top: float, colour: str = "text", anchor: Anchor = "start") -> Text:
        width = self.width(text)
        left = x - {"start": 0, "middle": width / 2, "end": width}[anchor]
        box = Box(left, top, left + width, top + self.height)
        return Text(printable(text), box, self.size, self.bold, colour, anchor)

    def write_lines(
        self, lines: Sequence[str], x: float, top: float, colour: str = "text", anchor: Anchor = "start"
    ) -> list[Text]:
        return [self.write(line, x, top + n * self.height, colour, anchor) for n, line in enumerate(lines)]

    def wrap(self, text: str, width: float, most: int = 6) -> list[str]:
        """Lines that fit, broken between words where possible. Only text beyond `most` lines is cut."""
        text = printable(text)
        lines: list[str] = []
        while text and len(lines) < most:
            line = text if self.width(text) <= width else self._first_line(text[:400], width)
            lines.append(line.rstrip())
            text = text[len(line) :].lstrip()
        if text:
            lines[-1] = lines[-1][:-2] + "…"
        return lines

    def _first_line(self, text: str, width: float) -> str:
        def fitting(ends: Sequence[int]) -> int:
            return bisect_right(ends, width, key=lambda end: self.width(text[:end].rstrip()))

        breaks = [piece.end() for piece in _PIECES.finditer(text)]
        words = fitting(breaks)
        return text[: breaks[words - 1] if words else max(1, fitting(range(1, len(text) + 1)))]
