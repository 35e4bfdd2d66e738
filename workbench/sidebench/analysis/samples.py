"""What a measurement's samples say of its value: the statistic that stands for them, and the error bar."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.view import Statistic
from sidebench.results.model import Measurement, Run, Throughput

_MANY_SAMPLES = 20
_FEWEST_FOR_QUARTILES = 5
# An arm of more than this share of the value comes from a long tail, and says little of the other samples.
_SKEWED = 0.5


def with_statistic(runs: Sequence[Run], statistic: Statistic) -> Sequence[Run]:
    """The runs with that statistic of the samples as each value. "" keeps each tool's own."""
    if not statistic:
        return runs
    return [replace(run, measurements=[_restated(m, statistic) for m in run.measurements]) for run in runs]


def _restated(measurement: Measurement, statistic: Statistic) -> Measurement:
    samples, stated = measurement.samples, measurement.value
    if stated is None or not samples:
        return measurement
    if statistic == "mean":
        value = sum(sample / len(samples) for sample in samples)
    else:
        value = median(samples) if statistic == "median" else min(samples)
    if math.isclose(value, stated, rel_tol=1e-12):
        return measurement
    # A throughput restates the time, and the file's interval is of the file's own statistic.
    rates = [Throughput(rate.value * stated / value, rate.unit) for rate in measurement.throughput if value]
    deviation = measurement.deviation if statistic == "mean" else None
    return replace(measurement, value=value, throughput=rates, interval=None, deviation=deviation)


def error_bar(measurement: Measurement) -> tuple[float, float, str]:
    """Its ends, which are NaN if there is none, and what it is. It crosses zero only where samples do."""
    value, samples, deviation = measurement.value, measurement.samples, measurement.deviation or 0
    if value is None:
        return math.nan, math.nan, ""
    interval = measurement.interval
    if interval and interval.low <= interval.high and not (interval.low < 0 <= value and len(samples) > 1):
        return _cut_at_zero(value, interval.low, interval.high, f"{interval.level * 100:g}% interval")
    if 1 < len(samples) <= _MANY_SAMPLES:
        low, high = min(samples), max(samples)
        if len(samples) < _FEWEST_FOR_QUARTILES or max(high - value, value - low) <= _SKEWED * abs(value):
            return low, high, f"range of {len(samples)} samples"
    elif deviation > 0 and (len(samples) < 2 or deviation <= _SKEWED * abs(value)):
        return _cut_at_zero(value, value - deviation, value + deviation, "± one standard deviation")
    if len(samples) > 1:
        ordered, half = np.sort(samples), len(samples) // 2
        low, high = (
            median(each[(half - 1) // 2 : half // 2 + 1].tolist()) for each in (ordered, ordered[-half:])
        )
        return low, high, f"middle half of {len(samples):,} samples"
    return math.nan, math.nan, ""


def _cut_at_zero(value: float, low: float, high: float, kind: str) -> tuple[float, float, str]:
    return (0.0, high, f"{kind}, cut off at zero") if low < 0 <= min(value, high) else (low, high, kind)


def relative_spread(measurement: Measurement) -> float:
    """The longer arm of the error bar, as a fraction of the value."""
    value, (low, high, _) = measurement.value, error_bar(measurement)
    return max(high - value, value - low) / abs(value) if value else math.nan
