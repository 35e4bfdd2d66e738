"""What one cell of a table says, and what a column of them holds."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

from sidebench.formats.delimited import narrowed, parse_number
from sidebench.formats.values import to_number
from sidebench.results.model import Direction, Status
from sidebench.results.units import parse_unit


def words(text: str) -> list[str]:
    """A vocabulary, in which an underscore stands for a space."""
    return [word.replace("_", " ") for word in text.split()]


Content = Literal[
    "empty",
    "text",
    "directions",
    "statuses",
    "dates",
    "clock",  # times of day, or durations that look like them
    "trials",  # Run 1, Run 2
    "amounts",  # $800, 350 W
    "counter",  # 1, 2, 3
    "round",  # numbers that a person would choose: 3, 250, 4096
    "whole",
    "figures",
]
STATUS_WORDS: dict[str, Status] = {
    **dict.fromkeys(words("failed error timeout timed_out oom dnf crash crashed segfault killed"), "failed"),
    **dict.fromkeys(words("skipped tbd todo pending not_run unsupported"), "skipped"),
    "pass": "pass",
    "fail": "fail",
    "series": "series",
}
DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(words("higher high more up max hib ↑ higher_is_better"), "higher"),
    **dict.fromkeys(words("lower low less down min lib ↓ lower_is_better"), "lower"),
}
_BLANKS = {"", "-", "–", "—", "--", "n/a", "na", "#n/a", "null", "none"}
_WITH_UNIT = re.compile(r"([-+−]?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?([^\W\d_][\w/]*+|%)")
_PLUS_MINUS = re.compile(r"±|\+/?-")
_CLOCKED = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:[.,]\d+)?)s?")  # 1:23.4, 01:12:05
# 1m23.4s, as `time` and Go print it, and 1 h 2 min. With one part it is a number and its unit.
_SPELT = re.compile(
    r"(?=\d+\D*[hmn] ?\d)(?:(\d{1,4}) ?h ?)?(?:(\d{1,4}) ?m(?:in)? ?)?(?:(\d\d?(?:[.,]\d+)?) ?s)?"
)
_CURRENCY = re.compile(r"(?i)us\$|[$€£¥]|usd|eur|gbp|w(?:atts)?$")
_DAY = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?: \d\d?:\d\d.*)?")

_WITH_MONTH_NAMES = ["%d/%b/%Y", "%d/%B/%Y", "%d/%b/%y", "%b/%d/%Y", "%B/%d/%Y", "%b/%Y", "%B/%Y"]
_CLOCK = re.compile(r"[12]\d{9}(?:\d{3})?(?:\.\d+)?|\d\d:\d\d(?::\d\d)?\S*")
_TRIAL = re.compile(r"(?:run|trial|rep|iteration|sample|round|attempt)[ #_]*\d+")


class FigureParts(NamedTuple):
    """The parts of `12.5 ± 0.2 ms`."""

    number: str
    unit: str = ""
    spread: str = ""  # with its own unit, if it has one


def split_figure(cell: str) -> FigureParts:
    if len(cell) > 80:
        return FigureParts(cell)
    if sign := _PLUS_MINUS.search(cell, 1):
        number, unit, _ = split_figure(cell[: sign.start()].strip(" ("))
        spread = cell[sign.end() :].strip(" )")
        return FigureParts(number, unit or split_figure(spread).unit.replace("%", ""), spread)
    if cell[-1:].isdigit() and ":" not in cell:
        return FigureParts(cell)
    if duration := _CLOCKED.fullmatch(cell) or _SPELT.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in duration.groups("0"))
        return FigureParts(f"{3600 * hours + 60 * minutes + seconds:.15e}", "s")
    found = _WITH_UNIT.fullmatch(cell)
    if found and (found[2] == "%" or is_unit(found[2])):
        return FigureParts(found[1], found[2])
    return FigureParts(cell)


def amount(cell: str) -> str:
    """The number in `$1,800` or `350 W`."""
    return _CURRENCY.sub("", cell).strip() if _CURRENCY.search(cell) else cell


def rough_number(cell: str) -> float | None:
    """The cell's number, before the table's decimal mark is known."""
    return parse_number(split_figure(cell).number, "," if "," in cell else ".")


def is_blank(cell: str) -> bool:
    return cell.casefold() in _BLANKS


def is_figure(cell: str) -> bool:
    """Whether the cell holds a result: a number, perhaps with a unit, or a word such as `failed`."""
    return rough_number(cell) is not None or cell.casefold() in STATUS_WORDS


def is_numeral(cell: str) -> bool:
    """Whether the cell is a figure, or starts like one."""
    return cell[:1].isdigit() or is_figure(cell)


def is_date(cell: str) -> bool:
    found = _DAY.fullmatch(cell)
    is_version = found and found[2] == "." and len(found[4]) == 2
    return bool((found and not is_version) or re.match(r"\d{4}[-/]\d\d[-/]\d\d(?!\d)", cell))


def iso_dates(cells: set[str]) -> dict[str, str]:
    """A column's dates in ISO 8601. None at all if they do not tell the day from the month."""
    days = [found for found in map(_DAY.fullmatch, cells) if found]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in days)
    if days and day_first == any(int(found[3]) > 12 for found in days):
        return {}
    order = "%d/%m" if day_first else "%m/%d"
    spellings = [f"{order}/%Y", f"{order}/%y", *_WITH_MONTH_NAMES]
    return {cell: day.isoformat(timespec="seconds") for cell in cells if (day := _date(cell, spellings))}


