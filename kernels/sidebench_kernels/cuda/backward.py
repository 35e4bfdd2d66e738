"""The steps of the backward sweep over a tile. No function here has a barrier.

Each block sums gradients into its own row of `sums`, and each element of the row has one thread.
"""

from sidebench_kernels.cuda import pointwise
from sidebench_kernels.cuda.forward import (
    Tile,
    curvature,
    displacement,
    get_jet,
    own_columns,
    own_items,
    position,
    saved_at,
    saved_unit,
    set_jet,
    spare_at,
    unit_at,
)
from sidebench_kernels.cuda.language import ONE, ZERO, Float, Floats, Quad, device_function, load4, store4
from sidebench_kernels.cuda.layout import ROW_GROUP, SPARE_ROWS, TAIL_SUMS
from sidebench_kernels.network import STREAMS

_U_BAR, _U_SS_BAR = 0, TAIL_SUMS  # spare rows, each the first of two


@device_function
def _is_first(tile: Tile) -> bool:
    """A block's first tile overwrites its sums, which saves clearing them."""
    return tile.first == tile.block * tile.tiling.points


@device_function
def _add(tile: Tile, sums: Floats, index: int, value: Float) -> None:
    at = tile.block * tile.layout.size + index
    sums[at] = value if _is_first(tile) else sums[at] + value


@device_function
def _dot(total: Float, a: Quad, b: Quad) -> Float:
    return total + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@device_function
def _row_sum(tile: Tile, row: int) -> Float:
    total = ZERO
    for group in range(tile.tiling.groups):
        a, b, c, d = load4(tile.shared, row + 4 * group)
        total += (a + b) + (c + d)
    return total


@device_function
def publish_loss_terms(tile: Tile, y: Floats) -> None:
    """They replace the output layer's parts, of which a thread reads only those of its own point."""
    for point in own_items(tile, tile.tiling.span):
        u, u_ss = displacement(tile, point), curvature(tile, point)
        terms = pointwise.loss_terms(tile.layout, tile.parameters, u, u_ss, y, tile.first + point)
        for row in range(SPARE_ROWS):
            tile.shared[spare_at(tile, row) + point] = terms[row]


@device_function
def add_head_gradients(tile: Tile, sums: Floats) -> None:
    layout, tiling, shared = tile.layout, tile.tiling, tile.shared
    for item in own_items(tile, 2 * layout.width):
        output, row = item // layout.width, unit_at(tile, item % layout.width)
        total = ZERO
        for point in range(0, tiling.span, 4):
            u_bar = load4(shared, spare_at(tile, _U_BAR + output) + point)
            u_ss_bar = load4(shared, spare_at(tile, _U_SS_BAR + output) + point)
            total = _dot(total, u_bar, load4(shared, row + point))
            total = _dot(total, u_ss_bar, load4(shared, row + 2 * tiling.span + point))
        _add(tile, sums, layout.head + item, total)
    for row in own_items(tile, TAIL_SUMS):
        _add(tile, sums, layout.tail + row, _row_sum(tile, spare_at(tile, row)))


@device_function
def _spare_quad(tile: Tile, row: int) -> Quad:
    return load4(tile.shared, spare_at(tile, row) + 4 * tile.group)


@device_function
def through_head(tile: Tile) -> None:
    """Registers = the gradients by the last layer's outputs."""
    head = tile.layout.head
    real, imaginary = own_columns(tile, head), own_columns(tile, head + tile.layout.width)
    u_bar = _spare_quad(tile, _U_BAR), _spare_quad(tile, _U_BAR + 1)
    u_ss_bar = _spare_quad(tile, _U_SS_BAR), _spare_quad(tile, _U_SS_BAR + 1)
    for column in range(tile.tiling.columns):
        for point in range(4):
            value = real[column] * u_bar[0][point] + imaginary[column] * u_bar[1][point]
            second = real[column] * u_ss_bar[0][point] + imaginary[column] * u_ss_bar[1][point]
            set_jet(tile.registers, column, point, (value, ZERO, second))


