"""llama.cpp's llama-bench: Markdown amid its device lines, JSON, JSON lines and CSV."""

import re
from collections import Counter, defaultdict
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from sidebench.formats.gathering import folder_name, merged, one_form_each, row_of, rows_of, split_labels
from sidebench.formats.logs import bar_cells, caption_of, numbered
from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader, export, holds
from sidebench.formats.values import (
    described,
    folded,
    impersonal,
    iso_date,
    joined,
    lazy_regex,
    name_of,
    to_number,
)
from sidebench.results.model import Measurement, Run

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "llama-bench"

_HEADER = lazy_regex(r"(?i)\| *+\**+test\**+ *+\| *+\**+t/s\**+ *+(?:\||\n|$)")
_TEST = lazy_regex(r"(?:pp ?(\d{1,9}))?\+?(?:tg ?(\d{1,9}))?(?: ?@ ?d(\d{1,9}))?")
_RATE = lazy_regex(r"(\d++(?:\.\d++)?)(?: *+(?:±|\+/?-) *+(\d++(?:\.\d++)?|-?nan))?")
_LETTER = lazy_regex(r"[^\W\d]")
_BUILD = lazy_regex(r"build: (\w{1,40}) \((\d+)\)")
_DEVICE = lazy_regex(
    r"Device \d+: ([^,]{1,200}),|ggml_vulkan: \d+ = ([^|]{1,200})|ggml_metal\w*: GPU name: +(.{1,200})"
)
_STARTED = r"(?m)^ggml_(?:cuda_init|vulkan|metal\w*): "
_CRASH = lazy_regex(
    r"what\(\):|(?:main|llama.bench): error|(?:CUDA|ROCm) error|GGML_ASSERT|Segmentation fault|core dumped"
    r"|Memory access fault"
)
_CRASHED = "crashed"  # the family of a log's missing results, until other logs tell which they are
_BACKEND_FLAGS = {
    "cuda": "CUDA",
    "opencl": "OpenCL",
    "vulkan": "Vulkan",
    "kompute": "Kompute",
    "metal": "Metal",
    "sycl": "SYCL",
    "rpc": "RPC",
}
# Settings go by the heads of the Markdown table.
_HEADS = {
    "n_gpu_layers": "ngl",
    "n_threads": "threads",
    "flash_attn": "fa",
    "split_mode": "sm",
    "no_kv_offload": "nkvo",
    "use_mmap": "mmap",
    "use_direct_io": "dio",
    "embeddings": "embd",
    "no_op_offload": "nopo",
    "tensor_split": "ts",
    "devices": "dev",
    "tensor_buft_overrides": "ot",
    "load_mode": "lm",
}
_IDENTITY = ("Backend", "Graphics", "Processor", "Build")  # rows that differ in these are never one run


class _Row(Struct, gc=False):
    """A record of the JSON. Any other field is a setting."""

    avg_ts: float
    n_prompt: int
    n_gen: int
    n_depth: int = 0
    stddev_ts: float = 0.0
    samples_ts: list[float] = []
    model_type: str = ""
    model_size: float = 0.0
    model_n_params: float = 0.0
    model_filename: str = ""
    backends: str = ""
    cpu_info: str = ""
    gpu_info: str = ""
    build_commit: str | float = ""
    build_number: str | int = ""
    test_time: str = ""


_RESTATED = {"avg_ns", "stddev_ns", "samples_ns", "gpu_blas", "blas", "test"}
_NOT_SETTINGS = {*_Row.__struct_fields__, *_BACKEND_FLAGS, *_RESTATED}


class _Table(Struct, gc=False):
    """Rows, each with its settings, among which a setting that varies is a parameter."""

    rows: list[tuple[_Row, dict[str, Any]]] = []
    caption: str = ""
    crash: str = ""


def _read_json(text: str, reading: Reading) -> list[Run]:
    records = [record for top in reading.json_objects(text) for record in _records(top)]
    return _read_records(records, reading)


def _records(top: dict[str, Any]) -> list[Any]:
    """The object itself, or the records that a script's own JSON wraps."""
    if "avg_ts" in top:
        return [top]
    lists = (value for value in top.values() if isinstance(value, list))
    return [item for items in lists for item in items if isinstance(item, dict) and "avg_ts" in item]


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    numeric = {"avg_ts", "stddev_ts", "n_prompt", "n_gen", "n_depth", "model_size", "model_n_params"}
    return _read_records([folded(record) for _, record in sheet.records(numeric)], reading)


