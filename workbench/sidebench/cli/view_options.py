"""An option for everything that the window's view can do, shared by the commands that show a comparison."""

import argparse
from collections.abc import Iterable, Sequence
from math import isfinite
from pathlib import Path

from msgspec.structs import replace

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Comparison, RunLabel
from sidebench.analysis.labels import label_runs, references, runs_called
from sidebench.analysis.selection import SORT_KEYS
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.cli.console import report
from sidebench.cli.inputs import Inputs, add_paths, load_inputs
from sidebench.results.errors import ViewError
from sidebench.results.model import Run

_AUTOMATIC = "auto"
# Options that replace the View field of the same name.
_PLAIN_FIELDS = (
    "filter",
    "only_changes",
    "threshold",
    "by_date",
    "label_by",
    "subtotals",
    "common_rows",
    "sort",
    "descending",
)


def percent(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = -1
    if not (isfinite(value) and value >= 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage of 0 or more, such as 5 or 2.5")
    return value


def _condition(text: str) -> tuple[str, str]:
    field, equals, wanted = text.partition("=")
    if not (field and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not FIELD=TEXT, such as Processor=Ryzen")
    return field, wanted


def _of_row(text: str) -> tuple[str, str]:
    row, _, value = text.rpartition("=")
    return row or EVERY_ROW, value


def _direction(text: str) -> tuple[str, str]:
    row, better = _of_row(text)
    if better not in ("higher", "lower"):
        raise argparse.ArgumentTypeError(f"{better!r} is neither higher nor lower")
    return row, better


def add_view_options(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False  # a new option must not break a script's abbreviation
    add_paths(parser)
    parser.add_argument(
        "--ignore-saved-view", action="store_true", help="do not start from a .sidebench document's view"
    )
    _add_column_options(parser.add_argument_group("columns (* may be repeated)"))
    _add_row_options(parser.add_argument_group("rows"))


def _add_column_options(group: argparse._ArgumentGroup) -> None:
    def repeatable(option: str, metavar: str, help: str) -> None:
        group.add_argument(option, action="append", default=[], metavar=metavar, help=f"* {help}")

    repeatable("--baseline", "NAME", "the column that ratios refer to (default: each section's first)")
    layout = group.add_mutually_exclusive_group()
    layout.add_argument("--columns", metavar="PARAMETER", help="a column for each value of this parameter")
    layout.add_argument(
        "--family", action="append", metavar="NAME", help="* a column for this family or function"
    )
    repeatable("--repeats", "RUN,RUN...", f"make these runs one column; '{_AUTOMATIC}' finds them")
    repeatable("--hide", "RUN", "leave this run out")
    group.add_argument(
        "--where",
        action="append",
        default=[],
        type=_condition,
        metavar="FIELD=TEXT",
        help="* only runs whose system field contains the text",
    )
    repeatable("--order", "RUN", "these runs come first")
    group.add_argument("--by-date", action="store_true", default=None, help="the oldest run comes first")
    repeatable("--rename", "RUN=NAME", "give a run another name")
    group.add_argument("--label-by", metavar="FIELD", help="name the runs after a system field")


def _add_row_options(group: argparse._ArgumentGroup) -> None:
    def switch(option: str, help: str) -> None:
        group.add_argument(option, action="store_true", default=None, help=help)

    group.add_argument("--filter", metavar="REGEX", help="only rows whose name matches, in any letter case")
    switch("--only-changes", "only rows that changed")
    group.add_argument(
        "--threshold", type=percent, metavar="PERCENT", help="the least change that counts (default: 2)"
    )
    group.add_argument("--sort", metavar="KEY[:COLUMN]", help=f"name, {', '.join(SORT_KEYS)}")
    switch("--descending", "reverse the sort")
    group.add_argument("--subtotals", metavar="PARAMETER", help="a mean for each of its values; or 'family'")
    switch("--common-rows", "take the means over the rows that all columns share")
    for option, kind, value in (("--unit", _of_row, "UNIT"), ("--better", _direction, "higher|lower")):
        help = "* for every row, or this row, whose file does not say"
        group.add_argument(
            option, action="append", default=[], type=kind, metavar=f"[ROW=]{value}", help=help
        )


def comparison_from(arguments: argparse.Namespace) -> Comparison:
    comparer, view = comparer_from(arguments)
    return comparer.compare(view)


def comparer_from(arguments: argparse.Namespace, *, saved_view: bool = True) -> tuple[Comparer, View]:
    """Loads the paths and applies the options to the saved view. Leaves the status in `arguments.status`."""
    inputs = load_inputs(arguments.paths)
    arguments.status = inputs.status
    saved = inputs.view if inputs.view and saved_view and not arguments.ignore_saved_view else View()
    if inputs.view and not saved_view and not arguments.ignore_saved_view:
        report("note: a gate on several inputs does not use a saved view")
    comparer = Comparer(inputs.runs)
    saved = _without_absent_runs(saved, inputs.runs)
    view = _with_runs(_with_fields(saved, arguments), arguments, inputs)
    if _AUTOMATIC in arguments.repeats:
        view = view.changed(repeats=(*view.repeats, *comparer.same_machines(view)))
    view = _with_assumptions(view, arguments, comparer)
    baselines = [_column_called(name, view, inputs) for name in arguments.baseline]
    if view != saved or baselines or arguments.sort:
        # A saved view may well remember the baseline or sort of other columns.
        comparer.check(view.changed(baselines=tuple(baselines), sort=arguments.sort or ""))
    view = view.changed(baselines=(*baselines, *view.baselines))
    return comparer, view


def _without_absent_runs(view: View, runs: Sequence[Run]) -> View:
    known = {reference for label in label_runs(runs, view) for reference in references(label)}
    return view.changed(
        hidden=tuple(run for run in view.hidden if run in known),
        order=tuple(run for run in view.order if run in known),
        names={run: name for run, name in view.names.items() if run in known},
        repeats=tuple(tuple(run for run in group if run in known) for group in view.repeats),
    )


def _with_fields(view: View, arguments: argparse.Namespace) -> View:
    given = {name: value for name in _PLAIN_FIELDS if (value := getattr(arguments, name)) is not None}
    if arguments.columns is not None or arguments.family:
        given |= {"columns": arguments.columns or "", "families": tuple(arguments.family or ())}
    if arguments.sort is not None:
        given["descending"] = bool(arguments.descending)
    elif arguments.descending and not view.sort:
        given["sort"] = "name"
    return view.changed(**given, where=view.where | dict(arguments.where))


def _with_runs(view: View, arguments: argparse.Namespace, inputs: Inputs) -> View:
    labels = label_runs(inputs.runs, view)

    def resolved(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(run for name in names for run in _ids_behind(name, labels, inputs) or [name])

    names = dict(view.names)
    for text in arguments.rename:
        names |= _renaming(text, labels, inputs)
    groups = [
        resolved([text] if _ids_called(text, labels, inputs) else map(str.strip, text.split(",")))
        for text in arguments.repeats
        if text != _AUTOMATIC
    ]
    return view.changed(
        names=names,
        hidden=(*view.hidden, *resolved(arguments.hide)),
        order=(*resolved(arguments.order), *(() if arguments.by_date else view.order)),
        repeats=(*groups, *view.repeats),
    )


def _ids_behind(name: str, labels: Sequence[RunLabel], inputs: Inputs) -> list[str]:
    """The runs of a folder or document on the command line, which name other files as their sources."""
    if runs_called([name], labels):
        return []
    return [run for path, ids in inputs.ids.items() if Path(name) in _spellings(path) for run in ids]


def _spellings(path: str) -> tuple[Path, Path]:
    return Path(path), Path(Path(path).name or path)


def _ids_called(name: str, labels: Sequence[RunLabel], inputs: Inputs) -> set[str]:
    return runs_called([name], labels) or set(_ids_behind(name, labels, inputs))


def _column_called(name: str, view: View, inputs: Inputs) -> str:
    """A path stands for a column if it gave one run, or one group of repeats."""
    labels = label_runs(inputs.runs, view)
    ids = [] if view.columns or view.families else _ids_behind(name, labels, inputs)
    is_one = len(ids) == 1 or any(runs_called(group, labels) >= set(ids) for group in view.repeats)
    return ids[0] if ids and is_one else name


def _renaming(text: str, labels: Sequence[RunLabel], inputs: Inputs) -> dict[str, str]:
    """Either name may hold an equals sign."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text[:-1]) if letter == "="]
    if not splits:
        raise ViewError(f"--rename takes RUN=NAME, not {text!r}")
    for old, new in splits:
        if ids := _ids_called(old, labels, inputs):
            return dict.fromkeys(ids, new)
    return dict(splits[:1])  # for the check to refuse


def _with_assumptions(view: View, arguments: argparse.Namespace, comparer: Comparer) -> View:
    assumptions = dict(view.assumptions)
    for field in ("unit", "better"):
        for row, value in getattr(arguments, field):
            for key in [row] if row == EVERY_ROW else _row_ids(row, view, comparer):
                assumptions[key] = replace(assumptions.get(key, Assumption()), **{field: value})
    return view.changed(assumptions=assumptions)


def _row_ids(name: str, view: View, comparer: Comparer) -> list[str]:
    everything = comparer.compare(view.changed(filter="", only_changes=False), judge=False)
    rows = [row for section in everything.sections for row in section.rows]
    ids = [row.id for row in rows if name == row.id or (name in (row.name, row.family) and not row.parent)]
    if not ids:
        examples = ", ".join(repr(row.name) for row in rows[:10]) + " and more" * (len(rows) > 10)
        raise ViewError(f"there is no row or family {name!r}; the rows are {examples}")
    return ids
