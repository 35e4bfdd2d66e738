"""Which units measure the same thing, and how to print numbers in them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import floor, inf, isfinite, log10
from typing import NamedTuple


class Unit(NamedTuple):
    """Units of one kind convert: a value times `factor` is in the kind's base unit."""

    kind: str
    factor: float


class Scale(NamedTuple):
    """How to display values: divided by `divisor`, they are in `unit`."""

    divisor: float
    unit: str


_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        1e-12: "ps picosec picosecond",
        1e-9: "ns nsec nsecs nanosecond nanoseconds",
        1e-6: "us μs usec usecs μsec microsecond microseconds",
        1e-3: "ms msec msecs millisecond milliseconds milli-seconds",
        1.0: "s sec secs second seconds",
        60.0: "min mins minute minutes",
        3600.0: "h hr hour hours",
    }.items()
    for spelling in spellings.split()
}
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_PREFIXES |= {f"{letter}i": 1024.0**power for power, letter in enumerate("kmgt", 1)}
# A bare lower-case b is left alone: people write "mb" and "Mb" for both bits and bytes.
_AMOUNT = re.compile(r"((?i:[kmgt]i?)?)(B|(?i:bytes?|bits?|elem|flop))")
# The Phoronix Test Suite shortens units like this in its CSV export.
_SHORTENINGS = [
    (re.compile(long, re.IGNORECASE), short)
    for long, short in [
        ("Frames Per Second", "FPS"),
        (" Per Second", "/sec"),
        (" Per Minute", "/min"),
        ("Nanoseconds/Operation", "ns/op"),
        ("Milli-Seconds", "ms"),
        ("Microseconds", "us"),
        ("Milliseconds", "ms"),
        ("Nanoseconds", "ns"),
        ("Request", "Req"),
        ("Seconds", "sec"),
        (" Per ", "/"),
        ("Total |Average ", ""),
        (" ?/ ?", "/"),
    ]
]
# Rates without a slash. The case of the B alone tells bytes from bits.
_RATES = [
    (re.compile(f"^((?i:[kmgt]i?)?){short}$"), rf"\1{long}")
    for short, long in [("Bps", "B/s"), ("bps", "bit/s"), ("(?i:flops)", "flop/s")]
]
_TIME_SCALES = [Scale(1e-12, "ps"), Scale(1e-9, "ns"), Scale(1e-6, "µs"), Scale(1e-3, "ms"), Scale(1.0, "s")]
_PREFIXED = {"elem/s", "B/s", "bit/s", "flop/s"}


@lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit:
    text = " ".join(text.split())
    for pattern, spelling in (*_SHORTENINGS, *_RATES):
        text = pattern.sub(spelling, text)
    top, slash, bottom = text.rpartition("/")
    if not slash:
        return _simple_unit(text)
    upper, lower = _simple_unit(top), _simple_unit(bottom)
    if upper.kind == "s" and lower.kind in ("op", "iter"):
        return upper
    if upper.kind == "s" and top in ("H", "S", "MS"):  # hashes and samples
        upper = Unit(top, 1.0)
    return Unit(f"{upper.kind}/{lower.kind}", upper.factor / lower.factor)


def _simple_unit(text: str) -> Unit:
    folded = text.casefold()
    if folded in _SECONDS:
        return Unit("s", _SECONDS[folded])
    if amount := _AMOUNT.fullmatch(text):
        base = amount[2].casefold().removesuffix("s")
        return Unit("byte" if base == "b" else base, _PREFIXES[amount[1].casefold()])
    # Letter case is free, except where it tells milli from mega.
    return Unit(text if text[1:] in ("W", "J", "Wh", "V", "A", "Hz") and text[0] == "M" else folded, 1.0)


def is_speed(unit: str, better: str | None) -> bool:
    """Whether better means faster: a time that should be lower, or a rate that should be higher."""
    kind = parse_unit(unit).kind
    if kind == "s" or kind.startswith("s/"):
        return better == "lower"
    return better == "higher" and (kind in ("fps", "iops", "qps", "throughput") or kind.endswith("/s"))


def scale_for(values: Iterable[float | None], unit: str) -> Scale:
    """One display unit for values that are read together, chosen so that the smallest is at least 1."""
    if unit == "s":
        scales = _TIME_SCALES
    elif unit in _PREFIXED:
        scales = [Scale(1000.0**power, prefix + unit) for power, prefix in enumerate(["", *"kMGT"])]
    else:
        return Scale(1.0, unit)
    smallest = min([abs(value) for value in values if value and isfinite(value)] or [1.0])
    for scale in reversed(scales):
        if smallest >= scale.divisor:
            break
    return scale


def format_number(value: float) -> str:
    """At least four significant digits, and two decimals below 1,000."""
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-4 <= size < 1e12:
        return f"{value:.3e}"
    if size >= 1e3:
        return f"{value:,.0f}" if size >= 1e4 else f"{value:,.1f}"
    return f"{value:,.2f}" if size >= 10 else f"{value:.{3 - floor(log10(size))}f}"


def format_value(value: float, unit: str) -> str:
    scale = scale_for([value], unit)
    return f"{format_number(value / scale.divisor)} {scale.unit}".rstrip()


def format_ratio(ratio: float) -> str:
    if 0.1 <= ratio < 100:
        return f"{ratio:.2f}×"
    return f"{ratio:,.0f}×" if 100 <= ratio < 1e9 else f"{ratio:.2g}×"


def format_percent(fraction: float) -> str:
    """A signed change: 0.031 is +3.1%."""
    if 1e9 <= abs(fraction) < inf:  # a hundred times this may be out of range
        digits, _, power = f"{fraction:+.1e}".replace("-", "−").partition("e")
        return f"{digits}e+{int(power) + 2}%"
    decimals = 0 if abs(fraction) >= 1 else 1
    return f"{fraction:+,.{decimals}%}".replace("-", "−")


def format_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
