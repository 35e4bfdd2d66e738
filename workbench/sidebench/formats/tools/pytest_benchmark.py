"""pytest-benchmark: `--benchmark-json`, saved runs, and `compare --csv`."""

from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct

from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader, header_row, lists
from sidebench.formats.values import as_mapping, described, folded, iso_date, joined, prefixed
from sidebench.results.errors import ReadError
from sidebench.results.model import Measurement, Run
from sidebench.results.names import POSITIONAL

if TYPE_CHECKING:
    from sidebench.formats.delimited import Row, Sheet

TOOL = "pytest-benchmark"

_FIGURES = {"min", "max", "mean", "stddev", "median", "rounds"}
_COLUMNS = {"name", "iqr", "outliers", "ops", "iterations", "", *_FIGURES}


class _Stats(Struct, gc=False):
    mean: float | None
    stddev: float | None = None
    rounds: int | None = None
    data: list[float | str] = []  # people shorten it by hand, and leave a note in it


class _Benchmark(Struct, gc=False):
    stats: _Stats
    fullname: str
    group: str | int | float | None = None
    params: dict[str, Any] | None = None
    extra_info: dict[str, Any] = {}


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    benchmarks = reading.records(content["benchmarks"], _Benchmark, "benchmark")
    return reading.single_run(
        TOOL,
        [_measurement(benchmark) for benchmark in benchmarks],
        date=iso_date(content.get("datetime")),
        system=_system(as_mapping(content.get("machine_info")), as_mapping(content.get("commit_info"))),
    )


def _measurement(benchmark: _Benchmark) -> Measurement:
    stats = benchmark.stats
    family, parameters = _split(benchmark.fullname, benchmark.params or {})
    details = {"Group": benchmark.group} | benchmark.extra_info
    return Measurement(
        name=benchmark.fullname,
        family=family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=stats.mean,
        samples=_samples(stats),
        sampling="process",
        count=stats.rounds,
        deviation=stats.stddev or None,  # one round gives 0
        details=described(details) if benchmark.group or benchmark.extra_info else {},
    )


def _samples(stats: _Stats) -> list[float]:
    """All the rounds or none: the first few are not a sample of the mean."""
    if stats.rounds not in (None, len(stats.data)) or str in set(map(type, stats.data)):
        return []
    return cast("list[float]", stats.data)


def _split(fullname: str, params: dict[str, Any]) -> tuple[str, dict[str, str]]:
    """The family and parameters of `path::test[id]`.

    Only the id stays the same from run to run: the values of `params` can be whole lists or hold addresses.
    """
    start = fullname.find("[", max(0, fullname.find("::")))
    if start < 0 or not fullname.endswith("]"):
        return fullname, {}
    family, stated = fullname[:start], fullname[start + 1 : -1]
    parameters = {}
    rest = f"-{stated}-"
    for key, value in islice(params.items(), 20):
        if (part := f"-{value}-") in rest:
            parameters[key] = part[1:-1]
            rest = rest.replace(part, "-", 1)
    if len(rest) > 1:
        unmatched = [key for key in params if key not in parameters]
        parameters[unmatched[0] if len(unmatched) == 1 else POSITIONAL] = rest[1:-1]
    return family, parameters


def _system(machine: dict[str, Any], commit: dict[str, Any]) -> dict[str, str]:
    cpu = as_mapping(machine.get("cpu"))
    revision = commit.get("id") not in (None, "unversioned", "unknown") and str(commit["id"])[:12]
    return described(
        {
            "Processor": cpu.get("brand_raw") or cpu.get("brand") or machine.get("processor"),
            "Logical cores": cpu.get("count"),
            "OS": joined(machine.get("system"), machine.get("release")),
            "Architecture": machine.get("machine"),
            "Host": machine.get("node"),
            "Python": joined(machine.get("python_implementation"), machine.get("python_version")),
            "Commit": joined(revision, revision and commit.get("dirty") and "(changed)"),
            "Branch": commit.get("branch") if revision else None,
        }
    )


def _csv_header(rows: list["Row"]) -> int | None:
    """The usual columns, or those that `--columns` chose above the ids of tests."""
    if (start := header_row(rows, "name", "mean", "iqr", "outliers", "rounds")) is not None:
        return start
    if (start := header_row(rows, "name")) is None:
        return None
    heads = {head for head in map(str.casefold, rows[start].cells) if not head.startswith("param:")}
    names = [row.cells[0] for row in rows[start + 1 : start + 200]]
    is_ours = names and heads <= _COLUMNS and all(".py::" in name for name in names)
    return start if is_ours and ("mean" in heads or len(set(names)) < len(names)) else None


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    benchmarks = []
    for _, record in sheet.below(_csv_header(sheet.rows)).records(_FIGURES):
        cells = folded(record)
        benchmarks.append(
            {"fullname": cells.get("name"), "stats": cells, "params": prefixed(record, "param:")}
        )
    names = [benchmark["fullname"] for benchmark in benchmarks if benchmark["fullname"]]
    if len(set(names)) < len(names):
        raise ReadError(
            "this pytest-benchmark CSV holds several saved runs, and does not say which row is whose;"
            " open their JSON files, or the .benchmarks folder"
        )
    return _read_json({"benchmarks": benchmarks}, reading)


def _is_json(content: object) -> bool:
    top = as_mapping(content)
    return lists(top.get("benchmarks"), "stats") or {"machine_info", "benchmarks"} <= top.keys()


FORMAT = Format(
    name=TOOL,
    json=[Reader(_is_json, _read_json)],
    exports=[Reader(lambda rows: _csv_header(rows) is not None, _read_csv)],
    advice={"Name (time in ": "this is pytest-benchmark's summary; run pytest with --benchmark-json FILE"},
    magic=[('"machine_info"', '"python_implementation"')],
)
