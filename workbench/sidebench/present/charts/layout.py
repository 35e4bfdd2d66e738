"""Lays out a whole figure: title, legend, panes and notes. Every output draws the shapes that it gives."""

from collections import Counter
from collections.abc import Hashable, Iterator, Set
from math import ceil

import numpy as np

from sidebench.present.charts.drawing import Box, Font, Lines, Points, Rectangles, Shape
from sidebench.present.charts.figure import Figure, Indices, LegendEntry
from sidebench.present.charts.marks import PlacedSeries
from sidebench.present.charts.panes import ListLayout, PaneLayout, PlotLayout, Zooms, end_labels
from sidebench.results.text import joined

PAGE_WIDTH = 1000
PAGE_FONT = Font(13)
_GAP = 18  # between panes
# In sizes of the font. A window shows fewer panes and scrolls, sooner than make one smaller.
_LEAST_PANE_WIDTH, _LEAST_PANE_HEIGHT = 32, 20
_PEEK = 40  # pixels of the next pane, which show that there is more
_HEAD_AND_FOOT = 7  # in sizes of the font: roughly what the title and the notes take


class ChartLayout:
    """Given a `height` the panes scroll between title and notes. Without one it is as tall as they need."""

    def __init__(
        self,
        figure: Figure,
        width: float = PAGE_WIDTH,
        height: float | None = None,
        font: Font = PAGE_FONT,
        hidden: Set[str] = frozenset(),
        zooms: Zooms | None = None,
        controls_width: float = 0,
    ) -> None:
        """`hidden` holds keys of the legend. `controls_width` is kept free at the top right."""
        self.figure, self.width, self.font, self.hidden = figure, width, font, hidden
        self._on_page = height is None
        margin = 24 if self._on_page else 14
        self._left, self._right = margin, width - margin
        self._fixed: list[Shape] = []
        self._toggles: list[tuple[Box, str]] = []
        self._across = self._panes_across(height)
        captions = {pane.value.caption for pane in figure.panes}
        # What every pane would say is said once, under the title.
        common = captions.pop() if len(captions) == 1 and figure.title else ""
        top = self._write_answer(margin - 4)
        top = self._write_legend(self._write_title(top, common, controls_width))
        self.panes = list(self._make_panes(common))
        self._link_axes()
        identities = {identity for pane in self.panes for identity in pane.identities}
        self.zooms = {axis: span for axis, span in (zooms or {}).items() if axis in identities}
        notes = self._notes()
        foot = len(notes) * font.height + (margin if self._on_page else 6)
        room = None if height is None else max(1, height - top - foot - 4)
        needed = self._place_panes(top, room)
        self.body = Box(0, top, width, top + (room or needed))
        self.overflow = max(0, ceil(needed - self.body.height - 0.5))
        self.height = height or ceil(self.body.bottom + 16 + foot)
        if self.height - foot >= top:
            self._fixed += font.write_lines(notes, margin, self.height - foot, "muted")

    def shapes(self, scroll: float = 0) -> list[Shape]:
        """In the order of drawing. Texts go on top."""
        moving = [shape for pane in self.panes for shape in pane.draw(self.body, scroll, self.zooms)]
        return [shape for shape in self._fixed + moving if len(shape[0])]  # no text or no points: empty

    def select(self, rows: Indices) -> None:
        for trace in (trace for pane in self.panes for trace in pane.traces):
            if trace.series.rows is not None and (rows.size or trace.selected.size):
                trace.selected = np.flatnonzero(np.isin(trace.series.rows, rows))

    def toggle_at(self, x: float, y: float) -> str | None:
        """The key of the legend entry or the line's label there."""
        toggles = self._toggles + [toggle for pane in self.panes for toggle in pane.toggles]
        return next((key for box, key in toggles if box.contains(x, y)), None)

    @property
    def _has_answer(self) -> bool:
        """The window has the answer above the chart already."""
        return self._on_page and self.figure.answer[0] not in ("", self.figure.title)

    def _heading_font(self, scale: float) -> Font:
        return self.font._replace(size=round(self.font.size * scale), bold=True)

    def _write_answer(self, top: float) -> float:
        if not self._has_answer:
            return top
        headline, basis = self.figure.answer
        for text, font, ink in ((headline, self._heading_font(1.45), "text"), (basis, self.font, "muted")):
            lines = font.wrap(text, self._right - self._left)
            self._fixed += font.write_lines(lines, self._left, top, ink)
            top += len(lines) * font.height + 4
        return top + 14

    def _write_title(self, top: float, caption: str, reserved: float) -> float:
        figure, width = self.figure, self._right - self._left
        large = self._heading_font(1.45 if self._on_page and not self._has_answer else 1.2)
        title = large.write_lines(large.wrap(figure.title, width - reserved), self._left, top)
        top += max(len(title), 1 if reserved else 0) * large.height + (4 if title else 0)
        subtitle = self.font.wrap(joined([caption, figure.subtitle]), width)
        self._fixed += title + self.font.write_lines(subtitle, self._left, top, "muted")
        gap = 12 if self._on_page else 6
        return top + len(subtitle) * self.font.height + (gap if title else 0)

    def _legend(self) -> list[LegendEntry]:
        """Lines that are labelled at their ends need no entry, until they are hidden."""
        unlabelled: set[str] = set()
        for pane in self.figure.panes:
            labels = end_labels(pane, self.font, self._pane_width())
            unlabelled.update(key for each in pane.series if each not in labels for key in each.keys)
        return [entry for entry in self.figure.legend if entry.key in unlabelled or entry.key in self.hidden]

    def _write_legend(self, top: float) -> float:
        font, x, lines = self.font, float(self._left), 1
        entries = self._legend()
        for index, entry in enumerate(entries):
            text = font.wrap(entry.text, self._right - self._left - 20) or [""]
            width = max(map(font.width, text)) + 20
            if x > self._left and x + width > self._right:
                x, top, lines = self._left, top + font.height + 2, lines + 1
            if lines > 2 and not self._on_page and index < len(entries) - 2:
                self._fixed.append(font.write(f"and {len(entries) - index:,} more", x, top, "muted"))
                break
            off = entry.key in self.hidden
            self._fixed += _swatch(entry, x + 7, top + font.height / 2, off)
            self._fixed += font.write_lines(text, x + 20, top, "faint" if off else "text")
            self._toggles.append((Box(x, top, x + width, top + len(text) * font.height), entry.key))
            x = x + width + 14 if len(text) == 1 else self._right
            top += (len(text) - 1) * font.height
        return top + font.height + 8 if entries else top

    def _notes(self) -> list[str]:
        """A page has them all. A window has the first, and as many more as fit in two lines."""
        figure, width = self.figure, self._right - self._left
        if self._on_page:
            off = [entry.text for entry in figure.legend if entry.key in self.hidden]
            notes = [f"Hidden: {'; '.join(off)}."] if off else []
            notes += ["Zoomed in: some marks may lie outside."] if self.zooms else []
            notes += figure.omissions + figure.notes + figure.context
            return [line for note in notes for line in self.font.wrap(note, width, 12)]
        notes = figure.omissions + figure.notes
        while len(notes) > 1 and len(self.font.wrap(" ".join(notes), width)) > 2:
            notes.pop()
        return self.font.wrap(" ".join(notes), width)

    def _panes_across(self, height: float | None) -> int:
        panes = self.figure.panes
        if any(pane.sideways for pane in panes):
            return 1
        width, lines = self._right - self._left, 1
        most = int(width / self.font.size / _LEAST_PANE_WIDTH)
        if height and height > width * 0.8:  # side by side they would be tall and narrow
            lines = int((height / self.font.size - _HEAD_AND_FOOT) / _LEAST_PANE_HEIGHT)
        return max(1, min(most, ceil(len(panes) / max(lines, 1))))

    def _pane_width(self) -> float:
        return (self._right - self._left + _GAP) / self._across - _GAP

    def _make_panes(self, common: str) -> Iterator[PaneLayout]:
        width = self._pane_width()
        for index, pane in enumerate(self.figure.panes):
            left, caption = self._left + index % self._across * (width + _GAP), pane.value.caption
            layout = ListLayout if pane.sideways else PlotLayout
            yield layout(pane, self.hidden, self.font, left, width, "" if common else caption)

    def _link_axes(self) -> None:
        """Names each axis so that it keeps its zoom under new data. Shared axes have one name."""
        seen: Counter[str] = Counter()
        sharing: dict[Hashable, list[PlacedSeries]] = {}
        for pane in self.panes:
            title = pane.pane.title
            seen[title] += 1
            owner = None if self.figure.shared_axes else (self.figure.title, title, seen[title])
            x, y = ((owner, n, axis.label, axis.unit, axis.log) for n, axis in enumerate(pane.axes))
            pane.identities = x, y
            pane.sharing = sharing.setdefault(x, []), sharing.setdefault(y, [])
            for traces in pane.sharing:
                traces += pane.traces

    def _place_panes(self, top: float, room: float | None) -> float:
        """Returns the height that they take."""
        lists = [pane for pane in self.panes if isinstance(pane, ListLayout)]
        if lanes := sum(pane.lane_tops.size for pane in lists):
            spare = max(0, (room or 320) - sum(pane.height + _GAP for pane in lists))
            for each in lists:
                each.stretch(spare / lanes)
        lines = ceil(len(self.panes) / self._across)
        if room is None:
            height = 420.0 if lines == 1 else 300.0
        else:
            least = self.font.size * _LEAST_PANE_HEIGHT
            peek = _PEEK if least + _PEEK < room < least * lines else 0
            in_sight = max(1, min(lines, int((room - peek) / least)))
            height = (room + _GAP - peek) / in_sight - _GAP
        y = top
        for start in range(0, len(self.panes), self._across):
            line = self.panes[start : start + self._across]
            heading = max(pane.heading_height for pane in line)
            for pane in line:
                pane.top, pane.heading_height = y, heading
                if isinstance(pane, PlotLayout):
                    pane.height = max(height, pane.least_height)
            y += max(pane.height for pane in line) + _GAP
        return max(0, y - top - _GAP)


def _swatch(entry: LegendEntry, x: float, y: float, off: bool) -> Iterator[Shape]:
    shown = 0.5 if entry.faint else 1
    opacity = 0.25 if off else shown
    if entry.style in ("line", "guide"):
        width = 1 if entry.style == "guide" else 2
        yield Lines(np.array([x - 7, x + 7]), np.array([y, y]), entry.colour, width, entry.dash, opacity)
    elif entry.symbol:
        yield Points(np.array([x]), np.array([y]), entry.colour, entry.symbol, 8, opacity)
    else:
        yield Rectangles(np.array([[x - 5, y - 5, x + 5, y + 5]]), entry.colour, opacity)
