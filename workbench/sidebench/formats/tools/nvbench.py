"""NVBench: its JSON in both layouts, its CSV and its Markdown."""

import re
from collections import Counter
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.gathering import one_form_each
from sidebench.formats.logs import bar_cells, numbered
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, export, holds, lists
from sidebench.formats.values import as_mapping, impersonal, lazy_regex, name_of, stored_figure, to_number
from sidebench.results.errors import ReadError
from sidebench.results.model import Measurement, Run, Throughput
from sidebench.results.units import parse_unit

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "NVBench"

# What each figure is called: its tags, its name before 2022, and its head in tables.
_NAMES = {
    "gpu": ("nv/cold/time/gpu/mean", "Average GPU Time (Cold)", "GPU Time"),
    "cpu": ("nv/cold/time/cpu/mean", "nv/cpu_only/time/cpu/mean", "Average CPU Time (Cold)", "CPU Time"),
    "batch": ("nv/batch/time/gpu/mean", "Average GPU Time (Batch)", "Batch GPU"),
    "gpu noise": ("nv/cold/time/gpu/stdev/relative", "GPU Relative Standard Deviation (Cold)"),
    "cpu noise": (
        "nv/cold/time/cpu/stdev/relative",
        "nv/cpu_only/time/cpu/stdev/relative",
        "CPU Relative Standard Deviation (Cold)",
    ),
    "count": ("nv/cold/sample_size", "nv/cpu_only/sample_size", "Number of Samples (Cold)", "Samples"),
    "elem/s": ("nv/cold/bw/item_rate", "nv/cpu_only/bw/item_rate", "Element Throughput", "Elem/s"),
    "B/s": ("nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput", "GlobalMem BW"),
}
_FIGURES = {name.casefold(): figure for figure, names in _NAMES.items() for name in names}
_TIMES = {"gpu": "GPU time", "cpu": "CPU time", "batch": "batch GPU time"}  # the first there is the headline
_CSV_HEADS = ("benchmark", "device", "device name", "skipped")
_HEADER = lazy_regex(r"\| *+Samples *+\| *+(?:[CG]PU Time|Batch GPU)")
_CELL = lazy_regex(r"(\d[\d.]*+(?:e[-+]?\d++)?) ?(\S*)")
_STARTED = lazy_regex(r"Run: ++(?:\[\d+/\d+\] )?(.+) \[(?:Device=(\d+) ?)?(.*)\]")


class _State(Struct, gc=False):
    benchmark: str
    device: tuple[str, str]  # its number and its name
    axes: dict[str, str]
    figures: dict[str, float]
    skip: str | None = None  # why, if it was skipped


class _Stored(Struct, gc=False):
    device: int | None = None
    axis_values: Any = None
    summaries: Any = None
    is_skipped: bool = False
    skip_reason: str = ""


def _runs(reports: list[list[_State]], reading: Reading) -> list[Run]:
    """Several devices in one report are a parameter, so that two reports meet device by device."""
    runs: list[Run] = []
    for states in filter(None, reports):
        devices = list(dict.fromkeys(state.device for state in states if any(state.device)))
        uses = Counter(name for _, name in devices)
        labels = {
            (number, name): name if uses[name] == 1 and name else f"{name} [{number}]".strip()
            for number, name in devices
        }
        measurements = []
        for state in states:
            device = {"device": labels[state.device]} if len(devices) > 1 and state.device in labels else {}
            measurements += reading.counted(_measurements(state, state.axes | device))
        system = {"Graphics": ", ".join(filter(None, uses))} if any(uses) else {}
        runs += reading.single_run(TOOL, measurements, numbered(reading.name, len(runs)), system=system)
    return runs


