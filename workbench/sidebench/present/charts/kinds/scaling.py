"""Value against a numeric parameter: a line for each column and each choice of the other parameters."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Row
from sidebench.present.cells import UNLIKE
from sidebench.present.charts.axes import suits_log, unique
from sidebench.present.charts.figure import Axis, Figure, Floats, Indices, LegendEntry, Pane, Series
from sidebench.present.charts.panes import MOST_END_LABELS
from sidebench.present.charts.subject import MOST_MARKS, MOST_PANES, MOST_SEARCHED, Kind, Subject
from sidebench.present.charts.wording import describe_cell, left_out, setting_name, short_name, spread_note
from sidebench.results.model import Measurement
from sidebench.results.names import quantity
from sidebench.results.text import joined

# Besides the parameters, these can make the series or the panes.
RUN, BENCHMARK, NOTHING = "run", "benchmark", "none"
_METRIC = "\0metric"  # no parameter has such a name
_COMMON_TRAITS = {RUN, BENCHMARK, _METRIC}  # every line has these
_MOST_ROWS = 12_000  # that are sorted into curves, one by one
_FEW_LINES = 5
_MOST_BANDED = 1500  # points, each of which takes a cell

Traits = dict[str, str]  # what a line stands for: its run, its benchmark and the other parameters


class _Curve(NamedTuple):
    """Rows that differ only in one numeric parameter."""

    rows: Indices
    positions: Floats  # ascending
    traits: Traits


class _Line(NamedTuple):
    curve: _Curve
    column: int
    axis: Axis
    traits: Traits


def _curves(subject: Subject, most: int = _MOST_ROWS) -> dict[str, list[_Curve]]:
    """Those among `most` related rows, by parameter, the one with the longest curve first."""

    def find() -> dict[str, list[_Curve]]:
        rows = _related(subject)
        start = max(0, int(np.argmax(rows == subject.rows[0])) - most // 2) if rows.size > most else 0
        described = {index: subject.section.rows[index] for index in rows[start : start + most].tolist()}
        names = dict.fromkeys(name for row in described.values() for name in row.parameters)
        found = {name: list(_curves_along(subject, described, name)) for name in names}
        wanted = [
            name for name, curves in found.items() if any(_is_wanted(subject, curve) for curve in curves)
        ]
        wanted.sort(key=lambda name: -max(curve.rows.size for curve in found[name]))
        return {name: found[name] for name in wanted}

    return subject.remembered(("curves", most, *subject.selected), find)


def _related(subject: Subject) -> Indices:
    """The rows of the subject's families, in the table's order."""
    section, order = subject.section, subject.outline.order
    if not section.parameters:
        return order[:0]
    if not subject.selected:
        return subject.rows
    kinds = section.families * 2 + section.folded
    return order[np.isin(kinds, kinds[subject.rows], kind="table")[order]]


def _curves_along(subject: Subject, described: dict[int, Row], parameter: str) -> Iterator[_Curve]:
    members: dict[Hashable, list[tuple[float, int]]] = {}
    for index, row in described.items():
        if parameter in row.parameters and (position := quantity(row.parameters[parameter])) is not None:
            others = frozenset(item for item in row.parameters.items() if item[0] != parameter)
            key = row.family, row.run, row.metric, row.unit, row.better, others
            members.setdefault(key, []).append((position, index))
    for points in (sorted(points) for points in members.values() if len(points) > 1):
        rows, row = np.array([index for _, index in points]), described[points[0][1]]
        if points[0][0] < points[-1][0] and np.isfinite(subject.section.values[rows]).sum(axis=0).max() > 1:
            traits = {RUN: row.run or "", **_traits(row.family, row.parameters, parameter)}
            yield _Curve(rows, np.array([at for at, _ in points]), traits | {_METRIC: row.metric or ""})


def _traits(family: str, parameters: dict[str, str], without: str) -> Traits:
    named = {_trait(key): setting_name(key, value) for key, value in parameters.items() if key != without}
    return {BENCHMARK: family} | named


def _trait(parameter: str) -> str:
    return f"{parameter} (parameter)" if parameter in (RUN, BENCHMARK, NOTHING) else parameter


def _is_wanted(subject: Subject, curve: _Curve) -> bool:
    return not subject.selected or bool(np.isin(curve.rows, subject.rows).any())


def _parameter(subject: Subject) -> str:
    return subject.settings.x if subject.settings.x in _curves(subject) else next(iter(_curves(subject)))


def _applies(subject: Subject) -> bool:
    """The top of a long table nearly always has a curve if the rest has."""
    return bool(_curves(subject, MOST_SEARCHED) or _curves(subject, MOST_SEARCHED * 7))


def _merit(subject: Subject) -> int:
    """Best for one selected row, which it shows among its neighbours, and for a contest over a sweep."""
    if subject.selected:
        return 70 if len(subject.selected) == 1 else 10
    parameter, curves = next(iter(_curves(subject, MOST_SEARCHED).items()), ("", []))
    if sum(curve.rows.size for curve in curves) <= min(subject.rows.size, MOST_SEARCHED) / 2:
        return 10
    if parameter == "depth":  # a language model's context is swept to see how its speed falls off
        return 65
    # The ranking has given the ratios, so the curves add most, as long as they are few.
    section = subject.section
    contest = section.ranking and not section.before_and_after and len(section.columns) <= _FEW_LINES
    return 50 if contest and subject.rows.size <= MOST_SEARCHED else 30


def _choices(subject: Subject) -> dict[str, list[str]]:
    curves = _curves(subject)[_parameter(subject)]
    varying = [name for name in _varying(curve.traits for curve in curves) if name != _METRIC]
    varying = list(dict.fromkeys([RUN, *varying] if len(subject.section.columns) > 1 else varying))
    rows = np.array([curve.rows[0] for curve in curves if _is_wanted(subject, curve)][:MOST_SEARCHED])
    rated = np.isin(np.concatenate([curve.rows for curve in curves]), subject.rated).any()
    return {
        "show": [each for each in subject.can_show(rows) if each != "ratios" or rated],
        "x": list(_curves(subject)),
        "series": varying,
        "panes": [*varying, NOTHING] if varying else [],
    }


def _varying(traits: Iterable[Traits]) -> list[str]:
    every = list(traits)
    names = dict.fromkeys(name for each in every for name in each)
    return [name for name in names if len({each.get(name, "") for each in every}) > 1]


def _lines(subject: Subject, curves: list[_Curve]) -> Iterator[_Line]:
    section, show = subject.section, subject.settings.show
    figures = section.ratios if show == "ratios" else section.values
    for curve in curves:
        rows = subject.plottable(curve.rows[[0, -1]] if show == "throughput" else curve.rows)
        for column in np.flatnonzero(np.isfinite(figures[rows]).any(axis=0)).tolist():
            run = joined([curve.traits[RUN], short_name(section, column) if len(section.columns) > 1 else ""])
            yield _Line(curve, column, subject.value_axis(int(rows[0])), curve.traits | {RUN: run})


def _grouped(lines: Iterable[_Line], traits: Iterable[str]) -> list[list[_Line]]:
    groups: dict[Hashable, list[_Line]] = {}
    names = list(traits)
    for line in lines:
        groups.setdefault((line.axis, *(line.traits.get(name) for name in names)), []).append(line)
    return list(groups.values())


def _panes(subject: Subject, lines: list[_Line]) -> Iterator[list[_Line]]:
    """Unless told otherwise, the columns make the series; or, if there is only one, the other parameters."""
    settings, varying = subject.settings, _varying(line.traits for line in lines)
    if settings.panes:
        yield from _grouped(lines, [settings.panes])
    elif settings.series or len(subject.section.columns) > 1:
        yield from _grouped(lines, (name for name in varying if name != (settings.series or RUN)))
    else:
        bare = [line for line in lines if line.traits.keys() == _COMMON_TRAITS]
        families = _grouped((line for line in lines if line.traits.keys() != _COMMON_TRAITS), [BENCHMARK])
        for group in _grouped(bare, []) + families:
            yield from _divided(group)


def _divided(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Splits a pane's lines until they are few enough to be labelled."""
    varying = _varying(line.traits for line in lines)
    if len(lines) <= MOST_END_LABELS or not varying:
        yield lines
    else:
        for group in _grouped(lines, varying[:1]):
            yield from _divided(group)


