"""What the window keeps of one training run."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sidebench.analysis.palette import colour
from sidebench.training.job import Frame, Outcome
from sidebench.training.order import Order
from sidebench.ui.kernels.pickers import BACKEND_TITLES
from sidebench_kernels.problem import Array


@dataclass(eq=False)
class Record:
    number: int
    order: Order
    losses: Array = field(default_factory=lambda: np.empty((0, 2)))
    frame: Frame | None = None  # the latest
    outcome: Outcome | None = None

    @cached_property
    def name(self) -> str:
        return f"#{self.number} {BACKEND_TITLES[self.order.settings.backend]}"

    @property
    def colour(self) -> str:
        return colour(self.number - 1)

    @property
    def inverse(self) -> bool:
        return self.order.data is not None

    def add(self, frame: Frame) -> None:
        self.frame = frame
        self.losses = np.concatenate([self.losses, np.frombuffer(frame.losses).reshape(-1, 2)])
