"""Puts columns in order of merit, over the rows that they all share, and finds where that order turns."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Floats, Mask, distinct, groups
from sidebench.analysis.grid import FAMILY, Grid
from sidebench.analysis.verdicts import Judgement

_SPLITTING_PARAMETERS = 8
_MOST_GROUPS = 200


class Reversal(NamedTuple):
    """Part of the results, on which another column leads."""

    parameter: str  # or FAMILY, or "" for a metric
    value: str
    column: int


class Ranking(NamedTuple):
    scores: dict[
        int, float
    ]  # by column, best first; above 1 is better than the baseline; empty if none holds
    shared: Mask  # the rows that all entrants share
    entrants: list[int]  # the columns with a value that could be ranked
    metric: str | None  # which of several headline metrics is ranked
    reversal: Reversal | None


def rank(judgement: Judgement, rows: Mask, costs: Mapping[int, float] | None = None) -> Ranking:
    """With `costs`, only those columns enter, and each score is per unit of cost."""
    grid = judgement.grid
    # A mean of throughput and latency would say nothing, so the first metric is ranked.
    metrics = grid.metrics.take(np.flatnonzero(rows))
    by_metric = [
        rows & (grid.metrics.codes == grid.metrics.labels.index(each)) for each in metrics.labels[:8]
    ]
    rows = by_metric[0] if by_metric else rows
    merits = _merits(grid.values, grid.signs[grid.row])
    # A command that ended in an error may be quick for that reason, unless all do by design, as diff does.
    erring = grid.table.with_errors[grid.entry]
    erring &= grid.rows_with(~erring & np.isfinite(merits))[grid.row]
    apart = outsiders(grid)
    unlike = apart[grid.column] | (~judgement.comparable & ~apart[judgement.baseline])
    merits[unlike | grid.table.voids[grid.entry] | erring] = np.nan
    if costs is not None:
        merits -= np.log([costs.get(column, np.nan) for column in range(len(grid.heads))])[grid.column]
    known = np.isfinite(merits)
    sizes = np.bincount(grid.column[known & rows[grid.row]], minlength=len(grid.heads))
    entrants = np.flatnonzero(sizes)
    known &= sizes[grid.column] > 0
    everywhere = (np.bincount(grid.row[known], minlength=grid.size) == len(entrants)) & _alike(grid, known)
    shared = rows & everywhere
    metric = (metrics.labels[0] or "") if len(by_metric) > 1 else None
    if len(entrants) < 2 or not _is_enough(int(shared.sum()), sizes[entrants]):
        return Ranking({}, shared, entrants.tolist(), metric, None)

    def table(of: Mask) -> Floats:
        """Those rows × the entrants."""
        return merits[known & of[grid.row]].reshape(-1, len(entrants))

    ranked = table(shared)
    means = (ranked - ranked[:, :1]).mean(axis=0)
    order = np.argsort(-means, kind="stable")
    reference = means[entrants == judgement.baseline] if sizes[judgement.baseline] else means.min()
    with np.errstate(over="ignore"):
        scores = np.exp(means - reference)
    if not (np.isfinite(scores) & (scores > 0)).all():
        return Ranking({}, shared, entrants.tolist(), metric, None)
    others = [
        ("", name or "", table(of & everywhere))
        for name, of in zip(metrics.labels[1:], by_metric[1:], strict=False)
    ]
    kinds = [
        others,
        _passed_over(grid, entrants, shared) if costs is None else [],
        _parts(grid, shared, ranked),
    ]
    reversal = None
    # Where the first two are level, a lead over either of them is news.
    favourites = order[:2] if means[order[0]] - means[order[1]] <= judgement.margin else order[:1]
    for parts in map(list, kinds):
        found = ((_lead(part[2], each, judgement.margin), part) for part in parts for each in favourites)
        leads = [(lead, part) for lead, part in found if lead]
        if leads:
            (_, leader), (parameter, value, _) = max(leads, key=lambda each: each[0])
            reversal = Reversal(parameter, value, int(entrants[leader]))
            break
    by_column = dict(zip(entrants[order].tolist(), scores[order].tolist(), strict=True))
    return Ranking(by_column, shared, entrants.tolist(), metric, reversal)


def outsiders(grid: Grid) -> Mask:
    """The columns that share rows with the rest but never a workload, where the rest do share one."""
    count, workloads = len(grid.heads), grid.table.workloads
    if grid.pivoted or count < 3 or len(workloads.labels) < 2:
        return np.zeros(count, bool)
    _, work = distinct(grid.row.astype(np.intp) * len(workloads.labels) + workloads.codes[grid.entry])
    alike, contested = (
        np.bincount(grid.column[np.bincount(codes)[codes] > 1], minlength=count) > 0
        for codes in (work, grid.row)
    )
    apart: Mask = contested & ~alike & alike.any()
    return apart


def _merits(values: Floats, signs: Codes) -> Floats:
    """Logarithms that grow as a value gets better; NaN where there can be no ratio."""
    return np.log(np.where((values > 0) & (signs != 0), values, np.nan)) * signs


def _alike(grid: Grid, cells: Mask) -> Mask:
    """The rows in which these cells timed one workload. The baseline cannot vouch for a row that it lacks."""
    if grid.pivoted:
        return np.ones(grid.size, bool)
    workloads, first = grid.table.workloads.codes[grid.entry], np.zeros(grid.size, np.intp)
    first[grid.row[cells]] = workloads[cells]
    return ~grid.rows_with(cells & (workloads != first[grid.row]))


def _is_enough(shared: int, sizes: Codes) -> bool:
    """One row in common says little of runs that hold dozens."""
    return bool(shared >= np.sort(sizes)[len(sizes) // 2] / 2 or (shared >= 3 and shared >= sizes.min() / 5))


def _lead(merits: Floats, favourite: int, margin: float) -> tuple[float, int] | None:
    """By how much, weighted by the rows, another entrant beats the favourite; and which."""
    if not len(merits):
        return None
    gains = (merits - merits[:, [favourite]]).mean(axis=0)
    leader = int(gains.argmax())
    return (float(gains[leader]) * len(merits), leader) if gains[leader] > margin else None


def _parts(grid: Grid, shared: Mask, merits: Floats) -> Iterator[tuple[str, str, Floats]]:
    """The shared rows of each parameter's values, and of each family."""
    for name in [*grid.parameters[:_SPLITTING_PARAMETERS], FAMILY]:
        grouping = grid.by_parameter(name)
        codes = grouping.codes[shared]
        if len(grouping.labels) <= _MOST_GROUPS:
            for rows in groups(codes):
                if codes[rows[0]] >= 0:
                    yield name, grouping.labels[codes[rows[0]]], merits[rows]


