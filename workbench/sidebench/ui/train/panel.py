"""The Train tab: the form, the buttons and the board, joined to a session."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sidebench.measure.storage import save_runs
from sidebench.pinn.live_training import Preview, preview
from sidebench.pinn.options import compiling_note
from sidebench.pinn.training import TrainingOrder, losses_csv
from sidebench.pinn.wave_file import EXAMPLE_DENSITY, EXAMPLE_FREQUENCY, example_path
from sidebench.results.errors import SidebenchError
from sidebench.results.files import refuse_overwriting, write_atomically
from sidebench.results.model import Run
from sidebench.results.text import sentence
from sidebench.ui.background import Background
from sidebench.ui.child_process import RedrawPacer
from sidebench.ui.settings import last_folder, remember_folder
from sidebench.ui.train.board import TrainBoard
from sidebench.ui.train.form import TrainForm
from sidebench.ui.train.session import TrainingRecord, TrainingState, TrainSession
from sidebench.ui.widgets import Banner, PlainLabel, arrange, ask_where_to_save, styled
from sidebench_kernels.errors import InputError
from sidebench_kernels.model import load_model

_WEIGHTS = "Weights (*.npz)"
_MEASUREMENTS = "Measurements (*.csv *.tsv *.txt *.dat)"
_FORM_CHARACTERS = 36
_STEPS = 1000


class TrainPanel(QWidget):
    show_requested = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self.form, self.controls = TrainForm(), TrainControls()
        self.board, self.banner = TrainBoard(), Banner()
        self.session = TrainSession(self)
        self.background = Background(self)
        self._pacer = RedrawPacer(self._draw_progress, self)
        self._latest: TrainingRecord | None = None  # the last training that gave weights
        self._shown: TrainingRecord | Preview = Preview(measured=False)  # only this is saved and exported
        self._previews = 0
        self._lay_out()
        self._connect()
        self._show_state()
        self._refresh_preview()

    def start(self) -> None:
        if order := self._checked_order():
            self._previews += 1
            if note := compiling_note([order.settings.backend]):
                self.banner.show_message(note)
            self.session.start(order)

    def shutdown(self) -> None:
        self.background.stop()
        self.session.child.cancel()

    def unsaved_work(self) -> str:
        """What closing would lose, as a sentence, or ""."""
        if self.session.state is not TrainingState.IDLE:
            return "Training is under way."
        return "The trained weights are not saved." if self._latest and not self._latest.weights_saved else ""

    def open_data(self, path: Path) -> None:
        self.form.use_data(path.absolute())
        self._checked_order(preview=True)
        self._refresh_preview()

    def open_example(self) -> None:
        self.form.use_data(example_path())
        self.form.set_values(frequency=EXAMPLE_FREQUENCY, density=EXAMPLE_DENSITY)
        self._refresh_preview()

    def load_weights(self, path: Path) -> None:
        try:
            model = load_model(path)
        except InputError as error:
            self._fail(str(error))
            return
        self.form.start_from(path.absolute(), model)
        self._checked_order(preview=True)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._pacer.request()

    def _lay_out(self) -> None:
        side = QScrollArea(widgetResizable=True)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        side.setWidget(self.form)
        least = self.fontMetrics().averageCharWidth() * _FORM_CHARACTERS
        side.setFixedWidth(max(least, self.form.minimumSizeHint().width() + 12))
        main = arrange(QVBoxLayout(), self.controls, self.banner, self.board, stretch=self.board, spacing=0)
        arrange(QHBoxLayout(self), side, main, stretch=main, spacing=0)

    def _connect(self) -> None:
        controls, form, session = self.controls, self.form, self.session
        for signal, action in [
            (controls.start.clicked, self.start),
            (controls.pause.clicked, session.pause_or_resume),
            (controls.stop.clicked, session.stop),
            (controls.load.clicked, lambda: self._ask_to_open(_WEIGHTS, self.load_weights)),
            (controls.save.clicked, self._save_weights),
            (controls.export_prediction.triggered, self._export_prediction),
            (controls.export_losses.triggered, self._export_losses),
            (controls.clear.clicked, self._clear),
            (controls.back.clicked, self._return_to_latest),
            (form.submitted, self.start),
            (form.changed, self._refresh_preview),
            (form.data_requested, lambda: self._ask_to_open(_MEASUREMENTS, self.open_data)),
            (form.example_requested, self.open_example),
            (session.state_changed, self._show_state),
            (session.progressed, self._pacer.request),
            (session.ended, self._finish),
            (self.board.history.compare_requested, self._compare),
        ]:
            signal.connect(action)

    def _checked_order(self, preview: bool = False) -> TrainingOrder | None:
        self.banner.hide()
        try:
            return self.form.order(preview)
        except InputError as error:
            self._fail(str(error))
            return None

    def _show_state(self) -> None:
        idle = self.session.state is TrainingState.IDLE
        self.form.setEnabled(idle)
        trained, predicted = isinstance(self._shown, TrainingRecord), bool(self._prediction())
        self.controls.show_state(self.session.state, trained, predicted, len(self.session.records) > 1)
        self.controls.offer_return(self._latest if idle and not trained else None)

    def _draw_progress(self) -> None:
        if self.session.state is not TrainingState.IDLE and self.isVisible():
            record = self.session.records[-1]
            self.controls.show_progress(len(record.losses) / record.order.settings.epochs)
            self.board.show_progress(self.session.records, record)

    def _finish(self, failure: str) -> None:
        self._pacer.cancel()
        self.banner.hide()
        records = self.session.records
        if records and records[-1].outcome and records[-1] is not self._latest:
            self._latest = records[-1]
            self._show_record(self._latest)
        else:
            self._refresh_preview(quietly=True)
        if failure:
            self._fail(failure)

    def _show_record(self, record: TrainingRecord) -> None:
        assert record.outcome
        self._previews += 1
        self._shown = record
        self.board.show_records(self.session.records, record.inverse)
        self.board.show_progress(self.session.records, record)
        if text := "\n".join(f"{sentence(warning)}." for warning in record.outcome.warnings):
            self.banner.show_message(text, "error" if record.outcome.diverged else "warning")
        self._show_state()

    def _return_to_latest(self) -> None:
        if self._latest:
            self.form.show_order(self._latest.order)
            self.banner.hide()
            self._show_record(self._latest)

    def _refresh_preview(self, quietly: bool = False) -> None:
        self._previews += 1
        self.board.show_records(self.session.records, self.form.inverse)
        shown, blank = self._shown, Preview(measured=self.form.inverse)
        # A network's results go at once, as they belong to the problem that the form no longer states.
        if isinstance(shown, TrainingRecord) or shown.prediction or shown.measured != blank.measured:
            self._show_preview(self._previews, True, blank)
        self._show_state()
        try:
            order = self.form.order(preview=True)
        except InputError:  # half-typed; Start says what is wrong
            return
        self.background.start(partial(preview, order), partial(self._show_preview, self._previews, quietly))

    def _show_preview(self, number: int, quietly: bool, found: Preview) -> None:
        if number != self._previews:
            return
        self._shown = found
        self.board.show_preview(found.target, found.curves, found.measured)
        self._show_state()
        if found.measured:
            self.form.describe_data(found.description)
        if quietly:
            return
        self.banner.hide()
        if found.failure and found.measured:
            self._fail(found.failure)
        elif found.warnings:
            self.banner.show_message("\n".join(found.warnings), "warning")

    def _clear(self) -> None:
        self.session.records[:] = [record for record in self.session.records if record is self._latest]
        self.board.show_records(self.session.records, self.form.inverse)
        self._show_state()

    def _compare(self, runs: list[Run]) -> None:
        try:
            self.show_requested.emit(save_runs(runs, "training"))
        except SidebenchError as error:
            self._fail(str(error))

    def _prediction(self) -> bytes:
        result = self._shown.outcome if isinstance(self._shown, TrainingRecord) else self._shown
        return result.prediction if result else b""

    def _save_weights(self) -> None:
        if isinstance(record := self._shown, TrainingRecord) and record.outcome:
            record.weights_saved |= self._ask_to_save("weights.npz", "Weights", record.outcome.weights)

    def _export_prediction(self) -> None:
        if content := self._prediction():
            self._ask_to_save("prediction.csv", "CSV", content)

    def _export_losses(self) -> None:
        if isinstance(self._shown, TrainingRecord):
            self._ask_to_save("losses.csv", "CSV", losses_csv(self._shown.losses))

    def _ask_to_open(self, kinds: str, use: Callable[[Path], None]) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open", last_folder(), f"{kinds};;All files (*)")[0]:
            remember_folder(Path(name).parent)
            use(Path(name))

    def _ask_to_save(self, name: str, kind: str, content: bytes) -> bool:
        suggestion = Path(last_folder(), name)
        if not (path := ask_where_to_save(self, "Save", {kind: suggestion.suffix}, suggestion)):
            return False
        try:
            refuse_overwriting(path, filter(None, [self.form.data]))
            write_atomically(path, content)
        except SidebenchError as error:
            self._fail(str(error))
            return False
        return True

    def _fail(self, message: str) -> None:
        self.banner.show_message(message, "error")


class TrainControls(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.start = styled(QPushButton("Start"), "primary")
        self.pause, self.stop = QPushButton("Pause"), QPushButton("Stop")
        self.pause.setMinimumWidth(QPushButton("Resume").sizeHint().width())
        self.load, self.save = QPushButton("Load weights…"), QPushButton("Save weights…")
        self.clear = styled(QPushButton("Clear earlier"), "link")
        self.clear.setToolTip("Remove the earlier trainings' curves and times")
        self.back = styled(QPushButton(), "link")
        self.back.setToolTip("Show that training again, to save its weights or export it")
        self.export = styled(QToolButton(), "field")
        self.export.setText("Export")
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export.setMenu(QMenu(self.export))
        self.export_prediction = self.export.menu().addAction("Prediction as CSV…")
        self.export_losses = self.export.menu().addAction("Loss history as CSV…")
        self.status = PlainLabel(role="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False, maximum=_STEPS)
        self.progress.setFixedHeight(3)
        left = self.start, self.pause, self.stop, self.status
        right = self.back, self.clear, self.load, self.save, self.export
        row = arrange(QHBoxLayout(), *left, *right, stretch=self.status, margins=(0, 10, 12, 7), spacing=6)
        arrange(QVBoxLayout(self), row, self.progress, spacing=0)

    def show_state(self, state: TrainingState, trained: bool, predicted: bool, earlier: bool) -> None:
        idle = state is TrainingState.IDLE
        self.status.setText(state.value)
        self.pause.setText("Resume" if state is TrainingState.PAUSED else "Pause")
        stopping = state is TrainingState.STOPPING
        self.stop.setToolTip("Stop at once, and lose this training's weights" if stopping else "")
        self.clear.setVisible(idle and earlier)
        for control, enabled in [
            (self.start, idle),
            (self.pause, state in (TrainingState.TRAINING, TrainingState.PAUSED)),
            (self.stop, not idle),
            (self.load, idle),
            (self.save, idle and trained),
            (self.export, idle and predicted),
        ]:
            control.setEnabled(enabled)
        self.export_prediction.setEnabled(predicted)
        self.export_losses.setEnabled(trained)
        if idle:
            self.progress.reset()

    def offer_return(self, record: TrainingRecord | None) -> None:
        self.back.setText(f"Back to #{record.number}" if record else "")
        self.back.setVisible(record is not None)

    def show_progress(self, fraction: float) -> None:
        self.progress.setValue(round(fraction * _STEPS))
