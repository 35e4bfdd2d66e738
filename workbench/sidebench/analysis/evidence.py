"""Chooses and runs a test for every cell against its baseline. Filters and thresholds play no part."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis import paired, statistics
from sidebench.analysis.arrays import CHUNK, Codes, Floats, Mask, chunks, compact, distinct, groups
from sidebench.analysis.drift import Movement, drift_between, movement_from, movement_of
from sidebench.analysis.grid import Grid
from sidebench.analysis.statistics import FEWEST_SAMPLES
from sidebench.results.model import Measurement
from sidebench.results.units import parse_unit

LEVEL = 0.05
_MOST_SAMPLES = 10**12
# A second invocation shows the drift itself, so its row teaches as much as this many.
_WEIGHT_OF_TWO_INVOCATIONS = 4
_COUNT_ERROR = 1e-3  # a side figure that is known this closely is a count, such as allocs/op


class Method(IntEnum):
    NONE = 0
    MANN_WHITNEY = 1
    WELCH_ON_LOGS = 2
    WELCH_FROM_SUMMARY = 3
    FROM_INTERVALS = 4
    PAIRED = 5


METHOD_NAMES = (
    "",
    "Mann-Whitney U test",
    "Welch's t-test on logarithms",
    "Welch's t-test from mean and deviation",
    "approximate z-test from intervals",
    paired.NAME,
)


@dataclass(frozen=True)
class Spread:
    """How well each cell's value is known, on a logarithmic scale."""

    sizes: Codes  # usable samples, or 0
    centres: Floats  # the mean logarithm of those samples
    variances: Floats  # of the centre; NaN where unknown
    degrees: Floats  # infinite for an interval
    invocations: Codes  # among which the samples share the machine's state; 0 for independent runs
    in_turns: Mask

    def drifts(self, cells: Codes) -> Mask:
        """Whether there are too few invocations for a test to see the drift between them."""
        return (self.invocations[cells] > 0) & (self.invocations[cells] < FEWEST_SAMPLES)


@dataclass(frozen=True)
class Evidence:
    """An item per cell. Differences are logarithms, and positive where the value is above the baseline's."""

    methods: NDArray[np.int8]
    p: Floats
    corrected: Floats
    tendency: Floats  # its sign is the test's direction
    sizes: Floats  # of the differences
    arms: Floats  # half their 95% intervals
    drift: Floats  # the size that the machine alone may give a difference; 0 where the test allows for it
    drifting: Mask  # the drift was learnt from the files, as the test could not see it
    intervals: dict[int, tuple[float, float]]  # of the differences that were measured in turns

    @staticmethod
    def none(cells: int, fill: Callable[..., NDArray[Any]] = np.broadcast_to) -> "Evidence":
        """By default it is read-only, and takes no room."""
        p, corrected, tendency, sizes, arms = (fill(np.nan, cells) for _ in range(5))
        methods, drift, drifting = fill(np.int8(0), cells), fill(0.0, cells), fill(False, cells)
        return Evidence(methods, p, corrected, tendency, sizes, arms, drift, drifting, {})


def _spread_of_all(grid: Grid) -> Spread:
    parts = [_spread_of(grid, cells) for cells in chunks(np.arange(len(grid.entry)))]
    return Spread(*(compact(np.concatenate(arrays)) for arrays in zip(*parts, strict=True)))


def _spread_of(grid: Grid, cells: Codes) -> tuple[Codes, Floats, Floats, Floats, Codes, Mask]:
    measurements = grid.measurements(cells)
    if not any(each.samples or each.interval or each.deviation for each in measurements):
        unknown, none = np.full(len(cells), np.nan), np.zeros(len(cells), np.intp)
        return none, unknown, unknown, unknown, none, none.astype(bool)
    samples = [each.samples if len(each.samples) >= FEWEST_SAMPLES else () for each in measurements]
    sizes = np.array([len(each) for each in samples])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    with np.errstate(all="ignore"):
        flat = np.fromiter(chain.from_iterable(samples), float, len(owners))
        logs = np.log(flat * grid.factors[cells][owners])
        centres = np.bincount(owners, logs, len(sizes)) / sizes
        variances = np.bincount(owners, (logs - centres[owners]) ** 2, len(sizes)) / (sizes - 1) / sizes
    degrees = sizes - 1.0
    stated = np.array([bool(each.interval or each.deviation) for each in measurements])
    for place in np.flatnonzero(~np.isfinite(variances) & (stated | (sizes > 0))).tolist():
        each = measurements[place]
        if each.value and each.value > 0:
            error, degrees[place] = _stated_error(each)
            relative = error / each.value
            variances[place] = relative * relative
    invocations = np.array([_invocations(each) for each in measurements])
    ends = np.cumsum(sizes)
    for place in np.flatnonzero((invocations >= FEWEST_SAMPLES) & np.isfinite(centres)).tolist():
        # Each invocation is one independent sample.
        counts = np.array(measurements[place].invocations)
        own = logs[ends[place] - sizes[place] : ends[place]]
        means = np.add.reduceat(own, np.cumsum(counts) - counts) / counts
        centres[place], variances[place] = means.mean(), means.var(ddof=1) / len(means)
        degrees[place] = len(means) - 1
    return sizes, centres, variances, degrees, invocations, np.array([bool(m.pairing) for m in measurements])