def _measurements(state: _State, parameters: dict[str, str]) -> list[Measurement]:
    figures, name = state.figures, name_of(state.benchmark, parameters)
    times = [time for time in _TIMES if time in figures] if state.skip is None else []
    if not times:
        is_skipped = state.skip is not None and not state.skip.startswith("Unexpected error")
        return [
            Measurement(
                name=name,
                family=state.benchmark,
                parameters=parameters,
                unit="s",
                better="lower",
                value=None,
                status="skipped" if is_skipped else "failed",
                message=impersonal(state.skip or ""),
            )
        ]
    count = int(figures["count"]) if 0 < figures.get("count", 0) < 1e15 else None
    return [
        Measurement(
            name=name,
            family=state.benchmark,
            parameters=parameters,
            metric=_TIMES[time] if place else None,
            unit="s",
            better="lower",
            value=figures[time],
            sampling="process",
            count=None if time == "batch" else count,
            deviation=figures.get(f"{time} noise", 0) * figures[time] or None,
            throughput=[
                Throughput(figures[unit], unit) for unit in ("elem/s", "B/s") if unit in figures and not place
            ],
        )
        for place, time in enumerate(times)
    ]


def _axis_value(stated: object) -> str:
    """`2^6 = 64` and `2^6` are 64, and 0.10000000000000001 is 0.1, whichever form they come from."""
    text = str(stated).rpartition(" = ")[2]
    if text.startswith("2^") and re.fullmatch(r"2\^\d\d?", text):
        return str(2 ** int(text[2:]))
    return f"{number:.5g}" if "." in text and (number := to_number(text)) is not None else text


def _keyed(items: object, key: str) -> dict[Any, Any]:
    """Before 2022 these were objects by name; now they are lists."""
    if not isinstance(items, list):
        return as_mapping(items)
    return {name: item for item in items if isinstance(item, dict) and isinstance(name := item.get(key), str)}


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    listed = content["devices"] if isinstance(content["devices"], list) else []
    devices = {str(device.get("id")): str(device.get("name", "")) for device in map(as_mapping, listed)}
    states = []
    for benchmark in map(as_mapping, content["benchmarks"]):
        name, stored = str(benchmark.get("name") or "unnamed"), benchmark.get("states") or []
        items = list(stored.values()) if isinstance(stored, dict) else stored
        for state in reading.records(items, _Stored, f"{quoted(name)} state"):
            axes = _keyed(state.axis_values, "name")
            values = {key: _axis_value(as_mapping(axis).get("value")) for key, axis in axes.items()}
            number = "" if state.device is None else str(state.device)
            skip = state.skip_reason if state.is_skipped else None
            states.append(_State(name, (number, devices.get(number, "")), values, _summaries(state), skip))
    return _runs([states], reading)


def _summaries(state: _Stored) -> dict[str, float]:
    figures = {}
    for tag, summary in _keyed(state.summaries, "tag").items():
        if (figure := _FIGURES.get(tag.casefold())) and isinstance(summary, dict):
            value = as_mapping(_keyed(summary.get("data", summary), "name").get("value")).get("value")
            if (number := to_number(str(value))) is not None:
                figures[figure] = number
    return figures


def _columns(heads: list[str]) -> dict[str, int]:
    """Where each figure is. Samples and Noise occur twice, and belong to the time beside them."""
    columns: dict[str, int] = {}
    titles = [re.split(" [(（]", head.casefold())[0] for head in heads]
    for place, title in enumerate(titles):
        figure = _FIGURES.get(title)
        if title == "noise" and (time := _FIGURES.get(titles[place - 1])):
            figure = f"{time} noise"
        if figure:
            columns.setdefault(figure, place)
    return columns


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    heads, rows = sheet.heads, sheet.body()
    name, number, device, skipped = map([head.casefold() for head in heads].index, _CSV_HEADS)
    columns = _columns(heads)
    mark = sheet.decimal_mark(row.cells[place] for row in rows for place in columns.values())
    if device > skipped or not columns.keys() & _TIMES.keys():
        raise ReadError(
            "this NVBench table has lost its times or its order of columns; open it as it was written"
        )
    axes = [place for place in range(device + 1, skipped) if "pow2" not in heads[place].casefold()]
    states = []
    for line, cells in rows:
        numbers = {figure: sheet.number(cells[place], mark, line) for figure, place in columns.items()}
        figures = {figure: value for figure, value in numbers.items() if value is not None}
        values = {heads[place]: _axis_value(cells[place]) for place in axes if cells[place]}
        skip = "" if cells[skipped].casefold() == "yes" else None
        states.append(_State(cells[name], (cells[number], cells[device]), values, figures, skip))
    return _runs([states], reading)


