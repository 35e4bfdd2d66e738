"""Gives each measurement the key under which it meets its counterparts in other runs."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sidebench.analysis.view import EVERY_ROW, Assumption
from sidebench.results.identity import short_hash
from sidebench.results.model import Direction, Measurement, Run
from sidebench.results.units import parse_unit

Parameters = tuple[tuple[str, str], ...]
_OCCURRENCE = re.compile(r" #([2-9]|[1-9]\d{1,6})$")


class Key(NamedTuple):
    family: str
    parameters: Parameters  # sorted
    metric: str | None
    kind: str  # of unit
    variant: str = ""  # version and workload, where one run holds several
    name: str = ""  # the whole name, where one run holds several with this family and these parameters
    occurrence: int = 1
    owner: str = ""  # the run, where it is part of the row

    @property
    def id(self) -> str:
        """Its first half survives a change of unit, so that an assumption stays with its row."""
        return f"{_stem(self.family, self.parameters, self.metric)}-{_ending(*self[3:])}"


class Restatement(NamedTuple):
    """How a result follows from another of the same benchmark."""

    kind: str  # of the other's unit
    inverse: bool
    words: str


class Entry(Struct, gc=False):
    """A measurement as the comparison takes it."""

    measurement: Measurement
    sources: tuple[tuple[Run, Measurement], ...]
    unit: str
    better: Direction | None
    borrowed_unit: bool = False
    span: float | None = None  # of repeats: largest / smallest − 1
    restates: Restatement | None = None


Entries = dict[Key, Entry]


def match(runs: Sequence[Run], assumptions: Mapping[str, Assumption]) -> dict[str, Entries]:
    """Each run's entries, by run id. Nothing is dropped: a repeated key gets the next occurrence."""
    by_stem = {row_id.partition("-")[0]: assumption for row_id, assumption in assumptions.items()}
    splits = _splits(runs)
    shared: dict[Key, Key] = {}  # one key object per row saves memory, and compares by identity
    listed = [
        [
            (shared.setdefault(key, key), entry)
            for key, entry in (_keyed(run, each, splits, by_stem) for each in run.measurements)
        ]
        for run in runs
    ]
    _lend_units(listed)
    by_variant, by_name = _ambiguous_keys(listed)
    return {run.id: _numbered(pairs, by_variant, by_name) for run, pairs in zip(runs, listed, strict=True)}


def _splits(runs: Sequence[Run]) -> dict[str, Measurement]:
    """For a name that some file leaves whole, a measurement that splits it, if the files agree on how."""
    whole = [{each.name for each in run.measurements if _is_whole(each)} for run in runs]
    wanted = set().union(*whole)
    found: dict[str, dict[object, Measurement]] = defaultdict(dict)
    for run, whole_here in zip(runs, whole, strict=True):
        for each in run.measurements:
            if each.name in wanted and not _is_whole(each):
                found[each.name][each.family, frozenset(each.parameters.items())] = each
                if each.name in whole_here:  # one run has both forms, so they are different benchmarks
                    found[each.name]["whole"] = each
    return {name: each for name, ways in found.items() if len(ways) == 1 for each in ways.values()}


def _is_whole(measurement: Measurement) -> bool:
    return not measurement.parameters and measurement.family in ("", measurement.name)


def _keyed(
    run: Run, source: Measurement, splits: dict[str, Measurement], assumptions: dict[str, Assumption]
) -> tuple[Key, Entry]:
    measurement = source
    if (split := splits.get(source.name)) and _is_whole(source):
        measurement = replace(source, family=split.family, parameters=split.parameters)
    family, metric = measurement.family or measurement.name, measurement.metric
    parameters = tuple(sorted(measurement.parameters.items()))
    unit, better = measurement.unit, measurement.better
    if assumptions and not (unit and better):
        for assumption in _assumed(family, parameters, metric, assumptions):
            unit, better = unit or assumption.unit, better or assumption.better
    key = Key(family, parameters, metric, parse_unit(unit).kind)
    return key, Entry(measurement, ((run, source),), unit, better)


