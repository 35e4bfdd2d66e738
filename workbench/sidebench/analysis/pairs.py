"""Benchmarks that the user matches by hand, and the pairs that are worth offering."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Run
from sidebench.results.text import listed
from sidebench.results.units import parse_unit

_MOST_NAMES = 100  # on each side, as every name is held against every other
_LEAST_LIKENESS = 0.6


def group_of(name: str, same: Mapping[str, str]) -> str:
    """One name for all that are the same."""
    if name not in same:
        return name
    seen = [name]
    while (name := same.get(name, name)) not in seen:
        seen.append(name)
    return min(seen[seen.index(name) :])


def with_same(view: View, pairs: Sequence[tuple[str, str]]) -> View:
    same = dict(view.same)
    for names in pairs:
        first, second = (group_of(name, same) for name in names)
        if first != second:
            same[first] = second
    return view.changed(same=same)


def pair_meant(readings: Sequence[tuple[str, str]], runs: Sequence[Run]) -> tuple[str, str]:
    """Of the ways to split NAME=NAME, the one with two names, families, or parts of just one name."""
    names = dict.fromkeys(each.name for run in runs for each in run.measurements)
    families = {each.family for run in runs for each in run.measurements}

    def meant(word: str) -> list[str]:
        if word in names or word in families:
            return [word]
        return [name for name in names if word and word in name]

    for words in readings:
        first, second = map(meant, words)
        if len(first) == len(second) == 1:
            return first[0], second[0]
    word = next(word for word in readings[0] if len(meant(word)) != 1)
    if found := meant(word):
        raise ViewError(f"{word!r} could be {listed([repr(name) for name in found])}")
    raise ViewError(f"there is no benchmark {word!r}; the names are {listed([repr(name) for name in names])}")


def unmatched(
    first: Run, others: Sequence[Run], same: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The names that only the first run has, and those that it lacks, each with its kind of unit."""

    def names(runs: Sequence[Run]) -> dict[str, str]:
        results = (each for run in runs for each in reversed(run.measurements) if each.is_headline)
        return dict(reversed({each.name: parse_unit(each.unit).kind for each in results}.items()))

    def without(own: dict[str, str], other: dict[str, str]) -> dict[str, str]:
        groups = {group_of(name, same) for name in other}
        return {name: kind for name, kind in own.items() if group_of(name, same) not in groups}

    left, right = names([first]), names(others)
    return without(left, right), without(right, left)


def likely_pairs(left: Mapping[str, str], right: Mapping[str, str]) -> list[tuple[str, str]]:
    """Names in like units that resemble each other more than any other, or are the only ones."""
    if max(len(left), len(right)) > _MOST_NAMES:
        return []
    least = 0.0 if len(left) == len(right) == 1 else _LEAST_LIKENESS
    scored = []
    for second, kind in right.items():
        matcher = SequenceMatcher(b=second[:200].casefold())
        for first in (name for name in left if left[name] == kind):
            matcher.set_seq1(first[:200].casefold())
            if matcher.quick_ratio() >= least and (likeness := matcher.ratio()) >= least:
                scored.append((likeness, first, second))
    pairs: dict[str, str] = {}
    for _, first, second in sorted(scored, key=lambda each: -each[0]):
        if first not in pairs and second not in pairs.values():
            pairs[first] = second
    return [(name, pairs[name]) for name in left if name in pairs]
