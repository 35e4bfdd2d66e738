"""`sidebench chart`: draws a comparison into a file, with no display."""

import argparse
from pathlib import Path

from sidebench.analysis.comparison import Section
from sidebench.cli.console import Status, report
from sidebench.cli.inputs import add_view_options, check_output, comparison_from
from sidebench.cli.qt_start import start_qt
from sidebench.results.errors import SidebenchError, ViewError
from sidebench.ui.charts.figure import Figure
from sidebench.ui.charts.kinds.catalogue import KINDS, best_kind, chart, kinds_for
from sidebench.ui.charts.kinds.curves import numeric_parameters
from sidebench.ui.charts.kinds.scaling import has_throughput
from sidebench.ui.charts.kinds.subject import Subject

_EXAMPLES = """examples:
  sidebench chart old.json new.json -o changes.png
  sidebench chart *.txt --kind bars --filter 'Size: 16 .*ResNet-50' -o resnet.svg
  sidebench chart ryzen.txt --columns Device --baseline CPU --along 'Batch Size' -o scaling.pdf"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "-o", "--output", type=_chart_path, required=True, metavar="OUT", help="a .png, .svg or .pdf file"
    )
    parser.add_argument("--kind", choices=KINDS, help="(default: whichever suits each section)")
    parser.add_argument(
        "--along", default="", metavar="PARAMETER", help="scaling along this numeric parameter"
    )
    parser.add_argument("--throughput", action="store_true", help="scaling of throughput in place of time")
    add_view_options(parser)


def run(arguments: argparse.Namespace) -> Status:
    if arguments.along or arguments.throughput:
        if arguments.kind not in (None, "scaling"):
            raise SidebenchError("--along and --throughput belong to --kind scaling")
        arguments.kind = "scaling"
    check_output(arguments.output, arguments.paths)
    comparison, status = comparison_from(arguments)
    sections = comparison.sections
    if not any(section.rows for section in sections):
        raise ViewError("no row matches the view, so there is nothing to draw")
    figures = [_figure(section, arguments) for section in sections if section.rows]
    lines = [f"{figure.title}: {omission}" for figure in figures for omission in figure.omissions]
    if not any(figure.panes for figure in figures):
        raise ViewError("\n".join(lines))
    lines += [f"{each.title}: Not drawn: no row matches the view." for each in sections if not each.rows]
    _write(figures, arguments.output)
    for line in lines:
        report(f"note: {line}")
    return status


def _chart_path(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text!r} must end with .png, .svg or .pdf")
    return Path(text)


def _figure(section: Section, arguments: argparse.Namespace) -> Figure:
    """A section that cannot be drawn keeps its place, as a caption that says why."""
    subject = Subject(section, parameter=arguments.along, throughput=arguments.throughput)
    offered = kinds_for(subject)
    if obstacle := _obstacle(subject, arguments.kind, offered):
        return Figure([], title=section.title, omissions=[f"Not drawn: {obstacle}."])
    return chart(subject, arguments.kind or best_kind(subject, offered))


def _obstacle(subject: Subject, kind: str | None, offered: list[str]) -> str:
    if not offered:
        return "no row has a figure to show"
    if kind and kind not in offered:
        return f"a {kind} chart has nothing to show; the kinds that apply are {', '.join(offered)}"
    if kind != "scaling":
        return ""
    parameters = numeric_parameters(subject)
    if subject.parameter and subject.parameter not in parameters:
        return f"nothing scales along {subject.parameter!r}; choose from {', '.join(map(repr, parameters))}"
    if subject.throughput and not has_throughput(subject, subject.parameter or parameters[0]):
        return "its curves report no throughput"
    return ""


def _write(figures: list[Figure], path: Path) -> None:
    start_qt(needs_display=False)
    from sidebench.ui.charts.export import export
    from sidebench.ui.charts.poster import Poster

    export([Poster(figure) for figure in figures], path)
