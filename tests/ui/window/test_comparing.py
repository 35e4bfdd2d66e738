import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from sidebench.results.document import write_document
from sidebench.results.model import Measurement, Run
from sidebench.ui.table.painting import shortened
from sidebench.ui.theme import colours, is_dark
from sidebench.ui.widgets import tooltip
from tests.ui.window.driver import go_log

CONTROL = Qt.KeyboardModifier.ControlModifier
MEAN = "Geometric mean"


def test_the_table_has_values_ratios_and_marked_verdicts(user, logs, qtmodeltester):
    user.open(*logs)
    assert user.names() == [MEAN, "BenchmarkParse", "BenchmarkSort", "BenchmarkWrite"]
    assert user.column("new: value") == ["of 3", "50", "200", "600"]
    assert user.column("new: ratio") == ["1.00×", "2.00×", "1.00×", "0.50×"]
    assert [user.content(name, "new: ratio").mark for name in user.names()] == ["", "▲", "=", "▼"]
    assert user.content("BenchmarkSort", "new: value").unit == "ns"
    assert user.column("Benchmark") == [MEAN, "Parse", "Sort", "Write"]
    assert user.table.measured.corner() == ["Benchmark…", "lower is better"]
    qtmodeltester.check(user.table.model())


def test_three_machines_line_up(user, core):
    user.open(core["ryzen"], core["i7"], core["epyc"])
    row = "PyTorch - Device: CPU - Batch Size: 16 - Model: ResNet-50"
    assert (len(user.page.section.rows), len(user.columns())) == (36, 5)
    assert [user.text(row, f"240225pytorch: {field}") for field in ("value", "ratio")] == ["34.48", "0.65×"]
    assert "2.1 against 2.2.1" in user.summary()
    assert "The winner depends on Device" in user.summary()
    user.view_menu("Subtotals", "Device")
    assert user.column("240225pytorch: ratio")[:2] == ["0.64×", "1.08×"]
    user.view_menu("Means over shared rows")
    assert user.text("CPU", "a: value") == "of 4"
    user.view_menu("Baseline", "240225pytorch")
    assert user.text(row, "ptRun2: ratio") == "1.54×"
    assert all(text in user.summary() for text in user.page.section.summary + user.page.section.caveats)


def test_repeats_and_folded_rows(user, core):
    user.window.resize(1280, 720)
    user.open(core["deeprec"], best=True)
    user.view_menu("Columns", "Runs")
    assert user.columns() == ["Core i7-1185G7"]
    assert "Gstep / sec" not in user.names()
    user.click_cell(user.names()[0])
    user.keys("Right")
    assert user.column("Benchmark")[:2] == ["BST · BF16", "Gstep / sec"]
    user.click(user.table.viewport(), QPoint(10, 10))
    assert "Gstep / sec" not in user.names()
    user.press("As in the files")
    assert user.columns() == ["a", "b", "c"]


def test_what_the_file_reports_can_be_sorted_and_narrowed(user, core):
    user.open(core["pinn"])
    change = "pinn-criterion: reported-change"
    user.click_head(change)
    assert user.column(change)[0] == "212× slower"
    user.view_menu("Only changes")
    assert [user.content(name, change).mark for name in user.names()] == ["▼"] * 9 + ["▲"] * 15


def test_every_head_sorts(user, core):
    user.window.resize(1900, 900)
    user.open(core["pinn"])
    for head in user.heads()[1:]:
        user.click_head(head)
        assert not user.page.section.grouped, head
    user.click_head("pinn-criterion: spread")
    spreads = [float(text.strip("±%")) for text in user.column("pinn-criterion: spread")]
    assert spreads == sorted(spreads)


def test_families_become_columns(user, core):
    user.open(core["pinn"])
    user.view_menu("Columns", "Families…")
    dialog = user.window.findChild(QDialog)
    for family in ("forward_pass/lffn_mlp", "forward_pass_optimized/lffn_mlp_workspace"):
        dialog.list.setCurrentItem(dialog.list.findItems(family, Qt.MatchFlag.MatchExactly)[0])
        QTest.keyClick(dialog.list, Qt.Key.Key_Space)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert [place.score for place in user.page.answer.ranking.places] == ["7.02×", "1.00×"]


def test_a_head_sorts_one_way_then_the_other_then_not(user, logs):
    user.open(*logs)
    user.click_cell("BenchmarkParse")
    orders = []
    for _ in range(3):
        user.click_head("new: ratio")
        orders.append(user.column("new: ratio")[1:])
    assert orders[:2] == [["0.50×", "1.00×", "2.00×"], ["2.00×", "1.00×", "0.50×"]]
    assert user.view.sort == ""
    assert user.selected() == ["BenchmarkParse"]


def test_the_filter_takes_a_broken_pattern_literally_and_undoes_in_one_step(user, tmp_path):
    (tmp_path / "log.txt").write_text(go_log(**{"Sum[int]": 1, "Sort": 2, "Map": 3}))
    user.open(tmp_path / "log.txt")
    user.keys("Ctrl+F")
    user.type("sum[i")
    assert (user.names(), user.page.toolbar.filter.text()) == (["BenchmarkSum[int]"], "sum[i")
    user.keys("Ctrl+A")
    user.type("sort|map")
    assert user.names() == ["BenchmarkMap", "BenchmarkSort"]
    user.keys("Return")
    user.keys("Ctrl+Z")
    assert (len(user.names()), user.page.toolbar.filter.text()) == (3, "")


