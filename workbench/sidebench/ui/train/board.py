"""What the Train tab shows: the large figures, the charts, and the table of times to accuracy."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QSizePolicy,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from sidebench.pinn.live_training import Curves, Trace
from sidebench.pinn.training import TARGET, format_error, format_modulus, why_untimed
from sidebench.present.charts.catalogue import scaled
from sidebench.present.charts.figure import Figure
from sidebench.results.model import Run
from sidebench.results.units import format_value
from sidebench.ui.charts.plot import Plot
from sidebench.ui.train.charts import loss_figure, modulus_figure, residual_figure, wave_figure
from sidebench.ui.train.session import TrainingRecord
from sidebench.ui.widgets import PlainLabel, add_choice, arrange, button, styled, tooltip
from sidebench_kernels.diagnosis import SIGN_CONVENTION

_WAVE_HINTS = {  # by whether the problem is the inverse one
    False: "The wave appears here once its values are physical.",
    True: "Open a CSV file of measurements, or try the synthetic example.",
}
_PURPOSES = {
    False: "Start trains a network on this wave, from its points and from the wave equation.",
    True: "Start recovers the material's stiffness, by training a network on measured displacements.",
}
_BLANK = "–"
_STRETCHES = {False: (5, 5, 5, 4, 4), True: (9, 3, 5, 3, 4)}  # by whether the problem is the inverse one
_HEADS = ["Training", "Error", f"Time to {TARGET}"]
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class HintedPlot(Plot):
    """Shows a hint in place of empty axes."""

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.hint = PlainLabel(hint, "muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        QGridLayout(self.viewport()).addWidget(self.hint)
        self._given, self._scale = Figure([]), ""
        self.menu_opening.connect(self._offer_log)

    def present(self, figure: Figure) -> None:
        empty = not any(pane.series for pane in figure.panes)
        self.hint.setVisible(empty)
        self._given = figure
        panes = [scaled(pane, "", self._scale) for pane in figure.panes]
        self.show_figure(Figure([]) if empty else dataclasses.replace(figure, panes=panes))

    def _offer_log(self, menu: QMenu) -> None:
        """Not for a wave, half of which a log scale would lose."""
        pane = self.figure.panes[0]
        if not any((series.values < 0).any() for series in pane.series) or pane.value.log:
            other = "linear" if pane.value.log else "log"
            add_choice(menu, "&Log scale", pane.value.log, lambda: self._rescale(other))

    def _rescale(self, scale: str) -> None:
        self._scale = scale
        self.present(self._given)


class TrainBoard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "page").setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.readout, self.history = Readout(), AccuracyTable()
        self.wave = HintedPlot(_WAVE_HINTS[False])
        self.residual = HintedPlot("The residual along x appears here.")
        self.loss = HintedPlot("Press Start to see the losses fall.")
        self.modulus = HintedPlot("G′ and G″ appear here as they converge.")
        self.caption = PlainLabel(wrap=True)
        self.caption.setContentsMargins(10, 0, 14, 6)
        self._corner = QStackedWidget()
        self._corner.addWidget(self.history)
        self._corner.addWidget(self.modulus)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.readout, 0, 0, 1, 2)
        layout.addWidget(self.caption, 1, 0, 1, 2)
        charts: list[QWidget] = [self.wave, self.loss, self.residual, self._corner]
        for index, chart in enumerate(charts):
            layout.addWidget(chart, 2 + index // 2, index % 2)
        for row, column, stretch in [(2, 0, 6), (3, 1, 5)]:
            layout.setRowStretch(row, stretch)
            layout.setColumnStretch(column, stretch)

    def show_records(self, records: Sequence[TrainingRecord], inverse: bool) -> None:
        """The parts that outlast a training."""
        self.readout.arrange_for(inverse)
        self.wave.hint.setText(_WAVE_HINTS[inverse])
        self._corner.setCurrentIndex(inverse)
        self.history.show_records(records)
        self.loss.present(loss_figure(records, inverse))

    def show_preview(self, target: Trace | None, curves: Curves | None, inverse: bool) -> None:
        """The wave that is to be learnt, and what loaded weights make of it."""
        self.readout.show_record(None, inverse)
        self.caption.setText(_PURPOSES[inverse])
        self.modulus.present(modulus_figure(None))
        self._show_curves(target, curves, inverse)

    def show_progress(self, records: Sequence[TrainingRecord], record: TrainingRecord) -> None:
        self.readout.show_record(record, record.inverse)
        self.caption.setText(_result(record) or _PURPOSES[record.inverse])
        if record.frame:
            self._show_curves(record.frame.curves.target, record.frame.curves, record.inverse)
            self.loss.present(loss_figure(records, record.inverse))
        if record.inverse:
            self.modulus.present(modulus_figure(record))

    def _show_curves(self, target: Trace | None, curves: Curves | None, inverse: bool) -> None:
        self.wave.present(wave_figure(target, curves.prediction if curves else None, inverse))
        self.residual.present(residual_figure(curves, inverse))


class Readout(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures: dict[str, str] = {}
        self._cells = [(PlainLabel(role="muted"), PlainLabel(role="heading")) for _ in _STRETCHES[False]]
        layout = self._layout = QGridLayout(self)
        layout.setContentsMargins(10, 8, 14, 8)
        layout.setVerticalSpacing(0)
        for column, (title, value) in enumerate(self._cells):
            font = value.font()
            font.setPointSizeF(font.pointSizeF() * 1.45)
            value.setFont(font)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            for row, label in enumerate((title, value)):
                # Or else every change of text would lay out, and repaint, all the charts.
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                layout.addWidget(label, row, column)

    def show_record(self, record: TrainingRecord | None, inverse: bool) -> None:
        self.figures = (_modulus(record) if inverse else _accuracy(record)) | _pace(record)
        for (title, value), (name, text) in zip(self._cells, self.figures.items(), strict=True):
            title.setText(name)
            value.setText(text)

    def arrange_for(self, inverse: bool) -> None:
        for column, stretch in enumerate(_STRETCHES[inverse]):
            self._layout.setColumnStretch(column, stretch)


def _result(record: TrainingRecord) -> str:
    """In a sentence; "" while training goes on."""
    if not (record.outcome and record.frame) or record.outcome.diverged:
        return ""
    if not record.inverse:
        error = 100 * record.outcome.relative_error
        return f"The network is {error:.{'2g' if error < 10 else '0f'}}% off the true wave."
    storage, loss = (part / 1000 for part in record.frame.moduli[-1][1:])
    found = f"The stiffness G′ comes out at {storage:.3g} kPa, and the damping G″ at {loss:.3g} kPa"
    return f"{found} ({SIGN_CONVENTION})."


def _time_to_accuracy(record: TrainingRecord) -> str:
    if why_untimed(record.order):
        return "not timed"
    if record.frame and record.frame.seconds_to_accuracy is not None:
        return format_value(record.frame.seconds_to_accuracy, "s")
    return "not reached" if record.outcome else _BLANK


def _relative_error(record: TrainingRecord | None) -> float | None:
    if record and record.outcome:
        return record.outcome.relative_error
    return record.frame.curves.relative_error if record and record.frame else None


def _accuracy(record: TrainingRecord | None) -> dict[str, str]:
    error = _relative_error(record)
    return {
        "Relative L2 error": _BLANK if error is None else format_error(error),
        f"Time to {TARGET}": _time_to_accuracy(record) if record else _BLANK,
    }


def _modulus(record: TrainingRecord | None) -> dict[str, str]:
    error = _relative_error(record)
    if not record or not record.frame or error is None:
        return {"Shear modulus": _BLANK, "Misfit": _BLANK}
    modulus = complex(*record.frame.moduli[-1][1:])
    title = f"Shear modulus at {record.order.frequency:g} Hz"
    if record.outcome and record.outcome.modulus_error is not None:
        title += f", ±{record.outcome.modulus_error / abs(modulus):.2%}"
    return {title: format_modulus(modulus), "Misfit": f"{error:.1%}"}


def _pace(record: TrainingRecord | None) -> dict[str, str]:
    if not record or not record.frame or not record.frame.epoch:
        return dict.fromkeys(("Epoch", "Epochs/s", "Time left"), _BLANK)
    frame, epochs = record.frame, record.order.settings.epochs
    rate = frame.epoch / frame.seconds
    pace = {f"Epoch, of {epochs:,}": f"{frame.epoch:,}", "Epochs/s": f"{rate:,.{0 if rate >= 10 else 2}f}"}
    if record.outcome:
        return pace | {"Time taken": _duration(frame.seconds)}
    return pace | {"Time left": _duration((epochs - frame.epoch) / rate)}


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds >= 1 else 2}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


class AccuracyTable(QWidget):
    compare_requested = Signal(list)  # of runs

    def __init__(self) -> None:
        super().__init__()
        self._runs: list[Run] = []
        self.compare_button = button(
            "Compare times", lambda: self.compare_requested.emit(self._runs), "offer"
        )
        self.compare_button.setToolTip("Save these times as runs, and open them in the Compare tab")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Trainings")
        self.table.setIconSize(QSize(10, 10))
        self.table.setHeaderLabels(_HEADS)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        _align(self.table.headerItem())
        title = PlainLabel("Time to accuracy", "heading")
        top = arrange(QHBoxLayout(), title, self.compare_button, stretch=title)
        arrange(QVBoxLayout(self), top, self.table, margins=(10, 4, 12, 8))

    def show_records(self, records: Sequence[TrainingRecord]) -> None:
        self.table.clear()
        self._runs = []
        for record in records:
            if record.inverse or not (outcome := record.outcome):
                continue
            error = format_error(outcome.relative_error)
            item = QTreeWidgetItem([record.name, error, _time_to_accuracy(record)])
            _align(item)
            item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(record.colour))
            self.table.insertTopLevelItem(0, item)
            if outcome.run:
                item.setToolTip(0, tooltip(outcome.run.measurements[0].workload))
                self._runs.append(replace(outcome.run, name=f"#{record.number} {outcome.run.name}"))
        self.compare_button.setEnabled(bool(self._runs))


def _align(item: QTreeWidgetItem) -> None:
    for column in range(1, len(_HEADS)):
        item.setTextAlignment(column, _RIGHT)
