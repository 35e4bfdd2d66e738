"""Many runs in their order: each row's values, or every row's ratios with their mean."""

from dataclasses import replace
from itertools import chain

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted
from sidebench.results.units import format_ratio
from sidebench.ui.charts.figure import Axis, Categories, Figure, Floats, LegendEntry, Pane, Series
from sidebench.ui.charts.kinds.bars import error_ends
from sidebench.ui.charts.kinds.overview import has_ratios, other_ratios, ratio_axis
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import (
    NOT_LIKE_FOR_LIKE,
    baseline_phrase,
    column_name,
    joined,
    left_out,
    name_of,
    quantity,
    read_out,
    spread_note,
)
from sidebench.ui.charts.ticks import suits_log

_LEAST_RUNS = 4
_EACH_ROW, _MEAN = "each row", "geometric mean"


def applies(subject: Subject) -> bool:
    runs = [run.id for column in subject.section.columns for run in column.runs]
    return len(set(runs)) == len(runs) and bool(_recurring_rows(subject, _LEAST_RUNS))


def figure(subject: Subject) -> Figure:
    section, rows = subject.section, _recurring_rows(subject, 2)
    if len(rows) > subject.room.panes or (len(rows) > 1 and not subject.selected):
        rated = np.array(rows)[np.isfinite(other_ratios(section)[rows]).any(axis=1)].tolist()
        if rated and has_ratios(subject):
            return _ratios(subject, rated)
    drawn = rows[: subject.room.panes]
    panes, spreads = zip(*(_values(section, row) for row in drawn), strict=True)
    omissions = left_out(subject, len(drawn), len(subject.rows) - len(rows), "a value in two runs")
    notes = _unlike_note(section, drawn) + spread_note("Bands", list(chain(*spreads)))
    return Figure(list(panes), omissions=omissions, notes=notes)


def _recurring_rows(subject: Subject, least: int) -> list[int]:
    rows = np.asarray(subject.rows, np.intp)
    recurring: list[int] = rows[np.isfinite(subject.section.values[rows]).sum(axis=1) >= least].tolist()
    return recurring


def _runs_axis(section: Section) -> Axis:
    edges = np.arange(len(section.columns) + 1.0)
    return Axis(categories=Categories(edges, lambda index: (section.columns[index].name,), can_turn=False))


def _unlike_note(section: Section, rows: list[int]) -> list[str]:
    unlike = np.isfinite(section.values[rows]) & ~section.comparable[rows]
    return [f"Crosses are {NOT_LIKE_FOR_LIKE}."] * bool(unlike.any())


def _line(section: Section, row: int, values: Floats) -> Series:
    """It passes over runs that lack the row, and breaks at those in which it failed."""
    columns = np.flatnonzero(section.present[row])
    return Series(
        "line",
        columns.astype(float) + 0.5,
        values[columns],
        symbol="circle",
        unlike=~section.comparable[row, columns],
        rows=np.full(columns.size, row),
        describe=lambda index: read_out(section, row, int(columns[index])),
    )


def _values(section: Section, index: int) -> tuple[Pane, list[str]]:
    row, values = section.rows[index], section.values[index]
    cells = [section.cell(index, column) for column in np.flatnonzero(section.present[index]).tolist()]
    low, high = error_ends(cells)
    line = replace(_line(section, index, values), low=low, high=high)
    axis = Axis(quantity(row), row.unit, suits_log(values))
    spreads = [cell.spread for cell in cells if cell and cell.low is not None]
    return Pane(joined(name_of(row)), _runs_axis(section), axis, [line]), spreads


def _ratios(subject: Subject, rows: list[int]) -> Figure:
    section, drawn = subject.section, rows[: subject.room.marks // 2]
    series = [
        replace(_line(section, row, section.ratios[row]), keys=(_EACH_ROW,), faint=True) for row in drawn
    ]
    legend = [LegendEntry(_EACH_ROW, _EACH_ROW, style="line", faint=True)]
    if not subject.selected:  # the means are those of the whole section
        series.append(_means(section))
        legend.append(LegendEntry(_MEAN, _MEAN, style="line", symbol="diamond"))
    pane = Pane("", _runs_axis(section), ratio_axis(baseline_phrase(section)), series)
    omissions = left_out(subject, len(drawn), len(subject.rows) - len(rows), "a ratio to the baseline")
    counts = {column.shared for column in section.columns}
    notes = ["Each mean is over the rows that its run shares with the baseline."] * (len(counts) > 1)
    return Figure([pane], legend, omissions=omissions, notes=_unlike_note(section, drawn) + notes)


def _means(section: Section) -> Series:
    means = np.array([column.geomean for column in section.columns], float)

    def describe(index: int) -> list[str]:
        column = section.columns[index]
        mean = f"Geometric mean {format_ratio(means[index])} over {counted(column.shared, 'row')}"
        return [column_name(section, index), *(run.date for run in column.runs[:1] if run.date), mean]

    return Series(
        "line",
        np.arange(0.5, means.size, dtype=float),
        means,
        keys=(_MEAN,),
        symbol="diamond",
        describe=describe,
    )
