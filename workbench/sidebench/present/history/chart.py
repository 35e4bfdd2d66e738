"""Benchmarks from run to run, each with its levels, its noise and its steps."""

from collections.abc import Sequence

import numpy as np

from sidebench.analysis.history.model import Benchmark, History, Step
from sidebench.present.charts.axes import suits_log
from sidebench.present.charts.figure import Axis, Figure, LegendEntry, Pane, Series
from sidebench.present.history.wording import amount, place, state, subject
from sidebench.results.text import counted
from sidebench.results.units import format_value

MOST_PANES = 4
_RUNS, _LEVEL = "each run", "level, with twice the noise"
_MOST_LABELS = 8
_SPARK_POINTS = 80
LEGEND = [LegendEntry(_RUNS, _RUNS, "muted", "line"), LegendEntry(_LEVEL, _LEVEL, "accent", "line")]


def history_figure(history: History, benchmarks: Sequence[Benchmark], own: bool = False) -> Figure:
    """With `own`, the runner's share is taken out."""
    axis = Axis(names=[place(point) for point in history.points])
    drawn, left_out = benchmarks[:MOST_PANES], len(benchmarks) - MOST_PANES
    panes = [_pane(history, each, axis, own and each is not history.runner) for each in drawn]
    return Figure(
        panes,
        LEGEND,
        "From run to run" + (", without the runner's share" if own else ""),
        omissions=[f"{counted(left_out, 'more benchmark')} not drawn."] if left_out > 0 else [],
    )


def _pane(history: History, benchmark: Benchmark, axis: Axis, own: bool) -> Pane:
    runs = np.flatnonzero(np.isfinite(benchmark.logs))
    measured = benchmark.values(benchmark.logs)
    values = benchmark.values(benchmark.logs - own * (benchmark.runner_noise + benchmark.runner_level))

    def describe(index: int) -> list[str]:
        run = int(runs[index])
        text = format_value(values[run], benchmark.unit)
        if own:
            text += f" (measured: {format_value(measured[run], benchmark.unit)})"
        return [axis.names[run], text, "", subject(history.points[run])]

    line = Series(
        "line",
        runs.astype(float),
        values[runs],
        "text",
        (_RUNS,),
        symbol="circle",
        faint=True,
        describe=describe,
    )
    arrow = {"lower": "↓ lower is better", "higher": "↑ higher is better", None: ""}[benchmark.better]
    label = ", ".join(filter(None, ["" if benchmark.unit in ("s", "×") else benchmark.unit, arrow]))
    value = Axis(label, benchmark.unit, log=suits_log(values))
    return Pane(benchmark.name, axis, value, [line, *level_marks(history, benchmark, own)])


def level_marks(history: History, benchmark: Benchmark, own: bool = False) -> list[Series]:
    """The level in its band, and a mark on each step. A mark's row is its change's place in the history."""
    runs = np.flatnonzero(np.isfinite(benchmark.logs))
    levels = (benchmark.levels - own * benchmark.runner_level)[runs]
    reach = 2 * (benchmark.noise if own else benchmark.raw_noise)
    low, high = np.sort([benchmark.values(levels - reach), benchmark.values(levels + reach)], axis=0)
    values = benchmark.values(levels)
    marks = [Series("guide", runs.astype(float), values, "accent", (_LEVEL,), low=low, high=high)]
    places = {
        step: number
        for number, change in enumerate(history.changes)
        for step in change.steps
        if step.benchmark is benchmark
        or (change.shared and not own and benchmark.runner_level.any() and runs[0] < step.run <= runs[-1])
    }
    labelled = list(places)[:_MOST_LABELS]

    def marked(steps: list[Step], colour: str) -> Series:
        at = np.searchsorted(runs, [step.until or step.run for step in steps]).clip(max=len(runs) - 1)

        def words(step: Step) -> str:
            whose = "" if step.benchmark is benchmark else "all "
            return whose + ("crept " if step.until else "") + amount(history, step)

        def describe(index: int) -> list[str]:
            step = steps[index]
            point = history.points[step.until or step.run]
            return [words(step), place(point), "", state(history, step), subject(point)]

        return Series(
            "points",
            runs[at].astype(float),
            values[at],
            colour,
            symbol="diamond",
            rows=np.array([places[step] for step in steps]),
            label=lambda index: words(steps[index]) if steps[index] in labelled else "",
            describe=describe,
        )

    for worse in (True, False):
        if steps := [step for step in places if (step.size > 0) == worse]:
            marks.append(marked(steps, "text" if not benchmark.better else "worse" if worse else "better"))
    return marks


def sparkline(benchmark: Benchmark) -> tuple[list[list[float]], list[list[float]]]:
    """The points of its values and of its levels, from 0 to 1 across and downward."""
    runs = np.flatnonzero(np.isfinite(benchmark.logs))
    runs = runs[np.linspace(0, len(runs) - 1, min(len(runs), _SPARK_POINTS)).astype(int)]
    turn = -1 if benchmark.better == "lower" else 1
    values, levels = turn * (benchmark.logs - benchmark.runner_noise)[runs], turn * benchmark.levels[runs]
    reach = max(3 * benchmark.noise, 0.05)  # so that a wobble looks like one
    top, bottom = levels.min() - reach, levels.max() + reach
    across = runs / max(len(benchmark.logs) - 1, 1)
    first, second = (
        np.column_stack([across, ((each - top) / (bottom - top)).clip(0, 1)]) for each in (values, levels)
    )
    return first.round(3).tolist(), second.round(3).tolist()
