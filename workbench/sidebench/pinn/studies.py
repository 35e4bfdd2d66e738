"""The timings that take one click."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sidebench.measure.machine import usable_processors
from sidebench.pinn.plan import SCORED, SCORED_POINTS, Plan, pattern_for
from sidebench_kernels.backends import why_untimeable
from sidebench_kernels.suite import tuned_row


class Study(NamedTuple):
    title: str
    plan: Callable[[], Plan]
    wanted: tuple[str, ...] = ()  # back ends that it would use, and that may be missing


def score_plan(parts: Iterable[str] = SCORED) -> Plan:
    """Some or all of the score, on the CPU and on a GPU if there is one."""
    return Plan(backends=_usable("cpu", "cuda"), score=True, pattern=_pattern(parts))


def describe_wait(plan: Plan) -> str:
    seconds = plan.estimate()
    if seconds >= 90:
        wait = f"{seconds / 60:.0f} minutes"
    else:
        wait = f"{seconds if seconds < 8 else 5 * round(seconds / 5):.0f} seconds"
    if set(plan.backends) == {"numpy"}:
        return f"Takes about {wait}."
    return f"Takes about {wait}, and longer the first time, to compile."


def thread_sweep() -> tuple[int, ...]:
    """1, 2, 4… and all."""
    most = len(usable_processors())
    return (*(2**power for power in range((most - 1).bit_length())), most)


def _pattern(parts: Iterable[str]) -> str:
    return pattern_for(tuned_row(SCORED[part], SCORED_POINTS).family for part in parts)


def _usable(*backends: str) -> tuple[str, ...]:
    return tuple(name for name in backends if not why_untimeable(name))


STUDIES = [
    Study("Scaling over threads", lambda: Plan(score=True, threads=thread_sweep())),
    Study(
        "CPU against GPU",
        lambda: Plan(backends=("cpu", "cuda"), pattern=_pattern(SCORED), quick=True),
        wanted=("cuda",),
    ),
    Study(
        "Plain, tuned, NumPy, JAX, PyTorch",
        lambda: Plan(backends=_usable("cpu", "numpy", "jax", "torch"), score=True, with_plain=True),
        wanted=("jax", "torch"),
    ),
]
