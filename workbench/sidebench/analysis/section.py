"""Builds a section from a grid under one view, keeping what the next view can reuse."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePath

import numpy as np

from sidebench.analysis.caveats import evidence_caveats, matching_caveats, workload_caveats
from sidebench.analysis.cells import describe_cell
from sidebench.analysis.comparison import Column, RunLabel, Section
from sidebench.analysis.evidence import Evidence, Spread, gather_evidence, spread_of
from sidebench.analysis.grid import FAMILY, Grid, Head
from sidebench.analysis.labels import runs_called
from sidebench.analysis.palette import colour
from sidebench.analysis.selection import SORT_KEYS, default_sort_column, matching_rows, shown_rows
from sidebench.analysis.summary import Summary
from sidebench.analysis.systems import distinguishing_hardware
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
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._evidence: dict[int, Evidence] = {}
        self._caveats = matching_caveats(grid)

    @cached_property
    def _spreads(self) -> list[Spread]:
        return [spread_of(self.grid, column) for column in range(len(self.grid.heads))]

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
        baseline = next(called, 0)
        if baseline not in self._evidence and (run_tests or len(self.grid.heads) == 1):
            spreads = self._spreads if len(self.grid.heads) > 1 else []
            self._evidence[baseline] = gather_evidence(self.grid, baseline, spreads)
        return Judgement(self.grid, baseline, view.threshold, self._evidence.get(baseline))

    def build(self, judgement: Judgement, view: View, labels: Labels) -> Section:
        grid = self.grid
        matching = matching_rows(grid, view.filter)
        summary = Summary(judgement, matching, view.common_rows)
        columns = self._columns(summary, labels)
        sort_column = self._sort_column(judgement, view, labels)
        order = shown_rows(judgement, matching, view, sort_column)
        indices: list[int] = order.tolist()
        return Section(
            id="columns" if grid.pivoted else min(run for head in grid.heads for run in head.runs),
            title=self._title(columns),
            columns=columns,
            baseline=judgement.baseline,
            rows=[grid.rows[index] for index in indices],
            total_rows=len(grid.rows),
            grouped=sort_column is None,
            values=grid.values[order],
            ratios=judgement.ratios[order],
            verdicts=judgement.verdicts[order],
            present=grid.present[order],
            comparable=judgement.comparable[order],
            cell=lambda row, column: describe_cell(judgement, indices[row], column),
            reporting_columns=grid.reporting_columns,
            parameters=grid.parameters,
            summary=summary.sentences([self._spoken_name(column, view) for column in columns]),
            subtotals=summary.subtotals(view.subtotals),
            highlights=summary.highlights(),
            caveats=[
                *workload_caveats(judgement, columns),
                *self._caveats,
                *evidence_caveats(judgement, columns),
                *self._run_caveats(labels),
            ],
        )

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
                hardware=hardware[index],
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
