"""Chosen rows as text for the clipboard."""

from collections.abc import Iterable

from sidebench.analysis.comparison import Section
from sidebench.present.csv_report import defused
from sidebench.present.markdown import escaped, table
from sidebench.present.sheet import Sheet


def rows_as_text(section: Section, row_indices: Iterable[int]) -> str:
    """Tab-separated, so that a spreadsheet takes each figure into a cell of its own."""
    sheet = Sheet(section, row_indices)
    heads = {"value": "{}", "ratio": "{} ratio", "verdict": "{} verdict"}
    heads |= {"reported_change": "{} reported change", "reported_verdict": "{} reported verdict"}
    fields = [(column, field) for column in range(len(sheet.names)) for field in heads]
    fields = [(column, field) for column, field in fields if sheet.has(field, column)]
    rows = [["Benchmark", "Unit", *(_text(heads[field].format(sheet.names[c])) for c, field in fields)]]
    for line in sheet.lines:
        figures = [getattr(line.entries[column], field) for column, field in fields]
        rows.append([_text(line.name), line.unit, *figures])
    return "".join("\t".join(row) + "\n" for row in rows)


def _text(text: str) -> str:
    # A spreadsheet takes a leading quote as the start of a quoted cell, and looks for a formula inside.
    return f"'{text}" if text.startswith('"') else defused(text)


def rows_as_markdown(section: Section, row_indices: Iterable[int]) -> str:
    sheet = Sheet(section, row_indices)
    return "\n\n".join([table(sheet, sheet.lines), *map(escaped, sheet.notes)]) + "\n"
