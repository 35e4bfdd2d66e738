"""Opens the window. Qt is imported late, so that --help works without it."""

import argparse
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sidebench.cli.console import STANDARD_STREAM, Status, report
from sidebench.cli.qt_start import start_qt
from sidebench.results.errors import SidebenchError
from sidebench.results.files import refuse_overwriting

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from sidebench.ui.main_window import MainWindow


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a result file, a folder of them, or - to follow standard input",
    )
    parser.add_argument(
        "--screenshot", type=Path, metavar="OUT.png", help="save the window once it is fully drawn, and exit"
    )
    parser.add_argument(
        "--new-window", action="store_true", help="do not add the files to a window that is already open"
    )
    parser.epilog = """examples:
  sidebench old.txt new.txt
  sidebench target/criterion
  cargo bench | sidebench -
  sidebench old.txt new.txt --screenshot comparison.png"""


def run(arguments: argparse.Namespace) -> Status:
    if "" in arguments.paths:  # an unset shell variable, which Path would take for the current folder
        raise SidebenchError("an empty argument names no file")
    paths = [Path(path) for path in arguments.paths if path != STANDARD_STREAM]
    piped = STANDARD_STREAM in arguments.paths
    if piped and not sys.stdin:
        raise SidebenchError("standard input is closed")
    if arguments.screenshot:
        return _screenshot(paths, piped, arguments.screenshot)
    return _show(paths, piped, arguments.new_window)


def _show(paths: list[Path], piped: bool, new_window: bool) -> Status:
    application = start_qt(needs_display=True)
    from sidebench.ui.single_instance import SingleInstance

    instance = SingleInstance()
    # Another process cannot read this one's pipes, such as <(command).
    private = piped or any(path.is_relative_to("/dev/fd") or path == Path("/dev/stdin") for path in paths)
    if not (new_window or private) and instance.hand_over(paths):
        return Status.DONE
    try:
        window = _open_window(paths, piped, remember=True)
        instance.files_arrived.connect(window.receive)
        return _interact(application, window)
    finally:
        instance.close()


def _interact(application: "QApplication", window: "MainWindow") -> Status:
    from sidebench.ui.application import ErrorReporter, FileOpenEvents

    if sys.platform == "darwin":
        FileOpenEvents(application).files_arrived.connect(window.receive)
    sys.excepthook = ErrorReporter(window).report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit(Status.INTERRUPTED))
    status = application.exec()
    window.shutdown()
    return Status(status)


def _screenshot(paths: list[Path], piped: bool, output: Path) -> Status:
    if output.suffix.lower() != ".png":
        raise SidebenchError(f"--screenshot writes a .png file, which {output} is not")
    refuse_overwriting(output, paths)
    start_qt(needs_display=False)
    from sidebench.ui.screenshot import save_screenshot, silence_offscreen_platform

    silence_offscreen_platform()
    window = _open_window(paths, piped, remember=False)
    try:
        save_screenshot(window, output)
    finally:
        window.shutdown()
    for message in (*(f"warning: {warning}" for warning in window.notices.warnings), *window.notices.errors):
        report(message)
    return Status.BAD_INPUT if window.notices.errors else Status.DONE


def _open_window(paths: list[Path], piped: bool, *, remember: bool) -> "MainWindow":
    from sidebench.ui.main_window import MainWindow

    window = MainWindow(remember=remember)
    window.open_paths(paths)
    if piped:
        window.stream.follow(sys.stdin.fileno())
    window.show()
    return window
