"""The Numba back end for the CPU."""

from importlib import import_module

import numpy as np

from sidebench_kernels.cpu.cases import case_for
from sidebench_kernels.cpu.instruction_set import CHOSEN, NATIVE
from sidebench_kernels.cpu.peak import peak_flops
from sidebench_kernels.cpu.plain import PlainEngine
from sidebench_kernels.cpu.team import Team
from sidebench_kernels.cpu.tuned import TunedEngine
from sidebench_kernels.engine import Backend, Case, Engine
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import OUTPUTS, Weights
from sidebench_kernels.problem import Task
from sidebench_kernels.suite import Benchmark, Inputs

_LIBRARIES = {"Numba": "numba", "llvmlite": "llvmlite", "NumPy": "numpy"}


class CpuBackend(Backend):
    def __init__(self, threads: int | None) -> None:
        self._team = Team(threads)

    def describe(self) -> dict[str, str]:
        team = self._team
        return {
            "Instruction set": NATIVE.name if CHOSEN == NATIVE else f"{CHOSEN.name} blocks on {NATIVE.name}",
            "Threads": f"automatic, up to {team.size}" if team.automatic else str(team.size),
        } | {name: import_module(module).__version__ for name, module in _LIBRARIES.items()}

    def engine(self, weights: Weights, task: Task, tuned: bool = True) -> Engine:
        points = np.size(task.s)
        shapes = [np.shape(array) for array in (task.s, task.y, task.point_weights)]
        if not points or shapes != [(points,), (points, OUTPUTS), (points,)]:  # the kernels check no bounds
            raise InputError(
                f"a task needs at least one point, with two targets and a weight each, not {shapes}"
            )
        return TunedEngine(weights, task, self._team) if tuned else PlainEngine(weights, task)

    def case(self, benchmark: Benchmark, inputs: Inputs) -> Case:
        return case_for(benchmark, inputs, self._team)

    def peak_flops(self) -> float:
        return peak_flops(self._team.size)


def open_backend(threads: int | None, device: int | None) -> Backend:
    return CpuBackend(threads)
