"""airspeed velocity: a file per machine, commit and environment, in result versions 1 and 2."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from math import isnan, prod
from pathlib import Path
from typing import Any

from msgspec import Struct

from sidebench.formats.limits import check_count
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader
from sidebench.formats.values import as_mapping, described, epoch_date, impersonal, name_of, usual_direction
from sidebench.results.errors import ReadError
from sidebench.results.model import Direction, Interval, Measurement, Run

TOOL = "asv"

_SUITE, _MACHINE = "benchmarks.json", "machine.json"
_FIELDS = {
    "machine": "Machine",
    "cpu": "Processor",
    "num_cpu": "Logical cores",
    "os": "OS",
    "arch": "Architecture",
    "ram": "Memory",
    "python": "Python",
}
_UNITS = {"seconds": "s", "bytes": "B", "unit": ""}
_PREFIXES = {"time": "s", "timeraw": "s", "mem": "B", "peakmem": "B"}
_LEVEL = 0.99

_Figures = list[float | None] | None  # one for each combination of parameters


class _Result(Struct, gc=False):
    result: _Figures = None  # null is a failure, and NaN a skip
    params: list[list[str]] | None = None
    version: str | int | None = None
    stats_ci_99_a: _Figures = None
    stats_ci_99_b: _Figures = None
    stats_repeat: list[int | None] | None = None
    samples: list[list[float] | None] | None = None


def _read(content: dict[str, Any], reading: Reading) -> list[Run]:
    stated = as_mapping(content["params"])
    suite: dict[str, Any] = {}
    if reading.path:
        folder = reading.path.absolute().parent
        suite = as_mapping(reading.disk.sibling(folder.parent / _SUITE))
        machine = as_mapping(reading.disk.sibling(folder / _MACHINE)).get("machine")
        if machine and stated.get("machine", machine) != machine:
            raise ReadError(f"it is not from the machine that {_MACHINE} describes, so asv leaves it out too")
    columns = content.get("result_columns")
    has_columns = isinstance(columns, list) and all(isinstance(column, str) for column in columns)
    versions = as_mapping(content.get("benchmark_version"))
    measurements = []
    for name, row in content["results"].items():
        if has_columns and isinstance(row, list):
            fields = dict(zip(columns, row, strict=False))  # type: ignore[arg-type]
        else:
            fields = _version_1(row) | {"version": versions.get(name)}
        if result := reading.record(fields, _Result, f"benchmark {quoted(name)}"):
            declared = as_mapping(suite.get(name))
            measurements += reading.counted(list(_measurements(name, result, declared, reading)))
    commit = str(content["commit_hash"])
    system = {_FIELDS.get(key, key): value for key, value in stated.items()}
    system["Environment"] = _environment(content)
    return reading.single_run(
        TOOL,
        measurements,
        commit[:8],
        commit=commit,
        date=epoch_date(content.get("date")),
        system={key: impersonal(value) for key, value in described(system).items()},
    )


def _version_1(row: object) -> dict[str, Any]:
    """A bare figure or an object, as the columns of version 2."""
    fields = row if isinstance(row, dict) else {"result": row}
    result, stats, samples = fields.get("result"), fields.get("stats"), fields.get("samples")
    is_single = not isinstance(result, list)
    stats = list(map(as_mapping, stats if isinstance(stats, list) else [stats]))
    bounds = [
        pair if isinstance(pair := each.get("ci_99"), list) and len(pair) == 2 else [None] * 2
        for each in stats
    ]
    is_flat = isinstance(samples, list) and any(isinstance(sample, float) for sample in samples[:1])
    return {
        "result": [result] if is_single and result is not None else result,
        "params": fields.get("params"),
        "stats_ci_99_a": [pair[0] for pair in bounds],
        "stats_ci_99_b": [pair[1] for pair in bounds],
        "stats_repeat": [each.get("repeat") for each in stats],
        "samples": [samples] if is_flat else samples,
    }


def _environment(content: dict[str, Any]) -> str:
    requirements = sorted(as_mapping(content.get("requirements")).items())
    pinned = [f"{name}{version}" for name, version in requirements if version is not None]
    return str(content.get("env_name") or "-".join([f"py{content.get('python', '')}", *pinned]))


def _measurements(
    name: str, result: _Result, declared: dict[str, Any], reading: Reading
) -> Iterator[Measurement]:
    axes = result.params or []
    check_count(size := prod(map(len, axes)))
    if result.result is not None and len(result.result) != size:
        reading.warn(f"benchmark {quoted(name)}", f"skipped: {len(result.result)} results for {size} cases")
        return
    keys = declared.get("param_names")
    if not isinstance(keys, list) or len(set(map(str, keys))) != len(axes) or len(keys) != len(axes):
        keys = [f"param{place}" for place in range(1, len(axes) + 1)]
    unit, better = _unit(name, str(declared.get("unit", "unit")))
    # asv does not compare results whose benchmark's code differs.
    workload = f"benchmark version {str(result.version)[:12]}" if result.version else ""
    for index, case in enumerate(product(*axes)):
        parameters = dict(zip(map(str, keys), map(_plain, case), strict=True)) if case else {}
        value = _at(result.result, index)
        low, high = _at(result.stats_ci_99_a, index), _at(result.stats_ci_99_b, index)
        is_skipped = value is not None and isnan(value)
        yield Measurement(
            name=name_of(name, parameters),
            family=name,
            parameters=parameters,
            unit=unit,
            better=better,
            value=None if is_skipped else value,
            status="skipped" if is_skipped else "ok",
            samples=_at(result.samples, index) or [],
            sampling="process",
            count=_at(result.stats_repeat, index),
            interval=Interval(low, high, _LEVEL) if low and high and 0 < low <= high else None,
            workload=workload,
            workload_optional=True,
        )


def _at(column: list[Any] | None, index: int) -> Any:
    return column[index] if column and index < len(column) else None


@lru_cache(maxsize=2**14)
def _unit(name: str, declared: str) -> tuple[str, Direction | None]:
    kind = re.match(r"timeraw|time|peakmem|mem|", name.rpartition(".")[2].lower())
    if kind and kind[0]:
        return _PREFIXES[kind[0]], "lower"
    return _UNITS.get(declared, declared), usual_direction(declared)


@lru_cache(maxsize=2**14)
def _plain(stated: str) -> str:
    """A parameter's Python repr, without its quotes or its address."""
    quoted_text = re.fullmatch(r"""u?(['"])([^'"]*)\1""", stated)
    return impersonal(quoted_text[2] if quoted_text else re.sub(r" at 0x[0-9a-fA-F]+", "", stated))


