"""The manual's examples, run as they are written."""

import re
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")


def test_every_option_is_described(sidebench):
    options = set(re.findall(r"--[a-z][a-z-]+", sidebench("compare", "--help").out))
    assert {option for option in options if option not in MANUAL} <= {"--help", "--version", "--output"}


def test_the_example_document_loads(compared, tmp_path):
    (path := tmp_path / "example.sidebench").write_text(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
    (row,) = compared(path)[0]["rows"]
    assert (row["family"], row["cells"][0]["n"]) == ("sort", 3)
