"""A finished comparison. The window, the command line and the reports only display it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sidebench.analysis.view import View
from sidebench.results.model import Change, Direction, Measurement, Run, Status, Throughput

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

Verdict = Literal["unknown", "same", "better", "worse"]
VERDICTS: tuple[Verdict, ...] = ("unknown", "same", "better", "worse")
UNKNOWN, SAME, BETTER, WORSE = range(4)


class RunLabel(Struct, frozen=True):
    """How a run is shown, everywhere."""

    run: Run
    name: str  # distinct among the open runs
    colour: str  # "#rrggbb"
    shown: bool  # neither hidden nor excluded by a system field


class Column(Struct, frozen=True):
    id: str
    name: str
    hardware: str  # what sets its machine apart within the section, or ""
    colour: str
    runs: tuple[Run, ...]
    geomean: float | None  # of its ratios, over `shared` rows
    shared: int
    wins: int  # rows better than the baseline by more than the threshold
    losses: int


class Row(Struct, frozen=True, gc=False):
    id: str
    name: str  # whole; with the run's name in front where the run is part of the row
    family: str
    label: str  # what tells it from the other rows of its family, or the family if nothing does
    parameters: dict[str, str]
    metric: str | None
    unit: str  # of every number in its cells
    better: Direction | None
    run: str | None = None  # the run's name, where the columns are not runs
    parent: str | None = None  # the row that this side figure or restatement folds under; it is not counted
    note: str = ""  # why it is folded


class Cell(Struct, frozen=True):
    value: float | None
    status: Status
    ratio: float | None  # above 1 is better than the baseline
    verdict: Verdict
    reason: str  # the verdict's grounds, in words
    test: str  # the test's name; "" where none was possible
    p: float | None  # uncorrected
    significant: bool | None  # after correction, and enough evidence for a verdict; None without a test
    like_for_like: bool  # False where its workload is not the baseline's
    samples: list[float]
    low: float | None  # the ends of an error bar
    high: float | None
    spread: str  # what the error bar is, such as "95% interval"
    throughput: list[Throughput]
    reported: Change | None
    sources: list[tuple[Run, Measurement]]  # as read, in their own units; several for repeats
    message: str = ""  # why it failed, or a doubt to show beside the value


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
    """A view worth a click, with its headline figure in the text."""

    text: str
    view: View


@dataclass(frozen=True)
class Section:
    """Columns linked by shared rows. The arrays are rows × columns, with NaN where there is no number."""

    id: str
    title: str
    columns: list[Column]
    baseline: int
    rows: list[Row]  # filtered, in display order; folded rows follow their parent
    total_rows: int  # before filtering
    grouped: bool  # whether the rows of a family are adjacent
    values: Floats
    ratios: Floats
    verdicts: NDArray[np.int8]  # indices into VERDICTS
    present: Mask  # also true for failures and series, which have no value
    comparable: Mask  # false where the workload is not the baseline's
    cell: Callable[[int, int], Cell | None]  # by row and column index; None where the column lacks the row
    reporting_columns: list[int]  # those whose file reports changes of its own
    parameters: list[str]
    summary: list[str]  # sentences
    subtotals: list[Mean]  # by View.subtotals, and by run where the run is part of the row
    highlights: list[Highlight]
    caveats: list[str]


@dataclass(frozen=True)
class Comparison:
    view: View
    runs: list[RunLabel]  # every open run, in display order
    sections: list[Section]
    judged: bool  # False while every verdict is still a placeholder
    parameters: list[str]  # those that can be the columns
    families: list[str]
