"""Chooses and runs a test for every cell against its baseline. Filters and thresholds play no part."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, product
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis import statistics
from sidebench.analysis.comparison import Floats, Mask
from sidebench.analysis.grid import Grid
from sidebench.results.model import Measurement

LEVEL = 0.05
FEWEST_SAMPLES = 3
_MOST_SAMPLES = 10**12


class Method(IntEnum):
    NONE = 0
    MANN_WHITNEY = 1
    WELCH_ON_LOGS = 2
    WELCH_FROM_SUMMARY = 3
    FROM_INTERVALS = 4


METHOD_NAMES = (
    "",
    "Mann-Whitney U test",
    "Welch's t-test on logarithms",
    "Welch's t-test from mean and deviation",
    "approximate z-test from intervals",
)


@dataclass(frozen=True)
class Spread:
    """How well each value of one column is known, on a logarithmic scale."""

    sizes: NDArray[np.intp]  # usable samples, or 0
    centres: Floats  # the mean logarithm of those samples
    variances: Floats  # of the centre; NaN where unknown
    degrees: Floats  # infinite for an interval
    one_process: Mask


@dataclass(frozen=True)
class Evidence:
    """Rows × columns. Differences are logarithms, and positive where the value is above the baseline's."""

    methods: NDArray[np.int8]
    p: Floats
    corrected: Floats
    tendency: Floats  # its sign is the test's direction
    sizes: Floats  # of the differences
    arms: Floats  # half their 95% intervals
    one_process: Mask

    @staticmethod
    def none(shape: tuple[int, ...]) -> "Evidence":
        p, corrected, tendency, sizes, arms = np.full((5, *shape), np.nan)
        return Evidence(np.zeros(shape, np.int8), p, corrected, tendency, sizes, arms, np.zeros(shape, bool))


def spread_of(grid: Grid, column: int) -> Spread:
    measurements = [entry and entry.measurement for entry in (row[column] for row in grid.entries)]
    samples = [m.samples if m and len(m.samples) >= FEWEST_SAMPLES else () for m in measurements]
    sizes = np.array([len(each) for each in samples])
    rows = np.repeat(np.arange(len(sizes)), sizes)
    with np.errstate(all="ignore"):
        flat = np.fromiter(chain.from_iterable(samples), float, len(rows))
        logs = np.log(flat * grid.factors[rows, column])
        centres = np.bincount(rows, logs, len(sizes)) / sizes
        variances = np.bincount(rows, (logs - centres[rows]) ** 2, len(sizes)) / (sizes - 1) / sizes
    degrees = sizes - 1.0
    for row in np.flatnonzero(~np.isfinite(variances)):
        if (measurement := measurements[row]) and (measurement.value or 0) > 0:
            error, degrees[row] = _stated_error(measurement)
            relative = error / (measurement.value or 1)
            variances[row] = relative * relative
    one_process = np.array([bool(m and m.sampling == "process") for m in measurements])
    return Spread(sizes, centres, variances, degrees, one_process)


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


def gather_evidence(grid: Grid, baseline: int, spreads: list[Spread]) -> Evidence:
    """Each column and run is corrected by itself, so opening another file changes no verdict."""
    evidence = Evidence.none(grid.values.shape)
    testable = np.isfinite(grid.ratios(baseline)) & grid.comparable(baseline)
    # Side figures are corrected apart, or they would make the headlines harder to call.
    batches = 2 * grid.by_run.codes + grid.counted
    for (column, spread), batch in product(enumerate(spreads), set(batches.tolist())):
        known = np.isfinite(spread.variances) & np.isfinite(spreads[baseline].variances)
        rows = np.flatnonzero(testable[:, column] & known & (batches == batch))
        if column != baseline and len(rows):
            _test_rows(grid, rows, (baseline, column), spreads, evidence)
    return evidence


def _test_rows(
    grid: Grid, rows: NDArray[np.intp], columns: tuple[int, int], spreads: list[Spread], evidence: Evidence
) -> None:
    old, new = (spreads[column] for column in columns)
    of_logs = np.isfinite(old.centres[rows]) & np.isfinite(new.centres[rows])
    headline = np.log(grid.values[rows, columns[1]]) - np.log(grid.values[rows, columns[0]])
    with np.errstate(invalid="ignore"):
        difference = np.where(of_logs, new.centres[rows] - old.centres[rows], headline)
    difference[np.abs(difference) < 1e-12] = 0  # rounding in the logarithms is no difference
    variances, freedoms = (old.variances[rows], new.variances[rows]), (old.degrees[rows], new.degrees[rows])
    cells = rows, columns[1]
    error, degrees = statistics.welch(variances, freedoms)
    evidence.sizes[cells] = np.abs(difference)
    evidence.arms[cells] = statistics.t_multiplier(degrees) * error
    # A stated deviation or interval is of the values themselves; these are scaled to the larger of the two.
    first, second = (np.where(of_logs, 1, np.exp(np.minimum(sign * difference, 0))) for sign in (-1, 1))
    error, degrees = statistics.welch((variances[0] * first**2, variances[1] * second**2), freedoms)
    p = statistics.t_test_p(np.where(of_logs, difference, second - first) / np.maximum(error, 1e-15), degrees)
    intervals = np.isinf(old.degrees[rows]) | np.isinf(new.degrees[rows])
    methods = np.select(
        [of_logs, intervals], [Method.WELCH_ON_LOGS, Method.FROM_INTERVALS], Method.WELCH_FROM_SUMMARY
    )
    for place, sizes in enumerate(zip(old.sizes[rows].tolist(), new.sizes[rows].tolist(), strict=True)):
        # The U test serves only if a lone change could survive the correction.
        if statistics.smallest_u_test_p(*sizes) * len(rows) <= LEVEL:
            samples = [grid.samples(rows[place], column) for column in columns]
            p[place], difference[place] = statistics.mann_whitney(*samples)
            methods[place] = Method.MANN_WHITNEY
    evidence.methods[cells] = methods
    evidence.p[cells] = p
    evidence.corrected[cells] = statistics.benjamini_hochberg(p)
    evidence.tendency[cells] = difference
    evidence.one_process[cells] = old.one_process[rows] | new.one_process[rows]
