"""BenchmarkDotNet: its JSON, Markdown and CSV reports, and the table that it prints."""

import re
from collections import defaultdict
from collections.abc import Sequence
from html import unescape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.gathering import folder_name, merged, rows_of
from sidebench.formats.logs import bar_cells, caption_of, runs_of_blocks
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, export
from sidebench.formats.values import as_mapping, described, impersonal, lazy_regex, name_of, stored_figure
from sidebench.results.errors import ReadError
from sidebench.results.model import Interval, Measurement, Run

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "BenchmarkDotNet"

_LEVEL = 0.999
_HEADER = lazy_regex(r"(?m)(?:^|\|) *+Method *+\|(?:[^|\n]*+\|){0,50}? *+Mean(?: \[\w+\])? *+(?:\|[^\n]*+|$)")
_FIGURE = lazy_regex(r"(\d[\d.,' ]*?) ?([nuµμm]?s|[mhd]|[KMGT]?B)?")
_COLUMNS = ["Mean", "Error", "StdDev", "Allocated"]
_BYTES = {"B": 1, "KB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
_GENERATED = lazy_regex(r"Job-[A-Z]{6}")
_JOB_SETTING = lazy_regex(
    "Job|Runtime|Toolchain|Jit|Platform|Server|Concurrent|Force|RetainVm|CpuGroups|NoAffinitize|HeapCount"
    "|HeapAffinitizeMask|AllowVeryLargeObjects|Affinity|EnvironmentVariables|LargeAddressAware|PowerPlanMode"
    "|Arguments|BuildConfiguration|Clock|EngineFactory|NuGetReferences|IsMutator|AnalyzeLaunchVariance"
    "|EvaluateOverhead|Max(?:Absolute|Relative)Error|MinInvokeCount|(?:Min)?IterationTime|OutlierMode"
    "|RemoveOutliers|(?:Invocation|Launch|Target|Warmup)Count|(?:(?:Min|Max)(?:Warmup)?)?IterationCount"
    "|MemoryRandomization|RunStrategy|UnrollFactor"
)
_REPORT = lazy_regex(r"(.+)-(report.*|measurements\.csv|asm\..*)")
_PREFERRED = (
    "report-full.json",
    "report-full-compressed.json",
    "report.json",
    "report-brief.json",
    "report-brief-compressed.json",
    "report.csv",
    "report-github.md",
)
_ARTIFACTS = "BenchmarkDotNet.Artifacts"


class _Bounds(Struct, rename="pascal", gc=False):
    lower: float | str | None = None  # empty with too few samples
    upper: float | str | None = None


class _Statistics(Struct, rename="pascal", gc=False):
    mean: float
    n: int | None = None
    standard_deviation: float | None = None
    original_values: list[float] = []
    confidence_interval: _Bounds | None = None


class _Stored(Struct, rename="pascal", gc=False):
    method: str
    type: str = ""
    method_title: str = ""
    parameters: str = ""
    display_info: str = ""
    statistics: _Statistics | None = None  # null if it failed
    memory: Any = None


class _Case(Struct, gc=False):
    """One method under one job, with times in seconds."""

    family: str
    parameters: dict[str, str]
    job: dict[str, str]
    mean: float | None
    deviation: float | None = None
    bounds: tuple[float, float] | None = None
    allocated: float | None = None
    samples: list[float] = []
    count: int | None = None


def _run(cases: list[_Case], system: dict[str, str], reading: Reading) -> Run:
    """Several jobs are a parameter, so that two reports meet job by job."""
    keys = dict.fromkeys(key for case in cases for key in case.job)
    varying = [key for key in keys if len({case.job.get(key) for case in cases}) > 1]
    is_runtime = "Runtime" in varying and _job_count(cases, ["Runtime"]) == _job_count(cases, varying)
    measurements = []
    for case in cases:
        parameters = case.parameters
        if is_runtime:
            parameters = parameters | {"runtime": case.job.get("Runtime", "default")}
        elif varying:
            parameters = parameters | {"job": _job_name(case.job, varying)}
        measurements += reading.counted(_measurements(case, parameters))
    methods = {case.family for case in cases}
    are_rivals = len({method.rpartition(".")[0] for method in methods}) == 1 and len(methods) <= 12
    return Run(name=reading.name, format=TOOL, system=system, rivals=are_rivals, measurements=measurements)


def _job_count(cases: list[_Case], keys: list[str]) -> int:
    return len({tuple(map(case.job.get, keys)) for case in cases})


def _job_name(job: dict[str, str], varying: list[str]) -> str:
    """A name such as Job-RIPEJG is generated, and changes from one report to the next."""
    name = job.get("Job", "")
    if "Job" in varying and not _GENERATED.fullmatch(name):
        return name
    settings = [
        f"{key}={job[key]}" for key in varying if key != "Job" and job.get(key, "Default") != "Default"
    ]
    return impersonal(", ".join(settings)) or ("default" if len(varying) > 1 else name)


def _measurements(case: _Case, parameters: dict[str, str]) -> list[Measurement]:
    name = name_of(case.family, parameters)
    time = Measurement(
        name=name,
        family=case.family,
        parameters=parameters,
        unit="s",
        better="lower",
        value=case.mean,
        samples=case.samples,
        sampling="process",
        count=case.count,
        deviation=case.deviation or None,
        interval=Interval(*case.bounds, _LEVEL) if case.bounds else None,
    )
    if case.allocated is None or case.mean is None:
        return [time]
    memory = Measurement(
        name=name,
        family=case.family,
        parameters=parameters,
        metric="allocated",
        unit="B",
        better="lower",
        value=case.allocated,
    )
    return [time, memory]


def _family(owner: str, method: str) -> str:
    title = method[1:-1] if len(method) > 2 and method[0] == method[-1] == "'" else method
    return f"{owner}.{title}" if owner else title or "unnamed"


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    cases = [_stored_case(stored) for stored in reading.records(content["Benchmarks"], _Stored, "benchmark")]
    host = as_mapping(content["HostEnvironmentInfo"])
    fields = {
        "Processor": "ProcessorName",
        "Logical cores": "LogicalCoreCount",
        "OS": "OsVersion",
        "Architecture": "Architecture",
        "Runtime": "RuntimeVersion",
        TOOL: "BenchmarkDotNetVersion",
    }
    system = described({label: host.get(key) for label, key in fields.items()})
    return [_run(cases, system, reading)] if cases else []


def _stored_case(stored: _Stored) -> _Case:
    pairs = (pair.partition("=") for pair in re.split(r"&(?=\w+=)", stored.parameters) if pair)
    # Type.Method: JOB(settings) [parameters]
    shown = stored.display_info.partition(f"{stored.method_title or stored.method}: ")[2]
    job, _, settings = (shown.partition(" [")[0] if stored.parameters else shown).partition("(")
    stated = (pair.partition("=") for pair in re.split(r", (?=\w+=)", settings.removesuffix(")")) if pair)
    case = _Case(
        _family(stored.type, stored.method_title or stored.method),
        {key: impersonal(value) for key, _, value in pairs if value != "?"},
        {"Job": job} | {key: value for key, _, value in stated},
        None,
    )
    if statistics := stored.statistics:
        case.mean, case.deviation = statistics.mean / 1e9, (statistics.standard_deviation or 0) / 1e9
        case.samples, case.count = [value / 1e9 for value in statistics.original_values], statistics.n
        bounds = statistics.confidence_interval or _Bounds()
        if isinstance(bounds.lower, float) and isinstance(bounds.upper, float):
            case.bounds = bounds.lower / 1e9, bounds.upper / 1e9
        allocated = as_mapping(stored.memory).get("BytesAllocatedPerOperation")
        if isinstance(allocated, int | float) and 0 <= allocated < 1e300:
            case.allocated = float(allocated)
    return case


def _table_cases(
    heads: list[str], rows: Sequence[tuple[int, list[str]]], owner: str, reading: Reading
) -> list[_Case]:
    from sidebench.formats.delimited import find_decimal_mark, parse_number

    names = [head.partition(" [")[0] for head in heads]
    places = {name: names.index(name) for name in _COLUMNS if name in names}
    found = [{name: _FIGURE.fullmatch(cells[place]) for name, place in places.items()} for _, cells in rows]
    # The numbers are in the machine's culture.
    mark = find_decimal_mark((cell[1] for row in found for cell in row.values() if cell), "|") or "."

    def figure(name: str, cell: re.Match[str] | None) -> float | None:
        if not cell or (number := parse_number(cell[1], mark)) is None:
            return None
        unit = cell[2] or heads[places[name]].partition(" [")[2].rstrip("]")
        if name == "Allocated":
            return number * _BYTES[unit] if unit in _BYTES else None
        seconds, stored = stored_figure(number, "min" if unit == "m" else unit)
        return seconds if stored == "s" else None

    # The JSON has neither, so they count only where nothing else tells rows apart.
    spare = {"Namespace", "Categories"}
    keys = [place for place in range(places["Mean"]) if heads[place] not in spare]
    if len({tuple(cells[place] for place in keys) for _, cells in rows}) < len(rows):
        spare = set()
    cases = []
    for (line, cells), row in zip(rows, found, strict=True):
        figures = {name: figure(name, cell) for name, cell in row.items()}
        mean, error = figures["Mean"], figures.get("Error")
        if mean is None and cells[places["Mean"]] != "NA":
            reading.warn(line, f"skipped {quoted(cells[names.index('Method')])}: its mean is not a time")
            continue
        fields = dict(zip(heads[: places["Mean"]], cells, strict=False))
        is_typed = "Type" in heads[: heads.index("Method")]  # a later Type is a parameter
        family = _family(fields.pop("Type", owner) if is_typed else owner, fields.pop("Method", ""))
        own = {key: value for key, value in fields.items() if key not in spare and value not in ("?", "")}
        job = {key: value for key, value in own.items() if _JOB_SETTING.fullmatch(key)}
        parameters = {key: impersonal(value) for key, value in own.items() if key not in job}
        bounds = (mean - error, mean + error) if mean and error else None
        allocates_nothing = "Allocated" in places and cells[places["Allocated"]] == "-"
        allocated = 0.0 if allocates_nothing else figures.get("Allocated")
        cases.append(_Case(family, parameters, job, mean, figures.get("StdDev"), bounds, allocated))
    return cases


def _class_of(reading: Reading) -> str:
    """Tables do not name their class, but BenchmarkDotNet names their file after it."""
    if not reading.path or not (report := _REPORT.fullmatch(reading.path.name)):
        return ""
    is_its_own = "." in report[1] or reading.path.absolute().parent.name == "results"
    return report[1].rpartition(".")[2] if is_its_own else ""


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    titles = [head.partition(" [")[0] for head in sheet.heads]
    if not {"Method", "Mean"} <= set(titles) or titles.index("Mean") < titles.index("Method"):
        raise ReadError("this BenchmarkDotNet table needs its heads Method and Mean, in that order")
    cases = _table_cases(sheet.heads, sheet.body(), _class_of(reading), reading)
    return [_run(cases, {}, reading)] if cases else []


class _Table(Struct, gc=False):
    heads: list[str]
    owner: str
    caption: str
    system: dict[str, str]
    rows: list[tuple[int, list[str]]] = []


def _read_markdown(text: str, reading: Reading) -> list[Run]:
    blocks = []
    for table in _tables(text, reading):
        cases = _table_cases(table.heads, table.rows, table.owner, reading)
        blocks.append(_run(cases, table.system, reading))
        blocks[-1].name = table.caption
    return runs_of_blocks(blocks, reading.name, one_system=True)


def _tables(text: str, reading: Reading) -> list[_Table]:
    tables: list[_Table] = []
    table = None
    owner, caption, above = _class_of(reading), "", ""
    system: dict[str, str] = {}
    for number, line in reading.lines(text):
        if "|" in line:
            cells = [unescape(cell[:1000].removeprefix("**").removesuffix("**")) for cell in bar_cells(line)]
            if "Method" in cells and _HEADER.search(line.replace("**", "")):
                tables.append(table := _Table(cells, owner, caption, system))
                system = {}
            elif table and line.strip("|:- "):
                if len(cells) == len(table.heads) and (line.endswith("|") or not line.startswith("|")):
                    table.rows.append((number, cells))
                else:
                    reading.skip_row(number, line)
            continue
        table = None
        if header := re.match(r"BenchmarkDotNet[ =]v?(\S+), (?:OS=)?(.*)", line):
            system = {"OS": header[2], TOOL: header[1]}
        elif above.startswith(TOOL) and system:
            system["Processor"] = line.removeprefix("Processor=").partition(",")[0]
        elif started := re.match(r"// Benchmark: (\w+)\.", line):
            owner = started[1]
        elif len(line) < 100 and re.match(r"#+ |\*\*|[\w .,()-]+:$|\w+$", line):
            caption = caption_of([line])
        above = line
    return tables


def _is_table(text: str) -> bool:
    """People's own tables have a Method and a Mean too, but not with the tool's other columns."""
    if not ("Mean" in text and "Method" in text and (header := _HEADER.search(text))):
        return False
    return TOOL in text or len(re.findall("Error|StdDev|Gen ?0|Allocated|Ratio", header[0])) > 1


def _other_forms(files: list[Path]) -> list[Path]:
    """Each class has several reports, of which the fullest is read; and the log repeats them all."""
    reports: dict[tuple[Path, str], dict[str, Path]] = defaultdict(dict)
    for path in files:
        if "-" in path.name and (report := _REPORT.fullmatch(path.name)):
            reports[path.parent, report[1]][report[2]] = path
    spare = []
    for forms in reports.values():
        if best := next((form for form in _PREFERRED if form in forms), None):
            is_ours = (best != "report.csv" and best != "report.json") or "report-github.md" in forms
            spare += [path for form, path in forms.items() if form != best and is_ours]
    homes = {
        folder.parent
        for folder, _ in reports
        if folder.name == "results" and folder.absolute().parent.name == _ARTIFACTS
    }
    return spare + [
        path
        for path in files
        if (path.suffix == ".log" and path.parent in homes) or path.name == "BuildPlots.R"
    ]


def _by_folder(runs: list[Run], folder: Path) -> list[Run]:
    """The classes in one folder are one run."""
    groups: list[tuple[Path | None, set[object], list[Run]]] = []
    for run in runs:
        path, rows = Path(run.source), rows_of(run)
        home = path.parent if _REPORT.fullmatch(path.name) else None
        if groups and home and groups[-1][0] == home and groups[-1][1].isdisjoint(rows):
            groups[-1][1].update(rows)
            groups[-1][2].append(run)
        else:
            groups.append((home, set(rows), [run]))
    homes = [home for home, _, _ in groups]
    result = []
    for home, _, parts in groups:
        if not home or homes.count(home) > 1:
            result += parts
            continue
        named = (folder_name(each) for each in [home, *home.absolute().parents])
        run = merged(parts, next((name for name in named if name not in ("results", _ARTIFACTS)), "") or TOOL)
        run.rivals &= len(parts) == 1
        result.append(run)
    return result


FORMAT = Format(
    name=TOOL,
    json=[Reader(lambda top: {"HostEnvironmentInfo", "Benchmarks"} <= as_mapping(top).keys(), _read_json)],
    logs=[Reader(_is_table, _read_markdown)],
    exports=[export(["method", "job", "unrollfactor"], _read_csv)],
    claim=_other_forms,
    gather=_by_folder,
    magic=[
        ('"HostEnvironmentInfo"', '"BenchmarkDotNetVersion"'),
        ("BenchmarkDotNet", "[Host]", " Method ", " Mean ", " StdDev "),
        ("Method", "Job", "AnalyzeLaunchVariance"),
    ],
)
