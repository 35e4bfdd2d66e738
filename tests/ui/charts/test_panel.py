import csv
import io

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from sidebench.present.charts.drawing import Text
from sidebench.present.charts.explore import Mark
from sidebench.results.identity import identified
from sidebench.ui.charts.panel import ChartPanel
from sidebench.ui.charts.plot import copy_in_sight
from tests.analysis.builders import measurement, run, section
from tests.ui.window.driver import hover

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton
PLAIN, CTRL, SHIFT = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("No", "Control", "Shift"))


def sweep(factor=2.0, names=("old", "new"), families=("sort",)):
    runs = [
        run(
            name, *(measurement(f"{f}/n={n}", n * scale) for f in families for n in (1, 2, 3, 4)), source=name
        )
        for name, scale in zip(names, (1.0, factor), strict=True)
    ]
    return section(*identified(runs))


@pytest.fixture
def panel(qtbot):
    panel = ChartPanel()
    qtbot.addWidget(panel)
    panel.resize(620, 430)
    panel.show()
    panel.picks = []
    panel.rows_selected.connect(panel.picks.append)
    panel.section = sweep()
    panel.show_section(panel.section, [])
    choose(panel, "Kind", "Scaling")
    return panel


def choose(panel, *path):
    """From the context menu."""
    menu = panel.plot.menu()
    for text in path:
        action = next(each for each in menu.actions() if each.text().replace("&", "").startswith(text))
        menu = next((each for each in menu.findChildren(QMenu) if each.menuAction() is action), None)
    action.trigger()


def at(panel, series, number, pane=0):
    pane = panel.plot.laid_out.panes[pane]
    return QPointF(*Mark(pane, pane.traces[series], number).centre()).toPoint()


def texts(shapes):
    return [shape.text for shape in shapes if isinstance(shape, Text)]


def drag(panel, start, end, keys=PLAIN):
    viewport = panel.plot.viewport()
    QTest.mousePress(viewport, LEFT, keys, start)
    QTest.mouseMove(viewport, end)
    QTest.mouseRelease(viewport, LEFT, keys, end)


def wheel(panel, point, turns, keys=PLAIN):
    button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(point, point, QPoint(), QPoint(0, 120 * turns), button, keys, phase, False)
    QApplication.sendEvent(panel.plot.viewport(), event)


def spans(panel, pane=0):
    return panel.plot.laid_out.panes[pane].spans(panel.plot.laid_out.zooms)


def marks_in_view(panel):
    return sum(trace.within(*spans(panel)).sum() for trace in panel.plot.laid_out.panes[0].traces)


def ids(panel, *rows):
    return [panel.section.rows[row].id for row in rows]


@pytest.mark.parametrize("kind", ["Bars", "Scaling"])
def test_the_marks_are_painted_where_the_layout_has_them(panel, kind):
    choose(panel, "Kind", kind)
    image = panel.plot.grab().toImage()
    nudge = QPoint(-3 if kind == "Bars" else 0, 0)
    painted = [image.pixelColor(at(panel, column, 2) + nudge).name() for column in (0, 1)]
    assert painted == [column.colour for column in panel.section.columns]


def test_the_crosshair_reads_curves_that_lie_on_each_other(panel):
    panel.show_section(sweep(1.001), [])
    hover(panel.plot, at(panel, 0, 1) + QPoint(20, -80))
    assert texts(panel.plot.overlay) == ["n 2", "2.002 s", "new", "2.000 s", "old"]


def test_clicks_drags_and_keys_select_rows_and_leave_the_chart_in_place(panel):
    figure = panel.plot.figure
    QTest.mouseClick(panel.plot.viewport(), LEFT, PLAIN, at(panel, 1, 1))
    panel.show_section(panel.section, panel.picks[-1])
    QTest.keyClick(panel.plot, Key.Key_Right)
    assert texts(panel.plot.overlay)[:3] == ["sort · n 3", "new", "6.000 s"]
    QTest.keyClick(panel.plot, Key.Key_Up)
    assert texts(panel.plot.overlay)[1] == "old (baseline)"
    drag(panel, at(panel, 1, 1) + QPoint(-20, 20), at(panel, 1, 3) + QPoint(9, -9))
    panel.show_section(panel.section, panel.picks[-1])
    QTest.keyClick(panel.plot, Key.Key_Escape)
    assert panel.picks == [ids(panel, 1), ids(panel, 2), ids(panel, 2), ids(panel, 1, 2, 3), []]
    assert panel.plot.figure is figure


def test_arrow_keys_walk_down_a_long_list_and_scroll_it(panel):
    panel.section = sweep(families="abcdef")
    panel.show_section(panel.section, [])
    choose(panel, "Kind", "Bars")
    for _ in range(41):
        QTest.keyClick(panel.plot, Key.Key_Down)
    assert panel.picks[::2] == [ids(panel, row) for row in range(21)]
    assert panel.plot.laid_out.body.contains(*at(panel, 0, 20).toTuple())


def test_box_zoom_one_axis_pan_and_reset(panel):
    x, y = spans(panel)
    drag(panel, at(panel, 1, 1) + QPoint(-9, 9), at(panel, 1, 2) + QPoint(9, -9), CTRL)
    assert [*spans(panel)[0], *spans(panel)[1]] == pytest.approx([2, 3, 4, 6], abs=0.3)
    assert panel.reset_button.isVisible()
    before = spans(panel)[0]
    drag(panel, QPoint(300, 200), QPoint(250, 200), SHIFT)
    assert spans(panel)[0][0] > before[0]
    QTest.mouseDClick(panel.plot.viewport(), LEFT, PLAIN, QPoint(300, 200))
    assert spans(panel) == [x, y] and not panel.reset_button.isVisible()
    drag(panel, QPoint(200, 200), QPoint(400, 203), CTRL)
    assert spans(panel)[0] != x and spans(panel)[1] == y
    QTest.keyClick(panel.plot, Key.Key_Home)
    wheel(panel, QPointF(25, 200), 2)
    assert spans(panel)[0] == x and spans(panel)[1] != y


