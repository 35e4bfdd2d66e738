"""Decides whether a comparison may pass a CI job."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log
from typing import Literal, NamedTuple, get_args

import numpy as np

from sidebench.analysis.arrays import Floats, Mask
from sidebench.analysis.comparison import Cell, Column, Comparison, Row, Section
from sidebench.analysis.labels import runs_called
from sidebench.analysis.selection import matching_rows
from sidebench.analysis.table import STATUSES
from sidebench.analysis.verdicts import WAY_OUT, margin_of, rounded_change
from sidebench.results.names import age_of
from sidebench.results.text import counted, joined
from sidebench.results.units import format_p, format_ratio, format_value

Outcome = Literal["passed", "failed", "undecided"]
Kind = Literal["regressed", "failed", "vanished", "not significant", "not judged"]
_MISSING: tuple[Kind, ...] = ("failed", "vanished")
_LISTED = 3
_DIGITS = re.compile(r"\d+")


class Finding(NamedTuple):
    kind: Kind
    row: Row
    column: Column
    detail: str
    trips: bool

    @property
    def name(self) -> str:
        return self.row.whole_name

    @property
    def text(self) -> str:
        return f"{self.kind} in {self.column.name}: {self.name}: {self.detail}"


@dataclass
class Gate:
    percent: float
    allow_missing: bool
    filter: str
    limits: Sequence[tuple[str, float]] = ()  # a percentage for the rows that match; the last match holds
    metrics: Sequence[str] = ()  # side figures that are held too
    baselines: list[str] = field(default_factory=list)
    judged: int = 0  # results that were held against the limit
    findings: list[Finding] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # why no decision at all can be trusted
    gaps: list[str] = field(default_factory=list)  # why a pass cannot be trusted
    omissions: list[str] = field(default_factory=list)  # sentences on what was never held
    unmatched: list[str] = field(default_factory=list)  # rows that the baseline has no result for
    doubt: str = ""  # a sentence, if the baseline may be the later run
    # For each result in which noise could hide a regression of its limit: the logarithm of that noise.
    unresolved: list[float] = field(default_factory=list)
    way_out: str = WAY_OUT

    @property
    def outcome(self) -> Outcome:
        if self.faults:
            return "undecided"
        if any(finding.trips for finding in self.findings):
            return "failed"
        return "undecided" if self.gaps else "passed"

    @property
    def summary(self) -> str:
        return joined([self._decision(), self.doubt, self._resolution(), *self.omissions], " ")

    def _resolution(self) -> str:
        count = len(self.unresolved)
        # A few noisy rows are beside the point of a failure.
        if not count or (self.outcome != "passed" and 2 * count <= self.judged):
            return ""
        typical = sorted(self.unresolved)[count // 2]
        unseen = "even the largest changes"
        if typical < log(100):
            unseen = f"changes under {rounded_change(typical)}"
        limit = "its limit" if self.limits else f"{self.percent:g}%"
        where = "" if count == self.judged else f" in {count:,} of them"
        if self.outcome == "undecided" and where:
            where = f" in {counted(count, 'row')}"
        return (
            f"It could not have seen a regression of {limit}{where}: "
            f"{unseen} cannot be told from noise. {self.way_out}"
        )

    def _decision(self) -> str:
        if self.outcome == "undecided":
            baseline = f" The baseline is {' or '.join(self.baselines)}." if self.baselines else ""
            return f"Gate undecided: {'; '.join(self.faults or self.gaps)}.{baseline}"
        kinds = Counter(finding.kind for finding in self.findings)
        worse = kinds.pop("regressed", 0)
        others = "".join(f", {count:,} {kind}" for kind, count in kinds.items())
        if self.filter:
            others += f" (only rows that match {self.filter!r})"
        limit = f"worse than {' or '.join(self.baselines)} by over {self.percent:g}%"
        if self.limits:
            limit += f" ({', '.join(f'{percent:g}% for {pattern!r}' for pattern, percent in self.limits)})"
        return f"Gate {self.outcome}: {worse:,} of {self.judged:,} {limit}{others}."


def check_gate(
    comparison: Comparison,
    percent: float,
    *,
    allow_missing: bool = False,
    limits: Sequence[tuple[str, float]] = (),
    metrics: Sequence[str] = (),
    from_one_path: bool = False,
) -> Gate:
    """Holds every column against its baseline. The comparison must not be limited to changes.

    `from_one_path` says that the user gave the runs no order, as they all came from one file or folder.
    """
    gate = Gate(percent, allow_missing, comparison.view.filter, limits, metrics)
    sections = [section for section in comparison.sections if section.rows]
    if unnamed := _unnamed_baselines(comparison):
        gate.faults.append(f"with more than two columns, name the baseline with --baseline ({unnamed})")
        return gate
    compared = [section for section in sections if len(section.columns) > 1]
    named = compared or comparison.sections[:1]
    gate.baselines = list(dict.fromkeys(section.columns[section.baseline].name for section in named))
    gate.omissions = _omissions(comparison)
    gate.faults += _unmatched_options(gate, compared)
    for section in compared:
        _check_section(gate, section)
    if compared and not comparison.view.baselines:
        gate.doubt = _doubt_of_order(compared[0], from_one_path)
    lone = [section.columns[0].name for section in sections if len(section.columns) == 1]
    lone += [label.name for label in comparison.runs if label.shown and not label.run.measurements]
    if not gate.judged:
        gate.gaps = [f"no row can be judged, as {_why_nothing(comparison, gate)}"]
    elif lone:
        if not allow_missing:
            gate.gaps += [f"{name} shares no benchmark with another column" for name in lone]
        if gate.outcome != "undecided":
            gate.omissions.append(f"Not held, as no other column shares a benchmark: {_listed(lone)}.")
    if gate.unmatched and gate.outcome == "passed":
        names = _listed(list(dict.fromkeys(gate.unmatched)))
        gate.omissions.append(f"Not held, as the baseline has no result: {names}.")
    gate.findings.sort(key=lambda finding: (not finding.trips, get_args(Kind).index(finding.kind)))
    return gate


def _doubt_of_order(section: Section, from_one_path: bool) -> str:
    """A shell's `*` puts new before old, and in a folder only the names give an order."""
    base, other = section.columns[section.baseline], section.columns[section.baseline - 1]
    ages = age_of(base.name), age_of(other.name)
    files = {run.source for column in (base, other) for run in column.runs}
    # Names that differ only in their numbers are in the order of those.
    by_alphabet = ages[0] == ages[1] and _DIGITS.sub("", base.name) != _DIGITS.sub("", other.name)
    if ages[0] > ages[1] or (from_one_path and len(files) == 2 and by_alphabet):
        return f"If {other.name} is the earlier one, name it with --baseline."
    return ""


