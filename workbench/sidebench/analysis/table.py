"""Every open measurement in columns, each with the key under which it meets those of other runs.

Runs mostly repeat each other's names, units and parameters. So each distinct description is matched once,
and the measurements themselves, the table's entries, are only codes and numbers.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import nan
from typing import get_args

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sidebench.analysis.arrays import Coded, Codes, Floats, Mask, coded, compact, distinct
from sidebench.analysis.pairs import group_of
from sidebench.analysis.view import EVERY_ROW, Assumption
from sidebench.results.identity import short_hash
from sidebench.results.model import Direction, Measurement, Run, Status
from sidebench.results.names import natural_key
from sidebench.results.text import joined
from sidebench.results.units import parse_unit

Parameters = tuple[tuple[str, str], ...]
STATUSES: tuple[Status, ...] = get_args(Status)
SIGNS: dict[Direction | None, int] = {"higher": 1, "lower": -1, None: 0}
_OCCURRENCE = re.compile(r" #([2-9]|[1-9]\d{1,6})$")


class Key(Struct, frozen=True, gc=False):
    """What identifies a row. Saved views hold its id, so the fields that are hashed must never change."""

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
        ending = _id_ending(self.kind, self.variant, self.name, self.occurrence, self.owner)
        return f"{short_hash(self.family, self.parameters, self.metric)}-{ending}"

    @property
    def benchmark(self) -> object:
        """What a headline and its side figures have in common."""
        return self.family, self.parameters, self.variant, self.name, self.occurrence

    def without(self, parameter: str) -> "Key":
        return replace(self, parameters=tuple([pair for pair in self.parameters if pair[0] != parameter]))


@lru_cache(maxsize=2**10)
def _id_ending(*rest: object) -> str:
    return short_hash(*rest)[:8]


class Description(Struct, frozen=True, gc=False):
    """All that a measurement says of itself, but for its figures."""

    name: str
    family: str
    parameters: Parameters  # in the file's order
    metric: str | None
    headline: bool
    unit: str
    better: Direction | None
    better_assumed: bool
    version: str
    workload: str
    borrowed_unit: bool = False

    @property
    def benchmark(self) -> tuple[str, Parameters, str | None]:
        return self.family, tuple(sorted(self.parameters)), self.metric

    @property
    def variant(self) -> str:
        return joined((self.version, self.workload), ", ")

    def unnumbered(self) -> tuple[str, int]:
        """Its name and which occurrence it says it is, as a row read back from our CSV does with `#2`."""
        mark = _OCCURRENCE.search(self.name) if "#" in self.name else None
        parts = (self.family, *(value for _, value in self.parameters)) if mark else ()
        if not mark or any(part.endswith(mark[0].strip()) for part in parts):
            return self.name, 1
        return self.name[: mark.start()], int(mark[1])


class Keys:
    """Distinct keys, with what sorting rows needs of them."""

    def __init__(self, items: list[Key]) -> None:
        self.items = items

    @cached_property
    def families(self) -> Coded[str]:
        """Labelled in reading order."""
        found = coded(key.family for key in self.items)
        ranks = found.ranks(lambda family: (natural_key(family), family))
        _, firsts = np.unique(ranks, return_index=True)
        return Coded([found[first] for first in firsts.tolist()], ranks)

    @cached_property
    def tie_breaks(self) -> Codes:
        """Orders the keys of one family and the same parameters."""
        return coded((key.name, key.variant, key.occurrence) for key in self.items).ranks(tuple)


@dataclass(frozen=True)
class Choice:
    """What each run's best was chosen from."""

    parameter: str
    values: Coded[str]  # of the parameter, by entry; the code is −1 where an entry lacks it
    entries: Codes  # all that took part


