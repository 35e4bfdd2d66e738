"""`train` and `invert`. Epochs run in short stretches, so that a caller can watch, pause and stop."""

import math
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sidebench_kernels.backends import BACKENDS, open_backend
from sidebench_kernels.check import RAGGED_POINTS, check_backend, require_memory
from sidebench_kernels.errors import InputError
from sidebench_kernels.goal import ACCURACY, POINTS, Goal, KnownWave
from sidebench_kernels.inverse import MeasuredWave
from sidebench_kernels.model import Model
from sidebench_kernels.network import LEARNING_RATE, Shape
from sidebench_kernels.problem import Array, Wave
from sidebench_kernels.suite import Operation

SCHEDULES = ("cosine", "constant")

_STRETCH_SECONDS = 0.05
_MIN_STRETCHES = 100  # even a fast device leaves a history of G
_BLOW_UP = 1e3  # times the first loss
_SAMPLED_POINTS = 64
_SIMULATED_CHECK_POINTS = 3


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. `threads` of None chooses by the size of the work; `device` is a GPU's index."""

    epochs: int = 2000
    schedule: str = "cosine"
    learning_rate: float = LEARNING_RATE
    shape: Shape = Shape()  # noqa: RUF009 (frozen)
    seed: int = 0
    backend: str = "cpu"
    threads: int | None = None
    device: int | None = None

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise InputError(f"the number of epochs must be at least 1, not {self.epochs}")
        if self.schedule not in SCHEDULES:
            raise InputError(f"the schedule must be {' or '.join(SCHEDULES)}, not {self.schedule!r}")
        if not 0 < self.learning_rate < math.inf:
            raise InputError(f"the learning rate must be a positive number, not {self.learning_rate:g}")
        if self.seed < 0:
            raise InputError(f"the seed must not be negative, as {self.seed} is")

    def rates(self, first: int, count: int) -> Array:
        if self.schedule == "constant":
            return np.full(count, self.learning_rate)
        angles = math.pi / self.epochs * np.arange(first, first + count)
        rates: Array = self.learning_rate * (1 + np.cos(angles)) / 2
        return rates


@dataclass(frozen=True, kw_only=True)
class Result:
    model: Model
    losses: Array  # (epochs, 2): the data and the weighted physics loss before each step
    seconds: float  # in the steps alone
    relative_error: float  # against the true wave, or the measurements
    warnings: list[str]
    diverged: bool
    modulus_error: float | None  # of a recovered G, in Pa: from noise, and from training left undone
    epochs_to_accuracy: int | None
    seconds_to_accuracy: float | None


