"""Back ends in processes of their own, sampled in turn. Needs nothing beyond what the back end does.

Run as a script, it is such a process: it reads pickled calls, and writes their results.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

CHECKOUT = Path(__file__).resolve().parents[1]
OPERATIONS = {"step": "TRAINING", "forward": "FORWARD", "residual": "NETWORK_RESIDUAL"}
PEERS = {"jax": "JAX", "torch": "PyTorch"}

_MOST_STEPS = 96  # from the initial weights, so that training does not drift into another workload
_BATCH = 16  # as a GPU queues them

Table = Iterator[Iterable[str]]  # its head, then its rows


class Work(NamedTuple):
    """A tuned row of the suite, for the default network."""

    name: str
    points: int


class ContestantError(Exception):
    pass


class Contestant:
    """`ask` calls a method of `Session`. `threads` of None is the back end's own choice."""

    def __init__(
        self, backend: str, threads: int | None = None, gpu: int | None = None, checkout: Path = CHECKOUT
    ) -> None:
        path = os.pathsep.join(filter(None, [str(checkout / "kernels"), os.environ.get("PYTHONPATH")]))
        command, environment = [sys.executable, __file__], os.environ | {"PYTHONPATH": path}
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self._send((backend, threads, gpu))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _send(self, message: object) -> None:
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()

    def ask(self, method: str, *arguments: object) -> Any:
        try:
            self._send((method, arguments))
            failure, result = pickle.load(self._process.stdout)
        except (EOFError, OSError) as error:
            raise ContestantError("its process crashed, or was stopped for lack of time") from error
        if failure:
            raise ContestantError(failure)
        return result


def interleaved(tasks: Sequence[Callable[[], float]], rounds: int, pause: float = 0) -> list[list[float]]:
    """Each task's results. They take turns at going first; a pause lets the last one's threads sleep."""
    results: list[list[float]] = [[] for _ in tasks]
    for turn in range(rounds * len(tasks)):
        index = (turn + turn // len(tasks)) % len(tasks)
        time.sleep(pause)
        results[index].append(tasks[index]())
    return results


def markdown(table: Table) -> Iterator[str]:
    for index, cells in enumerate(map(list, table)):
        yield f"| {' | '.join(cells)} |"
        if index == 0:
            yield "|---" * len(cells) + "|"


class Session:
    """The inside of a contestant's process. It uses only what the released kernels have too."""

    def __init__(self, backend: str, threads: int | None, gpu: int | None) -> None:
        if threads == 1 and hasattr(os, "sched_setaffinity"):  # whatever thread pools its library creates
            os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        from sidebench_kernels import backends, check, network, suite

        self._suite, self._check, self._shape = suite, check, network.Shape()
        self._backend = backends.open_backend(backend, threads, gpu)
        self._cases: dict[Work, tuple[Any, float]] = {}

    def describe(self) -> dict[str, str]:
        return self._backend.describe()

    def peak_flops(self) -> float:
        return self._backend.peak_flops()

    def flops(self, work: Work) -> int:
        return self._row(work).flops(self._shape)

    def check(self, work: Work) -> None:
        self._check.check_case(self._backend, self._row(work), self._shape)

    def prepare(self, work: Work) -> Any:
        """Compiles and warms it up. Returns the output of two iterations."""
        row = self._row(work)
        case = self._backend.case(row, self._suite.Inputs.of(row, self._shape))
        self._cases[work] = case, min(case.run(1) for _ in range(3))
        case.reset()
        case.run(2)
        return case.output()

    def sample(self, work: Work, seconds: float) -> float:
        """Seconds per iteration, over about that long."""
        case, estimate = self._cases[work]
        iterations = max(1, round(seconds / estimate))
        if work.name == "step":
            iterations = min(iterations, _MOST_STEPS)
        if iterations > _BATCH:
            iterations -= iterations % _BATCH
        if iterations > 1:
            case.run(1)  # wakes its threads and refills the caches
        case.reset()
        return case.run(iterations) / iterations

    def transfer_seconds(self, work: Work) -> float:
        row = self._row(work)
        return self._backend.transfer_seconds(row, self._suite.Inputs.of(row, self._shape))

    def _row(self, work: Work) -> Any:
        rows = self._suite.benchmarks([work.points])
        tuned = (row for row in rows if row.tuned and row.cached and row.steps == 1)
        return next(row for row in tuned if row.operation.name == OPERATIONS[work.name])


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the answers
    arguments = pickle.load(sys.stdin.buffer)
    session = cache(lambda: Session(*arguments))
    while sys.stdin.buffer.peek():
        method, values = pickle.load(sys.stdin.buffer)
        try:
            answer = None, getattr(session(), method)(*values)
        except Exception as error:  # one back end's failure must not end the others' timing
            answer = str(error).strip() or type(error).__name__, None
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
