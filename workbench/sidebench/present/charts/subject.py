"""What a chart is asked to show, and what a kind of chart must say about itself."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sidebench.analysis.comparison import Cell, Section
from sidebench.analysis.palette import colour
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.cells import DIRECTIONS, RowWording, leading_rates, spelled
from sidebench.present.charts.figure import RATIO, Axis, Figure, Floats, Indices
from sidebench.present.outline import Outline
from sidebench.results.model import Measurement
from sidebench.results.text import joined

_Value = TypeVar("_Value")

MOST_MARKS = 500  # bars, boxes or lines in a chart, which says what it leaves out
MOST_PANES = 72
MOST_SEARCHED = 300  # rows that are examined one by one to learn whether a kind applies
_MOST_NEIGHBOURS = 40
_INVERTED = "ops/s"  # the unit of 1 / time
_MOST_READ = 2000  # measurements that are read to number the colours, or to look for a field


class Plotted(NamedTuple):
    values: Floats
    low: Floats | None = None
    high: Floats | None = None
    spreads: Sequence[str] = ()  # what the error bars are


@dataclass(frozen=True, eq=False)
class Subject:
    section: Section
    view: View = field(default_factory=View)
    settings: ChartSettings = field(default_factory=ChartSettings)
    selected: Sequence[int] = ()  # ascending indices of rows; none means the whole section
    # Work on the section that other selections and settings can reuse: `replace` hands it on.
    memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    # What `colour_of` has given out. The window hands it on through reloads.
    colours: dict[Hashable, dict[str, int]] = field(default_factory=dict, repr=False)

    def remembered(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        if key not in self.memory:
            self.memory[key] = make()
        value: _Value = self.memory[key]
        return value

    @property
    def outline(self) -> Outline:
        """The table's order, headings and names."""
        return self.remembered("outline", partial(Outline, self.section))

    @cached_property
    def rows(self) -> Indices:
        """In the table's order: the selection, or else the rows that are not folded under another."""
        order, folded = self.outline.order, self.section.folded
        wanted = np.isin(order, self.selected) if self.selected else ~folded[order] | folded.all()
        return order[wanted]

    @cached_property
    def value_counts(self) -> Indices:
        """For each of `rows`."""
        counts: Indices = self.remembered("counts", lambda: np.isfinite(self.section.values).sum(axis=1))
        return counts[self.rows]

    @cached_property
    def valued(self) -> Indices:
        """Those of `rows` that have a value."""
        return self.rows[self.value_counts > 0]

    @cached_property
    def rated(self) -> Indices:
        """Those of `rows` that have a ratio to the baseline."""
        ratios, baseline = self.section.ratios, self.section.baseline
        others = self.remembered("rated", lambda: np.isfinite(np.delete(ratios, baseline, 1)).sum(1))
        return self.rows.compress(others[self.rows] > 0)

    def among_neighbours(self) -> "Subject":
        """One selected row with the others under its heading, or else with the rows of its unit around it."""
        if len(self.selected) != 1:
            return self
        section, row = self.section, self.selected[0]
        alike = (section.unit_codes == section.unit_codes[row]) & (section.signs == section.signs[row])
        alike &= section.folded == section.folded[row]
        family = alike & (self.outline.headings == self.outline.headings[row])
        rows = np.flatnonzero(family if family.sum() > 1 else alike)
        centred = int(np.searchsorted(rows, row)) - _MOST_NEIGHBOURS // 2
        start = max(0, min(centred, rows.size - _MOST_NEIGHBOURS))
        metric, near = section.rows[row].metric, rows[start : start + _MOST_NEIGHBOURS].tolist()
        return replace(self, selected=[each for each in near if section.rows[each].metric == metric])

    def cell(self, row: int, column: int) -> Cell | None:
        return self.remembered((row, column), partial(self.section.cell, row, column))

    def cells_of(self, row: int) -> Iterator[Cell]:
        columns = np.flatnonzero(self.section.present[row]).tolist()
        return filter(None, (self.cell(row, column) for column in columns))

    def wording(self, row: int) -> RowWording:
        """Of a row's cells, as the table has it."""
        return self.remembered(("wording", row), partial(RowWording, self.section, row, rounded=True))

    def has_field(self, field: str) -> bool:
        """Whether the first measurements of any run state it. That is far quicker than making cells."""

        def first_few() -> list[Measurement]:
            runs = [run for column in self.section.columns for run in column.runs]
            return [each for run in runs for each in run.measurements[: _MOST_READ // len(runs) + 10]]

        stated = (getattr(each, field) for each in self.remembered("first few", first_few))
        return self.remembered(("any", field), partial(any, stated))

    def colour_of(self, name: str, scheme: Hashable, name_of: Callable[[Measurement], str]) -> str:
        """By the order in which the files have such names, which sorting and filtering leave alone.

        `name_of` gives a measurement's name, or "" if it has none; `scheme` stands for that function.
        """
        if scheme not in self.colours:
            runs = (run for column in self.section.columns for run in column.runs)
            measurements = islice((each for run in runs for each in run.measurements), _MOST_READ)
            names = dict.fromkeys(filter(None, map(name_of, measurements)))
            self.colours[scheme] = {each: place for place, each in enumerate(names)}
        places = self.colours[scheme]
        return colour(places.setdefault(name, len(places)))

    def rate_unit(self, row: int) -> str:
        """The unit of the throughput that the row's files report. Where none does, times are inverted."""
        if not self.has_field("throughput"):
            return _INVERTED if self.section.rows[row].unit == "s" else ""
        return next((leading_rates(cell)[0].unit for cell in self.cells_of(row) if cell.throughput), "")

    def can_show(self, rows: Indices) -> list[str]:
        """What may stand in for the values of these rows."""
        rates = any(map(self.rate_unit, rows[:MOST_SEARCHED].tolist()))
        return [name for name, possible in (("throughput", rates), ("ratios", self.rated.size)) if possible]

    def plottable(self, rows: Indices) -> Indices:
        """Those rows that have what the settings show."""
        if self.settings.show == "throughput":
            return rows.compress([bool(self.rate_unit(row)) for row in rows.tolist()])
        figures = self.section.ratios if self.settings.show == "ratios" else self.section.values
        return rows.compress(np.isfinite(figures[rows]).any(axis=1))

    def ratio_axis(self, against: str = "") -> Axis:
        against = against or f"“{self.section.columns[self.section.baseline].short}”"
        return Axis(f"ratio against {against}, higher is better", RATIO, reference=1)

    def value_axis(self, index: int) -> Axis:
        """That of what the settings show of a row."""
        if self.settings.show == "ratios":
            return self.ratio_axis()
        if self.settings.show == "throughput":
            return Axis(f"{spelled(self.rate_unit(index))}, higher is better", self.rate_unit(index))
        row = self.section.rows[index]
        unit = row.unit or "unit not stated"
        if row.unit == "s":  # the ticks carry it
            unit = "" if row.metric else "time"
        return Axis(joined(dict.fromkeys([row.metric, unit, DIRECTIONS[row.better]]), ", "), row.unit)

    def ratios(self, rows: Indices | int, columns: Indices | int) -> Plotted:
        """Those of these cells, with their intervals. Only a race gives any."""
        places, ratios = np.broadcast(rows, columns), self.section.ratios[rows, columns]
        if not self.section.judgement.evidence.intervals or places.size > MOST_MARKS:
            return Plotted(ratios)
        cells = [self.cell(int(row), int(column)) for row, column in places]
        ends = [(cell and cell.ratio_interval) or (np.nan, np.nan) for cell in cells]
        low, high = np.reshape(ends, (-1, 2)).T
        return Plotted(ratios, low, high, ["95% interval of the ratio"] if np.isfinite(low).any() else [])

    def plotted(self, rows: Indices | int, columns: Indices | int, unit: str, ends: bool = True) -> Plotted:
        """What the settings show of these cells on an axis in `unit`, with their error bars if `ends`."""
        values, show = self.section.values[rows, columns], self.settings.show
        if show == "ratios":
            return self.ratios(rows, columns)
        if not ends and show != "throughput":
            return Plotted(values)
        cells = [self.cell(int(row), int(column)) for row, column in np.broadcast(rows, columns)]
        low, high = np.array([(c.low, c.high) if c else (None, None) for c in cells], float).reshape(-1, 2).T
        spreads = [cell.spread for cell in cells if cell and cell.low is not None]
        if show != "throughput":
            return Plotted(values, low, high, spreads)
        if self.has_field("throughput"):
            stated = (cell.throughput if cell else () for cell in cells)
            rates = np.array([next((r.value for r in each if r.unit == unit), np.nan) for each in stated])
        else:
            rates = 1 / np.where(values > 0, values, np.nan)
        least, most = (rates * values / np.where(time > 0, time, np.nan) for time in (high, low))
        return Plotted(rates, least, most, spreads)


class Kind(NamedTuple):
    name: str  # as `sidebench chart --kind` takes it
    purpose: str
    order: int  # in menus
    applies: Callable[[Subject], bool]  # whether it has anything to show
    figure: Callable[[Subject], Figure]  # called only where it applies
    # How well it answers. The highest is drawn unless the user chooses; at 0 it is not even offered.
    merit: Callable[[Subject], int]
    # The values that fields of ChartSettings may take, besides their defaults.
    choices: Callable[[Subject], Mapping[str, Sequence[str]]] = lambda _: {}
    whole: bool = False  # whether it shows every row whatever is selected
