"""PyTorch as a back end. Plain rows are eager, with nested autograd; tuned rows compile if they can.

All state changes in place, so that a step can be replayed as a CUDA graph.
"""

import cmath
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam

from sidebench_kernels.cuda.driver import driver_description
from sidebench_kernels.engine import BATCH, Backend, Case, Engine, Gradients, in_batches
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import BETA_1, BETA_2, EPSILON, LEARNING_RATE, Weights
from sidebench_kernels.peers import Loop, PeerCase, formulas, repeated
from sidebench_kernels.peers.formulas import Formulation, TaskTensors, Tensor, TrainingState
from sidebench_kernels.problem import Array, Task
from sidebench_kernels.suite import Benchmark, Inputs, Operation, transfer_seconds

_DEFAULT_THREADS = torch.get_num_threads()
_RECOMPILATIONS = 256  # a sweep over shapes and threads must not drop to eager unnoticed
_WARM_UPS = 3


def fetch(tensor: Tensor) -> Array:
    array: Array = tensor.detach().cpu().numpy().copy()
    return array


class TorchRuntime:
    def __init__(self, threads: int | None, gpu: int | None) -> None:
        self.threads = threads or _DEFAULT_THREADS
        self.on_gpu = gpu is not None
        if gpu is not None:
            _select(gpu)
        self.device = torch.device("cpu" if gpu is None else f"cuda:{gpu}")

    @contextmanager
    def setting(self) -> Iterator[None]:
        if torch.get_num_threads() != self.threads:
            torch.set_num_threads(self.threads)
        torch.set_float32_matmul_precision("highest")  # no TF32
        try:
            yield
        except BackendError:
            raise
        except RuntimeError as error:  # PyTorch's type for lack of memory and for device faults
            raise BackendError(f"PyTorch failed: {error}") from error

    def put(self, array: Any) -> Tensor:
        return torch.tensor(np.asarray(array, np.float32), device=self.device)

    def put_points(self, array: Array) -> Tensor:
        """On the CPU one compilation serves any number of points. A GPU's kernels are tuned to each."""
        tensor = self.put(array)
        if not self.on_gpu:
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        return tensor

    def wait(self, result: Any = None) -> None:
        if self.on_gpu:
            torch.cuda.synchronize(self.device)

    @cached_property
    def compiles(self) -> bool:
        """False without a C++ compiler, or on a GPU without Triton."""
        try:
            with warnings.catch_warnings(action="ignore"):
                torch.compile(lambda x: torch.tanh(x) + 1, fullgraph=True)(self.put(np.zeros(16)))
        except Exception:  # the compiler's failures share no type
            return False
        return not torch._dynamo.config.disable

    def compiled(self, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        if not self.compiles:
            return function
        torch._dynamo.config.cache_size_limit = _RECOMPILATIONS
        result: Callable[..., Tensor] = torch.compile(function, fullgraph=True, dynamic=False)
        return result

    def replayed(self, work: Callable[[], Tensor]) -> Loop:
        """Runs `work` to warm it up. On a GPU it becomes CUDA graphs, of one iteration and of a batch."""
        if not self.on_gpu:
            work()
            return repeated(work)
        stream = torch.cuda.Stream()
        self.wait()
        with torch.cuda.stream(stream):
            repeated(work)(_WARM_UPS)
        self.wait()
        return partial(in_batches, _graph(work, 1, stream), _graph(work, BATCH, stream))


def _graph(work: Callable[[], Tensor], iterations: int, stream: Any) -> Callable[[], Tensor]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="relaxed"):
        result = repeated(work)(iterations)

    def replay(held: Any = work) -> Tensor:  # the graph reads the tensors that `work` holds
        graph.replay()
        return result

    return replay


