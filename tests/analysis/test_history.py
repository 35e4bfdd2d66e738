import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import sidebench
from sidebench.analysis.history.sequences import is_history
from sidebench.analysis.history.steps import fit_levels
from tests.analysis.histories import commit_of, noise, runs_of, with_step


def history(runs):
    (found,) = sidebench.history(runs_of(runs) if isinstance(runs, np.ndarray) else runs).to_dict()[
        "histories"
    ]
    return found


def steps(found):
    return {
        each["name"]: [step["run"] for step in each["steps"]] for each in found["series"] if each["steps"]
    }


@pytest.mark.parametrize(("benchmarks", "runner"), [(10, 0), (10, 0.1), (6, 0), (6, 0.05), (8, 0), (5, 0.03)])
def test_the_commit_is_named_even_if_it_slowed_most_benchmarks(benchmarks, runner):
    found = history(with_step(benchmarks, own=0.003, runner=runner))
    assert found["answer"] == "Since 3 May, c000020a has made 4 benchmarks 25% slower"
    assert steps(found) == {f"b{row}": [32] for row in range(4)}
    (step,) = found["series"][0]["steps"]
    assert step["interval"][0] < step["ratio"] == pytest.approx(0.8, abs=0.01)
    assert (step["range"], found["shared_steps"]) == ([32, 32], [])


def test_a_step_smaller_than_the_runners_noise_is_found():
    values = noise(12, 120, runner=0.12)
    values[3, 70:] *= 1.05
    found = history(values)
    assert steps(found) == {"b3": [70]}
    assert found["series"][0]["noise"] == pytest.approx(0.01, rel=0.25)
    assert found["series"][0]["raw_noise"] > 0.09


def test_a_ratio_above_one_is_better_in_either_direction():
    found = history(runs_of(with_step(), unit="op/s", better="higher"))
    assert found["series"][0]["steps"][0]["ratio"] == pytest.approx(1.25, abs=0.02)
    assert found["answer"].startswith("Nothing has become slower. Since 3 May")


def test_a_change_of_unit_is_no_step():
    runs = runs_of(noise(1, 30))
    for run in runs[15:]:
        run.measurements = [replace(each, unit="ms", value=each.value * 1000) for each in run.measurements]
    (series,) = history(runs)["series"]
    assert (series["steps"], series["unit"], series["level"]) == ([], "ms", pytest.approx(1000, rel=0.01))


def test_a_spike_is_no_step_and_an_undone_regression_is_recovered():
    values = noise(2, 80)
    values[0, 30:32] *= 3
    values[1, 30:45] *= 1.2
    found = history(values)
    assert steps(found) == {"b1": [30, 45]}
    assert [step["recovered"] for step in found["series"][1]["steps"]] == [True, False]
    assert found["answer"] == "No change is still in effect after 80 runs"


def test_what_is_still_in_effect_comes_first():
    values = noise(10, 90)
    values[0, 20:40] *= 2
    values[1, 50:] *= 1.1
    values[2, 70:] /= 1.5
    changes = [(each["series"], each["in_effect"]) for each in history(values)["changes"]]
    assert changes == [(["b1"], True), (["b2"], True), (["b0"], False), (["b0"], False)]


