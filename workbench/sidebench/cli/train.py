"""sidebench train: trains on a known wave, or recovers a shear modulus from measurements."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from sidebench.cli.console import Status, emit, report
from sidebench.cli.kernel_options import add_kernel_options, count, index, shape_from
from sidebench.cli.progress import ProgressState, StopSignals, show_progress
from sidebench.measure.machine import Load, watch_load
from sidebench.pinn.options import compiling_note, explaining_lack_of_memory, require_gpu_user
from sidebench.pinn.training import (
    TARGET,
    TrainingOrder,
    accuracy_run,
    format_error,
    format_modulus,
    losses_csv,
    material_of,
    prediction_csv,
    why_untimed,
)
from sidebench.pinn.wave_file import X_UNITS
from sidebench.results.document import encode_document
from sidebench.results.errors import SidebenchError, WriteError
from sidebench.results.files import refuse_overwriting, require_writable, write_atomically
from sidebench.results.model import Run
from sidebench.results.text import counted
from sidebench.results.units import format_value
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.diagnosis import SIGN_CONVENTION
from sidebench_kernels.goal import POINTS
from sidebench_kernels.model import Model, Problem, encode_model, load_model
from sidebench_kernels.training import SCHEDULES, Result, Settings, Trainer

_MATERIAL = {  # option → unit, meaning
    "storage_modulus": ("PA", "G′"),
    "loss_modulus": ("PA", "G″"),
    "frequency": ("HZ", "of the vibration"),
    "density": ("KG/M3", "of the solid"),
    "length": ("M", "of the sample"),
}
_FROM_DATA = ("storage_modulus", "loss_modulus", "length")
_EXAMPLES = """examples:
  sidebench train --save wave.npz
  sidebench train --backend cuda -o cuda.sidebench
  sidebench train --data liver.csv --frequency 60 --prediction fit.csv"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    defaults = Settings()
    add = parser.add_argument
    add("--backend", choices=BACKENDS, default=defaults.backend, help="(default: %(default)s)")
    points = f"(default: {POINTS}); with --data, the extra points at which only the physics applies"
    add("--points", type=count, metavar="N", help=points)
    add("--epochs", type=count, metavar="N", default=defaults.epochs, help="(default: %(default)s)")
    add("--schedule", choices=SCHEDULES, default=defaults.schedule, help="of the rate (default: %(default)s)")
    rate = "Adam's, at the start (default: %(default)s)"
    add("--learning-rate", type=float, metavar="RATE", default=defaults.learning_rate, help=rate)
    add("--seed", type=index, metavar="N", default=defaults.seed, help="of the first weights (default: 0)")
    add("--weights", metavar="IN.npz", help="start from these weights, and by default their material")

    add = parser.add_argument_group("material").add_argument
    for name, (unit, meaning) in _MATERIAL.items():
        purpose = f"{meaning} (default: {getattr(TrainingOrder, name):g})"
        add(_flag(name), type=float, metavar=unit, help=purpose)

    add = parser.add_argument_group("inverse problem").add_argument
    add("--data", metavar="CSV", help="x, real and imaginary displacement; needs --frequency")
    add("--x-unit", choices=X_UNITS, help="of x (default: what the header says, or else m)")

    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add("--save", type=Path, metavar="OUT.npz", help="write the weights")
    add("--prediction", type=Path, metavar="OUT.csv", help="write the predicted wave and its residual")
    add("--history", type=Path, metavar="OUT.csv", help="write the losses of every epoch")
    accuracy = f"write the time to a relative error of {TARGET} as a run for `sidebench compare`"
    add("-o", "--output", type=Path, metavar="OUT.sidebench", help=accuracy)
    add_kernel_options(parser)


def _order_from(arguments: Namespace, start: Model | None) -> TrainingOrder:
    given = {name: value for name in _MATERIAL if (value := getattr(arguments, name)) is not None}
    if arguments.data is not None:
        if "frequency" not in given:
            raise SidebenchError("--data needs --frequency, the frequency of the measured wave in Hz")
        if clash := next((name for name in _FROM_DATA if name in given), None):
            raise SidebenchError(f"{_flag(clash)} cannot be used with --data, from which it is found")
    elif arguments.x_unit:
        raise SidebenchError("--x-unit needs --data")
    require_gpu_user(arguments.device, [arguments.backend])
    shape = shape_from(arguments, start.weights.shape if start else None)
    if start and shape != start.weights.shape:
        raise SidebenchError(f"{arguments.weights} holds a network of {start.weights.shape}, not of {shape}")
    chosen = {
        field.name: getattr(arguments, field.name) for field in fields(Settings) if field.name != "shape"
    }
    material: dict[str, Any] = material_of(start or Problem()) | given
    return TrainingOrder(
        settings=Settings(shape=shape, **chosen),
        points=arguments.points,
        weights=arguments.weights,
        data=arguments.data,
        x_unit=arguments.x_unit,
        **material,
    )


