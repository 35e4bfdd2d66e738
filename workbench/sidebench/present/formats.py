"""Every report format behind one call. Each format's module is imported only when it is asked for."""

import codecs
from typing import Literal

from sidebench.analysis.comparison import Comparison
from sidebench.analysis.gate import Gate

Format = Literal["table", "json", "csv", "markdown", "html"]
FORMATS: tuple[Format, ...] = ("table", "json", "csv", "markdown", "html")
FileFormat = Format | Literal["xlsx"]  # a workbook is no text
SUFFIXES: dict[str, FileFormat] = {
    ".xlsx": "xlsx",
    ".txt": "table",
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}


def render(
    comparison: Comparison,
    format: Format,
    *,
    width: int | None = None,
    colour: bool = False,
    systems: bool = False,
    gate: Gate | None = None,
) -> str:
    """`width`, `colour` and `systems` are for the table; JSON, Markdown and HTML show the `gate`."""
    match format:
        case "table":
            from sidebench.present.terminal import Screen, render_terminal

            return render_terminal(comparison, Screen(width, colour), systems=systems)
        case "json":
            from sidebench.present.json_report import render_json

            return render_json(comparison, gate)
        case "csv":
            from sidebench.present.csv_report import render_csv

            return render_csv(comparison)
        case "markdown":
            from sidebench.present.markdown import render_markdown

            return render_markdown(comparison, gate)
        case "html":
            from sidebench.present.html_report import render_html

            return render_html(comparison, gate)


def encoded(report: str, format: Format) -> bytes:
    """UTF-8. Excel needs a byte-order mark to read more than ASCII in a CSV file."""
    mark = codecs.BOM_UTF8 if format == "csv" and not report.isascii() else b""
    return mark + report.encode(errors="replace")


def file_content(
    comparison: Comparison, format: FileFormat, *, systems: bool = True, gate: Gate | None = None
) -> bytes:
    if format == "xlsx":
        from sidebench.present.xlsx_report import render_xlsx

        return render_xlsx(comparison, gate)
    return encoded(render(comparison, format, systems=systems, gate=gate), format)
