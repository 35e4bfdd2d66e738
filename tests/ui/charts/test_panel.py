import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QHelpEvent, QMouseEvent, QTextDocument, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from sidebench.results.errors import WriteError
from sidebench.results.identity import identified
from sidebench.results.model import Throughput
from sidebench.ui import theme
from sidebench.ui.application import create_application
from sidebench.ui.charts.figure import Axis
from sidebench.ui.charts.panel import ChartPanel
from sidebench.ui.charts.plot import LineChart
from tests.analysis.builders import load, measurement, run, section, sections

LEFT = Qt.MouseButton.LeftButton
NAME = "Sort<b>&amp;"


def table(slowdown=1.0, sizes=(1, 2, 4), **view):
    def rows(factor):
        return [
            measurement(f"{NAME}/{n}", n * factor, throughput=[Throughput(7 / factor, "elem/s")])
            for n in sizes
        ]

    return section(*identified([run("old", *rows(1.0)), run("new", *rows(2 * slowdown))]), **view)


@pytest.fixture
def panel(qtbot):
    create_application()
    widget = ChartPanel()
    qtbot.addWidget(widget)
    widget.resize(1000, 260)
    widget.show_section(table(), [])
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def choose(qtbot, panel, kind):
    qtbot.mouseClick(panel.tabs, LEFT, pos=panel.tabs.tabRect(panel.offered_kinds().index(kind)).center())


def place_of(plot, series, index, share=1.0):
    """Where a mark is, by pyqtgraph's own mapping."""
    item = plot.canvas.panes[0]
    marks = item.pane.series[series]
    point = [marks.positions[index], marks.values[index] * share]
    point = [
        np.log10(at) if axis.log else at
        for at, axis in zip(point, (item.pane.position, item.pane.value), strict=True)
    ]
    item.view.updateMatrix()
    return item.view.mapViewToScene(QPointF(*(point[::-1] if item.turned else point))).toPoint()


