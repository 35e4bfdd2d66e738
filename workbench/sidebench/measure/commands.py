"""Runs a user's commands one at a time, and measures each run's wall time, CPU time and peak memory.

They run under a worker process, so that nothing of the caller's disturbs the clock, and killing the worker
ends all that they have started.
"""

import os
import select
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from sidebench.measure.child import Channel, Child, adopt_descendants
from sidebench.results.errors import SidebenchError
from sidebench.results.model import MAX_BYTES

_SHELL = "/bin/sh"
_TAIL_BYTES = 4096
_PIPE_BYTES = 2**20  # the most that a pipe can be made to hold
_LAUNCH_SECONDS = 30
_LONGEST_WAIT = 3600.0  # seconds; select refuses an enormous one
# Linux counts the memory of the process that forked a program in the program's peak, and ours is many times a
# small command's. So this small shell forks each run. The run kills the subshell above it, which makes it the
# worker's child, with a usage that the worker can wait for. Then it stays at a gate until the clock starts.
# A plain `&` would orphan it too, but leave the command deaf to SIGINT.
_LAUNCHER = """
while read -r sidebench_; do
    ( for sidebench_ in /proc/self/task/*; do :; done
      ( exec 6>&1 </dev/null >&4 2>&5 4>&- 5>&-; kill -KILL "${sidebench_##*/}"; %s )
      : )
    echo
done 2>/dev/null
"""
_GATE = (
    'for sidebench_ in /proc/self/task/*; do echo "${sidebench_##*/}" >&6; done; '  # its own process id
    "read -r sidebench_ <&3 || exit; exec 3<&- 6>&-"
)


class Execution(msgspec.Struct):
    """One run of a command."""

    status: int | None  # negative for a signal; None if it outlasted its time limit
    seconds: float
    cpu_seconds: float | None  # user and system, with those of the processes that it waited for
    peak_bytes: int | None  # resident, of the largest of those processes
    output: bytes  # standard output, if that was asked for
    tail: bytes  # the end of standard output and error


class _Request(msgspec.Struct, array_like=True):
    words: list[bytes]  # not text, as file names need not be valid Unicode
    time_limit: float
    keep_output: bool


@lru_cache
def split_command(command: str, shell: bool) -> Sequence[str]:
    """The program and its arguments. Windows takes the line whole."""
    if sys.platform == "win32":
        return [f'cmd /d /s /c "{command}"' if shell else command]
    try:
        return [_SHELL, "-c", command] if shell else shlex.split(command)
    except ValueError as error:
        raise SidebenchError(f"cannot split `{command}` into words: {str(error).lower()}") from error


def quote_word(word: str) -> str:
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


class CommandRunner:
    """Create it on the thread that uses it. After a run that outlasted its limit it can only be closed."""

    def __init__(self, folder: Path) -> None:
        environment = dict(os.environ)
        if getattr(sys, "frozen", False) and sys.platform == "linux":  # a bundle's libraries are ours alone
            environment["LD_LIBRARY_PATH"] = environment.pop("LD_LIBRARY_PATH_ORIG", "")
        variables = [(os.fsencode(name), os.fsencode(value)) for name, value in environment.items()]
        self._child = Child(
            f"{__name__}:job", (os.fsencode(folder), variables), [SidebenchError], adopts=True
        )
        self._replies = self._child.messages()
        self.kill, self.close = self._child.kill, self._child.close

    def run(self, words: Sequence[str], time_limit: float, keep_output: bool = False) -> Execution | None:
        """None once `kill` has been called. Raises SidebenchError or ProcessError if it cannot be run."""
        self._child.send(_Request([os.fsencode(word) for word in words], time_limit, keep_output))
        reply = next(self._replies, None)
        return None if reply is None else msgspec.convert(reply, Execution)


def job(setting: Any, channel: Channel) -> None:
    folder, variables = msgspec.convert(setting, tuple[bytes, list[tuple[bytes, bytes]]])
    try:
        os.chdir(os.fsdecode(folder))
    except OSError as error:
        raise SidebenchError(f"cannot run commands in {os.fsdecode(folder)}: {error.strerror}") from error
    os.environ.clear()
    os.environ.update((os.fsdecode(name), os.fsdecode(value)) for name, value in variables if name)
    run = _run_on_windows if sys.platform == "win32" else _PosixRunner().run
    while True:
        request = msgspec.convert(channel.commands.get(), _Request)
        try:
            channel.send(run(request))
        except OSError as error:
            raise SidebenchError(f"cannot run `{os.fsdecode(request.words[0])}`: {error.strerror}") from error


