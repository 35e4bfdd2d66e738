"""The views that tell the files' story, by rules that know nothing of any one file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from sidebench.analysis.comparison import Offer, RunLabel
from sidebench.analysis.grid import Grid
from sidebench.analysis.labels import Labels, says_nothing
from sidebench.analysis.ranking import outsiders, rank
from sidebench.analysis.repeats import agree
from sidebench.analysis.selection import matching_rows, reported_changes
from sidebench.analysis.summary import Summary
from sidebench.analysis.systems import are_contenders, distinguishing_hardware, hardware_differs
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import AUTOMATIC, View
from sidebench.results.errors import ViewError
from sidebench.results.names import DEVICE, earlier_first, quantity
from sidebench.results.units import format_ratio

if TYPE_CHECKING:
    from sidebench.analysis.comparer import Comparer

_MOST_RIVALS = 6
_MOST_OFFERS = 3
_LEVEL = 1.02
# Trying a view costs as much as showing it.
_MOST_CELLS = 20_000
# Parameters that say how a job ran. Any other but a device says which job it was.
_HOW = re.compile(
    r"d(ata)?[ _-]?type|precision|impl(ementation)?|algo(rithm)?|method|engine|lib(rary)?|compiler|runtime|"
    r"variant|format|codec|framework|allocator|strategy|renderer|provider|executor|job",
    re.IGNORECASE,
)
_METHOD = re.compile(r"(\w+\.)*[A-Z]\w*\.[a-z]\w*")
# What a way of looking sets, and so what must match for it to be the current one.
_WAY_FIELDS = ("columns", "families", "best_of", "only", "only_changes")


def best_view(comparer: "Comparer", start: View) -> View:
    """The view that answers what these files most likely ask. It is `start` where nothing betters that."""
    view = _with_outsiders_last(comparer, _with_repeats_and_names(comparer, start))
    view = view.changed(best_of=_parameter_to_take_best_of(comparer, view))
    grids = comparer.grids(view)
    if len(grids) == 1 and (reported := _reported_offer(grids, view)):
        return reported[0].view
    # The columns are chosen for all sections at once, so those that already compare runs must not mind.
    taken = {name for grid in grids if len(grid.heads) > 1 for name in grid.parameters}
    lone = [grid for grid in grids if len(grid.heads) == 1]
    rival_views = (each for grid in lone for each in _rivals(grid, view) if each.columns not in taken)
    view = next((each for each in rival_views if _holds_a_ranking(comparer, each)), view)
    return _with_best_baselines(comparer, view)


def ways(comparer: "Comparer", view: View) -> list[Offer]:
    """A few ways to look, the best first. The list stays the same whichever of them is current."""
    blank, cleared = View(), (*_WAY_FIELDS, "sort", "descending", "baselines", "repeats")
    plain = view.changed(
        **{name: getattr(blank, name) for name in cleared},
        label_by="" if view.label_by == AUTOMATIC else view.label_by,
    )
    best = best_view(comparer, plain)
    side_by_side = best.changed(columns="", families=(), only_changes=False, sort="", descending=False)
    grids = comparer.grids(side_by_side)
    best_grids = comparer.grids(best) if best != plain else []
    found = [Offer(_label(best, grid), best, _runs_of(grid)) for grid in best_grids]
    contested = frozenset[str]().union(*(_runs_of(grid) for grid in grids if grid.has_choices))
    if contested:
        for value in _contested_values(grids):
            only = _with_best_baselines(comparer, side_by_side.changed(only={best.best_of: value}))
            found.append(Offer(f"{value} only", only, contested))
    pivots = [each for each in _pivot_offers(comparer, side_by_side) if _concerns_most_rows(each, grids)]
    others = _reported_offer(grids, side_by_side) + pivots
    found += [replace(offer, text=_label(offer.view)) for offer in others if contested.isdisjoint(offer.runs)]
    found = list({(offer.text, offer.runs): offer for offer in reversed(found)}.values())[::-1]
    if not found:
        return []
    as_in_files = plain.changed(per="")
    found.append(Offer("As in the files", as_in_files))
    way_of = attrgetter(*_WAY_FIELDS)
    fitting = [offer.view for offer in found if way_of(offer.view) == way_of(view)]
    if as_in_files in fitting and (view.repeats, view.label_by) == (plain.repeats, plain.label_by):
        # The best view may differ from the files' by its baseline alone.
        fitting = [each for each in fitting if each.baselines == view.baselines] or [as_in_files]
    return [replace(offer, current=offer.view in fitting[:1]) for offer in found]


def hints(comparer: "Comparer", view: View) -> list[Offer]:
    """Single steps from this view, each with its headline figure in the text."""
    labels, grids = comparer.labels(view), comparer.grids(view)
    merged = {run for group in comparer.repeat_groups(view) for run in group}
    found = [
        _repeats_offer([labels[run] for run in group], view)
        for group in comparer.same_machines(view)
        if merged.isdisjoint(group)
    ]
    if view.columns or view.families:
        return found
    return found + _reported_offer(grids, view) + _pivot_offers(comparer, view)


def _runs_of(grid: Grid) -> frozenset[str]:
    return frozenset(run for head in grid.heads for run in head.runs)


def _concerns_most_rows(offer: Offer, grids: Sequence[Grid]) -> bool:
    """In a suite of many programs, one program's parameter is no way to look at the whole."""
    own = (grid for grid in grids if _runs_of(grid) == offer.runs)
    name = offer.view.columns
    return not name or any(2 * (grid.by_parameter(name).codes >= 0).sum() > grid.size for grid in own)


