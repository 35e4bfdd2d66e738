"""sidebench compare: a comparison in the terminal, as a report, or as a gate."""

import argparse
import codecs
import os
import shlex
import shutil
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from sidebench.analysis.comparison import Comparison, Section
from sidebench.analysis.gate import Gate
from sidebench.analysis.options import KEYWORDS
from sidebench.analysis.systems import system_fields
from sidebench.analysis.view import View
from sidebench.api import ComparisonResult, compare
from sidebench.cli.console import Status, emit, output_path, report
from sidebench.cli.inputs import add_view_options, choices_from, percent, read_inputs, status_of, view_options
from sidebench.present.formats import FORMATS, SUFFIXES, file_content, render
from sidebench.present.terminal import Screen, render_hints
from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError
from sidebench.results.files import write_atomically
from sidebench.results.text import printable

if TYPE_CHECKING:
    from sidebench.analysis.history.gate import HistoryGate

_EXAMPLES = """\
examples:
  sidebench compare old.json new.json
  sidebench compare ryzen.txt i7.txt epyc.txt --auto
  sidebench compare ryzen.txt --columns Device --baseline CPU
  sidebench compare log.txt --family sort --family sort_parallel
  sidebench compare ryzen.txt i7.txt --subtotals Device --systems
  sidebench compare saved.sidebench -o report.html
  sidebench compare ryzen.txt i7.txt --columns Device -o devices.sidebench
  cargo bench | sidebench compare main.log - --fail-on-regression 5

exit status:
  0 done, 1 the gate tripped, 2 bad usage, unreadable input or an undecided gate
"""
STATUSES = {"passed": Status.DONE, "failed": Status.GATE_TRIPPED, "undecided": Status.BAD_INPUT}
_UNTRIPPED_SHOWN = 10
# One cell each, so that the columns stay aligned.
_STAND_INS = str.maketrans("×↑↓→─–−±µ·", "x^v>---~u.")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s PATH... [options]"
    parser.epilog = _EXAMPLES
    add_view_options(parser)
    add_output_options(parser)


