"""sidebench compare: a comparison in the terminal, as a report, or as a gate."""

import argparse
import atexit
import codecs
import gc
import os
import shutil
import sys
from contextlib import suppress

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Comparison, Section
from sidebench.analysis.gate import Gate, check_gate
from sidebench.analysis.systems import system_fields
from sidebench.cli.console import emit, report
from sidebench.cli.hints import hints
from sidebench.cli.inputs import check_output, output_path
from sidebench.cli.status import Status
from sidebench.cli.view_options import add_view_options, comparer_from, percent
from sidebench.present.formats import FORMATS, SUFFIXES, Format, encoded, render
from sidebench.present.terminal import render_hints
from sidebench.present.text_table import Screen
from sidebench.results.errors import SidebenchError
from sidebench.results.files import write_atomically
from sidebench.results.text import printable

_EXAMPLES = """\
examples:
  sidebench compare old.json new.json
  sidebench compare ryzen.txt --columns Device --baseline CPU
  sidebench compare log.txt --family sort --family sort_parallel
  sidebench compare ryzen.txt i7.txt --subtotals Device --systems
  sidebench compare saved.sidebench -o report.html
  cargo bench | sidebench compare main.log - --fail-on-regression 5

exit status:
  0 done, 1 the gate tripped, 2 bad usage, unreadable input or an undecided gate
"""
_STATUSES = {"passed": Status.DONE, "failed": Status.GATE_TRIPPED, "undecided": Status.BAD_INPUT}
_UNTRIPPED_SHOWN = 10
# One cell each, so that the columns stay aligned.
_STAND_INS = str.maketrans("×↑↓→─–−±µ·", "x^v>---~u.")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH... [options]"
    parser.epilog = _EXAMPLES
    add_view_options(parser)
    output = parser.add_argument_group("output")
    output.add_argument("--format", choices=FORMATS, help="default: by the suffix of OUT, or else table")
    output.add_argument("-o", "--output", type=output_path, metavar="OUT", help="write to this file")
    output.add_argument("--systems", action="store_true", help="list the systems, differences first")
    gate = parser.add_argument_group("gate")
    gate.add_argument(
        "--fail-on-regression",
        type=percent,
        metavar="PERCENT",
        help="exit 1 if a benchmark is worse by more than this, has failed or has vanished",
    )
    gate.add_argument("--allow-missing", action="store_true", help="let failed and vanished benchmarks pass")


def run(arguments: argparse.Namespace) -> Status:
    # Nearly all that is made here lives to the end, so looking for garbage, now or on exit, only costs time.
    atexit.register(gc.freeze)
    gc.disable()
    try:
        return _compare(arguments)
    finally:
        gc.enable()


def _compare(arguments: argparse.Namespace) -> Status:
    format = arguments.format or _format_by_suffix(arguments)
    gating = arguments.fail_on_regression is not None
    if arguments.allow_missing and not gating:
        raise SidebenchError("--allow-missing needs --fail-on-regression")
    check_output(arguments.output, arguments.paths)
    # A view that was saved for one input could turn the gate round, or hide the other input from it.
    comparer, view = comparer_from(arguments, saved_view=not gating or len(arguments.paths) == 1)
    comparison = comparer.compare(view)
    gate = _gate(comparer, comparison, arguments) if gating else None
    if arguments.output:
        text = render(comparison, format, systems=arguments.systems, gate=gate)
        with suppress(BrokenPipeError):  # OUT may be a pipe, and the gate's status must outlive it
            write_atomically(arguments.output, encoded(text, format))
    elif format == "table":
        _print_table(comparer, comparison, arguments.systems, with_hints=not gating)
    else:
        emit(encoded(render(comparison, format, gate=gate), format))
    if gate:
        _report_gate(gate)
    status: Status = _STATUSES[gate.outcome] if gate else arguments.status
    return status


def _format_by_suffix(arguments: argparse.Namespace) -> Format:
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    if suffix in (".png", ".svg", ".pdf", ".sidebench"):
        command = "convert" if suffix == ".sidebench" else "chart"
        raise SidebenchError(f"compare writes no {suffix} file; `sidebench {command}` does")
    return SUFFIXES.get(suffix, "table")


def _gate(comparer: Comparer, comparison: Comparison, arguments: argparse.Namespace) -> Gate:
    if comparison.view.only_changes:
        comparison = comparer.compare(comparison.view.changed(only_changes=False))
    gate = check_gate(comparison, arguments.fail_on_regression, allow_missing=arguments.allow_missing)
    if arguments.status != Status.DONE:
        gate.faults.insert(0, "an input could not be read")
    return gate


def _report_gate(gate: Gate) -> None:
    others = [finding for finding in gate.findings if not finding.trips]
    for finding in others[:_UNTRIPPED_SHOWN]:
        report(f"note: {printable(finding.text)}")
    if len(others) > _UNTRIPPED_SHOWN:
        report(f"note: {len(others) - _UNTRIPPED_SHOWN:,} more like these are listed by --format json")
    for finding in gate.findings:
        if finding.trips:
            report(printable(finding.text))
    report(printable(gate.summary))


def _print_table(comparer: Comparer, comparison: Comparison, systems: bool, *, with_hints: bool) -> None:
    screen = _screen()
    text = render(comparison, "table", width=screen.width, colour=screen.colour, systems=systems)
    if with_hints:
        found = hints(comparer, comparison)
        if not systems and any(map(_systems_differ, comparison.sections)):
            found.append(("What differs between these systems", "--systems"))
        text += render_hints(found, screen)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not codecs.lookup(encoding).name.startswith("utf"):
        text = text.translate({code: plain for code, plain in _STAND_INS.items() if _lacks(encoding, code)})
    emit(text.encode(encoding, "backslashreplace"))


def _systems_differ(section: Section) -> bool:
    runs = [run for column in section.columns for run in column.runs]
    return any(field.differs for field in system_fields(runs))


def _lacks(encoding: str, code: int) -> bool:
    return not chr(code).encode(encoding, "ignore")


def _screen() -> Screen:
    """A pipe gets no colour and no wrapping, unless the environment asks for them."""
    terminal = bool(sys.stdout and sys.stdout.isatty())
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    # The classic Windows console prints colour codes as they are.
    kind = os.environ.get("TERM", "dumb" if os.name == "nt" and "WT_SESSION" not in os.environ else "")
    colour = not os.environ.get("NO_COLOR") and (forced or (terminal and kind != "dumb"))
    limited = terminal or os.environ.get("COLUMNS", "").isdecimal()
    return Screen(shutil.get_terminal_size().columns if limited else None, colour)
