"""Every sample as a point, over a box of its quartiles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted
from sidebench.results.units import format_value
from sidebench.ui.charts.figure import Axis, Figure, Floats, Indices, Pane, Series
from sidebench.ui.charts.kinds.bars import valued_rows
from sidebench.ui.charts.kinds.lanes import Lanes, arrange, lanes_legend, row_count
from sidebench.ui.charts.kinds.subject import Subject
from sidebench.ui.charts.kinds.wording import NOT_LIKE_FOR_LIKE, left_out, quantity, read_out
from sidebench.ui.charts.ticks import suits_log

_LEAST_FOR_BOX = 5
_SPREAD = 3  # boxes of rows further apart than this would be flattened
_GOLDEN = 0.618034  # its multiples scatter points evenly, and the same way at every redraw


def applies(subject: Subject) -> bool:
    return next(_sampled_rows(subject), None) is not None


def figure(subject: Subject) -> Figure:
    section, rows = subject.section, []
    for row in _sampled_rows(subject):
        rows.append(row)
        if len(rows) > subject.room.marks:
            break
    # The search stops once the room is full, and then cannot tell how many rows lack samples.
    lacking = len(subject.rows) - len(rows) if len(rows) <= subject.room.marks else 0
    # With one column it is the rows that are compared, so they share an axis.
    apart = len(rows) <= subject.room.panes and len(section.columns) > 1
    wide_lanes = replace(subject, room=subject.room._replace(marks=subject.room.marks // 2))
    arranged = arrange(wide_lanes, rows, 1 if apart else _SPREAD)
    panes = [_pane(section, lanes) for lanes in arranged]
    omissions = left_out(subject, row_count(arranged), lacking, "samples")
    notes = list(_notes(section, arranged))
    return Figure(panes, lanes_legend(section, arranged), omissions=omissions, notes=notes)


def _notes(section: Section, arranged: list[Lanes]) -> Iterator[str]:
    places = (
        place for lanes in arranged for place in zip(lanes.rows.tolist(), lanes.columns.tolist(), strict=True)
    )
    cells = [cell for place in places if (cell := section.cell(*place))]
    if not all(cell.like_for_like for cell in cells):
        yield f"Crosses are {NOT_LIKE_FOR_LIKE}."
    if any(len(cell.samples) >= _LEAST_FOR_BOX for cell in cells):
        yield "Boxes: median, quartiles, and whiskers within 1.5 interquartile ranges."
    else:
        yield "Lines are medians."
    if any(cell.value is not None and not cell.samples for cell in cells):
        yield "A result without samples shows its value."
    if any(cell.value is None for cell in cells):
        yield "An empty place is a result without a value."


def _sampled_rows(subject: Subject) -> Iterator[int]:
    section = subject.section
    columns = [
        index
        for index, column in enumerate(section.columns)
        if len(column.runs) > 1
        or any(len(each.samples) > 1 for run in column.runs for each in run.measurements)
    ]
    for row in valued_rows(subject) if columns else []:
        if any((cell := section.cell(row, column)) and len(cell.samples) > 1 for column in columns):
            yield row


def _pane(section: Section, lanes: Lanes) -> Pane:
    row = section.rows[lanes.rows[0]]
    series = [each for column in lanes.by_column() for each in _box_and_points(section, *column)]
    log = suits_log(np.concatenate([each.values for each in series]))
    return Pane(lanes.title, Axis(categories=lanes.categories), Axis(quantity(row), row.unit, log), series)


def _box_and_points(section: Section, column: int, rows: Indices, positions: Floats) -> list[Series]:
    valued = np.isfinite(section.values[rows, column])
    rows, positions = rows[valued], positions[valued]
    cells = [cell for row in rows.tolist() if (cell := section.cell(row, column))]
    if not cells:
        return []
    unit, colour, keys = (
        section.rows[rows[0]].unit,
        section.columns[column].colour,
        (section.columns[column].id,),
    )
    samples = [
        np.array(cell.samples or value, ndmin=1)
        for cell, value in zip(cells, section.values[rows, column], strict=True)
    ]
    low, lower, median, upper, high = np.array([_box(each) for each in samples]).T
    unlike = np.array([not cell.like_for_like for cell in cells])
    owners = np.repeat(np.arange(len(cells)), [each.size for each in samples])
    points = np.concatenate(samples)
    scatter = np.concatenate([(np.arange(each.size) * _GOLDEN + 0.5) % 1 - 0.5 for each in samples])

    def describe_box(index: int) -> list[str]:
        count = len(cells[index].samples)
        summary = f"{counted(count, 'sample')}, median {format_value(median[index], unit)}"
        return [*read_out(section, int(rows[index]), column), summary if count else "The file has no samples"]

    boxes = Series(
        "boxes",
        positions,
        median,
        colour,
        keys,
        low,
        high,
        (lower, upper),
        unlike=unlike,
        rows=rows,
        describe=describe_box,
    )
    dots = Series(
        "points",
        positions[owners] + scatter * 0.4,
        points,
        colour,
        keys,
        symbol="circle",
        faint=max(each.size for each in samples) >= _LEAST_FOR_BOX,
        unlike=unlike[owners],
        rows=rows[owners],
        describe=lambda index: [
            *describe_box(owners[index]),
            f"This point: {format_value(points[index], unit)}",
        ],
    )
    return [boxes, dots]


def _box(samples: Floats) -> list[float]:
    """Whisker, quartile, median, quartile, whisker. Too few samples get only their median."""
    lower, median, upper = np.quantile(samples, [0.25, 0.5, 0.75]).tolist()
    if samples.size < _LEAST_FOR_BOX:
        return [median] * 5
    reach = 1.5 * (upper - lower)
    inside = samples[(samples >= lower - reach) & (samples <= upper + reach)]
    return [min(float(inside.min()), lower), lower, median, upper, max(float(inside.max()), upper)]
