"""Chooses the subcommand and turns failures into messages and exit statuses."""

import argparse
import atexit
import gc
import glob
import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module

from sidebench import __version__
from sidebench.cli.console import Status, discard, emit, keep_unseen_messages, report, show_unseen_messages
from sidebench.results.errors import SidebenchError
from sidebench_kernels.errors import BackendError, InputError

# Each is a module of this package with configure(parser) and run(arguments) -> Status.
# Only the chosen one is imported, so that no command pays for another's libraries.
COMMANDS = {
    "compare": "compare result files in the terminal, write a report, or gate a CI job",
    "chart": "draw a comparison as PNG, SVG or PDF",
    "history": "find the commits that changed a sequence of runs, or gate its newest",
    "convert": "write result files as one .sidebench document",
    "race": "measure commands in turns, until their difference is decided",
    "time": "time the kernel suite on this machine",
    "train": "train the network, or recover a stiffness from measurements",
    "desktop": "install or remove the file associations",
}
# These keep nearly all that they make until they exit. Looking for garbage would take a third of their time.
# The window collects on its own thread, in ui/background.py.
_WITHOUT_COLLECTION = ("compare", "convert", "history", "window")
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    keep_unseen_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has a narrow code page
        sys.stdout.reconfigure(errors="backslashreplace")
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "window"
    paused = gc.isenabled() and command in _WITHOUT_COLLECTION
    if paused:
        gc.disable()
        atexit.register(gc.freeze)
    if argv is None and command != "train":  # the process is ours alone, and runs no kernel
        _trim_libraries()
    status: int = Status.BAD_INPUT  # if argparse exits
    try:
        status = _status_of(arguments)
    finally:
        if paused:
            gc.enable()
        if status not in (Status.DONE, Status.INTERRUPTED):
            show_unseen_messages()
    return status


def _trim_libraries() -> None:
    """Leaves out two parts of libraries that we never use. Each would add a sixth to a small comparison."""
    # Beautiful Soup only decodes text for us, and needs no CSS selectors for that.
    sys.modules.setdefault("soupsieve", None)  # type: ignore[arg-type]
    warnings.filterwarnings("ignore", "The soupsieve package")
    # NumPy would start a thread per core. Kernels and raced commands run in children, which keep theirs.
    if _BLAS_THREADS not in os.environ:
        os.environ[_BLAS_THREADS] = "1"
        import_module("numpy")
        del os.environ[_BLAS_THREADS]


def _status_of(argv: list[str]) -> int:
    try:
        try:
            return _dispatch(argv)
        finally:
            emit(b"")  # flushes what was printed
    except (SidebenchError, InputError) as error:
        report(str(error))
        return Status.BAD_INPUT
    except BackendError as error:
        report(str(error))
        return Status.BACKEND_FAILED
    except BrokenPipeError:
        discard(sys.stdout)
        return Status.DONE
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except Exception:
        traceback.print_exc()
        report("internal error; the details are above")
        return Status.INTERNAL_ERROR


def _dispatch(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="sidebench", formatter_class=argparse.RawDescriptionHelpFormatter)
    if argv and argv[0] in COMMANDS:
        name = argv.pop(0)
        parser.prog += f" {name}"
        parser.description = COMMANDS[name]
    else:
        name = "window"
        listing = "\n".join(f"  {command:9}{purpose}" for command, purpose in COMMANDS.items())
        parser.description = f"Opens benchmark result files side by side.\n\nother commands:\n{listing}"
    parser.add_argument("--version", action="version", version=f"sidebench {__version__}")
    command = import_module(f"sidebench.cli.{name}")
    command.configure(parser)
    arguments = parser.parse_intermixed_args(argv)
    if sys.platform == "win32" and hasattr(arguments, "paths"):
        arguments.paths = [path for pattern in arguments.paths for path in _expanded(pattern)]
    status: int = command.run(arguments)
    return status


def _expanded(pattern: str) -> list[str]:
    """What a Unix shell would have passed. On Windows, brackets are plain parts of a name."""
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True)) or [pattern]  # noqa: PTH207
