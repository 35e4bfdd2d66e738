"""The fused kernels: a block carries a tile of points through every layer, and for gradients back again.

Every barrier is in this file, with the hand-over that it guards. Shared memory holds one layer, which is
replaced in place: threads read all of it into products in their registers, meet, and publish their own part.
"""

from functools import cache

import numpy as np

from sidebench_kernels.cuda import backward
from sidebench_kernels.cuda.forward import (
    JET_FLOATS,
    Tile,
    activate,
    add_product,
    clear,
    publish,
    publish_features,
    publish_head_parts,
    write_results,
)
from sidebench_kernels.cuda.language import SIMULATED, Floats, Kernel, afresh, cuda, device_function, kernel
from sidebench_kernels.cuda.layout import GRADIENT, CudaLayout, Tiling

_REGISTERS = 4 * JET_FLOATS
_UNSAVED = -1


@device_function
def _forward_sweep(tile: Tile) -> None:
    """Leaves the last hidden layer in shared memory, and the parts of the output layer in the spare rows."""
    layout = tile.layout
    clear(tile)
    for square in range(layout.chunks + layout.depth - 1):
        if square < layout.chunks:
            cuda.syncthreads()  # the previous chunk, or the previous tile, has been read
            publish_features(tile, square)
            cuda.syncthreads()  # the features are whole
        add_product(tile, layout.squares + square * layout.width * layout.width)
        if square >= layout.chunks - 1:
            activate(tile, square - layout.chunks + 1)
            cuda.syncthreads()  # the layer's inputs have been read
            publish(tile, square + 1)
            cuda.syncthreads()  # its outputs are whole
            clear(tile)
    publish_head_parts(tile)
    cuda.syncthreads()  # the output layer's parts are whole


@device_function
def _backward_sweep(tile: Tile, y: Floats, sums: Floats) -> None:
    layout = tile.layout
    backward.publish_loss_terms(tile, y)
    cuda.syncthreads()  # the loss's terms are whole
    backward.add_head_gradients(tile, sums)
    backward.through_head(tile)
    for square in range(layout.chunks + layout.depth - 2, -1, -1):
        if square >= layout.chunks - 1:
            backward.through_tanh(tile, square + 1)
            cuda.syncthreads()  # the layer above has been read, and so have the loss's terms
            publish(tile, _UNSAVED)
            cuda.syncthreads()  # the gradients by this layer's pre-activations are whole
            backward.add_bias_gradients(tile, sums, square - layout.chunks + 1)
        backward.add_square_gradients(tile, sums, square)
        clear(tile)
        add_product(tile, layout.mirror + square * layout.width * layout.width)
        if square < layout.chunks:
            cuda.syncthreads()  # the previous chunk's terms have been read
            backward.publish_frequency_terms(tile, square)
            cuda.syncthreads()  # this chunk's are whole
            backward.add_frequency_gradients(tile, sums, square)


@cache
def fused_kernel(layout: CudaLayout, tiling: Tiling, resident_blocks: int) -> Kernel:
    """`results` takes u or r, or each block's sums of gradients. Only gradients use `y` and `saved`.

    It needs at most as many blocks as there are tiles.
    """
    shared_floats = tiling.tile_floats + tiling.spare_floats

    def fused(parameters: Floats, s: Floats, y: Floats, saved: Floats, results: Floats) -> None:
        if SIMULATED:
            shared = cuda.shared.array(shared_floats, np.float32)
        else:
            shared = cuda.shared.array(shared_floats, np.float32, alignment=16)
        registers = cuda.local.array(_REGISTERS, np.float32)
        block = cuda.blockIdx.x
        first = block * tiling.points
        while first < len(s):
            thread = afresh(cuda.threadIdx.x)
            column, group = thread % tiling.lanes * tiling.columns, thread // tiling.lanes
            tile = Tile(
                layout, tiling, thread, column, group, block, first, parameters, s, registers, shared, saved
            )
            _forward_sweep(tile)
            if tiling.job == GRADIENT:
                _backward_sweep(tile, y, results)
            else:
                write_results(tile, results)
            first += cuda.gridDim.x * tiling.points

    return kernel(fused, (tiling.threads, resident_blocks))
