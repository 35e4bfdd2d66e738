import json

import pytest

import sidebench
from sidebench.analysis.gate import check_gate
from sidebench.formats.load import load_bytes
from tests.analysis.builders import measurement, run
from tests.present.samples import comparison, scaled

ANCHOR = measurement("anchor", 1.0)


def gate(old, new, percent=5, allow_missing=False, **view):
    """Both runs also hold one unchanged row."""
    runs = run("old", ANCHOR, *old), run("new", ANCHOR, *new)
    return check_gate(comparison(*runs, **view), percent, allow_missing=allow_missing)


def x(value, **fields):
    return [measurement("x", value, **fields)]


def kinds(result):
    return result.outcome, [finding.kind for finding in result.findings]


@pytest.mark.parametrize(
    ("better", "old", "new", "outcome"),
    [
        ("lower", 100, 105, "passed"),
        ("lower", 100, 105.01, "failed"),
        ("lower", 100, 50, "passed"),
        ("higher", 105, 100, "passed"),
        ("higher", 100, 95.1, "failed"),
        ("higher", 100, 0, "failed"),
        ("higher", 100, -1, "failed"),
        ("higher", 0, 100, "passed"),
        ("lower", 0, 1, "failed"),
        ("lower", 0, 0, "passed"),
        ("lower", -10, -5, "failed"),
        ("lower", 1e-300, 1e300, "failed"),
    ],
)
def test_the_limit(better, old, new, outcome):
    assert gate(x(old, better=better), x(new, better=better)).outcome == outcome


def test_a_passing_benchmark_is_still_held_to_its_value():
    assert kinds(gate(x(1.0, status="pass"), x(9.0, status="pass"))) == ("failed", ["regressed"])


def test_a_command_that_begins_to_fail_trips_it_however_quickly_it_does():
    def timed(seconds, code):
        result = {"command": "x", "mean": seconds, "times": [seconds], "exit_codes": [code]}
        return load_bytes(json.dumps({"results": [result]}).encode(), "times.json").runs[0].measurements

    assert kinds(gate(timed(1.0, 0), timed(0.01, 1))) == ("failed", ["failed"])
    assert kinds(gate(timed(1.0, 1), timed(1.0, 1))) == ("passed", [])


@pytest.mark.parametrize(
    ("result", "failure"),
    [
        ("BenchmarkX-8 100 5 ns/op\n", "--- FAIL: BenchmarkX-8\n"),
        ("Benchmark  Time  CPU  Iterations\nBM_X  5 ns  5 ns  100\n", "BM_X ERROR OCCURRED: 'no memory'\n"),
    ],
)
def test_one_failed_repetition_trips_it(result, failure):
    old, new = (load_bytes(log.encode(), "log").runs[0].measurements for log in (result, result + failure))
    assert kinds(gate(old, new)) == ("failed", ["failed"])


def test_an_untested_row_is_judged_by_size_and_marked():
    (finding,) = gate(x(1.0), x(2.0)).findings
    assert finding.text == "regressed in new: x: 1.000 s → 2.000 s, 0.50×, judged by size alone"


def test_a_tested_row_must_be_significant():
    noisy = [0.5, 1.5, 0.7, 1.3, 1.0, 0.9]
    assert kinds(gate(x(noisy), x([each * 1.1 for each in noisy]))) == ("passed", ["not significant"])
    tripped = gate(x(scaled(1)), x(scaled(1.1)))
    assert kinds(tripped) == ("failed", ["regressed"])
    assert tripped.findings[0].detail.endswith("p < 0.001")


def test_a_fall_to_zero_trips_with_samples_too():
    assert gate(x(scaled(1), better="higher"), x(scaled(0), better="higher")).outcome == "failed"


def test_the_display_threshold_has_no_say():
    assert gate(x(scaled(1)), x(scaled(1.1)), threshold=50).outcome == "failed"
    assert gate(x(scaled(1)), x(scaled(1.04)), threshold=0).outcome == "passed"


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (x(1.0), [], "vanished"),
        (x(1.0), x(None, status="skipped"), "vanished"),
        (x(1.0), x(1.0, unit="MB"), "vanished"),
        (x(1.0), x(None, status="pass"), "vanished"),
        (x(None, status="pass"), [], "vanished"),
        (x(1.0), x(None), "failed"),
        (x(1.0), x(float("nan")), "failed"),
        (x(None), x(None), "failed"),
        ([], x(None), "failed"),
    ],
)
def test_failed_and_vanished_benchmarks_trip_unless_allowed(old, new, kind):
    assert kinds(gate(old, new)) == ("failed", [kind])
    assert kinds(gate(old, new, allow_missing=True)) == ("passed", [kind])


def test_pass_to_fail_is_a_regression_and_never_allowed():
    passing, failing = x(None, status="pass"), x(None, status="fail")
    assert kinds(gate(passing, failing, allow_missing=True)) == ("failed", ["regressed"])
    assert kinds(gate(failing, passing)) == ("passed", [])


def test_one_failure_among_repeats_trips():
    runs = [run("old", *x(1.0)), run("a", *x(1.0)), run("b", *x(None))]
    assert kinds(check_gate(comparison(*runs, repeats=(("a", "b"),)), 5)) == ("failed", ["failed"])


