from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import ChartSettings, View
from sidebench.formats.load import load_path
from sidebench.present.charts.catalogue import KINDS, chart
from sidebench.present.charts.drawing import Box, Font, Lines, Points, Rectangles, Text
from sidebench.present.charts.figure import Axis, Figure, Pane, Series, as_csv
from sidebench.present.charts.layout import ChartLayout
from sidebench.present.charts.marks import clipped
from sidebench.present.charts.subject import Subject
from sidebench.present.charts.svg import inline_svg
from sidebench.results.errors import SidebenchError
from sidebench.results.identity import identified
from tests.analysis.builders import measurement, run, sections
from tests.conftest import SHARED, real_cases

PANEL = (620, 430, Font(12))
FOLDERS = sorted(SHARED.glob("corpus/*/"))


def figures(section, **chosen):
    for name, kind in KINDS.items():
        subject = Subject(section, settings=ChartSettings(kind=name, **chosen))
        if kind.applies(subject):
            yield chart(subject).figure


def of_type(kind, shapes):
    return [shape for shape in shapes if isinstance(shape, kind)]


def faults(layout, scroll=0):
    """Labels that overlap, leave the chart, or are cut short."""
    texts = sorted(of_type(Text, layout.shapes(scroll)), key=lambda text: text.box.top)
    whole = Box(0, 0, layout.width, layout.height)
    found = [f"outside: {text.text}" for text in texts if not whole.encloses(text.box)]
    found += [f"cut: {text.text}" for text in texts if text.text.endswith("…")]
    for index, text in enumerate(texts):
        for other in texts[index + 1 :]:
            if other.box.top >= text.box.bottom:
                break
            if text.box.overlaps(other.box):
                found.append(f"{text.text} overlaps {other.text}")
    return found


def missing_names(layout):
    written = "".join(text.text for text in of_type(Text, layout.shapes())).replace(" ", "")
    listed = [pane.position.categories for pane in layout.figure.panes if pane.sideways]
    names = [name for each in listed for name in (*each.names, *each.groups)]
    names += [pane.title for pane in layout.figure.panes]
    return [name for name in names if name.replace(" ", "") not in written]


def test_the_check_sees_an_overlap():
    line = Series("line", np.arange(2.0), np.arange(2.0))
    layout = ChartLayout(
        Figure([Pane("one", Axis(), Axis(), [line]), Pane("two", Axis(), Axis(), [line])]), *PANEL
    )
    assert faults(layout) == []
    layout.panes[1].top = layout.panes[0].top
    assert "one overlaps two" in faults(layout)


@pytest.mark.parametrize("folder", real_cases(FOLDERS, 10), ids=lambda folder: folder and folder.name)
def test_no_label_of_any_kind_overlaps_or_is_cut_in_any_real_file(folder):
    groups = []
    for path in sorted(folder.iterdir()):
        try:
            groups.append(load_path(path).runs)
        except SidebenchError:
            continue  # lists of sources, and expected figures
    groups.append([each for runs in groups for each in runs][:6])
    drawn = 0
    for runs in groups:
        for section in Comparer(identified(runs)).compare(View()).sections:
            for figure in figures(section):
                page, panel = ChartLayout(figure), ChartLayout(figure, *PANEL)
                found = (
                    faults(page) + missing_names(page) + faults(panel) + faults(panel, panel.overflow * 0.6)
                )
                assert found == [], (runs[0].source, figure.title)
                drawn += 1
    assert drawn >= len(groups)


