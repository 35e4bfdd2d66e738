"""What every reader is given besides the content: the file's place, and somewhere to put its doubts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from sidebench.formats.embedded_json import json_objects
from sidebench.formats.folders import Disk
from sidebench.formats.limits import check_count
from sidebench.results.errors import ReadError
from sidebench.results.model import Measurement, Run

if TYPE_CHECKING:
    from sidebench.formats.tables.layout import Choices, Table

Progress = Callable[[float], None]
Record = TypeVar("Record")

_MAX_WARNINGS = 50
_CHUNK = 2**18  # characters
_BATCH = 4096  # records


class Reading:
    """The reading of one file, or of the files that a format claimed in a folder."""

    def __init__(
        self,
        name: str,
        progress: Progress | None = None,
        path: Path | None = None,
        disk: Disk | None = None,
        choices: "Mapping[str, Choices] | None" = None,
    ) -> None:
        self.name = name  # for runs that the file does not name
        self.progress: Progress = progress or (lambda fraction: None)
        self.path = path  # None for what was piped or pasted
        self.disk = disk or Disk()  # other files are read through this, so that they are watched too
        self.choices = choices or {}  # how the user wants plain tables read, by their keys
        self.tables: list[Table] = []  # how plain tables were read
        self.view: dict[str, Any] | None = None
        self.tools: set[str] = set()  # the names of the formats that were found
        self.remarks: list[str] = []  # doubts about results that were read all the same
        self.sheet = ""  # the workbook's sheet whose lines are being read, if it has several
        self._warnings: list[str] = []
        self._problems = 0
        self._measurements = 0

    @property
    def warnings(self) -> list[str]:
        unlisted = self._problems - len(self._warnings)
        return self._warnings + ([f"{unlisted:,} more warnings are not listed"] if unlisted else [])

    def warn(self, place: int | str, problem: str) -> None:
        """Says what was left out. `place` is a line number, or words that locate a record."""
        self._problems += 1
        check_count(self._problems)
        if len(self._warnings) < _MAX_WARNINGS:
            self._warnings.append(f"{self.place_of(place) if isinstance(place, int) else place}: {problem}")

    def skip_row(self, number: int, line: str) -> None:
        self.warn(number, f"skipped the damaged or cut-off row {quoted(line)}")

    def place_of(self, line: int) -> str:
        return f"sheet {quoted(self.sheet)}, line {line}" if self.sheet else f"line {line}"

    def count(self, measurements: int = 1) -> None:
        """Readers count as they go, so that a file beyond the limit is refused before it fills the memory."""
        self._measurements += measurements
        check_count(self._measurements)

    def counted(self, measurements: list[Measurement]) -> list[Measurement]:
        self.count(len(measurements))
        return measurements

    def single_run(
        self, tool: str, measurements: list[Measurement], name: str = "", **fields: Any
    ) -> list[Run]:
        """The run of a file that holds one; none if it has no measurements."""
        run = Run(name=name or self.name, format=tool, measurements=measurements, **fields)
        return [run] if measurements else []

    def lines(self, text: str) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, stripped, with their numbers."""
        start, first = 0, 1
        while start < len(text):
            self.progress(start / len(text))
            end = text.find("\n", start + _CHUNK)
            end = len(text) if end < 0 else end
            lines = text[start:end].split("\n")
            yield from filter(itemgetter(1), enumerate(map(str.strip, lines), first))
            start, first = end + 1, first + len(lines)

    def records(self, items: object, shape: type[Record], noun: str) -> Iterable[Record]:
        """The items that fit `shape`. The others get a warning."""
        if isinstance(items, list) and len(items) < _BATCH:  # quicker, and too short to need progress
            check_count(len(items))
            with suppress(msgspec.ValidationError):
                return msgspec.convert(items, list[shape], strict=False)  # type: ignore[valid-type]
        return map(itemgetter(0), self.paired_records(items, shape, noun))

    def paired_records(self, items: object, shape: type[Record], noun: str) -> Iterator[tuple[Record, Any]]:
        """Like `records`, each with the item that it was made from."""
        if not isinstance(items, list):
            raise ReadError(f"the file is damaged: it has no list of {noun}s")
        check_count(len(items))
        for index, item in enumerate(items):
            if index % _BATCH == 0:
                self.progress(index / len(items))
            try:
                yield msgspec.convert(item, shape, strict=False), item
            except msgspec.ValidationError as error:
                self.warn(f"{noun} {index + 1}", f"skipped as damaged: {error}")

    def record(self, item: object, shape: type[Record], place: int | str) -> Record | None:
        try:
            return msgspec.convert(item, shape, strict=False)
        except msgspec.ValidationError as error:
            self.warn(place, f"skipped as damaged: {error}")
            return None

    def json_objects(self, text: str) -> Iterator[dict[str, Any]]:
        """For tools that write a record as each is done, so that a crash leaves their list unclosed."""
        for index, (end, found) in enumerate(json_objects(text)):
            if index % 1024 == 0:
                self.progress(end / len(text))
            if isinstance(found, ReadError):
                self.warn("skipped a record", str(found))
            else:
                yield found

    def json_lines(self, text: str, shape: type[Record], needle: str) -> Iterator[tuple[str, Record | None]]:
        """Each line, with its JSON object if it holds `needle` and is whole."""
        decoder = msgspec.json.Decoder(shape)
        for number, line in self.lines(text):
            try:
                yield line, decoder.decode(line[max(0, line.find("{")) :]) if needle in line else None
            except (msgspec.DecodeError, RecursionError) as error:
                self.warn(number, f"skipped as damaged or cut off: {error}")


def quoted(text: str) -> str:
    """A piece of the file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:59] + "…")
