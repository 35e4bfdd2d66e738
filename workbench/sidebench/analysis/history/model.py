"""What is known of a sequence of runs. A size is the logarithm of a change, and above 0 is worse."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import exp, hypot, sqrt

import numpy as np

from sidebench.analysis.arrays import Floats
from sidebench.analysis.history.sequences import Point
from sidebench.analysis.history.steps import LEAST_RUNS, median
from sidebench.results.model import Direction, Run

_COMPARED = 10  # points on either side of a change


@dataclass(eq=False)
class Step:
    """Or creep, which goes on from `run` to `until`. Runs are indices into the history's points."""

    benchmark: "Benchmark"
    run: int  # the first after the step
    before: float  # the level
    size: float
    margin: float  # half the 95% interval of the size
    earliest: int  # the range of runs that could be the first after it
    latest: int
    until: int | None = None
    remaining: float = 0.0  # of the size, what is still in effect
    undone: int | None = None  # the run by which it was
    recovery: bool = False  # it only undid a regression

    @property
    def ratio(self) -> float:
        return exp(-self.size)


@dataclass(eq=False)
class Benchmark:
    """The arrays have an item per point, NaN in a gap. They hold logarithms, turned so that more is worse."""

    name: str
    unit: str
    better: Direction | None
    logs: Floats
    failure: str = ""  # why the newest run has no value, if it tried
    levels: Floats = field(init=False)
    runner_noise: Floats = field(init=False)
    runner_level: Floats = field(init=False)
    noise: float = 0.0  # the deviation of one run, without the runner's share
    raw_noise: float = 0.0  # with it
    steps: list[Step] = field(default_factory=list)

    def values(self, logs: Floats) -> Floats:
        """In the unit."""
        return np.exp(logs if self.better == "lower" else -logs)

    @cached_property
    def last(self) -> int:
        return int(np.flatnonzero(np.isfinite(self.logs))[-1])

    @cached_property
    def is_current(self) -> bool:
        """False once it has been missing for longer than it ever was."""
        gaps = np.diff(np.flatnonzero(np.isfinite(self.logs)))
        return len(self.logs) - self.last <= max(LEAST_RUNS, int(gaps.max(initial=0)))

    @property
    def present_level(self) -> float:
        return float(self.values(self.levels[self.last : self.last + 1])[0])


@dataclass(eq=False)
class Change:
    """The steps that one commit made in one direction; or creep; or a step of every benchmark."""

    steps: list[Step]  # the largest first
    shared: bool = False
    differences: dict[str, tuple[str, str]] = field(default_factory=dict)  # of the system, before and after

    @property
    def lead(self) -> Step:
        return self.steps[0]

    @property
    def in_effect(self) -> list[Step]:
        return [step for step in self.steps if step.remaining]

    @property
    def weight(self) -> float:
        """Grows with the benchmarks that it still affects, but less than with how much."""
        sizes = [abs(step.remaining) for step in self.in_effect]
        return sum(sizes) / sqrt(len(sizes)) if sizes else 0.0


@dataclass(eq=False)
class History:
    name: str  # its machine or environment, if there are several
    points: list[Point]
    benchmarks: list[Benchmark]
    runner: Benchmark | None  # what they have in common, if they are enough to tell
    changes: list[Change]  # regressions in effect, improvements in effect, then the rest; by weight

    def runs_around(self, change: Change) -> tuple[list[Run], list[Run]]:
        before, after = (
            [run for point in self.points[side] for run in point.runs] for side in _sides(change.lead)
        )
        return before, after

    def step_across(self, benchmark: Benchmark, step: Step) -> Step | None:
        """How it fared across another's step. None if it was not measured on both sides."""
        step = replace(step, benchmark=benchmark)
        own = benchmark.logs - benchmark.runner_noise
        before, after = (own[side][np.isfinite(own[side])] for side in _sides(step))
        if not (before.size and after.size):
            return None
        level, margin = median(before), 2.5 * benchmark.noise * sqrt(1 / before.size + 1 / after.size)
        size, margin = median(after) - level, hypot(margin, step.margin)
        return replace(step, before=level, size=size, margin=margin)


def _sides(step: Step) -> tuple[slice, slice]:
    """The points just before and after it, short of its range and of the benchmark's other steps."""
    if step.until is not None:
        count = max(1, min(_COMPARED, (step.until - step.run) // 8))
        return slice(step.run, step.run + count), slice(step.until + 1 - count, step.until + 1)
    others = [each.run for each in step.benchmark.steps if each.until is None]
    start = max([0, step.earliest - _COMPARED, *(run for run in others if run < step.earliest)])
    stop = min([step.latest + _COMPARED, *(run for run in others if run > step.latest)])
    return slice(start, step.earliest), slice(step.latest, stop)
