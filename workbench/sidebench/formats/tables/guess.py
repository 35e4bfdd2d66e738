"""Guesses each column's role from its head and a sample of its cells, around what the user has chosen.

Where the guess may well be wrong it leaves a doubt, which the user settles. Add a doubt sooner than a rule.
"""

import re
from collections import defaultdict
from itertools import islice, pairwise, permutations
from math import isclose

from sidebench.formats.delimited import Row
from sidebench.formats.reading import quoted
from sidebench.formats.tables import cells, heads
from sidebench.formats.tables.blocks import Block
from sidebench.formats.tables.footers import is_summary
from sidebench.formats.tables.layout import FIGURES, Across, Choices, Column, Layout, Remark, Role
from sidebench.results.model import Direction
from sidebench.results.names import age_of
from sidebench.results.units import parse_unit

_SAMPLE = 2000  # rows
_CHOSEN_NUMBERS = {"counter", "round"}
_NUMBERS = {*_CHOSEN_NUMBERS, "whole", "figures", "clock"}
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
    ("price", heads.PRICE, {*_NUMBERS, "amounts"} - {"counter"}),
    ("watts", heads.WATTS, {*_NUMBERS, "amounts"} - {"counter"}),
    ("parameter", heads.INPUT.pattern, {*_CHOSEN_NUMBERS, "whole", "text", "empty"}),
    ("detail", r"(?:start|end|finish)(?:ed)?(?: at| time)?|time|clock", {"clock"}),
    ("detail", heads.REMARK, None),
]


def guess_columns(block: Block, choices: Choices) -> Layout:
    """The rows of the block must be as wide as its header."""
    return _Guess(block, choices).layout()


