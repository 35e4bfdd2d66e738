"""A section as a report's table: rows in words, their notes and legend, the totals and the systems."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import cycle
from math import inf, log
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from sidebench.analysis.comparison import Cell, Comparison, Row, Section
from sidebench.analysis.systems import system_fields
from sidebench.analysis.verdicts import margin_of
from sidebench.present.cells import ABSENT, ARROWS, DIRECTIONS, UNLIKE, CellText, RowWording, unit_text
from sidebench.results.text import counted, printable
from sidebench.results.units import format_ratio

NO_ROWS = "No row matches the view."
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

    @property
    def counts(self) -> bool:
        """Whether it is a headline, not a side figure or a restatement."""
        return not (self.row.metric or self.row.parent)


class Total(NamedTuple):
    label: str
    ratios: list[str]  # a text per column, as are the counts
    counts: list[str]


class Sheet:
    """The chosen rows of a section, with the notes that they refer to."""

    def __init__(self, section: Section, row_indices: Iterable[int] | None = None) -> None:
        self.section = section
        self.title = printable(section.title)
        self.names = [printable(column.name) for column in section.columns]
        self.hardware = [printable(column.hardware) for column in section.columns]
        self.summary = [printable(sentence) for sentence in section.summary]
        self.caveats = [printable(caveat) for caveat in section.caveats]
        self.compares = len(section.columns) > 1
        # A choice of rows is shown without the section's title, and perhaps without their parents.
        self._is_whole = row_indices is None
        self._notes: dict[str, int] = {}
        indices = range(len(section.rows)) if row_indices is None else row_indices
        rows = [RowWording(section, index) for index in indices]
        texts = [[row.text(column) for column in range(len(self.names))] for row in rows]
        kinds = sorted(
            {_spread_kind(each.cell.spread) for row in texts for each in row if each.cell and each.spread}
        )
        # An interval, a deviation and a range must not pass for one another.
        self._spreads = dict(zip(kinds, cycle(ascii_lowercase) if len(kinds) > 1 else [""], strict=False))
        self.lines = list(map(self._line, rows, texts))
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
        return "; ".join(parts)

    @property
    def spread_legend(self) -> str:
        return "; ".join(f"±{letter} {printable(kind)}" for kind, letter in self._spreads.items())

    @cached_property
    def totals(self) -> list[Total]:
        """The subtotals, then the whole section's geometric mean."""
        section = self.section
        means = [(mean.label, mean.geomeans, mean.counts) for mean in section.subtotals]
        columns = section.columns
        means.append(
            ("Geometric mean", [each.geomean for each in columns], [each.shared for each in columns])
        )
        totals = [self._total(*mean) for mean in means]
        return [total for total in totals if any(total.ratios)]

    def changes(self, threshold: float) -> list[RowText]:
        """The headline rows that broke or moved, largest change first."""
        sized = [
            (max(_size_of_change(entry.cell, base, threshold) for entry in line.entries), line)
            for line in self.lines
            if line.counts
            for base in [line.entries[self.section.baseline].cell]
        ]
        return [line for size, line in sorted(sized, key=lambda pair: -pair[0]) if size]

    def has(self, field: str, column: int) -> bool:
        """Whether any line has text in this field of CellText."""
        return any(getattr(line.entries[column], field) for line in self.lines)

    def _total(self, label: str, geomeans: list[float | None], counts: list[int]) -> Total:
        ratios = [
            "" if mean is None or column == self.section.baseline else format_ratio(mean)
            for column, mean in enumerate(geomeans)
        ]
        shown = [f"of {count:,}" if ratio else "" for ratio, count in zip(ratios, counts, strict=True)]
        return Total(printable(label), ratios, shown)

    def _line(self, wording: RowWording, texts: list[CellText]) -> RowText:
        row = wording.row
        mark = self._marks([row.note] if not row.metric else [])
        name = f"{row.name} ({row.metric})" if row.metric else row.name
        name, label = (printable(f"{text} {mark}" if mark else text) for text in (name, row.label))
        is_enough = self._is_whole and (
            row.parent or (row.family == self.section.title and len(name) > _LONG_NAME)
        )
        unit = unit_text(row.better, wording.scale.unit)
        entries = list(map(self._annotated, texts))
        return RowText(row, name, label if is_enough else name, printable(row.family), label, unit, entries)

    def _annotated(self, text: CellText) -> CellText:
        if not (cell := text.cell):
            return text
        notes = [cell.message, *(source.message for _, source in cell.sources)]
        if not cell.like_for_like:
            notes.append(f"{UNLIKE}: it did not time the same workload as the baseline")
        letter = self._spreads[_spread_kind(cell.spread)] if text.spread else ""
        marks = self._marks(notes)
        return text._replace(spread=text.spread + letter, notes=marks) if letter or marks else text

    def _marks(self, notes: list[str]) -> str:
        numbers = {self._notes.setdefault(note, len(self._notes) + 1) for note in notes if note}
        return "".join(f"[{number}]" for number in sorted(numbers))


def bar_reach(section: Section) -> float:
    """The logarithm of the ratio that fills a bar in the table."""
    ratios = section.ratios[section.comparable & (section.ratios > 0)]
    largest = max(ratios.max(initial=1.0), 1 / max(ratios.min(initial=1.0), 1 / _MOST_REACH))
    return log(np.clip(largest, _LEAST_REACH, _MOST_REACH))


def _size_of_change(cell: Cell | None, base: Cell | None, threshold: float) -> float:
    """The logarithm of the change, or 0 for none. An untested ratio counts by its size alone."""
    if cell is None:
        return 0.0
    if cell.status in ("failed", "fail") or (base and cell.like_for_like and _crosses_zero(cell, base)):
        return inf
    if cell.reported and cell.reported.verdict in ("improved", "regressed"):
        reported = abs(log(max(1 + (cell.reported.estimate or 0), 1e-12)))
    else:
        reported = 0.0
    size = abs(log(cell.ratio)) if cell.ratio and cell.like_for_like else 0.0
    changed = cell.verdict in ("better", "worse") or (not cell.test and size > margin_of(threshold))
    return max(reported, size * changed)


def _crosses_zero(cell: Cell, base: Cell) -> bool:
    """Such a change has no ratio, yet none is larger."""
    return cell.value is not None and base.value is not None and (cell.value > 0) != (base.value > 0)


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
