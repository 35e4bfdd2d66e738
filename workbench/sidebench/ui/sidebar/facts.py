"""What there is to say about a cell or a run, as titled lists of plain text."""

from collections.abc import Iterator

from sidebench.analysis.comparison import Cell, Section
from sidebench.results.model import Change, Measurement, Run
from sidebench.results.text import counted
from sidebench.results.units import (
    format_number,
    format_p,
    format_percent,
    format_ratio,
    format_value,
    scale_for,
)
from sidebench.ui.table.content import reported_p

Fact = tuple[str, str]
Topic = tuple[str, list[Fact]]
MOST_SAMPLES = 100
MOST_SOURCES = 20
_VERDICTS = {"better": "▲ better", "worse": "▼ worse", "same": "= the same", "unknown": "none"}
_SAMPLING = {"runs": "each from a process of its own", "process": "all from one process"}


def cell_topics(section: Section, row: int, column: int) -> list[Topic]:
    cell, name = section.cell(row, column), section.columns[column].name
    if cell is None:
        return [(name, [("Value", "It has no such result.")])]
    unit, note = section.rows[row].unit, section.rows[row].note
    topics = [(name, [*_value_facts(cell, unit), ("Note", cell.message), ("Folded", note)])]
    if column != section.baseline:
        topics.append((f"Against {section.columns[section.baseline].name}", list(_verdict_facts(cell))))
    topics.append(("Samples", _sample_facts(cell, unit)))
    for run, measurement in cell.sources[:MOST_SOURCES]:
        title = "Reported by the file" + (f" for {run.name}" if len(cell.sources) > 1 else "")
        topics.append((title, [*_reported_facts(measurement), ("Source", run.source)]))
    return topics


def run_topics(run: Run) -> list[Topic]:
    facts = [
        ("Results", counted(len(run.measurements), "measurement")),
        ("Date", run.date.replace("T", " ")),
        ("Format", run.format),
        *((name, run.system.get(name, "")) for name in ("Processor", "Graphics")),
        ("Source", run.source),
        ("Notes", run.notes),
        *(("Caveat", warning) for warning in run.warnings),
    ]
    return [("", facts)]


def _span(low: float, high: float, unit: str) -> str:
    scale = scale_for([low, high], unit)
    return f"{format_number(low / scale.divisor)} to {format_number(high / scale.divisor)} {scale.unit}"


def _value_facts(cell: Cell, unit: str) -> Iterator[Fact]:
    yield "Value", cell.status if cell.value is None else format_value(cell.value, unit)
    if cell.low is not None and cell.high is not None:
        yield "Spread", f"{_span(cell.low, cell.high, unit)} ({cell.spread})"
    yield "Rate", ", ".join(format_value(rate.value, rate.unit) for rate in cell.throughput)


def _verdict_facts(cell: Cell) -> Iterator[Fact]:
    yield "Ratio", format_ratio(cell.ratio) if cell.ratio is not None else ""
    yield "Verdict", _VERDICTS[cell.verdict]
    yield "Why", cell.reason
    yield "Test", cell.test
    yield "p", format_p(cell.p) if cell.p is not None else ""


def _sample_facts(cell: Cell, unit: str) -> list[Fact]:
    if len(cell.samples) < 2:
        return []
    scale = scale_for(cell.samples[:MOST_SAMPLES], unit)
    listed = "  ".join(format_number(sample / scale.divisor) for sample in cell.samples[:MOST_SAMPLES])
    sampling = _SAMPLING["runs" if len(cell.sources) > 1 else cell.sources[0][1].sampling]
    ellipsis = " …" * (len(cell.samples) > MOST_SAMPLES)
    return [("Count", f"{len(cell.samples):,}, {sampling}"), ("Values", f"{listed}{ellipsis} {scale.unit}")]


def _reported_facts(measurement: Measurement) -> Iterator[Fact]:
    unit = measurement.unit
    if measurement.value is not None:
        scale = scale_for([measurement.value], unit)
        yield "Value", f"{measurement.value / scale.divisor:,.10g} {scale.unit}"
    if measurement.change:
        yield from _change_facts(measurement.change)
    if measurement.deviation is not None:
        yield "Deviation", format_value(measurement.deviation, unit)
    if measurement.extremes:
        yield "Extremes", _span(*measurement.extremes, unit)
    yield "Samples", f"{measurement.count:,}" if measurement.count else ""
    yield "Readings", f"{len(measurement.series):,}" if measurement.series else ""
    yield "Outliers", ", ".join(f"{count} {kind}" for kind, count in measurement.outliers.items())
    yield "Version", measurement.version
    yield "Workload", measurement.workload
    yield from measurement.details.items()


def _change_facts(change: Change) -> Iterator[Fact]:
    if change.estimate is not None:
        known = change.low is not None and change.high is not None
        interval = (
            f" ({format_percent(change.low or 0)} to {format_percent(change.high or 0)})" if known else ""
        )
        yield "Change", format_percent(change.estimate) + interval
    yield "p", reported_p(change.p) if change.p is not None else ""
    yield "Verdict", change.verdict or ""
