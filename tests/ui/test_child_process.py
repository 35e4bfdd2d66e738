import os

import psutil
import pytest

from sidebench.measure.child import Child
from sidebench.ui.child_process import ChildProcess
from sidebench_kernels.errors import BackendError
from tests.measure.jobs import ROOT


@pytest.fixture
def process(qapp, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ROOT, prepend=os.pathsep)
    process = ChildProcess()
    process.log = []
    process.message.connect(process.log.append)
    process.ended.connect(lambda failure: process.log.append(("ended", failure)))
    yield process
    process.cancel()


def test_failure_arrives_after_the_messages(process, qtbot):
    with qtbot.waitSignal(process.ended, timeout=60_000):
        process.follow(Child("tests.measure.jobs:fail", "backend", [BackendError]))
    assert process.log == ["before", ("ended", "why")]
    assert not process.running


def test_cancel_has_ended_the_job_when_it_returns(process, qtbot):
    with qtbot.waitSignal(process.message, timeout=60_000):
        process.follow(Child("tests.measure.jobs:block", None))
    (pid,) = process.log  # on Windows not `process.pid`, which is a virtual environment's go-between
    process.cancel()
    assert process.log == [pid, ("ended", "")]
    assert not psutil.pid_exists(pid)
