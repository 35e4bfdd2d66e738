"""Turns ratios and evidence into verdicts, and gives a cell the grounds of its verdict in words."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sidebench.analysis.arrays import Codes, Floats, Mask
from sidebench.analysis.comparison import BETTER, SAME, UNKNOWN, VERDICTS, WORSE, Cell
from sidebench.analysis.drift import RESTLESS
from sidebench.analysis.evidence import LEVEL, METHOD_NAMES, Evidence, Method
from sidebench.analysis.grid import Grid
from sidebench.analysis.paired import WIDEST_SHOWN
from sidebench.analysis.samples import error_bar
from sidebench.analysis.statistics import FEWEST_SAMPLES
from sidebench.analysis.table import STATUSES
from sidebench.results.model import Measurement
from sidebench.results.text import joined
from sidebench.results.units import format_p

WAY_OUT = "To see less than that, measure in turns with `sidebench race`."
_LARGEST_LOG = 20
_LARGEST_EXPONENT = 709  # of a float
_ROUNDING = 1e-9
_OUTCOMES = {
    "failed": "failed",
    "skipped": "was skipped",
    "pass": "passed, with no figure",
    "fail": "did not pass",
    "series": "is a sensor series",
}

# Tests the first cells against the second.
Tester = Callable[[Codes, Codes], Evidence]


def margin_of(percent: float) -> float:
    """The logarithm that a ratio must exceed. Rounding must not carry a change of just that size over it."""
    return math.log1p(percent / 100) + 1e-12


class Judgement:
    """One grid against one baseline and threshold. Every array has an item per cell."""

    def __init__(self, grid: Grid, baseline: int, threshold: float, test: Tester | None = None) -> None:
        """Without `test`, every verdict is a placeholder."""
        self.grid, self.baseline, self.threshold = grid, baseline, threshold
        self.pending = test is None
        self.margin = margin_of(threshold)
        by_row = np.full(grid.size, -1)
        by_row[grid.row[grid.in_column(baseline)]] = grid.in_column(baseline)
        self.bases: Codes = by_row[grid.row]  # the baseline's cell in the same row, or −1
        signs = grid.signs[grid.row]
        self.ratios = _ratios(grid.values, self._base_values(), signs)
        void = grid.table.voids[grid.entry]
        self.ratios[void | void[self.bases]] = np.nan
        # Columns that the user drew from within one run are meant to be compared, whatever they time.
        workloads = grid.table.workloads.codes[grid.entry]
        self.comparable: Mask = (workloads == workloads[self.bases]) | (self.bases < 0) | grid.pivoted
        for cell in np.flatnonzero(~self.comparable).tolist():
            pair = grid.measurement(cell), grid.measurement(self.bases[cell])
            stated = [each for each in pair if each.workload]
            self.comparable[cell] = len(stated) == 1 and stated[0].workload_optional
        self.logs: Floats = np.where(self.comparable, np.log(self.ratios), np.nan)

        testable = np.flatnonzero(np.isfinite(self.logs) & (grid.column != baseline))
        evidence = test(testable, self.bases[testable]) if test and len(testable) else None
        self.evidence = evidence = evidence or Evidence.none(len(signs))
        size = np.abs(self.logs)
        self.large: Mask = size > self.margin
        self.tested: Mask = evidence.methods != Method.NONE
        self.detected: Mask = evidence.corrected <= LEVEL
        self.opposed: Mask = evidence.tendency * signs * self.logs < 0
        beyond_drift = (np.minimum(size, evidence.sizes) > evidence.drift) | (evidence.drift == 0)
        self.significant: Mask = self.detected & ~self.opposed & beyond_drift
        changed = self.significant & self.large
        same = (evidence.sizes + evidence.arms <= self.margin) & ~self.large & ~(self.detected & self.opposed)
        same &= evidence.drift < RESTLESS  # or the machine may have hidden a change
        choices = [changed & (self.logs > 0), changed, same]
        self.verdicts = np.select(choices, [BETTER, WORSE, SAME], UNKNOWN).astype(np.int8)

    def _base_values(self) -> Floats:
        return np.where(self.bases >= 0, self.grid.values[self.bases], np.nan)

    @cached_property
    def changed(self) -> Mask:
        """A verdict of change; or, where no test is possible, a large difference or another outcome.

        What a file reports of itself counts where the row has nothing else to be compared with.
        """
        grid, base_values = self.grid, self._base_values()
        with np.errstate(over="ignore", invalid="ignore"):
            apart = np.abs(grid.values - base_values) > self.threshold / 100 * np.abs(base_values)
        without_ratio = np.isnan(self.ratios) & self.comparable & apart
        other_outcome = (self.bases >= 0) & (grid.statuses != grid.statuses[self.bases])
        changed: Mask = (self.large & (self.significant | ~self.tested)) | without_ratio | other_outcome
        alone = np.bincount(grid.row[np.isfinite(self.logs)], minlength=grid.size) < 2
        cells = np.flatnonzero(grid.table.with_change[grid.entry] & alone[grid.row])
        reports = [each.change and each.change.verdict for each in grid.measurements(cells)]
        changed[cells] |= np.array([verdict in ("improved", "regressed") for verdict in reports], bool)
        return changed

    def statuses(self) -> NDArray[np.int8]:
        """A value that its row's unit cannot hold counts as a failure."""
        grid = self.grid
        lost = np.isfinite(grid.table.values[grid.entry]) & np.isnan(grid.values)
        return np.where(lost, STATUSES.index("failed"), grid.statuses).astype(np.int8)

    def describe(self, cells: Codes, *, with_reasons: bool = True) -> Iterator[Cell]:
        grid, evidence = self.grid, self.evidence
        arrays = (
            *(grid.entry, grid.factors, grid.values, self.ratios, self.verdicts, self.changed),
            *(evidence.methods, evidence.p, self.significant, self.comparable),
        )
        for cell, entry, factor, value, ratio, verdict, changed, method, p, significant, alike in zip(
            cells.tolist(), *(array[cells].tolist() for array in arrays), strict=True
        ):
            own = grid.table.measurements[entry]
            if own.value is not None and math.isnan(value):
                message = f"the value is too large to be given in {grid.units[grid.row[cell]]}"
                own = replace(own, value=None, status="failed", message=message)
            low, high, spread = error_bar(own)
            yield Cell(
                value=_number(value),
                status=own.status,
                ratio=_number(ratio),
                verdict=VERDICTS[verdict],
                changed=changed,
                reason=(self._obstacle(cell, own) or self._finding(cell)) if with_reasons else "",
                test=METHOD_NAMES[method],
                p=_number(p),
                significant=significant if METHOD_NAMES[method] else None,
                like_for_like=alike,
                samples=own.samples if factor == 1 else [each * factor for each in own.samples],
                low=_number(low * factor),
                high=_number(high * factor),
                spread=spread,
                throughput=own.throughput,
                reported=own.change,
                sources=grid.table.sources(entry),
                message=own.message,
                ratio_interval=self.ratio_interval(cell) if evidence.intervals else None,
                chosen=grid.chosen(cell) if grid.table.choice else "",
            )

    def ratio_interval(self, cell: int) -> tuple[float, float] | None:
        """The paired ratio's, to be shown. None if this ratio, as one of minima may, lies outside it."""
        low, high = self._log_interval(cell)
        if high - low < WIDEST_SHOWN and low - _ROUNDING <= self.logs[cell] <= high + _ROUNDING:
            return math.exp(low), math.exp(min(high, _LARGEST_EXPONENT))
        return None

    def _log_interval(self, cell: int) -> tuple[float, float]:
        """Above 0 is better, as in `logs`."""
        low, high = self.evidence.intervals.get(cell, (-math.inf, math.inf))
        return (low, high) if self.grid.signs[self.grid.row[cell]] > 0 else (-high, -low)

    def unresolved(self, cells: Codes, margins: Floats) -> Mask:
        """The tested cells in which a loss just beyond its margin could have passed for noise."""
        evidence = self.evidence
        hidden: Mask = np.maximum(evidence.drift[cells], evidence.arms[cells]) > margins
        hidden &= ~self.significant[cells]
        for place in np.flatnonzero(evidence.methods[cells] == Method.PAIRED).tolist():
            worst = self._log_interval(int(cells[place]))[0]
            trips = self.significant[cells[place]] and self.logs[cells[place]] < -margins[place]
            hidden[place] = worst < -margins[place] and not trips
        return hidden

    def is_dead_heat(self, rows: Mask, first: int, second: int) -> bool:
        """Whether a race gave two columns intervals that overlap in each of these rows, which both have."""
        lows, highs = np.full((2, len(self.logs)), np.nan)
        for cell, (low, high) in self.evidence.intervals.items():
            lows[cell], highs[cell] = low, high
        in_baseline = self.grid.in_column(self.baseline)
        lows[in_baseline] = highs[in_baseline] = 0
        one, other = (self.grid.in_column(column, rows) for column in (first, second))
        return bool(((lows[one] <= highs[other]) & (lows[other] <= highs[one])).all())

    def rounds_in_turns(self, cells: Codes) -> int:
        """How many rounds these cells rest on, if a race measured them all; or else 0."""
        if not len(cells) or (self.evidence.methods[cells] != Method.PAIRED).any():
            return 0
        return max(len(each.samples) for each in self.grid.measurements(cells))

    def typical_drift(self, rows: Mask) -> float:
        """The median, over the cells whose drift was learnt from the files; 0 if there are none."""
        drifts = np.sort(self.evidence.drift[self.evidence.drifting & rows[self.grid.row]])
        return float(drifts[len(drifts) // 2]) if len(drifts) else 0.0

    def resolution_sentence(self, rows: Mask) -> str:
        """How small a change these rows can show, where the drift and not the threshold decides that."""
        if (typical := self.typical_drift(rows)) <= self.margin:
            return ""
        limit = f"changes under {rounded_change(typical)} cannot be told from noise"
        cause = "This machine was restless" if typical >= RESTLESS else "Speed drifts between invocations"
        return f"{cause}: {limit}. {WAY_OUT}"

    def _obstacle(self, cell: int, own: Measurement) -> str:
        """Why there is no test, or "" if there is one."""
        if own.value is None:
            return joined([f"it {_OUTCOMES[own.status]}", own.message], ": ")
        if own.void:
            return f"no ratio: {own.message}"
        if self.bases[cell] == cell:
            return "the baseline"
        if self.bases[cell] < 0:
            return "the baseline lacks this row"
        base = self.grid.measurement(self.bases[cell])
        if base.value is None:
            return f"the baseline {_OUTCOMES[base.status]}"
        if base.void:
            return f"no ratio: in the baseline, {base.message}"
        if not self.comparable[cell]:
            return f"not like for like: {workload_against(own, base)}"
        if not self.grid.signs[self.grid.row[cell]]:
            return "no ratio: whether higher or lower is better is not known"
        if math.isnan(self.ratios[cell]):
            cause = "a value is zero or negative" if min(own.value, base.value) <= 0 else "it is out of range"
            return f"no ratio: {cause}"
        if self.pending:
            return "not tested yet"
        return "" if self.tested[cell] else _lack(own, base)

    def _finding(self, cell: int) -> str:
        threshold = f"{self.threshold:g}% threshold"
        drift = rounded_change(float(self.evidence.drift[cell]))
        if self.verdicts[cell] in (BETTER, WORSE):
            also = f" and the {drift} that noise could explain" if self.evidence.drifting[cell] else ""
            return f"significant, and beyond the {threshold}{also}"
        if self.verdicts[cell] == SAME:
            return f"the whole 95% interval of the ratio lies within the {threshold}"
        if not self.detected[cell]:
            if self.evidence.p[cell] <= LEVEL:
                corrected = format_p(self.evidence.corrected[cell])
                return f"not significant once the number of rows is allowed for (corrected p {corrected})"
            return "not significant, but too noisy to be called the same"
        if self.opposed[cell]:
            return "the test and the headline ratio point opposite ways"
        if not self.large[cell]:
            return f"significant, but smaller than the {threshold}"
        if not self.evidence.drifting[cell]:
            return "the samples differ, but no more than one invocation differs from the next"
        return f"the samples differ, but the machine's drift between invocations could explain up to {drift}"


def rounded_change(margin: float) -> str:
    """A logarithm as a percentage of two digits, rounded up; from 200% on, as a factor."""
    percent = 100 * math.expm1(min(margin, _LARGEST_LOG))
    if percent >= 200:
        return f"{math.ceil(1 + percent / 100 - 1e-9):,}×"
    step = 1 if percent < 20 else 5 if percent < 100 else 10
    return f"{math.ceil(percent / step - 1e-9) * step:,}%"


def _ratios(values: Floats, bases: Floats, signs: Codes) -> Floats:
    with np.errstate(all="ignore"):
        ratios = np.where(signs > 0, values / bases, bases / values)
    usable = (values > 0) & (bases > 0) & (signs != 0) & (ratios > 0) & np.isfinite(ratios)
    return np.where(usable, ratios, np.nan)


def _number(value: float) -> float | None:
    return value if math.isfinite(value) else None


def workload_against(own: Measurement, base: Measurement) -> str:
    return ", against ".join(each.workload or "an unknown workload" for each in (own, base))


def _lack(*measurements: Measurement) -> str:
    if any(1 < (each.count or len(each.samples)) < FEWEST_SAMPLES for each in measurements):
        return f"too few samples to tell: a test needs {FEWEST_SAMPLES} on each side"
    if any(each.deviation and not (each.count or each.samples) for each in measurements):
        return "a deviation without the number of samples allows no test"
    return "a single value, with no spread, allows no test"
