"""Compares samples that were measured in turns, round by round.

The two samples of a round met the same machine in random order, so their ratio is free of its drift.
Interval and p come from e-values (mixture martingales), which by Ville's inequality hold at all numbers of
rounds at once. A race may therefore look after every round and stop when it likes, and whoever opens its
samples later gets the same answer without knowing why it stopped.

Several tests share the error. The sign test is the stronger under outliers, but needs nine rounds to say
anything. The t-test is the stronger under even noise. A second one, which bets on a glaring change, lets
three or four rounds of a slow suite show that. And the end that was planned for a race is a single look, at
which an ordinary sign test holds and sees more than a sequential one.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidebench.results.model import Measurement

NAME = "paired sequential test"
LEVEL = 0.05
FEWEST_ROUNDS = 3
WIDEST_SHOWN = math.log(1000)  # the first rounds can give an interval that tells a reader nothing
_ROUNDING = 1e-12  # in a logarithm or a change of unit; it is no difference
_SIGN_SHARE, _PLANNED_SHARE = 0.4, 0.1
_T_TESTS = [(0.4, 2.0), (0.1, 30.0)]  # its share of the error; the change that it bets on, in deviations


class PairedChange(NamedTuple):
    """All but p are logarithms of new / old."""

    estimate: float  # the median over the rounds
    low: float  # the ends of a 95% interval
    high: float
    p: float


def are_paired(old: Measurement, new: Measurement) -> bool:
    return bool(old.pairing) and old.pairing == new.pairing and len(old.samples) == len(new.samples)


def paired_change(old: ArrayLike, new: ArrayLike, planned_end: bool = False) -> PairedChange | None:
    """Takes a sample a round from each side, in one unit. None if they are too few, or not all positive."""
    with np.errstate(all="ignore"):
        changes = np.sort(np.log(new) - np.log(old))
    if len(changes) < FEWEST_ROUNDS or not np.isfinite(changes).all():
        return None
    changes[np.abs(changes) < _ROUNDING] = 0
    estimate = float(np.median(changes))
    tests = [_sign_test(changes, estimate), *(_t_test(changes, *each) for each in _T_TESTS)]
    if planned_end:
        tests.append(_planned_sign_test(changes, estimate))
    # Where skew takes the mean far from the median, a t-test answers another question.
    tests = [test for test in tests if test.low - _ROUNDING <= estimate <= test.high + _ROUNDING]
    _, lows, highs, chances = zip(*tests, strict=True)
    return PairedChange(estimate, min(max(lows), estimate), max(min(highs), estimate), min(1.0, *chances))


def _sign_test(ordered: NDArray[np.float64], median: float) -> PairedChange:
    """Of the median, with a uniform prior on the chance of a rise."""
    n = len(ordered)

    def evidence(agreeing: int) -> float:
        return (
            n * math.log(2) + math.lgamma(agreeing + 1) + math.lgamma(n - agreeing + 1) - math.lgamma(n + 2)
        )

    return _by_signs(ordered, median, lambda agreeing: math.exp(-evidence(agreeing)) / _SIGN_SHARE)


def _planned_sign_test(ordered: NDArray[np.float64], median: float) -> PairedChange:
    n = len(ordered)
    log_ways = np.cumsum(np.log([1, *(np.arange(n, 0, -1) / np.arange(1, n + 1))]))
    at_most = np.cumsum(np.exp(log_ways - n * math.log(2)))  # the binomial distribution
    return _by_signs(ordered, median, lambda agreeing: 2 * float(at_most[n - agreeing]) / _PLANNED_SHARE)


def _by_signs(ordered: NDArray[np.float64], median: float, p_of: Callable[[int], float]) -> PairedChange:
    """`p_of` takes the number of rounds that point the same way. A tie counts against a change."""
    n = len(ordered)
    needed = bisect_left(range(n + 1), True, lo=(n + 1) // 2, key=lambda agreeing: p_of(agreeing) <= LEVEL)
    low, high = (ordered[n - needed], ordered[needed - 1]) if needed <= n else (-math.inf, math.inf)
    agreeing = max(int((ordered > 0).sum()), int((ordered < 0).sum()), (n + 1) // 2)
    return PairedChange(median, float(low), float(high), p_of(agreeing))


def _t_test(changes: NDArray[np.float64], share: float, bet: float) -> PairedChange:
    """Of the mean, with a normal prior of deviation `bet` on the mean over the deviation."""
    n, mean, variance = len(changes), float(changes.mean()), float(changes.var())
    weight = n / (n + bet**-2)
    penalty = math.log(1 - weight) / 2
    explained = mean**2 / (mean**2 + variance) if mean else 0.0
    evidence = penalty - n / 2 * math.log(1 - weight * explained)
    needed = -math.expm1(2 * (penalty + math.log(share * LEVEL)) / n) / weight
    arm = math.sqrt(variance * needed / (1 - needed)) if needed < 1 else math.inf
    return PairedChange(mean, mean - arm, mean + arm, math.exp(-evidence) / share)
