"""Reads a measured wave: a table of x, real and imaginary displacement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import pairwise
from math import isfinite
from pathlib import Path

import numpy as np

from sidebench.formats.decoding import decode
from sidebench.formats.delimited import (
    SPACES,
    Row,
    find_decimal_mark,
    find_delimiter,
    parse_number,
    split_rows,
)
from sidebench.formats.folders import read_file
from sidebench.formats.reading import quoted
from sidebench.formats.tables.blocks import find_header
from sidebench.results.errors import ReadError
from sidebench.results.text import counted
from sidebench_kernels.errors import InputError
from sidebench_kernels.inverse import validated
from sidebench_kernels.model import Complexes
from sidebench_kernels.problem import Array

_COMMENT = re.compile(r"(?m)^[ \t]*[#%]+(?!N/A|[A-Z/0]+[!?])(.*)$")  # but not a spreadsheet's #N/A or #NUM!
_SAMPLED_ROWS = 2000
_ROLES = ("x", "real", "imaginary")
X_UNITS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6}

_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_NAMES = {  # x comes last, since "Re u(x)" mentions it
    "imaginary": re.compile(r"\b(u?imag\w*|u?im|imu|u ?i)\b"),
    "real": re.compile(r"\b(u?real\w*|u?re|reu|u ?r)\b"),
    "x": re.compile(r"\b(x|x[cm]m|x?pos|position|distance|depth|location)\b"),
}
_UNIT_NAMES = {
    "mm": re.compile(r"\b(x?mm|millimet\w+)\b"),
    "cm": re.compile(r"\b(x?cm|centimet\w+)\b"),
    "um": re.compile(r"\b([uμ]m|microns?|micromet\w+)\b"),
    "m": re.compile(r"\b(m|met(re|er)s?)\b"),
}
_OTHER_UNIT = re.compile(r"\b(km|dm|nm|in$|inch|inches|ft|px|pixels?|voxels?)\b")
EXAMPLE_FREQUENCY = 60.0
EXAMPLE_DENSITY = 1040.0


@dataclass(frozen=True)
class WaveData:
    x: Array  # metres
    u: Complexes
    warnings: list[str]
    unit_assumed: bool  # nothing gave the unit of x


def read_wave(path: Path, x_unit: str | None = None) -> WaveData:
    """`x_unit` overrules the heading. Raises ReadError, naming the file and the cause."""
    try:
        found = _parse(decode(read_file(path)), x_unit)
    except (ReadError, InputError) as error:
        raise ReadError(f"{path}: {error}") from error
    return replace(found, warnings=[f"{path}: {warning}" for warning in found.warnings])


def _parse(text: str, x_unit: str | None) -> WaveData:
    headings, rows, delimiter = _table(text)
    columns, warnings = _find_columns(headings)
    mark = find_decimal_mark((cell for row in rows[:_SAMPLED_ROWS] for cell in row.cells), delimiter)
    values = np.reshape([_numbers(row, columns, len(headings), mark) for row in rows], (-1, len(_ROLES)))
    x, u = validated(values[:, 0], values[:, 1] + 1j * values[:, 2])
    heading = headings[columns[0]]
    stated = _unit_of(heading)
    if not x_unit and _names_another_unit(heading):
        raise ReadError(
            f"the unit in {quoted(heading)} is none of {', '.join(X_UNITS)}; convert x, or choose its unit"
        )
    if x_unit and stated and x_unit != stated:
        warnings.append(f"x is read in {x_unit}, as chosen, though its heading says {stated}")
    return WaveData(x * X_UNITS[x_unit or stated or "m"], u, warnings, not (x_unit or stated))


def _table(text: str) -> tuple[list[str], list[Row], str]:
    """The headings, the rows below them and the delimiter."""
    delimiter = find_delimiter(_COMMENT.sub("", text))
    # NumPy's savetxt writes the headings as a comment.
    text = _COMMENT.sub(lambda comment: comment[1] if _is_header(comment[1], delimiter) else "", text)
    rows = list(split_rows(text, delimiter))
    first = next((index for index, row in enumerate(rows) if _count_numbers(row) > 1), None)
    if first is None:
        raise ReadError("there are no rows of x, real and imaginary displacement")
    width = max(index + 1 for index, cell in enumerate(rows[first].cells) if cell)
    if delimiter == SPACES:
        rows[:first] = [Row(row.line, _joined_headings(row.cells, width)) for row in rows[:first]]
    start = find_header(rows[: first + _SAMPLED_ROWS]) if first else None
    if start is not None and start < first:
        return *_with_units(rows[start].cells, rows[start + 1 :]), delimiter
    if width != len(_ROLES):
        lack = "a column is missing: " if width < len(_ROLES) else ""
        raise ReadError(f"{lack}there are {width} columns and no headings; x, real and imaginary are needed")
    # A row that begins with a number is data, however damaged.
    first = next((index for index in range(first) if _count_numbers(Row(0, rows[index].cells[:1]))), first)
    return list(_ROLES), rows[first:], delimiter


def _is_header(comment: str, delimiter: str) -> bool:
    headings = (
        _joined_headings(comment.split(), len(_ROLES)) if delimiter == SPACES else comment.split(delimiter)
    )
    return len(headings) >= len(_ROLES) and len(set(map(_role_of, headings)) - {None}) > 1


def _with_units(headings: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Instruments often write the units in a row of their own."""
    if _count_numbers(rows[0]) or not any(map(_unit_of, rows[0].cells)):
        return headings, rows
    units = dict(enumerate(rows[0].cells))
    return [f"{heading} {units.get(index, '')}".strip() for index, heading in enumerate(headings)], rows[1:]


