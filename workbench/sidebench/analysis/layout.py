"""Narrows the shown runs to the results that a view wants, and divides those into sections.

The columns of a section are runs, a parameter's values or families.
"""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.arrays import Coded, Codes, Mask, coded, distinct, groups
from sidebench.analysis.grid import Grid, Head, Placement
from sidebench.analysis.table import Choice, Key, Keys, Table
from sidebench.results.errors import ViewError
from sidebench.results.identity import short_hash
from sidebench.results.model import Run
from sidebench.results.names import value_key
from sidebench.results.text import joined

MOST_PIVOT_COLUMNS = 200
_SEPARATOR = r"(?:/|::|\.)"

# Gives a key's column, and the key without whatever chose that column; None if it has no column.
_Splitter = Callable[[Key], tuple[str, Key] | None]


@dataclass(frozen=True)
class Member:
    """A run, or a group of repeats."""

    head: Head
    name: str
    entries: Codes


def with_only(table: Table, members: Sequence[Member], only: Mapping[str, str]) -> list[Member]:
    """Results that lack the parameter stay."""
    kept = np.ones(len(table.key), bool)
    for parameter, value in only.items():
        values = table.values_of(parameter)
        wanted = values.labels.index(value) if value in values.labels else -1
        kept &= (values.codes < 0) | (values.codes == wanted)
    return [dataclasses.replace(member, entries=member.entries[kept[member.entries]]) for member in members]


def at_their_best(table: Table, members: Sequence[Member], parameter: str) -> tuple[Table, list[Member]]:
    """The parameter leaves the keys, and each member keeps each benchmark at its best value.

    A benchmark's first headline decides, and its other figures follow. One with no direction stays as it is.
    """
    if not members or parameter not in table.parameters:
        return table, list(members)
    values, keys = table.values_of(parameter), table.keys.items
    reduced = coded(key.without(parameter) for key in keys)
    rows = reduced.codes[table.key]
    benchmarks = coded(key.benchmark for key in reduced.labels).codes[rows]
    # A run whose file states no direction follows the others, as it will in the table.
    shown = np.concatenate([member.entries for member in members])
    signs = table.agreed_signs(shown, rows[shown], len(reduced.labels))[0][rows]
    deciding = table.headlines & (signs != 0)
    decidable = np.zeros(len(keys), bool)
    decidable[table.key[np.isin(benchmarks, benchmarks[deciding])]] = True
    new_keys = coded(reduced[code] if can else keys[code] for code, can in enumerate(decidable.tolist()))

    # Each benchmark's first headline, by preference the one without a metric.
    named = np.array([each.metric is not None for each in keys])[table.key]
    candidates = np.flatnonzero(deciding)[np.argsort(named[deciding], kind="stable")]
    firsts = candidates[distinct(benchmarks[candidates])[0]]
    with np.errstate(over="ignore"):
        merits = table.values * table.factors * signs
    merits[~np.isin(rows, rows[firsts]) | table.voids] = np.nan

    def best(entries: Codes) -> Codes:
        # A result with errors may be quick for that reason, so it is the best only for want of another.
        own = merits[entries]
        by_merit = entries[np.lexsort([-own, table.with_errors[entries], np.isnan(own)])]
        winners = by_merit[distinct(benchmarks[by_merit])[0]]
        chosen = np.empty(benchmarks.max() + 1, np.intp)
        chosen[benchmarks[winners]] = values.codes[winners]
        kept: Mask = values.codes[entries] == chosen[benchmarks[entries]]
        return entries[kept | ~decidable[table.key[entries]]]

    narrowed = dataclasses.replace(
        table,
        keys=Keys(new_keys.labels),
        key=new_keys.codes[table.key],
        choice=Choice(parameter, values, shown),
    )
    return narrowed, [dataclasses.replace(member, entries=best(member.entries)) for member in members]


def lay_out(
    table: Table, members: Sequence[Member], parameter: str, families: Sequence[str]
) -> list[Placement]:
    """Runs that the chosen columns do not apply to keep a column each, in sections of their own."""
    pivoted = _pivot(table, members, parameter, families)
    taken = set(pivoted.heads[0].runs if pivoted else ())
    others = [member for member in members if len(member.entries) and member.head.runs[0] not in taken]
    sections = [_side_by_side(table, group) for group in _linked(others, table.key)]
    return [pivoted, *sections] if pivoted else sections


def related_runs(table: Table) -> list[list[Run]]:
    """Groups of runs that shared families connect. Whatever is hidden, only runs of one group can meet."""
    runs = {run.id: run for run in table.runs}
    members = [Member(Head(run, (run,)), "", table.entries_of((run,))) for run in runs]
    linked = _linked(members, table.keys.families.codes[table.key])
    return [[runs[member.head.id] for member in group] for group in linked]


