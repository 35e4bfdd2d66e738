"""github-action-benchmark: the history in its `data.js`, and the list that its custom tools take.

`data.js` is JSON behind an assignment, which is passed over like any prose around JSON. Nothing is run.
"""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from msgspec import Struct

from sidebench.formats.logs import numbered
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader
from sidebench.formats.values import as_mapping, epoch_date, impersonal, stored_unit, usual_direction
from sidebench.results.model import Direction, Measurement, Run
from sidebench.results.names import split_name

TOOL = "github-action-benchmark"

_BIGGER_IS_BETTER = ("benchmarkjs", "pytest", "customBiggerIsBetter")
_LONGEST_SUBJECT = 200


class _Bench(Struct, gc=False):
    name: str
    value: float | None
    unit: str
    range: str | float | None = None  # means something else for each tool


class _Commit(Struct, gc=False):
    id: str
    message: str | None = None
    author: Any = None
    committer: Any = None


class _Entry(Struct, gc=False):
    commit: _Commit
    benches: list[Any]
    date: float = 0.0  # of the measuring, in milliseconds
    tool: str = ""


def _read_history(content: dict[str, Any], reading: Reading) -> list[Run]:
    """A run per commit, with all its suites. A commit that was measured again is a further run."""
    suites = {name: entries for name, entries in content["entries"].items() if entries}
    runs: dict[tuple[str, int], Run] = {}
    for suite, entries in suites.items():
        repeats: Counter[str] = Counter()
        for entry in reading.records(entries, _Entry, f"{quoted(suite)} entry"):
            commit, repeat = entry.commit.id, repeats[entry.commit.id]
            repeats[commit] += 1
            if not (run := runs.get((commit, repeat))):
                run = runs[commit, repeat] = Run(
                    name=numbered(commit[:8] or reading.name, repeat),
                    format=TOOL,
                    date=epoch_date(entry.date),
                    commit=commit,
                    subject=_subject(entry.commit),
                    measurements=[],
                )
            benches = list(reading.records(entry.benches, _Bench, f"{commit[:8]} bench"))
            benches = _without_go_copies(benches) if entry.tool == "go" else benches
            prefix = f"{suite}/" if len(suites) > 1 else ""
            measurements = [_measurement(bench, entry.tool, prefix) for bench in benches]
            run.measurements += reading.counted(measurements)
    return sorted((run for run in runs.values() if run.measurements), key=lambda run: run.date)


def _subject(commit: _Commit) -> str:
    """The message's first line, without the people in it."""
    subject, _, body = (commit.message or "").strip().partition("\n")
    if subject.startswith("Merge "):
        request = re.match(r"Merge pull request (#\d+)", subject)
        title = body.strip().partition("\n")[0]
        is_title = request and title and not re.match(r"[\w-]+-by: ", title)
        subject = f"{title} ({request[1]})" if request and is_title else re.split(" (?:from|of) ", subject)[0]
    subject = subject[:_LONGEST_SUBJECT]
    for person in (commit.author, commit.committer):
        for name in as_mapping(person).values():
            if isinstance(name, str) and len(name) > 3 and name in subject and name != "GitHub":
                subject = re.sub(rf"@?\b{re.escape(name)}\b", "…", subject)
    return impersonal(subject)


def _without_go_copies(benches: list[_Bench]) -> list[_Bench]:
    """A result of several figures is stored with the rest of its line as the unit, then by figure."""
    names = {bench.name for bench in benches}
    return [
        each
        for each in benches
        if "\t" not in each.unit or f"{each.name} - {each.unit.split()[0]}" not in names
    ]


def _measurement(bench: _Bench, tool: str, prefix: str) -> Measurement:
    name, family, parameters, metric, unit, divisor, better = _described(bench.name, bench.unit, tool, prefix)
    return Measurement(
        name=name,
        family=family,
        parameters=parameters,
        metric=metric,
        unit=unit,
        better=better,
        value=bench.value and bench.value / divisor,
        details={"Range": str(bench.range)} if bench.range else {},
    )


@lru_cache(maxsize=2**14)
def _described(
    name: str, stated: str, tool: str, prefix: str
) -> tuple[str, str, dict[str, str], str | None, str, float, Direction | None]:
    stated = stated.partition("\t")[0].strip()
    metric = None
    if tool == "go" and name.endswith(f" - {stated}"):
        name, metric = name.removesuffix(f" - {stated}"), None if stated == "ns/op" else stated
    name = impersonal(name)
    family, parameters = split_name(name)
    # The action goes by the tool alone, which is wrong for JMH in ops/s.
    by_tool: Direction = "higher" if tool in _BIGGER_IS_BETTER else "lower"
    better = usual_direction(stated) or (by_tool if tool and not metric else None)
    return prefix + name, prefix + family, parameters, metric, *stored_unit(stated), better


def _read_list(content: list[Any], reading: Reading) -> list[Run]:
    benches = reading.records(content, _Bench, "bench")
    return reading.single_run(TOOL, reading.counted([_measurement(bench, "", "") for bench in benches]))


def _is_history(content: object) -> bool:
    top = as_mapping(content)
    return isinstance(top.get("entries"), dict) and not top.keys().isdisjoint(["lastUpdate", "repoUrl"])


def _is_list(content: object) -> bool:
    records = content[:100] if isinstance(content, list) else []
    fitting = sum({"name", "unit", "value"} <= as_mapping(record).keys() for record in records)
    return fitting > len(records) / 2


FORMAT = Format(
    name=TOOL,
    json=[Reader(_is_history, _read_history), Reader(_is_list, _read_list)],
    file_names=["data.js"],
    magic=[("window.BENCHMARK_DATA", '"entries"'), ('"lastUpdate"', '"repoUrl"', '"entries"', '"benches"')],
)
