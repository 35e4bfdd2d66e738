"""Takes one tile of points through the layers and back again.

First come the two matrix products, where nearly all the time is spent; then the forward sweep; then the
backward one, which adds to `gradients`. `points` is padded to whole blocks. A bar is the loss's gradient.
"""

import math

from sidebench_kernels.cpu.blocks import (
    Block,
    Pointer,
    add_products,
    at,
    full,
    load,
    load_column,
    store,
    store_totals,
    sum_rows,
)
from sidebench_kernels.cpu.compiling import (
    COLUMNS,
    FEWEST_ROWS,
    ROWS,
    STEPS,
    cached_routine,
    inlined,
    routine,
)
from sidebench_kernels.cpu.elementary import sin_cos_pi, tanh
from sidebench_kernels.cpu.layout import PAIR, PANEL, SQUARE, CpuLayout, hidden_layer
from sidebench_kernels.network import STREAMS

SEEDS = 4  # per point: the real and imaginary bars of u, then of u_ss

_OUTPUT_ROWS = max(2, ROWS // 3)  # that go through the output layer at once

# A square of weight gradients is three blocks high, as even as fits the registers: 16 = 6 + 5 + 5.
_LOWER = COLUMNS // 3
_UPPER = COLUMNS - 2 * _LOWER


@inlined
def _multiply_block(sums: Block, inputs: Pointer, panels: int, slab: Pointer) -> Block:
    for panel in range(panels):
        left, right = at(inputs, panel * PANEL), at(slab, panel * SQUARE)
        for step in range(0, COLUMNS, STEPS):
            sums = add_products(sums, at(left, step), COLUMNS, 1, at(right, step * COLUMNS))
    return sums


@routine
def multiply(inputs: Pointer, panels: int, rows: int, slab: Pointer, outputs: Pointer) -> None:
    """One panel of outputs = that many panels of inputs × a slab. `rows` is a multiple of FEWEST_ROWS."""
    whole = rows - rows % ROWS
    for row in range(0, whole * COLUMNS, ROWS * COLUMNS):
        store(outputs, row, _multiply_block(full(ROWS, 0.0), at(inputs, row), panels, slab))
    if FEWEST_ROWS < ROWS:
        for row in range(whole * COLUMNS, rows * COLUMNS, FEWEST_ROWS * COLUMNS):
            store(outputs, row, _multiply_block(full(FEWEST_ROWS, 0.0), at(inputs, row), panels, slab))


@inlined
def _correlate(sums: Block, inputs: Pointer, bars: Pointer, rows: int) -> Block:
    for row in range(0, rows * COLUMNS, STEPS * COLUMNS):
        sums = add_products(sums, at(inputs, row), 1, COLUMNS, at(bars, row))
    return sums


@routine
def add_weight_gradients(inputs: Pointer, bars: Pointer, rows: int, square: Pointer) -> None:
    """A square += a panel of inputs, transposed, × a panel of bars. `rows` is a multiple of STEPS."""
    store(square, 0, _correlate(full(_UPPER, 0.0), inputs, bars, rows) + load(square, 0, _UPPER))
    for neuron in range(_UPPER, COLUMNS, _LOWER):
        sums = _correlate(full(_LOWER, 0.0), at(inputs, neuron), bars, rows)
        store(square, neuron * COLUMNS, sums + load(square, neuron * COLUMNS, _LOWER))


@inlined
def _features(
    layout: CpuLayout, parameters: Pointer, s: Pointer, points: int, streams: int, tile: Pointer
) -> None:
    stream = points * COLUMNS
    for panel in range(layout.feature_panels):
        rate = 2.0 * load(parameters, layout.frequencies + panel * COLUMNS, 1)
        omega, sines, cosines = math.pi * rate, panel * PANEL, (layout.feature_panels + panel) * PANEL
        for point in range(0, points, 2):
            sin, cos = sin_cos_pi(rate, load_column(s, point, 2))
            cos = cos * load(parameters, layout.mask + panel * COLUMNS, 1)
            row = at(tile, point * COLUMNS)
            store(row, sines, sin)
            store(row, cosines, cos)
            if streams == STREAMS:
                store(row, sines + stream, omega * cos)
                store(row, cosines + stream, -1.0 * omega * sin)
                store(row, sines + 2 * stream, -1.0 * omega * omega * sin)
                store(row, cosines + 2 * stream, -1.0 * omega * omega * cos)


@inlined
def _activate(panel: Pointer, biases: Pointer, points: int, streams: int) -> None:
    stream = points * COLUMNS
    for row in range(0, stream, PAIR):
        store(panel, row, tanh(load(panel, row, 2) + load(biases, 0, 1)))
    if streams == STREAMS:
        for row in range(0, stream, COLUMNS):
            a, z_1, z_2 = load(panel, row, 1), load(panel, row + stream, 1), load(panel, row + 2 * stream, 1)
            g = 1.0 - a * a
            a_1 = g * z_1
            store(panel, row + stream, a_1)
            store(panel, row + 2 * stream, g * z_2 - (a + a) * z_1 * a_1)


@inlined
def _output_layer(layout: CpuLayout, parameters: Pointer, tile: Pointer, first: int, rows: int) -> None:
    """The output matrix times those rows of the last hidden layer, for `output_of` to find."""
    to_real = at(parameters, layout.output_matrix)
    to_imaginary = at(to_real, layout.width_panels * COLUMNS)
    for row in range(first, first + rows, _OUTPUT_ROWS):
        real = imaginary = full(_OUTPUT_ROWS, 0.0)
        for panel in range(layout.width_panels):
            a = load(tile, layout.last_hidden + panel * PANEL + row * COLUMNS, _OUTPUT_ROWS)
            real += a * load(to_real, panel * COLUMNS, 1)
            imaginary += a * load(to_imaginary, panel * COLUMNS, 1)
        store_totals(tile, layout.spare + 2 * row, real, imaginary)


@routine
def forward_sweep(
    layout: CpuLayout, parameters: Pointer, s: Pointer, points: int, streams: int, tile: Pointer
) -> None:
    """With one stream, values only."""
    _features(layout, parameters, s, points, streams, tile)
    for index in range(layout.depth):
        layer = hidden_layer(layout, index)
        for panel in range(layout.width_panels):
            slab = at(parameters, layer.slabs + panel * layer.slab_size)
            outputs = at(tile, layer.outputs + panel * PANEL)
            multiply(at(tile, layer.inputs), layer.panels, streams * points, slab, outputs)
            _activate(outputs, at(slab, layer.panels * SQUARE), points, streams)
    for stream in range(0, streams, 2):  # nothing needs the output's first derivative
        _output_layer(layout, parameters, tile, stream * points, points)


@inlined
def output_of(layout: CpuLayout, tile: Pointer, row: int) -> complex:
    return complex(tile[layout.spare + 2 * row], tile[layout.spare + 2 * row + 1])


@inlined
def output_bias(layout: CpuLayout, parameters: Pointer) -> complex:
    return complex(parameters[layout.output_biases], parameters[layout.output_biases + 1])


@inlined
def _add(target: Pointer, offset: int, row: Block) -> None:
    store(target, offset, load(target, offset, 1) + row)


@inlined
def _through_tanh(bar: Block, bar_1: Block, bar_2: Block, row: Pointer, stream: int) -> None:
    """Replaces a, a′ and a″ by the bars of z, z′ and z″.

    Since g₁·z′ = −2a·a′ and g₁·z″ + g₂·z′² = −2(a·a″ + a′²), the z need not be kept.
    """
    a, a_1, a_2 = load(row, 0, 1), load(row, stream, 1), load(row, 2 * stream, 1)
    g, crossed = 1.0 - a * a, bar_2 * a_1
    store(row, 0, bar * g - 2.0 * (a * (bar_1 * a_1 + bar_2 * a_2) + crossed * a_1))
    store(row, stream, bar_1 * g - 4.0 * a * crossed)
    store(row, 2 * stream, bar_2 * g)


@inlined
def _through_output(
    layout: CpuLayout, parameters: Pointer, points: int, tile: Pointer, gradients: Pointer
) -> None:
    stream = points * COLUMNS
    for panel in range(layout.width_panels):
        real = layout.output_matrix + panel * COLUMNS
        imaginary = real + layout.width_panels * COLUMNS
        real_sum = imaginary_sum = full(1, 0.0)
        for point in range(points):
            row = at(tile, layout.last_hidden + panel * PANEL + point * COLUMNS)
            seeds = at(tile, layout.seeds + SEEDS * point)
            a, a_2 = load(row, 0, 1), load(row, 2 * stream, 1)
            real_sum += seeds[0] * a + seeds[2] * a_2
            imaginary_sum += seeds[1] * a + seeds[3] * a_2
            to_real, to_imaginary = load(parameters, real, 1), load(parameters, imaginary, 1)
            bar = seeds[0] * to_real + seeds[1] * to_imaginary
            _through_tanh(bar, full(1, 0.0), seeds[2] * to_real + seeds[3] * to_imaginary, row, stream)
        _add(gradients, real, real_sum)
        _add(gradients, imaginary, imaginary_sum)


@inlined
def _through_features(
    layout: CpuLayout,
    parameters: Pointer,
    s: Pointer,
    points: int,
    panel: int,
    tile: Pointer,
    gradients: Pointer,
) -> None:
    """The frequencies' gradient through one panel of sines or cosines, whose bars are in the spare one."""
    is_sine = panel < layout.feature_panels
    partner = panel + layout.feature_panels if is_sine else panel - layout.feature_panels
    frequencies = layout.frequencies + min(panel, partner) * COLUMNS
    omega, stream = 2 * math.pi * load(parameters, frequencies, 1), points * COLUMNS
    across = along = full(1, 0.0)
    for point in range(points):
        row, position = at(tile, point * COLUMNS), load_column(s, point, 1)
        bars = at(row, layout.spare)
        bar, bar_1, bar_2 = load(bars, 0, 1), load(bars, stream, 1), load(bars, 2 * stream, 1)
        across += load(row, partner * PANEL, 1) * (position * (bar - omega * omega * bar_2) + bar_1)
        along += load(row, panel * PANEL, 1) * (position * bar_1 + (bar_2 + bar_2))
    _add(gradients, frequencies, 2 * math.pi * ((1.0 if is_sine else -1.0) * across - omega * along))


@inlined
def _add_bias_gradients(bars: Pointer, points: int, biases: Pointer) -> None:
    sums = full(2, 0.0)
    for row in range(0, points * COLUMNS, PAIR):
        sums += load(bars, row, 2)
    _add(biases, 0, sum_rows(sums))


@cached_routine
def backward_sweep(
    layout: CpuLayout,
    parameters: Pointer,
    transposed: Pointer,
    s: Pointer,
    points: int,
    tile: Pointer,
    gradients: Pointer,
) -> None:
    _through_output(layout, parameters, points, tile, gradients)
    rows, stream, spare = STREAMS * points, points * COLUMNS, at(tile, layout.spare)
    for index in range(layout.depth - 1, -1, -1):
        layer = hidden_layer(layout, index)
        bars, slabs = at(tile, layer.outputs), at(gradients, layer.slabs)
        for output in range(layout.width_panels):
            biases = at(slabs, output * layer.slab_size + layer.panels * SQUARE)
            _add_bias_gradients(at(bars, output * PANEL), points, biases)
        for panel in range(layer.panels):
            inputs = at(tile, layer.inputs + panel * PANEL)
            for output in range(layout.width_panels):
                square = at(slabs, output * layer.slab_size + panel * SQUARE)
                add_weight_gradients(inputs, at(bars, output * PANEL), rows, square)
            slab = at(transposed, layer.slabs + panel * layout.width_panels * SQUARE)
            multiply(bars, layout.width_panels, rows, slab, spare)
            if index == 0:
                _through_features(layout, parameters, s, points, panel, tile, gradients)
                continue
            for row in range(0, stream, COLUMNS):
                bar, bar_1 = load(spare, row, 1), load(spare, row + stream, 1)
                _through_tanh(bar, bar_1, load(spare, row + 2 * stream, 1), at(inputs, row), stream)
