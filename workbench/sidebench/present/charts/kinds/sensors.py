"""A sensor's readings in order, a pane for each row."""

from collections.abc import Iterator

import numpy as np

from sidebench.present.charts.axes import extent, suits_log
from sidebench.present.charts.figure import Axis, Figure, Floats, Pane, Series
from sidebench.present.charts.subject import MOST_PANES, MOST_SEARCHED, Kind, Subject
from sidebench.present.charts.wording import column_legend, column_name, left_out, name_of, short_name
from sidebench.results.text import joined
from sidebench.results.units import format_value, parse_unit


def _monitored(subject: Subject) -> Iterator[int]:
    """Folded rows count too, since a sensor is a side figure of what it watched."""
    section = subject.section
    if not subject.has_field("series"):
        return
    valueless = section.present & np.isnan(section.values)
    for row in (subject.selected or np.flatnonzero(valueless.any(axis=1)).tolist())[: MOST_SEARCHED * 4]:
        cells = (cell for cell in subject.cells_of(row) if cell.value is None)
        if any(source.series for cell in cells for _, source in cell.sources):
            yield row


def _figure(subject: Subject) -> Figure:
    section, rows = subject.section, list(_monitored(subject))
    drawn = rows[:MOST_PANES]
    panes = [_pane(subject, row, titled=len(drawn) > 1) for row in drawn]
    asked = len(subject.selected) or len(section.rows)
    return Figure(
        panes,
        column_legend(section, range(len(section.columns)), "line"),
        "Sensor readings" if len(drawn) > 1 else joined(name_of(section.rows[drawn[0]])),
        omissions=left_out(asked, len(drawn), asked - len(rows), "sensor readings"),
    )


def _pane(subject: Subject, index: int, titled: bool) -> Pane:
    row = subject.section.rows[index]
    series = [
        _line(subject, index, column, np.array(source.series) * factor / parse_unit(row.unit).factor)
        for column in range(len(subject.section.columns))
        if (cell := subject.cell(index, column))
        for _, source in cell.sources
        if source.series and (factor := parse_unit(source.unit or row.unit).factor)
    ]
    value = Axis(row.unit or "unit not stated", row.unit, suits_log(extent([s.values for s in series]), 1000))
    return Pane(joined(name_of(row)) if titled else "", Axis("reading"), value, series)


def _line(subject: Subject, row: int, column: int, readings: Floats) -> Series:
    section = subject.section
    unit, source = section.rows[row].unit, section.columns[column]
    figures = readings.min(), (readings / readings.size).sum(), readings.max()  # a plain sum may overflow
    low, mean, high = (format_value(float(figure), unit) for figure in figures)

    def describe(index: int) -> list[str]:
        place, value = f"Reading {index + 1:,} of {readings.size:,}", format_value(readings[index], unit)
        return [place, column_name(section, column), value, f"{low} to {high}, mean {mean}"]

    return Series(
        "line",
        np.arange(1, readings.size + 1, dtype=float),
        readings,
        source.colour,
        keys=(source.id,),
        name=short_name(section, column),
        rows=np.full(readings.size, row),
        describe=describe,
    )


KIND = Kind(
    "sensors",
    "Sensor readings",
    order=60,
    applies=lambda subject: next(_monitored(subject), None) is not None,
    figure=_figure,
    merit=lambda _: 5,
)
