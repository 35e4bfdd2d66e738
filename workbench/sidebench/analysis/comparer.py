"""The way in: runs and a view give a comparison.

Each step depends on more of the view than the one before, and is cached on just that much:
1. put every measurement in the table, matched across runs (the assumptions, the repeats);
2. lay its entries out as grids (which runs are shown, and what the columns are);
3. test each cell (the baseline);
4. filter, sort and summarise (the rest; never cached).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sidebench.analysis import offers, repeats
from sidebench.analysis.comparison import Comparison, Offer
from sidebench.analysis.grid import FAMILY, Grid, Head
from sidebench.analysis.labels import label_runs, references, runs_called
from sidebench.analysis.layout import MOST_PIVOT_COLUMNS, Member, families_named, lay_out, pivot
from sidebench.analysis.restatements import find_restatements
from sidebench.analysis.section import Labels, SectionBuilder, columns_called, head_name
from sidebench.analysis.selection import SORT_KEYS, compile_filter
from sidebench.analysis.table import Table, tabulate
from sidebench.analysis.view import Assumption, View
from sidebench.results.errors import ViewError
from sidebench.results.identity import identified
from sidebench.results.model import Run

_Assumptions = tuple[tuple[str, Assumption], ...]
_NamedHeads = tuple[tuple[Head, str], ...]
_CHOICES_LISTED = 40
# Going back to an earlier layout is instant for small data; large data keeps only the latest.
_CACHED_ENTRIES = 500_000


class Comparer:
    """Safe to call from several threads: at worst, two of them compute the same thing."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = identified(runs)
        layouts = _CACHED_ENTRIES // (1 + sum(len(run.measurements) for run in runs))
        self._tabulated = lru_cache(maxsize=1)(self._tabulate)
        self._merged = lru_cache(maxsize=2)(self._merge)
        self._restatements = lru_cache(maxsize=2)(find_restatements)
        self._laid_out = lru_cache(maxsize=min(max(layouts, 1), 12))(self._lay_out)

    def compare(self, view: View, judge: bool = True) -> Comparison:
        labels, table = self._labels(view), self._table(view)
        sections = [
            builder.build(builder.judge(view, labels, judge), view, labels)
            for builder in self._builders(view, labels)
        ]
        return Comparison(
            view=view,
            runs=list(labels.values()),
            sections=sections,
            judged=not any(section.judgement.pending for section in sections),
            parameters=[name for name, n in table.parameter_counts.items() if 1 < n <= MOST_PIVOT_COLUMNS],
            families=table.keys.families.labels,
        )

    def check(self, view: View) -> None:
        """Refuses a view whose references are mistyped, and lists the valid ones."""
        labels = self._labels(view)
        _check_references(view, labels, self._table(view))
        _check_columns(view, labels, [builder.grid for builder in self._builders(view, labels)])

    def same_machines(self, view: View) -> tuple[tuple[str, ...], ...]:
        shown = [label.run for label in self._labels(view).values() if label.shown]
        return repeats.same_machines(shown, self._table(view))

    def offers(self, view: View) -> list[Offer]:
        labels = self._labels(view)
        heads = _named_heads(view, labels)
        merged = {run for head, _ in heads if len(head.runs) > 1 for run in head.runs}
        found = [
            offers.repeats_offer([labels[run] for run in group], view)
            for group in self.same_machines(view)
            if merged.isdisjoint(group)
        ]
        if view.columns or view.families:
            return found
        grids = [builder.grid for builder in self._builders(view, labels)]
        table, members = self._members(tuple(view.assumptions.items()), heads)

        def pivoted(other: View) -> Grid | None:
            placement = pivot(table, members, other.columns, other.families)
            return Grid(table, placement, self._restatements(table)) if placement else None

        return found + offers.reported_offer(grids, view) + offers.pivot_offers(grids, view, pivoted)

    def _labels(self, view: View) -> Labels:
        return {label.run.id: label for label in label_runs(self._runs, view)}

    def _table(self, view: View) -> Table:
        return self._tabulated(tuple(view.assumptions.items()))

    def _builders(self, view: View, labels: Labels) -> list[SectionBuilder]:
        heads = _named_heads(view, labels)
        if not (view.columns or view.families):
            # No row holds a run's name, so renaming need cost nothing.
            heads = tuple((head, "") for head, _ in heads)
        return self._laid_out(tuple(view.assumptions.items()), heads, view.columns, view.families)

    def _tabulate(self, assumptions: _Assumptions) -> Table:
        return tabulate(self._runs, dict(assumptions))

    def _merge(self, assumptions: _Assumptions, groups: tuple[tuple[str, ...], ...]) -> Table:
        return repeats.with_repeats(self._tabulated(assumptions), groups)

    def _members(self, assumptions: _Assumptions, heads: _NamedHeads) -> tuple[Table, list[Member]]:
        table = self._merged(assumptions, tuple(sorted(head.runs for head, _ in heads if len(head.runs) > 1)))
        return table, [Member(head, name, table.entries_of(head.runs)) for head, name in heads]

    def _lay_out(
        self, assumptions: _Assumptions, heads: _NamedHeads, parameter: str, families: tuple[str, ...]
    ) -> list[SectionBuilder]:
        table, members = self._members(assumptions, heads)
        placements = lay_out(table, members, parameter, families)
        return [SectionBuilder(table, placement, self._restatements(table)) for placement in placements]


def _named_heads(view: View, labels: Labels) -> _NamedHeads:
    return tuple((head, head_name(head, labels)) for head in _heads(view, labels))


def _heads(view: View, labels: Labels) -> list[Head]:
    """A column for each shown run or group of repeats."""
    merged = [runs_called(group, labels.values()) for group in view.repeats]
    groups: dict[object, list[str]] = defaultdict(list)
    for run, label in labels.items():
        if label.shown:
            groups[next((index for index, group in enumerate(merged) if run in group), run)].append(run)
    return [Head("+".join(sorted(runs)), tuple(runs)) for runs in groups.values()]


def _check_references(view: View, labels: Labels, table: Table) -> None:
    compile_filter(view.filter)
    known = {reference for label in labels.values() for reference in references(label)}
    for run in (*view.hidden, *view.order, *view.names, *(run for group in view.repeats for run in group)):
        if run not in known:
            raise _unknown("run", run, (label.name for label in labels.values()))
    fields = dict.fromkeys(name for label in labels.values() for name in label.run.system)
    for field in filter(None, (view.label_by, *view.where)):
        if field.casefold() not in map(str.casefold, fields):
            raise _unknown("system field", field, fields)
    parameters, families = table.parameter_counts, table.keys.families.labels
    if view.columns and view.columns not in parameters:
        raise _unknown("parameter", view.columns, parameters)
    if view.subtotals not in ("", FAMILY, *parameters):
        raise _unknown("parameter", view.subtotals, [*parameters, FAMILY])
    for family in view.families:
        if not families_named(family, families):
            raise _unknown("family", family, families)


def _check_columns(view: View, labels: Labels, grids: Sequence[Grid]) -> None:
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
                    f"{reference!r} could be any of {_choices(head_name(h, labels) for h in heads)}"
                )


def _unknown(what: str, name: str, valid: Iterable[str]) -> ViewError:
    choices = _choices(valid)
    return ViewError(
        f"there is no {what} {name!r}; " + (f"choose from {choices}" if choices else "there are none")
    )


def _choices(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _CHOICES_LISTED:,} more" if len(listed) > _CHOICES_LISTED else ""
    return ", ".join(map(repr, listed[:_CHOICES_LISTED])) + more
