"""Failures that are the user's to mend. Their text is shown as it is, so it names the cause."""

from collections.abc import Mapping
from pathlib import Path


class SidebenchError(Exception):
    """Bad usage or bad input."""


class ReadError(SidebenchError):
    """A file that yields no results."""

    # What loading had looked at by then, as in `Loaded.stamps`: a change there may mend it.
    stamps: Mapping[Path, tuple[int, ...] | None] = {}


class WriteError(SidebenchError):
    """A file that could not be written. Whatever was at its path is unchanged."""


class ViewError(SidebenchError):
    """A view that names a run, parameter or pattern that cannot be used."""
