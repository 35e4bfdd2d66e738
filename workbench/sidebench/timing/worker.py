"""The job that times one contestant, in its own process, one round each time it is told to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from threadpoolctl import ThreadpoolController

from sidebench.timing import events
from sidebench.timing.child import OUT_OF_MEMORY, Channel
from sidebench.timing.load import watch_load
from sidebench.timing.machine import describe_machine
from sidebench.timing.plan import Contestant, Plan
from sidebench.timing.sampler import Sampler
from sidebench_kernels.backends import open_backend
from sidebench_kernels.check import RAGGED_POINTS, check_backend, check_case, require_memory
from sidebench_kernels.engine import Backend
from sidebench_kernels.errors import BackendError, InputError
from sidebench_kernels.suite import Benchmark, Inputs

_LARGEST_CHECK = 4099  # enough to reach the threaded paths, and still quick in float64


def job(request: Any, channel: Channel) -> None:
    plan, contestant = msgspec.convert(request, tuple[Plan, Contestant])
    backend = open_backend(contestant.backend, contestant.threads, contestant.device)
    channel.send(events.Opened(describe_machine(backend.describe())))
    worker = Worker(backend, plan, plan.rows(contestant), channel.send)
    worker.first_round()
    while True:
        worker.later_round(channel.commands.get())


class Worker:
    def __init__(
        self, backend: Backend, plan: Plan, rows: list[Benchmark], send: Callable[[events.Event], None]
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
        for row in range(len(self._rows)):
            self._send(events.Preparing(row, "compiling and checking"))
            with self._failing_alone(row):
                self._prepare(row)
        self._measure_peak()
        self._send(events.RoundEnded())

    def later_round(self, number: int) -> None:
        with self._watching_load():
            for row in [row for row, sampler in self._samplers.items() if sampler.is_due(number)]:
                with self._failing_alone(row):
                    sampler = self._samplers[row]
                    self._send(events.Sampled(row, sampler.sample(), sampler.iterations))
        self._measure_peak()
        self._send(events.RoundEnded())

    def _prepare(self, row: int) -> None:
        benchmark = self._rows[row]
        require_memory(benchmark.points or 0, self._plan.shape)
        inputs = Inputs.of(benchmark, self._plan.shape)
        case = self._backend.case(benchmark, inputs)
        if case is None:
            return
        self._check(benchmark)
        self._send(events.Preparing(row, "warming up"))
        sampler = self._samplers[row] = Sampler(case, benchmark, self._plan.effort)
        with self._watching_load():
            seconds = sampler.first_sample()
        self._send(events.Sampled(row, seconds, sampler.iterations))
        if (transfer := self._backend.transfer_seconds(benchmark, inputs)) is not None:
            self._send(events.Transferred(row, transfer))

    def _check(self, benchmark: Benchmark) -> None:
        backend, shape = self._backend, self._plan.shape
        if benchmark.uses_network:
            self._check_once(benchmark.tuned, lambda: check_backend(backend, shape, benchmark.tuned))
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
            self._send(events.PeakMeasured(flops))

    @contextmanager
    def _watching_load(self) -> Iterator[None]:
        load = watch_load()
        yield
        self._send(events.LoadMeasured(load()))

    @contextmanager
    def _failing_alone(self, row: int) -> Iterator[None]:
        try:
            yield
        except (BackendError, InputError, MemoryError) as error:
            self._samplers.pop(row, None)
            self._send(events.RowFailed(row, OUT_OF_MEMORY if isinstance(error, MemoryError) else str(error)))
