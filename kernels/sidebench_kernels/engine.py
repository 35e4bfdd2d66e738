"""What every back end implements."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Array, Task
from sidebench_kernels.suite import Benchmark, Inputs

_Result = TypeVar("_Result")

# On a GPU every back end queues this many iterations at once, so that the host's speed decides nothing.
BATCH = 16


@dataclass(frozen=True)
class Gradients:
    weights: Weights
    coefficient: Array  # with respect to its log magnitude and its phase
    losses: Array  # data, and physics times its weight; their sum is the loss


class Engine(Protocol):
    """A network, a task and Adam's state. Whatever it returns is the caller's to keep."""

    def forward(self) -> Array:
        """u at the task's points, (n, 2)."""

    def residual(self) -> Array:
        """r at the task's points, (n, 2)."""

    def gradients(self) -> Gradients: ...

    def train(self, rates: Array) -> Array:
        """One Adam step per rate. Returns the two losses before each step, (steps, 2)."""

    def weights(self) -> Weights: ...

    def coefficient(self) -> complex: ...

    def reset(self) -> None:
        """Back to the initial weights, coefficient and optimiser state."""


class Case(Protocol):
    """One benchmark, ready to be timed."""

    def run(self, iterations: int) -> float:
        """Does the work that many times, to completion, and returns the seconds it took."""

    def reset(self) -> None:
        """Undoes any training, so that each sample times the same work."""

    def output(self) -> Array:
        """The latest iteration's result, as `check.expected_output` defines it."""


class Backend(Protocol):
    """A back end derives from this, and need only write the first three methods."""

    def describe(self) -> dict[str, str]:
        """System fields for a run: device, instruction set, threads, library versions."""

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine: ...

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case | None:
        """None where it has no separate implementation of that row."""

    def compile(self, rows: Sequence[Benchmark], shape: Shape) -> None:
        """Compiles for these rows on all cores, where that saves time. Else each compiles when first run."""
        return

    def peak_flops(self) -> float | None:
        """The float32 FMA rate of the hardware it uses, measured now; None if it cannot tell."""
        return None

    def transfer_seconds(self, benchmark: Benchmark, inputs: Inputs) -> float | None:
        """The time to copy inputs to the device and results back; None where nothing is copied."""
        return None


def in_batches(once: Callable[[], _Result], batch: Callable[[], _Result], iterations: int) -> _Result | None:
    """Does that many iterations, BATCH at a time while it can. Returns the last call's result."""
    result = None
    for _ in range(iterations // BATCH):
        result = batch()
    for _ in range(iterations % BATCH):
        result = once()
    return result
