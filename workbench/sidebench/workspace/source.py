"""One opened thing, and how to tell that it changed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sidebench.results.model import Measurement, Run

WATCHED_FILES_LIMIT = 20_000


@dataclass(frozen=True)
class Source:
    key: str  # the resolved path, or words that no other source has
    runs: tuple[Run, ...]
    path: Path | None = None  # None where the runs exist only here
    stamp: int | None = None  # of the path when it was last read; None once it is gone
    earlier: tuple[Run, ...] = ()  # the runs before a reload changed their values
    reloaded_at: float = float("-inf")

    @property
    def title(self) -> str:
        return Path(self.key).name or self.key


def stamp_of(path: Path) -> int | None:
    """A number that changes when the file, or a file in the folder, does. None if the path is gone."""
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return _file_stamp(path)
    return hash(frozenset(map(_file_stamp, islice(_files_in(path), WATCHED_FILES_LIMIT))))


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))


def _file_stamp(path: Path) -> int | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return hash((str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def superseded(old: Sequence[Run], new: Sequence[Run]) -> tuple[Run, ...]:
    """The old runs that hold a value which the new ones changed or lost. A log that only grew has none."""
    now: dict[tuple[str, str, str | None], list[Measurement]] = {}
    for run in new:
        for each in run.measurements:
            now.setdefault((run.source, each.name, each.metric), []).append(each)

    def survives(run: Run, before: Measurement) -> bool:
        candidates = now.get((run.source, before.name, before.metric), [])
        return before.value is None or any(_continues(before, after) for after in candidates)

    return tuple(run for run in old if not all(survives(run, each) for each in run.measurements))


def _continues(before: Measurement, after: Measurement) -> bool:
    if before.samples and len(after.samples) > len(before.samples):
        return after.samples[: len(before.samples)] == before.samples
    return before.value == after.value
