"""JAX as a back end. A whole run of steps, Adam included, is one compiled loop.

Plain rows differentiate by `jax.hessian`; their forward pass is not jitted.
"""

import cmath
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

from sidebench_kernels.backends import how_to_install
from sidebench_kernels.cuda.driver import cuda_major, driver_description
from sidebench_kernels.engine import Backend, Case, Engine, Gradients
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import LEARNING_RATE, Weights
from sidebench_kernels.peers import PeerCase, formulas, repeated
from sidebench_kernels.peers.formulas import Formulation, TaskTensors, Tensor, TrainingState
from sidebench_kernels.problem import Array, Task
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

# Rates travel in arrays of one length, so that any number of steps uses one compilation.
_BATCH = 256
_POOL_SIZE = "PJRT_NPROC"


@contextmanager
def setting() -> Iterator[None]:
    try:
        with jax.default_matmul_precision("highest"):  # no TF32
            yield
    except jax.errors.JaxRuntimeError as error:
        raise BackendError(f"JAX failed: {error}") from error


def _nested_autograd(xp: Any, parameters: Sequence[Tensor], s: Tensor) -> tuple[Tensor, Tensor]:
    def at(point: Tensor) -> Tensor:
        return formulas.forward(xp, parameters, point[None])[0]

    return jax.vmap(at)(s), jax.vmap(jax.hessian(at))(s)


_slopes = jax.grad(partial(formulas.loss, jnp), argnums=1, has_aux=True)


def _step(
    form: Formulation, state: TrainingState, data: TaskTensors, rate: Tensor
) -> tuple[TrainingState, Tensor]:
    slopes, losses = _slopes(form, state.learnt, data)
    return formulas.adam(jnp, data, state, slopes, rate), losses


def _train(form: Formulation, state: TrainingState, data: TaskTensors, rates: Tensor, count: Tensor) -> Any:
    def body(index: Tensor, carried: tuple[TrainingState, Tensor]) -> tuple[TrainingState, Tensor]:
        state, losses = _step(form, carried[0], data, rates[index])
        return state, carried[1].at[index].set(losses)

    return jax.lax.fori_loop(0, count, body, (state, jnp.zeros((_BATCH, 2), jnp.float32)))


def _repeat(
    form: Formulation,
    state: TrainingState,
    data: TaskTensors,
    count: Tensor,
    wave: tuple[Tensor, Tensor] | None,
) -> Any:
    def body(_: Tensor, carried: tuple[TrainingState, Tensor]) -> tuple[TrainingState, Tensor]:
        state = carried[0]
        if wave is None:
            return _step(form, state, data, LEARNING_RATE)
        # Tying k to the step keeps XLA from hoisting the rebuilding out of the loop.
        y = formulas.displacement(jnp, wave[0] + 0 * state.steps, wave[1])
        return _step(form, state, data._replace(y=y), LEARNING_RATE)

    return jax.lax.fori_loop(0, count, body, (state, jnp.zeros(2, jnp.float32)))


_forward = jax.jit(lambda learnt, s: formulas.forward(jnp, learnt[:-1], s))
_residual = jax.jit(lambda form, learnt, data: formulas.fields(jnp, form, learnt, data)[1], static_argnums=0)
_gradients = jax.jit(_slopes, static_argnums=0)
_in_place = partial(jax.jit, static_argnums=0, donate_argnums=1)
_compiled_train, _compiled_repeat = _in_place(_train), _in_place(_repeat)


def put(array: Any, device: Any) -> Tensor:
    with setting():
        return jax.device_put(np.array(array, np.float32), device)


