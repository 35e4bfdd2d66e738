"""sidebench race: measures commands in turns, and prints what `compare` would."""

import argparse
import math
from collections.abc import Callable
from contextlib import suppress

from sidebench.analysis.view import View
from sidebench.api import compare
from sidebench.cli.compare import add_output_options, check_output_options, deliver
from sidebench.cli.console import Status, report
from sidebench.cli.inputs import percent
from sidebench.cli.progress import StopSignals, show_progress
from sidebench.measure.race import (
    USUAL_ROUNDS,
    USUAL_SECONDS,
    USUAL_SECONDS_READING,
    Race,
    RacePlan,
    RaceProgress,
)
from sidebench.measure.storage import save_runs
from sidebench.results.errors import SidebenchError, WriteError
from sidebench.results.files import require_writable
from sidebench.results.text import counted

_EXAMPLES = """\
examples:
  sidebench race './old input' './new input'
  sidebench race --no-shell --prepare 'rm -f data.gz' 'gzip -k1 data' 'gzip -k9 data' -o gzip.sidebench
  sidebench race --read --name main --name mine 'cd main && go test -bench .' 'cd mine && go test -bench .' \\
      --fail-on-regression 3
  sidebench race --read 'pytest old --benchmark-json {output}' 'pytest new --benchmark-json {output}'

exit status:
  0 done, 1 the gate tripped, 2 bad usage, a command that failed or an undecided gate, 130 interrupted
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s COMMAND COMMAND... [options]"
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("commands", nargs="+", metavar="COMMAND", help="each in quotes; the first is the baseline")
    add("--name", action="append", default=[], help="repeat it to name each command in order")
    add("--read", action="store_true", help="compare the results that they print, or write to {output}")
    add(
        "--prepare",
        action="append",
        default=[],
        metavar="COMMAND",
        help="run before every run, untimed; one for all, or one each",
    )
    add("-N", "--no-shell", action="store_true", help="split each command into words and run it directly")
    add = parser.add_argument_group("how long").add_argument
    add(
        "--warmup",
        type=_count(0),
        default=RacePlan.warmup,
        metavar="N",
        help="rounds to discard (default: 1)",
    )
    add("--rounds", type=_count(1), metavar="N", help="run this many, decided or not")
    usual = f"{USUAL_SECONDS:g}, or {USUAL_SECONDS_READING:g} with --read, but at least {USUAL_ROUNDS} rounds"
    add(
        "--max-time",
        type=_seconds,
        metavar="SECONDS",
        help=f"stop by then, decided or not (default: {usual})",
    )
    add("--timeout", type=_seconds, metavar="SECONDS", help="for one run (default: --max-time, or an hour)")
    add(
        "--threshold",
        type=percent,
        default=View().threshold,
        metavar="PERCENT",
        help="the smallest change that matters (default: 2)",
    )
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> Status:
    check_output_options(arguments)
    race = Race(_plan(arguments))
    if arguments.output:
        require_writable(arguments.output)
    with StopSignals() as signals:
        status = Status.DONE
        try:
            with signals.measuring():
                _follow(race)
        except SidebenchError as error:
            report(str(error))
            status = Status.BAD_INPUT
        if race.ending:
            report(race.ending[0].lower() + race.ending[1:])
        elif race.rounds:
            report(f"cut short; the results are those of {counted(race.rounds, 'finished round')}")
        if not race.ending and arguments.fail_on_regression is not None:
            report("the gate is undecided, as the race did not finish")
            arguments.fail_on_regression = None
        if race.rounds:
            status = max(status, _deliver(race, arguments))
    return Status.INTERRUPTED if signals.received else status


def _plan(arguments: argparse.Namespace) -> RacePlan:
    gate = arguments.fail_on_regression
    return RacePlan(
        commands=tuple(arguments.commands),
        names=tuple(arguments.name),
        prepare=tuple(arguments.prepare),
        read=arguments.read,
        shell=not arguments.no_shell,
        warmup=arguments.warmup,
        rounds=arguments.rounds,
        max_time=arguments.max_time,
        timeout=arguments.timeout,
        threshold=arguments.threshold if gate is None else gate,
        gating=gate is not None,
        limits=tuple(arguments.gate_limit or ()),
        metrics=tuple(arguments.gate_metric or ()),
    )


def _follow(race: Race) -> None:
    with show_progress("starting") as shown:

        def show(progress: RaceProgress) -> None:
            shown.activity, shown.fraction, shown.details = progress

        race.run(show)


def _deliver(race: Race, arguments: argparse.Namespace) -> Status:
    runs = race.runs()
    try:
        return deliver(compare(runs, baseline=runs[0].id, threshold=arguments.threshold), arguments)
    except WriteError:  # a full disk, or a terminal that has hung up
        with suppress(WriteError):
            report(f"the results are kept in {save_runs(runs, 'race')}")
        raise


def _count(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {least}")
        return int(text)

    return parse


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text.removesuffix("s"))) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above zero")
