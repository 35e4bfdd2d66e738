import math

import pytest

from sidebench.formats.load import load_path
from sidebench.results import document
from sidebench.results.errors import WriteError
from sidebench.results.model import Change, Interval
from tests.analysis.builders import measurement, run

RUNS = [run("a", measurement("x", 1.0), measurement("y", 2.0))]


@pytest.mark.parametrize(
    ("limit", "most"), [("MAX_MEASUREMENTS", 2), ("MAX_BYTES", len(document.encode_document(RUNS)))]
)
def test_what_could_not_be_reopened_is_not_saved(tmp_path, monkeypatch, limit, most):
    path = tmp_path / "saved.sidebench"
    monkeypatch.setattr(document, limit, most)
    document.write_document(path, RUNS)
    for runs, cause in [(RUNS * 2, "could not be opened again"), ([], "no runs")]:
        with pytest.raises(WriteError, match=cause):
            document.write_document(path, runs)
    assert [each.measurements for each in load_path(path).runs] == [RUNS[0].measurements]


def test_numbers_that_json_lacks_do_not_spoil_a_document(tmp_path):
    odd = measurement("x", 1.0, interval=Interval(0.5, 2, math.nan), change=Change(math.inf, p=0.5))
    document.write_document(tmp_path / "odd.sidebench", [run("a", odd)])
    (read,) = load_path(tmp_path / "odd.sidebench").runs[0].measurements
    assert (read, read.interval, read.change) == (odd, None, Change(None, p=0.5))
