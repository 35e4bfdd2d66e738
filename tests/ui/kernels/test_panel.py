import subprocess
import sys
import tempfile

import psutil
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from sidebench.formats.load import load_path
from sidebench.measure.storage import runs_folder, save_runs, saved_files
from sidebench.pinn.plan import Contestant, Plan
from sidebench.ui.application import create_application
from sidebench.ui.kernels.panel import KernelsPanel
from sidebench_kernels import backends
from sidebench_kernels.network import Shape
from tests.pinn.made_up import gpu_against_cpu, scored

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
    click(panel.launcher.suite_button)
    form = panel.launcher.suite
    for box in (form.backends["cpu"], form.backends["numpy"], form.all_families):
        click(box)
    (item,) = form.families.findItems("mse_loss/mse_computation", Qt.MatchExactly)
    corner = form.families.visualItemRect(item)
    qtbot.mouseClick(
        form.families.viewport(), Qt.LeftButton, pos=QPoint(corner.left() + 9, corner.center().y())
    )
    return panel


def times(panel):
    section = panel.view.section
    return {row.name: section.values[index, 0] for index, row in enumerate(section.rows)} if section else {}


def start_long_run(panel, qtbot, click):
    """Returns its process, once the chart has a result."""
    others = set(psutil.Process().children())
    click(panel.launcher.suite.quick)
    click(panel.launcher.suite.run_button)
    qtbot.waitUntil(lambda: bool(times(panel)), timeout=PATIENCE)
    (child,) = set(psutil.Process().children()) - others
    return child


def test_run_fills_the_chart_and_is_saved(panel, qtbot, click):
    qtbot.keyClicks(panel.launcher.suite.points, "300, 2k")
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE) as saved:
        click(panel.launcher.suite.run_button)
    (run,) = load_path(saved.args[0]).runs
    assert [each.name for each in run.measurements] == [f"mse_loss/mse_computation/{n}" for n in (300, 2000)]
    assert times(panel) == {each.name: each.value for each in run.measurements}
    assert panel.view.chart.has_chart()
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
    assert panel.launcher.run_button.isEnabled()


def test_a_killed_process_gives_a_message_and_keeps_the_results(panel, qtbot, click):
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE):
        start_long_run(panel, qtbot, click).kill()
    assert panel.banner.text().count("stopped unexpectedly" if psutil.WINDOWS else "was killed") == 1
    assert times(panel)


def test_an_unwritable_data_folder_loses_nothing(panel, qtbot, click, tmp_path, monkeypatch):
    runs_folder().parent.write_text("a file in the folder's place")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with qtbot.waitSignal(panel.run_saved, timeout=PATIENCE) as saved:
        click(panel.launcher.suite.run_button)
    assert "Cannot write" in panel.banner.text()
    assert str(saved.args[0]) in panel.banner.text()
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: dialog.selectFile(str(tmp_path / "kept")) or 1)
    click(panel.banner.findChild(QPushButton))
    assert len(load_path(tmp_path / "kept.sidebench").runs[0].measurements) == 3


def test_bad_choices_are_explained_as_they_are_made(panel, qtbot, click):
    form = panel.launcher.suite
    assert form.estimate.text().startswith("Takes about")
    qtbot.keyClicks(form.points, "many")
    qtbot.keyClick(form.points, Qt.Key_Return)
    assert "'many' is not a whole number" in form.estimate.text()
    form.points.clear()
    click(form.backends["numpy"])
    click(form.run_button)
    assert form.estimate.text() == "Choose at least one back end"
    assert not panel.process.running


def test_a_missing_back_end_offers_its_command(open_panel, click, monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: name == "pip")
    panel = open_panel()
    click(panel.launcher.missing_link)
    assert "PyTorch is not installed" in panel.banner.text()
    click(next(each for each in panel.banner.findChildren(QPushButton) if "PyTorch" in each.text()))
    assert QApplication.clipboard().text() == backends.install_command("torch")
    click(panel.launcher.studies["CPU against GPU"])
    assert "Numba CUDA is not installed" in panel.banner.text()
    assert not panel.process.running


