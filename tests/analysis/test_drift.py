"""Verdicts on samples that share the machine's state, and on samples measured in turns."""

import re

import numpy as np
import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.gate import check_gate
from sidebench.analysis.view import View
from tests.analysis.builders import measurement, pair, run, section


def invocation(name, factors, seed, states=1.0, noise=0.003, count=10, **fields):
    """A row for each factor. `states` multiplies the samples, by row and by time."""
    samples = np.exp(np.random.default_rng(seed).normal(0, noise, (len(factors), count)))
    samples *= np.array(factors)[:, None] * states
    fields = {"sampling": "process"} | fields
    return run(name, *(measurement(f"r{i}", each.tolist(), **fields) for i, each in enumerate(samples)))


def verdicts(old, new):
    found = section(old, new)
    return [found.cell(row, 1).verdict for row in range(len(found.rows))]


def gate(*runs, percent=5, view=None, **options):
    return check_gate(Comparer(runs).compare(view or View()), percent, **options)


def spells(rows=20, length=4, count=10):
    """Every third row meets a spell in which the machine is 60% slower."""
    states = np.ones((rows, count))
    states[::3, :length] = 1.6
    return states


def test_many_quiet_rows_show_a_small_change_and_one_row_keeps_the_floor():
    old, new = invocation("old", [1] * 20, 0), invocation("new", [1.06] + [1] * 19, 1)
    assert verdicts(old, new) == ["worse"] + ["same"] * 19
    assert gate(old, new).outcome == "failed"
    lone = [verdicts(invocation("old", [1], 0), invocation("new", [factor], 1)) for factor in (1.06, 1.15)]
    assert lone == [["unknown"], ["worse"]]


def test_on_a_quiet_machine_a_change_to_every_row_is_a_change():
    assert verdicts(invocation("old", [1] * 20, 0), invocation("new", [1.12] * 20, 1)) == ["worse"] * 20


def test_what_some_rows_saw_the_machine_do_may_explain_the_others():
    old, new = invocation("old", [1] * 20, 0, spells()), invocation("new", [1, 1.5, 3] + [1] * 17, 1)
    found = section(old, new)
    assert verdicts(old, new) == ["unknown", "unknown", "worse"] + ["unknown"] * 17
    assert (found.cell(1, 1).p < 0.001, found.cell(1, 1).significant) == (True, False)
    assert "could explain up to 110%" in found.cell(1, 1).reason
    assert found.summary[-1].startswith("This machine was restless: changes under 110% cannot be told")
    assert "sidebench race" in found.summary[-1]


def test_bursts_show_that_a_whole_invocation_may_have_been_slow():
    slow = invocation("new", [1.8] * 12, 1, count=60)
    assert set(verdicts(invocation("old", [1] * 12, 0, count=60), slow)) == {"worse"}
    assert set(verdicts(invocation("old", [1] * 12, 0, spells(12, 3, 60), count=60), slow)) == {"unknown"}


def test_neither_a_filter_nor_another_run_changes_the_drift():
    old, new = invocation("old", [1] * 20, 0), invocation("new", [1.06] + [1] * 19, 1)
    restless = invocation("third", [1] * 20, 2, spells())
    assert section(old, new, restless, filter="r0").cell(0, 1).verdict == "worse"


def test_a_gate_says_when_it_could_not_have_seen_its_percentage():
    old, new = invocation("old", [1] * 20, 0), invocation("new", [1] * 20, 1)
    assert gate(old, new).summary == "Gate passed: 0 of 20 worse than old by over 5%."
    assert "could not have seen a regression of 1%: changes under 4%" in gate(old, new, percent=1).summary
    blind = gate(old, invocation("new", [1] * 20, 1, spells()))
    assert blind.outcome == "passed"
    assert "could not have seen a regression of 5%: changes under 110%" in blind.summary


def test_a_benchmark_that_failed_is_not_also_one_that_noise_could_hide():
    result = gate(invocation("old", [1], 0), invocation("new", [1], 1, had_errors=True))
    assert result.summary == "Gate failed: 0 of 0 worse than old by over 5%, 1 failed."


