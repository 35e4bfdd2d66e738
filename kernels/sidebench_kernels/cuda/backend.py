"""The CUDA back end: its engines, and the suite's rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version

import numpy as np

from sidebench_kernels import backends
from sidebench_kernels.caching import awaits_caching, compile_in_parallel
from sidebench_kernels.check import RAGGED_POINTS, check_engine, expected_output, require_close
from sidebench_kernels.cuda import driver, plain, small
from sidebench_kernels.cuda.device import Device, Launch, Program, failures_as_messages
from sidebench_kernels.cuda.engine import (
    CudaEngine,
    Pass,
    Planner,
    fused_pass,
    plain_pass,
    tiled_pass,
)
from sidebench_kernels.cuda.fused import fused_kernel
from sidebench_kernels.cuda.language import SIMULATED, Floats, Kernel
from sidebench_kernels.cuda.layout import (
    FORWARD,
    GRADIENT,
    RESIDUAL,
    WIDEST,
    CudaLayout,
    Tiling,
    groups_of,
    layout_of,
    resident_blocks,
    tiling_for,
)
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave, as_pairs
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

JOBS = {Operation.FORWARD: FORWARD, Operation.NETWORK_RESIDUAL: RESIDUAL, Operation.TRAINING: GRADIENT}
_SQUARES_PER_BLOCK = 8 * small.SUM_THREADS
_CHECK_BLOCKS = 3
_CHECK_SQUARES_POINTS = 2003  # more than one block of the MSE takes
_PEAK_THREADS, _PEAK_BLOCKS_EACH, _PEAK_ROUNDS, _PEAK_TRIES = 256, 12, 1024, 5


def open_backend(threads: int | None, device: int | None) -> Backend:
    index = device or 0
    names = ["CUDA simulator"] if SIMULATED else backends.gpu_names()
    if not 0 <= index < len(names):
        choices = ", ".join(f"{number} ({name})" for number, name in enumerate(names))
        raise BackendError(f"there is no GPU {index}; choose from {choices}")
    if not SIMULATED and driver.survey().gpus[index].needs_cuda_12 and driver.installed_cuda_major() == 13:
        raise BackendError(
            f"CUDA 13 does not support the {names[index]}, which needs CUDA 12; "
            + backends.how_to_install(driver.packages())
        )
    with failures_as_messages():
        return CudaBackend(Device(index), names[index])


def check_tiling(device: Device, shape: Shape, tiling: Tiling) -> None:
    """Holds one fused kernel to the reference, with so few blocks that each takes several tiles."""
    weights, task = Weights.initial(shape), Wave().task(RAGGED_POINTS)
    engine = CudaEngine(device, weights, task, lambda arrays, _: tiled_pass(arrays, tiling, _CHECK_BLOCKS))
    check_engine(engine, weights, task, [operation for operation, job in JOBS.items() if job == tiling.job])


def _compile_row(gpu: int, row: Benchmark, shape: Shape) -> None:
    with suppress(BackendError, MemoryError):  # the row reports that when its turn comes
        case_for(Device(gpu), row, Inputs.of(row, shape), fused_pass if row.tuned else plain_pass)


def _refuse_simulator() -> None:
    if SIMULATED:
        raise BackendError(backends.SIMULATED)


class CudaBackend(Backend):
    def __init__(self, device: Device, name: str) -> None:
        self._device, self._name = device, name
        self._checked: set[tuple[Shape, Tiling]] = set()

    @failures_as_messages()
    def describe(self) -> dict[str, str]:
        fields = {"GPU": self._name, "Numba": version("numba")}
        if SIMULATED:
            return fields
        return fields | {
            "GPU driver": driver.driver_description(),
            "Compute capability": "{}.{}".format(*self._device.gpu.compute_capability),
            "Multiprocessors": str(self._device.processors),
            "numba-cuda": version("numba-cuda"),
        }

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        if tuned and not SIMULATED:
            self._check_tiling(weights.shape, Operation.TRAINING, len(task.s))
        return CudaEngine(self._device, weights, task, fused_pass if tuned else plain_pass)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        _refuse_simulator()
        if benchmark.uses_network and benchmark.tuned:
            self._check_tiling(inputs.weights.shape, benchmark.operation, len(inputs.x))
        if benchmark.operation is Operation.MSE:
            self._check_mse(replace(benchmark, points=_CHECK_SQUARES_POINTS), inputs.weights.shape)
        return case_for(self._device, benchmark, inputs, fused_pass if benchmark.tuned else plain_pass)

    @failures_as_messages()
    def compile(self, rows: Sequence[Benchmark], shape: Shape) -> None:
        if SIMULATED or shape.width > WIDEST:
            return
        # Each row is checked on a few points too, which may take a smaller tile.
        sizes = [*rows, *(replace(row, points=RAGGED_POINTS) for row in rows)]
        kernels = {self._main_kernel(row, layout_of(shape)): row for row in sizes if row.uses_network}
        wanted = [row for kernel, row in kernels.items() if awaits_caching(kernel)]
        wanted.sort(key=lambda row: row.operation is not Operation.TRAINING)
        compile_in_parallel([partial(_compile_row, self._device.gpu.id, row, shape) for row in wanted])

    def _main_kernel(self, row: Benchmark, layout: CudaLayout) -> Kernel:
        device, job = self._device, JOBS[row.operation]
        if not row.tuned:
            return plain.point_kernel(layout, job)
        tiling = tiling_for(layout, job, row.points or 1, device.processors)
        return fused_kernel(layout, tiling, resident_blocks(tiling, device.shared_bytes))

    def _check_tiling(self, shape: Shape, operation: Operation, points: int) -> None:
        """The usual check has few points, so it misses the larger tiles that many points bring in."""
        tiling = tiling_for(layout_of(shape), JOBS[operation], points, self._device.processors)
        if (shape, tiling) not in self._checked:
            check_tiling(self._device, shape, tiling)
            self._checked.add((shape, tiling))

    def _check_mse(self, benchmark: Benchmark, shape: Shape) -> None:
        inputs = Inputs.of(benchmark, shape)
        case = case_for(self._device, benchmark, inputs, fused_pass)
        case.run(1)
        exact, single = (expected_output(benchmark, inputs, 1, dtype) for dtype in (np.float64, np.float32))
        require_close(benchmark.family, case.output(), exact, single)

    @failures_as_messages()
    def peak_flops(self) -> float | None:
        _refuse_simulator()
        device = self._device
        blocks = _PEAK_BLOCKS_EACH * device.processors
        values = device.upload(np.full(blocks * _PEAK_THREADS * small.PEAK_CHAINS, 0.5))
        program = Program(device, [Launch(small.multiply_add, blocks, _PEAK_THREADS, (values, _PEAK_ROUNDS))])
        flops = 2 * blocks * _PEAK_THREADS * _PEAK_ROUNDS * small.PEAK_ROUND * small.PEAK_CHAINS
        return flops / min(device.seconds(program) for _ in range(_PEAK_TRIES))

    @failures_as_messages()
    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        _refuse_simulator()
        device = self._device
        buffers: dict[int, Floats] = {}  # the peers' allocators keep memory too

        def upload(array: Array) -> Floats:
            if array.size not in buffers:
                buffers[array.size] = device.empty(array.size)
            buffers[array.size].copy_to_device(array.ravel(), stream=device.stream)
            device.stream.synchronize()
            return buffers[array.size]

        return transfer_seconds(benchmark, inputs, upload, device.download)


@dataclass(frozen=True)
class CudaCase:
    device: Device
    program: Program
    fetch: Callable[[], Array]
    reset: Callable[[], None] = lambda: None
    rounds: int = 1  # of the program, in an iteration

    @failures_as_messages()
    def run(self, iterations: int) -> float:
        return self.device.seconds(lambda: self.program(iterations * self.rounds))

    @failures_as_messages()
    def output(self) -> Array:
        return self.fetch()


@failures_as_messages()
def case_for(device: Device, benchmark: Benchmark, inputs: Inputs, planner: Planner) -> CudaCase:
    operation = benchmark.operation
    if benchmark.uses_network:
        engine = CudaEngine(device, inputs.weights, inputs.task, planner)
        if operation is Operation.TRAINING:
            before = [] if benchmark.cached else _rebuilding(device, inputs, engine.arrays.y)
            return CudaCase(
                device, engine.step_program(before), engine.latest_losses, engine.reset, benchmark.steps
            )
        launches, results = engine.pass_for(JOBS[operation])
    else:
        launches, results = _SMALL_ROWS[operation](device, inputs)
    shape = (-1,) if operation in (Operation.WAVE_NUMBER, Operation.MSE) else (-1, 2)
    return CudaCase(device, Program(device, launches), lambda: device.download(results).reshape(shape))


def _numbers(device: Device, *numbers: complex) -> Floats:
    return device.upload(as_pairs(np.array(numbers, complex)))


def _rebuilding(device: Device, inputs: Inputs, y: Floats) -> list[Launch]:
    launches, k = _wave_number(device, inputs)
    return [*launches, device.spread(small.displacement, len(inputs.x), k, device.upload(inputs.x), y)]


def _wave_number(device: Device, inputs: Inputs) -> Pass:
    wave, k = inputs.wave, device.empty(2)
    material = device.upload([wave.density, wave.frequency, wave.shear_modulus.real, wave.shear_modulus.imag])
    return Pass([Launch(small.wave_number, 1, 1, (material, k))], k)


def _displacement(device: Device, inputs: Inputs) -> Pass:
    k, x, u = _numbers(device, inputs.wave.wave_number), device.upload(inputs.x), device.empty(inputs.u.size)
    return Pass([device.spread(small.displacement, x.size, k, x, u)], u)


def _analytic_residual(device: Device, inputs: Inputs) -> Pass:
    wave, x, r = inputs.wave, device.upload(inputs.x), device.empty(inputs.u.size)
    factors = _numbers(device, wave.wave_number, inputs.detuned_coefficient, -1 / wave.coefficient)
    return Pass([device.spread(small.analytic_residual, x.size, factors, x, r)], r)


def _tensor_residual(device: Device, inputs: Inputs) -> Pass:
    coefficient, r = _numbers(device, inputs.detuned_coefficient), device.empty(inputs.u.size)
    u, u_ss = device.upload(inputs.u), device.upload(inputs.u_ss)
    return Pass([device.spread(small.tensor_residual, len(inputs.u), coefficient, u, u_ss, r)], r)


def _mse(device: Device, inputs: Inputs) -> Pass:
    u, y = device.upload(inputs.u), device.upload(inputs.task.y)
    blocks = groups_of(_SQUARES_PER_BLOCK, u.size)
    parts = device.empty(blocks)
    first = Launch(small.squared_errors, blocks, small.SUM_THREADS, (u, y, parts))
    if blocks == 1:
        return Pass([first], parts)
    mean = device.empty(1)
    return Pass([first, Launch(small.add_up, 1, small.SUM_THREADS, (parts, mean))], mean)


_SMALL_ROWS = {
    Operation.WAVE_NUMBER: _wave_number,
    Operation.DISPLACEMENT: _displacement,
    Operation.ANALYTIC_RESIDUAL: _analytic_residual,
    Operation.TENSOR_RESIDUAL: _tensor_residual,
    Operation.MSE: _mse,
}