def _label(view: View, grid: Grid | None = None) -> str:
    """What the view does, or what it does to this grid."""
    if grid and not grid.pivoted:
        view = view.changed(columns="", families=())
    if view.families:
        first, *others = view.families
        if all(other.startswith(first) for other in others):
            return f"Variants of {first}"
        groups = {family.partition("/")[0] for family in view.families}
        return f"Within {groups.pop()}" if len(groups) == 1 else "Against each other"
    if grid and grid.has_choices:
        return f"Best {view.best_of.lower()}"
    if view.columns:
        return f"By {view.columns.lower()}"
    if view.only_changes:
        return "What changed"
    return "All results" if grid and len(grid.heads) == 1 else "Side by side"


def _with_repeats_and_names(comparer: "Comparer", view: View) -> View:
    """Repeats merged, and runs named for what sets them apart. Runs that someone named are not repeats."""
    labels, table = comparer.labels(view), comparer.table(view)
    repeats = [
        group
        for group in comparer.same_machines(view)
        if all(says_nothing(labels[run].run) for run in group) and agree(table, group, closely=True)
    ]
    tidy = view.changed(repeats=(*view.repeats, *repeats))
    named = tidy.changed(label_by=view.label_by or AUTOMATIC)
    return named if comparer.column_names(named) != comparer.column_names(tidy) else tidy


def _with_outsiders_last(comparer: "Comparer", view: View) -> View:
    """Runs that did the same work belong side by side."""
    grids = comparer.grids(view)
    apart = {run for grid in grids for at in np.flatnonzero(outsiders(grid)) for run in grid.heads[at].runs}
    if view.order or not apart:
        return view
    return view.changed(order=tuple(run for run in comparer.labels(view) if run not in apart))


def _parameter_to_take_best_of(comparer: "Comparer", view: View) -> str:
    """A device or back end, where machines are compared. On one machine it would hide a regression."""
    table = comparer.table(view)
    shown = [label.run for label in comparer.labels(view).values() if label.shown]
    for name, values in table.parameters.items():
        if len(values) > 1 and DEVICE.fullmatch(name):
            codes = table.values_of(name).codes
            held = {run.id: frozenset(codes[table.entries_of((run.id,))].tolist()) - {-1} for run in shown}
            holders = [run for run in shown if held[run.id]]
            if hardware_differs(holders) or len({held[run.id] for run in holders}) > 1:
                return name
    return ""


def _contested_values(grids: Sequence[Grid]) -> list[str]:
    """The values of the "best of" parameter that two columns or more have."""
    for grid in grids:
        if (choice := grid.table.choice) and len(grid.heads) > 1:
            runs, codes = grid.table.run[choice.entries], choice.values.codes[choice.entries]
            holders = [len(set(runs[codes == code].tolist())) for code in range(len(choice.values.labels))]
            contested = [code for code in np.argsort(holders, kind="stable")[::-1] if holders[code] > 1]
            return sorted(choice.values.labels[code] for code in contested[:_MOST_OFFERS])
    return []


