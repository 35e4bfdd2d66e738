"""Narrows runs to one value of a parameter: a chosen one, or each run's best."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.arrays import Codes, Mask, coded, distinct
from sidebench.analysis.layout import Member
from sidebench.analysis.table import Choice, Key, Keys, Table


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
    reduced = [replace(key, parameters=tuple(p for p in key.parameters if p[0] != parameter)) for key in keys]
    benchmarks = coded(_benchmark(key) for key in reduced).codes[table.key]
    deciding = table.headlines & (table.signs != 0)
    decidable = np.zeros(len(keys), bool)
    decidable[table.key[np.isin(benchmarks, benchmarks[deciding])]] = True
    new_keys = coded(
        new if can else old for old, new, can in zip(keys, reduced, decidable.tolist(), strict=True)
    )
    key = new_keys.codes[table.key]

    # Each benchmark's first headline, by preference the one without a metric.
    named = np.array([each.metric is not None for each in keys])[table.key]
    candidates = np.flatnonzero(deciding)[np.argsort(named[deciding], kind="stable")]
    firsts = candidates[distinct(benchmarks[candidates])[0]]
    with np.errstate(over="ignore"):
        merits = np.where(
            np.isin(key, key[firsts]) & ~table.voids, table.values * table.factors * table.signs, np.nan
        )

    def best(entries: Codes) -> Codes:
        by_merit = entries[np.argsort(-merits[entries], kind="stable")]  # NaN comes last
        winners = by_merit[distinct(benchmarks[by_merit])[0]]
        chosen = np.empty(benchmarks.max() + 1, np.intp)
        chosen[benchmarks[winners]] = values.codes[winners]
        kept: Mask = values.codes[entries] == chosen[benchmarks[entries]]
        return entries[kept | ~decidable[table.key[entries]]]

    choice = Choice(parameter, values, np.concatenate([member.entries for member in members]))
    narrowed = dataclasses.replace(table, keys=Keys(new_keys.labels), key=key, choice=choice)
    return narrowed, [dataclasses.replace(member, entries=best(member.entries)) for member in members]


def _benchmark(key: Key) -> object:
    return key.family, key.parameters, key.variant, key.name, key.occurrence
