"""Every ratio on one logarithmic axis, or else the changes that the files report themselves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis.comparison import BETTER, SAME, UNKNOWN, WORSE, Section
from sidebench.results.text import counted
from sidebench.results.units import format_percent, format_ratio
from sidebench.ui.charts.figure import (
    RATIO,
    Axis,
    Categories,
    Figure,
    Floats,
    Indices,
    LegendEntry,
    Pane,
    Series,
    Symbol,
)
from sidebench.ui.charts.kinds.subject import PAGE, Subject
from sidebench.ui.charts.kinds.wording import (
    NOT_LIKE_FOR_LIKE,
    Name,
    along_axis,
    baseline_phrase,
    column_legend,
    joined,
    left_out,
    name_of,
    own_parts,
    read_out,
    shared_parts,
)

_UNLIKE = 4  # after the verdicts' own codes
# In the order of drawing, which puts changes on top.
_MEANINGS: dict[int, tuple[str, Symbol]] = {
    UNKNOWN: ("no verdict", "ring"),
    SAME: ("same", "circle"),
    _UNLIKE: (NOT_LIKE_FOR_LIKE, "cross"),
    BETTER: ("better", "up"),
    WORSE: ("worse", "down"),
}
_REPORTED = {"improved": BETTER, "regressed": WORSE, "no change": SAME, "within noise": SAME, None: UNKNOWN}
_MOST_REGROUPED = 60
_MOST_NAMED = 600
_MOST_MEANS = 9  # in the legend of a chart on screen


@dataclass(frozen=True)
class _Changes:
    """Arrays of rows × columns, with NaN where there is no ratio."""

    ratios: Floats
    meanings: NDArray[np.int8]
    ends: Floats | None = None  # low and high along a third axis, where the files report the changes


def applies(subject: Subject) -> bool:
    section = subject.section
    return has_ratios(subject) or any(
        np.isfinite(_reported(section, row, column)[0][0])
        for column in section.reporting_columns
        for row in subject.headlines
    )


def has_ratios(subject: Subject) -> bool:
    return bool(np.isfinite(other_ratios(subject.section)[subject.headlines]).any())


def other_ratios(section: Section) -> Floats:
    """The ratios, less the baseline's with itself."""
    ratios = section.ratios.copy()
    ratios[:, section.baseline] = np.nan
    return ratios


def ratio_axis(against: str) -> Axis:
    return Axis(f"ratio against {against}, higher is better", RATIO, log=True, reference=1)


def figure(subject: Subject) -> Figure:
    """Shows the whole section whatever is selected."""
    subject, section = replace(subject, selected=()), subject.section
    compared = has_ratios(subject)
    changes = _compared_changes(section) if compared else _reported_changes(subject)
    rows = np.asarray(subject.rows)[np.isfinite(changes.ratios[subject.rows]).any(axis=1)]
    rows, title, position = _listed(section, rows)
    columns = np.flatnonzero(np.isfinite(changes.ratios[rows]).any(axis=0)).tolist()
    series = list(_series(section, changes, rows, columns))
    against = baseline_phrase(section) if compared else "an earlier run (reported by the file)"
    legend = column_legend(section, columns, "points")
    if compared and (len(columns) <= _MOST_MEANS or subject.room is PAGE):
        legend = [_with_mean(section, entry, column) for entry, column in zip(legend, columns, strict=True)]
    used = {each.keys[1] for each in series}
    legend += [LegendEntry(text, text, symbol=symbol) for text, symbol in _MEANINGS.values() if text in used]
    return Figure(
        [Pane(title, position, ratio_axis(against), series)],
        legend,
        omissions=left_out(
            subject,
            rows.size,
            len(subject.rows) - rows.size,
            "a ratio to the baseline" if compared else "a change",
        ),
        notes=[] if compared else ["Verdicts, intervals and changes of value in percent are the file's own."],
    )


def _listed(section: Section, rows: Indices) -> tuple[Indices, str, Axis]:
    """The rows in the order of the axis, what their names share, and that axis."""
    few = rows.size <= _MOST_REGROUPED
    names = along_axis(section, rows.tolist()) if few else {}
    order = np.array(list(names), np.intp) if few else rows

    def name(index: int) -> Name:
        return names[order[index]] if few else name_of(section.rows[order[index]])

    shared = shared_parts(map(name, range(rows.size))) if rows.size <= _MOST_NAMED else ()
    categories = Categories(np.arange(rows.size + 1.0), lambda index: own_parts(name(index), shared))
    label = "" if few else f"{counted(rows.size, 'row')}, in the table's order"
    return order, joined(shared), Axis(label, categories=categories)


def _with_mean(section: Section, entry: LegendEntry, index: int) -> LegendEntry:
    column = section.columns[index]
    if column.geomean is None:
        return entry
    return replace(entry, text=f"{entry.text}: mean {format_ratio(column.geomean)} of {column.shared:,}")


def _compared_changes(section: Section) -> _Changes:
    return _Changes(other_ratios(section), np.where(section.comparable, section.verdicts, np.int8(_UNLIKE)))


def _reported_changes(subject: Subject) -> _Changes:
    section = subject.section
    ratios, meanings = np.full((*section.values.shape, 3), np.nan), np.zeros_like(section.verdicts)
    for column in section.reporting_columns:
        for row in subject.rows:
            ratios[row, column], meanings[row, column] = _reported(section, row, column)
    return _Changes(ratios[..., 0], meanings, np.sort(ratios[..., 1:]))


def _reported(section: Section, row: int, column: int) -> tuple[Floats, int]:
    """The file's estimate and the ends of its interval as ratios, and its verdict."""
    cell, better = section.cell(row, column), section.rows[row].better
    if cell is None or cell.reported is None or better is None:
        return np.full(3, np.nan), UNKNOWN
    change = cell.reported
    growth = 1 + np.array([change.estimate, change.low, change.high], float)
    return np.where(growth > 0, growth, np.nan) ** (1 if better == "higher" else -1), _REPORTED[
        change.verdict
    ]


def _series(section: Section, changes: _Changes, rows: Indices, columns: list[int]) -> Iterator[Series]:
    ratios, meanings = changes.ratios[rows], changes.meanings[rows]
    offsets = ((np.arange(len(columns)) + 0.5) / len(columns) - 0.5) * 0.6 + 0.5
    for meaning in _MEANINGS:
        for column, offset in zip(columns, offsets, strict=True):
            places = np.flatnonzero((meanings[:, column] == meaning) & np.isfinite(ratios[:, column]))
            if places.size:
                marks = _marks(section, changes, rows[places], column, meaning, places + offset)
                yield marks if len(columns) == 1 else replace(marks, label=None)


def _marks(
    section: Section, changes: _Changes, rows: Indices, column: int, meaning: int, positions: Floats
) -> Series:
    ratios, (text, symbol) = changes.ratios[rows, column], _MEANINGS[meaning]
    low, high = (None, None) if changes.ends is None else changes.ends[rows, column].T

    def label(index: int) -> list[str]:
        cell = None if changes.ends is None else section.cell(int(rows[index]), column)
        estimate = cell.reported.estimate if cell and cell.reported else None
        return [format_ratio(ratios[index])] + ([] if estimate is None else [f"({format_percent(estimate)})"])

    return Series(
        "points",
        positions,
        ratios,
        section.columns[column].colour,
        keys=(section.columns[column].id, text),
        low=low,
        high=high,
        symbol=symbol,
        stem=1,
        rows=rows,
        label=label,
        describe=lambda index: read_out(section, int(rows[index]), column),
    )
