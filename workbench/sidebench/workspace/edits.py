"""The user's edits of runs, each a function from one view to the next."""

import re
from collections.abc import Collection, Mapping, Sequence

from sidebench.analysis.view import View

_BY_RUN = ("names", "prices", "watts")  # the fields of a view that map runs to something


def pattern_for(typed: str) -> str:
    """What is no regular expression, such as a half-typed one, is searched literally."""
    try:
        re.compile(typed)
    except (re.error, OverflowError, RecursionError):
        return re.escape(typed)
    return typed


def with_shown(view: View, runs: Collection[str], shown: bool) -> View:
    others = tuple(run for run in view.hidden if run not in runs)
    return view.changed(hidden=others if shown else (*others, *runs))


def with_name(view: View, run: str, name: str) -> View:
    """An empty name brings back the one from the file."""
    others = {other: its_name for other, its_name in view.names.items() if other != run}
    return view.changed(names=others | ({run: name.strip()} if name.strip() else {}))


def with_moved(view: View, order: Sequence[str], runs: Collection[str], position: int) -> View:
    """Puts `runs` in front of the run that is at `position` in `order`, the order on display."""
    ahead = [run for run in order[: max(position, 0)] if run not in runs]
    moved = [run for run in order if run in runs]
    behind = [run for run in order[max(position, 0) :] if run not in runs]
    return view.changed(order=(*ahead, *moved, *behind), by_date=False)


def without_repeats(view: View, runs: Collection[str]) -> View:
    groups = (tuple(run for run in group if run not in runs) for group in view.repeats)
    return view.changed(repeats=tuple(group for group in groups if len(group) > 1))


def with_repeats(view: View, runs: Sequence[str]) -> View:
    return view.changed(repeats=(*without_repeats(view, runs).repeats, tuple(runs)))


def with_ids(view: View, ids: Mapping[str, str]) -> View:
    """The view for runs that were given other ids."""

    def renamed(runs: Sequence[str]) -> tuple[str, ...]:
        return tuple(ids.get(run, run) for run in runs)

    def renamed_column(column: str) -> str:
        """That of a group of repeats joins their ids."""
        runs = column.split("+")
        return "+".join(sorted(renamed(runs))) if ids.keys() >= set(runs) else column

    key, colon, column = view.sort.partition(":")
    by_run = {
        field: {ids.get(run, run): each for run, each in getattr(view, field).items()} for field in _BY_RUN
    }
    return view.changed(
        baselines=tuple(map(renamed_column, view.baselines)),
        sort=key + colon + renamed_column(column),
        hidden=renamed(view.hidden),
        order=renamed(view.order),
        repeats=tuple(map(renamed, view.repeats)),
        charts=tuple(each.changed(runs=renamed(each.runs)) for each in view.charts),
        **by_run,
    )


def with_edits_of(view: View, other: View) -> View:
    """Adds what `other` says of its runs and rows, and keeps the way that `view` looks at them."""
    mappings = (*_BY_RUN, "assumptions", "same")
    return view.changed(
        hidden=tuple(dict.fromkeys(view.hidden + other.hidden)),
        repeats=tuple(dict.fromkeys(view.repeats + other.repeats)),
        charts=tuple(dict.fromkeys(view.charts + other.charts)),
        **{field: getattr(other, field) | getattr(view, field) for field in mappings},
    )


def with_run_kept(view: View, live: str, kept: str) -> View:
    """After a re-run, a name that the user gave stays with the values that it was given to."""
    names = {kept if run == live else run: name for run, name in view.names.items()}
    hidden = (*view.hidden, kept) if live in view.hidden else view.hidden
    prices = view.prices | {kept: view.prices[live]} if live in view.prices else view.prices
    watts = view.watts | {kept: view.watts[live]} if live in view.watts else view.watts
    return view.changed(names=names, hidden=hidden, prices=prices, watts=watts)