def _run_on_windows(request: _Request) -> Execution:
    started = time.perf_counter()
    process = subprocess.Popen(
        os.fsdecode(request.words[0]),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        output, errors = process.communicate(timeout=request.time_limit)
    except subprocess.TimeoutExpired:
        return Execution(None, request.time_limit, None, None, b"", b"")
    seconds, tail = time.perf_counter() - started, (output[-_TAIL_BYTES:] + errors)[-_TAIL_BYTES:]
    return Execution(process.returncode, seconds, None, None, output if request.keep_output else b"", tail)


class _PosixRunner:
    def __init__(self) -> None:
        own_view = os.path.realpath("/proc/self") == f"/proc/{os.getpid()}"
        self._through_launcher = adopt_descendants() and own_view
        self._launchers: dict[tuple[bytes, ...], _Launcher] = {}
        self._output, self._errors, self._alarm = _pipe(), _pipe(), _pipe()
        for end in (self._output[0], self._errors[0], *self._alarm):
            os.set_blocking(end, False)
        # A child's end wakes the same select that waits for its output.
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(self._alarm[1], warn_on_full_buffer=False)
        # A command that asks the terminal for a password fails, where it would stop us all for ever.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)

    def run(self, request: _Request) -> Execution:
        output, tail = bytearray(), bytearray()
        pipes = [self._output[0], self._errors[0], self._alarm[0]]

        def read(pipe: int) -> None:
            with suppress(BlockingIOError):
                chunk = os.read(pipe, _PIPE_BYTES)
                if pipe != self._alarm[0]:
                    tail[:] = (tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]
                if pipe == self._output[0] and request.keep_output and len(output) <= MAX_BYTES:
                    output.extend(chunk)

        pid, cpu_before, started = self._start(request.words)
        while (left := started + request.time_limit - time.perf_counter()) > 0:
            ready = select.select(pipes, [], [], min(left, _LONGEST_WAIT))[0]
            for pipe in ready:
                read(pipe)
            if self._alarm[0] in ready and (ending := self._reap(pid)):
                seconds, (status, usage) = time.perf_counter() - started, ending
                if launcher := self._launchers.get(tuple(request.words)):
                    launcher.prepare()  # while this run is being reported
                for pipe in pipes:
                    read(pipe)
                cpu_seconds = max(usage.ru_utime + usage.ru_stime - cpu_before, 0)
                peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
                is_own = self._through_launcher or sys.platform == "darwin"
                return Execution(
                    status, seconds, cpu_seconds, peak if is_own else None, bytes(output), bytes(tail)
                )
        return Execution(None, request.time_limit, None, None, b"", bytes(tail))

    def _reap(self, pid: int) -> tuple[int, Any] | None:
        """Its status and usage, if it has ended. Adopted orphans are cleared away meanwhile."""
        while (ended := os.wait4(-1, os.WNOHANG))[0]:
            if ended[0] == pid:
                return os.waitstatus_to_exitcode(ended[1]), ended[2]
        return None

    def _start(self, words: list[bytes]) -> tuple[int, float, float]:
        """The process, the CPU time that it took to get ready, and the time at which the command began."""
        if not self._through_launcher:
            started = time.perf_counter()
            return _spawn(words, {1: self._output[1], 2: self._errors[1]}), 0.0, started
        launcher = self._launchers.get(tuple(words))
        if launcher is None:
            launcher = self._launchers[tuple(words)] = _Launcher(words, self._output[1], self._errors[1])
        for each in self._launchers.values():
            each.wait_until_ready()  # or its work would disturb this run
        return launcher.release()


class _Launcher:
    """Keeps the next run of one command waiting at its gate."""

    def __init__(self, words: list[bytes], output: int, errors: int) -> None:
        if words[:-1] == [_SHELL.encode(), b"-c"]:  # then the shell can start before the clock does
            start, words = 'exec "$@"', [*words[:2], _GATE.encode() + b"\n" + words[2]]
        else:
            start = f'{_GATE}; exec "$@"'
        (requests, self._requests), (self._replies, replies), (gate, self._gate) = _pipe(), _pipe(), _pipe()
        script = (_LAUNCHER % start).encode()
        _spawn(
            [_SHELL.encode(), b"-c", script, b"sh", *words],
            {0: requests, 1: replies, 3: gate, 4: output, 5: errors},
        )
        for end in (requests, replies, gate):
            os.close(end)
        self._reply = b""
        self.prepare()

    def prepare(self) -> None:
        self._reply = b""
        os.write(self._requests, b"\n")

    def wait_until_ready(self) -> None:
        while self._reply.count(b"\n") < 2:  # the run's id, and the launcher's word that it is orphaned
            ready = select.select([self._replies], [], [], _LAUNCH_SECONDS)[0]
            if not (ready and (chunk := os.read(self._replies, 64))):
                raise OSError(0, "the shell that starts it no longer answers")
            self._reply += chunk

    def release(self) -> tuple[int, float, float]:
        pid = int(self._reply)
        cpu_before = time.clock_gettime(~pid << 3 | 2)  # Linux's id of that process's CPU clock
        started = time.perf_counter()
        os.write(self._gate, b"\n")
        return pid, cpu_before, started


def _pipe() -> tuple[int, int]:
    """Its ends are numbered above those that a child is given, so that handing one over replaces no other."""
    import fcntl

    ends = os.pipe()
    reading, writing = (fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in ends)
    for end in ends:
        os.close(end)
    return reading, writing


def _spawn(words: list[bytes], ends: dict[int, int]) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in ends.items()]
    usual = [signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT]  # Python ignores the first two
    return os.posix_spawnp(words[0], words, os.environ, file_actions=actions, setsigdef=usual)
