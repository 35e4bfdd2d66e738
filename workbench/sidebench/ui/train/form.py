"""The choices of a training run."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from sidebench.pinn.options import parse_count
from sidebench.pinn.training import TrainingOrder, material_of
from sidebench.pinn.wave_file import X_UNITS
from sidebench.ui.kernels.form import BackendPicker, DevicePicker, ShapePicker
from sidebench.ui.widgets import PlainLabel, arrange, button, captioned, tooltip
from sidebench_kernels.errors import InputError
from sidebench_kernels.goal import POINTS
from sidebench_kernels.model import Model, Problem
from sidebench_kernels.training import SCHEDULES, Settings

_FIELDS = {  # name → label, first value
    "storage_modulus": ("Storage G′ (Pa)", TrainingOrder.storage_modulus),
    "loss_modulus": ("Loss G″ (Pa)", TrainingOrder.loss_modulus),
    "frequency": ("Frequency (Hz)", TrainingOrder.frequency),
    "density": ("Density (kg/m³)", TrainingOrder.density),
    "length": ("Length (m)", TrainingOrder.length),
    "points": ("Points", POINTS),
    "epochs": ("Epochs", Settings.epochs),
    "learning_rate": ("Learning rate", Settings.learning_rate),
    "seed": ("Seed", Settings.seed),
}


class TrainForm(QWidget):
    changed = Signal()  # what is to be learnt is another wave
    submitted = Signal()
    data_requested = Signal()
    example_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.data: Path | None = None
        self.weights: Path | None = None
        self.fields = {name: self._field(value) for name, (_, value) in _FIELDS.items()}
        for name in material_of(Problem()):
            self.fields[name].textEdited.connect(self.changed)
        self.known_button, self.measured_button = QPushButton("Known wave"), QPushButton("Measured")
        self.open_button = button("Open CSV…", self.data_requested.emit)
        self.example_button = button("Example", self.example_requested.emit, "link")
        self.example_button.setToolTip(
            "Synthetic data of G = 3.2 + 0.64i kPa, with a reflection and 1% noise"
        )
        self.forget_button = button("Forget", lambda: self.start_from(None), "link")
        self.x_unit, self.schedule = QComboBox(), QComboBox()
        self.x_unit.addItem("as in the file, or m", None)
        for unit in X_UNITS:
            self.x_unit.addItem(unit, unit)
        self.x_unit.activated.connect(self.changed)
        self.schedule.addItems(SCHEDULES)
        self.shape, self.backend, self.device = ShapePicker(), BackendPicker(), DevicePicker()
        self._data_label = PlainLabel("Columns: x, real, imaginary", "muted", wrap=True)
        self._weights_label = PlainLabel(role="muted", wrap=True)
        for label in (self._data_label, self._weights_label):
            label.setMinimumWidth(1)  # a long file name must not widen the form
        self._lay_out()
        self.start_from(None)
        self._show_mode()

    @property
    def inverse(self) -> bool:
        return self.measured_button.isChecked()

    def use_data(self, path: Path) -> None:
        self.data = path
        self.x_unit.setCurrentIndex(0)
        self.describe_data("")
        self._data_label.setToolTip(tooltip(str(path)))
        self.measured_button.setChecked(True)
        self._show_mode()
        # G goes with the square of the frequency, and no fit can tell that a default was left in place.
        if not (frequency := self.fields["frequency"]).isModified():
            frequency.clear()
            frequency.setFocus()

    def describe_data(self, description: str) -> None:
        if self.data:
            self._data_label.setText(f"{self.data.name}\n{description}")

    def start_from(self, path: Path | None, model: Model | None = None) -> None:
        self.weights = path
        self._weights_label.setText(f"Starts from {path.name}" if path else "")
        self._weights_row.setVisible(path is not None)
        self.shape.setEnabled(path is None)
        if model:
            self.shape.set_shape(model.weights.shape)
        if model and not self.inverse:
            self.set_values(**material_of(model))
        self.changed.emit()

    def show_order(self, order: TrainingOrder) -> None:
        """States the problem of an earlier training again."""
        with QSignalBlocker(self):
            if order.data:
                self.use_data(Path(order.data))
                self.x_unit.setCurrentIndex(max(self.x_unit.findData(order.x_unit), 0))
            else:
                self.known_button.setChecked(True)
                self._show_mode()
                self.set_values(points=order.points or POINTS)
            self.start_from(Path(order.weights) if order.weights else None)
            self.shape.set_shape(order.settings.shape)
            self.set_values(**{name: getattr(order, name) for name in material_of(Problem())})

    def set_values(self, **values: float) -> None:
        for name, value in values.items():
            self.fields[name].setText(f"{value:.10g}")

    def order(self, preview: bool = False) -> TrainingOrder:
        """Raises InputError, naming the field. A preview of measurements needs no frequency."""
        settings = Settings(
            epochs=self._count("epochs"),
            schedule=self.schedule.currentText(),
            learning_rate=self._number("learning_rate"),
            shape=self.shape.shape(),
            seed=self._count("seed", least=0),
            backend=self.backend.backend(),
            device=self.device.device(),
        )
        waiting = preview and self.inverse and not self.fields["frequency"].text()
        frequency = TrainingOrder.frequency if waiting else self._number("frequency")
        density = self._number("density")
        weights = str(self.weights) if self.weights else None
        order = TrainingOrder(settings=settings, frequency=frequency, density=density, weights=weights)
        if not self.inverse:
            return replace(
                order,
                storage_modulus=self._number("storage_modulus"),
                loss_modulus=self._number("loss_modulus"),
                length=self._number("length"),
                points=self._count("points"),
            )
        if self.data is None:
            raise InputError("open a CSV file of x, real and imaginary displacement first")
        return replace(order, data=str(self.data), x_unit=self.x_unit.currentData())

    def _number(self, name: str) -> float:
        text = self.fields[name].text().strip()
        if not text:
            raise InputError(f"{_FIELDS[name][0]}: enter a number")
        try:
            return float(text.replace("−", "-"))
        except ValueError:
            raise InputError(f"{_FIELDS[name][0]}: {text!r} is not a number like 2500 or 0.1") from None

    def _count(self, name: str, least: int = 1) -> int:
        try:
            return parse_count(self.fields[name].text(), least)
        except InputError as error:
            raise InputError(f"{_FIELDS[name][0]}: {error}") from None

    def _field(self, value: float) -> QLineEdit:
        field = QLineEdit(f"{value:g}")
        field.setPlaceholderText("required")
        field.returnPressed.connect(self.submitted)
        return field

    def _lay_out(self) -> None:
        modes = QButtonGroup(self)
        for mode, purpose in [
            (self.known_button, "Learn a wave whose material you choose"),
            (self.measured_button, "Recover the shear modulus from measured displacements"),
        ]:
            mode.setCheckable(True)
            mode.setToolTip(purpose)
            modes.addButton(mode)
        self.known_button.setChecked(True)
        modes.buttonClicked.connect(self._show_mode)
        modes.buttonClicked.connect(self.changed)

        def named(*names: str) -> dict[str, QWidget]:
            return {_FIELDS[name][0]: self.fields[name] for name in names}

        self._known_only = [_row(named("storage_modulus", "loss_modulus")), _row(named("length", "points"))]
        opening = _pair(self.open_button, self.example_button)
        self._measured_only = [opening, self._data_label, _row({"Unit of x": self.x_unit})]
        self._weights_row = _pair(self._weights_label, self.forget_button, even=False)
        groups = {
            "Wave": [*self._known_only, *self._measured_only, _row(named("frequency", "density"))],
            "Network": [self.shape, self._weights_row],
            "Training": [
                _row(named("epochs", "seed")),
                _row(named("learning_rate") | {"Schedule": self.schedule}),
                _row({"Back end": self.backend}),
                *([self.device] if self.device.has_gpus else []),
            ],
        }
        modes_row = _pair(self.known_button, self.measured_button)
        layout = arrange(QVBoxLayout(self), modes_row, margins=(12, 10, 12, 10))
        for title, rows in groups.items():
            layout.addSpacing(6)
            for row in (PlainLabel(title, "heading"), *rows):
                layout.addWidget(row)
        layout.addStretch()

    def _show_mode(self) -> None:
        for rows, shown in [(self._known_only, not self.inverse), (self._measured_only, self.inverse)]:
            for row in rows:
                row.setVisible(shown)


def _row(fields: dict[str, QWidget]) -> QWidget:
    row = QWidget()
    row.setLayout(captioned(fields))
    return row


def _pair(first: QWidget, second: QWidget, even: bool = True) -> QWidget:
    pair = QWidget()
    arrange(QHBoxLayout(pair), first, second, stretch=first).setStretch(1, int(even))
    return pair
