"""What the kernels are written in: Numba's CUDA, and a few operations that its simulator lacks."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import cuda

from sidebench_kernels.caching import enable_caching, fingerprint
from sidebench_kernels.cuda.driver import simulated

__all__ = ["cuda"]

Floats: TypeAlias = Any  # a flat float32 array in global, shared or local memory
Float: TypeAlias = Any  # a float32: a bare Python number would bring in double precision
Quad: TypeAlias = tuple[Float, Float, Float, Float]
Kernel: TypeAlias = Any
Step: TypeAlias = Callable[[Any, Any, int], Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

# numba-cuda registers this old name for vstack when it first compiles, and NumPy 2.5 removed it.
vars(np).setdefault("row_stack", np.vstack)

SIMULATED = simulated()
ZERO, ONE, TWO, PI = (np.float32(number) for number in (0, 1, 2, math.pi))
FIRST: Any = np.int64(0)  # for a literal 0, Numba would compile each function a second time
PER_PI = np.float32(1 / math.pi)
_VECTOR = ir.VectorType(ir.FloatType(), 4)
_ALIGNMENT = 16
_MOST_THREADS = 1024


def device_function(function: _Function) -> _Function:
    """Always inlined, so that a constant argument such as a layout shapes its loops.

    The simulator calls it as it is, so only one in a kernel's own module may use `cuda`.
    """
    return function if SIMULATED else cuda.jit(device=True, forceinline=True)(function)


def kernel(function: Callable[..., None], bounds: tuple[int, int] | None = None) -> Kernel:
    """`bounds` are a block's threads and the blocks that a multiprocessor must have registers for."""
    if SIMULATED:
        return cuda.jit(function)
    # Each variant gets cache files of its own, so that processes can compile side by side.
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    function.__qualname__ = f"v{fingerprint(Path(__file__).parent, bounds, constants)}.{function.__name__}"
    # Without link-time optimisation, what runs is the PTX that the tests assemble.
    dispatcher = cuda.jit(launch_bounds=bounds, lto=False)(function)
    enable_caching(dispatcher)
    return dispatcher


@cache
def unrolled(step: Step, count: int) -> Step:
    """A device function that does `value = step(context, value, first + i)` for each i below `count`.

    Numba has no pragma for this, and NVVM's own choice differs between cards. An array that a rolled loop
    indexes falls out of the registers.
    """
    if count == 1:
        return step
    half = count // 2
    lower, upper = unrolled(step, half), unrolled(step, count - half)

    @device_function
    def both(context: Any, value: Any, first: int) -> Any:
        return upper(context, lower(context, value, first), first + half)

    return both


@device_function
def add_scaled(total: Quad, factor: Float, a: Quad) -> Quad:
    return (
        total[0] + factor * a[0],
        total[1] + factor * a[1],
        total[2] + factor * a[2],
        total[3] + factor * a[3],
    )


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]], inbounds=True), _VECTOR.as_pointer())


def _load4(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, arguments), align=_ALIGNMENT)
        values = [builder.extract_element(vector, cgutils.int32_t(lane)) for lane in range(4)]
        return context.make_tuple(builder, types.UniTuple(types.float32, 4), values)

    return (
        (types.UniTuple(types.float32, 4)(array, types.int64), generate)
        if array.dtype == types.float32
        else None
    )


def _store4(typing: Any, array: Any, index: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
        builder.store(vector, _address(context, builder, signature, arguments), align=_ALIGNMENT)
        return context.get_dummy_value()

    return (
        (types.none(array, types.int64, types.UniTuple(types.float32, 4)), generate)
        if array.dtype == types.float32
        else None
    )


def _instruction(name: str) -> Any:
    def typed(typing: Any, x: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            function = ir.FunctionType(ir.FloatType(), [ir.FloatType()])
            return builder.asm(function, f"{name} $0, $1;", "=f,f", arguments, side_effect=False)

        return types.float32(types.float32), generate

    return intrinsic(typed)


def _afresh(typing: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(cgutils.int32_t, [cgutils.int32_t])
        copy = builder.asm(function, "mov.u32 $0, $1;", "=r,r", arguments, side_effect=True)
        return builder.and_(copy, cgutils.int32_t(_MOST_THREADS - 1))  # says that it is not negative

    return types.int32(types.int32), generate


if SIMULATED:

    def afresh(thread: int) -> int:
        """The same index, which the compiler takes for a new one.

        It would else work out every address before a loop, and spill registers to keep them all.
        """
        return thread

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
    from numba.cuda import cgutils, libdevice, types
    from numba.cuda.extending import intrinsic

    afresh, load4, store4 = intrinsic(_afresh), intrinsic(_load4), intrinsic(_store4)
    sin_cos_pi = libdevice.sincospif
    quick_exp2, quick_reciprocal = _instruction("ex2.approx.ftz.f32"), _instruction("rcp.approx.ftz.f32")
