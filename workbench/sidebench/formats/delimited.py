"""Cells and numbers of CSV and TSV files, as programs, spreadsheets and people write them."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, cast

from sidebench.formats.limits import check_cells
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.values import to_number
from sidebench.results.errors import ReadError

SPACES = " "  # the delimiter of a file that has no other
EVERY_TABLE = "*"  # the key of the choices that hold for any header
HEAD = 200  # rows in which a table must show what it is

_DELIMITERS = "\t;|,"  # on a tie the comma loses, as it also occurs inside numbers
_DECLARED = re.compile(r'\s*+"?sep=(.)"?[ \t]*+\n', re.IGNORECASE)
_FIGURE = re.compile(
    r"[-+−]?\d*+(?:[.,' ]\d{3}(?!\d))*+(?:[.,]\d++)?(?<=\d)(?:[eE][-+]?\d++)?(?: ?[A-Za-z/%µ]++)?"
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_RULE = re.compile(r"[-=_:+| ]*+")
_LINE = re.compile(r"[^\n]*+\n|[^\n]++")
_EMPHASIS = re.compile(r"(?<![^|\n]) *+(\*\*|`)([^|\n]{1,500}?)\1 *+(?![^|\n])")
_GROUP_GAP = re.compile(r"(?<=\d)[ '’_\xa0\u202f\u2009](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")  # 1.234 is about one, or about a thousand
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|overall|average|geo[ .-]?mean|(?:geometric|harmonic|arithmetic) mean"
    r"|summe|gesamt|mittelwert|moyenne|promedio|итого|合计|合計|平均)(?: \([^)]*\))?:?",
    re.IGNORECASE,
)
_WITH_MARK = {
    mark: re.compile(
        rf"[-+−]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*+)(?:[{mark}]\d*+)?(?:[eE][-+−]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


Mark = Literal[".", ","]  # of decimals


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped


class StoredNumber(str):
    """A workbook's number as text. Its point is a decimal point, whatever the other cells say."""


class AmbiguousNumber(ReadError):
    """A number whose one separator could mark thousands or decimals."""


def find_delimiter(text: str) -> str:
    """The delimiter under which most of the first rows hold a number."""
    if declared := _DECLARED.match(text):
        return declared[1]
    lines = [line[:4096] for line in islice(filter(None, text[: 2**18].split("\n")), HEAD)]
    best = max(_DELIMITERS, key=lambda delimiter: _fit(lines, delimiter))
    return next((delimiter for delimiter in (best, ",") if any(delimiter in line for line in lines)), SPACES)


def _fit(lines: list[str], delimiter: str) -> tuple[int, bool, bool]:
    """How many rows hold a number, whether a header as wide precedes them, and whether any row splits."""
    rows = [next(_reader([line], delimiter)) for line in lines]
    data = [index for index, cells in enumerate(rows) if len(cells) > 1 and any(map(_is_figure, cells))]
    has_header = bool(data and data[0] and len(rows[data[0] - 1]) == len(rows[data[0]]))
    return len(data), has_header, any(len(cells) > 1 for cells in rows)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell.strip(" *").partition(" ±")[0]))


