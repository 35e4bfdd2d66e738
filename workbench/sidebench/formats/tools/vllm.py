"""vLLM's `bench serve`, `throughput` and `latency`, as JSON or console output.

A file holds one point of a sweep. Points are read as runs of their own, and then arranged.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from math import inf
from pathlib import Path, PureWindowsPath
from typing import Any

from sidebench.formats.gathering import folder_name, merged, row_of, split_labels
from sidebench.formats.logs import caption_of
from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader, holds
from sidebench.formats.values import described, impersonal, iso_date, joined, lazy_regex, name_of, to_number
from sidebench.results.model import Measurement, Run
from sidebench.results.names import value_key

TOOL = "vLLM"

_TITLE = "Serving Benchmark Result"
_SERVING = "serving"
_LATENCY = lazy_regex(r"(mean|median|p[\d.]+)_(ttft|tpot|itl|e2el)(?:_latency)?_ms")
_LATENCIES = {
    "tpot": "time per token",
    "ttft": "time to first token",
    "itl": "gap between tokens",
    "e2el": "request time",
}
_HEADLINES = ("throughput", "mean time per token", "mean time to first token")
_RATES = {
    "request_throughput": ("requests", "req/s"),
    "total_token_throughput": ("tokens with prompts", "tok/s"),
}
# The console's labels as the JSON's keys.
_LABELS = {
    "successful requests": "completed",
    "failed requests": "failed",
    "total input tokens": "total_input_tokens",
    "total generated tokens": "total_output_tokens",
    "request throughput (req/s)": "request_throughput",
    "output token throughput (tok/s)": "output_throughput",
    "total token throughput (tok/s)": "total_token_throughput",
    "maximum request concurrency": "max_concurrency",
    "max request concurrency": "max_concurrency",
    "traffic request rate": "request_rate",
    "request rate configured (rps)": "request_rate",
    "burstiness factor": "burstiness",
}
_LABELLED_LATENCY = lazy_regex(r"(mean|median|p[\d.]+) (ttft|tpot|itl|e2el|e2e latency) \(ms\)")
_ARGUMENT = lazy_regex(r"[( ](model|num_prompts|max_concurrency|request_rate)='?([^',)]+)")
_OFFLINE = lazy_regex(
    r"Throughput: ([\d.]+) requests/s, ([\d.]+) (?:total )?tokens/s(?:, ([\d.]+) output tokens/s)?"
)
_BATCH = lazy_regex(r"Avg latency: (\d[\d.e-]*) seconds")
_PERCENTILE = lazy_regex(r"(\d+)% percentile latency: (\d[\d.e-]*) seconds")
_NOT_METADATA = lazy_regex(
    r"date|model_id|tokenizer_id|backend|endpoint_type|request_rate|burstiness|max_concurrency|raw_output"
    r"|.*(?:user|author|owner|mail|name$|url|token$|key|text|prompt$|output$|error|time|stamp).*"
)
_MODEL, _LENGTHS = "Model", "Tokens per request"
_MOST_MODELS = 100
# In a file's name: what only numbers repeats, and words whose number is an input.
_REPEAT = lazy_regex(
    r"(?i)\d{4}-?\d\d-?\d\d(?:[-_T]\d\d[-_:]?\d\d[-_:]?\d\d)?|(?<![a-z])(?:run|rep|repeat|trial|iter|seed)[-_=]?\d+"
)
_SIZED = lazy_regex(
    r"(?i)(bs?|batch(?:[-_]size)?|c|conc|concurrency|n|prompts|qps|rps|rate|tp|len|ctx|[io]sl|[io]tkns|(?:in|out)(?:put)?(?:[-_]len)?)"
    r"[-_= ]?(\d+(?:\.\d+)?)"
)


def _read_json(text: str, reading: Reading) -> list[Run]:
    points = []
    for index, record in enumerate(reading.json_objects(text), 1):
        if logs := [value for value in record.values() if isinstance(value, str) and _TITLE in value]:
            points += _console_points(logs[0], reading)  # a script's own JSON around the console's text
        elif _is_record(record):
            points += _point(record, reading.name, f"record {index}", reading)
    return _arranged(points, reading.name)


def _is_record(record: dict[str, Any]) -> bool:
    kinds = [
        {"request_throughput", "completed"},
        {"elapsed_time", "tokens_per_second"},
        {"avg_latency", "latencies"},
    ]
    return any(keys <= record.keys() for keys in kinds)


def _read_console(text: str, reading: Reading) -> list[Run]:
    return _arranged(_console_points(text, reading), reading.name)


def _console_points(text: str, reading: Reading) -> list[Run]:
    records = _console_records(text, reading)
    return [run for line, caption, record in records for run in _point(record, caption, line, reading)]


def _console_records(text: str, reading: Reading) -> list[tuple[int, str, dict[str, Any]]]:
    """Each result's line and caption, and its fields as the JSON has them."""
    records: list[tuple[int, str, dict[str, Any]]] = []
    fields: dict[str, Any] = {}
    caption = ""
    is_open = False  # between a block's title and its closing rule

    def close(number: int) -> None:
        nonlocal fields, is_open
        if not is_open:
            records.append((number, caption, fields))
        fields, is_open = {}, False

    for number, line in reading.lines(text):
        label, _, rest = line.lower().partition(":")
        if _TITLE in line:
            fields = {} if is_open else fields
            records.append((number, caption, fields))
            is_open = True
        elif is_open and line.startswith("====="):
            close(number)
        elif "Namespace(" in line:
            fields, is_open = {}, False
            for key, value in _ARGUMENT.findall(line):
                fields["model_id" if key == "model" else key] = value
        elif field := _LABELS.get(label) or _latency_field(label):
            fields[field] = next(iter(rest.split()), None)
        elif rates := _OFFLINE.search(line):
            fields |= zip(("requests_per_second", "tokens_per_second", "output"), rates.groups(), strict=True)
            close(number)
        elif batch := _BATCH.search(line):
            fields |= {"avg_latency": batch[1], "percentiles": {}}
            close(number)
        elif (percentile := _PERCENTILE.match(line)) and records:
            records[-1][2].get("percentiles", {})[percentile[1]] = percentile[2]
        elif not is_open and len(line) < 100 and re.match(r"#+ |\*\*|[\w .,()-]+:$", line):
            caption = impersonal(caption_of([line]))
    if is_open and not text.endswith("\n") and fields:
        fields.popitem()  # its figure may be cut off
    return records


