"""Lays out one pane: its heading, axes and labels, so that no two texts overlap and none is cut off."""

from collections.abc import Hashable, Iterator, Set
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from sidebench.present.charts.axes import PixelScale, Span, coordinates, extent, full_span, ticks, unique
from sidebench.present.charts.drawing import Anchor, Box, Font, Lines, Rectangles, Shape, Text, segments
from sidebench.present.charts.figure import Axis, Pane, Series
from sidebench.present.charts.marks import PlacedSeries, Viewport, draw_marks

Zooms = dict[Hashable, Span]  # by the identity of an axis

MOST_END_LABELS = 8
_MOST_POINT_LABELS = 40
_GAP = 8


class _Tick(NamedTuple):
    x: float
    centre: float  # of its label, which stays within the pane
    half_width: float
    lines: list[str]


class _LineEnd(NamedTuple):
    x: float
    y: float
    label: list[str]
    series: Series


class PaneLayout:
    """Once it has its `top` and `height`, it can be drawn as often as zoom and scroll change."""

    def __init__(self, pane: Pane, hidden: Set[str], font: Font, left: float, width: float, caption: str):
        self.pane, self.font, self.left, self.right = pane, font, left, left + width
        self.bold = font._replace(bold=True)
        self.traces = [PlacedSeries(pane, each) for each in pane.series if hidden.isdisjoint(each.keys)]
        self.readable = [each for each in self.traces if each.series.style != "guide" and each.x.size]
        self.axes = (pane.value, pane.position) if pane.sideways else (pane.position, pane.value)
        self.title, self.caption = self.bold.wrap(pane.title, width), font.wrap(caption, width)
        self.heading_height = (len(self.title) + len(self.caption)) * font.height
        self.top = self.height = 0.0
        self.identities: tuple[Hashable, Hashable] = (None, None)  # of the x and the y axis
        self.sharing = (self.traces, self.traces)  # all that each of the two must have in view
        self.in_sight = False  # whether any of its plot was, when it was last drawn
        self.view: Viewport  # as last drawn in sight
        self.toggles: list[tuple[Box, str]] = []  # labels that hide a series

    @cached_property
    def full_spans(self) -> list[Span]:
        return [
            full_span(axis, extent([trace.extents[index] for trace in self.sharing[index]]))
            for index, axis in enumerate(self.axes)
        ]

    def spans(self, zooms: Zooms) -> list[Span]:
        return [zooms.get(key, span) for key, span in zip(self.identities, self.full_spans, strict=True)]

    def extent_of(self, y: float) -> Span:
        """The top and the bottom of what must be in sight to see a mark at `y`."""
        return self.top, self.top + self.height

    def draw(self, window: Box, scroll: float, zooms: Zooms) -> list[Shape]:
        box = Box(self.left, self.top - scroll, self.right, self.top + self.height - scroll)
        self.in_sight, self.toggles = False, []
        if not box.overlaps(window):
            return []
        shapes = self._shapes(box, window, zooms)
        return [shape for shape in shapes if not isinstance(shape, Text) or window.encloses(shape.box)]

    def _shapes(self, box: Box, window: Box, zooms: Zooms) -> Iterator[Shape]:
        raise NotImplementedError

    def _heading(self, top: float) -> list[Text]:
        title = self.bold.write_lines(self.title, self.left, top)
        return title + self.font.write_lines(
            self.caption, self.left, top + len(title) * self.font.height, "muted"
        )

    def _wrap_tick(self, name: str) -> list[str]:
        return self.font.wrap(name, min(self.font.size * 12, (self.right - self.left) / 3), 3)

    def _ticks_across(self, axis: Axis, scale: PixelScale, top: float) -> tuple[list[float], list[Text]]:
        """Their pixels and labels. Evenly spaced ones are thinned evenly until they fit."""
        labels = []
        for coordinate, text in ticks(axis, scale[:2], (scale.end - scale.start) / (self.font.size * 6.5)):
            x, lines = scale.pixels(coordinate), self._wrap_tick(text) if axis.names else [text]
            half = max(map(self.font.width, lines), default=0) / 2
            centre = min(max(x, self.left + half), self.right - half)
            labels.append(_Tick(x, centre, half, lines))
        for stride in range(1, len(labels) + 1):
            kept = labels[:1]
            for tick in labels[stride::stride]:
                if tick.centre - tick.half_width > kept[-1].centre + kept[-1].half_width + 5:
                    kept.append(tick)
            if axis.ticks or len(kept) == len(labels[::stride]):
                written = (
                    self.font.write_lines(each.lines, each.centre, top, "muted", "middle") for each in kept
                )
                return [tick.x for tick in kept], [text for lines in written for text in lines]
        return [], []


