"""JMH: `-rf json`, `-rf csv`, and the table that ends its console output. A score has one key in all."""

import re
from collections import Counter, defaultdict
from math import isclose, nan
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.logs import numbered
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, export, holds, lists
from sidebench.formats.values import (
    as_mapping,
    described,
    folded,
    joined,
    lazy_regex,
    mean,
    name_of,
    prefixed,
    stored_unit,
    to_number,
)
from sidebench.results.model import Direction, Interval, Measurement, Run, Sampling
from sidebench.results.text import counted

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "JMH"

_LEVEL = 0.999
_CSV_HEADS = ("benchmark", "mode", "score", "unit")
_CSV_ERRORS = ("score error (99.9%)", "score error (99,9%)")  # JMH writes in the user's locale
_HEADER = lazy_regex(
    r"Benchmark ++((?:\(\w++\) ++)*+)Mode ++(?:Cnt|Samples) ++Score ++(?:(?:Score e|E)rror ++)?Units"
)
_MODE = lazy_regex(r" (thrpt|avgt|sample|ss) ")
# JMH prints in the user's locale and never groups digits, so a comma is a decimal mark.
_NUMBER = r"(-?\d++[.,]\d++|NaN)"
_FIGURES = lazy_regex(rf" *+(?:(\d{{1,15}}) ++)?{_NUMBER} ++(?:(?:[^\s\d]{{1,3}} ++)?{_NUMBER} ++)?(\S++)")
_TIMES = ("ns", "us", "ms", "s", "min", "hr", "day")
_USUAL_UNITS = [unit for time in _TIMES for unit in (f"{time}/op", f"ops/{time}")]


class _Score(Struct, gc=False):
    benchmark: str  # package.Class.method; in a table, with ":metric" on a side figure
    mode: str
    score: float
    unit: str
    error: float | None = None
    count: int | None = None
    threads: int | None = None
    batch: int | None = None
    params: dict[str, str] = {}
    metric: str | None = None
    samples: list[float] = []
    sampling: Sampling = "process"
    decimals: int | None = None  # to which a table rounded the score


def _runs(scores: list[_Score], reading: Reading, name: str = "", **system: object) -> list[Run]:
    modes, threads, batches = defaultdict(set), defaultdict(set), defaultdict(set)
    for score in scores:
        modes[score.benchmark].add(score.mode)
        threads[score.benchmark].add(score.threads)
        batches[score.benchmark].add(score.batch)
    measurements = []
    for score in scores:
        varying = {"threads": score.threads} if len(threads[score.benchmark]) > 1 else {}
        varying |= {"batch size": score.batch} if len(batches[score.benchmark]) > 1 else {}
        measurements.append(_measurement(score, modes[score.benchmark], varying))
    for label, seen in (("Threads", threads), ("Batch size", batches)):
        sizes = {size for each in seen.values() for size in each if size}
        system[label] = ", ".join(map(str, sorted(sizes)))
    return reading.single_run(TOOL, measurements, name, system=described(system))


def _measurement(score: _Score, modes: set[str], varying: dict[str, int | None]) -> Measurement:
    parameters = {key: value for key, value in score.params.items() if value not in ("N/A", "")}
    # The unit sets throughput apart from average time, but not the other modes, which are times too.
    mode = {"mode" if "mode" not in parameters else "JMH mode": score.mode}
    is_told_by_unit = score.mode in ("thrpt", "avgt")
    settings = {key if key not in parameters else f"JMH {key}": str(value) for key, value in varying.items()}
    named = parameters | (mode if len(modes) > 1 or not is_told_by_unit else {}) | settings
    parameters |= ({} if is_told_by_unit else mode) | settings
    name = name_of(score.benchmark, named)
    metric = _metric(score)
    if metric and score.mode == "thrpt" and "avgt" in modes:
        metric += " (thrpt)"
    unit, divisor = stored_unit(score.unit)
    value, error = score.score / divisor, (nan if score.error is None else score.error) / divisor
    is_rough = score.decimals is not None and not metric and score.score < 10.0 ** (1 - score.decimals)
    rounded = f"the table rounds this to {score.score:.{score.decimals}f} {score.unit}" if is_rough else ""
    return Measurement(
        name=name,
        family=score.benchmark or name,
        parameters=parameters,
        metric=metric,
        unit=unit,
        better=_direction(score, unit),
        value=None if is_rough and not value else value,
        status="skipped" if is_rough and not value else "ok",
        message=rounded and f"{rounded}; -rf json has it whole",
        samples=[sample / divisor for sample in score.samples],
        sampling=score.sampling,
        count=score.count,
        interval=Interval(value - error, value + error, _LEVEL) if error >= 0 and not is_rough else None,
        workload=f"{counted(score.threads, 'thread')}, batch size {score.batch}"
        if score.threads and score.batch
        else "",
        workload_optional=True,
        details={"Mode": score.mode},
    )