def _latency_field(label: str) -> str | None:
    latency = _LABELLED_LATENCY.fullmatch(label)
    return latency and f"{latency[1]}_{latency[2].replace('e2e latency', 'e2el')}_ms"


def _number(value: object) -> float | None:
    if isinstance(value, str):
        return to_number(value)
    return float(value) if isinstance(value, (int, float)) and abs(value) < 1e300 else None


def _point(record: dict[str, Any], name: str, place: int | str, reading: Reading) -> list[Run]:
    if "tokens_per_second" in record:
        rates = [
            ("tokens_per_second", None, "tok/s"),
            ("output", "output tokens", "tok/s"),
            ("requests_per_second", "requests", "req/s"),
        ]
        figures = [(metric, unit, _number(record.get(key))) for key, metric, unit in rates]
        measurements = _measurements("offline throughput", {}, figures)  # its tokens include the prompts'
    elif "avg_latency" in record:
        measurements = _batch_latency(record)
    else:
        measurements = _serving(record)
    if not measurements:
        reading.warn(place, "skipped a result that is damaged or cut off before its throughput")
    date, system = iso_date(record.get("date")), _system(record)
    return reading.single_run(
        TOOL, reading.counted(measurements), name, contender=True, date=date, system=system
    )


def _measurements(
    family: str, parameters: dict[str, str], figures: list[tuple[str | None, str, float | None]]
) -> list[Measurement]:
    """Nothing unless the first figure, the headline, is there."""
    name = name_of(family, parameters)
    return [
        Measurement(
            name=name,
            family=family,
            parameters=parameters,
            metric=metric,
            headline=True if metric in _HEADLINES else None,
            unit=unit,
            better="lower" if unit == "s" else "higher",
            value=value,
        )
        for metric, unit, value in figures
        if value is not None and figures[0][2] is not None
    ]


def _batch_latency(record: dict[str, Any]) -> list[Measurement]:
    stated = record.get("percentiles")
    percentiles = stated if isinstance(stated, dict) else {}
    sides = [(f"p{level}", "s", _number(percentiles.get(level))) for level in ("50", "90", "99")]
    measurements = _measurements("batch latency", {}, [(None, "s", _number(record["avg_latency"])), *sides])
    if measurements and isinstance(latencies := record.get("latencies"), list):
        measurements[0].samples = [each for each in latencies if type(each) is float and 0 <= each < inf]
        measurements[0].sampling = "process"
    return measurements


