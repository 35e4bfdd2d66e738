"""Numbers, times and dates as benchmark tools print them."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from typing import Any, cast

from sidebench.results.model import Direction
from sidebench.results.units import parse_unit


class _LazyRegex:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self.pattern, self.flags), name)
        setattr(self, name, method)
        return method


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern that is compiled on first use. Every start imports all the readers, and needs few."""
    return cast("re.Pattern[str]", _LazyRegex(pattern, flags))


def to_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text.replace("−", "-"))
    except ValueError:
        return None


@lru_cache(maxsize=256)
def stored_unit(unit: str) -> tuple[str, float]:
    """The unit in which a micro-benchmark's figure is stored, and what to divide the figure by."""
    kind, factor = parse_unit(unit)
    if kind != "s":
        return unit, 1.0
    # 1e9 is exact and 1e-9 is not, so dividing adds less noise than multiplying.
    return "s", float(round(1 / factor)) if factor < 1 else 1 / factor


def stored_figure(value: float, unit: str) -> tuple[float, str]:
    """A printed figure in its stored unit, without the binary noise that converting adds."""
    stored, divisor = stored_unit(unit)
    return (value if divisor == 1 else float(f"{value / divisor:.15g}")), stored


@lru_cache(maxsize=256)
def direction_of(unit: str) -> Direction | None:
    """The convention of Go and Rust: a cost per operation should fall, and a rate rise."""
    return "lower" if unit.endswith(("/op", "/iter")) else "higher" if unit.endswith(("/s", "/sec")) else None


def usual_direction(unit: str) -> Direction | None:
    """For a file that states none: times and costs per operation should fall, and rates rise."""
    kind = parse_unit(unit).kind
    return "lower" if kind == "s" else "higher" if kind == "fps" else direction_of(kind)


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else nan


def median(values: Sequence[float]) -> float:
    """The standard library's module is slow to import."""
    ordered, middle = sorted(values), len(values) // 2
    return ordered[middle] if len(values) % 2 else mean(ordered[middle - 1 : middle + 1])


def iso_date(text: object) -> str:
    """The date in ISO 8601, or "" unless it is written year first, which is the only unambiguous way."""
    try:
        return datetime.fromisoformat(str(text).replace("/", "-")).isoformat(timespec="seconds")
    except ValueError:
        return ""


def epoch_date(milliseconds: object) -> str:
    """The date in ISO 8601, or "" unless it is a count of milliseconds since 1970."""
    if not isinstance(milliseconds, int | float) or not 0 < milliseconds < 1e14:
        return ""
    return datetime.fromtimestamp(milliseconds // 1000, UTC).isoformat()


def as_mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def described(fields: Mapping[str, object]) -> dict[str, str]:
    """The fields that hold a plain value, as text."""
    return {
        key: str(value)
        for key, value in fields.items()
        if isinstance(value, str | int | float) and value != ""
    }


def prefixed(record: Mapping[str, object], prefix: str) -> dict[str, str]:
    """The cells of a CSV row whose heads start with `prefix`, by the rest of the head."""
    heads = (head for head in record if head.lower().startswith(prefix))
    return {head[len(prefix) :].strip(): str(record[head]) for head in heads}


def folded(record: Mapping[str, Any]) -> dict[str, Any]:
    return {head.casefold(): cell for head, cell in record.items()}


def joined(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def name_of(family: str, parameters: Mapping[str, str]) -> str:
    return "/".join([family, *map("=".join, parameters.items())]) if parameters else family


def impersonal(text: str) -> str:
    """The text without home folders and e-mail addresses, which must not travel on in reports."""
    if "/" in text or "\\" in text:
        text = _HOME.sub("~", text)
    return _ADDRESS.sub("…", text) if "@" in text else text


_HOME = lazy_regex(
    r"(?<![\w.])(?:(?:/mnt/\w|[A-Za-z]:)?[/\\]++(?:home|Users)[/\\]++[^/\\\s'\"]++|/root(?=/))"
)
_ADDRESS = lazy_regex(r"(?<![\w.+-])[\w.+-]++@[A-Za-z][\w-]*+(?:\.[A-Za-z][\w-]*+)++")
