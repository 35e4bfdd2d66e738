"""What each place in the table says."""

from typing import NamedTuple

from sidebench.analysis.comparison import Cell, Mean, Row, Section, Verdict
from sidebench.present.cells import ARROWS, spread_text
from sidebench.results.model import Change
from sidebench.results.text import printable
from sidebench.results.units import (
    Scale,
    format_number,
    format_p,
    format_percent,
    format_ratio,
    format_value,
    scale_for,
)
from sidebench.ui.table.fields import Field
from sidebench.ui.table.lines import OVERALL, Heading, Line, Outline

MARKS: dict[Verdict, str] = {"better": "▲", "worse": "▼", "same": "=", "unknown": ""}
UNLIKE = "≠"
DOUBT = "!"
_VERDICT_INKS: dict[Verdict, str] = {"better": "better", "worse": "worse", "same": "muted", "unknown": "text"}
_REPORTED_VERDICTS: dict[str | None, Verdict] = {
    "improved": "better",
    "regressed": "worse",
    "no change": "same",
    "within noise": "same",
    None: "unknown",
}
_STATUS_INKS = {"failed": "error", "fail": "error", "pass": "better"}


class Content(NamedTuple):
    text: str = ""
    ink: str = "text"  # the name of one of the theme's colours
    bold: bool = False
    mark: str = ""
    bar: float | None = None  # a ratio


class Contents:
    """Works out only the places that are asked for, so a long table costs no more than a short one."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._section: Section = outline.section
        self._cells: dict[tuple[int, int], Cell | None] = {}
        self._scales: dict[int, Scale] = {}

    def at(self, line: Line, field: Field) -> Content:
        if isinstance(line, Heading):
            named = Content(printable(line.family), bold=True, mark=f"{len(line.rows):,}")
            return named if field.kind == "name" else Content()
        if isinstance(line, Mean):
            return _mean(line, field, self._section.baseline)
        row = self._section.rows[line]
        if field.kind == "name":
            return self._name(row)
        if field.kind == "unit":
            unit = printable(self._scale(line).unit)
            return Content(unit or "no unit", "muted" if unit else "faint", mark=ARROWS[row.better])
        cell = self.cell(line, field.column)
        if field.kind == "value":
            return _value(cell, self._scale(line))
        return _figure(cell, field) if cell else Content()

    def cell(self, row: int, column: int) -> Cell | None:
        if (row, column) not in self._cells:
            self._cells[row, column] = self._section.cell(row, column)
        return self._cells[row, column]

    def _name(self, row: Row) -> Content:
        folded = len(self._outline.children.get(row.id, ()))
        title = printable(self._outline.title(row))
        return Content(title, "muted" if row.parent else "text", mark=f"+{folded}" if folded else "")

    def _scale(self, row: int) -> Scale:
        if row not in self._scales:
            self._scales[row] = scale_for(self._section.values[row].tolist(), self._section.rows[row].unit)
        return self._scales[row]


def _mean(mean: Mean, field: Field, baseline: int) -> Content:
    overall = mean.label == OVERALL
    if field.kind == "name":
        return Content(printable(mean.label), bold=overall)
    ratio = mean.geomeans[field.column] if field.column not in (-1, baseline) else None
    if ratio is not None and field.kind == "ratio":
        return Content(format_ratio(ratio), bold=overall, bar=ratio)
    if ratio is not None and field.kind == "value":
        return Content(f"of {mean.counts[field.column]:,}", "muted")
    return Content()


def _value(cell: Cell | None, scale: Scale) -> Content:
    if cell is None:
        return Content("–", "faint")
    if cell.value is None:
        return Content(cell.status, _STATUS_INKS.get(cell.status, "muted"), bold=cell.status in _STATUS_INKS)
    return Content(format_number(cell.value / scale.divisor), mark=DOUBT if cell.message else "")


def _figure(cell: Cell, field: Field) -> Content:
    match field.kind:
        case "spread":
            return Content(spread_text(cell), "muted")
        case "throughput" if cell.throughput:
            return Content(
                printable(format_value(cell.throughput[0].value, cell.throughput[0].unit)), "muted"
            )
        case "ratio" if cell.ratio is not None and not cell.like_for_like:
            return Content(format_ratio(cell.ratio), "muted", mark=UNLIKE)
        case "ratio" if cell.ratio is not None:
            return _judged(format_ratio(cell.ratio), cell.verdict)._replace(bar=cell.ratio)
        case "p" if cell.p is not None:
            return Content(format_p(cell.p), "muted")
    return _reported(cell.reported, field) if cell.reported else Content()


def _reported(change: Change, field: Field) -> Content:
    verdict = _REPORTED_VERDICTS[change.verdict]
    match field.kind:
        case "reported-change" if change.estimate is not None:
            return _judged(format_percent(change.estimate), verdict)._replace(mark="")
        case "reported-p" if change.p is not None:
            return Content(reported_p(change.p), "muted")
        case "reported-verdict" if change.verdict:
            return _judged(change.verdict, verdict)._replace(bold=False)
    return Content()


def reported_p(p: float) -> str:
    # Criterion prints two decimals, so its 0.00 does not mean below 0.001.
    return f"{p:.2f}" if round(p, 2) == p else format_p(p)


def _judged(text: str, verdict: Verdict) -> Content:
    return Content(text, _VERDICT_INKS[verdict], verdict in ("better", "worse"), MARKS[verdict])