def _read_records(records: list[Any], reading: Reading) -> list[Run]:
    table = _Table()
    for row, stated in reading.paired_records(records, _Row, "result"):
        if not row.backends:  # until 2024
            flags = [name for flag, name in _BACKEND_FLAGS.items() if stated.get(flag) in (True, "1")]
            row.backends = ",".join(flags) or "CPU"
        table.rows.append((row, stated))
    return _runs([table], reading)


def _read_markdown(text: str, reading: Reading) -> list[Run]:
    tables: list[_Table] = []
    heads: list[str] = []
    prose: list[str] = []
    devices: list[str] = []
    graphics = title = ""
    for number, line in reading.lines(text):
        if _HEADER.search(line):
            heads = [head.strip("*") for head in bar_cells(line)]
            caption = caption_of(prose)
            is_worded = not caption or _LETTER.search(caption)
            tables.append(_Table(caption=caption if is_worded else joined(title, caption)))
            graphics, devices, prose = ", ".join(devices), [], []
        elif device := _DEVICE.match(line):
            devices.append((device[1] or device[2] or device[3]).strip())
        elif build := _BUILD.match(line):
            for row, _ in tables[-1].rows if heads else ():
                row.build_commit, row.build_number = build.groups()
            heads = []
        elif _CRASH.search(line):
            tables += [] if heads or (tables and tables[-1].crash) else [_Table(caption=caption_of(prose))]
            tables[-1].crash = tables[-1].crash or impersonal(line[:1000].removeprefix("what():").strip())
        elif heads and line.count("|") > 1 and not line.startswith("ggml_"):
            if found := _markdown_row(heads, line):
                found[0].gpu_info = graphics
                tables[-1].rows.append(found)
                prose = []
            elif line.strip("|:- ") and not prose:  # below prose it is some other table
                reading.skip_row(number, line)
        elif not line.startswith(("```", "ggml_", "load_", "llama_", "register_", "/")):
            prose = [*prose[-9:], impersonal(line[:1000])]
            title = caption_of(prose) if line.startswith("#") and _LETTER.search(line) else title
    return _runs(tables, reading)


def _markdown_row(heads: list[str], line: str) -> tuple[_Row, dict[str, Any]] | None:
    cells = [cell.strip("*` ") for cell in bar_cells(line)]
    if len(cells) != len(heads) or line.startswith("|") != line.endswith("|"):
        return None
    known = folded(fields := dict(zip(heads, cells, strict=True)))
    test, rate = _TEST.fullmatch(known.get("test", "")), _RATE.fullmatch(known.get("t/s", ""))
    if not test or not rate or not (test[1] or test[2]):
        return None
    prompt, generated, depth = (int(count or 0) for count in test.groups())
    row = _Row(float(rate[1]), prompt, generated, depth, float(rate[2] or 0))
    row.model_type, row.backends = known.get("model", ""), known.get("backend", "")
    size, _, size_unit = known.get("size", "").partition(" ")
    count, _, count_unit = known.get("params", "").partition(" ")
    row.model_size = (to_number(size) or 0) * (2**20 if size_unit == "MiB" else 2**30)
    row.model_n_params = (to_number(count) or 0) * (1e6 if count_unit == "M" else 1e9)
    own = ("model", "size", "params", "backend", "test", "t/s")
    return row, {head: cell for head, cell in fields.items() if head.casefold() not in own}


def _runs(tables: list[_Table], reading: Reading) -> list[Run]:
    """A run per machine, back end and build, and a further one wherever a row comes round again."""
    models = _model_names([row for table in tables for row, _ in table.rows])
    runs: list[Run] = []
    latest: dict[tuple[object, ...], tuple[Run, set[object]]] = {}
    for table in tables:
        groups = defaultdict(list)
        for row, settings in table.rows:
            groups[row.backends, row.gpu_info, row.cpu_info, _build_of(row)].append((row, settings))
        for identity, rows in groups.items():
            varying, system = _settings(rows)
            system = described(dict(zip(_IDENTITY, identity, strict=True))) | system
            for row, settings in rows:
                reading.count()
                parameters = {_HEADS.get(key, key): _text(settings.get(key, "")) for key in varying}
                measurement = _measurement(row, models[_model_of(row)], parameters)
                # Under a caption that came before, further benchmarks join that caption's run.
                keys = [(*identity, table.caption), identity]
                run, seen = next((latest[key] for key in keys if key in latest), (None, set()))
                if run is None or row_of(measurement) in seen:
                    run, seen = _new_run(table.caption, iso_date(row.test_time), system), set()
                    runs.append(run)
                latest.update(dict.fromkeys(keys, (run, seen)))
                seen.add(row_of(measurement))
                run.measurements.append(measurement)
        if table.crash:
            runs = runs or [_new_run(table.caption, "", {})]
            runs[-1].measurements += reading.counted([_crash(table.crash[:200])])
    _name(runs, reading.name)
    return runs


