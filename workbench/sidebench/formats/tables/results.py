"""Reads the rows of a table by its layout. Nothing is guessed here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import isfinite
from typing import cast

from msgspec.structs import replace

from sidebench.formats.delimited import Row, parse_number
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.tables import heads
from sidebench.formats.tables.cells import (
    DIRECTIONS,
    STATUS_WORDS,
    amount,
    is_blank,
    iso_dates,
    split_figure,
    tidy_unit,
    unescaped,
)
from sidebench.formats.tables.layout import FIGURES, ROLES, Column, HistoryColumns, Layout, Role
from sidebench.formats.values import mean, name_of, to_number
from sidebench.results.model import Direction, Measurement, Run
from sidebench.results.names import earlier_first, split_name
from sidebench.results.units import parse_unit

TOOL = "Table"

_PAIR = re.compile(r"(?<![^;,])([^=:;,]++)[=:]([^;,]*+)")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNNAMED = "result"  # the one benchmark of a table whose rows are all its samples
_MOST_RIVALS = 12
# The roles whose cells say something of their whole row.
_ROW_ROLES = set(ROLES) - {*FIGURES, "run", "parameter", "spread", "trial", "detail", "ignore"}


class Results:
    """The runs of all the tables in one file."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._runs: dict[tuple[str, int], Run] = {}
        self._costs: defaultdict[tuple[int, str], list[float]] = defaultdict(list)

    def run(self, name: str, use: int = 0) -> Run:
        if (name, use) not in self._runs:
            self._runs[name, use] = Run(name=name, format=TOOL, measurements=[])
        return self._runs[name, use]

    def add_cost(self, run: Run, role: str, text: str, mark: str | None) -> None:
        """`role` is "price" or "watts"."""
        number = parse_number(amount(text), mark or ".")
        if number and isfinite(number) and number > 0:
            self._costs[id(run), role].append(number)

    def runs(self, *, keep_order: bool) -> list[Run]:
        runs = list(self._runs.values())
        for run in runs:
            # Made anew, so that a mean that overflows is checked like any other value.
            run.measurements = [
                _averaged(result) if result.samples else result for result in run.measurements
            ]
            prices, watts = set(self._costs[id(run), "price"]), self._costs[id(run), "watts"]
            run.price, run.watts = min(prices) if len(prices) == 1 else None, mean(watts) if watts else None
            if len(prices) > 1:
                self.reading.warn(
                    quoted(run.name), "it has several prices; say what is priced with --as COLUMN=run"
                )
        if not any(run.measurements for run in runs):
            return []
        return runs if keep_order else [runs[at] for at in earlier_first([run.name for run in runs])]