class _Guess:
    """Each step gives roles to some of the columns that are still free."""

    def __init__(self, block: Block, choices: Choices) -> None:
        self._rows, self._titles, self._choices = block.rows, block.titles, choices
        columns = heads.parse_heads(block.header.cells)
        for column, below in zip(columns, block.units + [""] * len(columns), strict=False):
            column.unit = choices.units.get(column.head, column.unit or below)
            column.better = choices.better.get(column.head, column.better)
        self._layout = Layout(block.header.line, columns)
        self._having = self._layout.having
        self._free = dict.fromkeys(columns)
        named = defaultdict(list)
        for column in columns:
            named[choices.name_of(column)].append(column)
        self._chosen = {
            column: choices.roles[name] for name in choices.roles for column in named.get(name, ())
        }
        self._cells = _sample(columns, block.rows)
        self._holds = {column: cells.content(self._cells[column], column.unit) for column in columns}
        self._across = choices.across
        self._has_main = False  # a value with a head such as `time`

    def layout(self) -> Layout:
        self._take_by_head()
        self._take_samples()
        self._take_main_value()
        self._take_run()
        self._take_name()
        figures = self._results()
        across = self._across or self._guess_across(figures)
        are_runs = across == "runs" and not self._having("run")
        self._layout.across = "runs" if are_runs else "metrics" if self._having("name") else "benchmarks"
        if self._layout.across == "runs":
            self._take_runs(figures)
        else:
            self._take_metrics(figures)
        self._find_merged()
        for column in list(self._free):
            self._take_leftover(column)
        self._check_dates()
        heads.apply_titles(self._titles, self._layout)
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
        numbers = [column for column in self._free if self._holds[column] in _NUMBERS and column.title]
        return [column for column in numbers if not heads.RESTATING.fullmatch(column.key)]

    def _texts(self) -> list[Column]:
        return [column for column in self._free if self._holds[column] in ("text", "trials")]

    def _guessed(self, role: Role) -> list[Column]:
        return [column for column in self._having(role) if column not in self._chosen]

    def _take_by_head(self) -> None:
        for column, role in self._chosen.items():
            self._take(column, role if self._choices.across else self._meant(column, role))
            if role == "parameter":
                column.title = heads.PARAMETER.sub("", column.title)
        for column in list(self._free):
            holds = self._holds[column]
            rules = (
                role
                for role, head, kinds in _RULES
                if holds in (kinds or [holds]) and re.fullmatch(head, column.key)
            )
            if column.key and (stated := heads.PARAMETER.match(column.title)):
                column.title = column.title[stated.end() :]
                self._take(column, "parameter")
            elif found := next(rules, None):
                self._take(column, "detail" if found != "parameter" and self._having(found) else found)
        if not self._having("name") and (names := heads.claimants(self._free, heads.NAME)):
            self._take(names[0], "name")

    def _meant(self, column: Column, role: Role) -> Role:
        """`sample` and `run` may be said of what the cells name, or of the column itself."""
        if role == "sample" and self._holds[column] in ("counter", "trials", "text", "dates"):
            return "trial"
        if role == "run" and self._has_figures(column):
            labels = [other for other in self._layout.columns[: column.index] if self._holds[other] == "text"]
            # If its cells named the runs, these would share no benchmark.
            if (
                self._unit(column)
                or heads.sample_of(column) is not None
                or (labels and not self._tells_apart(column, labels))
            ):
                self._across = "runs"
                return "value"
        return role

    def _take_samples(self) -> None:
        numbered = [column for column in self._free if heads.sample_of(column) is not None]
        if len(numbered) > 1 and self._across != "runs":
            may_be_runs = numbered[0].key.startswith("run") and not heads.claimants(self._free, heads.RUN)
            doubt = "and its like are read as samples, though they may be runs" if may_be_runs else ""
            for column in numbered:
                self._take(column, "sample", doubt if column is numbered[0] else "", "run")
        for column in self._having("sample"):
            column.title = heads.sample_of(column) or ""
        ages = {age_of(column.title) for column in self._figures()}
        if {-1, 1} <= ages or len({column.title for column in self._having("sample")}) > 1:
            self._across = self._across or "runs"

    def _take_main_value(self) -> None:
        figures = self._figures()
        named = [
            column
            for column in heads.claimants(self._free, heads.VALUE)
            if self._holds[column] in _NUMBERS or column.key == "value"
        ]
        main = next(iter(named or [c for c in figures if heads.MEASURED.fullmatch(c.key)]), None)
        if not main or self._across == "runs" or self._having("value", "sample"):
            return
        before = [column for column in figures if column.index < main.index and column.unit == main.unit]
        if (
            main.key in ("mean", "average", "avg")
            and len(before) > 1
            and not any(map(self._is_stepped, before))
            and not heads.resembles(before[0], before[1:])  # T1, T2 and T3 are its samples
            and main.index == len(self._layout.columns) - 1
        ):
            return  # of the runs before it
        self._take(main, "value")
        self._has_main = True
        if twin := next((c for c in named[1:] if (c.key, c.unit) == (main.key, main.unit)), None):
            text = f"several columns are headed {quoted(main.title)}"
            option = f"--as {quoted(f'{twin.head}=value')}"
            self._layout.problem = Remark(self._layout.header, text, twin.index, option)

    def _take_run(self) -> None:
        runs = heads.claimants(self._free, heads.RUN)
        others = [column for column in self._figures() if column not in runs]
        is_alike = len(others) > 1 and len(set(map(self._kind, others))) == 1 and not self._has_main
        has_runs = len(runs) > 1 or self._across == "runs" or (is_alike and self._having("name"))
        for column in runs:
            is_label = column.key == "run" or not (column.index or self._unit(column))
            is_run_itself = self._holds[column] in _NUMBERS and not is_label and not self._having(*FIGURES)
            if column.key == "run" and self._holds[column] in ("counter", "trials") and has_runs:
                self._take(column, "trial")
            elif not (is_run_itself or self._across == "runs" or self._having("run")):
                self._take(column, "run")

    def _take_name(self) -> None:
        """Without a name, each value's head is a benchmark."""
        for metric in self._guessed("metric"):
            # Side figures need a headline, so these are benchmarks of their own.
            if all(row.cells[metric.index] for row in self._rows):
                metric.role = "parameter" if metric.index or self._having("name") else "name"
        if self._having("name"):
            return
        first = self._layout.columns[0]
        inputs = [column for column in self._guessed("parameter") if heads.INPUT.fullmatch(column.key)]
        # Where each row is a day or a trial, text after its figures is a remark.
        texts = self._texts()
        if first.role in ("date", "trial") and not any(self._tells_apart(text, [first]) for text in texts):
            texts = [
                text for text in texts if not any(figure.index < text.index for figure in self._figures())
            ]
        if names := texts or inputs or (self._guessed("date") if self._across == "runs" else []):
            self._take(names[0], "name")
        elif (first in self._free or first in self._guessed("detail")) and not (
            self._having("run", "trial", "date") or self._unit(first)
        ):
            is_counter = self._holds[first] == "counter"
            self._take(
                first, "name", "is read as names, though it may number trials" if is_counter else "", "sample"
            )

    def _results(self) -> list[Column]:
        """The free columns of figures that are no settings. If there are none, any figures will do."""
        figures = self._figures()
        settings = [column for column in figures[:10] if self._is_stepped(column) or self._is_amount(column)]
        if self._having(*FIGURES) or len(settings) < len(figures):
            figures = [column for column in figures if column not in settings]
            for column in filter(self._is_stepped, settings):
                self._take(column, "parameter")
        if not (figures or self._having(*FIGURES)):
            spare = [
                *self._free,
                *(c for c in self._guessed("detail") if c.key == "time"),
                *self._guessed("price"),
                *self._guessed("watts"),
            ]
            return [c for c in spare if self._has_figures(c) and not heads.SPREAD.fullmatch(c.key)]
        # A latency's percentile beside a rate restates nothing.
        directions = [self._direction(column) for column in (*self._having("value"), *figures)]
        percentiles = [c for c in self._free if heads.PERCENTILE.fullmatch(c.key) and all(directions)]
        return figures + [
            column for column in percentiles if self._direction(column) not in (None, *directions)
        ]

    def _is_stepped(self, column: Column) -> bool:
        """Whether the first benchmarks all go through the same round numbers, as results never do."""
        names = self._having("name")
        if heads.INPUT.fullmatch(column.key):
            return self._tells_apart(column, [*names, *self._having("run")])
        if self._holds[column] not in _CHOSEN_NUMBERS or age_of(column.title) or not names:
            return False
        steps = defaultdict(list)
        for row in self._rows[:_SAMPLE]:
            steps[row.cells[names[0].index]].append(row.cells[column.index])
        first, *others = islice(steps.values(), 3)
        return bool(others) and len(set(first)) > 1 and all(first == other for other in others)

    def _is_amount(self, column: Column) -> bool:
        has_spread = any(heads.SPREAD.fullmatch(other.key) for other in self._layout.columns)
        return (
            bool(heads.AMOUNT.fullmatch(column.key))
            and self._holds[column] in _CHOSEN_NUMBERS
            and not has_spread
        )

    def _guess_across(self, figures: list[Column]) -> Across:
        values = [*self._having("value"), *figures]
        kinds = [(self._kind(column), column.better) for column in values if column.unit or column.better]
        unkeyed = [column for column in self._guessed("name") if column.key not in heads.NAME]
        are_runs = not (
            self._has_main
            or self._having("run", "sample")
            or (unkeyed and self._having("price", "watts"))
            or len(set(kinds)) == len(kinds) > 1
            or 1 < sum(not self._unit(column) for column in values) < len(values) - 1
            or any(map(heads.names_a_metric, values))
        )
        if not (are_runs or self._having("run")):
            # Beside plain benchmarks with one metric, a column such as `gpu` is a parameter.
            has_metrics = self._having("price", "watts") or {"higher", "lower"} <= set(
                map(self._direction, values)
            )
            texts = unkeyed + self._texts() if has_metrics else unkeyed
            if runs := heads.claimants(texts, heads.HARDWARE) or (texts if self._having("price") else []):
                self._take(runs[0], "run")
                self._take_name()
        is_history = not self._having("name") and (len(values) < 2 or self._having("date"))
        return "runs" if are_runs and not is_history else "metrics"

    def _take_runs(self, figures: list[Column]) -> None:
        for column in [] if self._having("sample") else figures:
            others = [other for other in figures[:12] if other is not column]
            kinds = set(map(self._kind, others))
            is_odd = len(others) > 1 and len(kinds) == 1 and self._kind(column) not in kinds
            if heads.compares(column, others) or (is_odd and self._kind(column) == "%"):
                continue
            if is_odd and kinds != {""} and not heads.resembles(column, others):
                self._take(column, "detail", "is no run, as its unit is not that of the others", "run")
            elif self._is_ratio(column):
                self._take(column, "detail", "is no run, as it is the ratio of two others", "run")
            else:
                self._take(column, "value")
        values = self._having("value")
        # A run that mostly failed, or has not been measured yet, is still a run.
        for column in [c for c in self._free if values and c.title and self._holds[c] not in _NUMBERS]:
            is_label = column.index < values[0].index and self._tells_apart(column, self._having("name"))
            has_unit = column.unit in {value.unit for value in values} - {""}
            is_run = (
                has_unit or heads.resembles(column, values) or (self._has_figures(column) and not is_label)
            )
            if is_run and not heads.RESTATING.fullmatch(column.key):
                self._take(column, "value")
        if values and not self._having("name", "trial") and len(self._rows) > 1:
            self._take(values[0], "value", "is read as samples, as no column names the benchmarks", "name")
        for column in self._having("price", "watts"):
            self._take(column, "detail", "is shown as a detail, and not as a run")
        if len(values) > 1 and not self._across:
            for column in heads.claimants(self._guessed("name"), [*heads.HARDWARE, "language", "framework"]):
                self._take(column, "name", "names the benchmarks, though it may name the runs", "run")

    def _is_ratio(self, column: Column) -> bool:
        """Whether its first figures are those of one earlier run over another's."""
        earlier = self._having("value")
        if len(earlier) > 6 or self._unit(column) or heads.resembles(column, earlier):
            return False
        for pair in permutations(earlier, 2):
            rows = ([cells.rough_number(row.cells[c.index]) for c in (column, *pair)] for row in self._rows)
            found = {(own, a / b) for own, a, b in islice(rows, 20) if own and a and b and b != 1}
            if len(found) > 1 and all(isclose(own, ratio, rel_tol=0.01) for own, ratio in found):
                return True
        return False

    def _take_metrics(self, figures: list[Column]) -> None:
        """Beside a main value, a figure counts only if it pulls the other way, as a rate and a time do."""
        main = next(iter(self._having("value", "sample")), None)
        for column in figures:
            direction = self._direction(column)
            is_stated = self._unit(column) or column.better
            if (
                self._layout.across == "benchmarks"
                or (not main and (direction or column is figures[0]))
                or (main and is_stated and {direction, self._direction(main)} == {"higher", "lower"})
            ):
                self._take(column, "value")
            elif is_stated or direction:
                self._take(column, "side")
            elif not main:
                self._take(column, "value", "is read as a further result", "parameter")

    def _take_leftover(self, column: Column) -> None:
        """Rows that differ in an unknown column are different benchmarks, never samples of one."""
        sample, is_wide = self._cells[column], self._layout.across == "runs"
        keys = [*self._layout.run_columns, *self._having("name", "metric", "unit", "parameters", "parameter")]
        remark = f"is shown as a detail, and not as a {'run' if is_wide else 'result'}"
        if not column.title:
            is_lost = column.index and self._holds[column] in _NUMBERS
            self._take(column, "ignore", "has no head, and is left out" if is_lost else "", "value")
        elif heads.SPREAD.fullmatch(column.key) and self._layout.value_of(column):
            self._take(column, "spread")
        elif column.key in ("count", "samples") and not (is_wide or self._is_amount(column)):
            self._take(column, "count")
        elif heads.RESTATING.fullmatch(column.key):
            self._take(column, "detail", remark if is_wide else "", "run" if column.key == "std" else None)
        elif not self._tells_apart(column, keys):
            is_among_runs = is_wide and any(value.index < column.index for value in self._having("value"))
            is_numeric = sample and all(cell[0].isdigit() for cell in sample)
            self._take(column, "detail", remark if is_among_runs or is_numeric else "")
        elif self._holds[column] in ("whole", "figures") and cells.look_measured(sample):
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
        for column in self._guessed("date"):
            sample, across = self._cells[column], self._layout.across
            are_shared = len(set(sample)) < len(sample) or not any(":" in cell for cell in sample)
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
        indices, index = [key.index for key in keys], column.index
        rows = (row.cells for row in self._layout.unmerged(self._rows))
        return any(
            seen.setdefault(tuple([row[i] for i in indices]), row[index]) != row[index] for row in rows
        )

    def _has_figures(self, column: Column) -> bool:
        return any(map(cells.is_figure, self._cells[column]))

    def _unit(self, column: Column) -> str:
        in_cells = (cells.split_figure(cell).unit for cell in self._cells[column][:5])
        return column.unit or next(filter(None, in_cells), "")

    def _kind(self, column: Column) -> str:
        return parse_unit(self._unit(column)).kind

    def _direction(self, column: Column) -> Direction | None:
        return column.better or heads.usual_direction(self._unit(column), column.title)


def _sample(columns: list[Column], rows: list[Row]) -> dict[Column, list[str]]:
    """Some filled cells of each column. The first rows are among them, as trials count up from there."""
    some = rows[: _SAMPLE // 2] + rows[_SAMPLE // 2 :: len(rows) // _SAMPLE * 2 + 1]
    some = [row for row in some if not is_summary(row.cells[0])] or some

    def filled(column: Column, rows: list[Row]) -> list[str]:
        return [cell for row in rows if (cell := row.cells[column.index])]

    return {column: filled(column, some) or filled(column, rows) for column in columns}
