"""Criterion.rs: its log, its folder, and the JSON of critcmp and cargo-criterion."""

import re
from collections import Counter, defaultdict
from math import isfinite
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from sidebench.formats.logs import RunSequence
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, headed, holds, listed_under, refuse
from sidebench.formats.values import as_mapping, lazy_regex, stored_figure, stored_unit, to_number
from sidebench.results.errors import ReadError
from sidebench.results.model import Change, Interval, Measurement, Run, Throughput
from sidebench.results.names import by_age, earlier_first, split_name
from sidebench.results.units import parse_unit

TOOL = "Criterion.rs"

_FIGURES = lazy_regex(r"(?<!\w)(time|thrpt|change):\s*+\[")
_RESULT = lazy_regex(r"time:\s*+\[\d")
_P = lazy_regex(r"\(p = (\d\.\d+) ([<>]) (\d\.\d+)\)")
_FOUND = lazy_regex(r"Found \d+ outliers among (\d{1,9}) measurements")
_OUTLIERS = lazy_regex(r"(\d{1,9}) \([\d.]+%\) ((?:low|high) (?:mild|severe))")
_PROGRESS = lazy_regex(r": (?:Collecting (\d{1,9}) samples|Warming up for|Analyzing)")
_STATISTIC = lazy_regex(r"(slope|mean|median|R\^2|std\. dev\.|med\. abs\. dev\.) ++\[([^\]]{1,60})\]")
_UNIT = lazy_regex(r"[A-Za-zµμ%][\w/%.-]*", re.ASCII)
_VERDICTS: dict[str, Literal["improved", "regressed", "no change", "within noise"]] = {
    "Performance has improved.": "improved",
    "Performance has regressed.": "regressed",
    "No change in performance detected.": "no change",
    "Change within noise threshold.": "within noise",
}
_NOISE = ("```", "Warning: Unable to complete ", "Gnuplot not found", "Criterion.rs ERROR")
_BITS = {"b/s": 1.0, "Kb/s": 1e3, "Mb/s": 1e6, "Gb/s": 1e9}
_BASE_RATES = {"byte/s": "B/s", "elem/s": "elem/s", "flop/s": "flop/s", "bit/s": "bit/s"}
_MESSAGE_VERDICTS: dict[str, Literal["improved", "regressed", "no change"]] = {
    "Improved": "improved",
    "Regressed": "regressed",
    "NoChange": "no change",
}
_NANOSECONDS = 1e9  # per second
_RATES = {"bytes": "B/s", "bytesdecimal": "B/s", "elements": "elem/s", "bits": "bit/s"}
_LATEST = "new"
_DEFAULT_COPY = "base"
_PARTS = ("benchmark.json", "estimates.json", "sample.json", "tukey.json")
_ESTIMATES = "criterion_estimates_v1"
_PART = "this is one part of a Criterion.rs result; open the target/criterion folder"


def _read_log(text: str, reading: Reading) -> list[Run]:
    log = _Log(reading)
    for number, line in reading.lines(text):
        try:
            log.take(line)
        except ValueError as error:
            reading.warn(number, f"skipped {quoted(line)}: {error}")
    return log.sequence.runs


class _Log:
    def __init__(self, reading: Reading) -> None:
        self.sequence = RunSequence(reading, TOOL)
        self._current: Measurement | None = None  # what the following lines describe
        self._ignored = Measurement(name="", unit="", better=None, value=None)  # takes them after a bad line
        self._name = ""  # the line that is most likely the next result's name
        # Names from the progress lines, with their sample counts. Those lines go to standard error, which a
        # log can lack or hold out of order.
        self._announced: dict[str, int | None] = {}

    def take(self, line: str) -> None:
        if line.startswith("Benchmarking "):
            line = self._take_progress(line)
        if figures := _FIGURES.search(line):
            self._take_figures(figures[1], line[: figures.start()].strip(), line[figures.end() :])
        elif line not in ("", "|", "change:") and not line.startswith(_NOISE) and not self._take_remark(line):
            self.sequence.notice(line)
            # The program's own output can come between a long name and its figures.
            if line in self._announced or self._name not in self._announced:
                self._name = line

    def _take_progress(self, line: str) -> str:
        """Returns what is left: a terminal's capture can lack the break after the last progress line."""
        progress = _PROGRESS.search(line)
        if not progress:
            return line
        name = line[len("Benchmarking ") : progress.start()]
        self._announced[name] = int(progress[1]) if progress[1] else self._announced.get(name)
        return line.rpartition(": Analyzing")[2].strip() if ": Analyzing" in line else ""

    def _take_figures(self, label: str, name: str, rest: str) -> None:
        figures, closed, after = rest.partition("]")
        starts_result = label == "time" and "%" not in figures
        if starts_result:
            # Whatever is wrong with this line, what follows is no longer about the result before it.
            name, self._name, self._current = name or self._name, "", None
        if not closed:
            raise ValueError("the line is cut off")
        if starts_result:
            self._current = _logged(name, figures, self._announced.pop(name, None))
            self.sequence.add(self._current)
        elif self._current and "%" not in figures:
            self._current.throughput.append(_throughput(*_triple(figures)[1]))
        elif self._current and label != "thrpt":
            _add_change(self._current, figures, after)
        if _RESULT.search(after):
            self._current = None
            raise ValueError("the line holds further results; copy the log with its line breaks")

    def _take_remark(self, line: str) -> bool:
        """Whether the line is one of those that follow a result."""
        current = self._current or self._ignored
        if line in _VERDICTS:
            current.change = current.change and replace(current.change, verdict=_VERDICTS[line])
        elif found := _FOUND.match(line):
            current.count = int(found[1])
        elif outliers := _OUTLIERS.fullmatch(line):
            current.outliers[outliers[2]] = int(outliers[1])
        elif _STATISTIC.match(line):
            current.details |= dict(_STATISTIC.findall(line))
        else:
            return False
        return True


