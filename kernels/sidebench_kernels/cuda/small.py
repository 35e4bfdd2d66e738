"""The kernels with no network. Complex numbers are pairs of floats; any grid covers any number of points."""

import math

import numpy as np

from sidebench_kernels.cuda import pointwise
from sidebench_kernels.cuda.language import (
    FIRST,
    ONE,
    PI,
    TWO,
    ZERO,
    Float,
    Floats,
    Quad,
    add_scaled,
    cuda,
    device_function,
    kernel,
    load4,
    store4,
    unrolled,
)
from sidebench_kernels.cuda.pointwise import Pair

SUM_THREADS = 128
PEAK_CHAINS, PEAK_ROUND = 16, 64  # so long a round that its counting takes under 1% of the instructions


@device_function
def _pair(array: Floats, index: int) -> Pair:
    return array[2 * index], array[2 * index + 1]


@device_function
def _wave(k: Floats, x: Float) -> Pair:
    return pointwise.complex_exp(k[1] * x, -k[0] * x)


@kernel
def wave_number(material: Floats, k: Floats) -> None:
    """From density, frequency, G′ and G″, in one thread. G′ is positive."""
    density, frequency, storage, loss = material[0], material[1], material[2], material[3]
    size = math.sqrt(storage * storage + loss * loss)
    root = math.sqrt((size + storage) / TWO)  # the real part of G's
    scale = TWO * PI * frequency * math.sqrt(density) / size
    k[0], k[1] = scale * root, -scale * loss / (TWO * root)


@kernel
def displacement(k: Floats, x: Floats, u: Floats) -> None:
    index = cuda.grid(1)
    while index < len(x):
        u[2 * index], u[2 * index + 1] = _wave(k, x[index])
        index += cuda.gridsize(1)


@kernel
def analytic_residual(factors: Floats, x: Floats, r: Floats) -> None:
    """`factors` are k, the residual's coefficient, and u_ss/u."""
    index = cuda.grid(1)
    while index < len(x):
        u = _wave(factors, x[index])
        u_ss = pointwise.times(_pair(factors, 2), u)
        r[2 * index], r[2 * index + 1] = pointwise.residual(_pair(factors, 1), u, u_ss)
        index += cuda.gridsize(1)


@kernel
def tensor_residual(coefficient: Floats, u: Floats, u_ss: Floats, r: Floats) -> None:
    index = cuda.grid(1)
    while 2 * index < len(u):
        r[2 * index], r[2 * index + 1] = pointwise.residual(
            _pair(coefficient, 0), _pair(u, index), _pair(u_ss, index)
        )
        index += cuda.gridsize(1)


@device_function
def _write_block_sum(shared: Floats, value: Float, sums: Floats) -> None:
    thread = cuda.threadIdx.x
    shared[thread] = value
    half = SUM_THREADS // 2
    while half:
        cuda.syncthreads()  # the upper half's sums are whole
        if thread < half:
            shared[thread] += shared[thread + half]
        half //= 2
    if thread == 0:
        sums[cuda.blockIdx.x] = shared[0]


@kernel
def squared_errors(u: Floats, y: Floats, sums: Floats) -> None:
    """Each block's part of the mean."""
    total, index = ZERO, cuda.grid(1)
    while index < len(u):
        misfit = u[index] - y[index]
        total += misfit * misfit
        index += cuda.gridsize(1)
    _write_block_sum(cuda.shared.array(SUM_THREADS, np.float32), total / np.float32(len(u)), sums)


@kernel
def add_up(parts: Floats, result: Floats) -> None:
    """In one block."""
    total = ZERO
    for index in range(cuda.threadIdx.x, len(parts), SUM_THREADS):
        total += parts[index]
    _write_block_sum(cuda.shared.array(SUM_THREADS, np.float32), total, result)


@device_function
def _advance_chains(factor: Float, chains: tuple[Quad, ...], _: int) -> tuple[Quad, ...]:
    ones = ONE, ONE, ONE, ONE
    a, b, c, d = chains
    return (
        add_scaled(ones, factor, a),
        add_scaled(ones, factor, b),
        add_scaled(ones, factor, c),
        add_scaled(ones, factor, d),
    )


_peak_round = unrolled(_advance_chains, PEAK_ROUND)


@kernel
def multiply_add(values: Floats, rounds: int) -> None:
    """Nothing but independent chains of FMAs, to measure the peak. `values` has each thread's chains."""
    at = PEAK_CHAINS * cuda.grid(1)
    chains = load4(values, at), load4(values, at + 4), load4(values, at + 8), load4(values, at + 12)
    factor = values[at] / (ONE + values[at] + values[at])  # below 1, so the chains settle
    for _ in range(rounds):
        chains = _peak_round(factor, chains, FIRST)
    for quad in range(4):
        store4(values, at + 4 * quad, chains[quad])
