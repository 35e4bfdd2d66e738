"""How a table is read: the layout that is guessed, and what the user may choose in place of the guess."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, cast, get_args

from msgspec import Struct

from sidebench.formats.delimited import EVERY_TABLE, Mark, Row
from sidebench.formats.tables.cells import Content, is_figure
from sidebench.results.errors import ReadError
from sidebench.results.model import Direction

Role = Literal[
    "name",  # of the benchmark
    "run",  # its cells name the runs
    "parameter",
    "value",
    "sample",  # one of several columns that measure the same thing
    "spread",  # the standard deviation of a value
    "date",  # of the run; it names the runs if nothing else does
    "price",
    "watts",
    "ignore",
    "side",  # a figure that is shown and does not count
    "trial",  # numbers the rows that are samples of one benchmark
    "detail",
    "count",  # of the samples behind a value
    "unit",
    "better",
    "metric",
    "status",
    "family",
    "parameters",  # several in one cell: a=1; b=2
    "headline",
]
ROLES: tuple[Role, ...] = get_args(Role)
FIGURES: tuple[Role, ...] = ("value", "sample", "side")
Across = Literal["runs", "metrics", "benchmarks"]
DECIMALS: dict[str, Mark] = {"point": ".", "comma": ","}


@dataclass(eq=False)
class Column:
    index: int
    head: str  # as written, or "column 3" if that is empty or not unique
    title: str  # the head without its unit and direction
    key: str  # the title as a keyword; "" if an apostrophe says it is none
    unit: str = ""
    better: Direction | None = None  # if it is stated
    role: Role = "ignore"
    rank: int = 0  # parameters follow the name in this order
    is_merged: bool = False  # an empty cell repeats the one above
    # What the guess goes by:
    sample: list[str] = field(default_factory=list)  # some of its filled cells
    holds: Content = "empty"
    kind: str = ""  # of its unit, in the head or in the cells
    direction: Direction | None = None  # stated or assumed

    @property
    def has_figures(self) -> bool:
        return any(map(is_figure, self.sample))


class Remark(NamedTuple):
    """Something about the layout that the user must know."""

    line: int
    text: str
    column: int | None = None
    option: str = ""  # of the command line, that would settle a doubt; "" if this is no doubt


class HistoryColumns(NamedTuple):
    """Of a table with a run for each machine and moment."""

    moment: Column
    has_commits: bool  # in `moment`; otherwise it holds dates
    machines: list[Column]
    subject: Column | None


@dataclass
class Layout:
    header: int  # its line
    columns: list[Column]
    across: Across = "runs"  # what the heads of the values name
    decimal: Mark | None = "."  # None if the numbers do not tell
    left_out: set[int] = field(default_factory=set)  # the lines of rows
    is_literal: bool = False  # our own report: nothing is pooled or assumed
    history: HistoryColumns | None = None
    remarks: list[Remark] = field(default_factory=list)
    problem: Remark | None = None  # why it cannot be read like this

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def run_columns(self) -> list[Column]:
        """The columns whose cells name the runs."""
        if self.history:
            return [*self.history.machines, self.history.moment]
        return self.having("run") or ([] if self.across == "runs" else self.having("date")[:1])

    @cached_property
    def label(self) -> int:
        """The place of the column that a row is called by."""
        return (self.having("name", "trial") or self.run_columns or self.columns)[0].index

    @property
    def doubts(self) -> list[Remark]:
        return [remark for remark in self.remarks if remark.option]

    def value_of(self, spread: Column) -> Column | None:
        """The value that a column of deviations belongs to: the only one, or the one just before it."""
        values = self.having("value")
        if len(values) == 1:
            return values[0] if self.across != "runs" or spread.index > values[0].index else None
        before = self.columns[spread.index - 1]
        is_last_alone = spread.index > values[-1].index and " " not in spread.key if values else True
        has_pairs = len(values) > 1 and self.columns[values[0].index + 1] not in values
        return before if before in values and (has_pairs or not is_last_alone) else None

    def unmerged(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows, with each merged cell repeated in the rows that it spans."""
        merged = {column.index: "" for column in self.columns if column.is_merged}
        for row in rows:
            if merged:
                merged = {index: row.cells[index] or above for index, above in merged.items()}
                row = Row(row.line, [merged.get(index, cell) for index, cell in enumerate(row.cells)])
            yield row

    def describe(self) -> str:
        """Such as `runs from gpu; benchmarks from model and batch; 1 row left out`."""
        values = _listed(self.having("value", "sample"))
        parts = [f"{'runs' if self.across == 'runs' else 'results'} {values}"]
        if self.run_columns:
            parts.insert(0, f"a run per {_listed(self.run_columns)}")
        if names := self.having("name", "parameter"):
            parts.append(f"a benchmark per {_listed(names)}")
        if trials := self.having("trial"):
            parts.append(f"a sample per {_listed(trials)}")
        elif self.having("sample"):
            parts.append("numbered columns as samples")
        if costs := self.having("price", "watts"):
            parts.append(f"costs {_listed(costs)}")
        if self.decimal == ",":
            parts.append("decimal commas")
        if count := len(self.left_out):
            parts.append("1 row left out" if count == 1 else f"{count:,} rows left out")
        return "; ".join(parts)


