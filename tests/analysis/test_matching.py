import math

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import EVERY_ROW, Assumption, View
from sidebench.formats.load import load_bytes
from sidebench.present.formats import render
from tests.analysis.builders import measurement, pair, run, section, sections


def test_units_convert():
    found = section(
        run("a", measurement("x", 2.0, unit="ms")),
        run("b", measurement("x", [400.0, 600.0], unit="Microseconds")),
    )
    cell = found.cell(0, 1)
    assert found.rows[0].unit == "ms"
    assert (cell.value, cell.ratio, *cell.samples, cell.high) == pytest.approx((0.5, 4, 0.4, 0.6, 0.6))


def test_a_value_that_its_rows_unit_cannot_hold_says_so():
    cell = section(run("a", measurement("x", 1.0)), run("b", measurement("x", 1e308, unit="h"))).cell(0, 1)
    assert (cell.value, cell.status, cell.message) == (
        None,
        "failed",
        "the value is too large to be given in s",
    )


def test_other_kinds_of_unit_do_not_match():
    assert len(sections(run("a", measurement("x", 1.0)), run("b", measurement("x", 1.0, unit="MB/s")))) == 2


def test_ratios_are_oriented_so_that_above_one_is_better():
    assert pair(1.0, 2.0).ratio == 0.5
    assert pair(1.0, 2.0, better="higher").ratio == 2
    assert pair(1.0, 2.0, better=None).ratio is None


@pytest.mark.parametrize("bad", [0.0, -1.0, math.nan, math.inf, None])
def test_unusable_values_give_no_ratio(bad):
    assert [pair(*values).ratio for values in ((1.0, bad), (bad, 1.0), (bad, bad))] == [None] * 3


def test_opposite_directions_give_no_ratio():
    found = section(run("a", measurement("x", 1.0)), run("b", measurement("x", 2.0, better="higher")))
    assert found.cell(0, 1).ratio is None
    assert any("disagree" in caveat for caveat in found.caveats)


def test_an_unstated_unit_matches_only_where_one_fits():
    bare = run("bare", measurement("x", 4.0, unit="", better=None))
    found = section(run("a", measurement("x", 2.0, unit="ms")), bare)
    assert found.cell(0, 1).ratio == 0.5
    assert any("states no unit" in caveat for caveat in found.caveats)
    assert len(sections(run("a", measurement("x", 2.0), measurement("x", 2.0, unit="IOPS")), bare)) == 2


def test_assumptions_fill_gaps_and_never_override_a_file():
    runs = run("a", measurement("x", 2.0)), run("b", measurement("x", 500.0, unit="", better=None))
    row = section(*runs).rows[0]
    for key in (row.id, EVERY_ROW):
        assert section(*runs, assumptions={key: Assumption("ms")}).cell(0, 1).ratio == 4
    assert section(runs[0], assumptions={EVERY_ROW: Assumption("ms", "higher")}).rows[:] == [row]


def test_a_recurring_name_keeps_every_value():
    found = section(run("a", measurement("x", 1.0), measurement("x", 2.0)), run("b", measurement("x", 3.0)))
    assert [row.name for row in found.rows] == ["x", "x #2"]
    assert (found.values[:, 0].tolist(), found.cell(1, 1)) == ([1, 2], None)


def test_a_recurring_name_meets_its_own_row_when_read_back_from_csv():
    original = run("a", measurement("x/1", 1.0), measurement("x/1", 2.0))
    exported = render(Comparer([original]).compare(View(sort="value", descending=True)), "csv")
    found = section(original, *load_bytes(exported.encode(), "export.csv").runs)
    assert ([row.name for row in found.rows], found.values.tolist()) == (["x/1", "x/1 #2"], [[1, 1], [2, 2]])


def test_two_names_with_one_family_and_parameters_match_by_name_not_by_order():
    quick, merge = measurement("quick", 1.0, family="sort"), measurement("merge", 5.0, family="sort")
    found = section(run("a", quick, merge), run("b", merge, quick))
    assert ([row.label for row in found.rows], found.values.tolist()) == (
        ["merge", "quick"],
        [[5, 5], [1, 1]],
    )


