"""The name, colour, place and visibility of each run under a view."""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import PurePath

from msgspec.structs import replace

from sidebench.analysis.comparison import Machine, RunLabel
from sidebench.analysis.palette import colour, colour_places, with_repeats_merged
from sidebench.analysis.systems import field_value, hardware_of
from sidebench.analysis.view import AUTOMATIC, View
from sidebench.results.model import Run

Labels = Mapping[str, RunLabel]  # by run id

_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_FILLER = re.compile(r"(re)?(run|test|try|bench(mark)?)s?|results?|out(put)?|log|data|trial|composite|all")
_VERSION = re.compile(r"\d\.\d|\bv\d")
_ON_GRAPHICS = re.compile(r"GPU|CUDA|ROCm|\bHIP\b|Vulkan|Open[CG]L|OptiX|SYCL|\bMetal\b|Frames Per|\bFPS\b")
_SOFTWARE = re.compile(r"os|kernel|compiler|file.system|python|jdk|.*version", re.IGNORECASE)
_LOOKED_AT = 300  # of a run's measurements
_LONGEST_NAME = 32


def label_runs(runs: Sequence[Run], view: View, colours: Sequence[Mapping[str, int]] = ()) -> list[RunLabel]:
    """In display order. `colours` has the `colour_places` of each group of runs that can be compared."""
    labels = []
    own_names = _distinct([run.name for run in runs], runs)
    given = [_given_name(run, name, view) for run, name in zip(runs, own_names, strict=True)]
    unnamed = [run for run, name in zip(runs, given, strict=True) if not name]
    machines, described = _machines(unnamed, view) if view.label_by == AUTOMATIC else ({}, {})
    wanted = [name or described.get(run.id, run.name) for run, name in zip(runs, given, strict=True)]
    if view.label_by == AUTOMATIC:
        wanted = _with_times(wanted, runs)
    for run, name in zip(runs, _distinct(wanted, runs), strict=True):
        fits = all(text.casefold() in field_value(run, key).casefold() for key, text in view.where.items())
        machine, given_name = machines.get(run.id), view.names.get(run.id, "")
        labels.append(RunLabel(run, name, "", fits, machine, given_name))
    labels = _coloured(labels, view, colours or [colour_places(runs)])
    hidden = runs_called(view.hidden, labels)
    labels = [replace(label, shown=False) if label.run.id in hidden else label for label in labels]
    if view.by_date:
        labels.sort(key=lambda label: _moment(label.run))
    places = {
        run: place for place, name in enumerate(view.order[::-1], 1) for run in runs_called([name], labels)
    }
    return sorted(labels, key=lambda label: -places.get(label.run.id, 0))


def _coloured(labels: list[RunLabel], view: View, groups: Sequence[Mapping[str, int]]) -> list[RunLabel]:
    repeats = [set(runs_called(names, labels)) for names in view.repeats]
    if not all(any(runs <= group.keys() for group in groups) for runs in repeats):  # they join groups
        groups = [colour_places([label.run for label in labels], ChainMap(*map(dict, groups)))]
    places: dict[str, int] = {}
    for group in groups:
        places |= with_repeats_merged(group, [runs for runs in repeats if runs <= group.keys()])
    return [replace(label, colour=colour(places[label.run.id])) for label in labels]


def says_nothing(run: Run) -> bool:
    """Whether its name is like "a", "run 2", a date, or that of the program measured."""
    if run.commit:
        return False
    measured = " ".join(dict.fromkeys(each.family for each in run.measurements[:_LOOKED_AT])).casefold()
    words = [word.casefold() for word in _WORD.findall(run.name)]
    idle = all((len(word) < 3 and word.isascii()) or _FILLER.fullmatch(word) for word in words)
    program = re.sub(r"[\W\d_]|run|test", "", run.name.casefold())
    return (idle or program in re.split(r"\W+", measured)) and not _VERSION.search(run.name)


def _machines(runs: Sequence[Run], view: View) -> tuple[dict[str, Machine], dict[str, str]]:
    """For runs whose names say nothing, by id: the machine, and the run's name where that tells it apart."""
    groups: dict[object, list[Run]] = defaultdict(list)
    for run in runs:
        if any(hardware_of(run)) and says_nothing(run):
            groups[run.source, *hardware_of(run)].append(run)
    firsts = [group[0] for group in groups.values()]
    processors, graphics = ({hardware_of(run)[part] for run in runs} - {""} for part in range(2))
    alike = len(processors) < 2 and len(graphics) < 2
    parts = [_parts(run, by_graphics=len(processors) < 2 <= len(graphics)) for run in firsts]
    names = _distinct([f"{short} ({detail})" if detail else short for short, detail in parts], firsts)
    if "cpu" in map(str.casefold, view.only.values()):
        parts = [part[::-1] if part[1] else part for part in parts]
    machines, described = {}, {}
    for group, name, (short, detail) in zip(groups.values(), names, parts, strict=True):
        if [each[0] for each in parts].count(short) > 1:
            short, detail = name, ""
        for run in group:
            machines[run.id] = Machine(name, short, detail, len(group))
            if not alike or len(runs) == 1:
                described[run.id] = name if len(group) == 1 else f"{name} {run.name}"
    return machines, described or _by_software(runs)


