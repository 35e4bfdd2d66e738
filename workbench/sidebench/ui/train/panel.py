"""The Train tab: the form, the controls and the board, joined to a session."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from sidebench.results.errors import SidebenchError
from sidebench.results.files import refuse_overwriting, write_atomically
from sidebench.results.model import Run
from sidebench.timing.plan import compiling_note
from sidebench.timing.storage import save_runs
from sidebench.training.example import EXAMPLE_DENSITY, EXAMPLE_FREQUENCY, example_path
from sidebench.training.exports import losses_csv
from sidebench.training.order import Order
from sidebench.training.preview import Preview, preview
from sidebench.ui.background import Background
from sidebench.ui.kernels.pickers import sentence
from sidebench.ui.train.board import Board
from sidebench.ui.train.controls import Controls
from sidebench.ui.train.form import TrainForm
from sidebench.ui.train.pacer import Pacer
from sidebench.ui.train.record import Record
from sidebench.ui.train.session import State, TrainSession
from sidebench.ui.widgets import Banner
from sidebench_kernels.errors import InputError
from sidebench_kernels.model import load_model

_WEIGHTS, _CSV = "Weights (*.npz)", "CSV (*.csv)"
_MEASUREMENTS = "Measurements (*.csv *.tsv *.txt *.dat)"
_FORM_CHARACTERS = 36


class TrainPanel(QWidget):
    show_requested = Signal(Path)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.form, self.controls, self.board, self.banner = TrainForm(), Controls(), Board(), Banner()
        self.session = TrainSession(self)
        self.background = Background(self)
        self._pacer = Pacer(self._draw_progress, self)
        self._trained: Record | None = None  # whose results are saved and exported
        self._preview: Preview | None = None
        self._previews = 0
        self._folder = ""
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
        side.setFixedWidth(
            max(
                self.form.minimumSizeHint().width() + 12,
                self.fontMetrics().averageCharWidth() * _FORM_CHARACTERS,
            )
        )
        main, whole = QVBoxLayout(), QHBoxLayout(self)
        for part, stretch in [(self.controls, 0), (self.banner, 0), (self.board, 1)]:
            main.addWidget(part, stretch)
        whole.addWidget(side)
        whole.addLayout(main, 1)
        for layout in (main, whole):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)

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

    def _checked_order(self, preview: bool = False) -> Order | None:
        self.banner.hide()
        try:
            return self.form.order(preview)
        except InputError as error:
            self._fail(str(error))
            return None

    def _show_state(self) -> None:
        self.form.setEnabled(self.session.state is State.IDLE)
        trained, previewed = self._trained is not None, bool(self._preview and self._preview.prediction)
        self.controls.show_state(self.session.state, trained, previewed, len(self.session.records) > 1)

    def _draw_progress(self) -> None:
        if self.session.state is not State.IDLE and self.isVisible():
            record = self.session.records[-1]
            self.controls.show_progress(len(record.losses) / record.order.settings.epochs)
            self.board.show_progress(self.session.records)

    def _finish(self, failure: str) -> None:
        self._pacer.cancel()
        self.banner.hide()
        records = self.session.records
        self.board.show_records(records, self.form.inverse)
        if records and records[-1].outcome and records[-1] is not self._trained:
            self._trained, self._preview, outcome = records[-1], None, records[-1].outcome
            self.board.show_progress(records)
            if text := "\n".join(f"{sentence(warning)}." for warning in outcome.warnings):
                self.banner.show_message(text, "error" if outcome.diverged else "warning")
        else:
            self._refresh_preview(quietly=True)
        if failure:
            self._fail(failure)
        self._show_state()

    def _refresh_preview(self, quietly: bool = False) -> None:
        self._previews += 1
        self.board.show_records(self.session.records, self.form.inverse)
        try:
            order = self.form.order(preview=True)
        except InputError:  # half-typed; Start says what is wrong
            if self._preview is None or self._preview.measured != self.form.inverse:
                self._show_preview(self._previews, True, Preview(measured=self.form.inverse))
            return
        self.background.start(partial(preview, order), partial(self._show_preview, self._previews, quietly))

    def _show_preview(self, number: int, quietly: bool, found: Preview) -> None:
        if number != self._previews:
            return
        self._preview = found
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
        self.session.records[:] = [record for record in self.session.records if record is self._trained]
        self.board.show_records(self.session.records, self.form.inverse)
        self._show_state()

    def _compare(self, runs: list[Run]) -> None:
        try:
            self.show_requested.emit(save_runs(runs, "training"))
        except SidebenchError as error:
            self._fail(str(error))

    def _save_weights(self) -> None:
        if self._trained and self._trained.outcome:
            self._ask_to_save("weights.npz", _WEIGHTS, self._trained.outcome.weights)

    def _export_prediction(self) -> None:
        if self._preview and self._preview.prediction:
            self._ask_to_save("prediction.csv", _CSV, self._preview.prediction)
        elif self._trained and self._trained.outcome:
            self._ask_to_save("prediction.csv", _CSV, self._trained.outcome.prediction)

    def _export_losses(self) -> None:
        if self._trained:
            self._ask_to_save("losses.csv", _CSV, losses_csv(self._trained.losses))

    def _ask_to_open(self, kinds: str, use: Callable[[Path], None]) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open", self._folder, f"{kinds};;All files (*)")[0]:
            self._folder = str(Path(name).parent)
            use(Path(name))

    def _ask_to_save(self, suggestion: str, kind: str, content: bytes) -> None:
        name = QFileDialog.getSaveFileName(self, "Save", str(Path(self._folder, suggestion)), kind)[0]
        if not name:
            return
        path = Path(name)
        self._folder = str(path.parent)
        try:
            refuse_overwriting(path, filter(None, [self.form.data]))
            write_atomically(path, content)
        except SidebenchError as error:
            self._fail(str(error))

    def _fail(self, message: str) -> None:
        self.banner.show_message(message, "error")
