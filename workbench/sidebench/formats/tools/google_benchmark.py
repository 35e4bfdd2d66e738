"""Google Benchmark: its JSON, CSV and console reports, whose repetitions and aggregates fold into one."""

import re
from functools import lru_cache
from itertools import pairwise, takewhile
from math import inf, isfinite, nan
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.logs import caption_of, runs_of_blocks, sampling_of
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, export, holds, lists
from sidebench.formats.values import (
    as_mapping,
    described,
    iso_date,
    lazy_regex,
    mean,
    stored_figure,
    stored_unit,
    to_number,
)
from sidebench.results.model import Direction, Measurement, Run, Sampling, Status, Throughput
from sidebench.results.names import split_name

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "Google Benchmark"

_CPU_TIME = "CPU time"
_DEBUG_WARNING = "Google Benchmark was built for debugging, which may affect the timings"
_SCALING_WARNING = "CPU frequency scaling was on, which makes timings noisy"
_RATES = {"bytes_per_second": "B/s", "items_per_second": "elem/s"}

_AGGREGATES = ("mean", "median", "stddev", "cv")
_FITS = ("_BigO", "_RMS")
_SHORTEST = 1e-11  # seconds; no processor finishes a loop's iteration in less
_HEADER = lazy_regex(r"Benchmark\s++Time(?:\((\w+)\))?\s++CPU\S{0,5}\s++Iterations(.*)")
_TIME = r"(\d[\d.]*+(?:e[-+]\d++)?|-?nan|inf)"
_ROW = lazy_regex(rf" {_TIME} ++([nuµm]?s) ++{_TIME} ++([nuµm]?s) ++(\d++)(?= |$)")
_UNITLESS_ROW = lazy_regex(rf" {_TIME}() ++{_TIME}() ++(\d++)(?= |$)")  # until 2016 the header had the unit
_PART_OF_ROW = lazy_regex(r" \d[\d.]*+ [nuµm]?s(?: |$)")
_UNTIMED = lazy_regex(r"_(?:cv|BigO|RMS) ")
_FAILURE = lazy_regex(r" (ERROR OCCURRED|SKIPPED): '")
_COUNTER = lazy_regex(r"(-?[\d.]++(?:e[-+]?\d++)?|-?nan|-?inf)([kKMGTPE]i?|[munpf])?(B/s|/s|s)?")
_MACHINE = lazy_regex(r"Run on \((\d+) X ([\d.]+) MHz")
_CACHE = lazy_regex(r"(L\d \w+) (\d+ KiB)")
_POWERS = {letter: power for power, letter in enumerate("fpnum kMGTPE", -5)} | {"K": 1}
_CSV_HEADS = ("name", "iterations", "real_time", "cpu_time")


class _Figures(Struct, gc=False):
    seconds: float
    others: dict[str, float]  # CPU time, in seconds, and counters
    iterations: float


class _Benchmark(Struct, gc=False):
    repetitions: list[_Figures] = []
    starts: list[int] = []  # the repetitions with which a further process began
    aggregates: dict[str, _Figures] = {}
    label: str = ""
    status: Status = "ok"
    message: str = ""


