"""Decides whether the newest run of a history may pass a CI job."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Floats
from sidebench.analysis.gate import Kind, Outcome
from sidebench.analysis.history.model import Benchmark, History
from sidebench.analysis.history.steps import LEAST_NOISE
from sidebench.analysis.verdicts import margin_of, rounded_change
from sidebench.results.text import counted
from sidebench.results.units import format_ratio, format_value

LEAST_EARLIER = 7  # values before the newest, to know a benchmark's noise
_RECENT = 60  # values that tell the present noise, which changes with the machines
_FALSE_ALARMS = 0.01  # of runs, if the noise were normal


class Finding(NamedTuple):
    kind: Kind
    name: str
    run: str
    detail: str
    trips: bool = False

    @property
    def text(self) -> str:
        return f"{self.kind} in {self.run}: {self.name}: {self.detail}"


@dataclass
class HistoryGate:
    percent: float
    judged: int = 0
    findings: list[Finding] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # why no decision can be trusted
    unresolved: list[float] = field(default_factory=list)  # the noise of those in which it exceeds the limit

    @property
    def outcome(self) -> Outcome:
        if self.faults:
            return "undecided"
        return "failed" if any(finding.trips for finding in self.findings) else "passed"

    @property
    def summary(self) -> str:
        if self.faults:
            return f"Gate undecided: {'; '.join(self.faults)}."
        kinds = Counter(finding.kind for finding in self.findings)
        worse = f"{kinds.pop('regressed', 0):,} of {self.judged:,}"
        others = "".join(f", {count:,} {kind}" for kind, count in kinds.items())
        text = f"Gate {self.outcome}: {worse} worse than the present level by over {self.percent:g}%{others}."
        if self.unresolved and self.outcome == "passed":
            typical = rounded_change(sorted(self.unresolved)[len(self.unresolved) // 2])
            text += (
                f" In {counted(len(self.unresolved), 'benchmark')}, noise could hide a change of {typical}."
            )
        return text


def check_newest(histories: Sequence[History], percent: float) -> HistoryGate:
    """A machine that has not run for a while, and lacks the newest commit, is no longer judged."""
    gate = HistoryGate(percent)
    ends = [history.points[-1] for history in histories]
    newest = max(ends, key=lambda point: point.moment or 0) if all(end.moment for end in ends) else None
    live = [
        history
        for history, end in zip(histories, ends, strict=True)
        if not (newest and newest.moment and end.moment)
        or (end.commit == newest.commit if newest.commit else (newest.moment - end.moment).days < 1)
    ]
    for history in live:
        _check(gate, history)
    gate.findings.sort(key=lambda finding: not finding.trips)
    for history in (each for each in histories if each not in live):
        last = history.points[-1].label
        gate.findings.append(Finding("not judged", history.name, last, "it lacks the newest run"))
    if not (gate.judged or any(finding.trips for finding in gate.findings)):
        gate.findings.clear()
        longest = max(len(history.points) for history in live)
        gate.faults.append(
            f"the history is too short: it has {counted(longest, 'run')}, and needs {LEAST_EARLIER + 1}"
            if longest <= LEAST_EARLIER
            else f"no benchmark of the newest run has a direction and {LEAST_EARLIER} earlier values"
        )
    return gate


def _check(gate: HistoryGate, history: History) -> None:
    run = " on ".join(filter(None, [history.points[-1].label, history.name]))
    limit = margin_of(gate.percent)
    for each in history.benchmarks:
        known, name = np.isfinite(each.logs), each.name
        if not known[-1]:
            if known[-2] and each.failure:
                gate.findings.append(Finding("failed", name, run, each.failure, trips=True))
            elif known[-2]:
                gate.findings.append(Finding("vanished", name, run, "the run before had it"))
        elif not each.better:
            gate.findings.append(Finding("not judged", name, run, "no direction; give one with --better"))
        elif known.sum() <= LEAST_EARLIER:
            earlier = counted(int(known.sum()) - 1, "earlier value")
            gate.findings.append(Finding("not judged", name, run, f"it has only {earlier}"))
        else:
            gate.judged += 1
            raw = (each.logs - each.levels)[known][-_RECENT:]
            own = raw - each.runner_noise[known][-_RECENT:]
            # The run before the newest is left out too, as it may have had the same regression.
            own_reach, raw_reach = (_reach(part[:-2], len(history.benchmarks)) for part in (own, raw))
            if own_reach > limit:
                gate.unresolved.append(own_reach)
            # A slow runner is forgiven only as far as runners have been slow before.
            trips = bool(own[-1] > max(own_reach, limit) or raw[-1] > max(raw_reach, limit))
            if trips or raw[-1] > limit:
                why = "beyond its noise" if trips else "within its noise or the runner's"
                detail = f"{_change(each, own[-1])}, {why}"
                gate.findings.append(
                    Finding("regressed" if trips else "not significant", name, run, detail, trips)
                )


def _reach(residuals: Floats, benchmarks: int) -> float:
    """How far noise alone may take the newest run.

    That is Student's bound for so many benchmarks, or, as real tails are heavy, well beyond the worst run.
    """
    count, sizes = len(residuals), np.sort(np.abs(residuals))
    sizes[-1] = min(sizes[-1], 2 * sizes[-2])  # a lone spike must not hide the next regression
    spread = max(sqrt(float(sizes @ sizes) / count), LEAST_NOISE) * (1 + 2 / count)
    squared_z = 2 * log(benchmarks / _FALSE_ALARMS)
    student = sqrt(count * (exp(squared_z / count) - 1))
    return max(student * spread, 1.5 * float(sizes[-1]))


def _change(benchmark: Benchmark, own: float) -> str:
    level, value = benchmark.values(np.array([benchmark.levels[-1], benchmark.logs[-1]])).tolist()
    ratio = format_ratio(exp(benchmark.levels[-1] - benchmark.logs[-1]))
    text = f"{format_value(level, benchmark.unit)} → {format_value(value, benchmark.unit)}, {ratio}"
    without = format_ratio(exp(-own))
    return text if without == ratio else f"{text} ({without} without the runner's share)"
