"""One section's rows and filled cells, in reading order, before any baseline, filter or sorting."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.arrays import Coded, Codes, Floats, Mask, coded, compact, distinct, inverse, pick
from sidebench.analysis.comparison import Row
from sidebench.analysis.repeats import repeat_span
from sidebench.analysis.restatements import Restatement, holds_throughout
from sidebench.analysis.table import SIGNS, STATUSES, Description, Key, Keys, Parameters, Table
from sidebench.results.model import Measurement
from sidebench.results.names import POSITIONAL, quantity, value_key
from sidebench.results.text import joined

FAMILY = "family"
SWITCHES = ("yes", "no", "true", "false", "on", "off", "none", "")
_DIVIDING_PARAMETERS = 8
_DIRECTIONS = {sign: better for better, sign in SIGNS.items()}


@dataclass(frozen=True)
class Head:
    """What a column is made of."""

    id: str
    runs: tuple[str, ...]
    name: str | None = None  # None for a column of runs, whose names the view decides


@dataclass(frozen=True)
class Placement:
    """Where entries of the table go. The arrays have an item per cell, in the order of runs and files."""

    heads: list[Head]
    keys: Keys
    entry: Codes
    key: Codes  # into keys
    column: Codes
    # The id and name of the run that is part of the row; the name is None where there is but one.
    owners: Coded[tuple[str, str | None]]
    pivoted: bool = False  # the columns are drawn from within runs
    caveats: Sequence[str] = ()


class Grid:
    """Only filled cells take room. Arrays have an item per cell, by row and then column, or one per row."""

    def __init__(self, table: Table, placed: Placement, restatements: Mapping[int, Restatement]) -> None:
        self.table, self.keys, self.caveats = table, placed.keys, placed.caveats
        self.heads, self.pivoted = placed.heads, placed.pivoted
        # Folding and sorting need rows to look at, so they are first taken as they come.
        _, rows = distinct(placed.key * len(placed.owners.labels) + placed.owners.codes)
        self._arrange(placed, rows)
        parents, notes = self._folds(restatements)
        places = inverse(self._reading_order(parents, notes))
        self._arrange(placed, places[rows])
        self.parents: Codes = places[parents][inverse(places)]  # each row's parent, or else itself
        self.notes = {int(places[row]): note for row, note in notes.items()}
        self.folded: Mask = self.parents != np.arange(self.size)
        self.counted: Mask = self.headlines & ~self.folded
        self.signs, self.assumed_signs = table.agreed_signs(self.entry, self.row, self.size)
        self.units = table.units.take(self._first_entries)
        self.base_factors: Floats = table.factors[self._first_entries]
        with np.errstate(over="ignore"):
            # To the row's unit.
            self.factors: Floats = compact(table.factors[self.entry] / self.base_factors[self.row])
            self.values: Floats = table.values[self.entry] * self.factors
        self.values[np.isinf(self.values)] = np.nan
        self.statuses = table.statuses[self.entry]
        self._groupings: dict[str, Coded[str]] = {}

    def _arrange(self, placed: Placement, rows: Codes) -> None:
        order = np.argsort(rows * len(self.heads) + placed.column, kind="stable")
        self.row, self.column = rows[order], placed.column[order]
        self.entry = placed.entry[order]
        self.size = int(self.row[-1]) + 1  # in rows
        self.starts: Codes = np.searchsorted(self.row, np.arange(self.size + 1))  # each row's first cell
        firsts = order[self.starts[:-1]]
        self.key: Codes = placed.key[firsts]
        self.owners = Coded(placed.owners.labels, placed.owners.codes[firsts])
        self._first_entries = placed.entry[firsts]
        self.headlines = self.rows_with(self.table.headlines[self.entry])

    def _folds(self, restatements: Mapping[int, Restatement]) -> tuple[Codes, dict[int, str]]:
        """Each row's parent, or itself; and why a restatement folds. A parent is never folded itself."""
        parents, notes = np.arange(self.size), {}
        if self.headlines.all() and not restatements:
            return parents, {}
        keys, owners = self.row_keys(), self.owners.codes.tolist()
        restating = np.flatnonzero(np.isin(self.entry, list(restatements)))
        places = zip(keys, owners, strict=True) if len(restating) else ()
        rows = {place: row for row, place in enumerate(places)}
        claims = {}
        for cell in restating[distinct(self.row[restating])[0]].tolist():
            row, relation = int(self.row[cell]), restatements[int(self.entry[cell])]
            parent = rows.get((replace(keys[row], kind=relation.kind), owners[row]))
            if parent is not None and holds_throughout(
                self.table, relation, self._entries_by_column(parent), self._entries_by_column(row)
            ):
                claims[row] = parent, f"the same result: {relation.words}"
        for row, (parent, note) in claims.items():
            if parent not in claims:
                parents[row], notes[row] = parent, note
        tops = [row for row in np.flatnonzero(self.headlines).tolist() if row not in notes]
        tops.sort(key=lambda row: keys[row].metric is not None)
        headlines = {(keys[row].benchmark, owners[row]): row for row in reversed(tops)}
        for row in np.flatnonzero(~self.headlines).tolist():
            parents[row] = headlines.get((keys[row].benchmark, owners[row]), parents[row])
        return parents[parents], notes

    def _entries_by_column(self, row: int) -> dict[int, int]:
        cells = slice(self.starts[row], self.starts[row + 1])
        return dict(zip(self.column[cells].tolist(), self.entry[cells].tolist(), strict=True))

    def _reading_order(self, parents: Codes, notes: dict[int, str]) -> Codes:
        """By family, run and parameters; restatements and then side figures follow their parent."""
        keys, owners = self.keys, self.owners.codes
        values = coded(tuple([value for _, value in each]) for each in self._parameters_by_row())
        # A run with values in only one column has nothing to compare, so its rows come last.
        comparing = np.isin(owners, owners[np.diff(self.starts) > 1])
        by_priority = [
            keys.families.codes[self.key],
            ~comparing,
            owners,
            values.ranks(lambda texts: [value_key(text) for text in texts]),
            keys.tie_breaks[self.key],
        ]
        depth = 2 * (parents != np.arange(self.size))
        depth[list(notes)] = 1
        return np.lexsort([depth, inverse(np.lexsort(by_priority[::-1]))[parents]])

    def _parameters_by_row(self) -> list[Parameters]:
        """Those of the key, in the file's order."""
        return [
            each.parameters
            if len(each.parameters) == len(key.parameters)
            else tuple([pair for pair in each.parameters if pair in key.parameters])
            for key, each in zip(self.row_keys(), self._descriptions(), strict=True)
        ]

    def row_keys(self) -> list[Key]:
        """A key per row, without its owner."""
        return pick(self.keys.items, self.key)

    def _descriptions(self) -> list[Description]:
        described = self.table.descriptions
        return pick(described.labels, described.codes[self._first_entries])

    # Cells

    def rows_with(self, cells: Mask) -> Mask:
        """Whether each row has one of these cells."""
        return np.bincount(self.row[cells], minlength=self.size) > 0

    def cell_at(self, row: int, column: int) -> int | None:
        start, stop = self.starts[row], self.starts[row + 1]
        cell = int(start + self.column[start:stop].searchsorted(column))
        return cell if cell < stop and self.column[cell] == column else None

    def in_column(self, column: int, rows: Mask | None = None) -> Codes:
        """Its cells from the top, or those of them that are in `rows`."""
        order, starts = self._by_column
        cells = order[starts[column] : starts[column + 1]]
        return cells if rows is None else cells[rows[self.row[cells]]]

    @cached_property
    def _by_column(self) -> tuple[Codes, Codes]:
        order = np.argsort(self.column, kind="stable")
        return order, np.searchsorted(self.column[order], np.arange(len(self.heads) + 1))

    def measurement(self, cell: int) -> Measurement:
        return self.table.measurements[int(self.entry[cell])]

    def measurements(self, cells: Codes) -> list[Measurement]:
        return pick(self.table.measurements, self.entry[cells])

    @cached_property
    def repeat_spans(self) -> Floats:
        """How far the largest of a cell's repeats is above the smallest; NaN for other cells."""
        if not self.table.parts:
            return np.broadcast_to(np.nan, len(self.entry))
        spans = np.full(len(self.entry), np.nan)
        spans[self.merged] = [repeat_span(self.table, entry) for entry in self.entry[self.merged].tolist()]
        return spans

    @cached_property
    def merged(self) -> Mask:
        """The cells that stand for repeats."""
        return self.entry >= len(self.table.measurements) - len(self.table.parts)

    @property
    def failures(self) -> Mask:
        return np.isin(self.statuses, (STATUSES.index("failed"), STATUSES.index("fail")))

    @cached_property
    def workloads(self) -> Codes:
        """A cell that states none takes its row's, if the tool that wrote that may leave it out."""
        labels, codes = self.table.workloads.labels, self.table.workloads.codes[self.entry]
        if len(labels) < 2 or "" not in labels:
            return compact(codes)
        silent = codes == labels.index("")
        stating = np.flatnonzero(~silent & self.rows_with(silent)[self.row])
        stating = stating[np.array([each.workload_optional for each in self.measurements(stating)], bool)]
        lent = np.full(self.size, labels.index(""))
        lent[self.row[stating]] = codes[stating]
        return np.where(silent, lent[self.row], codes)

    @cached_property
    def has_choices(self) -> bool:
        """Whether "best of" chose any of its cells."""
        choice = self.table.choice
        return choice is not None and bool((choice.values.codes[self.entry] >= 0).any())

    @cached_property
    def reporting_columns(self) -> list[int]:
        return sorted(set(self.column[self.table.with_change[self.entry]].tolist()))

    # Rows

    def describe_row(self, row: int) -> Row:
        key, run = self._owned_key(row), self.owners[row][1]
        parameters, unit, top = self._parameter_sets[row], self.units[row], int(self.parents[row])
        words = [key.name] if key.name else [parameter_phrase(*each) for each in parameters] or [key.family]
        label = joined([run, *words, key.metric]) + _suffix(key)
        return Row(
            key=key,
            name=self.names[row],
            family=key.family,
            label=label or "result" if top == row else key.metric or unit,
            parameters=dict(parameters),
            metric=key.metric,
            headline=bool(self.counted[row]),
            unit=unit,
            better=_DIRECTIONS[int(self.signs[row])],
            better_assumed=bool(self.assumed_signs[row]),
            run=run,
            parent=None if top == row else self._owned_key(top).id,
            note=self.notes.get(row, ""),
        )

    def _owned_key(self, row: int) -> Key:
        key, owner = self.keys.items[int(self.key[row])], self.owners[row][0]
        return replace(key, owner=owner) if owner else key

    @cached_property
    def rows_by_id(self) -> dict[str, int]:
        return {self._owned_key(row).id: row for row in range(self.size)}

    @cached_property
    def names(self) -> list[str]:
        """The file's own, with the parameters added where only those tell two rows apart."""
        keys, parameters = self.row_keys(), self._parameter_sets.tolist()
        if self.pivoted:
            names = [key.name or _name(key.family, own) for key, own in zip(keys, parameters, strict=True)]
        else:
            # A name must not tell of a parameter that "best of" took out of the row.
            names = [
                each.unnumbered()[0]
                if len(own) == len(each.parameters)
                else key.name or _name(key.family, own)
                for each, key, own in zip(self._descriptions(), keys, parameters, strict=True)
            ]
            first: dict[str, Parameters] = {}
            pairs = zip(names, keys, strict=True)
            clashes = {
                name for name, key in pairs if first.setdefault(name, key.parameters) != key.parameters
            }
            names = [_name(n, own) if n in clashes else n for n, own in zip(names, parameters, strict=True)]
        return [
            (f"{run}: {name}" if run and name else run or name or key.metric or "result") + _suffix(key)
            for (_, run), name, key in zip(self.owners.tolist(), names, keys, strict=True)
        ]

    @cached_property
    def metrics(self) -> Coded[str | None]:
        return coded(key.metric for key in self.row_keys())

    @cached_property
    def search_texts(self) -> list[str]:
        pairs = zip(self.names, self.metrics.tolist(), strict=True)
        return [f"{name} {metric}" if metric else name for name, metric in pairs]

    @cached_property
    def words(self) -> list[str]:
        """All that is shown of each row's name, for searching."""
        sets = self._parameter_sets
        parameters = pick([" ".join(map(" ".join, each)) for each in sets.labels], sets.codes)
        return [f"{name} {own}".casefold() for name, own in zip(self.search_texts, parameters, strict=True)]

    def chosen(self, cell: int) -> str:
        """Under "best of", the value that was best."""
        choice = self.table.choice
        if choice and choice.values.codes[self.entry[cell]] >= 0:
            return choice.values[self.entry[cell]]
        return ""

    @cached_property
    def families(self) -> Coded[str]:
        return self.keys.families.take(self.key)

    @cached_property
    def _parameter_sets(self) -> Coded[Parameters]:
        return coded(self._parameters_by_row())

    @cached_property
    def parameters(self) -> list[str]:
        """Commonest first."""
        sets, counts = self._parameter_sets, Counter[str]()
        for parameters, rows in zip(sets.labels, np.bincount(sets.codes).tolist(), strict=True):
            for name, _ in parameters:
                counts[name] += rows
        return [name for name, _ in counts.most_common()]

    @cached_property
    def by_run(self) -> Coded[str]:
        """The code is −1 where the run is not part of the row's name."""
        return self.owners.take(np.arange(self.size)).grouped_by(lambda owner: owner[1])

    def by_parameter(self, name: str) -> Coded[str]:
        """The code is −1 where a row lacks it. FAMILY groups by family, unless a parameter has that name."""
        if name == FAMILY and name not in self.parameters:
            return self.families
        if name not in self._groupings:
            self._groupings[name] = self._parameter_sets.grouped_by(lambda each: dict(each).get(name))
        return self._groupings[name]

    def groupings(self) -> Iterator[tuple[str, Coded[str]]]:
        """The ways to divide the rows: by each of the commonest parameters, and by family."""
        for name in [*self.parameters[:_DIVIDING_PARAMETERS], FAMILY]:
            yield name, self.by_parameter(name)


def _suffix(key: Key) -> str:
    variant = f" ({key.variant})" if key.variant else ""
    return f"{variant} #{key.occurrence}" if key.occurrence > 1 else variant


def _name(family: str, parameters: Parameters) -> str:
    return joined([family, *(f"{name}: {value}" for name, value in parameters)], " - ")


def parameter_phrase(name: str, value: str) -> str:
    """A word explains itself; a number or a switch needs its name."""
    bare = quantity(value) is not None or value.casefold() in SWITCHES
    return f"{name} {value}" if bare and not name.startswith(POSITIONAL) else value
