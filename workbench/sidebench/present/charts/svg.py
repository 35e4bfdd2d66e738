"""Charts as SVG: a file that stands alone, and the charts of the HTML report."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from math import isnan

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.charts.axes import unique
from sidebench.present.charts.catalogue import chart, offered_kinds, subject_of
from sidebench.present.charts.drawing import (
    DASHES,
    INK_SHARE,
    LIGHT,
    Area,
    Box,
    Lines,
    Points,
    Rectangles,
    Shape,
    Text,
    legible,
)
from sidebench.present.charts.explore import Mark, marks_at, read_out
from sidebench.present.charts.figure import Floats
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.panes import ListLayout, PaneLayout
from sidebench.results.text import printable

_FONTS = "DejaVu Sans, Verdana, sans-serif"
_CORNERS = {  # of symbols one unit across
    "": [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)],
    "diamond": [(0, -0.6), (0.5, 0), (0, 0.6), (-0.5, 0)],
    "up": [(0, -0.5), (0.5, 0.5), (-0.5, 0.5)],
    "down": [(0, 0.5), (0.5, -0.5), (-0.5, -0.5)],
}
_LONGEST_PATH = 2000  # marks; Qt cuts a path of very many parts short
_MOST_TARGETS = 150  # read-outs of scattered points
_MOST_STRIPS, _LEAST_STRIPS = 400, 16  # read-outs along lines: in a chart, and in each of its panes


def svg_document(layouts: Sequence[ChartLayout]) -> str:
    """The charts one below another, on white."""
    width, height = layouts[0].width, sum(layout.height for layout in layouts)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="{_FONTS}">',
        f"<title>{_escaped('; '.join(layout.figure.title for layout in layouts))}</title>",
        f'<rect width="{width}" height="{height}" fill="{LIGHT["base"]}"/>',
    ]
    top = 0.0
    for layout in layouts:
        parts += [f'<g transform="translate(0 {top})">', *_elements(layout.shapes(), LIGHT), "</g>"]
        top += layout.height
    return "\n".join([*parts, "</svg>\n"])


def report_charts(section: Section, view: View) -> dict[str, str]:
    """Each kind's SVG by its name. The first is the chart that the window would show."""
    subject, drawings = subject_of(section, view), dict[str, str]()
    for settings in [subject.settings, *(ChartSettings(kind=name) for name in offered_kinds(subject))]:
        if settings.kind not in drawings and (each := chart(replace(subject, settings=settings))):
            # The page gives the answer, the caveats and the sources itself.
            figure = replace(each.figure, answer=("", ""), context=[])
            drawings[each.kind.name] = inline_svg(ChartLayout(figure))
    return drawings


