"""What the user chose to see. It is stored in .sidebench documents: never rename a field.

A field's `Option` is its whole description: the flag, its help and the keyword of `sidebench.compare` follow
from it. The field's type says how it is given: a bool is a switch, a tuple may be repeated, a dict takes
KEY=VALUE, and a Literal lists the choices.
"""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from math import isfinite
from typing import Annotated, Any, Literal

import msgspec

from sidebench.results.errors import ReadError
from sidebench.results.model import Direction

EVERY_ROW = "*"
AUTOMATIC = "auto"
Statistic = Literal["", "mean", "median", "min"]


@dataclass(frozen=True)
class Option:
    flag: str
    metavar: str
    help: str
    parse: Callable[[str], Any] = str  # of the value, or each value; a ValueError's text is shown
    names_runs: bool = False  # its items or keys are runs, which a file or folder may stand for


def percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = -1
    if not (isfinite(value) and value >= 0):
        raise ValueError(f"{text!r} is not a percentage of 0 or more, such as 5 or 2.5")
    return value


def direction(text: str) -> str:
    if text not in ("higher", "lower"):
        raise ValueError(f"{text!r} is neither higher nor lower")
    return text


def amount(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = 0
    if not (isfinite(value) and value > 0):
        raise ValueError(f"{text!r} is not a number above 0, such as 1499 or 72.5")
    return value


_Amounts = dict[str, Annotated[float, msgspec.Meta(gt=0, le=sys.float_info.max)]]


class Assumption(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the user says of a row whose file is silent. It overrides only a direction that was assumed."""

    unit: str = ""
    better: Direction | None = None


class ChartSettings(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the user chose for a section's chart. What is empty, or does not fit the data, is automatic."""

    runs: tuple[str, ...] = ()  # ids; the settings hold for the section that has any of them
    kind: str = ""
    show: str = ""  # "values", "throughput" or "ratios"
    x: str = ""  # the parameter of a scaling chart, or a metric of a scatter
    y: str = ""
    series: str = ""  # "run", "benchmark" or a parameter
    panes: str = ""  # the same, or "none"
    scale: str = ""  # of the values: "linear" or "log"
    x_scale: str = ""
    shared_axes: bool = False

    def changed(self, **fields: Any) -> "ChartSettings":
        return msgspec.structs.replace(self, **fields)


class View(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Runs and columns are referred to by id or by displayed name; references to absent ones are ignored."""

    columns: Annotated[str, Option("--columns", "PARAMETER", "a column for each value of the parameter")] = ""
    families: Annotated[
        tuple[str, ...], Option("--family", "NAME", "a column for this family, group or function")
    ] = ()
    # Each section takes the first of these that it has.
    baselines: Annotated[
        tuple[str, ...],
        Option("--baseline", "NAME", "the column that ratios refer to (default: each section's first)"),
    ] = ()
    filter: Annotated[str, Option("--filter", "REGEX", "only rows whose name matches, in any case")] = ""
    only_changes: Annotated[bool, Option("--only-changes", "", "only rows that changed")] = False
    threshold: Annotated[
        float,
        msgspec.Meta(ge=0, le=sys.float_info.max),
        Option("--threshold", "PERCENT", "the least change that counts (default: 2)", percent),
    ] = 2.0
    hidden: Annotated[tuple[str, ...], Option("--hide", "RUN", "leave this run out", names_runs=True)] = ()
    order: Annotated[tuple[str, ...], Option("--order", "RUN", "these runs come first", names_runs=True)] = ()
    by_date: Annotated[bool, Option("--by-date", "", "the oldest run comes first")] = False
    names: Annotated[
        dict[str, str], Option("--rename", "RUN=NAME", "give a run another name", names_runs=True)
    ] = {}
    label_by: Annotated[
        str, Option("--label-by", "FIELD", f"name the runs after a system field; '{AUTOMATIC}' finds one")
    ] = ""
    where: Annotated[
        dict[str, str], Option("--where", "FIELD=TEXT", "only runs whose system field contains the text")
    ] = {}
    repeats: Annotated[
        tuple[tuple[str, ...], ...],
        Option("--repeats", "RUN,RUN...", f"make these runs one column; '{AUTOMATIC}' finds them"),
    ] = ()
    subtotals: Annotated[
        str, Option("--subtotals", "PARAMETER", "a mean for each of its values; or 'family'")
    ] = ""
    common_rows: Annotated[
        bool, Option("--common-rows", "", "take the means over the rows that all columns share")
    ] = False
    # "" groups by family.
    sort: Annotated[
        str, Option("--sort", "KEY[:COLUMN]", "by name, value, ratio, spread, p, reported-change and more")
    ] = ""
    descending: Annotated[bool, Option("--descending", "", "reverse the sort")] = False
    same: Annotated[dict[str, str], Option("--same", "NAME=NAME", "two names are one benchmark")] = {}
    # By row id, or EVERY_ROW.
    assumptions: Annotated[
        dict[str, Assumption],
        Option("--unit", "[ROW=]UNIT", "for every row, or this row, whose file does not say"),
        Option("--better", "[ROW=]higher|lower", "the direction, where the file does not say", direction),
    ] = {}
    statistic: Annotated[
        Statistic,
        Option("--statistic", "mean|median|min", "the value of a row with samples (default: the tool's own)"),
    ] = ""
    search: Annotated[
        str, Option("--search", "WORDS", "only rows that hold all these words, in any order")
    ] = ""
    only: Annotated[
        dict[str, str], Option("--only", "PARAMETER=VALUE", "only results with this value of the parameter")
    ] = {}
    best_of: Annotated[
        str, Option("--best-of", "PARAMETER", "each run at its best value of the parameter")
    ] = ""
    prices: Annotated[
        _Amounts, Option("--price", "RUN=AMOUNT", "what it costs", amount, names_runs=True)
    ] = {}
    watts: Annotated[
        _Amounts, Option("--watts", "RUN=WATTS", "the power that it draws", amount, names_runs=True)
    ] = {}
    per: Annotated[
        Literal["", "price", "watt"], Option("--per", "price|watt", "rank per price or per watt")
    ] = ""
    title: Annotated[str, Option("--title", "TEXT", "the comparison's title")] = ""
    charts: tuple[ChartSettings, ...] = ()  # `sidebench chart` has the flags for these

    def changed(self, **fields: Any) -> "View":
        return msgspec.structs.replace(self, **fields)

    def with_baseline(self, column: str) -> "View":
        return self.changed(baselines=(column, *(other for other in self.baselines if other != column)))

    def chart_for(self, runs: Collection[str]) -> ChartSettings:
        return next((each for each in self.charts if not set(each.runs).isdisjoint(runs)), ChartSettings())

    def with_chart(self, settings: ChartSettings) -> "View":
        others = tuple(each for each in self.charts if set(each.runs).isdisjoint(settings.runs))
        automatic = settings == ChartSettings(runs=settings.runs)
        return self.changed(charts=others if automatic else (settings, *others))

    def to_stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = msgspec.to_builtins(self)
        return stored

    @staticmethod
    def from_stored(stored: dict[str, Any] | None) -> "View":
        try:
            return msgspec.convert(stored or {}, View)
        except msgspec.ValidationError as error:
            raise ReadError(f"the saved view is damaged: {error}") from error
