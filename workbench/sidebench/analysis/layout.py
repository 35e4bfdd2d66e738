"""Divides the shown runs into sections, with runs, a parameter's values or families as the columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from sidebench.analysis.grid import Grid, Head
from sidebench.analysis.matching import Entries, Entry, Key
from sidebench.results.errors import ViewError
from sidebench.results.identity import short_hash
from sidebench.results.names import value_key

MOST_PIVOT_COLUMNS = 200
_SEPARATOR = r"(?:/|::|\.)"

# Gives a key's column, and the key without whatever chose that column; None if it has no column.
Splitter = Callable[[Key], tuple[str, Key] | None]


@dataclass(frozen=True)
class Member:
    """A run, or a group of repeats."""

    head: Head
    name: str
    entries: Entries


def lay_out(members: Sequence[Member], parameter: str, families: Sequence[str]) -> list[Grid]:
    """Runs that the chosen columns do not apply to keep a column each, in sections of their own."""
    grid = pivot(members, parameter, families)
    taken = grid.heads[0].runs if grid else ()
    others = [member for member in members if member.entries and member.head.runs[0] not in taken]
    return ([grid] if grid else []) + [_side_by_side(group) for group in _linked(others)]


def pivot(members: Sequence[Member], parameter: str, families: Sequence[str]) -> Grid | None:
    if not (families or parameter):
        return None
    split = cache(_by_family(members, families) if families else _by_parameter(parameter))
    chosen = [member for member in members if any(map(split, member.entries))]
    return _pivot(chosen, split, families, parameter) if chosen else None


def families_named(name: str, families: Collection[str]) -> dict[str, str]:
    """The family of that name, or else those with it as group or function; each with the rest of its name."""
    if name in families:
        return {name: ""}
    part = re.compile(f"(?:^|{_SEPARATOR}){re.escape(name)}(?:$|{_SEPARATOR})")
    return {family: part.sub("/", family, count=1).strip("/") for family in families if part.search(family)}


def _linked(members: Sequence[Member]) -> list[list[Member]]:
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            index = leaders[index]
        return index

    holders: dict[Key, int] = {}
    for index, member in enumerate(members):
        for other in {holders.setdefault(key, index) for key in member.entries}:
            first, second = sorted((leader(other), leader(index)))
            leaders[second] = first
    groups: dict[int, list[Member]] = {}
    for index, member in enumerate(members):
        groups.setdefault(leader(index), []).append(member)
    return list(groups.values())


def _tabulate(cells: Iterable[tuple[Key, int, Entry]], columns: int) -> dict[Key, list[Entry | None]]:
    table: dict[Key, list[Entry | None]] = {}
    for key, column, entry in cells:
        row = table.get(key)
        if row is None:
            row = table[key] = [None] * columns
        row[column] = entry
    return table


def _side_by_side(members: Sequence[Member]) -> Grid:
    cells = ((key, i, entry) for i, member in enumerate(members) for key, entry in member.entries.items())
    return Grid([member.head for member in members], _tabulate(cells, len(members)))


def _by_parameter(name: str) -> Splitter:
    def split(key: Key) -> tuple[str, Key] | None:
        value = dict(key.parameters).get(name)
        if value is None:
            return None
        return value, key._replace(parameters=tuple(pair for pair in key.parameters if pair[0] != name))

    return split


def _by_family(members: Sequence[Member], names: Sequence[str]) -> Splitter:
    families = {key.family for member in members for key in member.entries}
    # Longer names come later, so the most specific one claims a family.
    places = {
        family: (name, rest)
        for name in sorted(names, key=len)
        for family, rest in families_named(name, families).items()
    }
    if len(places) == len({name for name, _ in places.values()}):
        places = {family: (name, "") for family, (name, _) in places.items()}  # one each: they are the rivals
    # a/std/b and a/b/std leave the same rest, and one would overwrite the other.
    while crowded := {place for place, count in Counter(places.values()).items() if count > 1}:
        places |= {family: (place[0], family) for family, place in places.items() if place in crowded}

    def split(key: Key) -> tuple[str, Key] | None:
        place = places.get(key.family)
        return place and (place[0], key._replace(family=place[1]))

    return split


def _pivot(members: Sequence[Member], split: Splitter, families: Sequence[str], parameter: str) -> Grid:
    placed = [
        (place[0], place[1]._replace(owner=member.head.id), entry)
        for member in members
        for key, entry in member.entries.items()
        if (place := split(key))
    ]
    found = {name for name, _, _ in placed}
    if len(found) > MOST_PIVOT_COLUMNS:
        raise ViewError(f"that would make {len(found):,} columns; the limit is {MOST_PIVOT_COLUMNS}")
    names = [name for name in families if name in found] or sorted(found, key=value_key)
    columns = {name: index for index, name in enumerate(dict.fromkeys(names))}
    runs = tuple(run for member in members for run in member.head.runs)
    heads = [Head(short_hash("" if families else parameter, name), runs, name) for name in columns]
    table = _tabulate(((key, columns[name], entry) for name, key, entry in placed), len(heads))
    owners = {member.head.id: member.name for member in members} if len(members) > 1 else {}
    left_out = sum(len(member.entries) for member in members) - len(placed)
    caveats = (
        [f"Results with no {parameter} are left out: {left_out:,}."] if left_out and not families else []
    )
    return Grid(heads, table, owners, caveats)