def test_zooming_and_panning_never_lose_all_the_marks(panel):
    for _ in range(30):
        wheel(panel, QPointF(120, 90), 3)
        assert marks_in_view(panel)
    drag(panel, QPoint(100, 100), QPoint(560, 350), SHIFT)
    assert marks_in_view(panel)
    panel.show_section(sweep(0.01), [])
    assert panel.plot.laid_out.zooms and marks_in_view(panel)


def test_shared_axes_have_one_range_and_zoom_together(panel):
    choose(panel, "A pane for each", "run")
    assert spans(panel, 0)[1] != spans(panel, 1)[1]
    choose(panel, "Panes of one unit")
    whole = spans(panel, 0)
    wheel(panel, QPointF(at(panel, 0, 1)), 2, CTRL)
    assert spans(panel, 0) == spans(panel, 1) != whole


def test_a_label_hides_its_line_and_the_legend_brings_it_back(panel):
    def click(name):
        (text,) = (shape for shape in panel.plot.shapes if isinstance(shape, Text) and shape.text == name)
        QTest.mouseClick(
            panel.plot.viewport(), LEFT, PLAIN, QPoint(int(text.box.left) + 3, int(text.box.top) + 5)
        )
        return [trace.series.name for trace in panel.plot.laid_out.panes[0].traces]

    assert click("new") == ["old"]
    assert "Hidden: new." in texts(panel.plot.page().shapes())
    assert click("new") == ["old", "new"]


def test_two_quick_clicks_on_the_legend_hide_and_show_and_keep_the_zoom(panel):
    choose(panel, "Kind", "Bars")
    wheel(panel, QPointF(300, 200), 1, CTRL)
    (entry,) = (shape for shape in panel.plot.shapes if isinstance(shape, Text) and shape.text == "new")
    point = QPoint(int(entry.box.left) + 3, int(entry.box.top) + 5)
    QTest.mouseClick(panel.plot.viewport(), LEFT, PLAIN, point)
    assert panel.plot.hidden
    QTest.mouseDClick(panel.plot.viewport(), LEFT, PLAIN, point)
    QTest.mouseRelease(panel.plot.viewport(), LEFT, PLAIN, point)
    assert panel.plot.laid_out.zooms and not panel.plot.hidden


def test_a_chosen_kind_has_a_way_back_and_does_not_outlive_its_files(panel):
    panel.show_section(sweep(3.0), [])
    assert panel.kind == "scaling"
    panel.show_section(sweep(names=("one", "other")), [])
    assert panel.kind == "bars"
    panel.show_section(sweep(), [])
    choose(panel, "Kind", "Automatic")
    assert panel.kind == "bars"


def test_the_log_button_turns_bars_into_dots_and_back(panel):
    choose(panel, "Kind", "Bars")
    seen = []
    for _ in range(2):
        QTest.mouseClick(panel.log_button, LEFT)
        (pane,) = panel.plot.figure.panes
        seen.append((pane.value.log, pane.series[0].style, panel.log_button.isChecked()))
    assert seen == [(True, "points", True), (False, "bars", False)]


def test_the_menu_copies_the_picture_and_the_data(panel):
    choose(panel, "Show", "Ratios")
    choose(panel, "Copy its data")
    records = list(csv.DictReader(io.StringIO(QGuiApplication.clipboard().text())))
    assert [(each["series"], each["position"], each["value"]) for each in records[3:5]] == [
        ("old", "4.0", "1.0"),
        ("new", "1.0", "0.5"),
    ]
    choose(panel, "Copy chart")
    assert QGuiApplication.clipboard().image().width() == 2000
    panel.plot.hide()
    assert copy_in_sight(panel) == "There is no chart to copy"


def test_maximise_is_announced_and_escape_restores(panel, qtbot):
    with qtbot.waitSignal(panel.maximised, check_params_cb=bool):
        QTest.mouseClick(panel.maximise_button, LEFT)
    QTest.keyClick(panel.plot, Key.Key_Escape)
    assert not panel.maximise_button.isChecked()


def test_arrow_keys_go_on_from_the_tables_selection_and_pass_over_failures(panel):
    rows = [measurement(f"sort/n={n}", None if n == 1 else 1.0 * n) for n in (1, 2, 3, 4)]
    panel.section = section(*identified([run("a", *rows)]))
    for selected in (0, 2):
        panel.show_section(panel.section, ids(panel, selected))
        QTest.keyClick(panel.plot, Key.Key_Right)
    assert panel.picks == [ids(panel, 1), ids(panel, 3)]


def test_a_line_keeps_its_colour_when_a_reload_puts_another_before_it(panel):
    def colours(families):
        rows = [measurement(f"{family}/n={n}", 1.0 * n) for family in families for n in (1, 2)]
        panel.show_section(section(*identified([run("old", *rows, source="old")])), [])
        panel.change(kind="scaling")
        return {line.name: line.colour for line in panel.plot.figure.panes[0].series}

    before, after = colours("bc"), colours("abc")
    assert before.items() < after.items() and len(set(after.values())) == 3


def test_a_closed_chart_still_follows_the_font_and_can_be_shown_again(panel):
    plot, font = panel.plot, panel.plot.font()
    before = max(shape.size for shape in plot.shapes if isinstance(shape, Text))
    plot.close()
    font.setPixelSize(30)
    plot.setFont(font)
    plot.show()
    assert plot.isVisible()
    assert max(shape.size for shape in plot.shapes if isinstance(shape, Text)) > before