@device_function
def _saved_quad(tile: Tile, slab: int, stream: int, unit: int) -> Quad:
    return load4(tile.saved, saved_at(tile, slab, stream, tile.group, unit))


@device_function
def through_tanh(tile: Tile, slab: int) -> None:
    for column in range(tile.tiling.columns):
        unit = tile.column + column
        a, a_s, a_ss = (
            _saved_quad(tile, slab, 0, unit),
            _saved_quad(tile, slab, 1, unit),
            _saved_quad(tile, slab, 2, unit),
        )
        for point in range(4):
            bar = get_jet(tile.registers, column, point)
            set_jet(
                tile.registers,
                column,
                point,
                pointwise.tanh_jet_bar((a[point], a_s[point], a_ss[point]), bar),
            )


@device_function
def add_bias_gradients(tile: Tile, sums: Floats, layer: int) -> None:
    width = tile.layout.width
    for unit in own_items(tile, width):
        _add(tile, sums, tile.layout.biases + layer * width + unit, _row_sum(tile, unit_at(tile, unit)))


@device_function
def add_square_gradients(tile: Tile, sums: Floats, square: int) -> None:
    """A thread sums patches of 8 inputs by 4 outputs over the tile's points and streams, in registers."""
    width, r = tile.layout.width, tile.registers
    lanes = width // 4
    for patch in own_items(tile, lanes * width // ROW_GROUP):
        row, column = patch // lanes * ROW_GROUP, patch % lanes * 4
        at = tile.block * tile.layout.size + tile.layout.squares + (square * width + row) * width + column
        for i in range(ROW_GROUP):
            before = (ZERO, ZERO, ZERO, ZERO) if _is_first(tile) else load4(sums, at + i * width)
            r[4 * i], r[4 * i + 1], r[4 * i + 2], r[4 * i + 3] = before
        inputs, outputs = saved_at(tile, square, 0, 0, row), unit_at(tile, column)
        for quad in range(STREAMS * tile.tiling.groups):
            _add_to_patch(tile, inputs, outputs, quad)
        for i in range(ROW_GROUP):
            store4(sums, at + i * width, (r[4 * i], r[4 * i + 1], r[4 * i + 2], r[4 * i + 3]))


@device_function
def _add_to_patch(tile: Tile, inputs: int, outputs: int, quad: int) -> None:
    at, stride = outputs + 4 * quad, unit_at(tile, 1)
    bars = (
        load4(tile.shared, at),
        load4(tile.shared, at + stride),
        load4(tile.shared, at + 2 * stride),
        load4(tile.shared, at + 3 * stride),
    )
    for i in range(ROW_GROUP):
        a = load4(tile.saved, inputs + 4 * quad * tile.layout.width + saved_unit(tile, i))
        for j in range(4):
            tile.registers[4 * i + j] = _dot(tile.registers[4 * i + j], a, bars[j])


@device_function
def publish_frequency_terms(tile: Tile, chunk: int) -> None:
    """From the gradients by a chunk of features, in the registers."""
    width = tile.layout.width
    for column in range(tile.tiling.columns):
        unit = tile.column + column
        frequency = tile.parameters[(chunk * width + unit) >> 1]
        value, partner = _saved_quad(tile, chunk, 0, unit), _saved_quad(tile, chunk, 0, unit ^ 1)
        sign = -ONE if unit & 1 else ONE
        total = ZERO
        for point in range(4):
            s, bar = position(tile, 4 * tile.group + point), get_jet(tile.registers, column, point)
            total += pointwise.frequency_slope(frequency, s, value[point], sign * partner[point], bar)
        tile.shared[spare_at(tile, 0) + tile.group * width + unit] = total


@device_function
def add_frequency_gradients(tile: Tile, sums: Floats, chunk: int) -> None:
    width = tile.layout.width
    for pair in own_items(tile, width // 2):
        total = ZERO
        for group in range(tile.tiling.groups):
            at = spare_at(tile, 0) + group * width + 2 * pair
            total += tile.shared[at] + tile.shared[at + 1]
        _add(tile, sums, chunk * width // 2 + pair, total)
