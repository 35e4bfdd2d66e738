"""Runs a job in a fresh process, which can be killed at once and never outlives its parent.

Both directions carry one JSON value a line. The parent's first line is the request, and its later ones are
commands. The child's lines are messages, closed by one that says how the job ended.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

import msgspec
import psutil

_MARK = b"\x1e"  # opens each of our lines, so that whatever a site script prints at start-up is skipped
_KEPT_LINES = 4
_CONSOLE_TWINS = {"pythonw.exe": "python.exe", "sidebenchw.exe": "sidebench.exe"}
_GRACE_SECONDS = 5
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


class ProcessError(Exception):
    """A child process could not be started, or ended before its job did."""


class Channel:
    """A job's line to its parent."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.commands: Queue[Any] = Queue()

    def send(self, message: object) -> None:
        """Takes whatever msgspec encodes. NaN and infinity arrive as None."""
        self.write("message", message)

    def write(self, kind: str, content: object) -> None:
        self._stream.write(_MARK + msgspec.json.encode([kind, content]) + b"\n")
        self._stream.flush()


class Child:
    """Starts `job`, a "module:function" that is called with the request and a Channel.

    An exception of the job is raised again here: as itself if it is one of `expected`, or else as a bug.
    Create it on a thread that outlives the job: Linux ends the child when that thread ends.
    The child has its own working directory, so paths in the request must be absolute.
    """

    def __init__(
        self, job: str, request: object, expected: Sequence[type[Exception]] = (), adopts: bool = False
    ) -> None:
        """`adopts` says that the job calls `adopt_descendants`."""
        self._ends_itself = adopts and sys.platform == "linux"
        self._expected = expected
        self._killed = False
        self._last_words: deque[bytes] = deque(maxlen=_KEPT_LINES)
        try:
            self._process = _spawn(job)
        except OSError as error:
            raise ProcessError(f"cannot start a worker process: {error}") from error
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output = self._process.stdin, self._process.stdout
        self._drain = threading.Thread(target=self._keep_last_words, args=[self._process.stderr], daemon=True)
        self._drain.start()
        self.send(request)

    @property
    def pid(self) -> int:
        return self._process.pid

    def send(self, command: object) -> None:
        with suppress(OSError, ValueError):  # it has ended, and `messages` says how
            self._input.write(msgspec.json.encode(command) + b"\n")
            self._input.flush()

    def messages(self) -> Iterator[Any]:
        """Until the job ends or `kill` is called. Raises the job's error, or ProcessError for a crash."""
        try:
            for line in _interruptibly(self._output) if sys.platform == "win32" else self._output:
                if _MARK not in line or not line.endswith(b"\n"):
                    continue
                kind, content = msgspec.json.decode(line.rpartition(_MARK)[2])
                if kind == "done":
                    return
                if kind == "error":
                    raise self._error(*content)
                yield content
            if not self._killed:
                raise ProcessError(self._describe_crash())
        finally:
            self.close()

    def close(self) -> None:
        """Kills it and waits until it is gone. Only for the thread that reads `messages`."""
        self.kill()
        try:
            self._process.wait(_GRACE_SECONDS if self._ends_itself else None)
        except subprocess.TimeoutExpired:
            _kill_tree(self.pid)
            self._process.wait()
        self._output.close()
        with suppress(OSError):
            self._input.close()

    def kill(self) -> None:
        """With all that it has started. Returns at once, from any thread."""
        if self._killed:
            return
        self._killed = True
        if self._ends_itself:
            self._process.terminate()
        else:
            _kill_tree(self.pid)

    def _error(self, class_names: list[str], message: str, trace: str) -> Exception:
        for kind in self._expected:
            if kind.__name__ in class_names:
                return kind(message)
        return RuntimeError(f"internal error in the worker process:\n{trace}")

    def _keep_last_words(self, stream: IO[bytes]) -> None:
        with stream:
            self._last_words.extend(line for line in stream if line.strip())

    def _describe_crash(self) -> str:
        code = self._process.wait()
        self._drain.join(1)
        if code >= 0:
            fate = f"stopped unexpectedly with status {code}"
        elif -code == signal.SIGKILL:
            return "the worker process was killed, by another program or for lack of memory"
        else:
            fate = f"was ended by signal {-code} ({signal.strsignal(-code)})"
        words = b"".join(self._last_words.copy()).decode(errors="replace").strip()
        return f"the worker process {fate}" + (f". Its last output:\n{words}" if words else "")


