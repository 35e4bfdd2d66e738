"""Time to accuracy, as a run that can join a comparison."""

from datetime import datetime

from sidebench.results.model import Measurement, Run
from sidebench.results.names import split_name
from sidebench.timing.load import Load
from sidebench.timing.machine import describe_machine
from sidebench.training.order import Order
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.goal import ACCURACY
from sidebench_kernels.training import Result, Trainer

TARGET = f"{ACCURACY:.0e}".replace("e-0", "e-")


def why_untimed(order: Order) -> str | None:
    if order.data is not None:
        return "measurements have no true wave to be accurate against"
    if order.weights is not None:
        return "loaded weights would have a head start"
    if BACKENDS[order.settings.backend].simulated():
        return "the CUDA simulator's times say nothing about a GPU"
    return None


def accuracy_run(order: Order, trainer: Trainer, result: Result, load: Load) -> Run | None:
    """None if the time would mislead, or if training was stopped before it could tell."""
    reached = result.seconds_to_accuracy is not None
    if why_untimed(order) or not (reached or trainer.finished):
        return None
    name = f"time_to_accuracy/relative_l2_{TARGET}/{len(trainer.goal.task.s)}"
    family, parameters = split_name(name)
    failure = "training diverged" if result.diverged else f"the error ended at {result.relative_error:.1e}"
    rows = [
        Measurement(
            name=name,
            family=family,
            parameters=parameters,
            metric=metric,
            unit=unit,
            better="lower",
            value=value,
            message="" if reached else failure,
            workload=_workload(order),
        )
        for metric, unit, value in [
            (None, "s", result.seconds_to_accuracy),
            ("epochs", "epochs", result.epochs_to_accuracy),
        ]
    ]
    return Run(
        name=order.settings.backend,
        format="sidebench train",
        date=datetime.now().astimezone().isoformat(timespec="seconds"),
        warnings=load.warnings(),
        system=describe_machine(trainer.backend.describe()),
        measurements=rows,
    )


def _workload(order: Order) -> str:
    settings = order.settings
    return (
        f"{settings.shape}, seed {settings.seed}; Adam at {settings.learning_rate:g}, {settings.schedule} "
        f"over {settings.epochs} epochs; G = {order.storage_modulus:g} + {order.loss_modulus:g}i Pa, "
        f"{order.frequency:g} Hz, {order.density:g} kg/m³, {order.length:g} m"
    )
