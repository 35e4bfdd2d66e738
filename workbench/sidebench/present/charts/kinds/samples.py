"""Every sample as a point, over a box of its quartiles."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sidebench.present.cells import UNLIKE
from sidebench.present.charts.axes import suits_log, unique
from sidebench.present.charts.figure import Figure, Floats, Indices, Pane, Series
from sidebench.present.charts.lanes import Lanes, arrange, lanes_legend, row_count, rows_that_fit
from sidebench.present.charts.subject import MOST_MARKS, MOST_SEARCHED, Kind, Subject
from sidebench.present.charts.wording import describe_cell, left_out, short_name, topic
from sidebench.results.text import counted
from sidebench.results.units import format_value

_LEAST_FOR_BOX = 5
_GOLDEN = 0.618034  # its multiples scatter points evenly, and the same way at every redraw


def _sampled(subject: Subject, rows: Indices) -> Iterator[int]:
    repeated = any(len(column.runs) > 1 for column in subject.section.columns)
    if repeated or subject.selected or subject.has_field("samples"):
        yield from (
            row for row in rows.tolist() if any(len(cell.samples) > 1 for cell in subject.cells_of(row))
        )


def _candidates(subject: Subject) -> Indices:
    return rows_that_fit(subject, subject.valued, MOST_SEARCHED * 4)


def _figure(subject: Subject) -> Figure:
    # With one column it is the rows that are compared, so they share an axis.
    alone = len(subject.section.columns) == 1
    subject = subject.among_neighbours() if alone else subject
    searched = _candidates(subject)
    sampled = np.fromiter(_sampled(subject, searched), np.intp)
    rows = rows_that_fit(subject, sampled, MOST_MARKS // 2)
    arranged = arrange(subject, rows, apart=not alone)
    lacking = subject.rows.size - subject.valued.size + searched.size - sampled.size
    return Figure(
        [_pane(subject, lanes) for lanes in arranged],
        lanes_legend(subject, arranged),
        f"Samples of {topic(subject.section, rows.tolist())}",
        omissions=left_out(subject.rows.size, row_count(arranged), lacking, "samples"),
        notes=list(_notes(subject, arranged)),
    )


def _notes(subject: Subject, arranged: list[Lanes]) -> Iterator[str]:
    cells = [
        cell for lanes in arranged for row in unique(lanes.rows).tolist() for cell in subject.cells_of(row)
    ]
    if not all(cell.like_for_like for cell in cells):
        yield f"Crosses are {UNLIKE}."
    if any(len(cell.samples) >= _LEAST_FOR_BOX for cell in cells):
        yield "Boxes: median, quartiles, and whiskers within 1.5 interquartile ranges."
    else:
        yield "Lines are medians."
    if any(cell.value is not None and not cell.samples for cell in cells):
        yield "A result without samples shows its value."
    if any(cell.value is None for cell in cells):
        yield "An empty place is a result without a value."


def _pane(subject: Subject, lanes: Lanes) -> Pane:
    series = [each for column in lanes.by_column() for each in _box_and_points(subject, *column)]
    log = suits_log(np.concatenate([each.values for each in series]))
    return Pane(lanes.title, lanes.position, replace(lanes.value, log=log), series)


def _box_and_points(subject: Subject, column: int, rows: Indices, positions: Floats) -> list[Series]:
    section = subject.section
    valued = np.isfinite(section.values[rows, column])
    rows, positions = rows[valued], positions[valued]
    cells = [cell for row in rows.tolist() if (cell := subject.cell(row, column))]
    if not cells:
        return []
    unit, source = section.rows[rows[0]].unit, section.columns[column]
    samples = [np.array(cell.samples or cell.value, float, ndmin=1) for cell in cells]
    low, lower, median, upper, high = np.array([_box(each) for each in samples]).T
    unlike = ~section.comparable[rows, column]
    owners = np.repeat(np.arange(len(cells)), [each.size for each in samples])
    points, turns = np.concatenate(samples), np.arange(owners.size) * _GOLDEN

    def describe_box(index: int) -> list[str]:
        count = len(cells[index].samples)
        summary = f"{counted(count, 'sample')}, median {format_value(median[index], unit)}"
        return [
            *describe_cell(subject, int(rows[index]), column),
            summary if count else "The file has no samples",
        ]

    def describe_point(index: int) -> list[str]:
        return [*describe_box(owners[index]), f"This sample: {format_value(points[index], unit)}"]

    boxes = Series("boxes", positions, median, source.colour, (source.id,), short_name(section, column))
    dots = replace(
        boxes,
        style="points",
        positions=positions[owners] + (turns % 1 - 0.5) * 0.5,
        values=points,
        samples=True,
        faint=max(each.size for each in samples) >= _LEAST_FOR_BOX,
        unlike=unlike[owners],
        rows=rows[owners],
        describe=describe_point,
    )
    boxes = replace(boxes, low=low, high=high, quartiles=(lower, upper), unlike=unlike, rows=rows)
    return [dots, replace(boxes, describe=describe_box)]


def _box(samples: Floats) -> list[float]:
    """Whisker, quartile, median, quartile, whisker. Too few samples get only their median."""
    # Not np.quantile, whose first call takes 70 ms to import numpy.ma.
    ordered, places = np.sort(samples), (samples.size - 1) * np.array([0.25, 0.5, 0.75])
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    lower, median, upper = (below + (above - below) * (places % 1)).tolist()
    if samples.size < _LEAST_FOR_BOX:
        return [median] * 5
    reach = 1.5 * (upper - lower)
    first, last = ordered.searchsorted(lower - reach), ordered.searchsorted(upper + reach, "right") - 1
    return [min(ordered[first], lower), lower, median, upper, max(ordered[last], upper)]


KIND = Kind(
    "samples",
    "Every sample",
    order=30,
    applies=lambda subject: next(_sampled(subject, _candidates(subject)), None) is not None,
    figure=_figure,
    merit=lambda _: 10,
)
