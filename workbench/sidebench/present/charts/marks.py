"""Turns a series into shapes: cut to the plot, and thinned to what its pixels can show."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sidebench.present.charts.axes import PixelScale, Span, coordinates, extent, unique
from sidebench.present.charts.drawing import Area, Box, Lines, Points, Rectangles, Shape, segments
from sidebench.present.charts.figure import Floats, Indices, Mask, Pane, Series

MOST_SYMBOLS = 1000  # with more marks in view, points become specks and lines thin
SPECK = 2  # pixels
_MOST_RINGS = 300
_CHANGES = ("up", "down")


class Viewport(NamedTuple):
    """How a pane's coordinates map to pixels, and the part of its plot that is in sight."""

    x: PixelScale
    y: PixelScale
    clip: Box
    lane: float = 0  # the height of one, in a sideways pane

    def spans(self, box: Box) -> tuple[Span, Span]:
        top, bottom = sorted([self.y.coordinate(box.top), self.y.coordinate(box.bottom)])
        return (self.x.coordinate(box.left), self.x.coordinate(box.right)), (top, bottom)


class PlacedSeries:
    """A series in the coordinates of its pane. In a sideways pane `y` is pixels from the top of the list."""

    def __init__(self, pane: Pane, series: Series) -> None:
        self.pane, self.series = pane, series
        self.selected: Indices = np.empty(0, np.intp)  # indices of marks
        along, across = coordinates(pane.position, series.positions), coordinates(pane.value, series.values)
        self.x, self.y = (across, along) if pane.sideways else (along, across)
        self.low, self.high = (
            None if end is None else coordinates(pane.value, end) for end in (series.low, series.high)
        )

    @cached_property
    def ascending(self) -> bool:
        return bool((self.x[1:] >= self.x[:-1]).all())

    @cached_property
    def extents(self) -> tuple[Floats, Floats]:
        """Of x and of y, with the error bars."""
        ends = [end for end in (self.low, self.high) if end is not None]
        x, y = ([self.x, *ends], [self.y]) if self.pane.sideways else ([self.x], [self.y, *ends])
        return extent(x), extent(y)

    @property
    def placed(self) -> Mask:
        """The marks that have both coordinates."""
        return np.isfinite(self.x + self.y)

    def within(self, x: Span, y: Span) -> Mask:
        return Box(x[0], y[0], x[1], y[1]).holds(self.x, self.y)

    def unlike(self, marks: Indices) -> Mask:
        return np.zeros(marks.size, bool) if self.series.unlike is None else self.series.unlike[marks]


def draw_marks(traces: list[PlacedSeries], view: Viewport) -> Iterator[Shape]:
    spans = view.spans(view.clip)
    in_view = {trace: trace.within(*spans) for trace in traces}
    crowded = sum(map(np.count_nonzero, in_view.values())) > MOST_SYMBOLS
    # In a crowd, the few that are better or worse keep their shapes.
    changes = sum(np.count_nonzero(in_view[trace]) for trace in traces if trace.series.symbol in _CHANGES)
    for trace, visible in in_view.items():
        match trace.series.style:
            case "bars" | "boxes":
                yield from _bars(trace, view)
            case "points" if crowded and (trace.series.symbol not in _CHANGES or changes > MOST_SYMBOLS / 2):
                yield _specks(trace, visible, view)
            case "points":
                yield from _error_bars(trace, np.flatnonzero(visible), view, trace.series.colour)
                yield from _symbols(trace, np.flatnonzero(visible), view)
            case _:
                yield from _line(trace, visible, view, crowded, among=len(traces))
    for trace, visible in in_view.items():
        marks = trace.selected[visible[trace.selected]]
        if 0 < marks.size <= _MOST_RINGS and not trace.pane.sideways:
            yield Points(view.x.pixels(trace.x[marks]), view.y.pixels(trace.y[marks]), "text", "ring", 14)
        elif marks.size and not trace.pane.sideways:
            yield _specks(trace, marks, view)._replace(colour="text", opacity=1)


