"""Guesses each column's role from its head and a sample of its cells, around what the user has chosen.

Where the guess may well be wrong it leaves a doubt, which the user settles. Add a doubt sooner than a rule.
"""

import re
from collections import defaultdict
from itertools import islice, pairwise, permutations
from math import isclose

from sidebench.formats.reading import quoted
from sidebench.formats.tables import cells, heads
from sidebench.formats.tables.blocks import Block
from sidebench.formats.tables.footers import is_summary, sums_up_columns
from sidebench.formats.tables.history import history_columns
from sidebench.formats.tables.layout import FIGURES, Across, Choices, Column, Layout, Remark, Role
from sidebench.results.names import age_of
from sidebench.results.units import parse_unit

_SAMPLE = 2000  # rows
_MOST_COMPARED = 6  # runs, of which a further column may be a ratio or a summary
_ROUND_NUMBERS = {"counter", "round"}
_NUMBERS = {*_ROUND_NUMBERS, "whole", "figures", "clock"}
_COSTS = {*_NUMBERS, "amounts"} - {"counter"}
# The first that fits: a role, the heads that claim it, and what the cells must hold (None for anything).
_RULES: list[tuple[Role, str, set[str] | None]] = [
    ("better", ".*", {"directions"}),
    ("better", "better|direction|(?:higher|lower) is better", None),
    ("date", ".*", {"dates"}),
    ("date", "date|day|month", {"text", "whole"}),
    ("status", "status", None),
    ("status", "result|outcome", {"statuses"}),
    ("unit", "units?", None),
    ("metric", "metric", None),
    ("family", "family", None),
    ("parameters", "parameters|params", None),
    ("trial", rf"{heads.TRIAL}(?: (?:id|no|num|number|index|idx))?", {"counter", "trials"}),
    ("trial", "|#", {"trials"}),
    ("price", heads.PRICE, _COSTS),
    ("watts", heads.WATTS, _COSTS),
    ("parameter", heads.INPUT.pattern, {*_ROUND_NUMBERS, "whole", "text", "empty"}),
    ("detail", r"(?:start|end|finish)(?:ed)?(?: at| time)?|time|clock", {"clock"}),
    ("detail", heads.REMARK, None),
]


def guess_columns(block: Block, choices: Choices) -> Layout:
    """The rows of the block must be as wide as its header."""
    layout = _Guess(block, choices).layout()
    heads.apply_titles(block.titles, layout)
    return layout


