"""The mathematics once, for PyTorch and JAX: `xp` is `torch` or `jax.numpy`.

Parameters are a list in the order of `Weights.named`. Complex numbers are a last axis of two reals.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sidebench_kernels.network import BETA_1, BETA_2, EPSILON
from sidebench_kernels.problem import Array, Task, Wave
from sidebench_kernels.suite import Inputs, Operation

Tensor: TypeAlias = Any
Derivatives = Callable[[Any, Sequence[Tensor], Tensor], tuple[Tensor, Tensor]]


class Formulation(NamedTuple):
    """What a compilation depends on, beside the shapes."""

    derivatives: Derivatives  # `streams`, or the library's nested autograd
    learns_coefficient: bool


class TaskTensors(NamedTuple):
    s: Tensor
    y: Tensor
    shares: Tensor  # (n, 1): of the data loss
    coefficient: Tensor  # the initial one, as a `factor`
    physics_weight: Tensor
    coefficient_rate: Tensor


def data_of(task: Task, put_points: Callable[[Any], Tensor], put: Callable[[Any], Tensor]) -> TaskTensors:
    points = task.s, task.y, task.point_weights[:, None]
    numbers = factor(task.coefficient), task.physics_weight, task.coefficient_rate
    return TaskTensors._make([*map(put_points, points), *map(put, numbers)])


class TrainingState(NamedTuple):
    learnt: list[Tensor]  # the network's parameters, then the coefficient's shift
    means: list[Tensor]
    squares: list[Tensor]
    steps: Tensor


def forward(xp: Any, parameters: Sequence[Tensor], s: Tensor) -> Tensor:
    angle = s[:, None] * (2 * math.pi * parameters[0])
    a = xp.concatenate([xp.sin(angle), xp.cos(angle)], axis=1)
    for matrix, bias in zip(parameters[1:-2:2], parameters[2:-2:2], strict=True):
        a = xp.tanh(a @ matrix.T + bias)
    return a @ parameters[-2].T + parameters[-1]


def streams(xp: Any, parameters: Sequence[Tensor], s: Tensor) -> tuple[Tensor, Tensor]:
    """u and u_ss. Three products a layer beat one stacked product, which has to copy its operands."""
    omega = 2 * math.pi * parameters[0]
    angle = s[:, None] * omega
    sin, cos = xp.sin(angle), xp.cos(angle)
    a = xp.concatenate([sin, cos], axis=1)
    a_s = xp.concatenate([omega * cos, -omega * sin], axis=1)
    a_ss = -xp.concatenate([omega * omega] * 2) * a
    for matrix, bias in zip(parameters[1:-2:2], parameters[2:-2:2], strict=True):
        transposed = matrix.T
        z_s = a_s @ transposed
        a = xp.tanh(a @ transposed + bias)
        g = 1 - a * a
        a_s = g * z_s
        a_ss = g * (a_ss @ transposed) - 2 * a * a_s * z_s
    return a @ parameters[-2].T + parameters[-1], a_ss @ parameters[-2].T


def factor(number: complex) -> Array:
    """A complex number in the form that `times` takes."""
    return np.array([[number.real, number.real], [-number.imag, number.imag]])


def times(xp: Any, factor: Tensor, pairs: Tensor) -> Tensor:
    return factor[0] * pairs + factor[1] * xp.flip(pairs, (-1,))


def _moved(xp: Any, initial: Tensor, shift: Tensor) -> Tensor:
    """The factor `initial`·exp(shift). Learning the shift from zero spares the logarithm's rounding."""
    turned = xp.exp(shift[0]) * xp.stack([xp.cos(shift[1]), xp.sin(shift[1])])
    real, imaginary = times(xp, initial, turned)
    return xp.stack([real, real, -imaginary, imaginary]).reshape(2, 2)


def residual(xp: Any, coefficient: Tensor, u: Tensor, u_ss: Tensor) -> Tensor:
    return times(xp, coefficient, u_ss) + u


def fields(xp: Any, form: Formulation, learnt: list[Tensor], data: TaskTensors) -> tuple[Tensor, Tensor]:
    """u and r through the network."""
    u, u_ss = form.derivatives(xp, learnt[:-1], data.s)
    coefficient = _moved(xp, data.coefficient, learnt[-1]) if form.learns_coefficient else data.coefficient
    return u, residual(xp, coefficient, u, u_ss)


def loss(xp: Any, form: Formulation, learnt: list[Tensor], data: TaskTensors) -> tuple[Tensor, Tensor]:
    """The loss, and its two parts."""
    u, r = fields(xp, form, learnt, data)
    misfit, physics = xp.mean(data.shares * (u - data.y) ** 2), data.physics_weight * xp.mean(r**2)
    return misfit + physics, xp.stack([misfit, physics])


def adam(
    xp: Any, data: TaskTensors, state: TrainingState, slopes: list[Tensor], rate: Tensor
) -> TrainingState:
    steps = state.steps + 1
    means = [m + (1 - BETA_1) * (g - m) for m, g in zip(state.means, slopes, strict=True)]
    squares = [v + (1 - BETA_2) * (g * g - v) for v, g in zip(state.squares, slopes, strict=True)]
    first, second = -xp.expm1(steps * math.log(BETA_1)), -xp.expm1(steps * math.log(BETA_2))
    sizes = [rate / first] * (len(slopes) - 1) + [rate / first * data.coefficient_rate]
    learnt = [
        p - size * m / (xp.sqrt(v / second) + EPSILON)
        for p, size, m, v in zip(state.learnt, sizes, means, squares, strict=True)
    ]
    return TrainingState(learnt, means, squares, steps)


def displacement(xp: Any, k: Tensor, x: Tensor) -> Tensor:
    decay, angle = xp.exp(k[1] * x), -k[0] * x
    return xp.stack([decay * xp.cos(angle), decay * xp.sin(angle)], axis=1)


def wave_number(wave: Wave) -> Array:
    k = wave.wave_number
    return np.array([k.real, k.imag], np.float32)


def _analytic_residual(xp: Any, coefficient: Tensor, curvature: Tensor, k: Tensor, x: Tensor) -> Tensor:
    u = displacement(xp, k, x)
    return residual(xp, coefficient, u, times(xp, curvature, u))


def _mse(xp: Any, u: Tensor, y: Tensor) -> Tensor:
    return xp.mean((u - y) ** 2)[None]


def small_row(operation: Operation, inputs: Inputs) -> tuple[Any, list[Array]]:
    """The formula of a row with no network, and its arguments after `xp`."""
    k, detuned = wave_number(inputs.wave), factor(inputs.detuned_coefficient)
    curvature = factor(-1 / inputs.wave.coefficient)
    return {
        Operation.DISPLACEMENT: (displacement, [k, inputs.x]),
        Operation.ANALYTIC_RESIDUAL: (_analytic_residual, [detuned, curvature, k, inputs.x]),
        Operation.TENSOR_RESIDUAL: (residual, [detuned, inputs.u, inputs.u_ss]),
        Operation.MSE: (_mse, [inputs.u, inputs.task.y]),
    }[operation]