def _serving(record: dict[str, Any]) -> list[Measurement]:
    limit, rate, burstiness = (
        _number(record.get(key)) for key in ("max_concurrency", "request_rate", "burstiness")
    )
    parameters = {"concurrency": f"{limit:g}"} if limit else {}
    if (rate or inf) < inf or (not limit and "request_rate" in record):
        parameters["rate"] = f"{rate or inf:g}"
    if burstiness not in (None, 1):
        parameters["burstiness"] = f"{burstiness:g}"
    is_embedding = "output_throughput" not in record and "total_output_tokens" not in record
    key, unit = ("request_throughput", "req/s") if is_embedding else ("output_throughput", "tok/s")
    latencies = [
        (metric, "s", milliseconds / 1000)
        for metric, field in _latency_fields(tuple(record))
        if (milliseconds := _number(record[field])) is not None
    ]
    rates = [(*_RATES[other], _number(record.get(other))) for other in _RATES if other != key]
    measurements = _measurements(
        _SERVING, parameters, [("throughput", unit, _number(record.get(key))), *latencies, *rates]
    )
    completed, asked = _number(record.get("completed")), _number(record.get("num_prompts"))
    missing = asked - completed if asked and completed is not None else 0
    lost = max(_number(record.get("failed")) or 0, missing)
    for each in measurements if lost > 0 or completed == 0 else ():
        each.had_errors = each.void = True
        each.message = f"{lost:,.0f} of {lost + (completed or 0):,.0f} requests were lost"
        if not completed:
            each.value, each.status, each.message = None, "failed", "no request was completed"
    return measurements


@lru_cache(maxsize=16)
def _latency_fields(fields: tuple[str, ...]) -> list[tuple[str, str]]:
    """The name of each latency and its field, the headlines first."""
    matches = ((_LATENCY.fullmatch(field.replace("e2e_latency", "e2el")), field) for field in fields)
    named = [(f"{found[1]} {_LATENCIES[found[2]]}", field) for found, field in matches if found]
    return sorted(named, key=lambda pair: _HEADLINES.index(pair[0]) if pair[0] in _HEADLINES else inf)


def _system(record: dict[str, Any]) -> dict[str, str]:
    """The model, the size of a request, and the user's `--metadata`."""
    model = str(record.get("model_id") or "")
    if model.count("/") > 1 or "\\" in model or model.startswith(("/", "~", ".")):
        model = PureWindowsPath(model).name
    totals = [_number(record.get(key)) or 0 for key in ("total_input_tokens", "total_output_tokens")]
    completed = _number(record.get("completed"))
    lengths = ""
    if completed and any(totals):
        lengths = f"{totals[0] / completed:.0f} in, {totals[1] / completed:.0f} out"
    metadata = {}
    for key, value in record.items() if "duration" in record else ():
        if isinstance(value, str) and len(value) < 100 and not _NOT_METADATA.fullmatch(key):
            metadata[key] = impersonal(value)
    return described(metadata | {_MODEL: model, _LENGTHS: lengths})


class _Arrangement:
    """Sorts points into runs. What tells points apart becomes a parameter, or in a lone folder a run."""

    def __init__(self, points: list[Run], homes: list[str]) -> None:
        self._points, self._homes = points, homes
        self._labels: list[list[str]] = [[] for _ in points]

    def runs(self, name: str) -> list[Run]:
        points = self._points
        for key in dict.fromkeys(key for point in points for key in point.system if key != _LENGTHS):
            values = [point.system.get(key, "") for point in points]
            # A value of its own for each point is an id, or restates the point's load.
            if key == _MODEL or len(set(values)) < len(values) or self._rivals_differ(values):
                self._split(key.lower() if key == _MODEL else key, values)
        if len({point.name for point in points}) > 1:
            self._split_by_names()
        lengths = [point.system.get(_LENGTHS, "") for point in points]
        if self._rivals_differ(lengths, _are_other_lengths):
            self._split("tokens", [re.sub(r"\d+", _roughly, each) for each in lengths])
        groups = defaultdict(list)
        for point, home, own in zip(points, self._homes, self._labels, strict=True):
            groups[home, *own].append(point)
        return [
            merged(sorted(group, key=_load_of), joined(*key) or name or TOOL) for key, group in groups.items()
        ]

    def _split_by_names(self) -> None:
        points = self._points
        names = [_REPEAT.sub("", point.name) for point in points]
        labels = [label for label, _ in split_labels(names, [[row] for row in self._rows()])]
        sizes = [_SIZED.findall(label) if not _SIZED.sub("", label).strip("-_ ") else [] for label in labels]
        if all(pairs or not label for pairs, label in zip(sizes, labels, strict=True)):
            for key in dict.fromkeys(key for pairs in sizes for key, _ in pairs):
                self._split(key, [dict(pairs).get(key, "") for pairs in sizes])
        else:
            is_offline = points[0].measurements[0].family != _SERVING
            names_model = is_offline and not any(_MODEL in point.system for point in points)
            self._split("model" if names_model else "file", labels)

    def _rows(self) -> list[Hashable]:
        """Each point's run and first row, which its other figures go with."""
        runs = zip(self._points, self._homes, self._labels, strict=True)
        return [(home, *labels, row_of(point.measurements[0])) for point, home, labels in runs]

    def _rivals_differ(self, values: list[str], differ: Callable[[str, str], bool] = str.__ne__) -> bool:
        """Whether the values would keep apart points that otherwise become samples of one row."""
        if len(set(values)) == 1:
            return False
        first: dict[object, str] = {}
        pairs = zip(self._rows(), values, strict=True)
        return any(
            first.setdefault(row, value) != value and differ(first[row], value) for row, value in pairs
        )

    def _split(self, key: str, values: list[str]) -> None:
        runs = [(home, *labels) for home, labels in zip(self._homes, self._labels, strict=True)]
        if len(set(zip(runs, values, strict=True))) == len(set(runs)):
            return
        is_parameter = (
            len(set(self._homes)) > 1
            or key == "tokens"
            or (key != "file" and any(values) and None not in map(to_number, filter(None, values)))
        )
        for point, labels, value in zip(self._points, self._labels, values, strict=True):
            if not is_parameter:
                labels.append(value)
            for each in point.measurements if is_parameter and value else ():
                each.parameters = each.parameters | {key: value}
                each.name = name_of(each.family, each.parameters)


