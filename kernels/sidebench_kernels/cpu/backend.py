"""The Numba back end for the CPU: its engines, and the suite's rows."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from numba import float32, float64, int64, typeof, types

from sidebench_kernels.caching import awaits_caching, compile_in_parallel
from sidebench_kernels.cpu import plain, small
from sidebench_kernels.cpu.adam import update_part
from sidebench_kernels.cpu.blocks import aligned_zeros, padded
from sidebench_kernels.cpu.compiling import CHOSEN, NATIVE
from sidebench_kernels.cpu.layers import backward_sweep
from sidebench_kernels.cpu.layout import Buffers, CpuLayout
from sidebench_kernels.cpu.plain import PlainEngine
from sidebench_kernels.cpu.threads import ThreadTeam
from sidebench_kernels.cpu.tuned import TunedEngine, evaluate
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import LEARNING_RATE, OUTPUTS, STREAMS, Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave
from sidebench_kernels.suite import Benchmark, Inputs, Operation

_LEAST = Shape(1, 1, 1)
_LIBRARIES = {"Numba": "numba", "llvmlite": "llvmlite", "NumPy": "numpy"}


class CpuBackend(Backend):
    def __init__(self, threads: int | None) -> None:
        self._team = ThreadTeam(threads)

    def describe(self) -> dict[str, str]:
        team = self._team
        return {
            "Instruction set": NATIVE.name if CHOSEN == NATIVE else f"{CHOSEN.name} blocks on {NATIVE.name}",
            "Threads": f"automatic, up to {team.size}" if team.automatic else str(team.size),
        } | {name: import_module(module).__version__ for name, module in _LIBRARIES.items()}

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        points = np.size(task.s)
        shapes = [np.shape(array) for array in (task.s, task.y, task.point_weights)]
        if not points or shapes != [(points,), (points, OUTPUTS), (points,)]:  # the kernels check no bounds
            raise InputError(
                f"a task needs at least one point, with two targets and a weight each, not {shapes}"
            )
        return TunedEngine(weights, task, self._team) if tuned else PlainEngine(weights, task)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case:
        if not benchmark.uses_network:
            return _small(benchmark.operation, inputs)
        return _tuned(benchmark, inputs, self._team) if benchmark.tuned else _plain(benchmark, inputs)

    def compile(self, rows: Sequence[Benchmark], shape: Shape) -> None:
        """The step's kernel is left for its turn, so that the first figure need not wait for it."""
        tuned = {row.operation for row in rows if row.uses_network and row.tuned}
        untuned = {row.operation for row in rows if not row.tuned}
        evaluates, trains = bool(tuned - {Operation.TRAINING}), Operation.TRAINING in tuned
        jobs = [  # whether it is needed, the kernel that it ends with, and the job
            (evaluates, evaluate, _compile_evaluation),
            (trains, update_part, _compile_update),
            (trains, backward_sweep, _compile_backward_sweep),
            (Operation.TRAINING in untuned, plain.adam, _compile_plain_step),
        ]
        compile_in_parallel([job for needed, kernel, job in jobs if needed and awaits_caching(kernel)])

    def peak_flops(self) -> float:
        return small.peak_flops(self._team.size)


def open_backend(threads: int | None, device: int | None) -> Backend:
    return CpuBackend(threads)


# One compilation serves every network, so these take the least one.


def _compile_evaluation() -> None:
    TunedEngine(Weights.initial(_LEAST), Wave().task(1), ThreadTeam(1)).forward()


def _compile_plain_step() -> None:
    PlainEngine(Weights.initial(_LEAST), Wave().task(1)).train(np.zeros(1))


def _compile_update() -> None:
    layout = CpuLayout.of(_LEAST)
    arguments = typeof(layout), typeof(Buffers.of(layout, 1)), int64, int64, float64, float64, int64
    update_part.compile(arguments)  # type: ignore[attr-defined]


def _compile_backward_sweep() -> None:
    pointer = types.CPointer(float32)
    arguments = typeof(CpuLayout.of(_LEAST)), pointer, pointer, pointer, int64, pointer, pointer
    backward_sweep.compile(arguments)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class CpuCase:
    repeat: Callable[[int], object]  # leaves its result in `result`
    result: Array
    undo: Callable[[], None] = lambda: None

    def run(self, iterations: int) -> float:
        start = time.perf_counter()
        self.repeat(iterations)
        return time.perf_counter() - start

    def reset(self) -> None:
        self.undo()

    def output(self) -> Array:
        return self.result.copy()


def _small(operation: Operation, inputs: Inputs) -> CpuCase:
    constants, coefficient, points = (
        small.constants_of(inputs.wave),
        inputs.detuned_coefficient,
        len(inputs.x),
    )
    x, u = padded(inputs.x, small.STRIP), padded(inputs.u, small.STRIP)
    pairs = aligned_zeros(*u.shape)
    match operation:
        case Operation.WAVE_NUMBER:
            k = np.zeros(2)
            return CpuCase(lambda n: small.repeat_wave_number(n, constants, k), k)
        case Operation.DISPLACEMENT:
            return CpuCase(lambda n: small.repeat_displacement(n, constants, x, pairs), pairs[:points])
        case Operation.ANALYTIC_RESIDUAL:
            return CpuCase(
                lambda n: small.repeat_analytic_residual(n, constants, coefficient, x, pairs), pairs[:points]
            )
        case Operation.TENSOR_RESIDUAL:
            u_ss = padded(inputs.u_ss, small.STRIP)
            return CpuCase(
                lambda n: small.repeat_tensor_residual(n, coefficient, u, u_ss, pairs), pairs[:points]
            )
        case _:
            y, mean = padded(inputs.task.y, small.STRIP), np.zeros(1)
            return CpuCase(lambda n: small.repeat_mse(n, points, u, y, mean), mean)


def _tuned(benchmark: Benchmark, inputs: Inputs, team: ThreadTeam) -> CpuCase:
    engine = TunedEngine(inputs.weights, inputs.task, team, None if benchmark.cached else inputs.wave)
    if benchmark.operation is Operation.TRAINING:
        rates, losses = np.array([LEARNING_RATE]), np.zeros((1, 2))
        return CpuCase(lambda n: engine.repeat(n * benchmark.steps, rates, losses), losses[0], engine.reset)
    streams = 1 if benchmark.operation is Operation.FORWARD else STREAMS
    results = aligned_zeros(*inputs.task.y.shape)
    return CpuCase(lambda n: engine.evaluate(n, streams, results), results)


def _plain(benchmark: Benchmark, inputs: Inputs) -> CpuCase:
    engine = PlainEngine(inputs.weights, inputs.task, None if benchmark.cached else inputs.wave)
    training = benchmark.operation is Operation.TRAINING
    rates = np.full(benchmark.steps, LEARNING_RATE)
    result: Array = np.zeros(2) if training else np.zeros(inputs.task.y.shape, np.float32)
    once = engine.forward if benchmark.operation is Operation.FORWARD else engine.residual

    def repeat(iterations: int) -> None:
        for _ in range(iterations):
            result[:] = engine.train(rates)[-1] if training else once()

    return CpuCase(repeat, result, engine.reset)
