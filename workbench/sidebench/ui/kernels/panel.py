"""The Kernels tab: times the kernels in child processes, shows it live, and saves the runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QElapsedTimer, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QVBoxLayout, QWidget

from sidebench.measure.machine import processor_name
from sidebench.pinn.conclusion import moment_of, so_far
from sidebench.pinn.contest import Contest, Tally
from sidebench.pinn.options import compiling_note
from sidebench.pinn.plan import Contestant, Plan
from sidebench.pinn.score import score_of, was_busy
from sidebench.pinn.worker import Event
from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError, WriteError
from sidebench.results.model import Run
from sidebench.results.text import SEPARATOR, joined, sentence
from sidebench.ui.child_process import ChildProcess, RedrawPacer
from sidebench.ui.kernels.launcher import Launcher
from sidebench.ui.kernels.results import EarlierTimings, Timing, TimingResults
from sidebench.ui.settings import last_folder
from sidebench.ui.widgets import (
    Banner,
    Choice,
    Level,
    PlainLabel,
    arrange,
    ask_where_to_save,
    button,
    tooltip,
)
from sidebench_kernels.backends import BACKENDS, install_command, why_untimeable
from sidebench_kernels.errors import BackendError, InputError

_REFRESH_MS = 400
_SIDE_CHARACTERS = 36
_PROGRESS_STEPS = 1000
_MOST_MESSAGES = 5


class KernelsPanel(QWidget):
    run_saved = Signal(Path)
    show_requested = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self._tally = Tally(Plan())
        self._shown: Timing | None = None  # None while the view follows the tally
        self._pacer = RedrawPacer(self._draw_progress, self)
        self._clock = QElapsedTimer()
        self._refresher = QTimer(self, interval=_REFRESH_MS)
        self._refresher.timeout.connect(self._refresh)
        self.process = ChildProcess(self)
        self.process.message.connect(self._record)
        self.process.ended.connect(self._finish)
        self.launcher, self.history = Launcher(), EarlierTimings()
        self.banner, self.view = Banner(), TimingResults()
        self.launcher.requested.connect(self._start)
        self.launcher.lacking.connect(self._explain_missing)
        self.history.chosen.connect(self._show)
        self._history_title = PlainLabel("Your runs", "heading")
        self.cancel_button = button("Cancel", self.process.cancel)
        self.compare_button = button("Show in Compare", lambda: self._with_shown(self._compare))
        self.save_button = button("Save as…", lambda: self._with_shown(self._save_as))
        self.status = PlainLabel(processor_name(), "muted")
        self.progress = QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False)
        self._lay_out()
        self._show_controls()
        self.history.setCurrentRow(0)

    def start(self) -> None:
        """Times this machine, as the main button does."""
        self.launcher.request_score()

    def _start(self, plan: Plan) -> None:
        if self.process.running:
            return
        try:
            contest = Contest(plan)
        except (SidebenchError, InputError, BackendError) as error:
            self.banner.show_message(sentence(str(error)), "error")
            return
        self._tally, self._shown = Tally(plan), None
        self.banner.show_message(note := compiling_note(plan.backends))
        self.banner.setVisible(bool(note))
        self.history.clearSelection()
        self._draw_progress()
        self.process.follow(contest)
        self._clock.start()
        self._refresher.start()
        self._refresh()
        self._show_controls()
        self.cancel_button.setFocus()

    def shutdown(self) -> None:
        """Ends a timing that is under way, and saves what it has measured."""
        self.blockSignals(True)  # a closing window has no use for another run
        self.process.cancel()

    def unsaved_work(self) -> str:
        """What closing would lose, as a sentence, or ""."""
        unsaved = any(timing.path is None for timing in self.history.timings)
        return "A timing could not be saved, and is only in this window." if unsaved else ""

    def _record(self, message: tuple[Contestant, Event]) -> None:
        self._tally.add(*message)
        self._pacer.request()

    def _draw_progress(self) -> None:
        runs = self._tally.runs()
        self.view.show_progress(runs, so_far(runs) or ("Timing…" if runs else "Compiling and checking…"))

    def _refresh(self) -> None:
        self.progress.setValue(round(self._tally.progress * _PROGRESS_STEPS))
        self.status.setText(f"{self._clock.elapsed() // 1000} s{SEPARATOR}{self._tally.activity}")

    def _finish(self, failure: str) -> None:
        self._refresher.stop()
        self._pacer.cancel()
        timing = Timing(self._tally.runs())
        if self._tally.has_results:
            timing.save()
            self.history.add(timing)
            self.history.setCurrentRow(0)
        else:
            self.status.setText("Nothing was timed")
            self.view.invite()
        self._show_controls()
        self.launcher.run_button.setFocus()
        errors = [*self._tally.failures(), *filter(None, [sentence(failure)])]
        self._warn(timing, errors, self._tally.omissions())
        if timing.path:
            self.run_saved.emit(timing.path)

    def _show(self, timing: Timing) -> None:
        self._shown, first = timing, timing.runs[0]
        self.view.show_conclusion(timing.runs, self.history.runs_before(timing))
        facts = [moment_of(first), first.system.get("Processor"), first.system.get("Network")]
        self.status.setText(joined(facts))
        self.status.setToolTip(tooltip("\n".join(f"{name}: {value}" for name, value in first.system.items())))
        self._warn(timing, [], [])
        self._show_controls()

    def _explain_missing(self, backends: list[str]) -> None:
        copy = QGuiApplication.clipboard().setText
        choices: list[Choice] = [
            (f"Copy for {BACKENDS[name].title}", partial(copy, command))
            for name in backends
            if (command := install_command(name))
        ]
        reasons = (sentence(why_untimeable(name) or "") for name in backends)
        self.banner.show_message(joined(reasons, "\n"), "info", choices)

    def _warn(self, timing: Timing, errors: list[str], omissions: list[str]) -> None:
        choices: list[Choice] = []
        if timing.trouble:
            place = f"in the temporary file {timing.path}" if timing.path else "only in this window"
            errors = [f"{sentence(timing.trouble)}. The results are {place}.", *errors]
            choices = [("Save as…", lambda: self._save_as(timing))]
        lines = errors + omissions + [f"{run.name}: {each}" for run in timing.runs for each in _doubts(run)]
        level: Level = "error" if errors else "warning"
        if len(lines) > _MOST_MESSAGES:
            lines[_MOST_MESSAGES - 1 :] = [f"and {len(lines) - _MOST_MESSAGES + 1} more, which Compare shows"]
        self.banner.show_message("\n".join(lines), level, choices)
        self.banner.setVisible(bool(lines))

    def _with_shown(self, action: Callable[[Timing], None]) -> None:
        if self._shown:
            action(self._shown)

    def _compare(self, timing: Timing) -> None:
        if not (timing.path and timing.path.exists()):
            timing.path, timing.trouble = None, ""
            timing.save()
        if timing.path:
            self.show_requested.emit(timing.path)
        else:
            self._warn(timing, [], [])

    def _save_as(self, timing: Timing) -> None:
        suggestion = Path(last_folder(), f"timing{SUFFIX}")
        if not (path := ask_where_to_save(self, "Save the timing", {"sidebench": SUFFIX}, suggestion)):
            return
        try:
            timing.save_as(path)
        except WriteError as error:
            again = [("Save as…", lambda: self._save_as(timing))]
            self.banner.show_message(sentence(str(error)), "error", again)
        else:
            self.banner.show_message(f"Saved as {path}")

    def _show_controls(self) -> None:
        running = self.process.running
        for widget in (self.launcher, self.history):
            widget.setEnabled(not running)
        self._history_title.setVisible(bool(self.history.timings))
        for each in (self.cancel_button, self.progress):
            each.setHidden(not running)
        for each in (self.compare_button, self.save_button):
            each.setHidden(self._shown is None)

    def _lay_out(self) -> None:
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress.setFixedSize(140, 6)
        side = QWidget()
        least = self.fontMetrics().averageCharWidth() * _SIDE_CHARACTERS
        side.setFixedWidth(max(least, self.launcher.minimumSizeHint().width() + 24))
        left = self.launcher, self._history_title, self.history
        arrange(QVBoxLayout(side), *left, stretch=self.history, margins=(12, 10, 12, 10)).insertSpacing(1, 8)
        controls = self.progress, self.status, self.cancel_button, self.save_button, self.compare_button
        bar = arrange(QHBoxLayout(), *controls, stretch=self.status, margins=(4, 6, 10, 6), spacing=8)
        bar.addStrut(self.save_button.sizeHint().height())
        right = arrange(QVBoxLayout(), bar, self.banner, self.view, stretch=self.view)
        arrange(QHBoxLayout(self), side, right, stretch=right, spacing=0)


def _doubts(run: Run) -> list[str]:
    """Where a busy machine cost the run its score, the conclusion says so already."""
    return [each for each in run.warnings if each != was_busy(run) or not score_of(run)]
