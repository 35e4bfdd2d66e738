"""What can be shown before training: the wave to be learnt, and what loaded weights make of it."""

from dataclasses import dataclass, field

from sidebench.results.errors import SidebenchError
from sidebench.results.units import format_number
from sidebench.training.curves import Curves, Trace, curves_of, target_of
from sidebench.training.exports import prediction_csv
from sidebench.training.order import Order
from sidebench_kernels.errors import InputError
from sidebench_kernels.model import Model, load_model


@dataclass(frozen=True, kw_only=True)
class Preview:
    measured: bool
    target: Trace | None = None
    description: str = ""
    curves: Curves | None = None
    prediction: bytes = b""  # as CSV
    warnings: list[str] = field(default_factory=list)
    failure: str = ""


def preview(order: Order) -> Preview:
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
