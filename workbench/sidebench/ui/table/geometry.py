"""Shares the table's width among its fields. It measures a sample and the extremes, never every row."""

import re
from heapq import nlargest
from itertools import groupby, takewhile
from typing import NamedTuple, get_args

import numpy as np
from PySide6.QtGui import QFont, QFontMetrics

from sidebench.present.cells import sole_choice
from sidebench.present.sheet import bar_reach
from sidebench.results.text import joined, printable
from sidebench.ui.table.model import SAMPLED_COLUMNS, Content, Field, FieldKind, Heading, Line, SectionModel
from sidebench.ui.widgets import bold

MARGIN = 20  # left of the names
PAD = 8
INDENT = 14
MARK = 14  # room for a verdict, a direction or a run's colour
LEAST_NAME, USUAL_NAME = 170, 260
LEAST_HEAD, USUAL_HEAD = 74, 150  # a column is widened further for its name only if there is room
ROOMY_COLUMN = 190
LEAST_BAR, LONGEST_BAR = 40, 130
LONGEST_UNIT, LONGEST_CHOICE = 130, 110
REPORTED_HEAD = ("change, as its", "own file reports")


class RunFields(NamedTuple):
    """The fields of one run."""

    column: int
    fields: list[int]
    headed: list[int]  # those under its name
    name: list[str]  # in one line or two

    def width(self, widths: list[int]) -> int:
        """Of the fields under its name."""
        return sum(widths[field] for field in self.headed)


