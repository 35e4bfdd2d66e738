"""The way in: runs and a view give a comparison.

Each step depends on more of the view than the one before, and is cached on just that much:
1. match measurements across runs (the assumptions);
2. lay them out as grids (which runs are shown, and what the columns are);
3. test each cell (the baseline);
4. filter, sort and summarise (the rest; never cached).
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from sidebench.analysis import offers, repeats, validation
from sidebench.analysis.comparison import Comparison, Offer
from sidebench.analysis.grid import Head
from sidebench.analysis.labels import label_runs, runs_called
from sidebench.analysis.layout import MOST_PIVOT_COLUMNS, Member, lay_out, pivot
from sidebench.analysis.matching import Entries, match
from sidebench.analysis.restatements import mark_restatements
from sidebench.analysis.section import Labels, SectionBuilder, head_name
from sidebench.analysis.view import Assumption, View
from sidebench.results.identity import identified
from sidebench.results.model import Run
from sidebench.results.names import natural_key

_Assumptions = tuple[tuple[str, Assumption], ...]
_NamedHeads = tuple[tuple[Head, str], ...]


class Comparer:
    """Safe to call from several threads: at worst, two of them compute the same thing."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = identified(runs)
        self._matched = lru_cache(maxsize=1)(self._match)
        self._members = lru_cache(maxsize=2)(self._merge)
        self._laid_out = lru_cache(maxsize=12)(self._lay_out)
        values: dict[str, set[str]] = defaultdict(set)
        families = set()
        for run in self._runs:
            for measurement in run.measurements:
                families.add(measurement.family or measurement.name)
                for name, value in measurement.parameters.items():
                    values[name].add(value)
        self._parameters = {name: len(found) for name, found in values.items()}
        self._families = sorted(families, key=natural_key)

    def compare(self, view: View, judge: bool = True) -> Comparison:
        labels = self._labels(view)
        builders = self._builders(view, labels)
        judgements = [builder.judge(view, labels, judge) for builder in builders]
        return Comparison(
            view=view,
            runs=list(labels.values()),
            sections=[
                b.build(judgement, view, labels) for b, judgement in zip(builders, judgements, strict=True)
            ],
            judged=not any(judgement.pending for judgement in judgements),
            parameters=[name for name, count in self._parameters.items() if 1 < count <= MOST_PIVOT_COLUMNS],
            families=self._families,
        )

    def check(self, view: View) -> None:
        labels = self._labels(view)
        validation.check_references(view, labels, self._parameters, self._families)
        validation.check_columns(view, labels, [builder.grid for builder in self._builders(view, labels)])

    def same_machines(self, view: View) -> tuple[tuple[str, ...], ...]:
        shown = [label.run for label in self._labels(view).values() if label.shown]
        return repeats.same_machines(shown, self._matched(tuple(view.assumptions.items())))

    def offers(self, view: View) -> list[Offer]:
        labels = self._labels(view)
        merged = {run for head in _heads(view, labels) if len(head.runs) > 1 for run in head.runs}
        found = [
            offers.repeats_offer([labels[run] for run in group], view)
            for group in self.same_machines(view)
            if merged.isdisjoint(group)
        ]
        if view.columns or view.families:
            return found
        grids = [builder.grid for builder in self._builders(view, labels)]
        found += offers.reported_offer(grids, view)
        members = self._members(tuple(view.assumptions.items()), _named_heads(view, labels))
        return found + offers.pivot_offers(
            grids, view, lambda other: pivot(members, other.columns, other.families)
        )

    def _labels(self, view: View) -> Labels:
        return {label.run.id: label for label in label_runs(self._runs, view)}

    def _builders(self, view: View, labels: Labels) -> list[SectionBuilder]:
        heads = _named_heads(view, labels)
        if not (view.columns or view.families):
            # No row holds a run's name, so renaming need cost nothing.
            heads = tuple((head, "") for head, _ in heads)
        return self._laid_out(tuple(view.assumptions.items()), heads, view.columns, view.families)

    def _match(self, assumptions: _Assumptions) -> dict[str, Entries]:
        matched = match(self._runs, dict(assumptions))
        for entries in matched.values():
            mark_restatements(entries)
        return matched

    def _merge(self, assumptions: _Assumptions, heads: _NamedHeads) -> list[Member]:
        matched = self._matched(assumptions)
        return [
            Member(head, name, repeats.merge_repeats([matched[run] for run in head.runs]))
            for head, name in heads
        ]

    def _lay_out(
        self, assumptions: _Assumptions, heads: _NamedHeads, parameter: str, families: tuple[str, ...]
    ) -> list[SectionBuilder]:
        return [
            SectionBuilder(grid) for grid in lay_out(self._members(assumptions, heads), parameter, families)
        ]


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