def _examined_columns(block: Block, choices: Choices) -> list[Column]:
    # The first rows are among those looked at, as trials count up from there.
    rows = block.rows[: _SAMPLE // 2] + block.rows[_SAMPLE // 2 :: len(block.rows) // _SAMPLE * 2 + 1]
    rows = [row for row in rows if not is_summary(row.cells[0])] or rows
    columns = heads.parse_heads(block.header.cells)
    for column, unit_below in zip(columns, block.units + [""] * len(columns), strict=False):
        column.unit = choices.units.get(column.head, column.unit or unit_below)
        column.better = choices.better.get(column.head, column.better)
        for some in (rows, block.rows):
            column.sample = column.sample or [cell for row in some if (cell := row.cells[column.index])]
        column.holds = cells.content(column.sample, column.unit)
        units = [column.unit, *(cells.split_figure(cell).unit for cell in column.sample[:5])]
        unit = next(filter(None, units), "")
        column.kind = parse_unit(unit).kind
        column.direction = column.better or heads.assumed_direction(unit, column.title)
    return columns


class _Guess:
    """Each step gives roles to some of the columns that are still free."""

    def __init__(self, block: Block, choices: Choices) -> None:
        self._rows, self._choices = block.rows, choices
        self._columns = _examined_columns(block, choices)
        self._layout = Layout(block.header.line, self._columns)
        self._having = self._layout.having
        self._free = dict.fromkeys(self._columns)
        named = defaultdict(list)
        for column in self._columns:
            named[choices.name_of(column)].append(column)
        self._chosen = {column: role for name, role in choices.roles.items() for column in named[name]}
        self._across = choices.across  # None until something settles it
        self._has_main = False  # a value with a head such as `time`

    def layout(self) -> Layout:
        self._take_by_head()
        self._take_history()
        self._take_samples()
        self._take_main_value()
        self._take_run()
        self._take_name()
        figures = self._take_settings()
        across = self._across or self._guess_across(figures)
        if across == "runs" and not self._having("run"):
            self._take_runs(figures)
        else:
            self._layout.across = "metrics" if self._having("name") else "benchmarks"
            self._take_metrics(figures)
        self._find_merged()
        for column in list(self._free):
            self._take_leftover(column)
        self._check_dates()
        return self._layout

    def _take(self, column: Column, role: Role, remark: str = "", instead: Role | None = None) -> None:
        """With a role that the column may have instead, the remark is a doubt."""
        self._free.pop(column, None)
        column.role, column.rank = role, -len(self._free)
        if remark and column not in self._chosen:
            option = f"--as {quoted(f'{column.head}={instead}')}" if instead else ""
            text = f"{quoted(column.title or column.head)} {remark}"
            self._layout.remarks.append(Remark(self._layout.header, text, column.index, option))

    def _figures(self) -> list[Column]:
        numbers = [column for column in self._free if column.holds in _NUMBERS and column.title]
        return [column for column in numbers if not heads.RESTATING.fullmatch(column.key)]

    def _texts(self) -> list[Column]:
        return [column for column in self._free if column.holds in ("text", "trials")]

    def _guessed(self, *roles: Role) -> list[Column]:
        return [column for column in self._having(*roles) if column not in self._chosen]

    def _take_by_head(self) -> None:
        for column, role in self._chosen.items():
            self._take(column, role if self._choices.across else self._meant_role(column, role))
        for column in list(self._free):
            if ruled := _role_by_rule(column):
                is_second = ruled != "parameter" and self._having(ruled)
                self._take(column, "detail" if is_second else ruled)
        for column in self._having("parameter"):
            column.title = heads.PARAMETER.sub("", column.title)
        if not self._having("name") and (names := heads.headed_by(self._free, heads.NAME)):
            self._take(names[0], "name")

    def _meant_role(self, column: Column, role: Role) -> Role:
        """The user may say `sample` or `run` of what the cells name, or of the column itself."""
        if role == "sample" and column.holds in ("counter", "trials", "text", "dates"):
            return "trial"
        if role == "run" and column.has_figures:
            labels = [other for other in self._columns[: column.index] if other.holds == "text"]
            # If its cells named the runs, these would share no benchmark.
            is_one_per_label = labels and not self._tells_apart(column, labels)
            if column.kind or heads.sample_of(column) is not None or is_one_per_label:
                self._across = "runs"
                return "value"
        return role

    def _take_history(self) -> None:
        if self._having("run") or self._across == "runs":  # the user has said what the runs are
            return
        found = history_columns(list(self._free), self._having("name"), self._having("date"), self._rows)
        if not found:
            return
        self._layout.history = found
        for column in [*found.machines, found.moment] if found.has_commits else found.machines:
            self._take(column, "run")
        if found.subject:
            self._take(found.subject, "detail")
        for column in heads.headed_by(self._free, ["version", "build"]):
            varies = self._tells_apart(column, self._layout.run_columns)
            self._take(column, "parameter" if varies else "detail")

    def _take_samples(self) -> None:
        numbered = [column for column in self._free if heads.sample_of(column) is not None]
        if len(numbered) > 1 and self._across != "runs":
            if numbered[0].key.startswith("run") and not heads.headed_by(self._free, heads.RUN):
                doubt = "and its like are read as samples, though they may be runs"
                self._take(numbered[0], "sample", doubt, "run")
            for column in numbered:
                self._take(column, "sample")
        for column in self._having("sample"):
            column.title = heads.sample_of(column) or ""
        has_old_and_new = {-1, 1} <= {age_of(column.title) for column in self._figures()}
        if has_old_and_new or len({column.title for column in self._having("sample")}) > 1:
            self._across = self._across or "runs"

    def _take_main_value(self) -> None:
        keyed = heads.headed_by(self._free, heads.VALUE)
        named = [column for column in keyed if column.holds in _NUMBERS or column.key == "value"]
        measured = [column for column in self._figures() if heads.MEASURED.fullmatch(column.key)]
        main = next(iter(named or measured), None)
        if not main or self._across == "runs" or self._having("value", "sample") or self._averages_runs(main):
            return
        self._take(main, "value")
        self._has_main = True
        if twins := [other for other in named[1:] if (other.key, other.unit) == (main.key, main.unit)]:
            text = f"several columns are headed {quoted(main.title)}"
            option = f"--as {quoted(f'{twins[0].head}=value')}"
            self._layout.problem = Remark(self._layout.header, text, twins[0].index, option)

    def _averages_runs(self, column: Column) -> bool:
        """A last `Average` is of runs after `gcc` and `clang`, but of samples after `T1` and `T2`."""
        if column.key not in ("mean", "average", "avg") or column is not self._columns[-1]:
            return False
        before = [other for other in self._figures() if other is not column and other.unit == column.unit]
        if len(before) < 2 or any(map(self._is_stepped, before)):
            return False
        return not heads.resembles(before[0], before[1:])

    def _take_run(self) -> None:
        runs = heads.headed_by(self._free, heads.RUN)
        kinds = [column.kind for column in self._figures() if column not in runs]
        looks_wide = len(kinds) > 1 and len(set(kinds)) == 1 and not self._has_main and self._having("name")
        has_other_runs = len(runs) > 1 or self._across == "runs" or looks_wide
        for column in runs:
            is_label = column.key == "run" or not (column.index or column.kind)
            holds_results = column.holds in _NUMBERS and not is_label and not self._having(*FIGURES)
            is_counter = column.key == "run" and column.holds in ("counter", "trials")
            if is_counter and has_other_runs:
                self._take(column, "trial")
            elif is_counter and self._numbers_rows(column):
                self._take(column, "trial", "is read as numbering samples, though it may name runs", "run")
            elif not (holds_results or self._across == "runs" or self._having("run")):
                self._take(column, "run")

    def _numbers_rows(self, column: Column) -> bool:
        """Whether it counts rows that nothing else names."""
        others = {*self._having("name", "parameter", "metric"), *self._texts()} - {column}
        return not others and len(set(column.sample)) == len(column.sample)

    def _take_name(self) -> None:
        """Without a name, each value's head is a benchmark."""
        for metric in self._guessed("metric"):
            # Side figures need a headline, so these are benchmarks of their own.
            if all(row.cells[metric.index] for row in self._rows):
                metric.role = "parameter" if metric.index or self._having("name") else "name"
        if self._having("name"):
            return
        first, texts = self._columns[0], self._texts()
        if first.role in ("date", "trial") and not any(self._tells_apart(text, [first]) for text in texts):
            # Where each row is a day or a trial, text after its figures is a remark.
            figures = self._figures()
            texts = [text for text in texts if not figures or text.index < figures[0].index]
        inputs = [column for column in self._guessed("parameter") if heads.INPUT.fullmatch(column.key)]
        dates = self._guessed("date") if self._across == "runs" else []
        is_first_spare = first in (*self._free, *self._guessed("detail")) and not first.kind
        if names := texts or inputs or dates:
            self._take(names[0], "name")
        elif is_first_spare and not self._having("run", "trial", "date"):
            doubt = "is read as names, though it may number trials" if first.holds == "counter" else ""
            self._take(first, "name", doubt, "sample")

    def _take_settings(self) -> list[Column]:
        """Returns the other columns of figures, which are results."""
        figures = self._figures()
        settings = [column for column in figures[:10] if self._is_stepped(column) or self._is_amount(column)]
        if self._having(*FIGURES) or len(settings) < len(figures):
            figures = [column for column in figures if column not in settings]
            for column in filter(self._is_stepped, settings):
                self._take(column, "parameter")
        if not (figures or self._having(*FIGURES)):  # then any figures will do
            times = [column for column in self._guessed("detail") if column.key == "time"]
            spare = [*self._free, *times, *self._guessed("price", "watts")]
            return [
                column for column in spare if column.has_figures and not heads.SPREAD.fullmatch(column.key)
            ]
        # A latency's percentile beside a rate restates nothing.
        directions = {column.direction for column in (*self._having("value"), *figures)}
        opposed = [column for column in self._free if column.direction not in (None, *directions)]
        return figures + [c for c in opposed if heads.PERCENTILE.fullmatch(c.key) and None not in directions]

    def _is_stepped(self, column: Column) -> bool:
        """Whether the first benchmarks all go through the same round numbers, as results never do."""
        names = self._having("name")
        if heads.INPUT.fullmatch(column.key):
            return self._tells_apart(column, [*names, *self._having("run")])
        if column.holds not in _ROUND_NUMBERS or age_of(column.title) or not names:
            return False
        steps = defaultdict(list)
        for row in self._rows[:_SAMPLE]:
            steps[row.cells[names[0].index]].append(row.cells[column.index])
        first, *others = islice(steps.values(), 3)
        return bool(others) and len(set(first)) > 1 and all(first == other for other in others)

    def _is_amount(self, column: Column) -> bool:
        if column.holds not in _ROUND_NUMBERS or not heads.AMOUNT.fullmatch(column.key):
            return False
        return not any(heads.SPREAD.fullmatch(other.key) for other in self._columns)

    def _guess_across(self, figures: list[Column]) -> Across:
        """The columns of figures are runs, unless something shows that they measure different things."""
        values = [*self._having("value"), *figures]
        stated = [(column.kind, column.better) for column in values if column.unit or column.better]
        # Names that were taken for want of a head such as `benchmark` may be those of runs.
        loose_names = [column for column in self._guessed("name") if column.key not in heads.NAME]
        has_costs = bool(self._having("price", "watts"))
        are_metrics = (
            self._has_main
            or self._having("run", "sample")
            or (loose_names and has_costs)
            or len(set(stated)) == len(stated) > 1  # no two share a unit
            or 1 < sum(not column.kind for column in values) < len(values) - 1  # some have none
            or any(map(heads.names_a_metric, values))
        )
        if not are_metrics:
            is_history = not self._having("name") and (len(values) < 2 or self._having("date"))
            return "metrics" if is_history else "runs"
        # Beside plain benchmarks with one metric, a column such as `gpu` is only a parameter.
        has_several = has_costs or {"higher", "lower"} <= {column.direction for column in values}
        texts = loose_names + self._texts() if has_several else loose_names
        runs = heads.headed_by(texts, heads.HARDWARE) or (texts if self._having("price") else [])
        if runs and not self._having("run"):
            self._take(runs[0], "run")
            self._take_name()
        return "metrics"

    def _take_runs(self, figures: list[Column]) -> None:
        for column in [] if self._having("sample") else figures:
            others = [other for other in figures[:12] if other is not column]
            kinds = {other.kind for other in others}
            is_odd = len(others) > 1 and len(kinds) == 1 and column.kind not in kinds
            is_odd = is_odd and (kinds != {""} or column.kind == "%")
            if heads.compares(column, others):
                continue
            if is_odd and not heads.resembles(column, others):
                self._take(column, "detail", "is no run, as its unit is not that of the others", "run")
            elif self._follows_from_runs(column):
                self._take(column, "detail", "is no run, as its figures follow from the others", "run")
            else:
                self._take(column, "value")
        values = self._having("value")
        units = {value.unit for value in values if value.unit}
        # A run that mostly failed, or has not been measured yet, is still a run.
        for column in [c for c in self._free if values and c.title and c.holds not in _NUMBERS]:
            is_label = column.index < values[0].index and self._tells_apart(column, self._having("name"))
            is_alike = column.unit in units or heads.resembles(column, values)
            if (is_alike or (column.has_figures and not is_label)) and not heads.RESTATING.fullmatch(
                column.key
            ):
                self._take(column, "value")
        if values and not self._having("name", "trial") and len(self._rows) > 1:
            self._take(values[0], "value", "is read as samples, as no column names the benchmarks", "name")
        for column in self._having("price", "watts"):
            self._take(column, "detail", "is shown as a detail, and not as a run")
        if len(values) > 1 and not self._across:
            for column in heads.headed_by(self._guessed("name"), [*heads.HARDWARE, "language", "framework"]):
                self._take(column, "name", "names the benchmarks, though it may name the runs", "run")

    def _follows_from_runs(self, column: Column) -> bool:
        """Whether its first figures sum up those of the earlier runs, or are the ratios of two of them."""
        earlier = self._having("value")
        if not 1 < len(earlier) <= _MOST_COMPARED or heads.resembles(column, earlier):
            return False
        numbers = ([cells.rough_number(row.cells[c.index]) for c in (*earlier, column)] for row in self._rows)
        rows = [[number or 0.0 for number in row] for row in islice(numbers, 20)]
        if sums_up_columns(column.title, [row for row in rows if all(row)]):
            return True
        for over, under in () if column.kind else permutations(range(len(earlier)), 2):
            usable = [row for row in rows if row[-1] and row[over] and row[under] not in (0, 1)]
            found = {(row[-1], row[over] / row[under]) for row in usable}
            if len(found) > 1 and all(isclose(own, ratio, rel_tol=0.01) for own, ratio in found):
                return True
        return False

    def _take_metrics(self, figures: list[Column]) -> None:
        """Beside a main value, a figure counts only if it pulls the other way, as a rate and a time do."""
        main = next(iter(self._having("value", "sample")), None)
        for column in figures:
            is_stated = column.kind or column.better
            if main:
                counts = bool(is_stated) and {column.direction, main.direction} == {"higher", "lower"}
            else:
                counts = bool(column.direction) or column is figures[0]
            if counts or self._layout.across == "benchmarks":
                self._take(column, "value")
            elif is_stated or column.direction:
                self._take(column, "side")
            elif not main:
                self._take(column, "value", "is read as a further result", "parameter")

    def _take_leftover(self, column: Column) -> None:
        """Rows that differ in an unknown column are different benchmarks, never samples of one."""
        is_wide = self._layout.across == "runs"
        keys = [*self._layout.run_columns, *self._having("name", "metric", "unit", "parameters", "parameter")]
        remark = f"is shown as a detail, and not as a {'run' if is_wide else 'result'}"
        if not column.title:
            is_lost = column.index and column.holds in _NUMBERS
            self._take(column, "ignore", "has no head, and is left out" if is_lost else "", "value")
        elif heads.SPREAD.fullmatch(column.key) and self._layout.value_of(column):
            self._take(column, "spread")
        elif column.key in ("count", "samples") and not (is_wide or self._is_amount(column)):
            self._take(column, "count")
        elif heads.RESTATING.fullmatch(column.key):
            # `std` may be the standard library.
            self._take(column, "detail", remark if is_wide else "", "run" if column.key == "std" else None)
        elif not self._tells_apart(column, keys):
            is_among_runs = is_wide and any(value.index < column.index for value in self._having("value"))
            is_numeric = column.sample and all(cell[0].isdigit() for cell in column.sample)
            self._take(column, "detail", remark if is_among_runs or is_numeric else "")
        elif column.holds in ("whole", "figures") and cells.look_measured(column.sample):
            self._take(column, "detail", "is taken to be measured, though it may be a setting", "parameter")
        else:
            self._take(column, "parameter")

    def _find_merged(self) -> None:
        """A spreadsheet saves a merged cell in its first row only, so such a column never repeats itself."""
        labels = [*self._having("name", "run", "parameter", "date", "trial"), *self._texts()]
        last = max((column.index for column in self._having("name", "run")), default=-1)
        for column in labels:
            texts = [row.cells[column.index] for row in self._rows[:_SAMPLE]]
            is_outer = column.index <= last and any(other.index > column.index for other in labels)
            if is_outer and texts[0] and "" in texts:
                repeats = any(text and text == above for above, text in pairwise(texts))
                column.is_merged = not repeats or (column.role == "name" and bool(self._having("parameter")))

    def _check_dates(self) -> None:
        """Dates that neither name the runs nor stay the same within each only annotate the rows."""
        for column in () if self._layout.history else self._guessed("date"):
            dates, across = column.sample, self._layout.across
            are_shared = len(set(dates)) < len(dates) or not any(":" in date for date in dates)
            if self._having("run"):
                dates_runs = not self._tells_apart(column, self._having("run"))
            elif across == "metrics":
                dates_runs = are_shared and self._tells_apart(column, self._having("name", "parameter"))
            else:
                dates_runs = across == "benchmarks"
            column.role = "date" if dates_runs else "detail"

    def _tells_apart(self, column: Column, keys: list[Column]) -> bool:
        """Whether two rows that agree in `keys` differ in this column."""
        seen: dict[tuple[str, ...], str] = {}
        indices = [key.index for key in keys]
        for _, row in self._layout.unmerged(self._rows):
            if (
                seen.setdefault(tuple([row[index] for index in indices]), row[column.index])
                != row[column.index]
            ):
                return True
        return False


def _role_by_rule(column: Column) -> Role | None:
    if column.key and heads.PARAMETER.match(column.title):
        return "parameter"
    for role, head, contents in _RULES:
        if (contents is None or column.holds in contents) and re.fullmatch(head, column.key):
            return role
    return None
