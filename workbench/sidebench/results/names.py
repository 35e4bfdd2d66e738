"""Splits benchmark names into a family and parameters, and orders them as people would."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isfinite

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_QUANTITY = re.compile(rf"(?P<number>{_NUMBER.pattern}) ?(?P<prefix>[kKMGT])?(?P<binary>i?B|i)?")
_KEYED = re.compile(r"([A-Za-z_][\w .-]{0,40}?)(?:=|:(?!:)) ?(.+)")
_DIGITS = re.compile(r"(\d{1,30}(?:\.\d{1,30})?)")
_BRACKETS = re.compile(r"\(\)|\[]|<>|{}")
_JOINERS = " /_-,;:="
_WORD = r"(?:\b[vV])?(\d{1,30})|([A-Z]{2,}(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z])"
# A word's place among the others that could stand in the same spot of a file's name.
_EARLIER, _PRERELEASE, _END, _NUMERAL, _TRUNK, _OTHER, _LATER = range(7)
_PLACES = {
    word: (place, rank)
    for place, words in {
        _EARLIER: "oldest older old before pre prior previous prev original orig initial baseline base"
        " reference ref control parent unpatched unoptimized unoptimised vanilla stock without",
        _TRUNK: "stable upstream master main trunk",
        _LATER: "current curr after post new newer head candidate contender proposed experiment treatment"
        " feature branch pr change changed modified patch patched fix fixed optimized optimised improved"
        " next nightly latest newest final",
    }.items()
    for rank, word in enumerate(words.split())
}
_PRERELEASES = ("dev", "a", "alpha", "b", "beta", "pre", "preview", "rc", "snapshot")
_BETWEEN_WORDS = re.compile(r"( |::|/|\.(?=[A-Za-z]))")
_LONG_NAME = 28
POSITIONAL = "input"
# The parameters that say where a job ran.
DEVICE = re.compile(r"dev(ice)?s?|back[ _-]?ends?|accelerator|acceleration|compute", re.IGNORECASE)


@lru_cache(maxsize=2**14)
def quantity(text: str) -> float | None:
    """The size that a parameter's value states, such as 200, 1e5, 10k or 4kB."""
    found = _QUANTITY.fullmatch(text)
    if not found:
        return None
    # Benchmarks that count bytes mean 1,024 by a kilo, however they spell it.
    base = 1024.0 if found["binary"] else 1000.0
    size: float = float(found["number"]) * base ** " kmgt".index((found["prefix"] or " ").lower())
    return size if isfinite(size) else None


@lru_cache(maxsize=2**14)
def value_key(text: str) -> tuple[object, ...]:
    """Orders a parameter's values: sizes by size, then words."""
    size = quantity(text)
    return (1, natural_key(text), text) if size is None else (0, size, text)


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """`sort/kind=quick/1000` gives the family `sort` and {"kind": "quick", "input": "1000"}."""
    head, *segments = name.split("/")
    family = [head]
    parameters: dict[str, str] = {}
    positions = 0
    for segment in segments:
        if _NUMBER.fullmatch(segment):
            positions += 1
            parameters[POSITIONAL if positions == 1 else f"{POSITIONAL} {positions}"] = segment
        elif (keyed := _KEYED.fullmatch(segment)) and keyed[1] not in parameters:
            parameters[keyed[1]] = keyed[2]
        else:
            family.append(segment)
    return "/".join(family) or name, parameters


def family_of(name: str, parameters: dict[str, str]) -> str:
    """The family of a measurement that states its parameters but not its family."""
    if not parameters:
        return name
    family, found = split_name(name)
    if list(found.values()) == list(parameters.values()):
        return family
    for key, value in reversed(parameters.items()):
        forms = (f"{key}: {value}", f"{key}={value}", f"{key}:{value}", value)
        name = next(filter(None, (_without(name, form) for form in forms)), name)
    return name


def _without(name: str, part: str) -> str:
    """The name less its last `part` and what joined that on; "" unless the part stands alone in it."""
    before, found, after = name.rpartition(part) if part else ("", "", "")
    if not found or any(letter.isalnum() or letter == "." for letter in before[-1:] + after[:1]):
        return ""
    rest = before.rstrip(_JOINERS)
    if not rest or rest[-1] in "([<{":
        after = after.lstrip(_JOINERS)
    return _BRACKETS.sub("", rest + after).strip()


def shortened(names: Sequence[str]) -> list[str]:
    """Long names without the words that all begin and end with, as long as they stay words and distinct."""
    if len(names) < 2 or max(map(len, names)) <= _LONG_NAME:
        return list(names)
    parts = [_BETWEEN_WORDS.split(name) for name in names]
    for end in (0, -1):
        while min(map(len, parts)) > 2 and len({each[end] for each in parts}) == 1:
            parts = [each[2:] if end == 0 else each[:-2] for each in parts]
    short = ["".join(each) for each in parts]
    telling = len(set(short)) == len(names) and all(sum(map(str.isalpha, each)) > 2 for each in short)
    return short if telling else list(names)


def natural_key(text: str) -> tuple[str | float, ...]:
    """A sort key under which 2 comes before 10. Text and numbers alternate, so any two keys compare."""
    parts = _DIGITS.split(text.casefold())
    return tuple([float(part) if index % 2 else part for index, part in enumerate(parts)])


def age_of(name: str) -> int:
    """-1 for a name such as `old` or `base-gcc`, 1 for one such as `after`, and 0 for any other."""
    places = {word[0] for word in _words(name)}
    return (_LATER in places) - (_EARLIER in places or (_TRUNK in places and _LATER not in places))


def earlier_first(names: Sequence[str]) -> list[int]:
    """The names' places, in their own order but for `old` coming before `new`, and the like."""
    ages = [age_of(name) for name in names]
    order = list(range(len(names)))
    if -1 in ages and 1 in ages[: ages.index(-1)]:
        order.insert(ages.index(1), order.pop(ages.index(-1)))
    return order


def by_age(names: Iterable[str]) -> list[str]:
    """Files' names with old before new, and 1.9 before 1.10-rc1 before 1.10; otherwise by the alphabet."""
    ordered = sorted(names, key=lambda name: (_words(name), name))
    # Behind a hash or a machine's name, the word still decides.
    return sorted(ordered, key=age_of) if all(map(age_of, ordered)) else ordered


@lru_cache(maxsize=2**14)
def _words(name: str) -> list[tuple[int, int, str]]:
    stem = re.sub(r"(?:\.[A-Za-z]{2,9})?(?:\.gz)?$", "", name, count=1)
    if _PLACES.get(name[len(stem) + 1 :].casefold()):  # bench.old
        stem = name
    words: list[tuple[int, int, str]] = []
    for number, letters in re.findall(_WORD, stem.replace("_", " ")):
        word = letters.casefold()
        if number:
            words.append((_NUMERAL, int(number), ""))
        elif word in _PRERELEASES and len(words) > 1 and words[-1][0] == words[-2][0] == _NUMERAL:
            words.append((_PRERELEASE, _PRERELEASES.index(word), ""))
        else:
            words.append((*_PLACES.get(word, (_OTHER, 0)), word))
    return [*words, (_END, 0, "")]
