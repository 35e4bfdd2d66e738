"""The tuned kernels, and the engine that hands them to a team of threads.

A thread takes a chunk of points through every layer, a cache-sized tile at a time. A training step then
updates the parameters, a part at a time.
"""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from sidebench_kernels.cpu.adam import total_of, update_part, update_parts
from sidebench_kernels.cpu.blocks import Pointer, at, full, store
from sidebench_kernels.cpu.compiling import COLUMNS, FEWEST_ROWS, ROWS, STEPS, inlined, kernel, routine
from sidebench_kernels.cpu.layers import SEEDS, backward_sweep, forward_sweep, output_bias, output_of
from sidebench_kernels.cpu.layout import (
    DATA_LOSS,
    LOG_MAGNITUDE,
    PHASE,
    PHYSICS_LOSS,
    TILE_POINTS,
    TILE_ROWS,
    Buffers,
    CpuLayout,
    PaddedPoints,
    chunk_bounds,
    pack,
    transposed,
    unpack,
)
from sidebench_kernels.cpu.small import LENGTH, constants_of, displace, wave_number
from sidebench_kernels.cpu.threads import SharedKernel, ThreadTeam, Tickets, finish_piece, next_piece
from sidebench_kernels.engine import Gradients
from sidebench_kernels.network import STREAMS, Weights
from sidebench_kernels.problem import Array, Task, Wave