@dataclass(frozen=True, eq=False)
class Table:
    """The arrays have an item per entry. Merged repeats are further entries, after those of the runs."""

    runs: Sequence[Run]
    measurements: list[Measurement]
    descriptions: Coded[Description]
    keys: Keys
    key: Codes  # into keys
    run: Codes  # into runs
    values: Floats  # in the description's unit; NaN for none
    statuses: NDArray[np.int8]  # into STATUSES
    ranges: dict[tuple[str, ...], range]  # the entries of each run, or group of repeats, by run ids
    parts: dict[int, list[int]] = field(default_factory=dict)  # the entries that a merged one stands for
    choice: Choice | None = None  # under "best of", whose parameter the keys then lack

    def entries_of(self, runs: tuple[str, ...]) -> Codes:
        return np.arange(self.ranges[runs].start, self.ranges[runs].stop)

    def sources(self, entry: int) -> list[tuple[Run, Measurement]]:
        parts = self.parts.get(entry, [entry])
        return [(self.runs[self.run[part]], self.measurements[part]) for part in parts]

    def values_of(self, parameter: str) -> Coded[str]:
        """The code is −1 where an entry lacks the parameter."""
        return self.descriptions.grouped_by(lambda each: dict(each.parameters).get(parameter))

    def agreed_signs(self, entries: Codes, rows: Codes, size: int) -> tuple[Codes, Mask]:
        """The direction of each row that these entries fall in, and whether it is only assumed.

        One that a file states overrules one that a reader assumed. It is 0 where they disagree.
        """

        def rows_with(chosen: Mask) -> Mask:
            return np.bincount(rows[chosen], minlength=size) > 0

        signs, assumed = self.signs[entries], self.assumed_signs[entries]
        stated = rows_with((signs != 0) & ~assumed)
        signs = np.where(assumed & stated[rows], 0, signs)
        agreed = rows_with(signs > 0).astype(np.intp) - rows_with(signs < 0)
        return agreed, ~stated & (agreed != 0)

    @cached_property
    def units(self) -> Coded[str]:
        return self._described("unit")

    @cached_property
    def factors(self) -> Floats:
        """From each value's unit to the base unit of its kind."""
        factors = np.array([parse_unit(unit).factor for unit in self.units.labels], float)
        return compact(factors[self.units.codes])

    @cached_property
    def signs(self) -> Codes:
        signs = np.array([SIGNS[each.better] for each in self.descriptions.labels], np.intp)
        return compact(signs[self.descriptions.codes])

    @cached_property
    def assumed_signs(self) -> Mask:
        return self._flagged("better_assumed")

    @cached_property
    def headlines(self) -> Mask:
        return self._flagged("headline")

    @cached_property
    def borrowed_units(self) -> Mask:
        return self._flagged("borrowed_unit") & np.isfinite(self.values)

    @cached_property
    def workloads(self) -> Coded[str]:
        return self._described("workload")

    @cached_property
    def versions(self) -> Coded[str]:
        return self._described("version")

    @cached_property
    def with_message(self) -> Mask:
        return self._marked("message")

    @cached_property
    def with_change(self) -> Mask:
        return self._marked("change")

    @cached_property
    def with_errors(self) -> Mask:
        return self._marked("had_errors")

    @cached_property
    def voids(self) -> Mask:
        return self._marked("void")

    @cached_property
    def _with_marks(self) -> list[int]:
        """The few entries with any of the four marks above, so that one pass over all serves them."""
        return [i for i, m in enumerate(self.measurements) if m.message or m.change or m.had_errors or m.void]

    def _marked(self, attribute: str) -> Mask:
        marked = np.zeros(len(self.measurements), bool)
        marked[[entry for entry in self._with_marks if getattr(self.measurements[entry], attribute)]] = True
        return marked

    @cached_property
    def parameters(self) -> dict[str, list[str]]:
        """The values that each takes."""
        values: dict[str, list[str]] = defaultdict(list)
        pairs = (pair for each in self.descriptions.labels for pair in each.parameters)
        for name, value in dict.fromkeys(pairs):
            values[name].append(value)
        return dict(values)

    def _flagged(self, attribute: str) -> Mask:
        flags = np.array([getattr(each, attribute) for each in self.descriptions.labels], bool)
        return flags[self.descriptions.codes]

    def _described(self, attribute: str) -> Coded[str]:
        texts = coded(getattr(each, attribute) for each in self.descriptions.labels)
        return Coded(texts.labels, compact(texts.codes[self.descriptions.codes]))


