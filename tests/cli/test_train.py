import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from sidebench.cli.main import main
from sidebench.measure.machine import Load
from sidebench.pinn.wave_file import example_path
from sidebench_kernels import Wave, load_model
from sidebench_kernels.training import Trainer

SMALL = ["--features", "16", "--width", "16", "--depth", "2"]
BRIEF = [*SMALL, "--epochs", "20", "--backend", "numpy"]
EXAMPLE = ["--data", example_path(), "--frequency", "60"]


@pytest.fixture
def train(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def train(*arguments, status=0):
        assert main(["train", *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + err

    return train


def test_the_golden_losses_are_reproduced(train, shared):
    golden = shared / "design" / "pinn-golden.npz"
    found = train("--weights", golden, "--points", 203, "--epochs", 20, "--schedule", "constant", "--json")
    np.testing.assert_allclose(found["losses"], np.load(golden)["losses"], rtol=1e-3)
    assert found["shear_modulus"] == [2500, 500]
    assert found["seconds"] > 0


def test_the_files_agree_with_the_printed_result(train):
    material = ["--storage-modulus", 9000, "--frequency", 80, "--points", 31]
    found = train(
        *BRIEF, *material, "--save", "w.npz", "--prediction", "p.csv", "--history", "h.csv", "--json"
    )
    history = np.loadtxt("h.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(history[:, :2], np.c_[range(20), found["losses"]], rtol=1e-9)
    table = np.loadtxt("p.csv", delimiter=",", skiprows=1)
    x, u, true = table[:, 0], table[:, 1:3], table[:, 3:5]
    np.testing.assert_allclose(true, Wave(9000 + 500j, 80).displacement(x), atol=1e-9)
    np.testing.assert_allclose(u @ [1, 1j], load_model("w.npz").predict(x), atol=1e-9)
    assert found["relative_error"] == pytest.approx(np.linalg.norm(u - true) / np.linalg.norm(true))

    again = train("--weights", "w.npz", "--points", 31, "--epochs", 1, "--backend", "numpy", "--json")
    assert again["shear_modulus"] == [9000, 500]
    assert again["losses"][0] == pytest.approx(found["losses"][-1], rel=0.01)


def test_times_to_accuracy_line_up_in_a_comparison(train, capsys):
    easy = [*SMALL, "--points", 3, "--epochs", 800, "--learning-rate", 0.003]
    found = [
        train(*easy, "--backend", name, "-o", f"{name}.sidebench", "--json") for name in ("cpu", "numpy")
    ]
    assert main(["compare", "cpu.sidebench", "numpy.sidebench", "--format", "json"]) == 0
    (section,) = json.loads(capsys.readouterr().out)["sections"]
    row = section["rows"][0]
    assert row["name"] == "time_to_accuracy/relative_l2_5e-4/3"
    assert [cell["value"] for cell in row["cells"]] == [each["seconds_to_accuracy"] for each in found]
    assert row["cells"][1]["ratio"] == pytest.approx(row["cells"][0]["value"] / row["cells"][1]["value"])


def test_an_accuracy_not_reached_is_a_failed_row(train, tmp_path):
    assert "not reached" in train(*BRIEF, "-o", "short.sidebench")
    row = json.loads((tmp_path / "short.sidebench").read_bytes())["runs"][0]["measurements"][0]
    assert (row["value"], row["status"]) == (None, "failed")
    assert "16 features" in row["workload"]


def test_the_example_gives_its_modulus(train):
    found = train(*EXAMPLE, *SMALL, "--json")
    assert complex(*found["shear_modulus"]) == pytest.approx(3200 + 640j, rel=0.01)
    assert found["warnings"] == []


def test_the_text_states_the_convention_and_the_warnings(train):
    text = train(*EXAMPLE, *BRIEF)
    assert "exp(+iωt)" in text
    assert "warning: G has not settled" in text


def test_divergence_still_saves_good_weights(train):
    assert "diverged" in train(*BRIEF, "--learning-rate", 1e6, "--save", "w.npz", status=2)
    assert abs(load_model("w.npz").predict(0.05)) < 3


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_what_was_learnt_even_if_it_comes_again_while_saving(train, monkeypatch, name):
    advance, result, number = Trainer.advance, Trainer.result, signal.Signals[name]

    def interrupted(trainer):
        if trainer.epoch == 5:
            signal.raise_signal(number)
        return advance(trainer)

    monkeypatch.setattr(Trainer, "advance", interrupted)
    monkeypatch.setattr(Trainer, "result", lambda trainer: signal.raise_signal(number) or result(trainer))
    usual = signal.signal(number, lambda *_: pytest.fail("the command left the signal to us"))
    try:
        assert len(train(*BRIEF, "--save", "w.npz", "--json", status=130)["losses"]) == 5
        assert load_model("w.npz").weights.biases[0].any()
        signal.signal(number, signal.SIG_IGN)  # as nohup does
        assert len(train(*BRIEF, "--json")["losses"]) == 20
    finally:
        signal.signal(number, usual)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--data", "d.csv"], "--data needs --frequency"),
        (["--data", "absent.csv", "--frequency", 60], "absent.csv: cannot read it"),
        (["--data", "d.csv", "--frequency", -60], "frequency must be a positive"),
        (["--data", "d.csv", "--frequency", 60, "--length", 1], "--length cannot be used with --data"),
        (["--data", "d.csv", "--frequency", 60, "--prediction", "./d.csv"], "one of the inputs"),
        (["--data", "d.csv", "--frequency", 60, "-o", "t.sidebench"], "no time to accuracy"),
        (["--weights", "w.npz", "--save", "w.npz"], "one of the inputs"),
        (["--weights", "w.npz", "--width", 3], "holds a network of 16 features, width 16"),
        (["--weights", "d.csv"], "d.csv: this is not a weights file"),
        (["--save", "a", "--history", "a"], "two outputs"),
        (["--save", "absent/w.npz"], "no such folder"),
        (["--device", 0], "only the cuda, torch and jax"),
        (["--density", "nan"], "density must be a positive"),
        (["--storage-modulus", 0], "G′ must be a positive"),
    ],
)
def test_bad_usage_names_the_cause_and_touches_nothing(train, tmp_path, arguments, cause):
    (tmp_path / "d.csv").write_bytes(example_path().read_bytes())
    train(*BRIEF, "--epochs", 1, "--save", "w.npz")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in train(*arguments, status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def in_a_process(arguments, **environment):
    code = "import sys, sidebench.cli.main as m; s = m.main(); sys.exit(9 if 'PySide6' in sys.modules else s)"
    command = [sys.executable, "-P", "-c", code, "train", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_an_unavailable_back_end_exits_with_3():
    done = in_a_process(["--backend", "cuda", "--json"], CUDA_VISIBLE_DEVICES="", NUMBA_ENABLE_CUDASIM="0")
    assert (done.returncode, done.stdout) == (3, "")


@pytest.mark.parametrize("option", ["--features", "--width", "--depth"])
def test_a_network_too_large_for_memory_exits_with_3(train, option):
    assert "out of memory" in train(option, "999999999999999M", status=3)


def test_the_cuda_simulator_trains_without_qt_and_is_not_timed(train, tmp_path):
    tiny = ["--features", "2", "--width", "3", "--depth", "1", "--points", "3", "--epochs", "2", "--json"]
    done = in_a_process([*tiny, "--backend", "cuda"], NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["losses"] == pytest.approx(
        train(*tiny, "--backend", "numpy")["losses"], 1e-4
    )
    timed = in_a_process([*tiny, "--backend", "cuda", "-o", tmp_path / "t"], NUMBA_ENABLE_CUDASIM="1")
    assert timed.returncode == 2
    assert "simulator" in timed.stderr


def test_a_time_to_accuracy_says_when_the_machine_was_busy(train, tmp_path, monkeypatch):
    monkeypatch.setattr("sidebench.cli.train.watch_load", lambda: lambda: Load(1.0, 500.0))
    assert "The machine was busy" in train(*BRIEF, "-o", "t.sidebench")
    (run,) = json.loads((tmp_path / "t.sidebench").read_bytes())["runs"]
    assert "The machine was busy" in run["warnings"][0]