class TableReader:
    def __init__(self, layout: Layout, results: Results, run_name: str, section: str) -> None:
        """`run_name` is for a table that names no run, and `section` sets it apart from the others."""
        self._layout, self._results, self._run_name, self._section = layout, results, run_name, section
        self._reading, self._mark = results.reading, layout.decimal or "."
        self._values = sorted(layout.having(*FIGURES), key=lambda column: column.role == "side")
        self._label_columns = {role: columns for role in _ROW_ROLES if (columns := layout.having(role))}
        self._run_columns = layout.run_columns
        self._parameters = [
            (column.index, _label(column))
            for column in sorted(layout.having("parameter"), key=lambda column: column.rank)
        ]
        self._details = [
            (column.index, column.title) for column in layout.having("detail", "trial", "date", "watts")
        ]
        self._spreads = {layout.value_of(column): column for column in reversed(layout.having("spread"))}
        has_metrics = layout.across == "metrics" and len({c.title for c in layout.having("value")}) > 1
        self._metrics = {
            c: c.title for c in self._values if c.role == "side" or (has_metrics and c.role == "value")
        }
        self._known: dict[object, Measurement] = {}
        self._column_runs: dict[Column, Run] = {}
        uses: Counter[tuple[str, str]] = Counter()  # two columns with one head and one unit are two runs
        for column in self._values if layout.across == "runs" else ():
            head = (column.title, parse_unit(column.unit).kind)
            self._column_runs[column] = results.run(column.title or column.head, uses[head])
            uses[head] += column.role != "sample"

    def read(self, rows: Iterable[Row]) -> None:
        dates: dict[str, list[Run]] = defaultdict(list)
        for row in self._layout.unmerged(rows):
            if row.line in self._layout.left_out:
                self._read_costs(row)
                continue
            labels = {role: _joined(row, columns, "/") for role, columns in self._label_columns.items()}
            run_name = _joined(row, self._run_columns, " ") if self._run_columns else self._run_name
            # A run takes its place when it is first named, even if that row has no value.
            has_run = run_name and not self._column_runs and labels.get("name") != ""
            run = self._results.run(run_name) if has_run else None
            self._read_row(row, labels, run_name, run)
            if run and (history := self._layout.history):
                _describe(run, row, history)
            if run and labels.get("date") and not run.date:
                run.date = labels["date"]
                dates[run.date].append(run)
            for role in ("price", "watts"):
                if run and labels.get(role):
                    self._results.add_cost(run, role, labels[role], self._mark)
        if self._has_rivals():
            self._results.run(self._run_name).rivals = True
        in_iso = iso_dates(set(dates))
        for text, runs in dates.items():
            for run in runs:
                run.date = in_iso.get(text, "")

    def _has_rivals(self) -> bool:
        names = self._label_columns.get("name", [])
        if self._column_runs or self._run_columns or len(names) != 1 or names[0].key not in heads.RIVALS:
            return False
        return len({each.family for each in self._results.run(self._run_name).measurements}) <= _MOST_RIVALS

    def _read_costs(self, row: Row) -> None:
        key = heads.keyword(row.cells[self._layout.label]).rstrip(":")
        for role, pattern in (("price", heads.PRICE), ("watts", heads.WATTS)):
            for column, run in self._column_runs.items() if re.fullmatch(pattern, key) else ():
                self._results.add_cost(run, role, row.cells[column.index], self._mark)

    def _read_row(self, row: Row, labels: dict[Role, str], run_name: str, run: Run | None) -> None:
        filled = [column for column in self._values if not is_blank(row.cells[column.index])]
        if not filled and labels.get("status", "").casefold() in STATUS_WORDS:
            filled = self._values[:1]
        if not filled:
            if not self._column_runs:
                self._reading.warn(row.line, f"{quoted(labels.get('name') or run_name)} has no value")
            return
        if labels.get("name") == "" or not run_name:
            self._reading.warn(row.line, f"skipped a row that names no {'benchmark' if run_name else 'run'}")
            return
        name, family, parameters = self._identity(row, labels)
        unit = tidy_unit(labels["unit"]) if "unit" in labels else ""
        better = self._direction(labels["better"], row.line) if "better" in labels else None
        details = {title: text for index, title in self._details if (text := row.cells[index])}
        self._reading.count(len(filled))
        status, headline = labels.get("status", ""), _TRUTHS.get(labels.get("headline", ""))
        for column in filled:
            metric = self._metrics.get(column)
            is_first = not metric or column is self._values[0]
            result = self._figure(row, column, status, (unit if is_first else "") or column.unit)
            result.name, result.family = name, family
            if not name or not family:
                unnamed = _UNNAMED if self._column_runs else column.title or _UNNAMED
                result.name, result.family = name or name_of(unnamed, parameters), family or unnamed
            result.parameters, result.details = parameters, details
            result.metric = metric or labels.get("metric") or None
            result.headline = True if metric and column.role == "value" else headline
            result.better = (better if is_first else None) or column.better
            if not self._layout.is_literal:
                self._complete(result, row, column, labels if is_first else {})
            target = self._column_runs.get(column) or run
            assert target
            self._keep(target, result)

    def _figure(self, row: Row, column: Column, stated: str, unit: str) -> Measurement:
        """Whatever a cell says, it stays in the table, so that the gate sees it."""
        text = row.cells[column.index]
        if self._mark == "." and not stated and (plain := to_number(text)) is not None:  # most are
            return Measurement(name="", unit=unit, better=None, value=plain)
        is_rough = text[:1] in ("~", "≈")
        number, own_unit, spread = split_figure(text[1:].lstrip() if is_rough else text)
        value = parse_number(number, self._mark)
        if unit == heads.HOURS_AND_MINUTES and text.count(":") == 1:
            own_unit = "min"
        status = STATUS_WORDS.get(stated.casefold(), "pass") if stated else "pass"
        message = f"the table says {quoted(text)}" if is_rough else ""
        if status != "pass":
            value, status = None, "failed" if status == "fail" else status
        elif value is not None:
            status = "ok"
        elif (status := STATUS_WORDS.get(text.casefold(), "ok")) == "ok":
            status, message = "skipped", f"the table says {quoted(text)}"
            head = quoted(column.title or column.head)
            self._reading.warn(row.line, f"skipped {quoted(text)} under {head}: it is not a number")
        result = Measurement(
            name="", unit=own_unit or unit, better=None, value=value, status=status, message=message
        )
        if spread:
            result.deviation = self._deviation(spread, "", result)
        return result

    def _complete(self, result: Measurement, row: Row, column: Column, labels: dict[Role, str]) -> None:
        name = labels.get("name", "")
        if name.endswith((")", "]", "↑", "↓")):  # Startup (ms, lower is better)
            rest, better = heads.split_direction(name[-200:])
            result.unit = result.unit or heads.stated_unit(rest[rest.rfind(" (") + 1 :])
            result.better = result.better or better
        if not result.better:
            result.better = heads.assumed_direction(result.unit, "" if self._column_runs else column.title)
            result.better_assumed = bool(result.better)
        if (count := labels.get("count", "")).isdecimal() and len(count) < 10:
            result.count = int(count)
        if (spread := self._spreads.get(column)) and (text := row.cells[spread.index]):
            result.deviation = self._deviation(text, spread.unit, result)

    def _deviation(self, text: str, unit: str, result: Measurement) -> float | None:
        figure = split_figure(text)
        number = parse_number(figure.number, self._mark)
        stated, own = parse_unit(figure.unit or unit or result.unit), parse_unit(result.unit)
        if number and stated.kind == "%" != own.kind:
            number *= abs(result.value or 0) / 100
        elif number:
            number = number * (stated.factor / own.factor) if stated.kind == own.kind else None
        return number if number and isfinite(number) and number > 0 else None

    def _identity(self, row: Row, labels: dict[Role, str]) -> tuple[str, str, dict[str, str]]:
        name, listed = labels.get("name", ""), labels.get("parameters")
        stated = {}
        if listed:
            stated = {key.strip(): value.strip() for key, value in _PAIR.findall(listed)}
            stated = stated or {"parameters": listed}
        for index, title in self._parameters:
            if text := unescaped(row.cells[index]):
                stated[title] = text
        if self._section:
            stated["section"] = self._section
        if labels.get("family") or not name:
            return name, labels.get("family", ""), stated
        head = self._label_columns["name"][0]
        is_size = name[0].isdigit() and heads.INPUT.fullmatch(head.key)
        family, parameters = (_label(head), {_label(head): name}) if is_size else split_name(name)
        if not stated:
            return name, family, parameters
        further = {key: value for key, value in stated.items() if key not in parameters}
        return name_of(name, further), family, parameters | stated

    def _direction(self, text: str, line: int) -> Direction | None:
        word = text.casefold()
        if is_blank(word):
            return None
        head = self._label_columns["better"][0].key
        if word in _TRUTHS and head.endswith(" is better"):
            return "higher" if _TRUTHS[word] == head.startswith("higher") else "lower"
        if word not in DIRECTIONS:
            self._reading.warn(line, f"the direction {quoted(text)} is neither higher nor lower")
        return DIRECTIONS.get(word)

    def _keep(self, run: Run, result: Measurement) -> None:
        """A result that repeats an earlier one is a further sample of it."""
        unit = parse_unit(result.unit)
        key = (id(run), result.name, result.metric, unit.kind, result.better, *result.parameters.values())
        first = result if self._layout.is_literal else self._known.setdefault(key, result)
        if first is result:
            run.measurements.append(result)
            return
        failure = next((each for each in (first, result) if each.status in ("failed", "fail")), None)
        if result.value is not None and first.value is None:
            first.value, first.unit, first.status, first.message = result.value, result.unit, "ok", ""
        elif result.value is not None and first.value is not None:
            first.samples = samples = cast("list[float]", first.samples) or [first.value]
            samples.append(result.value * (unit.factor / parse_unit(first.unit).factor))
            first.details = {}
        if failure and first.value is not None:
            first.had_errors, first.message = True, "one of its samples failed"
        elif failure:
            first.status = failure.status


def _describe(run: Run, row: Row, history: HistoryColumns) -> None:
    if history.has_commits:
        run.commit = row.cells[history.moment.index]
    if history.subject:
        run.subject = _joined(row, [history.subject], "").partition("\n")[0]
    if machine := _joined(row, history.machines, " "):
        run.system["Machine"] = machine


def _joined(row: Row, columns: list[Column], separator: str) -> str:
    if len(columns) == 1:
        return unescaped(row.cells[columns[0].index])
    return separator.join(filter(None, (unescaped(row.cells[column.index]) for column in columns)))


def _label(column: Column) -> str:
    """4 under "size (KB)" is not 4 under "size (MB)"."""
    if column.unit and column.unit != column.title:
        return f"{column.title} ({column.unit})"
    return column.title or column.head


def _averaged(result: Measurement) -> Measurement:
    value = mean(result.samples)
    if not isfinite(value):
        return replace(result, value=None, status="failed", message=f"the value is {value}", samples=[])
    return replace(result, value=value, count=None, deviation=None)
