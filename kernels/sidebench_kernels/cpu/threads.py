"""Runs a kernel on several threads, which share out the work inside the compiled loop without barriers.

An iteration has two phases: some *chunks* of points, and then some *parts* of the update. Each such piece
can be claimed once all earlier phases are done. A thread takes its own pieces first, whose data are still in
its cache, and then any that are left. So one that is late or absent holds nobody up, and no result depends
on who computed it.
"""

import ctypes
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numpy.typing import NDArray

from sidebench_kernels.cpu.blocks import address
from sidebench_kernels.cpu.compiling import TRIPLE, inlined, intrinsic, routine
from sidebench_kernels.errors import BackendError

# One counter says how many pieces are done. Then each piece has one for the times that it was claimed.
_SPACING = 16  # keeps them on cache lines of their own
_DONE, _CLAIMS = _SPACING, 2 * _SPACING
_SPINS = 200  # some microseconds

# Python regains control after this much work per thread: for Ctrl-C, and to reconsider the threads.
_CALL_FLOPS = 2_000_000_000
_PROBE_FLOPS = 30_000_000
# So long an iteration outlasts any wait for the scheduler, and helpers always pay.
_LONG_FLOPS = 2_000_000_000

_current_core = getattr(ctypes.PyDLL(None), "sched_getcpu", None) if sys.platform == "linux" else None


@intrinsic
def read_counter(_: Any, counters: Any, index: Any) -> Any:
    """Whatever a thread wrote before it advanced the counter is visible afterwards."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, signature, args), "acquire", 8)

    return types.int64(counters, types.intp), generate


@intrinsic
def advance_counter(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.atomic_rmw("add", address(context, builder, signature, args), ir.IntType(64)(1), "acq_rel")

    return types.void(counters, types.intp), generate


@intrinsic
def advance_counter_from(_: Any, counters: Any, index: Any, expected: Any) -> Any:
    """False if another thread got there first."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter, following = address(context, builder, signature, args), builder.add(args[2], args[2].type(1))
        return builder.extract_value(builder.cmpxchg(counter, args[2], following, "acq_rel", "acquire"), 1)

    return types.boolean(counters, types.intp, types.int64), generate


def _call_function(builder: Any, name: str, result: Any) -> None:
    builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, []), name), [])


@intrinsic
def pause(_: Any) -> Any:
    """Leaves a waiting thread's share of the core to its hyper-thread."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if TRIPLE.startswith("x86_64"):
            _call_function(builder, "llvm.x86.sse2.pause", ir.VoidType())

    return types.void(), generate


@intrinsic
def yield_core(_: Any) -> Any:
    """Lets another thread that is waiting for this core run."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _call_function(builder, "SwitchToThread" if "windows" in TRIPLE else "sched_yield", cgutils.int32_t)

    return types.void(), generate


class Tickets(NamedTuple):
    """The work of one call. Counters never go back, so a thread that arrives late finds nothing to do."""

    counters: NDArray[np.int64]
    last: int  # the count of pieces done at which the call ends
    chunks: int
    parts: int
    members: int
    earlier_iterations: int  # of earlier runs, which the counters include


@routine
def next_piece(tickets: Tickets, member: int) -> tuple[int, int]:
    """Claims an iteration and a piece of it. The piece is −1 when none is left.

    Member 0 is the caller, and sees that only when all are done.
    """
    pieces = tickets.chunks + tickets.parts
    while True:
        done = read_counter(tickets.counters, _DONE)
        if done >= tickets.last:
            return 0, -1
        iteration, place = divmod(done, pieces)
        start, stop = (0, tickets.chunks) if place < tickets.chunks else (tickets.chunks, pieces)
        for owner in range(member, member + tickets.members):
            for piece in range(start + owner % tickets.members, stop, tickets.members):
                if _claim(tickets, piece, iteration):
                    return iteration - tickets.earlier_iterations, piece
        end = iteration * pieces + stop
        if member and end == tickets.last:
            return 0, -1
        _wait_for(tickets, end)


@inlined
def _claim(tickets: Tickets, piece: int, iteration: int) -> bool:
    place = _CLAIMS + piece * _SPACING
    if read_counter(tickets.counters, place) != iteration:  # reading disturbs other cores less than trying
        return False
    return bool(advance_counter_from(tickets.counters, place, iteration))


@inlined
def finish_piece(tickets: Tickets) -> None:
    advance_counter(tickets.counters, _DONE)


@inlined
def _wait_for(tickets: Tickets, done: int) -> None:
    spins = 0
    while read_counter(tickets.counters, _DONE) < done:
        spins += 1
        if spins < _SPINS:
            pause()
        else:
            yield_core()  # the thread we wait for may be queued on this very core


