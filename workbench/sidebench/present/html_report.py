"""A comparison as one HTML file that loads nothing from outside."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from itertools import groupby
from math import log
from pathlib import PureWindowsPath

from jinja2 import Environment, FunctionLoader, StrictUndefined

from sidebench import __version__
from sidebench.analysis.comparison import Comparison, Section
from sidebench.analysis.gate import Gate
from sidebench.present.charts.svg import report_charts
from sidebench.present.sheet import NO_ROWS, Sheet, bar_reach, systems_of
from sidebench.results.text import printable


def render_html(comparison: Comparison, gate: Gate | None) -> str:
    return render_page(
        "report.html",
        ["report.js", "charts.js"],
        parts=[_part(comparison, section) for section in comparison.sections],
        runs=[label for label in comparison.runs if label.shown],
        most_columns=max((len(section.readable().columns) for section in comparison.sections), default=0),
        heading=comparison.title,
        view=comparison.view,
        gate=gate,
    )


def render_page(template: str, scripts: list[str], **fields: object) -> str:
    environment = Environment(
        loader=FunctionLoader(_template),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "file_name": _file_name, "spans": _spans}
    environment.globals |= {"ratio_position": _ratio_position, "NO_ROWS": NO_ROWS}
    script = "".join(map(_template, scripts))
    return environment.get_template(template).render(
        **fields,
        version=__version__,
        style=_template("report.css") + _template("charts.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _template(name: str) -> str:
    return (files("sidebench_resources") / "templates" / name).read_text(encoding="utf-8")


def _file_name(source: str) -> str:
    """A report is shared, so it leaves out the folders of whoever made it. This splits at both slashes."""
    return PureWindowsPath(source).name


def _spans(values: list[str]) -> list[tuple[str, int]]:
    return [(value, len(list(neighbours))) for value, neighbours in groupby(values)]


def _ratio_position(ratio: float, reach: float) -> float:
    """Where the bar of a ratio ends, as a percentage of a track that has 1× in its middle."""
    return round(50 + 50 * max(-1.0, min(1.0, log(ratio) / reach)), 1)


def _part(comparison: Comparison, section: Section) -> dict[str, object]:
    shown = section.readable()
    sheet = Sheet(shown, with_reasons=True)
    return {
        "sheet": sheet,
        "reach": bar_reach(shown),
        "charts": report_charts(shown, comparison.view),
        "systems": systems_of(comparison, section),
    }
