"""`sidebench train`: trains on a known wave, or recovers a shear modulus from measurements."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec

from sidebench.cli.console import emit, report
from sidebench.cli.status import Status
from sidebench.cli.train_options import add_options, check_outputs, order_from
from sidebench.results.document import encode_document
from sidebench.results.errors import WriteError
from sidebench.results.files import write_atomically
from sidebench.results.model import Run
from sidebench.results.text import counted
from sidebench.results.units import format_value
from sidebench.timing.child import OUT_OF_MEMORY
from sidebench.timing.load import Load, watch_load
from sidebench.timing.plan import compiling_note
from sidebench.training.accuracy import TARGET, accuracy_run, why_untimed
from sidebench.training.exports import losses_csv, prediction_csv
from sidebench.training.order import Order
from sidebench.training.wording import format_error, format_modulus
from sidebench_kernels.diagnosis import SIGN_CONVENTION
from sidebench_kernels.errors import BackendError
from sidebench_kernels.model import Model, encode_model, load_model
from sidebench_kernels.training import Result, Trainer

_EXAMPLES = """examples:
  sidebench train --save wave.npz
  sidebench train --backend cuda -o cuda.sidebench
  sidebench train --data liver.csv --frequency 60 --prediction fit.csv"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add_options(parser)


def run(arguments: Namespace) -> Status:
    start = load_model(arguments.weights) if arguments.weights else None
    order = order_from(arguments, start)
    check_outputs(arguments, order)
    try:
        trainer, warnings, load = _train(order, start)
        result = trainer.result()
    except MemoryError as error:
        raise BackendError(OUT_OF_MEMORY) from error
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


def _train(order: Order, start: Model | None) -> tuple[Trainer, list[str], Load]:
    """Ctrl+C ends the epochs and keeps what they have learnt."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    goal, warnings = order.goal(start)
    for warning in warnings:
        report(f"warning: {warning}")
    if note := compiling_note([order.settings.backend]):
        report(note)
    columns = BarColumn(20), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}"
    console = Console(stderr=True)
    with Progress(*columns, console=console, refresh_per_second=4, disable=not sys.stderr) as progress:
        bar = progress.add_task(
            "checking and compiling the kernels", total=order.settings.epochs, start=False
        )
        trainer = Trainer(goal, order.settings, start)
        progress.start_task(bar)
        load = watch_load()
        try:
            while not trainer.finished:
                losses = trainer.advance()
                figures = [f"{trainer.epoch / trainer.seconds:,.0f} epochs/s"]
                if order.data:
                    figures.append(f"G {format_modulus(trainer.model.shear_modulus)}")
                elif len(losses):
                    figures.append(f"loss {format_error(losses[-1].sum())}")
                progress.update(bar, completed=trainer.epoch, description=", ".join(figures))
        except KeyboardInterrupt:
            progress.update(bar, description="interrupted")
    return trainer, warnings, load()


def _save(arguments: Namespace, order: Order, trainer: Trainer, result: Result, timed: Run | None) -> bool:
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


def _as_json(order: Order, result: Result) -> str:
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


def _as_text(order: Order, result: Result) -> str:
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


def _time_to_accuracy(order: Order, result: Result) -> str:
    if reason := why_untimed(order):
        return f"not timed: {reason}"
    if result.seconds_to_accuracy is None:
        return "not reached"
    return f"{format_value(result.seconds_to_accuracy, 's')}, at epoch {result.epochs_to_accuracy:,}"
