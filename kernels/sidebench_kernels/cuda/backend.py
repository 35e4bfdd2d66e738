"""The CUDA back end."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np

from sidebench_kernels import backends
from sidebench_kernels.check import RAGGED_POINTS, check_engine, expected_output, require_close
from sidebench_kernels.cuda import driver, small
from sidebench_kernels.cuda.cases import JOBS, case_for
from sidebench_kernels.cuda.device import Device, Launch, Program, failures_as_messages
from sidebench_kernels.cuda.engine import CudaEngine
from sidebench_kernels.cuda.language import SIMULATED, Floats
from sidebench_kernels.cuda.layout import layout_of
from sidebench_kernels.cuda.passes import Pass, Resident, fused_pass, plain_pass, tiled_pass
from sidebench_kernels.cuda.tiling import GRADIENT, Tiling, tiling_for
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Array, Task, Wave
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

_CHECK_BLOCKS = 3  # so that each takes several tiles
_CHECK_SQUARES_POINTS = 2003  # more than one block of the MSE takes
_PEAK_THREADS, _PEAK_BLOCKS_EACH, _PEAK_ROUNDS, _PEAK_TRIES = 256, 12, 2048, 5


def open_backend(threads: int | None, device: int | None) -> Backend:
    index = device or 0
    names = ["CUDA simulator"] if SIMULATED else backends.gpu_names()
    if not 0 <= index < len(names):
        choices = ", ".join(f"{number} ({name})" for number, name in enumerate(names))
        raise BackendError(f"there is no GPU {index}; choose from {choices}")
    with failures_as_messages():
        return CudaBackend(Device(index), names[index])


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
            self._check_tiling(weights.shape, GRADIENT, len(task.s))
        return CudaEngine(self._device, weights, task, fused_pass if tuned else plain_pass)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        _refuse_simulator()
        if benchmark.uses_network and benchmark.tuned:
            self._check_tiling(inputs.weights.shape, JOBS[benchmark.operation], len(inputs.x))
        if benchmark.operation is Operation.MSE:
            self._check_mse(replace(benchmark, points=_CHECK_SQUARES_POINTS), inputs.weights.shape)
        return case_for(self._device, benchmark, inputs, fused_pass if benchmark.tuned else plain_pass)

    def _check_tiling(self, shape: Shape, job: int, points: int) -> None:
        """The usual check has few points, so it misses the larger tiles that many points bring in."""
        layout = layout_of(shape)
        tiling = tiling_for(layout, job, points, self._device.processors)
        if (shape, tiling) in self._checked:
            return

        def planner(resident: Resident, asked: int) -> Pass:
            return (
                tiled_pass(resident, tiling, _CHECK_BLOCKS) if asked == job else fused_pass(resident, asked)
            )

        weights, task = Weights.initial(shape), Wave().task(RAGGED_POINTS)
        check_engine(CudaEngine(self._device, weights, task, planner), weights, task)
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
        values = device.upload(np.full(blocks * _PEAK_THREADS, 0.5))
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
