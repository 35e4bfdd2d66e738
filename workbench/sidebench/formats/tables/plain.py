"""Anybody's own table: long, with a row per value, or wide, with a column per run."""

from itertools import pairwise

from sidebench.formats.delimited import Row, Sheet
from sidebench.formats.limits import check_count
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.tables.blocks import Block, split_blocks
from sidebench.formats.tables.cells import split_unit
from sidebench.formats.tables.columns import Layout, is_own_export, lay_out, needed_cells
from sidebench.formats.tables.heads import Column
from sidebench.formats.tables.results import Results
from sidebench.formats.tables.totals import without_totals
from sidebench.results.errors import ReadError
from sidebench.results.model import Run


def read(sheet: Sheet, start: int, reading: Reading) -> list[Run]:
    blocks = [_aligned(block, sheet) for block in split_blocks(sheet.rows, start)]
    parts: list[tuple[Block, Layout]] = []
    for block in (block for block in blocks if block.rows):
        try:
            parts.append(_prepared(block, reading))
        except ReadError as error:
            if not parts:
                raise
            reading.warn(block.header.line, f"skipped a further table: {error}")
    if not parts:
        raise ReadError("; ".join(["the table has a header and no results", *reading.warnings[:3]]))
    cells = [
        row.cells[column.index] for block, layout in parts for row in block.rows for column in layout.values
    ]
    check_count(len(cells) - cells.count(""))
    is_own = is_own_export(sheet.rows[start].cells)
    mark = (
        "." if is_own and sheet.delimiter == "," else sheet.decimal_mark(split_unit(c)[0] for c in set(cells))
    )
    results = Results(sheet, mark, is_own=is_own)
    for (block, layout), section in zip(parts, _sections(parts), strict=True):
        results.add_block(block.rows, layout, section)
    return results.runs()


def value_columns(head: list[Row], start: int) -> list[int]:
    """Where the results are, as far as the first rows of a file tell."""
    block = _aligned(next(split_blocks(head, start)), Sheet(head, "", Reading("")))
    try:
        return [column.index for column in lay_out(block).values]
    except ReadError:
        return []


def _aligned(block: Block, sheet: Sheet) -> Block:
    header = block.header.cells
    return block._replace(rows=list(sheet.aligned(header, block.rows, needed_cells(header))))


def _prepared(block: Block, reading: Reading) -> tuple[Block, Layout]:
    layout = lay_out(block)
    if not is_own_export(block.header.cells):
        label = layout.roles.get("name") or layout.roles["run"]
        block = block._replace(rows=without_totals(block.rows, label.index, reading))
        _fill_merged(block.rows, label, layout.parameters + layout.others)
    _settle_others(layout, block.rows, block.header.line, reading)
    for column in layout.statistics if layout.is_wide else ():
        reading.warn(block.header.line, f"{quoted(column.title)} is shown as a detail, and not as a run")
    layout.remarks += layout.statistics
    return block, layout


def _fill_merged(rows: list[Row], label: Column, parameters: list[Column]) -> None:
    """A spreadsheet saves a name that spans the rows of its parameters in the first of them only."""
    for above, row in pairwise(rows) if parameters else ():
        if not row.cells[label.index] and any(row.cells[column.index] for column in parameters):
            row.cells[label.index] = above.cells[label.index]


def _sections(parts: list[tuple[Block, Layout]]) -> list[str]:
    """What sets each block's benchmarks apart, if blocks share names; else nothing."""
    if len(parts) == 1:
        return [""]
    names = [
        {row.cells[layout.roles["name"].index] for row in block.rows} if "name" in layout.roles else set()
        for block, layout in parts
    ]
    if sum(map(len, names)) == len(set().union(*names)):
        return [""] * len(parts)
    return [
        block.titles[-1] if block.titles else "" if layout.is_wide else layout.values[0].title
        for block, layout in parts
    ]


def _settle_others(layout: Layout, body: list[Row], line: int, reading: Reading) -> None:
    """Rows that differ in an unknown column are different benchmarks, never samples of one."""
    keys = [
        layout.roles[role] for role in ("name", "run", "metric", "unit", "parameters") if role in layout.roles
    ]
    for column in layout.others:
        indices = [key.index for key in keys + layout.parameters]
        seen: dict[tuple[str, ...], str] = {}
        cells = ((tuple([row.cells[index] for index in indices]), row.cells[column.index]) for row in body)
        if any(seen.setdefault(key, cell) != cell for key, cell in cells):
            layout.parameters.append(column)
            continue
        layout.remarks.append(column)
        if all(cell[:1].isdigit() for cell in seen.values()):
            reading.warn(line, f"{quoted(column.title)} is shown as a detail, and not as a result")
