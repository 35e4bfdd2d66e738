"""What the kernels are written in: Numba's CUDA, and a few operations that its simulator lacks."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba import cuda

from sidebench_kernels.cuda.driver import simulated

__all__ = [
    "cuda",
    "device_function",
    "kernel",
    "load4",
    "quick_exp2",
    "quick_reciprocal",
    "sin_cos_pi",
    "store4",
]

Floats: TypeAlias = Any  # a flat float32 array in global, shared or local memory
Float: TypeAlias = Any  # a float32: a bare Python number would bring in double precision
Quad: TypeAlias = tuple[Float, Float, Float, Float]
Kernel: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])

SIMULATED = simulated()
ZERO, ONE, TWO, PI = (np.float32(number) for number in (0, 1, 2, math.pi))
PER_PI = np.float32(1 / math.pi)


def device_function(function: _Function) -> _Function:
    """Always inlined, so that a constant argument such as a layout shapes its loops.

    The simulator calls it as it is, so only one in a kernel's own module may use `cuda`.
    """
    return function if SIMULATED else cuda.jit(device=True, forceinline=True)(function)


def kernel(function: Callable[..., None], bounds: tuple[int, int] | None = None) -> Kernel:
    """`bounds` are a block's threads and the blocks that a multiprocessor must have registers for."""
    # Without link-time optimisation, what runs is the PTX that the tests assemble.
    return cuda.jit(function) if SIMULATED else cuda.jit(launch_bounds=bounds, lto=False)(function)


if SIMULATED:

    def load4(array: Floats, index: int) -> Quad:
        """Four floats in one instruction."""
        _require_aligned(index)
        return array[index], array[index + 1], array[index + 2], array[index + 3]

    def store4(array: Floats, index: int, quad: Quad) -> None:
        _require_aligned(index)
        array[index], array[index + 1], array[index + 2], array[index + 3] = quad

    def _require_aligned(index: int) -> None:
        if index % 4 or index < 0:
            raise IndexError(f"four floats cannot start at index {index}")

    def sin_cos_pi(x: Float) -> tuple[Float, Float]:
        """Of π·x, whose range reduction is exact and needs no double precision."""
        angle = math.pi * np.float64(x)
        return np.float32(np.sin(angle)), np.float32(np.cos(angle))

    def quick_exp2(x: Float) -> Float:
        with np.errstate(over="ignore"):
            return np.exp2(x)

    def quick_reciprocal(x: Float) -> Float:
        return ONE / x

else:
    from sidebench_kernels.cuda.instructions import load4, quick_exp2, quick_reciprocal, sin_cos_pi, store4
