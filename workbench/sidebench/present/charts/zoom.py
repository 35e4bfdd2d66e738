"""Zooming and panning a drawn chart. They stay within the data, and always leave a mark in view."""

from collections.abc import Sequence
from math import inf

import numpy as np

from sidebench.present.charts.axes import Span
from sidebench.present.charts.drawing import Box
from sidebench.present.charts.explore import Mark
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.panes import PaneLayout

_DEEPEST_ZOOM = 1e-6  # of the coordinates' size; ticks have no more digits


def axes_at(pane: PaneLayout, x: float, y: float) -> tuple[bool, bool]:
    """Whether zooming there acts on x, and on y: over an axis, on that one alone."""
    clip = pane.view.clip
    beside, under = x < clip.left and not pane.pane.sideways, not clip.top <= y <= clip.bottom
    return not beside, beside or not under


def zoom_about(layout: ChartLayout, pane: PaneLayout, x: float, y: float, factor: float) -> None:
    centres = pane.view.x.coordinate(x), pane.view.y.coordinate(y)
    spans = zip(pane.spans(layout.zooms), centres, axes_at(pane, x, y), strict=True)
    _zoom_to(layout, pane, [_scaled(span, factor if acts else 1, centre) for span, centre, acts in spans])


def zoom_to_box(layout: ChartLayout, pane: PaneLayout, box: Box) -> None:
    """A box as tall as the plot's visible part leaves y alone."""
    x, y = pane.view.spans(box)
    _zoom_to(layout, pane, [x, pane.spans(layout.zooms)[1] if box.height >= pane.view.clip.height else y])


def pan(layout: ChartLayout, pane: PaneLayout, right: float, down: float) -> None:
    """Moves the marks by so many pixels."""
    moves = zip(pane.spans(layout.zooms), (right, down), pane.view[:2], strict=True)
    _zoom_to(layout, pane, [_shifted(span, move / (scale.start - scale.end)) for span, move, scale in moves])


def bring_into_view(layout: ChartLayout, mark: Mark) -> None:
    point = float(mark.trace.x[mark.number]), float(mark.trace.y[mark.number])
    spans = [
        _shifted((low, high), (at - low) / (high - low) - 0.5) if at < low or at > high else (low, high)
        for (low, high), at in zip(mark.pane.spans(layout.zooms), point, strict=True)
    ]
    _zoom_to(layout, mark.pane, spans)


def keep_marks_in_view(layout: ChartLayout) -> None:
    """For a zoom that was made on other data. Of panes that share it, one with marks is enough."""
    zoomed = [pane for pane in layout.panes if not layout.zooms.keys().isdisjoint(pane.identities)]
    empty = [pane for pane in zoomed if not _has_marks(pane, *pane.spans(layout.zooms))]
    if len(empty) == len(zoomed) or not layout.figure.shared_axes:
        for pane in empty:
            _zoom_to(layout, pane, pane.spans(layout.zooms))


def _has_marks(pane: PaneLayout, x: Span, y: Span) -> bool:
    return any(trace.within(x, y).any() for trace in pane.readable)


def _zoom_to(layout: ChartLayout, pane: PaneLayout, spans: Sequence[Span]) -> None:
    """Shows `spans`, moved as little as it takes to stay within the data and to have a mark in view."""
    limits = pane.spans({})
    x, y = (_within(span, limit) for span, limit in zip(spans, limits, strict=True))
    y = limits[1] if pane.pane.sideways else y
    if not _has_marks(pane, x, y):
        x, y = _moved_to_nearest_mark(pane, x, y) or limits
    for identity, span, limit in zip(pane.identities, (x, y), limits, strict=True):
        if span[1] - span[0] < (limit[1] - limit[0]) * 0.999:
            layout.zooms[identity] = span
        else:
            layout.zooms.pop(identity, None)


def _within(span: Span, limit: Span) -> Span:
    length = min(max(span[1] - span[0], max(map(abs, limit)) * _DEEPEST_ZOOM), limit[1] - limit[0])
    low = min(max((span[0] + span[1] - length) / 2, limit[0]), limit[1] - length)
    return low, low + length


def _moved_to_nearest_mark(pane: PaneLayout, x: Span, y: Span) -> tuple[Span, Span] | None:
    best, found = inf, None
    for trace in pane.readable:
        shifts = [
            (points - np.clip(points, low + (high - low) / 20, high - (high - low) / 20)) / (high - low)
            for points, (low, high) in ((trace.x, x), (trace.y, y))
        ]
        gaps = np.nan_to_num(np.abs(shifts[0]) + np.abs(shifts[1]), nan=inf, posinf=inf)
        if gaps.min() < best:
            best = gaps.min()
            right, up = (float(shift[gaps.argmin()]) for shift in shifts)
            found = _shifted(x, right), _shifted(y, up)
    return found


def _shifted(span: Span, share: float) -> Span:
    move = (span[1] - span[0]) * share
    return span[0] + move, span[1] + move


def _scaled(span: Span, factor: float, about: float) -> Span:
    return about + (span[0] - about) * factor, about + (span[1] - about) * factor