def _parts(run: Run, by_graphics: bool) -> tuple[str, str]:
    """The hardware that did the work, and the rest. A graphics card that was not used is not named."""
    processor, graphics = hardware_of(run)
    used = any(_ON_GRAPHICS.search(f"{each.name} {each.unit}") for each in run.measurements[:_LOOKED_AT])
    return (graphics, processor) if graphics and (used or by_graphics or not processor) else (processor, "")


def hardware_behind(device: str, runs: Sequence[Run]) -> str:
    """The model that a value such as "CPU" or "CUDA" stands for, if these runs have only one."""
    if device.casefold() != "cpu" and not re.search(r"\bGPU\b|\bCUDA\b", device, re.IGNORECASE):
        return ""
    models = {hardware_of(run)[device.casefold() != "cpu"] for run in runs}
    return models.pop() if len(models) == 1 else ""


def _by_software(runs: Sequence[Run]) -> dict[str, str]:
    """Names from the first field that tells them all apart, if none has a name that says something."""
    for field in filter(_SOFTWARE.fullmatch, runs[0].system if len(runs) > 1 else ()):
        values = [run.system.get(field, "") for run in runs]
        distinct = len(set(values) - {""}) == len(runs) and max(map(len, values)) <= _LONGEST_NAME
        if distinct and all(map(says_nothing, runs)):
            names = [f"{field} {value}" if value[0].isdigit() else value for value in values]
            return {run.id: name for run, name in zip(runs, names, strict=True)}
    return {}


def runs_called(names: Iterable[str], labels: Collection[RunLabel]) -> set[str]:
    """Their ids. An id or displayed name means that run alone, though others may have it as their own."""
    wanted = set(names)
    if not wanted:
        return set()
    exact = [label for label in labels if label.run.id in wanted or label.name in wanted]
    others = wanted.difference(*((label.run.id, label.name) for label in exact))
    loose = [label for label in labels if others and not others.isdisjoint(_own_references(label))]
    others = others.difference(*map(_own_references, loose))
    by_hardware = [label for label in labels if others and not others.isdisjoint(references(label))]
    return {label.run.id for label in exact + loose + by_hardware}


def references(label: RunLabel) -> set[str]:
    """Every way in which a view may refer to the run. Its hardware is one, whatever it is called just now."""
    processor, graphics = hardware_of(label.run)
    machine = label.machine.name if label.machine else ""
    both = f"{graphics} ({processor})" if graphics else ""
    return _own_references(label) | {processor, graphics, both, machine} - {""}


def _own_references(label: RunLabel) -> set[str]:
    run = label.run
    return {run.id, label.name, run.name, run.source, PurePath(run.source).name} - {""}


def _given_name(run: Run, own_name: str, view: View) -> str:
    renamed = next((view.names[key] for key in (run.id, own_name, run.name) if key in view.names), "")
    return renamed or (view.label_by and field_value(run, view.label_by))


def time_saved(run: Run, clock: str = "%H:%M") -> str:
    """Such as "25 Dec 19:33", where its file is named for nothing but the time, as our own timings are."""
    try:
        moment = datetime.strptime(PurePath(run.source).stem[:17], "%Y-%m-%d-%H%M%S")
    except ValueError:
        return ""
    return f"{moment.day} {moment:%b} {moment:{clock}}"


def _with_times(names: list[str], runs: Sequence[Run]) -> list[str]:
    """Tells namesakes apart by when they were saved, if that can."""
    counts = Counter(names)
    for clock in ("%H:%M", "%H:%M:%S"):
        times = [
            time_saved(run, clock) if counts[name] > 1 else "" for name, run in zip(names, runs, strict=True)
        ]
        timed = [f"{name} ({time})" if time else name for name, time in zip(names, times, strict=True)]
        if len(set(timed)) == len(timed):
            return timed
    return names


def _distinct(names: list[str], runs: Sequence[Run]) -> list[str]:
    """Adds to clashing names the first thing that tells their runs apart, or else a number."""
    qualifiers: list[Callable[[Run], str]] = [
        lambda run: run.name,
        lambda run: PurePath(run.source).stem,
        lambda run: PurePath(run.source).name,
        lambda run: PurePath(run.source).parent.name,
        lambda run: run.date[:19].replace("T", " "),
    ]
    names = list(names)
    for name in [name for name, count in Counter(names).items() if count > 1]:
        clashing = [index for index, other in enumerate(names) if other == name]
        for qualifier in qualifiers:
            words = [qualifier(runs[index]) for index in clashing]
            if len(set(words)) == len(words):
                for index, word in zip(clashing, words, strict=True):
                    names[index] = name if word in ("", name) else f"{name} ({word})"
                break
    taken: set[str] = set()
    clashes: Counter[str] = Counter()
    for index, name in enumerate(names):
        while names[index] in taken:
            clashes[name] += 1
            names[index] = f"{name} ({clashes[name] + 1})"
        taken.add(names[index])
    return names


def _moment(run: Run) -> datetime:
    """Undated runs come last."""
    try:
        moment = datetime.fromisoformat(run.date)
    except ValueError:
        moment = datetime.max
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
