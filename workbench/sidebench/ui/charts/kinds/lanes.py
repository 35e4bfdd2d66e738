"""Lays rows out for bars and boxes: a pane for each unit and size of value, a lane for each cell."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.ui.charts.figure import Categories, Floats, Indices, LegendEntry
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import (
    Name,
    along_axis,
    column_legend,
    column_name,
    joined,
    own_parts,
    shared_parts,
)

_GAP = 0.7  # between rows, in lanes
_MOST_IN_LEGEND = 6  # more columns than this go without one, if the axis names them all


@dataclass(frozen=True)
class Lanes:
    title: str
    categories: Categories
    rows: Indices  # these three have an entry for each lane
    columns: Indices
    positions: Floats

    def by_column(self) -> Iterator[tuple[int, Indices, Floats]]:
        """Each column with its rows and their positions."""
        for column in np.unique(self.columns).tolist():
            yield column, self.rows[self.columns == column], self.positions[self.columns == column]


def arrange(subject: Subject, rows: Iterable[int], spread: float) -> list[Lanes]:
    """As many of `rows` as there is room for. In a pane, no row is `spread` times smaller than another."""
    section, marks = subject.section, 0
    taken: list[int] = []
    for row in rows:
        marks += int(section.present[row].sum())
        if taken and marks > subject.room.marks:
            break
        taken.append(row)
    groups = sorted(_groups(section, taken, spread), key=lambda group: group[0])
    return [_lanes(section, group) for group in groups[: subject.room.panes]]


def row_count(panes: Sequence[Lanes]) -> int:
    return sum(np.unique(lanes.rows).size for lanes in panes)


def lanes_legend(section: Section, panes: Sequence[Lanes]) -> list[LegendEntry]:
    legend = column_legend(section, (column for lanes in panes for column in lanes.columns.tolist()), "bars")
    return [] if row_count(panes) == len(panes) and len(legend) > _MOST_IN_LEGEND else legend


def _groups(section: Section, rows: Sequence[int], spread: float) -> Iterator[list[int]]:
    by_quantity: dict[object, list[int]] = {}
    for index in rows:
        row = section.rows[index]
        # Rows of different families that state no unit may well have different ones.
        by_quantity.setdefault((row.unit or (row.family,), row.metric, row.better), []).append(index)
    for members in by_quantity.values():
        peaks = {row: float(np.nanmax(np.abs(section.values[row]))) for row in members}
        by_size = [sorted(part) for part in _split(sorted(members, key=peaks.__getitem__), peaks, spread)]
        # A parameter that sorts the rows just as well makes panes that are easier to understand.
        splits = (_by_parameter(section, members, name) for name in section.rows[members[0]].parameters)
        fitting = (parts for parts in splits if len(parts) <= len(by_size))
        yield from next((each for each in fitting if all(_narrow(p, peaks, spread) for p in each)), by_size)


def _by_parameter(section: Section, rows: list[int], name: str) -> list[list[int]]:
    parts: dict[str | None, list[int]] = {}
    for row in rows:
        parts.setdefault(section.rows[row].parameters.get(name), []).append(row)
    return list(parts.values())


def _narrow(rows: list[int], peaks: dict[int, float], spread: float) -> bool:
    """Zeros are readable on any axis."""
    sizes = [peaks[row] for row in rows if peaks[row]]
    return len(sizes) < 2 or max(sizes) < min(sizes) * spread


def _split(ascending: list[int], peaks: dict[int, float], spread: float) -> Iterator[list[int]]:
    """Cuts at the widest gap until every part is narrow enough."""
    if _narrow(ascending, peaks, spread):
        yield ascending
        return
    sizes = [log(peaks[row]) for row in ascending if peaks[row]]
    # Of gaps that are about as wide, prefer the one nearest the middle.
    centrality = 1 - np.abs(np.linspace(-0.5, 0.5, len(sizes) + 1)[1:-1]) * 1.5
    cut = len(ascending) - len(sizes) + int((np.diff(sizes) * centrality).argmax()) + 1
    yield from _split(ascending[:cut], peaks, spread)
    yield from _split(ascending[cut:], peaks, spread)


def _lanes(section: Section, rows: list[int]) -> Lanes:
    named = along_axis(section, rows)
    rows, full_names = list(named), named.values()
    places, columns = np.nonzero(section.present[rows])
    shared = shared_parts(full_names)
    names: list[Name]
    if len(rows) == 1:
        names = [(column_name(section, column),) for column in columns.tolist()]
        widths = np.ones(columns.size)
        gap = 0.0
    else:
        gap = _GAP * (columns.size > len(rows))
        names, widths = (
            [own_parts(name, shared) for name in full_names],
            np.bincount(places).astype(float) + gap,
        )
    edges = np.concatenate([[0.0], np.cumsum(widths)])
    positions = np.arange(columns.size) + 0.5 + (places + 0.5) * gap
    return Lanes(
        joined(shared), Categories(edges, names.__getitem__), np.array(rows)[places], columns, positions
    )
