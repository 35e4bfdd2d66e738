"""A finished comparison. The window, the command line and the reports only display it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidebench.analysis.arrays import Codes, Floats, Mask, pick
from sidebench.analysis.table import Key
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Change, Direction, Measurement, Run, Status, Throughput

if TYPE_CHECKING:
    from sidebench.analysis.verdicts import Judgement

MOST_EMPTY_CELLS = 5_000_000
# A grid of more cells than this, with under a tenth of them filled, reads better as a list.
_LARGE_GRID = 100_000
_PREPARED = ("values", "ratios", "verdicts", "changed", "present", "comparable", "names")

Verdict = Literal["unknown", "same", "better", "worse"]
VERDICTS: tuple[Verdict, ...] = ("unknown", "same", "better", "worse")
UNKNOWN, SAME, BETTER, WORSE = range(4)


class Machine(Struct, frozen=True):
    """What runs are called whose own names say nothing."""

    name: str  # such as "RTX 3090 (Core i7-13700K)"
    short: str  # the part that did the work
    detail: str  # the other part
    runs: int  # how many are called so


class RunLabel(Struct, frozen=True):
    """How a run is shown, everywhere."""

    run: Run
    name: str  # distinct among the open runs
    colour: str  # "#rrggbb"
    shown: bool  # neither hidden nor excluded by a system field
    machine: Machine | None = None
    given_name: str = ""  # by the user, who may give several runs one


class Column(Struct, frozen=True):
    id: str
    name: str
    short: str  # its name where room is scarce, with the detail beside it
    detail: str  # such as the rest of the hardware, or "3 repeats"
    processor: str  # where the column is named for its hardware
    hardware: str  # what sets its machine apart within the section, or ""
    colour: str
    runs: tuple[Run, ...]
    geomean: float | None  # of its ratios, over `shared` rows
    shared: int
    wins: int  # rows better than the baseline by more than the threshold
    losses: int
    price: float | None
    watts: float | None

    def cost(self, per: str) -> float | None:
        """Its price or watts, for a ranking per that."""
        return self.price if per == "price" else self.watts


class Rank(Struct, frozen=True):
    column: int
    name: str  # the column's short name
    detail: str
    score: float  # against the baseline, over the rows that all ranked columns share; above 1 is better


class Row(Struct, frozen=True, gc=False):
    key: Key
    name: str  # whole; with the run's name in front where the run is part of the row
    family: str
    label: str  # what tells it from the other rows of its family, or the family if nothing does
    parameters: dict[str, str]
    metric: str | None
    headline: bool  # whether it counts in the means and the gate: a side figure or a restatement does not
    unit: str  # of every number in its cells
    better: Direction | None
    better_assumed: bool = False  # no file states the direction; it follows from the unit
    run: str | None = None  # the run's name, where the columns are not runs
    parent: str | None = None  # the row that this side figure or restatement folds under
    note: str = ""  # why it is folded

    @property
    def id(self) -> str:
        return self.key.id

    @property
    def whole_name(self) -> str:
        return f"{self.name} ({self.metric})" if self.metric else self.name


class Cell(Struct, frozen=True):
    value: float | None
    status: Status
    ratio: float | None  # above 1 is better than the baseline
    verdict: Verdict
    changed: bool  # a verdict of change; or, where no test is possible, a large difference or another outcome
    reason: str  # the verdict's grounds, in words
    test: str  # the test's name; "" where none was possible
    p: float | None  # uncorrected
    significant: bool | None  # after correction, and enough evidence for a verdict; None without a test
    like_for_like: bool  # False where its workload is not the baseline's
    samples: Sequence[float]
    low: float | None  # the ends of an error bar
    high: float | None
    spread: str  # what the error bar is, such as "95% interval"
    throughput: list[Throughput]
    reported: Change | None
    sources: list[tuple[Run, Measurement]]  # as read, in their own units; several for repeats
    message: str = ""  # why it failed, or a doubt to show beside the value
    ratio_interval: tuple[float, float] | None = None  # at 95%, for samples that were measured in turns
    chosen: str = ""  # under "best of", the value that was best


class Mean(Struct, frozen=True):
    """Geometric means over some of a section's rows, a figure per column."""

    label: str
    geomeans: list[float | None]
    counts: list[int]


