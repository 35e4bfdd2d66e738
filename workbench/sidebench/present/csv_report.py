"""One wide table for spreadsheets, which the plain-table reader reads back."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat

import msgspec
import numpy as np

from sidebench.analysis.arrays import Floats
from sidebench.analysis.comparison import VERDICTS, Comparison, Row, Section
from sidebench.analysis.table import STATUSES
from sidebench.present.cells import UNLIKE
from sidebench.results.text import printable

_LEADING_HEADS = ["benchmark", "metric", "unit", "better"]
_OWN_HEADS = {*_LEADING_HEADS, "family", "run", "value", "headline"}
_OWN_PREFIXES = ("ratio:", "verdict:", "p:", "parameter:")
_FORMULA_STARTS = tuple("=+-@'＝＋－＠")
_CELLS_AT_ONCE = 50_000

_Columns = dict[str, list[str]]  # by head


def defused(text: str) -> str:
    """Text that a spreadsheet will not run. Taking one leading apostrophe off restores it."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def render_csv(comparison: Comparison) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(wide_table(comparison))
    return stream.getvalue()


def wide_table(comparison: Comparison) -> Iterator[Sequence[str]]:
    """The heads, and then the rows."""
    sections = comparison.sections
    for section in sections:
        section.require_grid()
    descriptions = [_descriptions(section.rows) for section in sections]
    heads = _heads(sections, descriptions)
    yield heads
    for section, described in zip(sections, descriptions, strict=True):
        step = _CELLS_AT_ONCE // len(section.columns) + 1
        for start in range(0, len(section.rows), step):
            rows = slice(start, start + step)
            columns = {head: texts[rows] for head, texts in described.items()} | dict(_figures(section, rows))
            yield from zip(*(columns.get(head) or repeat("") for head in heads), strict=False)


def _heads(sections: list[Section], descriptions: list[_Columns]) -> list[str]:
    values = [_value_head(column.name) for section in sections for column in section.columns]
    derived = [
        head
        for section in sections
        for index, column in enumerate(section.columns)
        if index != section.baseline
        for head in _derived_heads(column.name)
    ]
    described = [head for columns in descriptions for head in columns]
    described.sort(key=lambda head: head == "headline")
    return list(dict.fromkeys([*_LEADING_HEADS, *values, *derived, "family", *described]))


def _value_head(name: str) -> str:
    plain = name.strip().casefold()
    return f"'{printable(name)}" if plain in _OWN_HEADS or plain.startswith(_OWN_PREFIXES) else defused(name)


def _derived_heads(name: str) -> list[str]:
    return [f"{figure}: {printable(name)}" for figure in ("ratio", "verdict", "p")]


def _descriptions(rows: Sequence[Row]) -> _Columns:
    """The columns that say what each row is. Beyond the first few, only those that some row fills."""
    count = len(rows)
    columns: _Columns = {head: [""] * count for head in [*_LEADING_HEADS, "family"]}
    names, metrics, units, directions, families = columns.values()
    known = lru_cache(maxsize=4096)(defused)
    for index, row in enumerate(rows):
        names[index], families[index] = defused(row.name), known(row.family)
        metrics[index], units[index] = known(row.metric or ""), known(row.unit)
        directions[index] = row.better or ""
        # Without the run, the rows of several runs would be one benchmark when read back.
        parameters = {"Result of": row.run} | row.parameters if row.run else row.parameters
        others = [(f"parameter: {printable(name)}", known(value)) for name, value in parameters.items()]
        # A restatement does not count either, but the reader finds that out again.
        if row.headline == bool(row.metric) and not row.note:
            others.append(("headline", "yes" if row.headline else "no"))
        for head, text in others:
            if head not in columns:
                columns[head] = [""] * count
            columns[head][index] = text
    return columns


def _figures(section: Section, rows: slice) -> Iterator[tuple[str, list[str]]]:
    statuses, verdicts = np.array([*STATUSES, ""], object), np.array([*VERDICTS, "", UNLIKE], object)
    for index, column in enumerate(section.columns):
        values, ratios = section.values[rows, index], section.ratios[rows, index]
        texts = statuses[section.statuses[rows, index]]
        texts[np.isfinite(values)] = _numbers(values[np.isfinite(values)])
        yield _value_head(column.name), texts.tolist()
        if index != section.baseline:
            codes = np.where(np.isfinite(ratios), section.verdicts[rows, index], -2)
            words = verdicts[np.where(section.comparable[rows, index], codes, -1)].tolist()
            figures = (_numbers(ratios), words, _numbers(section.p[rows, index]))
            yield from zip(_derived_heads(column.name), figures, strict=True)


def _numbers(values: Floats) -> list[str]:
    """As `repr` writes them, and NaN as nothing. msgspec is ten times faster, but has other exponents."""
    listed = values.tolist()
    text = msgspec.json.encode(listed)[1:-1].decode().replace("null", "") + ","
    for digit in "6789":
        text = text.replace(f"e-{digit},", f"e-0{digit},")
    texts, sizes = text.split(",")[: len(listed)], np.abs(values)
    spelt_otherwise = ((sizes >= 1e-5) & (sizes < 1e-4)) | ((sizes >= 1e16) & np.isfinite(sizes))
    for index in np.flatnonzero(spelt_otherwise).tolist():
        texts[index] = repr(listed[index])
    return texts