VALUES = st.sampled_from(
    [None, "absent", 0.0, 1.0, -2.0, 1e-300, 1e300, [0.0, 0.0], [1.0, 2.0, 2.0, 3.0, 9e9]]
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(
    st.lists(st.lists(VALUES, min_size=4, max_size=4), min_size=1, max_size=5),
    st.sampled_from(["", "log", "linear"]),
    st.sampled_from(["", "ratios"]),
    st.booleans(),
)
def test_every_kind_copes_with_missing_zero_and_lone_values(table, scale, show, common_rows):
    rows = [("x/0", None), ("x/8", None), ("x/0", "p99"), ("x/8", "p99")]
    runs = [
        run(
            f"r{number}",
            *(
                measurement(name, value, metric=metric)
                for (name, metric), value in zip(rows, values, strict=True)
                if value != "absent"
            ),
            measurement("heat", None, status="series", series=[0.0] * number),
        )
        for number, values in enumerate(table)
    ]
    for section in sections(*identified(runs), common_rows=common_rows):
        for figure in figures(section, scale=scale, x_scale=scale, show=show):
            assert figure.panes
            assert faults(ChartLayout(figure, *PANEL)) == []
            assert "nan" not in inline_svg(ChartLayout(figure)) + as_csv([figure])


@pytest.mark.parametrize("values", [[], [np.nan], [0.0], [0.0, 0.0]])
@pytest.mark.parametrize("log", [False, True])
def test_a_series_may_have_nothing_to_draw(values, log):
    values = np.array(values)
    series = [
        Series(style, values, values, name="a", low=values, high=values) for style in ("line", "points")
    ]
    layout = ChartLayout(Figure([Pane("t", Axis(log=log), Axis(log=log), series)]), *PANEL)
    assert faults(layout) == []
    assert "nan" not in inline_svg(layout)


def test_long_names_are_written_whole_above_their_bars():
    names = [
        f"a_rather_long_prefix::with::namespaces<and, templates>::that_goes_on_and_on::case_{n}x"
        for n in "ab"
    ]
    names = [f"{name}::{name}" for name in names]
    (section,) = sections(run("r", *(measurement(name, 1.0) for name in names)))
    layout = ChartLayout(next(figures(section)), *PANEL)
    assert faults(layout) + missing_names(layout) == []
    bars = of_type(Rectangles, layout.shapes())[-1]
    assert (bars.edges[:, 2] - bars.edges[:, 0]).min() > 400


def test_lines_that_end_together_are_labelled_apart_and_need_no_legend():
    (section,) = sections(*(run(name, measurement("x/1", 1.0), measurement("x/2", 2.0)) for name in "abc"))
    layout = ChartLayout(chart(Subject(section, settings=ChartSettings(kind="scaling"))).figure, *PANEL)
    labels = [text for text in of_type(Text, layout.shapes()) if text.text in "abc"]
    assert [text.colour for text in labels] == [column.colour for column in section.columns]
    assert min(text.box.left for text in labels) > 500
    assert not any(a.box.overlaps(b.box) for a, b in combinations(labels, 2))


def test_many_panes_scroll_and_do_not_shrink():
    rows = [measurement(f"f{family}/{size}", 1.0) for family in range(6) for size in (1, 2)]
    (section,) = sections(run("a", *rows), run("b", *rows))
    layout = ChartLayout(chart(Subject(section, settings=ChartSettings(kind="scaling"))).figure, *PANEL)
    layout.shapes()
    plot = layout.panes[0].view.clip
    assert len(layout.panes) == 6 and layout.overflow > 1000
    assert plot.width > 500 and plot.height > 220


def test_a_million_samples_are_thinned_and_keep_their_spike():
    values = np.random.default_rng(1).normal(size=1_000_000)
    values[123_457] = 50
    series = [Series(style, np.arange(1e6), values, "#112233") for style in ("line", "points")]
    layout = ChartLayout(Figure([Pane("", Axis(), Axis(), series)]), *PANEL)
    line, specks = (shape for shape in layout.shapes() if shape.colour == "#112233")
    assert (type(line), type(specks)) == (Lines, Points)
    assert line.x.size < 700 and specks.x.size < 10_000
    spike = layout.panes[0].view.y.pixels(50.0)
    assert line.y.min() == pytest.approx(spike) and specks.y.min() == pytest.approx(spike, abs=1.01)


def test_a_line_is_cut_at_the_edges_of_the_plot():
    x, y = clipped(np.array([-10.0, 5, 8, 8, 30]), np.array([5.0, 5, 5, 20, 20]), Box(0, 0, 10, 10))
    assert np.column_stack([x, y])[1:].tolist() == [[0, 5], [5, 5], [8, 5], [8, 10]]
