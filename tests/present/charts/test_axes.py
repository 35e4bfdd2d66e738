import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidebench.present.charts.axes import coordinates, extent, full_span, ticks, without_common_start
from sidebench.present.charts.figure import RATIO, Axis


def span_of(axis, values):
    return full_span(axis, extent([coordinates(axis, np.array(values, float))]))


def texts(axis, *values, count=5):
    return [text for _, text in ticks(axis, span_of(axis, values), count)]


def test_ticks_carry_units():
    assert texts(Axis(unit="s", log=True), 1e-6, 1e-2) == ["1 µs", "10 µs", "100 µs", "1 ms", "10 ms"]
    assert texts(Axis(from_zero=True), 3900) == ["0", "1k", "2k", "3k", "4k"]
    assert texts(Axis(unit=RATIO, log=True, reference=1), 0.2, 5) == ["0.2×", "0.5×", "1×", "2×", "5×"]
    assert texts(Axis(log=True, ticks=(1024, 65536)), 1024, 65536) == ["1,024", "65,536"]


@pytest.mark.parametrize("axis", [Axis(), Axis(from_zero=True), Axis(log=True), Axis(log=True, reference=1)])
def test_a_wobble_takes_a_sliver_of_the_axis(axis):
    wobble = np.array([1.0, 1.003])
    assert np.ptp(coordinates(axis, wobble)) / np.ptp(span_of(axis, wobble)) < 0.04


@given(
    st.lists(st.floats(-1e300, 1e300).filter(lambda value: not 0 < abs(value) < 1e-250), min_size=1),
    st.booleans(),
)
def test_any_values_are_in_view_between_distinct_ticks(values, log):
    axis = Axis(log=log)
    low, high = span = span_of(axis, values)
    assert all(low <= point <= high for point in coordinates(axis, np.array(values)) if np.isfinite(point))
    labels = [text for _, text in ticks(axis, span, 6)]
    assert 2 <= len(labels) == len(set(labels)) < 20


def test_a_common_start_is_cut_between_words():
    assert without_common_start(["nightly-101", "nightly-102"]) == ["101", "102"]
    assert without_common_start(["python311", "python312"]) == ["python311", "python312"]