def _select(gpu: int) -> None:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if not count:
        raise BackendError("PyTorch sees no GPU; it needs one, its driver, and a CUDA build from pytorch.org")
    if not 0 <= gpu < count:
        raise BackendError(f"there is no GPU {gpu}; PyTorch sees {count}, counted from 0")
    torch.cuda.set_device(gpu)


def _nested_autograd(xp: Any, parameters: Sequence[Tensor], s: Tensor) -> tuple[Tensor, Tensor]:
    def by_s(values: Tensor) -> Tensor:
        return torch.autograd.grad(values.sum(), s, create_graph=True)[0]

    s = s.detach().requires_grad_()
    u = formulas.forward(xp, parameters, s)
    return u, xp.stack([by_s(by_s(part)) for part in u.unbind(1)], axis=1)


def _slopes(form: Formulation, learnt: list[Tensor], data: TaskTensors) -> tuple[list[Tensor], Tensor]:
    leaves = [tensor.detach().requires_grad_() for tensor in learnt]
    loss, parts = formulas.loss(torch, form, leaves, data)
    return list(torch.autograd.grad(loss, leaves, materialize_grads=True)), parts.detach()


def _eager_step(
    form: Formulation, state: TrainingState, data: TaskTensors, rate: Tensor, counts: list[Tensor]
) -> Tensor:
    """Autograd, then PyTorch's fused Adam, which keeps a step count for each tensor."""
    slopes, losses = _slopes(form, state.learnt, data)
    groups = [(slice(-1), rate)]
    if form.learns_coefficient:
        groups.append((slice(-1, None), rate * data.coefficient_rate))
    for part, size in groups:
        tensors = state.learnt[part], slopes[part], state.means[part], state.squares[part]
        usual = {"beta1": BETA_1, "beta2": BETA_2, "eps": EPSILON, "weight_decay": 0.0}
        adam(*tensors, [], counts[part], fused=True, lr=size, amsgrad=False, maximize=False, **usual)
    return losses


def _whole_step(form: Formulation, state: TrainingState, data: TaskTensors, rate: Tensor) -> Tensor:
    """One graph, into which the compiler fuses Adam. It beats a compiled loss beside PyTorch's optimiser."""

    def loss(learnt: list[Tensor]) -> tuple[Tensor, Tensor]:
        return formulas.loss(torch, form, learnt, data)

    slopes, losses = torch.func.grad(loss, has_aux=True)(state.learnt)
    after = formulas.adam(torch, data, state, slopes, rate)
    for old, new in zip(_tensors(state), _tensors(after), strict=True):
        old.copy_(new)
    return losses


def _tensors(state: TrainingState) -> list[Tensor]:
    return [*state.learnt, *state.means, *state.squares, state.steps]


def _forward(learnt: list[Tensor], s: Tensor) -> Tensor:
    return formulas.forward(torch, learnt[:-1], s)


def _residual(form: Formulation, learnt: list[Tensor], data: TaskTensors) -> Tensor:
    return formulas.fields(torch, form, learnt, data)[1]


