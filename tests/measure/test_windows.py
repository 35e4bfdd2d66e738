"""Child processes as Windows has them, as far as any system can check."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from sidebench.measure import child


@pytest.mark.parametrize(("parent", "worker"), [("pythonw", "python"), ("sidebenchw", "sidebench")])
def test_a_window_starts_a_worker_whose_commands_share_its_hidden_console(monkeypatch, parent, worker):
    monkeypatch.setattr(sys, "executable", f"env/{parent}.exe")
    monkeypatch.setattr(subprocess, "Popen", lambda command, **_: command[0])
    assert child._spawn("job") == Path(f"env/{worker}.exe")


def test_lines_read_by_a_thread_arrive_in_order_and_end():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as stream:
        lines = child._interruptibly(stream)
        os.write(writing, b"one\n")
        assert next(lines) == b"one\n"
        os.write(writing, b"two\ncut")
        os.close(writing)
        assert list(lines) == [b"two\n", b"cut"]
