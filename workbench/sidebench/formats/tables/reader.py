"""Reads anybody's own tables: finds them, guesses the layout of each, and then reads it by that layout."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from sidebench.formats import limits
from sidebench.formats.delimited import (
    EVERY_TABLE,
    HEAD,
    SPACES,
    Row,
    Sheet,
    StoredNumber,
    find_decimal_mark,
    find_delimiter,
    is_ambiguous,
    split_rows,
    thousands_separator,
)
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import export_reader
from sidebench.formats.tables import heads
from sidebench.formats.tables.blocks import Block, find_header, split_blocks
from sidebench.formats.tables.cells import amount, is_figure, split_figure, unescaped
from sidebench.formats.tables.footers import guess_footers, row_name
from sidebench.formats.tables.guess import guess_columns
from sidebench.formats.tables.layout import (
    FIGURES,
    Choices,
    Column,
    Layout,
    Remark,
    Role,
    ShownRow,
    Table,
    UnclearTable,
)
from sidebench.formats.tables.results import Results, TableReader
from sidebench.results.errors import ReadError
from sidebench.results.identity import short_hash
from sidebench.results.model import Run

_NEEDED = {*heads.NAME, *heads.VALUE, *heads.RUN, "unit", "units", "better", "direction", "metric", "status"}
_SHOWN = 100  # rows at each end of a table


class Page(NamedTuple):
    """A delimited file, or one sheet of a workbook."""

    name: str  # of the sheet
    sheet: Sheet


@dataclass
class _Found:
    page: Page
    block: Block
    key: str
    choices: Choices
    layout: Layout
    above: list[Row]  # what precedes its header, if it is the first of its page


def read_delimited(text: str, reading: Reading) -> list[Run]:
    """No runs if the text is not a table."""
    delimiter = find_delimiter(text)
    if delimiter == SPACES:
        return []
    rows = split_rows(text, delimiter)
    try:
        head = list(islice(rows, HEAD))
    except ReadError:
        if text.count("\n", 0, 2**18) < 2:
            return []
        raise
    if export := export_reader(head):
        return export(Sheet(head + list(_within_limit(rows, [])), delimiter, reading), reading)
    if (start := _first_header(head, reading)) is None:
        return []
    if text.count(delimiter) + text.count("\n") >= limits.MAX_MEASUREMENTS:
        first = next(_find_tables(Page("", Sheet(head, delimiter, Reading(""))), start), None)
        rows = _within_limit(rows, first.layout.having(*FIGURES) if first else [])
    sheet = Sheet(head + list(rows), delimiter, reading)
    return _read_pages([(Page("", sheet), start)], reading)


def _within_limit(rows: Iterator[Row], values: list[Column]) -> Iterator[Row]:
    """Counts the values as the rows come, so that too many never fill the memory."""
    count, indices = 0, [column.index for column in values]
    for row in rows:
        cells = row.cells
        count += len([index for index in indices if index < len(cells) and cells[index]]) or 1
        limits.check_count(count)
        yield row


def read_workbook(data: bytes, reading: Reading) -> list[Run]:
    """No runs if the file is some other archive or document."""
    from sidebench.formats.tables.workbook import read_sheets

    sheets = read_sheets(data, reading)
    if sheets is None:
        return []
    pages, exported = [], []
    for name, rows in sheets:
        sheet = Sheet(rows, "\t", reading)
        try:
            if export := export_reader(rows[:HEAD]):
                exported += export(sheet, reading)
            elif (start := _first_header(rows[:HEAD], reading)) is None:
                raise ReadError("it holds no table of results")
            else:
                pages.append((Page(name if len(sheets) > 1 else "", sheet), start))
                if _own_layout(rows[start], Choices()):
                    break  # the other sheets of our report restate this one
        except ReadError as error:
            reading.warn(f"sheet {quoted(name)}", f"skipped, as {error}")
    if runs := exported + (_read_pages(pages, reading) if pages else []):
        return runs
    raise ReadError("; ".join(["the workbook holds no results", *reading.warnings[:3]]))


def _first_header(rows: list[Row], reading: Reading) -> int | None:
    """Where no table is evident, a row with a head that the user has named will do."""
    named = {name.casefold() for name in reading.choices.get(EVERY_TABLE, Choices()).roles}
    with_named = (at for at, row in enumerate(rows) if named & {cell.casefold() for cell in row.cells})
    start = find_header(rows)
    return next(with_named, None) if start is None else start


def _read_pages(pages: list[tuple[Page, int]], reading: Reading) -> list[Run]:
    """Each page comes with the place of its first header."""
    tables = [found for page, start in pages for found in _find_tables(page, start)]
    if not tables:
        raise ReadError("; ".join(["the table has a header and no results", *reading.warnings[:3]]))
    usable = [found for found in tables if not found.layout.problem]
    _settle_decimals(usable)
    for found in usable:
        _leave_out(found)
    reading.tables += [_shown(found, reading) for found in tables]
    for found in usable or tables:
        if problem := found.layout.problem:
            reading.sheet = found.page.name
            place = reading.place_of(problem.line)
            raise UnclearTable(f"{place}: {problem.text}; settle it with {problem.option}", reading.tables)
    for found in tables:
        _report(found, reading)
    results = Results(reading)
    for found, (run_name, section) in zip(usable, _set_apart(usable, reading.name), strict=True):
        reading.sheet = found.page.name
        TableReader(found.layout, results, run_name, section).read(found.page.sheet.walk(found.block.rows))
    return results.runs(keep_order=usable[0].layout.is_literal)


def _report(found: _Found, reading: Reading) -> None:
    layout, reading.sheet = found.layout, found.page.name
    if layout.problem:
        reading.warn(layout.header, f"skipped a further table: {layout.problem.text}")
        return
    for line, text, index, option in layout.remarks:
        message = f"{text}; if not, use {option}" if option else text
        column = None if index is None else layout.columns[index]
        may_be_a_run = column and column.role in ("detail", "ignore") and layout.across == "runs"
        if line in layout.left_out or (column and may_be_a_run and not heads.RESTATING.fullmatch(column.key)):
            reading.warn(line, message)
        else:
            reading.remarks.append(f"{reading.place_of(line)}: {message}")


def _find_tables(page: Page, start: int) -> Iterator[_Found]:
    rows, reading = page.sheet.rows, page.sheet.reading
    reading.sheet = page.name
    first_key = _key(rows[start])
    line = _choices_for(first_key, reading).header
    start = next((at for at, row in enumerate(rows[:HEAD]) if row.line == line), start)
    for at, block in enumerate(split_blocks(rows, start)):
        header = block.header.cells
        # A row that ends before its unit or run would be misread. Later cells may be left out.
        least = max([2, *(column.index + 1 for column in heads.parse_heads(header) if column.key in _NEEDED)])
        block = block._replace(rows=list(page.sheet.aligned(header, block.rows, least)))
        if block.rows:
            key = _key(block.header) if at else first_key
            choices = _choices_for(key, reading)
            layout = _own_layout(block.header, choices) or guess_columns(block, choices)
            if not layout.having(*FIGURES):
                text = "the table has no column of results"
                layout.problem = Remark(layout.header, text, None, "--as COLUMN=value")
            yield _Found(page, block, key, choices, layout, [] if at else rows[:start])


def _key(header: Row) -> str:
    return short_hash(*filter(None, header.cells))


def _choices_for(key: str, reading: Reading) -> Choices:
    """What is said of every table goes before what is remembered of this one."""
    own, general = (reading.choices.get(each, Choices()) for each in (key, EVERY_TABLE))
    said = {name.casefold() for name in general.roles}
    roles = {head: role for head, role in own.roles.items() if head.casefold() not in said}
    return replace(own, roles=roles | general.roles, decimal=general.decimal or own.decimal)


def _own_layout(header: Row, choices: Choices) -> Layout | None:
    """The heads of our own report are taken literally."""
    if header.cells[:4] != ["benchmark", "metric", "unit", "better"] or "family" not in header.cells:
        return None
    roles: dict[str, Role] = {"benchmark": "name", "metric": "metric", "unit": "unit", "better": "better"}
    roles |= {"family": "family", "headline": "headline", "": "ignore"}
    columns = []
    for index, head in enumerate(header.cells):
        column = Column(index, head, unescaped(head), "", role=roles.get(head, "value"))
        if head.startswith("parameter: "):
            column.role, column.title = "parameter", head.removeprefix("parameter: ")
        elif head.startswith(("ratio: ", "verdict: ", "p: ")):
            column.role = "ignore"
        column.role = choices.roles.get(choices.name_of(column) or "", column.role)
        columns.append(column)
    return Layout(header.line, columns, is_literal=True)


def _settle_decimals(tables: list[_Found]) -> None:
    """One mark for the whole file, from all of its numbers."""
    if not tables:
        return
    delimiter = tables[0].page.sheet.delimiter
    alike = [group for found in tables for group in _numbers_by_unit(found)]
    mark = find_decimal_mark((number for group in alike for number in group), delimiter)
    separator = thousands_separator(alike)
    if separator and mark is None:
        mark = "." if separator == "," else ","
    elif separator and delimiter not in ",|":
        mark = None
    for found in tables:
        layout = found.layout
        layout.decimal = found.choices.decimal or ("." if layout.is_literal and delimiter == "," else mark)
        may_be_thousands = mark == separator == "." and not found.choices.decimal and not layout.is_literal
        if may_be_thousands or not layout.decimal:
            _ask_about_mark(found)


def _ask_about_mark(found: _Found) -> None:
    """At the first number that depends on the decimal mark: a doubt if one is likely, or else a problem."""
    layout, columns = found.layout, _numeric(found.layout)
    for row in found.block.rows:
        numbers = (split_figure(amount(row.cells[column.index])).number for column in columns)
        for number in filter(is_ambiguous, numbers):
            if layout.decimal:
                doubt = f"{quoted(number)} is read as about {number[:-4]}, and not as thousands"
                layout.remarks.append(Remark(row.line, doubt, None, "--decimal comma"))
            else:
                text = f"{quoted(number)} could have a decimal or a thousands separator"
                layout.problem = Remark(row.line, text, None, "--decimal point or --decimal comma")
            return
    layout.decimal = layout.decimal or "."


def _numeric(layout: Layout) -> list[Column]:
    return layout.having(*FIGURES, "spread", "price", "watts")


def _numbers_by_unit(found: _Found) -> list[set[str]]:
    """The numbers as they are written, in groups that measure the same thing."""
    layout, rows = found.layout, found.block.rows
    groups = defaultdict(set)
    unit_at = next((column.index for column in layout.having("unit")), None)
    for column in _numeric(layout):
        kind = column.unit if layout.across == "runs" else column.head
        cells = {(row.cells[column.index], "" if unit_at is None else row.cells[unit_at]) for row in rows}
        for cell, stated in cells:
            # A workbook's 980 shows no mark, but says what the text 1.020 beside it may be.
            if type(cell) is not StoredNumber or (len(cell) < 4 and cell.isdigit()):
                number, unit, _ = split_figure(amount(cell) if column.role in ("price", "watts") else cell)
                groups[kind, stated, unit].add(number)
    return list(groups.values())


def _leave_out(found: _Found) -> None:
    layout, choices = found.layout, found.choices
    guessed = {} if layout.is_literal else guess_footers(found.block.rows, layout)
    by_name = {name: choices.roles[name] != "ignore" for name in choices.roles.keys() - _column_names(found)}
    for row in found.block.rows if guessed or by_name or choices.rows else ():
        name, footer = row_name(row, layout), guessed.get(row.line)
        is_wanted = by_name.get(name, choices.rows.get(_label(row)) if choices.rows else None)
        if is_wanted is False:
            layout.left_out.add(row.line)
        elif footer and not is_wanted:
            text = f"{quoted(name)} is read as a result, though {footer.why}"
            if footer.is_left_out:
                layout.left_out.add(row.line)
                text = f"skipped {quoted(name)}: {footer.why}"
            option = f"--as {quoted(f'{name}=name' if footer.is_left_out else f'{name}=ignore')}"
            layout.remarks.append(Remark(row.line, text, None, option if footer.is_doubt else ""))


def _column_names(found: _Found) -> set[str]:
    return {name for column in found.layout.columns if (name := found.choices.name_of(column))}


def _label(row: Row) -> str:
    """What a row is remembered by: its words, as its line and its figures may change."""
    return ", ".join([row.cells[0], *(cell for cell in row.cells[1:20] if cell and not is_figure(cell))])


def _shown(found: _Found, reading: Reading) -> Table:
    layout, rows = found.layout, found.block.rows
    marked = {*layout.left_out, *(remark.line for remark in layout.remarks)}
    middle = [row for row in rows[_SHOWN:-_SHOWN] if row.line in marked][:_SHOWN] if marked else []
    body = rows if len(rows) <= 2 * _SHOWN else rows[:_SHOWN] + middle + rows[-_SHOWN:]
    shown = [ShownRow(*row, "") for row in (*found.above, found.block.header)]
    shown += [ShownRow(*row, _label(row)) for row in body]
    used = _column_names(found)
    if unmatched := found.choices.roles.keys() - used:
        used |= unmatched & {row_name(row, layout) for row in rows}
    source = f"{reading.name} (sheet {found.page.name})" if found.page.name else reading.name
    return Table(found.key, source, layout, shown, len(rows), used)


def _set_apart(tables: list[_Found], file_name: str) -> list[tuple[str, str]]:
    """Each table's run, should it name none, and its section, so that no two tables are pooled."""
    results = [_results_of(found) for found in tables] if len(tables) > 1 else []
    uses = Counter(result for each in results for result in each)
    if all(count == 1 for count in uses.values()):
        return [(file_name, "")] * len(tables)
    per_page = Counter(found.page.name for found in tables)
    places = []
    for found in tables:
        layout, sheet, titles = found.layout, found.page.name, found.block.titles
        is_wide = layout.across == "runs"
        section = ""
        if per_page[sheet] > 1 and (titles or not is_wide):
            section = titles[-1] if titles else layout.having(*FIGURES)[0].title
        if len(per_page) == 1:
            places.append((file_name, section))
        elif is_wide or layout.run_columns:
            places.append((file_name, ", ".join(filter(None, (sheet, section)))))
        else:
            places.append((sheet, section))
    return places


def _results_of(found: _Found) -> set[tuple[str, ...]]:
    """The runs and benchmarks that a table has results for."""
    layout = found.layout
    indices = [column.index for column in (*layout.run_columns, *layout.having("name"))]
    rows = {
        tuple(row.cells[at] for at in indices) for row in found.block.rows if row.line not in layout.left_out
    }
    titles = {""} if layout.across == "metrics" else {column.title for column in layout.having(*FIGURES)}
    return {(title, *row) for title in titles for row in rows}
