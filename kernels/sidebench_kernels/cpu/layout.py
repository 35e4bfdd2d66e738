"""Where the tuned kernels keep parameters and activations.

Neurons come in panels of COLUMNS, padded with zeros that stay zero. So every stride is a constant, while
the compiled code serves any network.

- Parameters, gradients and Adam's moments share one layout. Each hidden layer has a *slab* per panel of
  outputs: a row per input, then a row of biases. After the slabs comes the *tail*: the frequencies, a
  constant mask for their padding (whose cosine would be 1), the output matrix's two rows, and its biases.
- The backward pass needs the hidden matrices transposed as well: per panel of inputs, a row per output.
- A tile holds, for each panel of each layer's input, a row per point: values, then first derivatives, then
  second derivatives.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sidebench_kernels.cpu.blocks import aligned_zeros, padded
from sidebench_kernels.cpu.compiling import COLUMNS, inlined
from sidebench_kernels.network import OUTPUTS, STREAMS, Shape, Weights
from sidebench_kernels.problem import Array, Task

TILE_POINTS = 24
TILE_ROWS = STREAMS * TILE_POINTS
PANEL = TILE_ROWS * COLUMNS
SQUARE = COLUMNS * COLUMNS
PAIR = 2 * COLUMNS  # two points at a time give the processor independent work

_MOST_ROUNDS = 5
_GRADIENT_BYTES = 16 << 20  # per thread; a very wide network makes do with fewer rounds

# Each chunk's sums over its points, in float64.
DATA_LOSS, PHYSICS_LOSS, LOG_MAGNITUDE, PHASE = range(4)
_TOTALS = 16  # keeps chunks on separate cache lines


class CpuLayout(NamedTuple):
    depth: int
    feature_panels: int  # of sines; as many of cosines follow
    width_panels: int
    # Offsets among the parameters.
    frequencies: int
    mask: int
    output_matrix: int
    output_biases: int
    size: int
    # Offsets in a tile.
    last_hidden: int
    spare: int  # one panel for the outputs, and later for gradients in passing
    seeds: int  # per point, the loss's gradients with respect to u and u_ss
    targets: int
    tile_size: int

    @staticmethod
    def of(shape: Shape) -> "CpuLayout":
        features, width = -(-shape.features // COLUMNS), -(-shape.width // COLUMNS)
        input_panels = 2 * features + (shape.depth - 1) * width
        slabs = width * (input_panels * SQUARE + shape.depth * COLUMNS)
        parameters = np.cumsum([0, features, features, OUTPUTS * width, 1]) * COLUMNS + slabs
        tile = np.cumsum([input_panels, width, 1, 1, 1]) * PANEL
        return CpuLayout(shape.depth, features, width, *parameters.tolist(), *tile.tolist())


class LayerOffsets(NamedTuple):
    panels: int  # of inputs
    slab_size: int
    slabs: int  # offset among the parameters, and among the transposed ones
    inputs: int  # offsets in a tile
    outputs: int


@inlined
def hidden_layer(layout: CpuLayout, index: int) -> LayerOffsets:
    panels = layout.width_panels if index else 2 * layout.feature_panels
    earlier = 2 * layout.feature_panels + (index - 1) * layout.width_panels if index else 0
    slabs = layout.width_panels * (earlier * SQUARE + index * COLUMNS)
    return LayerOffsets(panels, panels * SQUARE + COLUMNS, slabs, earlier * PANEL, (earlier + panels) * PANEL)


def _places(layout: CpuLayout, shape: Shape) -> Iterator[NDArray[np.integer[Any]]]:
    """The offset of every parameter, in arrays shaped and ordered as `Weights.named`."""
    features, neurons = np.arange(shape.features), np.arange(shape.width)
    yield layout.frequencies + features
    for index in range(shape.depth):
        layer = hidden_layer.py_func(layout, index)  # type: ignore[attr-defined]
        inputs = neurons if index else np.concatenate([features, features + layout.feature_panels * COLUMNS])
        columns = layer.slabs + neurons // COLUMNS * layer.slab_size + neurons % COLUMNS
        yield columns[:, None] + inputs * COLUMNS
        yield columns + layer.panels * SQUARE
    yield layout.output_matrix + np.arange(OUTPUTS)[:, None] * layout.width_panels * COLUMNS + neurons
    yield layout.output_biases + np.arange(OUTPUTS)


def pack(weights: Weights, layout: CpuLayout) -> Array:
    packed = aligned_zeros(layout.size)
    for places, array in zip(_places(layout, weights.shape), weights.named().values(), strict=True):
        packed[places] = array
    packed[layout.mask :][: weights.shape.features] = 1
    return packed


def unpack(packed: Array, layout: CpuLayout, shape: Shape) -> Weights:
    return Weights.from_arrays([packed[places] for places in _places(layout, shape)])


def transposed(packed: Array, layout: CpuLayout) -> Array:
    result = aligned_zeros(layout.frequencies)
    for index in range(layout.depth):
        layer = hidden_layer.py_func(layout, index)  # type: ignore[attr-defined]
        slabs = packed[layer.slabs :][: layout.width_panels * layer.slab_size].reshape(-1, layer.slab_size)
        squares = slabs[:, :-COLUMNS].reshape(-1, layer.panels, COLUMNS, COLUMNS).transpose(1, 0, 3, 2)
        result[layer.slabs :][: squares.size] = squares.ravel()
    return result


class PaddedPoints(NamedTuple):
    s: Array  # padded, since kernels read whole blocks
    y: Array
    weights: Array
    physics_weight: float
    coefficient_rate: float

    @staticmethod
    def of(task: Task) -> "PaddedPoints":
        s = padded(np.concatenate([task.s, np.zeros(TILE_ROWS)]), 1)
        rates = float(task.physics_weight), float(task.coefficient_rate)
        return PaddedPoints(s, padded(task.y, 1), padded(task.point_weights, 1), *rates)


class Buffers(NamedTuple):
    """Its size depends on the network and the number of threads alone."""

    parameters: Array
    transposed: Array
    moments: Array  # Adam's mean and mean square
    coefficient: Array  # log magnitude and phase, then their two moments; (3, 2) in float64
    tiles: Array  # per thread
    gradients: Array  # per chunk
    totals: Array  # per chunk

    @staticmethod
    def of(layout: CpuLayout, threads: int) -> "Buffers":
        rounds = 1 if threads == 1 else min(max(_GRADIENT_BYTES // (4 * layout.size), 1), _MOST_ROUNDS)
        return Buffers(
            aligned_zeros(layout.size),
            aligned_zeros(layout.frequencies),
            aligned_zeros(2, layout.size),
            np.zeros((3, 2)),
            aligned_zeros(threads, layout.tile_size),
            aligned_zeros(rounds * threads, layout.size),
            np.zeros((rounds * threads, _TOTALS)),
        )


def chunk_bounds(points: int, threads: int, most: int, smallest: int, multiple: int) -> NDArray[np.int64]:
    """Rounds of a chunk per thread, each taking half of what is left, so that threads finish together.

    There are at most `most` chunks. They start at multiples of `multiple`, and none is much below `smallest`.
    """
    threads = min(threads, max(points // smallest, 1))
    rounds = 1
    while threads > 1 and (rounds + 1) * threads <= most and points >= 8 * smallest * threads << rounds:
        rounds += 1
    shares = np.repeat(0.5 ** np.minimum(np.arange(1, rounds + 1), rounds - 1) / threads, threads)
    inner = np.round(np.cumsum(shares)[:-1] * points / multiple) * multiple
    return np.unique(np.concatenate([[0], np.minimum(inner, points), [points]])).astype(np.int64)
