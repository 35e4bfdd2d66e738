"""Finds the kinds of chart, chooses among them, and does for their figures what they have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import PureWindowsPath
from pkgutil import iter_modules
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import View
from sidebench.present.charts import kinds
from sidebench.present.charts.figure import Axis, Figure, Pane
from sidebench.present.charts.subject import Kind, Subject
from sidebench.results.text import counted, joined

_MOST_LISTED = 6
_CHOSEN = ("x", "y", "series", "panes", "show")  # the settings whose values depend on the data

_FOUND: list[Kind] = [import_module(f"{kinds.__name__}.{m.name}").KIND for m in iter_modules(kinds.__path__)]
KINDS = {kind.name: kind for kind in sorted(_FOUND, key=lambda kind: kind.order)}


class Chart(NamedTuple):
    kind: Kind
    subject: Subject  # with only the selection and the settings that the kind could use
    choices: Mapping[str, Sequence[str]]
    figure: Figure


def subject_of(section: Section, view: View) -> Subject:
    """With the settings that the view holds for the section's runs."""
    return Subject(section, view, view.chart_for(run_ids(section)))


def run_ids(section: Section) -> list[str]:
    return list(dict.fromkeys(run.id for column in section.columns for run in column.runs))


def offered_kinds(subject: Subject) -> list[str]:
    whole = _unselected(subject)
    return [name for name, kind in KINDS.items() if kind.applies(whole) and kind.merit(whole)]


def chart(subject: Subject) -> Chart | None:
    """Of the kind that the settings name, if it applies, or else of the one that answers best."""
    whole = _unselected(subject)
    kind = KINDS.get(subject.settings.kind)
    if not (kind and (kind.applies(subject) or kind.applies(whole))):
        kind = _best_kind(subject) or _best_kind(whole)
    if kind is None:
        return None
    unmet = not kind.whole and not kind.applies(subject)
    subject = whole if kind.whole or unmet else subject
    choices = kind.choices(subject)
    for name in _CHOSEN:
        if getattr(subject.settings, name) not in ("", *choices.get(name, ())):
            subject = replace(subject, settings=subject.settings.changed(**{name: ""}))
    figure = _finished(subject, kind.figure(subject))
    if unmet:
        figure = replace(figure, omissions=["The selection has nothing for this chart.", *figure.omissions])
    return Chart(kind, subject, choices, figure)


def _unselected(subject: Subject) -> Subject:
    return replace(subject, selected=()) if subject.selected else subject


def _best_kind(subject: Subject) -> Kind | None:
    whole = _unselected(subject)
    usable = [kind for kind in KINDS.values() if kind.applies(whole if kind.whole else subject)]
    return max(usable, key=lambda kind: kind.merit(subject), default=None)


def _finished(subject: Subject, figure: Figure) -> Figure:
    section, settings = subject.section, subject.settings
    logs = {pane.value.label for pane in figure.panes if pane.value.log and settings.shared_axes}
    panes = [
        scaled(pane, settings.x_scale, settings.scale or ("log" if pane.value.label in logs else ""))
        for pane in figure.panes
    ]
    lone = joined([section.columns[0].name, section.columns[0].hardware]) if len(section.columns) == 1 else ""
    omissions = figure.omissions.copy()
    if lost := sum(map(_not_positive, panes)):
        omissions.append(f"A log scale has no place for {counted(lost, 'value')} of zero or less.")
    return replace(
        figure,
        panes=panes,
        subtitle=joined([figure.subtitle, "" if lone in figure.title else lone]),
        answer=("", "")
        if subject.selected or not section.ranking or not figure.ranks
        else (section.answer, section.basis),
        omissions=omissions,
        context=[
            *_narrowing(subject),
            *(_hardware(section) if len(section.columns) > 1 else []),
            *_abridged(section.caveats, "caveats"),
            *_sources(section),
        ],
        row_names=section.names,
        shared_axes=settings.shared_axes,
    )


def scaled(pane: Pane, x_scale: str, scale: str) -> Pane:
    def with_scale(axis: Axis, wanted: str) -> Axis:
        return replace(axis, log=wanted == "log") if wanted and not (axis.categories or axis.names) else axis

    position, value = with_scale(pane.position, x_scale), with_scale(pane.value, scale)
    # A bar's length means nothing on a log scale.
    series = [replace(s, style="points") if s.style == "bars" and value.log else s for s in pane.series]
    return Pane(pane.title, position, value, series)


def _not_positive(pane: Pane) -> int:
    marks = [each for each in pane.series if each.style != "guide"]
    lost = [each.values <= 0 for each in marks if pane.value.log]
    lost += [each.positions <= 0 for each in marks if pane.position.log]
    return int(sum(map(np.count_nonzero, lost)))


def _narrowing(subject: Subject) -> Iterator[str]:
    rows, total = len(subject.section.rows), subject.section.total_rows
    if 0 < len(subject.selected) < rows:
        yield f"Drawn for a selection of {len(subject.selected):,} from {counted(rows, 'row')}."
    if rows < total:
        yield f"The filter keeps {rows:,} of {counted(total, 'row')}."


def _hardware(section: Section) -> list[str]:
    machines: dict[str, list[str]] = {}
    for column in section.columns:
        machines.setdefault(column.hardware or column.detail, []).append(column.short)
    lines = [
        f"{', '.join(_abridged(names, 'runs'))}: {machine}" for machine, names in machines.items() if machine
    ]
    return _abridged(lines, "machines")


def _sources(section: Section) -> list[str]:
    """Only the files' names: their folders are nobody else's business."""
    sources = dict.fromkeys(run.source for column in section.columns for run in column.runs if run.source)
    names = list(dict.fromkeys(PureWindowsPath(source).name for source in sources))
    return [f"From {', '.join(_abridged(names, 'files'))}"] if names else []


def _abridged(items: list[str], noun: str) -> list[str]:
    if len(items) <= _MOST_LISTED + 1:
        return items
    return [*items[:_MOST_LISTED], f"and {len(items) - _MOST_LISTED} more {noun}"]