def _passed_over(grid: Grid, entrants: Codes, shared: Mask) -> Iterator[tuple[str, str, Floats]]:
    """Under "best of": the shared rows again, at each value of that parameter that all entrants have."""
    table = grid.table
    if not table.choice:
        return
    row_of_key = np.full(len(table.keys.items), -1)
    row_of_key[grid.key[shared]] = np.flatnonzero(shared)
    places = {run: place for place, column in enumerate(entrants.tolist()) for run in grid.heads[column].runs}
    place = np.array([places.get(run.id, -1) for run in table.runs])[table.run[table.choice.entries]]
    row = row_of_key[table.key[table.choice.entries]]
    values, sound = table.choice.values, ~table.voids[table.choice.entries]
    for code, value in enumerate(values.labels[:_MOST_GROUPS] if not grid.pivoted else ()):
        at = np.flatnonzero((values.codes[table.choice.entries] == code) & (row >= 0) & (place >= 0) & sound)
        entries = table.choice.entries[at]
        merits = np.full((grid.size, len(entrants)), np.nan)
        signs = grid.signs[row[at]]
        merits[row[at], place[at]] = _merits(table.values[entries], signs) + signs * np.log(
            table.factors[entries]
        )
        yield table.choice.parameter, value, merits[np.isfinite(merits).all(axis=1)]
