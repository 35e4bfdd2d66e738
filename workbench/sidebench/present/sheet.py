"""A section as a report's table: rows in words, their notes and legend, the totals and the systems."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import cycle
from math import log
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Cell, Comparison, Mean, Row, Section
from sidebench.analysis.systems import system_fields
from sidebench.present.cells import (
    ABSENT,
    ARROWS,
    DIRECTIONS,
    INTERVALS,
    UNLIKE,
    CellText,
    RowWording,
    sole_choice,
    unit_text,
)
from sidebench.present.lead import lead_of
from sidebench.results.text import counted, joined, printable
from sidebench.results.units import format_ratio

NO_ROWS = "No row matches the view."
OVERALL = "Geometric mean"
_UNLIKE_NOTE = f"{UNLIKE}: it did not time the same workload as the baseline"
_LONG_NAME = 40
# A full bar is the largest change, within these bounds: noise stays short, and an outlier flattens nothing.
_LEAST_REACH, _MOST_REACH = 1.5, 16.0


class RowText(NamedTuple):
    row: Row
    name: str  # whole, with the metric
    brief: str  # the label if that is enough and the name is long; else the name
    family: str
    label: str  # enough under the family's heading
    unit: str  # after the arrow of its direction
    entries: list[CellText]


class Total(NamedTuple):
    label: str
    ratios: list[str]  # a text per column, as are the counts
    counts: list[str]


class Sheet:
    """The chosen rows of a section, with the notes that they refer to."""

    def __init__(
        self, section: Section, row_indices: Sequence[int] | None = None, *, with_reasons: bool = False
    ) -> None:
        """The section must have a grid, as `Section.readable()` has."""
        self.section = section
        self.title = printable(section.title)
        self.names = [printable(column.name) for column in section.columns]
        self.hardware = [
            joined([printable(column.hardware), sole_choice(section, index)])
            for index, column in enumerate(section.columns)
        ]
        self.lead = lead_of(section)
        said = section.basis if section.rows else ""  # above the table
        # With only one result, a race's answer says all that a summary or a mean would.
        summary = [] if section.is_one_race else section.summary
        self.summary = [printable(sentence) for sentence in summary if sentence not in said]
        self.caveats = [printable(caveat) for caveat in section.caveats]
        self.compares = len(section.columns) > 1
        self._notes: dict[str, int] = {}
        indices = range(len(section.rows)) if row_indices is None else row_indices
        cells = list(section.cells(indices, with_reasons=with_reasons))
        filled = (cell for row in cells for cell in row if cell)
        spreads = {cell.spread for cell in filled if cell.value and cell.low is not None}
        kinds = sorted(set(map(_spread_kind, spreads)))
        # An interval, a deviation and a range must not pass for one another.
        self._spreads = dict(zip(kinds, cycle(ascii_lowercase) if len(kinds) > 1 else [""], strict=False))
        self.lines = list(map(self._line, indices, cells))
        self.reporting_columns = [
            column
            for column in section.reporting_columns
            if self.has("reported_change", column) or self.has("reported_verdict", column)
        ]

    @property
    def extent(self) -> str:
        shown, total = len(self.section.rows), self.section.total_rows
        return (f"{shown:,} of " if shown < total else "") + counted(total, "row")

    @property
    def notes(self) -> list[str]:
        return [f"[{number}] {printable(note)}" for note, number in self._notes.items()]

    @property
    def legend(self) -> str:
        directions = {line.row.better for line in self.lines}
        parts = [f"{ARROWS[better]} {text}" for better, text in DIRECTIONS.items() if better in directions]
        if self.compares and directions - {None}:
            parts.append(f"a ratio above 1 is better than {self.names[self.section.baseline]}")
        if any(entry.interval for line in self.lines for entry in line.entries):
            parts.append(INTERVALS)
        return "; ".join(parts)

    @property
    def spread_legend(self) -> str:
        return "; ".join(f"±{letter} {printable(kind)}" for kind, letter in self._spreads.items())

    @cached_property
    def totals(self) -> list[Total]:
        return [] if self.section.is_one_race else list(map(self._total, means_of(self.section)))

    def has(self, field: str, column: int) -> bool:
        """Whether any line has text in this field of CellText."""
        return any(getattr(line.entries[column], field) for line in self.lines)

    def _total(self, mean: Mean) -> Total:
        ratios = [
            "" if ratio is None or column == self.section.baseline else format_ratio(ratio)
            for column, ratio in enumerate(mean.geomeans)
        ]
        counts = [f"of {count:,}" if ratio else "" for ratio, count in zip(ratios, mean.counts, strict=True)]
        return Total(printable(mean.label), ratios, counts)

    def _line(self, index: int, cells: list[Cell | None]) -> RowText:
        wording = RowWording(self.section, index)
        row = wording.row
        mark = f" {self._marks([row.note])}" if row.note and not row.metric else ""
        name, label = printable(row.whole_name + mark), printable(row.label + mark)
        if row.parent and self.section.is_one_race:
            name = label
        is_enough = row.parent or (row.family == self.section.title and len(name) > _LONG_NAME)
        unit = unit_text(row.better, wording.scale.unit)
        entries = [wording.word(column, cell) for column, cell in enumerate(cells)]
        for entry in entries:
            if entry.cell:
                self._annotate(entry, entry.cell)
        return RowText(row, name, label if is_enough else name, printable(row.family), label, unit, entries)

    def _annotate(self, text: CellText, cell: Cell) -> None:
        if text.spread and len(self._spreads) > 1:
            text.spread += self._spreads[_spread_kind(cell.spread)]
        if cell.message or len(cell.sources) > 1 or not cell.like_for_like:
            unlike = "" if cell.like_for_like else _UNLIKE_NOTE
            text.notes = self._marks([cell.message, *(source.message for _, source in cell.sources), unlike])

    def _marks(self, notes: list[str]) -> str:
        numbers = {self._notes.setdefault(note, len(self._notes) + 1) for note in notes if note}
        return "".join(f"[{number}]" for number in sorted(numbers))


def bar_reach(section: Section) -> float:
    """The logarithm of the ratio that fills a bar in the table."""
    ratios = section.ratios[section.comparable & (section.ratios > 0)]
    largest = max(ratios.max(initial=1.0), 1 / max(ratios.min(initial=1.0), 1 / _MOST_REACH))
    return log(np.clip(largest, _LEAST_REACH, _MOST_REACH))


def means_of(section: Section) -> list[Mean]:
    """By metric, by subtotal and then overall: those that have a figure besides the baseline's own."""
    columns = section.columns
    overall = Mean(OVERALL, [column.geomean for column in columns], [column.shared for column in columns])
    return [
        mean
        for mean in (*section.metrics, *section.subtotals, overall)
        if any(ratio for column, ratio in enumerate(mean.geomeans) if column != section.baseline)
    ]


