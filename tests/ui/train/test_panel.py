import json
import re

import numpy as np
import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from sidebench.pinn.wave_file import example_path
from sidebench.present.charts.figure import Axis, Figure, Pane, Series
from sidebench.ui.train.board import HintedPlot
from sidebench.ui.train.panel import TrainPanel
from sidebench.ui.train.session import TrainingState
from sidebench_kernels import Shape, load_model

PATIENCE = 180_000


class User:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch = qtbot, monkeypatch
        self.panel = TrainPanel()
        qtbot.addWidget(self.panel)
        self.panel.resize(1040, 650)
        self.panel.show()
        self.form, self.controls, self.board = self.panel.form, self.panel.controls, self.panel.board
        self.form.shape.set_shape(Shape(16, 16, 2))
        self.form.backend.setCurrentIndex(self.form.backend.findData("numpy"))
        self.wait()

    @property
    def record(self):
        return self.panel.session.records[-1]

    def click(self, widget):
        assert widget.isEnabled() and widget.isVisible()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def type(self, **values):
        for name, value in values.items():
            self.form.fields[name].selectAll()
            self.qtbot.keyClicks(self.form.fields[name], str(value))

    def choose(self, path):
        self.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        self.monkeypatch.setattr(QFileDialog, "exec", lambda dialog: dialog.selectFile(str(path)) or 1)

    def wait(self, condition=None):
        def idle():
            return self.panel.session.state is TrainingState.IDLE and not self.panel.background.running

        self.qtbot.waitUntil(condition or idle, timeout=PATIENCE)

    def train(self, **values):
        self.type(**values)
        self.click(self.controls.start)
        self.wait()

    def start_endlessly(self):
        self.type(epochs="10M")
        self.click(self.controls.start)
        self.wait(lambda: bool(drawn(self.board.loss)))


def drawn(chart):
    return {series.keys: series.values for pane in chart.figure.panes for series in pane.series}


@pytest.fixture
def user(qtbot, monkeypatch):
    user = User(qtbot, monkeypatch)
    yield user
    user.panel.shutdown()


def test_training_is_drawn_live_and_pauses_resumes_and_stops(user, tmp_path):
    user.start_endlessly()
    assert ("imaginary", "network") in drawn(user.board.wave)
    assert ("real", "residual") in drawn(user.board.residual)
    assert user.board.readout.figures["Time left"] != "–"
    assert not user.form.isEnabled()

    user.click(user.controls.pause)
    child = psutil.Process(user.panel.session.child.pid)
    readings = []

    def at_rest():
        readings.append([sum(each.cpu_times()[:2]) for each in (child, *child.children())])
        sleeps = not psutil.LINUX or child.status() == "sleeping"  # other systems say "running" all the same
        return len(readings) > 40 and readings[-1] == readings[-40] and sleeps

    user.wait(at_rest)
    paused_at = len(user.record.losses)
    assert user.controls.pause.text() == "Resume"
    user.click(user.controls.pause)
    user.wait(lambda: len(user.record.losses) > paused_at)
    user.click(user.controls.stop)
    user.wait()
    assert len(user.record.losses) == user.record.frame.epoch
    assert not user.board.history.compare_button.isEnabled()

    user.choose(tmp_path / "w.npz")
    user.click(user.controls.save)
    network = drawn(user.board.wave)["real", "network"]
    assert load_model(tmp_path / "w.npz").predict([0, 0.1]).real == pytest.approx(network[[0, -1]], abs=1e-5)


def test_earlier_curves_stay_and_times_can_be_compared(user, qtbot):
    user.train(points=3, epochs=800, learning_rate=0.003)
    user.train(epochs=5)
    assert len(drawn(user.board.loss)) == 4
    with qtbot.waitSignal(user.panel.show_requested) as shown:
        user.click(user.board.history.compare_button)
    reached, short = (run["measurements"][0] for run in json.loads(shown.args[0].read_bytes())["runs"])
    assert reached["value"] == user.panel.session.records[0].frame.seconds_to_accuracy > 0
    assert short["status"] == "failed"
    assert reached["workload"] != short["workload"]
    user.click(user.controls.clear)
    assert set(drawn(user.board.loss)) == {("#2 NumPy", "data"), ("#2 NumPy", "physics")}


def test_results_export_and_weights_load_again(user, tmp_path):
    user.train(epochs=30, frequency=45)
    first = user.record
    for name, action in [
        ("h.csv", user.controls.export_losses.trigger),
        ("p.csv", user.controls.export_prediction.trigger),
        ("w.npz", lambda: user.click(user.controls.save)),
    ]:
        user.choose(tmp_path / name)
        action()
    assert np.loadtxt(tmp_path / "h.csv", delimiter=",", skiprows=1)[:, 2:] == pytest.approx(first.losses)
    assert np.loadtxt(tmp_path / "p.csv", delimiter=",", skiprows=1).shape == (200, 7)

    user.type(frequency=60)
    user.form.shape.set_shape(Shape())
    user.click(user.controls.load)
    user.wait()
    assert (user.form.fields["frequency"].text(), user.form.shape.shape()) == ("45", Shape(16, 16, 2))
    assert drawn(user.board.wave)["real", "network"] == pytest.approx(
        first.frame.curves.prediction.real, abs=1e-5
    )
    user.train()
    assert user.record.losses[0] == pytest.approx(first.losses[-1], rel=0.01)
    assert user.board.readout.figures["Time to 5e-4"] == "not timed"