def _rivals(grid: Grid, view: View) -> Iterator[View]:
    """Views in which a lone run's alternatives for one job are the columns."""
    for pattern in (DEVICE, _HOW):
        for name in filter(pattern.fullmatch, grid.parameters):
            values = grid.by_parameter(name)
            if 1 < len(values.labels) <= 2 * _MOST_RIVALS and 2 * (values.codes >= 0).sum() > grid.size:
                yield view.changed(columns=name)
    if _are_rivals(grid):
        if len(grid.families.labels) > 1:
            yield view.changed(families=tuple(grid.families.labels))
        elif len(grid.parameters) == 1 and _has_words(grid.by_parameter(grid.parameters[0]).labels):
            yield view.changed(columns=grid.parameters[0])


def _has_words(values: Sequence[str]) -> bool:
    return any(quantity(value) is None for value in values)


def _are_rivals(grid: Grid) -> bool:
    return grid.table.runs[int(grid.table.run[grid.entry[0]])].rivals


def _pivoted(comparer: "Comparer", view: View) -> Grid | None:
    try:
        return next((grid for grid in comparer.grids(view) if grid.pivoted and len(grid.heads) > 1), None)
    except ViewError:  # too many columns
        return None


def _holds_a_ranking(comparer: "Comparer", view: View) -> bool:
    grid = _pivoted(comparer, view)
    return grid is not None and bool(rank(Judgement(grid, 0, view.threshold), grid.counted).scores)


def _with_best_baselines(comparer: "Comparer", view: View) -> View:
    labels = comparer.labels(view)
    chosen = [(grid, _best_baseline(grid, labels)) for grid in comparer.grids(view) if len(grid.heads) > 1]
    heads = [grid.heads[column] for grid, column in chosen if column]
    return view.changed(baselines=tuple(head.runs[0] if head.name is None else head.name for head in heads))


def _best_baseline(grid: Grid, labels: Labels) -> int:
    """The column that leaves out the fewest rows. Of rivals the slowest, so that ratios are gains."""
    valued = np.isfinite(grid.values) & grid.counted[grid.row] & ~outsiders(grid)[grid.column]
    # A row that only one column has gets no ratio, whatever the baseline.
    contested = np.bincount(grid.row[valued], minlength=grid.size) > 1
    kept = np.bincount(grid.column[valued & contested[grid.row]], minlength=len(grid.heads))
    runs = [labels[head.runs[0]].run for head in grid.heads]
    first = max(earlier_first([run.name for run in runs]), key=lambda column: kept[column])
    if not (grid.pivoted or are_contenders(runs) or len(set(distinguishing_hardware(runs))) == len(runs)):
        return first  # revisions or settings: the first is the one to beat
    held = np.bincount(grid.column[valued], minlength=len(grid.heads))
    scores = rank(Judgement(grid, first, 0), grid.counted).scores
    if scores and max(scores.values()) < min(scores.values()) * _LEVEL:
        scores = {first: 1.0}  # none is the slowest
    return max(range(len(grid.heads)), key=lambda c: (kept[c], held[c], -scores.get(c, np.inf)))


def _repeats_offer(group: Sequence[RunLabel], view: View) -> Offer:
    names = [label.name for label in group]
    # What sets these runs apart from their namesakes in other files need be said only once.
    suffix = names[0].removeprefix(group[0].run.name)
    if all(label.name == label.run.name + suffix for label in group):
        names = [*(label.run.name for label in group[:-1]), names[-1]]
    listing = ", ".join(names) if len(names) <= 4 else f"{names[0]} and {len(names) - 1} more"
    repeats = (*view.repeats, tuple(label.run.id for label in group))
    return Offer(f"{listing} are one machine: treat them as repeats", view.changed(repeats=repeats))