class _Report:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._benchmarks: dict[str, _Benchmark] = {}
        self._last = ""
        self._aggregated = ("", "")  # the benchmark and the iterations of the row above, if an aggregate

    def __contains__(self, name: str) -> bool:
        return name in self._benchmarks

    def split_aggregate(self, name: str, iterations: float) -> tuple[str, str]:
        """The benchmark and the aggregate of a row that states neither.

        A user's own statistic has any name, but follows the usual ones and repeats their count.
        """
        stem, _, suffix = name.rpartition("_")
        above, count = self._aggregated
        if suffix not in _AGGREGATES:
            follows = above and name.startswith(f"{above}_") and str(iterations) == count
            stem, suffix = (above, name[len(above) + 1 :]) if follows else ("", "")
        self._aggregated = (stem, str(iterations))
        return (stem, suffix) if stem else (name, "")

    def comes_again(self, name: str) -> bool:
        """One process prints a benchmark's repetitions together, and then its aggregates."""
        known = self._benchmarks.get(name)
        return known is not None and (name != self._last or bool(known.aggregates))

    def has_aggregate(self, name: str, aggregate: str) -> bool:
        return name in self._benchmarks and aggregate in self._benchmarks[name].aggregates

    def add(
        self, name: str, aggregate: str, figures: _Figures, label: str, *, is_first: bool = False
    ) -> None:
        """`is_first` says that the row is the first of its process's repetitions."""
        is_first = is_first or self.comes_again(name)
        benchmark = self._benchmark(name)
        benchmark.label = label or benchmark.label
        if aggregate:
            benchmark.aggregates[aggregate] = figures
            return
        if is_first and benchmark.repetitions:
            benchmark.starts.append(len(benchmark.repetitions))
        benchmark.repetitions.append(figures)

    def add_doubt(self, name: str, message: str) -> None:
        benchmark = self._benchmark(name)
        benchmark.message = benchmark.message or message

    def add_failure(self, name: str, status: Status, message: str) -> None:
        benchmark = self._benchmark(name)
        benchmark.status, benchmark.message = status, message or "no reason is given"

    def measurements(self) -> list[Measurement]:
        measurements = []
        above = ""
        for stated, stored in self._benchmarks.items():
            if "stddev" in stored.aggregates:
                above = f"{stated}_"
            elif above and stated.startswith(above) and stored.aggregates and not stored.repetitions:
                continue  # a user's own statistic, such as `trimmed_mean`
            for name, benchmark in _unfolded(stated, stored):
                figures = _measurements(name, benchmark)
                self._reading.count(len(figures) - 1)
                measurements += figures
        return measurements

    def _benchmark(self, name: str) -> _Benchmark:
        self._last = name
        if name not in self._benchmarks:
            self._reading.count()
            self._benchmarks[name] = _Benchmark()
        return self._benchmarks[name]


def _is_fit(name: str) -> bool:
    """Whether the row describes how a family scales, and holds no time."""
    return name.endswith(_FITS)


def _unfolded(name: str, benchmark: _Benchmark) -> list[tuple[str, _Benchmark]]:
    """True aggregates come as a set. Without one, a name just happens to end in `_mean` or `_median`."""
    aggregates = benchmark.aggregates
    if not aggregates or {"mean", "stddev"} <= aggregates.keys():
        return [(name, benchmark)]
    if len(benchmark.repetitions) > 1 and "mean" in aggregates:
        return [(name, benchmark)]  # cut off among its aggregates
    own = [(f"{name}_{suffix}", _Benchmark([figures])) for suffix, figures in aggregates.items()]
    benchmark.aggregates = {}
    return [(name, benchmark), *own] if benchmark.repetitions or benchmark.message else own


def _measurements(name: str, benchmark: _Benchmark) -> list[Measurement]:
    family, parameters = split_name(name)
    repetitions = benchmark.repetitions
    aggregates = {} if benchmark.starts else benchmark.aggregates  # they are one process's
    central = aggregates.get("mean") or (repetitions[0] if len(repetitions) == 1 else _mean(repetitions))
    spread = aggregates.get("stddev")
    is_repeated = len(repetitions) > 1
    sampling: Sampling = "process" if spread else "runs"
    invocations: tuple[int, ...] = ()
    if is_repeated:
        bounds = pairwise([0, *benchmark.starts, len(repetitions)])
        sampling, invocations = sampling_of([end - start for start, end in bounds])
    count = int(central.iterations) if spread and not repetitions and 1 < central.iterations < inf else None
    headline = Measurement(
        name=name,
        family=family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=central.seconds,
        status="ok" if isfinite(central.seconds) else benchmark.status,
        had_errors=isfinite(central.seconds) and benchmark.status == "failed",
        message=benchmark.message
        or ("the loop was probably optimised away" if central.seconds < _SHORTEST else ""),
        samples=[figures.seconds for figures in repetitions] if is_repeated else [],
        sampling=sampling,
        invocations=invocations,
        count=count,
        deviation=spread.seconds if spread else None,
        throughput=[
            Throughput(central.others[key], unit) for key, unit in _RATES.items() if key in central.others
        ],
        details={"Label": benchmark.label} if benchmark.label else {},
    )
    measurements = [headline]
    for metric, value in central.others.items():
        if metric in _RATES:
            continue
        better: Direction | None = "lower" if metric == _CPU_TIME else None
        samples = _column(repetitions, metric) if is_repeated else []
        measurements.append(
            Measurement(
                name=name,
                family=family,
                parameters=parameters,
                metric=metric,
                unit="s" if better else "",
                better=better,
                value=value,
                samples=samples,
                sampling=sampling,
                invocations=invocations if len(samples) == len(repetitions) else (),
                count=count,
                deviation=spread.others.get(metric) if spread else None,
            )
        )
    return measurements