def _symbols(trace: PlacedSeries, marks: Indices, view: Viewport) -> Iterator[Shape]:
    series, unlike = trace.series, trace.unlike(marks)
    full_size = 9 if series.symbol in _CHANGES else 7
    size, opacity = (5, 0.55) if series.faint else (full_size, 1)
    for chosen, symbol in ((marks[~unlike], series.symbol or "circle"), (marks[unlike], "cross")):
        if chosen.size:
            x, y = view.x.pixels(trace.x[chosen]), view.y.pixels(trace.y[chosen])
            yield Points(x, y, series.colour, symbol, size, opacity)


def _specks(trace: PlacedSeries, marks: Mask | Indices, view: Viewport) -> Points:
    """One for each cell of a fine grid that has a mark."""
    clip = view.clip
    across, down = int(clip.width / SPECK) + 2, int(clip.height / SPECK) + 2
    x, y = (
        PixelScale(scale.low, scale.high, (scale.start - edge) / SPECK, (scale.end - edge) / SPECK)
        for scale, edge in ((view.x, clip.left), (view.y, clip.top))
    )
    taken = np.zeros(down * across, bool)
    taken[y.pixels(trace.y[marks]).astype(np.intp) * across + x.pixels(trace.x[marks]).astype(np.intp)] = True
    rows, columns = np.divmod(np.flatnonzero(taken), across)
    centres = (columns + 0.5) * SPECK + clip.left, (rows + 0.5) * SPECK + clip.top
    return Points(*centres, trace.series.colour, "", SPECK)


def _error_bars(trace: PlacedSeries, marks: Indices, view: Viewport, colour: str) -> Iterator[Shape]:
    """With the stems. Only sideways panes have either."""
    if not trace.pane.sideways:
        return
    y = view.y.pixels(trace.y[marks])
    if trace.series.stem is not None:
        root = view.x.pixels(coordinates(trace.pane.value, np.full(y.size, trace.series.stem, float)))
        ends = np.column_stack([root, y, view.x.pixels(trace.x[marks]), y])
        yield Lines(*clipped(*segments(ends), view.clip), colour, 2, opacity=0.35)
    if trace.low is not None and trace.high is not None:
        low, high = view.x.pixels(trace.low[marks]), view.x.pixels(trace.high[marks])
        ends = np.column_stack([low, y, high, y, low, y - 3, low, y + 3, high, y - 3, high, y + 3])
        yield Lines(*clipped(*segments(ends[high - low > 2]), view.clip), colour)


def _bars(trace: PlacedSeries, view: Viewport) -> Iterator[Shape]:
    """Bars from zero, or boxes from quartile to quartile."""
    series, clip, y = trace.series, view.clip, view.y.pixels(trace.y)
    half = min(view.lane * 0.4, 18)
    marks = np.flatnonzero((y > clip.top - half) & (y < clip.bottom + half) & np.isfinite(trace.x))
    y, tips = y[marks], view.x.pixels(trace.x[marks])
    if series.quartiles:
        left, right = (view.x.pixels(coordinates(trace.pane.value, end[marks])) for end in series.quartiles)
    else:
        left, right = np.minimum(tips, view.x.pixels(0.0)), np.maximum(tips, view.x.pixels(0.0))
    edges = np.clip(np.column_stack([left, y - half, right, y + half]), clip[:2] * 2, clip[2:] * 2)
    wide = edges[:, 2] > edges[:, 0]
    pale = trace.unlike(marks) | (series.style == "boxes")
    yield Rectangles(edges[wide & ~pale], series.colour)
    yield Rectangles(edges[wide & pale], series.colour, 0.18, series.colour)
    yield from _error_bars(trace, marks, view, series.colour if series.quartiles else "text")
    if series.quartiles:
        medians = np.column_stack([tips, y - half, tips, y + half])
        yield Lines(*clipped(*segments(medians), clip), "text", 2)


