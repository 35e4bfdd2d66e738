import getpass
import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sidebench.cli.main import main
from sidebench.measure.storage import saved_files
from sidebench.pinn.plan import Plan
from sidebench_kernels import backends
from tests.pinn.made_up import scored

CHEAP = ["time", "--backend", "numpy", "--quick", "--filter", "calculate_k"]


def test_times_a_network_of_ones_own_on_the_cpu(tmp_path, capsys):
    out = tmp_path / "run.sidebench"
    shape = ["--features", "24", "--width", "40", "--depth", "2", "--points", "77", "--threads", "1"]
    assert main(["time", "--quick", "--filter", "fully_opt/77|calculate", *shape, "-o", str(out)]) == 0
    assert capsys.readouterr().out == ""
    (run,) = json.loads(out.read_bytes())["runs"]
    assert re.fullmatch(r"Numba on .+, 1 thread \(24×40×2\)", run["name"])
    assert run["system"]["Back end"] == "cpu, 1 thread"
    assert {"Processor", "Memory", "OS", "Instruction set", "Numba", "Load"} <= run["system"].keys()
    assert run["system"]["Threads"] == "1"
    assert not {socket.gethostname(), getpass.getuser()} & set(" ".join(run["system"].values()).split())
    wave_number, step, hundred = run["measurements"]
    assert step["name"] == "training_step_fully_optimized/single_step_fully_opt/77"
    assert step["workload"].startswith("24 features, width 40, depth 2: ")
    assert (step["unit"], step["better"], step["sampling"]) == ("s", "lower", "process")
    assert step["interval"]["low"] <= step["value"] <= step["interval"]["high"]
    assert wave_number["value"] < step["value"] < hundred["value"]


def test_a_score_is_printed_kept_and_held_against_the_last(monkeypatch, capsys):
    monkeypatch.setattr("sidebench.cli.time._follow", lambda *_: None)
    for rates in [(100, 200, 400), (200, 400, 800)]:
        monkeypatch.setattr("sidebench.cli.time.Tally", lambda plan, rates=rates: scored(rates, plan))
        assert main(["time", "--score"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "Numba on Ryzen 7 scores 400 GFLOP/s, 40% of its peak" in lines
    assert any(line.startswith("It is 2.0× as fast as your last run") for line in lines)
    assert "    400  Numba on Ryzen 7" in "\n".join(lines)
    assert len(saved_files()) == 2


def test_another_network_is_timed_and_told_why_it_has_no_score(capsys):
    tiny = ["--features", "2", "--width", "2", "--depth", "1", "--threads", "1"]
    assert main(["time", "--score", "--quick", "--backend", "numpy", *tiny, "--format", "json"]) == 0
    out, errors = capsys.readouterr()
    (run,) = json.loads(out)["runs"]
    assert [each["name"] for each in run["measurements"]] == Plan(score=True).names()
    assert "Score" not in run["system"]
    assert "no score: the score is of the default network" in errors


def test_prints_a_table_without_qt_or_numba():
    script = (
        "import sys; from sidebench.cli.main import main; status = main(sys.argv[1:]);"
        "sys.exit(status or sorted({'PySide6', 'numba'} & sys.modules.keys()) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script, *CHEAP], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "interval" in done.stdout
    assert "\ncalculate_k " in done.stdout
    assert "Processor: " in done.stdout
    assert "first sample" in done.stderr


def test_writes_the_document_to_standard_output(capsys):
    assert main([*CHEAP, "--format", "json"]) == 0
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    assert len(run["measurements"][0]["samples"]) == 10


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_keeps_the_results_so_far(tmp_path, stop):
    out = tmp_path / "run.sidebench"
    script = (
        "import signal, sys; from sidebench.cli.main import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"  # a shell's & ignores it
    )
    command = [sys.executable, "-c", script, "time", "--backend", "numpy", "-o", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        next(line for line in process.stderr if "first sample" in line)
        process.send_signal(signal.Signals[stop])
        process.stderr.read()
    assert process.returncode == 130
    (run,) = json.loads(out.read_bytes())["runs"]
    assert run["measurements"][0]["value"] > 0
    assert run["warnings"][0].startswith("Stopped in round 1 of 30")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full disk")
def test_a_full_disk_loses_nothing(capsys):
    assert main([*CHEAP, "-o", "/dev/full"]) == 2
    out, errors = capsys.readouterr()
    assert "calculate_k" in out
    assert f"kept in {saved_files()[0]}" in errors


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (["--filter", "nonesuch"], "\n  mse_loss/mse_computation/200\n"),
        (["--filter", "("], "not a regular expression"),
        (["-o", "no/such/folder/run.sidebench"], "cannot write"),
        (["-o", "."], "is a folder"),
        (["--score", "--points", "500"], "taken at 10,000 points"),
        (["--device", "0"], "only the cuda, torch and jax"),
        (["--backend", "numpy", "--filter", "^forward_pass/"], "no implementation"),
    ],
)
def test_bad_usage_is_refused_before_any_timing(options, text, capsys):
    assert main(["time", "--quick", *options]) == 2
    errors = capsys.readouterr().err
    assert text in errors
    assert "first sample" not in errors


def test_the_cuda_simulator_is_refused(monkeypatch, capsys):
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    assert main([*CHEAP, "--backend", "cuda"]) == 3
    out, errors = capsys.readouterr()
    assert not out
    assert "simulator" in errors


def test_a_missing_peer_comes_with_its_cure(monkeypatch, capsys):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    assert main(["time", "--backend", "jax"]) == 3
    assert "pip install" in capsys.readouterr().err


def test_a_row_that_fails_gives_status_3_and_the_rest_are_kept(capsys):
    options = ["--backend", "numpy", "--filter", "mse", "--points", "9,9000000M", "-o", "-"]
    assert main(["time", "--quick", *options]) == 3
    small, huge = json.loads(capsys.readouterr().out)["runs"][0]["measurements"]
    assert small["value"] > 0
    assert (huge["value"], huge["status"]) == (None, "failed")


def test_lists_the_names(capsys):
    assert main(["time", "--list"]) == 0
    assert len(capsys.readouterr().out.split()) == 37


@pytest.mark.parametrize("command", ["time", "train"])
def test_more_threads_than_a_system_could_start_are_refused(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main([command, "--threads", "1M"]))
    assert "1,000,000 threads are too many" in capsys.readouterr().err