class TorchEngine:
    def __init__(self, weights: Weights, task: Task, tuned: bool, runtime: TorchRuntime) -> None:
        self._runtime, self._tuned, self._coefficient = runtime, tuned, task.coefficient
        derivatives = formulas.streams if tuned else _nested_autograd
        # On the CPU a coefficient that moves at rate zero costs next to nothing and saves a compilation.
        always = tuned and not runtime.on_gpu and runtime.compiles
        self._form = Formulation(derivatives, always or bool(task.coefficient_rate))
        self._data = formulas.data_of(task, runtime.put_points, runtime.put)
        self._initial = [runtime.put(array) for array in (*weights.named().values(), np.zeros(2))]
        learnt, means, squares = ([torch.zeros_like(tensor) for tensor in self._initial] for _ in range(3))
        self._state = TrainingState(learnt, means, squares, runtime.put(0))
        self._counts = [runtime.put(0) for _ in learnt]
        self._rate = runtime.put(LEARNING_RATE)
        self.reset()

    def reset(self) -> None:
        for tensor in (*_tensors(self._state), *self._counts):
            tensor.zero_()
        for tensor, initial in zip(self._state.learnt, self._initial, strict=True):
            tensor.copy_(initial)

    def _best(self, function: Callable[..., Tensor], *arguments: Any) -> Loop:
        if not self._tuned:
            return repeated(partial(function, *arguments))
        return self._runtime.replayed(partial(self._runtime.compiled(function), *arguments))

    @cached_property
    def forward_loop(self) -> Loop:
        return self._best(_forward, self._state.learnt, self._data.s)

    @cached_property
    def residual_loop(self) -> Loop:
        return self._best(_residual, self._form, self._state.learnt, self._data)

    def step_loop(self, targets: Callable[[], Tensor] | None = None) -> Loop:
        """With `targets`, each step first rebuilds them. Warming up trains, so the engine is then reset."""
        arguments = self._form, self._state, self._data, self._rate
        step: Callable[[], Tensor] = partial(_eager_step, *arguments, self._counts)
        if self._tuned and self._runtime.compiles:
            step = partial(self._runtime.compiled(_whole_step), *arguments)

        def work() -> Tensor:
            if targets:
                self._data.y.copy_(targets())
            return step()

        loop = self._runtime.replayed(work) if self._tuned else repeated(work)
        self.reset()
        return loop

    @cached_property
    def _steps(self) -> Loop:
        return self.step_loop()

    def forward(self) -> Array:
        with self._runtime.setting():
            return fetch(self.forward_loop(1))

    def residual(self) -> Array:
        with self._runtime.setting():
            return fetch(self.residual_loop(1))

    def gradients(self) -> Gradients:
        with self._runtime.setting():
            slopes, losses = _slopes(
                self._form._replace(learns_coefficient=True), self._state.learnt, self._data
            )
            *network, coefficient = map(fetch, slopes)
        return Gradients(Weights.from_arrays(network), coefficient, fetch(losses))

    def train(self, rates: Array) -> Array:
        with self._runtime.setting():
            losses = self._runtime.put(np.zeros((len(rates), 2)))
            steps = self._steps
            for row, rate in zip(losses, rates, strict=True):
                self._rate.fill_(float(rate))
                row.copy_(steps(1))
            return fetch(losses)

    def weights(self) -> Weights:
        return Weights.from_arrays([fetch(tensor) for tensor in self._state.learnt[:-1]])

    def coefficient(self) -> complex:
        return self._coefficient * cmath.exp(complex(*fetch(self._state.learnt[-1])))


def open_backend(threads: int | None, device: int | None) -> Backend:
    return TorchBackend(TorchRuntime(threads, device))


class TorchBackend(Backend):
    def __init__(self, runtime: TorchRuntime) -> None:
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
                # On a GPU each operation left unfused would cost a launch.
                fused = runtime.compiled(formula) if runtime.on_gpu else formula
                return case(runtime.replayed(partial(fused, torch, *map(runtime.put, arrays))))
            engine = TorchEngine(inputs.weights, inputs.task, benchmark.tuned, runtime)
            if benchmark.operation is Operation.FORWARD:
                return case(engine.forward_loop)
            if benchmark.operation is Operation.NETWORK_RESIDUAL:
                return case(engine.residual_loop)
            x = runtime.put(inputs.x)

            def targets() -> Tensor:
                return formulas.displacement(torch, formulas.wave_number(inputs.wave).tolist(), x)

            steps = engine.step_loop(None if benchmark.cached else targets)
            return case(lambda iterations: steps(iterations * benchmark.steps), reset=engine.reset)

    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        def upload(array: Array) -> Tensor:
            return torch.from_numpy(array).to(self._runtime.device)

        if not self._runtime.on_gpu:
            return None
        with self._runtime.setting():
            return transfer_seconds(benchmark, inputs, upload, torch.Tensor.cpu)
