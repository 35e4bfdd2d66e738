"""An `Engine` whose weights, points, optimiser and schedule stay on the device, and the launches it makes."""

import cmath
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sidebench_kernels.cuda import plain
from sidebench_kernels.cuda.adam import ENTRY, adam_kernel
from sidebench_kernels.cuda.device import Device, Launch, Program, failures_as_messages
from sidebench_kernels.cuda.fused import fused_kernel
from sidebench_kernels.cuda.language import Floats
from sidebench_kernels.cuda.layout import (
    FORWARD,
    GRADIENT,
    LOSSES,
    RESIDUAL,
    SHIFT,
    TAIL_SUMS,
    CudaLayout,
    Tiling,
    groups_of,
    layout_of,
    pack,
    resident_blocks,
    tiling_for,
    unpack,
)
from sidebench_kernels.engine import Gradients
from sidebench_kernels.network import LEARNING_RATE, Weights
from sidebench_kernels.problem import Array, Task

_WORKSPACE_FLOATS = 2**27  # 512 MB: a large network gets fewer blocks, or smaller batches
_PLAIN_BATCH = 2**17
_PLAIN_THREADS = 32
_JOURNAL_STEPS = 4096


class DeviceArrays(NamedTuple):
    """A network and its points on the device."""

    device: Device
    layout: CudaLayout
    parameters: Floats
    s: Floats
    y: Floats  # the targets, then the weights of the data loss


class Pass(NamedTuple):
    launches: list[Launch]
    results: Floats  # u or r; for gradients, rows that remain to be added up


Planner = Callable[[DeviceArrays, int], Pass]


def fused_pass(arrays: DeviceArrays, job: int) -> Pass:
    tiling = tiling_for(arrays.layout, job, arrays.s.size, arrays.device.processors)
    return tiled_pass(
        arrays, tiling, arrays.device.processors * resident_blocks(tiling, arrays.device.shared_bytes)
    )


def tiled_pass(arrays: DeviceArrays, tiling: Tiling, most_blocks: int) -> Pass:
    device, layout, parameters, s, y = arrays
    tiles = blocks = groups_of(tiling.points, s.size)
    # Other jobs keep nothing between tiles, so the hardware can deal theirs out.
    if tiling.job == GRADIENT:
        most_blocks = min(most_blocks, max(1, _WORKSPACE_FLOATS // (layout.size + tiling.saved_floats)))
        blocks = min(tiles, most_blocks)
    results = device.empty(blocks * layout.size if tiling.job == GRADIENT else 2 * s.size)
    saved = device.empty(max(4, blocks * tiling.saved_floats))
    kernel = fused_kernel(layout, tiling, resident_blocks(tiling, device.shared_bytes))
    return Pass(
        [Launch(kernel, blocks, tiling.threads, (parameters, s, y, saved, results))],
        results,
    )


def plain_pass(arrays: DeviceArrays, job: int, largest_batch: int = _PLAIN_BATCH) -> Pass:
    device, layout, parameters, s, y = arrays
    floats = plain.scratch_floats(layout, job)
    batch = min(s.size, largest_batch, max(1, _WORKSPACE_FLOATS // floats))
    scratch, results = (
        device.empty(batch * floats),
        device.empty(layout.size if job == GRADIENT else 2 * s.size),
    )
    launches = []
    for first in range(0, s.size, batch):
        count, arguments = min(batch, s.size - first), (parameters, s, y, scratch, results, first)
        launches.append(
            Launch(
                plain.point_kernel(layout, job), groups_of(_PLAIN_THREADS, count), _PLAIN_THREADS, arguments
            )
        )
        if job == GRADIENT:
            launches.append(
                device.spread(plain.parameter_kernel(layout), layout.size, scratch, results, first, count)
            )
    return Pass(launches, results)


class CudaEngine:
    @failures_as_messages()
    def __init__(self, device: Device, weights: Weights, task: Task, planner: Planner) -> None:
        self._device, self._planner = device, planner
        self._shape, self._coefficient = weights.shape, task.coefficient
        self._layout = layout = layout_of(weights.shape)
        self._initial = pack(layout, weights, task)
        y = np.concatenate([task.y.ravel(), task.point_weights])
        self.arrays = DeviceArrays(device, layout, *map(device.upload, (self._initial, task.s, y)))
        self._moments = device.empty(2 * layout.size)
        self._adam_grid = blocks, threads = device.grid_for(layout.size)
        self._clock = device.empty(blocks * threads, np.int64)
        self._journal = device.upload(np.full(ENTRY * _JOURNAL_STEPS, LEARNING_RATE))
        self._passes: dict[int, Pass] = {}
        self.reset()

    @failures_as_messages()
    def reset(self) -> None:
        self._device.fill(self.arrays.parameters, self._initial)
        self._device.fill(self._moments, 0)
        self._device.fill(self._clock, 0)

    def pass_for(self, job: int) -> Pass:
        if job not in self._passes:
            self._passes[job] = self._planner(self.arrays, job)
        return self._passes[job]

    def step_program(self, before: Sequence[Launch] = ()) -> Program:
        """One Adam step, at the timing rate unless `train` has set others."""
        launches, sums = self.pass_for(GRADIENT)
        arguments = self.arrays.parameters, sums, self._moments, self._journal, self._clock
        return Program(
            self._device, [*before, *launches, Launch(adam_kernel(self._layout), *self._adam_grid, arguments)]
        )

    @cached_property
    def _step(self) -> Program:
        return self.step_program()

    def _results(self, job: int) -> Array:
        launches, results = self.pass_for(job)
        Program(self._device, launches)()
        return self._device.download(results)

    @failures_as_messages()
    def forward(self) -> Array:
        return self._results(FORWARD).reshape(-1, 2)

    @failures_as_messages()
    def residual(self) -> Array:
        return self._results(RESIDUAL).reshape(-1, 2)

    @failures_as_messages()
    def gradients(self) -> Gradients:
        layout = self._layout
        sums = self._results(GRADIENT).reshape(-1, layout.size)[:, : layout.tail + TAIL_SUMS].sum(axis=0)
        tail = sums[layout.tail :]
        return Gradients(unpack(layout, self._shape, sums), tail[SHIFT:LOSSES], tail[LOSSES:])

    @failures_as_messages()
    def train(self, rates: Array) -> Array:
        if ENTRY * len(rates) > self._journal.size:
            self._journal = self._device.empty(ENTRY * len(rates))
            self._step = self.step_program()
        journal = np.zeros((self._journal.size // ENTRY, ENTRY))
        entries = (self._steps_done() + np.arange(len(rates))) % len(journal)
        journal[entries, 0] = rates
        self._device.fill(self._journal, journal.ravel())
        self._step(len(rates))
        return self._losses()[entries]

    def latest_losses(self) -> Array:
        losses = self._losses()
        latest: Array = losses[(self._steps_done() - 1) % len(losses)]
        return latest

    def _steps_done(self) -> int:
        return int(self._device.download(self._clock)[0])

    def _losses(self) -> Array:
        return self._device.download(self._journal).reshape(-1, ENTRY)[:, 1:]

    @failures_as_messages()
    def weights(self) -> Weights:
        return unpack(self._layout, self._shape, self._device.download(self.arrays.parameters))

    @failures_as_messages()
    def coefficient(self) -> complex:
        tail = self._device.download(self.arrays.parameters)[self._layout.tail :]
        return self._coefficient * cmath.exp(complex(*tail[SHIFT:LOSSES]))
