"""Finds the views that tell a file's story, by rules that know nothing of any one file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from sidebench.analysis.comparison import Offer, RunLabel
from sidebench.analysis.grid import Grid
from sidebench.analysis.selection import matching_rows, reported_changes
from sidebench.analysis.summary import Summary
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.names import quantity
from sidebench.results.units import format_ratio

_MOST_RIVALS = 6
_MOST_OFFERS = 3
# Trying a view costs as much as showing it.
_MOST_CELLS = 20_000


def pivot_offers(grids: Sequence[Grid], view: View, pivot: Callable[[View], Grid | None]) -> list[Offer]:
    if sum(grid.size * len(grid.heads) for grid in grids) > _MOST_CELLS:
        return []
    offers: dict[str, Offer] = {}
    for grid in grids:
        found = (_offer(candidate, pivot(candidate)) for candidate in _candidates(grid, view))
        for _, offer in zip(range(_MOST_OFFERS), filter(None, found), strict=False):
            offers.setdefault(offer.text, offer)
    return list(offers.values())


def repeats_offer(group: Sequence[RunLabel], view: View) -> Offer:
    names = [label.name for label in group]
    # What sets these runs apart from their namesakes in other files need be said only once.
    suffix = names[0].removeprefix(group[0].run.name)
    if all(label.name == label.run.name + suffix for label in group):
        names = [*(label.run.name for label in group[:-1]), names[-1]]
    listing = ", ".join(names) if len(names) <= 4 else f"{names[0]} and {len(names) - 1} more"
    repeats = (*view.repeats, tuple(label.run.id for label in group))
    return Offer(f"{listing} are one machine: treat them as repeats", view.changed(repeats=repeats))


def reported_offer(grids: Sequence[Grid], view: View) -> list[Offer]:
    """For a lone run whose file compared it with an earlier one."""
    for grid in grids:
        if len(grid.heads) == 1 and grid.reporting_columns and not view.only_changes:
            verdicts = [change.verdict for change in reported_changes(grid, 0).values()]
            if count := verdicts.count("regressed") + verdicts.count("improved"):
                sort = f"reported-change:{grid.heads[0].id}"
                text = f"Only the changes that the file reports ({count:,}), worst first"
                return [Offer(text, view.changed(only_changes=True, sort=sort, descending=True))]
    return []


def _candidates(grid: Grid, view: View) -> Iterator[View]:
    """Numeric parameters are left to the scaling chart."""
    choices = {name: grid.by_parameter(name).labels for name in grid.parameters[:10]}
    named = {name: len(values) for name, values in choices.items() if None in map(quantity, values)}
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
    for families in [*groups.values(), list(inputs)]:
        if 2 <= len(families) <= _MOST_RIVALS and all(inputs[f] == inputs[families[0]] for f in families):
            yield families


def _offer(view: View, grid: Grid | None) -> Offer | None:
    """With the slowest column as the baseline, so that the figure is a gain."""
    if grid is None:
        return None
    matching = matching_rows(grid, view.filter)

    def against(baseline: int) -> tuple[Summary, dict[int, float]]:
        summary = Summary(Judgement(grid, baseline, view.threshold), matching, view.common_rows)
        return summary, {column: mean for column, mean in enumerate(summary.mean.geomeans) if mean}

    summary, means = against(0)
    if len(means) < 2:
        return None
    slowest = min(means, key=means.__getitem__)
    summary, means = against(slowest)
    best = max(means.keys() - {slowest}, key=means.__getitem__)
    names = [head.name or "" for head in grid.heads]
    text = f"{names[best]} against {names[slowest]}: {format_ratio(means[best])}"
    if summary.wins[best] == summary.mean.counts[best] > 1:
        text += f", {summary.standing(best)}"
    if len(names) > 2:
        text += f" (best of {len(names)})"
    return Offer(text, view.with_baseline(names[slowest]))
