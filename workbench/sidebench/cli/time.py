"""sidebench time: the kernel suite on this machine, one run for each back end."""

import argparse
from contextlib import closing, suppress
from pathlib import Path

from sidebench.api import compare
from sidebench.cli.console import Status, emit, output_path, report
from sidebench.cli.kernel_options import add_kernel_options, counts, shape_from
from sidebench.cli.progress import StopSignals, show_progress
from sidebench.measure.storage import save_runs
from sidebench.pinn.conclusion import conclude, reference_runs, saved_timings
from sidebench.pinn.contest import Contest, Tally
from sidebench.pinn.findings import findings
from sidebench.pinn.options import compiling_note
from sidebench.pinn.plan import Plan
from sidebench.pinn.score import comparable_score, format_rate, why_unscored
from sidebench.pinn.worker import Sampled
from sidebench.present.formats import encoded
from sidebench.results.document import encode_document, write_document
from sidebench.results.errors import SidebenchError, WriteError
from sidebench.results.files import require_writable
from sidebench.results.model import Run
from sidebench.results.text import printable
from sidebench.results.units import format_value
from sidebench_kernels.backends import BACKENDS

_EXAMPLES = """\
examples:
  sidebench time --score
  sidebench time --quick
  sidebench time -o mine.sidebench && sidebench compare mine.sidebench theirs.sidebench
  sidebench time --backend cpu --backend torch --features 24 --width 40 --depth 2 --points 500,5k
  sidebench time --filter fully_opt --threads 1,2,4
  sidebench time --backend cpu --backend cuda --backend jax --device 0
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("--score", action="store_true", help="only what this machine's score needs: a few seconds")
    add("--backend", action="append", choices=BACKENDS, help="repeat it to time several (default: cpu)")
    add("--filter", default="", metavar="REGEX", help="only the benchmarks whose names match")
    add("--points", type=counts, action="extend", metavar="N,N…", help="sizes to use in place of the suite's")
    add("--quick", action="store_true", help="fewer and shorter samples")
    add("--list", action="store_true", help="print the benchmarks' names and time nothing")
    add("--format", choices=("table", "json"), help="of standard output (default: table, or nothing with -o)")
    add("-o", "--output", metavar="OUT", help="write a .sidebench document; - is standard output")
    add_kernel_options(parser, sweep=True)


def run(arguments: argparse.Namespace) -> Status:
    plan = Plan(
        backends=tuple(arguments.backend or ["cpu"]),
        threads=tuple(arguments.threads or ()),
        device=arguments.device,
        shape=shape_from(arguments),
        points=tuple(sorted(set(arguments.points or ()))),
        pattern=arguments.filter,
        quick=arguments.quick,
        score=arguments.score,
    )
    if arguments.list:
        plan.check()
        emit("".join(f"{name}\n" for name in plan.names()).encode())
        return Status.DONE
    output = None if arguments.output is None else output_path(arguments.output)
    style = arguments.format or ("table" if arguments.output is None else None if output else "json")
    contest, tally = Contest(plan), Tally(plan)
    if output:
        require_writable(output)
    if note := compiling_note(plan.backends):
        report(note)
    with StopSignals() as signals:
        try:
            with signals.measuring():
                _follow(contest, tally)
        finally:  # whatever ends the timing, its results so far are kept
            _deliver(tally, output, style, plan.score)
    if signals.received:
        return Status.INTERRUPTED
    if tally.failures():
        return Status.BACKEND_FAILED
    if not tally.runs():
        raise SidebenchError("nothing was timed")
    return Status.DONE


def _follow(contest: Contest, tally: Tally) -> None:
    with show_progress(tally.activity) as progress, closing(contest.messages()) as messages:
        for contestant, event in messages:
            tally.add(contestant, event)
            progress.activity, progress.fraction = tally.activity, tally.progress
            own = tally.records[contestant]
            if isinstance(event, Sampled) and not own.rounds:
                time = format_value(event.seconds, "s")
                report(f"{own.name}: {own.rows[event.row].name}: {time} (first sample)")


def _deliver(tally: Tally, output: Path | None, style: str | None, scoring: bool) -> None:
    runs = tally.runs()
    doubts = [f"{run.name}: {warning}" for run in runs for warning in run.warnings] + tally.omissions()
    for message in [f"warning: {doubt}" for doubt in doubts] + tally.failures():
        report(message)
    if not tally.has_results:
        return
    try:
        if output:
            write_document(output, runs)
            report(f"wrote {output}")
        if style == "table":
            emit(_conclusion(runs) if scoring else _table(runs))
        elif style:
            emit(encode_document(runs))
    except WriteError:  # a full disk, or a terminal that has hung up
        with suppress(WriteError):
            report(f"the results are kept in {save_runs(runs)}")
        if output:
            emit(_table(runs))
        raise
    if scoring and style != "table":
        for run in runs:
            report(f"{run.name}: {run.system.get('Score') or f'no score: {why_unscored(run)}'}")
    if scoring and not output and any(map(comparable_score, runs)):
        with suppress(WriteError):  # it would only have served the next score's ranking
            save_runs(runs)


def _table(runs: list[Run]) -> bytes:
    table = compare(runs).report("table", systems=True)
    return encoded("\n".join([table, *findings(runs)]).rstrip() + "\n", "table")


def _conclusion(runs: list[Run]) -> bytes:
    earlier = [run for _, saved in saved_timings() for run in saved]
    headline, sentences, ranking = conclude(runs, earlier, reference_runs())
    lines = [headline, *sentences, ""]
    if ranking:
        width = max(len(each.name) for each in ranking)
        lines.append("GFLOP/s")
        lines += [
            f"{format_rate(each.score.value):>7}  {each.name:<{width}}  {each.detail}" for each in ranking
        ]
    else:
        lines += findings(runs)
    return encoded("\n".join(map(printable, lines)).rstrip() + "\n", "table")