def _listed(columns: list[Column]) -> str:
    titles = [f"“{title}”" for title in dict.fromkeys(column.title or column.head for column in columns)]
    return ", ".join(titles if len(titles) < 5 else [*titles[:3], f"{len(titles) - 3:,} more"])


class Choices(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the user says of a table; the rest is guessed. The window stores it: never rename a field."""

    roles: dict[str, Role] = {}  # by a column's head or title. A row's name is "ignore" or "name".
    units: dict[str, str] = {}  # by head
    better: dict[str, Direction] = {}  # by head
    across: Across | None = None
    decimal: Mark | None = None
    header: int | None = None  # its line
    rows: dict[str, bool] = {}  # a row's label → whether it is read

    def name_of(self, column: Column) -> str | None:
        """The name under which this column has been given a role."""
        if column.head in self.roles:
            return column.head
        spellings = (column.head.casefold(), column.title.casefold(), f"column {column.index + 1}")
        return next((name for name in self.roles if name.casefold() in spellings), None)

    def check(self, tables: list["Table"]) -> None:
        """A mistyped column must not pass for a correction."""
        for name in self.roles:
            if not any(name in table.used for table in tables):
                heads = dict.fromkeys(column.head for table in tables for column in table.layout.columns)
                known = (
                    f"the columns are {', '.join(list(heads)[:30])}" if heads else "no file is a plain table"
                )
                raise ReadError(f"no table has a column or a row {name!r}: {known}")


def choices_for_all(roles: Mapping[str, str] | None, decimal: str | None) -> dict[str, Choices]:
    """The choices that `--as` and `--decimal` stand for."""
    for column, role in (roles or {}).items():
        if role not in ROLES:
            raise ReadError(f"{role!r} is no role for {column!r}; choose from {', '.join(ROLES)}")
    if decimal is not None and decimal not in DECIMALS:
        raise ReadError(f"the decimal mark is point or comma, not {decimal!r}")

    chosen = Choices(roles=cast(dict[str, Role], dict(roles or {})), decimal=DECIMALS.get(decimal or ""))
    return {EVERY_TABLE: chosen} if roles or decimal else {}


class ShownRow(NamedTuple):
    line: int
    cells: list[str]
    label: str  # under which to choose it; "" for the header and the rows above it


@dataclass
class Table:
    """How one table was read, with enough of its rows to show that."""

    key: str  # the same for every table with this header
    source: str  # the file's name, and the sheet's
    layout: Layout
    rows: list[ShownRow]
    count: int  # of all rows below the header
    used: set[str]  # the names in Choices.roles that it has


class UnclearTable(ReadError):
    """A table that other choices may make readable."""

    def __init__(self, message: str, tables: Iterable[Table] = ()) -> None:
        super().__init__(message)
        self.tables = list(tables)
