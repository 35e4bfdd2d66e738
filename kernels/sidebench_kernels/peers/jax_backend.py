"""JAX as a back end. Plain rows differentiate by `jax.hessian`; their forward pass is not jitted."""

import os
from functools import cache, partial
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np

from sidebench_kernels.backends import how_to_install
from sidebench_kernels.cuda.driver import cuda_major, driver_description
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Weights
from sidebench_kernels.peers import formulas
from sidebench_kernels.peers.cases import PeerCase, repeated
from sidebench_kernels.peers.jax_engine import JaxEngine, put, setting
from sidebench_kernels.problem import Task
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

_POOL_SIZE = "PJRT_NPROC"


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
