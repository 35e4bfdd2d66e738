"""What the pointer and the keys do to a drawn chart: read marks, pick them, and step through them."""

from collections.abc import Iterator, Sequence
from math import hypot, inf, isfinite
from typing import NamedTuple

import numpy as np

from sidebench.present.charts.axes import size_text, unique, value_text
from sidebench.present.charts.drawing import Box, Lines, Points, Rectangles, Shape
from sidebench.present.charts.figure import RATIO, Indices
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.marks import PlacedSeries
from sidebench.present.charts.panes import ListLayout, PaneLayout
from sidebench.results.text import joined

REACH = 14  # pixels from a mark at which the pointer is on it
_MOST_READ = 12


class Mark(NamedTuple):
    pane: PaneLayout
    trace: PlacedSeries
    number: int

    @property
    def row(self) -> int | None:
        rows = self.trace.series.rows
        return None if rows is None else int(rows[self.number])

    @property
    def position(self) -> float:
        return float(self.trace.series.positions[self.number])

    def centre(self) -> tuple[float, float]:
        """In a list, a mark without a value stands where its label begins."""
        view, x, y = self.pane.view, self.trace.x[self.number], self.trace.y[self.number]
        return (view.x.pixels(float(x)) if isfinite(x) else view.clip.left), view.y.pixels(float(y))

    def distance(self, x: float, y: float) -> float:
        across, down = self.centre()
        return hypot(across - x, down - y)

    def description(self) -> Sequence[str]:
        series = self.trace.series
        if series.describe:
            return series.describe(self.number)
        return [self.place(), self.name(), self.value()]

    def name(self) -> str:
        series = self.trace.series
        return series.name or (series.describe(self.number)[0] if series.describe else joined(series.keys))

    def value(self) -> str:
        series, pane = self.trace.series, self.pane.pane
        if series.label and pane.sideways:
            return series.label(self.number)
        return value_text(float(series.values[self.number]), pane.value.unit)

    def place(self) -> str:
        axis, position = self.pane.pane.position, self.position
        if axis.categories:
            return axis.categories.names[_category(self.pane, position)[0]]
        return axis.names[int(position)] if axis.names else f"{axis.label} {size_text(position)}".strip()


class ReadOut(NamedTuple):
    heading: str
    entries: list[tuple[str, str, str]]  # colour, name, value
    details: Sequence[str]

    def lines(self) -> list[str]:
        return [self.heading, *(f"{name}: {value}" for _, name, value in self.entries), *self.details]


def pane_at(layout: ChartLayout, x: float, y: float) -> PaneLayout | None:
    """Counts a pane's axes and labels as its own."""
    across = [pane for pane in layout.panes if pane.in_sight and pane.left <= x <= pane.right]
    for reach in (0, layout.font.height * 3):
        for pane in across:
            if pane.view.clip.top - reach / 2 <= y <= pane.view.clip.bottom + reach:
                return pane
    return None


def marks_at(pane: PaneLayout, x: float, y: float) -> list[Mark]:
    """Those that the crosshair reads there, the one nearest the pointer first."""
    if not pane.in_sight or not pane.view.clip._replace(left=pane.left, right=pane.right).contains(x, y):
        return []
    if isinstance(pane, ListLayout):
        return _marks_of_category(pane, x, y)
    if not pane.view.clip.grown(4).contains(x, y):
        return []
    if any(trace.series.style == "line" for trace in pane.traces):
        return sorted(_marks_of_position(pane, x), key=lambda mark: mark.distance(x, y))
    nearest = _nearest(pane, Box(x, y, x, y).grown(REACH * 2), x, y)
    return [nearest] if nearest else []


def _nearest(pane: PaneLayout, box: Box, x: float, y: float) -> Mark | None:
    best, found = inf, None
    for trace in pane.readable:
        marks = np.flatnonzero(trace.within(*pane.view.spans(box)))
        gaps = np.hypot(pane.view.x.pixels(trace.x[marks]) - x, pane.view.y.pixels(trace.y[marks]) - y)
        if marks.size and gaps.min() < best:
            best, found = gaps.min(), Mark(pane, trace, int(marks[gaps.argmin()]))
    return found


def _category(pane: PaneLayout, position: float) -> tuple[int, int, int]:
    """Its index, its first lane, and the lane after its last."""
    assert pane.pane.position.categories
    edges = np.cumsum([0, *pane.pane.position.categories.lanes])
    index = int(np.searchsorted(edges, position, "right")) - 1
    return index, edges[index], edges[index + 1]


