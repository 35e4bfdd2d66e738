import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sidebench.analysis import statistics


@pytest.mark.parametrize("degrees", [2, 2.7, 4, 18, 97, 500, 2e4, 1e6])
def test_t_distribution_matches_scipy(degrees):
    t = np.array([0, 1e-3, 0.5, 1.5, 1.73, 1.75, 2, 3, 6, 30])
    found = statistics.t_test_p(t, np.full(len(t), float(degrees)))
    np.testing.assert_allclose(found, 2 * stats.t.sf(t, degrees), rtol=1e-6)
    assert statistics.t_multiplier(np.array([degrees])) == pytest.approx(
        stats.t.ppf(0.975, degrees), rel=0.01
    )


tied_samples = st.lists(st.integers(0, 5).map(float), min_size=3, max_size=6).map(np.array)


@given(tied_samples, tied_samples)
def test_u_test_is_exact_with_ties(first, second):
    (found,), (shift,) = statistics.mann_whitney(first[None], second[None])
    exact = stats.permutation_test(
        (first, second), lambda a, b, axis: stats.mannwhitneyu(a, b, axis=axis).statistic, vectorized=True
    )
    assert found == pytest.approx(exact.pvalue if shift else 1)


@pytest.mark.parametrize(
    ("size", "decimals", "method"), [(50, 9, "exact"), (200, 9, "auto"), (40, 1, "auto")]
)
def test_u_test_on_larger_samples(size, decimals, method):
    first, second = (np.random.default_rng(1).normal(size=(2, size)) + np.array([[0], [0.4]])).round(decimals)
    (found,), (shift,) = statistics.mann_whitney(first[None], second[None])
    assert found == pytest.approx(stats.mannwhitneyu(first, second, method=method).pvalue)
    assert shift > 0


def test_correction_matches_scipy():
    p = np.random.default_rng(0).random(40) ** 3
    np.testing.assert_allclose(statistics.benjamini_hochberg(p), stats.false_discovery_control(p))
