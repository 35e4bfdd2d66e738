"""Catch2's `BENCHMARK`, as its console and XML reporters give it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sidebench.formats.embedded_json import starts_as_json
from sidebench.formats.gathering import folder_name
from sidebench.formats.logs import runs_of_blocks
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.registry import Format, Reader, holds
from sidebench.formats.values import impersonal, lazy_regex, stored_figure, to_number
from sidebench.results.errors import ReadError
from sidebench.results.model import Interval, Measurement, Run

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

TOOL = "Catch2"

_ROOT = lazy_regex(r"<(Catch2TestRun|Catch)[ >]")
_HEADER = lazy_regex(r"(benchmark name\s++)samples\s++iterations\s++(mean|est)")
_TIME = r"(\d++(?:\.\d++)?(?:e[-+]?\d++)?) (ns|us|ms|s|m)(?![^\s])"
# Samples, iterations, and the estimated total.
_START = lazy_regex(rf"(?<!\S)(\d{{1,15}}+)\s++\d++\s++{_TIME}")
_THREE_TIMES = lazy_regex(rf"(?<!\S){_TIME}\s++{_TIME}\s++{_TIME}$")
_FAILURE = lazy_regex(r"Benchmark failed \((.*)\)")
_OUTLIERS = {
    "lowSevere": "low severe",
    "lowMild": "low mild",
    "highMild": "high mild",
    "highSevere": "high severe",
}


def _measurement(path: list[str], value: float | None, message: str = "") -> Measurement:
    """`path` is the test case, its sections and the benchmark, whose name may recur in other cases."""
    *case, own = [" ".join(part.split()) for part in path if part] or [""]
    return Measurement(
        name=" / ".join([*case, own]),
        family=" / ".join(case) or own,
        parameters={"name": own} if case else {},
        unit="s",
        better="lower",
        value=value,
        message=impersonal(message),
        sampling="process",
    )


def _seconds(figures: tuple[str, ...]) -> list[float]:
    pairs = zip(figures[::2], figures[1::2], strict=True)
    return [stored_figure(float(number), "min" if unit == "m" else unit)[0] for number, unit in pairs]


class _Console:
    """A benchmark has three lines: its name and counts, its mean, and its deviation."""

    def __init__(self, reading: Reading) -> None:
        self._outputs: list[list[Measurement]] = [[]]  # of each start of a program
        self._reading = reading
        self._path: list[str] = []
        self._between: list[list[str]] = [[], []]  # the lines before and after the last rule of dashes
        self._width = 0  # of the names, or 0 outside a table
        self._is_analysed = True
        self._wrapped: list[str] = []  # lines that may be the start of a long name
        self._started: tuple[int, str, int] | None = None  # line, name and samples, until the mean comes
        self._result: Measurement | None = None  # until its deviation comes

    def read(self, text: str) -> list[Run]:
        lines = text.split("\n")  # the indentation of titles matters
        for number, line in enumerate(lines, 1):
            if number % 4096 == 0:
                self._reading.progress(number / len(lines))
            if line := line.rstrip():
                self._take(number, line)
        self._abandon()
        blocks = (Run(name="", format=TOOL, measurements=output) for output in self._outputs)
        return runs_of_blocks(blocks, self._reading.name)

    def _take(self, number: int, line: str) -> None:
        bare = line.strip()
        if len(bare) > 20 and len(set(bare)) == 1 and bare[0] in "-.=~":
            self._take_rule(bare[0])
        elif header := _HEADER.match(bare):
            self._width, self._is_analysed = len(header[1]), header[2] != "mean"
        elif not (self._width and self._take_row(number, bare)) and len(self._between[1]) < 50:
            self._between[1].append(line)

    def _take_rule(self, mark: str) -> None:
        self._abandon()
        if mark in "=~":  # the totals, and the banner
            self._outputs.append([])
            self._between, self._width = [[], []], 0
        elif mark == "-":
            self._between = [self._between[1], []]
        else:  # dots end the place in the source, above which stands the test case with its sections
            titles = self._between[0]
            margin = len(titles[0]) - len(titles[0].lstrip()) if titles else 0
            self._path = []
            for title in titles:
                if self._path and not re.match(r"  \S", title[margin:]):
                    self._path[-1] += f" {title}"
                else:
                    self._path.append(title)
            self._between, self._width = [[], []], 0

    def _take_row(self, number: int, line: str) -> bool:
        if times := _THREE_TIMES.search(line):
            self._take_times(line[: times.start()].strip(), _seconds(times.groups()))
        elif start := _START.search(line):
            name = self._name(line[: start.start()].strip())
            self._abandon()
            self._started = number, name, int(start[1])
            if not self._is_analysed:
                self._take_times("", _seconds(start.groups()[1:]))
        elif failure := _FAILURE.search(line):
            name = self._started[1] if self._started else self._name(line[: failure.start()].strip())
            self._add(_measurement([*self._path, name], None, failure[1]))
            self._started = None
        else:
            self._wrapped = [*self._wrapped[-20:], line] if not self._started else []
            return False
        return True

    def _name(self, last: str) -> str:
        """With the lines that it was wrapped from. One with room for the next word is other output."""
        name = last
        for line in reversed(self._wrapped):
            part = line.partition("   ")[0]
            is_wrapped = len(part) <= self._width < len(part) + len(name.partition(" ")[0]) + 4
            if name and not is_wrapped:
                break
            is_split = part.endswith("-") and len(part) >= self._width - 2
            name = part[:-1] + name if is_split and name else f"{part} {name}"
        self._wrapped = []
        return name

    def _take_times(self, rest_of_name: str, times: list[float]) -> None:
        if self._started:
            _, name, count = self._started
            result = _measurement([*self._path, f"{name} {rest_of_name}"], times[0])
            result.count = count
            result.interval = Interval(times[1], times[2]) if len(times) == 3 and max(times) < 1e300 else None
            self._add(result)
            self._started, self._result = None, result
        elif self._result:
            self._result.deviation = times[0] if 0 < times[0] < 1e300 else None
            self._result = None

    def _add(self, result: Measurement) -> None:
        self._outputs[-1] += self._reading.counted([result])

    def _abandon(self) -> None:
        if self._started:
            self._reading.warn(self._started[0], f"skipped {quoted(self._started[1])}: its mean is missing")
        self._started, self._result, self._wrapped = None, None, []


def _read_xml(text: str, reading: Reading) -> list[Run]:
    from sidebench.formats.xml_sections import xml_sections

    root = _ROOT.search(text)
    sections = xml_sections(text, root[1] if root else "", reading)
    measurements = [each for section in sections for each in reading.counted(list(_results(section, [])))]
    if not measurements:
        raise ReadError("this Catch2 report has tests, but no benchmarks")
    return reading.single_run(TOOL, measurements)


def _results(element: "Element", path: list[str]) -> Iterator[Measurement]:
    if element.tag in ("TestCase", "Section", "BenchmarkResults"):
        path = [*path, element.get("name", "")]
    if element.tag != "BenchmarkResults":
        for child in element:
            yield from _results(child, path)
        return

    def number(tag: str, key: str, scale: float = 1e9) -> float | None:
        found = element.find(tag)
        value = None if found is None else to_number(found.get(key, ""))
        return value / scale if value is not None and abs(value) < 1e300 else None

    failure = element.find("failed")
    result = _measurement(
        path, number("mean", "value"), "" if failure is None else failure.get("message", "")
    )
    low, high, level = number("mean", "lowerBound"), number("mean", "upperBound"), number("mean", "ci", 1)
    if low and high and level and low < high and 0 < level < 1:
        result.interval = Interval(low, high, level)
    result.deviation = number("standardDeviation", "value") or None
    result.count = int(min(number(".", "samples", 1) or 0, 1e15)) or None
    counts = {label: number("outliers", key, 1) or 0 for key, label in _OUTLIERS.items()}
    result.outliers = {label: int(count) for label, count in counts.items() if 0 < count < 1e15}
    yield result


def _named_by_folder(runs: list[Run], folder: Path) -> list[Run]:
    """Reports of one name, as each build writes one."""
    if len({run.name for run in runs}) == 1 < len(runs):
        for run in runs:
            run.name = folder_name(Path(run.source).parent)
    return runs


def _is_xml(text: str) -> object:
    return "<Catch" in text and not starts_as_json(text) and _ROOT.search(text)


FORMAT = Format(
    name=TOOL,
    whole=[Reader(_is_xml, _read_xml)],
    logs=[
        Reader(holds("benchmark name", _HEADER.pattern), lambda text, reading: _Console(reading).read(text))
    ],
    gather=_named_by_folder,
    advice={'"catch2-version"': "Catch2's JSON reporter leaves out benchmarks; run it with --reporter xml"},
    magic=[("<Catch", "<BenchmarkResults "), ("benchmark name  ", " samples ", " low mean ")],
)
