"""A sensor's readings in order, a pane for each row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.results.units import format_value, parse_unit
from sidebench.ui.charts.figure import Axis, Figure, Floats, Pane, Series
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import column_legend, column_name, joined, left_out, name_of
from sidebench.ui.charts.ticks import suits_log


def applies(subject: Subject) -> bool:
    return next(_monitored_rows(subject), None) is not None


def figure(subject: Subject) -> Figure:
    section, rows = subject.section, list(_monitored_rows(subject))
    drawn = rows[: subject.room.panes]
    panes = [_pane(section, row) for row in drawn]
    keys = {series.keys[0] for pane in panes for series in pane.series}
    columns = [index for index, column in enumerate(section.columns) if column.id in keys]
    asked = replace(subject, selected=subject.selected or tuple(range(len(section.rows))))
    omissions = left_out(asked, len(drawn), len(asked.rows) - len(rows), "sensor readings")
    return Figure(panes, column_legend(section, columns, "line"), omissions=omissions)


def _monitored_rows(subject: Subject) -> Iterator[int]:
    """Folded rows count too, since a sensor is a side figure of what it watched."""
    section = subject.section
    valueless = section.present & np.isnan(section.values)
    for row in subject.selected or np.flatnonzero(valueless.any(axis=1)).tolist():
        if any(
            next(_readings(section, row, column), None) is not None
            for column in np.flatnonzero(valueless[row]).tolist()
        ):
            yield row


def _readings(section: Section, row: int, column: int) -> Iterator[Floats]:
    """Those of each source, in the row's unit."""
    cell, unit = section.cell(row, column), section.rows[row].unit
    for _, source in cell.sources if cell else []:
        if source.series:
            yield np.array(source.series) * (parse_unit(source.unit or unit).factor / parse_unit(unit).factor)


def _pane(section: Section, index: int) -> Pane:
    row = section.rows[index]
    series = [
        _line(section, index, column, readings)
        for column in range(len(section.columns))
        for readings in _readings(section, index, column)
    ]
    log = suits_log(np.concatenate([line.values for line in series]), spread=1000)
    return Pane(
        joined(name_of(row)), Axis("reading"), Axis(row.unit or "unit not stated", row.unit, log), series
    )


def _line(section: Section, row: int, column: int, readings: Floats) -> Series:
    unit = section.rows[row].unit

    def describe(index: int) -> list[str]:
        low, mean, high = (
            format_value(float(figure), unit) for figure in (readings.min(), readings.mean(), readings.max())
        )
        reading = f"Reading {index + 1:,} of {readings.size:,}: {format_value(readings[index], unit)}"
        return [column_name(section, column), reading, f"{low} to {high}, mean {mean}"]

    return Series(
        "line",
        np.arange(1, readings.size + 1, dtype=float),
        readings,
        section.columns[column].colour,
        keys=(section.columns[column].id,),
        rows=np.full(readings.size, row),
        describe=describe,
    )
