"""Guesses which rows of a table are no results: those that sum up the others, and notes on the runs."""

import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, takewhile
from math import nan
from typing import NamedTuple

from sidebench.formats.delimited import Row, parse_number
from sidebench.formats.tables.cells import content, is_blank, is_numeral, split_figure
from sidebench.formats.tables.heads import keyword, stated_unit
from sidebench.formats.tables.layout import FIGURES, Column, Layout
from sidebench.results.units import parse_unit


class Footer(NamedTuple):
    why: str
    is_left_out: bool = True
    is_doubt: bool = False


_SUMS_UP = Footer("it sums up the other rows")
_NOTE = Footer("it describes the runs, and is no result")
_LIKELY_NOTE = Footer("it seems to describe the runs", is_doubt=True)
_SET_OFF = Footer("it stands apart from the others", is_left_out=False, is_doubt=True)
_LIKE_A_SUM = Footer("it is named like a sum of the others", is_left_out=False, is_doubt=True)

_Statistic = Callable[[list[float]], float]
_MEANS: list[_Statistic] = [statistics.fmean, statistics.geometric_mean, statistics.harmonic_mean]
_TOTALS: list[_Statistic] = [sum, *_MEANS]
_SUMMARIES: dict[str, list[_Statistic]] = {
    # No benchmark is called this, so the figures need not bear it out.
    "(?:grand |sub-?)totals?|geo[ .-]?mean|(?:geometric|harmonic|arithmetic) mean": [],
    "speed-?up|improvement|slowdown": [],
    "totals?|overall|summe|gesamt|итого|合计|合計": _TOTALS,
    "sum": [sum],
    "average|avg|mean|mittelwert|moyenne|promedio|平均": _MEANS,
    "median": [statistics.median],
    "min(?:imum)?|max(?:imum)?|best|worst": [min, max],
    r"st(?:andard|d)?\.? ?dev(?:iation)?|std|sd|σ|variance": [
        statistics.stdev,
        statistics.pstdev,
        statistics.variance,
    ],
}
_SUMMARY = re.compile(
    f"(?:{'|'.join(f'({names})' for names in _SUMMARIES)})"
    r"(?:[ .]+(?:time|score|result|value|runtime|latency|of all)s?)?\.?(?: \([^)]*\))?:?",
    re.IGNORECASE,
)
_FACT = re.compile(
    r"(?:(?:cpu|gpu|total|system|physical|logical|number of|no of|num) )*"
    r"(?:v?ram|cores|core count|vcpus?|clock speed|tdp|watts|wattage"
    r"|price|msrp)(?: size)?(?: ?[(\[]?(?:[kmgt]i?b|[mg]hz|w|usd|eur|[$€£])[)\]]?)?:?"
    r"|(?:cost|power|clock|frequency) \(.{1,3}\):?"
)
# These name benchmarks too, so they count only below an empty row or beside a surer one.
_LIKELY_FACT = re.compile(
    r"(?:cpus?|gpus?|memory|threads|disk|ssd|storage|cache|os|driver|version|date|(?:release )?year|runs|cost"
    r"|power|clock|frequency)(?: \(.*\))?:?"
)
_LONGEST_FOOTER = 20  # rows
_MOST_SUMMARIES = 100  # in one run


def row_name(row: Row, layout: Layout) -> str:
    if layout.label and is_summary(row.cells[0]):
        return row.cells[0]
    return row.cells[layout.label] or next(filter(None, row.cells), "")


def is_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def guess_footers(rows: list[Row], layout: Layout) -> dict[int, Footer]:
    """The rows that may be no results, by their lines."""
    found = _notes(rows, layout) if layout.having("name") else {}
    if any(map(is_summary, {row.cells[layout.label] or row_name(row, layout) for row in rows})):
        run_columns = layout.run_columns if layout.having("name") else []
        runs = defaultdict(list)
        for row in rows:
            if row.line not in found or not found[row.line].is_left_out:
                runs[tuple(row.cells[column.index] for column in run_columns)].append(row)
        for run, members in runs.items():
            found |= _summaries(members, [row_name(row, layout) for row in members], layout, has_run=all(run))
    if layout.label and any(map(is_summary, {row.cells[0] for row in rows})):
        found = _summaries(rows, [row.cells[0] for row in rows], layout, has_run=True) | found
        found |= {
            row.line: _SUMS_UP for row in rows if not row.cells[layout.label] and is_summary(row.cells[0])
        }
    return found if len(found) < len(rows) else {}


