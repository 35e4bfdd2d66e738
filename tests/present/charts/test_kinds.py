import numpy as np
import pytest

from sidebench.analysis.view import ChartSettings, View
from sidebench.present.charts.catalogue import chart, offered_kinds
from sidebench.present.charts.subject import Subject
from sidebench.results.identity import identified
from sidebench.results.model import Change, Interval, Throughput
from tests.analysis.builders import load, measurement, run, section

PYTORCH = ("pytorch-ryzen-4060ti.txt", "pytorch-i7-3090.txt", "pytorch-epyc.txt")


def compared(*runs, **view):
    return section(*identified(runs), **view)


def drawn(kind, table, selected=(), **settings):
    made = chart(Subject(table, settings=ChartSettings(kind=kind, **settings), selected=selected))
    assert made.kind.name == kind
    return made.figure


def series_of(figure):
    return [series for pane in figure.panes for series in pane.series]


def values_of(figure):
    return sorted(value for series in series_of(figure) for value in series.values.tolist())


def test_only_kinds_with_something_to_show_are_offered():
    def offered(*runs):
        return offered_kinds(Subject(compared(*runs)))

    assert offered(run("a", measurement("x", 1.0))) == ["bars"]
    assert offered(run("a", measurement("x", None))) == []
    assert offered(*(run(name, measurement("x", 1.0)) for name in "ab")) == ["bars", "overview", "ranking"]
    assert offered(run("a", measurement("x/1", 1.0), measurement("y/2", 1.0))) == ["bars"]
    assert offered(run("a", measurement("x/1", [1, 2]), measurement("x/2", 1.0))) == [
        "bars",
        "scaling",
        "samples",
    ]
    assert "history" not in offered(*(run(name, measurement("x", 1.0)) for name in "abcd"))
    cards = ("RTX 3080", "RTX 3090", "RTX 4070", "RTX 4090")
    assert "history" not in offered(*(run(name, measurement("x", 1.0)) for name in cards))
    assert "history" in offered(*(run(f"build {n}", measurement("x", 1.0)) for n in (7, 19, 20, 44)))
    assert "history" in offered(*(run(f"v1.{n}", measurement("x", 1.0)) for n in range(8, 12)))
    assert offered(run("a", measurement("x", None, status="series", series=[1, 2]))) == ["sensors"]


def test_bars_carry_values_error_bars_and_ratios():
    old = run("old", measurement("x", 2e-3, interval=Interval(1.9e-3, 2.2e-3)))
    figure = drawn("bars", compared(old, run("new", measurement("x", 1e-3))))
    first, second = series_of(figure)
    assert (first.values[0], first.low[0], first.high[0]) == (2e-3, 1.9e-3, 2.2e-3)
    assert second.label(0) == "1 ms (2.00×)"
    assert figure.panes[0].value.from_zero
    assert figure.panes[0].value.label == "time, lower is better"
    assert figure.notes == ["Error bars: 95% interval."]


def test_a_failure_is_named_and_is_not_a_zero():
    figure = drawn("bars", compared(run("a", measurement("x", 1.0)), run("b", measurement("x", None))))
    failed = series_of(figure)[1]
    assert np.isnan(failed.values[0])
    assert failed.label(0) == "failed"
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


def test_scaling_orders_by_number_and_follows_the_chosen_parameter():
    rows = [measurement(f"x/n={n}/threads={t}", n / t) for n in (1000, 10, 100) for t in (1, 2)]
    table = compared(run("a", *rows))
    assert chart(Subject(table, settings=ChartSettings(kind="scaling"))).choices["x"] == ["n", "threads"]
    (pane,) = drawn("scaling", table).panes
    assert [line.values.tolist() for line in pane.series] == [[10, 100, 1000], [5, 50, 500]]
    assert pane.position.log and pane.value.log
    (pane,) = drawn("scaling", table, x="threads").panes
    assert [line.values.tolist() for line in pane.series] == [[10, 5], [100, 50], [1000, 500]]
    assert not pane.position.log


