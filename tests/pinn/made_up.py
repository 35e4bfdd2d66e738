"""Tallies of chosen times, for what a test machine cannot be made to do."""

from sidebench.measure.machine import Load
from sidebench.pinn import worker
from sidebench.pinn.contest import Tally
from sidebench.pinn.plan import SCORED, Plan


def _system(contestant):
    system = {"Processor": "AMD Ryzen 7 (8 Cores)", "Threads": str(contestant.threads or "automatic")}
    return system | ({} if contestant.device is None else {"Graphics": "NVIDIA GeForce RTX 3090"})


def tally_of(plan, seconds, *, peak=0.0, foreign_cores=0.0):
    """`seconds(contestant, benchmark, round)` gives each sample."""
    tally = Tally(plan)
    for contestant in plan.contestants():
        on_gpu = contestant.device is not None
        tally.add(contestant, worker.Opened(_system(contestant)))
        for number in range(plan.effort.rounds):
            for index, row in enumerate(plan.rows(contestant)):
                tally.add(contestant, worker.Sampled(index, seconds(contestant, row, number), 1))
                if on_gpu and row.points:
                    tally.add(contestant, worker.Transferred(index, row.points * 1e-9))
            tally.add(contestant, worker.PeakMeasured(peak))
            tally.add(contestant, worker.LoadMeasured(Load(1.0, foreign_cores)))
            tally.add(contestant, worker.RoundEnded())
    return tally


def scored(rates, plan=None, speed=lambda contestant, row: 1, **conditions):
    """Forward pass, residual and step run at these GFLOP/s, times `speed`, give or take 1%."""
    plan = plan or Plan(score=True)
    by_operation = dict(zip(SCORED.values(), rates, strict=True))

    def seconds(contestant, row, number):
        rate = by_operation[row.operation] * speed(contestant, row) * 1e9
        return row.flops(plan.shape) / rate * (1 + (number % 3 - 1) / 100)

    return tally_of(plan, seconds, **{"peak": 1e12} | conditions)


def gpu_against_cpu():
    """The GPU takes 50 µs at any size and the CPU 10 ns a point, so they cross at 5,000 points."""
    plan = Plan(backends=("cpu", "cuda"), pattern="lffn_mlp_workspace", quick=True)
    return tally_of(plan, lambda who, row, _: 50e-6 if who.backend == "cuda" else row.points * 10e-9).runs()
