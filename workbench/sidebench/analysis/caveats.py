"""What a reader must know before trusting a section."""

from collections import defaultdict

import numpy as np

from sidebench.analysis.arrays import groups
from sidebench.analysis.comparison import Column
from sidebench.analysis.grid import Grid
from sidebench.analysis.verdicts import Judgement, workload_against
from sidebench.analysis.view import Statistic
from sidebench.results.text import counted, listed

_LISTED = 3
_MOST_DOUBTS = 12


def matching_caveats(grid: Grid) -> list[str]:
    """Those that hold whatever the baseline."""
    found = [(rows[0], doubt, len(rows)) for doubt, rows in _doubts(grid).items() if rows]
    found.sort(key=lambda each: each[0])
    doubts = [f"{doubt.rstrip('.')} ({counted(rows, 'row')})." for _, doubt, rows in found]
    if len(doubts) > _MOST_DOUBTS:
        doubts[_MOST_DOUBTS:] = [f"And {len(doubts) - _MOST_DOUBTS:,} more."]
    return [*_version_caveats(grid), *grid.caveats, *doubts]


def _version_caveats(grid: Grid) -> list[str]:
    table = grid.table
    if len(table.versions.labels) < 2:
        return []
    codes = table.versions.codes[grid.entry]
    mixed = grid.rows_with((codes != codes[grid.starts[grid.row]]) | grid.merged)
    found: dict[str, None] = {}
    for row in np.flatnonzero(mixed).tolist():
        entries = grid.entry[grid.starts[row] : grid.starts[row + 1]].tolist()
        stated = {source.version for entry in entries for _, source in table.sources(entry)} - {""}
        if len(stated) > 1:
            found[f"{grid.families[row]} {' against '.join(sorted(stated))}".strip()] = None
    shown = list(found)
    if len(shown) > _LISTED:
        shown[_LISTED:] = [f"and {len(shown) - _LISTED} more"]
    return [f"Different versions are matched: {'; '.join(shown)}."] if shown else []


def _doubts(grid: Grid) -> dict[str, list[int]]:
    """The rows that each doubt applies to."""
    table, entry = grid.table, grid.entry
    valued = np.isfinite(table.values[entry]) & grid.headlines[grid.row]
    undirected = grid.rows_with(valued) & (grid.signs == 0)
    directed = table.signs[entry] != 0
    for cell in np.flatnonzero(grid.merged & undirected[grid.row]).tolist():
        directed[cell] = any(source.better for _, source in table.sources(int(entry[cell])))
    disputed = grid.rows_with(directed)
    recurring = np.array([key.occurrence > 1 for key in grid.row_keys()]) & grid.headlines
    no_ratio = "whether higher or lower is better, so there is no ratio"
    borrowed, restating = grid.rows_with(table.borrowed_units[entry]), np.zeros(grid.size, bool)
    restating[list(grid.notes)] = True
    not_positive = grid.rows_with(valued & (table.values[entry] <= 0))
    masks = {
        "A file states no unit, so that of the other runs is assumed": borrowed,
        "A result only restates another in a second unit, and is counted once": restating,
        "A benchmark failed": grid.rows_with(grid.failures),
        f"The files disagree on {no_ratio}": undirected & disputed,
        f"No file says {no_ratio}": undirected & ~disputed,
        "Lower is assumed to be better for times, and higher for rates": grid.assumed_signs & grid.counted,
        "A name recurs within one run; its results are matched in order, and marked #2 and on": recurring,
        "A value is zero or negative, and gives no ratio": not_positive,
    }
    doubts = {doubt: np.flatnonzero(rows).tolist() for doubt, rows in masks.items()}
    messages: dict[str, dict[int, None]] = defaultdict(dict)
    cells = np.flatnonzero(valued & table.with_message[entry])
    for row, measurement in zip(grid.row[cells].tolist(), grid.measurements(cells), strict=True):
        messages[measurement.message][row] = None
    return doubts | {message: list(rows) for message, rows in messages.items()}


def workload_caveats(judgement: Judgement, columns: list[Column]) -> list[str]:
    """They come first: a window may have room for only one caveat."""
    grid, unlike = judgement.grid, np.flatnonzero(~judgement.comparable)
    names: dict[tuple[int, str], list[str]] = defaultdict(list)  # one difference is said once
    for group in groups(grid.column[unlike]):
        cell = unlike[group[-1]]
        workloads = workload_against(grid.measurement(cell), grid.measurement(judgement.bases[cell]))
        names[len(group), workloads].append(columns[grid.column[cell]].name)
    base = columns[judgement.baseline].name
    caveats = []
    for (rows, workloads), own in names.items():
        who = f"{own[0]} and {base} are not like for like"
        if len(own) > 1:
            who = f"{listed(own)} are not like for like with {base}"
        effect = "those get no verdict and stay out of the means"
        caveats.append(f"{who} in {counted(rows, 'row')} ({workloads}): {effect}.")
    return caveats


def statistic_caveats(grid: Grid, statistic: Statistic) -> list[str]:
    if not statistic:
        return []
    cells = np.flatnonzero(np.isfinite(grid.values) & grid.counted[grid.row])
    sources = [each for entry in grid.entry[cells].tolist() for _, each in grid.table.sources(entry)]
    kept = sum(each.value is not None and not each.samples for each in sources)
    word = "minimum" if statistic == "min" else statistic
    if kept == len(sources):
        return [f"No result lists its samples, so the values are the files' own and not the {word}."]
    others = f", except for {counted(kept, 'result')} without samples" if kept else ""
    return [f"Each value is the {word} of its samples{others}."]


def evidence_caveats(judgement: Judgement, columns: list[Column]) -> list[str]:
    grid, baseline = judgement.grid, judgement.baseline
    caveats = []
    untested = grid.rows_with(np.isfinite(judgement.logs) & ~judgement.tested & (grid.column != baseline))
    if (rows := int((untested & grid.counted).sum())) and not judgement.pending:
        caveats.append(
            f"Single values or too few samples give a ratio but no verdict ({counted(rows, 'row')})."
        )
    if len({column.shared for column in columns if column is not columns[baseline]} - {0}) > 1:
        caveats.append(
            "The means cover different rows: compare each with the baseline, not with one another."
        )
    return caveats
