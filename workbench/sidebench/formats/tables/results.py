"""Turns the rows of a plain table into runs, once each column has its role."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

from msgspec.structs import asdict

from sidebench.formats.delimited import Row, Sheet
from sidebench.formats.reading import quoted
from sidebench.formats.tables.cells import STATUS_WORDS, is_blank, split_unit, tidy_unit, unescaped
from sidebench.formats.tables.columns import Layout
from sidebench.formats.tables.heads import INPUT, Column, split_direction, stated_unit
from sidebench.formats.values import mean
from sidebench.results.model import Direction, Measurement, Run, Status
from sidebench.results.names import split_name
from sidebench.results.units import parse_unit

TOOL = "Table"

_PAIR = re.compile(r"(?<![^;,])([^=:;,]++)[=:]([^;,]*+)")
_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("higher", "high", "more", "up", "max", "hib", "↑", "higher is better"), "higher"),
    **dict.fromkeys(("lower", "low", "less", "down", "min", "lib", "↓", "lower is better"), "lower"),
}
_UNLIKE = 10  # samples further apart than this factor are suspect
_LABELS = {"name": "benchmark", "run": "run"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class _Figure(NamedTuple):
    value: float | None
    unit: str
    status: Status


class Results:
    def __init__(self, sheet: Sheet, mark: str | None, *, is_own: bool) -> None:
        self._sheet = sheet
        self._reading = sheet.reading
        self._mark = mark
        self._is_own = is_own
        self._runs: dict[tuple[str, int], Run] = {}
        # Of the block being read:
        self._layout = Layout({})
        self._section = ""
        self._column_runs: dict[int, Run] = {}
        self._known: defaultdict[int, dict[object, Measurement]] = defaultdict(dict)

    def add_block(self, rows: list[Row], layout: Layout, section: str) -> None:
        self._layout, self._section = layout, section
        self._known.clear()
        self._column_runs.clear()
        uses: Counter[tuple[str, str]] = Counter()  # two columns with one head and one unit are two runs
        for column in layout.values if layout.is_wide else ():
            head = (column.title, parse_unit(column.unit).kind)
            self._column_runs[column.index] = self._run(column.title, uses[head])
            uses[head] += 1
        for row in self._sheet.walk(rows):
            self._add(row)

    def runs(self) -> list[Run]:
        for run in self._runs.values():
            # Made anew, so that a mean that overflows is checked like any other value.
            run.measurements = [
                _averaged(result) if result.samples else result for result in run.measurements
            ]
        return list(self._runs.values()) if any(run.measurements for run in self._runs.values()) else []

    def _add(self, row: Row) -> None:
        roles = self._layout.roles

        def cell(role: str) -> str:
            return unescaped(row.cells[roles[role].index]) if role in roles else ""

        filled = [column for column in self._layout.values if not is_blank(row.cells[column.index])]
        if cell("status").casefold() in STATUS_WORDS:
            filled = filled or self._layout.values[:1]
        lacking = [noun for role, noun in _LABELS.items() if role in roles and not cell(role)]
        if filled and lacking:
            self._reading.warn(row.line, f"skipped a row that names no {lacking[0]}")
        elif not filled and not self._layout.is_wide:
            self._reading.warn(row.line, f"{quoted(cell('name') or cell('run'))} has no value")
        elif filled:
            self._add_values(row, filled, cell)

    def _add_values(self, row: Row, columns: list[Column], cell: Callable[[str], str]) -> None:
        layout = self._layout
        name, family, parameters = self._identity(row, cell)
        unit, better = tidy_unit(cell("unit")), self._direction(cell("better"), row.line)
        details = {column.title: text for column in layout.remarks if (text := row.cells[column.index])}
        for column in columns:
            if not (figure := self._figure(row, column, cell("status"))):
                continue
            is_side = bool(name) and not layout.is_wide and column is not layout.values[0]
            measurement = Measurement(
                name=name or column.title,
                family=family or column.title,
                parameters=parameters,
                metric=column.title if is_side else cell("metric") or None,
                unit=figure.unit or (column.unit if is_side else unit or column.unit),
                better=column.better if is_side else better or column.better,
                value=figure.value,
                status=figure.status,
                details=details,
            )
            if not is_side and not self._is_own:
                self._add_spread(measurement, cell, row.line)
                _heed_name(measurement, cell("name"))
            run = self._column_runs.get(column.index) or self._run(cell("run") or self._reading.name)
            self._keep(run, measurement)

    def _figure(self, row: Row, column: Column, stated: str) -> _Figure | None:
        text = row.cells[column.index]
        number, unit = split_unit(text)
        value = self._sheet.number(number, self._mark, row.line)
        if (status := STATUS_WORDS.get(stated.casefold(), "pass")) != "pass":
            return _Figure(None, unit, "failed" if status == "fail" else status)
        if value is not None or text.casefold() in STATUS_WORDS:
            return _Figure(value, unit, STATUS_WORDS.get(text.casefold(), "ok"))
        self._reading.warn(
            row.line, f"skipped {quoted(text)} under {quoted(column.title)}: it is not a number"
        )
        return None

    def _identity(self, row: Row, cell: Callable[[str], str]) -> tuple[str, str, dict[str, str]]:
        name, listed = cell("name"), cell("parameters")
        stated = {key.strip(): value.strip() for key, value in _PAIR.findall(listed)}
        if listed and not stated:
            stated = {"parameters": listed}
        for column in self._layout.parameters:
            if text := unescaped(row.cells[column.index]):
                stated[column.title] = text
        if self._section:
            stated["section"] = self._section
        if cell("family") or not name:
            return name, cell("family"), stated
        head = self._layout.roles["name"]
        family, parameters = (
            (head.title, {head.title: name})
            if INPUT.fullmatch(head.key) and name[0].isdigit()
            else split_name(name)
        )
        whole = "/".join(
            [name, *(f"{key}={value}" for key, value in stated.items() if key not in parameters)]
        )
        return whole, family, parameters | stated

    def _direction(self, text: str, line: int) -> Direction | None:
        word = text.casefold()
        if is_blank(word):
            return None
        head = self._layout.roles["better"].key
        if word in _TRUTHS and head.endswith(" is better"):
            return "higher" if _TRUTHS[word] == head.startswith("higher") else "lower"
        if word not in _DIRECTIONS:
            self._reading.warn(line, f"the direction {quoted(text)} is neither higher nor lower")
        return _DIRECTIONS.get(word)

    def _add_spread(self, measurement: Measurement, cell: Callable[[str], str], line: int) -> None:
        if (count := cell("count")).isdecimal() and len(count) < 10:
            measurement.count = int(count)
        if text := cell("deviation"):
            number, unit = split_unit(text)
            deviation = self._sheet.number(number, self._mark, line)
            stated = parse_unit(unit or self._layout.roles["deviation"].unit or measurement.unit)
            own = parse_unit(measurement.unit)
            if deviation and isfinite(deviation) and deviation > 0 and stated.kind == own.kind:
                converted = deviation * (stated.factor / own.factor)
                measurement.deviation = converted if isfinite(converted) else None

    def _run(self, name: str, use: int = 0) -> Run:
        if (name, use) not in self._runs:
            self._runs[name, use] = Run(name=name, format=TOOL, measurements=[])
        return self._runs[name, use]

    def _keep(self, run: Run, measurement: Measurement) -> None:
        """A row that repeats an earlier one is a further sample of it."""
        self._reading.count()
        first = measurement
        if measurement.value is not None and not self._is_own:
            key = (
                first.name,
                first.metric,
                parse_unit(first.unit).kind,
                first.better,
                *first.parameters.items(),
            )
            first = self._known[id(run)].setdefault(key, measurement)
        if first is measurement:
            run.measurements.append(measurement)
        elif first.value is not None and measurement.value is not None:
            first.samples = first.samples or [first.value]
            first.samples.append(
                measurement.value * (parse_unit(measurement.unit).factor / parse_unit(first.unit).factor)
            )
            first.details = {}


def _heed_name(measurement: Measurement, name: str) -> None:
    """A name such as `Startup (ms, lower is better)` says what nothing else in its row does."""
    if name.endswith((")", "]", "↑", "↓")):
        rest, better = split_direction(name[-200:])
        measurement.unit = measurement.unit or stated_unit(rest[rest.rfind(" (") + 1 :])
        measurement.better = measurement.better or better


def _averaged(result: Measurement) -> Measurement:
    fields: dict[str, Any] = asdict(result) | {
        "value": mean(result.samples),
        "count": None,
        "deviation": None,
    }
    low, high = min(result.samples), max(result.samples)
    if high > _UNLIKE * low > 0:
        fields["message"] = f"this is the mean of rows from {low:g} to {high:g}: are they one benchmark?"
    return Measurement(**fields)
