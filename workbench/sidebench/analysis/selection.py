"""Which of a grid's rows are shown, and in what order."""

import re
import warnings

import numpy as np

from sidebench.analysis.arrays import Codes, Floats, Mask, coded
from sidebench.analysis.grid import Grid
from sidebench.analysis.samples import relative_spread
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Change

_REPORTED_KEYS = ("reported-change", "reported-p", "reported-verdict")
SORT_KEYS = ("unit", "value", "spread", "throughput", "ratio", "p", *_REPORTED_KEYS)
_REPORTED_RANKS = {"regressed": 0, "within noise": 1, "no change": 2, "improved": 3, None: None}


def compile_filter(pattern: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # as for [[a]
            return re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise ViewError(f"the filter {pattern!r} is not a regular expression: {error}") from error


def matching_rows(grid: Grid, pattern: str) -> Mask:
    if not pattern:
        return np.ones(grid.size, bool)
    search = compile_filter(pattern).search
    return np.array([search(text) is not None for text in grid.search_texts])


def found_rows(grid: Grid, search: str) -> Mask:
    """Those that hold every word. A number must stand whole, so that "size 1" does not find size 16."""
    found = np.ones(grid.size, bool)
    for word in search.casefold().split():
        whole = rf"(?<![\d.]){word}(?!\.?\d)" if word.isdecimal() else re.escape(word)
        holds = re.compile(whole).search
        rows = np.array([holds(text) is not None for text in grid.words])
        # Times are held in seconds, but shown in whichever unit suits them.
        units = [unit != "s" and holds(unit.casefold()) is not None for unit in grid.units.labels]
        rows |= np.array(units)[grid.units.codes]
        if choice := grid.table.choice:
            values = [holds(value.casefold()) is not None for value in choice.values.labels]
            rows |= grid.rows_with(np.array([*values, False])[choice.values.codes[grid.entry]])
        found &= rows
    return found


def default_sort_column(judgement: Judgement, key: str) -> int:
    """For a key that names no column: the last that has such a figure."""
    if key.startswith("reported"):
        return max(judgement.grid.reporting_columns, default=0)
    return max(set(range(len(judgement.grid.heads))) - {judgement.baseline}, default=0)


def shown_rows(judgement: Judgement, matching: Mask, view: View, sort_column: int | None) -> Codes:
    grid = judgement.grid
    shown = matching & grid.rows_with(judgement.changed) if view.only_changes else matching.copy()
    shown[grid.parents[shown]] = True  # a folded row needs its parent
    rows = np.flatnonzero(shown)
    if view.sort == "name":
        keys = np.arange(len(shown), dtype=float)
    elif sort_column is not None:
        keys = _sort_keys(judgement, view.sort.partition(":")[0], sort_column)
    else:
        return rows
    # Stable, so folded rows stay behind their parent; NaN sorts last in either direction.
    return rows[np.argsort((-keys if view.descending else keys)[grid.parents[rows]], kind="stable")]


def reported_changes(grid: Grid, column: int, rows: Mask | None = None) -> dict[int, Change]:
    """By row."""
    cells = grid.in_column(column, rows)
    cells = cells[grid.table.with_change[grid.entry[cells]]]
    pairs = zip(grid.row[cells].tolist(), grid.measurements(cells), strict=True)
    return {row: each.change for row, each in pairs if each.change}


def _sort_keys(judgement: Judgement, key: str, column: int) -> Floats:
    """A figure per row, or NaN."""
    grid = judgement.grid
    if key == "unit":
        names = coded(unit.casefold() for unit in grid.units.labels).ranks(str)
        # By unit, and within one by its three possible directions.
        return (3.0 * names[grid.units.codes] + grid.signs % 3).astype(float)
    cells, keys = grid.in_column(column), np.full(grid.size, np.nan)
    keys[grid.row[cells]] = _figures(judgement, key, cells)
    return keys


def _figures(judgement: Judgement, key: str, cells: Codes) -> Floats:
    grid = judgement.grid
    if key == "value":
        with np.errstate(over="ignore"):
            return grid.values[cells] * grid.base_factors[grid.row[cells]]
    if key in ("ratio", "p"):
        return (judgement.ratios if key == "ratio" else judgement.evidence.p)[cells]
    measurements = grid.measurements(cells)
    if key == "spread":
        return np.array([relative_spread(each) for each in measurements])
    if key == "throughput":
        return np.array([each.throughput[0].value if each.throughput else np.nan for each in measurements])
    changes = [each.change or Change(None) for each in measurements]
    if key == "reported-verdict":
        return np.array([_REPORTED_RANKS[change.verdict] for change in changes], float)
    return np.array([change.p if key == "reported-p" else change.estimate for change in changes], float)