def _rules(ends: list[tuple[float, float, float, float]], colour: str) -> Lines:
    """On the middles of pixels, where they are sharp."""
    return Lines(*segments(np.floor(ends) + 0.5), colour)


def _reference(axis: Axis, scale: PixelScale) -> list[float]:
    points = coordinates(axis, np.array([0 if axis.from_zero else None, axis.reference], float)).tolist()
    return [scale.pixels(point) for point in points if scale.low <= point <= scale.high]


class _Name(NamedTuple):
    lines: list[str]
    indent: int
    above: bool  # whether it stands above its marks, and not beside them


class ListLayout(PaneLayout):
    """Names down the side, and values across. It is as tall as its names need."""

    def __init__(self, pane: Pane, hidden: Set[str], font: Font, left: float, width: float, caption: str):
        super().__init__(pane, hidden, font, left, width, caption)
        assert pane.position.categories
        self.categories = pane.position.categories
        labels = (each.label(n) for each in pane.series if each.label for n in range(each.values.size))
        self._labels_width = min(max(map(font.width, labels), default=0) + _GAP + 1, width * 0.4)
        self._names = self._wrap_names(min(width * 0.42, width * 0.65 - self._labels_width) - _GAP)
        beside = (
            font.width(line) + name.indent for name in self._names if not name.above for line in name.lines
        )
        self._names_width = max(beside, default=0) + _GAP * 1.5
        self._boxed = any(each.style == "boxes" for each in pane.series)
        self.stretch(0)

    def _wrap_names(self, room: float) -> list[_Name]:
        """A name goes above its marks if it is too long for the side, or far longer than the rest."""
        font, listed = self.font, self.categories
        widths = list(map(font.width, listed.names))
        longest = sorted(widths)[len(widths) * 4 // 5] * 2 + 100 if widths else 0
        wrapped = [font.wrap(name, room) for name in listed.names]
        above = [
            width > longest or len(lines) > max(2, lanes)
            for width, lines, lanes in zip(widths, wrapped, listed.lanes, strict=True)
        ]
        above = [True] * len(above) if sum(above) > len(above) / 4 else above
        return [
            _Name(font.wrap(name, self.right - self.left - _GAP) if up else lines, _GAP if group else 0, up)
            for name, lines, group, up in zip(listed.names, wrapped, listed.groups, above, strict=True)
        ]

    def stretch(self, spare: float) -> None:
        """Lists the names, with each lane up to `spare` pixels taller than it must be."""
        line, listed = self.font.height, self.categories
        least, growth = (1.9, 4) if self._boxed else (1.15, 1)
        self._lane = lane = line * least + min(spare, line * growth)
        gap = 6 if max(listed.lanes, default=0) > 1 or any(name.lines[1:] for name in self._names) else 2
        self._texts: list[tuple[float, Font, _Name]] = []  # each with its top
        y, last_group = 2.0, ""
        tops: list[float] = []
        for name, lanes, group in zip(self._names, listed.lanes, listed.groups, strict=True):
            if group != last_group:
                heading = _Name(self.bold.wrap(group, self.right - self.left), 0, True)
                self._texts.append((y + 4, self.bold, heading))
                y, last_group = y + len(heading.lines) * line + 6, group
            text, marks = len(name.lines) * line, lanes * lane
            height = text + marks + 2 if name.above else max(text, marks)
            self._texts.append((y if name.above else y + (height - text) / 2, self.font, name))
            start = y + text if name.above else y + (height - marks) / 2
            tops += [start + index * lane for index in range(lanes)]
            y += height + gap
        self.lane_tops = np.array(tops)
        offsets = self.lane_tops - np.arange(len(tops)) * lane  # what headings and gaps add above each lane
        for trace in self.traces:
            positions = trace.series.positions
            trace.y = offsets[positions.astype(np.intp)] + positions * lane
        self._list_height = y
        self.height = self.heading_height + line + 4 + y

    def spans(self, zooms: Zooms) -> list[Span]:
        return [super().spans(zooms)[0], (0, self._list_height)]

    def extent_of(self, y: float) -> Span:
        head = self.height - self._list_height
        return self.top + y - self._lane * 2, self.top + min(head + y + self._lane * 3, self.height)

    def _shapes(self, box: Box, window: Box, zooms: Zooms) -> Iterator[Shape]:
        head = self.height - self._list_height
        # The heading and the ticks stay in sight while the list scrolls under them.
        top = max(box.top, min(window.top, box.bottom - head))
        left, right = box.left + self._names_width, box.right - self._labels_width
        clip = Box(left, max(top + head, window.top), right, min(box.bottom, window.bottom))
        x = PixelScale(*self.spans(zooms)[0], left, right)
        places, labels = self._ticks_across(self.pane.value, x, top + self.heading_height + 2)
        yield from self._heading(top) + labels
        if clip.height < 1:
            return
        view = Viewport(x, PixelScale(0, self._list_height, box.top + head, box.bottom), clip, self._lane)
        self.view, self.in_sight = view, True
        yield self._selection(view)
        texts = [text for text in self._names_and_labels(view) if clip.top <= text.box.top]
        yield _rules([(at, clip.top, at, clip.bottom) for at in places], "line")
        yield _rules([(at, clip.top, at, clip.bottom) for at in _reference(self.pane.value, x)], "faint")
        if not (self._boxed or any(trace.series.label for trace in self.traces)):  # to lead from name to mark
            middles = view.y.pixels(self.lane_tops + self._lane / 2).tolist()
            yield _rules([(left, at, right, at) for at in middles if clip.top < at < clip.bottom], "line")
        boxes = (text.box for text in texts)
        across = [each for each in boxes if each.left < left < each.right and each.bottom < clip.bottom]
        yield Rectangles(np.reshape(across, (-1, 4)), "base")  # keeps the rules out of long headings
        yield from draw_marks(self.traces, view)
        yield from texts

    def _selection(self, view: Viewport) -> Rectangles:
        lanes = [trace.series.positions[trace.selected].astype(int) for trace in self.traces]
        tops = view.y.pixels(self.lane_tops[unique(np.concatenate([np.empty(0, int), *lanes]))])
        tops, bottoms = np.clip([tops, tops + self._lane], view.clip.top, view.clip.bottom)
        edges = np.column_stack(np.broadcast_arrays(self.left - 4, tops, self.right + 4, bottoms))
        return Rectangles(edges[bottoms > tops], "selection")

    def _names_and_labels(self, view: Viewport) -> Iterator[Text]:
        first, last = view.spans(view.clip)[1]
        for top, font, name in self._texts:
            if first - len(name.lines) * font.height < top < last:
                yield from font.write_lines(name.lines, self.left + name.indent, view.y.pixels(top))
        for trace in self.traces:
            if not (label := trace.series.label):
                continue
            ends = np.fmax(trace.x, trace.x if trace.high is None else trace.high)
            ends = np.fmax(view.x.pixels(ends), max([view.clip.left, *_reference(self.pane.value, view.x)]))
            for index in np.flatnonzero((trace.y > first) & (trace.y < last)).tolist():
                x, y = min(ends[index], view.clip.right) + _GAP, view.y.pixels(trace.y[index])
                text = self.font.write(label(index), x, y - self.font.height / 2)
                if text.text and text.box.right <= self.right:
                    yield text


def end_labels(pane: Pane, font: Font, width: float) -> dict[Series, list[str]]:
    """The lines' names, wrapped; or none, if they would need too much room."""
    named = [each for each in pane.series if each.style == "line" and each.name]
    if len(named) > MOST_END_LABELS:
        return {}
    labels = {each: font._replace(bold=True).wrap(each.name, width * 0.3) for each in named}
    lines = list(map(len, labels.values()))
    return labels if max(lines, default=0) <= 3 and sum(lines) <= MOST_END_LABELS * 1.5 else {}


class PlotLayout(PaneLayout):
    """Positions across, and values upward."""

    @cached_property
    def _end_labels(self) -> dict[Series, list[str]]:
        return end_labels(self.pane, self.font, self.right - self.left)

    @property
    def least_height(self) -> float:
        lines = max(5, sum(map(len, self._end_labels.values())))
        return self.heading_height + self._foot_height + (lines + 1) * self.font.height

    @cached_property
    def _foot_height(self) -> float:
        axis, width = self.pane.position, self.right - self.left
        names = (text for _, text in ticks(axis, (0, len(axis.names)), len(axis.names))) if axis.names else ()
        lines = max((len(self._wrap_tick(name)) for name in names), default=1)
        return (lines + len(self.font.wrap(axis.caption, width)) + 0.6) * self.font.height

    def _shapes(self, box: Box, window: Box, zooms: Zooms) -> Iterator[Shape]:
        font, (across, up) = self.font, self.spans(zooms)
        top, bottom = box.top + self.heading_height + font.height * 0.75, box.bottom - self._foot_height
        y = PixelScale(*up, bottom, top)
        levels: list[tuple[float, str]] = []
        for coordinate, text in ticks(self.pane.value, up, min(8, (bottom - top) / (font.height * 2.4))):
            if not levels or levels[-1][0] - y.pixels(coordinate) >= font.height:
                levels.append((y.pixels(coordinate), text))
        # In steps, so that the plot does not tremble while a zoom changes the ticks.
        left = box.left + (max((font.width(text) for _, text in levels), default=0) // 16 + 1.5) * 16
        names = (self.bold.width(line) for lines in self._end_labels.values() for line in lines)
        x = PixelScale(*across, left, box.right - max(names, default=0) - _GAP)
        places, labels = self._ticks_across(self.pane.position, x, bottom + font.height / 2)
        caption = font.wrap(self.pane.position.caption, box.width)
        centre = (box.left + box.right) / 2
        yield from self._heading(box.top) + labels
        yield from font.write_lines(
            caption, centre, box.bottom - len(caption) * font.height, "muted", "middle"
        )
        yield from (font.write(text, left - 6, at - font.height / 2, "muted", "end") for at, text in levels)
        clip = Box(left, max(top, window.top), x.end, min(bottom, window.bottom))
        if clip.height < 1 or clip.width < 8:
            return
        view = Viewport(x, y, clip)
        self.view, self.in_sight = view, True
        for colour, heights in {
            "line": [at for at, _ in levels],
            "faint": _reference(self.pane.value, y),
        }.items():
            yield _rules([(left, at, x.end, at) for at in heights if clip.top <= at <= clip.bottom], colour)
        yield _rules([(at, bottom, at, bottom + 4) for at in places if bottom + 4 < window.bottom], "faint")
        yield from draw_marks(self.traces, view)
        plot = Box(left, top, box.right, bottom)
        yield from self._point_labels(view, plot, list(self._line_labels(view, plot)))

    def _line_labels(self, view: Viewport, plot: Box) -> Iterator[Text]:
        """Each after its line's last point in view, moved up or down just enough to clear the others."""
        ends = []
        for trace in self.traces:
            lines = self._end_labels.get(trace.series)
            if lines and (visible := trace.within(view.x[:2], view.y[:2])).any():
                last = visible.size - 1 - int(visible[::-1].argmax())
                x = view.x.end if trace.x[-1] > view.x.high else view.x.pixels(trace.x[last])
                ends.append(_LineEnd(x, view.y.pixels(trace.y[last]), lines, trace.series))
        ends.sort(key=lambda end: end.y)
        heights = [len(end.label) * self.font.height for end in ends]
        wanted = [end.y - height / 2 for end, height in zip(ends, heights, strict=True)]
        tops = _spread(wanted, heights, plot.top - self.font.height / 2, plot.bottom + 4)
        for top, (x, _, lines, series) in zip(tops, ends, strict=True):
            label = Box(x + _GAP, top, view.x.end, top + len(lines) * self.font.height)
            if label.width > 0 and any(_crosses(trace, *view.spans(label)) for trace in self.traces):
                x = max(end.x for end in ends)
            for text in self.bold.write_lines(lines, x + _GAP, top, series.colour):
                self.toggles += [(text.box, key) for key in series.keys[:1]]
                yield text

    def _point_labels(self, view: Viewport, plot: Box, texts: list[Text]) -> list[Text]:
        """Adds those that find a free place beside their points."""
        labelled = [
            (trace.series.label, np.flatnonzero(trace.within(view.x[:2], view.y[:2])), trace)
            for trace in self.traces
            if trace.series.label and trace.series.style == "points"
        ]
        if not 0 < sum(marks.size for _, marks, _ in labelled) <= _MOST_POINT_LABELS * 5:
            return texts
        points = [
            (view.x.pixels(trace.x[index]), view.y.pixels(trace.y[index]), label, index, trace.series.colour)
            for label, marks, trace in labelled
            for index in marks.tolist()
        ]
        xs, ys = np.array([point[:2] for point in points]).T
        for trace in (trace for trace in self.traces if trace.series.style == "guide"):  # stay off those too
            steps = np.linspace(0, trace.x.size - 1, 300), np.arange(trace.x.size)
            xs = np.append(xs, view.x.pixels(np.interp(*steps, trace.x)))
            ys = np.append(ys, view.y.pixels(np.interp(*steps, trace.y)))
        line = self.font.height
        sides: list[tuple[float, float, Anchor]] = [(7, -line / 2, "start"), (-7, -line / 2, "end")]
        sides += [(0, -line - 6, "middle"), (0, 6, "middle"), (4, 4, "start"), (-4, -line - 4, "end")]
        for x, y, label, index, colour in islice(points, _MOST_POINT_LABELS):
            for dx, dy, anchor in sides:
                text = self.font.write(label(index), x + dx, y + dy, colour, anchor)
                clear = plot.encloses(text.box) and not text.box.grown(3).holds(xs, ys).any()
                if text.text and clear and not any(text.box.grown(1).overlaps(each.box) for each in texts):
                    texts.append(text)
                    break
        return texts


def _crosses(trace: PlacedSeries, x: Span, y: Span) -> bool:
    """Whether a line may pass through these spans."""
    first, last = np.searchsorted(trace.x, x)
    ends = extent([trace.y[max(first - 1, 0) : last + 1]] if trace.ascending and first < trace.x.size else [])
    return bool(ends.size and ends[0] <= y[1] and ends[1] >= y[0])


def _spread(tops: list[float], heights: list[int], least: float, most: float) -> list[float]:
    """Moves ascending stretches apart: halfway between pushing them all down and pushing them all up."""
    before = np.cumsum([0, *heights])
    free = np.array(tops) - before[:-1]
    balanced = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
    spread: list[float] = (np.clip(balanced, least, most - before[-1]) + before[:-1]).tolist()
    return spread
