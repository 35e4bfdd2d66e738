"""Every ratio on one log scale, or else the changes that the files report themselves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis.comparison import BETTER, SAME, UNKNOWN, VERDICTS, WORSE
from sidebench.present.cells import REPORTED_VERDICTS, UNLIKE, change_text, rounded_ratio
from sidebench.present.charts.figure import Axis, Figure, Floats, Indices, LegendEntry, Pane, Series, Symbol
from sidebench.present.charts.subject import MOST_SEARCHED, Kind, Subject
from sidebench.present.charts.wording import (
    column_legend,
    describe_cell,
    left_out,
    row_categories,
    short_name,
    topic,
)

_OTHER_WORKLOAD = 4  # after the verdicts' own codes
# In the order of drawing, which puts changes on top. The colours are for a lone column.
_MEANINGS: dict[int, tuple[str, Symbol, str]] = {
    UNKNOWN: ("no verdict", "ring", "muted"),
    SAME: ("same", "circle", "faint"),
    _OTHER_WORKLOAD: (UNLIKE, "cross", "muted"),
    BETTER: ("better", "up", "better"),
    WORSE: ("worse", "down", "worse"),
}
_MOST_NAMED = 200
_MOST_REPORTED = 3000  # each takes a cell
_MOST_COLOURED = 20  # more columns share one colour


class _Changes(NamedTuple):
    """Arrays of `rows` × columns, with NaN where there is no ratio."""

    rows: Indices
    ratios: Floats
    meanings: NDArray[np.int8]
    reported: Floats | None = None  # along a third axis: the ends of the interval, and the change of value


def _applies(subject: Subject) -> bool:
    return bool(subject.rated.size or _reported(subject, subject.rows[:MOST_SEARCHED]).rows.size)


def _merit(subject: Subject) -> int:
    """It answers the question "what changed"."""
    view = subject.view
    return 90 if view.only_changes or view.sort.startswith(("ratio", "reported")) else 40


def _figure(subject: Subject) -> Figure:
    section, compared = subject.section, subject.rated.size > 0
    searched = subject.rows if compared else subject.rows[:_MOST_REPORTED]
    changes = _compared(subject) if compared else _reported(subject, searched)
    rows = changes.rows
    columns = np.flatnonzero(np.isfinite(changes.ratios).any(axis=0)).tolist()
    position = Axis("row, in the table's order")
    if rows.size <= _MOST_NAMED:
        position = Axis(categories=row_categories(subject, rows.tolist(), [1] * rows.size))
    series = list(_series(subject, changes, columns, named=position.categories is not None))
    legend = column_legend(section, columns if 1 < len(columns) <= _MOST_COLOURED else [], "points")
    used = {each.keys[0] for each in series}
    if used == {_MEANINGS[UNKNOWN][0]}:  # shapes have nothing to tell apart
        used.clear()
        colour = section.columns[columns[0]].colour if len(columns) == 1 else ""
        series = [replace(each, symbol="circle", colour=colour or each.colour) for each in series]
    legend += [
        LegendEntry(text, text, "text" if legend else colour, symbol=symbol)
        for text, symbol, colour in reversed(_MEANINGS.values())
        if text in used
    ]
    about = topic(section, rows.tolist()) if rows.size <= _MOST_NAMED else section.title
    if not compared:
        title = f"{about}: changes that the file reports"
    elif len(columns) == 1:
        title = f"{short_name(section, columns[0])} against {short_name(section, section.baseline)}"
    else:
        title = f"{about}: every ratio"
    axis = replace(subject.ratio_axis("" if compared else "an earlier run"), log=True)
    lack = "a ratio to the baseline" if compared else "a change"
    notes = [] if compared else ["The verdicts and intervals are the file's own."]
    if compared and any(each.low is not None for each in series):
        notes.append("Error bars: 95% interval of the ratio.")
    subtitle = about if compared and len(columns) == 1 and np.ptp(section.families[rows]) == 0 else ""
    omissions = left_out(subject.rows.size, rows.size, searched.size - rows.size, lack)
    return Figure([Pane("", position, axis, series)], legend, title, subtitle, omissions, notes)


def _compared(subject: Subject) -> _Changes:
    section, rows = subject.section, subject.rated
    ratios = section.ratios[rows]
    ratios[:, section.baseline] = np.nan
    meanings = np.where(section.comparable, section.verdicts, np.int8(_OTHER_WORKLOAD))
    return _Changes(rows, ratios, meanings[rows])


def _reported(subject: Subject, rows: Indices) -> _Changes:
    section = subject.section
    figures = np.full((rows.size, len(section.columns), 3), np.nan)
    meanings = np.zeros(figures.shape[:2], np.int8)
    for column in section.reporting_columns:
        for place, row in enumerate(rows.tolist()):
            cell = subject.cell(row, column)
            if cell and (change := cell.reported) and section.signs[row]:
                figures[place, column] = np.array([change.low, change.high, change.estimate], float)
                meanings[place, column] = VERDICTS.index(REPORTED_VERDICTS.get(change.verdict, "unknown"))
    ratios = np.where(figures > -1, 1 + figures, np.nan) ** section.signs[rows, None, None].astype(float)
    known = np.isfinite(ratios[..., 2] + figures[..., 2]).any(axis=1)
    reported = np.concatenate([np.sort(ratios[..., :2]), figures[..., 2:]], axis=-1)
    return _Changes(rows[known], ratios[known, :, 2], meanings[known], reported[known])


def _series(subject: Subject, changes: _Changes, columns: list[int], named: bool) -> Iterator[Series]:
    """A series for each meaning in each column, or in all of them together if they are very many."""
    groups = [[column] for column in columns] if len(columns) <= _MOST_COLOURED else [columns]
    meanings = np.where(np.isfinite(changes.ratios), changes.meanings, np.int8(-1)).T.copy()
    for meaning in _MEANINGS:
        for order, group in enumerate(groups):
            places = np.flatnonzero(meanings[group] == meaning)
            owners = np.broadcast_to(group[0], places.shape)  # free, for a million marks
            if len(group) > 1:
                members, places = np.divmod(places, changes.rows.size)
                owners = np.array(group)[members]
            if not places.size:
                continue
            offset = ((order + 0.5) / len(groups) - 0.5) * 0.25  # keeps the columns' marks apart
            positions = np.add(places, 0.5 + offset if named else 1.0, dtype=np.float64)
            marks = _marks(subject, changes, places, owners, meaning)
            name = short_name(subject.section, group[0]) if len(group) == 1 else marks.keys[0]
            marks = replace(marks, positions=positions, name=name)
            if len(groups) > 1:
                source = subject.section.columns[group[0]]
                marks = replace(marks, colour=source.colour, keys=(*marks.keys, source.id))
            yield marks if named and len(columns) == 1 else replace(marks, label=None, stem=None)


def _marks(subject: Subject, changes: _Changes, places: Indices, columns: Indices, meaning: int) -> Series:
    rows, ratios = changes.rows[places], changes.ratios[places, columns]
    if changes.reported is None:
        (_, low, high, _), growth = subject.ratios(rows, columns), None
    else:
        low, high, growth = changes.reported[places, columns].T
    text, symbol, colour = _MEANINGS[meaning]

    def label(index: int) -> str:
        if growth is None:
            return rounded_ratio(ratios[index])
        return change_text(float(growth[index]), subject.section.rows[rows[index]].unit)

    return Series(
        "points",
        ratios,
        ratios,
        colour,
        keys=(text,),
        low=low,
        high=high,
        symbol=symbol,
        stem=1,
        rows=rows,
        label=label,
        describe=lambda index: describe_cell(subject, int(rows[index]), int(columns[index])),
    )


KIND = Kind("overview", "Every ratio", order=40, applies=_applies, figure=_figure, merit=_merit, whole=True)
