import numpy as np
import pytest

from sidebench.results.identity import identified
from sidebench.results.model import Change, Interval, Throughput
from sidebench.ui.charts.kinds.catalogue import best_kind, chart, kinds_for
from sidebench.ui.charts.kinds.curves import numeric_parameters
from sidebench.ui.charts.kinds.subject import WINDOW, Subject
from tests.analysis.builders import load, measurement, run, section

PYTORCH = ("pytorch-ryzen-4060ti.txt", "pytorch-i7-3090.txt", "pytorch-epyc.txt")


def compared(*runs, **view):
    return section(*identified(runs), **view)


def drawn(kind, table, **options):
    return chart(Subject(table, **options), kind)


def series_of(figure):
    return [series for pane in figure.panes for series in pane.series]


def values_of(figure):
    return sorted(value for series in series_of(figure) for value in series.values.tolist())


def test_only_kinds_with_something_to_show_are_offered():
    def offered(*runs):
        return kinds_for(Subject(compared(*runs)))

    assert offered(run("a", measurement("x", 1.0))) == ["bars"]
    assert offered(run("a", measurement("x", None))) == []
    assert offered(run("a", measurement("x/1", 1.0), measurement("y/2", 1.0))) == ["bars"]
    assert offered(run("a", measurement("x/1", [1, 2]), measurement("x/2", 1.0))) == [
        "bars",
        "scaling",
        "samples",
    ]
    assert offered(*(run(name, measurement("x", 1.0)) for name in "abcd")) == ["bars", "overview", "history"]
    assert offered(run("a", measurement("x", None, status="series", series=[1, 2]))) == ["sensors"]


def test_bars_carry_values_error_bars_and_ratios():
    old = run("old", measurement("x", 2e-3, interval=Interval(1.9e-3, 2.2e-3)))
    figure = drawn("bars", compared(old, run("new", measurement("x", 1e-3))))
    first, second = series_of(figure)
    assert (first.values[0], first.low[0], first.high[0]) == (2e-3, 1.9e-3, 2.2e-3)
    assert second.label(0) == ["1.000 ms", "2.00×"]
    assert figure.panes[0].value.from_zero
    assert figure.panes[0].value.label == "time, lower is better"
    assert figure.notes == ["Error bars: 95% interval."]


def test_units_and_orders_of_magnitude_get_panes_of_their_own():
    rows = [
        measurement("a", 1e-9),
        measurement("b", 1.0),
        measurement("c", 3e-9),
        measurement("d", 1.0, unit="MB"),
    ]
    figure = drawn("bars", compared(run("r", *rows)))
    assert [(pane.value.unit, pane.series[0].values.tolist()) for pane in figure.panes] == [
        ("s", [1e-9, 3e-9]),
        ("s", [1.0]),
        ("MB", [1.0]),
    ]


def test_a_failure_is_named_and_is_not_a_zero():
    figure = drawn("bars", compared(run("a", measurement("x", 1.0)), run("b", measurement("x", None))))
    failed = series_of(figure)[1]
    assert np.isnan(failed.values[0])
    assert failed.label(0) == ["failed"]
    assert figure.omissions == ["No bar for 1 result without a value."]


@pytest.mark.parametrize("kind", ["bars", "scaling", "samples", "overview", "history"])
def test_other_workloads_are_marked(kind):
    runs = [
        run(name, *(measurement(f"x/{n}", [n, n + 0.1], workload="other" * (name == "d")) for n in (1, 2)))
        for name in "abcd"
    ]
    figure = drawn(kind, compared(*runs))
    marked = {
        each.describe(index)[1]
        for each in series_of(figure)
        for index in range(each.values.size)
        if each.symbol == "cross" or (each.unlike is not None and each.unlike[index])
    }
    assert marked == {"d"}
    assert "not like for like" in " ".join([*figure.notes, *(entry.text for entry in figure.legend)])


@pytest.mark.parametrize("kind", ["bars", "scaling", "samples", "history"])
def test_rows_without_room_are_counted(kind):
    rows = [measurement(f"f{index // 2}/{index % 2}", [1, 2]) for index in range(400)]
    figure = drawn(kind, compared(*(run(name, *rows) for name in "abcd")), room=WINDOW)
    shown = len({row for each in series_of(figure) if each.rows is not None for row in each.rows.tolist()})
    assert figure.omissions == [
        f"Shows {shown} of 400 rows: no room for {400 - shown} (select or filter rows)."
    ]


