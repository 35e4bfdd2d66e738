"""pyperf's and pyperformance's JSON."""

import re
from collections import ChainMap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, listed_under, refuse
from sidebench.formats.values import as_mapping, described, iso_date, joined, mean
from sidebench.results.model import Measurement, Run

if TYPE_CHECKING:
    from sidebench.formats.delimited import Row

TOOL = "pyperf"

_UNITS = {"second": "s", "integer": ""}


class _Process(Struct, gc=False):
    values: list[float] = []  # absent from a calibration run
    samples: list[float] = []  # the values, in version 5
    metadata: dict[str, Any] = {}


class _Benchmark(Struct, gc=False):
    runs: list[_Process]
    metadata: dict[str, Any] = {}
    common_metadata: dict[str, Any] = {}  # the metadata, in version 5


def _read(content: dict[str, Any], reading: Reading) -> list[Run]:
    shared = as_mapping(content.get("metadata"))
    measurements: list[Measurement] = []
    first: Mapping[str, Any] = {}
    for benchmark in reading.records(content["benchmarks"], _Benchmark, "benchmark"):
        own = benchmark.runs[0].metadata if benchmark.runs else {}
        metadata = ChainMap(own, benchmark.metadata, benchmark.common_metadata, shared)
        first = metadata if not measurements else first
        name = str(metadata.get("name", reading.name))
        if processes := [values for run in benchmark.runs if (values := run.values or run.samples)]:
            measurements.append(_measurement(name, str(metadata.get("unit", "second")), processes))
        else:
            reading.warn(f"benchmark {quoted(name)}", "it has only calibration runs")
    return reading.single_run(TOOL, measurements, date=iso_date(first.get("date")), system=_system(first))


def _measurement(name: str, unit: str, processes: list[list[float]]) -> Measurement:
    # Values from one process are related, so the processes' means are the independent samples.
    is_single = len(processes) == 1
    return Measurement(
        name=name,
        family=name,
        unit=_UNITS.get(unit, unit),
        better="lower" if unit in ("second", "byte") else None,
        value=sum(map(sum, processes)) / sum(map(len, processes)),
        samples=processes[0] if is_single else list(map(mean, processes)),
        sampling="process" if is_single else "runs",
    )


def _system(metadata: Mapping[str, Any]) -> dict[str, str]:
    return described(
        {
            "Processor": metadata.get("cpu_model_name"),
            "Logical cores": metadata.get("cpu_count"),
            "OS": metadata.get("platform"),
            "Host": metadata.get("hostname"),
            "Python": joined(metadata.get("python_implementation"), metadata.get("python_version")),
            "Compiler": metadata.get("python_compiler"),
            "Processor settings": metadata.get("cpu_config"),
            "Commit": metadata.get("commit_id"),
        }
    )


def _is_comparison(rows: list["Row"]) -> bool:
    """The table of `pyperf compare_to`, which drops the values that it finds no different."""
    cells = (
        cell for row in rows for cell in row.cells[2:50] if cell.endswith(("x faster", "x slower", "%)"))
    )
    return any(re.match(r"[\d.]+ \w+: \d+\.\d\dx (?:faster|slower|larger|smaller)", cell) for cell in cells)


_COMPARISON = "this is the table of pyperf compare_to; open the JSON files that it compares"
FORMAT = Format(
    name=TOOL,
    json=[Reader(listed_under("benchmarks", "runs"), _read)],
    exports=[Reader(_is_comparison, refuse(_COMPARISON))],
    advice={"Mean +- std dev": "this is pyperf's summary; run it with -o FILE"},
    magic=[('"benchmarks"', '"runs"', '"warmups"')],
)
