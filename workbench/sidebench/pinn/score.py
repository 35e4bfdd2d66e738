"""One figure for a timing run: the geometric mean of its tuned forward, residual and step rates.

It is worked out from the run alone, so a run that an earlier release saved has one too.
"""

from statistics import geometric_mean
from typing import NamedTuple

from sidebench.measure.machine import BUSY
from sidebench.measure.rounds import CONFIDENCE
from sidebench.pinn.plan import GPU_SIZES, SCORED, SCORED_POINTS, workload
from sidebench.results.model import Measurement, Run
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import tuned_row

PEAK = "Measured peak"


class Score(NamedTuple):
    """In GFLOP/s."""

    value: float
    ends: tuple[float, float] | None  # of its 95% interval, once there are samples enough
    rates: dict[str, float]  # by the names in SCORED
    points: int

    def __str__(self) -> str:
        text = f"{format_rate(self.value)} GFLOP/s"
        return f"{text} ({self.interval})" if self.ends else text

    @property
    def interval(self) -> str:
        return f"95% interval {' to '.join(map(format_rate, self.ends))}" if self.ends else ""


def format_rate(gigaflops: float) -> str:
    """Three digits or more, with no separator, so that a script can read it."""
    return f"{gigaflops:.0f}" if gigaflops >= 99.95 else f"{gigaflops:#.3g}"


def score_of(run: Run, points: int = SCORED_POINTS) -> Score | None:
    """None if the run lacks one of the rows. `why_unscored` says whether it may be held against others."""
    timed = {(each.name, each.workload): each for each in run.measurements if each.value and not each.metric}
    rates, ends = {}, []
    for name, operation in SCORED.items():
        row = tuned_row(operation, points)
        found = timed.get((row.name, workload(row, Shape())))
        if found is None or found.value is None:
            return None
        gigaflop = (row.flops(Shape()) or 0) / 1e9
        rates[name] = gigaflop / found.value
        ends.append(_rate_interval(found, gigaflop))
    value = geometric_mean(rates.values())
    if not all(ends):
        return Score(value, None, rates, points)
    # The rows share their rounds, and so their noise. Taking all three at one end allows for that.
    low, high = map(geometric_mean, zip(*filter(None, ends), strict=True))
    return Score(value, (low, high), rates, points)


def _rate_interval(timed: Measurement, gigaflop: float) -> tuple[float, float] | None:
    interval = timed.interval
    if interval is None or interval.level < CONFIDENCE or min(interval.low, interval.high) <= 0:
        return None
    return gigaflop / interval.high, gigaflop / interval.low


def was_busy(run: Run) -> str:
    """The run's warning that it was, or ""."""
    return next((warning for warning in run.warnings if warning.startswith(BUSY)), "")


def why_unscored(run: Run) -> str:
    """Why the run has no score that compares with others; "" if it has one."""
    if (network := run.system.get("Network", str(Shape()))) != str(Shape()):
        return f"the score is of the default network ({Shape()}), and this run timed {network}"
    score = score_of(run)
    if score is None:
        return f"the score needs the tuned forward pass, residual and step at {SCORED_POINTS:,} points"
    if busy := was_busy(run):
        return busy[0].lower() + busy[1:]
    return "" if score.ends else "the run has too few samples"


def comparable_score(run: Run) -> Score | None:
    return None if why_unscored(run) else score_of(run)


def at_best_size(run: Run) -> Score | None:
    """For a GPU, which 10,000 points may leave half idle."""
    if "Graphics" not in run.system or why_unscored(run):
        return None
    scores = filter(None, (score_of(run, points) for points in (SCORED_POINTS, *GPU_SIZES)))
    return max(scores, key=lambda score: score.value)


def share_of_peak(run: Run, score: Score) -> float | None:
    try:
        return score.value / float(run.system.get(PEAK, "").removesuffix(" GFLOP/s").replace(",", ""))
    except (ValueError, ZeroDivisionError):  # none was measured, or other work disturbed it
        return None


def score_fields(run: Run) -> dict[str, str]:
    """For the run's system. "Score" is there only if it compares with others."""
    score = comparable_score(run)
    if score is None:
        return {}
    best = at_best_size(run)
    return {"Score": str(score)} | (
        {"Score at best size": f"{best} at {best.points:,} points"} if best else {}
    )
