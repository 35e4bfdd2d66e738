"""The one wording of cells, for the window, the clipboard and every report. All text here is printable."""

from functools import cached_property, lru_cache
from math import floor, inf, isclose, isfinite, log10
from statistics import fmean

from msgspec import Struct

from sidebench.analysis.answer import SMALL_FACTOR
from sidebench.analysis.comparison import Cell, Section, Verdict
from sidebench.results.model import Change, Direction, Throughput
from sidebench.results.names import quantity
from sidebench.results.text import printable
from sidebench.results.units import (
    Scale,
    format_number,
    format_p,
    format_percent,
    format_ratio,
    format_value,
    parse_unit,
    scale_for,
)

ABSENT = "–"
ARROWS: dict[Direction | None, str] = {"higher": "↑", "lower": "↓", None: "?"}
DIRECTIONS: dict[Direction | None, str] = {
    "higher": "higher is better",
    "lower": "lower is better",
    None: "direction not stated",
}
MARKS: dict[Verdict, str] = {"better": "▲", "worse": "▼", "same": "=", "unknown": ""}
UNLIKE_MARK = "≠"
UNLIKE = "not like for like"
INTERVALS = "in brackets, the ratio's 95% interval"
FAILURES = ("failed", "fail")
REPORTED_VERDICTS: dict[str | None, Verdict] = {
    "improved": "better",
    "regressed": "worse",
    "no change": "same",
    "within noise": "same",
}
_REACH_FOR_FOUR_DIGITS, _REACH_FOR_THREE_DIGITS = 0.001, 0.15
_COLUMNS_FOR_PRECISION = 6


class CellText(Struct, gc=False):
    """The ratio, verdict and p of the baseline are empty."""

    value: str = ""
    spread: str = ""
    throughput: str = ""
    ratio: str = ""
    interval: str = ""  # of the ratio, where the samples were taken in turns
    verdict: str = ""
    p: str = ""
    reported_change: str = ""
    reported_verdict: str = ""
    reported_p: str = ""
    chosen: str = ""  # under "best of", where the column has no one best
    notes: str = ""  # such as "[1]"
    cell: Cell | None = None

    @property
    def ratio_in_full(self) -> str:
        return f"{self.ratio} {self.interval}".rstrip()


class RowWording:
    """A row's cells in words. They share one display unit.

    Reports are a record, and give four digits. `rounded` is for reading at a glance: the digits that the
    spread supports, and large changes as factors.
    """

    def __init__(self, section: Section, index: int, *, rounded: bool = False) -> None:
        self._section, self._index, self._rounded = section, index, rounded
        self.row = section.rows[index]
        self._values: list[float] = section.values[index].tolist()
        self._cells: dict[int, Cell | None] = {}
        self.scale = row_scale(self._values, self.row.unit)

    def text(self, column: int) -> CellText:
        return self.word(column, self._cell(column))

    def word(self, column: int, cell: Cell | None) -> CellText:
        """For a caller that has the cell already."""
        if cell is None:
            return CellText(ABSENT)
        text = CellText(self._value(cell), spread_text(cell), cell=cell)
        if cell.throughput:
            rates = leading_rates(cell) if self._rounded else cell.throughput
            text.throughput = printable(", ".join(self._rate(rate, cell) for rate in rates))
        if column != self._section.baseline:
            self._add_judgement(text, cell)
        if cell.chosen and len(self._section.chosen[column]) > 1:
            text.chosen = _choice_text(self._section, cell.chosen)
        if cell.reported:
            self._add_report(text, cell.reported)
        return text

    def _cell(self, column: int) -> Cell | None:
        if column not in self._cells:
            self._cells[column] = self._section.cell(self._index, column)
        return self._cells[column]

    def _value(self, cell: Cell) -> str:
        if cell.value is None:
            mean = _series_mean(cell, self.row.unit)
            return cell.status if mean is None else f"mean {_rounded_number(mean / self.scale.divisor, 0.01)}"
        value = cell.value / self.scale.divisor
        if not self._rounded:
            return format_number(value)
        return _rounded_number(value, self._precision if _reach(cell) else 0.0, self._stated_decimals)

    @cached_property
    def _precision(self) -> float:
        """One for the row, so that like values get like digits."""
        columns = [column for column, value in enumerate(self._values) if isfinite(value)]
        cells = map(self._cell, columns[:_COLUMNS_FOR_PRECISION])
        return min(filter(None, (_reach(cell) for cell in cells if cell)), default=0.0)

    @cached_property
    def _stated_decimals(self) -> int | None:
        """How many decimals it takes to give every value of the row exactly, if a few do."""
        values = [value / self.scale.divisor for value in self._values if isfinite(value)]
        exact = (n for n in range(4) if all(isclose(v, round(v, n), rel_tol=1e-12) for v in values))
        return next(exact, None)

    def _rate(self, rate: Throughput, cell: Cell) -> str:
        if not self._rounded:
            return format_value(rate.value, rate.unit)
        scale = scale_for([rate.value], rate.unit)
        return f"{_rounded_number(rate.value / scale.divisor, _reach(cell) or 0)} {spelled(scale.unit)}"

    def _add_judgement(self, text: CellText, cell: Cell) -> None:
        if cell.ratio is not None:
            text.ratio = rounded_ratio(cell.ratio) if self._rounded else format_ratio(cell.ratio)
        if cell.ratio_interval:
            text.interval = f"({'–'.join(format_ratio(end).rstrip('×') for end in cell.ratio_interval)})"
        if cell.test or cell.verdict != "unknown":
            text.verdict = cell.verdict
        if cell.p is not None:
            p = format_p(cell.p)
            text.p = f"p{p.replace(' ', '')}" if p.startswith("<") else f"p={p}"

    def _add_report(self, text: CellText, change: Change) -> None:
        if (estimate := change.estimate) is not None:
            unit = self.row.unit
            text.reported_change = change_text(estimate, unit) if self._rounded else format_percent(estimate)
        text.reported_verdict = change.verdict or ""
        if change.p is not None:
            text.reported_p = f"p={reported_p(change.p)}"


