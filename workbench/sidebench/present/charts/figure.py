"""What a chart shows, as plain data. Every string is plain text, never markup."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import isfinite
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sidebench.present.csv_report import defused
from sidebench.results.text import joined

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
# A guide is a line that only leads the eye: it has no marks to read or select.
Style = Literal["line", "points", "bars", "boxes", "guide"]
Symbol = Literal["", "circle", "diamond", "up", "down", "ring", "cross"]

RATIO = "×"  # the unit of an axis of ratios


@dataclass(frozen=True, eq=False)
class Categories:
    """Names listed down the side. Each has one or more lanes, and lane n covers positions n to n + 1."""

    names: Sequence[str]
    lanes: Sequence[int]
    groups: Sequence[str]  # a heading is written wherever this changes


@dataclass(frozen=True)
class Axis:
    label: str = ""
    unit: str = ""  # times in "s" and ratios carry their unit on every tick
    log: bool = False
    from_zero: bool = False
    reference: float | None = None  # always in view, and marked by a line
    ticks: Sequence[float] = ()  # preferred to round numbers
    names: Sequence[str] = ()  # of the positions 0, 1, 2…, in place of numbers
    categories: Categories | None = None

    @property
    def caption(self) -> str:
        return joined([self.label, "log scale" if self.log else ""], ", ")


@dataclass(frozen=True, eq=False)
class Series:
    """Marks of one look. NaN leaves a gap."""

    style: Style
    positions: Floats
    values: Floats
    colour: str = "text"  # "#rrggbb", or one of the theme's colours in drawing.LIGHT
    keys: tuple[str, ...] = ()  # the legend entries that hide it
    name: str = ""  # written at the end of a line, and in the crosshair's read-out
    low: Floats | None = None  # the ends of error bars, of a band or of whiskers
    high: Floats | None = None
    quartiles: tuple[Floats, Floats] | None = None  # of boxes
    symbol: Symbol = ""
    dash: int = 0  # 0 is solid; each further number is another pattern
    faint: bool = False
    samples: bool = False  # whether these are the samples behind the marks of another series
    stem: float | None = None  # the value from which a thin line leads to each point
    unlike: Mask | None = None  # marks that are not like for like
    rows: Indices | None = None  # each mark's row in the section
    label: Callable[[int], str] | None = None  # written beside a mark
    describe: Callable[[int], Sequence[str]] | None = None  # what a mark is, whose it is, then its figures


@dataclass(frozen=True)
class Pane:
    """One pair of axes, and so one unit."""

    title: str
    position: Axis
    value: Axis
    series: list[Series]

    @property
    def sideways(self) -> bool:
        """Whether values run from left to right, as they always do beside a list of names."""
        return self.position.categories is not None


@dataclass(frozen=True)
class LegendEntry:
    key: str
    text: str
    colour: str = "text"
    style: Style = "points"
    symbol: Symbol = ""
    dash: int = 0
    faint: bool = False


@dataclass(frozen=True)
class Figure:
    panes: list[Pane]
    legend: list[LegendEntry] = field(default_factory=list)
    title: str = ""
    subtitle: str = ""
    omissions: list[str] = field(default_factory=list)  # what the chart leaves out
    notes: list[str] = field(default_factory=list)  # how to read its marks
    context: list[str] = field(default_factory=list)  # caveats and sources, which a page shows elsewhere
    row_names: Sequence[str] = ()  # by the index that a series has in `rows`
    shared_axes: bool = False  # whether panes of one unit have one range
    ranks: bool = True  # false where the ranking of the columns is beside the point, as in a history
    answer: tuple[str, str] = ("", "")  # the section's headline and basis, for a chart that travels alone


def as_csv(figures: Sequence[Figure]) -> str:
    """A line for each mark, with its figures unrounded."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["pane", "series", "benchmark", "position", "position unit", "value", "low", "high", "unit"]
    )
    for figure in figures:
        for pane in figure.panes:
            for series in pane.series:
                if series.style != "guide":
                    writer.writerows(_records(figure, pane, series))
    return text.getvalue()


def _records(figure: Figure, pane: Pane, series: Series) -> Iterator[list[object]]:
    safe, names = cache(defused), _position_names(pane.position)
    title, unit = safe(pane.title or figure.title), safe(pane.value.unit)
    own = series.name or " ".join(series.keys)
    name = f"{own} (samples)" if series.samples else own
    missing = np.full(series.values.size, np.nan)
    ends = [missing if end is None else end for end in (series.low, series.high)]
    rows = series.rows.tolist() if series.rows is not None and figure.row_names else None
    marks = np.column_stack([series.positions, series.values, *ends]).tolist()
    for index, (at, *numbers) in enumerate(marks):
        if isfinite(at):
            whose = name or (series.label(index) if series.label else "")
            benchmark = figure.row_names[rows[index]] if rows else ""
            position = names[int(at)] if names else at
            figures = [number if isfinite(number) else "" for number in numbers]
            yield [title, safe(whose), safe(benchmark), position, safe(pane.position.unit), *figures, unit]


def _position_names(axis: Axis) -> list[str]:
    if not (listed := axis.categories):
        return [defused(name) for name in axis.names]
    rows = zip(listed.groups, listed.names, listed.lanes, strict=True)
    return [defused(joined([group, name])) for group, name, lanes in rows for _ in range(lanes)]