class Geometry:
    def __init__(self, model: SectionModel, font: QFont) -> None:
        self.model, self.font = model, font
        self.plain, self.strong = QFontMetrics(font), QFontMetrics(bold(font))
        by_column = groupby(range(1, len(model.fields)), lambda index: model.fields[index].column)
        self.spans = [self._span(column, list(fields)) for column, fields in by_column]
        self.head_lines = 1 + max(len(span.name) for span in self.spans)
        self.reach = bar_reach(model.section)
        lines: list[Line] = [*model.sample, *map(model.line, range(min(2, model.rowCount())))]
        contents = [(field, model.content(line, field)) for line, field in self._places_to_measure(lines)]
        self.text_widths = {
            kind: self._widest([content for field, content in contents if field.kind == kind])
            for kind in get_args(FieldKind)
        }
        units = {(field.column, content.unit[:60]) for field, content in contents if content.unit}
        unit_widths = [(column, self.plain.horizontalAdvance(f" {unit}")) for column, unit in units]
        self._first_unit = min(max((width for _, width in unit_widths), default=0), LONGEST_UNIT)
        self._other_units = max((width for column, width in unit_widths if column), default=0)
        corner = min(max(map(self.plain.horizontalAdvance, self.corner())) + MARGIN + PAD, USUAL_NAME)
        self._name = max(LEAST_NAME, corner, *map(self._name_width, lines))

    def unit_width(self, column: int) -> int:
        """The room after a value. Long units stand only in the first column."""
        return self._other_units if column else self._first_unit

    def corner(self) -> list[str]:
        """The lines over the names."""
        outline = self.model.outline
        shared = outline.shared_by_all
        arrows = "↑ higher, ↓ lower is better" if np.isfinite(outline.section.values[:1000]).any() else ""
        return [outline.prefix, joined([shared.unit, shared.direction or arrows], ", ")]

    def subtitle(self, column: int) -> str:
        section = self.model.section
        baseline = "baseline" if column == section.baseline and len(section.columns) > 1 else ""
        detail = sole_choice(section, column) or printable(section.columns[column].detail)
        return joined([baseline, detail])

    def needed_widths(self) -> tuple[int, int]:
        """To show every run with shortened names, and with whole ones."""
        runs = sum(self._least_widths(with_spreads=False)) + 2 * PAD
        return runs + min(self._name, USUAL_NAME), runs + self._name + len(self.spans) * PAD

    def widths(self, available: int, name_width: int | None) -> list[int]:
        """Short of room, the spreads go. Spare room goes to the heads, the bars, and between the runs."""
        widths = self._least_widths(with_spreads=True)
        if sum(widths) + (name_width or min(self._name, available // 2)) > available:
            widths = self._least_widths(with_spreads=False)
        room = max(available - sum(widths), min(available // 3, USUAL_NAME))
        widths[0] = name_width or max(LEAST_NAME, min(self._name, room))
        lacking = [max(0, self._whole_head(span) - span.width(widths)) for span in self.spans]
        if wanted := sum(lacking):
            granted = min(1, max(0, available - PAD - sum(widths)) / wanted)
            for span, width in zip(self.spans, lacking, strict=True):
                widths[span.fields[0]] += int(width * granted)
        if len(self.spans) == 2 and (spare := available - sum(widths) - 6 * PAD) >= LEAST_BAR + PAD:
            widths[[field.kind for field in self.model.fields].index("ratio")] += min(LONGEST_BAR, spare)
        share = max(0, available - PAD - sum(widths)) // len(self.spans)
        for span in self.spans:
            widths[span.fields[0]] += min(share, max(ROOMY_COLUMN - span.width(widths), PAD))
        return widths

    def _span(self, column: int, fields: list[int]) -> RunFields:
        # The name of one of two runs stays over its values, which a bar may part from the ratios.
        apart = ("ratio" if len(self.model.section.columns) == 2 else "throughput", "reported-change")
        headed = takewhile(lambda at: self.model.fields[at].kind not in apart, fields)
        name = [printable(self.model.section.columns[column].short[:200])]
        if self._head_width(name) > (USUAL_HEAD if len(self.model.section.columns) > 2 else USUAL_NAME):
            cuts = [found.end() for found in re.finditer(r"[ _/-](?=\w)", name[0])]
            halves = ([name[0][:cut].rstrip(), name[0][cut:]] for cut in cuts)
            name = min(halves, key=lambda lines: max(map(len, lines)), default=name)
        return RunFields(column, fields, list(headed), name)

    def _head_width(self, name: list[str]) -> int:
        return max(map(self.strong.horizontalAdvance, name)) + MARK + 2 * PAD + 2

    def _whole_head(self, span: RunFields) -> int:
        subtitle = min(self.plain.horizontalAdvance(self.subtitle(span.column)) + 2 * PAD + 2, USUAL_NAME)
        return max(self._head_width(span.name), subtitle)

    def _least_widths(self, *, with_spreads: bool) -> list[int]:
        texts, reported_head = self.text_widths, max(map(self.plain.horizontalAdvance, REPORTED_HEAD))
        by_kind: dict[FieldKind, int] = {
            "name": 0,
            "value": texts["value"] + 3 * PAD,
            "spread": texts["spread"] + 2 if with_spreads else 0,
            "throughput": texts["throughput"] + 2 * PAD,
            "ratio": texts["ratio"] + MARK + PAD,
            "interval": texts["interval"] + PAD,
            "chosen": min(max(texts["chosen"], 3 * PAD), LONGEST_CHOICE) + PAD,
            "reported-change": max(texts["reported-change"] + MARK, reported_head) + 2 * PAD,
        }
        widths = [by_kind[field.kind] for field in self.model.fields]
        for span in self.spans:
            widths[span.fields[0]] += self.unit_width(span.column)
            head = min(max(self._head_width(span.name), LEAST_HEAD), USUAL_HEAD)
            widths[span.fields[0]] += max(0, head - span.width(widths))
        return widths

    def _places_to_measure(self, lines: list[Line]) -> list[tuple[Line, Field]]:
        section = self.model.section
        fields = [field for field in self.model.fields[1:] if field.column < SAMPLED_COLUMNS]
        fields += [Field("reported-change", column) for column in section.reporting_columns[-1:]]
        places = [(line, field) for field in fields for line in lines]
        extremes: list[tuple[FieldKind, float]] = [("value", 1), ("ratio", 1), ("ratio", -1)]
        for kind, sign in extremes if len(section.rows) else []:
            numbers = section.values if kind == "value" else section.ratios
            row, column = divmod(int(np.fmax(numbers * sign, -np.inf).argmax()), len(section.columns))
            places.append((row, Field(kind, column)))
        return places

    def _widest(self, contents: list[Content]) -> int:
        longest = nlargest(4, contents, lambda each: len(each.text) * (1.15 if each.bold else 1))
        return max(map(self._width, longest), default=0)

    def _width(self, content: Content) -> int:
        return (self.strong if content.bold else self.plain).horizontalAdvance(content.text[:200])

    def _name_width(self, line: Line) -> int:
        if isinstance(line, Heading):  # it has the whole line
            return 0
        content = self.model.content(line, Field("name"))
        before, after = MARGIN + INDENT * self.model.depth(line), PAD + (MARK if content.mark else 0)
        return before + self._width(content) + after
