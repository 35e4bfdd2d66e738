"""The dialog that plans a timing of the whole suite, and the pickers that the Train tab shares."""

from dataclasses import asdict

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from sidebench.pinn.findings import FAMILIES
from sidebench.pinn.options import can_use_gpu, parse_counts
from sidebench.pinn.plan import FULL, QUICK, Plan, pattern_for, work_of
from sidebench.pinn.studies import describe_wait, thread_sweep
from sidebench.results.errors import SidebenchError
from sidebench.results.text import sentence
from sidebench.ui.widgets import PlainLabel, arrange, button, captioned, tooltip
from sidebench_kernels import backends
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import Shape

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_LARGEST = {"features": 65_536, "width": 65_536, "depth": 1024}


class SuiteDialog(QDialog):
    requested = Signal(object)  # a Plan

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Time the whole suite")
        self.families = _family_list()
        self.all_families = QCheckBox("All")
        self.all_families.setChecked(True)
        self.all_families.clicked.connect(self._tick_all)
        self.families.itemChanged.connect(self._follow_ticks)
        self.backends = {name: _backend_box(name) for name in backends.BACKENDS}
        self.device = DevicePicker()
        self.shape = ShapePicker()
        self.points = QLineEdit(placeholderText="Standard sizes")
        self.points.setToolTip(tooltip("Your own sizes, such as 500, 5k, 1M"))
        self.threads = _thread_choices()
        self.quick = QCheckBox("Quick")
        self.quick.setChecked(True)
        self.quick.setToolTip(f"{QUICK.rounds} short samples a benchmark in place of {FULL.rounds} long")
        self.estimate = PlainLabel(wrap=True)
        self.run_button = button("Run", self._run, "primary")
        self.run_button.setDefault(True)
        self._lay_out()
        changes = [self.families.itemChanged, self.shape.changed, self.points.textChanged]
        changes += [box.toggled for box in (self.quick, *self.backends.values())]
        changes += [choice.currentIndexChanged for choice in (self.threads, self.device)]
        for signal in changes:
            signal.connect(self._show_estimate)
        self._show_estimate()

    def plan(self) -> Plan:
        """Raises SidebenchError or InputError."""
        chosen = [item.text() for item in self._items() if item.checkState() == _CHECKED]
        if not chosen:
            raise SidebenchError("choose at least one benchmark")
        try:
            points = parse_counts(self.points.text()) if self.points.text().strip() else []
        except InputError as error:
            raise InputError(f"points: {error}") from error
        ticked = tuple(name for name, box in self.backends.items() if box.isChecked())
        plan = Plan(
            backends=ticked,
            threads=tuple(self.threads.currentData()),
            device=self.device.device() if can_use_gpu(ticked) else None,
            shape=self.shape.shape(),
            points=tuple(points),
            pattern=pattern_for(chosen),
            quick=self.quick.isChecked(),
        )
        plan.check()
        return plan

    def _show_estimate(self) -> None:
        try:
            text, role = describe_wait(self.plan()), "muted"
        except (SidebenchError, InputError) as error:
            text, role = sentence(str(error)), "error"
        self.run_button.setEnabled(role != "error")
        self.estimate.setText(text)
        self.estimate.setProperty("role", role)
        self.estimate.style().polish(self.estimate)

    def _run(self) -> None:
        self.accept()
        self.requested.emit(self.plan())

    def _items(self) -> list[QListWidgetItem]:
        return [self.families.item(index) for index in range(self.families.count())]

    def _tick_all(self) -> None:
        state = _UNCHECKED if all(item.checkState() == _CHECKED for item in self._items()) else _CHECKED
        for item in self._items():
            item.setCheckState(state)

    def _follow_ticks(self) -> None:
        states = {item.checkState() for item in self._items()}
        self.all_families.setCheckState(states.pop() if len(states) == 1 else Qt.CheckState.PartiallyChecked)

    def _lay_out(self) -> None:
        title, cancel = PlainLabel("Benchmarks", "heading"), button("Cancel", self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(arrange(QHBoxLayout(), title, self.all_families, stretch=title))
        layout.addWidget(self.families, 1)
        layout.addWidget(PlainLabel("Back ends", "heading"))
        layout.addLayout(arrange(QHBoxLayout(), *self.backends.values()))
        layout.addWidget(self.device)
        self.device.setHidden(not self.device.has_gpus)
        layout.addSpacing(4)
        layout.addWidget(self.shape)
        layout.addLayout(captioned({"Points": self.points, "Threads": self.threads}))
        layout.addSpacing(8)
        actions = self.quick, self.estimate, cancel, self.run_button
        layout.addLayout(arrange(QHBoxLayout(), *actions, stretch=self.estimate))
        self.resize(620, 590)


def _backend_box(name: str) -> QCheckBox:
    box, reason = QCheckBox(backends.BACKENDS[name].title), backends.why_untimeable(name)
    box.setChecked(name in Plan().backends)
    box.setEnabled(not reason)
    box.setToolTip(tooltip(sentence(reason or "")))
    return box


def _family_list() -> QListWidget:
    families = QListWidget()
    families.setAccessibleName("Benchmarks")
    families.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for family, row in FAMILIES.items():
        item = QListWidgetItem(family, families)
        item.setToolTip(tooltip(sentence(work_of(row)) + ("" if row.tuned else "; plain kernels")))
        item.setCheckState(_CHECKED)
        item.setSizeHint(QSize(0, families.fontMetrics().height() + 6))
    return families


def _thread_choices() -> QComboBox:
    sweep = thread_sweep()
    most = sweep[-1]
    choices = QComboBox()
    choices.addItem("Automatic", [])
    if most > 1:
        choices.addItem(f"Sweep 1–{most}", list(sweep))
    for threads in range(1, most + 1):
        choices.addItem(str(threads), [threads])
    return choices


class ShapePicker(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QSpinBox] = {}
        for name, default in asdict(Shape()).items():
            box = self.boxes[name] = QSpinBox(minimum=1, maximum=_LARGEST[name], value=default)
            box.setMinimumWidth(60)
            box.valueChanged.connect(self.changed)
        self.setLayout(captioned({name.capitalize(): box for name, box in self.boxes.items()}))

    def shape(self) -> Shape:
        return Shape(**{name: box.value() for name, box in self.boxes.items()})

    def set_shape(self, shape: Shape) -> None:
        for name, value in asdict(shape).items():
            self.boxes[name].setValue(value)


class BackendPicker(QComboBox):
    """One back end. Those that are missing are greyed out, and their tooltip says how to get them."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Back end")
        model = QStandardItemModel(self)
        for name in backends.BACKENDS:
            reason = backends.why_unavailable(name)
            item = QStandardItem(backends.BACKENDS[name].title + (" (unavailable)" if reason else ""))
            item.setData(name, Qt.ItemDataRole.UserRole)
            item.setToolTip(tooltip(sentence(reason or "")))
            item.setEnabled(not reason)
            model.appendRow(item)
        self.setModel(model)

    def backend(self) -> str:
        return str(self.currentData())


class DevicePicker(QComboBox):
    """The `device` of `open_backend`. It has no use, and is best left out, where `has_gpus` is false."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("GPU")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setToolTip(tooltip("Choosing a GPU also moves PyTorch and JAX to it."))
        self.addItem("CUDA on GPU 0, peers on the CPU", None)
        for index, name in enumerate(backends.gpu_names()):
            self.addItem(f"GPU {index}: {name}", index)

    @property
    def has_gpus(self) -> bool:
        return self.count() > 1

    def device(self) -> int | None:
        device: int | None = self.currentData()
        return device