def _omissions(comparison: Comparison) -> list[str]:
    left_out = [warning for label in comparison.runs for warning in label.run.left_out]
    found = [f"Rows were left out with a warning: {_listed(left_out, '; ')}."] if left_out else []
    view = comparison.view
    if view.search:
        found.append(f"Only rows with the words {view.search!r} are held.")
    if view.only:
        found.append(f"Only {' and '.join(f'{name} {value}' for name, value in view.only.items())} is held.")
    if view.best_of:
        found.append(f"Each run is held only at its best {view.best_of}.")
    if hidden := [label.name for label in comparison.runs if not label.shown]:
        found.append(f"The view leaves out {_listed(hidden)}.")
    return found + [text for each in comparison.sections for text in each.judgement.grid.caveats]


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    more = [f"and {len(items) - _LISTED:,} more"] if len(items) > _LISTED else []
    return separator.join([*items[:_LISTED], *more])


def _unnamed_baselines(comparison: Comparison) -> str:
    """The choices, where the order of the files would otherwise pick a baseline out of many columns."""
    if len({column.id for section in comparison.sections for column in section.columns}) <= 2:
        return ""
    view = comparison.view
    named = set(view.baselines)
    named_runs = runs_called(named, comparison.runs)
    if view.columns or view.families:
        named_runs.clear()  # a run is then in every column
    choices = []
    for section in comparison.sections:
        baseline = section.columns[section.baseline]
        is_named = named & {baseline.id, baseline.name} or named_runs & {run.id for run in baseline.runs}
        if section.rows and len(section.columns) > 1 and not is_named:
            choices.append("one of " + ", ".join(column.name for column in section.columns))
    return "; and ".join(choices)


def _why_nothing(comparison: Comparison, gate: Gate) -> str:
    is_filtered = comparison.view.filter or comparison.view.search
    if is_filtered and not any(section.rows for section in comparison.sections):
        return "the filter matches none"
    if sum(len(section.columns) for section in comparison.sections) < 2:
        return "there is no second column"
    if gate.findings:
        return "none has a direction and two like-for-like values"
    return "the columns share no benchmark"


def _unmatched_options(gate: Gate, sections: list[Section]) -> list[str]:
    """A mistyped metric or pattern would leave rows unguarded without a word."""
    held = [(section.judgement.grid, _held_rows(gate, section)) for section in sections]
    found = {metric for grid, rows in held for metric in grid.metrics.take(np.flatnonzero(rows)).labels}
    known = dict.fromkeys(repr(metric) for grid, _ in held for metric in grid.metrics.labels if metric)
    choices = f" (choose from {', '.join(known)})" if known else ""
    faults = [f"no row has the metric {metric!r}{choices}" for metric in gate.metrics if metric not in found]
    for pattern, _ in gate.limits:
        if not any((matching_rows(grid, pattern) & rows).any() for grid, rows in held):
            faults.append(f"the pattern {pattern!r} matches no row that the gate holds")
    return faults


def _held_rows(gate: Gate, section: Section) -> Mask:
    """Of the grid's rows."""
    grid = section.judgement.grid
    asked_for = np.array([metric in gate.metrics for metric in grid.metrics.labels])[grid.metrics.codes]
    held: Mask = (grid.counted | asked_for) & (section.positions >= 0)
    return held


