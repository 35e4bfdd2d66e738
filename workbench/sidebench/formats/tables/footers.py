"""Guesses which rows of a table are no results: those that sum up the others, and notes on the runs."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, takewhile
from math import isclose, nan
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
_LIKE_A_SUM = Footer("it is named like a summary of the others", is_left_out=False, is_doubt=True)

_Statistic = Callable[[list[float]], float]
_MEANS: list[_Statistic] = [statistics.fmean, statistics.geometric_mean, statistics.harmonic_mean]
_TOTALS: list[_Statistic] = [sum, *_MEANS]
_SPREADS: list[_Statistic] = [statistics.stdev, statistics.pstdev, statistics.variance]
_DOUBTED = (_TOTALS, _SPREADS)  # at a table's end, even if its figures do not follow
# A row's name, and what its figures must be of the other rows'. No benchmark has one of the first names.
_SUMMARIES: dict[str, list[_Statistic]] = {
    "(?:grand |sub-?)totals?|geo[ .-]?mean|(?:geometric|harmonic|arithmetic) mean": [],
    "speed-?up|improvement|slowdown": [],
    "totals?|overall|ratio|relative|summe|gesamt|итого|合计|合計": _TOTALS,
    "sum|all|(?-i:[Σ∑])": [sum],
    "average|avg|mean|mittelwert|moyenne|promedio|平均": _MEANS,
    "median": [statistics.median],
    "min(?:imum)?|max(?:imum)?|best|worst": [min, max],
    r"st(?:andard|d)?\.? ?dev(?:iation)?|std|sd|σ|variance": _SPREADS,
}
_SUMMARY = re.compile(
    f"(?:{'|'.join(f'({names})' for names in _SUMMARIES)})"
    r"(?:[ .]+(?:time|score|result|value|runtime|latency|of all)s?)?\.?(?: \([^)]*\))?:?",
    re.IGNORECASE,
)
_SPECIFICATION = re.compile(
    r"(?:(?:cpu|gpu|total|system|physical|logical|number of|no of|num) )*"
    r"(?:v?ram|cores|core count|vcpus?|clock speed|tdp|watts|wattage"
    r"|price|msrp)(?: size)?(?: ?[(\[]?(?:[kmgt]i?b|[mg]hz|w|usd|eur|[$€£])[)\]]?)?:?"
    r"|(?:cost|power|clock|frequency) \(.{1,3}\):?"
)
_SPECIFICATION_OR_BENCHMARK = re.compile(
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


def sums_up_columns(head: str, rows: list[list[float]]) -> bool:
    """Whether the head is a summary's, and the last figure of each row follows from those before it."""
    if not (candidates := _statistics_of(head)):
        return is_summary(head)
    for *others, own in rows:
        candidates = [each for each in candidates if isclose(_computed(each, others), own, rel_tol=0.01)]
    return bool(rows and candidates)


def guess_footers(rows: list[Row], layout: Layout) -> dict[int, Footer]:
    """The rows that may be no results, by their lines."""
    found = _notes(rows, layout) if layout.having("name") else {}
    kept = [row for row in rows if row.line not in found or not found[row.line].is_left_out]
    found |= _summaries(kept, layout)
    return found if len(found) < len(rows) else {}


