"""Numba's on-disk cache, for the CPU and CUDA kernels alike, and filling it on several cores at once."""

import hashlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numba

_HELPER = "import pickle, sys; [job() for job in pickle.load(sys.stdin.buffer)]"


def fingerprint(folder: Path, *settings: object) -> str:
    """Of a back end's sources. Numba watches only a kernel's own file, not what it imports."""
    digest = hashlib.sha256(repr((sys.version, numba.__version__, settings)).encode())
    for source in sorted([*folder.glob("*.py"), *folder.parent.glob("network.py")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


def enable_caching(dispatcher: Any) -> None:
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher.enable_caching()


def awaits_caching(dispatcher: Any) -> bool:
    """Whether another process could save this one from compiling the kernel. Its name holds a fingerprint."""
    if dispatcher.overloads or not (folder := dispatcher.stats.cache_path):
        return False
    return not any(Path(folder).glob(f"*.{dispatcher.py_func.__qualname__}-*.nbi"))


def compile_in_parallel(jobs: Sequence[Callable[[], object]]) -> None:
    """Does the jobs, which compile cached kernels and can be pickled. Put the slowest first.

    Numba compiles under one lock, so only other processes can help. They go through the later jobs while
    this one begins with the first, and it then finds their work in the cache. It never waits for them, so
    one that fails costs nothing, and none is left to disturb a timing.
    """
    helpers = 0 if getattr(sys, "frozen", False) else min(len(jobs), numba.config.NUMBA_NUM_THREADS) - 1
    with ExitStack() as stack:
        for helper in range(helpers):
            with suppress(OSError):
                _start_helper(stack, jobs[1 + helper :: helpers][::-1])
        for job in jobs:
            job()


def _start_helper(stack: ExitStack, jobs: Sequence[Callable[[], object]]) -> None:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _HELPER],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=environment,
        bufsize=0,
    )
    stack.enter_context(process)
    stack.callback(process.kill)  # Numba writes its cache files atomically
    assert process.stdin
    pickle.dump(jobs, process.stdin)
