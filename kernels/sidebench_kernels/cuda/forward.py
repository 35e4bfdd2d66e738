"""A block's view of its tile, and the steps of the forward sweep. No function here has a barrier."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sidebench_kernels.cuda import pointwise
from sidebench_kernels.cuda.language import ZERO, Float, Floats, Quad, device_function, load4, store4
from sidebench_kernels.cuda.layout import FORWARD, GRADIENT, OUTPUT_BIAS, ROW_GROUP, CudaLayout, Tiling
from sidebench_kernels.cuda.pointwise import Jet, Pair
from sidebench_kernels.network import STREAMS

JET_FLOATS = 4 * STREAMS  # the registers of one column
_MANY_ROWS = 32


class Tile(NamedTuple):
    """What one thread knows while its block works on one tile."""

    layout: CudaLayout
    tiling: Tiling
    thread: int
    column: int  # the first of its units
    group: int  # which four points of each stream are its own
    block: int
    first: int  # the tile's first point
    parameters: Floats
    s: Floats
    registers: Floats  # [column][stream][4 points]
    shared: Floats  # one layer, [unit][stream][point], then the spare rows
    saved: Floats  # [block][slab][stream][group][unit][4 points]; slab q is the input of square q


@device_function
def unit_at(tile: Tile, unit: int) -> int:
    """A unit's row in shared memory. Padding every fourth row puts neighbouring threads in other banks."""
    return unit * STREAMS * tile.tiling.span + (unit & ~3)


@device_function
def saved_at(tile: Tile, slab: int, stream: int, group: int, unit: int) -> int:
    row = (slab * STREAMS + stream) * tile.tiling.groups + group
    return tile.block * tile.tiling.saved_floats + 4 * (row * tile.layout.width + unit)


@device_function
def own_items(tile: Tile, count: int) -> range:
    """The thread's share of that many. A length that the compiler can see saves it dozens of registers."""
    thread, threads = tile.thread, tile.tiling.threads
    if count % threads == 0:
        return range(thread, thread + count, threads)
    if count < threads:
        return range(thread, thread + (1 if thread < count else 0), 1)
    return range(thread, count, threads)


@device_function
def position(tile: Tile, point: int) -> Float:
    """Past the end of a ragged tile, the last point stands in."""
    return tile.s[min(tile.first + point, len(tile.s) - 1)]


@device_function
def get_jet(registers: Floats, column: int, point: int) -> Jet:
    at = column * JET_FLOATS + point
    return registers[at], registers[at + 4], registers[at + 8]


@device_function
def set_jet(registers: Floats, column: int, point: int, jet: Jet) -> None:
    at = column * JET_FLOATS + point
    registers[at], registers[at + 4], registers[at + 8] = jet


@device_function
def _put(tile: Tile, slab: int, unit: int, stream: int, group: int, quad: Quad) -> None:
    """Into shared memory, and also into a saved slab unless that is negative."""
    store4(tile.shared, unit_at(tile, unit) + stream * tile.tiling.span + 4 * group, quad)
    if tile.tiling.job == GRADIENT and slab >= 0:
        store4(tile.saved, saved_at(tile, slab, stream, group, unit), quad)


@device_function
def publish(tile: Tile, slab: int) -> None:
    """Hands the thread's registers to the block."""
    r = tile.registers
    for column in range(tile.tiling.columns):
        for stream in range(STREAMS):
            at = column * JET_FLOATS + 4 * stream
            _put(
                tile, slab, tile.column + column, stream, tile.group, (r[at], r[at + 1], r[at + 2], r[at + 3])
            )


@device_function
def _four_features(tile: Tile, feature: int, point: int) -> tuple[tuple[Jet, Jet], ...]:
    layout, parameters = tile.layout, tile.parameters
    return (
        pointwise.feature_jets(layout, parameters, feature, position(tile, point)),
        pointwise.feature_jets(layout, parameters, feature, position(tile, point + 1)),
        pointwise.feature_jets(layout, parameters, feature, position(tile, point + 2)),
        pointwise.feature_jets(layout, parameters, feature, position(tile, point + 3)),
    )


@device_function
def publish_features(tile: Tile, chunk: int) -> None:
    tiling, pairs = tile.tiling, tile.layout.width // 2
    for item in own_items(tile, pairs * tiling.groups):
        pair, group = item // tiling.groups, item % tiling.groups
        a, b, c, d = _four_features(tile, chunk * pairs + pair, 4 * group)
        for stream in range(STREAMS):
            order = stream
            if tiling.job == FORWARD:
                order = 0
                if stream:
                    a, b, c, d = _four_features(tile, chunk * pairs + pair, stream * tiling.span + 4 * group)
            for half in range(2):
                quad = a[half][order], b[half][order], c[half][order], d[half][order]
                _put(tile, chunk, 2 * pair + half, stream, group, quad)


