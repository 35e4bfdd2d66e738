"""Tools' own CSV exports. Their columns are statistics, which a plain table would take for runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sidebench.formats import hyperfine, pytest_benchmark
from sidebench.formats.advice import BENCHSTAT, CRITERION_PART
from sidebench.formats.delimited import Row, Sheet
from sidebench.formats.google import json_report
from sidebench.formats.jmh import summary
from sidebench.formats.reading import Reading
from sidebench.results.errors import ReadError
from sidebench.results.model import Run

_STATISTICS = {"mean", "stddev", "median", "min", "max"}


def find(rows: list[Row]) -> Callable[[Sheet, Reading], list[Run]] | None:
    for start, row in enumerate(rows):
        heads = {cell.casefold() for cell in row.cells}
        for needed, reader in _EXPORTS:
            if needed <= heads:
                return partial(reader, start=start)
    return None


def _prefixed(record: dict[str, Any], prefix: str) -> dict[str, str]:
    return {
        head[len(prefix) :].strip(): str(cell)
        for head, cell in record.items()
        if head.lower().startswith(prefix)
    }


def _folded(record: dict[str, Any]) -> dict[str, Any]:
    return {head.casefold(): cell for head, cell in record.items()}


def _hyperfine(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    records = sheet.records(start, _STATISTICS | {"user", "system"})
    results = [_folded(record) | {"parameters": _prefixed(record, "parameter_")} for _, record in records]
    return hyperfine.read({"results": results}, reading)


def _pytest_benchmark(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    benchmarks = [
        {"fullname": folded.get("name"), "stats": folded, "params": _prefixed(record, "param:")}
        for _, record in sheet.records(start, _STATISTICS | {"rounds"})
        for folded in [_folded(record)]
    ]
    return pytest_benchmark.read({"benchmarks": benchmarks}, reading)


def _google(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    heads = {head.casefold() for head in sheet.rows[start].cells}
    worded = {"name", "time_unit", "label", "error_occurred", "error_message"}
    # A failure's row ends before the counters.
    records = sheet.records(start, heads - worded, least=min(len(heads), 10))
    rows = [
        {
            head.casefold() if head.casefold() in json_report.FIELDS else head: cell
            for head, cell in record.items()
        }
        for _, record in records
    ]
    return json_report.read({"benchmarks": rows}, reading)


def _jmh(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    # JMH writes in the user's locale, this head included.
    is_comma = any("(99,9%)" in head for head in sheet.rows[start].cells)
    error = "score error (99,9%)" if is_comma else "score error (99.9%)"
    table = summary.Summary(reading)
    for line, record in sheet.records(
        start, {"score", error, "samples", "threads"}, mark="," if is_comma else None
    ):
        folded = _folded(record)
        fields = folded | {"error": folded.get(error), "params": _prefixed(record, "param:")}
        table.add(fields, line)
    return table.runs()


def _criterion(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    raise ReadError(CRITERION_PART)


def _benchstat(sheet: Sheet, reading: Reading, start: int) -> list[Run]:
    raise ReadError(BENCHSTAT)


_EXPORTS: list[tuple[set[str], Callable[..., list[Run]]]] = [
    ({"command", "mean", "stddev", "user", "system"}, _hyperfine),
    ({"name", "mean", "iqr", "outliers", "rounds"}, _pytest_benchmark),
    ({"name", "iterations", "real_time", "cpu_time"}, _google),
    ({"benchmark", "mode", "score", "score error (99.9%)", "unit"}, _jmh),
    ({"benchmark", "mode", "score", "score error (99,9%)", "unit"}, _jmh),
    ({"group", "function", "iteration_count"}, _criterion),
    ({"", "ci", "sec/op"}, _benchstat),
]
