"""A comparison for notebooks: flat records for a data frame, and HTML that takes the notebook's own style."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np

from sidebench.analysis.comparison import Comparison, Section
from sidebench.present.cells import MARKS, CellText
from sidebench.present.sheet import NO_ROWS, Sheet
from sidebench.results.text import joined, printable

_MOST_ROWS = 60  # as pandas shows
_LEFT = ' style="text-align: left"'


def records(comparison: Comparison) -> list[dict[str, Any]]:
    """A record for each result. The keys are a fixed interface: add, but never rename."""
    found = []
    for section in comparison.sections:
        for position, index in np.argwhere(section.present).tolist():
            row, cell = section.rows[position], section.cell(position, index)
            assert cell
            record = {
                "name": row.name,
                "column": section.columns[index].name,
                "value": cell.value,
                "unit": row.unit,
                "ratio": cell.ratio,
                "verdict": cell.verdict,
                "p": cell.p,
                "low": cell.low,
                "high": cell.high,
                "n": len(cell.samples),
                "status": cell.status,
                "better": row.better,
                "baseline": section.columns[section.baseline].name,
                "family": row.family,
                "metric": row.metric,
                "counted": row.headline,
                "run": row.run,
            }
            found.append((record, row.parameters))
    names = dict.fromkeys(name for _, parameters in found for name in parameters)
    # A parameter's key is its own name, unless that is taken.
    keys = {name: f"parameter: {name}" if name in found[0][0] else name for name in names}
    return [record | {key: values.get(name) for name, key in keys.items()} for record, values in found]


def notebook_html(comparison: Comparison, warnings: Iterable[str]) -> str:
    """A fragment with no style sheet or script, which would leak into the notebook or be stripped from it."""
    parts = [_paragraph(f"Warning: {printable(warning)}") for warning in warnings]
    parts += (_section_html(section.readable()) for section in comparison.sections)
    # The classes keep Jupyter from reading a name with dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts) or _paragraph(NO_ROWS)}</div>'


def _section_html(section: Section) -> str:
    sheet = Sheet(section, range(min(len(section.rows), _MOST_ROWS)))
    heads = [joined(each) for each in zip(sheet.names, sheet.hardware, strict=True)]
    lines = [_table_row("", ["", *heads], "th")]
    lines += [_table_row(line.name, [line.unit, *map(_cell_text, line.entries)]) for line in sheet.lines]
    lines += [_table_row(total.label, ["", *total.ratios]) for total in sheet.totals]
    notes = [joined([sheet.legend, sheet.spread_legend], "; "), *sheet.notes]
    if len(section.rows) > _MOST_ROWS:
        notes.insert(0, f"These are the first {_MOST_ROWS} rows; to_records() and report() give all.")
    notes += [f"Caveat: {caveat}" for caveat in sheet.caveats]
    places = [f"<li>{place.score} {escape(place.described)}</li>" for place in sheet.lead.places]
    return "".join(
        [
            f"<p><strong>{escape(sheet.title)}</strong> ({sheet.extent})</p>",
            f"<p><strong>{escape(sheet.lead.headline)}</strong><br>{escape(sheet.lead.basis)}</p>",
            f"<ol>{''.join(places)}</ol>" if places else "",
            *map(_paragraph, sheet.summary),
            f"<table><thead>{lines[0]}</thead><tbody>{''.join(lines[1:])}</tbody></table>",
            f"<p><small>{'<br>'.join(map(escape, notes))}</small></p>",
        ]
    )


def _cell_text(text: CellText) -> str:
    mark = MARKS[text.cell.verdict] if text.cell and text.verdict else ""
    judgement = joined([text.ratio, mark, text.verdict], " ")
    reported = text.reported_change and f"the file reports {text.reported_change}"
    figure = joined([text.value, text.spread, text.chosen, text.notes], " ")
    return joined([figure, judgement, reported], " · ")


def _table_row(name: str, texts: Iterable[str], tag: str = "td") -> str:
    cells = "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
    return f"<tr><th{_LEFT}>{escape(name)}</th>{cells}</tr>"


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"
