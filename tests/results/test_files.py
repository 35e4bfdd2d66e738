import os
import subprocess
import sys

from sidebench.results.files import write_atomically

KILLED_SAVE = """
import os, pathlib, sys
from sidebench.results.files import write_atomically
os.fsync = lambda descriptor: os._exit(9)
write_atomically(pathlib.Path(sys.argv[1]), b"half")
"""


def test_the_draft_of_a_killed_save_is_cleared_by_the_next(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_SAVE, tmp_path / "out"])
    assert [path.suffix for path in tmp_path.iterdir()] == [".sidebench-draft"]
    write_atomically(tmp_path / "out", b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_draft_that_may_be_in_use_stays(tmp_path, monkeypatch):
    recent, old = tmp_path / ".elsewhere.7.ab.sidebench-draft", tmp_path / ".0123456789ab.sidebench-draft"
    recent.touch()
    old.touch()
    os.utime(old, (0, 0))

    def write_meanwhile(descriptor):
        monkeypatch.undo()
        write_atomically(tmp_path / "second", b"")

    monkeypatch.setattr(os, "fsync", write_meanwhile)
    write_atomically(tmp_path / "first", b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == [recent.name, "first", "second"]
