"""Reads files and folders from disk, and remembers which."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from sidebench.formats.decoding import decode
from sidebench.formats.embedded_json import json_values
from sidebench.formats.limits import MAX_BYTES, MAX_NESTING, check_size
from sidebench.results.errors import ReadError
from sidebench.results.names import by_age

Stamp = tuple[int, ...]

_MAX_ENTRIES = 500_000  # files of any kind, results or not
# What operating systems, file servers and editors leave in folders.
_LITTER = (
    r"(?i)\.(?!benchmarks$).*|desktop\.ini|(?:eh)?thumbs\w*\.db|icon\r|__macosx|__pycache__|\$recycle\.bin"
    r"|system volume information|lost\+found|@eadir|~\$.*|.*~|#.*#|.*\Wzone\.identifier"
)


def stamp_of(path: Path) -> Stamp | None:
    """Changes when a file does, or when a folder gains or loses an entry. None if the path is gone."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_file(path: Path) -> bytes:
    try:
        check_size(size := path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read() if size else stream.read(MAX_BYTES + 1)  # a pipe or a device has no size
    except OSError as error:
        raise ReadError(f"cannot read it: {error.strerror or error}") from error


class Disk:
    """One load's way to the disk. It stamps each path before reading it, so no later change is missed."""

    def __init__(self) -> None:
        self.stamps: dict[Path, Stamp | None] = {}
        self.looked_for: dict[Path, Stamp | None] = {}  # what readers wanted beside their own file
        self._siblings: dict[Path, object] = {}

    def read(self, path: Path) -> bytes:
        self.stamps.setdefault(path, stamp_of(path))
        return read_file(path)

    def has(self, path: Path) -> bool:
        self.looked_for[path] = self.stamps.setdefault(path, stamp_of(path))
        return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises where this answers False

    def json(self, path: Path) -> object:
        for value in json_values(decode(self.read(path))):
            return value
        raise ReadError("the file holds no JSON")

    def sibling(self, path: Path) -> object:
        """The JSON of a file that describes results, read once for all of them. None if it is unreadable."""
        if path not in self._siblings:
            try:
                self._siblings[path] = self.json(path) if self.has(path) else None
            except ReadError:
                self._siblings[path] = None
        return self._siblings[path]

    def walk(self, folder: Path, poll: Callable[[], None], errors: list[str]) -> list[Path]:
        """The files in and below `folder`, earlier ones first. `poll` may raise to cancel."""

        def complain(error: OSError) -> None:
            errors.append(f"{error.filename}: cannot read it: {error.strerror}")

        is_litter = re.compile(_LITTER).fullmatch
        files: list[Path] = []
        self.stamps[folder] = stamp_of(folder)
        for parent, folders, names in os.walk(folder, onerror=complain):
            poll()
            here = Path(parent)
            if len(here.parts) - len(folder.parts) >= MAX_NESTING:
                raise ReadError(f"the folder is nested too deeply: the limit is {MAX_NESTING} levels")
            if len(files) + len(names) > _MAX_ENTRIES:
                raise ReadError(f"the folder holds too many files: the limit is {_MAX_ENTRIES:,} of any kind")
            folders[:] = by_age(name for name in folders if not is_litter(name))
            self.stamps |= {here / name: stamp_of(here / name) for name in folders}
            files += [here / name for name in by_age(name for name in names if not is_litter(name))]
        return files