def _figure(subject: Subject) -> Figure:
    section, parameter = subject.section, _parameter(subject)
    curves = _curves(subject)[parameter]
    if len(curves) * len(section.columns) > MOST_MARKS:
        curves = [curve for curve in curves if _is_wanted(subject, curve)]
    lines = list(islice(_lines(subject, curves), MOST_MARKS))
    # A pane with a selected row keeps its other lines, for comparison.
    wanted = (
        group for group in _panes(subject, lines) if any(_is_wanted(subject, line.curve) for line in group)
    )
    groups = list(islice(wanted, MOST_PANES))
    drawn = [line for group in groups for line in group]
    banded = sum(line.curve.rows.size for line in drawn) <= _MOST_BANDED
    varying, spreads, panes = _varying(line.traits for line in drawn), list[str](), []
    for group in groups:
        plain = [_series(subject, line, banded, spreads) for line in group]
        own = [*_varying(line.traits for line in group), _METRIC]
        title = _text(group[0].traits, [name for name in varying if name not in own])
        panes.append(_pane(title, parameter, group[0].axis, list(_styled(subject, parameter, group, plain))))
    first = drawn[0].traits if drawn else {}
    shared = [text for name, text in first.items() if name not in [*varying, _METRIC]]
    notes = spread_note("Bands", spreads) if banded else ["Too many points for error bands."]
    if any(each.unlike is not None and each.unlike.any() for pane in panes for each in pane.series):
        notes.insert(0, f"Crosses are {UNLIKE}.")
    if sum(pane.value.log for pane in panes) > len(panes) / 2:  # the others follow, so that they read alike
        panes = [_with_log(pane) for pane in panes]
    named = {each.name: each for pane in panes for each in pane.series if each.name}
    return Figure(
        panes,
        [LegendEntry(name, name, each.colour, "line", dash=each.dash) for name, each in named.items()],
        f"{joined(shared) or section.title} by {parameter}",
        omissions=_omissions(subject, drawn, full=len(groups) == MOST_PANES or len(lines) == MOST_MARKS),
        notes=notes,
    )


