"""Finds results that only repeat another in a second unit, so that they are counted once."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, islice
from math import log
from statistics import median
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.table import Key, Table

_FEWEST_ROWS = 3
_MOST_UNITS = 8
_ROUNDING = log(1.005)
# A constant quotient proves nothing unless the values themselves vary by much more.
_VARIATION = log(1.2)

_Pairs = list[tuple[int, int]]  # entries: a result, and the one that may restate it


class Restatement(NamedTuple):
    """How a result follows from another of the same benchmark."""

    kind: str  # of the other's unit
    inverse: bool
    words: str


def find_restatements(table: Table) -> dict[int, Restatement]:
    """By entry: a family's results that are a fixed multiple, or inverse, of those in an earlier unit."""
    keys = table.keys.items
    kinds: dict[str, set[str]] = defaultdict(set)
    for key in keys:
        if key.metric is None:
            kinds[key.family].add(key.kind)
    suspects = np.array([key.metric is None and len(kinds[key.family]) > 1 for key in keys], bool)
    families: dict[object, dict[str, dict[Key, int]]] = defaultdict(lambda: defaultdict(dict))
    for entry in np.flatnonzero(suspects[table.key] & (table.values > 0)).tolist():
        if entry not in table.parts:
            key = keys[table.key[entry]]
            families[int(table.run[entry]), key.family][key.kind][replace(key, kind="")] = entry
    found: dict[int, Restatement] = {}
    for by_kind in families.values():
        for (kind, parents), (_, children) in combinations(islice(by_kind.items(), _MOST_UNITS), 2):
            pairs = [(parents[key], child) for key, child in children.items() if key in parents]
            if len(pairs) >= _FEWEST_ROWS and (relation := _relation(table, kind, pairs)):
                for _, child in pairs:
                    found.setdefault(child, relation)
    for entry, parts in table.parts.items() if found else ():
        first = next((part for part in parts if table.measurements[part].value is not None), None)
        if first in found:
            found[entry] = found[first]
    return found


def holds_throughout(
    table: Table, relation: Restatement, parents: Mapping[int, int], children: Mapping[int, int]
) -> bool:
    """Whether a row says nothing that its parent does not; else folding would hide news.

    Each row is given as its entries by column.
    """
    pairs = []
    for column, child in children.items():
        parent = parents.get(column)
        if parent is not None and table.values[parent] > 0 and table.values[child] > 0:
            pairs.append((parent, child))
        elif parent is None or table.measurements[parent].value != table.measurements[child].value:
            return False
    return _is_constant(table, pairs, relation.inverse)


def _relation(table: Table, kind: str, pairs: _Pairs) -> Restatement | None:
    if _range([_size(table, parent) for parent, _ in pairs]) < _VARIATION:
        return None
    unit = table.units[pairs[0][0]]
    values = [(float(table.values[parent]), float(table.values[child])) for parent, child in pairs]
    if _is_constant(table, pairs, inverse=False):
        return Restatement(kind, False, f"{unit} divided by {median(a / b for a, b in values):.3g}")
    if _is_constant(table, pairs, inverse=True):
        return Restatement(kind, True, f"{median(a * b for a, b in values):.3g} divided by {unit}")
    return None


def _is_constant(table: Table, pairs: _Pairs, inverse: bool) -> bool:
    sign = 1 if inverse else -1
    return _range([_size(table, parent) + sign * _size(table, child) for parent, child in pairs]) < _ROUNDING


def _size(table: Table, entry: int) -> float:
    """The logarithm of a positive value, in its base unit."""
    return log(table.values[entry]) + log(table.factors[entry])


def _range(sizes: list[float]) -> float:
    return max(sizes, default=0) - min(sizes, default=0)
