"""Describes one cell: its numbers, its spread, and the grounds of its verdict in words."""

import math
from statistics import median

from msgspec.structs import replace

from sidebench.analysis.comparison import BETTER, SAME, VERDICTS, WORSE, Cell
from sidebench.analysis.evidence import FEWEST_SAMPLES, METHOD_NAMES
from sidebench.analysis.verdicts import ONE_PROCESS_PERCENT, Judgement
from sidebench.results.model import Measurement
from sidebench.results.units import format_p

_OUTCOMES = {
    "failed": "failed",
    "skipped": "was skipped",
    "pass": "passed, with no figure",
    "fail": "did not pass",
    "series": "is a sensor series",
}
_MANY_SAMPLES = 20


def describe_cell(judgement: Judgement, row: int, column: int) -> Cell | None:
    grid, at = judgement.grid, (row, column)
    entry = grid.entries[row][column]
    if entry is None:
        return None
    measurement, factor = entry.measurement, float(grid.factors[at])
    if measurement.value is not None and math.isnan(grid.values[at]):
        message = f"the value is too large to be given in {grid.rows[row].unit}"
        measurement = replace(measurement, value=None, status="failed", message=message)
    low, high, spread = error_bar(measurement)
    return Cell(
        value=_number(grid.values[at]),
        status=measurement.status,
        ratio=_number(judgement.ratios[at]),
        verdict=VERDICTS[judgement.verdicts[at]],
        reason=_obstacle(judgement, row, column, measurement) or _finding(judgement, row, column),
        test=METHOD_NAMES[judgement.evidence.methods[at]],
        p=_number(judgement.evidence.p[at]),
        significant=bool(judgement.significant[at]) if judgement.tested[at] else None,
        like_for_like=bool(judgement.comparable[at]),
        samples=measurement.samples if factor == 1 else [each * factor for each in measurement.samples],
        low=_number(low * factor),
        high=_number(high * factor),
        spread=spread,
        throughput=measurement.throughput,
        reported=measurement.change,
        sources=list(entry.sources),
        message=measurement.message,
    )


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def error_bar(measurement: Measurement) -> tuple[float, float, str]:
    """Its ends, which are NaN if there is none, and what it is."""
    value, samples = measurement.value, measurement.samples
    if value is None:
        return math.nan, math.nan, ""
    if (interval := measurement.interval) and interval.low <= interval.high:
        return interval.low, interval.high, f"{interval.level * 100:g}% interval"
    if 1 < len(samples) <= _MANY_SAMPLES:
        return min(samples), max(samples), f"range of {len(samples)} samples"
    if measurement.deviation and measurement.deviation > 0:
        return value - measurement.deviation, value + measurement.deviation, "± one standard deviation"
    if len(samples) > 1:
        ordered, half = sorted(samples), len(samples) // 2
        return median(ordered[:half]), median(ordered[-half:]), f"middle half of {len(samples):,} samples"
    return math.nan, math.nan, ""


def _obstacle(judgement: Judgement, row: int, column: int, own: Measurement) -> str:
    """Why there is no test, or "" if there is one."""
    if own.value is None:
        return ": ".join(filter(None, [f"it {_OUTCOMES[own.status]}", own.message]))
    if column == judgement.baseline:
        return "the baseline"
    base_entry = judgement.grid.entries[row][judgement.baseline]
    if base_entry is None:
        return "the baseline lacks this row"
    base = base_entry.measurement
    if base.value is None:
        return f"the baseline {_OUTCOMES[base.status]}"
    if not judgement.comparable[row, column]:
        unknown = "an unknown workload"
        return f"not like for like: {own.workload or unknown}, against {base.workload or unknown}"
    if judgement.grid.rows[row].better is None:
        return "no ratio: whether higher or lower is better is not known"
    if math.isnan(judgement.ratios[row, column]):
        cause = "a value is zero or negative" if min(own.value, base.value) <= 0 else "it is out of range"
        return f"no ratio: {cause}"
    if judgement.pending:
        return "not tested yet"
    return "" if judgement.tested[row, column] else _lack(own, base)


def _lack(*measurements: Measurement) -> str:
    if any(1 < (each.count or len(each.samples)) < FEWEST_SAMPLES for each in measurements):
        return f"too few samples to tell: a test needs {FEWEST_SAMPLES} on each side"
    if any(each.deviation and not (each.count or each.samples) for each in measurements):
        return "a deviation without the number of samples allows no test"
    return "a single value, with no spread, allows no test"


def _finding(judgement: Judgement, row: int, column: int) -> str:
    at, threshold = (row, column), f"{judgement.threshold:g}% threshold"
    if judgement.verdicts[at] in (BETTER, WORSE):
        doubt = ", though the samples come from one process" * bool(judgement.evidence.one_process[at])
        return f"significant, and beyond the {threshold}{doubt}"
    if judgement.verdicts[at] == SAME:
        return f"the whole 95% interval of the ratio lies within the {threshold}"
    if not judgement.detected[at]:
        if judgement.evidence.p[at] <= 0.05:
            corrected = format_p(judgement.evidence.corrected[at])
            return f"not significant once the number of rows is allowed for (corrected p {corrected})"
        return "not significant, but too noisy to be called the same"
    if judgement.opposed[at]:
        return "the test and the headline ratio point opposite ways"
    if not judgement.large[at]:
        return f"significant, but smaller than the {threshold}"
    return (
        f"samples from one process need a change of {ONE_PROCESS_PERCENT:g}% and more if noisy, as runs drift"
    )
