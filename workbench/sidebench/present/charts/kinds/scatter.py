"""One metric against another, with the best trade-offs joined."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidebench.analysis.view import ChartSettings
from sidebench.present.cells import UNLIKE
from sidebench.present.charts.axes import suits_log, value_text
from sidebench.present.charts.figure import Axis, Figure, Floats, Indices, LegendEntry, Pane, Series
from sidebench.present.charts.subject import Kind, Subject
from sidebench.present.charts.wording import (
    column_legend,
    joined,
    name_of,
    own_parts,
    shared_parts,
    topic,
)
from sidebench.results.text import counted

_MOST_ROWS = 2000  # that are paired, one by one
_MOST_COLOURED = 20  # more columns share one colour
_FRONTIER = "best trade-offs"


class _Metric(NamedTuple):
    axis: Axis
    sign: int  # 1 where higher is better, −1 where lower is, 0 where that is unknown
    counts: bool
    rows: dict[Hashable, int]  # by benchmark


def _metrics(subject: Subject) -> dict[str, _Metric]:
    """By name; those that count come first."""
    return subject.remembered("metrics", lambda: _find_metrics(subject))


def _find_metrics(subject: Subject) -> dict[str, _Metric]:
    section, metrics = subject.section, dict[str, _Metric]()
    if not subject.any_measurement("metric"):
        return metrics
    plain = replace(subject, settings=ChartSettings())
    for index in np.flatnonzero(np.isfinite(section.values[:_MOST_ROWS]).any(axis=1)).tolist():
        row = section.rows[index]
        name = row.metric or ("time" if row.unit == "s" else row.unit or "value")
        if name in metrics and metrics[name].axis.unit != row.unit:
            name = f"{name} ({row.unit})"
        if name not in metrics:
            metrics[name] = _Metric(plain.value_axis(index), int(section.signs[index]), row.headline, {})
        metrics[name].rows[row.run, row.family, frozenset(row.parameters.items())] = index
    return dict(sorted(metrics.items(), key=lambda item: not item[1].counts))


def _points(subject: Subject, x: _Metric, y: _Metric) -> tuple[Indices, Indices, Indices]:
    """Each point's row of x, row of y and column."""
    pairs = np.array([(x.rows[key], row) for key, row in y.rows.items() if key in x.rows], np.intp).reshape(
        -1, 2
    )
    places, columns = np.nonzero(np.isfinite(subject.section.values[pairs]).all(axis=1))
    return pairs[places, 0], pairs[places, 1], columns


def _pair(subject: Subject, metrics: dict[str, _Metric]) -> tuple[str, str] | None:
    """As the settings say, or else a gain upward against a cost across."""
    settings = subject.settings
    ups = sorted(
        metrics, key=lambda name: (name != settings.y, not metrics[name].counts, -metrics[name].sign)
    )
    sides = sorted(
        metrics, key=lambda name: (name != settings.x, not metrics[name].counts, metrics[name].sign)
    )
    pairs = [(x, y) for y in ups[:8] for x in sides[:8] if x != y]
    pairs.sort(key=lambda pair: pair[0] != settings.x)
    return next(((x, y) for x, y in pairs if _points(subject, metrics[x], metrics[y])[0].size > 1), None)


def _merit(subject: Subject) -> int:
    """Best for a sweep: one benchmark, run in several ways, that trades one headline metric for another."""
    metrics = _metrics(subject)
    pair = _pair(subject, metrics)
    assert pair
    x, y = metrics[pair[0]], metrics[pair[1]]
    rows = _points(subject, x, y)[1]
    opposed = x.counts and y.counts and x.sign * y.sign < 0
    return 85 if opposed and rows.size >= 3 and np.unique(subject.section.families[rows]).size == 1 else 5


