"""Reads one input into a source. It runs off the GUI thread."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sidebench.analysis.view import View
from sidebench.results.errors import ReadError
from sidebench.workspace.source import Source, stamp_of

if TYPE_CHECKING:
    from sidebench.formats.load import Loaded


@dataclass(frozen=True)
class Reading:
    source: Source  # without runs if it was unreadable
    view: View | None = None
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_path(path: Path, progress: Callable[[float], None] | None = None) -> Reading:
    from sidebench.formats.load import load_path

    # A pipe, as in <(command), gives its content once: it is neither resolved nor watched.
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - it never raises
        return _reading(lambda: load_path(path, progress), str(path))
    real = Path(os.path.realpath(path))
    return _reading(lambda: load_path(real, progress), str(real), real, stamp_of(real))


def read_bytes(data: bytes, key: str) -> Reading:
    from sidebench.formats.load import load_bytes

    return _reading(lambda: load_bytes(data, key), key)


def _reading(
    load: "Callable[[], Loaded]", key: str, path: Path | None = None, stamp: int | None = None
) -> Reading:
    try:
        loaded = load()
    except ReadError as error:
        return Reading(Source(key, (), path, stamp), errors=[str(error)])
    source = Source(key, tuple(loaded.runs), path, stamp)
    try:
        view = View.from_stored(loaded.view) if loaded.view else None
    except ReadError as error:
        return Reading(source, None, loaded.errors, [*loaded.warnings, f"{source.title}: {error}"])
    return Reading(source, view, loaded.errors, loaded.warnings)
