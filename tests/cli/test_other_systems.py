"""The command as Windows and Intel Macs would have it, as far as any system can check."""

import ctypes
import errno
import io
import json
import os
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from sidebench.cli import console
from sidebench.cli import main as entry
from sidebench.results import files

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.fixture
def windows(monkeypatch):
    """Only our own modules are told so: the libraries would look for Windows' modules."""

    class System:
        platform = "win32"

        def __getattr__(self, name):
            return getattr(sys, name)

        def __setattr__(self, name, value):
            setattr(sys, name, value)

    for module in (console, entry, files):
        monkeypatch.setattr(module, "sys", System())


@pytest.mark.parametrize("command", [[], *([name] for name in entry.COMMANDS)], ids=str)
def test_help_can_be_redirected_under_a_windows_code_page(command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit) as leaving:
        entry.main([*command, "--help"])
    assert (leaving.value.code, sys.stdout.buffer.getvalue()[:6]) == (0, b"usage:")


def test_a_closed_pipe_on_windows_keeps_the_gates_status(windows, document, monkeypatch):
    class Closed(io.FileIO):
        def write(self, content):
            raise OSError(errno.EINVAL, "Invalid argument")

    paths = [str(document(name, x=value)) for name, value in (("old", 1.0), ("new", 2.0))]
    with Closed(os.devnull, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe, "utf-8"))
        assert entry.main(["compare", *paths, "--fail-on-regression", "5"]) == 1


def test_patterns_in_paths_are_expanded_on_windows_and_nowhere_else(sidebench, tmp_path, request):
    for name in ("b[1]", "a[1]", "a1"):
        (tmp_path / f"{name}.txt").write_text("BenchmarkX 1 5 ns/op\n")
    arguments = ("compare", tmp_path / "*[1].txt", "--filter", ".*", "--format", "json")
    if sys.platform != "win32":
        assert sidebench(*arguments).status == 2
    request.getfixturevalue("windows")
    (section,) = json.loads(sidebench(*arguments).out)["sections"]
    assert [column["name"] for column in section["columns"]] == ["a[1]", "b[1]"]
    assert "*.absent" in sidebench("compare", tmp_path / "*.absent").err


@pytest.mark.parametrize(
    ("arguments", "words"), [([""], "names no file"), (["--absent"], "unrecognized"), (["a"], "KeyError")]
)
def test_a_failure_to_start_without_a_console_is_shown_in_a_box(windows, monkeypatch, arguments, words):
    boxes = []
    user32 = SimpleNamespace(MessageBoxW=lambda owner, text, title, kind: boxes.append(text))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(user32=user32), raising=False)
    monkeypatch.setattr("sidebench.cli.window.start_qt", lambda needs_display: {}["why"])
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    with pytest.raises(SystemExit):
        sys.exit(entry.main(arguments))
    assert [words in text for text in boxes] == [True]


def test_shortcuts_have_a_command_without_a_console():
    assert PROJECT["gui-scripts"] == {"sidebenchw": PROJECT["scripts"]["sidebench"]}


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", ["0.62.1"]), ("arm64", ["0.62.1", "0.63.0"])])
def test_an_intel_mac_gets_a_numba_that_has_a_wheel(machine, allowed):
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    needs = [each for each in map(Requirement, PROJECT["dependencies"]) if each.name == "numba"]
    ranges = [each.specifier for each in needs if not each.marker or each.marker.evaluate(mac)]
    assert [version for version in ("0.62.1", "0.63.0") if all(version in r for r in ranges)] == allowed
