"""The choices that make a timing plan, and the pickers that the Train tab shares."""

import re
from collections.abc import Callable
from dataclasses import asdict

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from sidebench.measure.machine import usable_processors
from sidebench.pinn.findings import FAMILIES
from sidebench.pinn.options import can_use_gpu, parse_counts
from sidebench.pinn.plan import FULL, QUICK, WORK, Plan, title_of
from sidebench.results.errors import SidebenchError
from sidebench.results.text import sentence
from sidebench.ui.widgets import PlainLabel, button, tooltip
from sidebench_kernels import backends
from sidebench_kernels.errors import InputError
from sidebench_kernels.network import Shape

_FAMILY = Qt.ItemDataRole.UserRole
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_LARGEST = {"features": 65_536, "width": 65_536, "depth": 1024}


class PlanForm(QWidget):
    explanation_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.missing = {name: why for name in backends.BACKENDS if (why := backends.why_untimeable(name))}
        self.families = _family_list()
        self.all_families = QCheckBox("All")
        self.all_families.setChecked(True)
        self.all_families.clicked.connect(self._tick_all)
        self.families.itemChanged.connect(self._follow_ticks)
        self.backends = {name: self._backend_box(name) for name in backends.BACKENDS}
        self.device = DevicePicker()
        self.shape = ShapePicker()
        self.points = QLineEdit(placeholderText="Standard sizes")
        self.points.setToolTip(tooltip("Your own sizes, such as 500, 5k, 1M"))
        self.threads = _thread_choices()
        self.quick = QCheckBox("Quick")
        self.quick.setChecked(True)
        self.quick.setToolTip(
            tooltip(f"{QUICK.rounds} short samples a benchmark in place of {FULL.rounds} long")
        )
        self._lay_out()

    def plan(self) -> Plan:
        """Raises SidebenchError or InputError."""
        chosen = [item.data(_FAMILY) for item in self._items() if item.checkState() == _CHECKED]
        if not chosen:
            raise SidebenchError("choose at least one benchmark")
        try:
            points = parse_counts(self.points.text()) if self.points.text().strip() else []
        except InputError as error:
            self.points.setFocus()
            raise InputError(f"points: {error}") from error
        ticked = tuple(name for name, box in self.backends.items() if box.isChecked())
        return Plan(
            backends=ticked,
            threads=tuple(self.threads.currentData()),
            device=self.device.device() if can_use_gpu(ticked) else None,
            shape=self.shape.shape(),
            points=tuple(points),
            pattern=rf"^({'|'.join(map(re.escape, chosen))})(/\d+)?$",
            quick=self.quick.isChecked(),
        )

    def describe_missing(self) -> str:
        return "\n".join(f"{backends.BACKENDS[name].title}: {why}" for name, why in self.missing.items())

    def _backend_box(self, name: str) -> QCheckBox:
        box = QCheckBox(backends.BACKENDS[name].title)
        box.setChecked(name in Plan().backends)
        box.setEnabled(name not in self.missing)
        box.setToolTip(tooltip(sentence(self.missing.get(name, ""))))
        return box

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
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(_heading("Benchmarks", self.all_families))
        layout.addWidget(self.families, 1)
        self.why = button(
            "Why greyed out?", lambda: self.explanation_requested.emit(self.describe_missing()), "link"
        )
        layout.addLayout(_heading("Back ends", self.why))
        self.why.setHidden(not self.missing)
        boxes = QGridLayout()
        boxes.setVerticalSpacing(3)
        for index, box in enumerate(self.backends.values()):
            boxes.addWidget(box, *divmod(index, 2))
        layout.addLayout(boxes)
        layout.addWidget(self.device)
        self.device.setHidden(not self.device.has_gpus)
        layout.addSpacing(4)
        layout.addWidget(self.shape)
        fields = QGridLayout()
        fields.setVerticalSpacing(2)
        for column, (name, field) in enumerate({"Points": self.points, "Threads": self.threads}.items()):
            field.setAccessibleName(name)
            fields.addWidget(PlainLabel(name, "muted"), 0, column)
            fields.addWidget(field, 1, column)
            fields.setColumnStretch(column, 1)
        layout.addLayout(fields)


def _heading(text: str, widget: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(PlainLabel(text, "heading"), 1)
    row.addWidget(widget)
    return row


def _family_list() -> QListWidget:
    families = QListWidget()
    families.setAccessibleName("Benchmarks")
    families.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    for family, row in FAMILIES.items():
        item = QListWidgetItem(title_of(row), families)
        item.setData(_FAMILY, family)
        item.setToolTip(tooltip(f"{family}\n{sentence(WORK[row.operation])}"))
        item.setCheckState(_CHECKED)
        item.setSizeHint(QSize(0, families.fontMetrics().height() + 8))
    return families


def _thread_choices() -> QComboBox:
    most = len(usable_processors())
    sweep = [*(2**power for power in range((most - 1).bit_length())), most]
    choices = QComboBox()
    choices.addItem("Automatic", [])
    if most > 1:
        choices.addItem(f"Sweep 1–{most}", sweep)
    for threads in range(1, most + 1):
        choices.addItem(str(threads), [threads])
    return choices


class ShapePicker(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QSpinBox] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(2)
        for column, (name, default) in enumerate(asdict(Shape()).items()):
            box = self.boxes[name] = QSpinBox(minimum=1, maximum=_LARGEST[name], value=default)
            box.setAccessibleName(name.capitalize())
            box.setMinimumWidth(60)
            box.valueChanged.connect(self.changed)
            layout.addWidget(PlainLabel(name.capitalize(), "muted"), 0, column)
            layout.addWidget(box, 1, column)
            layout.setColumnStretch(column, 1)

    def shape(self) -> Shape:
        return Shape(**{name: box.value() for name, box in self.boxes.items()})

    def set_shape(self, shape: Shape) -> None:
        for name, value in asdict(shape).items():
            self.boxes[name].setValue(value)


class BackendPicker(QComboBox):
    """One back end. Those that are missing are greyed out, and their tooltip says how to get them."""

    def __init__(self, why_not: Callable[[str], str | None] = backends.why_unavailable) -> None:
        super().__init__()
        self.setAccessibleName("Back end")
        model = QStandardItemModel(self)
        for name in backends.BACKENDS:
            reason = why_not(name)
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
