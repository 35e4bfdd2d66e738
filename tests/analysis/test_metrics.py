"""Several figures of one benchmark: which count, and how the gate holds them."""

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.gate import check_gate
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from tests.analysis.builders import measurement, run, section


def served(name, rate, latency, memory=5.0):
    return run(
        name,
        measurement("chat", rate, metric="throughput", headline=True, unit="tok/s", better="higher"),
        measurement("chat", latency, metric="p99 latency", headline=True),
        measurement("chat", memory, metric="memory", unit="GB"),
    )


def go(name, time, allocations):
    return run(
        name,
        *(measurement(each, time) for each in ("parse", "print")),
        *(measurement(each, n, metric="allocs/op", unit="allocs/op") for each, n in allocations.items()),
    )


def gate(*runs, percent=5, **options):
    return check_gate(Comparer(runs).compare(View()), percent, **options)


def test_each_headline_metric_has_a_mean_in_its_own_direction():
    found = section(served("old", 100.0, 0.1), served("new", 200.0, 1.0, memory=50.0))
    assert {mean.label: mean.geomeans[1] for mean in found.metrics} == pytest.approx(
        {"throughput": 2, "p99 latency": 0.1}
    )
    assert found.summary == [
        "new (throughput): 2.00× against old over 1 row, ahead.",
        "new (p99 latency): 0.10× against old over 1 row, behind.",
    ]
    rate, memory, latency = found.rows
    assert (rate.headline, memory.headline, latency.headline) == (True, False, True)
    assert memory.parent == rate.id


def test_a_worse_headline_metric_trips_the_gate_and_a_side_figure_does_not():
    old = served("old", 100.0, 0.1)
    assert [finding.name for finding in gate(old, served("new", 200.0, 1.0)).findings] == [
        "chat (p99 latency)"
    ]
    assert gate(old, served("new", 100.0, 0.1, memory=50.0)).outcome == "passed"


def test_the_gate_can_hold_a_side_figure():
    old, new = go("old", 1.0, {"parse": 0.0, "print": 0.0}), go("new", 1.0, {"parse": 0.0, "print": 2.0})
    assert gate(old, new).outcome == "passed"
    held = gate(old, new, metrics=["allocs/op"])
    assert [(each.kind, each.name) for each in held.findings] == [("regressed", "print (allocs/op)")]
    assert held.judged == 4


def test_the_last_matching_pattern_sets_a_rows_percentage():
    old, new = go("old", 1.0, {}), go("new", 1.2, {})
    assert [each.name for each in gate(old, new, limits=[("parse", 30)]).findings] == ["print"]
    assert [each.name for each in gate(old, new, limits=[("p", 30), ("parse", 1)]).findings] == ["parse"]


@pytest.mark.parametrize("options", [{"metrics": ["alloc/op"]}, {"limits": [("pars$", 1)]}])
def test_a_mistyped_metric_or_pattern_cannot_pass(options):
    runs = [go(name, 1.0, {"parse": 1.0}) for name in ("old", "new")]
    assert gate(*runs, **options).outcome == "undecided"


def test_an_assumed_direction_yields_to_another_file_and_to_the_user():
    guessed = [
        run(name, measurement("x", value, better_assumed=True)) for name, value in (("a", 1.0), ("b", 2.0))
    ]
    plain = section(*guessed)
    assert (plain.cell(0, 1).ratio, plain.rows[0].better_assumed) == (0.5, True)
    assert any("assumed" in caveat for caveat in plain.caveats)
    assert section(*guessed, assumptions={EVERY_ROW: Assumption(better="higher")}).cell(0, 1).ratio == 2
    overruled = section(guessed[0], run("b", measurement("x", 2.0, better="higher")))
    assert (overruled.cell(0, 1).ratio, overruled.rows[0].better_assumed) == (2, False)