def _count_numbers(row: Row) -> int:
    return sum(parse_number(cell, ".") is not None for cell in row.cells)


def _numbers(row: Row, columns: list[int], width: int, mark: str | None) -> list[float]:
    if any(row.cells[width:]):
        raise ReadError(f"line {row.line}: {counted(len(row.cells), 'cell')} for {counted(width, 'column')}")
    numbers = []
    for role, column in zip(_ROLES, columns, strict=True):
        cell = row.cells[column] if column < len(row.cells) else ""
        number = parse_number(cell, mark)
        if number is None or not isfinite(number):
            fault = {"": "missing", "nan": "NaN"}.get(cell.lower(), f"{quoted(cell)}, not a finite number")
            raise ReadError(f"line {row.line}: the {role} value is {fault}; correct or remove that row")
        numbers.append(number)
    return numbers


def _role_of(heading: str) -> str | None:
    return _first_match(_NAMES, heading)


def _unit_of(heading: str) -> str | None:
    return _first_match(_UNIT_NAMES, heading)


def _names_another_unit(heading: str) -> bool:
    return not _unit_of(heading) and bool(_BRACKETED.search(heading) or _OTHER_UNIT.search(_words(heading)))


def _joined_headings(words: Sequence[str], width: int) -> list[str]:
    """Where spaces set columns apart, a heading such as "Re u (mm)" comes in pieces."""
    headings = re.split(r" (?![(\[])", " ".join(words))
    if len(headings) <= width:
        return headings
    starts = [index for index, heading in enumerate(headings) if _role_of(heading) or not index]
    return [" ".join(headings[start:end]) for start, end in pairwise([*starts, len(headings)])]


def _find_columns(headings: Sequence[str]) -> tuple[list[int], list[str]]:
    """The index of each of `_ROLES`, and warnings."""
    roles = [_role_of(heading) for heading in headings]
    spare = [index for index, heading in enumerate(headings) if heading and not roles[index]]
    warnings = []
    if "x" not in roles and len(spare) == 1:
        roles[spare[0]] = "x"
        warnings.append(f"the column {headings[spare[0]]!r} is taken as x")
    if missing := [role for role in _ROLES if role not in roles]:
        raise ReadError(
            f"missing column: {' and '.join(missing)}. x, real and imaginary are needed, "
            f"and the headings are {', '.join(map(quoted, headings[:12]))}"
        )
    real, imaginary = (headings[roles.index(role)] for role in _ROLES[1:])
    if len({_unit_of(real), _unit_of(imaginary)} - {None}) > 1:
        raise ReadError(f"{quoted(real)} and {quoted(imaginary)} have different units; convert one")
    warnings += [
        f"several columns could be {role}; the first, {headings[roles.index(role)]!r}, is used"
        for role in _ROLES
        if roles.count(role) > 1
    ]
    return [roles.index(role) for role in _ROLES], warnings


def _first_match(patterns: dict[str, re.Pattern[str]], heading: str) -> str | None:
    words = _words(heading)
    return next((name for name, pattern in patterns.items() if pattern.search(words)), None)


def _words(heading: str) -> str:
    return " ".join(_WORD.findall(_CAMEL_HUMP.sub(" ", heading).casefold()))


def example_path() -> Path:
    return Path(str(files("sidebench_resources") / "synthetic-wave.csv"))
