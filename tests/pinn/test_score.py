import re

import pytest
from msgspec.structs import replace

from sidebench.pinn import worker
from sidebench.pinn.conclusion import conclude, name_of, reference_runs, so_far
from sidebench.pinn.contest import Tally
from sidebench.pinn.plan import Plan
from sidebench.pinn.score import comparable_score, score_of
from sidebench_kernels.network import Shape
from tests.pinn.made_up import scored

EVEN = (200, 200, 200)


def run_at(gigaflops, **fields):
    return replace(scored([gigaflops] * 3).runs()[0], **fields)


def test_the_score_is_the_geometric_mean_of_three_rates_with_an_interval():
    (run,) = scored((100, 200, 400)).runs()
    assert [each.name.rpartition("/")[2] for each in run.measurements] == ["10000"] * 3
    assert run.name == "Numba on Ryzen 7"
    assert run.system["Score"] == "200 GFLOP/s (95% interval 198 to 202)"
    assert conclude([run], [], []).headline == "Numba on Ryzen 7 scores 200 GFLOP/s, 20% of its peak"


@pytest.mark.parametrize(
    ("tally", "reason"),
    [
        (lambda: scored(EVEN, foreign_cores=500), "the machine was busy"),
        (lambda: scored(EVEN, Plan(score=True, shape=Shape(24, 40, 2))), "of the default network"),
        (lambda: scored(EVEN, Plan(score=True, pattern="forward")), "needs the tuned forward pass, residual"),
    ],
)
def test_what_would_not_compare_gets_no_score_and_is_told_why(tally, reason):
    (run,) = tally().runs()
    headline, sentences, ranking = conclude([run], [run_at(100)], reference_runs())
    assert "Score" not in run.system
    assert re.search(f"[Nn]o score: .*{reason}", " ".join([headline, *sentences]))
    assert not ranking
    assert [each.origin for each in conclude([run_at(100)], [run], []).ranking] == ["now"]


def test_a_run_that_was_stopped_early_has_a_figure_so_far_and_no_score():
    plan = Plan(score=True)
    tally, (contestant,) = Tally(plan), plan.contestants()
    for index, row in enumerate(plan.rows(contestant)):
        assert not so_far(tally.runs())
        tally.add(contestant, worker.Sampled(index, row.flops(plan.shape) / 50e9, 1))
    assert so_far(tally.runs()).endswith("so far: 50.0 GFLOP/s")
    assert conclude(tally.runs(), [], []).headline == "No score: the run has too few samples"


def test_a_gpu_is_also_scored_at_its_best_size():
    def speed(contestant, row):
        return {100_000: 30, 1_000_000: 20}.get(row.points, 10) if contestant.device == 0 else 1

    cpu, gpu = scored(EVEN, Plan(backends=("cpu", "cuda"), score=True), speed, peak=1e13).runs()
    assert gpu.name == "Numba CUDA on RTX 3090"
    assert gpu.system["Score"].startswith("2000 GFLOP/s")
    assert gpu.system["Score at best size"] == "6000 GFLOP/s (95% interval 5941 to 6061) at 100,000 points"
    assert "Score at best size" not in cpu.system
    assert "It is 10.0× as fast as Numba on Ryzen 7." in conclude([cpu, gpu], [], []).sentences


def test_the_ranking_has_the_last_and_best_earlier_runs_and_the_references():
    earlier = [run_at(speed) for speed in (150, 120, 400)]
    references = [run_at(50, name="Laptop"), run_at(250, name="Server")]
    _, sentences, ranking = conclude([run_at(200)], earlier, references)
    assert [(round(each.score.value), each.origin) for each in ranking] == [
        (400, "earlier"),
        (250, "reference"),
        (200, "now"),
        (150, "earlier"),
        (50, "reference"),
    ]
    assert sentences[1].startswith("It is 33% ahead of your last run")
    assert sentences[2] == "It is 20% behind the nearest reference, Server."
    assert conclude([run_at(200)], [run_at(207)], []).sentences[1].startswith("It is level with")


def test_a_sweep_says_how_well_the_threads_scale():
    runs = scored(EVEN, Plan(score=True, threads=(1, 2, 4)), lambda who, _: (who.threads + 2) / 3).runs()
    assert "4 threads are 2.00× as fast as 1, where 4× would be perfect." in conclude(runs, [], []).sentences


def test_the_plain_kernels_enter_as_a_contestant_on_the_same_work():
    plan = Plan(score=True, with_plain=True)
    runs = scored(EVEN, plan, lambda _, row: 1 if row.tuned else 0.05).runs()
    assert "It is 20.0× as fast as Plain Numba on Ryzen 7." in conclude(runs, [], []).sentences


def test_a_run_of_the_first_release_is_named_for_its_hardware():
    assert name_of(run_at(100, name="cpu")) == "Numba on Ryzen 7"


def test_every_reference_has_a_comparable_score_and_its_labels():
    references = reference_runs()
    assert all(
        comparable_score(run) and {"Processor", "sidebench"} <= run.system.keys() for run in references
    )
    # From the rates that its file states: 232.2, 273.4 and 285.0 GFLOP/s.
    assert pytest.approx(262.5, abs=0.1) in [score_of(run).value for run in references]
