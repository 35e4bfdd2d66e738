"""A training as plain data, and what comes of it: time to accuracy, CSV files, figures in words."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sidebench.measure.machine import Load, timestamp
from sidebench.pinn.options import describe_system
from sidebench.pinn.plan import run_name
from sidebench.pinn.wave_file import read_wave
from sidebench.results.model import Measurement, Run
from sidebench.results.names import split_name
from sidebench_kernels.backends import BACKENDS
from sidebench_kernels.goal import ACCURACY, Goal, KnownWave
from sidebench_kernels.inverse import MeasuredWave
from sidebench_kernels.model import Complexes, Model, Problem
from sidebench_kernels.problem import Array, Wave
from sidebench_kernels.training import Result, Settings, Trainer

_STIFFEST_SOFT_SOLID = 1e6  # Pa; centimetres taken for metres multiply G by 10,000
TARGET = f"{ACCURACY:.0e}".replace("e-0", "e-")


@dataclass(frozen=True, kw_only=True)
class TrainingOrder:
    settings: Settings
    storage_modulus: float = Wave.shear_modulus.real
    loss_modulus: float = Wave.shear_modulus.imag
    frequency: float = Wave.frequency
    density: float = Wave.density
    length: float = Wave.length
    points: int | None = None
    weights: str | None = None  # a file to start from
    data: str | None = None  # a file of measurements, which makes it the inverse problem
    x_unit: str | None = None

    @property
    def wave(self) -> Wave:
        modulus = complex(self.storage_modulus, self.loss_modulus)
        return Wave(modulus, self.frequency, self.density, self.length)

    def goal(self, start: Model | None) -> tuple[Goal, list[str]]:
        """With the warnings from reading the measurements."""
        if self.data is None:
            return KnownWave(self.wave, self.points), []
        found = read_wave(Path(self.data), self.x_unit)
        goal = MeasuredWave(found.x, found.u, self.frequency, self.density, self.points, start)
        if found.unit_assumed and abs(goal.problem.shear_modulus) > _STIFFEST_SOFT_SOLID:
            doubt = (
                f"{self.data}: x has no unit. Read as metres it spans {goal.problem.span:.4g} m, which makes "
                "the solid stiffer than any tissue or gel; is it in mm or cm?"
            )
            return goal, [*found.warnings, doubt]
        return goal, found.warnings


def material_of(problem: Problem) -> dict[str, float]:
    """The fields of an order that train on the same material."""
    return {
        "storage_modulus": problem.shear_modulus.real,
        "loss_modulus": problem.shear_modulus.imag,
        "frequency": problem.frequency,
        "density": problem.density,
        "length": problem.span,
    }


def why_untimed(order: TrainingOrder) -> str | None:
    if order.data is not None:
        return "measurements have no true wave to be accurate against"
    if order.weights is not None:
        return "loaded weights would have a head start"
    if BACKENDS[order.settings.backend].simulated():
        return "the CUDA simulator's times say nothing about a GPU"
    return None


def accuracy_run(order: TrainingOrder, trainer: Trainer, result: Result, load: Load) -> Run | None:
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
    system = describe_system(trainer.backend) | {"Back end": order.settings.backend}
    return Run(
        name=run_name(system),
        format="sidebench train",
        date=timestamp(),
        warnings=load.warnings(),
        system=system,
        measurements=rows,
    )


def _workload(order: TrainingOrder) -> str:
    settings = order.settings
    return (
        f"{settings.shape}, seed {settings.seed}; Adam at {settings.learning_rate:g}, {settings.schedule} "
        f"over {settings.epochs} epochs; G = {order.storage_modulus:g} + {order.loss_modulus:g}i Pa, "
        f"{order.frequency:g} Hz, {order.density:g} kg/m³, {order.length:g} m"
    )


def prediction_csv(model: Model, x: Array, target: Complexes, measured: bool) -> bytes:
    """Its first three columns read back as measurements."""
    u, residual = model.fields(x)
    columns = {"x (m)": x, "real": u.real, "imaginary": u.imag}
    kind = "measured" if measured else "true"
    columns |= {f"{kind} real": target.real, f"{kind} imaginary": target.imag}
    return _table(columns | {"residual real": residual.real, "residual imaginary": residual.imag})


def losses_csv(losses: Array) -> bytes:
    """A row holds the losses after that many epochs; the physics loss includes its weight."""
    epochs = np.arange(len(losses), dtype=float)
    return _table(
        {"epoch": epochs, "loss": losses.sum(axis=1), "data": losses[:, 0], "physics": losses[:, 1]}
    )


def _table(columns: dict[str, Array]) -> bytes:
    content = io.BytesIO()
    rows = np.column_stack(list(columns.values()))
    np.savetxt(content, rows, "%.12g", ",", header=",".join(columns), comments="")
    return content.getvalue()


def format_modulus(modulus: complex) -> str:
    """In kPa, both parts to the decimals that give |G| four digits."""
    size = abs(modulus) / 1000
    style = f",.{3 if size < 10 else 2 if size < 100 else 1}f" if 0.1 <= size < 1e6 else ".3e"
    sign = "−" if modulus.imag < 0 else "+"
    return f"{modulus.real / 1000:{style}} {sign} {abs(modulus.imag) / 1000:{style}}i kPa".replace("-", "−")


def format_error(error: float) -> str:
    mantissa, _, exponent = f"{error:.2e}".partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa
