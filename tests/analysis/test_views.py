import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.systems import system_fields
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Throughput
from tests.analysis.builders import measurement, run, section, sections

OLD = run(
    "old",
    *(measurement(f"sort/{size}", value) for size, value in [(10, 4.0), (2, 1.0), (30, 9.0)]),
    measurement("hash", 1.0),
    system={"OS": "Debian", "Memory": "8GB"},
    date="2024-05-01",
)
NEW = run(
    "new",
    *(measurement(f"sort/{size}", value) for size, value in [(10, 1.0), (2, 2.0), (30, 9.0)]),
    measurement("hash", None),
    system={"OS": "Fedora", "Memory": "8GB"},
    date="2023-05-01T10:00:00+02:00",
)


def rows(**view):
    return [row.name for row in section(OLD, NEW, **view).rows]


def columns(**view):
    return [column.name for column in section(OLD, NEW, **view).columns]


def test_rows_sort_naturally_or_by_a_column_with_gaps_last():
    assert rows() == ["hash", "sort/2", "sort/10", "sort/30"]
    assert rows(sort="ratio:new") == ["sort/2", "sort/30", "sort/10", "hash"]
    assert rows(sort="value:new", descending=True) == ["sort/30", "sort/2", "sort/10", "hash"]


def test_a_key_without_a_column_sorts_every_section():
    other = run("other", measurement("p", 1.0), measurement("q", 2.0))
    found = sections(OLD, NEW, other, sort="value", descending=True)
    assert [each.rows[0].name for each in found] == ["sort/30", "q"]


@pytest.mark.parametrize(("key", "order"), [("unit", "bac"), ("spread", "cab"), ("throughput", "cba")])
def test_rows_sort_by_unit_spread_and_throughput(key, order):
    rows = [
        measurement("a", 10.0, deviation=2.0),
        measurement("b", 1.0, deviation=0.5, unit="FPS", throughput=[Throughput(9, "B/s")]),
        measurement("c", 50.0, deviation=3.0, throughput=[Throughput(1, "B/s")]),
    ]
    assert "".join(row.name for row in section(run("r", *rows), sort=key).rows) == order


def test_a_displayed_name_means_that_run_alone():
    runs = [run(name, measurement("x", 1.0)) for name in "aab"]
    assert [column.name for column in section(*runs, hidden=("a",)).columns] == ["a (2)", "b"]
    assert [column.name for column in section(*runs, repeats=(("a", "b"),)).columns] == ["a + b", "a (2)"]


def test_the_mean_follows_the_filter_but_not_only_changes():
    assert section(OLD, NEW, filter="SORT/1").columns[1].geomean == 4
    assert rows(only_changes=True) == ["hash", "sort/2", "sort/10"]
    new = section(OLD, NEW, only_changes=True).columns[1]
    assert (new.geomean, new.shared, new.wins, new.losses) == (pytest.approx(2 ** (1 / 3)), 3, 1, 1)


def test_largest_changes_come_first():
    assert [(each.row.name, each.ratio) for each in section(OLD, NEW).highlights] == [
        ("sort/10", 4),
        ("sort/2", 0.5),
    ]


def test_runs_are_ordered_hidden_renamed_labelled_and_filtered():
    assert columns(order=("new",)) == columns(by_date=True) == ["new", "old"]
    assert columns(hidden=("old",)) == columns(where={"os": "fed"}) == ["new"]
    assert columns(label_by="OS", names={"new": "mine"}) == ["Debian", "mine"]
    assert columns(label_by="Memory") == ["8GB (old)", "8GB (new)"]


def test_a_run_keeps_its_colour():
    assert section(OLD, NEW, hidden=("old",)).columns[0].colour == section(OLD, NEW).columns[1].colour


def test_system_differences_come_first():
    runs = [run("a", system={"Same": "x", "OS": os}) for os in "12"]
    assert [(field.name, field.differs) for field in system_fields(runs)] == [("OS", True), ("Same", False)]


def test_a_parameter_as_columns_puts_the_run_in_the_row():
    found, other = sections(OLD, NEW, run("other", measurement("x", 1.0)), columns="input", baselines=("10",))
    assert [column.name for column in found.columns] == ["2", "10", "30"]
    assert [row.name for row in found.rows] == ["old: sort", "new: sort"]
    assert [(mean.label, mean.geomeans[0]) for mean in found.subtotals] == [("old", 4), ("new", 0.5)]
    assert found.summary[0].startswith("input 2: 1.41× against input 10 over 2 rows")
    assert "Results with no input are left out: 2." in found.caveats
    assert [column.name for column in other.columns] == ["other"]


def test_a_function_as_columns_keeps_the_rest_of_the_family_in_the_row():
    names = {"ints/std/1": 4.0, "ints/quick/1": 2.0, "text/std/1": 3.0, "text/quick/1": 6.0}
    found = section(run("a", *(measurement(*item) for item in names.items())), families=("std", "quick"))
    assert [(row.family, found.cell(i, 1).ratio) for i, row in enumerate(found.rows)] == [
        ("ints", 2),
        ("text", 0.5),
    ]


def test_families_as_columns_overwrite_nothing():
    names = {"a/std/b": 1.0, "a/b/std": 2.0, "c/std": 3.0, "c/quick": 6.0}
    found = section(run("a", *(measurement(*item) for item in names.items())), families=("std", "quick"))
    assert {row.family: found.cell(i, 0).value for i, row in enumerate(found.rows)} == {
        "a/b/std": 2,
        "a/std/b": 1,
        "c": 3,
    }
    assert found.cell(2, 1).ratio == 0.5


def test_repeats_that_disagree_say_so():
    runs = run("a", measurement("x", 1.0)), run("b", measurement("x", 3.0, better="higher", workload="w"))
    found = section(*runs, repeats=(("a", "b"),))
    assert found.rows[0].better is None
    assert found.cell(0, 0).message == "the repeats did not time the same workload"


def test_repeats_become_samples_and_failures_stay_visible():
    runs = [
        run(name, measurement("x", value)) for name, value in zip("abcd", [1.0, 2.0, 3.0, None], strict=True)
    ]
    found = section(*runs, repeats=(tuple("abcd"),))
    cell = found.cell(0, 0)
    assert (cell.value, cell.samples, len(cell.sources)) == (2, [1, 2, 3], 4)
    assert "1 of 4 repeats failed (1 row)." in found.caveats


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (View(baselines=("olf",)), "no column 'olf'; choose from 'old', 'new'"),
        (View(columns="size"), "no parameter 'size'; choose from 'input'"),
        (View(families=("sort", "hush")), "no family 'hush'; choose from 'hash', 'sort'"),
        (View(hidden=("x",)), "no run 'x'"),
        (View(label_by="CPU"), "no system field 'CPU'"),
        (View(filter="("), "not a regular expression"),
    ],
)
def test_mistakes_are_named(view, message):
    with pytest.raises(ViewError, match=message):
        Comparer([OLD, NEW]).check(view)


def test_a_view_survives_storing():
    view = View(columns="a", baselines=("b",), repeats=(("c", "d"),), where={"OS": "x"}, threshold=0)
    assert View.from_stored(view.to_stored()) == view