def _read_markdown(text: str, reading: Reading) -> list[Run]:
    reports: list[list[_State]] = [[]]
    logged: dict[str, str] = {}  # a state of each benchmark, as its line in the log names it
    skips: dict[tuple[str, str], list[tuple[str, str]]] = {}  # which tables leave out
    started = None
    name, device = reading.name, ("", "")
    heads: list[str] = []
    axes: list[int] = []
    columns: dict[str, int] = {}
    for number, line in reading.lines(text):
        if line == "# Benchmark Results":
            reports.append([])
        elif line.startswith("Run:") and (started := _STARTED.fullmatch(line[:2000])):
            logged[started[1]] = started[3]
        elif started and line.startswith(("Skip: ", "Fail: ")):
            skips.setdefault((started[1], started[2] or ""), []).append((started[3], line[6:]))
        elif section := re.match(r"### \[(\d+)\] (.*)", line):
            device, heads = (section[1], section[2].strip("`")), []
        elif line.startswith("## "):
            name, heads = line[3:], []
        elif line.startswith("|") and _HEADER.search(line):
            heads = bar_cells(line)
            columns, axes = _columns(heads), _markdown_axes(heads, logged.get(name))
            for state, reason in skips.pop((name, device[0]), ()):
                values = _logged_values(state, [heads[place] for place in axes])
                reports[-1].append(_State(name, device, values, {}, reason))
        elif heads and line.startswith("|") and line.strip("|:- "):
            cells = bar_cells(line)
            is_whole = len(cells) == len(heads) and line.endswith("|")
            if is_whole and (figures := _markdown_figures(cells, columns)).keys() & _TIMES.keys():
                values = {heads[place]: _axis_value(cells[place]) for place in axes}
                reports[-1].append(_State(name, device, values, figures))
            else:
                reading.skip_row(number, line)
    return _runs(reports, reading)


def _markdown_axes(heads: list[str], logged: str | None) -> list[int]:
    """Inputs that a benchmark reports stand among its axes. Only a logged state tells which is which."""
    before = heads[: heads.index("Samples")] if "Samples" in heads else []
    if logged is None:
        return [
            at
            for at, head in enumerate(before)
            if not re.search("Elements|Items|Memory|(?:In|Out)Size", head)
        ]
    return [at for at, head in enumerate(before) if f"{head}=" in logged]


def _logged_values(state: str, axes: list[str]) -> dict[str, str]:
    """Of `T=I8 Elements=2^16`. A value may hold spaces."""
    _, *parts = re.split(f"(?:^| )({'|'.join(map(re.escape, axes))})=", state)
    return dict(zip(parts[::2], map(_axis_value, parts[1::2]), strict=True))


def _markdown_figures(cells: list[str], columns: dict[str, int]) -> dict[str, float]:
    figures = {}
    for figure, place in columns.items():
        if not (cell := _CELL.fullmatch(cells[place])) or (number := to_number(cell[1])) is None:
            if figure in _TIMES and cells[place]:
                return {}
        elif figure in _TIMES:
            figures[figure], unit = stored_figure(number, cell[2])
            if unit != "s":
                return {}
        else:
            unit = {"elem/s": f"{cell[2]}elem/s", "B/s": cell[2]}.get(figure, "")
            figures[figure] = number * parse_unit(unit).factor / (100 if cell[2] == "%" else 1)
    return figures


def _is_json(content: object) -> bool:
    top = as_mapping(content)
    return "devices" in top and isinstance(top.get("benchmarks"), list) and lists(top["benchmarks"], "states")


FORMAT = Format(
    name=TOOL,
    json=[Reader(_is_json, _read_json)],
    logs=[Reader(holds("Samples", _HEADER.pattern), _read_markdown)],
    exports=[export(_CSV_HEADS, _read_csv)],
    claim=lambda files: [path for path in files if path.suffix == ".bin" and ".json-" in path.parent.name],
    gather=lambda runs, folder: one_form_each(runs),
    magic=[
        ('"devices"', '"sm_version"', '"ptx_version"'),
        ("# Devices", "* SM Version: "),
        ("Benchmark,Device,Device Name,", ",Skipped,"),
    ],
)
