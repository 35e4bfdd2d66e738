import numpy as np
import pytest
from numba import njit

from sidebench_kernels.cpu.blocks import load, store
from sidebench_kernels.cpu.compiling import COLUMNS
from sidebench_kernels.cpu.elementary import exp2, sin_cos_pi, tanh

COUNT = 4096 * COLUMNS


@njit
def evaluated(x, rate):
    results = np.empty((4, len(x)), np.float32)
    for place in range(0, len(x), COLUMNS):
        block = load(x, place, 1)
        sin, cos = sin_cos_pi(rate, block)
        for row, result in enumerate((tanh(block), sin, cos, exp2(block))):
            store(results[row], place, result)
    return results


def test_tanh_is_within_a_millionth():
    x = np.linspace(-12, 12, COUNT, dtype=np.float32)
    x[:4] = np.inf, -np.inf, 1e30, 1e-20
    np.testing.assert_allclose(evaluated(x, 1.0)[0], np.tanh(x.astype(float)), 1e-6)


@pytest.mark.parametrize("cycles", [0.5, -3.25, 128.0])
def test_sine_and_cosine_lose_nothing_to_many_cycles(cycles):
    x = np.linspace(-2, 2, COUNT, dtype=np.float32)
    angle = 2 * np.pi * cycles * x.astype(float)
    np.testing.assert_allclose(evaluated(x, 2 * cycles)[1:3], [np.sin(angle), np.cos(angle)], 0, 2e-6)


def test_exp2_is_accurate_and_never_denormal():
    x = np.linspace(-300, 90, COUNT, dtype=np.float32)
    np.testing.assert_allclose(evaluated(x, 1.0)[3], np.exp2(np.maximum(x.astype(float), -100)), 1e-6)


def test_nan_stays_nan():
    assert np.isnan(evaluated(np.full(COLUMNS, np.nan, np.float32), 1.0)).all()