def zoom_in(plot):
    at = QPointF(plot.viewport().rect().center())
    wheel = QWheelEvent(
        at,
        plot.mapToGlobal(at),
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(plot.viewport(), wheel)


def ranges(plot):
    return np.array(plot.canvas.panes[0].view.viewRange())


def colour_at(plot, point):
    return plot.viewport().grab().toImage().pixelColor(point * plot.devicePixelRatio()).name()


def drawn_rows(panel):
    return {
        row for pane in panel.plot.canvas.figure.panes for each in pane.series for row in each.rows.tolist()
    }


@pytest.mark.parametrize("sizes", [(1, 2, 4), range(10, 20)], ids=["sideways", "upright"])
def test_a_bar_ends_at_its_value_in_its_runs_colour(panel, sizes):
    shown = table(sizes=sizes)
    panel.show_section(shown, [])
    assert panel.plot.canvas.panes[0].turned == (len(sizes) == 3)
    assert colour_at(panel.plot, place_of(panel.plot, 1, 1, 0.95)) == shown.columns[1].colour
    assert colour_at(panel.plot, place_of(panel.plot, 1, 1, 1.05)) != shown.columns[1].colour


def test_the_chart_follows_the_selection(panel):
    shown = table()
    panel.show_section(shown, [shown.rows[1].id])
    assert drawn_rows(panel) == {1}
    panel.show_section(shown, [])
    assert drawn_rows(panel) == {0, 1, 2}


def test_a_click_selects_the_row_and_the_chart_stays(qtbot, panel):
    shown = table()
    with qtbot.waitSignal(panel.rows_selected) as selection:
        qtbot.mouseClick(panel.plot.viewport(), LEFT, pos=place_of(panel.plot, 1, 2, 0.5))
    assert selection.args == [[shown.rows[2].id]]
    panel.show_section(shown, selection.args[0])
    assert drawn_rows(panel) == {0, 1, 2}
    assert panel.plot.canvas.panes[0].selected.tolist() == [2]


def test_the_read_out_keeps_names_as_text(qtbot, panel):
    choose(qtbot, panel, "scaling")
    # Moving the real pointer would reach whichever window is on top.
    place, none = QPointF(place_of(panel.plot, 1, 1)), Qt.MouseButton.NoButton
    move = QMouseEvent(QEvent.Type.MouseMove, place, place, none, none, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(panel.plot.viewport(), move)
    resting = QHelpEvent(QEvent.Type.ToolTip, QPoint(), QPoint())
    resting.ignore()
    assert panel.plot.viewportEvent(resting)
    shown = QTextDocument()
    shown.setHtml(QToolTip.text())
    assert shown.toPlainText().split("\n")[:3] == [f"{NAME} · 2", "new", "4.000 s"]


def test_new_data_keeps_kind_zoom_and_toggles(qtbot, panel):
    choose(qtbot, panel, "scaling")
    entry, box = panel.plot.canvas.legend.boxes[0]
    qtbot.mouseClick(panel.plot.viewport(), LEFT, pos=box.center().toPoint())
    assert panel.plot.canvas.read_out(QPointF(place_of(panel.plot, 0, 2))) == []
    whole = ranges(panel.plot)
    zoom_in(panel.plot)
    zoomed = ranges(panel.plot)
    assert (np.diff(zoomed) < np.diff(whole)).all()
    panel.show_section(table(1.1), [])
    assert (panel.kind, panel.plot.canvas.hidden) == ("scaling", {entry.key})
    assert ranges(panel.plot) == pytest.approx(zoomed)
    assert panel.plot.canvas.figure.panes[0].series[1].values[0] == 2.2
    assert panel.reset_button.isVisible()
    qtbot.mouseDClick(panel.plot.viewport(), LEFT, pos=QPoint(500, 100))
    assert ranges(panel.plot)[0] == pytest.approx(whole[0])
    assert not panel.reset_button.isVisible()


def test_zoomed_bars_still_start_at_zero(qtbot, panel):
    whole = ranges(panel.plot)
    qtbot.keyClick(panel.plot, Qt.Key.Key_Plus)
    values, positions = ranges(panel.plot)
    assert values.tolist() == whole[0].tolist() and values[0] == 0
    assert np.ptp(positions) < np.ptp(whole[1])
    qtbot.mouseClick(panel.reset_button, LEFT)
    assert ranges(panel.plot) == pytest.approx(whole)


def test_throughput_is_a_click_away(qtbot, panel):
    assert not panel.throughput.isVisible()
    choose(qtbot, panel, "scaling")
    qtbot.keyClick(panel.throughput, Qt.Key.Key_Space)
    assert [line.values[0] for line in panel.plot.canvas.figure.panes[0].series] == [7, 3.5]


def test_the_parameter_can_be_chosen(qtbot, panel):
    rows = [measurement(f"x/n={n}/threads={t}", n / t) for n in (1, 2, 3) for t in (1, 2)]
    panel.show_section(section(run("a", *rows)), [])
    choose(qtbot, panel, "scaling")
    qtbot.keyClick(panel.parameters, Qt.Key.Key_Down)
    assert panel.plot.canvas.figure.panes[0].position.label == "threads"


def test_the_theme_changes_under_it_but_not_in_a_copy(qtbot, panel):
    try:
        theme.apply_theme("dark")
        qtbot.waitUntil(lambda: colour_at(panel.plot, QPoint(1, 1)) == theme.DARK.base)
        panel.copy_to_clipboard()
    finally:
        theme.apply_theme("light")
    copy = QGuiApplication.clipboard().image()
    QGuiApplication.clipboard().clear()
    assert (copy.width(), copy.pixelColor(1, 1)) == (2000, QColor("white"))


def test_an_export_owns_up_to_zoom_and_toggles(qtbot, panel, tmp_path):
    qtbot.keyClick(panel.plot, Qt.Key.Key_2)
    qtbot.keyClick(panel.plot, Qt.Key.Key_Plus)
    panel.export(tmp_path / "chart.svg")
    svg = (tmp_path / "chart.svg").read_text(encoding="utf-8")
    assert "Hidden: new." in svg and "Zoomed in" in svg


def test_nothing_to_chart(panel, tmp_path):
    for empty in (None, table(filter="no such row")):
        panel.show_section(empty, [])
        assert (panel.has_chart(), panel.offered_kinds()) == (False, [])
        with pytest.raises(WriteError, match="no chart"):
            panel.export(tmp_path / "chart.png")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("values", [(0.0, 0.0), (-3.0, 2.0), (1e-300, 1e300), (5.0, None)], ids=str)
def test_odd_values_paint_in_every_kind(qtbot, panel, values):
    rows = [measurement(f"x/{n}", value and [value] * 6) for n, value in enumerate(values)]
    panel.show_section(section(*identified(run(name, *rows) for name in "abcd")), [])
    for kind in panel.offered_kinds():
        choose(qtbot, panel, kind)
        panel.grab()
        assert panel.kind == kind and np.isfinite(ranges(panel.plot)).all()


@pytest.mark.parametrize(
    "name", ["core/deeprec-tigerlake.txt", "core/pinn-criterion.txt", "pts/schedulers-sensors.xml"]
)
def test_every_kind_paints_marks_for_real_files(qtbot, panel, corpus, name):
    for shown in sections(*load(corpus, name)):
        panel.show_section(shown, [])
        for kind in panel.offered_kinds():
            choose(qtbot, panel, kind)
            panel.grab()
            assert all(pane.series for pane in panel.plot.canvas.figure.panes) and panel.kind == kind


def test_a_line_chart_grows_in_place(qtbot):
    chart = LineChart(Axis("epoch"), Axis("loss", log=True))
    qtbot.addWidget(chart)
    chart.resize(500, 300)
    chart.show()
    chart.set_line("loss", [1, 2], [1, 0.1])
    (item,) = chart.canvas.panes
    chart.set_line("loss", [1, 2, 30], [1, 0.1, 0.001], colour="#0072b2", markers=True)
    assert chart.canvas.panes == [item]
    assert colour_at(chart, place_of(chart, 0, 2)) == "#0072b2"
    assert chart.canvas.read_out(QPointF(place_of(chart, 0, 2))) == ["loss", "epoch: 30", "0.001000"]
