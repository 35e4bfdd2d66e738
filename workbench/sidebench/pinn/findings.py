"""What timing runs show beyond the comparison: their share of the peak, and where a GPU overtakes."""

from collections.abc import Sequence
from math import log

from sidebench.pinn.contest import SHARE_OF_PEAK
from sidebench.results.model import Run
from sidebench.results.names import POSITIONAL
from sidebench_kernels.suite import benchmarks

FAMILIES = {row.family: row for row in benchmarks()}


def findings(runs: Sequence[Run]) -> list[str]:
    """Sentences."""
    return [f"{run.name}: {rate}." for run in runs if (rate := _best_rate(run))] + crossovers(runs)


def crossovers(runs: Sequence[Run]) -> list[str]:
    crossings = {family: crossover(family, runs) for family, row in FAMILIES.items() if row.uses_network}
    return [f"In {family.partition('/')[0]}, {text}." for family, text in crossings.items() if text]


def _best_rate(run: Run) -> str:
    rates = [
        (rate.value, each) for each in run.measurements for rate in each.throughput if rate.unit == "flop/s"
    ]
    if not rates:
        return ""
    flops, best = max(rates, key=lambda rate: rate[0])
    share = f", {best.details[SHARE_OF_PEAK]} of the measured peak," if SHARE_OF_PEAK in best.details else ""
    return f"up to {flops / 1e9:,.1f} GFLOP/s{share} in {best.name}"


def crossover(family: str, runs: Sequence[Run]) -> str:
    """The size from which a GPU is faster than the CPU, in words. Each side's fastest run counts."""
    cpu: dict[int, float] = {}
    gpu: dict[int, float] = {}
    for run in runs:
        side = gpu if "Graphics" in run.system else cpu
        for each in run.measurements:
            size = each.parameters.get(POSITIONAL, "")
            if each.family == family and each.value and not each.metric and size.isdecimal():
                side[int(size)] = min(each.value, side.get(int(size), each.value))
    sizes = sorted(cpu.keys() & gpu.keys())
    if len(sizes) < 2:
        return ""
    leads = [log(cpu[size] / gpu[size]) for size in sizes]
    if leads[-1] <= 0:
        return f"the CPU is ahead at {sizes[-1]:,} points, the most that both ran"
    if min(leads) > 0:
        return f"the GPU is ahead at every size from {sizes[0]:,} points"
    behind = max(index for index, lead in enumerate(leads) if lead <= 0)
    fraction = leads[behind] / (leads[behind] - leads[behind + 1])  # straight lines on logarithmic axes
    small, large = sizes[behind : behind + 2]
    points = small * (large / small) ** fraction
    return f"the GPU overtakes the CPU near {float(f'{points:.2g}'):,.0f} points"
