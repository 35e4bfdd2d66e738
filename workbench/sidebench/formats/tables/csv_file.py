"""Decides whose table a delimited file is."""

import re
from collections.abc import Iterator
from itertools import islice

from sidebench.formats.delimited import SPACES, Row, Sheet, find_delimiter, split_rows
from sidebench.formats.limits import MAX_MEASUREMENTS, check_count
from sidebench.formats.reading import Reading
from sidebench.formats.registry import export_reader
from sidebench.formats.tables import plain
from sidebench.formats.tables.blocks import find_header
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

_HEAD = 200  # rows in which a table must show what it is


def read(text: str, reading: Reading) -> list[Run]:
    """No runs if the text is not a table."""
    delimiter = find_delimiter(text)
    if delimiter == SPACES:
        return []
    rows = split_rows(text, delimiter)
    try:
        head = list(islice(rows, _HEAD))
    except ReadError:
        if text.count("\n", 0, 2**18) < 2:
            return []
        raise

    def sheet(counted: list[int]) -> Sheet:
        _foresee(text)
        return Sheet(head + list(_within_limit(rows, counted)), delimiter, reading)

    if export := export_reader(head):
        return export(sheet([]), reading)
    start = find_header(head)
    if start is None:
        return []
    return plain.read(sheet(plain.value_columns(head, start) if len(head) == _HEAD else []), start, reading)


def _foresee(text: str) -> None:
    """Refuses too many rows much sooner than splitting them would."""
    if text.count("\n") > MAX_MEASUREMENTS:
        lines_with_figures = re.finditer(r"\d[^\n]*+", text)
        check_count(sum(1 for _ in islice(lines_with_figures, _HEAD, _HEAD + MAX_MEASUREMENTS + 1)))


def _within_limit(rows: Iterator[Row], columns: list[int]) -> Iterator[Row]:
    """Counts the values in `columns` as the rows come, so that too many never fill the memory."""
    count = 0
    for row in rows:
        cells = row.cells
        count += len([index for index in columns if index < len(cells) and cells[index]]) or 1
        check_count(count)
        yield row