def _invocations(measurement: Measurement) -> int:
    """Counts that do not add up, as in a document written by hand, stand for one invocation."""
    if measurement.sampling != "process":
        return 0
    counts = measurement.invocations
    return len(counts) if counts and min(counts) > 0 and sum(counts) == len(measurement.samples) else 1


def _stated_error(measurement: Measurement) -> tuple[float, float]:
    """The standard error and its degrees of freedom, where logarithms of samples cannot give them."""
    value, interval, samples = measurement.value or 0, measurement.interval, measurement.samples
    if len(samples) >= FEWEST_SAMPLES:  # some are zero or negative
        with np.errstate(all="ignore"):
            return float(np.std(samples, ddof=1)) / len(samples) ** 0.5, len(samples) - 1
    count = min(measurement.count or len(samples), _MOST_SAMPLES)
    if 1 < count < FEWEST_SAMPLES:
        return np.nan, np.nan
    if interval and interval.high > interval.low and 0.01 < interval.level < 1 - 1e-12:
        # The longer arm, since a lopsided interval would otherwise look too sure.
        arm = max(interval.high - value, value - interval.low)
        return arm / NormalDist().inv_cdf((1 + interval.level) / 2), np.inf
    if measurement.deviation and count >= FEWEST_SAMPLES:
        return measurement.deviation / count**0.5, count - 1
    return np.nan, np.nan


def gather_evidence(grid: Grid, cells: Codes, bases: Codes) -> Evidence:
    """Tests each of `cells` against the cell at the same place in `bases`.

    Each column and run is corrected by itself, so that the number of open files plays no part.
    """
    spread = _spread_of_all(grid)
    known = np.isfinite(spread.variances[cells]) & np.isfinite(spread.variances[bases])
    if not known.any():
        return Evidence.none(len(grid.entry))
    evidence = Evidence.none(len(grid.entry), lambda blank, size: np.full(size, blank))
    # A few columns at a time, to save memory.
    lots = np.cumsum(np.bincount(grid.column[cells])) // (8 * CHUNK)
    for lot in groups(lots[grid.column[cells]]):
        if len(lot := lot[known[lot]]):
            _test_columns(grid, cells[lot], bases[lot], spread, evidence)
    return evidence


