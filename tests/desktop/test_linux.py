import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sidebench.cli.main import main
from sidebench.desktop import associations, linux
from sidebench.desktop.linux import DOCUMENT_TYPE, RESULTS_TYPE

TOOLS = ("gio", "update-mime-database", "update-desktop-database", "desktop-file-validate")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}"
)


@pytest.fixture
def data_home():
    return Path(os.environ["XDG_DATA_HOME"])


def gio(*arguments):
    return subprocess.run(["gio", *arguments], capture_output=True, text=True, check=True).stdout


def content_type(path):
    return gio("info", "-a", "standard::content-type", path).split()[-1]


def test_result_files_are_known_by_content(corpus):
    main(["desktop", "install"])
    samples = ["go/old.txt", "criterion/demo-before.log", "pts/docker-hosts.xml"]
    for tool in ("google-benchmark", "hyperfine", "jmh", "pyperf", "pytest-benchmark"):
        samples += [path for path in (corpus / tool).glob("*.json") if path.name != "expected.json"][:1]
    for sample in [*(corpus / "core").glob("*.txt"), *samples]:
        assert content_type(corpus / sample) == RESULTS_TYPE, sample


def test_other_files_keep_their_type(tmp_path):
    others = {
        "package.json": '{"name": "x", "results": [], "title": "benchmarks"}',
        "notes.txt": "Benchmark the time: [later]. Lower Is Better, says the Phoronix Test Suite.",
        "empty.txt": "",
        "pom.xml": '<?xml version="1.0"?><project/>',
        "bare.xml": "<project/>",
        "server.log": "started",
        "reader.py": 'PATTERN = "... bench: 1 ns/iter"',
    }
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    before = {name: content_type(tmp_path / name) for name in others}
    main(["desktop", "install"])
    assert {name: content_type(tmp_path / name) for name in others} == before
    assert "sidebench" not in gio("mime", "text/plain") + gio("mime", "application/json")
    (tmp_path / "saved.sidebench").write_text("{}")
    assert content_type(tmp_path / "saved.sidebench") == DOCUMENT_TYPE


def test_uninstall_removes_exactly_what_was_installed(data_home):
    assert main(["desktop", "install"]) == 0
    assert associations.is_installed()
    subprocess.run(["desktop-file-validate", data_home / "applications/sidebench.desktop"], check=True)
    assert main(["desktop", "uninstall"]) == 0
    assert (list(data_home.iterdir()), associations.is_installed()) == ([], False)


def test_a_text_editor_keeps_text_and_does_not_get_results(data_home):
    editor = data_home / "applications/editor.desktop"
    editor.parent.mkdir()
    editor.write_text("[Desktop Entry]\nType=Application\nName=Editor\nExec=true %f\nMimeType=text/plain;\n")
    gio("mime", "text/plain", editor.name)
    main(["desktop", "install"])
    assert gio("mime", RESULTS_TYPE).splitlines()[0].endswith("sidebench.desktop")
    main(["desktop", "uninstall"])
    assert gio("mime", "text/plain").splitlines()[0].endswith(editor.name)


def test_awkward_paths_survive_the_desktop_entry(tmp_path):
    awkward = 'a b "c" $d \\e 100% é'
    entry = tmp_path / "probe.desktop"
    entry.write_bytes(linux.desktop_entry(["printf", "%s", awkward]))
    assert gio("launch", entry) == awkward


def test_an_unwritable_home_is_a_message(monkeypatch, tmp_path, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "file/data"))
    assert main(["desktop", "install"]) == 2
    assert "cannot change the file associations" in capsys.readouterr().err