def _metric(score: _Score) -> str | None:
    """Older versions write `·gc.count` and `sort·p0.50` for `gc.count` and `p0.50`."""
    method = score.benchmark.rpartition(".")[2]
    return (score.metric or "").removeprefix(f"{method}·").lstrip("·").replace("·", ":") or None


def _direction(score: _Score, unit: str) -> Direction | None:
    if score.unit.startswith("ops/"):
        return "higher"
    return "lower" if score.unit.endswith("/op") or (unit == "s" and not score.metric) else None


class _Metric(Struct, rename="camel", gc=False):
    score: float | str  # "NaN", "+INF" and "-INF" are strings
    score_unit: str
    score_error: float | str = nan
    raw_data: list[list[float | str]] = []  # by fork and iteration
    raw_data_histogram: list[list[list[tuple[float, float]]]] = []  # the same, then [value, count]


class _Entry(Struct, rename="camel", gc=False):
    benchmark: str
    mode: str
    primary_metric: _Metric
    threads: int = 1
    measurement_batch_size: int = 1
    params: dict[str, str | int | float | bool] = {}
    secondary_metrics: dict[str, Any] = {}


def _read_json(content: list[Any], reading: Reading) -> list[Run]:
    scores = []
    for entry in reading.records(content, _Entry, "benchmark"):
        reading.count(1 + len(entry.secondary_metrics))
        scores.append(_json_score(entry, None, entry.primary_metric))
        for name, stated in entry.secondary_metrics.items():
            if metric := reading.record(stated, _Metric, f"{quoted(name)} of {quoted(entry.benchmark)}"):
                scores.append(_json_score(entry, name, metric))
    first = as_mapping(content[0])
    options = first.get("jvmArgs")
    system = {
        "JVM": joined(first.get("vmName"), first.get("vmVersion")),
        "JDK": first.get("jdkVersion"),
        "JVM options": joined(*options) if isinstance(options, list) else None,
        "JMH": first.get("jmhVersion"),
    }
    return _runs(scores, reading, "", **system)


def _json_score(entry: _Entry, name: str | None, metric: _Metric) -> _Score:
    score = _Score(
        entry.benchmark,
        entry.mode,
        _figure(metric.score),
        metric.score_unit,
        _figure(metric.score_error),
        threads=entry.threads,
        batch=entry.measurement_batch_size,
        params={key: str(value) for key, value in entry.params.items()},
        metric=name,
    )
    forks = [list(map(_figure, fork)) for fork in metric.raw_data if fork]
    forks = forks or [list(map(_histogram_mean, fork)) for fork in metric.raw_data_histogram if fork]
    # Such scores as gc.count are sums and p0.99 a percentile: their raw data are not samples of them.
    raw_mean = mean([value for fork in forks for value in fork])
    if name and not isclose(raw_mean, score.score, rel_tol=1e-6):
        return score
    if len(forks) > 1:
        score.samples, score.sampling = list(map(mean, forks)), "runs"
    elif forks:
        score.samples = forks[0]
    return score


def _figure(stated: float | str) -> float:
    number = to_number(stated) if isinstance(stated, str) else stated
    return nan if number is None else number


def _histogram_mean(histogram: list[tuple[float, float]]) -> float:
    total = sum(count for _, count in histogram)
    return sum(value * count for value, count in histogram) / total if total else nan


