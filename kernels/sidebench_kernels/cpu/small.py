"""The kernels with no network: wave number, displacement, residuals, MSE, and the FMA peak.

Complex arrays hold (real, imaginary) pairs and are padded to whole strips. Each `repeat_` kernel reads
its inputs afresh and writes its result on every pass.
"""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sidebench_kernels.cpu.blocks import (
    Block,
    Pointer,
    aligned_zeros,
    fma,
    forget_memory,
    full,
    interleave,
    load,
    store,
    swap_pairs,
    total,
)
from sidebench_kernels.cpu.compiling import COLUMNS, ROWS, inlined, kernel
from sidebench_kernels.cpu.elementary import exp2, sin_cos_pi
from sidebench_kernels.cpu.threads import advance_counter, read_counter
from sidebench_kernels.problem import Array, Wave

STRIP = 2 * COLUMNS  # points that go through the wave at once
_SUM_RUN = 256 * STRIP  # values summed in float32 before the sum moves to float64

Counters = NDArray[np.int64]

_PASSES = 2000  # per burst: some microseconds
_WINDOWS, _WINDOW_SECONDS = 8, 0.005
_SPACING = 32  # keeps each thread's counter on cache lines of its own


def constants_of(wave: Wave) -> Array:
    modulus = wave.shear_modulus
    return np.array([modulus.real, modulus.imag, wave.frequency, wave.density, wave.length])


LENGTH = 4  # its place in those constants


@inlined
def wave_number(constants: Pointer) -> complex:
    """2πf·sqrt(ρ/G), by the half-angle formula, which cancels nothing as G′ is positive."""
    storage, loss, frequency, density = constants[0], constants[1], constants[2], constants[3]
    square = storage * storage + loss * loss
    along = math.sqrt(square) + storage
    scale = 2 * math.pi * frequency * math.sqrt(density / (2 * square * along))
    return complex(scale * along, -scale * loss)


@inlined
def _wave(k: complex, x: Block) -> tuple[Block, Block]:
    sin, cos = sin_cos_pi(-k.real / math.pi, x)
    amplitude = exp2(k.imag / math.log(2) * x)
    return amplitude * cos, amplitude * sin


@inlined
def displace(k: complex, x: Pointer, points: int, u: Pointer) -> None:
    for point in range(0, points, STRIP):
        real, imaginary = _wave(k, load(x, point, 2))
        store(u, 2 * point, interleave(real, imaginary))


@kernel
def repeat_wave_number(iterations: int, constants: Array, k: Array) -> None:
    for _ in range(iterations):
        found = wave_number(constants)
        k[0], k[1] = found.real, found.imag
        forget_memory(k, 0)


@kernel
def repeat_displacement(iterations: int, constants: Array, x: Array, u: Array) -> None:
    for _ in range(iterations):
        displace(wave_number(constants), x, len(x), u)
        forget_memory(u, 0)


@kernel
def repeat_analytic_residual(
    iterations: int, constants: Array, coefficient: complex, x: Array, r: Array
) -> None:
    for _ in range(iterations):
        k = wave_number(constants)
        curvature = -(k * constants[LENGTH]) * (k * constants[LENGTH])  # u_ss = curvature·u
        factor = coefficient * curvature + 1
        for point in range(0, len(x), STRIP):
            real, imaginary = _wave(k, load(x, point, 2))
            r_real = factor.real * real - factor.imag * imaginary
            store(r, 2 * point, interleave(r_real, factor.imag * real + factor.real * imaginary))
        forget_memory(r, 0)


@kernel
def repeat_tensor_residual(iterations: int, coefficient: complex, u: Array, u_ss: Array, r: Array) -> None:
    crosswise = interleave(full(1, -coefficient.imag), full(1, coefficient.imag))
    for _ in range(iterations):
        for value in range(0, u.size, STRIP):
            second = load(u_ss, value, 2)
            store(r, value, load(u, value, 2) + coefficient.real * second + crosswise * swap_pairs(second))
        forget_memory(r, 0)


@kernel
def repeat_mse(iterations: int, points: int, u: Array, y: Array, mean: Array) -> None:
    for _ in range(iterations):
        squares = 0.0
        for first in range(0, u.size, _SUM_RUN):
            sums = full(4, 0.0)
            for value in range(first, min(first + _SUM_RUN, u.size), 2 * STRIP):
                misfit = load(u, value, 4) - load(y, value, 4)
                sums += misfit * misfit
            squares += total(sums)
        mean[0] = squares / (2 * points)
        forget_memory(mean, 0)


@kernel
def multiply_and_add(values: Array, factor: float, bursts: Counters, stop: Counters) -> None:
    """As many independent chains as the micro-kernel has, with no loads between them."""
    block = load(values, 0, ROWS)
    while read_counter(stop, 0) == 0:
        for _ in range(_PASSES):
            block = fma(block, factor, block)
        advance_counter(bursts, 0)
    store(values, 0, block)


def peak_flops(threads: int) -> float:
    """The FMA rate that no kernel can exceed: the best of several short windows in which all threads run."""
    values, factor = aligned_zeros(threads, ROWS * COLUMNS), 1e-12  # rounds away, so the values stay at 1
    values[:] = 1
    bursts, stop = np.zeros((threads, _SPACING), np.int64), np.zeros(1, np.int64)
    multiply_and_add(values[0], factor, bursts[0], np.ones_like(stop))  # compiles
    readings: list[tuple[float, int, float]] = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            for own_values, own_bursts in zip(values, bursts, strict=True):
                pool.submit(multiply_and_add, own_values, factor, own_bursts, stop)
            while len(readings) <= _WINDOWS:
                time.sleep(_WINDOW_SECONDS)
                if bursts[:, 0].all():
                    readings.append((time.perf_counter(), int(bursts[:, 0].sum()), time.perf_counter()))
        finally:
            stop[0] = 1
    rate = max((last - first) / (end - start) for (start, first, _), (_, last, end) in pairwise(readings))
    return rate * _PASSES * 2 * ROWS * COLUMNS