def _column(repetitions: list[_Figures], metric: str) -> list[float]:
    return [figures.others[metric] for figures in repetitions if metric in figures.others]


def _mean(repetitions: list[_Figures]) -> _Figures:
    metrics = repetitions[0].others if repetitions else {}
    others = {metric: mean(_column(repetitions, metric)) for metric in metrics}
    return _Figures(mean([figures.seconds for figures in repetitions]), others, nan)


class _Row(Struct, gc=False):
    name: str
    run_name: str = ""
    run_type: str = ""
    aggregate_name: str = ""
    repetition_index: Any = None
    iterations: float = nan
    real_time: float | None = None
    cpu_time: float | None = None
    time_unit: str = "ns"
    label: str = ""
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""


_BOOKKEEPING = {"family_index", "per_family_instance_index", "repetitions", "threads"}
_NOT_COUNTERS = {*_Row.__struct_fields__, *_BOOKKEEPING, "aggregate_unit"}
_CONTEXT = {"host_name": "Host", "num_cpus": "Logical cores", "mhz_per_cpu": "Clock (MHz)"}


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    report = _Report(reading)
    for row, stated in reading.paired_records(content["benchmarks"], _Row, "benchmark"):
        if row.error_occurred:
            report.add_failure(row.name, "failed", row.error_message)
        elif row.skipped:
            report.add_failure(row.name, "skipped", row.skip_message)
        elif not _is_fit(row.name) or row.run_type == "iteration":
            _add_record(report, row, stated, reading)
    context = as_mapping(content.get("context"))
    doubts = {
        _DEBUG_WARNING: context.get("library_build_type") == "debug",
        _SCALING_WARNING: context.get("cpu_scaling_enabled") is True,
    }
    return reading.single_run(
        TOOL,
        report.measurements(),
        date=iso_date(context.get("date")),
        warnings=[warning for warning, applies in doubts.items() if applies],
        system=_system(context),
    )


def _add_record(report: _Report, row: _Row, stated: dict[str, Any], reading: Reading) -> None:
    unit, divisor = stored_unit(row.time_unit)
    if row.real_time is None or unit != "s":
        reading.warn(f"benchmark {quoted(row.name)}", "skipped as damaged: it has no time in a known unit")
        return
    if row.run_type == "iteration":
        name, aggregate = row.name, ""
    elif row.run_name and row.aggregate_name:
        name, aggregate = row.run_name, row.aggregate_name
    else:
        name, aggregate = report.split_aggregate(row.name, row.iterations)
    others = {} if row.cpu_time is None else {_CPU_TIME: row.cpu_time / divisor}
    if not stated.keys() <= _NOT_COUNTERS:
        others |= {key: float(value) for key, value in stated.items() if _is_counter(key, value)}
    figures = _Figures(row.real_time / divisor, others, row.iterations)
    report.add(name, aggregate, figures, row.label, is_first=row.repetition_index == 0)


def _is_counter(key: str, value: object) -> bool:
    return key not in _NOT_COUNTERS and (type(value) is float or (type(value) is int and abs(value) < 1e300))


def _system(context: dict[str, Any]) -> dict[str, str]:
    fields = {_CONTEXT.get(key, key): value for key, value in context.items()}
    for key in ("date", "json_schema_version"):
        fields.pop(key, None)
    caches = context.get("caches")
    for cache in map(as_mapping, caches if isinstance(caches, list) else []):
        if type(size := cache.get("size")) is int:
            fields[f"L{cache.get('level')} {cache.get('type')} cache"] = f"{size // 1024} KiB"
    return described(fields)


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    heads = set(map(str.casefold, sheet.heads))
    worded = {"name", "time_unit", "label", "error_occurred", "error_message"}
    fields = {*_NOT_COUNTERS, *_RATES}
    rows = []
    # A failure's row ends before the counters.
    for _, record in sheet.records(heads - worded, least=min(len(heads), 10)):
        row = {head.casefold() if head.casefold() in fields else head: cell for head, cell in record.items()}
        if "real_time" not in row and str(row.get("error_occurred")).lower() == "false":
            row |= {"skipped": True, "skip_message": row.get("error_message", "")}
        rows.append(row)
    return _read_json({"benchmarks": rows}, reading)


