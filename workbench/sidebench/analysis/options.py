"""Turns the options of the command line, and the keywords of `sidebench.compare`, into a view."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from msgspec.structs import replace

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.labels import label_runs, references, runs_called
from sidebench.analysis.pairs import pair_meant, with_same
from sidebench.analysis.view import AUTOMATIC, EVERY_ROW, Assumption, Option, View
from sidebench.results.errors import ViewError
from sidebench.results.model import Run

_LISTED_ROWS = 10


@dataclass(frozen=True)
class Keyword:
    """An option, with what its field's type says of it."""

    field: str
    option: Option
    kind: type  # bool, tuple, dict, or str for any single value
    choices: tuple[str, ...]


def _keywords() -> dict[str, Keyword]:
    found = {}
    for field, annotation in View.__annotations__.items():
        held, *notes = get_args(annotation) or [annotation]
        kind = next((each for each in (bool, tuple, dict) if each in (held, get_origin(held))), str)
        choices = tuple(choice for choice in get_args(held) if choice and isinstance(choice, str))
        for option in notes:
            if isinstance(option, Option):
                found[option.flag[2:].replace("-", "_")] = Keyword(field, option, kind, choices)
    return found


KEYWORDS = _keywords()


def parse_options(options: Mapping[str, object]) -> dict[str, Any]:
    """Checks all that needs no runs. A value is the command line's text or its like in Python, or None."""
    parsed = {}
    for name, value in options.items():
        if name not in KEYWORDS:
            raise TypeError(f"there is no view option {name!r}; choose from {', '.join(KEYWORDS)}")
        try:
            if value is not None:
                parsed[name] = _parsed(KEYWORDS[name], value)
        except ValueError as error:
            raise ViewError(f"{name.replace('_', '-')}: {error}") from None
    if parsed.get("columns") and parsed.get("family"):
        raise ViewError("the columns are a parameter's values or families, not both")
    return parsed


def _parsed(keyword: Keyword, value: object) -> Any:
    if keyword.kind is bool:
        if value not in (True, False):
            raise ValueError(f"{value!r} is neither True nor False")
        return bool(value)
    if keyword.field == "repeats":
        return [[_word(run) for run in each] if _is_many(each) else _word(each) for each in _items(value)]
    if keyword.kind is tuple:
        return [_value(keyword, each) for each in _items(value)]
    if keyword.kind is dict and isinstance(value, Mapping):
        return [[(_word(key), _value(keyword, each))] for key, each in value.items()]
    if keyword.kind is dict:
        return [_splits(keyword, _word(each)) for each in _items(value)]
    return _value(keyword, value)


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _items(value: Any) -> list[Any]:
    return list(value) if _is_many(value) else [value]


def _word(value: object) -> str:
    if _is_many(value):
        raise ValueError(f"{value!r} is not a single value")
    return value.id or value.name if isinstance(value, Run) else str(value)


def _value(keyword: Keyword, value: object) -> Any:
    word = _word(value)
    if word and keyword.choices and word not in keyword.choices:
        raise ValueError(f"{word!r} is not one of {', '.join(keyword.choices)}")
    return keyword.option.parse(word)


def _splits(keyword: Keyword, text: str) -> list[tuple[str, Any]]:
    """Each way to read KEY=VALUE, since either may hold an equals sign."""
    if keyword.field == "assumptions":
        row, _, value = text.rpartition("=")
        return [(row or EVERY_ROW, _value(keyword, value))]
    splits, failure = [], ValueError(f"{text!r} is not {keyword.option.metavar}")
    for at in (at for at, letter in enumerate(text) if at and letter == "="):
        try:
            splits.append((text[:at], _value(keyword, text[at + 1 :])))
        except ValueError as error:
            failure = error
    if not splits:
        raise failure
    return splits