def flop_rates(cell: Cell | None) -> list[Throughput]:
    """Unlike a time, these compare across sizes and benchmarks, so they earn room beside other runs."""
    return [rate for rate in cell.throughput if rate.unit == "flop/s"] if cell else []


def spelled(text: str) -> str:
    """At a glance, "Gflop/s" is spelled as a score's is."""
    return text.replace("flop/s", "FLOP/s")


def leading_rates(cell: Cell) -> list[Throughput]:
    return flop_rates(cell) or cell.throughput


def sole_choice(section: Section, column: int) -> str:
    """Under "best of", the value that was this column's best in every row."""
    chosen = section.chosen[column]
    return _choice_text(section, chosen[0]) if len(chosen) == 1 else ""


def _choice_text(section: Section, value: str) -> str:
    """A word explains itself; a number needs its name."""
    return printable(value if quantity(value) is None else f"{section.best_of} {value}")


def row_scale(values: list[float], unit: str) -> Scale:
    """The display unit of a row's values, of which the absent ones are NaN."""
    scale = scale_for(values, unit)
    overflows = scale.divisor < 1 and inf in [abs(value) / scale.divisor for value in values]
    return Scale(1.0, unit) if overflows else scale


@lru_cache(maxsize=256)
def unit_text(better: Direction | None, unit: str) -> str:
    return printable(f"{ARROWS[better]} {unit}".rstrip())


def _rounded_number(value: float, reach: float, most_decimals: int | None = None) -> str:
    """Two to four digits, by the reach of the error bar as a fraction of the value: 0 if there is none."""
    if not 1e-4 <= abs(value) < 1e12:
        return format_number(value)
    digits = 4 if reach < _REACH_FOR_FOUR_DIGITS else 3 if reach < _REACH_FOR_THREE_DIGITS else 2
    decimals = max(0, digits - 1 - floor(log10(abs(value))))
    return f"{value:,.{decimals if most_decimals is None else min(decimals, most_decimals)}f}"


def rounded_ratio(ratio: float) -> str:
    return f"{ratio:.1f}×" if 9.995 <= ratio < 99.95 else format_ratio(ratio)


def change_text(fraction: float, unit: str) -> str:
    """A change of a value in words, since a sign does not say which way is good: "212× slower"."""
    if abs(fraction) < 0.0005 or fraction <= -1:
        return format_percent(fraction)
    factor = max(1 + fraction, 1 / (1 + fraction))
    if parse_unit(unit).kind == "s":
        word, share = "slower" if fraction > 0 else "faster", factor - 1
    else:
        word, share = "higher" if fraction > 0 else "lower", abs(fraction)
    return f"{rounded_ratio(factor)} {word}" if factor >= SMALL_FACTOR else f"{share:.1%} {word}"


def _reach(cell: Cell) -> float | None:
    """How far the error bar reaches from the value, as a fraction of it."""
    if not cell.value or cell.low is None or cell.high is None:
        return None
    return max(cell.high - cell.value, cell.value - cell.low) / abs(cell.value)


def spread_text(cell: Cell) -> str:
    reach = _reach(cell)
    if reach is None or not cell.value or cell.low is None or cell.high is None:
        return ""
    # "±" would reach below zero, or pass for a bar around a value that lies outside it.
    if reach >= 1 or min(cell.value - cell.low, cell.high - cell.value) < -0.005 * abs(cell.value):
        ends = ((end - cell.value) / abs(cell.value) for end in (cell.low, cell.high))
        return "…".join(format_percent(end) if abs(end) < 100 else ">9,999%" for end in ends)
    if 0 < reach < 0.001:
        return f"±{max(reach, 0.0001):.2%}"
    return f"±{reach:.1%}"


def reported_p(p: float) -> str:
    # Criterion prints two decimals, so its 0.00 is no evidence of p < 0.001.
    return f"{p:.2f}"


def _series_mean(cell: Cell, unit: str) -> float | None:
    """The mean of a sensor's readings, in `unit`."""
    means = [
        sum(reading / len(source.series) for reading in source.series)
        * (parse_unit(source.unit).factor / parse_unit(unit).factor)
        for _, source in cell.sources
        if source.series and cell.status == "series"
    ]
    return fmean(means) if means and isfinite(sum(means)) else None