def test_only_the_problem_on_show_is_exported_and_unsaved_weights_are_not_forgotten(user, tmp_path):
    controls = user.controls
    assert user.panel.unsaved_work() == ""
    user.train(epochs=5, frequency=45)
    assert user.panel.unsaved_work() == "The trained weights are not saved."
    for leave in (
        lambda: user.panel.open_data(example_path()),
        lambda: user.type(length=0.2),
        lambda: user.type(density="-"),
    ):
        leave()
        for _ in ("at once", "once the preview is there"):
            exports = controls.save, controls.export_prediction, controls.export_losses
            assert not any(each.isEnabled() for each in exports)
            assert ("real", "network") not in drawn(user.board.wave)
            user.wait()
        user.click(controls.back)
        assert user.form.order() == user.record.order
        assert ("real", "network") in drawn(user.board.wave)
    user.choose(tmp_path / "w.npz")
    user.click(controls.save)
    assert load_model(tmp_path / "w.npz").frequency == 45
    assert user.panel.unsaved_work() == ""
    user.click(controls.start)
    assert user.panel.unsaved_work() == "Training is under way."


def test_the_example_converges_and_cannot_be_overwritten(user, tmp_path):
    user.click(user.form.measured_button)
    user.click(user.controls.start)
    assert "open a CSV file" in user.panel.banner.text()
    user.click(user.form.example_button)
    user.wait()
    assert len(drawn(user.board.wave)["real", "measured"]) == 120

    user.choose(data := tmp_path / "mine.csv")
    data.write_bytes(example_path().read_bytes())
    user.click(user.form.open_button)
    user.wait()
    user.train(epochs=800)
    assert "Frequency (Hz): enter a number" in user.panel.banner.text()
    user.type(frequency=60)
    user.click(user.form.open_button)
    assert user.form.fields["frequency"].text() == "60"
    user.train()
    lines = drawn(user.board.modulus)
    assert lines[("G″",)][0] == 0
    assert (lines[("G′",)][-1], lines[("G″",)][-1]) == pytest.approx((3.2, 0.64), abs=0.04)
    assert f"{lines[('G′',)][-1]:.3f} + " in next(iter(user.board.readout.figures.values()))
    assert ("real", "misfit") in drawn(user.board.residual)
    assert re.match(r"The stiffness G′ comes out at 3\.\d+ kPa.*exp\(\+iωt\)", user.board.caption.text())
    assert not user.panel.banner.isVisible()

    user.controls.export_prediction.trigger()
    assert "one of the inputs" in user.panel.banner.text()
    assert data.read_bytes() == example_path().read_bytes()


def test_bad_input_is_named_without_losing_the_panel(user, tmp_path):
    for values, cause in [
        ({"density": "1,040"}, "Density (kg/m³): '1,040' is not a number"),
        ({"density": -1}, "density must be a positive number"),
        ({"density": 1040, "epochs": 0}, "Epochs: '0'"),
    ]:
        user.train(**values)
        assert cause in user.panel.banner.text()
    assert user.panel.session.records == []

    user.type(epochs=5)
    user.choose(bad := tmp_path / "bad.csv")
    bad.write_text("x,real\n1,2\n")
    user.click(user.controls.load)
    assert "not a weights file" in user.panel.banner.text()
    user.click(user.form.measured_button)
    user.click(user.form.open_button)
    user.wait()
    assert "missing column: imaginary" in user.panel.banner.text()


def test_divergence_gives_advice_and_leaves_weights_to_save(user):
    user.train(learning_rate=1e30)
    assert "learning rate well below" in user.panel.banner.text()
    assert user.controls.save.isEnabled()


def test_a_killed_child_is_reported_and_shutdown_leaves_none(user):
    user.start_endlessly()
    psutil.Process(user.panel.session.child.pid).kill()
    user.wait()
    assert ("stopped unexpectedly" if psutil.WINDOWS else "killed") in user.panel.banner.text()
    user.click(user.controls.start)
    pid = user.panel.session.child.pid
    user.panel.shutdown()
    assert not psutil.pid_exists(pid)


def test_a_charts_scale_can_be_turned_and_stays_so_as_the_curve_grows(qtbot):
    def losses(count):
        line = Series("line", np.arange(count, dtype=float), 0.5 ** np.arange(count))
        return Figure([Pane("", Axis("epoch"), Axis(log=True), [line])])

    plot = HintedPlot("")
    qtbot.addWidget(plot)
    plot.present(losses(3))
    (log,) = [action for action in plot.menu().actions() if action.text() == "&Log scale"]
    assert log.isChecked()
    log.trigger()
    plot.present(losses(4))
    assert not plot.figure.panes[0].value.log
