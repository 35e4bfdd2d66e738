"""What one benchmark's samples say about their median. Nothing here assumes a distribution."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from statistics import median, quantiles

from sidebench.results.model import Interval

CONFIDENCE = 0.95
_FEWEST_FOR_QUARTILES = 4
_FEWEST_FOR_DRIFT = 8
_DRIFT = 0.1


def median_interval(samples: Sequence[float]) -> Interval | None:
    """The closest pair of order statistics that holds the median with 95% confidence.

    Below six samples there is none, so it is their extremes, with the lower level that those reach.
    """
    count = len(samples)
    if count < 3:
        return None

    def level(dropped: int) -> float:
        return 1 - sum(comb(count, below) for below in range(dropped + 1)) / (1 << (count - 1))

    dropped = 0
    while level(dropped + 1) >= CONFIDENCE:
        dropped += 1
    ordered = sorted(samples)
    return Interval(ordered[dropped], ordered[-1 - dropped], round(level(dropped), 3))


def count_outliers(samples: Sequence[float]) -> dict[str, int]:
    """By Tukey's fences, under Criterion's names."""
    if len(samples) < _FEWEST_FOR_QUARTILES:
        return {}
    first, _, third = quantiles(samples, method="inclusive")
    spread = third - first
    return dict(
        Counter(
            f"{side} {'severe' if distance > 3 * spread else 'mild'}"
            for sample in sorted(samples)
            for side, distance in (("low", first - sample), ("high", sample - third))
            if distance > 1.5 * spread
        )
    )


def drift(samples: Sequence[float]) -> float | None:
    """The change from the earlier half to the later, if it is large and beyond their scatter."""
    if len(samples) < _FEWEST_FOR_DRIFT:
        return None
    half = len(samples) // 2
    earlier, later = samples[:half], samples[half:]
    faster, slower = sorted([earlier, later], key=median)
    apart = quantiles(faster)[2] < quantiles(slower)[0]
    return (
        median(later) / median(earlier) - 1
        if apart and median(slower) > (1 + _DRIFT) * median(faster)
        else None
    )