def test_creep_is_reported_as_creep_and_a_staircase_as_steps():
    values = noise(8, 120, own=0.005)
    values[0] *= np.geomspace(1, 1.3, 120)
    values[1] *= 1.08 ** (np.arange(120) // 40)
    found = history(values)
    (creep,) = found["series"][0]["creep"]
    assert (creep["run"], creep["until"], creep["ratio"]) == (0, 119, pytest.approx(1 / 1.3, abs=0.01))
    assert steps(found) == {"b1": [40, 80]}
    assert found["answer"] == "Since 1 Apr, b0 has crept 30% slower"


def test_sharp_steps_in_wandering_noise_are_not_taken_for_creep():
    logs = np.cumsum(np.random.default_rng(3).normal(0, 0.005, 150))
    logs += 0.6 * (np.arange(150) >= 70) + 1.4 * (np.arange(150) >= 140)
    large = [shift[:2] for shift in fit_levels(logs).shifts if abs(shift.size) > 0.2]
    assert large == [(70, 70), (140, 140)]


def test_a_new_machine_is_reported_once_with_what_differs():
    values = noise(8, 60)
    values[:, 25:] *= np.linspace(1.1, 1.2, 8)[:, None]
    found = history(runs_of(values, lambda run: {"Processor": "Alder" if run < 25 else "Birch"}))
    (shared,) = found["shared_steps"]
    assert (shared["run"], shared["system"], steps(found)) == (25, {"Processor": ["Alder", "Birch"]}, {})
    assert shared["ratio"] == pytest.approx(1 / 1.15, abs=0.02)
    assert found["answer"].endswith("slower: the system changed (Processor Alder → Birch)")


def test_machines_that_run_side_by_side_are_separate_histories():
    slow, fast = (
        runs_of(noise(3, 20) * size, lambda _, n=name: {"Processor": n})
        for name, size in (("Alder", 2), ("Birch", 1))
    )
    found = sidebench.history([*slow, *fast]).to_dict()["histories"]
    assert [(each["name"], len(each["runs"]), each["changes"]) for each in found] == [
        ("Alder", 20, []),
        ("Birch", 20, []),
    ]


def test_runs_are_ordered_by_date_and_re_runs_are_samples():
    runs = runs_of(with_step())
    again = [replace(run, date="2024-06-01") for run in runs_of(with_step(seed=2))[5:7]]
    found = history([*again, *reversed(runs)])
    assert [run["commit"] for run in found["runs"]] == [commit_of(number) for number in range(40)]
    assert ([run["repeats"] for run in found["runs"][4:8]], steps(found)["b0"]) == ([1, 2, 2, 1], [32])


def test_a_step_in_a_gap_could_be_any_commit_of_it_and_benchmarks_come_and_go():
    values = noise(6, 60)
    values[0, 28:] *= 1.3
    values[0, 25:30] = values[1, :40] = values[2, 45:] = np.nan
    values[2, 20:] *= 2
    found = history(values)
    assert steps(found) == {"b0": [30], "b2": [20]}
    assert found["series"][0]["steps"][0]["range"] == [25, 30]
    assert "c00001ea or a commit near it has made b0" in found["answer"]


def test_another_workload_is_another_series():
    runs = runs_of(with_step(1))
    for number, run in enumerate(runs):
        run.measurements[0].workload = "new" if number >= 32 else "old"
    found = history(runs)
    assert (sorted(each["name"] for each in found["series"]), found["changes"]) == (["b0", "b0 #2"], [])


def correlated(random, shape, share=0.7):
    values = random.normal(0, 0.04, shape)
    for run in range(1, shape[1]):
        values[:, run] += share * values[:, run - 1]
    return values


@pytest.mark.parametrize(
    "make",
    [
        lambda random, shape: 0.03 * random.standard_t(2, shape),
        lambda random, shape: np.log(np.round(random.normal(10.2, 0.4, shape))),
        lambda random, shape: random.normal(0, 0.01, shape) + 0.2 * (random.random(shape) < 0.15),
        correlated,
    ],
    ids=["heavy tails", "quantised", "two runners", "correlated"],
)
def test_unchanged_series_have_under_one_false_step_in_twenty(make):
    assert sum(len(fit_levels(row).shifts) for row in make(np.random.default_rng(5), (80, 300))) < 4


def test_real_noise_of_unchanged_code_hides_no_large_step(shared, tmp_path):
    for path in (shared / "noise").glob("go-calm-*"):
        (tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    runs = sidebench.read(tmp_path)
    assert len(steps(history(runs))) <= 1
    for run in runs[12:]:
        run.measurements[6].value *= 1.5
    assert steps(history(runs))[runs[0].measurements[6].name] == [12]


@settings(max_examples=25)
@given(st.integers(1, 7), st.integers(1, 30), st.integers(0, 999), st.sampled_from([0, 0.3, 0.8]))
def test_any_values_give_every_report_and_a_gate(benchmarks, runs, seed, gaps):
    random = np.random.default_rng(seed)
    values = random.choice([0, 1, 1, 1, 1, 2, 1e-9, 1e12], (benchmarks, runs // 3 + 1)).repeat(3, axis=1)[
        :, :runs
    ]
    values[random.random(values.shape) < gaps] = np.nan
    values[0, 0] = 1
    result = sidebench.history(runs_of(values))
    gate = result.gate(5)
    for format in ("json", "markdown", "html"):
        assert gate.outcome in result.report(format, gate=gate)


@pytest.mark.parametrize(
    ("rows", "factor", "outcome"),
    [
        (0, 1.0, "passed"),
        (0, 1.04, "passed"),
        (0, 1.15, "failed"),
        (0, 0.5, "passed"),
        (slice(None), 1.1, "passed"),
        (slice(None), 2.0, "failed"),
    ],
)
def test_the_gate_holds_the_newest_run_against_the_present_level(rows, factor, outcome):
    values = with_step(runs=50, runner=0.08)
    values[:, -1] = with_step(runs=50)[:, -1]
    values[rows, -1] *= factor
    assert sidebench.history(runs_of(values)).gate(5).outcome == outcome


def test_the_gate_goes_by_each_benchmarks_own_noise():
    values = noise(2, 40)
    values[1] **= 10
    values[:, -1] = 1.15
    result = sidebench.history(runs_of(values))
    assert [(each["name"], each["kind"]) for each in result.gate(5).findings] == [
        ("b0", "regressed"),
        ("b1", "not significant"),
    ]
    assert result.to_dict()["histories"][0]["answer"] == "The newest run, c000027a, is worse than usual in b0"


def test_a_failure_trips_the_gate_and_a_removal_does_not():
    runs = runs_of(noise(3, 20))
    del runs[-1].measurements[0]
    gate = sidebench.history(runs).gate(5)
    assert gate.outcome == "passed" and "1 vanished." in gate.summary
    runs[-1].measurements[0] = replace(runs[-1].measurements[0], value=None, status="failed")
    assert sidebench.history(runs).gate(5).outcome == "failed"


def test_only_many_runs_that_follow_one_another_are_a_history():
    runs = runs_of(noise(1, 14))
    plain = [replace(run, commit="", date="") for run in runs]
    assert is_history(runs) and not is_history(runs[:11])
    assert is_history([replace(run, name=f"nightly-{number}") for number, run in enumerate(plain)])
    assert is_history([replace(run, name=f"04/{day + 10}/2024") for day, run in enumerate(plain)])
    assert not is_history([replace(run, name=f"threads-{2**number}") for number, run in enumerate(plain)])
    assert not is_history([replace(run, commit="", name="x", system={"Processor": run.name}) for run in runs])


@pytest.mark.parametrize(
    ("slow", "outcome"), [([10], "failed"), ([10, -2], "failed"), ([10, 25], "passed")], ids=str
)
def test_spikes_that_recur_are_noise_to_the_gate_and_a_lone_one_is_not(slow, outcome):
    values = noise(1, 50)
    values[0, [*slow, -1]] *= 1.25
    assert sidebench.history(runs_of(values)).gate(5).outcome == outcome


def test_runs_of_one_name_go_by_their_dates():
    runs = [replace(run, name="cpu", commit="") for run in runs_of(with_step(1))]
    assert "slower since 2024-05-03" in sidebench.history(runs).report()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_step_in_half_the_benchmarks_is_not_split_with_the_others(seed):
    found = history(with_step(8, own=0.02, runner=0.08, seed=seed))
    assert steps(found) == {f"b{row}": [32] for row in range(4)}
    assert found["series"][0]["steps"][0]["ratio"] == pytest.approx(0.8, abs=0.03)