def _marks_of_category(pane: ListLayout, x: float, y: float) -> list[Mark]:
    gaps = np.abs(pane.view.y.pixels(pane.lane_tops) + pane.view.lane / 2 - y)
    if not gaps.size or gaps.min() > pane.view.lane:
        return []
    sample = _nearest(pane, Box(x, y, x, y).grown(4), x, y)
    if sample and sample.trace.series.samples:
        return [sample]
    lane = int(gaps.argmin())
    _, first, last = _category(pane, lane)
    marks = []
    for trace in (trace for trace in pane.traces if not trace.series.samples):
        numbers = np.flatnonzero((trace.series.positions >= first) & (trace.series.positions < last))
        marks += [Mark(pane, trace, number) for number in numbers.tolist()]
    return sorted(marks, key=lambda mark: (int(mark.position) != lane, mark.distance(x, y)))


def _marks_of_position(pane: PaneLayout, x: float) -> Iterator[Mark]:
    """Each series' marks at the position nearest to `x`. A curve without symbols gives its own nearest."""
    scale, nearest = pane.view.x, {}
    at = scale.coordinate(x)
    for trace in pane.readable:
        after = int(np.searchsorted(trace.x, at)) if trace.ascending else 0
        part = slice(max(after - 1, 0), after + 1) if trace.ascending else slice(0, None)
        gaps = np.abs(trace.x[part] - at)
        gaps[~((trace.x[part] >= scale.low) & (trace.x[part] <= scale.high))] = inf
        if isfinite(gaps.min()):
            nearest[trace] = float(trace.x[part][gaps.argmin()]), part
    snapped = min((position for position, _ in nearest.values()), key=lambda p: abs(p - at), default=0)
    for trace, (position, part) in nearest.items():
        spans_it = not trace.series.symbol and trace.ascending and trace.x[0] <= snapped <= trace.x[-1]
        if spans_it or abs(scale.pixels(position) - scale.pixels(snapped)) < 1:
            here = (trace.x[part] == position) & np.isfinite(trace.y[part])
            yield from (Mark(pane, trace, part.start + number) for number in np.flatnonzero(here).tolist())


def read_out(marks: list[Mark], detailed: bool = True) -> ReadOut:
    """Every mark's value, in the order in which they stand; if `detailed`, all about the first as well."""
    first, shown = marks[0], marks[:_MOST_READ]
    if len(marks) == 1:
        heading, *details = first.description()
        return ReadOut(heading, [], [line for line in details if line])
    unit = first.pane.pane.value.unit
    unit = "" if unit in ("s", RATIO) or first.pane.pane.sideways else f" {unit}"  # the caption has it
    entries = [
        (mark.trace.series.colour, mark.name(), mark.value().removesuffix(unit))
        for mark in sorted(shown, key=lambda mark: mark.centre()[1])
    ]
    details = [f"and {len(marks) - len(shown):,} more"] if len(marks) > len(shown) else []
    if detailed and first.trace.series.describe and (more := first.description()[3:]):
        details += [f"{first.name()}:", *more]
    return ReadOut(first.place(), entries, details)


def crosshair(layout: ChartLayout, marks: list[Mark], x: float, y: float) -> list[Shape]:
    """A line through the marks, and their read-out beside the pointer."""
    pane, shapes = marks[0].pane, list[Shape]()
    centres = np.array([mark.centre() for mark in marks[:_MOST_READ]])
    if not pane.pane.sideways:
        at, clip = round(centres[0, 0]) + 0.5, pane.view.clip
        shapes.append(Lines(np.array([at, at]), np.array([clip.top, clip.bottom]), "faint"))
    if marks[0].trace.series.style != "bars" and pane.view.clip.contains(*centres[0]):
        shapes.append(Points(centres[:1, 0], centres[:1, 1], "accent", "ring", 13))
    detailed = pane.pane.sideways or marks[0].distance(x, y) < REACH
    beside = x if pane.pane.sideways else centres[0, 0]  # so that it hides none of the marks that it reads
    return shapes + _read_out_box(layout, read_out(marks, detailed), beside, y)


