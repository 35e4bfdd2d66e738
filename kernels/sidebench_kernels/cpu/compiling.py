"""How kernels are compiled: the vector width and block shape for this processor, and the decorators."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import binding
from numba import config, extending, njit

from sidebench_kernels.caching import enable_caching, fingerprint
from sidebench_kernels.errors import BackendError

OVERRIDE = "SIDEBENCH_INSTRUCTION_SET"


@dataclass(frozen=True)
class InstructionSet:
    """A product keeps rows × vectors sums in registers, beside one row of its right factor."""

    name: str
    lanes: int
    rows: int  # a multiple of 6: whole points of three streams, in pairs
    vectors: int
    steps: int = 4  # of the product per pass of its loop


AVX2 = InstructionSet("AVX2", lanes=8, rows=6, vectors=2)
# 6 × 4 would fill the 32 registers too, but pad every layer to 64 neurons.
AVX512 = InstructionSet("AVX-512", lanes=16, rows=12, vectors=2)
NEON = InstructionSet("NEON", lanes=4, rows=6, vectors=4, steps=1)  # with more, LLVM spills sums
PORTABLE = InstructionSet("portable", lanes=4, rows=6, vectors=2)
INSTRUCTION_SETS = {each.name: each for each in (AVX2, AVX512, NEON, PORTABLE)}


def best_for(triple: str, features: str) -> InstructionSet:
    """From LLVM's names for a target and its features, such as "+avx2,-avx512f"."""
    present = set(features.split(","))
    if triple.startswith(("aarch64", "arm64")):
        return NEON
    if "+avx512f" in present:
        return AVX512
    return AVX2 if {"+avx2", "+fma"} <= present else PORTABLE


def _features() -> str:
    if config.CPU_FEATURES is not None:
        return str(config.CPU_FEATURES)
    try:
        return str(binding.get_host_cpu_features().flatten()) if config.ENABLE_AVX else ""
    except RuntimeError:  # LLVM cannot list them on every system
        return ""


def _chosen() -> InstructionSet:
    name = os.environ.get(OVERRIDE) or NATIVE.name
    if name not in INSTRUCTION_SETS:
        raise BackendError(f"{OVERRIDE} must be one of {', '.join(INSTRUCTION_SETS)}, not {name!r}")
    return INSTRUCTION_SETS[name]


TRIPLE: str = binding.get_process_triple()
FEATURES = _features()
NATIVE = best_for(TRIPLE, FEATURES)
CHOSEN = _chosen()  # any shape runs anywhere: LLVM splits vectors that are too wide

LANES, ROWS, VECTORS, STEPS = CHOSEN.lanes, CHOSEN.rows, CHOSEN.vectors, CHOSEN.steps
COLUMNS = LANES * VECTORS
FEWEST_ROWS = 4 if ROWS % 4 == 0 else ROWS  # of a block for the rows left over; eight sums keep the FMAs busy


Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets LLVM vectorise sums. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz"}
# Without its runtime, Numba refuses to compile an allocation.
_NO_ALLOCATION = {"_nrt": False}
_INTERNAL = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


_FINGERPRINT = fingerprint(Path(__file__).parent, CHOSEN, config.CPU_NAME, FEATURES)


def _compiled(function: Function, cached: bool, **options: object) -> Function:
    function.__qualname__ += f"_{_FINGERPRINT}"  # names its cache files and its symbol
    dispatcher = njit(function, nogil=True, error_model="numpy", **options)
    if cached:
        enable_caching(dispatcher)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Called from Python; cannot allocate."""
    return _compiled(function, True, **_NO_ALLOCATION)


def routine(function: Function) -> Function:
    """Called from kernels only."""
    return _compiled(function, False, **_NO_ALLOCATION, **_INTERNAL)


def cached_routine(function: Function) -> Function:
    """A routine so large that it pays to compile it on another core."""
    return _compiled(function, True, **_NO_ALLOCATION, **_INTERNAL)


def inlined(function: Function) -> Function:
    """A routine whose arguments and results stay in registers."""
    return _compiled(function, False, forceinline=True, **_NO_ALLOCATION, **_INTERNAL)


def plain(function: Function) -> Function:
    """Ordinary Numba, free to allocate."""
    return _compiled(function, True, fastmath=_REORDER)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Emits LLVM instructions in place. Constant arguments arrive as literal types."""
    return cast(Callable[..., Any], extending.intrinsic(prefer_literal=True)(definition))
