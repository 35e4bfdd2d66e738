"""The Race dialog, and the strip that follows a race while its rounds stream into the comparison."""

import os
from itertools import count, pairwise
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QSizePolicy,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.view import View
from sidebench.measure.race import OUTPUT, Race, RacePlan, RaceProgress
from sidebench.results.errors import SidebenchError
from sidebench.results.model import Run
from sidebench.results.text import counted, sentence
from sidebench.ui.background import Background
from sidebench.ui.child_process import RedrawPacer
from sidebench.ui.controller import Controller
from sidebench.ui.widgets import Banner, PlainLabel, arrange, button, captioned, styled, tooltip
from sidebench.workspace.edits import with_name, with_shown
from sidebench.workspace.sources import Arrival, Source
from sidebench.workspace.workspace import Workspace

_TICK_MS = 250
_PROGRESS_STEPS = 1000
_STANDINGS_SHOWN = 3
_WEEK = 7 * 24 * 3600


class RaceDialog(QDialog):
    """Keeps what was typed, for the next race."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Race")
        self.names: list[QLineEdit] = []
        self.commands: list[QLineEdit] = []
        self._rows = QGridLayout()
        self.add_button = button("Add a command", lambda: self._add_command().setFocus(), "link")
        self.folder = QLineEdit(str(Path().absolute()))
        self.measure = QComboBox()
        self.measure.addItems(
            ["Their time and memory", f"The benchmark results that they print, or write to {OUTPUT}"]
        )
        self.prepare = QLineEdit(placeholderText="A command to run before every run, untimed")
        self.shell = QCheckBox("Run them through the shell")
        self.shell.setChecked(True)
        self.threshold = QDoubleSpinBox(suffix="%", decimals=1, maximum=1000, value=RacePlan.threshold)
        self.threshold.setToolTip("The race ends once each row is known to lie within this, or beyond it")
        self.warmup = QSpinBox(maximum=1000, value=RacePlan.warmup)
        self.max_time = _seconds_box("a minute, or ten for benchmark results, but at least ten rounds")
        self.timeout = _seconds_box("as long as the whole race may take, or else an hour")
        self.problem = PlainLabel(role="error", wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start_button = styled(
            self.buttons.addButton("Start", QDialogButtonBox.ButtonRole.AcceptRole), "primary"
        )
        self.buttons.accepted.connect(self._accept_if_sound)
        self.buttons.rejected.connect(self.reject)
        self._lay_out()
        for _ in range(2):
            self._add_command()
        self.commands[0].setFocus()

    def plan(self) -> RacePlan:
        """Raises SidebenchError."""
        given = [
            (name.text().strip(), line.text().strip())
            for name, line in zip(self.names, self.commands, strict=True)
        ]
        folder = Path(os.path.expanduser(self.folder.text()))  # noqa: PTH111 - Path's raises for an unknown user
        if not os.path.isdir(folder):  # noqa: PTH112
            raise SidebenchError(f"there is no folder {folder}")
        plan = RacePlan(
            commands=tuple(line for _, line in given if line),
            names=tuple(name for name, line in given if line),
            prepare=(self.prepare.text().strip(),),
            read=self.measure.currentIndex() == 1,
            shell=self.shell.isChecked(),
            folder=folder,
            warmup=self.warmup.value(),
            max_time=self.max_time.value() or None,
            timeout=self.timeout.value() or None,
            threshold=self.threshold.value(),
        )
        plan.check()
        return plan

    def _accept_if_sound(self) -> None:
        try:
            self.plan()
        except SidebenchError as error:
            self.problem.setText(sentence(str(error)))
            self.problem.show()
        else:
            self.problem.hide()
            self.accept()

    def _add_command(self) -> QLineEdit:
        row = len(self.commands)
        hint = "The baseline, such as ./old input" if not row else "A command to compare with it"
        line, name = QLineEdit(placeholderText=hint), QLineEdit(placeholderText="Name (optional)")
        line.setAccessibleName(f"Command {row + 1}")
        name.setAccessibleName(f"Name of command {row + 1}")
        self._rows.addWidget(line, row, 0)
        self._rows.addWidget(name, row, 1)
        self.commands.append(line)
        self.names.append(name)
        chain = [field for pair in zip(self.commands, self.names, strict=True) for field in pair]
        for earlier, later in pairwise([*chain, self.add_button, self.folder]):
            self.setTabOrder(earlier, later)
        return line

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Run the commands in", self.folder.text()):
            self.folder.setText(folder)

    def _lay_out(self) -> None:
        place = arrange(
            QHBoxLayout(), self.folder, button("Choose…", self._choose_folder), stretch=self.folder
        )
        self.folder.setAccessibleName("Folder")
        form = QFormLayout()
        form.addRow("Folder", place)
        form.addRow("Compare", self.measure)
        form.addRow("Prepare", self.prepare)
        form.addRow("", self.shell)
        limits: dict[str, QWidget] = {
            "Smallest change": self.threshold,
            "Warm-up rounds": self.warmup,
            "Longest race": self.max_time,
            "Longest run": self.timeout,
        }
        self._rows.setColumnStretch(0, 3)
        self._rows.setColumnStretch(1, 1)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(
            PlainLabel("The commands take turns until it is clear which is faster, even on a busy machine.")
        )
        layout.addLayout(self._rows)
        layout.addWidget(self.add_button, alignment=Qt.AlignmentFlag.AlignLeft)
        layout.addLayout(form)
        layout.addLayout(captioned(limits))
        layout.addWidget(self.problem)
        layout.addStretch()
        layout.addWidget(self.buttons)
        self.problem.hide()
        self.start_button.setDefault(True)
        self.setMinimumWidth(620)


def _seconds_box(automatic: str) -> QSpinBox:
    box = QSpinBox(suffix=" s", maximum=_WEEK)
    box.setSpecialValueText("Automatic")
    box.setToolTip(tooltip(f"Automatic: {automatic}"))
    return box


def _view_of_race(workspace: Workspace, runs: list[Run]) -> View:
    """Hides earlier results of its benchmarks: they were not measured in turns with it, and would mislead."""
    view = View() if workspace.view == workspace.state.chosen_view else workspace.view
    ids, names = {run.id for run in runs}, {run.name for run in runs}
    benchmarks = {row.name for run in runs for row in run.measurements}
    for source in workspace.sources:
        for run in source.runs:
            if run.id not in ids and any(row.name in benchmarks for row in run.measurements):
                view = with_shown(view, [run.id], False)
                if run.name in names and run.id not in view.names:  # so that the new one keeps its plain name
                    view = with_name(view, run.id, f"{run.name} ({source.title})")
    return view.with_baseline(runs[0].id)


class RaceStrip(QWidget):
    """Runs the dialog's races, one at a time. It shows progress and Cancel, and afterwards how it ended."""

    started = Signal()

    def __init__(self, controller: Controller, window: QWidget) -> None:
        super().__init__()
        self.race: Race | None = None  # the one under way
        self._controller = controller
        self._progress = RaceProgress("", 0.0, [])
        self._key, self._rounds_shown = "", 0  # of its source in the workspace
        self._numbers = count(1)
        self._background = Background(self)
        self._pacer = RedrawPacer(self._show_rounds, self)
        self._ticks = QTimer(self, interval=_TICK_MS)
        self._ticks.timeout.connect(self._tick)
        self.dialog = RaceDialog(window)
        self.dialog.accepted.connect(self._start)
        self.label, self.bar = PlainLabel(), QProgressBar(textVisible=False, maximum=_PROGRESS_STEPS)
        self.cancel_button, self.outcome = button("Cancel", self.cancel), Banner()
        self._running = QWidget()
        self._lay_out()
        controller.edited.connect(self._cancel_if_closed)

    def ask(self) -> None:
        if self.race:
            self.started.emit()
        else:
            self.dialog.threshold.setValue(self._controller.view.threshold)
            self.dialog.open()

    def cancel(self) -> None:
        """Ends the commands at once. The finished rounds stay."""
        if self.race:
            self.race.kill()

    def shutdown(self) -> None:
        self._background.stop()
        self._ticks.stop()
        self._pacer.cancel()
        self.cancel()

    def _start(self) -> None:
        race = self.race = Race(self.dialog.plan())
        self._progress, self._key, self._rounds_shown = RaceProgress("starting", 0.0, []), "", 0
        self._background.start(lambda: self._run(race), self._show_outcome, always=self._finish)
        self._ticks.start()
        self._tick()
        self.outcome.hide()
        self._running.show()
        self.started.emit()

    def _run(self, race: Race) -> str:
        """Off the GUI thread, which polls: a signal for each run would disturb quick commands."""
        try:
            race.run(lambda progress: setattr(self, "_progress", progress))
        except SidebenchError as error:
            return str(error)
        return ""

    def _tick(self) -> None:
        activity, fraction, standings = self._progress
        self.label.setText("\n".join([sentence(activity), *standings[:_STANDINGS_SHOWN]]))
        self.bar.setValue(round(fraction * _PROGRESS_STEPS))
        if self.race and self.race.rounds > self._rounds_shown:
            self._pacer.request()

    def _show_rounds(self) -> None:
        if not (self.race and self.race.rounds) or self._was_closed():
            return
        self._rounds_shown, runs = self.race.rounds, self.race.runs()
        workspace = self._controller.workspace
        if self._key:
            workspace.replace_runs(self._key, runs)
        else:
            self._key = f"Race {next(self._numbers)}"
            workspace.open([Arrival(Source(self._key, tuple(runs)))])
            view = _view_of_race(workspace, runs).changed(threshold=self.race.plan.threshold)
            workspace.change_view(workspace.done[-1].label, view, continuing=True)
        self._controller.refresh()

    def _was_closed(self) -> bool:
        return bool(self._key) and self._key not in self._controller.workspace.state.opened

    def _cancel_if_closed(self) -> None:
        if self._was_closed():
            self.cancel()

    def _show_outcome(self, failure: str) -> None:
        assert self.race
        again = [("Race again…", self.ask)]
        if failure:
            self.outcome.show_message(sentence(failure), "error", again)
        elif not self._was_closed():
            cancelled = f"Cancelled after {counted(self.race.rounds, 'round')}"
            self.outcome.show_message(f"{self.race.ending or cancelled}.", "info", again)

    def _finish(self) -> None:
        self._ticks.stop()
        self._pacer.cancel()
        self._running.hide()
        self._show_rounds()
        self.race = None

    def _lay_out(self) -> None:
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar.setFixedSize(140, 6)
        parts = self.label, self.bar, self.cancel_button
        arrange(QHBoxLayout(self._running), *parts, stretch=self.label, margins=(12, 6, 10, 6), spacing=10)
        arrange(QVBoxLayout(self), self._running, self.outcome)
        self._running.hide()
