"""Finds the tables in a sheet: each with its title, its header and its rows."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from sidebench.formats.delimited import Row
from sidebench.formats.tables.cells import is_blank, is_figure, is_numeral, is_unit
from sidebench.formats.tables.heads import INPUT, NAME, VALUE, keyword, parse_head
from sidebench.results.errors import ReadError

_WIDEST = 1000  # cells that suffice to tell what a row is


class Block(NamedTuple):
    titles: list[str]  # what stands above it, the nearest last
    header: Row
    units: list[str]  # a row of them below the header
    rows: list[Row]


def find_header(rows: list[Row]) -> int | None:
    """The header's place among the first rows, below any title. None if they are not a table."""
    filled = [max(index for index, cell in enumerate(row.cells) if cell) + 1 for row in rows]
    data = [index for index, row in enumerate(rows) if _has_figures(row)]
    # A title or a note about the file is narrower than the table.
    width = sorted(filled[index] for index in data)[len(data) // 2] if data else 2
    # The first header counts even if it is narrower than its rows, which are then reported as damaged.
    if data and data[0] and (_heads_results(rows[data[0] - 1]) or _is_lower_header(rows, data[0] - 1)):
        return data[0] - 1
    wide_enough = [index for index in range(len(rows)) if filled[index] >= width]
    for index in wide_enough:
        # Further down, a row of figures is a benchmark that happens to be called "query".
        could_be_data = index > wide_enough[0] and all(map(is_figure, rows[index].cells[1:width]))
        if not could_be_data and _names_benchmarks(rows[index].cells):
            return index
    for index in wide_enough[:20]:
        cells = rows[index].cells
        if _has_words(rows[index : index + 2], is_first=not index) and _are_results(rows[index + 1 :], cells):
            return index
    if len(data) == len(rows) > 1 and len(set(filled)) == 1:
        raise ReadError("the table has no header; add a first row such as `benchmark,old,new`")
    if data == list(range(1, len(rows))) and len(rows) > 2 and 1 < filled[0] < min(filled[1:]):
        raise ReadError(
            f"the table's header has {filled[0]} cells, and its rows more; quote any decimal commas"
        )
    return None


def _heads_results(row: Row) -> bool:
    """Whether the row heads benchmarks. With two cells, it could be a note such as `Name,my laptop`."""
    heads = list(filter(None, row.cells))
    is_clear = len(heads) > 2 or (len(heads) == 2 and parse_head(1, heads[1]).key in VALUE)
    return is_clear and keyword(row.cells[0]) in NAME


def _is_lower_header(rows: list[Row], index: int) -> bool:
    """Whether the row is the second of a header, as `,mean,sd,mean,sd` is below `Test,old,,new,`."""
    cells = rows[index].cells
    if not index or cells[0] or "" not in rows[index - 1].cells[1 : len(cells)] or _is_units_row(cells):
        return False
    return _with_groups(rows[index], rows[index - 1]) != rows[index]


def _names_benchmarks(cells: list[str]) -> bool:
    keys = [parse_head(0, cell).key for cell in cells[:100]]
    return bool(INPUT.fullmatch(keys[0])) or any(key in NAME for key in keys)


def _has_figures(row: Row) -> bool:
    return any(map(is_figure, row.cells[1:_WIDEST]))


def _has_words(rows: list[Row], *, is_first: bool) -> bool:
    """Whether the first of two rows can be the header of the second."""
    heads, below = ([is_numeral(cell) for cell in row.cells[1:_WIDEST]] for row in (rows[0], rows[-1]))
    if not rows[0].cells[0] or not any(heads):
        return True
    return is_first and any(numeral and not head for head, numeral in zip(heads, below, strict=False))


def _are_results(rows: list[Row], header: list[str]) -> bool:
    fitting = [len(row.cells) == len(header) and _has_figures(row) for row in rows if not _is_heading(row)]
    return any(fitting[:2]) and sum(fitting) >= 0.6 * len(fitting)


def split_blocks(rows: list[Row], start: int) -> Iterator[Block]:
    """The table whose header is at `start`, cut wherever a header or a section's heading starts another."""
    header = _with_groups(rows[start], rows[start - 1]) if start else rows[start]
    titles = [_text(row) for row in rows[:start]]
    body: list[Row] = []
    # Elsewhere a lone name is a benchmark without results.
    has_sections = len(rows) > start + 2 and _is_heading(rows[start + 1]) and _has_figures(rows[start + 2])
    outer = titles
    gap = min((row.line - above.line for above, row in pairwise(rows[:50])), default=1)  # 2 if double-spaced
    for previous, row in pairwise(rows[start:]):
        is_titled = bool(body) and body[-1] is previous and _is_heading(previous)
        if row.cells == header.cells and not is_titled:
            continue  # files joined end to end
        if _starts_table(row, header.cells, is_set_off=is_titled or row.line > previous.line + gap):
            title = [_text(body.pop())] if is_titled else []
            yield _block(titles, header, body)
            outer = titles = title
            header, body = row, []
        elif has_sections and is_titled and _has_figures(row):
            title = [_text(body.pop())]
            yield _block(titles, header, body)
            titles, body = outer + title, [row]
        else:
            body.append(row)
    yield _block(titles, header, body)


def _text(row: Row) -> str:
    return ", ".join(filter(None, row.cells)).lstrip("# ")


def _is_heading(row: Row) -> bool:
    return not any(row.cells[1:])


def _with_groups(header: Row, above: Row) -> Row:
    """Heads that repeat under merged cells, such as `old` and `new`, take those as their first word."""
    heads = [head for head in header.cells if head]
    if len(set(heads)) == len(heads) or sum(map(bool, above.cells[1:])) < 2:
        return header
    units = {head: parse_head(0, head).unit for head in header.cells[1:] if head}
    if len(set(units.values()) - {""}) == len(units) > 1:  # time (ms) and memory (MB) are one run's
        header = Row(header.line, [f"({units[head]})" if head in units else head for head in header.cells])
    group, cells = "", [header.cells[0] or above.cells[0]]
    for over, head in zip_longest(above.cells[1 : len(header.cells)], header.cells[1:], fillvalue=""):
        group = over or group
        cells.append(f"{group} {head}".strip() if head and head != over else over)
    return Row(header.line, cells)


def _starts_table(row: Row, header: list[str], *, is_set_off: bool) -> bool:
    first = row.cells[0]
    if _is_heading(row) or not (is_set_off or first == header[0]):
        return False
    if first and first == header[0] and is_set_off:
        return True  # even if its heads are numbers
    words = [cell for cell in row.cells[1:_WIDEST] if not is_blank(cell)]
    if not words or any(map(is_numeral, words)):
        return False
    if first == header[0]:
        return not _is_units_row(row.cells)
    return keyword(first) in NAME or any(word in header for word in words[:20])


def _is_units_row(cells: list[str]) -> bool:
    cells = cells[:_WIDEST]
    is_unnamed = not cells[0] or keyword(cells[0]) in ("unit", "units")
    has_units = is_unnamed and any(is_unit(cell.strip("()[]")) for cell in cells)
    return has_units and not any(map(is_figure, cells))


def _block(titles: list[str], header: Row, rows: list[Row]) -> Block:
    if rows and _is_units_row(rows[0].cells):
        return Block(titles, header, ["", *(cell.strip("()[]") for cell in rows[0].cells[1:])], rows[1:])
    return Block(titles, header, [], rows)
