"""`vitest bench --outputJson`, and the JSON reporter of its early versions."""

from typing import Any

from msgspec import Struct

from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, lists
from sidebench.formats.values import as_mapping, impersonal
from sidebench.results.model import Interval, Measurement, Run

TOOL = "Vitest"

_JOINER = " > "


class _Benchmark(Struct, rename="camel", gc=False):
    """Times are in milliseconds."""

    name: str
    mean: float | None = None  # absent if it failed
    sd: float | None = None
    moe: float | None = None  # half the 95% interval
    sample_count: int | None = None


class _Group(Struct, rename="camel", gc=False):
    full_name: str  # the file, then its suites
    benchmarks: list[Any]


def _read(content: dict[str, Any], reading: Reading) -> list[Run]:
    files = [as_mapping(file).get("groups", []) for file in content["files"]]
    groups = [group for file in files for group in reading.records(file, _Group, "group")]
    names = [group.full_name.partition(_JOINER) for group in groups]
    has_files = len({file for file, _, _ in names}) > 1
    named = [(file + joiner + suite if has_files or not suite else suite) for file, joiner, suite in names]
    return _runs([(name, group.benchmarks) for name, group in zip(named, groups, strict=True)], reading)


def _runs(groups: list[tuple[str, Any]], reading: Reading) -> list[Run]:
    measurements = []
    for group, listed in groups:
        benchmarks = reading.records(listed, _Benchmark, f"{quoted(group)} benchmark")
        family = impersonal(group) or reading.name
        measurements += reading.counted([_measurement(family, benchmark) for benchmark in benchmarks])
    return reading.single_run(TOOL, measurements)


def _measurement(group: str, benchmark: _Benchmark) -> Measurement:
    mean, margin = benchmark.mean, benchmark.moe
    return Measurement(
        name=group + _JOINER + benchmark.name,
        family=group,
        parameters={"variant": benchmark.name},  # the benchmarks of a group are mostly rivals
        unit="s",
        better="lower",
        value=mean and mean / 1000,
        sampling="process",
        count=benchmark.sample_count,
        deviation=benchmark.sd / 1000 if benchmark.sd else None,
        interval=Interval((mean - margin) / 1000, (mean + margin) / 1000) if mean and margin else None,
    )


def _is_report(content: object) -> bool:
    files = as_mapping(content).get("files")
    return isinstance(files, list) and lists(files, "groups") and lists(files, "filepath")


def _is_early(content: object) -> bool:
    suites = as_mapping(as_mapping(content).get("testResults"))
    return any(lists(benchmarks, "hz") for benchmarks in suites.values())


FORMAT = Format(
    name=TOOL,
    json=[
        Reader(_is_report, _read),
        Reader(_is_early, lambda top, reading: _runs(list(top["testResults"].items()), reading)),
    ],
    advice={" p995 ": "this is Vitest's summary; run it with --outputJson FILE"},
    magic=[('"filepath"', '"groups"', '"fullName"', '"rme"')],
)