def test_scaling_orders_by_number_and_follows_the_chosen_parameter():
    rows = [measurement(f"x/n={n}/threads={t}", n / t) for n in (1000, 10, 100) for t in (1, 2)]
    table = compared(run("a", *rows))
    assert numeric_parameters(Subject(table)) == ["n", "threads"]
    (pane,) = drawn("scaling", table).panes
    assert [line.values.tolist() for line in pane.series] == [[10, 100, 1000], [5, 50, 500]]
    assert pane.position.log and pane.value.log
    (pane,) = drawn("scaling", table, parameter="threads", selected=(0,)).panes
    assert [line.values.tolist() for line in pane.series] == [[10, 5]]
    assert not pane.position.log and pane.value.from_zero


def test_throughput_turns_the_band_over():
    rows = [
        measurement(f"x/{n}", 2.0, interval=Interval(1.0, 4.0), throughput=[Throughput(n / 2, "elem/s")])
        for n in (8, 16)
    ]
    (pane,) = drawn("scaling", compared(run("a", *rows)), throughput=True).panes
    (line,) = pane.series
    assert [line.low.tolist(), line.values.tolist(), line.high.tolist()] == [[2, 4], [4, 8], [8, 16]]
    assert pane.value.label == "elem/s, higher is better"


def test_a_box_leaves_its_outlier_beyond_the_whisker():
    box, points = series_of(drawn("samples", compared(run("a", measurement("x", [1, 2, 3, 4, 20])))))
    assert [part[0] for part in (box.low, box.quartiles[0], box.values, box.quartiles[1], box.high)] == [
        1,
        2,
        3,
        4,
        4,
    ]
    assert points.values.tolist() == [1, 2, 3, 4, 20]


def test_verdicts_have_shapes():
    def timed(**centres):
        return [
            measurement(name, [centre + step / 1e3 for step in range(10)]) for name, centre in centres.items()
        ]

    table = compared(run("old", *timed(a=4, b=4, c=4)), run("new", *timed(a=2, b=4, c=8)))
    marks = {each.symbol: each.values.round(2).tolist() for each in series_of(drawn("overview", table))}
    assert marks == {"up": [2.0], "circle": [1.0], "down": [0.5]}


def test_a_reported_change_becomes_a_ratio_that_is_better_above_one():
    slower = measurement("x", 1.0, change=Change(1.0, 0.25, 3.0, verdict="regressed"))
    (mark,) = series_of(drawn("overview", compared(run("a", slower))))
    assert (mark.symbol, mark.low[0], mark.values[0], mark.high[0]) == ("down", 0.25, 0.5, 0.8)
    assert mark.label(0) == ["0.50×", "(+100%)"]


def test_history_shows_means_and_then_the_selected_row():
    table = compared(*(run(f"r{n}", measurement("x", n * n), measurement("y", 1.0)) for n in (1, 2, 4, 5)))
    assert series_of(drawn("history", table))[-1].values == pytest.approx([1, 0.5, 0.25, 0.2])
    assert values_of(drawn("history", table, selected=(0,))) == [1, 4, 16, 25]


def test_sensor_readings_convert_to_the_rows_unit():
    runs = [
        run(unit, measurement("memory", None, unit=unit, status="series", series=[1, 2]))
        for unit in ("MB", "GB")
    ]
    (pane,) = drawn("sensors", compared(*runs)).panes
    first, second = (line.values for line in pane.series)
    assert (second / first).tolist() == pytest.approx([1000, 1000])


def test_the_pytorch_files(corpus):
    table = compared(*load(corpus / "core", *PYTORCH))
    everything = sorted(table.values[np.isfinite(table.values)].tolist())
    assert len(everything) == 36 + 8 + 54
    for kind in ("bars", "scaling"):
        figure = drawn(kind, table)
        assert (values_of(figure), figure.omissions) == (everything, [])
    assert len(figure.panes) == 6
    assert "ptRun2" in figure.subtitle
    assert any("2.2.1" in line for line in figure.context)


def test_a_lone_file_tells_its_story(corpus):
    criterion, ryzen = (
        Subject(compared(*load(corpus / "core", name))) for name in ("pinn-criterion.txt", PYTORCH[0])
    )
    assert [best_kind(each, kinds_for(each)) for each in (criterion, ryzen)] == ["overview", "scaling"]
    marks = {each.symbol: each.values for each in series_of(chart(criterion, "overview"))}
    assert (marks["down"].size, marks["up"].size) == (9, 15)
    assert marks["down"].min() == pytest.approx(1 / 212.05, rel=1e-3)
