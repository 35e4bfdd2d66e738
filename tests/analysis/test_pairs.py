"""Benchmarks that are matched by hand."""

import pytest

import sidebench
from sidebench.analysis.pairs import likely_pairs
from tests.formats.samples import load


def runs(*tables):
    return [
        load(f"test,run {index} (ms)\n{rows}").runs[0] for index, rows in zip("abc", tables, strict=False)
    ]


def ratios(comparison):
    return {(each["name"], each["ratio"]) for each in comparison.to_records() if each["column"] != "run a"}


@pytest.mark.parametrize("same", ["python old.py=python new.py", "new.py=old.py", {"old": "new"}])
def test_two_names_are_one_benchmark(same, tmp_path):
    comparison = sidebench.compare(runs("python old.py,4\n", "python new.py,2\n"), same=same)
    comparison.save(tmp_path / "saved.sidebench")
    assert (
        ratios(comparison)
        == ratios(sidebench.compare(tmp_path / "saved.sidebench"))
        == {("python old.py", 2)}
    )


def test_one_name_may_have_several_counterparts():
    comparison = sidebench.compare(runs("x/n=1,4\n", "y/n=1,2\n", "z,8\n"), same=["x/n=1=y/n=1", "x/n=1=z"])
    assert ratios(comparison) == {("x/n=1", 2), ("x/n=1", 0.5)}


def test_families_match_by_their_parameters():
    comparison = sidebench.compare(runs("sort/1,4\nsort/2,8\n", "order/2,2\norder/1,2\n"), same="sort=order")
    assert ratios(comparison) == {("sort/1", 2), ("sort/2", 4)}


@pytest.mark.parametrize(
    ("same", "cause"), [("a1=c", "no benchmark 'c'; the names are"), ("a=b", "could be 'a1' and 'a2'")]
)
def test_a_name_that_fits_none_or_several_is_refused(same, cause):
    with pytest.raises(sidebench.ViewError, match=cause):
        sidebench.compare(runs("a1,1\na2,1\n", "b,1\n"), same=same)


def test_likely_pairs_are_alike_in_name_and_unit():
    left = {"parse_v1/10": "s", "parse_v1/100": "s", "unrelated": "s", "size_v1": "byte"}
    right = {"parse_v2/100": "s", "parse_v2/10": "s", "other": "s", "size_v2": "s"}
    assert likely_pairs(left, right) == [("parse_v1/10", "parse_v2/10"), ("parse_v1/100", "parse_v2/100")]
