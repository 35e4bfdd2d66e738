"""Recognises a table that measures the same things at many commits, or on many days."""

import re
from collections import defaultdict

from sidebench.formats.delimited import Row
from sidebench.formats.tables import heads
from sidebench.formats.tables.cells import words
from sidebench.formats.tables.layout import Column, HistoryColumns

_LEAST_RUNS = 8  # as the history's gate needs
_COMMIT = re.compile(r"(?:git )?(?:commit|revision|rev|sha1?|hash)(?: (?:id|hash|sha))?")
_MACHINES = words("system machine host runner configuration config variant branch")
_SUBJECTS = words("subject message commit_message commit_subject")


def history_columns(
    free: list[Column], names: list[Column], dates: list[Column], rows: list[Row]
) -> HistoryColumns | None:
    """None unless a typical benchmark has enough runs on one machine. A leaderboard has one on each."""
    commit = next((column for column in free if _holds_commits(column)), None)
    if not (moment := commit or next(iter(dates), None)):
        return None
    machines = [column for column in heads.headed_by(free, _MACHINES) if not column.kind]
    if not (commit or machines):
        return None  # the dates name the runs, as in any table
    moments = defaultdict(set)
    indices = [column.index for column in (*machines, *names)]
    for _, cells in rows:
        # Up to its day, as the samples of one run may each have a time.
        moments[tuple([cells[index] for index in indices])].add(cells[moment.index][:10])
    if sorted(map(len, moments.values()))[len(moments) // 2] < _LEAST_RUNS:
        return None
    subject = next(iter(heads.headed_by(free, _SUBJECTS)), None)
    return HistoryColumns(moment, commit is not None, machines, subject)


def _holds_commits(column: Column) -> bool:
    is_headed = bool(_COMMIT.fullmatch(column.key) and column.sample)
    return is_headed and all(re.fullmatch(r"[0-9a-f]{4,40}|r?\d+", cell) for cell in column.sample)
