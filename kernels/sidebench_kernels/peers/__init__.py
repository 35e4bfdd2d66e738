"""The same network in NumPy, PyTorch and JAX, and how their work is timed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from sidebench_kernels.problem import Array

Loop = Callable[[int], Any]  # does some work that many times, and returns the last result


def repeated(work: Callable[[], Any]) -> Loop:
    def loop(iterations: int) -> Any:
        result = None
        for _ in range(iterations):
            result = work()
        return result

    return loop


@dataclass
class PeerCase:
    loop: Loop
    setting: Callable[[], AbstractContextManager[Any]]  # threads, precision, translation of errors
    reset: Callable[[], None] = lambda: None
    wait: Callable[[Any], Any] = lambda result: None  # until that result exists
    fetch: Callable[[Any], Array] = np.array
    result: Any = None

    def run(self, iterations: int) -> float:
        with self.setting():
            self.wait(self.result)
            start = perf_counter()
            self.result = self.loop(iterations)
            self.wait(self.result)
            return perf_counter() - start

    def output(self) -> Array:
        return self.fetch(self.result)
