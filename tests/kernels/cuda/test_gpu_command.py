"""The parts of benchmarks/cuda_kernels.py that need no GPU."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
BARE = """
import runpy, sys
sys.path[:] = [sys.argv[1], *(each for each in sys.path if not each.endswith(("kernels", "workbench")))]
sys.modules.update(dict.fromkeys(["psutil", "threadpoolctl", "msgspec", "sidebench"]))
runpy.run_path(sys.argv.pop() + "/cuda_kernels.py", run_name="__main__")
"""


def test_it_starts_from_a_bare_checkout_and_refuses_the_simulator():
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(
        [sys.executable, "-c", BARE, BENCHMARKS], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.split(":")[0]) == (3, "nothing was measured")


@pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for the sanitizer")
@pytest.mark.parametrize(
    ("status", "says", "verdict"),
    [
        (0, "ERROR SUMMARY: 0 errors", "passed"),
        (86, "Error: Race reported between", "FAILED: Error: Race reported"),
        (86, "Error: Device not supported. Please refer", "not run: Error: Device not supported"),
        (255, "Error: Target application terminated", "not run: Error: Target application"),
    ],
)
def test_a_sanitizer_that_cannot_run_is_told_from_one_that_finds_a_fault(
    monkeypatch, tmp_path, status, says, verdict
):
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setenv("PATH", str(tmp_path))
    program = tmp_path / "compute-sanitizer"
    program.write_text(f"#!/bin/sh\necho '===== COMPUTE-SANITIZER'\necho '===== {says}'\nexit {status}\n")
    program.chmod(0o755)
    command = import_module("cuda_kernels")
    monkeypatch.setattr(command, "seconds_until", lambda moment: 60)
    assert command.sanitize("racecheck", 0).startswith(verdict)
