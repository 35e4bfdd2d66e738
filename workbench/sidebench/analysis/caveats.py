"""What a reader must know before trusting a section."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from sidebench.analysis.comparison import Column, Row
from sidebench.analysis.grid import Grid
from sidebench.analysis.matching import Entry, Key
from sidebench.analysis.verdicts import ONE_PROCESS_PERCENT, Judgement
from sidebench.results.text import counted

_LISTED = 3
_MOST_DOUBTS = 12


def matching_caveats(grid: Grid) -> list[str]:
    """Those that hold whatever the baseline."""
    versions: dict[str, None] = {}
    tally: Counter[str] = Counter()
    flagged = np.asarray(grid.per_cell([_is_remarkable(entry) for entry in grid.filled], 0).any(axis=1))
    for key, row, cells, remarkable in zip(grid.keys, grid.rows, grid.entries, flagged, strict=True):
        if remarkable or row.better is None or row.note or key.occurrence > 1:
            entries = [entry for entry in cells if entry]
            stated = {source.version for entry in entries for _, source in entry.sources} - {""}
            if len(stated) > 1:
                versions[f"{row.family} {' against '.join(sorted(stated))}".strip()] = None
            tally.update(_doubts(key, row, entries))
    caveats = [f"Different versions are matched: {_listing(versions)}."] if versions else []
    doubts = [f"{doubt.rstrip('.')} ({counted(rows, 'row')})." for doubt, rows in tally.items()]
    if len(doubts) > _MOST_DOUBTS:
        doubts[_MOST_DOUBTS:] = [f"And {len(doubts) - _MOST_DOUBTS:,} more."]
    return caveats + grid.layout_caveats + doubts


def _is_remarkable(entry: Entry) -> bool:
    """Most entries are not, which spares their rows the closer look."""
    own = entry.measurement
    unusual = entry.borrowed_unit or own.version or own.message or len(entry.sources) > 1
    return bool(unusual) or (own.value or 0) <= 0


def _doubts(key: Key, row: Row, entries: list[Entry]) -> Iterator[str]:
    valued = [entry.measurement for entry in entries if entry.measurement.value is not None]
    if any(entry.borrowed_unit for entry in entries):
        yield "A file states no unit, so that of the other runs is assumed"
    if row.note:
        yield "A result only restates another in a second unit, and is counted once"
    if any(entry.measurement.status in ("failed", "fail") for entry in entries):
        yield "A benchmark failed"
    if row.metric is not None:
        return
    if valued and row.better is None:
        disagree = any(source.better for entry in entries for _, source in entry.sources)
        cause = "The files disagree on" if disagree else "No file says"
        yield f"{cause} whether higher or lower is better, so there is no ratio"
    if key.occurrence > 1:
        yield "A name recurs within one run; its results are matched in order, and marked #2 and on"
    if any((each.value or 0) <= 0 for each in valued):
        yield "A value is zero or negative, and gives no ratio"
    yield from dict.fromkeys(each.message for each in valued if each.message)


def workload_caveats(judgement: Judgement, columns: list[Column]) -> list[str]:
    """They come first: a window may have room for only one caveat."""
    grid, baseline = judgement.grid, judgement.baseline
    caveats = []
    for column in np.flatnonzero(~judgement.comparable.all(axis=0)).tolist():
        rows = np.flatnonzero(~judgement.comparable[:, column])
        cells = grid.entries[rows[-1]]
        own, base = (e.measurement.workload if (e := cells[c]) else "" for c in (column, baseline))
        unknown = "an unknown workload"
        caveats.append(
            f"{columns[column].name} and {columns[baseline].name} are not like for like in "
            f"{counted(len(rows), 'row')} ({own or unknown}, against {base or unknown}): "
            "those get no verdict and stay out of the means."
        )
    return caveats


def evidence_caveats(judgement: Judgement, columns: list[Column]) -> list[str]:
    grid, baseline = judgement.grid, judgement.baseline
    caveats = []
    if judgement.evidence.one_process.any():
        caveats.append(
            "Samples taken within one process miss the drift between runs. Such rows need a change of over "
            f"{ONE_PROCESS_PERCENT:g}% (more if noisy) for a verdict, and a busy machine can still cause one."
        )
    untested = np.isfinite(judgement.logs) & ~judgement.tested & grid.counted[:, None]
    untested[:, baseline] = False
    if untested.any() and not judgement.pending:
        rows_untested = counted(int(untested.any(axis=1).sum()), "row")
        caveats.append(f"Single values or too few samples give a ratio but no verdict ({rows_untested}).")
    if len({column.shared for column in columns if column is not columns[baseline]} - {0}) > 1:
        caveats.append(
            "The means cover different rows: compare each with the baseline, not with one another."
        )
    return caveats


def _listing(items: Iterable[str]) -> str:
    listed = list(items)
    return "; ".join(listed[:_LISTED]) + f"; and {len(listed) - _LISTED} more" * (len(listed) > _LISTED)
