"""Builds a section from a grid under one view, keeping what the next view can reuse."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import PurePath

import numpy as np

from sidebench.analysis.answer import Answer, Question, answer, left_out
from sidebench.analysis.arrays import Codes, Mask
from sidebench.analysis.caveats import evidence_caveats, matching_caveats, statistic_caveats, workload_caveats
from sidebench.analysis.comparison import Column, Machine, Mean, Rank, Section
from sidebench.analysis.evidence import Evidence, gather_evidence
from sidebench.analysis.grid import FAMILY, Grid, Head, Placement
from sidebench.analysis.labels import Labels, hardware_behind, runs_called, time_saved
from sidebench.analysis.layout import listing
from sidebench.analysis.palette import colour
from sidebench.analysis.ranking import rank
from sidebench.analysis.restatements import Restatement
from sidebench.analysis.selection import SORT_KEYS, default_sort_column, found_rows, matching_rows, shown_rows
from sidebench.analysis.summary import Summary
from sidebench.analysis.systems import are_contenders, distinguishing_hardware, hardware_differs, hardware_of
from sidebench.analysis.table import Table
from sidebench.analysis.verdicts import Judgement
from sidebench.analysis.view import View
from sidebench.results.model import Run
from sidebench.results.names import quantity, shortened
from sidebench.results.text import counted, joined

_RERUN_NAME = re.compile(r" \d\d:\d\d:\d\d$")


def head_name(head: Head, labels: Labels) -> str:
    if head.name is not None:
        return head.name
    given = {labels[run].given_name for run in head.runs}
    if len(head.runs) > 1 and len(given) == 1 and all(given):
        return given.pop()
    machine = _machine(head.runs, labels)
    return machine.name if machine else " + ".join(labels[run].name for run in head.runs)


def _machine(runs: Sequence[str], labels: Labels) -> Machine | None:
    """The machine that these runs go by, if they are all of its runs."""
    first = labels[runs[0]]
    if not first.machine or (len(runs) == 1 and first.name != first.machine.name):
        return None
    whole = first.machine.runs == len(runs) and all(labels[run].machine == first.machine for run in runs)
    return first.machine if whole else None


def _origin(run: Run) -> str:
    if run.format == "sidebench" and run.notes and time_saved(run):
        return run.notes
    return PurePath(run.source).stem or run.name


def _cost(given: Mapping[str, float], stated: str, head: Head, labels: Labels) -> float | None:
    """A column's price or watts: the user's figure, or else the file's."""
    if head.name is not None:
        return None
    own = [labels[run] for run in head.runs]
    for name, amount in reversed(list(given.items())):
        if name in head.runs or not runs_called([name], labels.values()).isdisjoint(head.runs):
            return amount
    figures: list[float] = [figure for label in own if (figure := getattr(label.run, stated)) and figure > 0]
    return sum(figures) / len(figures) if figures else None


def _is_before_and_after(columns: Sequence[Column], baseline: int) -> bool:
    """Two runs of one machine are, and so is a file's latest re-run among its earlier ones."""
    runs = [column.runs[0] for column in columns]
    if baseline and _RERUN_NAME.search(columns[0].name) and len({run.source for run in runs}) == 1:
        return True
    return len(runs) == 2 and not are_contenders(runs) and not hardware_differs(runs)


def columns_called(reference: str, heads: Sequence[Head], labels: Labels) -> list[int]:
    """Exact ids and names win over a run's other names."""
    if exact := [i for i, head in enumerate(heads) if reference in (head.id, head_name(head, labels))]:
        return exact
    runs = runs_called([reference], labels.values())
    return [i for i, head in enumerate(heads) if head.name is None and not runs.isdisjoint(head.runs)]