def _omissions(subject: Subject, drawn: list[_Line], full: bool) -> list[str]:
    on_curves = np.zeros(len(subject.section.rows), bool)
    for line in drawn:
        on_curves[line.curve.rows] = True
    asked, covered = subject.rows.size, int(on_curves[subject.rows].sum())
    cut = _related(subject).size > _MOST_ROWS
    lack = f"a curve of {subject.settings.show or 'values'} along {_parameter(subject)}"
    omissions = left_out(asked, covered, 0 if full or cut else asked - covered, lack)
    return omissions or ([f"Drawn from the {_MOST_ROWS:,} rows around the selection."] if cut else [])


def _styled(subject: Subject, parameter: str, lines: list[_Line], series: list[Series]) -> Iterator[Series]:
    """Names the lines of a pane by what sets them apart. Colour shows one trait, and dashes any others."""
    settings, columns = subject.settings, subject.section.columns
    own = _varying(line.traits for line in lines)
    by_run = settings.series == RUN or (len(columns) > 1 and not settings.series and settings.panes != RUN)
    variants: dict[str, int] = {}
    for line, plain in zip(lines, series, strict=True):
        if by_run:
            coloured, shade = [RUN], columns[line.column].colour
        else:
            others = [name for name in line.traits if name not in (*_COMMON_TRAITS, settings.panes)]
            coloured = [settings.series] if settings.series else others or [BENCHMARK]
            shade = _colour(subject, parameter, line.traits, coloured)
        dash = variants.setdefault(_text(line.traits, [n for n in own if n not in coloured]), len(variants))
        name = _text(line.traits, own or ([RUN] if by_run else []))
        yield replace(plain, colour=shade, keys=(name,) if name else (), name=name, dash=dash)


def _colour(subject: Subject, parameter: str, traits: Traits, names: list[str]) -> str:
    def name_of(measurement: Measurement) -> str:
        own = _traits(measurement.family, measurement.parameters, parameter)
        return _text(own, names) if parameter in measurement.parameters and own.keys() >= set(names) else ""

    return subject.colour_of(_text(traits, names), (parameter, *names), name_of)


def _text(traits: Traits, names: Sequence[str]) -> str:
    return joined(traits.get(name, "") for name in names)


def _series(subject: Subject, line: _Line, banded: bool, spreads: list[str]) -> Series:
    """It passes over rows that the column lacks, and breaks at those that failed."""
    present = subject.section.present[line.curve.rows, line.column]
    rows = line.curve.rows[present]
    plotted = subject.plotted(rows, line.column, line.axis.unit, banded)
    spreads += plotted.spreads
    return Series(
        "line",
        line.curve.positions[present],
        plotted.values,
        low=plotted.low,
        high=plotted.high,
        symbol="circle",
        unlike=~subject.section.comparable[rows, line.column],
        rows=rows,
        describe=lambda index: describe_cell(subject, int(rows[index]), line.column),
    )


def _pane(title: str, parameter: str, axis: Axis, series: list[Series]) -> Pane:
    positions = unique(np.concatenate([line.positions for line in series]))
    ticks = tuple(positions.tolist()) if positions.size <= 16 else ()
    along = Axis(parameter, log=suits_log(positions, spread=8), ticks=ticks)
    log = suits_log(np.concatenate([line.values for line in series]))
    return Pane(title, along, replace(axis, log=log, from_zero=True), series)


def _with_log(pane: Pane) -> Pane:
    positive = suits_log(np.concatenate([line.values for line in pane.series]), spread=1)
    return replace(pane, value=replace(pane.value, log=positive))


KIND = Kind(
    "scaling",
    "Value against a numeric parameter",
    order=20,
    applies=_applies,
    figure=_figure,
    merit=_merit,
    choices=_choices,
)
