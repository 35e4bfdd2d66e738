"""Many runs that share few rows."""

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.gate import check_gate
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from tests.analysis.builders import measurement, run, section


def strangers(count, own):
    return [
        run(
            f"run {number}",
            measurement("shared", 1.0 + number),
            *(measurement(f"own {number} {each}", 3.0) for each in range(own)),
        )
        for number in range(count)
    ]


def test_a_mostly_empty_section_is_listed_with_every_value_and_ratio():
    listed = section(*strangers(100, 20)).readable()
    assert (len(listed.rows), len(listed.columns)) == (100 * 20 + 99, 2)
    assert len({row.id for row in listed.rows}) == len(listed.rows)
    shared = listed.names.index("run 7: shared")
    assert listed.values[shared].tolist() == [1, 8]
    assert listed.cell(shared, 1).ratio == 1 / 8
    assert listed.present[listed.names.index("run 0: own 0 3")].tolist() == [True, False]
    assert listed.present[listed.names.index("run 9: own 9 3")].tolist() == [False, True]
    assert listed.index_of(listed.rows[shared].id) == shared


def test_a_small_or_filtered_section_stays_a_grid():
    for found in (section(*strangers(5, 20)), section(*strangers(100, 20), filter="shared")):
        assert found.readable() is found


def test_a_grid_beyond_the_limit_is_refused_and_the_gate_still_sees_every_row():
    comparison = Comparer(strangers(1000, 6)).compare(View(baselines=("run 0",)))
    (found,) = comparison.sections
    with pytest.raises(ViewError, match=r"6,001 rows × 1,000 columns .* the limit is 5,000,000"):
        found.require_grid()
    kinds = [finding.kind for finding in check_gate(comparison, 5).findings]
    assert (kinds.count("regressed"), kinds.count("vanished")) == (999, 999 * 6)


def test_the_arrays_follow_the_filter_and_the_order():
    found = section(*strangers(3, 2), filter="shared|own 1", sort="name", descending=True)
    assert found.names == ["shared", "own 1 1", "own 1 0"]
    assert found.present.tolist() == [[True] * 3, [False, True, False], [False, True, False]]
    assert found.changed[0].tolist() == [False, True, True]
    assert found.index_of(section(*strangers(3, 2)).rows[0].id) is None
