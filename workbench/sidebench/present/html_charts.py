"""The geometry of the HTML report's charts. Positions are percentages, so that they fit any page."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, log, log2
from typing import NamedTuple

from sidebench.analysis.comparison import Cell
from sidebench.present.cells import CellText, unit_text
from sidebench.present.sheet import RowText, Sheet
from sidebench.results.units import format_number, format_ratio, scale_for

MOST_PANELS = 48
MOST_BARS = 40
_LARGEST = 1e200  # beyond this, a value could overflow in a smaller unit
_LANES = 7  # dots are spread over these so that they hide each other less
# The least reach is 1.25×, so that a wobble is not stretched across the plot.
_SMALL_REACHES = (1.25, 1.5)


class Dot(NamedTuple):
    x: float
    lane: int
    verdict: str
    title: str


class Track(NamedTuple):
    name: str
    colour: str
    dots: list[Dot]
    mean: float | None


class Overview(NamedTuple):
    reach: float  # the axis runs from its inverse to it
    ticks: list[tuple[float, str]]
    tracks: list[Track]


class Bar(NamedTuple):
    label: str
    colour: str
    text: str
    length: float
    error: tuple[float, float] | None


class Panel(NamedTuple):
    """Bars of one unit on one axis from zero."""

    title: str
    unit: str
    bars: list[Bar]


def ratio_position(ratio: float, reach: float) -> float:
    """Where a ratio lies on a logarithmic axis from 1/reach to reach."""
    return round(50 + 50 * max(-1.0, min(1.0, log(ratio) / log(reach))), 1)


def overview(sheet: Sheet) -> Overview | None:
    ratios = {column: _ratios(sheet, column) for column in range(len(sheet.names))}
    sizes = [abs(log2(ratio)) for found in ratios.values() for ratio, _, _ in found]
    if not sizes:
        return None
    fitting = (reach for reach in _SMALL_REACHES if log2(reach) >= max(sizes))
    reach = next(fitting, 2.0 ** min(1000, ceil(max(sizes))))
    tracks = [_track(sheet, column, found, reach) for column, found in ratios.items() if found]
    marks = [reach**power for power in (-1, -0.5, 0, 0.5, 1)]
    return Overview(reach, [(ratio_position(mark, reach), format_ratio(mark)) for mark in marks], tracks)


def _ratios(sheet: Sheet, column: int) -> list[tuple[float, RowText, CellText]]:
    entries = ((line, line.entries[column]) for line in sheet.lines if line.counts)
    return [
        (entry.cell.ratio, line, entry)
        for line, entry in entries
        if entry.ratio and entry.cell and entry.cell.ratio and entry.cell.like_for_like
    ]


def _track(sheet: Sheet, column: int, ratios: list[tuple[float, RowText, CellText]], reach: float) -> Track:
    dots = {}  # by place: of thousands, most would cover one another
    for index, (ratio, line, entry) in enumerate(ratios):
        title = f"{line.name}: {entry.ratio} {entry.verdict}".strip()
        dot = Dot(ratio_position(ratio, reach), (index * 3 + _LANES // 2) % _LANES, entry.verdict, title)
        dots[dot[:3]] = dot
    source = sheet.section.columns[column]
    mean = ratio_position(source.geomean, reach) if source.geomean else None
    return Track(sheet.names[column], source.colour, list(dots.values()), mean)


class _Figure(NamedTuple):
    label: str
    colour: str
    cell: Cell | None


def panels(sheet: Sheet, changes: list[RowText]) -> list[Panel]:
    """A panel per row, or for a lone column per family. Where they are too many, the changes come first."""
    lines = [line for line in sheet.lines if line.counts]
    colours = [column.colour for column in sheet.section.columns]
    groups: list[tuple[str, RowText, list[_Figure]]] = []
    if sheet.compares:
        if len(lines) > MOST_PANELS:
            lines = list({line.row.id: line for line in changes + lines}.values())[:MOST_PANELS]
        for line in lines:
            cells = (entry.cell for entry in line.entries)
            groups.append((line.brief, line, list(map(_Figure, sheet.names, colours, cells))))
    else:
        for title, members in _families(lines):
            figures = [_Figure(line.label, colours[0], line.entries[0].cell) for line in members]
            groups.append((title, members[0], figures))
    return [panel for group in groups[:MOST_PANELS] if (panel := _panel(*group))]


def _families(lines: list[RowText]) -> list[tuple[str, list[RowText]]]:
    families = defaultdict(list)
    for line in lines:
        title = "" if line.label == line.family else line.family
        families[title, line.row.unit, line.row.better].append(line)
    return [
        (title or "Benchmarks", members[start : start + MOST_BARS])
        for (title, _, _), members in families.items()
        for start in range(0, len(members), MOST_BARS)
    ]


def _panel(title: str, line: RowText, figures: Sequence[_Figure]) -> Panel | None:
    cells = [figure.cell for figure in figures if figure.cell]
    values = [cell.value for cell in cells if cell.value is not None]
    if len(values) < 2 or min(values) < 0 or not 0 < max(values) < _LARGEST:
        return None
    top = max([*values, *(cell.high for cell in cells if cell.high)])
    scale = scale_for(values, line.row.unit)
    bars = [_bar(label, colour, cell, top, scale.divisor) for label, colour, cell in figures if cell]
    return Panel(title, unit_text(line.row.better, scale.unit), bars)


def _bar(label: str, colour: str, cell: Cell, top: float, divisor: float) -> Bar:
    def place(value: float) -> float:
        return round(max(0.0, value) / top * 100, 2)

    if cell.value is None:
        return Bar(label, colour, cell.status, 0, None)
    error = None if cell.low is None or cell.high is None else (place(cell.low), place(cell.high))
    return Bar(label, colour, format_number(cell.value / divisor), place(cell.value), error)