def test_throughput_turns_the_band_over():
    rows = [
        measurement(f"x/{n}", 2.0, interval=Interval(1.0, 4.0), throughput=[Throughput(n / 2, "elem/s")])
        for n in (8, 16)
    ]
    (pane,) = drawn("scaling", compared(run("a", *rows)), show="throughput").panes
    (line,) = pane.series
    assert [line.low.tolist(), line.values.tolist(), line.high.tolist()] == [[2, 4], [4, 8], [8, 16]]
    assert pane.value.label == "elem/s, higher is better"


def test_a_box_leaves_its_outlier_beyond_the_whisker():
    points, box = series_of(drawn("samples", compared(run("a", measurement("x", [1, 2, 3, 4, 20])))))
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
    assert mark.label(0) == "2.00× slower"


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
    assert any(line.startswith("240225pytorch: ") and "13700K" in line for line in figure.context)
    assert any("2.2.1" in line for line in figure.context)


def test_a_lone_file_tells_its_story(corpus):
    criterion, ryzen = (
        Subject(compared(*load(corpus / "core", name))) for name in ("pinn-criterion.txt", PYTORCH[0])
    )
    assert [chart(each).kind.name for each in (criterion, ryzen)] == ["overview", "scaling"]
    marks = {each.symbol: each.values for each in series_of(chart(criterion).figure)}
    assert (marks["down"].size, marks["up"].size) == (9, 15)
    assert marks["down"].min() == pytest.approx(1 / 212.05, rel=1e-3)


def test_bars_keep_the_tables_order_and_values_far_apart_become_dots():
    rows = [
        measurement("a/1", 1e-9),
        measurement("a/2", 1.0),
        measurement("b/1", 3e-9),
        measurement("b/2", 1e-3),
    ]
    times, sizes = drawn("bars", compared(run("r", *rows, measurement("c", 1.0, unit="MB")))).panes
    assert (times.series[0].values.tolist(), times.series[0].style) == ([1e-9, 1, 3e-9, 1e-3], "points")
    assert (times.position.categories.groups, times.position.categories.names) == ([*"aabb"], [*"1212"])
    assert (times.value.log, sizes.value.log, sizes.series[0].style) == (True, False, "bars")


@pytest.mark.parametrize("kind", ["bars", "scaling", "samples", "history"])
def test_rows_without_room_are_counted(kind):
    rows = [measurement(f"f{index // 2}/{index % 2}", [1, 2]) for index in range(400)]
    figure = drawn(kind, compared(*(run(name, *rows) for name in "abcd")))
    shown = len({row for each in series_of(figure) if each.rows is not None for row in each.rows.tolist()})
    assert figure.omissions == [
        f"Shows {shown} of 400 rows: no room for {400 - shown} (select or filter rows)."
    ]


def test_one_selected_value_is_shown_among_its_neighbours():
    table = compared(run("r", *(measurement(name, value) for value, name in enumerate("abc", 1))))
    made = chart(Subject(table, selected=[1]))
    assert (made.kind.name, values_of(made.figure)) == ("bars", [1, 2, 3])


def test_the_question_what_changed_gets_the_changes():
    table = compared(run("old", measurement("x", 1.0)), run("new", measurement("x", 2.0)))
    assert [chart(Subject(table, View(only_changes=asked))).kind.name for asked in (0, 1)] == [
        "bars",
        "overview",
    ]


def grid(name):
    keys = [(mode, n) for mode in ("fast", "safe", "tiny") for n in (1, 2)]
    return run(name, *(measurement(f"x/mode={mode}/n={n}", n * ord(mode[0])) for mode, n in keys))


def test_a_line_keeps_its_colour_through_filtering_sorting_and_selecting():
    def colours(selected=(), **view):
        lines = series_of(drawn("scaling", compared(grid("a"), **view), selected))
        return {line.values[0]: line.colour for line in lines}

    whole = colours()
    assert len(set(whole.values())) == 3
    assert colours(sort="value", descending=True) == colours(selected=[4]) == whole
    assert colours(filter="tiny") == {ord("t"): whole[ord("t")]}