@device_function
def own_columns(tile: Tile, row: int) -> Quad:
    """The thread's part of a row of parameters; with one column, only the first of the four counts."""
    if tile.tiling.columns == 4:
        return load4(tile.parameters, row + tile.column)
    # An unsigned index spares the test for a negative one.
    return tile.parameters[np.uint64(row + tile.column)], ZERO, ZERO, ZERO


@device_function
def clear(tile: Tile) -> None:
    for index in range(tile.tiling.columns * JET_FLOATS):
        tile.registers[index] = ZERO


@device_function
def _add_row(tile: Tile, square: int, start: int, step: int) -> None:
    """Weights come straight from the cache, a row across the lanes; activations are broadcast to them."""
    weights = own_columns(tile, square + (start + step) * tile.layout.width)
    row = unit_at(tile, start) + unit_at(tile, step) + 4 * tile.group
    for stream in range(STREAMS):
        inputs = load4(tile.shared, row + stream * tile.tiling.span)
        for column in range(tile.tiling.columns):
            for point in range(4):
                tile.registers[column * JET_FLOATS + 4 * stream + point] += weights[column] * inputs[point]


def _row_adder(rows: int) -> Callable[[Tile, int, int, int], None]:
    """Unrolled by doubling, as Numba has no pragma for it. The assembler then starts the loads early."""
    if rows == 1:
        return _add_row
    half = rows // 2
    add_half = _row_adder(half)

    @device_function
    def add_rows(tile: Tile, square: int, start: int, step: int) -> None:
        add_half(tile, square, start, step)
        add_half(tile, square, start, step + half)

    return add_rows


_add_few_rows, _add_many_rows = _row_adder(ROW_GROUP), _row_adder(_MANY_ROWS)


@device_function
def add_product(tile: Tile, square: int) -> None:
    """Registers += the shared layer times the square at that offset."""
    width = tile.layout.width
    # With few warps to hide the cache's latency behind, each must have more loads in flight.
    if tile.tiling.columns == 1 and width % _MANY_ROWS == 0:
        for start in range(0, width, _MANY_ROWS):
            _add_many_rows(tile, square, start, 0)
    else:
        for start in range(0, width, ROW_GROUP):
            _add_few_rows(tile, square, start, 0)


@device_function
def activate(tile: Tile, layer: int) -> None:
    biases = own_columns(tile, tile.layout.biases + layer * tile.layout.width)
    for column in range(tile.tiling.columns):
        bias = biases[column]
        for point in range(4):
            z = get_jet(tile.registers, column, point)
            if tile.tiling.job == FORWARD:
                a = pointwise.tanh(z[0] + bias), pointwise.tanh(z[1] + bias), pointwise.tanh(z[2] + bias)
            else:
                a = pointwise.tanh_jet((z[0] + bias, z[1], z[2]))
            set_jet(tile.registers, column, point, a)


@device_function
def head_product(tile: Tile, place: int) -> Pair:
    """The output layer without its bias, for one place in the shared rows."""
    head, width = tile.layout.head, tile.layout.width
    real = imaginary = ZERO
    for start in range(0, width, 4):
        to_real, to_imaginary = (
            load4(tile.parameters, head + start),
            load4(tile.parameters, head + width + start),
        )
        for step in range(4):
            a = tile.shared[unit_at(tile, start) + unit_at(tile, step) + place]
            real += to_real[step] * a
            imaginary += to_imaginary[step] * a
    return real, imaginary


@device_function
def displacement(tile: Tile, point: int) -> Pair:
    real, imaginary = head_product(tile, point)
    bias = tile.layout.tail + OUTPUT_BIAS
    return real + tile.parameters[bias], imaginary + tile.parameters[bias + 1]


@device_function
def curvature(tile: Tile, point: int) -> Pair:
    return head_product(tile, 2 * tile.tiling.span + point)


@device_function
def write_results(tile: Tile, results: Floats) -> None:
    """u for the forward pass, else r."""
    for point in range(tile.thread, min(tile.tiling.points, len(tile.s) - tile.first), tile.tiling.threads):
        result = displacement(tile, point)
        if tile.tiling.job != FORWARD:
            coefficient = pointwise.coefficient_of(tile.layout, tile.parameters)
            result = pointwise.residual(coefficient, result, curvature(tile, point))
        at = 2 * (tile.first + point)
        results[at], results[at + 1] = result
