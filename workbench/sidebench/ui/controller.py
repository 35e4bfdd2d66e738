"""Keeps a comparison in step with the workspace, and tells the widgets when either changed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Run
from sidebench.ui.background import Background
from sidebench.workspace.edits import pattern_for, with_shown
from sidebench.workspace.workspace import Workspace

if TYPE_CHECKING:  # they import NumPy, which the first screen does without
    from sidebench.analysis.comparer import Comparer
    from sidebench.analysis.comparison import Comparison, Offer
    from sidebench.analysis.history.model import History
    from sidebench.formats.tables.layout import Choices

_T = TypeVar("_T")
# Up to this many measurements, everything is worked out at once, so nothing flickers.
AT_ONCE_LIMIT = 1500
# Lets the table paint, and a typist go on, before the verdicts take the processor.
JUDGING_DELAY_MS = 120


@dataclass(frozen=True)
class Findings:
    runs: Sequence[Run]
    asked: View
    comparer: "Comparer"
    comparison: "Comparison"  # of another view than was asked, if these runs cannot have its columns
    offers: "list[Offer] | None"  # None until the verdicts are in
    refusal: str
    is_best: bool  # the best view was asked for
    colours: dict[str, int]  # by run


@dataclass(frozen=True)
class HistoryFindings:
    runs: Sequence[Run]
    asked: View
    histories: "list[History]"


class Controller(QObject):
    """Large data is compared off the GUI thread: first the values, then the verdicts.

    A long sequence of runs gets its `histories` in place of a `comparison`, until the user asks for that.
    """

    edited = Signal()  # the workspace changed; the comparison may follow later
    compared = Signal()
    announced = Signal(str)  # a passing remark

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = Workspace()
        self.comparison: Comparison | None = None
        self.histories: list[History] | None = None
        self.is_sequence = False
        self.offers: list[Offer] = []
        self.table_choices: dict[str, Choices] = {}  # how to read plain tables, by header
        self._shown: Findings | None = None
        self._colours: dict[str, int] = {}  # a run keeps its colour while others come and go
        self._wants_history: bool | None = None  # as the user chose
        self._in_history = False
        self._run_ids: list[str] = []  # those that `is_sequence` is about
        self._traced: HistoryFindings | None = None
        self._focus: tuple[View, View] | None = None  # the view of all runs, and that of one step's
        self._workers = [Background(self) for _ in range(4)]
        self._tracing, self._comparing, self._judging, self._delivering = self._workers
        self._judging_timer = QTimer(self, singleShot=True, interval=JUDGING_DELAY_MS)
        self._judging_timer.timeout.connect(self._judge)

    @property
    def view(self) -> View:
        return self.workspace.view

    @property
    def matching(self) -> bool:
        """Whether runs are open that the comparison does not have yet."""
        if self._in_history:
            return self._tracing.running > 0 and self.histories is None
        is_new = self.comparison is None or self._comparer_of(self.workspace.runs) is None
        return self._comparing.running > 0 and is_new

    @property
    def has_results(self) -> bool:
        return self.comparison is not None or self.histories is not None

    @property
    def busy(self) -> bool:
        return any(worker.running for worker in self._workers) or self._judging_timer.isActive()

    @property
    def is_large(self) -> bool:
        return is_large(self.workspace.runs)

    def change_view(self, label: str, view: View, *, continuing: bool = False) -> None:
        if view != self.view:
            self.workspace.change_view(label, view, continuing=continuing)
            self.refresh()

    def change(self, label: str, **fields: object) -> None:
        """Changes these fields of the view."""
        self.change_view(label, self.view.changed(**fields))

    def choose_baseline(self, column: str) -> None:
        self.change_view("Baseline", self.view.with_baseline(column))

    def show_runs(self, ids: Collection[str], shown: bool) -> None:
        self.change_view("Show" if shown else "Hide", with_shown(self.view, ids, shown))

    def close_runs(self, ids: Collection[str]) -> None:
        self.workspace.remove(ids)
        self.refresh()

    def undo(self) -> None:
        self.workspace.undo()
        self._follow_focus()

    def redo(self) -> None:
        self.workspace.redo()
        self._follow_focus()

    def show_history(self, wanted: bool) -> None:
        """Or else the comparison."""
        if wanted and self._focus and self.view.hidden == self._focus[1].hidden:
            self.workspace.change_view("All runs", self._focus[0])
            self.workspace.ask_for_best_view()
        self._wants_history = wanted
        self.refresh()

    def compare_groups(self, before: Sequence[Run], after: Sequence[Run], title: str) -> None:
        """From the history to a comparison of two columns, each of which merges its runs."""
        groups = tuple(tuple(run.id for run in runs) for runs in (before, after))
        kept = {*groups[0], *groups[1]}
        view = _history_view(self.view).changed(
            hidden=tuple(run.id for run in self.workspace.runs if run.id not in kept),
            order=groups[0] + groups[1],
            repeats=tuple(group for group in groups if len(group) > 1),
            names=dict.fromkeys(groups[0], "before") | dict.fromkeys(groups[1], "after"),
            sort="ratio",
            title=title,
        )
        self._focus, self._wants_history = (self.view, view), False
        self.change_view("Before and after", view)

    def clear(self) -> None:
        self.workspace = Workspace()
        self.refresh()

    def stop(self) -> None:
        self._judging_timer.stop()
        for worker in self._workers:
            worker.stop()

    def refresh(self) -> None:
        """Call after changing the workspace."""
        self.edited.emit()
        runs = self.workspace.runs
        view = None if self.workspace.wants_best_view else self._usable_view()
        comparer, colours = self._comparer_of(runs), self._colours
        self._choose_question(runs)
        if not runs:
            self._shown, self.comparison, self.offers, self._colours = None, None, [], {}
            self._traced = self.histories = self._wants_history = self._focus = None
            self.compared.emit()
        elif self._in_history:
            self._trace(runs)
        elif not self.is_large:
            findings = _find(runs, view, comparer, judge=True, colours=colours)
            self._take_best_view(findings)
            self._show(findings)
        elif not self._comparing.running:
            job = partial(_find, runs, view, comparer, judge=False, colours=colours)
            self._comparing.start(job, self._take_values)

    def with_comparison(self, job: "Callable[[Comparison], _T]", done: Callable[[_T], object]) -> None:
        """For what leaves the window: `job` gets what is shown, with all its verdicts.

        With large data it runs off the GUI thread, so it must touch no widget and write nothing.
        """
        if shown := self._shown:
            self.deliver(lambda: job(_completed(shown)), done)

    def deliver(self, job: Callable[[], _T], done: Callable[[_T], object]) -> None:
        if self.is_large:
            self._delivering.start(job, done)
        else:
            done(job())

    def _follow_focus(self) -> None:
        if self._focus and self.view in self._focus:
            self._wants_history = self.view == self._focus[0]
        self.refresh()

    def _choose_question(self, runs: Sequence[Run]) -> None:
        """Only opening something turns to the history unasked, and not if a view was saved with it."""
        if (ids := [run.id for run in runs]) != self._run_ids:
            from sidebench.analysis.history.sequences import is_history

            self._run_ids, self.is_sequence = ids, is_history(runs)
        is_opening = (self.workspace.wants_best_view or not self.has_results) and self.view == View()
        unasked = self.is_sequence and (self._in_history or is_opening)
        self._in_history = bool(runs) and (unasked if self._wants_history is None else self._wants_history)

    def _trace(self, runs: Sequence[Run]) -> None:
        view, traced = _history_view(self.view), self._traced
        if traced and traced.asked == view and _are_unchanged(runs, traced.runs):
            self._show_histories(traced)
        elif not self.is_large:
            self._show_histories(_trace(runs, view))
        elif not self._tracing.running:
            self._tracing.start(lambda: _trace(runs, view), self._take_histories)

    def _take_histories(self, traced: HistoryFindings) -> None:
        self._traced = traced
        if self._in_history and traced.histories and self.histories is None:
            self._show_histories(traced)  # though runs may have arrived since
        self.refresh()

    def _show_histories(self, traced: HistoryFindings) -> None:
        self._traced = traced
        if not traced.histories:
            self.announced.emit("There is no history, as no shown benchmark has a value above zero")
            self.show_history(False)
        elif self.histories is not traced.histories:
            self.histories, self.comparison, self.offers = traced.histories, None, []
            self.compared.emit()

    def _usable_view(self) -> View:
        return self.workspace.shown_view.changed(filter=pattern_for(self.view.filter))

    def _comparer_of(self, runs: Sequence[Run]) -> "Comparer | None":
        return self._shown.comparer if self._shown and _are_unchanged(runs, self._shown.runs) else None

    def _is_current(self, findings: Findings) -> bool:
        return _are_unchanged(self.workspace.runs, findings.runs) and findings.asked == self._usable_view()

    def _take_best_view(self, findings: Findings) -> None:
        ids = [run.id for run in self.workspace.runs]
        if findings.is_best and self.workspace.wants_best_view and ids == [run.id for run in findings.runs]:
            self.workspace.take_best_view(findings.asked)
            self.edited.emit()

    def _take_values(self, findings: Findings) -> None:
        self._take_best_view(findings)
        # Slightly old findings are shown too, or a busy log or a typist would see nothing new.
        still_open = {run.id for run in findings.runs} <= {run.id for run in self.workspace.runs}
        if still_open and self.is_large:
            self._show(findings)
        if self._is_current(findings) and not self.workspace.wants_best_view:
            self._judging_timer.start()
        else:
            self.refresh()

    def _judge(self) -> None:
        if self._judging.running:
            self._judging_timer.start()
        elif (shown := self._shown) and shown.offers is None and self._is_current(shown):
            job = partial(_find, shown.runs, shown.asked, shown.comparer, judge=True)
            self._judging.start(job, self._take_verdicts)

    def _take_verdicts(self, findings: Findings) -> None:
        if self._is_current(findings):
            if self.comparison and self.comparison.judged and findings.offers == self.offers:
                self._shown = replace(findings, comparison=self.comparison)  # nothing to repaint
            else:
                self._show(findings)

    def _show(self, findings: Findings) -> None:
        if self._in_history:
            return
        if findings.refusal and self._is_current(findings):
            self.announced.emit(f"Back to a column per run: {findings.refusal}")
            self.workspace.state = replace(self.workspace.state, view=_by_run(self.view))
        offers = findings.offers
        if offers is None:
            offers = _carried_over(self.offers, self.comparison, findings.comparison.view)
        self._shown, self.comparison, self.offers = findings, findings.comparison, offers
        self.histories, self._colours = None, findings.colours
        self.compared.emit()


def is_large(runs: Sequence[Run]) -> bool:
    return sum(len(run.measurements) for run in runs) > AT_ONCE_LIMIT


def _find(
    runs: Sequence[Run],
    view: View | None,
    comparer: "Comparer | None",
    *,
    judge: bool,
    colours: dict[str, int] | None = None,
) -> Findings:
    """Without a view, it chooses the best."""
    from sidebench.analysis.comparer import Comparer

    comparer, refusal = comparer or Comparer(runs, colours), ""
    asked = view or comparer.best_view()
    try:
        comparison = comparer.compare(asked, judge)
    except ViewError as error:
        comparison, refusal = comparer.compare(_by_run(asked), judge), str(error)
    for section in comparison.sections:
        section.prepare()
    offers = comparer.ways(comparison.view) if judge else None
    colours = {run: place for group in comparer.colours(asked) for run, place in group.items()}
    return Findings(runs, asked, comparer, comparison, offers, refusal, view is None, colours)


def _history_view(view: View) -> View:
    """The parts that a history depends on."""
    return View(hidden=view.hidden, same=view.same, assumptions=view.assumptions)


def _trace(runs: Sequence[Run], view: View) -> HistoryFindings:
    from sidebench.analysis.history.finding import find_histories

    hidden = set(view.hidden)
    return HistoryFindings(runs, view, find_histories([run for run in runs if run.id not in hidden], view))


def _completed(findings: Findings) -> "Comparison":
    comparison = findings.comparison
    return comparison if comparison.judged else findings.comparer.compare(comparison.view)


def _by_run(view: View) -> View:
    return view.changed(columns="", families=())


def _are_unchanged(runs: Sequence[Run], others: Sequence[Run]) -> bool:
    """A reload keeps each list of measurements that did not change, so this compares no values."""
    return len(runs) == len(others) and all(
        a.measurements is b.measurements and a == b for a, b in zip(runs, others, strict=True)
    )


def _carried_over(offers: "list[Offer]", old: "Comparison | None", view: View) -> "list[Offer]":
    """Keeps the offers in place while the user types or sorts, until they are worked out again."""
    looking = {name: getattr(view, name) for name in ("filter", "search", "sort", "descending")}
    if old is None or old.view.changed(**looking) != view:
        return []
    typed = {"filter": view.filter, "search": view.search}
    return [msgspec.structs.replace(offer, view=offer.view.changed(**typed)) for offer in offers]