def test_parameters_are_added_to_a_name_that_lacks_them():
    both = [measurement("x", 1.0), measurement("x", 2.0, parameters={"n": "8"})]
    found = section(run("a", *both), run("b", both[1]))
    assert ([row.name for row in found.rows], found.cell(1, 1).ratio) == (["x", "x - n: 8"], 1)


def test_a_name_that_one_file_leaves_whole_meets_its_split_form():
    whole = run("whole", measurement("sort/1000", 1.0, family="", parameters={}))
    found = section(whole, run("split", measurement("sort/1000", 2.0)))
    assert (found.rows[0].parameters, found.cell(0, 1).ratio) == ({"input": "1000"}, 0.5)


def test_a_failure_that_states_a_value_gets_no_ratio():
    cell = section(run("a", measurement("x", 9.0)), run("b", measurement("x", 0.5, status="failed"))).cell(
        0, 1
    )
    assert (cell.value, cell.ratio, cell.sources[0][1].details) == (None, None, {"Stated value": "0.5 s"})


@pytest.mark.parametrize(("rate", "folded"), [(25.0, 3), (5.0, 2), (None, 2)])
def test_a_restatement_folds_only_where_every_run_bears_it_out(rate, folded):
    def timed(name, rates):
        times = [measurement(f"x/{size}", float(size)) for size in (1, 2, 4)]
        pairs = zip((1, 2, 4), rates, strict=True)
        return run(name, *times, *(measurement(f"x/{n}", r, unit="FPS", better="higher") for n, r in pairs))

    found = section(timed("old", [100.0, 50.0, 25.0]), timed("new", [100.0, 50.0, rate]))
    assert [row.note for row in found.rows if row.parent] == ["the same result: 100 divided by s"] * folded


def test_versions_are_kept_apart_where_one_run_has_both():
    both = run("a", measurement("x", 1.0, version="1"), measurement("x", 2.0, version="2"))
    found = section(both, run("b", measurement("x", 2.0, version="2")))
    assert (found.rows[1].name, found.cell(1, 1).ratio, found.cell(0, 1)) == ("x (2)", 1, None)


def test_other_workloads_line_up_without_a_verdict():
    found = section(
        run("log", measurement("x", [1.0, 1.01, 1.02])),
        run("ours", measurement("x", [2.0, 2.01, 2.02], workload="width 8", message="it drifted")),
    )
    cell = found.cell(0, 1)
    assert (cell.like_for_like, cell.verdict, cell.p) == (False, "unknown", None)
    assert (found.columns[1].geomean, found.columns[1].losses, found.highlights) == (None, 0, [])
    assert "not like for like" in found.caveats[0]
    assert found.summary == ["ours is not like for like with log, so there is no mean and no verdict."]


def test_side_figures_fold_under_their_headline_and_stay_out_of_the_mean():
    runs = [
        run(str(v), measurement("x", v, metric="B/op", unit="B/op"), measurement("x", 1.0))
        for v in (1.0, 9.0)
    ]
    found = section(*runs)
    assert [row.parent for row in found.rows] == [None, found.rows[0].id]
    assert (found.columns[1].geomean, found.columns[1].shared) == (1, 1)


def test_ids_and_means_survive_another_file():
    a, b = (run(str(v), measurement("x", v), measurement("y", 1.0)) for v in (1.0, 4.0))
    before, after = section(a, b), section(a, b, run("c", measurement("a", 1.0), measurement("x", 9.0)))
    assert before.columns == after.columns[:2]
    assert [row.id for row in before.rows] == [row.id for row in after.rows[1:]]
    common = section(a, b, run("c", measurement("x", 9.0)), common_rows=True)
    assert (common.columns[1].geomean, common.columns[1].shared) == (0.25, 1)


def test_runs_of_one_name_are_told_apart():
    sources = ["one/r.json", "two/r.json", "x.json", "x.json"]
    runs = [run(name, measurement("x", 1.0), source=s) for name, s in zip("aabb", sources, strict=True)]
    assert [label.name for label in Comparer(runs).compare(View()).runs] == [
        "a (one)",
        "a (two)",
        "b",
        "b (2)",
    ]


def test_a_run_without_results_is_mentioned():
    assert "b has no results." in section(run("b"), run("a", measurement("x", 1.0))).caveats
    assert sections(run("b")) == []
