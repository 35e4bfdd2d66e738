"""A workbook: the table of the CSV report with typed cells, and a sheet that says what it shows."""

import io
from typing import Any

import xlsxwriter

from sidebench.analysis.comparison import Comparison
from sidebench.analysis.gate import Gate
from sidebench.present.csv_report import wide_table
from sidebench.present.lead import places_of
from sidebench.results.errors import WriteError
from sidebench.results.text import printable

_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384
_DESCRIPTIONS = {"benchmark", "metric", "unit", "better", "family", "headline"}
_WIDEST = 60  # characters


def render_xlsx(comparison: Comparison, gate: Gate | None = None) -> bytes:
    if sum(len(section.rows) for section in comparison.sections) >= _MAX_ROWS:
        raise WriteError(f"a sheet holds at most {_MAX_ROWS:,} rows; write a .csv file instead")
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"author": "sidebench"})  # by which a folder of results passes it over
        _write_table(book, comparison)
        summary = book.add_worksheet("Summary")
        for row, line in enumerate(filter(None, _summary_lines(comparison, gate))):
            summary.write_string(row, 0, printable(line))
    return stream.getvalue()


def _summary_lines(comparison: Comparison, gate: Gate | None) -> list[str]:
    lines = [comparison.view.title, gate.summary if gate else ""]
    for section in comparison.sections:
        lines += [section.title, section.answer, section.basis]
        lines += [f"{place.score} {place.described}" for place in places_of(section)]
        lines += [sentence for sentence in section.summary if sentence not in section.basis]
        lines += section.caveats
    return lines


def _write_table(book: Any, comparison: Comparison) -> None:
    rows = wide_table(comparison)
    heads = next(rows)
    if len(heads) > _MAX_COLUMNS:
        raise WriteError(f"a sheet holds at most {_MAX_COLUMNS:,} columns; write a .csv file instead")
    sheet = book.add_worksheet("Comparison")
    # With the text format, a name stays text even when someone edits its cell.
    text, bold = book.add_format({"num_format": "@"}), book.add_format({"num_format": "@", "bold": True})
    ratio, p = book.add_format({"num_format": '0.00"×"'}), book.add_format({"num_format": "0.000"})
    by_prefix = {"verdict: ": text, "parameter: ": text, "ratio: ": ratio, "p: ": p}
    styles = [text if head in _DESCRIPTIONS else by_prefix.get(head[: head.find(": ") + 2]) for head in heads]
    widths = [max(len(head), 10) for head in heads]
    for column, head in enumerate(heads):
        sheet.write_string(0, column, _plain(head), bold)
    row = 0
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells):
            if cell and (styles[column] is text or cell.isalpha()):  # a status in place of a value
                sheet.write_string(row, column, _plain(cell), text)
                widths[column] = max(widths[column], len(cell))
            elif cell:
                sheet.write_number(row, column, float(cell), styles[column])
    for column, width in enumerate(widths):
        sheet.set_column(column, column, min(width, _WIDEST) + 3)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, row, len(heads) - 1)


def _plain(text: str) -> str:
    """A typed cell needs no apostrophe to keep it from being a formula."""
    is_defused = text.startswith("'") and not text[1:2].isalpha() and text[1:2] != "'"
    return text[1:] if is_defused else text
