"""The tables that `torch.utils.benchmark.Compare` prints."""

import re
from collections import Counter

from msgspec import Struct

from sidebench.formats.gathering import row_of
from sidebench.formats.logs import numbered
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, holds
from sidebench.formats.values import lazy_regex, name_of, stored_figure
from sidebench.results.model import Measurement, Run

TOOL = "torch.utils.benchmark"

_TITLE = lazy_regex(r"\[-*+ (.*) -*+\]")
_THREADS = lazy_regex(r"(\d+) threads?: ?-*+")
_UNIT = lazy_regex(r"Times are in \w+ \((ns|us|µs|μs|ms|s)\)")
_CELL = lazy_regex(r"(\d++(?:\.\d*+)?)(?: *+\((?:! *+(\d+)%|\+/?-[\d. ]++)\))?")
_ENVIRONMENT = lazy_regex(r"\((.{1,200}?)\) {2,}+(.+)")
_DERIVED = lazy_regex(r"(?i)speed.?up|\bratio\b|faster|slower|improvement|%")
_SIZE = lazy_regex(
    r"(?:[A-Za-z_]++ ?[=:] ?)?[(\[]?\d++(?:[kKM]|e\d+)?"
    r"(?:(?:, ?| ?[x×] ?| )(?:[A-Za-z_]++ ?[=:] ?)?\d++)*+,?[)\]]?"
)


class _Table(Struct, gc=False):
    label: str
    line: int
    heads: list[str] = []
    rows: list[tuple[int, str, list[str]]] = []  # line, threads and cells
    unit: str = ""


def _read(text: str, reading: Reading) -> list[Run]:
    tables = _tables(text, reading)
    has_threads = any(threads != "1" for table in tables for _, threads, _ in table.rows)
    runs: dict[tuple[str, int], Run] = {}
    repeats: Counter[object] = Counter()
    for table in tables:
        if table.rows and not table.unit:
            reading.remarks.append(f"line {table.line}: no line after the table says what unit it is in")
        # Columns are mostly rivals, but may be sizes of the problem.
        are_sizes = len(table.heads) > 1 and all(map(_SIZE.fullmatch, table.heads))
        rivals = [head for head in table.heads if not _DERIVED.search(head)] or table.heads
        for (line, threads, (_, *cells)), (environment, case) in zip(table.rows, _cases(table), strict=True):
            for head, cell in zip(table.heads, cells, strict=True):
                if not cell or head not in rivals:
                    continue
                if not (time := _CELL.fullmatch(cell)):
                    reading.warn(line, f"skipped {quoted(cell)}: it is not a time")
                    continue
                parameters = {"size": head} if are_sizes else {}
                parameters |= {"threads": threads} if has_threads else {}
                measurement = _measurement(table, case, parameters, time)
                name = environment
                if not (are_sizes or head in ("", "None") or (environment and len(rivals) == 1)):
                    name = f"{head} ({environment})" if environment else head
                key = (name, repeats[name, row_of(measurement)])
                repeats[name, row_of(measurement)] += 1
                if key not in runs:
                    runs[key] = Run(name=numbered(name or reading.name, key[1]), format=TOOL, measurements=[])
                runs[key].measurements += reading.counted([measurement])
    return list(runs.values())


def _tables(text: str, reading: Reading) -> list[_Table]:
    tables: list[_Table] = []
    table = None
    threads = "1"
    for number, line in reading.lines(text):
        if line.endswith("]") and "|" not in line[-20:] and (title := _TITLE.fullmatch(line)):
            tables.append(table := _Table(title[1].strip(), number))
            threads = "1"
        elif not table:
            continue
        elif group := _THREADS.fullmatch(line):
            threads = group[1]
        elif unit := _UNIT.match(line):
            table.unit, table = unit[1], None
        elif not table.heads:
            table.heads = [head.strip() for head in line.split("|")[1:]]
            table = table if line.startswith("|") else None
        elif line.count("|") >= len(table.heads):
            cells = [cell.strip() for cell in line.rsplit("|", len(table.heads))]
            table.rows.append((number, threads, cells))
        elif "|" in line:
            reading.skip_row(number, line)
    return tables


def _cases(table: _Table) -> list[tuple[str, str]]:
    """Each row's environment and its own text. Of several environments, each is named in its first row."""
    texts = [cells[0] for _, _, cells in table.rows]
    marks = [_ENVIRONMENT.fullmatch(text) for text in texts]
    if not marks or not marks[0] or len({mark[1] for mark in marks if mark}) < 2:
        return [("", text) for text in texts]
    cases: list[tuple[str, str]] = []
    for text, mark in zip(texts, marks, strict=True):
        cases.append((mark[1], mark[2]) if mark else (cases[-1][0], text))
    return cases


def _measurement(table: _Table, case: str, parameters: dict[str, str], time: re.Match[str]) -> Measurement:
    value, unit = stored_figure(float(time[1]), table.unit)
    case = " ".join(case.split())
    return Measurement(
        name=name_of("/".join(filter(None, [table.label, case])), parameters),
        family=table.label or case,
        parameters=({"case": case} if table.label else {}) | parameters,
        unit=unit,
        better="lower",
        value=value,
        message=f"noisy: the middle half of its times spans {time[2]}% of the median" if time[2] else "",
    )


FORMAT = Format(
    name=TOOL,
    logs=[Reader(holds("|", r"(?m)^[ \t]*+\[-*+ [^\n]{0,1000} -*+\]\s++\|"), _read)],
    magic=[("[---", "---]", " threads: ---")],
)