def _figure(subject: Subject) -> Figure:
    section, metrics = subject.section, _metrics(subject)
    pair = _pair(subject, metrics)
    assert pair
    x, y = metrics[pair[0]], metrics[pair[1]]
    x_rows, rows, columns = _points(subject, x, y)
    across, up = section.values[x_rows, columns], section.values[rows, columns]
    unlike = ~(section.comparable[x_rows, columns] & section.comparable[rows, columns])
    described = {row: section.rows[row] for row in np.unique(rows).tolist()}
    shared = shared_parts(map(name_of, described.values()))
    names = {row: joined(own_parts(name_of(each), shared)) for row, each in described.items()}
    used = np.unique(columns).tolist()

    def series(marks: Indices, colour: str, keys: tuple[str, ...]) -> Series:
        def describe(index: int) -> list[str]:
            mark = marks[index]
            return [
                names[rows[mark]] or topic(section, [rows[mark]]),
                section.columns[columns[mark]].name,
                f"{pair[1]}: {value_text(up[mark], y.axis.unit)}",
                f"{pair[0]}: {value_text(across[mark], x.axis.unit)}",
            ]

        def label(index: int) -> str:
            return names[rows[marks[index]]] or section.columns[columns[marks[index]]].name

        points = Series(
            "points", across[marks], up[marks], colour, keys, unlike=unlike[marks], rows=rows[marks]
        )
        return replace(points, label=label, describe=describe)

    if len(used) <= _MOST_COLOURED:
        sources = [(np.flatnonzero(columns == column), section.columns[column]) for column in used]
        marks = [series(own, source.colour, (source.id,)) for own, source in sources]
        legend = column_legend(section, used, "points") if len(described) > 1 or len(used) > 6 else []
    else:
        marks, legend = [series(np.arange(rows.size), "accent", ())], []
    figure = trade_offs(x.axis, y.axis, x.sign, y.sign, marks, legend)
    lacking = sum(np.isfinite(section.values[list(y.rows.values())]).ravel()) - rows.size
    omissions = [f"Leaves out {counted(lacking, 'result')} without {pair[0]}."] if lacking else []
    if len(section.rows) > _MOST_ROWS:
        omissions.append(f"Drawn from the first {_MOST_ROWS:,} rows.")
    return replace(
        figure,
        title=f"{topic(section, described)}: {pair[1]} against {pair[0]}",
        omissions=omissions,
        notes=[f"Crosses are {UNLIKE}."] if unlike.any() else [],
    )


def trade_offs(
    x: Axis, y: Axis, x_sign: int, y_sign: int, marks: list[Series], legend: list[LegendEntry]
) -> Figure:
    across, up = np.concatenate([[each.positions, each.values] for each in marks], axis=1)
    alike = ~np.concatenate([np.zeros(s.values.size, bool) if s.unlike is None else s.unlike for s in marks])
    best = np.flatnonzero(alike)[frontier(across[alike] * x_sign, up[alike] * y_sign)]
    if x_sign and y_sign and best.size > 1:
        best = best[np.argsort(across[best])]
        marks = [Series("guide", across[best], up[best], "muted", (_FRONTIER,), dash=1), *marks]
        legend = [*legend, LegendEntry(_FRONTIER, _FRONTIER, "muted", "guide", dash=1)]
    return Figure([Pane("", replace(x, log=suits_log(across)), replace(y, log=suits_log(up)), marks)], legend)


def frontier(first: Floats, second: Floats) -> Indices:
    """The points that no other equals or beats in both, where higher is better."""
    order = np.lexsort((-second, -first))
    best_before = np.maximum.accumulate(np.concatenate([[-np.inf], second[order]]))[:-1]
    return order[second[order] > best_before]


KIND = Kind(
    "scatter",
    "One metric against another",
    order=70,
    applies=lambda subject: _pair(subject, _metrics(subject)) is not None,
    figure=_figure,
    merit=_merit,
    choices=lambda subject: dict.fromkeys(("x", "y"), tuple(_metrics(subject))),
    whole=True,
)
