"""PyTorch as a back end. Plain rows are eager, with nested autograd; tuned rows compile if they can."""

from collections.abc import Callable
from functools import partial

import torch

from sidebench_kernels.cuda.driver import driver_description
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.network import Weights
from sidebench_kernels.peers import formulas
from sidebench_kernels.peers.cases import PeerCase, repeated
from sidebench_kernels.peers.formulas import Tensor
from sidebench_kernels.peers.torch_engine import TorchEngine
from sidebench_kernels.peers.torch_runtime import Runtime, fetch
from sidebench_kernels.problem import Array, Task
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds


def open_backend(threads: int | None, device: int | None) -> Backend:
    return TorchBackend(Runtime(threads, device))


class TorchBackend(Backend):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def describe(self) -> dict[str, str]:
        runtime = self._runtime
        with runtime.setting():
            mode = "compiled" if runtime.compiles else "eager (torch.compile does not work here)"
            fields = {"PyTorch": str(torch.__version__), "PyTorch mode": mode}
            if not runtime.on_gpu:
                return fields | {"Threads": str(torch.get_num_threads())}
        return fields | {
            "GPU": torch.cuda.get_device_name(runtime.device),
            "GPU driver": driver_description(),
        }

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        with self._runtime.setting():
            return TorchEngine(weights, task, tuned, self._runtime)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        runtime = self._runtime
        case = partial(PeerCase, setting=runtime.setting, wait=runtime.wait, fetch=fetch)
        if benchmark.operation is Operation.WAVE_NUMBER:
            return None
        with runtime.setting():
            if not benchmark.uses_network:
                formula, arrays = formulas.small_row(benchmark.operation, inputs)
                return case(repeated(runtime.replayed(partial(formula, torch, *map(runtime.put, arrays)))))
            engine = TorchEngine(inputs.weights, inputs.task, benchmark.tuned, runtime)
            if benchmark.operation is Operation.FORWARD:
                return case(repeated(engine.start_forward))
            if benchmark.operation is Operation.NETWORK_RESIDUAL:
                return case(repeated(engine.start_residual))
            steps = repeated(engine.start_step if benchmark.cached else self._rebuilding(engine, inputs))
            return case(lambda iterations: steps(iterations * benchmark.steps), reset=engine.reset)

    def _rebuilding(self, engine: TorchEngine, inputs: Inputs) -> Callable[[], Tensor]:
        x, step = self._runtime.put(inputs.x), engine.start_step

        def rebuild_and_step() -> Tensor:
            engine.retarget(formulas.displacement(torch, formulas.wave_number(inputs.wave).tolist(), x))
            return step()

        return rebuild_and_step

    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        def upload(array: Array) -> Tensor:
            return torch.from_numpy(array).to(self._runtime.device)

        if not self._runtime.on_gpu:
            return None
        with self._runtime.setting():
            return transfer_seconds(benchmark, inputs, upload, torch.Tensor.cpu)
