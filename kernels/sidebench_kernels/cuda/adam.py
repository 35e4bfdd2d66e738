"""Sums the blocks' gradients in a fixed order, so that results repeat bit for bit, and applies Adam.

The step count and the rates live on the device, so every step is the same launches with the same arguments.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from sidebench_kernels.cuda.language import ONE, ZERO, Float, Floats, Kernel, cuda, device_function, kernel
from sidebench_kernels.cuda.layout import COEFFICIENT_RATE, LOSSES, SHIFT, TAIL_SUMS, CudaLayout
from sidebench_kernels.network import BETA_1, BETA_2, EPSILON

# The journal is a ring with an entry for each step: its rate, then the two losses before it.
ENTRY = 3
_GAIN_1, _GAIN_2, _EPSILON = (np.float32(number) for number in (1 - BETA_1, 1 - BETA_2, EPSILON))
_LOG_BETA_1, _LOG_BETA_2 = np.float32(math.log(BETA_1)), np.float32(math.log(BETA_2))
_IN_FLIGHT = 16


@device_function
def _total(layout: CudaLayout, sums: Floats, index: int) -> Float:
    """Over all rows, with many loads in flight."""
    total, at, end = ZERO, index, len(sums)
    while at < end:
        part = ZERO
        for row in range(_IN_FLIGHT):
            here = at + row * layout.size
            part += sums[np.uint64(here)] if here < end else ZERO
        total += part
        at += _IN_FLIGHT * layout.size
    return total


@device_function
def _store(layout: CudaLayout, parameters: Floats, index: int, value: Float) -> None:
    parameters[index] = value
    if layout.squares <= index < layout.biases:
        row, column = divmod(index - layout.squares, layout.width)
        first = row - row % layout.width
        parameters[layout.mirror + (first + column) * layout.width + row - first] = value


@device_function
def _direction(layout: CudaLayout, moments: Floats, index: int, slope: Float, steps: Float) -> Float:
    mean, square = moments[index], moments[layout.size + index]
    mean += _GAIN_1 * (slope - mean)
    square += _GAIN_2 * (slope * slope - square)
    moments[index], moments[layout.size + index] = mean, square
    first, second = -math.expm1(steps * _LOG_BETA_1), -math.expm1(steps * _LOG_BETA_2)
    return mean / first / (math.sqrt(square / second) + _EPSILON)


@cache
def adam_kernel(layout: CudaLayout) -> Kernel:
    """`clock` has a step count for each thread, so that no thread reads what another advances."""

    def adam(parameters: Floats, sums: Floats, moments: Floats, journal: Floats, clock: Any) -> None:
        thread = cuda.grid(1)
        done = clock[thread]
        clock[thread] = done + 1
        entry = ENTRY * (done % (len(journal) // ENTRY))
        index = thread
        while index < layout.tail + TAIL_SUMS:
            slope = _total(layout, sums, index)
            if index >= layout.tail + LOSSES:
                journal[entry + 1 + index - layout.tail - LOSSES] = slope
            else:
                scale = parameters[layout.task + COEFFICIENT_RATE] if index >= layout.tail + SHIFT else ONE
                move = (
                    scale * journal[entry] * _direction(layout, moments, index, slope, np.float32(done + 1))
                )
                _store(layout, parameters, index, parameters[index] - move)
            index += cuda.gridsize(1)

    return kernel(adam)
