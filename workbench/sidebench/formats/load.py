"""The way in: a path or some bytes give runs, or an error that names the file and the cause."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, TypeAlias

from sidebench.formats.decoding import decode, unpack
from sidebench.formats.far_apart import flag_far_apart
from sidebench.formats.folders import Disk, Stamp, stamp_of
from sidebench.formats.limits import MAX_FILES, check_count, too_deep
from sidebench.formats.reading import Progress, Reading
from sidebench.formats.registry import UNKNOWN, Format, formats, read_binary, read_text
from sidebench.results.errors import ReadError
from sidebench.results.identity import identified
from sidebench.results.model import Run, Sharing
from sidebench.results.text import counted

if TYPE_CHECKING:
    from sidebench.formats.tables.layout import Choices, Table

TableChoices: TypeAlias = "Mapping[str, Choices] | None"

# What reports leave beside results.
_DECORATION = {".html", ".htm", ".css", ".js", ".xsl", ".svg", ".png", ".jpg", ".gif", ".pdf", ".ico"}
# What people keep beside a tool's files. A README's tables would only restate them.
_NOTES = r"(?i)(?:readme|licen[cs]e)(?:\.\w+)?|.*\.(?:py|sh|ipynb)"
_OWN_REPORT = (
    r'\A\{\s*"(?:sections|histories)": ?\['
    r"|<details><summary>All results \(|<sub>(?:[↓↑] \w+ is better|\W*direction not stated)"
    r"|^Benchmark  +Level\b.*\n─{4,}  ─|^Change  +Benchmarks  .*\n─{4,}  ─"
    r"|^─{4,}  ─(?s:.*)(?:[↓↑] \w+ is better|direction not stated)"
)
_OWN_CSV = b"benchmark,metric,unit,better,"
_MANY = 100_000  # measurements, from which their memory matters more than the time to shrink it
_DOCUMENT = "sidebench"  # its measurements were checked and shared when they were first read


@dataclass
class Loaded:
    runs: list[Run]
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # a folder's unreadable files
    view: dict[str, Any] | None = None
    omissions: list[str] = field(default_factory=list)  # the warnings that say results were left out
    tables: list["Table"] = field(default_factory=list)  # how plain tables were read
    is_document: bool = False
    # Every file that was read or looked for and every folder that was listed, as it was just before.
    stamps: dict[Path, Stamp | None] = field(default_factory=dict)
    read_files: "ReadFiles | None" = None  # of a folder

    @property
    def paths(self) -> list[Path]:
        return list(self.stamps)


@dataclass
class ReadFiles:
    """What each of a folder's files gave, so that the next load need read only the new and changed ones."""

    parts: dict[Path, tuple[Stamp | None, Format | None, Loaded]] = field(default_factory=dict)
    looked_for: dict[Path, Stamp | None] = field(default_factory=dict)  # if one changes, all are read again


def load_path(
    path: Path,
    progress: Progress | None = None,
    choices: TableChoices = None,
    earlier: ReadFiles | None = None,
) -> Loaded:
    """Reads a file or a folder. `progress` gets fractions from 0 to 1, and may raise to cancel."""
    disk = Disk()
    reading = Reading(_run_name(str(path)), progress, path, disk, choices)
    with _naming(str(path), disk):
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a path that cannot be reached
            loaded = _Folder(path, reading, earlier).load()
        else:
            loaded = _load(disk.read(path), str(path), reading)
    loaded.stamps = disk.stamps
    return _with_omissions_on_first_run(loaded)


def load_bytes(data: bytes, source: str, choices: TableChoices = None) -> Loaded:
    """Reads a whole file, or as much of a log as has been written. `source` says where it came from."""
    with _naming(source, Disk()):
        return _with_omissions_on_first_run(_load(data, source, Reading(_run_name(source), choices=choices)))


def _with_omissions_on_first_run(loaded: Loaded) -> Loaded:
    first = loaded.runs[0]
    first.left_out = [*first.left_out, *loaded.omissions, *loaded.errors]
    return loaded


@contextmanager
def _naming(source: str, disk: Disk) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        error.args, error.stamps = (f"{source}: {error}",), disk.stamps
        raise


def _run_name(source: str) -> str:
    return PurePath(source.removesuffix(".gz")).stem or source


def _load(data: bytes, source: str, reading: Reading) -> Loaded:
    reading.progress(0.0)
    data = unpack(data)
    try:
        if not (runs := read_binary(data, reading)):
            text = decode(data)
            del data
            runs = read_text(text, reading)
    except RecursionError as error:
        raise too_deep() from error
    reading.progress(1.0)
    return _loaded(runs, reading, source)