def _triple(figures: str) -> list[tuple[float, str]]:
    words = figures.split(maxsplit=6)
    numbers = [number for word in words[::2] if (number := to_number(word)) is not None]
    if len(words) != 6 or len(numbers) != 3:
        raise ValueError("it does not hold three numbers with units")
    for unit in words[1::2]:
        if not _UNIT.fullmatch(unit):
            raise ValueError(f"the unit {quoted(unit)} is garbled, probably by the file's encoding")
    return list(zip(numbers, words[1::2], strict=True))


def _logged(name: str, figures: str, count: int | None) -> Measurement:
    if not name:
        raise ValueError("no benchmark name comes before it")
    triple = [stored_figure(number, unit) for number, unit in _triple(figures)]
    low, value, high = (number for number, _ in triple)
    units = {unit for _, unit in triple}
    if (len(units) > 1 and "s" in units) or low > high or value > 1e5 * low > 0 or high > 1e5 * value > 0:
        raise ValueError("its bounds and estimate do not fit together")
    family, parameters = split_name(name)
    return Measurement(
        name=name,
        family=family,
        parameters=parameters,
        unit=triple[1][1],
        better="lower",
        value=value,
        sampling="process",
        count=count,
        interval=Interval(low, high) if len(units) == 1 else None,
    )


def _throughput(value: float, unit: str) -> Throughput:
    if unit in _BITS:
        return Throughput(value * _BITS[unit], "bit/s")
    kind, factor = parse_unit(unit)
    rate = Throughput(value * factor, _BASE_RATES[kind]) if kind in _BASE_RATES else Throughput(value, unit)
    if not isfinite(rate.value):
        raise ValueError("the throughput is not a finite number")
    return rate


def _add_change(measurement: Measurement, figures: str, after: str) -> None:
    words = figures.split(maxsplit=3)
    percents = [to_number(word.removesuffix("%")) for word in words]
    # Criterion signs every number, so a bare one has lost its minus.
    if len(words) != 3 or None in percents or any(word[0].isdigit() for word in words):
        raise ValueError("the change is garbled, probably by the file's encoding")
    low, estimate, high = (
        None if value is None or not isfinite(value) else value / 100 for value in percents
    )
    p = _P.search(after)
    measurement.change = Change(estimate, low, high, float(p[1]) if p else None)


class _Bounds(Struct, gc=False):
    lower_bound: float
    upper_bound: float
    confidence_level: float = 0.95


class _Estimate(Struct, gc=False):
    point_estimate: float
    confidence_interval: _Bounds


class _Estimates(Struct, gc=False):
    mean: _Estimate
    slope: _Estimate | None = None  # absent under flat sampling
    std_dev: _Estimate | None = None


class _Benchmark(Struct, gc=False):
    full_id: str
    directory_name: str = ""
    throughput: dict[str, Any] | None = None


def _current_keys(estimates: object) -> object:
    """Up to 0.3.2 the keys were Mean, Slope and StdDev."""
    if "Mean" not in as_mapping(estimates):
        return estimates
    return {key.replace("Dev", "_dev").lower(): value for key, value in as_mapping(estimates).items()}


def _saved(benchmark: _Benchmark, estimates: _Estimates) -> Measurement:
    headline = estimates.slope or estimates.mean
    seconds = headline.point_estimate / _NANOSECONDS
    bounds = headline.confidence_interval
    level = bounds.confidence_level if 0 < bounds.confidence_level < 1 else 0.95
    amounts = benchmark.throughput or {}
    family, parameters = split_name(benchmark.full_id)
    return Measurement(
        name=benchmark.full_id,
        family=family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=seconds,
        sampling="process",
        interval=Interval(bounds.lower_bound / _NANOSECONDS, bounds.upper_bound / _NANOSECONDS, level),
        deviation=estimates.std_dev.point_estimate / _NANOSECONDS if estimates.std_dev else None,
        throughput=_rates(as_mapping(amounts.get("ElementsAndBytes")) or amounts, seconds),
    )


