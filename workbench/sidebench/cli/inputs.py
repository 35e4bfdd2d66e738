"""Reads the files named on a command line."""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sidebench.analysis.view import View
from sidebench.cli.console import report
from sidebench.cli.status import Status
from sidebench.formats.folders import list_folder
from sidebench.formats.load import Loaded, load_bytes, load_path
from sidebench.results.errors import ReadError, SidebenchError
from sidebench.results.files import refuse_overwriting
from sidebench.results.identity import identified
from sidebench.results.limits import MAX_BYTES
from sidebench.results.model import Run

STANDARD_STREAM = "-"


@dataclass
class Inputs:
    runs: list[Run]
    view: View | None  # the first that a document brought
    status: Status  # BAD_INPUT if anything was unreadable
    ids: dict[str, list[str]] = field(default_factory=dict)  # of the runs behind each path, as it was typed


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a result file, a folder of them, or - for standard input"
    )


def output_path(text: str) -> Path | None:
    """The argparse type of -o. None stands for standard output."""
    return None if text == STANDARD_STREAM else Path(text)


def check_output(output: Path | None, paths: Sequence[str]) -> None:
    """Raises if `output` is an input, or a result file in an input folder."""
    if output is None or not os.path.isfile(output):  # noqa: PTH113
        return
    for path in paths:
        refuse_overwriting(output, _files_behind(path))


def _files_behind(path: str) -> list[Path]:
    if path == STANDARD_STREAM:
        return [Path("/dev/stdin")]
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a path that cannot be reached
        return [Path(path)]
    listing = list_folder(Path(path), lambda: None)
    baselines = [folder for folders in listing.criterion.values() for folder in folders]
    return [*listing.files, *(file for folder in baselines for file in folder.iterdir())]


def load_inputs(paths: Sequence[str]) -> Inputs:
    """Reports each unreadable path and goes on with the rest. Raises if none is left."""
    if paths.count(STANDARD_STREAM) > 1:
        raise SidebenchError("standard input can be named only once")
    inputs = Inputs([], None, Status.DONE)
    for path in paths:
        try:
            loaded = _load(path)
        except ReadError as error:
            loaded = Loaded([], [], [str(error)], None)
        _join(inputs, loaded, path)
    if not inputs.runs:
        raise ReadError("no results were read")
    return inputs


def _load(path: str) -> Loaded:
    if not path:  # an unset shell variable, which Path would take for the current folder
        raise ReadError("an empty argument names no file")
    if path != STANDARD_STREAM:
        return load_path(Path(path))
    if not sys.stdin:
        raise ReadError("standard input is closed")
    return load_bytes(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input")


def _join(inputs: Inputs, loaded: Loaded, path: str) -> None:
    for warning in loaded.warnings:
        report(f"warning: {warning}")
    for error in loaded.errors:
        report(error)
        inputs.status = Status.BAD_INPUT
    runs = identified(loaded.runs, (run.id for run in inputs.runs))
    inputs.runs += runs
    inputs.ids.setdefault(path, []).extend(run.id for run in runs)
    if loaded.view and inputs.view is not None:
        report(f"warning: {path}: its saved view is not used, as an earlier document has one")
    elif loaded.view:
        try:
            inputs.view = View.from_stored(loaded.view)
        except ReadError as damage:
            report(f"{path}: {damage}")
            inputs.status = Status.BAD_INPUT