@pytest.mark.parametrize(
    ("old", "new", "listed"),
    [
        ([], x(1.0), []),
        (x(None, status="series"), [], []),
        (x(1.0) + x(1.0, metric="CPU time"), x(1.0) + x(9.0, metric="CPU time"), []),
        (x(1.0, workload="small"), x(9.0, workload="large"), ["not judged"]),
        (x(1.0, better=None), x(9.0, better=None), ["not judged"]),
        (x(None), x(9.0), ["not judged"]),
    ],
)
def test_what_stays_out(old, new, listed):
    assert kinds(gate(old, new)) == ("passed", listed)


def test_the_filter_narrows_it():
    assert (
        gate(x(1.0), x(2.0), filter="anchor").summary
        == "Gate passed: 0 of 1 worse than old by over 5% (only rows that match 'anchor')."
    )
    assert "the filter matches none" in gate(x(1.0), x(2.0), filter="typo").summary


@pytest.mark.parametrize("allow_missing", [False, True])
@pytest.mark.parametrize(
    "runs",
    [
        [x(1.0)],
        [x(1.0), []],
        [x(1.0), [ANCHOR]],
        [x(1.0, better=None), x(1.0, better=None)],
        [x(1.0, workload="ours"), x(1.0)],
        [x(0.0), x(0.0)],
        [x(1.0, metric="B/op"), x(1.0, metric="B/op")],
    ],
)
def test_with_nothing_to_judge_it_is_undecided(runs, allow_missing):
    compared = comparison(*(run(f"run {index}", *rows) for index, rows in enumerate(runs)))
    result = check_gate(compared, 5, allow_missing=allow_missing)
    assert result.outcome == "undecided"
    assert "no row can be judged" in result.summary


def test_more_than_two_columns_need_a_named_baseline_and_each_is_held_against_it():
    runs = [run("a", *x(2.0)), run("b", *x(1.0), source="out/b.json"), run("c", *x(1.0))]
    assert "name the baseline with --baseline (one of a, b, c)" in check_gate(comparison(*runs), 5).summary
    assert check_gate(comparison(*runs, baselines=("a",)), 5).outcome == "passed"
    (finding,) = check_gate(comparison(*runs, baselines=("b.json",)), 5).findings
    assert finding.column.name == "a"


@pytest.mark.parametrize("rows", [[ANCHOR], [], x(1.0, workload="other")])
def test_a_column_that_escapes_judgement_prevents_a_pass(rows):
    runs = [run("a", *x(1.0)), run("b", *x(1.0)), run("c", *rows)]
    assert check_gate(comparison(*runs, baselines=("a",)), 5).outcome == "undecided"


def test_a_run_is_no_baseline_for_columns_by_parameter():
    sizes = run("a", *(measurement(f"x/{size}", 1.0) for size in (1, 2, 3)))
    outcomes = [check_gate(comparison(sizes, columns="input", baselines=(name,)), 5).outcome for name in "a2"]
    assert outcomes == ["undecided", "passed"]


def test_an_undecided_gate_still_names_its_baseline():
    runs = run("old", *x(1.0)), run("new", ANCHOR)
    assert check_gate(comparison(*runs), 5).summary.endswith("The baseline is old.")


def test_the_summary_names_what_was_never_held():
    runs = [run("a", *x(1.0)), run("b", *x(1.0)), run("c", ANCHOR), run("d", *x(9.0))]
    runs[1].left_out = ["b.txt: line 3 is damaged"]
    compared = comparison(*runs, baselines=("a",), hidden=("d",))
    result = check_gate(compared, 5, allow_missing=True)
    assert result.summary == (
        "Gate passed: 0 of 1 worse than a by over 5%. "
        "Rows were left out with a warning: b.txt: line 3 is damaged. "
        "The view leaves out d. Not held, as no other column shares a benchmark: c."
    )
    sizes = run("a", ANCHOR, measurement("x/1", 1.0), measurement("x/2", 1.0))
    assert "with no input are left out: 1." in check_gate(comparison(sizes, columns="input"), 5).summary


def test_the_summary_names_rows_that_the_baseline_lacks():
    assert gate([], x(9.0)).summary.endswith("Not held, as the baseline has no result: x.")


def test_a_saved_copy_still_says_that_rows_were_left_out(tmp_path):
    table, copy = tmp_path / "times.csv", tmp_path / "copy.sidebench"
    table.write_text("name,old (ms),new (ms)\nx,10,1,000\ny,12,12\n")
    sidebench.compare(table).save(copy)
    summary = sidebench.compare(copy).gate(5).summary
    assert "left out with a warning" in summary
    assert summary == sidebench.compare(table).gate(5).summary


@pytest.mark.parametrize(
    ("first", "second", "in_folder", "doubted"),
    [
        ("new", "old", False, True),
        ("0b77d21", "f3a9c1e", True, True),
        ("0b77d21", "f3a9c1e", False, False),
        ("old", "new", True, False),
        ("v1.9", "v1.10", True, False),
    ],
)
def test_the_summary_doubts_an_order_that_the_alphabet_gave(tmp_path, first, second, in_folder, doubted):
    paths = [tmp_path / f"{name}.txt" for name in (first, second)]
    for path in paths:
        path.write_text("BenchmarkSort 100 10 ns/op\n")
    inputs = tmp_path if in_folder else paths
    assert (f"If {second} is the earlier one" in sidebench.compare(inputs).gate(5).summary) == doubted
    assert "earlier" not in sidebench.compare(inputs, baseline=first).gate(5).summary
