"""`sidebench chart`: draws a comparison into a file, with no display."""

import argparse
from dataclasses import replace
from pathlib import Path

from sidebench.analysis.view import ChartSettings
from sidebench.cli.console import Status, report
from sidebench.cli.inputs import add_view_options, comparison_from
from sidebench.cli.qt_start import start_qt
from sidebench.present.charts.catalogue import KINDS, Chart, chart, offered_kinds, subject_of
from sidebench.present.charts.figure import RATIO, Figure, as_csv
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.subject import Subject
from sidebench.present.charts.svg import svg_document
from sidebench.results.errors import SidebenchError, ViewError
from sidebench.results.files import write_atomically

_SUFFIXES = (".png", ".svg", ".pdf", ".csv")
_SCALES = ("linear", "log")
_EXAMPLES = """examples:
  sidebench chart old.json new.json -o changes.png
  sidebench chart *.txt --kind bars --filter 'Size: 16 .*ResNet-50' -o resnet.svg
  sidebench chart ryzen.txt --columns Device --baseline CPU --along 'Batch Size' -o scaling.pdf
  sidebench chart saved.sidebench -o as-saved.png"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    output = "a .png, .svg or .pdf file; or .csv for the chart's data"
    add("-o", "--output", type=_chart_path, required=True, metavar="OUT", help=output)
    add("--kind", choices=KINDS, help="(default: a document's own, or whichever suits each section)")
    add("--along", default="", metavar="PARAMETER", help="scaling along this numeric parameter")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--throughput", action="store_true", help="throughput in place of time")
    shown.add_argument("--ratios", action="store_true", help="ratios to the baseline in place of values")
    add(
        "--series", metavar="WHAT", help="scaling with a line for each run, benchmark or value of a parameter"
    )
    add("--panes", metavar="WHAT", help="likewise with a pane for each; or 'none'")
    add("--x", metavar="METRIC", help="a scatter with this metric, 'price' or 'watts' across")
    add("--y", metavar="METRIC", help="a scatter with this metric upward")
    add("--scale", choices=_SCALES, help="of the values (default: whichever suits them)")
    add("--x-scale", choices=_SCALES, help="of the horizontal axis of scaling or a scatter")
    add("--shared-axes", action="store_true", help="panes of one unit have one range")
    add_view_options(parser)


def run(arguments: argparse.Namespace) -> Status:
    asked = _settings(arguments)
    comparison, status = comparison_from(arguments)
    sections = [section.readable() for section in comparison.sections]
    if not any(section.rows for section in sections):
        raise ViewError("no row matches the view, so there is nothing to draw")
    figures = [_figure(subject_of(section, comparison.view), asked) for section in sections if section.rows]
    lines = [f"{figure.title}: {omission}" for figure in figures for omission in figure.omissions]
    if not any(figure.panes for figure in figures):
        raise ViewError("\n".join(lines))
    lines += [f"{each.title}: Not drawn: no row matches the view." for each in sections if not each.rows]
    _write(figures, arguments.output)
    for line in lines:
        report(f"note: {line}")
    return status


def _chart_path(text: str) -> Path:
    if Path(text).suffix.lower() not in _SUFFIXES:
        raise argparse.ArgumentTypeError(
            f"{text!r} must end with .png, .svg or .pdf, or with .csv for the data"
        )
    return Path(text)


def _settings(arguments: argparse.Namespace) -> dict[str, object]:
    """The fields of ChartSettings that the flags give. Some flags say what the kind is."""
    kind = arguments.kind
    for owner, flags in (("scaling", ("along", "series", "panes")), ("scatter", ("x", "y"))):
        if given := [flag for flag in flags if getattr(arguments, flag)]:
            if kind not in (None, owner):
                raise SidebenchError(f"--{given[0]} belongs to --kind {owner}")
            kind = owner
    fields = {name: getattr(arguments, name, None) for name in ChartSettings.__struct_fields__}
    fields["kind"] = kind or ("scaling" if arguments.throughput else None)
    fields["x"] = arguments.along or arguments.x
    fields["show"] = "throughput" if arguments.throughput else "ratios" if arguments.ratios else None
    return {name: value for name, value in fields.items() if value}


def _figure(subject: Subject, asked: dict[str, object]) -> Figure:
    """A section that cannot be drawn as asked keeps its place, as a caption that says why."""
    subject = replace(subject, settings=subject.settings.changed(**asked))
    drawn = chart(subject)
    obstacle = _obstacle(drawn, asked) if drawn else "no row has a figure to show"
    if drawn and not obstacle:
        return drawn.figure
    return Figure([], title=subject.section.title, omissions=[f"Not drawn: {obstacle}."])


def _obstacle(drawn: Chart, asked: dict[str, object]) -> str:
    kind = drawn.kind.name
    if asked.get("kind", kind) != kind:
        offered = ", ".join(offered_kinds(drawn.subject))
        return f"a {asked['kind']} chart has nothing to show; the kinds that apply are {offered}"
    for name in ("x", "y", "series", "panes"):
        choices = drawn.choices.get(name, ())
        if name in asked and asked[name] not in choices:
            flag = "along" if (kind, name) == ("scaling", "x") else name
            valid = f"choose from {', '.join(map(repr, choices))}" if choices else "there is only one line"
            return f"--{flag} cannot be {asked[name]!r}; {valid}"
    shows = [*drawn.choices.get("show", ())]
    shows += ["ratios"] if all(pane.value.unit == RATIO for pane in drawn.figure.panes) else []
    if "show" in asked and asked["show"] not in shows:
        return f"its {kind} chart has no {asked['show']} to show"
    return ""


def _write(figures: list[Figure], path: Path) -> None:
    if path.suffix.lower() == ".csv":
        write_atomically(path, as_csv(figures).encode())
    elif path.suffix.lower() == ".svg":
        write_atomically(path, svg_document([ChartLayout(figure) for figure in figures]).encode())
    else:
        start_qt(needs_display=False)
        from sidebench.ui.charts.export import export

        export([ChartLayout(figure) for figure in figures], path)
