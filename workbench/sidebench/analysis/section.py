"""Builds a section from a grid under one view, keeping what the next view can reuse."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import PurePath

import numpy as np

from sidebench.analysis.arrays import Codes
from sidebench.analysis.caveats import evidence_caveats, matching_caveats, workload_caveats
from sidebench.analysis.comparison import Column, Mean, RunLabel, Section
from sidebench.analysis.evidence import Evidence, Spread, gather_evidence, spread_of
from sidebench.analysis.grid import FAMILY, Grid, Head, Placement
from sidebench.analysis.labels import runs_called
from sidebench.analysis.layout import listing
from sidebench.analysis.palette import colour
from sidebench.analysis.restatements import Restatement
from sidebench.analysis.selection import SORT_KEYS, default_sort_column, matching_rows, shown_rows
from sidebench.analysis.summary import Summary
from sidebench.analysis.systems import distinguishing_hardware
from sidebench.analysis.table import Table
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.names import quantity
from sidebench.results.text import counted

Labels = Mapping[str, RunLabel]  # by run id


def head_name(head: Head, labels: Labels) -> str:
    return " + ".join(labels[run].name for run in head.runs) if head.name is None else head.name


def columns_called(reference: str, heads: Sequence[Head], labels: Labels) -> list[int]:
    """Exact ids and names win over a run's other names."""
    exact = [i for i, head in enumerate(heads) if reference in (head.id, head_name(head, labels))]
    runs = runs_called([reference], labels.values())
    return exact or [
        i for i, head in enumerate(heads) if head.name is None and not runs.isdisjoint(head.runs)
    ]


class SectionBuilder:
    def __init__(self, table: Table, placement: Placement, restatements: Mapping[int, Restatement]) -> None:
        self.grid = Grid(table, placement, restatements)
        self._restatements = restatements
        # Only the latest of each is kept: they are as large as the grid.
        self._evidence: dict[int, Evidence] = {}
        self._judgements: dict[tuple[int, float], Judgement] = {}
        self._listings: dict[object, SectionBuilder] = {}

    @cached_property
    def _spread(self) -> Spread:
        return spread_of(self.grid)

    @cached_property
    def _caveats(self) -> list[str]:
        return matching_caveats(self.grid)

    def _title(self, columns: list[Column]) -> str:
        """What was measured, if that is short; else where it comes from."""
        families = self.grid.by_parameter(FAMILY).labels
        if not any(families):
            return " against ".join(column.name for column in columns)
        sources = dict.fromkeys(PurePath(run.source).stem or run.name for c in columns for run in c.runs)
        names = families if len(families) <= 2 else list(sources)
        return ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more"

    def judge(self, view: View, labels: Labels, run_tests: bool) -> Judgement:
        called = (
            column for name in view.baselines for column in columns_called(name, self.grid.heads, labels)
        )
        return self._judged(next(called, 0), view.threshold, run_tests)

    def _judged(self, baseline: int, threshold: float, run_tests: bool) -> Judgement:
        run_tests = run_tests or baseline in self._evidence or len(self.grid.heads) == 1
        judgement = self._judgements.get((baseline, threshold))
        if judgement is None or (judgement.pending and run_tests):
            test = partial(self._test, baseline) if run_tests else None
            judgement = Judgement(self.grid, baseline, threshold, test)
            self._judgements = {(baseline, threshold): judgement}
        return judgement

    def _test(self, baseline: int, cells: Codes, bases: Codes) -> Evidence:
        evidence = self._evidence.get(baseline) or gather_evidence(self.grid, cells, bases, self._spread)
        self._evidence = {baseline: evidence}
        return evidence

    def build(self, judgement: Judgement, view: View, labels: Labels) -> Section:
        grid = self.grid
        matching = matching_rows(grid, view.filter)
        summary = Summary(judgement, matching, view.common_rows)
        columns = self._columns(summary, labels)
        sort_column = self._sort_column(judgement, view, labels)
        return Section(
            id="columns" if grid.pivoted else min(run for head in grid.heads for run in head.runs),
            title=self._title(columns),
            columns=columns,
            baseline=judgement.baseline,
            grouped=sort_column is None,
            summary=summary.sentences([self._spoken_name(column, view) for column in columns]),
            metrics=[Mean(name, each.mean.geomeans, each.mean.counts) for name, each in summary.by_metric()],
            subtotals=summary.subtotals(view.subtotals),
            highlights=summary.highlights(),
            caveats=[
                *workload_caveats(judgement, columns),
                *self._caveats,
                *evidence_caveats(judgement, columns),
                *self._run_caveats(labels),
            ],
            judgement=judgement,
            order=shown_rows(judgement, matching, view, sort_column),
            as_listing=partial(self._listed, judgement, view, labels),
        )

    def _listed(self, judgement: Judgement, view: View, labels: Labels) -> Section:
        baseline, names = judgement.baseline, tuple(head_name(head, labels) for head in self.grid.heads)
        builder = self._listings.get((baseline, names)) or SectionBuilder(
            self.grid.table, listing(self.grid, baseline, names), self._restatements
        )
        self._listings = {(baseline, names): builder}
        listed = builder.build(builder._judged(0, view.threshold, not judgement.pending), view, labels)
        reason = f"These {len(names):,} columns share few rows, so their results are listed"
        return dataclasses.replace(listed, summary=[f"{reason}, each against {names[baseline]}."])

    def _sort_column(self, judgement: Judgement, view: View, labels: Labels) -> int | None:
        key, _, reference = view.sort.partition(":")
        if key not in SORT_KEYS or (key.startswith("reported") and not self.grid.reporting_columns):
            return None
        if not reference:
            return default_sort_column(judgement, key)
        return next(iter(columns_called(reference, self.grid.heads, labels)), None)

    def _spoken_name(self, column: Column, view: View) -> str:
        """In a sentence, "16" needs its "Batch Size"."""
        by_parameter = self.grid.pivoted and not view.families
        return (
            f"{view.columns} {column.name}"
            if by_parameter and quantity(column.name) is not None
            else column.name
        )

    def _columns(self, summary: Summary, labels: Labels) -> list[Column]:
        heads = self.grid.heads
        hardware = distinguishing_hardware([labels[head.runs[0]].run for head in heads])
        return [
            Column(
                id=head.id,
                name=head_name(head, labels),
                hardware=hardware[index] if head.name is None else "",
                # Columns that are not runs take colours that no run has.
                colour=labels[head.runs[0]].colour if head.name is None else colour(len(labels) + index),
                runs=tuple(labels[run].run for run in head.runs),
                geomean=summary.mean.geomeans[index],
                shared=summary.mean.counts[index],
                wins=summary.wins[index],
                losses=summary.losses[index],
            )
            for index, head in enumerate(heads)
        ]

    def _run_caveats(self, labels: Labels) -> list[str]:
        own = [labels[run] for run in dict.fromkeys(run for head in self.grid.heads for run in head.runs)]
        caveats = [f"{label.name}: {warning}" for label in own for warning in label.run.warnings]
        if merged := int(np.isfinite(self.grid.repeat_spans).sum()):
            caveats.append(f"Runs are treated as repeats: {counted(merged, 'value')} shown as their mean.")
        sources = {label.run.source for label in own}
        empty = [each for each in labels.values() if not each.run.measurements and each.run.source in sources]
        return caveats + [f"{label.name} has no results." for label in empty]
