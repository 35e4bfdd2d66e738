import os
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from sidebench.measure import commands
from sidebench.measure.child import Child, ProcessError
from sidebench.results.errors import SidebenchError
from sidebench_kernels.errors import BackendError, InputError
from tests.measure.jobs import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals")


@pytest.fixture(autouse=True)
def importable_jobs(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", ROOT, prepend=os.pathsep)


def test_messages_and_commands_pass_despite_chatter_and_shadowing_files(tmp_path, monkeypatch):
    (tmp_path / "msgspec.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    child = Child("tests.measure.jobs:echo", {"text": "µ\n\x1e"})
    child.send("pause")
    child.send("stop")
    first, second = child.messages()
    assert first["request"] == {"text": "µ\n\x1e"}
    assert first["folder"] != str(tmp_path)
    assert second == "pause"
    assert not psutil.pid_exists(child.pid)


@pytest.mark.parametrize(
    ("kind", "error", "text"),
    [
        ("input", InputError, "why"),
        ("backend", BackendError, "why"),
        ("bug", RuntimeError, "KeyError"),
        ("abort", ProcessError, "(?s)signal 15.*last words"),
    ],
)
def test_failure_follows_the_messages_before_it(kind, error, text):
    messages = Child("tests.measure.jobs:fail", kind, (InputError, BackendError)).messages()
    assert next(messages) == "before"
    with pytest.raises(error, match=text):
        next(messages)


def test_own_kill_is_quiet_and_a_foreign_one_is_reported():
    child = Child("tests.measure.jobs:block", None)
    messages = child.messages()
    next(messages)
    child.kill()
    assert list(messages) == []

    messages = Child("tests.measure.jobs:block", None).messages()
    os.kill(next(messages), signal.SIGKILL)
    with pytest.raises(ProcessError, match="was killed"):
        next(messages)


def test_child_dies_with_a_killed_parent():
    script = """
from sidebench.measure.child import Child
for pid in Child("tests.measure.jobs:block", None).messages():
    print(pid, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(300):
        if psutil.wait_procs([child], 0.1)[0] or child.status() == psutil.STATUS_ZOMBIE:
            return
    child.kill()
    pytest.fail("the child outlived its parent")


def test_commands_also_run_where_orphans_cannot_be_adopted(tmp_path, monkeypatch):
    monkeypatch.setattr(
        commands,
        "Child",
        lambda _, *rest, adopts: Child("tests.measure.jobs:commands_without_adoption", *rest),
    )
    with closing(commands.CommandRunner(tmp_path)) as runner:
        done = runner.run(commands.split_command("pwd; sleep 0.02; exit 3", shell=True), 60, keep_output=True)
        assert (done.status, done.output, done.peak_bytes) == (3, f"{tmp_path}\n".encode(), None)
        assert done.seconds >= 0.02
        with pytest.raises(SidebenchError, match="cannot run `no-such-program`: No such file"):
            runner.run(["no-such-program"], 60)
