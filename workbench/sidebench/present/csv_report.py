"""One wide table for spreadsheets, which the plain-table reader reads back."""

import csv
import io
from collections.abc import Iterator

from sidebench.analysis.comparison import Cell, Comparison, Row, Section
from sidebench.results.text import printable

_LEADING_HEADS = ["benchmark", "metric", "unit", "better"]
_OWN_HEADS = {*_LEADING_HEADS, "family", "run", "value"}
_OWN_PREFIXES = ("ratio:", "verdict:", "p:", "parameter:")
_FORMULA_STARTS = tuple("=+-@'＝＋－＠")


def defused(text: str) -> str:
    """Text that a spreadsheet will not run. Taking one leading apostrophe off restores it."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def render_csv(comparison: Comparison) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, _heads(comparison.sections))
    writer.writeheader()
    for section in comparison.sections:
        writer.writerows(_records(section))
    return stream.getvalue()


def _heads(sections: list[Section]) -> list[str]:
    values = [_value_head(column.name) for section in sections for column in section.columns]
    derived = [
        head
        for section in sections
        for index, column in enumerate(section.columns)
        if index != section.baseline
        for head in _derived_heads(column.name)
    ]
    parameters = [head for section in sections for row in section.rows for head in _parameters(row)]
    return list(dict.fromkeys([*_LEADING_HEADS, *values, *derived, "family", *parameters]))


def _value_head(name: str) -> str:
    plain = name.strip().casefold()
    return f"'{printable(name)}" if plain in _OWN_HEADS or plain.startswith(_OWN_PREFIXES) else defused(name)


def _derived_heads(name: str) -> list[str]:
    return [f"{figure}: {printable(name)}" for figure in ("ratio", "verdict", "p")]


def _parameters(row: Row) -> dict[str, str]:
    # Without the run, the rows of several runs would be one benchmark when read back.
    parameters = ({"Result of": row.run} if row.run else {}) | row.parameters
    return {f"parameter: {printable(name)}": defused(value) for name, value in parameters.items()}


def _records(section: Section) -> Iterator[dict[str, object]]:
    heads = [(_value_head(column.name), _derived_heads(column.name)) for column in section.columns]
    for position, row in enumerate(section.rows):
        texts = {"benchmark": row.name, "metric": row.metric, "unit": row.unit, "family": row.family}
        record: dict[str, object] = {head: defused(text or "") for head, text in texts.items()}
        record |= {"better": row.better, **_parameters(row)}
        for index, (value_head, derived_heads) in enumerate(heads):
            if cell := section.cell(position, index):
                record[value_head] = cell.status if cell.value is None else cell.value
                if index != section.baseline:
                    record |= zip(derived_heads, (cell.ratio, _verdict(cell), cell.p), strict=True)
        yield record


def _verdict(cell: Cell) -> str:
    if not cell.like_for_like:
        return "not like for like"
    return "" if cell.ratio is None else cell.verdict
