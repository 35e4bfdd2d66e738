"""Which of a grid's rows are shown, and in what order."""

import re
import warnings

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis.cells import error_bar
from sidebench.analysis.comparison import Floats, Mask
from sidebench.analysis.grid import Grid
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Change, Measurement

SORT_KEYS = (
    "unit",
    "value",
    "spread",
    "throughput",
    "ratio",
    "p",
    "reported-change",
    "reported-p",
    "reported-verdict",
)
_REPORTED_RANKS = {"regressed": 0, "within noise": 1, "no change": 2, "improved": 3, None: None}


def compile_filter(pattern: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # as for [[a]
            return re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        raise ViewError(f"the filter {pattern!r} is not a regular expression: {error}") from error


def matching_rows(grid: Grid, pattern: str) -> Mask:
    if not pattern:
        return np.ones(len(grid.rows), bool)
    search = compile_filter(pattern).search
    return np.array([search(text) is not None for text in grid.search_texts])


def default_sort_column(judgement: Judgement, key: str) -> int:
    """For a key that names no column: the last that has such a figure."""
    if key.startswith("reported"):
        return max(judgement.grid.reporting_columns, default=0)
    return max(set(range(len(judgement.grid.heads))) - {judgement.baseline}, default=0)


def shown_rows(judgement: Judgement, matching: Mask, view: View, sort_column: int | None) -> NDArray[np.intp]:
    grid = judgement.grid
    shown = matching & _changed_rows(judgement) if view.only_changes else matching.copy()
    shown[grid.tops[shown]] = True  # a folded row needs its parent
    rows = np.flatnonzero(shown)
    if view.sort == "name":
        keys = np.arange(len(shown), dtype=float)
    elif sort_column is not None:
        keys = _sort_keys(judgement, view.sort.partition(":")[0], sort_column)
    else:
        return rows
    # Stable, so folded rows stay behind their parent; NaN sorts last in either direction.
    return rows[np.argsort((-keys if view.descending else keys)[grid.tops[rows]], kind="stable")]


def reported_changes(grid: Grid, column: int) -> list[Change | None]:
    return [entry.measurement.change if (entry := row[column]) else None for row in grid.entries]


def _changed_rows(judgement: Judgement) -> Mask:
    """What a file reports of itself counts where the row has nothing else to be compared with."""
    changed = np.asarray(judgement.changed_cells().any(axis=1))
    alone = np.isfinite(judgement.logs).sum(axis=1) < 2
    for column in judgement.grid.reporting_columns:
        changes = reported_changes(judgement.grid, column)
        changed |= alone & [bool(each and each.verdict in ("improved", "regressed")) for each in changes]
    return changed


def _sort_keys(judgement: Judgement, key: str, column: int) -> Floats:
    grid = judgement.grid
    if key == "value":
        with np.errstate(over="ignore"):
            values: Floats = grid.values[:, column] * grid.base_factors
        return values
    if key == "unit":
        units = [(row.unit.casefold(), row.better or "") for row in grid.rows]
        ranks = {unit: rank for rank, unit in enumerate(sorted(set(units)))}
        return np.array([ranks[unit] for unit in units], float)
    if key in ("spread", "throughput"):
        figure = _relative_spread if key == "spread" else _first_rate
        return np.array(
            [figure(e.measurement) if (e := row[column]) else None for row in grid.entries], float
        )
    if key in ("ratio", "p"):
        return (judgement.ratios if key == "ratio" else judgement.evidence.p)[:, column]
    changes = [change or Change(None) for change in reported_changes(grid, column)]
    if key == "reported-verdict":
        return np.array([_REPORTED_RANKS[change.verdict] for change in changes], float)
    return np.array([change.p if key == "reported-p" else change.estimate for change in changes], float)


def _relative_spread(measurement: Measurement) -> float | None:
    value, (low, high, _) = measurement.value, error_bar(measurement)
    return max(high - value, value - low) / abs(value) if value else None


def _first_rate(measurement: Measurement) -> float | None:
    return measurement.throughput[0].value if measurement.throughput else None