def _reported_offer(grids: Sequence[Grid], view: View) -> list[Offer]:
    """For a lone run whose file compared it with an earlier one."""
    for grid in grids:
        if len(grid.heads) == 1 and grid.reporting_columns and not view.only_changes:
            verdicts = [change.verdict for change in reported_changes(grid, 0).values()]
            if count := verdicts.count("regressed") + verdicts.count("improved"):
                sort = f"reported-change:{grid.heads[0].id}"
                text = f"Only the changes that the file reports ({count:,}), worst first"
                changes = view.changed(only_changes=True, sort=sort, descending=True)
                return [Offer(text, changes, _runs_of(grid))]
    return []


def _pivot_offers(comparer: "Comparer", view: View) -> list[Offer]:
    grids = comparer.grids(view)
    if sum(grid.size * len(grid.heads) for grid in grids) > _MOST_CELLS:
        return []
    offers: dict[str, Offer] = {}
    for grid in grids:
        found = (_pivot_offer(each, _pivoted(comparer, each)) for each in _candidates(grid, view))
        for offer in islice(filter(None, found), _MOST_OFFERS):
            offers.setdefault(offer.text, replace(offer, runs=_runs_of(grid)))
    return list(offers.values())


def _candidates(grid: Grid, view: View) -> Iterator[View]:
    """Numeric parameters are left to the scaling chart."""
    choices = {name: grid.by_parameter(name).labels for name in grid.parameters[:10]}
    named = {name: len(values) for name, values in choices.items() if _has_words(values)}
    pairs = [name for name, count in named.items() if count == 2]
    yield from (view.changed(columns=name) for name in pairs)
    if len(grid.heads) > 1:
        return
    if not pairs:
        yield from (view.changed(columns=name) for name, count in named.items() if 2 < count <= _MOST_RIVALS)
    yield from (view.changed(families=tuple(rivals)) for rivals in _rival_families(grid))


def _rival_families(grid: Grid) -> Iterator[list[str]]:
    """Families that look like alternatives: one's name extends another's, or all take the same inputs."""
    inputs: dict[str, set[object]] = defaultdict(set)
    for key, counted in zip(grid.row_keys(), grid.counted, strict=True):
        if counted:
            inputs[key.family].add((key.parameters, key.kind))
    groups: dict[str, list[str]] = defaultdict(list)
    for family in inputs:
        groups[family.partition("/")[0]].append(family)
    single = [group for group, families in groups.items() if len(families) == 1][:200]
    for group in single:
        variants = [other for other in single if other.startswith((f"{group}_", f"{group}-"))]
        if 0 < len(variants) < _MOST_RIVALS:
            yield [group, *variants]
    # JMH's custom is a class for each question, with a method for each answer.
    classes = {family.rpartition(".")[0] for family in inputs if _METHOD.fullmatch(family)}
    one_class = len(classes) == 1 and all(map(_METHOD.fullmatch, inputs))
    for families in [*groups.values(), list(inputs)]:
        same_inputs = all(inputs[family] == inputs[families[0]] for family in families)
        # Functions that take no input at all have nothing to show that they are related.
        related = _are_rivals(grid) or one_class or len(inputs[families[0]]) > 2
        if 2 <= len(families) <= _MOST_RIVALS and same_inputs and related:
            yield families


def _pivot_offer(view: View, grid: Grid | None) -> Offer | None:
    """With the slowest column as the baseline, so that the figure is a gain."""
    if grid is None:
        return None
    matching = matching_rows(grid, view.filter)

    def against(baseline: int) -> tuple[Summary, dict[int, float]]:
        summary = Summary(Judgement(grid, baseline, view.threshold), matching, view.common_rows)
        return summary, {column: mean for column, mean in enumerate(summary.mean.geomeans) if mean}

    _, means = against(0)
    slowest = min(means, key=means.__getitem__, default=0)
    summary, means = against(slowest)
    best = max(means.keys() - {slowest}, key=means.__getitem__, default=None)
    if best is None:
        return None
    names = [head.name or "" for head in grid.heads]
    text = f"{names[best]} against {names[slowest]}: {format_ratio(means[best])}"
    if summary.wins[best] == summary.mean.counts[best] > 1:
        text += f", {summary.standing(best)}"
    if len(names) > 2:
        text += f" (best of {len(names)})"
    return Offer(text, view.with_baseline(names[slowest]))
