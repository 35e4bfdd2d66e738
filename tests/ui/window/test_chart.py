"""The chart in the whole window."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox

from sidebench.cli.main import main
from tests.ui.window.driver import go_log


def test_settings_are_undone_saved_reopened_and_taken_by_the_command(user, new_window, logs, tmp_path):
    user.open(*logs)
    panel = user.page.chart.panel()
    user.menu("Kind", "Samples\tEvery sample", holder=panel.plot.menu())
    user.click(panel.log_button)
    user.settle()
    user.window.controller.workspace.save(tmp_path / "kept.sidebench")
    user.keys("Ctrl+Z")
    user.settle()
    assert (panel.kind, panel.plot.figure.panes[0].value.log) == ("samples", False)

    other = new_window()
    other.open(tmp_path / "kept.sidebench", best=True)
    figure = other.page.chart.panel().plot.figure
    assert figure.title.startswith("Samples") and figure.panes[0].value.log
    other.page.chart.panel().export(tmp_path / "window.svg")
    assert main(["chart", str(tmp_path / "kept.sidebench"), "-o", str(tmp_path / "command.svg")]) == 0
    assert (tmp_path / "window.svg").read_text() == (tmp_path / "command.svg").read_text()


def test_arrow_keys_select_in_the_table_and_escape_clears(user, logs):
    user.open(*logs)
    user.page.chart.setFocus()
    for _ in range(3):
        user.keys("Down")
    user.settle()
    assert user.selected() == ["BenchmarkSort"]
    user.keys("Esc")
    assert user.selected() == []


def test_a_maximised_chart_has_the_whole_page(user, logs):
    user.open(*logs)
    panel = user.page.chart.panel()
    user.click(panel.maximise_button)
    user.until(lambda: panel.width() == user.page.width() and panel.height() > user.page.height() - 4)
    user.keys("Esc")
    user.until(user.table.isVisible)


def test_copy_takes_the_chart_in_sight(user, logs):
    user.open(*logs)
    copied = []
    for tab in ("Ctrl+1", "Ctrl+4", "Ctrl+2"):
        QGuiApplication.clipboard().clear()
        user.keys(tab)
        user.settle()
        user.keys("Ctrl+Alt+C")
        copied.append(QGuiApplication.clipboard().image())
    compare, train, systems = copied
    assert compare.width() == train.width() == 2000 and compare != train
    assert systems.isNull()


def test_runs_keep_their_colours_when_a_file_arrives_before_them(user, logs):
    def colours():
        return {label.run.id: label.colour for label in user.window.controller.comparison.runs}

    user.open(logs[0].parent)
    before = colours()
    logs[0].with_name("before.txt").write_text(go_log(Parse=70, Sort=200, Write=300))
    user.until(lambda: len(colours()) == 3)
    assert list(colours())[:2] != list(before)
    assert before.items() < colours().items()


def test_the_context_menu_exports_but_never_over_an_open_file(user, tmp_path, monkeypatch):
    source, warnings = tmp_path / "results.csv", []
    source.write_text("name,old (ms),new (ms)\nsort,2,1\nparse,4,3\n")
    user.open(source)
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(QMessageBox, "warning", lambda *arguments: warnings.append(arguments[-1]))
    for path in (tmp_path / "chart.pdf", source):
        monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _, path=path: [str(path)])
        user.menu("Export…", holder=user.page.chart.panel().plot.menu())
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")
    assert source.read_text().startswith("name,old") and len(warnings) == 1
