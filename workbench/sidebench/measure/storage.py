"""Keeps the runs made on this machine in the user's data folder."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from sidebench.results.document import SUFFIX, write_document
from sidebench.results.errors import WriteError
from sidebench.results.model import Run

TIMING = "timing"


def runs_folder(kind: str = TIMING) -> Path:
    return user_data_path("sidebench", appauthor=False) / kind


def save_runs(runs: Sequence[Run], kind: str = TIMING) -> Path:
    """Writes a new document, named by the time. Raises WriteError."""
    path = _claim(runs_folder(kind), f"{datetime.now():%Y-%m-%d-%H%M%S}")
    try:
        write_document(path, runs)
    except WriteError:
        path.unlink(missing_ok=True)
        raise
    return path


def _claim(folder: Path, stem: str) -> Path:
    """Creates an empty file, so that two windows never take the same name."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return next(path for name in names if _create(path := folder / f"{name}{SUFFIX}"))
    except OSError as error:
        raise WriteError(f"cannot write in {folder}: {error.strerror or error}") from error


def _create(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def saved_files(kind: str = TIMING) -> list[Path]:
    """Newest first."""
    try:
        return sorted(runs_folder(kind).glob(f"*{SUFFIX}"), key=lambda path: path.stem, reverse=True)
    except OSError:
        return []