class SectionBuilder:
    def __init__(self, table: Table, placement: Placement, restatements: Mapping[int, Restatement]) -> None:
        self.grid = Grid(table, placement, restatements)
        self._restatements = restatements
        # Only the latest of each is kept: they are as large as the grid.
        self._evidence: dict[int, Evidence] = {}
        self._judgements: dict[tuple[int, float], Judgement] = {}
        self._listings: dict[object, SectionBuilder] = {}

    @cached_property
    def _caveats(self) -> list[str]:
        return matching_caveats(self.grid)

    def _title(self, columns: list[Column]) -> str:
        """What was measured, if that is short; else where it comes from."""
        families = self.grid.by_parameter(FAMILY).labels
        if not any(families):
            return " against ".join(column.name for column in columns)
        sources = dict.fromkeys(_origin(run) for column in columns for run in column.runs)
        names = families if len(families) <= 2 else list(sources)
        return ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1:,} more"

    def judge(self, view: View, labels: Labels, run_tests: bool) -> Judgement:
        heads = self.grid.heads
        called = (column for name in view.baselines for column in columns_called(name, heads, labels))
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
        if not (evidence := self._evidence.get(baseline)):
            self._evidence = {}  # makes room first
            evidence = gather_evidence(self.grid, cells, bases)
            self._evidence = {baseline: evidence}
        return evidence

    def build(self, judgement: Judgement, view: View, labels: Labels) -> Section:
        grid = self.grid
        matching = matching_rows(grid, view.filter) & found_rows(grid, view.search)
        summary = Summary(judgement, matching, view.common_rows)
        columns = self._columns(summary, view, labels)
        names = [self._in_prose(column.name, view) for column in columns]
        costs = {index: cost for index, each in enumerate(columns) if (cost := each.cost(view.per))}
        if not costs:  # the figures are another section's, which must not cost this one its answer
            view = view.changed(per="")
        question = self._question(judgement, matching, columns, view, labels)
        ranking = rank(judgement, question.rows, costs if view.per else None)
        plain = not (grid.pivoted or view.per or grid.has_choices)
        before_and_after = plain and _is_before_and_after(columns, judgement.baseline)
        found = answer(question, ranking, before_and_after)
        sort_column = self._sort_column(judgement, view, labels)
        return Section(
            id="columns" if grid.pivoted else min(run for head in grid.heads for run in head.runs),
            title=self._title(columns),
            columns=columns,
            baseline=judgement.baseline,
            grouped=sort_column is None,
            answer=found.headline,
            basis=found.basis,
            ranking=[
                Rank(i, columns[i].short, columns[i].detail, score) for i, score in ranking.scores.items()
            ],
            before_and_after=before_and_after,
            per=view.per,
            summary=[*filter(None, [left_out(judgement, summary.rows, names)]), *summary.sentences(names)],
            metrics=[Mean(name, each.mean.geomeans, each.mean.counts) for name, each in summary.by_metric],
            subtotals=summary.subtotals(view.subtotals),
            highlights=summary.highlights(),
            caveats=[
                *workload_caveats(judgement, columns),
                *statistic_caveats(grid, view.statistic),
                *self._caveats,
                *evidence_caveats(judgement, columns),
                *self._run_caveats(labels),
            ],
            judgement=judgement,
            order=shown_rows(judgement, matching, view, sort_column),
            as_listing=partial(self._listed, judgement, view, labels, found),
        )

    def _question(
        self, judgement: Judgement, matching: Mask, columns: list[Column], view: View, labels: Labels
    ) -> Question:
        names = [f"the {c.short}" if c.processor else self._in_prose(c.short, view) for c in columns]
        one_machine = self.grid.pivoted or len(columns) == 1
        machine = _machine(self.grid.heads[0].runs, labels) if one_machine else None
        # Between a machine's devices, the name of one of them would mislead.
        place = f"the {machine.short}" if machine and not machine.detail else ""
        return Question(judgement, matching, matching & self.grid.counted, columns, names, view, place)

    def _listed(self, judgement: Judgement, view: View, labels: Labels, found: Answer) -> Section:
        baseline, names = judgement.baseline, tuple(head_name(head, labels) for head in self.grid.heads)
        builder = self._listings.get((baseline, names)) or SectionBuilder(
            self.grid.table, listing(self.grid, baseline, names), self._restatements
        )
        self._listings = {(baseline, names): builder}
        listed = builder.build(builder._judged(0, view.threshold, not judgement.pending), view, labels)
        reason = f"These {len(names):,} columns share few rows, so their results are listed"
        said = f"{reason}, each against {names[baseline]}."
        basis = f"{found.basis} {said}".lstrip()
        return dataclasses.replace(listed, answer=found.headline, basis=basis, ranking=[], summary=[said])

    def _sort_column(self, judgement: Judgement, view: View, labels: Labels) -> int | None:
        key, _, reference = view.sort.partition(":")
        if key not in SORT_KEYS or (key.startswith("reported") and not self.grid.reporting_columns):
            return None
        if not reference:
            return default_sort_column(judgement, key)
        return next(iter(columns_called(reference, self.grid.heads, labels)), None)

    def _in_prose(self, name: str, view: View) -> str:
        """In a sentence, "16" needs its "Batch Size"."""
        by_parameter = self.grid.pivoted and not view.families
        return f"{view.columns} {name}" if by_parameter and quantity(name) is not None else name

    def _columns(self, summary: Summary, view: View, labels: Labels) -> list[Column]:
        heads = self.grid.heads
        differences = distinguishing_hardware([labels[head.runs[0]].run for head in heads])
        columns = []
        names = [head_name(head, labels) for head in heads]
        shorts = shortened(names)
        for index, (head, name, difference) in enumerate(zip(heads, names, differences, strict=True)):
            of_runs, first = head.name is None, labels[head.runs[0]]
            machine = _machine(head.runs, labels) if of_runs else None
            hardware = difference if of_runs and not machine else ""
            repeats = f"{len(head.runs)} repeats" if machine and len(head.runs) > 1 else ""
            runs = tuple(labels[run].run for run in head.runs)
            detail = hardware if of_runs else hardware_behind(name, runs)
            columns.append(
                Column(
                    id=head.id,
                    name=name,
                    short=machine.short if machine else shorts[index],
                    detail=joined([machine.detail if machine else detail, repeats], ", "),
                    processor=hardware_of(first.run)[0] if machine else "",
                    hardware=hardware,
                    colour=first.colour if of_runs else colour(index),
                    runs=runs,
                    geomean=summary.mean.geomeans[index],
                    shared=summary.mean.counts[index],
                    wins=summary.wins[index],
                    losses=summary.losses[index],
                    price=_cost(view.prices, "price", head, labels),
                    watts=_cost(view.watts, "watts", head, labels),
                )
            )
        return columns

    def _run_caveats(self, labels: Labels) -> list[str]:
        own = [labels[run] for run in dict.fromkeys(run for head in self.grid.heads for run in head.runs)]
        caveats = [f"{label.name}: {warning}" for label in own for warning in label.run.warnings]
        if merged := int(np.isfinite(self.grid.repeat_spans).sum()):
            caveats.append(f"Runs are treated as repeats: {counted(merged, 'value')} shown as their mean.")
        sources = {label.run.source for label in own}
        empty = [each for each in labels.values() if not each.run.measurements and each.run.source in sources]
        return caveats + [f"{label.name} has no results." for label in empty]
