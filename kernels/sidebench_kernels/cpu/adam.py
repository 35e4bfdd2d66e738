"""Sums the chunks' gradients in a fixed order and applies Adam, a part of the parameters at a time."""

import math

from sidebench_kernels.cpu.blocks import Pointer, at, load, sqrt, store, transpose
from sidebench_kernels.cpu.compiling import COLUMNS, LANES, cached_routine, inlined, routine
from sidebench_kernels.cpu.layout import LOG_MAGNITUDE, SQUARE, Buffers, CpuLayout, hidden_layer
from sidebench_kernels.network import BETA_1, BETA_2, EPSILON, FLOOR, FLUSH


def update_parts(layout: CpuLayout) -> int:
    """The slabs, and the tail."""
    return layout.depth * layout.width_panels + 1


@inlined
def _corrected(rate: float, step: int) -> tuple[float, float]:
    """The step size and ε that absorb Adam's bias corrections."""
    deviation = math.sqrt(1 - math.exp(step * math.log(BETA_2)))
    return rate * deviation / (1 - math.exp(step * math.log(BETA_1))), EPSILON * deviation


@routine
def _update(buffers: Buffers, chunks: int, start: int, stop: int, rate: float, step: int) -> None:
    size, epsilon = _corrected(rate, step)
    stride = len(buffers.parameters)
    for place in range(start, stop, COLUMNS):
        slope = load(buffers.gradients, place, 1)
        for chunk in range(1, chunks):
            slope += load(buffers.gradients, chunk * stride + place, 1)
        mean = (BETA_1 * load(buffers.moments, place, 1) + FLUSH) + (1 - BETA_1) * slope - FLUSH
        square = BETA_2 * load(buffers.moments, stride + place, 1) + (1 - BETA_2) * (slope * slope + FLOOR)
        store(buffers.moments, place, mean)
        store(buffers.moments, stride + place, square)
        store(
            buffers.parameters,
            place,
            load(buffers.parameters, place, 1) - size * mean / (sqrt(square) + epsilon),
        )


@inlined
def _transpose_square(source: Pointer, target: Pointer) -> None:
    for row in range(0, COLUMNS, LANES):
        for column in range(0, COLUMNS, 4):
            transpose(at(source, row * COLUMNS + column), at(target, column * COLUMNS + row))


@inlined
def _update_slab(layout: CpuLayout, buffers: Buffers, chunks: int, part: int, rate: float, step: int) -> None:
    index, output = divmod(part, layout.width_panels)
    layer = hidden_layer(layout, index)
    slab = layer.slabs + output * layer.slab_size
    _update(buffers, chunks, slab, slab + layer.slab_size, rate, step)
    for panel in range(layer.panels):
        target = at(buffers.transposed, layer.slabs + (panel * layout.width_panels + output) * SQUARE)
        _transpose_square(at(buffers.parameters, slab + panel * SQUARE), target)


@inlined
def total_of(buffers: Buffers, chunks: int, which: int) -> float:
    found = 0.0
    for chunk in range(chunks):
        found += buffers.totals[chunk, which]
    return found


@inlined
def _update_tail(
    layout: CpuLayout, buffers: Buffers, chunks: int, rate: float, coefficient_rate: float, step: int
) -> None:
    _update(buffers, chunks, layout.frequencies, layout.size, rate, step)
    size, epsilon = _corrected(rate * coefficient_rate, step)
    state = buffers.coefficient
    for index in range(2):
        slope = total_of(buffers, chunks, LOG_MAGNITUDE + index)
        state[1, index] += (1 - BETA_1) * (slope - state[1, index])
        state[2, index] += (1 - BETA_2) * (slope * slope - state[2, index])
        state[0, index] -= size * state[1, index] / (math.sqrt(state[2, index]) + epsilon)


@cached_routine
def update_part(
    layout: CpuLayout,
    buffers: Buffers,
    chunks: int,
    part: int,
    rate: float,
    coefficient_rate: float,
    step: int,
) -> None:
    """`step` counts from 1. The last part is the tail, with the residual's coefficient."""
    if part < layout.depth * layout.width_panels:
        _update_slab(layout, buffers, chunks, part, rate, step)
    else:
        _update_tail(layout, buffers, chunks, rate, coefficient_rate, step)
