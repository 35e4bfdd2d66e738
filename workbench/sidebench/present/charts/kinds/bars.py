"""Bars from zero, with error bars. Values too far apart for bars are dots on a log scale."""

from dataclasses import replace
from functools import cache

import numpy as np

from sidebench.present.cells import ABSENT, MARKS, UNLIKE
from sidebench.present.charts.axes import suits_log, unique, value_text
from sidebench.present.charts.figure import Figure, Floats, Indices, Pane, Series
from sidebench.present.charts.lanes import Lanes, arrange, lanes_legend, row_count, rows_that_fit
from sidebench.present.charts.subject import MOST_MARKS, Kind, Subject
from sidebench.present.charts.wording import describe_cell, left_out, short_name, spread_note, topic
from sidebench.results.text import counted, joined

_SPREAD = 30  # a bar any smaller beside its neighbours would be a sliver
_FEW = 24
_RATIO_HINT = "a ratio above 1× is better than the baseline"


def _merit(subject: Subject) -> int:
    """Best for a selection, or for a handful of values."""
    section, rows = subject.section, subject.rows
    few = rows.size <= _FEW and (rows.size == 1 or section.present[rows].sum() <= _FEW)
    plain = few and unique(section.unit_codes[rows]).size <= 2 and not section.reporting_columns
    return 60 if subject.selected or plain else 20


def _figure(subject: Subject) -> Figure:
    subject = subject.among_neighbours()
    section, show = subject.section, subject.settings.show
    candidates = subject.rated if show == "ratios" else subject.valued
    fit = rows_that_fit(subject, candidates, MOST_MARKS)
    rows = subject.plottable(fit)
    arranged = arrange(subject, rows)
    spreads: list[str] = []
    panes = [_pane(subject, lanes, spreads) for lanes in arranged]
    lacking = subject.rows.size - candidates.size + fit.size - rows.size
    omissions = left_out(subject.rows.size, row_count(arranged), lacking, show or "a value")
    if valueless := sum(np.isnan(section.values[each.rows, each.columns]).sum() for each in arranged):
        omissions.append(f"No bar for {counted(int(valueless), 'result')} without a value.")
    notes = spread_note("Error bars", spreads)
    if not all(section.comparable[each.rows, each.columns].all() for each in arranged):
        notes.insert(0, f"Pale bars and crosses are {UNLIKE}.")
    title = topic(section, rows.tolist())
    subtitle = _RATIO_HINT if subject.rated.size and show != "ratios" else ""
    return Figure(panes, lanes_legend(subject, arranged), title, subtitle, omissions, notes)


def _pane(subject: Subject, lanes: Lanes, spreads: list[str]) -> Pane:
    series = [_bars(subject, lanes.value.unit, *each, spreads) for each in lanes.by_column()]
    values = np.concatenate([each.values for each in series])
    values = values[values != 0]
    if suits_log(np.abs(values), _SPREAD):
        series = [replace(each, style="points") for each in series]
    log = suits_log(values, _SPREAD)
    return Pane(lanes.title, lanes.position, replace(lanes.value, log=log, from_zero=True), series)


def _bars(subject: Subject, unit: str, column: int, rows: Indices, at: Floats, spreads: list[str]) -> Series:
    section, show = subject.section, subject.settings.show
    plotted = subject.plotted(rows, column, unit)
    spreads += plotted.spreads

    @cache
    def label(index: int) -> str:
        wording, value = subject.wording(int(rows[index])), float(plotted.values[index])
        words = wording.text(column)
        if not words.cell or words.cell.value is None:
            return words.value
        if show:
            text = ABSENT if np.isnan(value) else value_text(value, unit)
        elif unit == "s" or wording.scale.unit != unit:  # the caption does not name it
            text = f"{words.value} {wording.scale.unit}"
        else:
            text = words.value
        if words.interval:  # the samples' own error bars can overlap where the paired test is sure
            judged = joined([words.ratio, MARKS[words.cell.verdict], words.interval], " ")
            return judged if show == "ratios" else f"{text}, {judged}"
        return f"{text} ({words.ratio})" if words.ratio and show != "ratios" else text

    return Series(
        "bars",
        at,
        plotted.values,
        section.columns[column].colour,
        keys=(section.columns[column].id,),
        name=short_name(section, column),
        low=plotted.low,
        high=plotted.high,
        unlike=~section.comparable[rows, column],
        rows=rows,
        label=label,
        describe=lambda index: describe_cell(subject, int(rows[index]), column),
    )


KIND = Kind(
    "bars",
    "Values side by side",
    order=10,
    applies=lambda subject: subject.valued.size > 0,
    figure=_figure,
    merit=_merit,
    choices=lambda subject: {"show": subject.can_show(subject.valued)},
)
