"""What the Train tab draws: a preview before training, and the frames that the training process sends."""

from dataclasses import dataclass, field
from time import perf_counter

import msgspec
import numpy as np
from threadpoolctl import ThreadpoolController

from sidebench.measure.child import Channel
from sidebench.measure.machine import watch_load
from sidebench.pinn.options import explaining_lack_of_memory
from sidebench.pinn.training import TrainingOrder, accuracy_run, prediction_csv
from sidebench.results.errors import SidebenchError
from sidebench.results.model import Run
from sidebench.results.units import format_number
from sidebench_kernels.errors import InputError
from sidebench_kernels.goal import Goal
from sidebench_kernels.model import Complexes, Model, encode_model, load_model, relative_error
from sidebench_kernels.problem import Array
from sidebench_kernels.training import Trainer

_TRUE_MARKS, _MEASURED_MARKS = 121, 240
_DRAWN_POINTS = 2 * _TRUE_MARKS - 1  # every other one is a mark of the true wave
JOB = "sidebench.pinn.live_training:train"

_FRAME_SECONDS = 0.1
_FRAME_SHARE = 0.01  # of the time, at most, goes to computing and sending frames


class Trace(msgspec.Struct):
    x: list[float]
    real: list[float | None]  # a step that diverges overflows, which JSON carries as None
    imaginary: list[float | None]

    @staticmethod
    def of(x: Array, values: Complexes) -> "Trace":
        return Trace(x.tolist(), values.real.tolist(), values.imag.tolist())


class Curves(msgspec.Struct):
    target: Trace  # the true wave, or the measurements
    prediction: Trace
    residual: Trace
    misfit: Trace  # prediction − target, as a fraction of the amplitude
    relative_error: float | None  # at the target's points


def target_of(goal: Goal) -> tuple[Array, Complexes]:
    return goal.sample(_MEASURED_MARKS if goal.task.coefficient_rate else _TRUE_MARKS)


def curves_of(goal: Goal, model: Model) -> Curves:
    problem = goal.problem
    x = np.linspace(problem.origin, problem.origin + problem.span, _DRAWN_POINTS)
    u, residual = model.fields(x, np.float32)
    at, target = target_of(goal)
    fitted = model.predict(at) if goal.task.coefficient_rate else u[::2]
    misfit = Trace.of(at, (fitted - target) / problem.amplitude)
    return Curves(
        Trace.of(at, target), Trace.of(x, u), Trace.of(x, residual), misfit, relative_error(fitted, target)
    )


@dataclass(frozen=True, kw_only=True)
class Preview:
    measured: bool
    target: Trace | None = None
    description: str = ""
    curves: Curves | None = None
    prediction: bytes = b""  # as CSV
    warnings: list[str] = field(default_factory=list)
    failure: str = ""


def preview(order: TrainingOrder) -> Preview:
    measured = order.data is not None
    try:
        start = load_model(order.weights) if order.weights else None
        goal, warnings = order.goal(start)
    except (InputError, SidebenchError) as error:
        return Preview(measured=measured, failure=str(error))
    model = Model.of(start.weights, goal.problem) if start else None
    x, u = goal.targets()
    return Preview(
        measured=measured,
        target=Trace.of(*target_of(goal)),
        description=f"{len(x):,} points over {format_number(goal.problem.span * 1000)} mm",
        curves=curves_of(goal, model) if model else None,
        prediction=prediction_csv(model, x, u, measured) if model else b"",
        warnings=warnings,
    )


class TrainingFrame(msgspec.Struct, tag=True):
    epoch: int
    seconds: float
    seconds_to_accuracy: float | None
    losses: bytes  # float64 pairs, of the epochs since the last frame
    moduli: list[tuple[int, float, float]]  # epoch, G′, G″
    curves: Curves


class TrainingOutcome(msgspec.Struct, tag=True):
    relative_error: float
    modulus_error: float | None
    warnings: list[str]
    diverged: bool
    run: Run | None
    weights: bytes  # the content of a weights file
    prediction: bytes  # and of a CSV file


@explaining_lack_of_memory()
def train(request: object, channel: Channel) -> None:
    order = msgspec.convert(request, TrainingOrder)
    start = load_model(order.weights) if order.weights else None
    goal, warnings = order.goal(start)
    trainer = Trainer(goal, order.settings, start)
    frames = _FrameSender(trainer, channel)
    frames.send()
    load = watch_load()
    while not trainer.finished and _may_go_on(channel, frames):
        frames.add(trainer.advance())
    result = trainer.result()
    frames.send()
    prediction = prediction_csv(result.model, *goal.targets(), measured=order.data is not None)
    channel.send(
        TrainingOutcome(
            relative_error=result.relative_error,
            modulus_error=result.modulus_error,
            warnings=result.warnings + warnings,
            diverged=result.diverged,
            run=accuracy_run(order, trainer, result, load()),
            weights=encode_model(result.model),
            prediction=prediction,
        )
    )


def _may_go_on(channel: Channel, frames: "_FrameSender") -> bool:
    """Takes the commands "pause", "resume" and "stop", and waits out a pause."""
    command = "resume"
    while command == "pause" or not channel.commands.empty():
        command = channel.commands.get()
        if command == "stop":
            return False
        if command == "pause":
            frames.send()
    return True


class _FrameSender:
    def __init__(self, trainer: Trainer, channel: Channel) -> None:
        self._trainer, self._channel = trainer, channel
        self._losses: list[Array] = []
        self._due = 0.0
        self._libraries = ThreadpoolController()

    def add(self, losses: Array) -> None:
        self._losses.append(losses)
        if perf_counter() >= self._due:
            self.send()

    def send(self) -> None:
        started, trainer = perf_counter(), self._trainer
        # Idle BLAS threads would go on spinning on the cores that train.
        with self._libraries.limit(limits=1, user_api="blas"):
            curves = curves_of(trainer.goal, trainer.model)
        losses = np.concatenate([np.empty((0, 2)), *self._losses]).tobytes()
        history = trainer.moduli[:: len(trainer.moduli) // 200 + 1] + trainer.moduli[-1:]
        moduli = [(epoch, modulus.real, modulus.imag) for epoch, modulus in history]
        self._channel.send(
            TrainingFrame(trainer.epoch, trainer.seconds, trainer.seconds_to_accuracy, losses, moduli, curves)
        )
        self._losses.clear()
        self._due = started + max(_FRAME_SECONDS, (perf_counter() - started) / _FRAME_SHARE)
