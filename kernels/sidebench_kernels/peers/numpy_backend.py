"""The reference's own NumPy, in float32. It has one form, which fills the tuned rows."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.network import LEARNING_RATE, Weights
from sidebench_kernels.peers import PeerCase, repeated
from sidebench_kernels.problem import Array, Task, Wave
from sidebench_kernels.reference import ReferenceEngine
from sidebench_kernels.suite import Benchmark, Inputs, Operation

Setting = Callable[[], AbstractContextManager[Any]]


def open_backend(threads: int | None, device: int | None) -> Backend:
    return NumpyBackend(threads)


class NumpyEngine(ReferenceEngine):
    def __init__(self, weights: Weights, task: Task, setting: Setting) -> None:
        s, y, shares = (array.astype(np.float32) for array in (task.s, task.y, task.point_weights))
        super().__init__(weights, replace(task, s=s, y=y, data_weights=shares), np.float32)
        self._setting = setting

    def train(self, rates: Array) -> Array:
        with self._setting():
            return super().train(rates)

    def step(self) -> Array:
        return self._step(LEARNING_RATE)

    def rebuild_and_step(self, wave: Wave, x: Array) -> Array:
        self._task = replace(self._task, y=_pairs(_displacement(wave, x)))
        return self.step()


class NumpyBackend(Backend):
    def __init__(self, threads: int | None) -> None:
        self._threads = threads
        self._blas = ThreadpoolController().select(user_api="blas")

    def _setting(self) -> AbstractContextManager[Any]:
        limit: AbstractContextManager[Any] = self._blas.limit(limits=self._threads)
        return limit

    def describe(self) -> dict[str, str]:
        with self._setting():
            libraries = self._blas.info()
        # Apple's Accelerate, for one, has no thread count to read or set.
        fields = {"NumPy": np.__version__, "Threads": "chosen by the BLAS library"}
        for blas in libraries[:1]:
            fields |= {
                "BLAS": f"{blas['internal_api']} {blas['version']}",
                "Threads": str(blas["num_threads"]),
            }
        return fields

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        return NumpyEngine(weights, task, self._setting)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        if not benchmark.uses_network:
            return PeerCase(repeated(_small_work(benchmark.operation, inputs)), self._setting)
        if not benchmark.tuned:
            return None
        engine = NumpyEngine(inputs.weights, inputs.task, self._setting)
        if benchmark.operation is not Operation.TRAINING:
            work = engine.forward if benchmark.operation is Operation.FORWARD else engine.residual
            return PeerCase(repeated(work), self._setting)
        x = inputs.x.astype(np.float32)
        steps = repeated(engine.step if benchmark.cached else lambda: engine.rebuild_and_step(inputs.wave, x))
        return PeerCase(lambda iterations: steps(iterations * benchmark.steps), self._setting, engine.reset)


def _small_work(operation: Operation, inputs: Inputs) -> Callable[[], Any]:
    wave, coefficient = inputs.wave, inputs.detuned_coefficient
    x, u, y = (array.astype(np.float32) for array in (inputs.x, inputs.u, inputs.task.y))
    u_complex, u_ss = (array.astype(np.float32).view(np.complex64) for array in (inputs.u, inputs.u_ss))

    def analytic_residual() -> Array:
        u = _displacement(wave, x)
        return _pairs(coefficient * (-1 / wave.coefficient * u) + u)

    def mse() -> list[Any]:
        misfit = (u - y).ravel()
        return [misfit @ misfit / misfit.size]

    def wave_number() -> tuple[float, float]:
        k = 2 * math.pi * wave.frequency * np.sqrt(wave.density / wave.shear_modulus)
        return k.real, k.imag

    work: dict[Operation, Callable[[], Any]] = {
        Operation.WAVE_NUMBER: wave_number,
        Operation.DISPLACEMENT: lambda: _pairs(_displacement(wave, x)),
        Operation.ANALYTIC_RESIDUAL: analytic_residual,
        Operation.TENSOR_RESIDUAL: lambda: _pairs(coefficient * u_ss + u_complex),
        Operation.MSE: mse,
    }
    return work[operation]


def _displacement(wave: Wave, x: Array) -> Any:
    """Real exp, sin and cos are vectorised; the complex exp is not."""
    k = wave.wave_number
    decay, angle = np.exp(k.imag * x), -k.real * x
    u = np.empty(len(x), np.complex64)
    u.real, u.imag = decay * np.cos(angle), decay * np.sin(angle)
    return u


def _pairs(values: Any) -> Array:
    pairs: Array = values.view(np.float32).reshape(-1, 2)
    return pairs
