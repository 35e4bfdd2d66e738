"""Writes files so that a failure leaves the old content in place."""

import errno
import os
import platform
import shutil
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sidebench.results.errors import WriteError

_DRAFT_SUFFIX = ".sidebench-draft"
_LONGEST_WRITE_SECONDS = 300


def write_atomically(path: Path, content: bytes) -> None:
    is_stream = False
    try:
        if is_stream := path.exists() and not path.is_file():
            path.write_bytes(content)  # a device or a pipe cannot be replaced
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        if is_stream and is_closed_pipe(error):
            raise BrokenPipeError from error
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error


def is_closed_pipe(error: OSError) -> bool:
    """Of an error in writing. Windows reports it as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _replace(path: Path, content: bytes) -> None:
    _clear_abandoned_drafts(path.parent)
    draft = path.with_name(f".{platform.node()}.{os.getpid()}.{os.urandom(6).hex()}{_DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of killed writers. Whether another machine's writer lives, only its draft's age can tell."""
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        import psutil

        machine, _, process = draft.stem[1:].rpartition(".")[0].rpartition(".")
        is_dead = machine == platform.node() and process.isdecimal() and not psutil.pid_exists(int(process))
        with suppress(OSError):
            if is_dead or time.time() - draft.stat().st_mtime > _LONGEST_WRITE_SECONDS:
                draft.unlink()


def require_writable(path: Path) -> None:
    """For use before long work, so that no time is spent on a result that has nowhere to go."""
    if path.is_dir() or not path.parent.is_dir():
        raise WriteError(f"cannot write {path}: {'it is a' if path.is_dir() else 'there is no such'} folder")
    if (path.is_file() or not path.exists()) and not os.access(path.resolve().parent, os.W_OK):
        raise WriteError(f"cannot write {path}: its folder is read-only")


def refuse_overwriting(output: Path, inputs: Iterable[Path | str]) -> None:
    """Raises if `output` is one of `inputs`, under any of its names."""
    if output.exists() and any(Path(source).exists() and output.samefile(source) for source in inputs):
        raise WriteError(f"{output} is one of the inputs; choose another output file")