def _descriptions(files: list[Path]) -> list[Path]:
    """The files that describe the suite and the machines."""
    machines = {path.parent for path in files if re.fullmatch(r"[0-9a-f]{8}-.*\.json", path.name)}
    homes = {_MACHINE: machines, _SUITE: {machine.parent for machine in machines}}
    found = [path for path in files if path.name in homes and path.parent in homes[path.name]]
    return found if any(path.name == _MACHINE for path in found) else []


def _in_order(runs: list[Run], folder: Path) -> list[Run]:
    """Each machine and environment is one history, oldest commit first. The longest comes first."""
    lengths = Counter(map(_history_of, runs))
    (_, usual), _ = lengths.most_common(1)[0]
    has_machines = len({machine for machine, _ in lengths}) > 1
    for run in runs:
        machine, environment = _history_of(run)
        own = [part for part in environment.split("-") if part not in usual.split("-")]
        labels = [
            machine if has_machines else "",
            "" if environment == usual else "-".join(own) or environment,
        ]
        if label := ", ".join(filter(None, labels)):
            run.name = f"{run.name} ({label})"
    return sorted(runs, key=lambda run: (-lengths[_history_of(run)], _history_of(run), run.date))


def _history_of(run: Run) -> tuple[str, str]:
    return run.system.get("Machine", ""), run.system.get("Environment", "")


def _fits(content: object) -> bool:
    top = as_mapping(content)
    return {"commit_hash", "params"} <= top.keys() and isinstance(top.get("results"), dict)


FORMAT = Format(
    name=TOOL,
    json=[Reader(_fits, _read)],
    claim=_descriptions,
    gather=_in_order,
    advice={'"param_names"': "this describes asv's benchmarks; open the results folder that holds it"},
    magic=[
        ('"commit_hash"', '"env_name"', '"result_columns"'),
        ('"commit_hash"', '"params"', '"requirements"', '"results"'),
    ],
)