class Trainer:
    """Opens the back end, checks it against the reference and compiles it, all before the clock starts."""

    def __init__(self, goal: Goal, settings: Settings, start: Model | None = None) -> None:
        self.goal, self.settings = goal, settings
        require_memory(len(goal.task.s), start.weights.shape if start else settings.shape)
        weights = start.weights if start else goal.start(settings.shape, settings.seed)
        self.backend = open_backend(settings.backend, settings.threads, settings.device)
        simulated = BACKENDS[settings.backend].simulated()
        points = _SIMULATED_CHECK_POINTS if simulated else RAGGED_POINTS
        check_backend(self.backend, weights.shape, points=points, operations=[Operation.TRAINING])
        self._engine = self.backend.engine(weights, goal.task)
        if not simulated:
            self._engine.train(np.zeros(1))
            self._engine.reset()
        self.model = self._good = Model.of(weights, goal.problem)
        self.epoch = self._good_epoch = 0
        self.seconds = 0.0
        self.moduli = [(0, goal.problem.shear_modulus)]
        self.seconds_to_accuracy: float | None = None
        self.divergence: str | None = None
        self._losses = [np.empty((0, 2))]
        self._mean_square = float(np.mean(goal.task.y**2))
        self._epochs_to_accuracy: int | None = None
        self._first_loss = math.nan

    @property
    def finished(self) -> bool:
        return self.epoch == self.settings.epochs or self.divergence is not None

    def advance(self) -> Array:
        """Trains for a moment, and returns the losses before each of those steps."""
        rates = self.settings.rates(self.epoch, self._stretch())
        with np.errstate(all="ignore"):  # overflow is divergence, which is reported below
            started = perf_counter()
            losses = np.asarray(self._engine.train(rates), np.float64)
            elapsed = perf_counter() - started
            totals, reached = losses.sum(axis=1), self._reached()
        if self.epoch == 0:
            self._first_loss = totals[0]
        if totals[0] <= self._first_loss:
            self._good, self._good_epoch = self.model, self.epoch
        sound = np.logical_and.accumulate(self._tolerable(totals))
        losses = losses[sound]
        self._losses.append(losses)
        # The data loss is the squared error, so every epoch's accuracy is known at no cost.
        self._note_accuracy(np.sqrt(losses[:, 0] / self._mean_square), elapsed / len(rates))
        self.epoch += len(losses)
        self.seconds += elapsed
        if sound.all() and self._usable(reached):
            self.model = reached
            self.moduli.append((self.epoch, reached.shear_modulus))
        else:
            self._retreat()
        return losses

    def run(self) -> Result:
        while not self.finished:
            self.advance()
        return self.result()

    def result(self) -> Result:
        """Of the epochs so far."""
        if self.epoch and self.divergence is None and not self._last_step_was_sound():
            self._retreat()
        losses = np.concatenate(self._losses)
        assessment = self.goal.assess(self.model, self.moduli)
        self._note_accuracy(np.array([assessment.relative_error]), 0)
        return Result(
            model=self.model,
            losses=losses,
            seconds=self.seconds,
            relative_error=assessment.relative_error,
            warnings=[self.divergence] if self.divergence else assessment.warnings,
            diverged=self.divergence is not None,
            modulus_error=assessment.modulus_error,
            epochs_to_accuracy=self._epochs_to_accuracy,
            seconds_to_accuracy=self.seconds_to_accuracy,
        )

    def _stretch(self) -> int:
        affordable = int(_STRETCH_SECONDS * self.epoch / self.seconds) if self.seconds else 1
        longest = math.ceil(self.settings.epochs / _MIN_STRETCHES)
        return max(1, min(affordable, longest, self.settings.epochs - self.epoch))

    def _reached(self) -> Model:
        model = replace(self.model, weights=self._engine.weights())
        if not self.goal.task.coefficient_rate:
            return model
        try:
            return replace(model, shear_modulus=self._engine.coefficient() * model.modulus_scale)
        except OverflowError:
            return replace(model, shear_modulus=math.inf)

    def _tolerable(self, totals: Array) -> NDArray[np.bool_]:
        # A trained network's tiny first loss jumps when Adam restarts, and that is no divergence.
        limit = _BLOW_UP * max(self._first_loss, self._mean_square)
        return np.isfinite(totals) & (totals <= limit)

    def _usable(self, model: Model) -> bool:
        arrays = model.weights.named().values()
        return 0 < abs(model.shear_modulus) < math.inf and all(np.isfinite(array).all() for array in arrays)

    def _last_step_was_sound(self) -> bool:
        """No later step reports on the last one, so its loss is sampled here."""
        x, u = self.goal.sample(_SAMPLED_POINTS)
        misfit = np.abs(self.model.predict(x) - u) / self.model.amplitude
        return bool(self._tolerable(np.mean(misfit**2) / 2))

    def _retreat(self) -> None:
        self.model = self._good
        self.moduli = [entry for entry in self.moduli if entry[0] <= self._good_epoch]
        kept = f"The weights of epoch {self._good_epoch:,}" if self._good_epoch else "The starting weights"
        self.divergence = (
            f"training diverged at epoch {self.epoch:,}. {kept}, the last good ones, are kept. "
            f"Try a learning rate well below {self.settings.learning_rate:g}"
        )

    def _note_accuracy(self, errors: Array, step_seconds: float) -> None:
        """`errors` are those of the current epoch and the next ones."""
        accurate = np.flatnonzero(errors < ACCURACY)
        has_true_wave = not self.goal.task.coefficient_rate
        if has_true_wave and len(accurate) and self.seconds_to_accuracy is None:
            self._epochs_to_accuracy = self.epoch + int(accurate[0])
            self.seconds_to_accuracy = self.seconds + int(accurate[0]) * step_seconds


def train(
    wave: Wave, *, points: int = POINTS, settings: Settings | None = None, start: Model | None = None
) -> Result:
    """Trains a network on a closed-form wave, from fresh weights or from those of `start`."""
    return Trainer(KnownWave(wave, points), settings or Settings(), start).run()


def invert(
    x: ArrayLike,
    u: ArrayLike,
    *,
    frequency: float,
    density: float = Wave.density,
    settings: Settings | None = None,
    start: Model | None = None,
) -> Result:
    """Recovers the shear modulus from complex displacements u, in any unit, measured at x, in metres."""
    goal = MeasuredWave(x, u, frequency, density, earlier=start)
    return Trainer(goal, settings or Settings(), start).run()
