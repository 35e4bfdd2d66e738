"""Checks before work is timed or trained: that it fits in memory, and that it matches the reference."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike

from sidebench_kernels.engine import Backend, Engine
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import LEARNING_RATE, Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave, times
from sidebench_kernels.reference import ReferenceEngine, residual_of
from sidebench_kernels.suite import Benchmark, Inputs, Operation

Operations = Collection[Operation]

NETWORK = (Operation.FORWARD, Operation.NETWORK_RESIDUAL, Operation.TRAINING)
RAGGED_POINTS = 203  # a multiple of no tile
_TOLERANCE = 1e-5
_LOSS_TOLERANCE = 1e-3
_STEPS = 3

_BYTES_PER_POINT = 160
_BYTES_PER_WEIGHT = 64  # the check holds copies in float64, with their gradients and Adam's state
_BYTES_PER_UNIT = 10_000  # and a few streams of every unit at a few hundred points


def require_memory(points: int, shape: Shape) -> None:
    """Raises MemoryError. The estimate is a low one, so that nothing is refused that would have run."""
    import psutil  # only here, so that the kernels can be checked with NumPy and Numba alone

    inputs = 2 * shape.features + shape.width * (shape.depth - 1)
    weights, units = inputs * shape.width, inputs + shape.width
    needed = points * _BYTES_PER_POINT + weights * _BYTES_PER_WEIGHT + units * _BYTES_PER_UNIT
    if needed > psutil.virtual_memory().available:
        raise MemoryError


def require_close(
    what: str, found: Array, exact: Array, single: Array, tolerance: float = _TOLERANCE
) -> None:
    """Errors count against the array's largest magnitude.

    Narrow networks lose more than the tolerance to float32 itself, so ten times the error of `single`,
    NumPy's float32 result, is allowed too.
    """
    if np.shape(found) != np.shape(exact):
        raise BackendError(f"{what} has shape {np.shape(found)}, not {np.shape(exact)}")
    allowed = max(tolerance * np.abs(exact).max(), 10 * np.abs(single - exact).max())
    error = np.abs(found - exact).max()
    if not error <= allowed:  # written so that NaN fails
        raise BackendError(f"{what} differs from the reference by {error:.3g}; {allowed:.3g} is allowed")


def check_engine(engine: Engine, weights: Weights, task: Task, operations: Operations = NETWORK) -> None:
    """Checks a fresh engine's forward pass, residual, every gradient and a few steps, then resets it.

    Fewer `operations` spare compiling kernels that will not run.
    """
    found = _results(engine, operations)
    exact, single = (
        _results(ReferenceEngine(weights, task, dtype), operations) for dtype in (np.float64, np.float32)
    )
    for what in exact:
        tolerance = _LOSS_TOLERANCE if what == "training" else _TOLERANCE
        require_close(what, found[what], exact[what], single[what], tolerance)
    engine.reset()


def _results(engine: Engine, operations: Operations) -> dict[str, Array]:
    results = {}
    if Operation.FORWARD in operations:
        results["the forward pass"] = engine.forward()
    if Operation.NETWORK_RESIDUAL in operations:
        results["the residual"] = engine.residual()
    if Operation.TRAINING in operations:
        gradients = engine.gradients()
        results |= {f"the gradient of {name}": array for name, array in gradients.weights.named().items()}
        results |= {"the coefficient's gradient": gradients.coefficient, "the loss": gradients.losses}
        results["training"] = engine.train(np.full(_STEPS, LEARNING_RATE))
    return results


def check_backend(
    backend: Backend,
    shape: Shape,
    tuned: bool = True,
    points: int = RAGGED_POINTS,
    operations: Operations = NETWORK,
) -> None:
    weights = Weights.initial(shape)
    task = replace(Wave().task(points), data_weights=np.arange(1.0, points + 1) % 3, coefficient_rate=10)
    check_engine(backend.engine(weights, task, tuned), weights, task, operations)


def expected_output(benchmark: Benchmark, inputs: Inputs, iterations: int, dtype: DTypeLike) -> Array:
    """What `Case.output` holds after a reset and that many iterations."""
    wave = inputs.wave
    match benchmark.operation:
        case Operation.WAVE_NUMBER:
            return np.array([wave.wave_number.real, wave.wave_number.imag], dtype)
        case Operation.DISPLACEMENT:
            return wave.displacement(inputs.x.astype(dtype)).astype(dtype)
        case Operation.ANALYTIC_RESIDUAL:
            u = wave.displacement(inputs.x.astype(dtype)).astype(dtype)
            return residual_of(u, times(-1 / wave.coefficient, u), inputs.detuned_coefficient)
        case Operation.TENSOR_RESIDUAL:
            return residual_of(inputs.u.astype(dtype), inputs.u_ss.astype(dtype), inputs.detuned_coefficient)
        case Operation.MSE:
            return np.array([np.mean((inputs.u.astype(dtype) - inputs.task.y.astype(dtype)) ** 2)])
        case Operation.FORWARD:
            return ReferenceEngine(inputs.weights, inputs.task, dtype).forward()
        case Operation.NETWORK_RESIDUAL:
            return ReferenceEngine(inputs.weights, inputs.task, dtype).residual()
        case Operation.TRAINING:  # the two losses before the last step
            rates = np.full(iterations * benchmark.steps, LEARNING_RATE)
            losses: Array = ReferenceEngine(inputs.weights, inputs.task, dtype).train(rates)[-1]
            return losses


def check_case(backend: Backend, benchmark: Benchmark, shape: Shape, points: int = RAGGED_POINTS) -> None:
    """Checks the very code that is timed, at a size that the reference can afford."""
    small = replace(benchmark, points=benchmark.points and points, steps=min(benchmark.steps, 2))
    inputs = Inputs.of(small, shape)
    case = backend.case(small, inputs)
    if case is None:
        return
    case.run(1)
    case.reset()
    case.run(2)
    exact, single = (expected_output(small, inputs, 2, dtype) for dtype in (np.float64, np.float32))
    tolerance = _LOSS_TOLERANCE if benchmark.operation is Operation.TRAINING else _TOLERANCE
    require_close(benchmark.family, case.output(), exact, single, tolerance)