def _add_row(scores: list[_Score], fields: dict[str, Any], line: int, reading: Reading) -> None:
    if score := reading.record(fields, _Score, line):
        reading.count()
        score.benchmark, _, metric = score.benchmark.partition(":")
        score.metric = metric or None
        scores.append(score)


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    is_comma = _CSV_ERRORS[1] in map(str.casefold, sheet.heads)
    error = _CSV_ERRORS[1] if is_comma else _CSV_ERRORS[0]
    scores: list[_Score] = []
    numeric = {"score", error, "samples", "threads"}
    for line, record in sheet.records(numeric, mark="," if is_comma else None):
        cells = folded(record)
        fields = {head: cells.get(head) for head in (*_CSV_HEADS, "threads")}
        fields |= {"error": cells.get(error), "count": cells.get("samples"), "decimals": 6}
        _add_row(scores, fields | {"params": prefixed(record, "param:")}, line, reading)
    return _runs(scores, reading)


def _read_text(text: str, reading: Reading) -> list[Run]:
    endings = _whole_names(text)
    tables: list[list[_Score]] = [] if _HEADER.search(text) else [[]]  # the rows may have been copied alone
    keys: list[str] = []
    for number, line in reading.lines(text):
        if header := _HEADER.fullmatch(line):
            tables.append([])
            keys = [key[1:-1] for key in header[1].split()]
        elif tables and line[0] != "#" and (modes := list(_MODE.finditer(line))):
            if fields := _row_fields(line, modes[-1], keys, endings):
                _add_row(tables[-1], fields, number, reading)
            else:
                problem = "the score is rounded away" if "≈" in line else "it is damaged or cut off"
                reading.warn(
                    number, f"skipped {quoted(line.split(maxsplit=1)[0])}: {problem}; -rf json has it whole"
                )
    runs = []
    for index, table in enumerate(tables):
        runs += _runs(table, reading, numbered(reading.name, index))
    return runs


def _whole_names(text: str) -> dict[str, str]:
    """The names in the log, by the ways the table shortens them: it drops or abbreviates shared packages."""
    pairs = set()
    for name in set(re.findall(r"# Benchmark: (\S{1,500})", text)):
        parts = name.split(".")
        for cut in range(len(parts)):
            initials = [part[:1] for part in parts[:cut]]
            pairs |= {(".".join(parts[cut:]), name), (".".join(initials + parts[cut:]), name)}
    uses = Counter(short for short, _ in pairs)
    return {short: name for short, name in pairs if uses[short] == 1}


def _row_fields(
    line: str, mode: re.Match[str], keys: list[str], endings: dict[str, str]
) -> dict[str, Any] | None:
    figures = _FIGURES.fullmatch(line, mode.end())
    name, *words = line[: mode.start()].split()
    if len(words) > len(keys):  # a value holds spaces, and columns are two or more apart
        words = re.split(r" {2,}", line[len(name) : mode.start()].strip())
    if len(keys) == 1 and not words:
        words = [""]  # with several parameters, nothing says which is the empty one
    if not figures or len(words) != len(keys):
        return None
    count, score, error, unit = figures.groups()
    benchmark, colon, metric = name.partition(":")
    if not metric and unit not in _USUAL_UNITS:
        return None
    return {
        "benchmark": endings.get(benchmark, benchmark) + colon + metric,
        "mode": mode[1],
        "score": float(score.replace(",", ".")),
        "error": float(error.replace(",", ".")) if error else None,
        "unit": unit,
        "count": int(count) if count else None,
        "decimals": 3,
        "params": dict(zip(keys, words, strict=True)),
    }


FORMAT = Format(
    name=TOOL,
    json=[Reader(lambda top: isinstance(top, list) and lists(top, "primaryMetric"), _read_json)],
    logs=[
        Reader(
            holds("Units", r" Mode ++(?:Cnt|Samples) ++Score ++(?:(?:Score e|E)rror ++)?Units"), _read_text
        )
    ],
    excerpts=[Reader(holds("op", r" (?:thrpt|avgt) ++\d++ ++\d++[.,]\d{3} ++± "), _read_text)],
    exports=[export([*_CSV_HEADS, error], _read_csv) for error in _CSV_ERRORS],
    advice={"# JMH version": "this JMH log is cut off before its table of results"},
    magic=[('"benchmark"', '"mode"', '"forks"', '"warmupIterations"')],
)
