from itertools import count, islice
from random import Random

import numpy as np
import pytest
from scipy.stats import binom

from sidebench.measure.rounds import balanced_orders, count_outliers, drift, interleave, median_interval


def test_each_contestant_has_every_place_once_a_block_and_every_order_occurs():
    orders = ["".join(order) for order in islice(balanced_orders("abc", Random(0)), 60)]
    for start in range(0, 60, 3):
        assert all(sorted(place) == [*"abc"] for place in zip(*orders[start : start + 3], strict=True))
    assert len(set(orders)) == 6


def test_interleaved_tasks_get_their_own_results_one_a_round():
    clock = count()
    results = interleave([lambda: ("a", next(clock) // 2), lambda: ("b", next(clock) // 2)], 5)
    assert results == [[(name, turn) for turn in range(5)] for name in "ab"]


@pytest.mark.parametrize(("count", "low", "high"), [(3, 1, 3), (6, 1, 6), (10, 2, 9), (30, 10, 21)])
def test_interval_is_a_pair_of_order_statistics_with_its_true_level(count, low, high):
    interval = median_interval(list(range(count, 0, -1)))
    assert (interval.low, interval.high) == (low, high)
    assert interval.level == pytest.approx(1 - 2 * binom.cdf(low - 1, count, 0.5), abs=5e-4)


def test_two_samples_have_no_interval():
    assert median_interval([1.0, 2.0]) is None


def test_outliers_follow_tukeys_fences():
    samples = [10, 10, 10, 11, 11, 11, 12, 12, 12, 6.5, 15.5, 30, 11]  # quartiles 10 and 12
    assert count_outliers(samples) == {"low mild": 1, "high mild": 1, "high severe": 1}


def test_drift_is_a_lasting_change_and_not_noise():
    assert drift([1.0] * 5 + [1.3] * 5) == pytest.approx(0.3)
    assert drift([1.3] * 5 + [1.0] * 5) < 0
    assert drift([1.0] * 5 + [1.05] * 5) is None
    assert drift([1.0] * 9 + [9.0]) is None
    noisy = np.random.default_rng(0).lognormal(0, 0.3, (200, 30))
    assert not any(drift(list(samples)) for samples in noisy)
