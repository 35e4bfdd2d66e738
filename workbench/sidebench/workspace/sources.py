"""Reads a file, a folder or some text into a source, and notes the state of what it read."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sidebench.analysis.view import View
from sidebench.formats.folders import Stamp, stamp_of
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

if TYPE_CHECKING:  # the readers are imported off the GUI thread, and not for the first screen
    from sidebench.formats.load import Loaded, ReadFiles, TableChoices
    from sidebench.formats.tables.layout import Table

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
    tables: "Sequence[Table]" = ()  # how its plain tables were read, or why they were not
    data: bytes = b""  # of pasted or piped tables, to read them another way
    read_files: "ReadFiles | None" = None  # of a folder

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
    path: Path,
    progress: Callable[[float], None] | None = None,
    choices: "TableChoices" = None,
    earlier: "ReadFiles | None" = None,
) -> Arrival:
    from sidebench.formats.load import load_path

    # A pipe, as in <(command), gives its content once: it is neither resolved nor watched.
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - it never raises
        arrival = _arrival(Source(str(path)), _attempt(lambda: load_path(path, progress, choices)))
        return replace(arrival, source=replace(arrival.source, tables=()))
    path = path.absolute()
    link_stamp = stamp_of(path)  # changes when a link is pointed elsewhere
    real = Path(os.path.realpath(path))
    loaded = _attempt(lambda: load_path(real, progress, choices, earlier))
    return _arrival(Source(str(path), (), path, real, {**loaded.stamps, path: link_stamp}), loaded)


def read_bytes(data: bytes, key: str, choices: "TableChoices" = None) -> Arrival:
    from sidebench.formats.load import load_bytes

    loaded = _attempt(lambda: load_bytes(data, key, choices))
    return _arrival(Source(key, data=data if _tables_of(loaded) else b""), loaded)


def read_source(source: Source, choices: "TableChoices", earlier: "ReadFiles | None" = None) -> Arrival:
    if source.path:
        return read_path(source.path, None, choices, earlier)
    return read_bytes(source.data, source.key, choices)


def stamps_of(paths: Iterable[Path]) -> Stamps:
    return {path: stamp_of(path) for path in paths}


def _attempt(load: "Callable[[], Loaded]") -> "Loaded | ReadError":
    try:
        return load()
    except ReadError as error:
        return error


def _tables_of(loaded: "Loaded | ReadError") -> "Sequence[Table]":
    return getattr(loaded, "tables", ())  # of the errors, only an UnclearTable has them


def _arrival(source: Source, loaded: "Loaded | ReadError") -> Arrival:
    source = replace(source, tables=_tables_of(loaded))
    if isinstance(loaded, ReadError):
        return Arrival(replace(source, unreadable=True), errors=[str(loaded)])
    runs, stored_view = tuple(loaded.runs), loaded.view or {}
    source = replace(source, runs=runs, stored_view=stored_view, read_files=loaded.read_files)
    try:
        view = View.from_stored(loaded.view) if loaded.view else None
    except ReadError as error:
        return Arrival(source, None, loaded.errors, [*loaded.warnings, f"{source.title}: {error}"])
    return Arrival(source, view, loaded.errors, loaded.warnings)