def add_output_options(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    output.add_argument(
        "--format", choices=(*FORMATS, "xlsx"), help="default: by the suffix of OUT, or else table"
    )
    output.add_argument(
        "-o", "--output", type=output_path, metavar="OUT", help=f"a report, or the runs and view as {SUFFIX}"
    )
    output.add_argument("--systems", action="store_true", help="list the systems, differences first")
    gate = parser.add_argument_group("gate")
    gate.add_argument(
        "--fail-on-regression",
        type=percent,
        metavar="PERCENT",
        help="exit 1 if a benchmark is worse by more than this, has failed or has vanished",
    )
    gate.add_argument("--allow-missing", action="store_true", help="let failed and vanished benchmarks pass")
    gate.add_argument(
        "--gate-limit",
        action="append",
        default=[],
        type=_limit,
        metavar="REGEX=PERCENT",
        help="another percentage for the rows that match; may be repeated, and the last match holds",
    )
    gate.add_argument(
        "--gate-metric",
        action="append",
        default=[],
        metavar="METRIC",
        help="hold this side figure too, such as allocs/op; may be repeated",
    )


def _limit(text: str) -> tuple[str, float]:
    pattern, _, limit = text.rpartition("=")
    if not pattern:
        raise argparse.ArgumentTypeError(f"{text!r} is not REGEX=PERCENT, such as 'network=20'")
    return pattern, percent(limit)


def run(arguments: argparse.Namespace) -> Status:
    check_output_options(arguments)
    options = view_options(arguments)
    runs = read_inputs(arguments.paths, arguments.output, choices_from(arguments))
    # The report must show the view that the gate judges.
    if arguments.fail_on_regression is not None:
        if len(arguments.paths) > 1 and runs._view and not arguments.ignore_saved_view:
            report("note: a gate on several inputs does not use a saved view")
            options["ignore_saved_view"] = True
        if options.pop("auto"):
            report("note: a gate does not use --auto, which could turn it round")
    return max(deliver(compare(runs, **options), arguments, with_hints=True), status_of(runs))


def check_output_options(arguments: argparse.Namespace) -> None:
    if not arguments.format and (suffix := _suffix(arguments)) in (".png", ".svg", ".pdf"):
        raise SidebenchError(f"this command writes no {suffix} file; `sidebench chart` does")
    if not arguments.format and suffix in (".xls", ".ods"):
        raise SidebenchError(
            f"this command writes no {suffix} file; write .xlsx, which spreadsheets open too"
        )
    if arguments.format == "xlsx" and not arguments.output and sys.stdout and sys.stdout.isatty():
        raise SidebenchError("a workbook cannot be shown in a terminal; name a file with -o")
    for option in ("allow_missing", "gate_limit", "gate_metric"):
        if getattr(arguments, option) and arguments.fail_on_regression is None:
            raise SidebenchError(f"--{option.replace('_', '-')} needs --fail-on-regression")


def deliver(result: ComparisonResult, arguments: argparse.Namespace, *, with_hints: bool = False) -> Status:
    """Does what the output options ask. Hints name view options, so they suit a command that has those."""
    gate = None
    if arguments.fail_on_regression is not None:
        gate = result.gate(
            arguments.fail_on_regression,
            allow_missing=arguments.allow_missing,
            limits=dict(arguments.gate_limit),
            metrics=arguments.gate_metric,
        )
    format = arguments.format or SUFFIXES.get(_suffix(arguments), "table")
    if not arguments.format and _suffix(arguments) == SUFFIX:
        result.save(arguments.output)
    elif arguments.output:
        content = file_content(
            result._comparison, format, systems=arguments.systems, gate=None if gate is None else gate._gate
        )
        with suppress(BrokenPipeError):  # OUT may be a pipe, and the gate's status must outlive it
            write_atomically(arguments.output, content)
    elif format == "table":
        _print_table(result, arguments.systems, with_hints=with_hints and gate is None)
    else:
        emit(file_content(result._comparison, format, gate=None if gate is None else gate._gate))
    if gate is None:
        return Status.DONE
    report_gate(gate._gate)
    return STATUSES[gate.outcome]


def _suffix(arguments: argparse.Namespace) -> str:
    return str(arguments.output.suffix).lower() if arguments.output else ""


def report_gate(gate: "Gate | HistoryGate") -> None:
    others = [finding for finding in gate.findings if not finding.trips]
    for finding in others[:_UNTRIPPED_SHOWN]:
        report(f"note: {printable(finding.text)}")
    if len(others) > _UNTRIPPED_SHOWN:
        report(f"note: {len(others) - _UNTRIPPED_SHOWN:,} more like these are listed by --format json")
    for finding in gate.findings:
        if finding.trips:
            report(printable(finding.text))
    report(printable(gate.summary))


def _print_table(result: ComparisonResult, systems: bool, *, with_hints: bool) -> None:
    comparison, screen = result._comparison, screen_of_output()
    text = render(comparison, "table", width=screen.width, colour=screen.colour, systems=systems)
    if with_hints:
        offers = result._comparer.hints(comparison.view)
        found = [(offer.text, _options_for(offer.view, comparison)) for offer in offers]
        # Trying that view to quote its answer would slow every small comparison by a tenth.
        if comparison.view == View() and (found or any(len(s.columns) > 2 for s in comparison.sections)):
            found.insert(0, ("The view that the window would open on", "--auto"))
        if not systems and any(map(_systems_differ, comparison.sections)):
            found.append(("What differs between these systems", "--systems"))
        if _is_history(result):
            found.insert(0, ("Which commit changed it, in place of this comparison", "sidebench history"))
        text += render_hints(found, screen)
    print_text(text)


def print_text(text: str) -> None:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not codecs.lookup(encoding).name.startswith("utf"):
        text = text.translate({code: plain for code, plain in _STAND_INS.items() if _lacks(encoding, code)})
    emit(text.encode(encoding, "backslashreplace"))


def _options_for(wanted: View, comparison: Comparison) -> str:
    """The options that lead from the comparison's view to the wanted one, with names in place of ids."""
    names = {label.run.id: label.name for label in comparison.runs if "," not in label.name}
    columns = {column.id: column.name for section in comparison.sections for column in section.columns}
    words = []
    for keyword in KEYWORDS.values():
        flag = keyword.option.flag
        now, then = getattr(comparison.view, keyword.field), getattr(wanted, keyword.field)
        if now == then:
            continue
        if keyword.kind is bool:
            words += [flag] if then else []
            continue
        if keyword.field == "repeats":
            values = [",".join(names.get(run, run) for run in group) for group in then if group not in now]
        elif keyword.field == "sort":
            key, _, column = then.partition(":")
            values = [f"{key}:{columns.get(column, column)}" if column and len(columns) > 1 else key]
        elif keyword.kind is dict:
            values = [f"{names.get(key, key)}={each}" for key, each in then.items() if now.get(key) != each]
        elif keyword.kind is tuple:
            new = then[:1] if keyword.field == "baselines" else [each for each in then if each not in now]
            values = [names.get(each, each) for each in new]
        else:
            values = [str(then)]
        words += [flag + ("=" if value.startswith("-") else " ") + _quoted(value) for value in values]
    return " ".join(words)


def _quoted(value: str) -> str:
    quoted = shlex.quote(value)
    if sys.platform == "win32" and quoted != value:  # cmd knows only double quotes
        return '"' + value.replace('"', '""') + '"'
    return quoted


def _is_history(result: ComparisonResult) -> bool:
    if len(result._runs) <= 2:  # most are, and need not pay for the import
        return False
    from sidebench.analysis.history.sequences import is_history

    return is_history(result._runs)


def _systems_differ(section: Section) -> bool:
    runs = [run for column in section.columns for run in column.runs]
    return any(field.differs for field in system_fields(runs))


def _lacks(encoding: str, code: int) -> bool:
    return not chr(code).encode(encoding, "ignore")


def screen_of_output() -> Screen:
    """A pipe gets no colour and no wrapping, unless the environment asks for them."""
    terminal = bool(sys.stdout and sys.stdout.isatty())
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    # The classic Windows console prints colour codes as they are.
    kind = os.environ.get("TERM", "dumb" if os.name == "nt" and "WT_SESSION" not in os.environ else "")
    colour = not os.environ.get("NO_COLOR") and (forced or (terminal and kind != "dumb"))
    limited = terminal or os.environ.get("COLUMNS", "").isdecimal()
    return Screen(shutil.get_terminal_size().columns if limited else None, colour)
