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
from sidebench_kernels.engine import BATCH, Backend, Case, Engine, Gradients, in_batches
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import LEARNING_RATE, Weights
from sidebench_kernels.peers import Loop, PeerCase, formulas, repeated
from sidebench_kernels.peers.formulas import Formulation, TaskTensors, Tensor, TrainingState
from sidebench_kernels.problem import Array, Task
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

# Rates travel in arrays of one length, so that any number of steps uses one compilation.
_RATES = 256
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


def _scheduled_step(form: Formulation, carried: Any, data: TaskTensors, rates: Tensor) -> Any:
    state, history, index = carried
    state, losses = _step(form, state, data, rates[index])
    return state, history.at[index].set(losses), index + 1


def _timed_step(
    form: Formulation, carried: Any, data: TaskTensors, wave: tuple[Tensor, Tensor] | None
) -> Any:
    state = carried[0]
    if wave is not None:  # tying k to the step keeps XLA from hoisting the rebuilding out of the loop
        data = data._replace(y=formulas.displacement(jnp, wave[0] + 0 * state.steps, wave[1]))
    return _step(form, state, data, LEARNING_RATE)


def _loop(body: Any, form: Formulation, count: Any, carried: Any, *fixed: Any) -> Any:
    return jax.lax.fori_loop(0, count, lambda _, value: body(form, value, *fixed), carried)


def _batch(function: Any, shared: Any, copies: list[Any]) -> list[Tensor]:
    """One call after another. Each has parameters of its own, so XLA cannot tell that they are equal."""
    results = [function(shared, copies[0])]
    for copy in copies[1:]:
        copy, results[-1] = jax.lax.optimization_barrier((copy, results[-1]))
        results.append(function(shared, copy))
    return results


def _forward(learnt: list[Tensor], s: Tensor) -> Tensor:
    return formulas.forward(jnp, learnt[:-1], s)


@cache
def _residual(form: Formulation) -> Any:
    return lambda learnt, data: formulas.fields(jnp, form, learnt, data)[1]


@cache
def _small_row(formula: Any) -> Any:
    return lambda _, arguments: formula(jnp, *arguments)


_jitted = cache(jax.jit)
_jitted_batch = jax.jit(_batch, static_argnums=0)
_gradients = jax.jit(_slopes, static_argnums=0)
_loop_of_any_length = jax.jit(_loop, static_argnums=(0, 1), donate_argnums=3)
_loop_of_fixed_length = jax.jit(_loop, static_argnums=(0, 1, 2), donate_argnums=3)


def _on_gpu(device: Any) -> bool:
    return bool(device.platform != "cpu")


def _calls(device: Any, function: Any, shared: Any, own: Any) -> Loop:
    """Of function(shared, own), jitted."""
    once = partial(_jitted(function), shared, own)
    if not _on_gpu(device):
        return repeated(once)
    return partial(in_batches, once, lambda: _jitted_batch(function, shared, [own] * BATCH)[-1])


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
        self._losses = on_device(np.zeros(2))
        self.reset()

    def reset(self) -> None:
        learnt = [put(array, self._device) for array in self._initial]
        means, squares = ([put(np.zeros_like(array), self._device) for array in self._initial] for _ in "mv")
        self._state = jax.block_until_ready(TrainingState(learnt, means, squares, put(0, self._device)))

    def forward_loop(self) -> Loop:
        arguments = self._state.learnt, self._data.s
        return (
            _calls(self._device, _forward, *arguments)
            if self._tuned
            else repeated(partial(_forward, *arguments))
        )

    def residual_loop(self) -> Loop:
        return _calls(self._device, _residual(self._form), self._state.learnt, self._data)

    def start_steps(self, count: int, wave: tuple[Tensor, Tensor] | None) -> Tensor:
        """Steps at the timing rate, rebuilding the targets from k and x if given. Returns the last losses."""
        carried = self._state, self._losses
        self._state, self._losses = self._repeat(_timed_step, count, carried, self._data, wave)
        return self._losses

    def _repeat(self, body: Any, count: int, carried: Any, *fixed: Any) -> Any:
        if not _on_gpu(self._device):
            return _loop_of_any_length(body, self._form, count, carried, *fixed)
        # With a length that is not compiled in, the host would wait for the loop's test after every step.
        for length in [BATCH] * (count // BATCH) + [1] * (count % BATCH):
            carried = _loop_of_fixed_length(body, self._form, length, carried, *fixed)
        return carried

    @setting()
    def forward(self) -> Array:
        return np.array(self.forward_loop()(1))

    @setting()
    def residual(self) -> Array:
        return np.array(self.residual_loop()(1))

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
        for start in range(0, len(rates), _RATES):
            batch = np.asarray(rates[start : start + _RATES], np.float32)
            carried = (
                self._state,
                put(np.zeros((_RATES, 2)), self._device),
                jax.device_put(np.int32(0), self._device),
            )
            self._state, losses, _ = self._repeat(
                _scheduled_step, len(batch), carried, self._data, put(np.resize(batch, _RATES), self._device)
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
        remedy = how_to_install([f"jax[cuda{cuda_major()}]"])
        raise BackendError(
            f"JAX sees no GPU; it needs one, its driver and its CUDA build; {remedy}"
        ) from error
    if not 0 <= index < len(devices):
        raise BackendError(f"there is no GPU {index}; JAX sees {len(devices)}, counted from 0")
    return devices[index]


class JaxBackend(Backend):
    def __init__(self, device: Any, threads: int | None) -> None:
        self._device = device
        self._threads = threads

    def describe(self) -> dict[str, str]:
        fields = {"JAX": jax.__version__}
        if not _on_gpu(self._device):
            return fields | {"Threads": str(self._threads or "automatic")}
        return fields | {"GPU": self._device.device_kind, "GPU driver": driver_description()}

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        return JaxEngine(weights, task, tuned, self._device)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        if benchmark.operation is Operation.WAVE_NUMBER:
            return None
        case = self._case(benchmark, inputs)
        if _on_gpu(self._device):  # compiles both lengths, so that no sample has to
            case.run(BATCH + 1 if benchmark.steps == 1 else 1)
            case.reset()
        return case

    def _case(self, benchmark: Benchmark, inputs: Inputs) -> Case:
        device, case = self._device, partial(PeerCase, setting=setting, wait=jax.block_until_ready)
        if not benchmark.uses_network:
            formula, arrays = formulas.small_row(benchmark.operation, inputs)
            return case(_calls(device, _small_row(formula), None, [put(array, device) for array in arrays]))
        engine = JaxEngine(inputs.weights, inputs.task, benchmark.tuned, device)
        if benchmark.operation is Operation.FORWARD:
            return case(engine.forward_loop())
        if benchmark.operation is Operation.NETWORK_RESIDUAL:
            return case(engine.residual_loop())
        k, x = put(formulas.wave_number(inputs.wave), device), put(inputs.x, device)
        wave = None if benchmark.cached else (k, x)
        return case(lambda count: engine.start_steps(count * benchmark.steps, wave), reset=engine.reset)

    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        if not _on_gpu(self._device):
            return None
        with setting():
            return transfer_seconds(
                benchmark,
                inputs,
                lambda array: jax.device_put(array, self._device).block_until_ready(),
                np.array,
            )
