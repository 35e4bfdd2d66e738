"""Repeated measurements of unchanged code, between which every verdict is false."""

from itertools import pairwise

import pytest
from msgspec.structs import replace

import sidebench
from benchmarks.verdicts import slowed, verdicts


@pytest.mark.parametrize("state", ["calm", "busy"])
@pytest.mark.parametrize(("tool", "most_false"), [("go", 0.02), ("pytest", 0.05), ("hyperfine", 0.05)])
def test_unchanged_code_is_rarely_called_and_a_slow_row_usually(shared, tool, state, most_false):
    runs = sidebench.read(*sorted(shared.glob(f"noise/{tool}-{state}-*")))
    called, found = [], []
    for old, new in (runs[at : at + 2] for at in range(len(runs) - 1) if at % 4 != 3):  # they come in fours
        rows = verdicts(sidebench.compare([old, new]))
        called += [verdict in ("better", "worse") for verdict in rows.values()]
        found += [verdicts(sidebench.compare([old, slowed(new, row)]))[row] for row in list(rows)[::5]]
    assert sum(called) <= most_false * len(called)
    assert found.count("worse") >= 0.6 * len(found) > 0


def test_a_restless_machine_is_named_in_the_summary_and_the_gate(shared):
    comparison = sidebench.compare([shared / f"noise/go-busy-0{number}.txt.gz" for number in (1, 2)])
    assert "This machine was restless" in comparison.to_dict()["sections"][0]["summary"][-1]
    assert "could not have seen a regression of 5%" in comparison.gate(5).summary


def test_quiet_logs_keep_every_large_change(corpus):
    records = sidebench.compare([corpus / "go/crc-old.txt", corpus / "go/crc-new.txt"]).to_records()
    large = [each["verdict"] for each in records if each["counted"] and not 1 / 1.2 < each["ratio"] < 1.2]
    assert large == ["better"] * 8


def test_files_of_three_short_benchmarks_get_few_false_verdicts(shared):
    runs = [
        replace(run, measurements=run.measurements[::4])
        for run in sidebench.read(*sorted(shared.glob("noise/pytest-*")))
    ]
    called = [each for pair in pairwise(runs) for each in verdicts(sidebench.compare(pair)).values()]
    assert len(called) == 3 * 35
    assert called.count("better") + called.count("worse") <= 0.1 * len(called)