def split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, without rules, Markdown fences and empty columns on the left."""
    check_cells(text.count(delimiter) + text.count("\n"))
    text = text.replace("\0", "")
    if delimiter == "|":
        text = _EMPHASIS.sub(r"\2", text.replace("\\|", "\0"))
    return without_margin(_filled_rows(_records(text, delimiter), delimiter))


def without_margin(rows: Iterator[Row]) -> Iterator[Row]:
    head = list(islice(rows, HEAD))
    margin = min((next(index for index, cell in enumerate(row.cells) if cell) for row in head), default=0)
    for row in chain(head, rows):
        yield Row(row.line, row.cells[margin:]) if margin and not any(row.cells[:margin]) else row


def _filled_rows(records: Iterator[tuple[int, list[str]]], delimiter: str) -> Iterator[Row]:
    for line, record in records:
        cells = list(map(str.strip, record))
        if delimiter == SPACES:
            cells = " ".join(cells).split()
        elif delimiter == "|":
            cells = cells[1:-1] if len(cells) > 2 and not cells[0] and not cells[-1] else cells
            cells = [cell.replace("\0", "|") for cell in cells]
        if not _RULE.fullmatch("".join(cells)) and not cells[0][:4].lower().startswith(("```", "sep=")):
            yield Row(line, cells)


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line's number. A stray quotation mark spoils only its own line."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in _LINE.finditer(text):
            taken.append(line[0])
            yield line[0]

    reader = _reader(lines(), delimiter, strict=True)
    number = 1
    while True:
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield from ((at, _cells(line, at, delimiter)) for at, line in enumerate(taken, number))
        number += len(taken)
        taken.clear()


def _cells(line: str, number: int, delimiter: str) -> list[str]:
    try:
        return next(_reader([line], delimiter))
    except csv.Error as error:
        raise ReadError(f"line {number}: a cell is too long, or a quotation mark is never closed") from error


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def find_decimal_mark(cells: Iterable[str], delimiter: str) -> Mark | None:
    """How this file's numbers mark decimals: "." or ",", or None if they do not settle it."""
    marks = set()
    doubtful = set()
    has_ungrouped = False
    for cell in cells:
        if either := _EITHER.fullmatch(cell):
            doubtful.add(either[1])
        elif len(fitting := _fitting_marks(_ungapped(cell))) == 1:
            marks.add(fitting[0])
        elif cell.isdigit() and len(cell) > 3:
            has_ungrouped = True
    if len(marks) == 1:
        return cast(Mark, marks.pop())
    usual: Mark = "," if delimiter == ";" else "."
    if doubtful <= {usual} and not (marks and delimiter == "\t"):
        return usual
    return cast(Mark, doubtful.pop()) if has_ungrouped and not marks and len(doubtful) == 1 else None


def thousands_separator(groups: list[set[str]]) -> str | None:
    """The separator in `1,020`, if no number shows a decimal mark and a like one is such as `980`."""
    separators = set()
    for group in groups:
        doubtful = set(filter(_EITHER.fullmatch, group))
        if any(len(_fitting_marks(_ungapped(cell))) == 1 for cell in group - doubtful if not cell.isdigit()):
            return None
        digits = max((len(cell) for cell in group if cell.isdigit() and cell != "0"), default=0)
        # Whoever writes 98 for 98.000 would write 1.02 for 1.020.
        separators |= {
            cell[-4] for cell in doubtful if digits == 3 or (0 < digits < 3 and cell.endswith("0"))
        }
    return separators.pop() if len(separators) == 1 else None


def is_ambiguous(cell: str) -> bool:
    return type(cell) is not StoredNumber and bool(_EITHER.fullmatch(narrowed(cell)))


def _fitting_marks(cell: str) -> list[str]:
    return [mark for mark, shape in _WITH_MARK.items() if shape.fullmatch(cell)]


def parse_number(cell: str, mark: str | None) -> float | None:
    """The cell's number, which may be NaN or infinite; None if it holds none. `mark` settles 1,234."""
    if type(cell) is StoredNumber:
        return float(cell)
    cell = narrowed(cell)
    if mark == "." and (plain := to_number(cell)) is not None:
        return plain
    if _EITHER.fullmatch(cell) and not mark:
        raise AmbiguousNumber(f"{quoted(cell)} could have a decimal or a thousands separator")
    cell = _ungapped(cell)
    for decimal, group in (",.", ".,") if mark == "," else (".,", ",."):
        if _WITH_MARK[decimal].fullmatch(cell):
            return to_number(cell.replace(group, "").replace(decimal, "."))
    return to_number(cell)


def _ungapped(cell: str) -> str:
    return _GROUP_GAP.sub("", cell)