def test_one_of_several_gpus_can_be_picked(open_panel, qtbot, click, monkeypatch):
    monkeypatch.setattr(backends, "gpu_names", lambda: ["First", "Second"])
    monkeypatch.setattr(backends, "why_untimeable", lambda name: None)
    panel = open_panel()
    click(panel.launcher.suite_button)
    form = panel.launcher.suite
    click(form.backends["cuda"])
    qtbot.keyClick(form.device, Qt.Key_End)
    assert form.device.isVisible()
    assert [each.name for each in form.plan().contestants()] == ["cpu", "cuda on GPU 1"]
    click(form.backends["cuda"])
    assert form.plan().device is None


def test_the_button_times_what_is_ticked(open_panel, qtbot, click):
    launcher = open_panel().launcher
    launcher.requested.disconnect()
    click(launcher.choices["Residual"])
    with qtbot.waitSignal(launcher.requested) as requested:
        click(launcher.run_button)
    rows = requested.args[0].rows(Contestant("cpu"))
    assert [(row.operation.name, row.points) for row in rows] == [("FORWARD", 10_000), ("TRAINING", 10_000)]
    assert "A score needs all three" in launcher.estimate.text()


def test_the_tab_opens_on_the_last_conclusion_and_earlier_ones_are_a_click_away(open_panel, qtbot, click):
    oldest = save_runs(gpu_against_cpu())
    for rates in [(100, 100, 100), (500, 500, 500)]:
        save_runs(scored(rates).runs())
    (runs_folder() / "damaged.sidebench").write_text("{")
    panel = open_panel()
    answer = panel.view.answer
    assert answer.headline.text() == "Numba on Ryzen 7 scores 500 GFLOP/s, 50% of its peak"
    assert "5.0× as fast as your last run" in answer.basis.text()
    assert [place.score for place in answer.ranking.places if "reference" not in place.detail] == [
        "500",
        "100",
    ]
    assert panel.view.chart.chart.figure.panes[0].value.unit == "flop/s"
    place = panel.history.visualItemRect(panel.history.item(2)).center()
    qtbot.mouseClick(panel.history.viewport(), Qt.LeftButton, pos=place)
    assert "the GPU overtakes the CPU near 5,000 points." in answer.basis.text()
    with qtbot.waitSignal(panel.show_requested) as shown:
        click(panel.compare_button)
    assert shown.args == [oldest]


@pytest.mark.parametrize(("foreign_cores", "ranked"), [(0, ["Numba", "NumPy"]), (500, [])])
def test_runs_of_another_network_rank_each_other_on_a_quiet_machine(open_panel, foreign_cores, ranked):
    plan = Plan(backends=("numpy", "cpu"), score=True, shape=Shape(24, 40, 2))
    tally = scored(
        [9] * 3, plan, lambda who, _: 5 if who.backend == "cpu" else 1, foreign_cores=foreign_cores
    )
    save_runs(tally.runs())
    panel = open_panel()
    assert [place.name.split()[0] for place in panel.view.answer.ranking.places] == ranked
    assert "There is no score" in panel.view.answer.basis.text()
    assert ("busy" in panel.banner.text()) == bool(foreign_cores)


def test_the_panel_imports_no_numba():
    script = (
        "import sys; from sidebench.ui.application import create_application; app = create_application();"
        "from sidebench.ui.kernels.panel import KernelsPanel; KernelsPanel(); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_pytorchs_wait_is_explained(panel, click):
    if backends.why_unavailable("torch"):
        pytest.skip("needs PyTorch")
    click(panel.launcher.suite.backends["torch"])
    click(panel.launcher.suite.run_button)
    assert "PyTorch takes a few minutes" in panel.banner.text()
    click(panel.cancel_button)
    assert not panel.banner.isVisible()
