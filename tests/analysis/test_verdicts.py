import numpy as np
import pytest
from scipy import stats

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import BETTER, WORSE
from sidebench.analysis.view import View
from sidebench.results.model import Interval
from tests.analysis.builders import measurement, pair, run, section


def around(centre, count=10, noise=0.002):
    return (centre * (1 + noise * np.linspace(-1, 1, count))).tolist()


def test_a_single_value_gets_a_ratio_and_no_verdict():
    cell = pair(2.0, 1.0)
    assert (cell.ratio, cell.verdict, cell.p, cell.significant) == (2.0, "unknown", None, None)
    assert "single value" in cell.reason


def test_two_samples_are_too_few():
    assert "too few samples" in pair([1.0, 1.01], [2.0, 2.01]).reason


def test_three_samples_get_welch_on_logarithms():
    old, new = [1.0, 1.02, 0.99], [1.2, 1.23, 1.19]
    cell = pair(old, new)
    assert (cell.verdict, cell.test) == ("worse", "Welch's t-test on logarithms")
    assert cell.p == pytest.approx(stats.ttest_ind(np.log(old), np.log(new), equal_var=False).pvalue)


def test_a_deviation_and_a_count_allow_a_test():
    cell = pair(1.0, 0.8, deviation=0.01, count=10)
    assert (cell.verdict, cell.test) == ("better", "Welch's t-test from mean and deviation")
    runs = [
        run(str(v), measurement("x", v, deviation=d, count=n)) for v, d, n in [(1.0, 0.3, 4), (2.0, 0.5, 6)]
    ]
    expected = stats.ttest_ind_from_stats(1.0, 0.3, 4, 2.0, 0.5, 6, equal_var=False).pvalue
    assert section(*runs).cell(0, 1).p == pytest.approx(expected)
    assert "number of samples" in pair(1.0, 0.8, deviation=0.01).reason


@pytest.mark.parametrize(("arm", "verdict"), [(0.01, "worse"), (0.6, "unknown")])
def test_intervals_allow_an_approximate_test(arm, verdict):
    runs = [run(str(v), measurement("x", v, interval=Interval(v - arm, v + arm))) for v in (1.0, 1.5)]
    cell = section(*runs).cell(0, 1)
    assert (cell.verdict, cell.test) == (verdict, "approximate z-test from intervals")
    assert cell.p == pytest.approx(
        2 * stats.norm.sf(0.5 / (2**0.5 * arm / stats.norm.ppf(0.975))), rel=1e-3, abs=1e-9
    )


def test_a_verdict_needs_size_as_well_as_significance():
    assert pair(around(1), around(1.01)).verdict == "same"
    assert pair(around(1), around(1.01), threshold=0.5).verdict == "worse"


def test_noise_is_not_sameness():
    assert pair(around(1, noise=0.3), around(1.001, noise=0.3)).verdict == "unknown"


def test_samples_without_any_spread():
    assert pair([3.0] * 3, [3.0] * 3).verdict == "same"
    assert pair([3.0] * 3, [5.0] * 3).verdict == "worse"


def test_a_lone_slowdown_is_found_where_the_u_test_could_not_survive_the_correction():
    old = run("old", *(measurement(f"row{i}", around(1, 5, 0.02)) for i in range(7)))
    new = run("new", *(measurement(f"row{i}", around(2 if i == 0 else 1, 5, 0.02)) for i in range(7)))
    cell = section(old, new).cell(0, 1)
    assert (cell.verdict, cell.test) == ("worse", "Welch's t-test on logarithms")
    assert pair(around(1, 5), around(2, 5)).test == "Mann-Whitney U test"


def test_a_lone_slowdown_is_found_with_few_samples_against_many():
    old = run("old", *(measurement(f"row{i}", around(1, 100, 0.02)) for i in range(30)))
    new = run("new", *(measurement(f"row{i}", around(2 if i == 0 else 1, 3, 0.02)) for i in range(30)))
    assert section(old, new).cell(0, 1).verdict == "worse"


def test_a_change_of_just_the_threshold_is_not_beyond_it():
    assert [pair([old] * 3, [old * 1.02] * 3).verdict for old in (1.0, 50.0, 100.0, 7.0)] == ["same"] * 4