class JaxEngine:
    def __init__(self, weights: Weights, task: Task, tuned: bool, device: Any) -> None:
        self._initial = [*weights.astype(np.float32).named().values(), np.zeros(2)]
        self._coefficient = task.coefficient
        self._device = device
        self._tuned = tuned
        derivatives = formulas.streams if tuned else _nested_autograd
        self._form = Formulation(derivatives, bool(task.coefficient_rate))
        on_device = partial(put, device=device)
        self._data = formulas.data_of(task, on_device, on_device)
        self.reset()

    def reset(self) -> None:
        learnt = [put(array, self._device) for array in self._initial]
        means, squares = ([put(np.zeros_like(array), self._device) for array in self._initial] for _ in "mv")
        self._state = jax.block_until_ready(TrainingState(learnt, means, squares, put(0, self._device)))

    def start_forward(self) -> Tensor:
        if self._tuned:
            return _forward(self._state.learnt, self._data.s)
        return formulas.forward(jnp, self._state.learnt[:-1], self._data.s)

    def start_residual(self) -> Tensor:
        return _residual(self._form, self._state.learnt, self._data)

    def start_steps(self, count: int, wave: tuple[Tensor, Tensor] | None) -> Tensor:
        """Steps at the timing rate, rebuilding the targets from k and x if given. Returns the last losses."""
        self._state, losses = _compiled_repeat(self._form, self._state, self._data, count, wave)
        return losses

    @setting()
    def forward(self) -> Array:
        return np.array(self.start_forward())

    @setting()
    def residual(self) -> Array:
        return np.array(self.start_residual())

    @setting()
    def gradients(self) -> Gradients:
        slopes, losses = _gradients(
            self._form._replace(learns_coefficient=True), self._state.learnt, self._data
        )
        *network, coefficient = map(np.array, slopes)
        return Gradients(Weights.from_arrays(network), coefficient, np.array(losses))

    @setting()
    def train(self, rates: Array) -> Array:
        batches = []
        for start in range(0, len(rates), _BATCH):
            batch = np.asarray(rates[start : start + _BATCH], np.float32)
            self._state, losses = _compiled_train(
                self._form, self._state, self._data, np.resize(batch, _BATCH), len(batch)
            )
            batches.append(losses)
        return np.array(batches, np.float32).reshape(-1, 2)[: len(rates)]

    def weights(self) -> Weights:
        return Weights.from_arrays([np.array(array) for array in self._state.learnt[:-1]])

    def coefficient(self) -> complex:
        return self._coefficient * cmath.exp(complex(*np.array(self._state.learnt[-1])))


def open_backend(threads: int | None, device: int | None) -> Backend:
    # JAX would take most of a GPU's memory at once, leaving none to the other back ends.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return JaxBackend(_processor(threads) if device is None else _gpu(device), threads)


@cache
def _processor(threads: int | None) -> Any:
    """XLA sizes its thread pool once, from the environment, so each thread count gets a client of its own."""
    before = os.environ.pop(_POOL_SIZE, None)
    if threads:
        os.environ[_POOL_SIZE] = str(threads)
    try:
        # Dispatch from a second thread would only add to each call's cost.
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        jax.extend.backend.clear_backends()
        return jax.devices("cpu")[0]
    finally:
        os.environ.pop(_POOL_SIZE, None)
        if before is not None:
            os.environ[_POOL_SIZE] = before


def _gpu(index: int) -> Any:
    try:
        devices = jax.devices("gpu")
    except RuntimeError as error:
        remedy = how_to_install(f"jax[cuda{cuda_major()}]")
        raise BackendError(
            f"JAX sees no GPU; it needs one, its driver and its CUDA build; {remedy}"
        ) from error
    if not 0 <= index < len(devices):
        raise BackendError(f"there is no GPU {index}; JAX sees {len(devices)}, counted from 0")
    return devices[index]


@cache
def _jitted(formula: Any) -> Any:
    return jax.jit(partial(formula, jnp))


class JaxBackend(Backend):
    def __init__(self, device: Any, threads: int | None) -> None:
        self._device = device
        self._threads = threads

    def describe(self) -> dict[str, str]:
        fields = {"JAX": jax.__version__}
        if self._device.platform == "cpu":
            return fields | {"Threads": str(self._threads or "automatic")}
        return fields | {"GPU": self._device.device_kind, "GPU driver": driver_description()}

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        return JaxEngine(weights, task, tuned, self._device)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        case = partial(PeerCase, setting=setting, wait=jax.block_until_ready)
        if benchmark.operation is Operation.WAVE_NUMBER:
            return None
        if not benchmark.uses_network:
            formula, arrays = formulas.small_row(benchmark.operation, inputs)
            return case(repeated(partial(_jitted(formula), *(put(array, self._device) for array in arrays))))
        engine = JaxEngine(inputs.weights, inputs.task, benchmark.tuned, self._device)
        if benchmark.operation is Operation.FORWARD:
            return case(repeated(engine.start_forward))
        if benchmark.operation is Operation.NETWORK_RESIDUAL:
            return case(repeated(engine.start_residual))
        k, x = put(formulas.wave_number(inputs.wave), self._device), put(inputs.x, self._device)
        wave = None if benchmark.cached else (k, x)
        return case(lambda count: engine.start_steps(count * benchmark.steps, wave), reset=engine.reset)

    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        if self._device.platform == "cpu":
            return None
        with setting():
            return transfer_seconds(
                benchmark,
                inputs,
                lambda array: jax.device_put(array, self._device).block_until_ready(),
                np.array,
            )
