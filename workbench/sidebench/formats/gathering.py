"""Helps a format to turn a folder's files into the runs that their author meant."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from math import isclose
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from sidebench.formats.values import lazy_regex, mean
from sidebench.results.model import Measurement, Run

# A separator between digits belongs to a version or a date.
_WORD = lazy_regex(r"(?:[^\s/\\._-]|(?<=\d)[._-](?=\d++(?![A-Za-z])))++")
_FORMS = {".json": 0, ".jsonl": 0, ".csv": 1}  # the fullest first


def row_of(measurement: Measurement) -> Hashable:
    return measurement.family, frozenset(measurement.parameters.items()), measurement.metric


def rows_of(run: Run) -> set[Hashable]:
    return set(map(row_of, run.measurements))


def split_labels(
    names: Sequence[str], rows: Sequence[Iterable[Hashable]]
) -> list[tuple[str, frozenset[str]]]:
    """Each file's name in two parts: the words that tell rival files apart, and the other words.

    Files are rivals if they share a row. Of `llama-cuda`, `llama-vulkan` and `qwen-cuda`, only the first two
    are, so the back ends are such words and the models are not.
    """
    words = [frozenset(_words(name)) for name in names]
    holders = defaultdict(set)
    for own, held in zip(words, rows, strict=True):
        for row in held:
            holders[row].add(own)
    telling: set[str] = set()
    for group in set(map(frozenset, holders.values())):
        telling |= frozenset.union(*group) - frozenset.intersection(*group)
    return [(_label(name, telling), own - telling) for name, own in zip(names, words, strict=True)]


def _words(name: str) -> list[str]:
    """Each number goes with its place among the numbers, so that `in-64-out-8` is not `in-8-out-64`."""
    words = _WORD.findall(name)
    counts = accumulate(word.isdigit() for word in words)
    return [f"{word} {count}" if word.isdigit() else word for word, count in zip(words, counts, strict=True)]


def _label(name: str, telling: set[str]) -> str:
    found = list(_WORD.finditer(name))
    places = {place for place, word in enumerate(_words(name)) if word in telling}
    if not places:
        return ""
    numbers = (place for place in places if place and found[place][0][0].isdigit())
    leads = {place - 1 for place in numbers if found[place - 1][0].isalpha()}  # the rocm of rocm-6.4
    kept = sorted(places | leads)
    label = found[kept[0]][0]
    for left, right in pairwise(kept):
        label += name[found[left].end() : found[right].end()] if right == left + 1 else f" {found[right][0]}"
    return label


def merged(runs: Sequence[Run], name: str) -> Run:
    """One run of them all. A row that several hold becomes their mean, with their values as its samples."""
    rows: dict[Hashable, list[Measurement]] = defaultdict(list)
    system: dict[str, dict[str, None]] = defaultdict(dict)
    for run in runs:
        uses: dict[Hashable, int] = {}  # a name that recurs within one run is no repeat
        for parameters, figures in groupby(run.measurements, attrgetter("parameters")):
            settings = frozenset(parameters.items())
            for measurement in figures:
                row = measurement.family, settings, measurement.metric
                uses[row] = use = uses.get(row, 0) + 1
                rows[row if use == 1 else (row, use)].append(measurement)
        for key, value in run.system.items():
            system[key][value] = None
    return replace(
        runs[0],
        id="",
        name=name,
        source=(runs[0].source and os.path.commonpath([run.source for run in runs])) or runs[0].source,
        date=min(run.date for run in runs),
        warnings=list(dict.fromkeys(warning for run in runs for warning in run.warnings)),
        system={key: "; ".join(list(values)[:10]) for key, values in system.items()},
        measurements=[repeats[0] if len(repeats) == 1 else _pooled(repeats) for repeats in rows.values()],
    )


def _pooled(repeats: list[Measurement]) -> Measurement:
    sound = [each for each in repeats if each.value is not None and not each.void]
    if not sound:
        return repeats[0]
    samples = [
        sample
        for each in sound
        for sample in (each.samples if each.samples and each.sampling == "runs" else [each.value or 0.0])
    ]
    failures = len(repeats) - len(sound)
    return replace(
        sound[0],
        value=mean(samples),
        samples=samples,
        sampling="runs",
        count=None,
        interval=None,
        deviation=None,
        had_errors=bool(failures),
        message=f"{failures} of {len(repeats)} repeats failed, and are left out" if failures else "",
    )


def one_form_each(runs: list[Run]) -> list[Run]:
    """Leaves out the copies, as `a.md` and `a.csv` are beside an `a.json` with the same figures."""
    kept: dict[Path, list[Run]] = defaultdict(list)
    copies = set()
    for run in sorted(runs, key=lambda run: _FORMS.get(Path(run.source).suffix, len(_FORMS))):
        others = kept[Path(run.source).with_suffix("")]
        if any(other.source != run.source and _agree(run, other) for other in others):
            copies.add(id(run))
        elif Path(run.source).suffix in _FORMS:
            others.append(run)
    return [run for run in runs if id(run) not in copies]


def _agree(one: Run, other: Run) -> bool:
    """To the rounding of a printed table."""
    ours, theirs = ([m.value for m in run.measurements if m.is_headline and m.value] for run in (one, other))
    return len(ours) == len(theirs) and all(
        isclose(a, b, rel_tol=0.002) for a, b in zip(sorted(ours), sorted(theirs), strict=True)
    )


def folder_name(path: Path) -> str:
    return path.absolute().resolve().name if path.name in ("", "..") else path.name
