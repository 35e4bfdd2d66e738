"""A section as lines and fields for Qt. Only the places that are asked for are worded.

Sorting and filtering are the comparison's, never a proxy model's.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from sidebench.analysis.arrays import Codes, Mask
from sidebench.analysis.comparison import Mean, Section, Verdict
from sidebench.present.cells import (
    FAILURES,
    MARKS,
    REPORTED_VERDICTS,
    UNLIKE_MARK,
    CellText,
    RowWording,
    flop_rates,
    rounded_ratio,
)
from sidebench.present.outline import Outline, UnitPlaces
from sidebench.present.sheet import OVERALL, means_of
from sidebench.results.text import printable

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
DISPLAY, SPOKEN = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole
FieldKind = Literal[
    "name", "value", "spread", "throughput", "chosen", "ratio", "interval", "p", "reported-change"
]
DOUBT = "!"
# With more runs than these, the figure is left to the details, so that the runs fit side by side.
MOST_RUNS_WITH_SPREAD = 3
SAMPLED_CELLS = 240
SAMPLED_CELLS_IF_LARGE = 72  # there is other work to wait for
LARGE_SECTION = 2000
SAMPLED_COLUMNS = 12
MOST_LEADING_MEANS = 12
_INKS: dict[Verdict, str] = {"better": "better", "worse": "worse", "same": "muted", "unknown": "muted"}


class Field(NamedTuple):
    """One of the table's own columns."""

    kind: FieldKind
    column: int = -1  # of the section

    def sort_key(self, section: Section) -> str:
        """What View.sort calls this field."""
        kind = {"chosen": "value", "interval": "ratio"}.get(self.kind, self.kind)
        return kind if self.column < 0 else f"{kind}:{section.columns[self.column].id}"


class Heading(NamedTuple):
    number: int


Line = int | Heading | Mean  # a number is an index into the section's rows


class Content(NamedTuple):
    text: str = ""
    ink: str = "text"  # the name of one of the theme's colours
    bold: bool = False
    mark: str = ""
    unit: str = ""
    bar: float | None = None  # a ratio


class _WordedRow(NamedTuple):
    wording: RowWording
    units: UnitPlaces
    best: float | None


@dataclass(frozen=True)
class Folding:
    """Which lines are open. It outlives the model, so it knows them by the id of their first row."""

    headings_open: bool = True
    rows_open: bool | None = None  # None opens those that hide something worth seeing
    other_headings: frozenset[str] = frozenset()  # the exceptions to those two
    other_rows: frozenset[str] = frozenset()