def narrowed(cell: str) -> str:
    """The cell with East Asian full-width digits and signs as ordinary ones."""
    return cell if cell.isascii() else cell.translate(_FULL_WIDTH)


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(name))


@dataclass
class Sheet:
    """The rows of a delimited file, as its readers get them."""

    rows: list[Row]
    delimiter: str
    reading: Reading

    @property
    def heads(self) -> list[str]:
        return self.rows[0].cells

    def below(self, header: int | None) -> "Sheet":
        """The sheet from its header on."""
        return Sheet(self.rows[header:], self.delimiter, self.reading)

    def body(self, least: int | None = None) -> list[Row]:
        """A tool's results: the rows that line up with the header in the first row, without totals."""
        return self.without_totals(list(self.aligned(self.heads, self.rows[1:], least)))

    def walk(self, rows: list[Row]) -> Iterator[Row]:
        for index, row in enumerate(rows):
            if index % 4096 == 0:
                self.reading.progress(index / len(rows))
            yield row

    def decimal_mark(self, cells: Iterable[str]) -> str | None:
        chosen = self.reading.choices.get(EVERY_TABLE)
        return (chosen and chosen.decimal) or find_decimal_mark(
            (cell for cell in cells if type(cell) is not StoredNumber), self.delimiter
        )

    def number(self, cell: str, mark: str | None, line: int) -> float | None:
        try:
            return parse_number(cell, mark)
        except AmbiguousNumber as error:
            raise ReadError(
                f"line {line}: {error}; settle it with --decimal point or --decimal comma"
            ) from error

    def aligned(self, header: list[str], rows: list[Row], least: int | None = None) -> Iterator[Row]:
        """The rows that line up with the header, padded to its width.

        `least` is how many cells a row needs, if those at its end may be left out.
        """
        width = len(header)
        check_cells(width * len(rows))
        named = max(index for index, head in enumerate(header) if head) + 1
        is_last_odd = all(len(row.cells) >= named for row in rows[:-1])
        for row in self.walk(rows):
            line, cells = row
            if cells == header or (cells[0].startswith("#") and not any(cells[1:])):
                continue  # files joined end to end; a comment
            if len(cells) == 1 and self.delimiter == "|":
                continue  # prose around a Markdown table
            if len(cells) == named == width:
                yield row
                continue
            problem = f"it has {len(cells)} cells, the header {named}"
            if any(cells[named:]) or len(cells) < (least or named):
                self.reading.warn(line, f"skipped {quoted(cells[0])}: {problem}")
                continue
            if len(cells) < named and is_last_odd and row is rows[-1]:
                self.reading.warn(line, f"{quoted(cells[0])} may be cut off: {problem}")
            yield Row(line, (cells + [""] * width)[:width])

    def without_totals(self, rows: list[Row]) -> list[Row]:
        """A tool's export, less the rows that a spreadsheet added at its end to sum it up."""
        end = len(rows)
        while end > 1 and is_total(next(filter(None, rows[end - 1].cells))):
            end -= 1
        for line, cells in rows[end:]:
            self.reading.warn(line, f"skipped {quoted(next(filter(None, cells)))}: it sums up the other rows")
        return rows[:end]

    def records(
        self, numeric: Iterable[str], *, least: int | None = None, mark: str | None = None
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row's line and its filled cells by head, with numbers under the `numeric` heads."""
        heads, rows, numeric = self.heads, self.body(least), set(numeric)
        columns = [index for index, head in enumerate(heads) if head.casefold() in numeric]
        mark = mark or self.decimal_mark(row.cells[index] for row in rows for index in columns)
        for line, cells in rows:
            values: list[Any] = list(cells)
            for index in columns:
                number = self.number(cells[index], mark, line)
                values[index] = cells[index] if number is None else number
            yield line, {head: value for head, value in zip(heads, values, strict=True) if value != ""}
