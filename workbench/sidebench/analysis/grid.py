"""A section's entries as arrays, before any baseline, filter or sorting."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from sidebench.analysis.comparison import Floats, Mask
from sidebench.analysis.matching import Entry, Key
from sidebench.analysis.rows import arrange_rows
from sidebench.results.units import parse_unit

FAMILY = "family"
_SIGNS = {"higher": 1, "lower": -1, None: 0}


@dataclass(frozen=True)
class Head:
    """What a column is made of."""

    id: str
    runs: tuple[str, ...]
    name: str | None = None  # None for a column of runs, whose names the view decides


@dataclass(frozen=True)
class Grouping:
    """The rows, divided by the value of one parameter."""

    labels: list[str]
    codes: NDArray[np.intp]  # indices into labels; −1 where the row lacks the parameter


class Grid:
    def __init__(
        self,
        heads: list[Head],
        table: Mapping[Key, list[Entry | None]],
        owners: Mapping[str, str] | None = None,
        caveats: Sequence[str] = (),
    ) -> None:
        self.heads = heads
        self.pivoted = heads[0].name is not None
        self.layout_caveats = list(caveats)
        arranged = arrange_rows(table, owners or {}, self.pivoted)
        self.keys = [key for key, _ in arranged]
        self.rows = [row for _, row in arranged]
        self.entries = [table[key] for key in self.keys]
        places = {row.id: index for index, row in enumerate(self.rows)}
        self.tops = np.array([places[row.parent or row.id] for row in self.rows], np.intp)
        self.counted: Mask = np.array([row.parent is None and row.metric is None for row in self.rows])
        self.signs = np.array([_SIGNS[row.better] for row in self.rows])
        self.base_factors = np.array([parse_unit(row.unit).factor for row in self.rows])
        self.present: Mask = np.array([[entry is not None for entry in row] for row in self.entries])
        self.filled = [entry for entry in chain.from_iterable(self.entries) if entry is not None]
        factors = self.per_cell([parse_unit(entry.unit).factor for entry in self.filled], 1.0)
        self.factors: Floats = factors / self.base_factors[:, None]  # from an entry's unit to its row's
        with np.errstate(over="ignore"):
            self.values: Floats = self.per_cell([e.measurement.value for e in self.filled]) * self.factors
        self.values[np.isinf(self.values)] = np.nan
        self.workloads = self._codes([entry.measurement.workload for entry in self.filled])
        self.statuses = self._codes([entry.measurement.status for entry in self.filled])
        self._groupings: dict[str, Grouping] = {}

    def per_cell(self, figures: Sequence[float | None], absent: float = np.nan) -> Floats:
        """Rows × columns, from a figure for each of `filled`. None becomes NaN."""
        table = np.full(self.present.shape, absent, float)
        table[self.present] = np.array(figures, float)
        return table

    def _codes(self, texts: Sequence[str]) -> Floats:
        codes = {text: code for code, text in enumerate(set(texts))}
        return self.per_cell([codes[text] for text in texts], -1)

    def comparable(self, baseline: int) -> Mask:
        """Columns that the user drew from within one run are meant to be compared, whatever they time."""
        own, base = self.workloads, self.workloads[:, [baseline]]
        result: Mask = (own == base) | (own < 0) | (base < 0) | self.pivoted
        return result

    def ratios(self, baseline: int) -> Floats:
        base = self.values[:, [baseline]]
        with np.errstate(all="ignore"):
            ratios = np.where(self.signs[:, None] > 0, self.values / base, base / self.values)
        usable = (
            (self.values > 0) & (base > 0) & (self.signs[:, None] != 0) & (ratios > 0) & np.isfinite(ratios)
        )
        return np.where(usable, ratios, np.nan)

    def samples(self, row: int, column: int) -> Floats:
        entry, factor = self.entries[row][column], float(self.factors[row, column])
        samples = entry.measurement.samples if entry else []
        # Rounded, so that 3,000 µs ties with 3 ms.
        return np.array(samples if factor == 1 else [float(f"{each * factor:.15g}") for each in samples])

    @cached_property
    def repeat_spans(self) -> Floats:
        """How far the largest of a cell's repeats is above the smallest; NaN for other cells."""
        return self.per_cell([entry.span for entry in self.filled])

    @cached_property
    def parameters(self) -> list[str]:
        """Commonest first."""
        return [name for name, _ in Counter(n for row in self.rows for n in row.parameters).most_common()]

    @cached_property
    def search_texts(self) -> list[str]:
        return [f"{row.name} {row.metric}" if row.metric else row.name for row in self.rows]

    @cached_property
    def reporting_columns(self) -> list[int]:
        return [
            column
            for column, entries in enumerate(zip(*self.entries, strict=True))
            if any(entry and entry.measurement.change for entry in entries)
        ]

    @cached_property
    def by_run(self) -> Grouping:
        return _grouping([row.run for row in self.rows])

    def by_parameter(self, name: str) -> Grouping:
        """FAMILY groups by family, unless a parameter has that name."""
        if name not in self._groupings:
            by_family = name == FAMILY and name not in self.parameters
            labels = [row.family if by_family else row.parameters.get(name) for row in self.rows]
            self._groupings[name] = _grouping(labels)
        return self._groupings[name]


def _grouping(labels: Sequence[str | None]) -> Grouping:
    codes: dict[str, int] = {}
    coded = [-1 if label is None else codes.setdefault(label, len(codes)) for label in labels]
    return Grouping(list(codes), np.array(coded, np.intp))
