"""Turns the rounds of a race into runs whose samples stay paired, and says how each row stands."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from secrets import token_hex
from statistics import median
from threading import Lock
from typing import NamedTuple

from sidebench.analysis import paired
from sidebench.results.identity import short_hash
from sidebench.results.model import Measurement, Run, Throughput
from sidebench.results.units import parse_unit

RowKey = tuple[object, ...]
_LARGEST_LOG = 700.0  # beyond it exp overflows


class Standing(NamedTuple):
    """One row of one command against the first command."""

    command: int
    row: Measurement
    change: paired.PairedChange | None  # None while the rounds are too few

    @property
    def width(self) -> float:
        return self.change.high - self.change.low if self.change else math.inf

    def is_decided(self, percent: float, only_regressions: bool, rows: int) -> bool:
        """Whether the interval lies wholly within the threshold or wholly beyond it."""
        if (change := self.change) is None:
            return False
        margin, sign = math.log1p(percent / 100), 1 if self.row.better == "lower" else -1
        least_loss, most_loss = sorted([sign * change.low, sign * change.high])
        if most_loss <= margin and (only_regressions or least_loss >= -margin):
            return True
        # The comparison corrects for the number of rows, and must then find the same.
        return (least_loss > margin or most_loss < -margin) and change.p * rows <= paired.LEVEL

    def describe(self) -> str:
        """Its ratio and interval, once it has one."""
        name = f"{self.row.name} ({self.row.metric})" if self.row.metric else self.row.name
        if self.change is None:
            return ""
        sign = -1 if self.row.better == "lower" else 1  # as in the table, above 1 is better
        ratio, *ends = (math.exp(min(sign * each, _LARGEST_LOG)) for each in self.change[:3])
        if self.width >= paired.WIDEST_SHOWN:
            return f"{name} {_precise(ratio)}×, with no interval yet"
        return f"{name} {_precise(ratio)}× ({_precise(min(ends))}–{_precise(max(ends))})"


@dataclass
class _RowValues:
    """One row of one command."""

    first: Measurement  # the first with a value, if any had one; it gives the unit
    faulty: Measurement | None = None  # the last that failed or had errors
    by_round: dict[int, float] = field(default_factory=dict)

    def add(self, number: int, row: Measurement) -> None:
        if row.value is None or row.had_errors:
            self.faulty = row
        if row.value is not None:
            self.first = self.first if self.by_round else row
            self.by_round[number] = row.value * _factor(row, self.first)


class RoundLog:
    """The finished rounds. Another thread may read it while one adds to it."""

    def __init__(self, commands: int) -> None:
        self.token = token_hex(6)
        self.rounds = 0
        self.planned_end = False
        self._commands = commands
        self._rows: dict[RowKey, dict[int, _RowValues]] = {}  # then by command
        self._lock = Lock()

    def add(self, results: Sequence[Sequence[Measurement]]) -> None:
        """Takes what each command gave in one round."""
        with self._lock:
            for command, rows in enumerate(results):
                for key, row in _keyed(rows):
                    self._rows.setdefault(key, {}).setdefault(command, _RowValues(row)).add(self.rounds, row)
            self.rounds += 1

    def all_share_a_row_with_the_first(self) -> bool:
        return len({command for row in self._rows.values() if 0 in row for command in row}) == self._commands

    def standings(self, is_wanted: Callable[[Measurement], bool]) -> list[Standing]:
        found = []
        for row in self._rows.values():
            # Without a direction, or with a figure of zero, there is no ratio to decide.
            if 0 in row and row[0].first.better and is_wanted(row[0].first):
                samples = self._paired_samples(row)[0]
                for command, own in samples.items():
                    if command and 0 in samples and min(*own, *samples[0]) > 0:
                        scaled = [each * _factor(row[command].first, row[0].first) for each in own]
                        found.append(
                            Standing(
                                command,
                                row[0].first,
                                paired.paired_change(samples[0], scaled, self.planned_end),
                            )
                        )
        return found

    def measurements(self) -> list[list[Measurement]]:
        """By command."""
        found: list[list[Measurement]] = [[] for _ in range(self._commands)]
        with self._lock:
            for row in self._rows.values():
                samples, pairing = self._paired_samples(row)
                for command, values in row.items():
                    own = [value for number, value in values.by_round.items() if number < self.rounds]
                    if command in samples:
                        summary = _summary(values.first, samples[command], samples[min(samples)], pairing)
                        summary.planned_end = self.planned_end
                    else:
                        summary = _summary(values.first, own, own, "") if own else values.first
                    found[command].append(self._with_faults(summary, values, len(own)) if own else summary)
        return found

    def _paired_samples(self, row: dict[int, _RowValues]) -> tuple[dict[int, list[float]], str]:
        """By command that has values, those of the rounds in which all such have one; and their pairing."""
        given = {command: values.by_round for command, values in row.items() if values.by_round}
        shared = sorted(set(range(self.rounds)).intersection(*given.values()))
        pairing = self.token if len(shared) == self.rounds else f"{self.token}-{short_hash(shared)}"
        return {
            command: [own[number] for number in shared] for command, own in given.items() if shared
        }, pairing

    def _with_faults(self, summary: Measurement, values: _RowValues, count: int) -> Measurement:
        gaps = f"no result in {self.rounds - count} of {self.rounds} rounds" if count < self.rounds else ""
        summary.had_errors = bool(gaps or values.faulty)
        summary.message = ": ".join(filter(None, [gaps, values.faulty.message if values.faulty else ""]))
        return summary


def _precise(ratio: float) -> str:
    """With a digit more than the table has, so that the interval is seen to narrow."""
    return f"{ratio:.3f}" if 0.1 <= ratio < 10 else f"{ratio:.3g}"


def _factor(row: Measurement, reference: Measurement) -> float:
    """Takes the row's figures to the unit of the reference."""
    return parse_unit(row.unit).factor / parse_unit(reference.unit).factor


def rows_of(runs: Sequence[Run]) -> list[Measurement]:
    """What one invocation gave. If that is several runs, their names become part of their rows'."""
    if len(runs) > 1:
        for run in runs:
            for row in run.measurements:
                row.name, row.family = f"{run.name}/{row.name}", f"{run.name}/{row.family or row.name}"
    return [row for run in runs for row in run.measurements]


def _keyed(rows: Sequence[Measurement]) -> Iterator[tuple[RowKey, Measurement]]:
    seen: dict[RowKey, int] = {}
    for row in rows:
        key = (row.name, row.metric, parse_unit(row.unit).kind, *sorted(row.parameters.items()))
        seen[key] = seen.get(key, 0) + 1
        yield (*key, seen[key]), row


def _summary(first: Measurement, samples: list[float], reference: list[float], pairing: str) -> Measurement:
    """Its value is the reference's median times the median of its ratios to that, round by round.

    The ratio of two plain medians would bring back the machine's drift that pairing takes out.
    """
    value = median(samples)
    if samples is not reference and min(*samples, *reference) > 0:
        changes = [math.log(own) - math.log(other) for own, other in zip(samples, reference, strict=True)]
        value = median(reference) * math.exp(median(changes))
    speed = (first.value or 0) / value if value else 0
    return Measurement(
        name=first.name,
        family=first.family,
        parameters=first.parameters,
        metric=first.metric,
        headline=first.headline,
        version=first.version,
        unit=first.unit,
        better=first.better,
        better_assumed=first.better_assumed,
        value=value,
        samples=samples,
        pairing=pairing,
        throughput=[Throughput(rate.value * speed, rate.unit) for rate in first.throughput if speed],
        workload=first.workload,
    )
