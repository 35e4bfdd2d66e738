import psutil

from sidebench.pinn import worker
from sidebench.pinn.contest import Contest, Tally
from sidebench.pinn.plan import Plan


def test_contestants_take_turns_and_one_outlives_the_others_crash():
    plan = Plan(backends=("numpy",), threads=(1, 2), pattern="calculate_k", quick=True)
    tally, turns, others = Tally(plan), [], set(psutil.Process().children())
    for contestant, event in Contest(plan).messages():
        tally.add(contestant, event)
        if isinstance(event, worker.RoundEnded):
            turns.append(contestant.threads)
        if (
            isinstance(event, worker.RoundEnded)
            and contestant.threads == 2
            and tally.records[contestant].rounds == 2
        ):
            max(set(psutil.Process().children()) - others, key=psutil.Process.create_time).kill()
    assert (turns[:2], sorted(turns[2:4]), turns[4:]) == ([1, 2], [1, 2], [1] * 8)
    whole, crashed = tally.runs()
    assert [len(run.measurements[0].samples) for run in (whole, crashed)] == [10, 2]
    assert "Stopped in round 3 of 10" in crashed.warnings[0]
    (failure,) = tally.failures()
    fate = "stopped unexpectedly" if psutil.WINDOWS else "was killed"
    assert failure.startswith(f"numpy, 2 threads: the worker process {fate}")
    assert set(psutil.Process().children()) == others