def test_equal_samples_in_other_units_tie():
    samples = [0.7, 1.1, 1.1, 1.3, 2.3] * 2
    old = run("old", measurement("x", samples, unit="ms"))
    new = run("new", measurement("x", [round(each * 1000) for each in samples], unit="us"))
    found = section(old, new, threshold=0)
    assert (found.cell(0, 1).p, found.columns[1].wins, found.columns[1].losses) == (1, 0, 0)


def test_another_run_changes_no_verdict_where_the_columns_are_a_parameter():
    first = run(
        "first", measurement("x/k=a", around(1, 10, 0.07)), measurement("x/k=b", around(1.06, 10, 0.07))
    )
    other = run("other", *(measurement(f"y{i}/k={k}", around(1, 10, 0.07)) for i in range(40) for k in "ab"))
    assert [section(*runs, columns="k").cell(0, 1).verdict for runs in ([first], [first, other])] == [
        "worse"
    ] * 2


def test_repeats_are_judged_by_their_own_drift():
    drifted = {"a": 1.0, "b": 0.95, "c": 1.06, "d": 1.08, "e": 0.99, "f": 1.12}
    runs = [run(name, measurement("x", around(centre))) for name, centre in drifted.items()]
    cell = section(*runs, repeats=(tuple("abc"), tuple("def"))).cell(0, 1)
    assert (len(cell.samples), cell.verdict) == (3, "unknown")
    assert len(section(*runs[:2], repeats=(tuple("ab"),)).cell(0, 0).samples) == 20


def test_neither_a_filter_nor_another_run_changes_a_verdict():
    marginal = around(1.06, 10, 0.07)
    old = run("old", *(measurement(f"row{i}", around(1, 10, 0.07)) for i in range(40)))
    new = run("new", measurement("row0", marginal), *old.measurements[1:])
    assert pair(around(1, 10, 0.07), marginal).verdict == "worse"
    third = run("third", *(measurement(f"row{i}", around(3)) for i in range(40)))
    for found in (section(old, new), section(old, new, filter="row0"), section(old, new, third)):
        assert "number of rows" in found.cell(0, 1).reason


def test_a_test_that_opposes_the_headline_gives_no_verdict():
    cell = pair(around(1, 20), [*around(0.9, 19), 20.0])
    assert cell.p < 0.001
    assert (cell.ratio < 1, cell.verdict, cell.significant) == (True, "unknown", False)
    assert "opposite" in cell.reason


def test_verdicts_can_follow_later():
    comparer = Comparer([run(str(v), measurement("x", around(v))) for v in (1, 2)])
    early = comparer.compare(View(), judge=False)
    assert (early.judged, early.sections[0].cell(0, 1).ratio) == (False, pytest.approx(0.5))
    comparer.compare(View())
    assert comparer.compare(View(), judge=False).sections[0].cell(0, 1).verdict == "worse"


def share_called(verdicts, sampling, count, slowdown, slowed, rows=20, trials=40):
    """Every process is off by its own 3%, and every sample by another 1%."""
    random = np.random.default_rng(0)

    def simulated(name, factors):
        drift = random.normal(0, 0.03, (rows, count if sampling == "runs" else 1))
        samples = factors[:, None] * np.exp(drift + random.normal(0, 0.01, (rows, count)))
        return run(
            name, *(measurement(f"r{i}", s.tolist(), sampling=sampling) for i, s in enumerate(samples))
        )

    factors = np.where(np.arange(rows) < slowed, slowdown, 1.0)
    found = [section(simulated("old", np.ones(rows)), simulated("new", factors)) for _ in range(trials)]
    return np.mean([np.isin(each.verdicts[:slowed, 1], verdicts) for each in found])


@pytest.mark.parametrize(
    ("sampling", "count", "slowdown"),
    [("runs", 3, 2), ("runs", 5, 1.2), ("runs", 10, 1.1), ("process", 30, 1.25)],
)
def test_with_drift_unchanged_rows_are_rarely_called_and_changed_ones_usually(sampling, count, slowdown):
    assert share_called([BETTER, WORSE], sampling, count, 1, slowed=20) < (
        0.01 if sampling == "runs" else 0.03
    )
    assert share_called([WORSE], sampling, count, slowdown, slowed=2) > 0.9
