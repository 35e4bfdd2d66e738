"""Builds runs from what any export holds, so that one result gets the same key from all of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sidebench.formats.limits import check_count
from sidebench.formats.reading import Reading, quoted
from sidebench.formats.values import as_mapping, described, iso_date, mean, to_number
from sidebench.results.model import Direction, Measurement, Run

TOOL = "Phoronix Test Suite"
DIRECTIONS: dict[str, Direction] = {"hib": "higher", "lib": "lower", "higher": "higher", "lower": "lower"}
VERSION = r"(?:[A-Za-z]?\d\S*|git|[Ss]napshot)(?: (?i:alpha|beta|rc|git|update)(?: ?\d+)?\b)?"
Figures = str | Sequence[str | float]  # a list, or its items joined

_FIELD_START = re.compile(r", (?=[A-Z][\w -]{0,24}: )")
_VERSIONED = re.compile(rf" ({VERSION})$")
# The text exports join title and version with a space, and these titles end in what looks like a version.
_NUMBERED_TITLES = re.compile(
    r"(?:Dota|Portal|Counter-Strike|Half-Life|Left 4 Dead|Team Fortress|Company of Heroes|DiRT Rally"
    r"|F1|Cyberpunk|(?i:Hitman)|SPEC CPU|SPECjbb|SPECViewPerf) [\d.]+"
)
_PLACEHOLDER = re.compile(r"Phoronix Test Suite v\S+")


@dataclass
class Test:
    """One result's heading: a test with one set of options and one unit."""

    title: str
    description: str = ""
    unit: str = ""
    better: Direction | None = None
    version: str = ""
    profile: str = ""
    arguments: str = ""
    display: str = ""
    annotation: str = ""
    name: str = field(init=False, default="")
    family: str = field(init=False, default="")
    parameters: dict[str, str] = field(init=False, default_factory=dict)
    details: dict[str, str] = field(init=False, default_factory=dict)
    measurements: list[Measurement] = field(init=False, default_factory=list)

    @property
    def is_sensor(self) -> bool:
        return self.description.endswith(" Monitor") and ": " not in self.description and not self.profile