def test_a_steady_count_has_no_drift():
    def counting(name, allocations, seed):
        timed = invocation(name, [1] * 3, seed, spells(3))
        count = measurement(
            "r0", [allocations] * 10, metric="allocs/op", unit="allocs/op", sampling="process"
        )
        return run(name, *timed.measurements, count)

    result = gate(counting("old", 100, 0), counting("new", 101, 1), percent=0, metrics=["allocs/op"])
    assert [finding.name for finding in result.findings if finding.trips] == ["r0 (allocs/op)"]


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ([1.0, 1.01, 0.99, 1.0], [1.06, 1.05, 1.07, 1.06], "worse"),
        ([1.0, 1.3, 0.9, 1.0], [1.31, 1.1, 1.32, 1.05], "unknown"),
    ],
)
def test_appended_rounds_are_judged_by_their_invocations(old, new, verdict):
    runs = [
        invocation(name, [1], seed, np.repeat(states, 10), count=40, invocations=(10,) * 4)
        for seed, (name, states) in enumerate({"old": old, "new": new}.items())
    ]
    cell = section(*runs).cell(0, 1)
    assert (cell.verdict, cell.test, cell.p < 0.001) == (verdict, "Mann-Whitney U test", True)


@pytest.mark.parametrize(("second", "verdict"), [(1.0, "worse"), (0.85, "unknown")])
def test_two_repeats_show_the_drift_between_them(second, verdict):
    factors = {"a": 1.0, "b": second, "c": 1.08, "d": 1.08}
    runs = [invocation(name, [factor], seed) for seed, (name, factor) in enumerate(factors.items())]
    assert section(*runs, repeats=(("a", "b"), ("c", "d"))).cell(0, 1).verdict == verdict


def test_without_samples_the_floor_stays():
    stated = {"deviation": 0.005, "count": 50, "sampling": "process"}
    assert [pair(1.0, new, **stated).verdict for new in (1.09, 1.12)] == ["unknown", "worse"]


def race(factor, pairing="one", rounds=20):
    machine = np.exp(np.random.default_rng(9).normal(0, 0.3, rounds))
    fields = {"sampling": "runs", "count": rounds}
    return (
        invocation("old", [1], 0, machine, pairing="one", **fields),
        invocation("new", [factor], 1, machine, pairing=pairing, **fields),
    )


def test_rounds_in_turns_see_through_a_restless_machine():
    cell = section(*race(1.03)).cell(0, 1)
    assert (cell.verdict, cell.test) == ("worse", "paired sequential test")
    assert 0.96 < cell.ratio_interval[0] < 1 / 1.03 < cell.ratio_interval[1] < 0.98
    assert verdicts(*race(1.0)) == ["same"]
    assert verdicts(*race(1.03, pairing="another")) == ["unknown"]
    assert "could not" not in gate(*race(1.0)).summary
    assert "could not have seen" in gate(*race(1.0, rounds=3), percent=1).summary


@pytest.mark.parametrize(
    ("factor", "span"),
    [
        (1.1, r"\d+% and \d+% slower"),
        (0.5, r"1\.99× and 2\.0× faster"),
        (1, r"0\.\d% slower and 0\.\d% faster"),
    ],
)
def test_the_answer_of_a_race_gives_its_rounds_and_its_interval(factor, span):
    basis = Comparer(race(factor)).compare(View()).sections[0].basis
    assert re.fullmatch(f"Measured in turns over 20 rounds: between {span}, with 95% confidence.", basis)


def test_an_interval_that_says_nothing_is_not_shown_but_the_gate_knows_it():
    old, new = race(1.0, rounds=3)
    new.measurements[0].samples[0] *= 4
    assert section(old, new).cell(0, 1).ratio_interval is None
    assert "even the largest changes cannot be told from noise" in gate(old, new).summary


def test_a_ratio_of_minima_is_not_shown_outside_the_paired_interval():
    old, new = race(1.0)
    new.measurements[0].samples[0] /= 10
    assert section(old, new, statistic="min").cell(0, 1).ratio_interval is None


def test_one_row_that_is_noisy_by_nature_does_not_silence_the_others():
    states = np.ones((5, 10))
    states[0, :4] = 2
    old, new = invocation("old", [1] * 5, 0, states), invocation("new", [1, 1.2, 1, 1, 1], 1, states)
    assert verdicts(old, new)[1] == "worse"
