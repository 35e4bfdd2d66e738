"""What there is to say about a cell or a run, as titled lists of plain text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Cell, Section
from sidebench.present.cells import MARKS, CellText, RowWording, change_text, reported_p
from sidebench.results.model import Change, Measurement, Run
from sidebench.results.text import counted, joined
from sidebench.results.units import format_number, format_p, format_percent, format_value, scale_for

Fact = tuple[str, str]
_MOST_SOURCES = 20
_SAMPLING = {"runs": "each from a process of its own", "process": "from one invocation"}


class Topic(NamedTuple):
    title: str
    facts: list[Fact]  # those without a text are not shown
    plotted: Sequence[float] = ()


def cell_in_brief(section: Section, row: int, column: int) -> str:
    wording, name = RowWording(section, row, rounded=True), section.columns[column].short
    text = wording.text(column)
    if not (cell := text.cell):
        return f"{name} has no such result"
    value = text.value if text.value == cell.status else f"{text.value} {wording.scale.unit}".rstrip()
    reason = cell.reason if column != section.baseline or cell.value is None else cell.message
    reported = text.reported_change and f"its file reports {text.reported_change}"
    parts = [f"{name}: {value}", f"{text.ratio_in_full} {text.verdict}".strip(), reason, reported]
    return joined(parts)


def cell_topics(section: Section, row: int, column: int) -> list[Topic]:
    wording, name = RowWording(section, row), section.columns[column].name
    text, unit = wording.text(column), wording.row.unit
    if not (cell := text.cell):
        return []
    spread = ""
    if cell.low is not None and cell.high is not None:
        spread = f"{_span(cell.low, cell.high, unit)} ({cell.spread})"
    facts = [
        ("Value", text.value if text.value == cell.status else f"{text.value} {wording.scale.unit}"),
        ("Spread", spread),
        ("Rate", text.throughput),
        ("Note", cell.message),
        ("Folded", wording.row.note),
    ]
    topics = [Topic(name, facts)]
    if column != section.baseline:
        topics.append(Topic(f"Against {section.columns[section.baseline].name}", _verdict_facts(cell, text)))
    if len(cell.samples) > 1 and np.isfinite(cell.samples).all():
        sampling = _SAMPLING["runs" if len(cell.sources) > 1 else cell.sources[0][1].sampling]
        if len(cell.sources) == 1 and (invocations := cell.sources[0][1].invocations):
            sampling = f"from {counted(len(invocations), 'invocation')}"
        count = ("Count", f"{len(cell.samples):,}, {sampling}")
        topics.append(Topic("Samples", [count, *_statistics(cell.samples, unit)], cell.samples))
    for run, source in cell.sources[:_MOST_SOURCES]:
        title = f"In the file, for {run.name}" if len(cell.sources) > 1 else "In the file"
        topics.append(Topic(title, [*_file_facts(source), ("Source", run.source)]))
    return topics


def run_topic(name: str, run: Run) -> Topic:
    facts = [
        ("Results", counted(len(run.measurements), "measurement")),
        ("Date", run.date.replace("T", " ")),
        ("Format", run.format),
        *((field, run.system.get(field, "")) for field in ("Processor", "Graphics")),
        ("Source", run.source),
        ("Notes", run.notes),
        *(("Caveat", warning) for warning in run.warnings),
    ]
    return Topic(name, facts)


def _span(low: float, high: float, unit: str) -> str:
    scale = scale_for([low, high], unit)
    return f"{format_number(low / scale.divisor)} to {format_number(high / scale.divisor)} {scale.unit}"


def _verdict_facts(cell: Cell, text: CellText) -> list[Fact]:
    verdict = "none" if cell.verdict == "unknown" else f"{MARKS[cell.verdict]} {cell.verdict}"
    p = "" if cell.p is None else f"{format_p(cell.p)}, before the correction for the number of rows"
    return [
        ("Ratio", text.ratio_in_full),
        ("Verdict", verdict),
        ("Why", cell.reason),
        ("Test", cell.test),
        ("p", p),
    ]


def _statistics(samples: Sequence[float], unit: str) -> list[Fact]:
    values = np.asarray(samples)
    figures = {
        "Min": values.min(),
        "Median": np.median(values / 2) * 2,  # halved, so that no sum overflows
        "Mean": (values / len(values)).sum(),
        "Max": values.max(),
    }
    scale = scale_for(map(float, figures.values()), unit)
    return [
        (name, f"{format_number(float(each) / scale.divisor)} {scale.unit}") for name, each in figures.items()
    ]


def _file_facts(measurement: Measurement) -> Iterator[Fact]:
    unit = measurement.unit
    if measurement.value is not None:
        scale = scale_for([measurement.value], unit)
        yield "Value", f"{measurement.value / scale.divisor:,.10g} {scale.unit}"
    if measurement.change:
        yield from _change_facts(measurement.change, unit)
    if measurement.deviation is not None:
        yield "Deviation", format_value(measurement.deviation, unit)
    if measurement.extremes:
        yield "Extremes", _span(*measurement.extremes, unit)
    if measurement.series:
        yield "Readings", f"{len(measurement.series):,}"
        yield from _statistics(measurement.series, unit)
    yield "Samples", f"{measurement.count:,}" if measurement.count else ""
    yield "Outliers", ", ".join(f"{count} {kind}" for kind, count in measurement.outliers.items())
    yield "Version", measurement.version
    yield "Workload", measurement.workload
    yield from measurement.details.items()


def _change_facts(change: Change, unit: str) -> Iterator[Fact]:
    if change.estimate is not None:
        ends = [format_percent(end) for end in (change.low, change.high) if end is not None]
        interval = f" ({' to '.join(ends)})" if len(ends) == 2 else ""
        yield "Change", change_text(change.estimate, unit)
        yield "As written", format_percent(change.estimate) + interval
    yield "p", "" if change.p is None else reported_p(change.p)
    yield "Verdict", change.verdict or ""