def test_the_threshold_decides_what_only_changes_keeps(user, logs):
    user.open(*logs)
    user.keys("Alt+C")
    user.until(lambda: user.names() == [MEAN, "BenchmarkParse", "BenchmarkWrite"])
    user.view_menu("Threshold: 2%…")
    dialog = user.window.findChild(QDialog)
    dialog.setDoubleValue(150)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert user.names() == [MEAN]


def test_selected_rows_are_copied(user, logs):
    user.open(*logs)
    user.click_cell("BenchmarkParse")
    user.click_cell("BenchmarkWrite", modifier=CONTROL)
    user.keys("Ctrl+C")
    lines = QGuiApplication.clipboard().text().splitlines()
    assert [line.split("\t")[0] for line in lines] == ["Benchmark", "BenchmarkParse", "BenchmarkWrite"]
    user.keys("Ctrl+A")
    user.keys("Ctrl+Shift+C")
    assert "| Sort " in QGuiApplication.clipboard().text()


def test_the_keyboard_reaches_details_baseline_and_sorting(user, logs):
    user.open(*logs)
    user.keys("F9")
    for key in ("Down", "End"):
        user.keys(key)
    assert user.page.details.line.text().startswith("new: 50 ns · 2.00× better")
    for words in ("▲ better", "Min 49.85 ns Median 50.00 ns Mean 50.00 ns Max 50.15 ns", "new.txt"):
        assert words in user.details()
    user.keys("Ctrl+B")
    assert user.text("BenchmarkParse", "old: ratio") == "0.50×"
    user.keys("F6")
    assert user.page.chart.panel().plot.hasFocus()


def test_table_and_chart_share_the_selection(user, logs, monkeypatch):
    user.open(*logs)
    chart, shown = user.page.chart.panel(), []
    monkeypatch.setattr(chart, "show_section", lambda section, ids, view: shown.append(ids))
    ids = [row.id for row in user.page.section.rows]
    user.click_cell("BenchmarkSort")
    chart.rows_selected.emit([ids[2]])
    user.settle()
    assert shown == [[ids[1]], [ids[2]]]
    assert user.selected() == ["BenchmarkWrite"]


def test_names_stay_in_sight_among_many_runs(user, tmp_path):
    for number in range(20):
        (tmp_path / f"run{number}.txt").write_text(go_log(Parse=100 + number))
    user.open(tmp_path)
    user.press("Compare all runs")
    user.click_cell("BenchmarkParse")
    before = user.table.viewport().grab().copy(0, 0, user.table.columnWidth(0), 20).toImage()
    user.click_cell("BenchmarkParse", "run19: ratio")
    assert user.table.horizontalScrollBar().value() > 0
    assert user.table.viewport().grab().copy(0, 0, user.table.columnWidth(0), 20).toImage() == before
    assert "run19" in user.details()


def test_shortened_names_keep_what_tells_them_apart(user):
    metrics = user.window.fontMetrics()
    names = [f"NVIDIA CUDA GPU · Batch Size {size} · Efficientnet_v2_l" for size in (16, 32, 64)]
    width = metrics.horizontalAdvance(names[0]) * 3 // 5
    shown = {shortened(name, metrics, width) for name in names}
    assert len(shown) == 3
    assert max(map(metrics.horizontalAdvance, shown)) <= width + 1


def test_the_user_supplies_a_missing_direction(user, tmp_path):
    (tmp_path / "table.csv").write_text("benchmark,old,new\nparse,10,5\nsort,4,8\n")
    user.open(tmp_path / "table.csv")
    assert user.column("new: ratio") == ["", ""]
    user.press("Say which way is better")
    dialog = user.window.findChild(QDialog)
    QTest.keyClick(dialog.better, Qt.Key.Key_Down)
    QTest.keyClicks(dialog.unit, "ms\r")
    assert user.text("parse", "new: ratio") == "2.00×"
    assert user.table.measured.corner()[1] == "ms, lower is better"


@pytest.mark.parametrize("name", ["BM_Sort<int>/8 <img src=x onerror=y> a&b", "red\x1b[31m\nline"])
def test_users_text_stays_text(user, tmp_path, name):
    def run(run_name, value):
        rows = [
            Measurement(name=name, unit="s", better="lower", value=value),
            Measurement(name="broken", unit="s", better="lower", value=None, message=name),
        ]
        return Run(name=run_name, system={name: run_name}, measurements=rows)

    write_document(tmp_path / "odd.sidebench", [run("plain", 2.0), run(name, 1.0)])
    user.open(tmp_path / "odd.sidebench")
    shown = name.replace("\x1b", "\\x1b").replace("\n", "\\n")
    assert shown in user.names()
    assert shown in user.summary()
    user.click_cell(shown)
    assert shown in user.details()
    assert user.text("broken", "plain: value") == "failed"
    assert QTextDocumentFragment.fromHtml(tooltip(shown)).toPlainText() == shown


def test_the_theme_can_be_chosen(user, logs):
    user.open(*logs)
    user.menu("View", "Theme", "Dark")
    assert is_dark()
    picture = user.table.viewport().grab().toImage()
    assert picture.pixelColor(5, picture.height() - 2).name() == colours().base
    user.menu("View", "Theme", "System")
    assert not is_dark()
