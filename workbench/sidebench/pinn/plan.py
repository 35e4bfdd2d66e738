"""What to time: the rows, the contestants and the effort."""

from dataclasses import replace
from typing import NamedTuple

from msgspec import Struct, structs

from sidebench.analysis.selection import compile_filter
from sidebench.pinn.options import require_gpu_user
from sidebench.results.errors import SidebenchError
from sidebench_kernels import suite
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import Benchmark, Operation

_LARGEST_FOR_MANY_STEPS = 1000
_GPU_SIZES = (100_000, 1_000_000)
_TITLES = {
    Operation.WAVE_NUMBER: "Wave number",
    Operation.DISPLACEMENT: "Displacement",
    Operation.FORWARD: "Forward pass",
    Operation.ANALYTIC_RESIDUAL: "Residual of the closed form",
    Operation.TENSOR_RESIDUAL: "Residual of arrays",
    Operation.NETWORK_RESIDUAL: "Residual of the network",
    Operation.MSE: "Mean squared error",
    Operation.TRAINING: "Step",
}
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


def workload(benchmark: Benchmark, shape: Shape) -> str:
    work = WORK[benchmark.operation] + ("" if benchmark.cached else ", targets rebuilt")
    return f"{shape}: {work}" if benchmark.uses_network else work


def title_of(row: Benchmark) -> str:
    """Says what the suite's name does not."""
    parts = [f"{row.steps} steps" if row.steps > 1 else _TITLES[row.operation]]
    if row.operation in (Operation.FORWARD, Operation.TRAINING):
        parts.append("tuned" if row.tuned else "plain")
    if not row.cached:
        parts.append("targets rebuilt")
    return ", ".join(parts)


class Effort(NamedTuple):
    rounds: int  # a row gives at most one sample a round
    sample_seconds: float  # fast rows are looped to last this long
    row_seconds: float  # slow rows sit out rounds to stay within this
    fewest_samples: int


QUICK = Effort(rounds=10, sample_seconds=0.01, row_seconds=1.0, fewest_samples=3)
FULL = Effort(rounds=30, sample_seconds=0.04, row_seconds=10.0, fewest_samples=6)


class Contestant(Struct, frozen=True):
    """A back end on given hardware. Each gets a process and a run of its own."""

    backend: str
    threads: int | None = None
    device: int | None = None  # None on the CPU

    @property
    def name(self) -> str:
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

    @property
    def effort(self) -> Effort:
        return QUICK if self.quick else FULL

    def contestants(self) -> list[Contestant]:
        found = []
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

    def _offered(self, contestant: Contestant) -> list[Benchmark]:
        rows = suite.benchmarks(self.points)
        if self.points or all(each.device is None for each in self.contestants()):
            return rows
        # Beside a GPU the CPU follows as far as it can afford, so that the curves have room to cross.
        larger = [
            replace(row, points=size)
            for row in rows
            for size in _GPU_SIZES
            if row.points and row.tuned and row.cached and row.steps == 1
            if contestant.device is not None or not row.uses_network or size < _GPU_SIZES[-1]
        ]
        order = [row.family for row in rows]
        return sorted({*rows, *larger}, key=lambda row: (order.index(row.family), row.points))

    def check(self) -> None:
        """Raises if there is nothing to time."""
        if not self.backends:
            raise SidebenchError("choose at least one back end")
        require_gpu_user(self.device, self.backends)
        if not self.names():
            listing = "".join(f"\n  {name}" for name in structs.replace(self, pattern="").names())
            raise SidebenchError(f"the filter '{self.pattern}' matches no benchmark. They are:{listing}")
