"""Keeps a comparison in step with the workspace, and tells the widgets when either changed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from operator import is_
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Run
from sidebench.ui.background import Background
from sidebench.workspace.edits import pattern_for
from sidebench.workspace.workspace import Workspace

if TYPE_CHECKING:  # they import NumPy, which the first screen does without
    from sidebench.analysis.comparer import Comparer
    from sidebench.analysis.comparison import Comparison, Offer

# Up to this many measurements, everything is worked out at once, so nothing flickers.
AT_ONCE_LIMIT = 1500
# Lets the table paint, and a typist go on, before the verdicts take the processor.
JUDGING_DELAY_MS = 120


@dataclass(frozen=True)
class Findings:
    comparison: "Comparison"
    offers: "list[Offer]"


class Controller(QObject):
    edited = Signal()  # the workspace changed; the comparison may follow later
    compared = Signal()
    announced = Signal(str)  # a passing remark

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = Workspace()
        self.comparison: Comparison | None = None
        self.offers: list[Offer] = []
        self._comparer: Comparer | None = None
        self._runs: list[Run] = []  # those of the comparer
        self._matching = Background(self)
        self._judging = Background(self)
        self._judging_timer = QTimer(self, singleShot=True, interval=JUDGING_DELAY_MS)
        self._judging_timer.timeout.connect(self._judge)

    @property
    def view(self) -> View:
        return self.workspace.view

    @property
    def matching(self) -> bool:
        return self._matching.running > 0 and not self._has(self.workspace.runs)

    @property
    def busy(self) -> bool:
        return self.matching or self._judging.running > 0 or self._judging_timer.isActive()

    def change_view(self, label: str, view: View, *, continuing: bool = False) -> None:
        if view != self.view:
            self.workspace.change_view(label, view, continuing=continuing)
            self.refresh()

    def undo(self) -> None:
        self.workspace.undo()
        self.refresh()

    def redo(self) -> None:
        self.workspace.redo()
        self.refresh()

    def clear(self) -> None:
        self.workspace = Workspace()
        self.refresh()

    def stop(self) -> None:
        self._judging_timer.stop()
        self._matching.stop()
        self._judging.stop()

    def refresh(self) -> None:
        """Call after changing the workspace."""
        runs = self.workspace.runs
        if not runs:
            self._runs, self._comparer = [], None
        elif not self._has(runs) and _is_small(runs):
            self._runs, self._comparer = runs, _comparer_for(runs)
        elif not self._has(runs) and not self._matching.running:
            view = self._usable_view()
            self._matching.start(
                lambda: _warm_comparer_for(runs, view), lambda made: self._matched(runs, made)
            )
        self.edited.emit()
        self._compare()

    def complete_comparison(self) -> "Comparison | None":
        """The comparison with all its verdicts, for what leaves the window."""
        if self._comparer and self.comparison and not self.comparison.judged:
            return self._comparer.compare(self.comparison.view)
        return self.comparison

    def _has(self, runs: list[Run]) -> bool:
        return len(runs) == len(self._runs) and all(map(is_, runs, self._runs))

    def _usable_view(self) -> View:
        return self.view.changed(filter=pattern_for(self.view.filter))

    def _matched(self, runs: list[Run], comparer: "Comparer") -> None:
        if {run.id for run in runs} <= {run.id for run in self.workspace.runs}:
            self._runs, self._comparer = runs, comparer
        self.refresh()  # they may have changed again

    def _compare(self) -> None:
        try:
            self._compare_as_asked()
        except ViewError as error:  # columns that these runs cannot have
            self.announced.emit(f"Back to a column per run: {error}")
            self.workspace.state = replace(
                self.workspace.state, view=self.view.changed(columns="", families=())
            )
            self._compare_as_asked()

    def _compare_as_asked(self) -> None:
        if self._comparer is None:
            self._show(None, [])
        elif _is_small(self._runs):
            findings = _findings(self._comparer, self._usable_view())
            self._show(findings.comparison, findings.offers)
        else:
            self._judging_timer.start()
            comparison = self._comparer.compare(self._usable_view(), judge=False)
            self._show(comparison, _carried_over(self.offers, self.comparison, comparison.view))

    def _judge(self) -> None:
        comparer, view = self._comparer, self._usable_view()
        if self._judging.running:
            self._judging_timer.start()
        elif comparer:
            self._judging.start(
                lambda: _findings(comparer, view), lambda found: self._judged(comparer, found)
            )

    def _judged(self, comparer: "Comparer", findings: Findings) -> None:
        if comparer is not self._comparer or findings.comparison.view != self._usable_view():
            return
        if not (self.comparison and self.comparison.judged and findings.offers == self.offers):
            self._show(findings.comparison, findings.offers)

    def _show(self, comparison: "Comparison | None", offers: "list[Offer]") -> None:
        self.comparison, self.offers = comparison, offers
        self.compared.emit()


def _carried_over(offers: "list[Offer]", old: "Comparison | None", view: View) -> "list[Offer]":
    """Keeps the offers in place while the user types or sorts, until they are worked out again."""
    looking = {"filter": view.filter, "sort": view.sort, "descending": view.descending}
    if old is None or old.view.changed(**looking) != view:
        return []
    return [msgspec.structs.replace(offer, view=offer.view.changed(filter=view.filter)) for offer in offers]


def _is_small(runs: list[Run]) -> bool:
    return sum(len(run.measurements) for run in runs) <= AT_ONCE_LIMIT


def _comparer_for(runs: list[Run]) -> "Comparer":
    from sidebench.analysis.comparer import Comparer

    return Comparer(runs)


def _warm_comparer_for(runs: list[Run], view: View) -> "Comparer":
    comparer = _comparer_for(runs)
    with suppress(ViewError):
        comparer.compare(view, judge=False)
    return comparer


def _findings(comparer: "Comparer", view: View) -> Findings:
    return Findings(comparer.compare(view), comparer.offers(view))