class Highlight(Struct, frozen=True):
    """One of the largest changes."""

    row: Row
    column: int
    ratio: float
    verdict: Verdict


class Offer(Struct, frozen=True):
    """A view worth a click."""

    text: str
    view: View
    runs: frozenset[str] = frozenset()  # if there are any, it concerns only the sections that hold one
    current: bool = False


class Rows(Sequence[Row]):
    """Each is made when it is asked for."""

    def __init__(self, describe: Callable[[int], Row], order: Codes) -> None:
        self._describe, self._order = describe, order

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[Row]:
        return map(self._describe, self._order.tolist())

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self._describe(row) for row in self._order[index].tolist()]
        return self._describe(int(self._order[index]))


@dataclass(frozen=True)
class Section:
    """Columns linked by shared rows. Rows are filtered and sorted; folded ones follow their parent."""

    id: str
    title: str
    columns: list[Column]
    baseline: int
    grouped: bool  # whether the rows of a family are adjacent
    answer: str  # a headline, without a full stop
    basis: str  # sentences on what it rests on, and what it leaves out
    ranking: list[Rank]  # best first; empty where none holds
    before_and_after: bool  # no contest: the answer sets the first other column against the baseline
    per: str  # "price" or "watt", if the ranking is per that
    summary: list[str]  # sentences
    metrics: list[Mean]  # one for each headline metric, where there are several
    subtotals: list[Mean]  # by View.subtotals, and by run where the run is part of the row
    highlights: list[Highlight]
    caveats: list[str]
    # What the rest is drawn from. Displays have no need of these.
    judgement: "Judgement"
    order: Codes  # the grid's rows that are shown
    as_listing: Callable[[], "Section"]

    @cached_property
    def rows(self) -> Sequence[Row]:
        return Rows(self.judgement.grid.describe_row, self.order)

    @property
    def total_rows(self) -> int:
        """Before filtering."""
        return self.judgement.grid.size

    @property
    def reporting_columns(self) -> list[int]:
        """Those whose file reports changes of its own."""
        return self.judgement.grid.reporting_columns

    @property
    def parameters(self) -> list[str]:
        return self.judgement.grid.parameters

    @property
    def is_one_race(self) -> bool:
        """Whether it holds just one benchmark, measured in turns."""
        return bool(self.judgement.evidence.intervals) and int(self.judgement.grid.counted.sum()) == 1

    @property
    def best_of(self) -> str:
        choice = self.judgement.grid.table.choice
        return choice.parameter if choice else ""

    @cached_property
    def chosen(self) -> list[list[str]]:
        """Under "best of": for each column, the values that were its best in some row."""
        grid, count = self.judgement.grid, len(self.columns)
        found: list[list[str]] = [[] for _ in self.columns]
        if choice := grid.table.choice:
            codes = choice.values.codes[grid.entry]
            shown = (codes >= 0) & (self.positions[grid.row] >= 0)
            for pair in set((codes * count + grid.column)[shown].tolist()):
                code, column = divmod(pair, count)
                found[column].append(choice.values.labels[code])
        return found

    def cell(self, row: int, column: int) -> Cell | None:
        """None where the column lacks the row."""
        cell = self.judgement.grid.cell_at(self.order[row], column)
        return None if cell is None else next(self.judgement.describe(np.array([cell])))

    def cells(self, rows: Sequence[int], *, with_reasons: bool = True) -> Iterator[list[Cell | None]]:
        """Those of each row: several times faster than asking for them one by one."""
        places = self._dense(np.arange(len(self.judgement.ratios)), -1)[rows]
        described = self.judgement.describe(places[places >= 0], with_reasons=with_reasons)
        return ([next(described) if filled else None for filled in row] for row in (places >= 0).tolist())

    def index_of(self, row_id: str) -> int | None:
        row = self.judgement.grid.rows_by_id.get(row_id)
        return None if row is None or self.positions[row] < 0 else int(self.positions[row])

    def readable(self) -> "Section":
        """Itself; or, if it is large and mostly empty, a list of its results beside the baseline's."""
        return self._listing or self

    def prepare(self) -> None:
        """Does now the work that the first use of an array or id would do, for a caller on another thread."""
        shown = self.readable()
        for name in _PREPARED:
            getattr(shown, name)
        shown.index_of("")

    # An item per row.

    @cached_property
    def names(self) -> list[str]:
        return pick(self.judgement.grid.names, self.order)

    @cached_property
    def families(self) -> Codes:
        return self.judgement.grid.families.codes[self.order]

    @cached_property
    def unit_codes(self) -> Codes:
        return self.judgement.grid.units.codes[self.order]

    @cached_property
    def signs(self) -> Codes:
        """1 where higher is better, −1 where lower is, and 0 where that is unknown."""
        return self.judgement.grid.signs[self.order]

    @cached_property
    def assumed(self) -> Mask:
        """Where no file states the direction, and it follows from the unit."""
        return self.judgement.grid.assumed_signs[self.order]

    @cached_property
    def folded(self) -> Mask:
        return self.judgement.grid.folded[self.order]

    @cached_property
    def counted(self) -> Mask:
        return self.judgement.grid.counted[self.order]

    # Rows × columns, with NaN where there is no number. These raise ViewError beyond MOST_EMPTY_CELLS.

    @cached_property
    def values(self) -> Floats:
        return self._dense(self.judgement.grid.values, np.nan)

    @cached_property
    def ratios(self) -> Floats:
        return self._dense(self.judgement.ratios, np.nan)

    @cached_property
    def p(self) -> Floats:
        return self._dense(self.judgement.evidence.p, np.nan)

    @cached_property
    def verdicts(self) -> NDArray[np.int8]:
        """Indices into VERDICTS."""
        return self._dense(self.judgement.verdicts, UNKNOWN)

    @cached_property
    def statuses(self) -> NDArray[np.int8]:
        """Indices into STATUSES, and −1 where the column lacks the row."""
        return self._dense(self.judgement.statuses(), -1)

    @cached_property
    def changed(self) -> Mask:
        return self._dense(self.judgement.changed, False)

    @cached_property
    def present(self) -> Mask:
        """Also true for failures and series, which have no value."""
        return self.statuses >= 0

    @cached_property
    def comparable(self) -> Mask:
        """False where the workload is not the baseline's."""
        return self._dense(self.judgement.comparable, True)

    def require_grid(self) -> None:
        """For an output that must give every cell."""
        if self._empty_cells > MOST_EMPTY_CELLS:
            raise ViewError(
                f"{len(self.order):,} rows × {len(self.columns):,} columns would be {self._empty_cells:,} "
                f"empty cells, and the limit is {MOST_EMPTY_CELLS:,}. Filter the rows or leave out runs; "
                "the table, Markdown and HTML reports list such results instead"
            )

    @cached_property
    def positions(self) -> Codes:
        """Where each of the grid's rows is shown, or −1."""
        positions = np.full(self.total_rows, -1)
        positions[self.order] = np.arange(len(self.order))
        return positions

    @cached_property
    def _empty_cells(self) -> int:
        filled = int(np.diff(self.judgement.grid.starts)[self.order].sum())
        return len(self.order) * len(self.columns) - filled

    @cached_property
    def _listing(self) -> "Section | None":
        cells, empty = len(self.order) * len(self.columns), self._empty_cells
        sparse = empty > MOST_EMPTY_CELLS or (cells > _LARGE_GRID and empty > 0.9 * cells)
        return self.as_listing() if sparse and len(self.columns) > 2 else None

    def _dense(self, cells: NDArray[Any], absent: object) -> NDArray[Any]:
        self.require_grid()
        dense = np.full((len(self.order) + 1, len(self.columns)), absent, cells.dtype)
        grid = self.judgement.grid
        dense[self.positions[grid.row], grid.column] = cells  # hidden rows go to the spare last one
        return dense[:-1]


@dataclass(frozen=True)
class Comparison:
    view: View
    title: str
    runs: list[RunLabel]  # every open run, in display order
    sections: list[Section]
    judged: bool  # False while every verdict is still a placeholder
    choices: dict[str, list[str]]  # the parameters that can be the columns, with their values
    families: list[str]
