"""The figures of the Train panel."""

from collections.abc import Sequence

import numpy as np

from sidebench.analysis.palette import colour
from sidebench.pinn.live_training import Curves, Trace
from sidebench.present.charts.figure import Axis, Figure, LegendEntry, Pane, Series, Style
from sidebench.ui.train.session import TrainingRecord

MOST_LOSS_CURVES = 6
_PARTS = {"real": colour(0), "imaginary": colour(1)}
_X = Axis("x (mm)")


def wave_figure(target: Trace | None, prediction: Trace | None, measured: bool) -> Figure:
    name = "measured" if measured else "true"
    peak = np.abs(np.array([target.real, target.imaginary], float)).max() if target else 1.0
    # Micrometres given in metres would need six decimals on every tick.
    exponent = 3 * int(np.floor(np.log10(peak) / 3)) if 0 < peak < 0.01 else 0
    scale = 10.0**-exponent
    series = _parts(target, name, "points", scale) + _parts(prediction, "network", "line", scale)
    value = Axis(f"×1e{exponent}".replace("-", "−") if exponent else "")
    legend = [*_part_entries(), _entry("network", "line"), _entry(name, "points")]
    return Figure([Pane("", _X, value, series)], legend, "Displacement")


def residual_figure(curves: Curves | None, measured: bool) -> Figure:
    series = _parts(curves.residual if curves else None, "residual", "line")
    if not measured:
        return Figure([Pane("", _X, Axis(), series)], _part_entries(), "Residual of the wave equation")
    series = _parts(curves.misfit if curves else None, "misfit", "points") + series
    legend = [*_part_entries(), _entry("residual", "line"), _entry("misfit", "points")]
    return Figure([Pane("", _X, Axis("as a fraction of the peak"), series)], legend, "Misfit and residual")


def loss_figure(records: Sequence[TrainingRecord], inverse: bool) -> Figure:
    shown = [record for record in records if record.inverse == inverse and len(record.losses)]
    del shown[:-MOST_LOSS_CURVES]
    series = [
        Series(
            "line",
            np.arange(len(record.losses), dtype=float),
            record.losses[:, column].astype(float),
            record.colour,
            keys=(record.name, kind),
            dash=column,
        )
        for record in shown
        for column, kind in enumerate(("data", "physics"))
    ]
    legend = [_entry("data", "line"), _entry("physics", "line", dash=1)]
    legend += [LegendEntry(record.name, f"#{record.number}", record.colour, "line") for record in shown]
    return Figure([Pane("", Axis("epoch"), Axis(log=True), series)], legend, "Loss")


def modulus_figure(record: TrainingRecord | None) -> Figure:
    history = np.reshape(record.frame.moduli if record and record.frame else [], (-1, 3))
    lines = {"G′": (1, colour(2)), "G″": (2, colour(3))}
    series = [
        Series("line", history[:, 0], history[:, column] / 1000, ink, keys=(name,), name=name)
        for name, (column, ink) in lines.items()
        if len(history)
    ]
    legend = [LegendEntry(name, name, ink, "line") for name, (_, ink) in lines.items()]
    return Figure([Pane("", Axis("epoch"), Axis("kPa", reference=0), series)], legend, "Shear modulus")


def _parts(trace: Trace | None, name: str, style: Style, scale: float = 1) -> list[Series]:
    if trace is None:
        return []
    return [
        Series(
            style,
            np.array(trace.x) * 1000,
            np.array(getattr(trace, part), float) * scale,
            ink,
            keys=(part, name),
            symbol="circle" if style == "points" else "",
            faint=style == "points",
        )
        for part, ink in _PARTS.items()
    ]


def _part_entries() -> list[LegendEntry]:
    return [LegendEntry(part, part, ink, "line") for part, ink in _PARTS.items()]


def _entry(name: str, style: Style, dash: int = 0) -> LegendEntry:
    return LegendEntry(name, name, "text", style, "circle" if style == "points" else "", dash)
