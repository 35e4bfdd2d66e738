import numpy as np
import pytest
from scipy import integrate, stats

from sidebench.analysis.paired import paired_change

NOISES = {
    "normal": lambda random, n: random.normal(0, 0.05, n),
    "heavy tails": lambda random, n: 0.02 * random.standard_cauchy(n).clip(-100, 100),
    "two states": lambda random, n: 0.5 * random.integers(2, size=n) + random.normal(0, 0.01, n),
}


@pytest.mark.parametrize("noise", NOISES)
def test_looking_after_every_round_keeps_the_error_rate(noise):
    random, misses = np.random.default_rng(1), 0
    for _ in range(150):
        old, new = (np.exp(NOISES[noise](random, 60)) for _ in range(2))
        looks = (paired_change(old[:n], 1.1 * new[:n], planned_end=n == 60) for n in range(3, 61))
        misses += any(not look.low <= np.log(1.1) <= look.high for look in looks)
    assert misses <= 0.05 * 150


def test_drift_that_both_sides_share_hides_nothing():
    random = np.random.default_rng(2)
    machine = random.lognormal(0, 0.5, 12)
    change = paired_change(machine, 1.03 * machine * random.lognormal(0, 0.005, 12))
    assert np.log(1.02) < change.low < change.estimate < change.high < np.log(1.04)
    assert change.p < 1e-4


@pytest.mark.parametrize("rounds", [4, 9, 20, 31, 200])
def test_the_interval_leaves_out_no_change_just_when_p_is_small(rounds):
    random = np.random.default_rng(rounds)
    changes = [paired_change(np.ones(rounds), random.lognormal(0.5**k, 0.05, rounds)) for k in range(12)]
    assert [each.p <= 0.05 for each in changes] == [not each.low <= 0 <= each.high for each in changes]
    assert changes[0].p <= 0.05 < changes[-1].p


def test_p_is_the_inverse_of_the_likelihood_ratio_mixed_over_the_prior_and_of_its_share():
    changes = np.array([0.11, 0.02, 0.13, 0.1, 0.04, 0.12, 0.07])
    t = stats.ttest_1samp(changes, 0).statistic
    mixed = integrate.quad(lambda d: stats.nct.pdf(t, 6, d * 7**0.5) * stats.norm.pdf(d, 0, 2), -2, 12)[0]
    assert paired_change(np.ones(7), np.exp(changes)).p == pytest.approx(
        stats.t.pdf(t, 6) / mixed / 0.4, 1e-3
    )
    signs = np.where(np.arange(40) < 33, 1.01, np.resize([0.5, 0.9], 40))
    assert paired_change(np.ones(40), signs).p == pytest.approx(41 * stats.binom.pmf(33, 40, 0.5) / 0.4)


def test_the_planned_end_adds_an_exact_sign_test_with_a_tenth_of_the_error():
    changes = np.where(np.arange(300) < 176, 1, -1) * np.random.default_rng(4).lognormal(-3, 1, 300)
    stopped, planned = (paired_change(np.ones(300), np.exp(changes), end) for end in (False, True))
    assert planned.p == pytest.approx(10 * stats.binomtest(176, 300).pvalue)
    assert planned.low == pytest.approx(np.sort(changes)[int(stats.binom.ppf(0.0025, 300, 0.5)) - 1])
    assert stopped.low < 0 < planned.low


def test_three_rounds_show_a_glaring_change_and_no_other():
    assert paired_change([1, 1.3, 1.1], [10.2, 13, 10.6]).p < 0.05
    assert paired_change([1, 1.3, 1.1], [1.1, 1.4, 1.25]).p > 0.05


def test_rare_stalls_do_not_shrink_the_interval_of_the_typical_round():
    random = np.random.default_rng(3)
    change = paired_change(np.ones(400), random.lognormal(0, 0.01, 400) * np.resize([1] * 9 + [3], 400))
    assert change.low < change.estimate - 0.001 < change.estimate + 0.001 < change.high < 0.01


def test_equal_samples_few_samples_and_zeros():
    assert paired_change([5] * 40, [5] * 40) == (0, 0, 0, 1)
    assert paired_change([1, 1], [2, 2]) is None
    assert paired_change([0, 1, 1], [2, 2, 2]) is None
