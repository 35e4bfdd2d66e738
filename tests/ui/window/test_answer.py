"""The first screen: the answer, the ways to look, and what Copy gives."""

import pytest
from markdown_it import MarkdownIt
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from sidebench.results.document import write_document
from sidebench.results.model import Measurement, Run


@pytest.fixture
def user(user):
    user.window.resize(1280, 720)
    return user


@pytest.fixture
def machines(user, core):
    user.open(core["epyc"], core["i7"], core["ryzen"], best=True)
    return user


def ranking(user):
    return [(place.name, place.score) for place in user.page.answer.ranking.places]


def lit(user):
    return [text for text, button in user.buttons().items() if button.isChecked()]


def test_three_machines_open_on_their_ranking_and_one_click_gives_the_files_view(machines):
    user = machines
    assert user.page.answer.headline.text().startswith("The RTX 3090 is fastest: 11.9×")
    assert ranking(user) == [("RTX 3090", "11.9×"), ("RTX 4060 Ti", "11.0×"), ("EPYC 8534P", "1.00×")]
    assert [user.table.measured.subtitle(column) for column in (0, 1)] == [
        "baseline · CPU",
        "NVIDIA CUDA GPU",
    ]
    assert user.column("Benchmark")[:2] == ["ResNet-50", "Batch Size 1"]
    assert lit(user) == ["Best device"]
    user.press("CPU only")
    assert (lit(user), ranking(user)[0][0]) == (["CPU only"], "Ryzen 9 9950X")
    user.press("As in the files")
    assert (lit(user), user.columns()) == (["As in the files"], ["a", "b", "c", "240225pytorch", "ptRun2"])
    user.press("Best device")
    assert ranking(user)[0] == ("RTX 3090", "11.9×")


def test_each_section_has_its_own_ways_to_look(user, core):
    user.open(*core.values(), best=True)
    found = {}
    for _ in range(3):
        found[user.page.section.title] = lit(user), "CPU only" in user.buttons()
        user.keys("Ctrl+]")
    assert (found["PyTorch"], found["DeepRec"]) == ((["Best device"], True), (["By data type"], False))


def test_typed_prices_rank_per_price_and_a_slip_is_named(machines):
    user = machines
    user.press("Per price…")
    dialog = user.window.findChild(QDialog)
    for text in ("5000", "2,50", "1000"):
        QTest.keyClicks(dialog.focusWidget(), text)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert "'2,50' is not a number" in dialog.problem.text()
    dialog.prices[1].setText("$2,500")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    user.settle()
    assert ranking(user) == [("RTX 4060 Ti", "54.8×"), ("RTX 3090", "23.7×"), ("EPYC 8534P", "1.00×")]
    assert lit(user) == ["Best device", "Per price"]
    user.press("Per price")
    assert ranking(user)[0] == ("RTX 3090", "11.9×")


def test_the_search_takes_words_in_any_order_and_a_parameter_can_be_picked(user, core):
    user.open(core["ryzen"])
    user.keys("Ctrl+F")
    user.type("resnet-50 gpu")
    assert len(user.page.section.rows) == 6
    user.type(" Batch Size 16")
    assert [row.name for row in user.page.section.rows] == [
        "PyTorch - Device: NVIDIA CUDA GPU - Batch Size: 16 - Model: ResNet-50"
    ]
    user.keys("Esc")
    user.view_menu("Only", "Model", "ResNet-152")
    assert len(user.page.section.rows) == 12
    user.press("Model: ResNet-152")
    assert len(user.page.section.rows) == 36


def test_a_saved_filter_is_still_a_regular_expression(user, tmp_path):
    rows = [Measurement(name=name, unit="s", better="lower", value=1.0) for name in ("a b", "b a", "a.b")]
    write_document(tmp_path / "saved.sidebench", [Run(name="x", measurements=rows)], {"filter": "a.b"})
    user.open(tmp_path / "saved.sidebench")
    assert (user.page.toolbar.filter.text(), user.names()) == ("a.b", ["a b", "a.b"])
    assert (user.view.filter, user.view.search) == ("a.b", "")


def test_copy_gives_the_edited_title_the_answer_and_a_table_with_its_legend(machines):
    user = machines
    user.click(user.page.sections.title)
    user.keys("Ctrl+A")
    user.type("Which <b>box</b>?\r")
    user.press("Copy answer")
    page = MarkdownIt("commonmark").enable("table").render(QGuiApplication.clipboard().text())
    parts = [
        "<h3>Which &lt;b&gt;box&lt;/b&gt;?</h3>",
        "<strong>The RTX 3090 is fastest",
        "<li><strong>11.9×</strong> RTX 3090 (Core i7-13700K)</li>",
        "2.1 against 2.2.1",
        ">436.1 (11.9×)</td>",
        "– not run",
    ]
    assert sorted(parts, key=page.index) == parts
    user.keys("Ctrl+Z")
    assert user.page.sections.title.text().startswith("PyTorch")


def test_before_and_after_has_a_tally_and_no_bars(user, logs):
    user.open(*sorted(logs), best=True)  # a file dialog gives "new" first
    assert user.page.answer.headline.text() == "new against old: 1 faster, 1 slower, 1 the same"
    assert not user.page.answer.ranking.isVisible()
    user.keys("Ctrl+C")
    assert "▲ tested: better; ▼ tested: worse; = tested: the same" in QGuiApplication.clipboard().text()


def test_a_side_figure_that_alone_changed_is_in_sight(user, tmp_path):
    for name, allocations in (("old", 1), ("new", 9)):
        log = f"BenchmarkA 1 5 ns/op {allocations} allocs/op\nBenchmarkB 1 5 ns/op 1 allocs/op\n"
        (tmp_path / f"{name}.txt").write_text(log)
    user.open(tmp_path)
    assert user.names() == ["Geometric mean", "BenchmarkA", "allocs/op", "BenchmarkB"]


def test_the_search_box_stays_in_place_while_the_answer_shrinks(machines):
    user, top = machines, machines.page.toolbar.y()
    user.keys("Ctrl+F")
    user.type("nothing")
    assert (user.page.answer.headline.text(), user.page.toolbar.y()) == ("No benchmark matches", top)


def test_a_small_window_gives_the_first_plot_room(machines):
    panel = machines.page.chart.panel()
    first = panel.plot.laid_out.panes[0]
    assert (panel.kind, first.pane.title) == ("scaling", "ResNet-50")
    assert first.view.clip.height > 200
