"""Bars from zero, with error bars."""

from collections.abc import Sequence

import numpy as np

from sidebench.analysis.comparison import Cell, Section
from sidebench.results.text import counted
from sidebench.results.units import format_number, format_ratio, scale_for
from sidebench.ui.charts.figure import Axis, Figure, Floats, Indices, Pane, Series
from sidebench.ui.charts.kinds.lanes import Lanes, arrange, lanes_legend, row_count
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import (
    NOT_LIKE_FOR_LIKE,
    left_out,
    quantity,
    read_out,
    spread_note,
)

_SPREAD = 40  # a bar any smaller beside its neighbours would be a sliver


def valued_rows(subject: Subject) -> list[int]:
    rows = np.asarray(subject.rows, np.intp)
    valued: list[int] = rows[np.isfinite(subject.section.values[rows]).any(axis=1)].tolist()
    return valued


def applies(subject: Subject) -> bool:
    return bool(valued_rows(subject))


def figure(subject: Subject) -> Figure:
    section, rows = subject.section, valued_rows(subject)
    arranged = arrange(subject, rows, _SPREAD)
    cells = {
        (row, column): cell
        for lanes in arranged
        for row, column in zip(lanes.rows.tolist(), lanes.columns.tolist(), strict=True)
        if (cell := section.cell(row, column))
    }
    omissions = left_out(subject, row_count(arranged), len(subject.rows) - len(rows), "a value")
    if valueless := sum(cell.value is None for cell in cells.values()):
        omissions.append(f"No bar for {counted(valueless, 'result')} without a value.")
    notes = spread_note("Error bars", [cell.spread for cell in cells.values() if cell.low is not None])
    if not all(cell.like_for_like for cell in cells.values()):
        notes.insert(0, f"Pale, dashed bars are {NOT_LIKE_FOR_LIKE}.")
    panes = [_pane(section, lanes, cells) for lanes in arranged]
    if len({pane.value for pane in panes}) < len(panes):
        notes.append("Each pane has its own scale.")
    return Figure(panes, lanes_legend(section, arranged), omissions=omissions, notes=notes)


def error_ends(cells: Sequence[Cell | None]) -> tuple[Floats, Floats]:
    ends = np.array([(cell.low, cell.high) if cell else (None, None) for cell in cells], float)
    return ends[:, 0], ends[:, 1]


def _pane(section: Section, lanes: Lanes, cells: dict[tuple[int, int], Cell]) -> Pane:
    row = section.rows[lanes.rows[0]]
    series = [
        _bars(section, column, rows, positions, [cells[index, column] for index in rows.tolist()])
        for column, rows, positions in lanes.by_column()
    ]
    return Pane(
        lanes.title, Axis(categories=lanes.categories), Axis(quantity(row), row.unit, from_zero=True), series
    )


def _bars(section: Section, column: int, rows: Indices, positions: Floats, cells: list[Cell]) -> Series:
    unit = section.rows[rows[0]].unit

    def label(index: int) -> list[str]:
        cell = cells[index]
        if cell.value is None:
            return [cell.status]
        scale = scale_for(section.values[rows[index]].tolist(), unit)
        value = format_number(cell.value / scale.divisor)
        if unit == "s" or scale.unit != unit:  # the caption does not name it
            value += f" {scale.unit}"
        return (
            [value] if cell.ratio is None or column == section.baseline else [value, format_ratio(cell.ratio)]
        )

    low, high = error_ends(cells)
    return Series(
        "bars",
        positions,
        section.values[rows, column],
        section.columns[column].colour,
        keys=(section.columns[column].id,),
        low=low,
        high=high,
        unlike=np.array([not cell.like_for_like for cell in cells]),
        rows=rows,
        label=label,
        describe=lambda index: read_out(section, int(rows[index]), column),
    )
