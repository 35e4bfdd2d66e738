"""The way in: runs and a view give a comparison.

Each step depends on more of the view than the one before, and is cached on just that much:
1. put every measurement in the table, matched across runs (the assumptions, the repeats);
2. lay its entries out as grids (which runs and results are shown, and what the columns are);
3. test each cell (the baseline);
4. filter, sort and summarise (the rest; never cached).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from sidebench.analysis import offers, pairs, repeats
from sidebench.analysis.answer import OPEN_ANOTHER
from sidebench.analysis.comparison import Comparison, Offer, Section
from sidebench.analysis.grid import FAMILY, Grid, Head
from sidebench.analysis.labels import Labels, label_runs, references, runs_called
from sidebench.analysis.layout import (
    MOST_PIVOT_COLUMNS,
    Member,
    at_their_best,
    families_named,
    lay_out,
    related_runs,
    with_only,
)
from sidebench.analysis.palette import colour_places
from sidebench.analysis.restatements import Restatement, find_restatements
from sidebench.analysis.samples import with_statistic
from sidebench.analysis.section import SectionBuilder, columns_called, head_name
from sidebench.analysis.selection import SORT_KEYS, compile_filter
from sidebench.analysis.table import Table, tabulate
from sidebench.analysis.view import AUTOMATIC, View
from sidebench.results.errors import ViewError
from sidebench.results.identity import identified
from sidebench.results.model import Run
from sidebench.results.names import value_key
from sidebench.results.text import joined, listed

_Made = TypeVar("_Made")
_CHOICES_LISTED = 40
_LONG_TITLE = 60
# Going back to an earlier layout is instant for small data; large data keeps only the latest.
_CACHED_ENTRIES = 500_000


class _Cache(Generic[_Made]):
    """Keeps the latest few. lru_cache on a method would form a cycle, and keep closed files alive."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._made: dict[str, _Made] = {}

    def get(self, inputs: object, make: Callable[[], _Made]) -> _Made:
        key, known = repr(inputs), self._made
        if key in known:
            return known[key]
        # Room is made first: two layouts of a million results take a lot of it.
        self._made = known = dict(list(known.items())[max(0, len(known) + 1 - self._size) :])
        known[key] = made = make()
        return made


class Comparer:
    """Safe to call from several threads: at worst, two of them compute the same thing."""

    def __init__(self, runs: Sequence[Run], colours: Mapping[str, int] | None = None) -> None:
        """`colours` are those that the runs had before, from `colours`."""
        self._runs, self._earlier_colours = identified(runs), colours
        self._colours: _Cache[list[dict[str, int]]] = _Cache(1)
        layouts = _CACHED_ENTRIES // (1 + sum(len(run.measurements) for run in runs))
        self._labels: _Cache[Labels] = _Cache(4)
        self._tables: _Cache[Table] = _Cache(1)
        self._merged: _Cache[tuple[Table, Mapping[int, Restatement]]] = _Cache(2)
        self._layouts: _Cache[list[SectionBuilder]] = _Cache(min(max(layouts, 1), 24))

    def compare(self, view: View, judge: bool = True) -> Comparison:
        labels, table = self.labels(view), self.table(view)
        sections = [
            builder.build(builder.judge(view, labels, judge), view, labels)
            for builder in self._builders(view)
        ]
        sections = _with_matching_caveats(sections, view)
        choices = {
            name: sorted(values, key=value_key)
            for name, values in table.parameters.items()
            if 1 < len(values) <= MOST_PIVOT_COLUMNS
        }
        return Comparison(
            view=view,
            title=view.title or _title(sections),
            runs=list(labels.values()),
            sections=sections,
            judged=not any(section.judgement.pending for section in sections),
            choices=choices,
            families=table.keys.families.labels,
        )

    def check(self, view: View) -> None:
        """Refuses a view whose references are mistyped, and lists the valid ones."""
        labels = self.labels(view)
        _check_references(view, labels, self.table(view))
        _check_columns(view, labels, self.grids(view))

    def best_view(self, start: View | None = None) -> View:
        """What the window opens on."""
        return offers.best_view(self, start or View())

    def ways(self, view: View) -> list[Offer]:
        """A few ways to look, with short labels, the current one marked."""
        return [*self._match_offer(view), *offers.ways(self, view)]

    def hints(self, view: View) -> list[Offer]:
        """Single steps from this view that are worth a look."""
        return [*self._match_offer(view), *offers.hints(self, view)]

    def _match_offer(self, view: View) -> list[Offer]:
        """For two runs that share no row, the view in which their likely pairs are matched."""
        grids = self.grids(view)
        if len(grids) != 2 or any(len(grid.heads) > 1 or grid.pivoted for grid in grids):
            return []
        first, second = (self.labels(view)[grid.heads[0].runs[0]].run for grid in grids)
        if not (found := pairs.likely_pairs(*pairs.unmatched(first, [second], view.same))):
            return []
        more = f", and {len(found) - 1:,} more" if len(found) > 1 else ""
        return [Offer(f"Match {found[0][0]} with {found[0][1]}{more}", pairs.with_same(view, found))]

    def same_machines(self, view: View) -> tuple[tuple[str, ...], ...]:
        shown = [label.run for label in self.labels(view).values() if label.shown]
        return repeats.same_machines(shown, self.table(view))

    def labels(self, view: View) -> Labels:
        naming = view.names, view.label_by, view.only, view.where, view.hidden, view.order, view.by_date
        return self._labels.get(
            (naming, view.repeats, view.same),
            lambda: {each.run.id: each for each in label_runs(self._runs, view, self.colours(view))},
        )

    def colours(self, view: View) -> list[dict[str, int]]:
        """Each group of related runs starts on the first colours, which are easiest to tell apart."""
        return self._colours.get(
            view.same,
            lambda: [colour_places(runs, self._earlier_colours) for runs in related_runs(self.table(view))],
        )

    def column_names(self, view: View) -> list[str]:
        """Of the runs and groups of repeats."""
        labels = self.labels(view)
        return [head_name(head, labels) for head in _heads(view, labels)]

    def repeat_groups(self, view: View) -> list[tuple[str, ...]]:
        return sorted(head.runs for head in _heads(view, self.labels(view)) if len(head.runs) > 1)

    def table(self, view: View) -> Table:
        return self._tables.get(
            _matching(view),
            lambda: tabulate(with_statistic(self._runs, view.statistic), view.assumptions, view.same),
        )

    def grids(self, view: View) -> list[Grid]:
        return [builder.grid for builder in self._builders(view)]

    def _builders(self, view: View) -> list[SectionBuilder]:
        heads = _heads(view, self.labels(view))
        # Where no row or caveat holds a run's name, renaming need cost nothing.
        names = self.column_names(view) if view.columns or view.families or view.only else [""] * len(heads)
        layout = _matching(view), heads, names, view.columns, view.families, view.only, view.best_of
        return self._layouts.get(layout, lambda: self._lay_out(view, heads, names))

    def _lay_out(self, view: View, heads: list[Head], names: list[str]) -> list[SectionBuilder]:
        groups = self.repeat_groups(view)

        def merge() -> tuple[Table, Mapping[int, Restatement]]:
            merged = repeats.with_repeats(self.table(view), groups)
            return merged, find_restatements(merged)

        table, restatements = self._merged.get((_matching(view), groups), merge)
        members = [
            Member(head, name, table.entries_of(head.runs)) for head, name in zip(heads, names, strict=True)
        ]
        caveats = []
        if view.only:
            members = with_only(table, members, view.only)
            if emptied := [member.name for member in members if not len(member.entries)]:
                wanted = " and ".join(f"{name} {value}" for name, value in view.only.items())
                caveats = [f"Left out, with no result for {wanted}: {listed(emptied)}."]
        if view.best_of:
            table, members = at_their_best(table, members, view.best_of)
        return [
            SectionBuilder(table, replace(each, caveats=[*caveats, *each.caveats]), restatements)
            for each in lay_out(table, members, view.columns, view.families)
        ]