def _line(trace: PlacedSeries, visible: Mask, view: Viewport, crowded: bool, among: int) -> Iterator[Shape]:
    series, x, y = trace.series, trace.x, trace.y
    if trace.ascending:
        first, last = np.searchsorted(x, [view.x.low, view.x.high])
        part = slice(max(first - 1, 0), last + 1)
        x, y = _thinned(x[part], y[part], view)
        if trace.low is not None and trace.high is not None:
            yield from _band(trace, trace.low, trace.high, view)
    points = clipped(view.x.pixels(x), view.y.pixels(y), view.clip)
    # Wide strokes are slow to paint, and in a tangle they hide each other.
    tangled = (crowded and among > 4) or np.nansum(np.abs(np.diff(points[1]))) > 12 * view.clip.height
    width = 1 if tangled or series.faint or series.style == "guide" else 2
    yield Lines(*points, series.colour, width, series.dash, 0.45 if series.faint else 1)
    count = np.count_nonzero(visible)
    if series.style == "line" and (count == 1 or (series.symbol and count < view.clip.width / 8)):
        yield from _symbols(trace, np.flatnonzero(visible), view)
    elif series.unlike is not None and series.unlike.any():
        yield from _symbols(trace, np.flatnonzero(visible & series.unlike)[:MOST_SYMBOLS], view)


def _thinned(x: Floats, y: Floats, view: Viewport) -> tuple[Floats, Floats]:
    """The least and the greatest value of each stretch of a few pixels, so that spikes survive."""
    stretches = int(view.clip.width / 2)
    if x.size <= 2 * stretches:
        return x, y
    inner = np.searchsorted(x, np.linspace(view.x.low, view.x.high, stretches + 1))
    starts = unique(np.clip([0, *inner, x.size - 1], 0, x.size - 1))
    least, greatest = np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)
    falling = np.gradient(least + greatest) < 0
    pairs = [np.where(falling, greatest, least), np.where(falling, least, greatest)]
    return np.repeat(x[starts], 2), np.column_stack(pairs).ravel()


def _band(trace: PlacedSeries, low: Floats, high: Floats, view: Viewport) -> Iterator[Shape]:
    known, clip = np.isfinite(trace.y), view.clip
    if np.count_nonzero(known) < 2 or not np.isfinite(low).any():
        return
    x = view.x.pixels(trace.x[known])
    # Points in between let the band be cut at the plot's edges by moving them.
    across = np.sort(np.concatenate([np.arange(clip.left, clip.right, 8), x[:: x.size // 200 + 1]]))
    across = across[(across >= max(clip.left, x[0])) & (across <= min(clip.right, x[-1]))]
    lower, upper = (
        np.interp(across, x, view.y.pixels(np.where(np.isfinite(end), end, trace.y)[known]))
        for end in (low, high)
    )
    if across.size and (lower - upper).max() > 2:
        y = np.clip(np.concatenate([lower, upper[::-1]]), clip.top, clip.bottom)
        yield Area(np.concatenate([across, across[::-1]]), y, trace.series.colour, 0.18)


def clipped(x: Floats, y: Floats, box: Box) -> tuple[Floats, Floats]:
    """The parts of a line that lie in `box`, by Liang and Barsky's method."""
    if (box.holds(x, y) | np.isnan(x + y)).all():
        return x, y
    starts, steps = np.array([x[:-1], y[:-1]]), np.diff([x, y])
    with np.errstate(all="ignore"):
        near, far = ((np.reshape(corner, (2, 1)) - starts) / steps for corner in (box[:2], box[2:]))
        enter = np.maximum(np.minimum(near, far).max(axis=0), 0)
        leave = np.minimum(np.maximum(near, far).min(axis=0), 1)
        # Each segment gives a gap, its start and its end; one that continues the last gives only its end.
        points = np.stack([starts * np.nan, starts + steps * enter, starts + steps * leave], axis=-1)
    kept = enter <= leave
    fresh = kept & ~np.concatenate([[False], kept[:-1] & (leave[:-1] == 1) & (enter[1:] == 0)])
    wanted = np.column_stack([fresh, fresh, kept])
    return points[0][wanted], points[1][wanted]
