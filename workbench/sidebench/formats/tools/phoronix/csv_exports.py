"""`result-file-to-csv`, from version 5 on, and `result-file-raw-to-csv`."""

import re

from sidebench.formats.delimited import Row, Sheet, is_total
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.tools.phoronix.results import DIRECTIONS, Results, Test, split_label, split_version
from sidebench.formats.values import lazy_regex, mean
from sidebench.results.model import Run

_PROFILE = lazy_regex(r"[\w.-]+/[\w.+-]+-\d+\.\d+\.\d+ -")
_DIRECTION = lazy_regex(r"(Higher|Lower) Results Are Better", re.IGNORECASE)


def is_summary(rows: list[Row]) -> bool:
    """Whether a table of systems, or directions in the second column, mark this export."""
    headers = _headers(rows)
    if not headers:
        return False
    below = [row.cells for row in rows[headers[0] + 1 :]]
    described = {"processor", "os"} <= {cells[0].casefold() for cells in below[:40]}
    return described or any(len(cells) > 2 and cells[1].upper() in ("HIB", "LIB") for cells in below)


def read_summary(sheet: Sheet, reading: Reading) -> list[Run]:
    rows = sheet.rows
    first, *later = _headers(rows)
    results = Results(reading)
    if later:
        _describe(results, rows[first], rows[first + 1 : later[0]])
    elif any(row.cells[0] == "Processor" for row in rows):
        reading.warn(rows[-1].line, "the file is cut off before its results")
        return []
    start = later[0] if later else first
    header, body = _directions_second(rows[start], sheet.without_totals(rows[start + 1 :]))
    offset, systems = _systems(header)
    for system in systems:
        results.system(system)
    mark = sheet.decimal_mark(cell for row in body for cell in row.cells[offset:])
    # Before 9.6.1 a bracket at a label's end is part of its description.
    has_units = offset == 2 and 2 * sum(row.cells[0].endswith(")") for row in body) > len(body)
    for row in sheet.walk(body):
        cells = _rejoined(row.cells, offset, len(systems))
        better = DIRECTIONS.get(cells[1].casefold()) if offset == 2 and len(cells) > 1 else None
        results.start(test := _test(cells[0], has_units))
        test.better = better
        values = cells[offset:]
        if len(values) < len(systems) or any(values[len(systems) :]):
            problem = f"it has {len(values)} values for {len(systems)} systems, so whose they are is unknown"
            reading.warn(row.line, f"skipped {quoted(cells[0])}: {problem}")
            continue
        for system, cell in zip(systems, values, strict=False):
            if cell:
                number = sheet.number(cell, mark, row.line)
                results.add(system, cell if number is None else number, row.line)
    runs = results.runs(*(", ".join(filter(None, row.cells)) for row in rows[:first]))
    return runs if any(run.measurements for run in runs) or not reading.warnings else []


def _directions_second(header: Row, body: list[Row]) -> tuple[Row, list[Row]]:
    """Puts the column of directions back, if it was moved in a spreadsheet."""
    for column, head in enumerate(header.cells[2:200], 2):
        if not head and any(row.cells[column : column + 1] in (["HIB"], ["LIB"]) for row in body[:200]):
            header, *body = (
                Row(line, [cells[0], *cells[column : column + 1], *cells[1:column], *cells[column + 1 :]])
                for line, cells in [header, *body]
            )
            break
    return header, body


def _headers(rows: list[Row]) -> list[int]:
    """Where the two tables start. 10.8.6 puts the title in the second cell, so it looks like a header."""
    starts = [index for index, row in enumerate(rows[:200]) if not row.cells[0]]
    return [index for index in starts if index + 1 not in starts]


def _systems(header: Row) -> tuple[int, list[str]]:
    """The column of the first system, and the systems."""
    names = [cell for cell in header.cells if cell]
    return header.cells.index(names[0]), names


def _describe(results: Results, header: Row, rows: list[Row]) -> None:
    systems = _systems(header)[1]
    gaps = {index for index, head in enumerate(header.cells[: header.cells.index(systems[-1])]) if not head}
    for row in rows:
        values = [cell for index, cell in enumerate(row.cells) if index not in gaps]
        if len(systems) == 1:
            values = [", ".join(filter(None, values))]  # PTS does not quote these
        if not any(values[len(systems) :]):
            for system, value in zip(systems, values, strict=False):
                results.describe(system, {row.cells[0]: value})


def _rejoined(cells: list[str], offset: int, systems: int) -> list[str]:
    """PTS does not escape a quotation mark in a label, so a comma after one splits the label."""
    surplus = len(cells) - offset - systems
    if surplus > 0 and cells[surplus].endswith('"'):
        return [", ".join(cells[: surplus + 1]).removesuffix('"'), *cells[surplus + 1 :]]
    return [cells[0].removesuffix('"'), *cells[1:]]


def _test(label: str, has_units: bool) -> Test:
    label, unit = _split_unit(label) if has_units and not _PROFILE.match(label) else (label, "")
    return Test(*split_label(label), unit)


def _split_unit(label: str) -> tuple[str, str]:
    """The unit is in the last balanced brackets."""
    depth = 0
    for index in reversed(range(len(label))) if label.endswith(")") else ():
        depth += (label[index] == ")") - (label[index] == "(")
        if depth == 0:
            return label[:index].rstrip(), label[index + 1 : -1]
    return label, ""


def is_raw(rows: list[Row]) -> bool:
    return any(_DIRECTION.fullmatch(row.cells[0]) for row in rows)


def read_raw(sheet: Sheet, reading: Reading) -> list[Run]:
    """Each system's trials, with no unit and no final value."""
    rows = sheet.rows
    mark = sheet.decimal_mark(cell for row in rows for cell in row.cells[1:])
    systems = {row.cells[0] for row in rows if any(row.cells[1:])}
    results = Results(reading)
    test = None
    for index, (line, (label, *cells)) in enumerate(sheet.walk(rows)):
        is_directed = index + 1 < len(rows) and _DIRECTION.fullmatch(rows[index + 1].cells[0])
        if (direction := _DIRECTION.fullmatch(label)) and test:
            test.better = DIRECTIONS[direction[1].casefold()]
        elif is_directed or (index and label not in systems and " - " in f"{label} "):
            heading, description = split_label(label)
            title, version = split_version(heading)
            results.start(test := Test(title, description, version=version))
        elif index == len(rows) - 1 and is_total(label) and all(row.cells[0] != label for row in rows[:-1]):
            reading.warn(line, f"skipped {quoted(label)}: it sums up the other rows")
        elif test:
            _add_trials(
                results, reading, label, [sheet.number(cell, mark, line) for cell in cells if cell], line
            )
    return results.runs(rows[0].cells[0])


def _add_trials(
    results: Results, reading: Reading, system: str, cells: list[float | None], line: int
) -> None:
    trials = [trial for trial in cells if trial is not None]
    if len(trials) < len(cells):
        reading.warn(line, f"skipped {quoted(system)}: one of its trials is not a number")
    elif trials:
        results.add(system, mean(trials), line, samples=trials)
    else:
        reading.warn(line, f"{quoted(system)} has no value here: the raw export leaves out single trials")