def _rates(amounts: dict[str, Any], seconds: float) -> list[Throughput]:
    """`amounts` are per iteration, such as {"Bytes": 1024}."""
    return [
        Throughput(amount / seconds, _RATES[kind.lower()])
        for kind, amount in amounts.items()
        if kind.lower() in _RATES and isinstance(amount, int | float) and 0 < amount < 1e300 and seconds > 0
    ]


def _per_iteration(totals: list[float], iterations: list[float], divisor: float) -> list[float]:
    """Criterion times batches; a sample is a batch's total over its iterations."""
    samples = (total / count / divisor for total, count in zip(totals, iterations, strict=False) if count > 0)
    return list(filter(isfinite, samples))


class _Sample(Struct):
    iters: list[float]
    times: list[float]


def _claim(files: list[Path]) -> list[Path]:
    """The files of each benchmark's baselines, and the changes between them."""
    known = Counter(path.parent for path in files if path.name in _PARTS)
    whole = {folder for folder, parts in known.items() if parts > 1}
    baselines = {folder.name for folder in whole} | {"change"}
    folders = whole | {folder for folder in known if folder.name in baselines}
    is_found = any(path.name == "estimates.json" and path.parent in whole for path in files)
    return [path for path in files if path.parent in folders] if is_found else []


def _read_folders(files: list[Path], reading: Reading) -> list[Run]:
    """Each saved baseline of each target/criterion is a run."""
    folders = list(dict.fromkeys(path.parent for path in files))
    folders = [each for each in folders if each.name != "change" or reading.disk.has(each / "benchmark.json")]
    roots: defaultdict[Path, dict[str, dict[Path, Measurement]]] = defaultdict(dict)
    damaged = set()
    for index, folder in enumerate(folders):
        reading.progress(index / len(folders))
        if found := _read_benchmark(folder, reading):
            reading.count()
            roots[found[0]].setdefault(folder.name, {})[folder.parent] = found[1]
        else:
            damaged.add(folder.parent)
    return [run for root, baselines in roots.items() for run in _baseline_runs(root, baselines, damaged)]


def _baseline_runs(
    root: Path, baselines: dict[str, dict[Path, Measurement]], damaged: set[Path]
) -> list[Run]:
    # Criterion copies `new` to the baseline that it saves. A damaged benchmark cannot tell such copies apart.
    figures = {
        name: {(place, result.value) for place, result in results.items() if place not in damaged}
        for name, results in baselines.items()
    }
    latest = _LATEST
    if figures.get(_LATEST):
        if figures.get(_DEFAULT_COPY) and figures[_DEFAULT_COPY] <= figures[_LATEST]:
            del baselines[_DEFAULT_COPY]
        copies = (name for name in baselines if name != _LATEST and figures[_LATEST] <= figures[name])
        if (latest := next(copies, _LATEST)) != _LATEST:
            del baselines[_LATEST]
    saved = {name: max(_modified(place / name) for place in results) for name, results in baselines.items()}
    order = sorted(by_age(baselines), key=lambda name: (name == latest, saved[name]))
    return [
        Run(name=name, source=str(root), format=TOOL, measurements=list(baselines[name].values()))
        for name in [order[place] for place in earlier_first(order)]
    ]


def _modified(folder: Path) -> float:
    try:
        return (folder / "estimates.json").stat().st_mtime
    except OSError:  # removed by a run that is under way
        return 0.0


def _part(path: Path, reading: Reading) -> Any:
    try:
        return reading.disk.json(path)
    except ReadError as error:
        reading.warn(str(path), str(error))
        return None


def _read_benchmark(folder: Path, reading: Reading) -> tuple[Path, Measurement] | None:
    """The target/criterion, or the opened folder if that lies inside it, and one baseline's result."""
    parts = [_part(folder / name, reading) for name in ("benchmark.json", "estimates.json")]
    if None in parts:
        return None
    benchmark = reading.record(parts[0], _Benchmark, str(folder / "benchmark.json"))
    estimates = reading.record(_current_keys(parts[1]), _Estimates, str(folder / "estimates.json"))
    if not (benchmark and estimates):
        return None
    result = _saved(benchmark, estimates)
    result.samples = _samples(folder / "sample.json", reading)
    result.outliers = _outliers(result.samples)
    opened = reading.path or folder
    depth = benchmark.directory_name.count("/") + 2
    return opened.joinpath(*folder.relative_to(opened).parts[:-depth]), result


