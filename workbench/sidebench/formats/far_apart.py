"""Finds values that were pooled from what look like two sets of results, in any format."""

from itertools import accumulate, pairwise

from sidebench.formats.reading import quoted
from sidebench.formats.values import median
from sidebench.results.model import Measurement, Run
from sidebench.results.text import counted
from sidebench.results.units import format_value

_POOLS = "pools values as far apart as"
_FAR_SAMPLES = 5.0  # times apart; noise on a busy machine stays below this
_FAR_PROCESSES = 2.0


def flag_far_apart(runs: list[Run]) -> list[str]:
    """Marks each value whose samples look like two sets of results, and returns a warning about them."""
    flagged = []
    for run in runs:
        for measurement in run.measurements:
            if len(measurement.samples) > 1 and measurement.is_headline and (ends := _far_ends(measurement)):
                low, high = (format_value(end, measurement.unit) for end in ends)
                doubt = f"{_POOLS} {low} and {high}"
                measurement.message = measurement.message or f"this {doubt}"
                flagged.append(f"{quoted(measurement.name)} {doubt}")
    if not flagged:
        return []
    others = f", and {counted(len(flagged) - 1, 'other result')} likewise" if len(flagged) > 1 else ""
    return [f"{flagged[0]}{others}; if they are different runs, keep them in separate files"]


def _far_ends(measurement: Measurement) -> tuple[float, float] | None:
    samples = measurement.samples
    if not 0 < min(samples) * _FAR_PROCESSES < max(samples) or _POOLS in measurement.message:
        return None
    if min(measurement.invocations, default=0) > 1:
        bounds = pairwise(accumulate(measurement.invocations, initial=0))
        middles = [median(samples[start:end]) for start, end in bounds]
        if max(middles) > min(middles) * _FAR_PROCESSES:
            return min(middles), max(middles)
    if measurement.sampling == "process" and len(samples) >= 20:
        # A busy machine scatters one process's many samples. Two sets would follow one another.
        quarter = len(samples) // 4
        samples = [median(samples[start : start + quarter]) for start in range(0, 4 * quarter, quarter)]
    ordered = sorted(samples)
    outliers = len(ordered) // 8  # at either end
    low, high = ordered[outliers], ordered[-1 - outliers]
    return (low, high) if high >= low * _FAR_SAMPLES else None