def _check_section(gate: Gate, section: Section) -> None:
    judgement, grid, held = section.judgement, section.judgement.grid, _held_rows(gate, section)
    percents: Floats = np.full(grid.size, gate.percent, float)
    for pattern, percent in gate.limits:
        percents[matching_rows(grid, pattern)] = percent
    # Most cells are plainly within their limit, and need no closer look.
    errors = grid.table.with_errors[grid.entry]
    ok = (grid.statuses == STATUSES.index("ok")) & ~errors & ~grid.merged
    within = (judgement.logs >= -np.log1p(percents / 100)[grid.row]) & ok & ok[judgement.bases]
    has_failed = errors & ~errors[judgement.bases]
    tested = np.flatnonzero(judgement.tested & held[grid.row] & ~has_failed)
    blind = tested[judgement.unresolved(tested, np.log1p(percents / 100)[grid.row[tested]] + 1e-12)]
    gate.unresolved += np.maximum(judgement.evidence.drift, judgement.evidence.arms)[blind].tolist()
    if not judgement.evidence.intervals.keys().isdisjoint(blind.tolist()):  # it was measured in turns
        gate.way_out = "To see less than that, race for longer."
    base_rows = grid.row[grid.in_column(section.baseline)]
    for index, column in enumerate(section.columns):
        if index == section.baseline:
            continue
        cells = grid.in_column(index)
        plain_rows = grid.row[cells[within[cells]]]
        judged = int(held[plain_rows].sum())
        others = np.setdiff1d(np.append(base_rows, grid.row[cells]), plain_rows)
        for position in np.sort(section.positions[others[held[others]]]).tolist():
            row = section.rows[position]
            old, new = section.cell(position, section.baseline), section.cell(position, index)
            kind, detail = _assess(row, old, new, float(percents[section.order[position]]))
            judged += kind in ("held", "regressed", "not significant")
            if kind == "ignored":
                if new and new.value is not None:
                    gate.unmatched.append(row.whole_name)
            elif kind != "held":
                trips = kind == "regressed" or (kind in _MISSING and not gate.allow_missing)
                gate.findings.append(Finding(kind, row, column, detail, trips))
        gate.judged += judged
        if not judged:
            gate.gaps.append(f"no row of {column.name} can be judged")


class _Assessment(NamedTuple):
    kind: Kind | Literal["held", "ignored"]
    detail: str = ""


def _assess(row: Row, old: Cell | None, new: Cell | None, percent: float) -> _Assessment:
    if old and new and (old.status, new.status) == ("pass", "fail"):
        return _Assessment("regressed", "pass → fail")
    if new and (failure := _failure(new)):
        return _Assessment("failed", failure + (" (in the baseline too)" if old and _failure(old) else ""))
    if old and new and _has_errors(new) and not _has_errors(old):
        return _Assessment("failed", new.message or "some of its runs ended in an error")
    if old is None or old.status in ("skipped", "series"):
        return _Assessment("ignored")
    if new is None or new.status == "skipped":
        return _Assessment("vanished", "skipped" if new else "only the baseline has it")
    if new.status == "pass" and old.status in ("pass", "fail") and old.value is None:
        return _Assessment("held")
    if old.value is not None and new.value is None:
        return _Assessment("vanished", "it no longer has a value")
    return _assess_values(row, old, new, percent)


def _failure(cell: Cell) -> str:
    """Why it failed, or "". One failure among repeats counts."""
    failed = (source for _, source in cell.sources if source.status in ("failed", "fail"))
    return next((source.message or "it did not succeed" for source in failed), "")


def _has_errors(cell: Cell) -> bool:
    """News only if the baseline has none: some commands, such as diff, fail by design."""
    return any(source.had_errors for _, source in cell.sources)


def _assess_values(row: Row, old: Cell, new: Cell, percent: float) -> _Assessment:
    if old.value is None or new.value is None:
        return _Assessment("not judged", "the baseline has no value")
    if void := [source for cell in (old, new) for _, source in cell.sources if source.void]:
        return _Assessment("not judged", void[0].message)
    if not new.like_for_like:
        return _Assessment("not judged", "not like for like")
    if new.ratio is not None and log(new.ratio) >= -margin_of(percent):
        return _Assessment("held")
    change = f"{format_value(old.value, row.unit)} → {format_value(new.value, row.unit)}"
    if row.better is None:
        return _Assessment("not judged", f"{change}, with no direction; give one with --better")
    if new.ratio is None:
        # Zero and negative values have no ratio, yet a fall to zero is the worst regression there is.
        loss = old.value - new.value if row.better == "higher" else new.value - old.value
        if loss <= percent / 100 * abs(old.value):
            if not row.headline:  # no allocations, before or after
                return _Assessment("held")
            return _Assessment("not judged", f"{change}, which has no ratio")
    else:
        change += f", {format_ratio(new.ratio)}"
    if new.significant is None:
        return _Assessment("regressed", f"{change}, judged by size alone")
    evidence = new.test
    if new.p is not None:
        evidence += f", p {format_p(new.p)}" if new.p < 0.001 else f", p = {format_p(new.p)}"
    if new.significant:
        return _Assessment("regressed", f"{change}, {evidence}")
    return _Assessment("not significant", f"{change}, {evidence}: {new.reason}")
