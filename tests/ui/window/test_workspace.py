from pathlib import Path

import pytest

from sidebench.analysis.view import View
from sidebench.results.errors import WriteError
from sidebench.results.identity import identified
from sidebench.results.model import Measurement, Run
from sidebench.workspace.edits import with_moved
from sidebench.workspace.source import Source
from sidebench.workspace.workspace import REWRITE_SECONDS, Workspace


def runs(key="log", **values):
    rows = [Measurement(name=name, unit="s", better="lower", value=value) for name, value in values.items()]
    return tuple(identified([Run(name="run", source=key, measurements=rows)]))


def opened(key="log", **values):
    workspace = Workspace()
    workspace.open([(Source(key, runs(key, **values), Path(key), stamp=1), None)])
    return workspace


def values(some_runs):
    return [row.value for run in some_runs for row in run.measurements]


def test_undo_never_takes_back_a_reload():
    workspace = opened(a=1.0)
    workspace.change_view("Filter", View(filter="a"))
    workspace.reload("log", runs(a=2.0), 2, now=0)
    workspace.undo()
    assert (workspace.view, values(workspace.runs)) == (View(), [2.0])


def test_the_earlier_values_are_those_from_before_a_whole_rewrite():
    workspace = opened(a=1.0, b=2.0)
    workspace.reload("log", runs(a=5.0), 2, now=0)
    workspace.reload("log", runs(a=6.0), 3, now=1)
    workspace.reload("log", runs(a=6.0, b=7.0), 4, now=10 * REWRITE_SECONDS)
    assert values(workspace.sources[0].earlier) == [1.0, 2.0]
    workspace.reload("log", runs(a=8.0, b=9.0), 5, now=20 * REWRITE_SECONDS)
    assert values(workspace.sources[0].earlier) == [6.0, 7.0]


def test_a_rewrite_with_the_same_values_offers_nothing():
    workspace = opened(a=1.0, b=2.0)
    workspace.reload("log", runs(a=1.0), 2, now=0)
    workspace.reload("log", runs(a=1.0, b=2.0), 3, now=1)
    assert workspace.sources[0].earlier == ()


def test_a_saved_view_follows_its_own_runs_when_their_ids_are_taken():
    workspace = opened(a=1.0)
    snapshot = runs(a=2.0)
    workspace.open([(Source("saved", snapshot), View(names={snapshot[0].id: "then"}, filter="x"))])
    assert workspace.view == View(names={workspace.runs[1].id: "then"})
    assert workspace.runs[0].id != workspace.runs[1].id


def test_a_document_saved_over_itself_is_not_read_back(tmp_path):
    path = tmp_path / "saved.sidebench"
    workspace = opened(str(path), a=1.0)
    workspace.adopt(path)
    workspace.open([(Source("pasted", runs("pasted", a=2.0)), None)])
    assert workspace.dirty
    workspace.save(path)
    assert not workspace.dirty
    assert [source.path for source in workspace.sources] == [None, None]


def test_results_are_not_written_into_an_open_folder(tmp_path):
    workspace = opened(str(tmp_path), a=1.0)
    workspace.check_output(tmp_path / "chart.png")
    with pytest.raises(WriteError, match="open folder"):
        workspace.save(tmp_path / "saved.sidebench")


@pytest.mark.parametrize(
    ("moved", "position", "order"), [("c", 0, "cabd"), ("a", 3, "bcad"), ("ac", 9, "bdac"), ("a", -1, "abcd")]
)
def test_moving_runs(moved, position, order):
    assert with_moved(View(), "abcd", moved, position).order == tuple(order)