def _date(cell: str, spellings: list[str]) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(cell.replace("/", "-"))
    parts = re.sub(r"[-., /]+", "/", cell.split()[0] if _DAY.fullmatch(cell) else cell)
    for spelling in spellings:
        with suppress(ValueError):
            return datetime.strptime(parts, spelling)
    return None


def unescaped(cell: str) -> str:
    """Spreadsheets, and our own export, put an apostrophe before text that looks like something else."""
    return cell.removeprefix("'")


def is_unit(text: str) -> bool:
    kind = parse_unit(text).kind
    is_known = kind in ("s", "byte", "bit", "flop", "fps", "ops", "iops", "cycles")
    return is_known or kind.endswith(("/s", "/op"))


def tidy_unit(text: str) -> str:
    """A known unit without a full stop or full-width letters. Any other stays as it is."""
    tidy = narrowed(text).removesuffix(".")
    return tidy if tidy != text and is_unit(tidy) else text


def content(cells: list[str], unit: str) -> Content:
    """What a column holds, by some of its filled cells. `unit` is that of its head."""
    said = {cell.casefold() for cell in cells} - _BLANKS
    if not said:
        return "empty"
    tests: dict[Content, Callable[[str], object]] = {
        "directions": {"higher", "lower", "hib", "lib", "higher is better", "lower is better"}.__contains__,
        "statuses": {"ok", *STATUS_WORDS}.__contains__,
        "dates": is_date,
        "trials": _TRIAL.fullmatch,
        "clock": lambda cell: not unit and _CLOCK.fullmatch(cell),
    }
    if found := next((name for name, test in tests.items() if all(map(test, said))), None):
        return found
    worded = sum(not is_numeral(cell) and not is_blank(cell) and cell[0] != "#" for cell in cells)
    if (worded * 2 > len(cells) and not unit) or not any(map(is_figure, cells)):
        return "amounts" if all(is_figure(amount(cell)) for cell in said) else "text"
    numbers = {split_figure(cell).number for cell in cells if not is_blank(cell)}
    if not unit and _count_up(numbers):
        return "counter"
    if all(map(_is_round, numbers)):
        return "round"
    is_time = parse_unit(unit or split_figure(cells[0]).unit).kind == "s"
    return "figures" if is_time or any(re.search(r"\.|,(?!\d{3})", number) for number in numbers) else "whole"


def _count_up(numbers: set[str]) -> bool:
    wholes = {value for number in numbers if (value := to_number(number)) is not None and value % 1 == 0}
    if not len(wholes) == len(numbers) > 1 or min(wholes) not in (0, 1):
        return False
    return wholes >= set(range(1, int(min(max(wholes), 500))))


def _is_round(number: str) -> bool:
    if number.isdecimal() and len(number) < 20:
        return len(number.rstrip("0")) < 3 or int(number).bit_count() == 1
    return bool(re.fullmatch(r"0[.,]0*\d|\de-?\d\d?", number))


def look_measured(cells: list[str]) -> bool:
    """Whether they seldom repeat, and have more digits than a setting would."""
    digits = (re.sub(r"[eE].*|\D", "", cell).strip("0") for cell in cells)
    return 2 * len(set(cells)) > len(cells) and any(len(each) > 2 for each in digits)