def _notes(rows: list[Row], layout: Layout) -> dict[int, Footer]:
    """Notes stand at either end of a table, or below an empty row."""
    values = layout.having(*FIGURES)
    kinds = {parse_unit(column.unit).kind for column in values if column.unit}

    def figures(row: Row) -> list[str]:
        return [cell for column in values if not is_blank(cell := row.cells[column.index])]

    def is_likely(row: Row) -> bool:
        return is_sure(row) or bool(_LIKELY_FACT.fullmatch(keyword(row_name(row, layout))))

    def is_sure(row: Row) -> bool:
        name, cells = row_name(row, layout)[-200:], figures(row)
        unit = stated_unit(name)
        is_unlike = bool(kinds and unit) and parse_unit(unit).kind not in kinds
        is_text = len(cells) > 1 and not any(is_numeral(cell) or cell[0] in "#<>~≈" for cell in cells)
        return is_text or is_unlike or bool(_FACT.fullmatch(keyword(name)))

    def with_results(part: list[Row]) -> list[Row]:
        return [row for row in part if figures(row) and not is_summary(row_name(row, layout))]

    found: dict[int, Footer] = {}
    for end in (rows[:_LONGEST_FOOTER], rows[:-_LONGEST_FOOTER:-1]):
        edge = list(takewhile(is_likely, with_results(end)))
        if any(map(is_sure, edge)):
            found |= {row.line: _NOTE if is_sure(row) else _SET_OFF for row in edge}
        elif len(edge) <= len(rows) / 2 and len(values) > 1:
            found |= {row.line: _SET_OFF for row in edge if content(figures(row), "") in ("round", "counter")}
    steps = [below.line - above.line for above, below in pairwise(rows)]
    usual = min(steps, default=1)  # 2 if double-spaced
    gaps = [index for index, step in enumerate(steps, 1) if step > usual]
    foot = with_results(rows[gaps[-1] :]) if gaps and len(rows) - gaps[-1] <= _LONGEST_FOOTER else []
    if any(map(is_sure, foot)):
        found |= {row.line: _NOTE if is_likely(row) else _LIKELY_NOTE for row in foot}
    elif all(map(is_likely, foot)):
        found |= {row.line: _LIKELY_NOTE for row in foot}
    elif len(gaps) == 1 and len(foot) <= gaps[0] and layout.across == "runs":
        found |= {row.line: _SET_OFF for row in foot}
    return found


def _summaries(rows: list[Row], names: list[str], layout: Layout, *, has_run: bool) -> dict[int, Footer]:
    """A row named like a summary is one only if its figures follow from those of the others."""
    matches = enumerate(map(_SUMMARY.fullmatch, names))
    named = {at: list(_SUMMARIES.values())[(match.lastindex or 1) - 1] for at, match in matches if match}
    found = {rows[at].line: _SUMS_UP for at, candidates in named.items() if not (candidates and has_run)}
    plain = [row for at, row in enumerate(rows) if at not in named]
    start = 0  # of the rows since the last summary
    for at, candidates in named.items() if len(named) <= _MOST_SUMMARIES else ():
        above, since = (
            [row for row in part if row.line not in found] for part in (rows[:at], rows[start:at])
        )
        pools = [pool for pool in (plain, above, since) if len(pool) >= (1 if candidates is _TOTALS else 2)]
        if any(_follows(rows[at], pool, candidates, layout) for pool in pools):
            found[rows[at].line] = _SUMS_UP
        if rows[at].line in found and at + 1 not in named:
            start = at + 1
        elif candidates is _TOTALS and at == len(rows) - 1:
            found.setdefault(rows[at].line, _LIKE_A_SUM)
    return found


def _follows(row: Row, pool: list[Row], candidates: list[_Statistic], layout: Layout) -> bool:
    stated = [
        (column, figure)
        for column in layout.having(*FIGURES)[:10]
        if (figure := _figure(row, column, layout))
    ]
    for column, (number, last_digit) in stated:
        numbers = [figure[0] for other in pool if (figure := _figure(other, column, layout))]
        margin = max(last_digit * 0.51, abs(number) / 200)
        candidates = [each for each in candidates if abs(_computed(each, numbers) - number) <= margin]
    return bool(stated and candidates)


def _computed(statistic: _Statistic, numbers: list[float]) -> float:
    with suppress(ValueError, ArithmeticError, AttributeError):  # too few, negative or not finite
        return statistic(numbers)
    return nan


def _figure(row: Row, column: Column, layout: Layout) -> tuple[float, float] | None:
    """The cell's number and the size of its last digit, in the base unit."""
    text, unit, _ = split_figure(row.cells[column.index])
    mark = layout.decimal or "."
    number, factor = parse_number(text, mark), parse_unit(unit or column.unit).factor
    last_digit = 1.0 if ":" in row.cells[column.index] else 10.0 ** -len(text.partition(mark)[2])
    return None if number is None else (number * factor, last_digit * factor)