class Results:
    """Systems and tests in the order of the file. Call `start` for a test, then `add` for each entry."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._runs: dict[str, Run] = {}
        self._tests: list[Test] = []
        self._watched: Test | None = None

    def system(self, name: str) -> Run:
        name = " ".join(name.split()) or self._reading.name
        if name not in self._runs:
            check_count(len(self._runs) + 1)
            self._runs[name] = Run(name=name, format=TOOL, measurements=[])
        return self._runs[name]

    def describe(self, name: str, fields: dict[str, Any], timestamp: object = "", **extras: object) -> None:
        run = self.system(name)
        run.system |= described(fields) | described(as_mapping(extras.pop("data", None)))
        run.system |= described({key.replace("_", " ").capitalize(): value for key, value in extras.items()})
        run.date = run.date or iso_date(timestamp)

    def start(self, test: Test) -> None:
        title, description = " ".join(test.title.split()) or "Untitled", " ".join(test.description.split())
        description = "" if _PLACEHOLDER.fullmatch(description) else description.replace(" – ", " - ")
        if not test.is_sensor:
            self._watched = test
        elif self._watched and self._watched.title == test.title:
            # Every export puts a sensor after the test it watched, and only that tells two of them apart.
            options = [f"{key}: {value}" for key, value in self._watched.parameters.items()]
            description = " - ".join([description, *options])
        test.name = f"{title} - {description}" if description else title
        test.family, test.parameters = _split_options(title, description)
        stated = {"Profile": test.profile, "Arguments": test.arguments.strip(), "Note": test.annotation}
        test.details = {key: value for key, value in stated.items() if value}
        self._tests.append(test)
        check_count(len(self._tests))

    def add(self, system: str, value: str | float, place: int | str, **fields: Any) -> None:
        """Adds an entry to the test last started. An empty value is a failure."""
        test = self._tests[-1]
        try:
            fields |= _outcome(test, value)
        except ValueError as error:
            self._reading.warn(place, f"skipped {quoted(system)} in {quoted(test.name)}: {error}")
            return
        self._reading.count()
        measurement = Measurement(
            name=test.name,
            family=test.family,
            parameters=test.parameters,
            version=test.version,
            unit=test.unit,
            better=None if fields.get("status") else test.better,  # a sensor's or a verdict's means nothing
            **fields,
        )
        measurement.details = test.details | measurement.details
        test.measurements.append(measurement)
        (self._runs.get(system) or self.system(system)).measurements.append(measurement)

    def add_summary(self, system: str, summary: dict[str, str], place: int | str) -> None:
        """Adds a series of which the export kept no readings."""
        self.add(system, "", place, status="series", details=summary)

    def runs(self, *notes: str) -> list[Run]:
        if not self._tests:
            return []
        self._separate_by_arguments()
        for run in self._runs.values():
            run.notes = "\n".join(dict.fromkeys(note.strip() for note in notes if note.strip()))
        return list(self._runs.values())

    def _separate_by_arguments(self) -> None:
        alike = defaultdict(list)
        for test in self._tests:
            alike[test.name, test.unit, test.version].append(test)
        for tests in alike.values():
            if len(tests) == 1 or len({test.arguments for test in tests}) == 1:
                continue
            for test in tests:
                for measurement in test.measurements:
                    measurement.parameters = test.parameters | {"Arguments": test.arguments}
                    measurement.name = f"{test.name} - Arguments: {test.arguments}"


def _split_options(title: str, description: str) -> tuple[str, dict[str, str]]:
    family = [title]
    parameters: dict[str, str] = {}
    for part in description.split(" - ") if description else ():
        key, _, value = part.partition(": ")
        if key and value and key not in parameters:
            parameters[key] = value
        else:
            family.append(part)
    return " - ".join(family), parameters


def _outcome(test: Test, value: str | float) -> dict[str, Any]:
    if value == "":
        return {"value": None}
    number = to_number(value) if isinstance(value, str) else value
    # Only XML and JSON say how a result is drawn. Elsewhere a series of frame times is known by its name.
    is_series = test.is_sensor or (
        _is_series(test.display) if test.display else test.description.endswith("Total Frame Time")
    )
    if number is not None:
        return _series([number], is_whole=bool(test.display)) if is_series else {"value": number}
    text = str(value)
    words = text.upper().split(",")
    if set(words) <= {"PASS", "FAIL", "TRUE", "FALSE"} or "PASS_FAIL" in test.display:
        passed = set(words) <= {"PASS", "TRUE"}
        details = {"Outcome": text} if len(words) > 1 or words[0] not in ("PASS", "FAIL") else {}
        return {"value": None, "status": "pass" if passed else "fail", "details": details}
    if test.display == "IMAGE_COMPARISON":
        return {"value": None, "status": "skipped", "message": "the result is an image"}
    if is_series or (not test.display and len(words) > 2):
        return _series(_numbers(text, ","), is_whole=True)
    raise ValueError(f"{quoted(text)} is not a number")


@lru_cache(maxsize=32)
def _is_series(display: str) -> bool:
    return any(word in display for word in ("LINE", "SCATTER", "BOX"))


def _series(readings: list[float], *, is_whole: bool) -> dict[str, Any]:
    """`is_whole` is false where the export kept only the mean."""
    details = {"Mean": f"{mean(readings):.6g}"} if readings else {}
    series = readings if is_whole else []
    return {"value": None, "status": "series", "samples": [], "series": series, "details": details}


def _numbers(figures: Figures, separator: str) -> list[float]:
    items = figures.split(separator) if isinstance(figures, str) else figures
    try:
        return [float(item) for item in items if item != ""]
    except ValueError:
        raise ValueError("one of its readings is not a number") from None


def trial_fields(trials: Figures, lows: Figures, highs: Figures) -> dict[str, Any]:
    """The spread of an entry. Sensors and verdicts repeat their value as trials, which gives none."""
    try:
        samples = _numbers(trials, ":")
        if not (lows and highs):
            return {"samples": samples}
        return {"samples": samples, "extremes": (min(_numbers(lows, ":")), max(_numbers(highs, ":")))}
    except ValueError:
        return {}


def system_fields(text: str) -> dict[str, str]:
    """The fields of `Processor: …, Memory: …`."""
    pairs = (part.partition(": ") for part in _FIELD_START.split(text.strip()))
    return {key: value.strip() for key, _, value in pairs if value}


def split_label(label: str) -> tuple[str, str]:
    """`Title - Description`, perhaps with the dashes that a spreadsheet's autocorrection makes."""
    title, _, description = f"{label} ".replace(" – ", " - ").partition(" - ")
    return title.strip(), description.strip()


def split_version(heading: str) -> tuple[str, str]:
    """`SQLite 3.8.10.2` gives the title and the version."""
    versioned = _VERSIONED.search(heading, max(0, len(heading) - 80))
    if not versioned or _NUMBERED_TITLES.fullmatch(heading):
        return heading, ""
    return heading[: versioned.start()], versioned[1]
