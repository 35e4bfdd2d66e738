"""How a format describes itself, and how a file finds its reader by content."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from msgspec import Struct

from sidebench.formats import tools
from sidebench.formats.embedded_json import json_values, starts_as_json
from sidebench.formats.reading import Reading
from sidebench.formats.values import as_mapping
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

if TYPE_CHECKING:
    from sidebench.formats.delimited import Row, Sheet

Probe = TypeVar("Probe")
Content = TypeVar("Content")

_MAX_JSON_VALUES = 1000
_JSON_LINE = r'\n[ \t]*+(?:\{\s*+"|"[^"\n]*+": )'
UNKNOWN = "the format is unknown: this is neither a supported tool's results nor a table of them"
_WEB_PAGE = "this is a web page; download the result as a file, or paste its text"
_ADVICE = {
    "<!DOCTYPE html": _WEB_PAGE,
    "<!doctype html": _WEB_PAGE,
    "git-lfs.github.com/spec": "this is a Git LFS pointer; fetch the file itself with `git lfs pull`",
}


class Reader(Struct, Generic[Probe, Content], frozen=True):
    fits: Callable[[Probe], object]  # asked about every file, so it must say no quickly
    read: Callable[[Content, Reading], list[Run]]


class Format(Struct, frozen=True, kw_only=True, eq=False):
    """One tool's results in all their forms. The kinds of reader are tried in the order of these fields."""

    name: str
    binary: Sequence[Reader[bytes, bytes]] = ()  # one that finds nothing passes the file on
    whole: Sequence[Reader[str, str]] = ()  # likewise, for text that is all this tool's: XML, JSON lines
    json: Sequence[Reader[Any, Any]] = ()  # a JSON object or list, perhaps amid prose
    logs: Sequence[Reader[str, str]] = ()  # console output; every log that fits a text is read
    excerpts: Sequence[Reader[str, str]] = ()  # rows that were copied without their header
    exports: Sequence[Reader[list["Row"], "Sheet"]] = ()  # CSV, known by its first rows

    # Given all files in and below an opened folder, those that are not to be read one by one.
    claim: Callable[[list[Path]], Iterable[Path]] | None = None
    read_claimed: Callable[[list[Path], Reading], list[Run]] | None = None  # if None, they are passed over
    # Joins, names and orders the runs that an opened folder's files of this format gave.
    gather: Callable[[list[Run], Path], list[Run]] | None = None

    file_names: Sequence[str] = ()  # how its files' names end, where a folder would pass them over
    advice: Mapping[str, str] = {}  # a string in a file that nothing reads → what to tell the user
    # A desktop opens a file with sidebench if its first 4,000 bytes hold every string of one entry.
    # One string alone would also claim prose about the tool.
    magic: Sequence[tuple[str, ...]] = ()


@cache
def formats() -> list[Format]:
    modules = [f"{tools.__name__}.{module.name}" for module in iter_modules(tools.__path__)]
    return [import_module(module).FORMAT for module in (*sorted(modules), "sidebench.formats.tables")]


def holds(needle: str, pattern: str) -> Callable[[str], object]:
    """A test of text: the needle is quick to rule out, and the pattern settles it."""
    return lambda text: needle in text and re.search(pattern, text)


def lists(records: object, *keys: str) -> bool:
    """Whether one of the first records of a JSON list or object has one of the keys."""
    records = records.values() if isinstance(records, dict) else records if isinstance(records, list) else ()
    return any(key in as_mapping(record) for record in islice(records, 100) for key in keys)


def listed_under(name: str, *keys: str) -> Callable[[Any], bool]:
    """A test of JSON: an object whose field `name` lists records with one of the keys."""
    return lambda top: lists(as_mapping(top).get(name), *keys)


def header_row(rows: list["Row"], *heads: str) -> int | None:
    """Which of the first rows has all these heads, given in lower case."""
    found = (index for index, row in enumerate(rows[:200]) if set(heads) <= set(map(str.casefold, row.cells)))
    return next(found, None)


