"""sidebench history: which commit made it slower, and whether the newest run may pass."""

import argparse
from contextlib import suppress

from sidebench.api import history
from sidebench.cli.compare import STATUSES, print_text, report_gate, screen_of_output
from sidebench.cli.console import Status, emit, output_path
from sidebench.cli.inputs import add_paths, choices_from, percent, read_inputs, status_of
from sidebench.present.formats import SUFFIXES
from sidebench.present.history.reports import HISTORY_FORMATS, render_history
from sidebench.results.errors import SidebenchError
from sidebench.results.files import write_atomically

_EXAMPLES = """\
examples:
  sidebench history .asv/results
  sidebench history dev/bench/data.js -o history.html
  sidebench history .benchmarks --fail-on-regression 5

exit status:
  0 done, 1 the gate tripped, 2 bad usage, unreadable input or too short a history for the gate
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.epilog, parser.allow_abbrev = "%(prog)s PATH... [options]", _EXAMPLES, False
    add_paths(parser)
    parser.add_argument(
        "--better", choices=("higher", "lower"), help="the direction, where a file does not say"
    )
    parser.add_argument(
        "--format", choices=HISTORY_FORMATS, help="default: by the suffix of OUT, or else table"
    )
    parser.add_argument("-o", "--output", type=output_path, metavar="OUT", help="write the report to a file")
    parser.add_argument(
        "--fail-on-regression",
        type=percent,
        metavar="PERCENT",
        help="exit 1 if the newest run has failed, or is worse than the present level by more than this",
    )


def run(arguments: argparse.Namespace) -> Status:
    suffix = arguments.output.suffix.lower() if arguments.output else ""
    format = arguments.format or SUFFIXES.get(suffix, "table" if suffix in ("", ".log", ".out") else "")
    if format not in HISTORY_FORMATS:
        raise SidebenchError(
            f"this command writes no {suffix} file; write .txt, .json, .md or .html, or give --format"
        )
    runs = read_inputs(arguments.paths, arguments.output, choices_from(arguments))
    result = history(runs, better=arguments.better)
    gate = None if arguments.fail_on_regression is None else result._check(arguments.fail_on_regression)
    if format == "table" and not arguments.output:
        print_text(render_history(result._histories, format, gate, screen_of_output()))
    else:
        content = render_history(result._histories, format, gate).encode(errors="replace")
        with suppress(BrokenPipeError):  # the gate's status must outlive a closed pipe
            write_atomically(arguments.output, content) if arguments.output else emit(content)
    if gate is None:
        return status_of(runs)
    report_gate(gate)
    return max(STATUSES[gate.outcome], status_of(runs))
