"""Chooses the subcommand and turns failures into messages and exit statuses."""

import argparse
import atexit
import gc
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from sidebench import __version__
from sidebench.cli.console import Status, discard, report
from sidebench.results.errors import SidebenchError
from sidebench_kernels.errors import BackendError, InputError

# Each is a module of this package with configure(parser) and run(arguments) -> Status.
# Only the chosen one is imported, so that no command pays for another's libraries.
COMMANDS = {
    "compare": "compare result files in the terminal, write a report, or gate a CI job",
    "chart": "draw a comparison as PNG, SVG or PDF",
    "convert": "write result files as one .sidebench document",
    "race": "measure commands in turns, until their difference is decided",
    "time": "time the kernel suite on this machine",
    "train": "train the network, or recover a stiffness from measurements",
    "desktop": "install or remove the file associations",
}
# These keep nearly all that they make until they exit. Looking for garbage would take a third of their time.
_ONE_PASS = ("compare", "convert", "history")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    paused = gc.isenabled() and bool(arguments) and arguments[0] in _ONE_PASS
    if paused:
        gc.disable()
        atexit.register(gc.freeze)
    try:
        status = _dispatch(arguments)
        if sys.stdout:
            sys.stdout.flush()
        return status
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
    finally:
        if paused:
            gc.enable()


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
    status: int = command.run(parser.parse_intermixed_args(argv))
    return status
