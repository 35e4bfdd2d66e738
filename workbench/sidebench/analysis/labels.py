"""The name, colour, place and visibility of each run under a view."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePath

from msgspec.structs import replace

from sidebench.analysis.comparison import RunLabel
from sidebench.analysis.palette import colour
from sidebench.analysis.systems import field_value
from sidebench.analysis.view import View
from sidebench.results.model import Run


def label_runs(runs: Sequence[Run], view: View) -> list[RunLabel]:
    """In display order."""
    labels = []
    own_names = _distinct([run.name for run in runs], runs)
    wanted = [_wanted_name(run, name, view) for run, name in zip(runs, own_names, strict=True)]
    for index, (run, name) in enumerate(zip(runs, _distinct(wanted, runs), strict=True)):
        fits = all(text.casefold() in field_value(run, key).casefold() for key, text in view.where.items())
        labels.append(RunLabel(run, name, colour(index), fits))
    hidden = runs_called(view.hidden, labels)
    labels = [replace(label, shown=False) if label.run.id in hidden else label for label in labels]
    if view.by_date:
        labels.sort(key=lambda label: _moment(label.run))
    places = {
        run: place for place, name in enumerate(view.order[::-1], 1) for run in runs_called([name], labels)
    }
    return sorted(labels, key=lambda label: -places.get(label.run.id, 0))


def runs_called(names: Iterable[str], labels: Collection[RunLabel]) -> set[str]:
    """Their ids. An id or displayed name means that run alone, though others may have it as their own."""
    wanted = set(names)
    if not wanted:
        return set()
    exact = [label for label in labels if label.run.id in wanted or label.name in wanted]
    others = wanted.difference(*((label.run.id, label.name) for label in exact))
    loose = [label for label in labels if others and not others.isdisjoint(references(label))]
    return {label.run.id for label in exact + loose}


def references(label: RunLabel) -> set[str]:
    """Every way in which a view may refer to the run."""
    run = label.run
    return {run.id, label.name, run.name, run.source, PurePath(run.source).name} - {""}


def _wanted_name(run: Run, own_name: str, view: View) -> str:
    renamed = next((view.names[key] for key in (run.id, own_name, run.name) if key in view.names), "")
    return renamed or (view.label_by and field_value(run, view.label_by)) or run.name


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