def _matching(view: View) -> object:
    """The part of a view that the table depends on."""
    return view.assumptions, view.statistic, view.same


def _with_matching_caveats(sections: list[Section], view: View) -> list[Section]:
    """Says so where two runs share no row, and where names were matched by hand."""
    if [len(each.columns) for each in sections] == [1, 1] and not (view.columns or view.families):
        said = f"{listed([section.columns[0].name for section in sections])} share no benchmark."
        bases = (joined([said, each.basis.removesuffix(OPEN_ANOTHER).rstrip()], " ") for each in sections)
        both = zip(sections, bases, strict=True)
        return [replace(each, basis=basis, caveats=[said, *each.caveats]) for each, basis in both]
    if view.same:
        said = f"Matched by hand: {listed([f'{first} = {second}' for first, second in view.same.items()])}."
        return [replace(s, caveats=[*s.caveats, said]) if len(s.columns) > 1 else s for s in sections]
    return sections


def _title(sections: list[Section]) -> str:
    """What was measured, and on what."""
    if len(sections) != 1 or len(sections[0].columns) == 1:
        return listed(list(dict.fromkeys(section.title for section in sections)))
    (section,) = sections
    names = [column.short for column in section.columns]
    base = section.baseline
    who = f"{names[1 - base]} against {names[base]}" if len(names) == 2 else listed(names)
    if len(who) > _LONG_TITLE:
        return section.title
    families = section.judgement.grid.families.labels
    return f"{families[0]}: {who}" if len(families) == 1 and families[0] else who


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
    repeated = [run for group in view.repeats for run in group]
    for run in (*view.hidden, *view.order, *view.names, *view.prices, *view.watts, *repeated):
        if run not in known:
            raise _unknown("run", run, (label.name for label in labels.values()))
    fields = dict.fromkeys(name for label in labels.values() for name in label.run.system)
    for field in filter(None, ("" if view.label_by == AUTOMATIC else view.label_by, *view.where)):
        if field.casefold() not in map(str.casefold, fields):
            raise _unknown("system field", field, fields)
    parameters, families = table.parameters, table.keys.families.labels
    for parameter in filter(None, (view.columns, view.best_of, *view.only)):
        if parameter not in parameters:
            raise _unknown("parameter", parameter, parameters)
    for parameter, value in view.only.items():
        if value not in parameters[parameter]:
            raise _unknown(parameter, value, parameters[parameter])
    if view.best_of and view.best_of == view.columns:
        raise ViewError(f"{view.columns} cannot be both the columns and taken at its best")
    if view.per:
        given, flag = (view.prices, "price") if view.per == "price" else (view.watts, "watts")
        if not (given or any(getattr(label.run, flag) for label in labels.values())):
            raise ViewError(f"no run has a figure for ranking per {view.per}; give each with --{flag}")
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
                choices = _choices(head_name(head, labels) for head in heads)
                raise ViewError(f"{reference!r} could be any of {choices}")


def _unknown(what: str, name: str, valid: Iterable[str]) -> ViewError:
    advice = f"choose from {choices}" if (choices := _choices(valid)) else "there are none"
    return ViewError(f"there is no {what} {name!r}; {advice}")


def _choices(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _CHOICES_LISTED:,} more" if len(every) > _CHOICES_LISTED else ""
    return ", ".join(map(repr, every[:_CHOICES_LISTED])) + more
