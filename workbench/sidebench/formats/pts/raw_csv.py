"""`result-file-raw-to-csv`: each system's trials, with no unit and no final value."""

import re

from sidebench.formats.delimited import Row, Sheet, is_total
from sidebench.formats.pts.results import DIRECTIONS, Results, Test, split_label, split_version
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.values import mean
from sidebench.results.model import Run

_DIRECTION = re.compile(r"(Higher|Lower) Results Are Better", re.IGNORECASE)


def fits(rows: list[Row]) -> bool:
    return any(_DIRECTION.fullmatch(row.cells[0]) for row in rows)


def read(sheet: Sheet, reading: Reading) -> list[Run]:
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
            _add(results, reading, label, [sheet.number(cell, mark, line) for cell in cells if cell], line)
    return results.runs(rows[0].cells[0])


def _add(results: Results, reading: Reading, system: str, cells: list[float | None], line: int) -> None:
    trials = [trial for trial in cells if trial is not None]
    if len(trials) < len(cells):
        reading.warn(line, f"skipped {quoted(system)}: one of its trials is not a number")
    elif trials:
        results.add(system, mean(trials), line, samples=trials)
    else:
        reading.warn(line, f"{quoted(system)} has no value here: the raw export leaves out single trials")
