"""Sorts runs into sequences: one for each machine and environment, oldest first, with a point per commit."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import PurePath

from sidebench.analysis.systems import hardware_of
from sidebench.results.model import Run
from sidebench.results.text import SEPARATOR

LONG = 12  # points, from which a sequence is more a history than a comparison
_LEAST_NAMESAKES = 4
_NAMED = ("Machine", "Environment")  # a tool that states these keeps their results apart itself
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[T_ -]?(\d\d)[-_:.]?(\d\d)\D?(\d\d)?)?(?!\d)"
)
_HASH = re.compile(r"(?<![^\W_])(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}(?![^\W_])")
_COUNTER = re.compile(r"\b[0-9a-f]{7,40}\b|\d+(?:[-._:T/]\d+)*")  # a commit, a number, a version or a date
_BUILD = re.compile(r"\b(build|commit|nightly|release|rev|revision|[rv])[-_ #]*\d", re.IGNORECASE)


@dataclass(frozen=True)
class Point:
    """A run, or the runs of one commit."""

    runs: list[Run]
    moment: datetime | None
    commit: str
    has_namesake: bool = False  # as saved timing runs have, which are named after their back end

    @property
    def name(self) -> str:
        return self.runs[0].name

    @property
    def label(self) -> str:
        if self.commit:
            return self.commit[:8] if re.fullmatch("[0-9a-f]+", self.commit) else self.commit
        if self.has_namesake and self.moment:
            return f"{self.moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        return self.name


@dataclass(frozen=True)
class RunSequence:
    name: str  # what tells it from the others
    points: list[Point]


def sequences_of(runs: Sequence[Run]) -> list[RunSequence]:
    """The longest first. A machine that took over from another continues its sequence."""
    names = Counter(run.name for run in runs)
    points = [
        Point([run], _moment(run), _commit(run), names[run.name] > 1) for run in runs if run.measurements
    ]
    if all(point.moment for point in points):
        points.sort(key=lambda point: point.moment or 0)
    # A CI service may give every run a new host.
    hosts = len({run.system.get("Host") for run in runs}) * 4 <= len(runs)
    systems: dict[tuple[str, ...], list[int]] = defaultdict(list)
    # Names such as "linux 2024-05-03" and "mac 2024-05-03" tell sequences apart, if their words recur.
    stems = [_stem(point.runs[0]) for point in points]
    if min(Counter(stems).values(), default=0) < _LEAST_NAMESAKES:
        stems = [""] * len(points)
    for place, (point, stem) in enumerate(zip(points, stems, strict=True)):
        systems[stem, *_system(point.runs[0], hosts)].append(place)
    homes = [PurePath(point.runs[0].source).parent for point in points]
    sizes = Counter(homes)
    chains: dict[tuple[str, ...], list[int]] = {}
    for system, places in systems.items():
        for other, chain in chains.items():
            last, first = homes[chain[-1]], homes[places[0]]
            # Folders side by side, as in .benchmarks, are environments, whenever they were filled.
            apart = last != first and min(sizes[last], sizes[first]) > 1
            if other[: 1 + len(_NAMED)] == system[: 1 + len(_NAMED)] and chain[-1] < places[0] and not apart:
                chain += places
                break
        else:
            chains[system] = places
    differing = [len(set(parts)) > 1 for parts in zip(*chains, strict=True)]
    found = [
        RunSequence(
            SEPARATOR.join(part for part, differs in zip(system, differing, strict=True) if part and differs),
            _by_commit([points[place] for place in places]),
        )
        for system, places in chains.items()
    ]
    return sorted(found, key=lambda sequence: -len(sequence.points))


def is_history(runs: Sequence[Run]) -> bool:
    """Whether they are many, and follow one another. Twenty machines or compilers have no history."""
    if len(runs) < LONG or not (sequences := sequences_of(runs)):
        return False
    points = sequences[0].points
    if len(points) < LONG or any(point.runs[0].contender for point in points):
        return False
    runs = [point.runs[0] for point in points]
    if len({point.commit for point in points}) > len(points) / 2:
        return True
    if len({tuple(hardware_of(run)) for run in runs}) > len(runs) / 2:
        return False
    days = {point.moment.date() for point in points if point.moment}
    is_daily = min(len(days), len({run.source for run in runs})) > len(runs) / 2  # one file may hold rivals
    return is_daily or count_up([run.name for run in runs])


def count_up(names: Sequence[str]) -> bool:
    """Whether they differ only in a version, a date, a hash, or a number that counts them."""
    if len({_COUNTER.sub("#", name) for name in names}) > 1:
        return False
    for counters in zip(*map(_COUNTER.findall, names), strict=True):
        if len(set(counters)) > 1 and all(each.isdecimal() and len(each) < 7 for each in counters):
            gaps = sorted(int(b) - int(a) for a, b in pairwise(counters))
            return gaps[len(gaps) // 2] == 1 or bool(_BUILD.search(names[0]))
    return True


def _stem(run: Run) -> str:
    """Its name without dates, hashes and numbers; "" if it states its commit or its machine."""
    if run.commit or "Commit" in run.system or "Machine" in run.system:
        return ""
    words = re.split(r"[\W_]+", _DATE.sub(" ", run.name))
    return " ".join(word for word in words if word and not re.fullmatch(r"[0-9a-f]{7,40}|\d+", word))


def _system(run: Run, with_host: bool) -> tuple[str, ...]:
    named = [run.system.get(field, "") for field in _NAMED]
    if all(named):
        return (*named, *[""] * 6)
    python = re.sub(r"(\d+\.\d+).*", r"\1", run.system.get("Python", ""))
    host = run.system.get("Host", "") if with_host else ""
    family = run.system.get("OS", "").partition(" ")[0]
    return (*named, *hardware_of(run), family, run.system.get("Architecture", ""), python, host)


def _by_commit(points: list[Point]) -> list[Point]:
    if len({point.commit for point in points}) < 2:  # then the question is how the machine fares
        return points
    merged: dict[object, Point] = {}
    for place, point in enumerate(points):
        if (first := merged.setdefault(point.commit or place, point)) is not point:
            first.runs.extend(point.runs)
    return list(merged.values())


def _commit(run: Run) -> str:
    stated = run.commit or run.system.get("Commit", "")
    if "changed" in stated:  # the work in progress was not that commit
        return ""
    return stated or (found[0] if (found := _HASH.search(run.name)) else "")


def _moment(run: Run) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(run.date)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    for text in (run.name, *reversed(PurePath(run.source).parts[-2:])):
        if found := _DATE.search(text):
            with suppress(ValueError):
                year, month, day, hour, minute, second = map(int, found.groups("0"))
                return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    return None