def _read_console(text: str, reading: Reading) -> list[Run]:
    log = _Log(reading)
    if not _HEADER.search(text):
        log.take(0, "Benchmark Time CPU Iterations")  # the rows were copied alone
    for number, line in reading.lines(text):
        log.take(number, line.replace("\t", " "))
    log.close_table()
    for block in () if log.is_captioned else log.blocks:
        block.name = ""
    return runs_of_blocks(log.blocks, reading.name)


class _Log:
    def __init__(self, reading: Reading) -> None:
        self.blocks: list[Run] = []  # the finished tables, named by their captions
        self.is_captioned = False  # whether rows came again with no header above them
        self._prose: list[str] = []  # since the last row
        self._caption = ""
        self._last_row = 0
        self._reading = reading
        self._context = Run(name="", measurements=[])  # what has been said since the last table
        self._report: _Report | None = None
        self._table_context = self._context
        self._heads = ""  # of tabular counters
        self._unit = ""

    def take(self, number: int, line: str) -> None:
        if header := _HEADER.match(line):
            self._open_table(header)
        elif self._report and (row := (_UNITLESS_ROW if self._unit else _ROW).search(line)):
            self._add(line, row, number)
        elif self._report and (failure := _FAILURE.search(line)):
            message = line[failure.end() :].removesuffix("'")
            name = line[: failure.start()].strip()
            status: Status = "skipped" if failure[1] == "SKIPPED" else "failed"
            self._report_for(name, "", number).add_failure(name, status, message)
        elif _UNTIMED.search(line):
            self._last_row = number
        elif self._report and _PART_OF_ROW.search(line):
            self._reading.skip_row(number, line)
        else:
            self._take_context(line)

    def close_table(self) -> None:
        if self._report:
            block = self._table_context
            block.name, block.format, block.measurements = self._caption, TOOL, self._report.measurements()
            self.blocks.append(block)

    def _open_table(self, header: re.Match[str]) -> None:
        heads = header[2].replace(" UserCounters...", "").rstrip()
        # With tabular counters, the header comes again whenever they change.
        if self._report is None or self._context.system or not (heads or self._heads):
            self._start_report()
        self._heads, self._unit = heads, header[1] or ""

    def _start_report(self) -> _Report:
        self.close_table()
        self._report, self._caption = _Report(self._reading), ""
        self._table_context, self._context = self._context, Run(name="", measurements=[])
        return self._report

    def _report_for(self, name: str, aggregate: str, number: int) -> _Report:
        """The table that a row belongs to: a new one if its benchmark has come round again."""
        report = self._report or self._start_report()
        # What a benchmark prints comes before all its rows, so text between two of them is a caption.
        is_apart = number > self._last_row + 1 and bool(self._prose)
        is_repeat = report.comes_again(name) or (is_apart and name in report)
        if report.has_aggregate(name, aggregate) or (is_repeat and not aggregate):
            report, self.is_captioned = self._start_report(), True
        self._caption = self._caption or caption_of([line for line in self._prose if line.strip("`~")])
        self._prose, self._last_row = [], number
        return report

    def _take_context(self, line: str) -> None:
        context = self._context
        if machine := _MACHINE.match(line):
            context.system |= {"Logical cores": machine[1], "Clock (MHz)": machine[2]}
        elif cache := _CACHE.match(line):
            context.system[f"{cache[1]} cache"] = cache[2]
        elif line.startswith("***WARNING*** Library was built as DEBUG"):
            context.warnings = [*context.warnings[:1], _DEBUG_WARNING]
        elif line.startswith("***WARNING*** CPU scaling"):
            context.warnings = [*context.warnings[:1], _SCALING_WARNING]
        elif line[0].isdigit() and ":" in line:
            context.date = iso_date(line) or context.date
        elif line.strip("-") and not line.startswith(("Running ", "CPU Caches:", "Load Average:")):
            self._prose = [*self._prose[-20:], "```" if line.startswith("```") else line]

    def _add(self, line: str, row: re.Match[str], number: int) -> None:
        name = line[: row.start()].strip()
        real, cpu = to_number(row[1]), to_number(row[3])
        if real is None or cpu is None:
            self._reading.warn(number, f"skipped the damaged row {quoted(line)}")
        elif self._report and not _is_fit(name):
            words = line[row.end() :].split()
            counters, label = _tabular_counters(words, self._heads) if self._heads else _named_counters(words)
            others = {_CPU_TIME: stored_figure(cpu, row[4] or self._unit)[0]} | counters
            figures = _Figures(stored_figure(real, row[2] or self._unit)[0], others, float(row[5]))
            benchmark, aggregate = self._report.split_aggregate(name, figures.iterations)
            report = self._report_for(benchmark, aggregate, number)
            report.add(benchmark, aggregate, figures, label)
            if real < 0.01 and aggregate in ("", "mean") and row[2] not in ("", "ns"):
                doubt = f"the console rounds this to {row[1]} {row[2]}; the JSON has it whole"
                report.add_doubt(benchmark, doubt)