class CorePlacement:
    """Keeps helper threads off the calling thread's core.

    In a virtual machine Linux takes a halted core for a busy one. It then wakes a helper beside the caller,
    and needs milliseconds to part them: longer than a small step lasts.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._helpers: list[int] = []
        self._arranged_for: tuple[int, int] | None = None

    def register(self) -> None:
        """Each helper calls this as it starts."""
        self._helpers.append(threading.get_native_id())

    def keep_apart(self) -> None:
        """Costs a system call per helper only when the caller has moved."""
        if sys.platform != "linux" or _current_core is None:
            return
        core, helpers = _current_core(), self._helpers.copy()
        if self._arranged_for == (core, len(helpers)):
            return
        self._arranged_for = core, len(helpers)
        cores = os.sched_getaffinity(0)
        with suppress(OSError):  # a sandbox may forbid it, which costs only speed
            for helper in helpers:
                os.sched_setaffinity(helper, cores - {core} if self._threads <= len(cores) else cores)


class ThreadTeam:
    """The calling thread and its helpers, which sleep between calls."""

    def __init__(self, threads: int | None) -> None:
        self.automatic = threads is None
        self.size: int = threads or config.NUMBA_NUM_THREADS
        self.placement = CorePlacement(self.size)
        self.helpers = ThreadPoolExecutor(max(1, self.size - 1), "sidebench-kernel", self.placement.register)


class HelperBudget:
    """Keeps account of the time that helpers save, and works alone while they are in debt.

    On a busy machine a helper can lose its core in the middle of a chunk. Working alone pays the debt off
    slowly, which bounds the loss at `_TOLERATED` of the time.
    """

    _TOLERATED = 0.02
    # In seconds. Credit lets a rare stall pass, such as a window's redraw; the limit on debt forgives a
    # machine that was suspended.
    _CREDIT, _MOST_DEBT = 0.025, 0.05
    _FIRST_PROBES = 2  # the first finds cold caches
    _PROBE_SHARE = 0.01  # of the time goes to measuring work alone

    def __init__(self, probe_length: int) -> None:
        self._probe_length = probe_length  # iterations enough to hide the cost of a call
        self._alone = math.inf  # the best seconds per iteration without helpers
        self._balance = self._CREDIT
        self._probes = 0
        self._since_probe = 0.0

    def plan(self, iterations: int) -> tuple[int, bool]:
        """How many of them to run next, and whether with helpers."""
        probe = min(iterations, self._probe_length)
        if self._probes < self._FIRST_PROBES or self._PROBE_SHARE * self._since_probe > probe * self._alone:
            return probe, False
        return iterations, self._balance >= 0

    def record(self, iterations: int, helped: bool, seconds: float) -> None:
        if helped:
            self._balance += iterations * self._alone - seconds
            self._since_probe += seconds
        else:
            self._alone = min(self._alone, seconds / iterations)
            self._balance += self._TOLERATED * iterations * self._alone
            self._probes += 1
            self._since_probe = 0.0
        self._balance = min(max(self._balance, -self._MOST_DEBT), self._CREDIT)


class SharedKernel:
    """Repeats `kernel(tickets, member, *arguments)`, whose iterations each cost `flops`."""

    def __init__(
        self, team: ThreadTeam, kernel: Callable[..., None], chunks: int, parts: int, flops: int
    ) -> None:
        self._team, self._kernel, self._chunks, self._parts = team, kernel, chunks, parts
        self._members = min(team.size, chunks) if team.automatic else team.size
        self._call_length = max(1, _CALL_FLOPS * self._members // flops)
        may_not_pay = team.automatic and self._members > 1 and flops < _LONG_FLOPS
        self._budget = HelperBudget(max(1, _PROBE_FLOPS // flops)) if may_not_pay else None
        self._counters = np.zeros(_CLAIMS + (chunks + parts) * _SPACING, np.int64)
        self._compiled = False

    def run(self, iterations: int, *arguments: object) -> None:
        """Compiles even for no iterations."""
        if not self._compiled:  # alone, so that Ctrl-C meanwhile leaves no helper at work
            self._kernel(self._tickets(0, 0, 1), 0, *arguments)
            self._compiled = True
        done = 0
        while done < iterations:
            count, helped = min(iterations - done, self._call_length), True
            if self._budget:
                count, helped = self._budget.plan(count)
            start = time.perf_counter()
            self._work(self._tickets(done, count, self._members if helped else 1), arguments)
            if self._budget:
                self._budget.record(count, helped, time.perf_counter() - start)
            done += count

    def _tickets(self, done: int, count: int, members: int) -> Tickets:
        pieces = self._chunks + self._parts
        total = int(self._counters[_DONE]) // pieces
        last = (total + count) * pieces
        return Tickets(self._counters, last, self._chunks, self._parts, members, total - done)

    def _work(self, tickets: Tickets, arguments: tuple[object, ...]) -> None:
        members = tickets.members
        try:
            if members > 1:
                self._team.placement.keep_apart()
            for member in range(1, members):
                self._team.helpers.submit(self._kernel, tickets, member, *arguments)
        except RuntimeError as error:
            raise BackendError(f"cannot run {members} threads: {error}") from error
        finally:  # a call that has begun must end before anything else touches the workspace
            self._kernel(tickets, 0, *arguments)
