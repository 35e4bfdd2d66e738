"""One metric against another, or against price or watts, with the best trade-offs joined."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings
from sidebench.present.cells import UNLIKE
from sidebench.present.charts.axes import suits_log, unique, value_text
from sidebench.present.charts.figure import (
    RATIO,
    Axis,
    Figure,
    Floats,
    Indices,
    LegendEntry,
    Mask,
    Pane,
    Series,
)
from sidebench.present.charts.subject import Kind, Subject
from sidebench.present.charts.wording import (
    column_legend,
    name_of,
    own_parts,
    shared_parts,
    short_name,
    topic,
)
from sidebench.results.text import counted, joined

_MOST_ROWS = 2000  # that are paired, one by one
_MOST_COLOURED = 20  # more columns share one colour
_MOST_TRIED = 8  # metrics, in the search for two that go together
_FRONTIER, _SCORE = "best trade-offs", "score"


class _Metric(NamedTuple):
    """Either some rows, or a figure for each column."""

    name: str
    axis: Axis
    sign: int  # 1 where higher is better, −1 where lower is, 0 where that is unknown
    headline: bool
    rows: dict[Hashable, int]  # by benchmark
    by_column: Floats | None = None

    def values(self, section: Section, benchmarks: list[Hashable]) -> Floats:
        """Benchmarks × columns, or a single line that holds for them all."""
        if self.by_column is not None:
            return self.by_column[None]
        return section.values[[self.rows[key] for key in benchmarks]]


class _Points(NamedTuple):
    x: _Metric
    y: _Metric
    across: Floats
    up: Floats
    columns: Indices
    rows: Indices | None  # None where a point stands for a whole column
    unlike: Mask


def _metrics(subject: Subject) -> dict[str, _Metric]:
    def find() -> dict[str, _Metric]:
        costs = _column_metrics(subject)
        found = [*costs, *_row_metrics(subject)] if costs or subject.has_field("metric") else []
        return {metric.name: metric for metric in found}

    return subject.remembered("metrics", find)


def _column_metrics(subject: Subject) -> list[_Metric]:
    section = subject.section
    prices, watts = np.array([(column.price, column.watts) for column in section.columns], float).T
    metrics = [
        _Metric(name, Axis(f"{name}, lower is better", unit), -1, True, {}, costs)
        for name, unit, costs in (("price", "", prices), ("watts", "W", watts))
        if np.isfinite(costs).sum() > 1
    ]
    if metrics and section.ranking and section.counted.sum() > 1:
        scores = np.full(len(section.columns), np.nan)
        scores[[rank.column for rank in section.ranking]] = [rank.score for rank in section.ranking]
        scores *= {"price": prices, "watt": watts, "": 1}[subject.section.per]  # the ranking divided by these
        reference = section.baseline if np.isfinite(scores[section.baseline]) else int(np.nanargmin(scores))
        axis = Axis(f"performance as a multiple of “{short_name(section, reference)}”", RATIO)
        metrics.append(_Metric(_SCORE, axis, 1, True, {}, scores / scores[reference]))
    return metrics


def _row_metrics(subject: Subject) -> list[_Metric]:
    section, metrics = subject.section, dict[str, _Metric]()
    plain = replace(subject, settings=ChartSettings())
    for index in np.flatnonzero(np.isfinite(section.values[:_MOST_ROWS]).any(axis=1)).tolist():
        row = section.rows[index]
        name = row.metric or ("time" if row.unit == "s" else row.unit or "value")
        if name in metrics and metrics[name].axis.unit != row.unit:
            name = f"{name} ({row.unit})"
        if name not in metrics:
            sign = int(section.signs[index])
            metrics[name] = _Metric(name, plain.value_axis(index), sign, row.headline, {})
        metrics[name].rows[row.run, row.family, frozenset(row.parameters.items())] = index
    return list(metrics.values())


def _paired(subject: Subject, x: _Metric, y: _Metric) -> _Points:
    section = subject.section
    benchmarks = [key for key in y.rows or x.rows if all(key in each.rows for each in (x, y) if each.rows)]
    rows = [[each.rows[key] for key in benchmarks] for each in (x, y) if each.rows]
    across, up = np.broadcast_arrays(x.values(section, benchmarks), y.values(section, benchmarks))
    places, columns = np.nonzero(np.isfinite(across) & np.isfinite(up))
    unlike = np.zeros(places.size, bool)
    for each in rows:
        unlike |= ~section.comparable[each][places, columns]
    owners = np.array(rows[-1], np.intp)[places] if rows else None
    return _Points(x, y, across[places, columns], up[places, columns], columns, owners, unlike)


def _points(subject: Subject) -> _Points | None:
    """Of the metrics that the settings name; by default a gain upward, against a cost across."""
    metrics, settings = _metrics(subject).values(), subject.settings
    cost = settings.x or {"price": "price", "watt": "watts", "": ""}[subject.section.per]
    ups = sorted(
        metrics, key=lambda m: (m.name != settings.y, not m.headline, -m.sign, m.name in ("price", "watts"))
    )
    sides = sorted(metrics, key=lambda m: (m.name != cost, not m.headline, m.sign))
    pairs = [(x, y) for y in ups[:_MOST_TRIED] for x in sides[:_MOST_TRIED] if x is not y]
    pairs.sort(key=lambda pair: pair[0].name != cost)
    return next((points for pair in pairs if (points := _paired(subject, *pair)).up.size > 1), None)


def _one_benchmark(subject: Subject, points: _Points) -> bool:
    return points.rows is None or unique(subject.section.families[points.rows]).size == 1


def _merit(subject: Subject) -> int:
    """Best for a question of cost, and for a sweep that trades one headline metric for another."""
    points = _points(subject)
    assert points
    x, y = points.x, points.y
    if x.by_column is not None:
        return 85 if subject.section.per and not subject.selected else 5
    opposed = x.headline and y.headline and x.sign * y.sign < 0
    return 85 if opposed and points.up.size >= 3 and _one_benchmark(subject, points) else 5


def _figure(subject: Subject) -> Figure:
    section, points = subject.section, _points(subject)
    assert points
    x, y, used = points.x, points.y, unique(points.columns).tolist()
    rows = [] if points.rows is None else unique(points.rows).tolist()
    shared = shared_parts(name_of(section.rows[row]) for row in rows)
    names = {row: joined(own_parts(name_of(section.rows[row]), shared)) for row in rows}
    if len(used) <= _MOST_COLOURED:
        series = [_series(subject, points, np.flatnonzero(points.columns == each), names) for each in used]
    else:
        together = _series(subject, points, np.arange(points.up.size), names)
        series = [replace(together, colour="accent", keys=(), name="")]
    # With a point for each column, the points' labels name the columns.
    legend = column_legend(section, used if len(rows) > 1 and len(used) <= _MOST_COLOURED else [], "points")
    alike = np.flatnonzero(~points.unlike)
    best = alike[_frontier(points.across[alike] * x.sign, points.up[alike] * y.sign)]
    # Different benchmarks in different runs are no alternatives to each other.
    if x.sign and y.sign and best.size > 1 and (len(used) == 1 or _one_benchmark(subject, points)):
        best = best[np.argsort(points.across[best])]
        series.insert(0, Series("guide", points.across[best], points.up[best], "muted", (_FRONTIER,), dash=1))
        legend.append(LegendEntry(_FRONTIER, _FRONTIER, "muted", "guide", dash=1))
    # Seen from zero, the steeper point gives more for its cost.
    from_zero = x.by_column is not None
    across = replace(x.axis, log=suits_log(points.across), from_zero=from_zero)
    up = replace(y.axis, log=suits_log(points.up), from_zero=from_zero)
    gain = "performance" if y.name == _SCORE and y.by_column is not None else y.name
    return Figure(
        [Pane("", across, up, series)],
        legend,
        f"{topic(section, rows) if rows else section.title}: {gain} against {x.name}",
        omissions=_omissions(subject, points),
        notes=[f"Crosses are {UNLIKE}."] if points.unlike.any() else [],
    )


def _omissions(subject: Subject, points: _Points) -> list[str]:
    section, x, y = subject.section, points.x, points.y
    known = np.isfinite(section.values[list(y.rows.values())]).sum() if y.rows else len(section.columns)
    omissions = []
    if (lacking := known - points.up.size) > 0:
        omissions.append(f"Leaves out {counted(lacking, 'result')} without both {y.name} and {x.name}.")
    if points.rows is not None and len(section.rows) > _MOST_ROWS:
        omissions.append(f"Drawn from the first {_MOST_ROWS:,} rows.")
    return omissions


def _series(subject: Subject, points: _Points, marks: Indices, names: dict[int, str]) -> Series:
    section, columns = subject.section, points.columns[marks]
    rows = None if points.rows is None else points.rows[marks]
    across, up = points.across[marks], points.up[marks]

    def name(index: int) -> str:
        return "" if rows is None else names[rows[index]]

    def describe(index: int) -> list[str]:
        return [
            name(index) or section.title,
            section.columns[columns[index]].name,
            f"{points.y.name}: {value_text(up[index], points.y.axis.unit)}",
            f"{points.x.name}: {value_text(across[index], points.x.axis.unit)}",
        ]

    return Series(
        "points",
        across,
        up,
        section.columns[columns[0]].colour,
        keys=(section.columns[columns[0]].id,),
        name=short_name(section, columns[0]),
        unlike=points.unlike[marks],
        rows=rows,
        label=lambda index: name(index) or short_name(section, columns[index]),
        describe=describe,
    )


def _frontier(first: Floats, second: Floats) -> Indices:
    """The points that no other beats in one without losing in the other, where higher is better."""
    order = np.lexsort((-second, -first))
    best_before = np.maximum.accumulate(np.concatenate([[-np.inf], second[order]]))[:-1]
    return order.compress(second[order] > best_before)


KIND = Kind(
    "scatter",
    "One metric against another",
    order=70,
    applies=lambda subject: _points(subject) is not None,
    figure=_figure,
    merit=_merit,
    choices=lambda subject: dict.fromkeys(("x", "y"), tuple(_metrics(subject))),
    whole=True,
)