def _notes(rows: list[Row], layout: Layout) -> dict[int, Footer]:
    """Notes stand at either end of a table, or below an empty row."""
    values = layout.having(*FIGURES)
    kinds = {parse_unit(column.unit).kind for column in values if column.unit}

    def figures(row: Row) -> list[str]:
        return [cell for column in values if not is_blank(cell := row.cells[column.index])]

    def is_note(row: Row) -> bool:
        name, cells = row_name(row, layout)[-200:], figures(row)
        unit = stated_unit(name)
        has_other_unit = bool(kinds and unit) and parse_unit(unit).kind not in kinds
        is_text = len(cells) > 1 and not any(is_numeral(cell) or cell[0] in "#<>~≈" for cell in cells)
        return is_text or has_other_unit or bool(_SPECIFICATION.fullmatch(keyword(name)))

    def may_be_note(row: Row) -> bool:
        return is_note(row) or bool(_SPECIFICATION_OR_BENCHMARK.fullmatch(keyword(row_name(row, layout))))

    def results(part: list[Row]) -> list[Row]:
        return [row for row in part if figures(row) and not is_summary(row_name(row, layout))]

    found: dict[int, Footer] = {}
    for end in (rows[:_LONGEST_FOOTER], rows[:-_LONGEST_FOOTER:-1]):
        edge = list(takewhile(may_be_note, results(end)))
        if any(map(is_note, edge)):
            found |= {row.line: _NOTE if is_note(row) else _SET_OFF for row in edge}
        elif len(edge) <= len(rows) / 2 and len(values) > 1:
            found |= {row.line: _SET_OFF for row in edge if content(figures(row), "") in ("round", "counter")}
    steps = [below.line - above.line for above, below in pairwise(rows)]
    usual = min(steps, default=1)  # 2 if double-spaced
    gaps = [index for index, step in enumerate(steps, 1) if step > usual]
    foot = results(rows[gaps[-1] :]) if gaps and len(rows) - gaps[-1] <= _LONGEST_FOOTER else []
    if any(map(is_note, foot)):
        found |= {row.line: _NOTE if may_be_note(row) else _LIKELY_NOTE for row in foot}
    elif all(map(may_be_note, foot)):
        found |= {row.line: _LIKELY_NOTE for row in foot}
    elif len(gaps) == 1 and len(foot) <= gaps[0] and layout.across == "runs":
        found |= {row.line: _SET_OFF for row in foot}
    return found


def _statistics_of(name: str) -> list[_Statistic]:
    match = _SUMMARY.fullmatch(name)
    return list(_SUMMARIES.values())[(match.lastindex or 1) - 1] if match else []


def _summaries(rows: list[Row], layout: Layout) -> dict[int, Footer]:
    """A row named like a summary is one if it lacks a result's labels, or its figures follow from others'."""
    names = [row_name(row, layout) for row in rows]
    if not (named := {name: _statistics_of(name) for name in filter(is_summary, set(names))}):
        return {}
    indices = [column.index for column in layout.run_columns]
    runs = [tuple([row.cells[index] for index in indices]) for row in layout.unmerged(rows)]
    results = defaultdict(list)  # of each run, and under () of all
    for row, name, run in zip(rows, names, runs, strict=True):
        for key in {run, ()} if name not in named else ():
            results[key].append(row)
    found, checks = {}, Counter[tuple[str, ...]]()
    sections: dict[tuple[str, ...], list[Row]] = {}  # each run's results since its last summary
    summed = set()  # the runs whose latest row is a summary
    for row, name, run in zip(rows, names, runs, strict=True):
        key = run if run in results else ()
        if name in named:
            checks[key] += 1
            pools = [results[key], sections.get(key, [])] if checks[key] <= _MOST_SUMMARIES else []
            is_evident = not (named[name] and row.cells[layout.label] and all(run))
            if is_evident or any(_follows(row, pool, named[name], layout) for pool in pools):
                found[row.line] = _SUMS_UP
                summed.add(key)
                continue
            if named[name] in _DOUBTED and all(last.line < row.line for last in results[key][-1:]):
                found[row.line] = _LIKE_A_SUM
        if key in summed:
            summed.remove(key)
            sections[key] = []
        sections.setdefault(key, []).append(row)
    return found


def _follows(row: Row, pool: list[Row], candidates: list[_Statistic], layout: Layout) -> bool:
    """Whether one statistic of the pool gives each of the row's figures."""
    if len(pool) < (1 if candidates is _TOTALS else 2):
        return False
    columns = layout.having(*FIGURES)[:10]
    stated = [(column, figure) for column in columns if (figure := _figure(row, column, layout))]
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
