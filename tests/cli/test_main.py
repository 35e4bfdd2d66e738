"""The command as a process: its statuses, streams and imports."""

import os
import subprocess
import sys

import pytest

from sidebench import __version__
from sidebench.present.formats import FORMATS
from sidebench_kernels.errors import BackendError, InputError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and terminals")


def launch(*arguments, environment=None, **streams):
    inherited = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "FORCE_COLOR", "NO_COLOR")}
    inherited.pop("PYTHONUNBUFFERED", None)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [sys.executable, "-m", "sidebench", *map(str, arguments)]
    return subprocess.run(command, env=inherited | (environment or {}), timeout=120, **streams)


@pytest.fixture
def pair(document):
    return document("old", x=1e-6, 行列=1.0), document("new", x=2e-6, 行列=1.0)


@pytest.mark.parametrize("command", [[], ["compare"], ["convert"]])
def test_version_and_help(sidebench, command):
    assert sidebench(*command, "--version") == (0, f"sidebench {__version__}\n", "")
    assert "examples:\n  sidebench" in sidebench(*command, "--help").out


@pytest.mark.parametrize(
    ("error", "status"), [(InputError("why"), 2), (BackendError("why"), 3), (KeyError("why"), 4)]
)
def test_a_failure_is_never_status_1(sidebench, monkeypatch, error, status):
    def fail(arguments):
        raise error

    monkeypatch.setattr("sidebench.cli.convert.run", fail)
    result = sidebench("convert", "file")
    assert (result.status, "why" in result.err, "Traceback" in result.err) == (status, True, status == 4)


def test_bad_usage_is_status_2(sidebench):
    assert [sidebench(*words).status for words in (["compare"], ["compare", "x", "--format", "pdf"])] == [
        2,
        2,
    ]


@posix_only
@pytest.mark.parametrize(
    ("arguments", "closed", "status"),
    [
        (["compare"], ["stdout"], 0),
        (["convert"], ["stdout"], 0),
        (["compare", "--fail-on-regression", "5"], ["stdout", "stderr"], 1),
        (["compare", "--fail-on-regression", "5", "-o", "/dev/stdout"], ["stdout", "stderr"], 1),
        (["compare", "absent.json"], ["stdout", "stderr"], 2),
    ],
)
def test_a_closed_pipe_is_quiet_and_keeps_the_status(pair, arguments, closed, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = launch(*arguments, *pair, **dict.fromkeys(closed, writer))
    os.close(writer)
    assert (result.returncode, result.stderr or b"") == (status, b"")


def test_a_stream_that_is_not_utf8_gets_stand_ins_in_the_table_and_utf8_otherwise(pair):
    table = launch("compare", *pair, "--fail-on-regression", "5", environment={"PYTHONIOENCODING": "ascii"})
    assert table.returncode == 1
    assert all(part in table.stdout for part in (b"v us", b"0.50x", rb"\u884c\u5217"))
    markdown = launch("compare", *pair, "--format", "markdown", environment={"PYTHONIOENCODING": "cp1252"})
    assert "| 行列 |" in markdown.stdout.decode()


@posix_only
@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_its_width_and_colour(pair, environment, coloured):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 40))
    launch("compare", *pair, environment={"TERM": "xterm"} | environment, stdout=terminal)
    os.close(terminal)
    text = os.read(screen, 4096).decode()
    os.close(screen)
    assert ("\x1b[" in text) == coloured
    assert coloured or 30 < max(map(len, text.splitlines())) <= 40


def test_a_pipe_gets_neither(sidebench, document):
    name = "long_" * 40
    out = sidebench("compare", document("old", **{name: 1.0}), document("new", **{name: 2.0})).out
    assert f"\n{name}  ↓ s" in out
    assert "\x1b" not in out


def test_these_commands_import_no_qt_or_numba(pair):
    script = f"""
import sys
from sidebench.cli.main import main
assert main(["convert", *sys.argv[1:]]) == 0
assert not any(main(["compare", *sys.argv[1:], "--format", format]) for format in {FORMATS})
sys.exit(" ".join({{"PySide6", "pyqtgraph", "numba", "scipy"}} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script, *pair], capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")
