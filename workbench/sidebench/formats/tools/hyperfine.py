"""hyperfine's exports: JSON, CSV, and the Markdown and Org tables."""

from collections import Counter
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from sidebench.formats.logs import RunSequence, bar_cells
from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader, export, holds, listed_under
from sidebench.formats.values import folded, lazy_regex, mean, prefixed, stored_figure
from sidebench.results.model import Measurement, Run

if TYPE_CHECKING:
    from sidebench.formats.delimited import Sheet

TOOL = "hyperfine"

_CSV_HEADS = ("command", "mean", "stddev", "user", "system")
_TABLE_HEADER = lazy_regex(r"Command *+\| *+Mean \[([µμum]?s)\] *+\| *+Min")
_TIME = lazy_regex(r"(\d++(?:\.\d++)?)(?: *+(?:±|\+/?-) *+(\d++(?:\.\d++)?))?")


class _Result(Struct, gc=False):
    command: str
    mean: float | None
    stddev: float | None = None
    user: float | None = None
    system: float | None = None
    times: list[float] | None = None
    exit_codes: list[int | None] = []  # None: killed by a signal
    memory_usage_byte: list[float] | None = None
    parameters: dict[str, str | int | float] = {}


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    results = list(reading.records(content["results"], _Result, "result"))
    uses = Counter(result.command for result in results)
    families = _families(results)
    _drop_inherited_memory(results)
    measurements = []
    for result, family in zip(results, families, strict=True):
        measurements += reading.counted(_measurements(result, family, is_shared=uses[result.command] > 1))
    return reading.single_run(TOOL, measurements, rivals=True)


def _drop_inherited_memory(results: list[_Result]) -> None:
    """On Unix hyperfine records the largest peak of all commands so far, which hides a smaller one."""
    peaks = chain.from_iterable(result.memory_usage_byte or () for result in results)
    if any(later < earlier for earlier, later in pairwise(peaks)):
        return  # these figures are each run's own
    highest = 0.0
    for result in results:
        result.memory_usage_byte = [peak for peak in result.memory_usage_byte or () if peak > highest]
        highest = max(result.memory_usage_byte, default=highest)


def _families(results: list[_Result]) -> list[str]:
    """Each command as it was before hyperfine filled in its parameters.

    A value can also occur by chance, as 1 does in `sha1sum -j 1`, so of the ways to put the
    parameters back, each command takes the one that most others share.
    """
    choices = [_templates(result) for result in results]
    votes = Counter(template for templates in choices for template in templates)
    return [
        max(templates, key=votes.__getitem__) if len(templates) > 1 else templates[0] for templates in choices
    ]


def _templates(result: _Result) -> list[str]:
    templates = [result.command]
    for key, value in islice(result.parameters.items(), 8):
        options = (
            option for template in templates for option in _put_back(template, str(value), f"{{{key}}}")
        )
        templates = list(dict.fromkeys(options))[:16]
    return templates


def _put_back(command: str, value: str, placeholder: str) -> list[str]:
    """The command with all occurrences of the value replaced, then with each alone, then with none."""
    pieces = command.split(value, 8) if value else [command]
    cuts = range(1, len(pieces))
    singles = [value.join(pieces[:cut]) + placeholder + value.join(pieces[cut:]) for cut in cuts]
    return [placeholder.join(pieces), *singles, command] if singles else [command]


def _measurements(result: _Result, family: str, *, is_shared: bool) -> list[Measurement]:
    parameters = {key: str(value) for key, value in result.parameters.items()}
    listed = ", ".join(f"{key} = {value}" for key, value in parameters.items()) if is_shared else ""
    name = f"{result.command} ({listed})" if listed else result.command
    failures = len(result.exit_codes) - result.exit_codes.count(0)
    message = f"the command failed in {failures} of {len(result.exit_codes)} runs" if failures else ""
    memory = result.memory_usage_byte or []
    figures = [
        (None, "s", result.mean, result.times or [], result.stddev or None),
        ("user time", "s", result.user, [], None),
        ("system time", "s", result.system, [], None),
        ("peak memory", "B", mean(memory) if any(memory) else None, memory, None),
    ]
    return [
        Measurement(
            name=name,
            family=family,
            parameters=parameters,
            metric=metric,
            unit=unit,
            better="lower",
            value=value,
            message=message,
            had_errors=bool(failures),
            samples=samples,
            sampling="process",
            deviation=deviation,
        )
        for metric, unit, value, samples, deviation in figures
        if value is not None or not metric
    ]


def _read_csv(sheet: "Sheet", reading: Reading) -> list[Run]:
    records = sheet.records({"mean", "stddev", "median", "min", "max", "user", "system"})
    results = [folded(record) | {"parameters": prefixed(record, "parameter_")} for _, record in records]
    return _read_json({"results": results}, reading)


def _read_tables(text: str, reading: Reading) -> list[Run]:
    sequence = RunSequence(reading, TOOL)
    unit, width = "", 0
    for number, line in reading.lines(text):
        cells = bar_cells(line)
        if header := _TABLE_HEADER.search(line):
            unit, width = header[1], len(cells)
        elif len(cells) == 1 and not line.startswith("|"):
            width = 0
        elif width and line.strip("|:-+ "):
            # Older versions do not escape the bars in a command.
            command, figures = " | ".join(cells[: 1 - width]), cells[1 - width :]
            if not command or not (time := _TIME.fullmatch(figures[0].strip("*"))):
                reading.skip_row(number, line)
                continue
            command = command[1:-1] if len(command) > 2 and command[0] == command[-1] in "`=" else command
            value, deviation = (stored_figure(float(figure or 0), unit)[0] for figure in time.groups())
            result = _Result(command, value, deviation)
            sequence.add(*_measurements(result, command, is_shared=False))
    return sequence.runs


FORMAT = Format(
    name=TOOL,
    json=[Reader(listed_under("results", "command"), _read_json)],
    logs=[Reader(holds("Mean [", _TABLE_HEADER.pattern), _read_tables)],
    exports=[export(_CSV_HEADS, _read_csv)],
    advice={"Time (mean ": "this is hyperfine's summary; run it with --export-json FILE"},
    magic=[('"results"', '"command"', '"mean"', '"stddev"')],
)