class SectionModel(QAbstractTableModel):
    """One state of the table; a change makes a new model."""

    def __init__(self, outline: Outline, folding: Folding, with_mean: bool, parent: QObject) -> None:
        super().__init__(parent)
        self.outline, self.section, self.folding = outline, outline.section, folding
        means = sorted(means_of(self.section), key=lambda mean: mean.label != OVERALL)
        self._means = [mean for mean in means if with_mean or mean.label != OVERALL]
        self._wordings: dict[int, _WordedRow] = {}
        self._texts: dict[tuple[int, int], CellText] = {}
        self._contents: dict[tuple[int, Field], Content] = {}
        self._children = np.bincount(outline.parents, minlength=len(outline.parents)) - 1
        self._open_headings = np.full(len(outline.starts) + 1, folding.headings_open)
        self._open_headings[outline.headings[self.rows_with(folding.other_headings)]] ^= True
        self._open_headings[-1] = True  # for the rows without a heading
        self._open_rows = self._rows_open_at_first()
        self._open_rows[self.rows_with(folding.other_rows)] ^= True
        self.codes = self._codes()
        self.sample = self._sample()
        self.fields = [Field("name")]
        for column in range(len(self.section.columns)):
            self.fields += [Field(kind, column) for kind in self._kinds(column)]

    def line(self, place: int) -> Line:
        code = int(self.codes[place])
        if code >= 0:
            return code
        return self._means[~code] if ~code < len(self._means) else Heading(~code - len(self._means))

    def rows_with(self, ids: Iterable[str]) -> list[int]:
        return [index for index in map(self.section.index_of, ids) if index is not None]

    def rows_at(self, places: Codes) -> Codes:
        """The rows of these lines, in the order shown. A heading stands for the rows under it."""
        codes, outline = self.codes[places], self.outline
        headings = ~codes - len(self._means)
        chosen = np.isin(outline.headings, headings[headings >= 0]) & ~self.section.folded
        chosen[codes[codes >= 0]] = True
        rows: Codes = outline.order[chosen[outline.order]]
        return rows

    def key(self, place: int) -> tuple[str, str]:
        """Names a line across comparisons."""
        line = self.line(place)
        if isinstance(line, Mean):
            return "mean", line.label
        row = int(self.outline.rows_under(line.number)[0]) if isinstance(line, Heading) else line
        return "heading" if isinstance(line, Heading) else "row", self.section.rows[row].id

    def places(self, keys: list[tuple[str, str]]) -> Codes:
        """Where the lines with these keys are."""
        rows = self.rows_with(name for kind, name in keys if kind == "row")
        headings = self.outline.headings[self.rows_with(name for kind, name in keys if kind == "heading")]
        means = [~place for place, mean in enumerate(self._means) if ("mean", mean.label) in keys]
        codes = [*rows, *means, *~(headings[headings >= 0] + len(self._means))]
        return np.flatnonzero(np.isin(self.codes, codes))

    def is_open(self, line: Line) -> bool | None:
        """None for a line with nothing under it."""
        if isinstance(line, Heading):
            return bool(self._open_headings[line.number])
        return bool(self._open_rows[line]) if isinstance(line, int) and self._children[line] > 0 else None

    def toggled(self, place: int) -> Folding:
        kind, row_id = self.key(place)
        if kind == "row":
            return replace(self.folding, other_rows=self.folding.other_rows ^ {row_id})
        return replace(self.folding, other_headings=self._toggled_heading(row_id))

    def revealing(self, row: int) -> Folding:
        """The folding under which this row shows."""
        folding, parent, rows = self.folding, int(self.outline.parents[row]), self.section.rows
        if parent != row and not self._open_rows[parent]:
            folding = replace(folding, other_rows=folding.other_rows ^ {rows[parent].id})
        if not self._open_headings[self.outline.headings[row]]:
            folding = replace(folding, other_headings=self._toggled_heading(rows[row].id))
        return folding

    def depth(self, line: Line) -> int:
        if not isinstance(line, int):
            return 0
        return int(self.outline.headings[line] >= 0) + int(self.section.folded[line])

    def text(self, row: int, column: int) -> CellText:
        if (row, column) not in self._texts:
            self._texts[row, column] = self._worded(row).wording.text(column)
        return self._texts[row, column]

    def content(self, line: Line, field: Field) -> Content:
        if isinstance(line, Mean):
            return _mean_content(line, field, self.section.baseline)
        if isinstance(line, Heading):
            shared = self.outline.shared_under(line.number).text
            named = Content(self.outline.title(line.number), bold=True, unit=shared)
            return named if field.kind == "name" else Content()
        if (line, field) not in self._contents:
            self._contents[line, field] = self._row_content(line, field)
        return self._contents[line, field]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.codes)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, SPOKEN) or not index.isValid():
            return None
        line, field = self.line(index.row()), self.fields[index.column()]
        speaks_name = role == SPOKEN and field.kind == "name"
        if speaks_name and isinstance(line, int) and not self.section.folded[line]:
            return printable(self.section.rows[line].name)
        return self.content(line, field).text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role != DISPLAY or orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.fields):
            return None
        kind, column = self.fields[section]
        return "Benchmark" if column < 0 else f"{self.section.columns[column].name}: {kind}"

    def _toggled_heading(self, row_id: str) -> frozenset[str]:
        headings, others = self.outline.headings, self.folding.other_headings
        (heading,) = headings[self.rows_with([row_id])]
        named = {other for other in others if heading in headings[self.rows_with([other])]}
        return others - named if named else others | {row_id}

    def _rows_open_at_first(self) -> Mask:
        section, parents = self.section, self.outline.parents
        if self.folding.rows_open is not None or not section.folded.any():
            return np.full(len(parents), bool(self.folding.rows_open))
        is_lone = np.count_nonzero(~section.folded) == 1 and section.total_rows == len(parents)
        is_open = np.full(len(parents), is_lone)
        # Rows under which only a side figure changed, such as more allocations in the same time.
        changed = np.atleast_1d(section.changed.any(axis=1))
        is_open[parents[changed & ~changed[parents]]] = True
        return is_open

    def _codes(self) -> Codes:
        """A number per line: a row's index, or below zero the means and then the headings."""
        outline, means = self.outline, len(self._means)
        unfolded = ~self.section.folded | self._open_rows[outline.parents]
        shown = unfolded & self._open_headings[outline.headings]
        headings = ~(np.arange(len(outline.starts)) + means)
        codes = np.insert(outline.order, outline.starts, headings)
        kept = np.insert(shown[outline.order], outline.starts, True)
        leading = means if means <= MOST_LEADING_MEANS else 0  # or they would bury the rows
        return np.concatenate([~np.arange(leading), codes[kept], ~np.arange(leading, means)])

    def _sample(self) -> list[int]:
        """The rows by which fields are chosen and measured: wording them all would take seconds."""
        cells = SAMPLED_CELLS_IF_LARGE if self.section.values.size > LARGE_SECTION else SAMPLED_CELLS
        count = cells // min(len(self.section.columns), SAMPLED_COLUMNS)
        rows = self.codes[self.codes >= 0]
        sample: list[int] = rows[:: len(rows) // count + 1].tolist()
        return sample

    def _kinds(self, column: int) -> list[FieldKind]:
        section, count = self.section, len(self.section.columns)
        texts = [self.text(row, column) for row in self.sample] if count <= MOST_RUNS_WITH_SPREAD else []
        wanted: dict[FieldKind, bool] = {
            "value": True,
            "spread": any(text.spread for text in texts),
            "throughput": any(text.throughput if count == 1 else flop_rates(text.cell) for text in texts),
            "ratio": column != section.baseline,
            "interval": any(text.interval for text in texts),
            "chosen": len(section.chosen[column]) > 1,
            "reported-change": column in section.reporting_columns,
        }
        return [kind for kind, is_wanted in wanted.items() if is_wanted]

    def _worded(self, row: int) -> _WordedRow:
        if row not in self._wordings:
            wording = RowWording(self.section, row, rounded=True)
            units = self.outline.unit_places(row, wording.scale.unit)
            self._wordings[row] = _WordedRow(wording, units, _best_value(self.section, row))
        return self._wordings[row]

    def _row_content(self, row: int, field: Field) -> Content:
        _, units, best = self._worded(row)
        if field.kind == "name":
            ink = "muted" if self.section.folded[row] else "text"
            return Content(self.outline.name(row), ink, mark=units.arrow)
        text = self.text(row, field.column)
        unit = "" if units.once and field.column else units.unit
        alone = unit if units.once else ""  # where there is no value, it still speaks for the row
        if not (cell := text.cell):
            return Content(text.value, "faint", unit=alone) if field.kind == "value" else Content()
        match field.kind:
            case "value" if cell.value is None and text.value == cell.status:
                failed = cell.status in FAILURES
                return Content(text.value, "error" if failed else "muted", bold=failed, unit=alone)
            case "value":
                mark = DOUBT if cell.message else ""
                return Content(text.value, bold=best is not None and cell.value == best, mark=mark, unit=unit)
            case "ratio" if text.ratio and not cell.like_for_like:
                return Content(text.ratio, "faint", mark=UNLIKE_MARK)
            case "ratio" if text.ratio:
                return _judged(text.ratio, cell.verdict)._replace(bar=cell.ratio)
            case "reported-change":
                verdict = REPORTED_VERDICTS.get(text.reported_verdict, "unknown")
                return _judged(text.reported_change or text.reported_verdict, verdict)
            case "spread" | "interval" | "chosen" | "throughput":
                return Content(getattr(text, field.kind), "muted")
        return Content()


def _best_value(section: Section, row: int) -> float | None:
    """None unless several runs are alike but for their values."""
    if len(section.columns) < 3 or not (sign := section.signs[row]) or not section.comparable[row].all():
        return None
    differ = section.changed[row].any() or not section.present[row, section.baseline]
    scores = section.values[row][np.isfinite(section.values[row])] * sign
    return float(scores.max() * sign) if differ and len(scores) > 1 and scores.min() < scores.max() else None


def _mean_content(mean: Mean, field: Field, baseline: int) -> Content:
    if field.kind == "name":
        return Content(printable(mean.label), bold=True)
    ratio = mean.geomeans[field.column] if field.column != baseline else None
    if ratio is not None and field.kind == "ratio":
        return Content(rounded_ratio(ratio), bold=True, bar=ratio)
    if ratio is not None and field.kind == "value":
        return Content(f"of {mean.counts[field.column]:,}", "muted")
    return Content()


def _judged(text: str, verdict: Verdict) -> Content:
    return Content(text, _INKS[verdict], verdict in ("better", "worse"), MARKS[verdict])
