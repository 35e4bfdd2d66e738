"""Value against a numeric parameter: a line for each column and each choice of the other parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from sidebench.analysis.comparison import Cell, Section
from sidebench.analysis.palette import colour
from sidebench.ui.charts.figure import Axis, Figure, Floats, LegendEntry, Pane, Series, Symbol
from sidebench.ui.charts.kinds.bars import error_ends
from sidebench.ui.charts.kinds.curves import Curve, curves, numeric_parameters
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import (
    NOT_LIKE_FOR_LIKE,
    Name,
    column_legend,
    joined,
    left_out,
    name_of,
    own_parts,
    quantity,
    read_out,
    shared_parts,
    spread_note,
)
from sidebench.ui.charts.ticks import suits_log

_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "up", "diamond", "down", "plus")
_MOST_COLOURED = 10  # curves of a single column in one pane
_MOST_DASHED = 6  # lines of several columns in one pane
_MOST_SEARCHED = 200  # curves searched for a throughput


@dataclass(frozen=True)
class _Bundle:
    """A curve's line in each column."""

    name: Name
    axis: Axis
    lines: dict[int, Series]
    spreads: list[str]


def applies(subject: Subject) -> bool:
    return bool(numeric_parameters(subject))


def has_throughput(subject: Subject, parameter: str) -> bool:
    runs = (run for column in subject.section.columns for run in column.runs)
    return any(each.throughput for run in runs for each in run.measurements) and any(
        _rate_unit(subject.section, curve) for curve in islice(curves(subject, parameter), _MOST_SEARCHED)
    )