@lru_cache(maxsize=2**10)
def _ending(*rest: object) -> str:
    return short_hash(*rest)[:8]


@lru_cache(maxsize=2**15)
def _stem(family: str, parameters: Parameters, metric: str | None) -> str:
    return short_hash(family, parameters, metric)


def _assumed(
    family: str, parameters: Parameters, metric: str | None, assumptions: dict[str, Assumption]
) -> list[Assumption]:
    """Most specific first. The row may have been named while one of its parameters was the columns."""
    forms = [parameters, *(parameters[:i] + parameters[i + 1 :] for i in range(len(parameters)))]
    stems = [*(_stem(family, form, metric) for form in forms), _stem("", parameters, metric), EVERY_ROW]
    return [assumptions[stem] for stem in stems if stem in assumptions]


def _lend_units(runs: list[list[tuple[Key, Entry]]]) -> None:
    """An entry without a unit takes that of its counterparts in other runs, if they have just one."""
    wanted = {key[:3] for pairs in runs for key, entry in pairs if not entry.unit}
    if not wanted:
        return
    candidates: dict[object, dict[object, str]] = defaultdict(dict)
    for pairs in runs:
        for key, entry in pairs:
            if entry.unit and key[:3] in wanted:
                candidates[key[:3]].setdefault(parse_unit(entry.unit), entry.unit)
    for pairs in runs:
        stated_here = {key[:3] for key, entry in pairs if entry.unit}
        for index, (key, entry) in enumerate(pairs):
            if key[:3] not in stated_here and len(units := candidates.get(key[:3], {})) == 1:
                (unit,) = units.values()
                borrower = replace(entry, unit=unit, borrowed_unit=entry.measurement.value is not None)
                pairs[index] = key._replace(kind=parse_unit(unit).kind), borrower


def _variant(entry: Entry) -> str:
    return ", ".join(filter(None, (entry.measurement.version, entry.measurement.workload)))


def unnumbered(measurement: Measurement) -> tuple[str, int]:
    """Its name and which occurrence it says it is, as a row read back from our CSV does with `#2`."""
    name = measurement.name
    mark = _OCCURRENCE.search(name) if "#" in name else None
    parts = (measurement.family or name, *measurement.parameters.values()) if mark else ()
    if not mark or any(part.endswith(mark[0].strip()) for part in parts):
        return name, 1
    return name[: mark.start()], int(mark[1])


def _ambiguous_keys(runs: list[list[tuple[Key, Entry]]]) -> tuple[set[Key], set[Key]]:
    """Keys that one run holds in several variants, and under several names. Their order proves nothing."""
    by_variant, by_name = set(), set()
    for pairs in runs:
        first: Entries = {}
        for key, entry in pairs:
            if (other := first.setdefault(key, entry)) is entry:
                continue
            if _variant(other) != _variant(entry):
                by_variant.add(key)
            elif unnumbered(other.measurement)[0] != unnumbered(entry.measurement)[0]:
                by_name.add(key)
    return by_variant, by_name


def _numbered(pairs: list[tuple[Key, Entry]], by_variant: set[Key], by_name: set[Key]) -> Entries:
    entries: Entries = {}
    latest: dict[Key, int] = {}
    for plain, entry in pairs:
        name, occurrence = unnumbered(entry.measurement)
        key = plain._replace(variant=_variant(entry)) if by_variant and plain in by_variant else plain
        key = key._replace(name=name) if by_name and plain in by_name else key
        numbered = key._replace(occurrence=occurrence) if occurrence > 1 else key
        while entries.setdefault(numbered, entry) is not entry:
            latest[key] = latest.get(key, 1) + 1
            numbered = key._replace(occurrence=latest[key])
    return entries
