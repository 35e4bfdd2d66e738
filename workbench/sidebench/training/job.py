"""Training in the child process, and the messages it sends to the window."""

from time import perf_counter

import msgspec
import numpy as np
from threadpoolctl import ThreadpoolController

from sidebench.results.model import Run
from sidebench.timing.child import Channel
from sidebench.timing.load import watch_load
from sidebench.training.accuracy import accuracy_run
from sidebench.training.curves import Curves, curves_of
from sidebench.training.exports import prediction_csv
from sidebench.training.order import Order
from sidebench_kernels.model import encode_model, load_model
from sidebench_kernels.problem import Array
from sidebench_kernels.training import Trainer

JOB = "sidebench.training.job:train"

_FRAME_SECONDS = 0.1
_FRAME_SHARE = 0.01  # of the time, at most, goes to computing and sending frames


class Frame(msgspec.Struct, tag=True):
    epoch: int
    seconds: float
    seconds_to_accuracy: float | None
    losses: bytes  # float64 pairs, of the epochs since the last frame
    moduli: list[tuple[int, float, float]]  # epoch, G′, G″
    curves: Curves


class Outcome(msgspec.Struct, tag=True):
    relative_error: float
    modulus_error: float | None
    warnings: list[str]
    diverged: bool
    run: Run | None
    weights: bytes  # the content of a weights file
    prediction: bytes  # and of a CSV file


def train(request: object, channel: Channel) -> None:
    order = msgspec.convert(request, Order)
    start = load_model(order.weights) if order.weights else None
    goal, warnings = order.goal(start)
    trainer = Trainer(goal, order.settings, start)
    frames = _Frames(trainer, channel)
    frames.send()
    load = watch_load()
    while not trainer.finished and _may_go_on(channel, frames):
        frames.add(trainer.advance())
    result = trainer.result()
    frames.send()
    prediction = prediction_csv(result.model, *goal.targets(), measured=order.data is not None)
    channel.send(
        Outcome(
            relative_error=result.relative_error,
            modulus_error=result.modulus_error,
            warnings=result.warnings + warnings,
            diverged=result.diverged,
            run=accuracy_run(order, trainer, result, load()),
            weights=encode_model(result.model),
            prediction=prediction,
        )
    )


def _may_go_on(channel: Channel, frames: "_Frames") -> bool:
    """Takes the commands "pause", "resume" and "stop", and waits out a pause."""
    command = "resume"
    while command == "pause" or not channel.commands.empty():
        command = channel.commands.get()
        if command == "stop":
            return False
        if command == "pause":
            frames.send()
    return True


class _Frames:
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
            Frame(trainer.epoch, trainer.seconds, trainer.seconds_to_accuracy, losses, moduli, curves)
        )
        self._losses.clear()
        self._due = started + max(_FRAME_SECONDS, (perf_counter() - started) / _FRAME_SHARE)
