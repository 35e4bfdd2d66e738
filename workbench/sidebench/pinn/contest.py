"""Times a plan: the contestants' processes take turns, and a tally collects their events into runs.

A process apiece keeps their thread pools and libraries apart, and a crash ends only its own run. The runs are
whole at any moment, so that nothing measured is lost.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from statistics import median
from typing import Any

import msgspec
from msgspec.structs import replace

from sidebench.measure.child import Child, ProcessError
from sidebench.measure.machine import Load, timestamp
from sidebench.measure.rounds import balanced_orders, count_outliers, drift, median_interval
from sidebench.pinn import worker
from sidebench.pinn.options import start_job
from sidebench.pinn.plan import SETTLE_SECONDS, Contestant, Plan, run_name, workload
from sidebench.pinn.score import PEAK, score_fields
from sidebench.results.model import Measurement, Run, Throughput
from sidebench.results.names import split_name
from sidebench.results.units import format_number, format_percent
from sidebench_kernels.backends import why_untimeable
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import Benchmark

_JOB = "sidebench.pinn.worker:job"
_FIRST_ROUND_SHARE = 0.35  # of the progress bar: that round also compiles, checks and warms up
SHARE_OF_PEAK = "Share of peak"


class Contest:
    """Read through `messages` and killed like a Child. Raises at once if the plan cannot be timed."""

    def __init__(self, plan: Plan) -> None:
        plan.check()
        for backend in plan.backends:
            if reason := why_untimeable(backend):
                raise BackendError(f"cannot time {backend}: {reason}")
        self._plan = plan
        self._killed = threading.Event()
        self._children: dict[Contestant, Child] = {}
        self._streams: dict[Contestant, Iterator[Any]] = {}

    def messages(self) -> Generator[tuple[Contestant, worker.Event]]:
        remaining = self._plan.contestants()
        # The first round compiles, in the order that was asked for.
        orders = chain([tuple(remaining)], balanced_orders(tuple(remaining)))
        try:
            for number, order in zip(range(1, self._plan.effort.rounds + 1), orders, strict=False):
                for contestant in [each for each in order if each in remaining]:
                    if self._killed.wait(SETTLE_SECONDS if len(remaining) > 1 and self._children else 0):
                        return
                    try:
                        yield from ((contestant, event) for event in self._round(contestant, number))
                    except (BackendError, ProcessError) as error:
                        remaining.remove(contestant)
                        yield contestant, worker.Failed(str(error))
        finally:
            self.kill()
            for child in self._children.values():
                child.close()

    def kill(self) -> None:
        self._killed.set()
        for child in list(self._children.values()):
            child.kill()

    def _round(self, contestant: Contestant, number: int) -> Iterator[worker.Event]:
        if contestant in self._children:
            self._children[contestant].send(number)
        else:
            self._children[contestant] = start_job(_JOB, (self._plan, contestant))
            self._streams[contestant] = self._children[contestant].messages()
        if self._killed.is_set():  # perhaps before `kill` could see this child
            return
        for message in self._streams[contestant]:
            event: worker.Event = msgspec.convert(message, worker.Event)
            yield event
            if isinstance(event, worker.RoundEnded):
                return


class ContestantTally:
    """One contestant's results so far."""

    def __init__(self, plan: Plan, contestant: Contestant) -> None:
        self.rows = plan.rows(contestant)
        self.name = contestant.name
        self.rounds = 0
        self.failure = ""
        self.peak = 0.0
        self._plan = plan
        self._waits_for_threads = (
            contestant.backend != "cpu" and contestant.device is None and contestant.threads != 1
        )
        self._date = timestamp()
        self._load_average = os.getloadavg()[0] if hasattr(os, "getloadavg") else None  # Windows has none
        self._system: dict[str, str] = {}
        self._position = 0
        self._samples: defaultdict[int, list[float]] = defaultdict(list)
        self._iterations: dict[int, int] = {}
        self._transfers: dict[int, float] = {}
        self._faults: dict[int, str] = {}
        self._load = Load()

    def add(self, event: worker.Event) -> None:
        match event:
            case worker.Opened(system):
                self._system = system
            case worker.Preparing(row):
                self._position = row
            case worker.Sampled(row, seconds, iterations):
                self._position = row
                self._samples[row].append(seconds)
                self._iterations[row] = iterations
            case worker.Transferred(row, seconds):
                self._transfers[row] = seconds
            case worker.RowFailed(row, reason):
                self._faults[row] = reason
            case worker.PeakMeasured(flops):
                self.peak = max(flops, self.peak)
            case worker.RoundEnded():
                self.rounds += 1
                self._position = 0
            case worker.LoadMeasured(load):
                self._load += load
            case worker.Failed(reason):
                self.failure = reason

    @property
    def progress(self) -> float:
        done = self.rounds + self._position / max(len(self.rows), 1)
        later = max(done - 1, 0) / (self._plan.effort.rounds - 1)
        return 1.0 if self.failure else _FIRST_ROUND_SHARE * min(done, 1) + (1 - _FIRST_ROUND_SHARE) * later

    def failures(self) -> list[str]:
        """One line a cause."""
        names = defaultdict(list)
        for row, reason in self._faults.items():
            names[reason].append(self.rows[row].name)
        lines = [f"{self.name}: {_some(rows)} could not be timed: {reason}" for reason, rows in names.items()]
        return [*lines, f"{self.name}: {self.failure}"] if self.failure else lines

    @property
    def best_rate(self) -> float:
        """In flop/s, of any one sample."""
        shape = self._plan.shape
        rates = ((self.rows[row].flops(shape) or 0) / min(times) for row, times in self._samples.items())
        return max(rates, default=0.0)

    def run(self, peak: float | None) -> Run:
        shape = self._plan.shape
        found = [each for row in sorted({*self._samples, *self._faults}) for each in self._of_row(row, peak)]
        system = self._system | {"Back end": self.name, "Network": str(shape), "Load": self._describe_load()}
        if peak:
            system[PEAK] = f"{format_number(peak / 1e9)} GFLOP/s"
        elif self.peak:
            system[PEAK] = "unknown: other work disturbed its measurement"
        suffix = f" ({shape.features}×{shape.width}×{shape.depth})" if shape != Shape() else ""
        extent = "Quick" if self._plan.quick else "Full"
        run = Run(
            name=run_name(system) + suffix,
            format="sidebench",
            date=self._date,
            notes="Score of the PINN kernels"
            if self._plan.score
            else f"{extent} timing of the PINN kernel suite",
            warnings=self._warnings(),
            system=system,
            contender=len(self._plan.contestants()) > 1,
            measurements=found,
        )
        return replace(run, system=score_fields(run) | system)

    def _of_row(self, row: int, peak: float | None) -> list[Measurement]:
        benchmark, shape = self.rows[row], self._plan.shape
        if row in self._faults:
            return [replace(_measurement(benchmark, shape, None), message=self._faults[row])]
        found = [_timed(benchmark, shape, self._samples[row], self._iterations[row], peak)]
        if row in self._transfers:
            found.append(replace(_measurement(benchmark, shape, self._transfers[row]), metric="transfer"))
        return found

    def _describe_load(self) -> str:
        cores = self._load.cores
        parts = [] if self._load_average is None else [f"average {self._load_average:.2f} at the start"]
        parts += [] if cores is None else [f"other programs used {cores:.1f} cores"]
        return "; ".join(parts) or "unknown"

    def _warnings(self) -> list[str]:
        warnings = []
        rounds = self._plan.effort.rounds
        if self.rounds < rounds:
            cause = " when its process failed" if self.failure else ""
            warnings.append(f"Stopped in round {self.rounds + 1} of {rounds}{cause}, so it has fewer samples")
        advice = ". That can slow its threads many times over; one thread compares more fairly"
        warnings += [busy + advice if self._waits_for_threads else busy for busy in self._load.warnings()]
        if drifted := [self.rows[row].name for row, times in self._samples.items() if drift(times)]:
            warnings.append(
                f"The samples of {_some(drifted)} drifted, as heat or other programs can make them"
            )
        return warnings