def _test_columns(grid: Grid, cells: Codes, bases: Codes, spread: Spread, evidence: Evidence) -> None:
    rows = grid.row[cells]
    # Side figures are corrected apart, or they would make the headlines harder to call.
    _, batches = distinct(
        (grid.owners.codes[rows] * len(grid.heads) + grid.column[cells]) * 2 + grid.counted[rows]
    )
    batch_sizes = np.bincount(batches)[batches]

    ranked = np.zeros(len(cells), bool)
    for alike in groups(spread.sizes[bases] * (spread.sizes.max() + 1) + spread.sizes[cells]):
        m, n = int(spread.sizes[bases[alike[0]]]), int(spread.sizes[cells[alike[0]]])
        # The U test serves only if a lone change could survive the correction.
        usable = alike[statistics.smallest_u_test_p(m, n) * batch_sizes[alike] <= LEVEL]
        ranked[usable] = True
        for part in chunks(usable, 1 + 8 * CHUNK // (m + n + 1)):
            tested = statistics.mann_whitney(_samples(grid, bases[part]), _samples(grid, cells[part]))
            evidence.p[cells[part]], evidence.tendency[cells[part]] = tested
    evidence.methods[cells[ranked]] = Method.MANN_WHITNEY
    for part in chunks(np.arange(len(cells))):
        _estimate(grid, cells[part], bases[part], ~ranked[part], spread, evidence)
    in_turns = spread.in_turns[cells] & spread.in_turns[bases]
    for cell, base in zip(cells[in_turns].tolist(), bases[in_turns].tolist(), strict=True):
        _test_in_turns(grid, cell, base, evidence)
    for batch in groups(batches):
        evidence.corrected[cells[batch]] = statistics.benjamini_hochberg(evidence.p[cells[batch]])
    shared = spread.invocations[cells] + spread.invocations[bases] > 0
    shared &= evidence.methods[cells] != Method.PAIRED
    if shared.any():
        _allow_for_drift(grid, cells[shared], bases[shared], batches[shared], spread, evidence)


def _test_in_turns(grid: Grid, cell: int, base: int, evidence: Evidence) -> None:
    old, new = grid.measurement(base), grid.measurement(cell)
    if not paired.are_paired(old, new):
        return
    before, after = _samples(grid, np.array([base, cell]))
    if change := paired.paired_change(before, after, old.planned_end and new.planned_end):
        evidence.methods[cell], evidence.p[cell] = Method.PAIRED, change.p
        evidence.tendency[cell], evidence.sizes[cell] = change.estimate, abs(change.estimate)
        evidence.arms[cell] = max(-change.low, change.high) - abs(change.estimate)
        evidence.intervals[cell] = change.low, change.high


def _allow_for_drift(
    grid: Grid, cells: Codes, bases: Codes, batches: Codes, spread: Spread, evidence: Evidence
) -> None:
    """The U test takes every sample for independent, as in benchstat. This says what more a verdict needs."""
    drifting = spread.drifts(cells) | spread.drifts(bases)
    # With enough invocations, the interval that is drawn from them must exclude zero.
    evidence.drift[cells[~drifting]] = evidence.arms[cells[~drifting]]
    rows, timed = grid.row[cells], np.array([parse_unit(unit).kind == "s" for unit in grid.units.labels])
    drifting &= grid.counted[rows] | (evidence.arms[cells] > _COUNT_ERROR) | timed[grid.units.codes[rows]]
    cells, bases, rows = cells[drifting], bases[drifting], rows[drifting]
    evidence.drifting[cells] = True
    of_values = np.abs(np.log(grid.values[cells]) - np.log(grid.values[bases]))
    changes = np.minimum(evidence.sizes[cells], of_values)
    sides = [_movement(grid, side, spread) for side in (bases, cells)]
    # Time and memory move for different reasons.
    for alike in groups(batches[drifting] * len(grid.metrics.labels) + grid.metrics.codes[rows]):
        old, new = (Movement(*side[:, alike]) for side in sides)
        evidence.drift[cells[alike]] = drift_between(old, new, changes[alike], evidence.arms[cells[alike]])


def _movement(grid: Grid, cells: Codes, spread: Spread) -> Floats:
    """The fields of Movement, as rows."""
    counts = np.where(np.isfinite(spread.degrees[cells]), spread.degrees[cells] + 1, np.nan)
    found = np.array(movement_from(np.sqrt(spread.variances[cells]) * np.sqrt(counts)))
    sizes = np.where(np.isfinite(spread.centres[cells]), spread.sizes[cells], 0)
    for alike in groups(sizes):
        size = int(sizes[alike[0]])
        for part in chunks(alike, 1 + 8 * CHUNK // size) if size else ():
            found[:, part] = movement_of(np.log(_samples(grid, cells[part])))
    Movement(*found).weights[spread.invocations[cells] > 1] *= _WEIGHT_OF_TWO_INVOCATIONS
    return found


def _samples(grid: Grid, cells: Codes) -> Floats:
    """A row for each cell, in its row's unit. The cells have equally many."""
    samples = np.array([each.samples for each in grid.measurements(cells)], float)
    with np.errstate(over="ignore"):
        samples *= grid.factors[cells, None]
    return samples


def _estimate(grid: Grid, new: Codes, old: Codes, untested: Mask, spread: Spread, evidence: Evidence) -> None:
    """Gives each difference its size and interval, and a t-test where the U test could not serve."""
    of_logs = np.isfinite(spread.centres[old]) & np.isfinite(spread.centres[new])
    headline = np.log(grid.values[new]) - np.log(grid.values[old])
    with np.errstate(invalid="ignore"):
        difference = np.where(of_logs, spread.centres[new] - spread.centres[old], headline)
    difference[np.abs(difference) < 1e-12] = 0  # rounding in the logarithms is no difference
    variances = spread.variances[old], spread.variances[new]
    freedoms = spread.degrees[old], spread.degrees[new]
    error, degrees = statistics.welch(variances, freedoms)
    evidence.sizes[new] = np.abs(difference)
    evidence.arms[new] = statistics.t_multiplier(degrees) * error
    if not untested.any():
        return
    # A stated deviation or interval is of the values themselves; these are scaled to the larger of the two.
    first, second = (np.where(of_logs, 1, np.exp(np.minimum(sign * difference, 0))) for sign in (-1, 1))
    error, degrees = statistics.welch((variances[0] * first**2, variances[1] * second**2), freedoms)
    t = np.where(of_logs, difference, second - first) / np.maximum(error, 1e-15)
    intervals = np.isinf(freedoms[0]) | np.isinf(freedoms[1])
    methods = np.select(
        [of_logs, intervals], [Method.WELCH_ON_LOGS, Method.FROM_INTERVALS], Method.WELCH_FROM_SUMMARY
    )
    cells = new[untested]
    evidence.methods[cells] = methods[untested]
    evidence.p[cells] = statistics.t_test_p(t[untested], degrees[untested])
    evidence.tendency[cells] = difference[untested]
