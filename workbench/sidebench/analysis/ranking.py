"""Puts columns in order of merit, over the rows that they all share, and finds where that order turns.

A cell's merit is the logarithm of its value, signed so that more is better. A mean of merits is thus a
geometric mean, and needs no baseline.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Floats, Mask, distinct, groups
from sidebench.analysis.grid import Grid
from sidebench.analysis.table import STATUSES
from sidebench.analysis.verdicts import Judgement

_MOST_METRICS = 8
_MOST_GROUPS = 200


class Reversal(NamedTuple):
    """Part of the results, on which another column leads."""

    parameter: str  # or FAMILY, or "" for a metric
    value: str
    column: int


class Ranking(NamedTuple):
    # By column, best first, and empty if no ranking holds. The baseline scores 1, or else the last does.
    scores: dict[int, float]
    entrants: list[int]  # the columns with a value that could be ranked
    shared: Mask  # the rows in which every entrant has such a value
    attempted: int  # how many rows every entrant has, failed ones too, but no sensor series
    metric: str | None  # which of several headline metrics is ranked
    leads: Floats = np.empty(0)  # the first's merit less the second's, in each shared row
    reversal: Reversal | None = None


class _Part(NamedTuple):
    """Some rows that may have a leader of their own."""

    parameter: str
    value: str
    merits: Floats  # rows × entrants


def rank(judgement: Judgement, rows: Mask, costs: Mapping[int, float] | None = None) -> Ranking:
    """With `costs`, only those columns enter, and each score is per unit of cost."""
    grid, width = judgement.grid, len(judgement.grid.heads)
    # A mean of throughput and latency would say nothing, so the first metric is ranked.
    (metric, rows), *other_metrics = _by_metric(grid, rows)
    merits = _rankable_merits(judgement)
    if costs is not None:
        merits -= np.log([costs.get(column, np.nan) for column in range(width)])[grid.column]
    sizes = np.bincount(grid.column[np.isfinite(merits) & rows[grid.row]], minlength=width)
    entrants, entered = np.flatnonzero(sizes), sizes[grid.column] > 0
    known = np.isfinite(merits) & entered

    def with_all_entrants(cells: Mask) -> Mask:
        filled: Mask = np.bincount(grid.row[cells], minlength=grid.size) == len(entrants)
        return filled

    complete = with_all_entrants(known) & _of_one_workload(grid, known)
    shared = rows & complete
    attempted = int((rows & with_all_entrants(entered & (grid.statuses != STATUSES.index("series")))).sum())
    unranked = Ranking({}, entrants.tolist(), shared, attempted, metric if other_metrics else None)
    if len(entrants) < 2 or not _is_enough(int(shared.sum()), sizes[entrants]):
        return unranked

    def merits_in(chosen: Mask) -> Floats:
        return merits[known & (chosen & complete)[grid.row]].reshape(-1, len(entrants))

    ranked = merits_in(rows)
    means = (ranked - ranked[:, :1]).mean(axis=0)
    order = np.argsort(-means, kind="stable")
    reference = means[entrants == judgement.baseline] if sizes[judgement.baseline] else means.min()
    with np.errstate(over="ignore"):
        scores = np.exp(means - reference)
    if not (np.isfinite(scores) & (scores > 0)).all():
        return unranked
    # Where the first two are level, a lead over either of them is news.
    favourites = order[:2] if means[order[0]] - means[order[1]] <= judgement.margin else order[:1]
    margin = max(judgement.margin, judgement.typical_drift(shared))
    most_telling_first: list[Iterable[_Part]] = [
        (_Part("", name, merits_in(own)) for name, own in other_metrics),
        _passed_over(grid, entrants, shared) if costs is None else [],
        _by_parameter(grid, shared, ranked),
    ]
    reversals = (_reversal(parts, entrants, favourites, margin) for parts in most_telling_first)
    return unranked._replace(
        scores=dict(zip(entrants[order].tolist(), scores[order].tolist(), strict=True)),
        leads=ranked[:, order[0]] - ranked[:, order[1]],
        reversal=next(filter(None, reversals), None),
    )


def outsiders(grid: Grid) -> Mask:
    """The columns that share rows with the rest but never a workload, where the rest do share one."""
    count, workloads = len(grid.heads), len(grid.table.workloads.labels)
    if grid.pivoted or count < 3 or workloads < 2:
        return np.zeros(count, bool)

    def columns_that_share(codes: Codes) -> Mask:
        return np.bincount(grid.column[np.bincount(codes)[codes] > 1], minlength=count) > 0

    alike = columns_that_share(distinct(grid.row.astype(np.intp) * workloads + grid.workloads)[1])
    apart: Mask = columns_that_share(grid.row) & ~alike & alike.any()
    return apart


def _by_metric(grid: Grid, rows: Mask) -> list[tuple[str, Mask]]:
    names = grid.metrics.take(np.flatnonzero(rows)).labels[:_MOST_METRICS]
    found = [(name or "", rows & (grid.metrics.codes == grid.metrics.labels.index(name))) for name in names]
    return found or [("", rows)]


def _merits(values: Floats, signs: Codes) -> Floats:
    """NaN where there can be no ratio."""
    return np.log(np.where((values > 0) & (signs != 0), values, np.nan)) * signs


def _rankable_merits(judgement: Judgement) -> Floats:
    grid = judgement.grid
    merits = _merits(grid.values, grid.signs[grid.row])
    # A command that ended in an error may be quick for that reason, unless all do by design, as diff does.
    erring = grid.table.with_errors[grid.entry]
    erring &= grid.rows_with(~erring & np.isfinite(merits))[grid.row]
    apart = outsiders(grid)
    unlike = apart[grid.column] | (~judgement.comparable & ~apart[judgement.baseline])
    merits[unlike | grid.table.voids[grid.entry] | erring] = np.nan
    return merits


def _of_one_workload(grid: Grid, cells: Mask) -> Mask:
    """The rows in which these cells timed one workload. The baseline cannot vouch for a row that it lacks."""
    if grid.pivoted:
        return np.ones(grid.size, bool)
    by_row = np.zeros(grid.size, np.intp)
    by_row[grid.row[cells]] = grid.workloads[cells]
    return ~grid.rows_with(cells & (grid.workloads != by_row[grid.row]))


def _is_enough(shared: int, sizes: Codes) -> bool:
    """One row in common says little of runs that hold dozens."""
    typical = np.sort(sizes)[len(sizes) // 2]
    return bool(shared >= typical / 2 or (shared >= 3 and shared >= sizes.min() / 5))


def _reversal(parts: Iterable[_Part], entrants: Codes, favourites: Codes, margin: float) -> Reversal | None:
    """The part in which a favourite is beaten by most, weighted by its rows."""
    found, heaviest = None, 0.0
    for part in parts:
        for favourite in favourites if len(part.merits) else ():
            gains = (part.merits - part.merits[:, [favourite]]).mean(axis=0)
            if gains.max() > margin and (weight := gains.max() * len(part.merits)) > heaviest:
                found, heaviest = Reversal(part.parameter, part.value, int(entrants[gains.argmax()])), weight
    return found


def _by_parameter(grid: Grid, shared: Mask, merits: Floats) -> Iterator[_Part]:
    """The shared rows of each parameter's values, and of each family."""
    for name, grouping in grid.groupings():
        codes = grouping.codes[shared]
        if len(grouping.labels) <= _MOST_GROUPS:
            for rows in groups(codes):
                if codes[rows[0]] >= 0:
                    yield _Part(name, grouping.labels[codes[rows[0]]], merits[rows])