def _check_outputs(arguments: Namespace, order: TrainingOrder) -> None:
    if arguments.output and (reason := why_untimed(order)):
        raise SidebenchError(f"there is no time to accuracy for --output: {reason}")
    chosen = (arguments.save, arguments.prediction, arguments.history, arguments.output)
    outputs: list[Path] = [path for path in chosen if path]
    for position, path in enumerate(outputs):
        refuse_overwriting(path, filter(None, [order.weights, order.data]))
        require_writable(path)
        if path.resolve() in [earlier.resolve() for earlier in outputs[:position]]:
            raise WriteError(f"{path} is given for two outputs")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def run(arguments: Namespace) -> Status:
    start = load_model(arguments.weights) if arguments.weights else None
    order = _order_from(arguments, start)
    _check_outputs(arguments, order)
    with explaining_lack_of_memory(), StopSignals() as signals:
        goal, warnings = order.goal(start)
        for warning in warnings:
            report(f"warning: {warning}")
        if note := compiling_note([order.settings.backend]):
            report(note)
        trainer = None
        with signals.measuring(), show_progress("checking and compiling the kernels") as progress:
            trainer = Trainer(goal, order.settings, start)
            load = watch_load()
            _train(order, trainer, progress)
        if trainer is None or (signals.received and not trainer.epoch):
            return Status.INTERRUPTED
        return _deliver(arguments, order, trainer, warnings, load())


def _train(order: TrainingOrder, trainer: Trainer, progress: ProgressState) -> None:
    epochs = order.settings.epochs
    while not trainer.finished:
        losses = trainer.advance()
        figures = [
            f"epoch {trainer.epoch:,} of {epochs:,}",
            f"{trainer.epoch / trainer.seconds:,.0f} epochs/s",
        ]
        if order.data:
            figures.append(f"G {format_modulus(trainer.model.shear_modulus)}")
        elif len(losses):
            figures.append(f"loss {format_error(losses[-1].sum())}")
        progress.activity, progress.fraction = ", ".join(figures), trainer.epoch / epochs


def _deliver(
    arguments: Namespace, order: TrainingOrder, trainer: Trainer, warnings: list[str], load: Load
) -> Status:
    result = trainer.result()
    for warning in result.warnings:
        report(warning if result.diverged else f"warning: {warning}")
    timed = accuracy_run(order, trainer, result, load) if arguments.output else None
    for warning in timed.warnings if timed else []:
        report(f"warning: {warning}")
    saved = _save(arguments, order, trainer, result, timed)
    result = replace(result, warnings=warnings + result.warnings)
    emit((_as_json(order, result) if arguments.json else _as_text(order, result)).encode() + b"\n")
    if not trainer.finished:
        return Status.INTERRUPTED
    return Status.DONE if saved and not result.diverged else Status.BAD_INPUT


def _save(
    arguments: Namespace, order: TrainingOrder, trainer: Trainer, result: Result, timed: Run | None
) -> bool:
    """One file that cannot be written does not cost the others, or the printed result."""
    contents: list[tuple[Path | None, Callable[[], bytes]]] = [
        (arguments.save, lambda: encode_model(result.model)),
        (
            arguments.prediction,
            lambda: prediction_csv(result.model, *trainer.goal.targets(), bool(order.data)),
        ),
        (arguments.history, lambda: losses_csv(result.losses)),
        (arguments.output if timed else None, lambda: encode_document([timed] if timed else [])),
    ]
    complete = True
    for path, content in contents:
        try:
            if path:
                write_atomically(path, content())
        except WriteError as error:
            report(str(error))
            complete = False
    return complete


def _as_json(order: TrainingOrder, result: Result) -> str:
    modulus, timed = result.model.shear_modulus, why_untimed(order) is None
    content = {
        "losses": result.losses.sum(axis=1).tolist(),
        "data_losses": result.losses[:, 0].tolist(),
        "physics_losses": result.losses[:, 1].tolist(),
        "seconds": result.seconds,
        "relative_error": result.relative_error,
        "shear_modulus": [modulus.real, modulus.imag],
        "shear_modulus_error": result.modulus_error,
        "sign_convention": SIGN_CONVENTION,
        "seconds_to_accuracy": result.seconds_to_accuracy if timed else None,
        "epochs_to_accuracy": result.epochs_to_accuracy,
        "backend": order.settings.backend,
        "diverged": result.diverged,
        "warnings": result.warnings,
    }
    return msgspec.json.encode(content).decode()


def _as_text(order: TrainingOrder, result: Result) -> str:
    epochs, modulus = counted(len(result.losses), "epoch"), result.model.shear_modulus
    lines = {"Trained": f"{epochs} in {format_value(result.seconds, 's')} on {order.settings.backend}"}
    if result.modulus_error is not None:
        lines["Shear modulus"] = format_modulus(modulus)
        lines["Uncertainty"] = f"{result.modulus_error / abs(modulus):.2%} of |G|"
        lines["Misfit"] = f"{result.relative_error:.1%} (relative L2, against the measurements)"
        lines["Sign convention"] = SIGN_CONVENTION
    else:
        lines["Relative L2 error"] = format_error(result.relative_error)
        lines[f"Time to {TARGET}"] = _time_to_accuracy(order, result)
    return "\n".join(f"{name:19}{value}" for name, value in lines.items())


def _time_to_accuracy(order: TrainingOrder, result: Result) -> str:
    if reason := why_untimed(order):
        return f"not timed: {reason}"
    if result.seconds_to_accuracy is None:
        return "not reached"
    return f"{format_value(result.seconds_to_accuracy, 's')}, at epoch {result.epochs_to_accuracy:,}"
