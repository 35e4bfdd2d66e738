"""Where a network's numbers lie in device memory, and how blocks and threads share out points and units.

The width is padded with zeros to a multiple of 8, and the features (sine and cosine interleaved) to a
multiple of that. Every matrix but the output layer's is then one or more *squares* of width × width, stored
input by input, and one product routine serves them all. Padding has no gradient, so it stays zero.
"""

from typing import NamedTuple

import numpy as np

from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import OUTPUTS, STREAMS, Shape, Weights
from sidebench_kernels.problem import Array, Task

WIDEST = 512
ROW_GROUP = 8
# Offsets from `tail`. The losses are not parameters, but are summed like their gradients.
OUTPUT_BIAS, SHIFT, LOSSES, TAIL_SUMS = 0, 2, 4, 6
# Offsets from `task`.
COEFFICIENT, PHYSICS_WEIGHT, COEFFICIENT_RATE = 0, 2, 3

FORWARD, RESIDUAL, GRADIENT = range(3)
THREADS = 128
# Rows of the spare shared memory, one float a point: six terms to be summed, then the loss's slopes by u_ss.
SPARE_ROWS = 8
_RESERVED_BYTES = 1024  # of shared memory, which the driver takes from each block


class CudaLayout(NamedTuple):
    """Sizes, then offsets into the parameter array, which starts with the frequencies."""

    features: int  # not padded
    width: int
    depth: int
    chunks: int  # squares of the first layer
    squares: int  # offset
    biases: int
    head: int  # the output layer's matrix, output by output
    tail: int  # its bias, the shift of the coefficient's logarithm, the losses
    size: int  # of a gradient
    mirror: int  # each square transposed, so that the backward pass too reads along rows
    task: int


def layout_of(shape: Shape) -> CudaLayout:
    if shape.width > WIDEST:
        raise BackendError(
            f"the CUDA kernels take a width of at most {WIDEST}, not {shape.width}, since a layer must "
            "fit in 48 KB of shared memory; use a narrower network or the cpu back end"
        )
    width = groups_of(ROW_GROUP, shape.width) * ROW_GROUP
    chunks = groups_of(width, 2 * shape.features)
    all_squares = (chunks + shape.depth - 1) * width * width
    squares = chunks * width // 2
    biases = squares + all_squares
    head = biases + shape.depth * width
    tail = head + OUTPUTS * width
    size = tail + ROW_GROUP
    return CudaLayout(
        shape.features,
        width,
        shape.depth,
        chunks,
        squares,
        biases,
        head,
        tail,
        size,
        size,
        size + all_squares,
    )


def groups_of(size: int, count: int) -> int:
    """How many groups of that size it takes to hold `count` things."""
    return -(-count // size)


def _places(layout: CudaLayout, shape: Shape) -> list[np.ndarray]:
    """Each parameter's index, in the order and the shapes of `Weights.named`."""
    width, units = layout.width, np.arange(shape.width)
    sines = 2 * np.arange(shape.features)
    rows = [np.concatenate([sines, sines + 1])]
    rows += [(layout.chunks + layer) * width + units for layer in range(shape.depth - 1)]
    places = [np.arange(shape.features)]
    for layer, inputs in enumerate(rows):
        places += [layout.squares + inputs * width + units[:, None], layout.biases + layer * width + units]
    outputs = np.arange(OUTPUTS)
    return [*places, layout.head + outputs[:, None] * width + units, layout.tail + OUTPUT_BIAS + outputs]


def pack(layout: CudaLayout, weights: Weights, task: Task) -> Array:
    packed = np.zeros(layout.task + 4, np.float32)
    for place, array in zip(_places(layout, weights.shape), weights.named().values(), strict=True):
        packed[place] = array
    squares = packed[layout.squares : layout.biases].reshape(-1, layout.width, layout.width)
    packed[layout.mirror : layout.task] = squares.transpose(0, 2, 1).ravel()
    packed[layout.task :] = (
        task.coefficient.real,
        task.coefficient.imag,
        task.physics_weight,
        task.coefficient_rate,
    )
    return packed


def unpack(layout: CudaLayout, shape: Shape, packed: Array) -> Weights:
    return Weights.from_arrays([packed[place] for place in _places(layout, shape)])


class Tiling(NamedTuple):
    """A thread owns `columns` units of 4 points in 3 streams; a block has `groups` such sets of 4 points.

    The forward pass has no derivatives to carry, so it fills the three streams with three times the points.
    """

    job: int
    groups: int
    columns: int
    lanes: int  # threads across a layer
    threads: int
    span: int  # points in a stream
    points: int  # in a tile
    head_streams: int  # that pass through the output layer
    tile_floats: int  # shared memory, for one layer
    spare_floats: int
    saved_floats: int  # global memory, for a block's inputs to all layers


def tilings(layout: CudaLayout, job: int) -> list[Tiling]:
    """From the least latency, for few points, to the most arithmetic per load."""
    most_groups = min(8, max(1, 4 * THREADS // layout.width))
    choices = [(1, 1), (2, 1)] if layout.width <= THREADS else [(1, 4)]
    return [_tiling(layout, job, *choice) for choice in dict.fromkeys([*choices, (most_groups, 4)])]


def tiling_for(layout: CudaLayout, job: int, points: int, processors: int) -> Tiling:
    """A small tile while it leaves each multiprocessor only a few warps, else the largest."""
    *small, large = tilings(layout, job)
    for tiling, blocks_each in zip(small, (1, 2), strict=False):
        if groups_of(tiling.points, points) <= blocks_each * processors:
            return tiling
    return large


def resident_blocks(tiling: Tiling, shared_bytes: int) -> int:
    """On a multiprocessor with that much shared memory.

    At the most, full blocks have 168 registers a thread for gradients, and else 128.
    """
    by_registers = (3 if tiling.job == GRADIENT else 4) * THREADS // max(tiling.threads, THREADS)
    by_memory = shared_bytes // (4 * (tiling.tile_floats + tiling.spare_floats) + _RESERVED_BYTES)
    return max(1, min(by_registers, by_memory))


def _tiling(layout: CudaLayout, job: int, groups: int, columns: int) -> Tiling:
    lanes, span = layout.width // columns, 4 * groups
    layer = STREAMS * span * layout.width
    backward, head_streams = job == GRADIENT, STREAMS if job == FORWARD else 2
    head_floats = layout.width // ROW_GROUP * head_streams * OUTPUTS * span
    return Tiling(
        job,
        groups,
        columns,
        lanes,
        threads=lanes * groups,
        span=span,
        points=STREAMS * span if job == FORWARD else span,
        head_streams=head_streams,
        tile_floats=layer + layout.width,
        spare_floats=max(head_floats, SPARE_ROWS * span, groups * layout.width),
        saved_floats=(layout.chunks + layout.depth) * layer if backward else 0,
    )