def headed(*heads: str) -> Callable[[list["Row"]], bool]:
    return lambda rows: header_row(rows, *heads) is not None


def export(
    heads: Sequence[str], read: Callable[["Sheet", Reading], list[Run]]
) -> Reader[list["Row"], "Sheet"]:
    """The reader of a CSV file with these heads. Its sheet starts at the header, below any title."""
    return Reader(
        headed(*heads), lambda sheet, reading: read(sheet.below(header_row(sheet.rows, *heads)), reading)
    )


def refuse(cause: str) -> Callable[[object, Reading], NoReturn]:
    """Stands for the reader of a form that would otherwise be misread."""

    def read(content: object, reading: Reading) -> NoReturn:
        raise ReadError(cause)

    return read


def read_binary(data: bytes, reading: Reading) -> list[Run]:
    """No runs unless a format knows these bytes as they are."""
    for each in formats():
        for reader in each.binary:
            if reader.fits(data) and (runs := _read(each, reader, data, reading)):
                return runs
    return []


def read_text(text: str, reading: Reading) -> list[Run]:
    """The runs in a decoded file. Raises ReadError if its format is unknown."""
    for each in formats():
        for reader in each.whole:
            if reader.fits(text) and ((runs := _read(each, reader, text, reading)) or reading.warnings):
                return runs
    found, damage = _read_json(text, reading)
    if found is not None:
        return found
    if damage and starts_as_json(text):
        raise damage
    logs = [(each, reader) for each in formats() for reader in each.logs if reader.fits(text)]
    head = text[: 2**16]
    logs = logs or [(each, reader) for each in formats() for reader in each.excerpts if reader.fits(head)]
    if logs:
        return [run for each, reader in logs for run in _read(each, reader, text, reading)]
    return _read_table(text, reading, damage)


def export_reader(rows: list["Row"]) -> Callable[["Sheet", Reading], list[Run]] | None:
    """The reader of the tool whose export starts with these rows. A plain table would misread its columns."""
    for each in formats():
        for reader in each.exports:
            if reader.fits(rows):
                return lambda sheet, reading: _read(each, reader, sheet, reading)
    return None


def _read(owner: Format, reader: Reader[Any, Content], content: Content, reading: Reading) -> list[Run]:
    if runs := reader.read(content, reading):
        reading.tools.add(owner.name)
    return runs


def _read_json(text: str, reading: Reading) -> tuple[list[Run] | None, ReadError | None]:
    """The runs, or None if no JSON value is a result; and why the search ended early, if it did."""
    found = []
    damage = None
    try:
        for index, value in enumerate(json_values(text)):
            if index == _MAX_JSON_VALUES:
                raise ReadError(f"the format is unknown: the file holds over {index:,} separate JSON values")
            fitting = ((each, reader) for each in formats() for reader in each.json if reader.fits(value))
            found += [(each, reader, value) for each, reader in islice(fitting, 1)]
    except ReadError as error:
        damage = error
    if not found:
        return None, damage
    if damage:
        reading.warn("after the results", str(damage))
    return [run for each, reader, value in found for run in _read(each, reader, value, reading)], None


def _read_table(text: str, reading: Reading, damage: ReadError | None) -> list[Run]:
    from sidebench.formats.tables import reader

    # JSON and markup can look like comma-separated cells.
    is_other = (
        damage or starts_as_json(text) or re.match(r"\s*+<", text) or re.search(_JSON_LINE, text[: 2**16])
    )
    if not is_other and (runs := reader.read_delimited(text, reading)):
        return runs
    head = text[: 2**20]
    signs = [sign for each in formats() for sign in each.advice.items()] + list(_ADVICE.items())
    advice = next((advice for sign, advice in signs if sign in head), None)
    if reading.warnings and not advice:
        return []
    raise damage or ReadError(advice or UNKNOWN)