def _some(names: list[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")


class Tally:
    def __init__(self, plan: Plan) -> None:
        self._rounds = plan.effort.rounds
        self.records = {contestant: ContestantTally(plan, contestant) for contestant in plan.contestants()}
        self.activity = "Starting"

    def add(self, contestant: Contestant, event: worker.Event) -> None:
        record = self.records[contestant]
        record.add(event)
        if isinstance(event, worker.Preparing):
            place = f"{event.row + 1} of {len(record.rows)}"
            self.activity = f"{record.name}: {event.stage} {record.rows[event.row].name} ({place})"
        elif isinstance(event, worker.Sampled) and record.rounds:
            self.activity = f"{record.name}: round {record.rounds + 1} of {self._rounds}"
        elif isinstance(event, worker.RoundEnded | worker.Failed):
            waiting = (each for each in self.records.values() if not each.rounds and not each.failure)
            self.activity = next((f"{each.name}: starting" for each in waiting), self.activity)

    @property
    def progress(self) -> float:
        return sum(record.progress for record in self.records.values()) / len(self.records)

    @property
    def has_results(self) -> bool:
        return any(each.value for run in self.runs() for each in run.measurements)

    def runs(self) -> list[Run]:
        """Those that have a row yet."""
        runs = (record.run(self._peak(contestant)) for contestant, record in self.records.items())
        return [run for run in runs if run.measurements]

    def failures(self) -> list[str]:
        return [line for record in self.records.values() for line in record.failures()]

    def omissions(self) -> list[str]:
        return [
            f"{record.name} has no implementation of its own for any of the chosen benchmarks"
            for record in self.records.values()
            if record.rounds and not record.run(None).measurements
        ]

    def _peak(self, contestant: Contestant) -> float | None:
        """The best that any contestant measured on the same hardware."""
        hardware = contestant.threads, contestant.device
        alike = [
            record for other, record in self.records.items() if (other.threads, other.device) == hardware
        ]
        peak = max(record.peak for record in alike)
        # A peak that a sample has beaten was measured at a bad moment, and every share of it would flatter.
        return peak if peak and self.records[contestant].best_rate <= peak else None


def _measurement(benchmark: Benchmark, shape: Shape, seconds: float | None) -> Measurement:
    family, parameters = split_name(benchmark.name)
    return Measurement(
        name=benchmark.name,
        family=family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=seconds,
        sampling="process",
        workload=workload(benchmark, shape),
    )


def _timed(
    benchmark: Benchmark, shape: Shape, samples: Sequence[float], iterations: int, peak: float | None
) -> Measurement:
    seconds, flops = median(samples), benchmark.flops(shape)
    amounts = {"elem/s": benchmark.elements, "flop/s": flops}
    details = {"Iterations per sample": f"{iterations:,}"}
    if flops and peak:
        details[SHARE_OF_PEAK] = f"{flops / seconds / peak:.0%}"
    if change := drift(samples):
        details["Drift"] = format_percent(change)
    return replace(
        _measurement(benchmark, shape, seconds),
        samples=list(samples),
        interval=median_interval(samples),
        outliers=count_outliers(samples),
        throughput=[Throughput(amount / seconds, unit) for unit, amount in amounts.items() if amount],
        details=details,
        message="the time drifted during the run" if change else "",
    )
