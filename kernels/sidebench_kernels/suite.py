"""The timing suite: its rows, the inputs that every back end receives for them, and what a GPU must copy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from time import perf_counter
from typing import Any

import numpy as np

from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave, times

# The closed-form wave has no residual, which would let a kernel that returns zeros pass its check.
_DETUNING = 1.1
_TRANSFER_TRIES = 5


class Operation(Enum):
    WAVE_NUMBER = auto()
    DISPLACEMENT = auto()
    FORWARD = auto()
    ANALYTIC_RESIDUAL = auto()
    TENSOR_RESIDUAL = auto()
    NETWORK_RESIDUAL = auto()
    MSE = auto()
    TRAINING = auto()


_FORWARD_PASSES = {Operation.FORWARD: 1, Operation.NETWORK_RESIDUAL: 3, Operation.TRAINING: 9}


@dataclass(frozen=True)
class Benchmark:
    family: str
    operation: Operation
    points: int | None
    tuned: bool = True
    cached: bool = True  # else each training step first rebuilds the wave number and the targets
    steps: int = 1  # training steps per iteration

    @property
    def name(self) -> str:
        return self.family if self.points is None else f"{self.family}/{self.points}"

    @property
    def uses_network(self) -> bool:
        return self.operation in _FORWARD_PASSES

    @property
    def elements(self) -> int | None:
        """What its throughput counts."""
        if self.steps > 1:
            return self.steps
        return 2 * self.points if self.points and self.operation is Operation.MSE else self.points

    def flops(self, shape: Shape) -> int | None:
        if not self.uses_network or self.points is None:
            return None
        return _FORWARD_PASSES[self.operation] * shape.forward_flops * self.points * self.steps


_TWO = (200, 1000)
_THREE = (*_TWO, 10_000)
_FOUR = (*_THREE, 100_000)
_STEP = Operation.TRAINING
# family, operation, sizes, tuned, cached, steps
_ROWS = [
    ("data_generation/synthesize_displacement", Operation.DISPLACEMENT, _FOUR, True, True, 1),
    ("forward_pass/lffn_mlp", Operation.FORWARD, _THREE, False, True, 1),
    ("forward_pass_optimized/lffn_mlp_workspace", Operation.FORWARD, _FOUR, True, True, 1),
    ("pde_residual_analytical/helmholtz_cpu", Operation.ANALYTIC_RESIDUAL, _THREE, True, True, 1),
    ("pde_residual_tensor/helmholtz_tensor", Operation.TENSOR_RESIDUAL, _THREE, True, True, 1),
    ("pde_residual_network/helmholtz_jets", Operation.NETWORK_RESIDUAL, _THREE, True, True, 1),
    ("mse_loss/mse_computation", Operation.MSE, _THREE, True, True, 1),
    ("training_step/single_step", _STEP, _TWO, False, False, 1),
    ("training_step_cached/single_step_cached", _STEP, _TWO, False, True, 1),
    ("training_step_optimized/single_step_workspace", _STEP, _TWO, True, False, 1),
    ("training_step_fully_optimized/single_step_fully_opt", _STEP, _FOUR, True, True, 1),
    ("training_100_epochs/train_100", _STEP, (200,), False, False, 100),
    ("training_100_epochs_cached/train_100_cached", _STEP, (200,), False, True, 100),
    ("training_100_epochs_fully_optimized/train_100_fully_opt", _STEP, (200,), True, True, 100),
]


def benchmarks(points: Sequence[int] = ()) -> list[Benchmark]:
    """The suite, at its own sizes or else at `points`."""
    return [Benchmark("calculate_k", Operation.WAVE_NUMBER, None)] + [
        Benchmark(family, operation, size, tuned, cached, steps)
        for family, operation, sizes, tuned, cached, steps in _ROWS
        for size in points or sizes
    ]


def tuned_row(operation: Operation, points: int) -> Benchmark:
    """The fastest form of an operation: tuned, cached, and one step at a time."""
    rows = (row for row in benchmarks([points]) if row.tuned and row.cached and row.steps == 1)
    return next(row for row in rows if row.operation is operation)


@dataclass(frozen=True)
class Inputs:
    """In float64; a back end converts what it needs before the clock starts."""

    wave: Wave
    weights: Weights
    task: Task
    x: Array  # metres
    u: Array  # (n, 2), near the targets: for the tensor residual, and for the MSE against task.y
    u_ss: Array
    detuned_coefficient: complex  # for the closed-form and tensor residuals

    @staticmethod
    def of(benchmark: Benchmark, shape: Shape, seed: int = 0) -> "Inputs":
        wave = Wave()
        task = wave.task(benchmark.points or 1)
        u = task.y + np.random.default_rng(seed).normal(0, 0.1, task.y.shape)
        u_ss = times(-1 / wave.coefficient, task.y)
        detuned = wave.coefficient / _DETUNING**2
        return Inputs(wave, Weights.initial(shape, seed), task, task.s * wave.length, u, u_ss, detuned)


def _traffic(benchmark: Benchmark, inputs: Inputs) -> tuple[list[Array], Array]:
    """What goes to the device, and an array the size of what comes back."""
    task = inputs.task
    parameters = np.concatenate([array.ravel() for array in inputs.weights.named().values()])
    traffic: dict[Operation, tuple[list[Array], Array]] = {
        Operation.DISPLACEMENT: ([inputs.x], task.y),
        Operation.ANALYTIC_RESIDUAL: ([inputs.x], task.y),
        Operation.TENSOR_RESIDUAL: ([inputs.u, inputs.u_ss], task.y),
        Operation.MSE: ([inputs.u, task.y], task.s[:1]),
        Operation.FORWARD: ([parameters, task.s], task.y),
        Operation.NETWORK_RESIDUAL: ([parameters, task.s], task.y),
        Operation.TRAINING: ([parameters, task.s, task.y], parameters),
    }
    return traffic[benchmark.operation]


def transfer_seconds(
    benchmark: Benchmark, inputs: Inputs, upload: Callable[[Array], Any], download: Callable[[Any], Any]
) -> float | None:
    """The best of a few tries, from pageable memory. Both functions return once their copy is complete."""
    if benchmark.operation is Operation.WAVE_NUMBER:
        return None
    sent, returned = _traffic(benchmark, inputs)
    sent = [array.astype(np.float32) for array in sent]

    def once() -> float:
        result = upload(returned.astype(np.float32))  # afresh: JAX remembers an array's copy on the host
        start = perf_counter()
        held = [upload(array) for array in sent]
        download(result)
        seconds = perf_counter() - start
        del held
        return seconds

    return min(once() for _ in range(_TRANSFER_TRIES))
