"""Which lines the table has: means, family headings, and the rows that are not folded away."""

from collections.abc import Collection
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from sidebench.analysis.comparison import Mean, Row, Section
from sidebench.results.text import SEPARATOR

OVERALL = "Geometric mean"


class Heading(NamedTuple):
    family: str
    rows: list[int]


Line = int | Heading | Mean  # a number is an index into the section's rows


class Outline:
    """Families start open and child rows folded; `toggled` holds the keys of those that are otherwise."""

    def __init__(self, section: Section, toggled: Collection[str]) -> None:
        self.section = section
        self.children: dict[str, list[int]] = {}
        self._toggled = toggled
        self._means = _means(section)
        self.lines: list[Line] = [*self._means[:1]]
        if self._means and self.is_open(self._means[0]):
            self.lines += self._means[1:]
        self._under_heading: set[str] = set()
        self._one_family = (
            not section.grouped
            and len(section.rows) > 1
            and all(row.family == section.title for row in section.rows)
        )
        tops = []
        for index, row in enumerate(section.rows):
            if row.parent and row.parent in self.index:
                self.children.setdefault(row.parent, []).append(index)
            else:
                tops.append(index)
        if section.grouped:
            for family, rows in groupby(tops, lambda index: section.rows[index].family):
                self._add_family(family, list(rows))
        else:
            self._add_rows(tops)

    @cached_property
    def index(self) -> dict[str, int]:
        return {row.id: index for index, row in enumerate(self.section.rows)}

    def key(self, line: Line) -> str:
        """Names a line across comparisons."""
        if isinstance(line, int):
            return self.section.rows[line].id
        return f"family {line.family}" if isinstance(line, Heading) else f"mean {line.label}"

    def places(self, keys: Collection[str]) -> list[int]:
        """Where the lines with these keys are."""
        if not keys:
            return []
        rows = {self.index.get(key) for key in keys}
        lines = enumerate(self.lines)
        return [
            place for place, line in lines if (line in rows if type(line) is int else self.key(line) in keys)
        ]

    def is_open(self, line: Line) -> bool | None:
        """None for a line with nothing under it."""
        if isinstance(line, Heading) or (len(self._means) > 1 and line is self._means[0]):
            return self.key(line) not in self._toggled
        return self.key(line) in self._toggled if self.key(line) in self.children else None

    def depth(self, line: Line) -> int:
        if not isinstance(line, int):
            return int(isinstance(line, Mean) and line is not self.lines[0])
        row = self.section.rows[line]
        if row.parent in self.children:
            return self.depth(self.index[row.parent]) + 1
        return int(row.family in self._under_heading)

    def title(self, row: Row) -> str:
        """As much of the row's name as the lines above it leave unsaid."""
        if row.parent in self.children:
            return row.label
        said = row.family in self._under_heading or row.family in ("", *row.label.split(SEPARATOR))
        return row.label if said or self._one_family else row.family + SEPARATOR + row.label

    def ancestors(self, row: Row) -> list[Line]:
        """The lines that must be open for the row to show. A heading's rows are left out."""
        if row.parent in self.children:
            parent = self.index[row.parent]
            return [*self.ancestors(self.section.rows[parent]), parent]
        return [Heading(row.family, [])] if row.family in self._under_heading else []

    def _add_family(self, family: str, rows: list[int]) -> None:
        if family and len(rows) > 1:
            heading = Heading(family, rows)
            self._under_heading.add(family)
            self.lines.append(heading)
            if not self.is_open(heading):
                return
        self._add_rows(rows)

    def _add_rows(self, rows: list[int]) -> None:
        if not (self.children and self._toggled):
            self.lines += rows
            return
        for index in rows:
            self.lines.append(index)
            if self.is_open(index):
                self._add_rows(self.children[self.section.rows[index].id])


def _means(section: Section) -> list[Mean]:
    """Those that have a figure besides the baseline's own."""
    columns = section.columns
    overall = Mean(OVERALL, [column.geomean for column in columns], [column.shared for column in columns])
    others = [column for column in range(len(columns)) if column != section.baseline]
    return [mean for mean in (overall, *section.subtotals) if any(mean.geomeans[column] for column in others)]
