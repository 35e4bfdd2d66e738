"""The plain kernels: the mathematics as readable loops, on one thread, a layer at a time, into fresh arrays.

Activations are (neurons, streams, points), so that every inner loop runs along the points and vectorises.
"""

import cmath
import math
from typing import Any

import numpy as np

from sidebench_kernels.cpu.compiling import plain
from sidebench_kernels.engine import Gradients
from sidebench_kernels.network import BETA_1, BETA_2, EPSILON, FLOOR, FLUSH, STREAMS, Weights
from sidebench_kernels.problem import Array, Task, Wave

_ONE, _TWO, _THREE = np.float32(1), np.float32(2), np.float32(3)


@plain
def features(frequencies: Array, s: Array, streams: int) -> Array:
    count = len(frequencies)
    a = np.empty((2 * count, streams, len(s)), np.float32)
    for i in range(count):
        omega = 2 * math.pi * frequencies[i]
        for p in range(len(s)):
            sin, cos = math.sin(omega * s[p]), math.cos(omega * s[p])
            a[i, 0, p], a[count + i, 0, p] = sin, cos
            if streams > 1:
                a[i, 1, p], a[count + i, 1, p] = omega * cos, -omega * sin
                a[i, 2, p], a[count + i, 2, p] = -omega * omega * sin, -omega * omega * cos
    return a


@plain
def product(matrix: Array, a: Array) -> Array:
    """matrix × a, four inputs at a time to spare loads and stores of the result."""
    outputs, inputs = matrix.shape
    z = np.zeros((outputs, a.shape[1]), np.float32)
    for j in range(outputs):
        for i in range(0, inputs - 3, 4):
            w0, w1, w2, w3 = matrix[j, i], matrix[j, i + 1], matrix[j, i + 2], matrix[j, i + 3]
            for p in range(a.shape[1]):
                z[j, p] += w0 * a[i, p] + w1 * a[i + 1, p] + w2 * a[i + 2, p] + w3 * a[i + 3, p]
        for i in range(inputs - inputs % 4, inputs):
            for p in range(a.shape[1]):
                z[j, p] += matrix[j, i] * a[i, p]
    return z


@plain
def matrix_gradient(z_bar: Array, a: Array) -> Array:
    """z_bar × a transposed."""
    gradient = np.empty((len(z_bar), len(a)), np.float32)
    for j in range(len(z_bar)):
        for i in range(len(a)):
            total = np.float32(0)
            for p in range(a.shape[1]):
                total += z_bar[j, p] * a[i, p]
            gradient[j, i] = total
    return gradient


@plain
def tanh(z: Array) -> Array:
    a = np.empty_like(z)
    neurons, streams, points = z.shape
    for j in range(neurons):
        for p in range(points):
            a[j, 0, p] = math.tanh(z[j, 0, p])
        for p in range(points if streams > 1 else 0):
            g = _ONE - a[j, 0, p] ** 2
            a[j, 1, p] = g * z[j, 1, p]
            a[j, 2, p] = g * (z[j, 2, p] - _TWO * a[j, 0, p] * z[j, 1, p] ** 2)
    return a


@plain
def through_tanh(a_bar: Array, a: Array, z: Array) -> Array:
    z_bar = np.empty_like(z)
    neurons, _, points = z.shape
    for j in range(neurons):
        for p in range(points):
            value, first, second = a[j, 0, p], z[j, 1, p], z[j, 2, p]
            bar, bar_1, bar_2 = a_bar[j, 0, p], a_bar[j, 1, p], a_bar[j, 2, p]
            g = _ONE - value * value
            g1, g2 = -_TWO * value * g, -_TWO * g * (_ONE - _THREE * value * value)
            z_bar[j, 0, p] = bar * g + bar_1 * g1 * first + bar_2 * (g1 * second + g2 * first * first)
            z_bar[j, 1, p] = bar_1 * g + _TWO * bar_2 * g1 * first
            z_bar[j, 2, p] = bar_2 * g
    return z_bar


@plain
def through_features(a_bar: Array, a: Array, frequencies: Array, s: Array) -> Array:
    count = len(frequencies)
    gradient = np.empty(count, np.float32)
    for i in range(count):
        omega, total = 2 * math.pi * frequencies[i], 0.0
        sin_bar, cos_bar = a_bar[i], a_bar[count + i]
        for p in range(len(s)):
            sin, cos = a[i, 0, p], a[count + i, 0, p]
            along_1, along_2 = (
                sin_bar[1, p] * sin + cos_bar[1, p] * cos,
                sin_bar[2, p] * sin + cos_bar[2, p] * cos,
            )
            across = sin_bar[0, p] * cos - cos_bar[0, p] * sin
            across_1, across_2 = (
                sin_bar[1, p] * cos - cos_bar[1, p] * sin,
                sin_bar[2, p] * cos - cos_bar[2, p] * sin,
            )
            total += (
                s[p] * (across - omega * along_1 - omega * omega * across_2) + across_1 - 2 * omega * along_2
            )
        gradient[i] = 2 * math.pi * total
    return gradient