def _pivot(
    table: Table, members: Sequence[Member], parameter: str, families: Sequence[str]
) -> Placement | None:
    if not (members and (families or parameter)):
        return None
    entries, member_codes = _entries(members)
    held = Coded(table.keys.items, table.key).take(entries)
    split = _by_family(held.labels, families) if families else _by_parameter(parameter)
    places = [split(key) for key in held.labels]
    found = {place[0] for place in places if place}
    if not found:
        return None
    if len(found) > MOST_PIVOT_COLUMNS:
        raise ViewError(f"that would make {len(found):,} columns; the limit is {MOST_PIVOT_COLUMNS}")
    names = [name for name in families if name in found] or sorted(found, key=value_key)
    columns = {name: index for index, name in enumerate(dict.fromkeys(names))}
    column = np.array([columns[place[0]] if place else -1 for place in places], np.intp)[held.codes]
    keys = coded(place[1] if place else key for place, key in zip(places, held.labels, strict=True))
    placed = np.flatnonzero(column >= 0)
    owners = Coded(list(range(len(members))), member_codes).take(placed)
    chosen = [members[index] for index in owners.labels]
    runs = tuple(run for member in chosen for run in member.head.runs)
    left_out = 0 if families else sum(len(member.entries) for member in chosen) - len(placed)
    return Placement(
        heads=[Head(short_hash("" if families else parameter, name), runs, name) for name in columns],
        keys=Keys(keys.labels),
        entry=entries[placed],
        key=keys.codes[held.codes[placed]],
        column=column[placed],
        owners=Coded([(m.head.id, m.name if len(chosen) > 1 else None) for m in chosen], owners.codes),
        pivoted=True,
        caveats=[f"Results with no {parameter} are left out: {left_out:,}."] if left_out else [],
    )


def listing(grid: Grid, baseline: int, names: Sequence[str]) -> Placement:
    """A mostly empty grid as two columns: each result, named for its column, beside the baseline's."""
    base_cells = np.full(grid.size, -1)
    base_cells[grid.row[grid.in_column(baseline)]] = grid.in_column(baseline)
    alone = np.diff(grid.starts)[grid.row] == 1
    listed = np.flatnonzero((grid.column != baseline) | alone)
    listed = listed[np.argsort(grid.column[listed], kind="stable")]
    paired = listed[(base_cells[grid.row[listed]] >= 0) & (grid.column[listed] != baseline)]
    cells, lines = np.append(listed, base_cells[grid.row[paired]]), np.append(listed, paired)
    owner, column = grid.owners.codes[grid.row[lines]], grid.column[lines]
    firsts, codes = distinct(owner * len(names) + column)
    owners: list[tuple[str, str | None]] = []
    for code, index in zip(owner[firsts].tolist(), column[firsts].tolist(), strict=True):
        run_id, run_name = grid.owners.labels[code]
        owners.append((f"{run_id}/{grid.heads[index].id}", joined([run_name, names[index]], ": ")))
    others = [head for index, head in enumerate(grid.heads) if index != baseline]
    runs = tuple(dict.fromkeys(run for head in others for run in head.runs))
    return Placement(
        heads=[grid.heads[baseline], Head("listed", runs, "result")],
        keys=grid.keys,
        entry=grid.entry[cells],
        key=grid.key[grid.row[cells]],
        column=(grid.column[cells] != baseline).astype(np.intp),
        owners=Coded(owners, codes),
        pivoted=grid.pivoted,
    )


def families_named(name: str, families: Collection[str]) -> dict[str, str]:
    """The family of that name, or else those with it as group or function; each with the rest of its name."""
    if name in families:
        return {name: ""}
    part = re.compile(f"(?:^|{_SEPARATOR}){re.escape(name)}(?:$|{_SEPARATOR})")
    return {family: part.sub("/", family, count=1).strip("/") for family in families if part.search(family)}


def _entries(members: Sequence[Member]) -> tuple[Codes, Codes]:
    """All their entries, and which member has each."""
    sizes = [len(member.entries) for member in members]
    return np.concatenate([member.entries for member in members]), np.repeat(np.arange(len(sizes)), sizes)


def _linked(members: Sequence[Member], shared: Codes) -> list[list[Member]]:
    """Groups of members that are connected by entries with the same code in `shared`."""
    if not members:
        return []
    entries, member = _entries(members)
    firsts, rows = distinct(shared[entries])
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    links = member[firsts[rows]] * len(members) + member
    for link in links[distinct(links)[0]].tolist():
        first, second = sorted(map(leader, divmod(link, len(members))))
        leaders[second] = first
    codes = np.array([leader(index) for index in range(len(members))])
    return [[members[index] for index in group] for group in groups(codes)]


def _side_by_side(table: Table, members: Sequence[Member]) -> Placement:
    entries, column = _entries(members)
    owners: Coded[tuple[str, str | None]] = Coded([("", None)], np.zeros_like(entries))
    return Placement([each.head for each in members], table.keys, entries, table.key[entries], column, owners)


def _by_parameter(name: str) -> _Splitter:
    def split(key: Key) -> tuple[str, Key] | None:
        value = dict(key.parameters).get(name)
        return None if value is None else (value, key.without(name))

    return split


def _by_family(keys: Sequence[Key], names: Sequence[str]) -> _Splitter:
    families = {key.family for key in keys}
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
        return place and (place[0], replace(key, family=place[1]))

    return split
