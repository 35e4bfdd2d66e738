"""What to time: the rows, the contestants and the effort."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct, structs

from sidebench.analysis.selection import compile_filter
from sidebench.analysis.systems import hardware_of
from sidebench.measure.machine import usable_processors
from sidebench.pinn.options import require_gpu_user
from sidebench.results.errors import SidebenchError
from sidebench.results.model import Run
from sidebench_kernels import suite
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import Benchmark, Operation

_LARGEST_FOR_MANY_STEPS = 1000
GPU_SIZES = (100_000, 1_000_000)
SCORED_POINTS = 10_000
SCORED = {
    "Forward pass": Operation.FORWARD,
    "Residual": Operation.NETWORK_RESIDUAL,
    "Training": Operation.TRAINING,
}
_PLAIN = "plain"
# Saved runs are like for like only where these words are equal: never reword one unless its work changes.
WORK = {
    Operation.WAVE_NUMBER: "complex wave number",
    Operation.DISPLACEMENT: "damped wave in float32",
    Operation.ANALYTIC_RESIDUAL: "closed-form residual in float32",
    Operation.TENSOR_RESIDUAL: "residual of given arrays in float32",
    Operation.MSE: "mean squared error in float32",
    Operation.FORWARD: "forward pass in float32",
    Operation.NETWORK_RESIDUAL: "forward pass and residual in float32",
    Operation.TRAINING: "forward pass, residual, backward pass and Adam in float32",
}


def work_of(benchmark: Benchmark) -> str:
    return WORK[benchmark.operation] + ("" if benchmark.cached else ", targets rebuilt")


def workload(benchmark: Benchmark, shape: Shape) -> str:
    work = work_of(benchmark)
    return f"{shape}: {work}" if benchmark.uses_network else work


def pattern_for(families: Iterable[str]) -> str:
    """The filter that keeps just these."""
    return rf"^({'|'.join(map(re.escape, families))})(/\d+)?$"


def run_name(system: dict[str, str]) -> str:
    """Such as "Numba on Ryzen 7 7700X, 2 threads", from a run's system fields."""
    setup, _, threads = system["Back end"].partition(", ")
    backend = setup.partition(" ")[0]
    title = BACKENDS[backend].title.removesuffix(" CPU") if backend in BACKENDS else backend
    processor, graphics = hardware_of(Run(name="", system=system, measurements=[]))
    name = " on ".join(filter(None, ["Plain Numba" if backend == _PLAIN else title, graphics or processor]))
    return f"{name}, {threads}" if threads else name


class Effort(NamedTuple):
    rounds: int  # a row gives at most one sample a round
    sample_seconds: float  # fast rows are looped to last this long
    row_seconds: float  # slow rows sit out rounds to stay within this
    fewest_samples: int


QUICK = Effort(rounds=10, sample_seconds=0.01, row_seconds=1.0, fewest_samples=3)
FULL = Effort(rounds=30, sample_seconds=0.04, row_seconds=10.0, fewest_samples=6)
SCORE = Effort(rounds=12, sample_seconds=0.02, row_seconds=2.0, fewest_samples=6)

# Rough figures, for telling beforehand how long a timing takes.
_START_SECONDS = 1.5  # for a process, its libraries and its checks
_ROUND_SECONDS = 0.06  # for measuring the peak
SETTLE_SECONDS = 0.1  # between contestants' turns: thread pools spin for a while after their last work
_TUNED_FLOPS_A_CORE, _OTHER_FLOPS, _GPU_FLOPS = 80e9, 25e9, 3e12


class Contestant(Struct, frozen=True):
    """A back end on given hardware. Each gets a process and a run of its own."""

    backend: str
    threads: int | None = None
    device: int | None = None  # None on the CPU
    plain: bool = False  # does the tuned rows' work with the plain kernels

    @property
    def name(self) -> str:
        if self.plain:
            return _PLAIN
        if self.device == 0 and not BACKENDS[self.backend].on_cpu:
            return self.backend
        if self.device is not None:
            return f"{self.backend} on GPU {self.device}"
        if self.threads is None:
            return self.backend
        return f"{self.backend}, {self.threads} {'thread' if self.threads == 1 else 'threads'}"