@pytest.mark.parametrize(
    ("settings", "panes"),
    [
        ({}, {"fast": ["a", "b"], "safe": ["a", "b"], "tiny": ["a", "b"]}),
        ({"series": "mode"}, {"a": ["fast", "safe", "tiny"], "b": ["fast", "safe", "tiny"]}),
        ({"panes": "run"}, {"a": ["fast", "safe", "tiny"], "b": ["fast", "safe", "tiny"]}),
        ({"panes": "none"}, {"": [f"{name} · {mode}" for mode in ("fast", "safe", "tiny") for name in "ab"]}),
    ],
)
def test_the_settings_say_what_makes_series_and_panes(settings, panes):
    figure = drawn("scaling", compared(grid("a"), grid("b")), **settings)
    assert {pane.title: [line.name for line in pane.series] for pane in figure.panes} == panes
    assert all(len({(s.colour, s.dash) for s in pane.series}) == len(pane.series) for pane in figure.panes)


def test_a_sweep_opens_on_its_trade_offs():
    def served(name, rate, latency):
        gain = measurement("serve", rate, metric="throughput", headline=True, unit="tok/s", better="higher")
        return run(name, measurement("serve", latency, metric="latency", headline=True), gain)

    runs = [served("a", 10, 1.0), served("b", 30, 2.0), served("c", 20, 3.0), served("d", 30, 4.0)]
    made = chart(Subject(compared(*runs, served("e", 40, 5.0))))
    guide, *points = series_of(made.figure)
    assert made.figure.title == "serve: throughput against latency"
    assert (guide.positions.tolist(), guide.values.tolist()) == ([1, 2, 5], [10, 30, 40])
    assert [each.label(0) for each in points] == [*"abcde"]


def machines(**view):
    times = {"slow": 4.0, "dear": 2.5, "fair": 2.0, "fast": 1.0}
    runs = [run(name, measurement("x", time), measurement("y", time * 3)) for name, time in times.items()]
    return compared(*runs, **view), View(**view)


def test_the_ranking_has_the_best_first():
    figure = drawn("ranking", machines()[0])
    assert [(each.name, each.label(0)) for each in series_of(figure)] == [
        ("fast", "4.00×"),
        ("fair", "2.00×"),
        ("dear", "1.60×"),
        ("slow", "1.00×"),
    ]


def test_the_question_of_price_gets_score_against_price():
    prices = {"slow": 100.0, "dear": 500.0, "fair": 300.0, "fast": 900.0}
    made = chart(Subject(*machines(prices=prices, per="price")))
    guide, *points = series_of(made.figure)
    assert made.figure.title.endswith("performance against price")
    assert (guide.positions.tolist(), guide.values) == ([100, 300, 900], pytest.approx([1, 2, 4]))
    assert [each.label(0) for each in points] == list(prices)


def test_a_selected_row_far_down_a_large_family_gets_its_whole_curve():
    rows = [measurement(f"x/case=c{case}/n={n}", case + n) for case in range(700) for n in (1, 2, 3)]
    figure = drawn("scaling", compared(run("a", *rows)), selected=[2098])
    assert (values_of(figure), figure.omissions) == ([700, 701, 702], [])


def test_a_time_without_a_reported_throughput_is_inverted():
    timed = run("a", measurement("x", 0.25, interval=Interval(0.2, 0.5)))
    figure = drawn("bars", compared(timed), show="throughput")
    (bars,) = series_of(figure)
    assert (figure.panes[0].value.unit, bars.values[0], bars.low[0], bars.high[0]) == ("ops/s", 4, 2, 5)
    assert not chart(Subject(compared(run("a", measurement("x", 1.0, unit="B"))))).choices["show"]


@pytest.mark.parametrize("count", [5, 6, 7, 8, 101])
def test_boxes_have_numpys_quartiles_and_leave_an_outlier_out(count):
    samples = [*np.random.default_rng(count).uniform(1, 2, count - 1).tolist(), 50.0]
    _, box = series_of(drawn("samples", compared(run("a", measurement("x", samples)))))
    found = [box.quartiles[0][0], box.values[0], box.quartiles[1][0]]
    assert found == pytest.approx(np.quantile(samples, [0.25, 0.5, 0.75]))
    assert box.high[0] == max(samples[:-1])