def figure(subject: Subject) -> Figure:
    section, parameter = subject.section, subject.parameter or numeric_parameters(subject)[0]
    most_panes = subject.room.panes * 3 // 2  # lines need less width than names do
    wanted = (
        each for each in curves(subject, parameter) if not subject.throughput or _rate_unit(section, each)
    )
    found = list(islice(wanted, max(most_panes, _MOST_COLOURED) + 1))
    columns = np.flatnonzero(np.isfinite(section.values[np.concatenate([c.rows for c in found])]).any(axis=0))
    overlaid = len(found) * columns.size <= (_MOST_COLOURED if columns.size == 1 else _MOST_DASHED)
    drawn = found if overlaid else found[: max(1, min(most_panes, subject.room.panes * 8 // columns.size))]
    banded = sum(curve.rows.size for curve in drawn) * columns.size <= subject.room.marks * 5
    bundles = [_bundle(subject, curve, parameter, banded) for curve in drawn]
    legend = column_legend(section, columns.tolist(), "line")
    if overlaid and len(bundles) > 1:
        groups, legend = _overlay(bundles, legend)
    else:
        groups = [[bundle] for bundle in bundles]
    shared = shared_parts(bundle.name for bundle in bundles) if len(groups) > 1 else ()
    notes = spread_note("Bands", [spread for bundle in bundles for spread in bundle.spreads])
    if any(line.unlike is not None and line.unlike.any() for each in bundles for line in each.lines.values()):
        notes.insert(0, f"Crosses are {NOT_LIKE_FOR_LIKE}.")
    covered = len(set(subject.rows).intersection(chain.from_iterable(curve.rows.tolist() for curve in drawn)))
    lacking = len(subject.rows) - covered if len(drawn) == len(found) else 0
    lack = f"a curve of throughput along {parameter}" if subject.throughput else f"a curve along {parameter}"
    omissions = left_out(subject, covered, lacking, lack) + ["Too many points for error bands."] * (
        not banded
    )
    panes = [_pane(group, parameter, shared) for group in groups]
    return Figure(panes, legend, title=joined(shared), omissions=omissions, notes=notes)


def _rate_unit(section: Section, curve: Curve) -> str:
    """The unit of the first throughput that its first and last rows report, if any."""
    cells = (
        section.cell(int(row), column)
        for row in curve.rows[[0, -1]]
        for column in range(len(section.columns))
    )
    return next((cell.throughput[0].unit for cell in cells if cell and cell.throughput), "")


def _bundle(subject: Subject, curve: Curve, parameter: str, banded: bool) -> _Bundle:
    section, row = subject.section, subject.section.rows[curve.rows[0]]
    rate_unit = _rate_unit(section, curve) if subject.throughput else ""
    axis = Axis(f"{rate_unit}, higher is better", rate_unit) if rate_unit else Axis(quantity(row), row.unit)
    lines, spreads = {}, []
    for column in np.flatnonzero(np.isfinite(section.values[curve.rows]).any(axis=0)).tolist():
        line = _line(section, curve, column)
        assert line.rows is not None
        cells = [section.cell(index, column) for index in line.rows.tolist()] if banded or rate_unit else []
        if banded:
            low, high = error_ends(cells)
            line = replace(line, low=low, high=high)
            spreads += [cell.spread for cell in cells if cell and cell.low is not None]
        lines[column] = _as_throughput(line, cells, rate_unit) if rate_unit else line
    return _Bundle(name_of(row, without=parameter), axis, lines, spreads)


def _line(section: Section, curve: Curve, column: int) -> Series:
    """It passes over rows that the column lacks, and breaks at those that failed."""
    present = section.present[curve.rows, column]
    rows = curve.rows[present]
    return Series(
        "line",
        curve.positions[present],
        section.values[rows, column],
        section.columns[column].colour,
        keys=(section.columns[column].id,),
        symbol="circle",
        unlike=~section.comparable[rows, column],
        rows=rows,
        describe=lambda index: read_out(section, int(rows[index]), column),
    )


def _as_throughput(line: Series, cells: Sequence[Cell | None], unit: str) -> Series:
    rates = np.array([next(_rates(cell, unit), np.nan) for cell in cells])

    def rate_at(times: Floats | None) -> Floats | None:
        return None if times is None else rates * line.values / np.where(times > 0, times, np.nan)

    return replace(line, values=rates, low=rate_at(line.high), high=rate_at(line.low))


def _rates(cell: Cell | None, unit: str) -> Iterator[float]:
    return (rate.value for rate in (cell.throughput if cell else []) if rate.unit == unit)


def _overlay(
    bundles: list[_Bundle], columns: list[LegendEntry]
) -> tuple[list[list[_Bundle]], list[LegendEntry]]:
    """Puts curves of one quantity in one pane. Colour tells them apart, unless it stands for the columns."""
    shared = shared_parts(bundle.name for bundle in bundles)
    groups: dict[Axis, list[_Bundle]] = {}
    legend = columns if len(columns) > 1 else []
    for index, bundle in enumerate(bundles):
        text, symbol = joined(own_parts(bundle.name, shared)), _SYMBOLS[index % len(_SYMBOLS)]
        shade, dash = ("", index) if len(columns) > 1 else (colour(index), 0)
        legend.append(LegendEntry(text, text, shade, "line", symbol, dash))
        lines = {
            column: replace(
                line, colour=shade or line.colour, keys=(*line.keys, text), symbol=symbol, dash=dash
            )
            for column, line in bundle.lines.items()
        }
        groups.setdefault(bundle.axis, []).append(replace(bundle, lines=lines))
    return list(groups.values()), legend


def _pane(bundles: list[_Bundle], parameter: str, shared: Name) -> Pane:
    series = [line for bundle in bundles for line in bundle.lines.values()]
    positions = np.unique(np.concatenate([line.positions for line in series]))
    log = suits_log(np.concatenate([line.values for line in series]))
    ticks = tuple(positions.tolist()) if positions.size <= 16 else ()
    title = joined(own_parts(shared_parts(bundle.name for bundle in bundles), shared))
    along = Axis(parameter, log=suits_log(positions, spread=8), ticks=ticks)
    return Pane(title, along, replace(bundles[0].axis, log=log, from_zero=not log), series)
