"""Reads a file, a folder or some text into a source, and notes the state of what it read."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sidebench.analysis.view import View
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

if TYPE_CHECKING:  # the readers are imported off the GUI thread, and not for the first screen
    from sidebench.formats.load import Loaded

UNREADABLE_FOLDER_LIMIT = 20_000  # paths watched in a folder that has no results just now
CLOCK_TICK_NS = 20_000_000  # file times lag the clock by up to this


class Stamp(NamedTuple):
    """Changes whenever the file does, or the folder's list of files."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int


Stamps = Mapping[Path, Stamp | None]  # None for a path that is gone


@dataclass(frozen=True, eq=False)
class Source:
    """One opened thing."""

    key: str  # the path as it was opened, or words that no other source has
    runs: tuple[Run, ...] = ()
    path: Path | None = None  # with its links unresolved; None for what was pasted or piped
    real: Path | None = None  # where `path` led when it was last read
    stamps: Stamps = field(default_factory=dict)  # of everything that was read, as it was then
    unreadable: bool = False  # the last reading failed, so `runs` are those of an older one
    earlier: Mapping[str, str] = field(default_factory=dict)  # a kept run's id → the id that it had
    only_here: frozenset[str] = frozenset()  # ids of the runs that its files no longer hold
    copies: tuple[Run, ...] = ()  # other sources' runs that were saved into this document
    stored_view: Mapping[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return (self.real or Path(self.key)).name or self.key

    @property
    def stamp(self) -> Stamp | None:
        return self.stamps.get(self.path) if self.path else None

    def holds_on_disk(self, run: Run) -> bool:
        return self.path is not None and not self.unreadable and run.id not in self.only_here


@dataclass(frozen=True)
class Arrival:
    """A source as it was just read."""

    source: Source
    view: View | None = None  # the one saved in it
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_path(
    path: Path, progress: Callable[[float], None] | None = None, watched: Iterable[Path] = ()
) -> Arrival:
    """`watched` is what the last reading of this path looked at."""
    from sidebench.formats.load import load_path

    # A pipe, as in <(command), gives its content once: it is neither resolved nor watched.
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - it never raises
        return _arrival(Source(str(path)), _attempt(lambda: load_path(path, progress)))
    path = path.absolute()
    began, before = time.time_ns(), stamps_of([path, *watched])
    real = Path(os.path.realpath(path))
    loaded = _attempt(lambda: load_path(real, progress))
    read = _everything_in(real)
    stamps = {each: before[each] if each in before else _stamp_unless_newer(each, began) for each in read}
    return _arrival(Source(str(path), (), path, real, stamps | {path: before[path]}), loaded)


def read_bytes(data: bytes, key: str) -> Arrival:
    from sidebench.formats.load import load_bytes

    return _arrival(Source(key), _attempt(lambda: load_bytes(data, key)))


def stamps_of(paths: Iterable[Path]) -> Stamps:
    return {path: stamp_of(path) for path in paths}


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _stamp_unless_newer(path: Path, began_ns: int) -> Stamp | None:
    """A file that may have changed while it was read gets a stamp that has it read again."""
    stamp = stamp_of(path)
    if stamp and max(stamp.modified_ns, stamp.changed_ns) > began_ns - CLOCK_TICK_NS:
        return stamp._replace(size=-1)
    return stamp


def _everything_in(folder: Path) -> Iterable[Path]:
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files)
    return islice(paths, UNREADABLE_FOLDER_LIMIT)


def _attempt(load: "Callable[[], Loaded]") -> "Loaded | ReadError":
    try:
        return load()
    except ReadError as error:
        return error


def _arrival(source: Source, loaded: "Loaded | ReadError") -> Arrival:
    if isinstance(loaded, ReadError):
        return Arrival(replace(source, unreadable=True), errors=[str(loaded)])
    source = replace(source, runs=tuple(loaded.runs), stored_view=loaded.view or {})
    try:
        view = View.from_stored(loaded.view) if loaded.view else None
    except ReadError as error:
        return Arrival(source, None, loaded.errors, [*loaded.warnings, f"{source.title}: {error}"])
    return Arrival(source, view, loaded.errors, loaded.warnings)
