"""Refuses a view whose references are mistyped, and lists the valid ones."""

from collections.abc import Collection, Iterable, Sequence

from sidebench.analysis.grid import FAMILY, Grid
from sidebench.analysis.labels import references
from sidebench.analysis.layout import families_named
from sidebench.analysis.section import Labels, columns_called, head_name
from sidebench.analysis.selection import SORT_KEYS, compile_filter
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError

_LISTED = 40


def check_references(
    view: View, labels: Labels, parameters: Collection[str], families: Collection[str]
) -> None:
    compile_filter(view.filter)
    known = {reference for label in labels.values() for reference in references(label)}
    for run in (*view.hidden, *view.order, *view.names, *(run for group in view.repeats for run in group)):
        if run not in known:
            raise _unknown("run", run, (label.name for label in labels.values()))
    fields = dict.fromkeys(name for label in labels.values() for name in label.run.system)
    for field in filter(None, (view.label_by, *view.where)):
        if field.casefold() not in map(str.casefold, fields):
            raise _unknown("system field", field, fields)
    if view.columns and view.columns not in parameters:
        raise _unknown("parameter", view.columns, parameters)
    if view.subtotals not in ("", FAMILY, *parameters):
        raise _unknown("parameter", view.subtotals, [*parameters, FAMILY])
    for family in view.families:
        if not families_named(family, families):
            raise _unknown("family", family, families)


def check_columns(view: View, labels: Labels, grids: Sequence[Grid]) -> None:
    key, _, sorted_column = view.sort.partition(":")
    if key not in ("", "name", *SORT_KEYS):
        raise _unknown("sort key", key, ("name", *SORT_KEYS))
    for reference in filter(None, (*view.baselines, sorted_column)):
        matches = [[grid.heads[i] for i in columns_called(reference, grid.heads, labels)] for grid in grids]
        if not any(matches):
            raise _unknown("column", reference, (head_name(h, labels) for grid in grids for h in grid.heads))
        for heads in matches:
            if len(heads) > 1:
                raise ViewError(
                    f"{reference!r} could be any of {_listing(head_name(h, labels) for h in heads)}"
                )


def _unknown(what: str, name: str, valid: Iterable[str]) -> ViewError:
    listing = _listing(valid)
    return ViewError(
        f"there is no {what} {name!r}; " + (f"choose from {listing}" if listing else "there are none")
    )


def _listing(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _LISTED:,} more" if len(listed) > _LISTED else ""
    return ", ".join(map(repr, listed[:_LISTED])) + more
