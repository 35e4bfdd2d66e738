"""Drives the child process through a training, and keeps a record of each."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import count

import msgspec
import numpy as np
from PySide6.QtCore import QObject, Signal

from sidebench.analysis.palette import colour
from sidebench.measure.child import ProcessError
from sidebench.pinn.live_training import JOB, TrainingFrame, TrainingOutcome
from sidebench.pinn.options import start_job
from sidebench.pinn.training import TrainingOrder
from sidebench.ui.child_process import ChildProcess
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.problem import Array


@dataclass(eq=False)
class TrainingRecord:
    number: int
    order: TrainingOrder
    losses: Array = field(default_factory=lambda: np.empty((0, 2)))
    frame: TrainingFrame | None = None  # the latest
    outcome: TrainingOutcome | None = None
    weights_saved: bool = False

    @cached_property
    def name(self) -> str:
        return f"#{self.number} {BACKENDS[self.order.settings.backend].title}"

    @property
    def colour(self) -> str:
        return colour(self.number - 1)

    @property
    def inverse(self) -> bool:
        return self.order.data is not None

    def add(self, frame: TrainingFrame) -> None:
        self.frame = frame
        self.losses = np.concatenate([self.losses, np.frombuffer(frame.losses).reshape(-1, 2)])


class TrainingState(Enum):
    IDLE = ""
    PREPARING = "Checking and compiling the kernels…"
    TRAINING = "Training"
    PAUSED = "Paused"
    STOPPING = "Stopping…"


class TrainSession(QObject):
    state_changed = Signal()
    progressed = Signal()
    ended = Signal(str)  # what went wrong, if anything

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = TrainingState.IDLE
        self.records: list[TrainingRecord] = []  # the last is the one in progress, if any is
        self.child = ChildProcess(self)
        self.child.message.connect(self._receive)
        self.child.ended.connect(self._end)
        self._numbers = count(1)

    def start(self, order: TrainingOrder) -> None:
        self.records.append(TrainingRecord(next(self._numbers), order))
        self._enter(TrainingState.PREPARING)
        try:
            self.child.follow(start_job(JOB, order))
        except ProcessError as error:
            self._end(str(error))

    def pause_or_resume(self) -> None:
        pausing = self.state is TrainingState.TRAINING
        self.child.send("pause" if pausing else "resume")
        self._enter(TrainingState.PAUSED if pausing else TrainingState.TRAINING)

    def stop(self) -> None:
        """Lets the current step end, so as to keep its weights. Asked twice, it does not wait."""
        if self.state in (TrainingState.TRAINING, TrainingState.PAUSED):
            self.child.send("stop")
            self._enter(TrainingState.STOPPING)
        else:
            self.child.cancel()

    def _enter(self, state: TrainingState) -> None:
        self.state = state
        self.state_changed.emit()

    def _receive(self, content: object) -> None:
        message = msgspec.convert(content, TrainingFrame | TrainingOutcome)
        if isinstance(message, TrainingOutcome):
            self.records[-1].outcome = message
            return
        self.records[-1].add(message)
        if self.state is TrainingState.PREPARING:
            self._enter(TrainingState.TRAINING)
        self.progressed.emit()

    def _end(self, failure: str) -> None:
        if self.records[-1].frame is None:
            self.records.pop()
        self._enter(TrainingState.IDLE)
        self.ended.emit(failure)