class Plan(Struct, frozen=True, kw_only=True):
    backends: tuple[str, ...] = ("cpu",)
    threads: tuple[int, ...] = ()  # empty: automatic
    device: int | None = None
    shape: Shape = Shape()
    points: tuple[int, ...] = ()  # empty: the suite's own sizes
    pattern: str = ""  # searched for in each row's name
    quick: bool = False
    score: bool = False  # only the rows of the score
    with_plain: bool = False  # the plain CPU kernels enter as a contestant of their own

    @property
    def effort(self) -> Effort:
        return QUICK if self.quick else SCORE if self.score else FULL

    def contestants(self) -> list[Contestant]:
        found = [Contestant("cpu", plain=True)] if self.with_plain else []
        for backend in self.backends:
            if not BACKENDS[backend].on_cpu or (BACKENDS[backend].on_gpu and self.device is not None):
                found.append(Contestant(backend, device=self.device or 0))
            else:
                found += [Contestant(backend, threads) for threads in self.threads or [None]]
        return list(dict.fromkeys(found))

    def rows(self, contestant: Contestant) -> list[Benchmark]:
        pattern = compile_filter(self.pattern)
        rows = [row for row in self._offered(contestant) if pattern.search(row.name)]
        # A hundred steps at a large size take minutes and say no more than one does.
        limit = min([*self.points, _LARGEST_FOR_MANY_STEPS])
        return [row for row in rows if row.steps == 1 or (row.points or 0) <= limit] or rows

    def names(self) -> list[str]:
        return list(dict.fromkeys(row.name for each in self.contestants() for row in self.rows(each)))

    def estimate(self) -> float:
        """Roughly how many seconds it takes, once compiled."""
        contestants, effort = self.contestants(), self.effort
        turn = _ROUND_SECONDS + (SETTLE_SECONDS if len(contestants) > 1 else 0)
        rows = sum(self._row_seconds(each, row) for each in contestants for row in self.rows(each))
        return rows + len(contestants) * (_START_SECONDS + effort.rounds * turn)

    def _row_seconds(self, contestant: Contestant, row: Benchmark) -> float:
        rate = _OTHER_FLOPS if contestant.device is None else _GPU_FLOPS
        if contestant.backend == "cpu" and row.tuned:
            rate = _TUNED_FLOPS_A_CORE * (contestant.threads or len(usable_processors()))
        effort = self.effort
        sample = max(1.4 * effort.sample_seconds, (row.flops(self.shape) or 0) / rate)
        samples = min(max(effort.row_seconds / sample, effort.fewest_samples), effort.rounds)
        return sample * (samples + 3)  # warming up takes about three more

    def _offered(self, contestant: Contestant) -> list[Benchmark]:
        if self.score:
            sizes = (SCORED_POINTS,) if contestant.device is None else (SCORED_POINTS, *GPU_SIZES)
            scored = [suite.tuned_row(operation, size) for size in sizes for operation in SCORED.values()]
            return [replace(row, tuned=not contestant.plain) for row in scored]
        rows = suite.benchmarks(self.points)
        if self.points or all(each.device is None for each in self.contestants()):
            return rows
        # Beside a GPU the CPU follows as far as it can afford, so that the curves have room to cross.
        larger = [
            replace(row, points=size)
            for row in rows
            for size in GPU_SIZES
            if row.points and row.tuned and row.cached and row.steps == 1
            if contestant.device is not None or not row.uses_network or size < GPU_SIZES[-1]
        ]
        order = [row.family for row in rows]
        return sorted({*rows, *larger}, key=lambda row: (order.index(row.family), row.points))

    def check(self) -> None:
        """Raises if there is nothing to time."""
        if not self.backends:
            raise SidebenchError("choose at least one back end")
        require_gpu_user(self.device, self.backends)
        if self.score and self.points:
            raise SidebenchError(
                f"the score is taken at {SCORED_POINTS:,} points, so it takes no other sizes"
            )
        if not self.names():
            listing = "".join(f"\n  {name}" for name in structs.replace(self, pattern="").names())
            raise SidebenchError(f"the filter '{self.pattern}' matches no benchmark. They are:{listing}")
