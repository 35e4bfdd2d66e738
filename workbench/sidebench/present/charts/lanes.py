"""Arranges cells for bars and boxes: a pane for each quantity, a lane for each cell, in the table's order."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from sidebench.present.charts.axes import unique
from sidebench.present.charts.figure import Axis, Categories, Floats, Indices, LegendEntry
from sidebench.present.charts.subject import MOST_PANES, Subject
from sidebench.present.charts.wording import (
    Name,
    column_legend,
    column_name,
    name_of,
    own_parts,
    row_categories,
    shared_parts,
)
from sidebench.results.text import joined

_MOST_BY_COLOUR = 6  # more columns than this are named, lane by lane


class Lanes(NamedTuple):
    title: str
    position: Axis
    value: Axis
    rows: Indices  # these two have an entry for each lane
    columns: Indices
    by_colour: bool  # whether only colour tells the columns apart

    def by_column(self) -> Iterator[tuple[int, Indices, Floats]]:
        """Each column with its rows and their positions."""
        for column in unique(self.columns).tolist():
            lanes = np.flatnonzero(self.columns == column)
            yield column, self.rows[lanes], lanes.astype(float) + 0.5


def rows_that_fit(subject: Subject, rows: Indices, most: int) -> Indices:
    """The first rows, as many as have `most` cells."""
    totals = subject.section.present[rows[:most]].sum(axis=1).cumsum()
    return rows[: max(1, int(np.searchsorted(totals, most, "right")))]


def arrange(subject: Subject, rows: Indices, apart: bool = False) -> list[Lanes]:
    """With `apart`, each row has a pane. The panes' titles leave out what they all share."""
    section, groups = subject.section, dict[Hashable, list[int]]()
    for index in rows.tolist():
        row, axis = section.rows[index], subject.value_axis(index)
        # Rows of different families that state no unit may well have different ones.
        key = index if apart else (axis.label, axis.unit or (row.family,))
        groups.setdefault(key, []).append(index)
    common = shared_parts(name_of(section.rows[row]) for row in rows.tolist())
    return [_lanes(subject, group, common) for group in list(groups.values())[:MOST_PANES]]


def row_count(panes: list[Lanes]) -> int:
    return sum(unique(lanes.rows).size for lanes in panes)


def lanes_legend(subject: Subject, panes: list[Lanes]) -> list[LegendEntry]:
    columns = (column for lanes in panes if lanes.by_colour for column in lanes.columns.tolist())
    return column_legend(subject.section, columns, "bars")


def _lanes(subject: Subject, rows: list[int], common: Name) -> Lanes:
    section = subject.section
    places, columns = np.nonzero(section.present[rows])
    categories = row_categories(subject, rows, np.bincount(places).tolist())
    by_colour = len(rows) > 1 and unique(columns).size <= _MOST_BY_COLOUR
    if not by_colour:
        headings = [joined(parts) for parts in zip(categories.groups, categories.names, strict=True)]
        groups = [headings[place] if len(rows) > 1 else "" for place in places.tolist()]
        names = [column_name(section, column) for column in columns.tolist()]
        categories = Categories(names, [1] * len(names), groups)
    # The caption of the axis names the metric.
    shared = shared_parts(name_of(section.rows[row]) for row in rows)
    title = joined(own_parts(shared, (*common, section.rows[rows[0]].metric or "")))
    title = "" if any(categories.groups) and by_colour else title
    value = subject.value_axis(rows[0])
    return Lanes(title, Axis(categories=categories), value, np.array(rows)[places], columns, by_colour)
