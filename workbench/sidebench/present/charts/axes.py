"""The range and the ticks of a numeric axis. A coordinate is a value, or its logarithm on a log axis."""

import os
import re
from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sidebench.present.cells import spelled
from sidebench.present.charts.figure import RATIO, Axis, Floats
from sidebench.results.units import format_ratio, format_value, scale_for

Span = tuple[float, float]
_Item = TypeVar("_Item", bound=np.generic)
_Numbers = TypeVar("_Numbers", float, Floats)

# An axis covers at least this share of its values, so that a wobble looks like one.
_LEAST_SPAN = 0.1
_MARGIN = 0.07
_LARGEST = 1e300  # leaves room for margins below the largest float
_SMALLEST = 1e-290  # pixels divided by a narrower span would overflow
_LOG_STEPS = ((2.2, (1, 2, 5)), (1.6, (1, 3)), (0, (1,)))  # by the ticks that a decade has room for


class PixelScale(NamedTuple):
    """Maps the coordinates `low` to `high` onto the pixels `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def pixels(self, coordinates: _Numbers) -> _Numbers:
        return (coordinates - self.low) * ((self.end - self.start) / (self.high - self.low)) + self.start

    def coordinate(self, pixel: float) -> float:
        return self.low + (pixel - self.start) / (self.end - self.start) * (self.high - self.low)


def suits_log(values: Floats, spread: float = 25) -> bool:
    """Whether they are all positive and lie too far apart for a linear axis."""
    values = values[np.isfinite(values)]
    return bool(values.size and values.min() > 0 and values.max() / spread >= values.min())


def unique(values: NDArray[_Item]) -> NDArray[_Item]:
    """Not np.unique, which imports numpy.ma and so would slow the start."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def coordinates(axis: Axis, values: Floats) -> Floats:
    values = np.clip(values, -_LARGEST, _LARGEST)
    if axis.log:
        values[values <= 0] = np.nan
        np.log10(values, out=values)
    return values


def extent(arrays: list[Floats]) -> Floats:
    """The least and the greatest number in each of the arrays that has any."""
    ends = np.array([end.reduce(each) for each in arrays if each.size for end in (np.fmin, np.fmax)])
    return ends.compress(np.isfinite(ends))


def full_span(axis: Axis, points: Floats) -> Span:
    """The coordinates between which all of `points`, themselves coordinates, are in view."""
    if axis.names:
        return -0.5, len(axis.names) - 0.5
    low, high = (float(points.min()), float(points.max())) if points.size else (0.0, 1.0)
    if axis.from_zero and not axis.log:
        low, high = min(low, 0.0), max(high, 0.0)
        return (low * (1 + _MARGIN), high * (1 + _MARGIN)) if high - low > _SMALLEST else (0.0, 1.0)
    least = log10(1 + _LEAST_SPAN) if axis.log else _LEAST_SPAN * max(abs(low), abs(high))
    least = least if least > _SMALLEST else 1.0
    if axis.reference is not None:
        centre = log10(axis.reference) if axis.log else axis.reference
        low, high = min(low, centre - least), max(high, centre + least)
    margin = max((high - low) * _MARGIN, (least - (high - low)) / 2)
    return low - margin, high + margin


def ticks(axis: Axis, span: Span, count: float) -> list[tuple[float, str]]:
    """Roughly `count` coordinates within `span`, each with its text."""
    if axis.names:
        places = range(max(0, ceil(span[0])), min(len(axis.names), floor(span[1]) + 1))
        names = without_common_start(axis.names)
        return [(place, names[place]) for place in places[:: max(1, ceil(len(places) / (count * 2)))]]
    low, high = (10 ** min(max(end, -305), 305) for end in span) if axis.log else span
    values = [value for value in axis.ticks if low <= value <= high]
    texts = [size_text(value) for value in values]
    if len(values) < 2:
        values = _log_values(low, high, count) if axis.log else _round_values(low, high, count)
        texts = [tick_text(value, axis.unit) for value in values]
    return list(zip(map(log10, values) if axis.log else values, texts, strict=True))


def without_common_start(names: Sequence[str]) -> Sequence[str]:
    """Twenty nightly builds need not all say "nightly". It cuts only between words."""
    common = os.path.commonprefix([name[:-1] for name in names])  # noqa: RUF071 - they are no paths
    start = re.match(r".*[^\W\d]{3}[-_/.: ]", common)
    return [name[start.end() :] for name in names] if start else names


def _round_values(low: float, high: float, count: float) -> list[float]:
    rough = (high - low) / max(count, 2.5)
    if not rough > _SMALLEST:
        return []
    power = 10.0 ** floor(log10(rough))
    step = power * next((factor for factor in (1, 2, 5) if factor * power * 1.3 >= rough), 10)
    values = [index * step for index in range(ceil(low / step), floor(high / step) + 1)]
    return values if len(values) > 1 or count > 8 else _round_values(low, high, max(count, 2.5) * 1.5)


def _log_values(low: float, high: float, count: float) -> list[float]:
    if high < low * 5:
        return _round_values(low, high, count)
    decades = log10(high) - log10(low)
    per_decade = max(count, 3) / decades
    factors = next(factors for least, factors in _LOG_STEPS if per_decade >= least)
    stride = max(1, round(1 / per_decade))
    powers = [power for power in range(floor(log10(low)), ceil(log10(high)) + 1) if power % stride == 0]
    values = (factor * 10.0**power for power in powers for factor in factors)
    return [value for value in values if low <= value <= high]


def tick_text(value: float, unit: str) -> str:
    if value == 0:
        return "0"
    if unit == RATIO:
        return f"{value:,.7g}{RATIO}"
    if unit == "s":
        scale = scale_for([value * (1 + 1e-9)], unit)  # a tick may fall a rounding error short of 1 ms
        return f"{value / scale.divisor:,.7g} {scale.unit}".replace("-", "−")
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < size * 1e3:
            return f"{value / size:.7g}{prefix}".replace("-", "−")
    return f"{value:.7g}".replace("e-0", "e-").replace("-", "−")


def size_text(value: float) -> str:
    """Sizes such as 65,536 are known by all their digits."""
    return tick_text(value, "") if value % 1000 == 0 else f"{value:,.{5 if value % 1 else 15}g}"


def value_text(value: float, unit: str) -> str:
    return format_ratio(value) if unit == RATIO else spelled(format_value(value, unit))