@plain
def adam(parameters: Array, slopes: Array, mean: Array, square: Array, rate: float, step: int) -> None:
    size, correction = rate / (1 - BETA_1**step), 1 / (1 - BETA_2**step)
    for i in range(len(parameters)):
        moved = BETA_1 * mean[i] + (1 - BETA_1) * slopes[i]
        mean[i] = 0 if abs(moved) < FLUSH else moved
        square[i] = BETA_2 * square[i] + (1 - BETA_2) * (slopes[i] ** 2 + FLOOR)
        parameters[i] -= size * mean[i] / (math.sqrt(square[i] * correction) + EPSILON)


def _flat(activations: Array) -> Array:
    """A layer treats streams and points alike."""
    return activations.reshape(len(activations), -1)


def _linear(matrix: Array, a: Array) -> Array:
    return product(matrix, _flat(a)).reshape(len(matrix), *a.shape[1:])


class PlainEngine:
    """With `rebuilt`, each step computes the coefficient and the targets from that wave."""

    def __init__(self, weights: Weights, task: Task, rebuilt: Wave | None = None) -> None:
        self._initial = weights.astype(np.float32)
        self._task, self._rebuilt = task, rebuilt
        self._s, self._y = np.array(task.s, np.float32), np.array(task.y, np.float32)
        self._point_weights = np.array(task.point_weights, np.float32)
        self.reset()

    def reset(self) -> None:
        self._weights = self._initial.astype(np.float32)
        logarithm = cmath.log(self._task.coefficient)
        self._log_coefficient = np.array([logarithm.real, logarithm.imag])
        self._parameters = [
            array.ravel() for array in (*self._weights.named().values(), self._log_coefficient)
        ]
        self._moments = [np.zeros((2, array.size), array.dtype) for array in self._parameters]
        self._steps = 0

    def weights(self) -> Weights:
        return self._weights.astype(np.float32)

    def coefficient(self) -> complex:
        return complex(np.exp(complex(*self._log_coefficient)))

    def forward(self) -> Array:
        return self._layers(1)[1][-1][:, 0].T.copy()

    def residual(self) -> Array:
        u, _, u_ss = _as_complex(self._layers(STREAMS)[1][-1])
        residual = self.coefficient() * u_ss + u
        return np.stack([residual.real, residual.imag], axis=1)

    def gradients(self) -> Gradients:
        y, coefficient = self._y, self.coefficient()
        if wave := self._rebuilt:
            y, coefficient = wave.displacement(self._s * wave.length).astype(np.float32), wave.coefficient
        inputs, outputs = self._layers(STREAMS)
        u, _, u_ss = _as_complex(outputs[-1])
        stiff = coefficient * u_ss
        misfit, residual = u - _as_complex(y.T), stiff + u
        misfit_bar = self._point_weights / len(y) * misfit
        residual_bar = self._task.physics_weight / len(y) * residual
        losses = np.array([_inner(misfit, misfit_bar).real, _inner(residual, residual_bar).real]) / 2
        of_coefficient = _inner(stiff, residual_bar)
        bars = np.stack([misfit_bar + residual_bar, np.zeros_like(u), coefficient.conjugate() * residual_bar])
        slopes = self._backward(np.array([bars.real, bars.imag], np.float32), inputs, outputs)
        return Gradients(slopes, np.array([of_coefficient.real, of_coefficient.imag]), losses)

    def train(self, rates: Array) -> Array:
        return np.array([self._step(float(rate)) for rate in rates]).reshape(-1, 2)

    def _layers(self, streams: int) -> tuple[list[Array], list[Array]]:
        """Each layer's input, and its output before tanh."""
        inputs = [features(self._weights.frequencies, self._s, streams)]
        outputs: list[Array] = []
        for matrix, bias in zip(self._weights.matrices, self._weights.biases, strict=True):
            if outputs:
                inputs.append(tanh(outputs[-1]))
            outputs.append(_linear(matrix, inputs[-1]))
            outputs[-1][:, 0] += bias[:, None]
        return inputs, outputs

    def _backward(self, z_bar: Array, inputs: list[Array], outputs: list[Array]) -> Weights:
        matrices: list[Array] = []
        biases: list[Array] = []
        for layer in reversed(range(len(inputs))):
            matrices.insert(0, matrix_gradient(_flat(z_bar), _flat(inputs[layer])))
            biases.insert(0, z_bar[:, 0].sum(axis=1))
            a_bar = _linear(self._weights.matrices[layer].T.copy(), z_bar)
            if layer:
                z_bar = through_tanh(a_bar, inputs[layer], outputs[layer - 1])
        frequencies = through_features(a_bar, inputs[0], self._weights.frequencies, self._s)
        return Weights(frequencies, matrices, biases)

    def _step(self, rate: float) -> Array:
        found = self.gradients()
        self._steps += 1
        slopes = [*found.weights.named().values(), found.coefficient]
        rates = [rate] * (len(slopes) - 1) + [rate * self._task.coefficient_rate]
        for parameter, slope, moments, size in zip(
            self._parameters, slopes, self._moments, rates, strict=True
        ):
            adam(parameter, slope.ravel(), moments[0], moments[1], size, self._steps)
        return found.losses


def _as_complex(parts: Array) -> Any:
    return parts[0] + 1j * parts[1]


def _inner(left: Any, right: Any) -> complex:
    """Its real part is the dot product of the pairs."""
    return complex(np.sum(left.conjugate() * right, dtype=np.complex128))
