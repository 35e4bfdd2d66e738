"""The job that times one contestant in its own process, a round each time it is told to.

It reports events, which name a row by its index in `Plan.rows`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil
from statistics import median
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from threadpoolctl import ThreadpoolController

from sidebench.measure.child import Channel
from sidebench.measure.machine import Load, watch_load
from sidebench.pinn.options import OUT_OF_MEMORY, describe_system, explaining_lack_of_memory
from sidebench.pinn.plan import Contestant, Effort, Plan
from sidebench_kernels.backends import open_backend
from sidebench_kernels.check import RAGGED_POINTS, check_backend, check_case, require_memory
from sidebench_kernels.engine import Backend, Case
from sidebench_kernels.errors import BackendError, InputError
from sidebench_kernels.suite import Benchmark, Inputs, Operation

_LARGEST_CHECK = 4099  # enough to reach the threaded paths, and still quick in float64
# Training restarts from the initial weights this often, long before gradients shrink into denormals.
_MOST_STEPS = 100
_SHORTEST_ITERATION = 1e-10  # under a clock cycle: the loop cannot have run
_GROWTH = 10
_SLOW = 10  # a single iteration of this many samples' length needs no loop


class _Event(Struct, tag=True):
    pass


class Opened(_Event):
    system: dict[str, str]


class Preparing(_Event):
    row: int
    stage: str  # in words


class Sampled(_Event):
    row: int
    seconds: float  # per iteration
    iterations: int


class Transferred(_Event):
    row: int
    seconds: float


class RowFailed(_Event):
    row: int
    reason: str


class PeakMeasured(_Event):
    flops: float


class LoadMeasured(_Event):
    load: Load


class RoundEnded(_Event):
    pass


class Failed(_Event):
    """The process has ended before its last round."""

    reason: str


Event = (
    Opened | Preparing | Sampled | Transferred | RowFailed | PeakMeasured | LoadMeasured | RoundEnded | Failed
)


@explaining_lack_of_memory()
def job(request: Any, channel: Channel) -> None:
    plan, contestant = msgspec.convert(request, tuple[Plan, Contestant])
    backend = open_backend(contestant.backend, contestant.threads, contestant.device)
    channel.send(Opened(describe_system(backend)))
    worker = Worker(backend, plan, plan.rows(contestant), channel.send)
    worker.first_round()
    while True:
        worker.later_round(channel.commands.get())


class Worker:
    def __init__(
        self, backend: Backend, plan: Plan, rows: list[Benchmark], send: Callable[[Event], None]
    ) -> None:
        self._backend = backend
        self._plan = plan
        self._rows = rows
        self._send = send
        self._samplers: dict[int, Sampler] = {}
        self._blas = ThreadpoolController().select(user_api="blas")
        self._faults: dict[object, str] = {}  # by check; empty where it passed

    def first_round(self) -> None:
        """Prepares each row only when its turn comes, so that the first result need not wait for the rest."""
        self._backend.compile(self._rows, self._plan.shape)
        for row in range(len(self._rows)):
            self._send(Preparing(row, "compiling and checking"))
            with self._failing_alone(row):
                self._prepare(row)
        self._measure_peak()
        self._send(RoundEnded())

    def later_round(self, number: int) -> None:
        with self._watching_load():
            for row in [row for row, sampler in self._samplers.items() if sampler.is_due(number)]:
                with self._failing_alone(row):
                    sampler = self._samplers[row]
                    self._send(Sampled(row, sampler.sample(), sampler.iterations))
        self._measure_peak()
        self._send(RoundEnded())

    def _prepare(self, row: int) -> None:
        benchmark = self._rows[row]
        require_memory(benchmark.points or 0, self._plan.shape)
        inputs = Inputs.of(benchmark, self._plan.shape)
        case = self._backend.case(benchmark, inputs)
        if case is None:
            return
        self._check(benchmark)
        self._send(Preparing(row, "warming up"))
        sampler = self._samplers[row] = Sampler(case, benchmark, self._plan.effort)
        with self._watching_load():
            seconds = sampler.first_sample()
        self._send(Sampled(row, seconds, sampler.iterations))
        if (transfer := self._backend.transfer_seconds(benchmark, inputs)) is not None:
            self._send(Transferred(row, transfer))

    def _check(self, benchmark: Benchmark) -> None:
        backend, shape = self._backend, self._plan.shape
        if benchmark.operation is Operation.TRAINING:
            self._check_once(
                benchmark.tuned,
                lambda: check_backend(backend, shape, benchmark.tuned, operations=[benchmark.operation]),
            )
        # Near the row's own size, since back ends choose their path by it, but fitting no tile.
        points = min(max((benchmark.points or 0) + 3, RAGGED_POINTS), _LARGEST_CHECK)
        self._check_once((benchmark.family, points), lambda: check_case(backend, benchmark, shape, points))

    def _check_once(self, key: object, check: Callable[[], None]) -> None:
        if key not in self._faults:
            try:
                # The reference's threads would crawl on a busy machine, and spin on into the first sample.
                with self._blas.limit(limits=1):
                    check()
                self._faults[key] = ""
            except BackendError as error:
                self._faults[key] = f"it failed its check: {error}"
        if self._faults[key]:
            raise BackendError(self._faults[key])

    def _measure_peak(self) -> None:
        wanted = any(self._rows[row].uses_network for row in self._samplers)
        if wanted and (flops := self._backend.peak_flops()):
            self._send(PeakMeasured(flops))

    @contextmanager
    def _watching_load(self) -> Iterator[None]:
        load = watch_load()
        yield
        self._send(LoadMeasured(load()))

    @contextmanager
    def _failing_alone(self, row: int) -> Iterator[None]:
        try:
            yield
        except (BackendError, InputError, MemoryError) as error:
            self._samplers.pop(row, None)
            self._send(RowFailed(row, OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)))


class Sampler:
    """Takes samples of one benchmark: warms it up, sizes its loop, and keeps its work the same."""

    def __init__(self, case: Case, benchmark: Benchmark, effort: Effort) -> None:
        self._case = case
        self._effort = effort
        trains = benchmark.operation is Operation.TRAINING
        self._longest_loop = max(1, _MOST_STEPS // benchmark.steps) if trains else None
        self._samples: list[float] = []
        self.iterations = 1

    def first_sample(self) -> float:
        """Seconds per iteration."""
        cold = self._time(1)  # whatever compiles for this size, or touches fresh memory, does so here
        seconds = self._time(1)
        # A row that is really slow was slow while warming up too.
        if min(cold, seconds) > _SLOW * self._effort.sample_seconds:
            return self._keep(seconds)
        self._size_loop(seconds)
        return self.sample()

    def sample(self) -> float:
        if self.iterations > 1:
            self._time(1)  # other rows have had the caches since the last sample
        return self._keep(self._time(self.iterations) / self.iterations)

    def is_due(self, round_number: int) -> bool:
        """Spreads a slow row's few samples over all the rounds, counted from 1."""
        effort = self._effort
        affordable = int(effort.row_seconds / (median(self._samples) * self.iterations))
        wanted = min(max(affordable, effort.fewest_samples), effort.rounds)
        return len(self._samples) < 1 + (wanted - 1) * (round_number - 1) // (effort.rounds - 1)

    def _size_loop(self, seconds: float) -> None:
        target = self._effort.sample_seconds
        # One interruption can make a short loop look long enough, so it must do so twice.
        while seconds < target or (seconds := self._time(self.iterations)) < target:
            if self.iterations * _SHORTEST_ITERATION > target:
                raise BackendError(
                    "its time does not grow with the loop count, so the work was optimised away"
                )
            wanted = ceil(self.iterations * min(_GROWTH, 1.2 * target / max(seconds, _SHORTEST_ITERATION)))
            loop = min(wanted, self._longest_loop or wanted)
            self.iterations = ceil(wanted / loop) * loop
            seconds = self._time(self.iterations)

    def _time(self, iterations: int) -> float:
        loop = min(iterations, self._longest_loop or iterations)
        seconds = 0.0
        for _ in range(iterations // loop):
            self._case.reset()
            seconds += self._case.run(loop)
        return seconds

    def _keep(self, seconds: float) -> float:
        if not np.isfinite(self._case.output()).all():
            raise BackendError("its result is not finite")
        if not 0 < seconds < np.inf:
            raise BackendError(f"its clock gave {seconds} seconds")
        self._samples.append(seconds)
        return seconds