def tabulate(runs: Sequence[Run], assumptions: Mapping[str, Assumption], same: Mapping[str, str]) -> Table:
    """Nothing is dropped: a key that recurs within a run gets the next occurrence."""
    measurements = [each for run in runs for each in run.measurements]
    sizes = [len(run.measurements) for run in runs]
    ends = np.cumsum(sizes, dtype=np.intp).tolist()
    run_codes = np.repeat(np.arange(len(runs)), sizes)
    descriptions = _with_split_names(coded(_description(each) for each in measurements), run_codes)
    if same:
        descriptions = Coded(_with_same_names(descriptions.labels, same), descriptions.codes)
    if assumptions:
        by_stem = {row_id.partition("-")[0]: assumption for row_id, assumption in assumptions.items()}
        descriptions = Coded([_assumed(each, by_stem) for each in descriptions.labels], descriptions.codes)
    descriptions = _with_lent_units(descriptions, run_codes)
    keys = _keys(descriptions, run_codes)
    return Table(
        runs=runs,
        measurements=measurements,
        descriptions=descriptions,
        keys=Keys(keys.labels),
        key=keys.codes,
        run=run_codes,
        values=value_array(measurements),
        statuses=status_array(measurements),
        ranges={(run.id,): range(end - size, end) for run, size, end in zip(runs, sizes, ends, strict=True)},
    )


def value_array(measurements: list[Measurement]) -> Floats:
    return np.fromiter((nan if each.value is None else each.value for each in measurements), float)


def status_array(measurements: list[Measurement]) -> NDArray[np.int8]:
    codes = {status: code for code, status in enumerate(STATUSES)}
    return np.fromiter((codes[each.status] for each in measurements), np.int8)


def _description(of: Measurement) -> Description:
    family, parameters = of.family or of.name, tuple(of.parameters.items())
    return Description(
        of.name,
        family,
        parameters,
        of.metric,
        of.is_headline,
        of.unit,
        of.better,
        of.better_assumed,
        of.version,
        of.workload,
    )