def _new_run(caption: str, date: str, system: dict[str, str]) -> Run:
    return Run(name=caption, format=TOOL, contender=True, date=date, system=system, measurements=[])


def _crash(cause: str) -> Measurement:
    return Measurement(
        name=_CRASHED, family=_CRASHED, unit="tok/s", better="higher", value=None, message=cause
    )


def _name(runs: list[Run], file: str) -> None:
    """They keep their captions if those tell them apart, or else take the first field that does."""
    keys = list(dict.fromkeys(key for run in runs for key in run.system))
    keys = [key for key in keys if len({run.system.get(key) for run in runs}) > 1]
    options = [[run.name for run in runs]]
    for chosen in [*([key] for key in keys), keys[:3]]:
        options.append([joined(*(_system_label(run, key) for key in chosen)) for run in runs])
    names = next((names for names in options if len(set(names) - {""}) == len(runs)), options[-1])
    uses: Counter[str] = Counter()
    for run, name in zip(runs, names if len(runs) > 1 else [""], strict=False):
        run.name = numbered(name or file, uses[name])
        uses[name] += 1


def _system_label(run: Run, key: str) -> str:
    return run.system.get(key, "") if key in _IDENTITY else f"{key}={run.system.get(key, 'default')}"


def _build_of(row: _Row) -> str:
    return "" if row.build_commit in ("", "unknown") else f"{row.build_commit} ({row.build_number})"


def _settings(rows: list[tuple[_Row, dict[str, Any]]]) -> tuple[list[str], dict[str, str]]:
    """The settings that vary, and the others with their values."""
    keys = [key for key in rows[0][1] | rows[-1][1] if key not in _NOT_SETTINGS][:100]
    plain = [key for key in keys if not isinstance(rows[0][1].get(key), list | dict)]
    first = rows[0][1]
    varying = [key for key in plain if any(settings.get(key) != first.get(key) for _, settings in rows)]
    return varying, {_HEADS.get(key, key): _text(first.get(key)) for key in plain if key not in varying}


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, bool) else impersonal(str(value))


def _model_of(row: _Row) -> tuple[str, float, float, str]:
    return row.model_type, row.model_n_params, row.model_size, row.model_filename


def _model_names(rows: list[_Row]) -> dict[tuple[str, float, float, str], str]:
    """Two models can be described alike. Their number of weights, size or file then tells them apart."""
    alike = defaultdict(list)
    for model in dict.fromkeys(map(_model_of, rows)):
        alike[model[0].replace("?B", f"{model[1] / 1e9:.0f}B") if model[1] else model[0]].append(model)
    names = {}
    for name, models in alike.items():
        sizes = [_size(model[2]) for model in models]
        files = [PureWindowsPath(model[3]).stem for model in models]
        extras = next((each for each in (sizes, files) if len(set(each)) == len(models) > 1), sizes)
        for model, extra in zip(models, extras, strict=True):
            names[model] = f"{name} ({extra})" if len(set(extras)) > 1 else name
    return names


def _size(size: float) -> str:
    return f"{size / 2**30:.2f} GiB"