def _named_counters(words: list[str]) -> tuple[dict[str, float], str]:
    """The `name=figure` pairs after the iterations, and the label after those. A name may hold spaces."""
    counters: dict[str, float] = {}
    start = 0
    for index, word in enumerate(words[:1000]):
        last, equals, figure = word.rpartition("=")
        if equals:
            key = " ".join([*words[start:index], last])
            if (value := _counter(key, figure)) is None:
                break
            counters[key], start = value, index + 1
    return counters, " ".join(words[start:])


def _tabular_counters(words: list[str], heads: str) -> tuple[dict[str, float], str]:
    figures = len(list(takewhile(_COUNTER.fullmatch, words)))
    for names in (heads.split(), _column_names(heads)):
        if len(names) <= figures:
            values = {name: _counter(name, word) for name, word in zip(names, words, strict=False)}
            counters = {name: value for name, value in values.items() if value is not None}
            return counters, " ".join(words[len(names) :])
    return {}, " ".join(words)  # nothing says which figure is whose


@lru_cache(maxsize=8)
def _column_names(heads: str) -> list[str]:
    """Each name is padded on the left to eleven characters, so a narrower piece is part of a longer name."""
    names: list[str] = []
    for piece in re.findall(r" ++\S++", heads):
        if names and len(names[-1]) < 11 and not piece.startswith("  "):
            names[-1] += piece
        elif len(names) > 1 and len(names[-1]) < 11:
            names[-2:] = [names[-2] + names[-1], piece]
        else:
            names.append(piece)
    if len(names) > 1 and len(names[-1]) < 11:
        names[-2:] = [names[-2] + names[-1]]
    return list(map(str.strip, names))


def _counter(key: str, figure: str) -> float | None:
    found = _COUNTER.fullmatch(figure)
    if not found or (value := to_number(found[1])) is None:
        return None
    prefix = found[2] or " "
    # Bytes are scaled by 1024, though the i of Gi is only printed from 1.8.3 on.
    base = 1024.0 if prefix.endswith("i") or key == "bytes_per_second" else 1000.0
    return value * base ** _POWERS[prefix[0]]


def _is_json(content: object) -> bool:
    top = as_mapping(content)
    return lists(top.get("benchmarks"), "real_time", "run_type") or {"context", "benchmarks"} <= top.keys()


FORMAT = Format(
    name=TOOL,
    json=[Reader(_is_json, _read_json)],
    logs=[
        Reader(holds("Iterations", r"Benchmark\s++Time\S{0,5}\s++CPU\S{0,5}\s++Iterations"), _read_console)
    ],
    excerpts=[Reader(holds("s ", r"s(?<=\d [nuµm]s) ++\d[\d.]*+ [nuµm]s ++\d++(?: |\n|\Z)"), _read_console)],
    exports=[export(_CSV_HEADS, _read_csv)],
    advice={
        "Time Old": "this is the summary of Google Benchmark's compare.py; open the two reports themselves"
    },
    magic=[('"context"', '"num_cpus"', '"benchmarks"'), ("Benchmark  ", "  Time  ", " CPU ", " Iterations")],
)