def _read_out_box(layout: ChartLayout, reading: ReadOut, x: float, y: float) -> list[Shape]:
    font, bold, room = layout.font, layout.font._replace(bold=True), min(layout.width - 24, 400)
    values = max((bold.width(value) + 16 for _, _, value in reading.entries), default=0)
    lines = [("", line, "", "muted") for line in font.wrap(reading.heading, room)]
    for colour, name, value in reading.entries:
        first, *rest = font.wrap(name, room - values - 14, 2) or [""]
        lines += [(colour, first, value, "text"), *(("base", line, "", "text") for line in rest)]
    ink = "muted" if reading.entries else "text"
    lines += [("", line, "", ink) for detail in reading.details for line in font.wrap(detail, room, 3)]
    lines = lines[: max(1, int((layout.height - 16) / font.height))]
    widths = (font.width(text) + (14 + values if colour else 0) for colour, text, _, _ in lines)
    width = max(widths, default=0)
    height = len(lines) * font.height
    left = x + 24 if x + width + 34 < layout.width else max(10, x - width - 24)
    top = y + 22 if y + height + 30 < layout.height else max(8, y - height - 22)
    frame = np.round([Box(left - 3, top, left + width + 3, top + height).grown(6)]) + 0.5
    shapes: list[Shape] = [Rectangles(frame, "base", 1, "faint")]
    for index, (colour, text, value, ink) in enumerate(lines):
        at = top + index * font.height
        if colour:
            middle = at + font.height / 2
            shapes.append(Rectangles(np.array([[left, middle - 4, left + 8, middle + 4]]), colour))
            shapes.append(bold.write(value, left + width, at, "text", "end"))
        shapes.append(font.write(text, left + (14 if colour else 0), at, ink))
    return shapes


def rows_in(pane: PaneLayout, box: Box) -> Indices:
    """The rows of the marks in `box`. A bar counts wherever the box crosses its lane."""
    found = [np.empty(0, np.intp)]
    for trace in pane.traces:
        if (rows := trace.series.rows) is None:
            continue
        if trace.series.style in ("bars", "boxes"):
            top, bottom = pane.view.spans(box.grown(pane.view.lane * 0.3))[1]
            found.append(rows[(trace.y >= top) & (trace.y <= bottom)])
        else:
            found.append(rows[trace.within(*pane.view.spans(box.grown(3)))])
    return unique(np.concatenate(found))


def first_selected(layout: ChartLayout) -> Mark | None:
    """Of those that have a place. In a list, even a result without a value has one."""
    for pane in layout.panes:
        for trace in pane.traces:
            placed = np.isfinite(trace.x[trace.selected] + trace.y[trace.selected]) | pane.pane.sideways
            if placed.any():
                return Mark(pane, trace, int(trace.selected[placed][0]))
    return None


def step(layout: ChartLayout, mark: Mark | None, right: int, down: int) -> Mark | None:
    """Left and right follow a line, and up and down change lines. Other marks are taken in their order."""
    if mark and mark.trace.series.style == "line" and not down:
        numbers = np.flatnonzero(mark.trace.placed)
        place = np.searchsorted(numbers, mark.number) + right
        return mark._replace(number=int(numbers[np.clip(place, 0, numbers.size - 1)]))
    if mark and mark.trace.series.style == "line":
        lines = [(pane, trace) for pane in layout.panes for trace in pane.readable if trace.placed.any()]
        pane, trace = lines[int(np.clip(lines.index(mark[:2]) + down, 0, len(lines) - 1))]
        gaps = np.where(trace.placed, np.abs(trace.x - mark.trace.x[mark.number]), inf)
        return Mark(pane, trace, int(gaps.argmin()))
    direction = right + down if mark else 1
    start = layout.panes.index(mark.pane) if mark else 0
    for pane in layout.panes[start::direction]:
        if found := _next_in_pane(pane, mark if mark and mark.pane is pane else None, direction):
            return found
    return mark


def _next_in_pane(pane: PaneLayout, mark: Mark | None, direction: int) -> Mark | None:
    traces = [trace for trace in pane.readable if not trace.series.samples]
    if not traces:
        return None
    starts = np.cumsum([0, *(trace.x.size for trace in traces)])
    places = np.concatenate([t.y if pane.pane.sideways else np.where(t.placed, t.x, np.nan) for t in traces])
    order = np.argsort(places, kind="stable")[: np.count_nonzero(np.isfinite(places))][::direction]
    if mark and mark.trace in traces:
        order = order[int(np.argmax(order == starts[traces.index(mark.trace)] + mark.number)) + 1 :]
    if not order.size:
        return None
    owner = int(np.searchsorted(starts, order[0], "right")) - 1
    return Mark(pane, traces[owner], int(order[0] - starts[owner]))
