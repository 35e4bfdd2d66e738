import subprocess
import sys
import tempfile

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

from sidebench.formats.load import load_path
from sidebench.measure.storage import runs_folder, save_runs, saved_files
from sidebench.ui.application import create_application
from sidebench.ui.kernels.panel import KernelsPanel
from sidebench_kernels import backends
from tests.pinn.made_up import gpu_against_cpu

PATIENCE = 120_000


@pytest.fixture
def open_panel(qtbot):
    create_application()

    def open_panel():
        panel = KernelsPanel()
        qtbot.addWidget(panel, before_close_func=KernelsPanel.shutdown)
        panel.resize(1040, 660)
        panel.show()
        qtbot.waitExposed(panel)
        return panel

    return open_panel


@pytest.fixture
def click(qtbot):
    return lambda widget: qtbot.mouseClick(widget, Qt.LeftButton, pos=QPoint(8, widget.height() // 2))


@pytest.fixture
def panel(open_panel, qtbot, click):
    """Set to time NumPy's mean squared error."""
    panel = open_panel()
    form = panel.form
    for box in (form.backends["cpu"], form.backends["numpy"], form.all_families):
        click(box)
    (item,) = form.families.findItems("Mean squared error", Qt.MatchExactly)
    corner = form.families.visualItemRect(item)
    qtbot.mouseClick(
        form.families.viewport(), Qt.LeftButton, pos=QPoint(corner.left() + 9, corner.center().y())
    )
    return panel


def times(panel):
    section = panel.view.section
    return {row.name: section.values[index, 0] for index, row in enumerate(section.rows)} if section else {}


def start_long_run(panel, qtbot, click):
    """Returns its process, once the table has a result."""
    others = set(psutil.Process().children())
    click(panel.form.quick)
    click(panel.run_button)
    qtbot.waitUntil(lambda: bool(times(panel)), timeout=PATIENCE)
    (child,) = set(psutil.Process().children()) - others
    return child


def test_run_fills_table_and_chart_and_is_saved(panel, qtbot, click):
    qtbot.keyClicks(panel.form.points, "300, 2k")
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE) as saved:
        click(panel.run_button)
    (run,) = load_path(saved.args[0]).runs
    assert [each.name for each in run.measurements] == [f"mse_loss/mse_computation/{n}" for n in (300, 2000)]
    assert times(panel) == {each.name: each.value for each in run.measurements}
    assert panel.view.table.isVisible()
    assert panel.view.chart.panel().has_chart()
    with qtbot.waitSignal(panel.show_requested) as shown:
        click(panel.compare_button)
    assert shown.args == saved.args == saved_files()


@pytest.mark.parametrize("how", ["cancel", "shutdown"])
def test_stopping_ends_the_process_at_once_and_keeps_the_results(panel, qtbot, click, how):
    child = start_long_run(panel, qtbot, click)
    qtbot.waitUntil(lambda: panel.progress.value() > 0, timeout=PATIENCE)
    click(panel.cancel_button) if how == "cancel" else panel.shutdown()
    assert not child.is_running()
    (run,) = load_path(saved_files()[0]).runs
    assert run.measurements[0].value > 0
    assert "Stopped in round" in panel.banner.text()
    assert panel.run_button.isVisible()


def test_a_killed_process_gives_a_message_and_keeps_the_results(panel, qtbot, click):
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE):
        start_long_run(panel, qtbot, click).kill()
    assert panel.banner.text().count("was killed") == 1
    assert times(panel)


def test_an_unwritable_data_folder_loses_nothing(panel, qtbot, click, tmp_path, monkeypatch):
    runs_folder().parent.write_text("a file in the folder's place")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE) as saved:
        click(panel.run_button)
    assert "Cannot write" in panel.banner.text()
    assert str(saved.args[0]) in panel.banner.text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "kept.sidebench"), ""))
    click(panel.banner.findChild(QPushButton))
    assert len(load_path(tmp_path / "kept.sidebench").runs[0].measurements) == 3


def test_bad_choices_are_explained(panel, qtbot, click):
    qtbot.keyClicks(panel.form.points, "many")
    qtbot.keyClick(panel.form.points, Qt.Key_Return)
    assert "'many' is not a whole number" in panel.banner.text()
    panel.form.points.clear()
    click(panel.form.backends["numpy"])
    click(panel.run_button)
    assert panel.banner.text() == "Choose at least one back end"
    assert not panel.process.running


def test_a_missing_peer_is_greyed_out_with_its_cure(open_panel, click, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    panel = open_panel()
    assert not panel.form.backends["torch"].isEnabled()
    click(panel.form.why)
    assert "PyTorch is not installed" in panel.banner.text()
    assert "pip install" in panel.banner.text()


def test_one_of_several_gpus_can_be_picked(open_panel, qtbot, click, monkeypatch):
    monkeypatch.setattr(backends, "gpu_names", lambda: ["First", "Second"])
    monkeypatch.setattr(backends, "why_untimeable", lambda name: None)
    panel = open_panel()
    form = panel.form
    click(form.backends["cuda"])
    qtbot.keyClick(form.device, Qt.Key_End)
    assert form.device.isVisible()
    assert [each.name for each in form.plan().contestants()] == ["cpu", "cuda on GPU 1"]
    click(form.backends["cuda"])
    assert form.plan().device is None


def test_earlier_runs_are_shown_and_one_click_from_the_comparison(open_panel, qtbot, click):
    path = save_runs(gpu_against_cpu())
    (runs_folder() / "damaged.sidebench").write_text("{")
    panel = open_panel()
    assert [column.name for column in panel.view.section.columns] == ["cpu", "cuda"]
    assert panel.view.remarks.text().endswith("the GPU overtakes the CPU near 5,000 points.")
    panel.view.table.select_rows([panel.view.section.rows[0].id])
    assert panel.view.remarks.text().endswith("forward pass in float32")
    (link,) = panel.view.history.findChildren(QPushButton)
    with qtbot.waitSignal(panel.show_requested) as shown:
        click(link)
    assert shown.args == [path]


def test_the_panel_imports_no_numba():
    script = (
        "import sys; from sidebench.ui.application import create_application; app = create_application();"
        "from sidebench.ui.kernels.panel import KernelsPanel; KernelsPanel(); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_until_the_first_result_there_is_no_empty_chart_and_pytorchs_wait_is_explained(panel, click):
    if backends.why_unavailable("torch"):
        pytest.skip("needs PyTorch")
    click(panel.form.backends["torch"])
    click(panel.run_button)
    assert "PyTorch takes a few minutes" in panel.banner.text()
    assert not panel.view.chart.isVisible()
    click(panel.cancel_button)
    assert not panel.banner.isVisible()
