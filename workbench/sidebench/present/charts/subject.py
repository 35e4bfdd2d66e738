"""What a chart is asked to show, and what a kind of chart must say about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Cell, Section
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.cells import DIRECTIONS, RowWording
from sidebench.present.charts.figure import RATIO, Axis, Figure, Floats, Indices

MOST_MARKS = 500  # bars, boxes or lines in a chart, which says what it leaves out
MOST_PANES = 72
MOST_SEARCHED = 300  # rows that are examined one by one to learn whether a kind applies
_MOST_NEIGHBOURS = 40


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

    @cached_property
    def headlines(self) -> Indices:
        """The rows that are not folded under another, unless the view leaves no others."""
        folded = self.section.folded
        return np.flatnonzero(folded if folded.all() else ~folded)

    @cached_property
    def rows(self) -> Indices:
        return np.array(self.selected, np.intp) if self.selected else self.headlines

    @cached_property
    def valued(self) -> Indices:
        """Those of `rows` that have a value."""
        return self.rows[self.value_counts > 0]

    @cached_property
    def value_counts(self) -> Indices:
        counts: Indices = np.isfinite(self.section.values).sum(axis=1)[self.rows]
        return counts

    @cached_property
    def rated(self) -> Indices:
        """Those of `rows` that have a ratio to the baseline."""
        known = np.isfinite(self.section.ratios)
        known[:, self.section.baseline] = False
        return self.rows[known[self.rows].any(axis=1)]

    def among_neighbours(self) -> "Subject":
        """One selected row with the rest of its family, or else with the rows of its unit around it."""
        if len(self.selected) != 1:
            return self
        section, row = self.section, self.selected[0]
        alike = (section.unit_codes == section.unit_codes[row]) & (section.signs == section.signs[row])
        alike &= section.folded == section.folded[row]
        family = alike & (section.families == section.families[row])
        rows = np.flatnonzero(family if family.sum() > 1 else alike)
        start = max(
            0, min(int(np.searchsorted(rows, row)) - _MOST_NEIGHBOURS // 2, rows.size - _MOST_NEIGHBOURS)
        )
        metric, near = section.rows[row].metric, rows[start : start + _MOST_NEIGHBOURS].tolist()
        return Subject(
            section, self.view, self.settings, [n for n in near if section.rows[n].metric == metric]
        )

    @cached_property
    def cell(self) -> Callable[[int, int], Cell | None]:
        return cache(self.section.cell)

    @cached_property
    def wording(self) -> Callable[[int], RowWording]:
        """Of a row's cells, as the table has it."""
        return cache(partial(RowWording, self.section, rounded=True))

    def any_measurement(self, field: str) -> bool:
        """A quick look at the start of each run, which spares making cells of files that lack the field."""
        runs = [run for column in self.section.columns for run in column.runs]
        most = 20_000 // len(runs) + 10
        return any(getattr(each, field) for run in runs for each in run.measurements[:most])

    def rate_unit(self, row: int) -> str:
        """The unit of the throughput that the row's files report, if any."""
        cells = (self.cell(row, column) for column in np.flatnonzero(self.section.present[row]).tolist())
        return next((cell.throughput[0].unit for cell in cells if cell and cell.throughput), "")

    def can_show(self, rows: Indices) -> list[str]:
        """What may stand in for the values of these rows."""
        rates = self.any_measurement("throughput") and any(map(self.rate_unit, rows[:MOST_SEARCHED].tolist()))
        return [name for name, possible in (("throughput", rates), ("ratios", self.rated.size)) if possible]

    def shown(self, rows: Indices) -> Indices:
        """Those that have what the settings show."""
        if self.settings.show == "throughput":
            return rows[np.array([bool(self.rate_unit(row)) for row in rows.tolist()], bool)]
        figures = self.section.ratios if self.settings.show == "ratios" else self.section.values
        return rows.compress(np.isfinite(figures[rows]).any(axis=1))

    def ratio_axis(self, against: str = "") -> Axis:
        against = against or f"“{self.section.columns[self.section.baseline].name}”"
        return Axis(f"ratio against {against}, higher is better", RATIO, reference=1)

    def value_axis(self, index: int) -> Axis:
        """That of what the settings show of a row."""
        if self.settings.show == "ratios":
            return self.ratio_axis()
        if self.settings.show == "throughput":
            return Axis(f"{self.rate_unit(index)}, higher is better", self.rate_unit(index))
        row = self.section.rows[index]
        unit = ("" if row.metric else "time") if row.unit == "s" else row.unit or "unit not stated"
        parts = dict.fromkeys([row.metric, unit, DIRECTIONS[row.better]])
        return Axis(", ".join(part for part in parts if part), row.unit)

    def plotted(self, rows: Indices | int, columns: Indices | int, unit: str, ends: bool = True) -> Plotted:
        """What the settings show of these cells on an axis in `unit`, with their error bars if `ends`."""
        values, show = self.section.values[rows, columns], self.settings.show
        if show == "ratios":
            return Plotted(self.section.ratios[rows, columns])
        if not ends and show != "throughput":
            return Plotted(values)
        cells = [self.cell(int(row), int(column)) for row, column in np.broadcast(rows, columns)]
        low, high = np.array([(c.low, c.high) if c else (None, None) for c in cells], float).reshape(-1, 2).T
        spreads = [cell.spread for cell in cells if cell and cell.low is not None]
        if show != "throughput":
            return Plotted(values, low, high, spreads)
        rates = np.array(
            [next((r.value for r in (c.throughput if c else ()) if r.unit == unit), np.nan) for c in cells]
        )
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