# A tile's points are padded to a multiple of these, so that its rows fill the blocks of both products.
VALUE_BLOCK = FEWEST_ROWS
STREAM_BLOCK = math.lcm(STEPS, ROWS // STREAMS)
# Points per chunk. Clearing and summing a chunk's gradients costs about as much as a point or two.
_SMALLEST_CHUNK = 24


@inlined
def _coefficient(buffers: Buffers) -> complex:
    magnitude, phase = math.exp(buffers.coefficient[0, 0]), buffers.coefficient[0, 1]
    return complex(magnitude * math.cos(phase), magnitude * math.sin(phase))


@inlined
def _dot(left: complex, right: complex) -> float:
    return left.real * right.real + left.imag * right.imag


@kernel
def evaluate(
    tickets: Tickets,
    member: int,
    layout: CpuLayout,
    buffers: Buffers,
    s: Array,
    bounds: NDArray[np.int64],
    streams: int,
    results: Array,
) -> None:
    """u with one stream; the residual with three."""
    tile, parameters = at(buffers.tiles, member * layout.tile_size), at(buffers.parameters, 0)
    length, block = TILE_ROWS // streams, STREAM_BLOCK if streams == STREAMS else VALUE_BLOCK
    _, chunk = next_piece(tickets, member)
    while chunk >= 0:
        coefficient, bias = _coefficient(buffers), output_bias(layout, parameters)
        for first in range(bounds[chunk], bounds[chunk + 1], length):
            count = min(length, bounds[chunk + 1] - first)
            padded = count + -count % block
            forward_sweep(layout, parameters, at(s, first), padded, streams, tile)
            for point in range(count):
                found = output_of(layout, tile, point) + bias
                if streams == STREAMS:
                    found += coefficient * output_of(layout, tile, 2 * padded + point)
                results[first + point, 0], results[first + point, 1] = found.real, found.imag
        finish_piece(tickets)
        _, chunk = next_piece(tickets, member)


@inlined
def _seed(
    layout: CpuLayout,
    buffers: Buffers,
    points: PaddedPoints,
    chunk: int,
    first: int,
    count: int,
    y: Pointer,
    coefficient: complex,
    tile: Pointer,
) -> None:
    """From the last hidden layer to the losses, and back to the bars of u and u_ss."""
    parameters, padded = at(buffers.parameters, 0), count + -count % STREAM_BLOCK
    bias, share = output_bias(layout, parameters), 1 / len(points.y)
    data = physics = magnitude = phase = 0.0
    bias_bar = 0j
    for point in range(count):
        u = output_of(layout, tile, point) + bias
        stiff = coefficient * output_of(layout, tile, 2 * padded + point)
        misfit, residual = u - complex(y[2 * point], y[2 * point + 1]), stiff + u
        misfit_bar = share * points.weights[first + point] * misfit
        residual_bar = share * points.physics_weight * residual
        data += _dot(misfit_bar, misfit)
        physics += _dot(residual_bar, residual)
        magnitude += _dot(residual_bar, stiff)
        phase += _dot(residual_bar, 1j * stiff)
        u_bar, u_ss_bar = misfit_bar + residual_bar, coefficient.conjugate() * residual_bar
        bias_bar += u_bar
        seeds = at(tile, layout.seeds + SEEDS * point)
        seeds[0], seeds[1], seeds[2], seeds[3] = u_bar.real, u_bar.imag, u_ss_bar.real, u_ss_bar.imag
    for place in range(SEEDS * count, SEEDS * padded):
        tile[layout.seeds + place] = 0
    buffers.gradients[chunk, layout.output_biases] += bias_bar.real
    buffers.gradients[chunk, layout.output_biases + 1] += bias_bar.imag
    buffers.totals[chunk, DATA_LOSS] += data / 2
    buffers.totals[chunk, PHYSICS_LOSS] += physics / 2
    buffers.totals[chunk, LOG_MAGNITUDE] += magnitude
    buffers.totals[chunk, PHASE] += phase


@routine
def _differentiate(
    layout: CpuLayout,
    buffers: Buffers,
    points: PaddedPoints,
    wave: Array,
    chunk: int,
    start: int,
    stop: int,
    tile: Pointer,
) -> None:
    parameters, gradients = at(buffers.parameters, 0), at(buffers.gradients, chunk * layout.size)
    for place in range(0, layout.size, COLUMNS):
        store(gradients, place, full(1, 0.0))
    for place in range(PHASE + 1):
        buffers.totals[chunk, place] = 0
    k, coefficient = 0j, _coefficient(buffers)
    if len(wave):
        k = wave_number(wave) * wave[LENGTH]  # per unit of s
        coefficient = (k * k).conjugate() * (1 / _dot(k * k, k * k))
    for first in range(start, stop, TILE_POINTS):
        count = min(TILE_POINTS, stop - first)
        padded, s, y = count + -count % STREAM_BLOCK, at(points.s, first), at(points.y, 2 * first)
        if len(wave):
            y = at(tile, layout.targets)
            displace(k, s, count, y)
        forward_sweep(layout, parameters, s, padded, int(STREAMS), tile)  # a literal compiles anew
        _seed(layout, buffers, points, chunk, first, count, y, coefficient, tile)
        backward_sweep(layout, parameters, at(buffers.transposed, 0), s, padded, tile, gradients)


@kernel
def train(
    tickets: Tickets,
    member: int,
    layout: CpuLayout,
    buffers: Buffers,
    points: PaddedPoints,
    bounds: NDArray[np.int64],
    wave: Array,
    steps_before: int,
    rates: Array,
    losses: Array,
) -> None:
    """Tickets with no parts leave the chunks' gradients and take no step.

    Unless `wave` is empty, every step rebuilds the wave number and the targets from its constants.
    `rates` and `losses` wrap around, so that one entry serves any number of steps.
    """
    tile = at(buffers.tiles, member * layout.tile_size)
    iteration, piece = next_piece(tickets, member)
    while piece >= 0:
        part, slot, step = piece - tickets.chunks, iteration % len(rates), steps_before + iteration + 1
        if part < 0:
            _differentiate(layout, buffers, points, wave, piece, bounds[piece], bounds[piece + 1], tile)
        else:
            update_part(layout, buffers, tickets.chunks, part, rates[slot], points.coefficient_rate, step)
            if part == 0:
                losses[slot, 0] = total_of(buffers, tickets.chunks, DATA_LOSS)
                losses[slot, 1] = total_of(buffers, tickets.chunks, PHYSICS_LOSS)
        finish_piece(tickets)
        iteration, piece = next_piece(tickets, member)


class TunedEngine:
    """With `rebuilt`, each step computes the coefficient and the targets from that wave."""

    def __init__(self, weights: Weights, task: Task, team: ThreadTeam, rebuilt: Wave | None = None) -> None:
        self._shape, self._layout = weights.shape, CpuLayout.of(weights.shape)
        self._initial = pack(weights, self._layout)
        self._initial_coefficient = cmath.log(task.coefficient)
        self._points = PaddedPoints.of(task)
        self._wave = constants_of(rebuilt) if rebuilt else np.zeros(0)
        self.workspace = Buffers.of(self._layout, team.size)

        count, most = len(task.s), len(self.workspace.gradients)
        self._bounds = {
            1: chunk_bounds(count, team.size, most, _SMALLEST_CHUNK, VALUE_BLOCK),
            STREAMS: chunk_bounds(count, team.size, most, _SMALLEST_CHUNK, STREAM_BLOCK),
        }
        flops = 2 * self._layout.size * count  # of one stream, padding included
        self._evaluations = {
            streams: SharedKernel(team, evaluate, len(bounds) - 1, 0, streams * flops)
            for streams, bounds in self._bounds.items()
        }
        self._chunks = len(self._bounds[STREAMS]) - 1
        self._differentiation = SharedKernel(team, train, self._chunks, 0, 3 * STREAMS * flops)
        self._training = SharedKernel(
            team, train, self._chunks, update_parts(self._layout), 3 * STREAMS * flops
        )
        self.reset()

    def reset(self) -> None:
        buffers = self.workspace
        buffers.parameters[:] = self._initial
        buffers.transposed[:] = transposed(self._initial, self._layout)
        buffers.moments[:] = buffers.coefficient[:] = 0
        buffers.coefficient[0] = self._initial_coefficient.real, self._initial_coefficient.imag
        self._steps = 0

    def weights(self) -> Weights:
        return unpack(self.workspace.parameters, self._layout, self._shape)

    def coefficient(self) -> complex:
        return complex(np.exp(complex(*self.workspace.coefficient[0])))

    def forward(self) -> Array:
        return self.evaluate(1, 1, np.empty_like(self._points.y))

    def residual(self) -> Array:
        return self.evaluate(1, STREAMS, np.empty_like(self._points.y))

    def evaluate(self, iterations: int, streams: int, results: Array) -> Array:
        arguments = self._layout, self.workspace, self._points.s, self._bounds[streams], streams, results
        self._evaluations[streams].run(iterations, *arguments)
        return results

    def gradients(self) -> Gradients:
        self._run(self._differentiation, 1, np.zeros(1), np.zeros((1, 2)))
        slopes = unpack(self.workspace.gradients[: self._chunks].sum(axis=0), self._layout, self._shape)
        totals = self.workspace.totals[: self._chunks].sum(axis=0)
        return Gradients(slopes, totals[LOG_MAGNITUDE : PHASE + 1], totals[:LOG_MAGNITUDE])

    def train(self, rates: Array) -> Array:
        return self.repeat(len(rates), np.array(rates, np.float64), np.zeros((len(rates), 2)))

    def repeat(self, steps: int, rates: Array, losses: Array) -> Array:
        """Cycles through `rates`, and through as many rows of `losses`."""
        self._run(self._training, steps, rates, losses)
        self._steps += steps
        return losses

    def _run(self, job: SharedKernel, steps: int, rates: Array, losses: Array) -> None:
        inputs = self._points, self._bounds[STREAMS], self._wave
        job.run(steps, self._layout, self.workspace, *inputs, self._steps, rates, losses)
