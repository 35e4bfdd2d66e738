import subprocess
import sys

import pytest
from msgspec.structs import replace

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from sidebench.formats.load import load_path
from sidebench.measure.machine import watch_load
from sidebench.measure.storage import save_runs, saved_files
from sidebench.pinn.findings import crossover, findings
from sidebench.pinn.plan import Plan
from sidebench.results.identity import identified
from sidebench_kernels.network import Shape
from tests.pinn.made_up import gpu_against_cpu, tally_of

STEP = Plan(pattern="single_step_fully_opt/200$", quick=True)


def steady(*_):
    return 1e-3


def judged(*runs):
    """The second run's cells, in the rows that both have."""
    (section,) = Comparer(identified(runs)).compare(View()).sections
    return {
        row.name: section.cell(index, 1)
        for index, row in enumerate(section.rows)
        if section.present[index].all()
    }


def test_rates_follow_from_the_work():
    (run,) = tally_of(STEP, steady, peak=100e9).runs()
    (step,) = run.measurements
    assert {rate.unit: rate.value for rate in step.throughput} == pytest.approx(
        {"elem/s": 200e3, "flop/s": 9 * 41_216 * 200e3}
    )
    assert step.details["Share of peak"] == "74%"
    assert findings([run]) == [f"{run.name}: up to 74.2 GFLOP/s, 74% of the measured peak, in {step.name}."]
    assert not run.warnings


def test_a_peak_that_a_sample_beats_gives_no_share():
    (run,) = tally_of(STEP, lambda who, row, number: 1e-3 if number else 5e-4, peak=100e9).runs()
    assert "Share of peak" not in run.measurements[0].details
    assert run.system["Measured peak"].startswith("unknown")


def test_load_and_drift_are_warned_of():
    (run,) = tally_of(STEP, lambda who, row, number: 1 + number // 5, foreign_cores=500).runs()
    busy, drifted = run.warnings
    assert "busy" in busy
    assert "single_step_fully_opt/200 drifted" in drifted
    assert run.measurements[0].details["Drift"] == "+100%"
    assert run.measurements[0].message == "the time drifted during the run"


def test_a_busy_machine_advises_one_thread_for_a_peer_that_uses_several():
    plan = Plan(backends=("cpu", "torch"), threads=(1, 2), pattern="mse.*/200", quick=True)
    runs = tally_of(plan, lambda *_: 1.0, foreign_cores=500).runs()
    assert [run.name for run in runs if "one thread" in run.warnings[0]] == ["PyTorch on Ryzen 7, 2 threads"]


def test_another_programs_work_counts_as_load():
    load = watch_load()
    subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.3: pass"], check=True)
    assert load().foreign_seconds > 0.2


def test_the_suite_lines_up_with_the_criterion_log_and_gets_no_verdict(corpus):
    (log,) = load_path(corpus / "core" / "pinn-criterion.txt").runs
    cells = judged(log, *tally_of(Plan(), steady).runs())
    assert len(cells) == 32
    assert {(cell.like_for_like, cell.verdict) for cell in cells.values()} == {(False, "unknown")}


def test_shapes_differ_only_in_the_rows_of_the_network():
    plans = [
        Plan(pattern="(mse_computation|lffn_mlp)/200", shape=shape) for shape in (Shape(), Shape(24, 40, 2))
    ]
    cells = judged(*(tally_of(plan, steady).runs()[0] for plan in plans))
    assert {name.split("/")[0]: cell.like_for_like for name, cell in cells.items()} == {
        "forward_pass": False,
        "mse_loss": True,
    }


def test_a_gpu_goes_to_a_million_points_with_its_transfers_apart():
    cpu, gpu = runs = gpu_against_cpu()
    assert cpu.measurements[-1].parameters == {"input": "100000"}
    assert [(each.name.rpartition("/")[2], each.metric, each.value) for each in gpu.measurements[-2:]] == [
        ("1000000", None, 50e-6),
        ("1000000", "transfer", pytest.approx(1e-3)),
    ]
    assert findings(runs)[-1] == "In forward_pass_optimized, the GPU overtakes the CPU near 5,000 points."
    family, sizes = cpu.measurements[0].family, cpu.measurements
    cpu.measurements = sizes[:2]
    assert "CPU is ahead at 1,000" in crossover(family, runs)
    cpu.measurements = sizes[2:]
    assert "GPU is ahead at every size from 10,000" in crossover(family, runs)


def test_a_sweep_and_a_device_name_their_runs_apart():
    plan = Plan(backends=("cpu", "cuda", "torch", "cpu"), threads=(1, 2), device=1)
    names = [contestant.name for contestant in plan.contestants()]
    assert names == ["cpu, 1 thread", "cpu, 2 threads", "cuda on GPU 1", "torch on GPU 1"]


def test_a_hundred_steps_stay_small_unless_they_alone_are_asked_for():
    def sizes(points, pattern):
        return [
            name.rpartition("/")[2] for name in Plan(points=points, pattern=pattern).names() if "_100" in name
        ]

    assert sizes((500, 900, 5000), "fully_opt") == ["500"]
    assert sizes((5000,), "fully_opt") == []
    assert sizes((5000,), "train_100_fully_opt") == ["5000"]


def test_runs_saved_in_one_second_are_all_kept():
    runs = gpu_against_cpu()
    paths = [save_runs(runs) for _ in range(3)]
    assert saved_files() == paths[::-1]
    assert load_path(paths[0]).runs[1].measurements == runs[1].measurements


@pytest.mark.parametrize("plan", [Plan(), Plan(score=True), Plan(pattern="mse")])
def test_two_timings_beside_the_criterion_log_are_ranked_and_its_difference_is_said_once(corpus, plan):
    (log,) = load_path(corpus / "core" / "pinn-criterion.txt").runs
    slow, fast = (tally_of(plan, lambda *_, seconds=seconds: seconds).runs()[0] for seconds in (2.0, 1.0))
    comparer = Comparer([log, replace(slow, name="slow"), replace(fast, name="fast")])
    for view in (View(), comparer.best_view()):
        (section,) = comparer.compare(view).sections
        assert section.answer.startswith("fast is 2.0× as fast as slow")
        for texts in (section.caveats, section.summary):
            assert sum("not like for like" in text for text in texts) == 1
    assert [column.name for column in section.columns] == ["slow", "fast", log.name]
    assert section.baseline == 0


def test_two_saved_timings_of_one_machine_go_by_their_times():
    (run,) = tally_of(Plan(score=True), steady).runs()
    comparer = Comparer([replace(run, source=f"2026-03-0{day}-091500.sidebench") for day in (1, 2)])
    (section,) = comparer.compare(comparer.best_view()).sections
    assert [column.name for column in section.columns] == [f"{run.name} ({n} Mar 09:15)" for n in (1, 2)]
    assert section.title == "Score of the PINN kernels"