def inline_svg(layout: ChartLayout) -> str:
    """For a page that sets the variables `--chart-text` and so on. Hovering shows the read-outs."""
    drawn = list(_elements(layout.shapes(), {name: f"var(--chart-{name})" for name in LIGHT}))
    strips = max(_LEAST_STRIPS, _MOST_STRIPS // max(len(layout.panes), 1))
    targets = [
        f'<rect class="target" x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}"'
        f' height="{box.height:.1f}"><title>{"&#10;".join(map(_escaped, lines))}</title></rect>'
        for pane in layout.panes
        for box, lines in _targets(pane, strips)
    ]
    start = f'<svg viewBox="0 0 {layout.width} {layout.height}" role="img"'
    return "\n".join([f'{start} aria-label="{_escaped(layout.figure.title)}">', *drawn, *targets, "</svg>"])


def _targets(pane: PaneLayout, strips: int) -> Iterator[tuple[Box, Sequence[str]]]:
    """Places to hover over, each with its read-out."""
    if not pane.in_sight or not pane.readable:
        return
    view, clip, traces = pane.view, pane.view.clip, pane.readable
    if isinstance(pane, ListLayout):
        lanes: dict[int, list[Mark]] = {}
        for trace in (trace for trace in traces if not trace.series.samples):
            for number, position in enumerate(trace.series.positions.tolist()):
                lanes.setdefault(int(position), []).append(Mark(pane, trace, number))
        for lane, marks in lanes.items():
            top = view.y.pixels(float(pane.lane_tops[lane]))
            yield Box(pane.left, top, pane.right, top + view.lane), read_out(marks, False).lines()
        return
    x = view.x.pixels(np.concatenate([trace.x for trace in traces]))
    y = view.y.pixels(np.concatenate([trace.y for trace in traces]))
    x, y = x[clip.holds(x, y)], y[clip.holds(x, y)]
    if any(trace.series.style == "line" for trace in traces):
        places = unique(x)
        places = places[:: (places.size - 1) // min(strips, int(clip.width) // 8) + 1 or 1]
        edges = [clip.left, *(places[1:] + places[:-1]) / 2, clip.right]
        for index, at in enumerate(places.tolist()):
            if marks := marks_at(pane, at, clip.top):
                yield clip._replace(left=edges[index], right=edges[index + 1]), read_out(marks, False).lines()
    elif x.size:  # of many points, those furthest from the crowd
        for index in np.argsort(np.abs(y - np.median(y)))[-_MOST_TARGETS:].tolist():
            if marks := marks_at(pane, x[index], y[index]):
                yield Box(x[index], y[index], x[index], y[index]).grown(7), read_out(marks).lines()


def _escaped(text: str) -> str:
    """XML cannot hold U+FFFE and U+FFFF."""
    return re.sub("[\ufffe\uffff]", "\ufffd", escape(printable(text)))


def _elements(shapes: list[Shape], colours: Mapping[str, str]) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: isinstance(shape, Text)):
        colour = colours.get(shape.colour, shape.colour)
        if isinstance(shape, Text):
            yield _text(shape, _legible(colour, colours["text"]) if shape.colour.startswith("#") else colour)
            continue
        fill, stroke = f'fill="{colour}"', f'fill="none" stroke="{colour}"'
        if shape.opacity < 1:
            fill += f' fill-opacity="{shape.opacity}"'
            stroke += f' stroke-opacity="{shape.opacity}"'
        match shape:
            case Lines():
                dashes = " ".join(f"{length * shape.width:g}" for length in DASHES[shape.dash % len(DASHES)])
                pen = f'{stroke} stroke-width="{shape.width}" stroke-linejoin="round"'
                pen += f' stroke-dasharray="{dashes or "none"}"'
                yield from _paths(_polylines(shape.x, shape.y), pen)
            case Area():
                yield from _paths(_polylines(shape.x, shape.y), fill)
            case Rectangles():
                outline = f' stroke="{colours.get(shape.outline, shape.outline)}"' if shape.outline else ""
                boxes = [f"M{a:.1f} {b:.1f}H{c:.1f}V{d:.1f}H{a:.1f}z" for a, b, c, d in shape.edges.tolist()]
                yield from _paths(boxes, fill + outline)
            case Points():
                outline, hollow = _symbol(shape), shape.symbol in ("ring", "cross")
                marks = [f"M{x:.1f} {y:.1f}{outline}" for x, y in np.column_stack(shape[:2]).tolist()]
                yield from _paths(marks, f'{stroke} stroke-width="1.5"' if hollow else fill)


def _legible(colour: str, ink: str) -> str:
    if ink.startswith("#"):
        return legible(colour, ink)
    return f"color-mix(in srgb, {colour}, {ink} {INK_SHARE:.0%})"


def _text(text: Text, colour: str) -> str:
    box = text.box
    x = {"start": box.left, "middle": (box.left + box.right) / 2, "end": box.right}[text.anchor]
    style = f'font-size="{text.size}" fill="{colour}"' + (' font-weight="bold"' if text.bold else "")
    anchor = "" if text.anchor == "start" else f' text-anchor="{text.anchor}"'
    return f'<text x="{x:.1f}" y="{box.top + text.size:.1f}" {style}{anchor}>{_escaped(text.text)}</text>'


def _paths(parts: list[str], paint: str) -> Iterator[str]:
    for start in range(0, len(parts), _LONGEST_PATH):
        yield f'<path d="{"".join(parts[start : start + _LONGEST_PATH])}" {paint}/>'


def _polylines(x: Floats, y: Floats) -> list[str]:
    points = " ".join(
        "|" if isnan(a + b) else f"{a:.1f},{b:.1f}" for a, b in np.column_stack([x, y]).tolist()
    )
    return [f"M{line.strip()}" for line in points.split("|") if line.count(",") > 1]


def _symbol(points: Points) -> str:
    """A path that begins at the symbol's centre."""
    size, half = points.size, points.size / 2
    if points.symbol == "cross":
        return f"m{-half} {-half}l{size} {size}m0 {-size}l{-size} {size}"
    if points.symbol in ("circle", "ring"):
        return f"m{-half} 0a{half} {half} 0 1 0 {size} 0a{half} {half} 0 1 0 {-size} 0z"
    steps = np.diff(np.array([(0, 0), *_CORNERS[points.symbol]]) * size, axis=0)
    return "m" + " ".join(f"{x:g},{y:g}" for x, y in steps.tolist()) + "z"