class _RunFinder:
    """Finds runs by name, or by the folder or document that held them, which is not their `source`."""

    def __init__(self, runs: Sequence[Run], view: View, by_path: Mapping[str, Sequence[str]]) -> None:
        self._labels, self._by_path = label_runs(runs, view), by_path

    def in_path(self, name: str) -> list[str]:
        if runs_called([name], self._labels):
            return []
        paths = [path for path in self._by_path if Path(name) in (Path(path), Path(Path(path).name or path))]
        return [run for path in paths for run in self._by_path[path]]

    def ids(self, names: Iterable[str]) -> set[str]:
        return {run for name in names for run in runs_called([name], self._labels) or self.in_path(name)}

    def resolved(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(run for name in names for run in self.in_path(name) or [name])

    def group(self, given: str | list[str]) -> tuple[str, ...]:
        if isinstance(given, str):
            given = [given] if self.ids([given]) else [name.strip() for name in given.split(",")]
        return self.resolved(given)

    def pairs(self, splits: list[tuple[str, Any]]) -> dict[str, Any]:
        for name, value in splits:
            if ids := self.ids([name]):
                return dict.fromkeys(sorted(ids), value)
        return dict(splits[:1])  # for the check to refuse

    def column(self, name: str, view: View) -> str:
        """A path stands for a column if it gave one run, or one group of repeats."""
        ids = [] if view.columns or view.families else self.in_path(name)
        is_one = len(ids) == 1 or any(self.ids(group) >= set(ids) for group in view.repeats)
        return ids[0] if ids and is_one else name


def apply_options(
    parsed: Mapping[str, Any],
    saved: View,
    comparer: Comparer,
    runs: Sequence[Run],
    by_path: Mapping[str, Sequence[str]],
) -> View:
    """The saved view, changed by the options. `by_path` has the ids of the runs behind each path."""
    saved = _without_absent_runs(saved, runs)
    finder = _RunFinder(runs, saved, by_path)
    view = _without_outdated(saved, parsed)
    for name, value in parsed.items():
        keyword = KEYWORDS[name]
        if keyword.field not in ("repeats", "assumptions", "baselines", "same"):
            merged = _merged(keyword, getattr(view, keyword.field), value, finder)
            view = view.changed(**{keyword.field: merged})
    view = with_same(view, [pair_meant(readings, runs) for readings in parsed.get("same", ())])
    # These three depend on the rest, and each on the one before.
    repeats = parsed.get("repeats", [])
    view = view.changed(repeats=(*(finder.group(g) for g in repeats if g != AUTOMATIC), *view.repeats))
    if AUTOMATIC in repeats:
        view = view.changed(repeats=(*view.repeats, *comparer.same_machines(view)))
    view = _with_assumptions(view, parsed, comparer)
    baselines = tuple(
        _RunFinder(runs, view, by_path).column(name, view) for name in parsed.get("baseline", ())
    )
    if view != saved or baselines or parsed.get("sort"):
        # A saved view may well remember the baseline or sort of other columns.
        comparer.check(view.changed(baselines=baselines, sort=parsed.get("sort", "")))
    return view.changed(baselines=(*baselines, *view.baselines))


def _without_absent_runs(view: View, runs: Sequence[Run]) -> View:
    if view == View():
        return view
    known = {reference for label in label_runs(runs, view) for reference in references(label)}
    kept: dict[str, Any] = {"repeats": tuple(tuple(r for r in group if r in known) for group in view.repeats)}
    for keyword in KEYWORDS.values():
        value = getattr(view, keyword.field)
        if keyword.option.names_runs and keyword.kind is dict:
            kept[keyword.field] = {run: each for run, each in value.items() if run in known}
        elif keyword.option.names_runs:
            kept[keyword.field] = tuple(run for run in value if run in known)
    return view.changed(**kept)


def _without_outdated(view: View, parsed: Mapping[str, Any]) -> View:
    """Drops what was saved where it would defeat an option."""
    if "columns" in parsed or parsed.get("family"):
        view = view.changed(columns="", families=())
    if columns := parsed.get("columns"):
        only = {name: value for name, value in view.only.items() if name != columns}
        view = view.changed(only=only, best_of="" if view.best_of == columns else view.best_of)
    if parsed.get("best_of") == view.columns:
        view = view.changed(columns="")
    if parsed.get("by_date"):
        view = view.changed(order=())
    if "sort" in parsed:
        return view.changed(descending=False)
    return view.changed(sort="name") if parsed.get("descending") and not view.sort else view


def _merged(keyword: Keyword, saved: Any, given: Any, finder: _RunFinder) -> Any:
    of_runs = keyword.option.names_runs
    if keyword.kind is tuple:
        return (*(finder.resolved(given) if of_runs else given), *saved)
    if keyword.kind is dict:
        for splits in given:
            saved = saved | (finder.pairs(splits) if of_runs else dict(splits[:1]))
        return saved
    return given


def _with_assumptions(view: View, parsed: Mapping[str, Any], comparer: Comparer) -> View:
    assumptions = dict(view.assumptions)
    for field in ("unit", "better"):
        for ((row, value),) in parsed.get(field, ()):
            for key in [row] if row == EVERY_ROW else _row_ids(row, view, comparer):
                assumptions[key] = replace(assumptions.get(key, Assumption()), **{field: value})
    return view.changed(assumptions=assumptions)


def _row_ids(name: str, view: View, comparer: Comparer) -> list[str]:
    everything = comparer.compare(view.changed(filter="", only_changes=False), judge=False)
    rows = [row for section in everything.sections for row in section.rows]
    ids = [row.id for row in rows if name == row.id or (name in (row.name, row.family) and not row.parent)]
    if not ids:
        examples = ", ".join(repr(row.name) for row in rows[:_LISTED_ROWS])
        more = " and more" if len(rows) > _LISTED_ROWS else ""
        raise ViewError(f"there is no row or family {name!r}; the rows are {examples}{more}")
    return ids
