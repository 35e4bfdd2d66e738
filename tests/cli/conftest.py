import json
from typing import NamedTuple

import pytest

from sidebench.cli.main import main
from sidebench.results.document import write_document
from tests.analysis.builders import measurement, run


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def sidebench(capsys, monkeypatch):
    """Runs the command in this process."""
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture
def compared(sidebench):
    """The sections that `compare --format json` gives."""

    def call(*arguments):
        result = sidebench("compare", *arguments, "--format", "json")
        assert result.status == 0, result.err
        return json.loads(result.out)["sections"]

    return call


@pytest.fixture
def document(tmp_path):
    """Writes a run of times, given by benchmark name, to a file of its own."""

    def write(name, view=None, **times):
        path = tmp_path / f"{name}.sidebench"
        write_document(path, [run(name, *(measurement(*pair) for pair in times.items()))], view)
        return path

    return write
