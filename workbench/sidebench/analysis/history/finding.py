"""From runs to histories: each benchmark's steps, grouped by commit and ranked by what is still in effect."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from sidebench.analysis.arrays import Codes, Floats, distinct
from sidebench.analysis.history.model import Benchmark, Change, History, Step
from sidebench.analysis.history.runner import separate
from sidebench.analysis.history.sequences import Point, RunSequence, sequences_of
from sidebench.analysis.history.steps import LEAST_CHANGE, LEAST_RUNS, Fit, deviation, fit_levels
from sidebench.analysis.table import STATUSES, tabulate
from sidebench.analysis.view import View
from sidebench.results.model import Run

_TAIL = 0.025  # of the odds, left out of a range at either end
_PLAUSIBLE = 0.15  # of a step's best odds, from which it may be another benchmark's step
_UNDONE = 0.25  # of a step; if less is left, that is taken for noise
_INCIDENTAL = ("commit", "branch", "load", "date", "time")

Odds = dict[Step, Floats]  # by run, from the step's earliest to its latest


def find_histories(runs: Sequence[Run], view: View) -> list[History]:
    """Of the view, only the units, directions and names that the user gave matter."""
    histories = (history_of(sequence, _benchmarks(sequence.points, view)) for sequence in sequences_of(runs))
    return [history for history in histories if history.benchmarks]


def _benchmarks(points: list[Point], view: View) -> list[Benchmark]:
    """The headline figures above zero. Re-runs of a commit give their median."""
    table = tabulate([run for point in points for run in point.runs], view.assumptions, view.same)
    columns = np.repeat(np.arange(len(points)), [len(point.runs) for point in points])[table.run]
    # Results of different workloads cannot be compared, so each has a series of its own.
    codes = table.key * len(table.workloads.labels) + table.workloads.codes
    usable = table.headlines & (table.values > 0) & ~table.voids
    entries = np.flatnonzero(usable)[::-1]  # a benchmark is described as it last was
    if not entries.size:
        return []
    newest, rows = distinct(codes[entries])
    logs = np.full((len(newest), len(points)), np.nan)
    cells, medians = _medians_by_cell(
        rows * len(points) + columns[entries], np.log(table.values[entries]) + np.log(table.factors[entries])
    )
    logs.flat[cells] = medians

    failed = (table.statuses == STATUSES.index("failed")) | (table.signs > 0) & (table.values <= 0)
    failures = {
        int(table.key[entry]): table.measurements[entry].message or "it has no value above zero"
        for entry in np.flatnonzero(failed & (columns == len(points) - 1)).tolist()
    }
    benchmarks, names = {}, Counter[str]()
    for entry, row in zip(entries[newest].tolist(), logs, strict=True):
        described, key = table.descriptions[entry], int(table.key[entry])
        name = f"{described.name} ({described.metric})" if described.metric else described.name
        names[name] += 1
        name += f" #{names[name]}" if names[name] > 1 else ""
        row = (row - np.log(table.factors[entry])) * (1 if described.better == "lower" else -1)
        benchmarks[key, entry] = Benchmark(name, described.unit, described.better, row, failures.pop(key, ""))
    return [benchmarks[place] for place in sorted(benchmarks)]


def _medians_by_cell(cells: Codes, values: Floats) -> tuple[Codes, Floats]:
    if np.bincount(cells).max() == 1:  # no re-runs, so nothing to sort
        return cells, values
    order = np.lexsort((values, cells))
    cells, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
    return cells, (values[order[starts + (counts - 1) // 2]] + values[order[starts + counts // 2]]) / 2


def history_of(sequence: RunSequence, benchmarks: list[Benchmark]) -> History:
    points = sequence.points
    if not benchmarks:
        return History(sequence.name, points, [], None, [])
    parts, odds = separate(np.array([each.logs for each in benchmarks])), Odds()
    for each, fit, noise, shared in zip(benchmarks, parts.fits, parts.noise, parts.shared, strict=True):
        _take_fit(each, fit, noise, shared, odds)
    runner = _runner(benchmarks, parts.runner)
    common = runner.steps if runner else []
    for each in benchmarks:
        each.steps = [own for step in each.steps if (own := _beside(step, common, odds))]
    changes = _grouped(odds, [step for each in benchmarks for step in each.steps], len(points))
    changes += [Change([step], shared=True) for step in common]
    for steps in (common, *(each.steps for each in benchmarks)):
        _settle(steps)
    for change in changes:
        change.steps.sort(key=lambda step: (-abs(step.remaining), -abs(step.size)))
        if change.shared or change.lead.until is None:
            change.differences = _differences(points, change.lead)
    changes.sort(key=lambda each: (not each.weight, each.lead.remaining < 0, -each.weight, -each.lead.run))
    return History(sequence.name, points, benchmarks, runner, changes)


def _take_fit(benchmark: Benchmark, fit: Fit, noise: Floats, shared: Floats, odds: Odds) -> None:
    runs = np.flatnonzero(np.isfinite(benchmark.logs))
    benchmark.runner_noise, benchmark.runner_level = noise, shared
    benchmark.levels = np.full(len(shared), np.nan)
    benchmark.levels[runs] = fit.levels + shared[runs]
    residuals = (benchmark.logs - benchmark.levels)[runs]
    benchmark.noise, benchmark.raw_noise = deviation(residuals - noise[runs]), deviation(residuals)
    for shift in fit.shifts:
        run = int(runs[shift.start])
        before = float(benchmark.levels[run if shift.odds is None else runs[shift.start - 1]])
        step = Step(benchmark, run, before, shift.size, 2 * shift.error, run, run)
        benchmark.steps.append(step)
        if shift.odds is None:
            step.until = int(runs[shift.stop])
            continue
        low, high = (shift.first + np.searchsorted(np.cumsum(shift.odds), [_TAIL, 1 - _TAIL])).tolist()
        low, high = min(low, shift.start), max(high, shift.start)
        # A commit in a gap is as likely as the one that ends it.
        step.earliest, step.latest = int(runs[low - 1]) + 1, int(runs[high])
        widths = np.diff(runs[low - 1 : high + 1])
        odds[step] = np.repeat(shift.odds[low - shift.first : high + 1 - shift.first] / widths, widths)


def _runner(benchmarks: list[Benchmark], runner: Floats) -> Benchmark | None:
    known, nothing = np.isfinite(runner), np.zeros(len(runner))
    if not known.any():
        return None
    common = Benchmark(
        "all benchmarks", "×", "higher" if any(each.better for each in benchmarks) else None, runner
    )
    _take_fit(common, fit_levels(runner[known]), nothing, nothing, {})
    return common


def _beside(step: Step, common: list[Step], odds: Odds) -> Step | None:
    """Benchmarks take a new machine differently. Only one that took it much harder has a step of its own."""
    for shared in common:
        if step.until is None is shared.until and shared.earliest - 1 <= step.run <= shared.latest + 1:
            if not step.benchmark.runner_level.any():
                return step if abs(step.size) > 2 * abs(shared.size) else None
            level = step.benchmark.levels[: min(step.run, shared.run)]
            before = level[np.isfinite(level)][-1:].tolist() or [step.before]
            whole = replace(step, before=before[0], size=step.size + shared.size)
            odds[whole] = odds[step]
            return whole if abs(whole.size) > 2 * abs(shared.size) + step.margin + LEAST_CHANGE else None
    return step


def _grouped(odds: Odds, steps: list[Step], runs: int) -> list[Change]:
    """Steps that could be at one commit are put there, and narrow each other's range."""
    creep: dict[object, list[Step]] = defaultdict(list)
    for step in (step for step in steps if step.until is not None):
        creep[step.size > 0, (step.until or 0) >= step.benchmark.last, step.run * 5 // runs].append(step)
    changes = [Change(group) for group in creep.values()]
    for worse in (True, False):
        votes, hopefuls = np.zeros(runs), defaultdict(list)
        free = dict.fromkeys(step for step in steps if step.until is None and (step.size > 0) == worse)
        for step in free:
            votes[step.earliest : step.latest + 1] += odds[step]
            plausible = step.earliest + np.flatnonzero(odds[step] >= _PLAUSIBLE * odds[step].max())
            for run in plausible.tolist():
                hopefuls[run].append(step)
        while free:
            best = int(votes.argmax())
            votes[best] = -np.inf
            # One step for each benchmark.
            group = list({step.benchmark: step for step in hopefuls[best] if step in free}.values())
            for step in group:
                votes[step.earliest : step.latest + 1] -= odds[step]
                del free[step]
            if len(group) > 1:
                first, last = max(step.earliest for step in group), min(step.latest for step in group)
                for step in group:
                    step.run, step.earliest, step.latest = best, first, last
            changes += [Change(group)] if group else []
    return changes


def _settle(steps: list[Step]) -> None:
    """Sets each step against the later ones. An improvement goes first towards undoing regressions."""
    for place, step in enumerate(steps):
        step.remaining = against = step.size
        for earlier in reversed(steps[:place]):
            if earlier.remaining * against >= 0:
                continue
            taken = min(abs(earlier.remaining), abs(against)) * np.sign(against)
            earlier.remaining, against = float(earlier.remaining + taken), float(against - taken)
            if _is_noise(earlier.remaining, earlier):
                earlier.remaining, earlier.undone = 0.0, step.until or step.run
        if step.size < 0 and against != step.size:
            step.recovery = _is_noise(against, step)
            step.remaining = 0.0 if step.recovery else against
    for step in steps:
        if not step.benchmark.is_current:
            step.remaining = 0.0


def _is_noise(size: float, step: Step) -> bool:
    return abs(size) < max(LEAST_CHANGE, min(_UNDONE * abs(step.size), 0.05), step.margin)


def _differences(points: list[Point], step: Step) -> dict[str, tuple[str, str]]:
    """The fields of the system that were steady on both sides, and differ."""
    after = step.latest if step.until is None else step.until
    sides = [
        points[max(0, step.earliest - LEAST_RUNS) : max(step.earliest, 1)],
        points[after : after + LEAST_RUNS],
    ]
    old, new = ([point.runs[0].system for point in side] for side in sides)
    found = {}
    for name in dict.fromkeys(chain(*old, *new)):
        before, later = ({system.get(name, "") for system in side} for side in (old, new))
        if (
            len(before) == len(later) == 1
            and before != later
            and "" not in before | later
            and not name.casefold().startswith(_INCIDENTAL)
        ):
            found[name] = before.pop(), later.pop()
    return found
