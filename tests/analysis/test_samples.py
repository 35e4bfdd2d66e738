"""Error bars, and the choice of a statistic."""

import pytest

from sidebench.present.cells import spread_text
from sidebench.results.model import Interval, Throughput
from tests.analysis.builders import measurement, pair, run, section

TAIL = [1.0, 1.01, 1.02, 1.03] * 25 + [900.0]


@pytest.mark.parametrize(
    ("value", "fields", "ends", "kind", "text"),
    [
        ([0.9, 1.0, 1.1], {}, (0.9, 1.1), "range of 3 samples", "±10.0%"),
        (TAIL, {"deviation": 89.0}, (1.005, 1.03), "middle half of 101 samples", "−89.9%…−89.6%"),
        (1.015, {"samples": TAIL[-9:]}, (1.005, 1.03), "middle half of 9 samples", "±1.5%"),
        ([1.0, 1.0, 28.0], {}, (1, 28), "range of 3 samples", "−90.0%…+180%"),
        (1.0, {"deviation": 15.24}, (0, 16.24), "± one standard deviation, cut off at zero", "−100%…+1,524%"),
        (1.0, {"interval": Interval(-0.2, 2.2)}, (0, 2.2), "95% interval, cut off at zero", "−100%…+120%"),
        ([0.9, 1.1], {"interval": Interval(-0.2, 2.2)}, (0.9, 1.1), "range of 2 samples", "±10.0%"),
        (-1.0, {"deviation": 0.1}, (-1.1, -0.9), "± one standard deviation", "±10.0%"),
    ],
)
def test_a_spread_never_reaches_below_zero_and_skewed_samples_get_quantiles(value, fields, ends, kind, text):
    cell = pair(value, value, **fields)
    assert ((cell.low, cell.high), cell.spread, spread_text(cell)) == (pytest.approx(ends), kind, text)


@pytest.mark.parametrize(("statistic", "value"), [("", 2.5), ("mean", 4.0), ("median", 2.0), ("min", 1.0)])
def test_the_statistic_gives_the_value_its_ratio_and_its_throughput(statistic, value):
    stated = {
        "samples": [2.0, 9.0, 1.0],
        "interval": Interval(2.4, 2.6),
        "throughput": [Throughput(4, "B/s")],
    }
    runs = run("old", measurement("x", 8.0)), run("new", measurement("x", 2.5, **stated))
    found = section(*runs, statistic=statistic)
    cell = found.cell(0, 1)
    assert (cell.value, cell.ratio, cell.throughput[0].value) == pytest.approx((value, 8 / value, 10 / value))
    assert cell.spread == ("range of 3 samples" if statistic else "95% interval")
    assert any("except for 1 result without samples" in text for text in found.caveats) == bool(statistic)
