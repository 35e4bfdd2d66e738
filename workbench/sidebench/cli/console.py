"""What a command gives back: results on standard output, messages on standard error, and an exit status.

A closed pipe ends the writing but not the command, whose exit status must still be the true one.
"""

import io
import os
import sys
from enum import IntEnum
from pathlib import Path
from typing import TextIO

from sidebench.results.errors import WriteError
from sidebench.results.files import is_closed_pipe
from sidebench.results.text import printable

STANDARD_STREAM = "-"
_ERROR_ICON = 0x10
_BOX_LENGTH = 2000  # characters that fit on a screen


class Status(IntEnum):
    DONE = 0
    GATE_TRIPPED = 1
    BAD_INPUT = 2
    BACKEND_FAILED = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130


def output_path(text: str) -> Path | None:
    """The argparse type of -o. None stands for standard output."""
    return None if text == STANDARD_STREAM else Path(text)


def report(message: str) -> None:
    if not sys.stderr:  # absent in a program without a console
        return
    try:
        print("sidebench:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


class _UnseenMessages(io.StringIO):
    pass


def keep_unseen_messages() -> None:
    """Started from a shortcut on Windows, the program has no standard error."""
    if sys.platform == "win32" and not sys.stderr:
        sys.stderr = _UnseenMessages()


def show_unseen_messages() -> None:
    """In a box of the system's own, since Qt may be what failed."""
    if sys.platform == "win32" and isinstance(sys.stderr, _UnseenMessages) and sys.stderr.getvalue():
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, sys.stderr.getvalue()[-_BOX_LENGTH:], "sidebench", _ERROR_ICON)


def emit(content: bytes) -> None:
    if not sys.stdout:
        return
    try:
        sys.stdout.flush()
        rest = memoryview(content)
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        discard(sys.stdout)
        if not is_closed_pipe(error):
            raise WriteError(f"cannot write to standard output: {error.strerror or error}") from error


def discard(stream: TextIO) -> None:
    # Python flushes the stream again on exit, and would change the status if that failed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
