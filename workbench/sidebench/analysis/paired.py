"""Compares samples that were measured in turns, round by round.

The two samples of a round met the same machine in random order, so their ratio is free of its drift.
Interval and p come from e-values (mixture martingales), which by Ville's inequality hold at all numbers of
rounds at once. A race may therefore look after every round and stop when it likes, and whoever opens its
samples later gets the same answer without knowing why it stopped.

Two tests share the error. The sign test assumes nothing about the noise, but needs nine rounds to say
anything, and more among many rows. So while rounds are few, a t-test stands beside it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidebench.results.model import Measurement

NAME = "paired sequential test"
LEVEL = 0.05
FEWEST_ROUNDS = 3
_TESTS = 2
_LOG_EVIDENCE = math.log(_TESTS / LEVEL)  # what either e-value must reach
_MOST_ROUNDS_FOR_T = 30
_PRIOR_PRECISION = 0.25  # the t-test bets on changes of about two standard deviations


class PairedChange(NamedTuple):
    """All but p are logarithms of new / old."""

    estimate: float  # the median over the rounds
    low: float  # the ends of a 95% interval; infinite while the rounds are too few
    high: float
    p: float


def are_paired(old: Measurement, new: Measurement) -> bool:
    return bool(old.pairing) and old.pairing == new.pairing and len(old.samples) == len(new.samples)


def paired_change(old: ArrayLike, new: ArrayLike) -> PairedChange | None:
    """Takes a sample a round from each side, in one unit. None if they are too few, or not all positive."""
    with np.errstate(all="ignore"):
        changes = np.sort(np.log(new) - np.log(old))
    if len(changes) < FEWEST_ROUNDS or not np.isfinite(changes).all():
        return None
    changes[np.abs(changes) < 1e-12] = 0  # rounding in a change of unit is no difference
    tests = [_sign_test(changes)]
    if len(changes) <= _MOST_ROUNDS_FOR_T:
        tests.append(_t_test(changes))
    lows, highs, evidence = zip(*tests, strict=True)
    estimate = float(np.median(changes))
    p = min(1.0, _TESTS * math.exp(-max(evidence)))
    return PairedChange(estimate, min(max(lows), estimate), max(min(highs), estimate), p)


def _sign_test(ordered: NDArray[np.float64]) -> Sequence[float]:
    """The interval of the median and the log e-value, with a uniform prior on the chance of a rise."""
    n = len(ordered)

    def evidence(agreeing: int) -> float:
        return (
            n * math.log(2) + math.lgamma(agreeing + 1) + math.lgamma(n - agreeing + 1) - math.lgamma(n + 2)
        )

    needed = bisect_left(range(n + 1), _LOG_EVIDENCE, lo=(n + 1) // 2, key=evidence)
    low, high = (ordered[n - needed], ordered[needed - 1]) if needed <= n else (-math.inf, math.inf)
    # A tie counts against a change.
    agreeing = max(int((ordered > 0).sum()), int((ordered < 0).sum()), (n + 1) // 2)
    return float(low), float(high), evidence(agreeing)


def _t_test(changes: NDArray[np.float64]) -> Sequence[float]:
    """The interval of the mean and the log e-value, with a normal prior on mean over deviation."""
    n, mean, variance = len(changes), float(changes.mean()), float(changes.var())
    weight = n / (n + _PRIOR_PRECISION)
    penalty = math.log(1 - weight) / 2
    explained = mean**2 / (mean**2 + variance) if mean else 0.0
    needed = -math.expm1(2 * (penalty - _LOG_EVIDENCE) / n) / weight
    arm = math.sqrt(variance * needed / (1 - needed)) if needed < 1 else math.inf
    return mean - arm, mean + arm, penalty - n / 2 * math.log(1 - weight * explained)