def _samples(path: Path, reading: Reading) -> list[float]:
    content = _part(path, reading) if reading.disk.has(path) else None
    if isinstance(content, list):  # up to 0.3.2
        content = dict(zip(("iters", "times"), content, strict=False))
    sample = reading.record(content, _Sample, str(path)) if content is not None else None
    return _per_iteration(sample.times, sample.iters, _NANOSECONDS) if sample else []


def _outliers(samples: list[float]) -> dict[str, int]:
    """Counts by Tukey's fences, as the log does."""
    from statistics import quantiles

    if len(samples) < 4:
        return {}
    low, _, high = quantiles(samples, method="inclusive")
    spread = high - low
    distances = [("low", low - sample) if sample < low else ("high", sample - high) for sample in samples]
    labels = [
        f"{side} {'severe' if far > 3 * spread else 'mild'}" for side, far in distances if far > 1.5 * spread
    ]
    return dict(Counter(labels))


class _Exported(Struct, gc=False):
    criterion_benchmark_v1: _Benchmark
    criterion_estimates_v1: _Estimates


def _read_critcmp(content: dict[str, Any], reading: Reading) -> list[Run]:
    """`critcmp --export`: one baseline of a folder."""
    entries = [as_mapping(entry) for entry in as_mapping(content["benchmarks"]).values()]
    for entry in entries:
        entry[_ESTIMATES] = _current_keys(entry.get(_ESTIMATES))
    measurements = [
        _saved(entry.criterion_benchmark_v1, entry.criterion_estimates_v1)
        for entry in reading.records(entries, _Exported, "benchmark")
    ]
    return reading.single_run(TOOL, measurements, name=str(content.get("name") or ""))


class _Typical(Struct, gc=False):
    estimate: float
    lower_bound: float
    upper_bound: float
    unit: str = "ns"


class _Fractions(Struct, gc=False):
    """Their unit says %, and one that is not finite is null."""

    estimate: float | None
    lower_bound: float | None
    upper_bound: float | None


class _StatedChange(Struct, gc=False):
    mean: _Fractions
    change: str = ""


class _Amount(Struct, gc=False):
    per_iteration: float
    unit: str


class _Message(Struct, gc=False):
    id: str
    typical: _Typical
    unit: str = "ns"
    iteration_count: list[float] = []
    measured_values: list[float] = []
    throughput: list[_Amount] = []
    change: _StatedChange | None = None


def _read_messages(text: str, reading: Reading) -> list[Run]:
    """`cargo criterion --message-format=json`: one object per line."""
    sequence = RunSequence(reading, TOOL)
    for line, message in reading.json_lines(text, _Message, '"benchmark-complete"'):
        if message:
            sequence.add(_announced(message))
        else:
            sequence.notice(line)
    return sequence.runs


def _announced(message: _Message) -> Measurement:
    typical = message.typical
    unit, divisor = stored_unit(typical.unit)
    value = typical.estimate / divisor
    amounts = {amount.unit: amount.per_iteration for amount in message.throughput}
    family, parameters = split_name(message.id)
    return Measurement(
        name=message.id,
        family=family,
        parameters=parameters,
        unit=unit,
        better="lower",
        value=value,
        samples=_per_iteration(
            message.measured_values, message.iteration_count, stored_unit(message.unit)[1]
        ),
        sampling="process",
        interval=Interval(typical.lower_bound / divisor, typical.upper_bound / divisor),
        throughput=_rates(amounts, value) if unit == "s" else [],
        change=_change(message.change) if message.change else None,
    )


def _change(change: _StatedChange) -> Change:
    mean = change.mean
    return Change(
        mean.estimate, mean.lower_bound, mean.upper_bound, verdict=_MESSAGE_VERDICTS.get(change.change)
    )


FORMAT = Format(
    name=TOOL,
    whole=[Reader(holds('"benchmark-complete"', r'"reason": ?"benchmark-complete"'), _read_messages)],
    json=[Reader(listed_under("benchmarks", _ESTIMATES), _read_critcmp)],
    logs=[Reader(holds("time:", r"time:[ \t]*+\[ *+\d"), _read_log)],
    exports=[Reader(headed("group", "function", "iteration_count"), refuse(_PART))],
    claim=_claim,
    read_claimed=_read_folders,
    advice={
        **dict.fromkeys(['"point_estimate"', '"full_id"', '"sampling_mode"'], _PART),
        ": Warming up for ": "this Criterion.rs log is cut off before its first result",
    },
    magic=[
        ("time:   [", "s]"),
        ("time: [", "s]", " outliers among "),
        ("time: [", "s]", "(p = "),
        ("Benchmarking ", ": Warming up for "),
        ('"criterion_benchmark_v1"',),
        ('"reason":"benchmark-complete"',),
    ],
)