def _passed_over(grid: Grid, entrants: Codes, shared: Mask) -> Iterator[_Part]:
    """Under "best of": the shared rows again, at each value of that parameter that all entrants have."""
    table, choice = grid.table, grid.table.choice
    if not choice or grid.pivoted:
        return
    row_of_key = np.full(len(table.keys.items), -1)
    row_of_key[grid.key[shared]] = np.flatnonzero(shared)
    places = {run: place for place, column in enumerate(entrants.tolist()) for run in grid.heads[column].runs}
    place_of_run = np.array([places.get(run.id, -1) for run in table.runs])
    entries = choice.entries[~(table.voids | table.with_errors)[choice.entries]]
    entries = entries[(row_of_key[table.key[entries]] >= 0) & (place_of_run[table.run[entries]] >= 0)]
    for code, value in enumerate(choice.values.labels[:_MOST_GROUPS]):
        own = entries[choice.values.codes[entries] == code]
        rows = row_of_key[table.key[own]]
        signs = grid.signs[rows]
        merits = np.full((grid.size, len(entrants)), np.nan)
        in_base_units = _merits(table.values[own], signs) + _merits(table.factors[own], signs)
        merits[rows, place_of_run[table.run[own]]] = in_base_units
        yield _Part(choice.parameter, value, merits[np.isfinite(merits).all(axis=1)])
