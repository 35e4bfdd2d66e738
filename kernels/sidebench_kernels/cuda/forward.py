"""A block's view of its tile, and the steps of the forward sweep. No function here has a barrier."""

from typing import NamedTuple, TypeAlias

import numpy as np

from sidebench_kernels.cuda import pointwise
from sidebench_kernels.cuda.language import (
    FIRST,
    ZERO,
    Float,
    Floats,
    Quad,
    add_scaled,
    device_function,
    load4,
    store4,
    unrolled,
)
from sidebench_kernels.cuda.layout import FORWARD, GRADIENT, OUTPUT_BIAS, ROW_GROUP, CudaLayout, Tiling
from sidebench_kernels.cuda.pointwise import Jet, Pair
from sidebench_kernels.network import STREAMS

Column: TypeAlias = tuple[Quad, Quad, Quad]  # one unit at four points, in each stream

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
    return _unit_at(tile.tiling.span, unit)


@device_function
def _unit_at(span: int, unit: int) -> int:
    return unit * STREAMS * span + (unit & ~3)


@device_function
def saved_at(tile: Tile, slab: int, stream: int, group: int, unit: int) -> int:
    tiling = tile.tiling
    row = (slab * STREAMS + stream) * tiling.groups + group
    return tile.block * tiling.saved_floats + 4 * row * tile.layout.width + saved_unit(tile, unit)


@device_function
def saved_unit(tile: Tile, unit: int) -> int:
    """Its place in a row of `saved`: by column first, so that neighbouring threads write side by side."""
    if tile.tiling.columns == 1:
        return 4 * unit
    return 4 * (unit & 3) * tile.tiling.lanes + (unit & ~3)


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
def _get_column(registers: Floats, column: int) -> Column:
    at, r = column * JET_FLOATS, registers
    return (
        (r[at], r[at + 1], r[at + 2], r[at + 3]),
        (r[at + 4], r[at + 5], r[at + 6], r[at + 7]),
        (r[at + 8], r[at + 9], r[at + 10], r[at + 11]),
    )


@device_function
def _set_column(registers: Floats, column: int, sums: Column) -> None:
    for point in range(4):
        set_jet(registers, column, point, (sums[0][point], sums[1][point], sums[2][point]))


class _Rows(NamedTuple):
    """Some rows of a product: a thread's first weight and first input, and how far apart the rows are."""

    parameters: Floats
    weights: int
    width: int
    shared: Floats
    inputs: int
    span: int


@device_function
def _inputs(rows: _Rows, row: int) -> Column:
    """Activations are broadcast to the lanes, while weights come from the cache, a row across the lanes."""
    at = rows.inputs + _unit_at(rows.span, row)
    return load4(rows.shared, at), load4(rows.shared, at + rows.span), load4(rows.shared, at + 2 * rows.span)


@device_function
def _add_weighted(sums: Column, weight: Float, inputs: Column) -> Column:
    return (
        add_scaled(sums[0], weight, inputs[0]),
        add_scaled(sums[1], weight, inputs[1]),
        add_scaled(sums[2], weight, inputs[2]),
    )


@device_function
def _add_row_to_one(rows: _Rows, sums: Column, row: int) -> Column:
    return _add_weighted(
        sums, rows.parameters[np.uint64(rows.weights + row * rows.width)], _inputs(rows, row)
    )


@device_function
def _add_row_to_four(rows: _Rows, sums: tuple[Column, ...], row: int) -> tuple[Column, ...]:
    weights, inputs = load4(rows.parameters, rows.weights + row * rows.width), _inputs(rows, row)
    return (
        _add_weighted(sums[0], weights[0], inputs),
        _add_weighted(sums[1], weights[1], inputs),
        _add_weighted(sums[2], weights[2], inputs),
        _add_weighted(sums[3], weights[3], inputs),
    )


# Unrolled, so that the assembler can start the loads early.
_add_to_four, _add_to_one = unrolled(_add_row_to_four, ROW_GROUP), unrolled(_add_row_to_one, ROW_GROUP)
_add_many_to_one = unrolled(_add_row_to_one, _MANY_ROWS)


@device_function
def add_product(tile: Tile, square: int) -> None:
    """Registers += the shared layer times the square at that offset."""
    width, tiling, r = tile.layout.width, tile.tiling, tile.registers
    # With few warps to hide the cache's latency behind, each must have more loads in flight.
    many = tiling.columns == 1 and width % _MANY_ROWS == 0
    for start in range(0, width, _MANY_ROWS if many else ROW_GROUP):
        weights, inputs = square + start * width + tile.column, unit_at(tile, start) + 4 * tile.group
        rows = _Rows(tile.parameters, weights, width, tile.shared, inputs, tiling.span)
        if many:
            _set_column(r, FIRST, _add_many_to_one(rows, _get_column(r, FIRST), FIRST))
        elif tiling.columns == 1:
            _set_column(r, FIRST, _add_to_one(rows, _get_column(r, FIRST), FIRST))
        else:
            sums = (
                _get_column(r, FIRST),
                _get_column(r, FIRST + 1),
                _get_column(r, FIRST + 2),
                _get_column(r, FIRST + 3),
            )
            sums = _add_to_four(rows, sums, FIRST)
            for column in range(4):
                _set_column(r, column, sums[column])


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
def spare_at(tile: Tile, row: int) -> int:
    return tile.tiling.tile_floats + row * tile.tiling.span


@device_function
def publish_head_parts(tile: Tile) -> None:
    """Shares out the output layer: each item is eight units at four points of a stream.

    The parts go to the spare rows, as [eight units][stream][output]. Only the forward pass needs stream 1.
    """
    layout, tiling = tile.layout, tile.tiling
    for item in own_items(tile, layout.width // ROW_GROUP * tiling.head_streams * tiling.groups):
        row, group = item // tiling.groups, item % tiling.groups
        unit, stream = row // tiling.head_streams * ROW_GROUP, row % tiling.head_streams
        start = (stream if tiling.job == FORWARD else 2 * stream) * tiling.span + 4 * group
        real = imaginary = ZERO, ZERO, ZERO, ZERO
        for first in range(0, ROW_GROUP, 4):
            to_real = load4(tile.parameters, layout.head + unit + first)
            to_imaginary = load4(tile.parameters, layout.head + layout.width + unit + first)
            for step in range(4):
                a = load4(tile.shared, unit_at(tile, unit) + unit_at(tile, first + step) + start)
                real, imaginary = (
                    add_scaled(real, to_real[step], a),
                    add_scaled(imaginary, to_imaginary[step], a),
                )
        store4(tile.shared, spare_at(tile, 2 * row) + 4 * group, real)
        store4(tile.shared, spare_at(tile, 2 * row + 1) + 4 * group, imaginary)


@device_function
def _head_product(tile: Tile, stream: int, point: int) -> Pair:
    """The output layer without its bias: the sum of its parts."""
    real = imaginary = ZERO
    for part in range(tile.layout.width // ROW_GROUP):
        at = spare_at(tile, 2 * (part * tile.tiling.head_streams + stream)) + point
        real += tile.shared[np.uint64(at)]
        imaginary += tile.shared[np.uint64(at + tile.tiling.span)]
    return real, imaginary


@device_function
def displacement(tile: Tile, point: int) -> Pair:
    real, imaginary = _head_product(tile, point // tile.tiling.span, point % tile.tiling.span)
    bias = tile.layout.tail + OUTPUT_BIAS
    return real + tile.parameters[bias], imaginary + tile.parameters[bias + 1]


@device_function
def curvature(tile: Tile, point: int) -> Pair:
    return _head_product(tile, FIRST + 1, point)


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
