"""The two tests, in NumPy: importing SciPy would take longer than a whole comparison."""

import math
from functools import lru_cache

import numpy as np

from sidebench.analysis.arrays import Floats, coded

FEWEST_SAMPLES = 3
# Beyond these sizes per side the normal approximation takes over, as it does in benchstat.
_EXACT, _EXACT_WITH_TIES = 50, 25
_Z_95 = 1.959963984540054
_MOST_DEGREES = 1e6
# Converting units must not break a tie, as between 3,000 µs and 3 ms.
_TIE = 2e-15


def mann_whitney(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """For each row of samples: the two-sided p, and a shift, positive if `second` tends to be larger."""
    m, n = first.shape[1], second.shape[1]
    both = np.concatenate([first, second], axis=1)
    order = np.argsort(both, axis=1)
    ordered = np.take_along_axis(both, order, axis=1)
    edges = np.ones((len(both), m + n + 1), bool)  # between groups of tied samples
    with np.errstate(all="ignore"):
        edges[:, 1:-1] = np.diff(ordered, axis=1) > _TIE * np.minimum(np.abs(ordered[:, 1:]), 1e300)
    places = np.arange(m + n)
    lowest = np.maximum.accumulate(np.where(edges[:, :-1], places, 0), axis=1)
    highest = np.minimum.accumulate(np.where(edges[:, 1:], places, m + n)[:, ::-1], axis=1)[:, ::-1]
    ranks = lowest + highest + 2  # doubled, so that shared ranks are whole numbers
    rank_sums = (ranks * (order >= m)).sum(axis=1)
    shifts = (rank_sums - n * (m + n + 1)) / 2
    tied = ((highest - lowest + 1.0) ** 2 - 1).sum(axis=1) / ((m + n) * (m + n - 1))
    exact = max(m, n) <= np.where(tied == 0, _EXACT, _EXACT_WITH_TIES)

    p = np.ones(len(both))
    rows = np.flatnonzero(~exact & (shifts != 0))
    p[rows] = [
        _approximate_p(s, m, n, t) for s, t in zip(shifts[rows].tolist(), tied[rows].tolist(), strict=True)
    ]
    rows = np.flatnonzero(exact & (shifts != 0))
    # Many rows have the same ties and the same sum. Doubled ranks of up to 100 samples fit in a byte.
    cases = coded(
        zip(map(np.ndarray.tobytes, ranks[rows].astype(np.uint8)), rank_sums[rows].tolist(), strict=True)
    )
    p[rows] = np.array([_exact_p(n, *case) for case in cases.labels])[cases.codes]
    return p, shifts


def _exact_p(size: int, ranks: bytes, rank_sum: int) -> float:
    chances = _rank_sum_chances(size, ranks)
    return min(1.0, 2 * float(min(chances[: rank_sum + 1].sum(), chances[rank_sum:].sum())))


def _approximate_p(shift: float, m: int, n: int, tied: float = 0) -> float:
    deviation = math.sqrt(m * n * (m + n + 1 - tied) / 12)
    return math.erfc((abs(shift) - 0.5) / deviation / math.sqrt(2))


@lru_cache(maxsize=1024)
def _rank_sum_chances(size: int, ranks: bytes) -> Floats:
    """The chance of each sum when `size` of the ascending ranks are drawn."""
    # Flat, a row of sums for each number drawn; no sum of `size` ranks runs over the end of its row.
    width = sum(ranks[-size:]) + 1
    ways = np.zeros((size + 1) * width)
    ways[0] = 1
    for rank in ranks:
        ways[width + rank :] += ways[: -width - rank].copy()
    chances: Floats = ways[-width:] / ways[-width:].sum()
    return chances


@lru_cache(maxsize=1024)
def smallest_u_test_p(m: int, n: int) -> float:
    """The p of two sides that do not overlap. Where the approximation may serve, it is the larger."""
    if min(m, n) > 0 and max(m, n) > _EXACT_WITH_TIES:
        return _approximate_p(m * n / 2, m, n)
    return 2 / math.comb(m + n, n)


def welch(variances: tuple[Floats, Floats], degrees: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """The standard error of a difference of two means, and its degrees of freedom."""
    with np.errstate(all="ignore"):
        total = variances[0] + variances[1]
        pooled = 1 / ((variances[0] / total) ** 2 / degrees[0] + (variances[1] / total) ** 2 / degrees[1])
    return np.sqrt(total), np.fmin(pooled, _MOST_DEGREES)


def t_test_p(t: Floats, degrees: Floats) -> Floats:
    """Two-sided: the regularised incomplete beta function I(x; degrees/2, 1/2)."""
    a, b = degrees / 2, np.full_like(degrees, 0.5)
    square = np.clip(np.abs(t), 1e-150, 1e150) ** 2
    x, rest = degrees / (degrees + square), square / (degrees + square)
    log_beta = np.array([math.lgamma(each) - math.lgamma(each + 0.5) for each in a.tolist()])
    front = np.exp(a * np.log(x) + b * np.log(rest) - log_beta - math.lgamma(0.5))
    # The continued fraction converges quickly on one side of the peak; symmetry gives the other.
    flip = x > (a + 1) / (a + b + 2)
    a, b, x = np.where(flip, b, a), np.where(flip, a, b), np.where(flip, rest, x)
    tail = front / a / _beta_fraction(a, b, x)
    p: Floats = np.clip(np.where(flip, 1 - tail, tail), 0, 1)
    return p


def _beta_fraction(a: Floats, b: Floats, x: Floats) -> Floats:
    """1 + d₁/(1 + d₂/(1 + …)), summed from its far end."""
    fraction = np.ones_like(x)
    for k in range(40 if a.max(initial=0) + b.max(initial=0) < 100 else 120, -1, -1):
        fraction = 1 - (a + k) * (a + b + k) * x / ((a + 2 * k) * (a + 2 * k + 1)) / fraction
        if k:
            fraction = 1 + k * (b - k) * x / ((a + 2 * k - 1) * (a + 2 * k)) / fraction
    return fraction


def t_multiplier(degrees: Floats) -> Floats:
    """Standard errors in half a 95% interval, by Fisher's expansion: within 1% from 2 degrees on."""
    z = _Z_95
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    ]
    return np.asarray(np.polyval(terms[::-1], 1 / degrees), np.float64)


def benjamini_hochberg(p: Floats) -> Floats:
    """Each p corrected for the number of tests."""
    order = np.argsort(p)
    scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
    corrected = np.empty_like(p)
    corrected[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return corrected