def _interruptibly(stream: IO[bytes]) -> Iterator[bytes]:
    """Its lines. On Windows, Ctrl+C ends neither a wait for a pipe nor one for a queue."""
    lines: Queue[bytes] = Queue()

    def read() -> None:
        with suppress(OSError, ValueError):  # it was closed meanwhile
            for line in stream:
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        with suppress(Empty):
            if not (line := lines.get(timeout=0.2)):
                return
            yield line


def _kill_tree(pid: int) -> None:
    tree = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        tree = [*root.children(recursive=True), root]
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)  # in one stroke, so that none can start another
    for process in tree:  # some may have left the group
        with suppress(psutil.Error):
            process.kill()


def _spawn(job: str) -> "subprocess.Popen[bytes]":
    entry = ["--child"] if getattr(sys, "frozen", False) else ["-P", "-m", "sidebench.measure.child"]
    environment = dict(os.environ)
    if folders := environment.get("PYTHONPATH"):
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders.split(os.pathsep)))
    # Under a Windows program that has no console, every command of a race would open one of its own.
    program = Path(sys.executable)
    program = program.with_name(_CONSOLE_TWINS.get(program.name.lower(), program.name))
    return subprocess.Popen(
        [program, *entry, job],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=program.parent,  # in a bundle, Numba keys its cache by the working directory
        env=environment,
        process_group=None if sys.platform == "win32" else 0,  # Ctrl+C is the parent's to handle
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def main(argv: Sequence[str]) -> None:
    """The child's entry point. It never returns."""
    if sys.platform == "linux":  # this works even while compiled code holds the interpreter's lock
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # Private copies of the pipes: libraries that print, even from C, reach only standard error.
    incoming, channel = os.fdopen(os.dup(0), "rb"), Channel(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_listen, args=[incoming, channel.commands], daemon=True).start()
    try:
        channel.write(*_outcome(argv[0], channel))
    finally:
        _exit()


def adopt_descendants() -> bool:
    """For a job that starts programs: makes their orphans its children, where the system can.

    When it is killed, or its parent dies, the job then ends them all, and leaves no zombie to a container
    whose first process would never clear it away.
    """
    if sys.platform != "linux":
        return False
    signal.signal(signal.SIGTERM, _exit)
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_PDEATHSIG, 0)
    return bool(prctl(_PR_SET_CHILD_SUBREAPER, 1) == 0)


def _has_adopted() -> bool:
    return signal.getsignal(signal.SIGTERM) is _exit


def _exit(*_: object) -> None:
    """Without Python's clean-up, which could wait for ever on a library's threads."""
    try:
        while _has_adopted() and _end_children():
            pass  # each generation becomes ours when the one above it dies
    finally:
        os._exit(0)


def _end_children() -> bool:
    """Whether any was ended. Another user's, as under sudo, cannot be."""
    ended = False
    for child in psutil.Process().children():
        with suppress(OSError, psutil.Error):
            child.kill()
            os.waitpid(child.pid, 0)
            ended = True
    return ended


def _listen(incoming: IO[bytes], commands: Queue[Any]) -> None:
    try:
        for line in incoming:
            commands.put(msgspec.json.decode(line))
    finally:  # the parent is gone
        if _has_adopted():
            os.kill(os.getpid(), signal.SIGTERM)  # so that the main thread starts nothing more
        else:
            _kill_tree(os.getpid())
            os._exit(1)


def _outcome(job: str, channel: Channel) -> tuple[str, object]:
    module, _, function = job.partition(":")
    try:
        getattr(import_module(module), function)(channel.commands.get(), channel)
    except Exception as error:
        return "error", ([kind.__name__ for kind in type(error).__mro__], str(error), traceback.format_exc())
    return "done", ""


if __name__ == "__main__":
    import_module("sidebench.measure.child").main(sys.argv[1:])  # the copy of this module that jobs import
