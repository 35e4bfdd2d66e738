"""The paths and view options that several commands share."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sidebench.analysis.comparison import Comparison
from sidebench.analysis.options import KEYWORDS, parse_options
from sidebench.analysis.view import percent as parse_percent
from sidebench.api import RunList, check_roles, compare, concatenated, read_path, run_list, table_choices
from sidebench.cli.console import STANDARD_STREAM, Status, report
from sidebench.formats.load import Loaded, TableChoices, load_bytes
from sidebench.results.errors import ReadError, SidebenchError
from sidebench.results.files import refuse_overwriting
from sidebench.results.model import MAX_BYTES


def percent(text: str) -> float:
    try:
        return parse_percent(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a result file, a folder of them, or - for standard input"
    )
    group = parser.add_argument_group("plain tables")
    group.add_argument(
        "--as",
        dest="roles",
        action="append",
        default=[],
        type=_role,
        metavar="COLUMN=ROLE",
        help="name, run, parameter, value, sample, spread, date, price, watts or ignore; may be repeated",
    )
    group.add_argument("--decimal", choices=("point", "comma"), help="what marks the decimals")


def _role(text: str) -> tuple[str, str]:
    column, _, role = text.rpartition("=")
    if not column:
        raise argparse.ArgumentTypeError(f"{text!r} is not COLUMN=ROLE, such as 'gpu=run'")
    return column.strip(), role.strip().lower()


def choices_from(arguments: argparse.Namespace) -> TableChoices:
    return table_choices(dict(arguments.roles), arguments.decimal)


def add_view_options(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # a new option must not break a script's abbreviation
    add_paths(parser)
    group = parser.add_argument_group("view (* may be repeated)")
    group.add_argument(
        "--auto", action="store_true", help="start from the view that the window would open on"
    )
    group.add_argument(
        "--ignore-saved-view", action="store_true", help="do not start from a .sidebench document's view"
    )
    for keyword in KEYWORDS.values():
        option = keyword.option
        if keyword.kind is bool:
            group.add_argument(option.flag, action="store_true", default=None, help=option.help)
        elif keyword.kind is str:
            group.add_argument(option.flag, metavar=option.metavar, help=option.help)
        else:
            group.add_argument(option.flag, action="append", metavar=option.metavar, help=f"* {option.help}")


def view_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `compare`. A mistake is refused now, before a pipe is waited for."""
    options = {name: getattr(arguments, name) for name in KEYWORDS}
    parse_options(options)
    return options | {"auto": arguments.auto, "ignore_saved_view": arguments.ignore_saved_view}


def comparison_from(arguments: argparse.Namespace) -> tuple[Comparison, Status]:
    options = view_options(arguments)
    runs = read_inputs(arguments.paths, arguments.output, choices_from(arguments))
    return compare(runs, **options)._comparison, status_of(runs)


def read_inputs(paths: Sequence[str], output: Path | None = None, choices: TableChoices = None) -> RunList:
    """Reports each unreadable path and goes on with the rest.

    Raises if none is left, or if `output` is one.
    """
    if paths.count(STANDARD_STREAM) > 1:
        raise SidebenchError("standard input can be named only once")
    runs = concatenated(_read(path, choices) for path in paths)
    if output and os.path.isfile(output):  # noqa: PTH113 - Path.is_file raises for a path out of reach
        refuse_overwriting(output, [*runs._files, *(["/dev/stdin"] if STANDARD_STREAM in paths else [])])
    for message in (*(f"warning: {warning}" for warning in runs.warnings), *runs.errors):
        report(message)
    if not runs:
        raise ReadError("no results were read")
    if not runs.errors:
        check_roles(runs, choices)
    return runs


def _read(path: str, choices: TableChoices) -> RunList:
    try:
        if path != STANDARD_STREAM:
            return read_path(path, choices)
        if not sys.stdin:
            raise ReadError("standard input is closed")
        return run_list(load_bytes(sys.stdin.buffer.read(MAX_BYTES + 1), "standard input", choices), path)
    except ReadError as error:
        return run_list(Loaded([], errors=[str(error)], stamps=dict(error.stamps)), path)


def status_of(runs: RunList) -> Status:
    return Status.BAD_INPUT if runs.errors else Status.DONE