def _measurement(row: _Row, model: str, settings: dict[str, str]) -> Measurement:
    counts = {"pp": row.n_prompt, "tg": row.n_gen}
    test = "+".join(f"{kind}{count}" for kind, count in counts.items() if count)
    family = " and ".join(
        word for word, count in (("prompt", row.n_prompt), ("generation", row.n_gen)) if count
    )
    tokens = "+".join(str(count) for count in counts.values() if count)
    return Measurement(
        name=name_of(joined(model, test, row.n_depth and f"@ d{row.n_depth}"), settings),
        family=family or "prompt",
        parameters=({"model": model} if model else {})
        | {"tokens": tokens, "depth": str(row.n_depth)}
        | settings,
        unit="tok/s",
        better="higher",
        value=row.avg_ts,
        samples=row.samples_ts if len(row.samples_ts) > 1 else [],
        sampling="process",
        deviation=row.stddev_ts or None,  # one repetition gives 0
        details={"Model size": _size(row.model_size)} if row.model_size else {},
    )


def _by_file_name(runs: list[Run], folder: Path) -> list[Run]:
    """Files become one run unless their names set them against each other, or their systems differ."""
    runs = _with_models_apart(one_form_each(runs))
    files = Counter(run.source for run in runs)
    names = []
    for run in runs:
        file = Path(run.source.removesuffix(".gz")).relative_to(folder).with_suffix("")
        names.append(joined(file, run.name) if files[run.source] > 1 else str(file))
    rows = [{row_of(each) for each in run.measurements if each.family != _CRASHED} for run in runs]
    labels = split_labels(names, rows)
    groups: dict[str, list[list[Run]]] = defaultdict(list)
    for index in sorted(range(len(runs)), key=lambda index: not rows[index]):  # crashed logs name no system
        label, topic = labels[index]
        peers = (
            run for run, held, (_, other) in zip(runs, rows, labels, strict=True) if held and other == topic
        )
        run = _with_missing_rows(runs[index], next(peers, None) if not rows[index] else None)
        if group := next((group for group in groups[label] if _belongs(run, group)), None):
            group.append(run)
        else:
            groups[label].append([run])
    result = []
    for label, alike in groups.items():
        for group in alike:
            own = group[0].name if len(group) == 1 else group[0].system.get("Backend", "")
            fallback = group[0].name if len(runs) == 1 else folder_name(folder)
            name = joined(label, own) if len(alike) > 1 and own != label else label
            result.append(merged(group, name or fallback))
    return result


def _belongs(run: Run, group: list[Run]) -> bool:
    is_alike = not run.system or all(run.system.get(key) == group[0].system.get(key) for key in _IDENTITY)
    rows = rows_of(run)
    return is_alike and all(rows.isdisjoint(rows_of(other)) for other in group)


def _with_missing_rows(run: Run, peer: Run | None) -> Run:
    """A log that crashed before its table fails in the rows that a log of the same topic has."""
    if peer is None:
        return run
    blank: dict[str, Any] = {"value": None, "status": "failed", "samples": [], "deviation": None}
    failed = [replace(each, **blank, message=run.measurements[0].message) for each in peer.measurements]
    return replace(run, measurements=failed)


def _with_models_apart(runs: list[Run]) -> list[Run]:
    """As within a file, but sizes may differ a little between builds."""
    sizes = defaultdict(set)
    for run in runs:
        for each in run.measurements:
            if size := to_number(each.details.get("Model size", "").removesuffix(" GiB")):
                sizes[each.parameters.get("model")].add(size)
    shared = {model for model, found in sizes.items() if model and max(found) > 1.02 * min(found)}
    for run in runs if shared else ():
        for each in run.measurements:
            if (model := each.parameters.get("model", "")) in shared and "Model size" in each.details:
                sized = f"{model} ({each.details['Model size']})"
                each.name = each.name.replace(model, sized, 1)
                each.parameters = each.parameters | {"model": sized}
    return runs


def _has_crashed(text: str) -> object:
    return "ggml_" in text and re.search(_STARTED, text) and _CRASH.search(text)


FORMAT = Format(
    name=TOOL,
    whole=[Reader(holds('"avg_ts"', r'"avg_ts" *+:'), _read_json)],
    logs=[Reader(holds("t/s", _HEADER.pattern), _read_markdown)],
    excerpts=[Reader(_has_crashed, _read_markdown)],
    exports=[export(["avg_ts", "n_prompt", "n_gen"], _read_csv)],
    gather=_by_file_name,
    advice={"avg_ts REAL": "this is llama-bench's SQL; run it with -o json"},
    magic=[
        ("| model ", " test |", " t/s |"),
        ('"build_commit"', '"n_prompt"', '"avg_ts"'),
        ("build_commit,build_number,", ",avg_ts,"),
    ],
)
