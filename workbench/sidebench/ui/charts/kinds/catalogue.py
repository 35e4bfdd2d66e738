"""The kinds of chart, which of them suit a subject, and the captions that they have in common."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted
from sidebench.ui.charts.figure import Figure
from sidebench.ui.charts.kinds import bars, history, overview, samples, scaling, sensors
from sidebench.ui.charts.kinds.curves import numeric_parameters
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import baseline_phrase, joined

_FEW_BARS = 24
_MANY_RUNS = 12
_MOST_LISTED = 6


class Kind(NamedTuple):
    purpose: str
    applies: Callable[[Subject], bool]
    figure: Callable[[Subject], Figure]


KINDS = {
    "bars": Kind("Values side by side", bars.applies, bars.figure),
    "scaling": Kind("Value against a numeric parameter", scaling.applies, scaling.figure),
    "samples": Kind("Every sample", samples.applies, samples.figure),
    "overview": Kind("Every ratio", overview.applies, overview.figure),
    "history": Kind("From run to run", history.applies, history.figure),
    "sensors": Kind("Sensor readings", sensors.applies, sensors.figure),
}


def kinds_for(subject: Subject) -> list[str]:
    """Those that have something to show."""
    return [name for name, kind in KINDS.items() if kind.applies(subject)]


def best_kind(subject: Subject, offered: list[str]) -> str:
    """Bars for a handful of values; else whichever kind shows the most at a glance."""
    section, rows = subject.section, subject.rows
    few = len(rows) <= _FEW_BARS and (len(rows) == 1 or section.present[list(rows)].sum() <= _FEW_BARS)
    if subject.selected and section.present[list(rows)].sum() == 1 and scaling.applies(subject):
        return "scaling"  # a lone bar says no more than its cell
    if subject.selected:
        return "sensors" if "sensors" in offered and not bars.applies(subject) else offered[0]
    if few and len({section.rows[row].unit for row in rows}) <= 2 and not section.reporting_columns:
        return offered[0]
    if "history" in offered and len(section.columns) >= _MANY_RUNS:
        return "history"
    if "overview" in offered:
        return "overview"
    return "scaling" if "scaling" in offered and _mostly_scales(subject) else offered[0]


def _mostly_scales(subject: Subject) -> bool:
    parameter = numeric_parameters(subject)[0]
    return (
        sum(parameter in subject.section.rows[row].parameters for row in subject.rows) > len(subject.rows) / 2
    )


def chart(subject: Subject, kind: str) -> Figure:
    """The figure of a kind that applies, with what it needs to stand alone."""
    section, figure = subject.section, KINDS[kind].figure(subject)
    return replace(
        figure,
        title=_title(subject, figure),
        subtitle=joined([_purpose(kind, figure), _reference(section, kind)]),
        context=[*_narrowing(subject, kind), *_abridged(section.caveats, "caveats"), *_sources(section)],
    )


def _title(subject: Subject, figure: Figure) -> str:
    """The section's, unless only some of its families are left."""
    section, title = subject.section, subject.section.title
    if subject.selected or len(section.rows) < section.total_rows:
        drawn = [each.rows for pane in figure.panes for each in pane.series if each.rows is not None]
        families = list(
            dict.fromkeys(section.rows[row].family for row in np.unique(np.concatenate(drawn)).tolist())
        )
        title = (
            ", ".join(families) if len(families) <= 3 else f"{families[0]} and {len(families) - 1:,} more"
        ) or title
    return figure.title if title in figure.title else joined([title, figure.title])


def _narrowing(subject: Subject, kind: str) -> Iterator[str]:
    rows, total = len(subject.section.rows), subject.section.total_rows
    if 0 < len(subject.selected) < rows and kind != "overview":
        yield f"Drawn for a selection of {len(subject.selected):,} from {counted(rows, 'row')}."
    if rows < total:
        yield f"The filter keeps {rows:,} of {counted(total, 'row')}."


def _purpose(kind: str, figure: Figure) -> str:
    return f"Scaling with {figure.panes[0].position.label}" if kind == "scaling" else KINDS[kind].purpose


def _reference(section: Section, kind: str) -> str:
    if len(section.columns) == 1:
        return joined([section.columns[0].name, section.columns[0].hardware])
    return f"Baseline: {baseline_phrase(section)}" + "; a ratio above 1× is better" * (kind == "bars")


def _sources(section: Section) -> list[str]:
    """Only the files' names: their folders are nobody else's business."""
    names = [PurePath(run.source).name for column in section.columns for run in column.runs if run.source]
    return [f"From {', '.join(_abridged(list(dict.fromkeys(names)), 'files'))}"] if names else []


def _abridged(items: list[str], noun: str) -> list[str]:
    if len(items) <= _MOST_LISTED + 1:
        return items
    return [*items[:_MOST_LISTED], f"and {len(items) - _MOST_LISTED} more {noun}"]