def _are_other_lengths(one: str, other: str) -> bool:
    pairs = zip(*(map(int, re.findall(r"\d+", lengths)) for lengths in (one, other)), strict=False)
    return any(max(pair) > 1.25 * min(pair) for pair in pairs)


def _roughly(count: re.Match[str]) -> str:
    two_digits = float(f"{int(count[0]):.2g}")
    return f"~{two_digits:.0f}"


def _load_of(point: Run) -> list[tuple[object, ...]]:
    return list(map(value_key, point.measurements[0].parameters.values()))


def _arranged(points: list[Run], name: str) -> list[Run]:
    if len(points) == 1:
        points[0].name = name
    return _Arrangement(points, [""] * len(points)).runs(name) if len(points) > 1 else points


def _by_folder(runs: list[Run], folder: Path) -> list[Run]:
    homes = []
    models = sorted({run.system[_MODEL] for run in runs if _MODEL in run.system}, key=len, reverse=True)
    for run in runs:
        path = Path(run.source).relative_to(folder)
        stem = Path(path.name.removesuffix(".gz")).stem
        run.name = stem if run.name == stem else f"{stem} {run.name}"
        if stem.startswith("run="):  # `bench sweep` gives each point a folder
            run.name, path = re.sub("SERVE|BENCH", "", path.parent.name), path.parent
        homes.append(path.parent.as_posix())
    if len(runs) == 1:
        return runs
    for run in runs:
        _move_model_from_name(run, models)
    if len(set(homes)) == 1:
        return _Arrangement(runs, [""] * len(runs)).runs(folder_name(folder / homes[0]))
    return _Arrangement(runs, [home if home != "." else folder_name(folder) for home in homes]).runs("")


def _move_model_from_name(run: Run, models: list[str]) -> None:
    """Files are often named after their model, which only some kinds of file also hold."""
    for model in [run.system[_MODEL]] if _MODEL in run.system else models[:_MOST_MODELS]:
        owner, _, name = map(re.escape, model.rpartition("/"))
        if found := re.search(rf"(?i)(?<![^\W_])(?:{owner}[-_]+)?{name}(?![^\W_])", run.name):
            run.system[_MODEL], run.name = model, run.name.replace(found[0], "", 1)
            return


def _copies(files: list[Path]) -> Iterator[Path]:
    """`bench sweep` lists its points again, and a command may restate its file for PyTorch's dashboard."""
    points = {path.parent for path in files if path.name.startswith("run=")}
    sweeps = points | {folder.parent for folder in points}
    return (
        path
        for path in files
        if path.name.endswith(".pytorch.json") or (path.stem == "summary" and path.parent in sweeps)
    )


FORMAT = Format(
    name=TOOL,
    whole=[
        Reader(holds('_throughput"', r'"request_throughput" *+:'), _read_json),
        Reader(holds('"elapsed_time"', r'"tokens_per_second" *+:'), _read_json),
        Reader(holds('"avg_latency"', r'"latencies" *+:'), _read_json),
        Reader(holds(_TITLE, rf"{_TITLE} =+\\n"), _read_json),
    ],
    logs=[
        Reader(
            lambda text: (
                _TITLE in text
                or holds(" requests/s, ", _OFFLINE.pattern)(text)
                or holds("Avg latency: ", _BATCH.pattern)(text)
            ),
            _read_console,
        )
    ],
    claim=_copies,
    gather=_by_folder,
    magic=[
        ('"model_id"', '"completed"', '"request_throughput"'),
        ('"elapsed_time"', '"num_requests"', '"tokens_per_second"'),
        ('"avg_latency"', '"latencies"'),
        (f"= {_TITLE} =", "Successful requests:"),
    ],
)
