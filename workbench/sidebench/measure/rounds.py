"""Rounds in which contestants take turns, so that drift hits all alike, and what their samples say."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import comb
from random import Random
from statistics import median, quantiles
from typing import TypeVar

from sidebench.results.model import Interval

T = TypeVar("T")
CONFIDENCE = 0.95
_FEWEST_FOR_QUARTILES = 4
_FEWEST_FOR_DRIFT = 8
_DRIFT = 0.1


def balanced_orders(contestants: Sequence[T], random: Random | None = None) -> Iterator[list[T]]:
    """The order of each round, without end.

    It is random, so that no rhythm of the machine can favour anyone. It is balanced too: in each block of as
    many rounds as there are contestants, each has every place once.
    """
    random, count = random or Random(), len(contestants)
    while contestants:
        block = random.sample(contestants, count)
        for start in random.sample(range(count), count):
            yield block[start:] + block[:start]


def interleave(tasks: Sequence[Callable[[], T]], rounds: int) -> list[list[T]]:
    """Calls each task once a round, and gives each task's results."""
    results: list[list[T]] = [[] for _ in tasks]
    for order in islice(balanced_orders(range(len(tasks))), rounds):
        for index in order:
            results[index].append(tasks[index]())
    return results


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
