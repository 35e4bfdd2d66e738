"""Splits benchmark names into a family and parameters, and orders them as people would."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import isfinite

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_QUANTITY = re.compile(rf"(?P<number>{_NUMBER.pattern}) ?(?P<prefix>[kKMGT])?(?P<binary>i?B|i)?")
_KEYED = re.compile(r"([A-Za-z_][\w .-]{0,40}?)(?:=|:(?!:)) ?(.+)")
_DIGITS = re.compile(r"(\d{1,30}(?:\.\d{1,30})?)")
_BRACKETS = re.compile(r"\(\)|\[]|<>|{}")
_JOINERS = " /_-,;:="
_EARLIER = {"old", "before", "base", "baseline", "previous", "prev", "original", "main", "master", "control"}
_LATER = {"new", "after", "head", "current", "candidate", "patched", "optimized", "optimised", "pr", "branch"}
POSITIONAL = "input"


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


def natural_key(text: str) -> tuple[str | float, ...]:
    """A sort key under which 2 comes before 10. Text and numbers alternate, so any two keys compare."""
    parts = _DIGITS.split(text.casefold())
    return tuple([float(part) if index % 2 else part for index, part in enumerate(parts)])


def age_of(name: str) -> int:
    """-1 for a name such as `old` or `base-gcc`, 1 for one such as `after`, and 0 for any other."""
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
    return bool(words & _LATER) - bool(words & _EARLIER)


def earlier_first(names: Sequence[str]) -> list[int]:
    """The names' places, in their own order but for `old` coming before `new`, and the like."""
    ages = [age_of(name) for name in names]
    order = list(range(len(names)))
    if -1 in ages and 1 in ages[: ages.index(-1)]:
        order.insert(ages.index(1), order.pop(ages.index(-1)))
    return order
