"""Finds results that only repeat another in a second unit, so that they are counted once."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, islice
from math import log
from statistics import median

from sidebench.analysis.matching import Entries, Entry, Restatement
from sidebench.results.units import parse_unit

_FEWEST_ROWS = 3
_MOST_UNITS = 8
_ROUNDING = log(1.005)
# A constant quotient proves nothing unless the values themselves vary by much more.
_VARIATION = log(1.2)


def mark_restatements(entries: Entries) -> None:
    """Marks a family's results in one unit if they are a fixed multiple, or inverse, of an earlier unit's."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for key in entries:
        if key.metric is None:
            kinds[key.family].add(key.kind)
    families: dict[str, dict[str, dict[object, Entry]]] = defaultdict(lambda: defaultdict(dict))
    for key, entry in entries.items():
        if key.metric is None and len(kinds[key.family]) > 1 and _is_positive(entry):
            families[key.family][key.kind][key._replace(kind="")] = entry
    for by_kind in families.values():
        for (kind, parents), (_, children) in combinations(islice(by_kind.items(), _MOST_UNITS), 2):
            pairs = [(parents[key], child) for key, child in children.items() if key in parents]
            if len(pairs) >= _FEWEST_ROWS and (relation := _relation(kind, pairs)):
                for _, child in pairs:
                    child.restates = child.restates or relation


def holds_throughout(
    relation: Restatement, parents: Sequence[Entry | None], children: Sequence[Entry | None]
) -> bool:
    """Whether a row says nothing, in any column, that its parent does not. Else folding would hide news."""
    pairs = []
    for parent, child in zip(parents, children, strict=True):
        if parent and child and _is_positive(parent) and _is_positive(child):
            pairs.append((parent, child))
        elif child and not (parent and parent.measurement.value == child.measurement.value):
            return False
    return _is_constant(pairs, relation.inverse)


def _relation(kind: str, pairs: list[tuple[Entry, Entry]]) -> Restatement | None:
    if _range([_size(parent) for parent, _ in pairs]) < _VARIATION:
        return None
    unit = pairs[0][0].unit
    values = [(parent.measurement.value or 1, child.measurement.value or 1) for parent, child in pairs]
    if _is_constant(pairs, inverse=False):
        return Restatement(kind, False, f"{unit} divided by {median(a / b for a, b in values):.3g}")
    if _is_constant(pairs, inverse=True):
        return Restatement(kind, True, f"{median(a * b for a, b in values):.3g} divided by {unit}")
    return None


def _is_constant(pairs: list[tuple[Entry, Entry]], inverse: bool) -> bool:
    sign = 1 if inverse else -1
    return _range([_size(parent) + sign * _size(child) for parent, child in pairs]) < _ROUNDING


def _is_positive(entry: Entry) -> bool:
    return (entry.measurement.value or 0) > 0


def _size(entry: Entry) -> float:
    """The logarithm of a positive value, in its base unit."""
    return log(entry.measurement.value or 1) + log(parse_unit(entry.unit).factor)


def _range(sizes: list[float]) -> float:
    return max(sizes, default=0) - min(sizes, default=0)