def _loaded(runs: list[Run], reading: Reading, source: str) -> Loaded:
    if not runs:
        raise ReadError("; ".join(["the file holds no results", *reading.warnings[:3]]))
    for run in runs:
        run.source = run.source or source
    is_document = _DOCUMENT in reading.tools
    remarks = reading.remarks if is_document else reading.remarks + flag_far_apart(runs)
    if not is_document and sum(len(run.measurements) for run in runs) > _MANY:
        sharing = Sharing()
        for run in runs:
            sharing.share(run.measurements)
    omissions = [f"{source}: {warning}" for warning in reading.warnings]
    warnings = omissions + [f"{source}: {remark}" for remark in remarks]
    return Loaded(
        identified(runs), warnings, [], reading.view, omissions, reading.tables, is_document=is_document
    )


class _Folder:
    """Reads what formats claim in a folder, then each other file, and lets formats join their runs."""

    def __init__(self, folder: Path, reading: Reading, earlier: ReadFiles | None) -> None:
        self._folder = folder
        self._reading = reading
        self._disk = reading.disk
        # Asking for them notes them for the watcher, and for the next load.
        for path in earlier.looked_for if earlier else ():
            self._disk.has(path)
        self._earlier = earlier.parts if earlier and earlier.looked_for == self._disk.looked_for else {}
        self._read_files = ReadFiles(looked_for=self._disk.looked_for)
        self._whole = Loaded([], read_files=self._read_files)
        self._parts: list[tuple[Format | None, list[Run]]] = []  # with the format that will gather them
        self._saved: list[Run] = []  # those of documents
        self._gatherers = {frozenset([each.name]): each for each in formats() if each.gather}
        self._measurements = 0
        self._sharing = Sharing()
        self._done = 0
        self._total = 1

    def load(self) -> Loaded:
        files = self._disk.walk(self._folder, lambda: self._reading.progress(0.0), self._whole.errors)
        claims = []
        for each in formats():
            if each.claim and (claimed := set(each.claim(files))):
                claims.append((each, [path for path in files if path in claimed]))
                files = [path for path in files if path not in claimed]
        files = [path for path in files if _may_hold_results(path)]
        if len(files) > MAX_FILES:
            raise ReadError(f"the folder holds too many files: the limit is {MAX_FILES:,}")
        self._total = len(files) + sum(len(paths) for each, paths in claims if each.read_claimed) or 1
        for each, paths in claims:
            self._read_claimed(each, paths)
        notes = dict.fromkeys(path for path in files if re.fullmatch(_NOTES, path.name))
        exports = [path for path in files if path not in notes and not self._read_file(path)]
        if any(gatherer for gatherer, _ in self._parts):
            self._warn_once_of_unknown_files()
        else:
            exports += [path for path in notes if not self._read_file(path)]
        self._read_own_exports(exports)
        self._whole.runs = identified(self._without_saved_copies(self._gathered()))
        if not self._whole.runs:
            causes = [*self._whole.errors, *self._whole.warnings][:5]
            raise ReadError("\n".join(["the folder holds no results", *causes]))
        self._reading.progress(1.0)
        return self._whole

    def _warn_once_of_unknown_files(self) -> None:
        """A sweep's folder also holds its servers' logs and its settings, which are no errors."""
        whole, ending = self._whole, f": {UNKNOWN}"
        strays = [Path(error.removesuffix(ending)).name for error in whole.errors if error.endswith(ending)]
        whole.errors[:] = [error for error in whole.errors if not error.endswith(ending)]
        if strays:
            others = f" and {counted(len(strays) - 3, 'other file')}" if len(strays) > 3 else ""
            whole.omissions.append(f"{self._folder}: found no results in {', '.join(strays[:3])}{others}")
            whole.warnings.append(whole.omissions[-1])

    def _start(self, path: Path, files: int) -> Reading:
        done, self._done = self._done, self._done + files

        def advance(fraction: float) -> None:
            self._reading.progress(min(1.0, (done + fraction * files) / self._total))

        return Reading(_run_name(str(path)), advance, path, self._disk, self._reading.choices)

    def _read_claimed(self, owner: Format, paths: list[Path]) -> None:
        if not owner.read_claimed:
            return
        reading = self._start(self._folder, len(paths))
        if runs := owner.read_claimed(paths, reading):
            self._add(
                _loaded(runs, reading, str(self._folder)), self._gatherers.get(frozenset(reading.tools))
            )
        else:
            self._whole.errors += reading.warnings

    def _read_file(self, path: Path, *, with_exports: bool = False) -> bool:
        """False if the file is our own CSV export, which is judged once the rest is known."""
        reading = self._start(path, 1)
        stamp, gatherer, known = self._earlier.get(path, (None, None, None))
        if known and stamp == self._disk.stamps.setdefault(path, stamp_of(path)):
            self._read_files.parts[path] = self._earlier[path]
            self._add(known, gatherer, is_new=False)
            return True
        try:
            data = self._disk.read(path)
            if data.removeprefix(b"\xef\xbb\xbf").startswith(_OWN_CSV) and not with_exports:
                return False
            if _is_own_report(data):
                del self._disk.stamps[path]
                return True
            loaded = _load(data, str(path), reading)
        except ReadError as error:
            self._whole.errors.append(f"{path}: {error}")
            self._whole.tables += reading.tables
        else:
            gatherer = self._gatherers.get(frozenset(reading.tools))
            self._add(loaded, gatherer)
            # Gathering may rework the measurements of a sweep's files, but not those of a commit.
            if not with_exports and (not gatherer or loaded.runs[0].commit):
                self._read_files.parts[path] = self._disk.stamps[path], gatherer, loaded
        return True

    def _read_own_exports(self, paths: list[Path]) -> None:
        """An export that compares runs, or repeats one that the folder has, is a report and no result."""
        if not paths:
            return
        names = {run.name for _, runs in self._parts for run in runs}
        columns = {path: _run_names(path) for path in paths}
        names |= {labels[0] for labels in columns.values() if len(labels) == 1 and not names}
        has_results = bool(self._parts)
        for path, labels in columns.items():
            is_known = any(name in label for label in labels for name in names)
            if not ((len(labels) > 1 and names) or (is_known and has_results)):
                self._read_file(path, with_exports=True)
                continue
            del self._disk.stamps[path]
            if not is_known:
                self._whole.warnings.append(f"{path}: left out as a sidebench report; name it to open it")

    def _add(self, part: Loaded, gatherer: Format | None, is_new: bool = True) -> None:
        self._measurements += sum(len(run.measurements) for run in part.runs)
        check_count(self._measurements)
        for run in part.runs if is_new and self._measurements > _MANY else ():
            self._sharing.share(run.measurements)
        self._parts.append((gatherer, [copy(run) for run in part.runs]))  # gathering renames them
        self._saved += self._parts[-1][1] if part.is_document else []
        self._whole.warnings += part.warnings
        self._whole.omissions += part.omissions
        self._whole.tables += part.tables

    def _without_saved_copies(self, runs: list[Run]) -> list[Run]:
        """A comparison that was saved into its own folder must not double the runs."""
        saved = {id(run) for run in self._saved}
        originals = {run.name: run.measurements for run in runs if id(run) not in saved}
        return [run for run in runs if id(run) not in saved or run.measurements != originals.get(run.name)]

    def _gathered(self) -> list[Run]:
        """All runs. Those that a format gathers stand where the first of them did."""
        groups: dict[object, list[Run]] = {}
        for index, (owner, runs) in enumerate(self._parts):
            groups.setdefault(owner or index, []).extend(runs)
        for key, runs in groups.items():
            if isinstance(key, Format) and key.gather:
                runs[:] = key.gather(runs, self._folder)
                self._whole.warnings += [f"{self._folder}: {remark}" for remark in flag_far_apart(runs)]
        return [run for runs in groups.values() for run in runs]


def _run_names(path: Path) -> list[str]:
    try:
        return [run.name for run in load_path(path).runs]
    except ReadError:
        return []


def _may_hold_results(path: Path) -> bool:
    # Opening a named pipe would wait for ever.
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    if path.suffix.lower() in _DECORATION:
        return any(path.name.endswith(ending) for each in formats() for ending in each.file_names)
    with suppress(OSError):
        return not os.path.samestat(path.stat(), os.fstat(1))  # sidebench compare dir > dir/report.txt
    return True


def _is_own_report(data: bytes) -> bool:
    if data.startswith(b"PK"):
        from sidebench.formats.tables.workbook import is_own_report

        return is_own_report(data)
    ends = data if len(data) < 2**14 else data[: 2**13] + data[-(2**13) :]
    is_likely = any(sign in ends for sign in (b'"sections"', b'"histories"', b"<", "─".encode()))
    return is_likely and bool(re.search(_OWN_REPORT, ends.decode(errors="replace"), re.MULTILINE))