def largest_changes(section: Section) -> list[int]:
    """The headline rows that changed for better or worse, largest first. A change without a ratio leads."""
    other_outcome = section.statuses != section.statuses[:, [section.baseline]]
    changed = section.changed & section.counted[:, None] & (other_outcome | (section.signs != 0)[:, None])
    sizes = np.where(changed, np.nan_to_num(np.abs(np.log(section.ratios)), nan=np.inf), -1.0)
    for column in section.reporting_columns:
        for row in np.flatnonzero(changed[:, column] & np.isin(sizes[:, column], (0, np.inf))).tolist():
            if (cell := section.cell(row, column)) and cell.reported and cell.reported.estimate:
                sizes[row, column] = abs(log(max(1 + cell.reported.estimate, 1e-12)))
    largest = sizes.max(axis=1)
    rows: list[int] = np.argsort(-largest, kind="stable")[: np.count_nonzero(largest >= 0)].tolist()
    return rows


@lru_cache(maxsize=256)
def _spread_kind(spread: str) -> str:
    return re.sub(r"of [\d,]+ samples", "of the samples", spread).removeprefix("± ")


class SystemTable(NamedTuple):
    """The machines behind a section. Each row is a field's name and its value in every run."""

    names: list[str]
    differing: list[tuple[str, list[str]]]
    common: list[tuple[str, str]]


def systems_of(comparison: Comparison, section: Section) -> SystemTable:
    used = {run.id for column in section.columns for run in column.runs}
    labels = [label for label in comparison.runs if label.run.id in used]
    systems = SystemTable([printable(label.name) for label in labels], [], [])
    for field in system_fields([label.run for label in labels]):
        values = [printable(value) for value in field.values]
        if field.differs:
            systems.differing.append((printable(field.name), [value or ABSENT for value in values]))
        else:
            systems.common.append((printable(field.name), max(values)))
    return systems