def _with_split_names(descriptions: Coded[Description], run: Codes) -> Coded[Description]:
    """A name that one file leaves whole is split as the others split it, if they agree on how."""
    labels = descriptions.labels
    whole = [not each.parameters and each.family == each.name for each in labels]
    whole_names = {each.name for each, is_whole in zip(labels, whole, strict=True) if is_whole}
    ways: dict[str, dict[object, Description]] = defaultdict(dict)
    for each, is_whole in zip(labels, whole, strict=True):
        if not is_whole and each.name in whole_names:
            ways[each.name][each.family, frozenset(each.parameters)] = each
    if not ways:
        return descriptions
    names = coded(each.name for each in labels)
    in_run = names.codes[descriptions.codes] * len(run) + run
    entry_is_whole = np.array(whole)[descriptions.codes]
    # Where one run has both forms, they are different benchmarks.
    for name in (np.intersect1d(in_run[entry_is_whole], in_run[~entry_is_whole]) // len(run)).tolist():
        ways.pop(names.labels[name], None)
    splits = {name: each for name, found in ways.items() if len(found) == 1 for each in found.values()}
    labels = [
        replace(each, family=split.family, parameters=split.parameters)
        if is_whole and (split := splits.get(each.name))
        else each
        for each, is_whole in zip(labels, whole, strict=True)
    ]
    return Coded(labels, descriptions.codes)


def _with_same_names(descriptions: list[Description], same: Mapping[str, str]) -> list[Description]:
    """Benchmarks, or whole families, that the user matched take the name of the first of them."""
    groups = {name: group_of(name, same) for pair in same.items() for name in pair}
    firsts: dict[str, Description] = {}
    renamed = []
    for each in descriptions:
        if each.name in groups:
            first = firsts.setdefault(groups[each.name], each)
            each = replace(each, name=first.name, family=first.family, parameters=first.parameters)
        elif each.family in groups:
            family = firsts.setdefault(groups[each.family], each).family
            each = replace(each, name=each.name.replace(each.family, family, 1), family=family)
        renamed.append(each)
    return renamed


def _assumed(description: Description, assumptions: dict[str, Assumption]) -> Description:
    """Most specific first. The row may have been named while one of its parameters was the columns."""
    unit, better = description.unit, None if description.better_assumed else description.better
    if unit and better:
        return description
    family, parameters, metric = description.benchmark
    forms = [parameters, *(parameters[:i] + parameters[i + 1 :] for i in range(len(parameters)))]
    stems = [*(short_hash(family, form, metric) for form in forms), short_hash("", parameters, metric)]
    for assumption in filter(None, map(assumptions.get, [*stems, EVERY_ROW])):
        unit, better = unit or assumption.unit, better or assumption.better
    described = replace(description, unit=unit)
    return replace(described, better=better, better_assumed=False) if better else described


def _with_lent_units(descriptions: Coded[Description], run: Codes) -> Coded[Description]:
    """An entry without a unit takes that of its counterparts in other runs, if they have just one."""
    labels = descriptions.labels
    stated = np.array([each.unit != "" for each in labels], bool)
    if stated.all() or not stated.any():
        return descriptions
    benchmarks = coded(each.benchmark for each in labels).codes
    on_offer: dict[int, dict[object, str]] = defaultdict(dict)
    for each, benchmark in zip(labels, benchmarks.tolist(), strict=True):
        if each.unit:
            on_offer[benchmark].setdefault(parse_unit(each.unit), each.unit)
    borrowers: list[Description] = []
    successors = np.arange(len(labels))
    for code in np.flatnonzero(~stated).tolist():
        if len(units := on_offer[int(benchmarks[code])]) == 1:
            successors[code] = len(labels) + len(borrowers)
            borrowers.append(replace(labels[code], unit=next(iter(units.values())), borrowed_unit=True))
    in_run = benchmarks[descriptions.codes] * len(run) + run
    stated_here = np.isin(in_run, in_run[stated[descriptions.codes]])
    codes = np.where(stated_here, descriptions.codes, successors[descriptions.codes])
    return Coded(labels + borrowers, codes)


def _keys(descriptions: Coded[Description], run: Codes) -> Coded[Key]:
    labels, described = descriptions.labels, descriptions.codes
    plain = coded(Key(*each.benchmark, parse_unit(each.unit).kind) for each in labels)
    firsts, slots = distinct(plain.codes[described] * len(run) + run)
    recurs = len(firsts) < len(run)
    if not recurs and not any("#" in each.name for each in labels):
        return Coded(plain.labels, plain.codes[described])

    # A key that one run holds in several variants, or under several names: their order proves nothing.
    first = described[firsts[slots]]
    unnumbered = [each.unnumbered() for each in labels]
    variants, names = coded(each.variant for each in labels), coded(name for name, _ in unnumbered)
    other_variant = variants.codes[described] != variants.codes[first]
    other_name = (names.codes[described] != names.codes[first]) & ~other_variant
    by_variant, by_name = (set(plain.codes[described[mask]].tolist()) for mask in (other_variant, other_name))
    told_apart = [
        replace(
            plain.labels[code],
            variant=variants[index] if code in by_variant else "",
            name=names[index] if code in by_name else "",
            occurrence=unnumbered[index][1],
        )
        for index, code in enumerate(plain.codes.tolist())
    ]
    keys = coded(told_apart)
    key_codes = keys.codes[described]
    known = {key: code for code, key in enumerate(keys.labels)}
    taken: set[tuple[int, Key]] = set()
    latest: dict[tuple[int, Key], int] = {}
    for entry in np.flatnonzero(np.bincount(slots)[slots] > 1).tolist():
        key, owner = told_apart[described[entry]], int(run[entry])
        series = owner, replace(key, occurrence=1)
        while (owner, key) in taken:
            latest[series] = latest.get(series, 1) + 1
            key = replace(key, occurrence=latest[series])
        taken.add((owner, key))
        key_codes[entry] = known.setdefault(key, len(known))
    return Coded(list(known), key_codes)
