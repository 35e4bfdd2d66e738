"""What is open, without a window: real files, read again as the watcher would."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from sidebench.analysis.view import View
from sidebench.results.document import write_document
from sidebench.results.errors import WriteError
from sidebench.workspace.edits import with_moved, with_name
from sidebench.workspace.sources import read_bytes, read_path
from sidebench.workspace.watching import PATIENCE, ChangeDetector
from sidebench.workspace.workspace import Workspace
from tests.conftest import needs_links


def log(**values):
    return "".join(f"Benchmark{name} 1 {value} ns/op\n" for name, value in values.items())


def write(path, **values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(".new").write_text(log(**values))
    path.with_name(".new").replace(path)
    return path


def opened(*paths):
    workspace = Workspace()
    workspace.open([read_path(path) for path in paths])
    if len(paths) == 1 and paths[0].suffix == ".sidebench":
        workspace.adopt(workspace.sources[0].key)
    return workspace


def paste(workspace, **values):
    workspace.open([read_bytes(log(**values).encode(), "pasted text")])


def values(runs):
    return [[round(each.value * 1e9) for each in run.measurements] for run in runs]


@pytest.fixture
def out(tmp_path):
    return write(tmp_path / "results" / "out.txt", A=1, B=2)


@pytest.fixture
def document(out, tmp_path):
    opened(out).save(tmp_path / "saved.sidebench")
    return tmp_path / "saved.sidebench"


def test_every_re_run_is_kept_under_its_time_with_the_newest_first(out):
    os.utime(out, (0, 1e9))
    workspace = opened(out)
    for a, b in ((1, 3), (2, 3), (1, 2)):
        write(out, A=a, B=b)
        workspace.catch_up()
    assert values(workspace.runs) == [[1, 2], [2, 3], [1, 3], [1, 2]]
    assert re.fullmatch(r"out \d\d:\d\d:\d\d", workspace.runs[0].name)
    assert re.fullmatch(r"out 2001-09-0\d \d\d:\d\d:40", workspace.runs[3].name)
    assert workspace.shown_view.baselines == (workspace.runs[1].id,)
    assert workspace.unsaved_runs == workspace.runs[1:]


def test_the_baseline_follows_the_re_runs_until_the_user_chooses_one(out):
    workspace = opened(out)
    for figure in (5, 6):
        write(out, A=figure)
        workspace.catch_up()
        workspace.change_view("Sort", workspace.shown_view.changed(sort="name", descending=figure == 5))
        assert workspace.shown_view.baselines == (workspace.runs[1].id,)
    first = workspace.runs[-1].id
    workspace.change_view("Baseline", workspace.view.with_baseline(first))
    write(out, A=7)
    workspace.catch_up()
    assert workspace.shown_view.baselines[0] == first


def test_a_re_run_beside_another_file_leaves_the_baseline_alone(out, tmp_path):
    workspace = opened(write(tmp_path / "old.txt", A=9), out)
    write(out, A=5)
    workspace.catch_up()
    assert (values(workspace.runs), workspace.shown_view) == ([[9], [5], [1, 2]], View())


def test_a_name_stays_with_its_values_and_undo_never_takes_back_a_reload(out):
    workspace = opened(out)
    workspace.change_view("Rename", with_name(workspace.view, workspace.runs[0].id, "simd"))
    workspace.change_view("Filter", workspace.view.changed(filter="A"))
    write(out, A=5)
    workspace.catch_up()
    workspace.undo()
    assert values(workspace.runs) == [[5], [1, 2]]
    assert workspace.view == View(names={workspace.runs[1].id: "simd"})


def test_a_log_that_is_rewritten_line_by_line_is_one_re_run(out):
    workspace = opened(out)
    for text in ("", log(A=5), log(A=5) * 2, log(A=5) * 2 + log(B=6)):
        out.write_text(text)
        workspace.catch_up()
    assert values(workspace.runs) == [[5, 6], [1, 2]]


def test_a_rewrite_with_the_same_values_leaves_no_trace(out):
    workspace = opened(out)
    for text in (log(A=1), log(A=1, B=2)):
        out.write_text(text)
        workspace.catch_up()
    assert ([run.name for run in workspace.runs], workspace.unsaved_runs) == (["out"], [])


def test_a_criterion_folder_that_changes_a_benchmark_at_a_time_is_one_re_run(tmp_path):
    def measure(name, nanoseconds):
        folder = tmp_path / "criterion" / name / "new"
        folder.mkdir(parents=True, exist_ok=True)
        limits = {"confidence_level": 0.95, "lower_bound": nanoseconds, "upper_bound": nanoseconds}
        estimate = {"confidence_interval": limits, "point_estimate": nanoseconds, "standard_error": 0}
        (folder / "estimates.json").write_text(json.dumps({"mean": estimate, "median": estimate}))
        identity = {"group_id": name, "full_id": name, "directory_name": name, "title": name}
        (folder / "benchmark.json").write_text(json.dumps(identity))

    measure("a", 1)
    measure("b", 2)
    workspace = opened(tmp_path / "criterion")
    for name, nanoseconds in (("a", 30), ("b", 40), ("a", 500)):
        measure(name, nanoseconds)
        workspace.catch_up()
    assert values(workspace.runs) == [[500, 40], [30, 40], [1, 2]]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")])
@pytest.mark.parametrize("folder", [False, True])
def test_values_that_leave_the_disk_are_unsaved_until_they_return(out, damage, folder):
    write(out.with_name("other.txt"), A=9)
    workspace = opened(out.parent if folder else out)
    damage(out)
    workspace.catch_up()
    assert values(workspace.unsaved_runs) == [[1, 2]]
    write(out, A=1, B=2)
    workspace.catch_up()
    assert (len(workspace.runs), workspace.unsaved_runs) == (1 + folder, [])


def test_a_file_that_is_renamed_in_its_folder_is_not_lost(out):
    workspace = opened(out.parent)
    out.rename(out.with_name("moved.txt"))
    workspace.catch_up()
    assert ([run.name for run in workspace.runs], workspace.unsaved_runs) == (["moved"], [])


def test_a_folder_that_is_emptied_is_still_watched_to_its_depths(out):
    workspace = opened(out.parent)
    shutil.rmtree(out.parent)
    workspace.catch_up()
    (out.parent / "deep").mkdir(parents=True)
    workspace.catch_up()
    write(out.parent / "deep" / "next.txt", A=7)
    workspace.catch_up()
    assert values(workspace.runs) == [[7], [1, 2]]


def test_the_hidden_folder_of_pytest_benchmark_is_watched(out):
    write(out.parent / ".benchmarks" / "Linux" / "0001.txt", A=3)
    workspace = opened(out.parent)
    workspace.catch_up()
    write(out.parent / ".benchmarks" / "Linux" / "0002.txt", A=4)
    workspace.catch_up()
    assert sorted(values(workspace.runs)) == [[1, 2], [3], [4]]


@needs_links
def test_a_link_that_is_pointed_elsewhere_is_followed(out, tmp_path):
    link = tmp_path / "latest.txt"
    link.symlink_to(out)
    workspace = opened(link)
    link.unlink()
    link.symlink_to(write(tmp_path / "second.txt", A=5))
    workspace.catch_up()
    assert (values(workspace.runs), workspace.unsaved_runs) == ([[5], [1, 2]], [])
    assert workspace.shown_view.baselines == (workspace.runs[1].id,)


def test_a_folder_takes_over_the_earlier_runs_of_its_open_file(out):
    workspace = opened(out)
    write(out, A=5)
    workspace.catch_up()
    workspace.open([read_path(out.parent)])
    assert (len(workspace.sources), values(workspace.unsaved_runs)) == (1, [[1, 2]])


def test_a_file_is_read_when_it_stands_still_or_has_been_waited_for(out):
    source, changes = opened(out).sources[0], ChangeDetector()
    assert not changes.is_due(source, source.stamps)
    assert [changes.is_due(source, {out: None}) for _ in range(2)] == [False, True]
    moving = [changes.is_due(source, {out: (0, n, 0, 0)}) for n in range(PATIENCE)]
    assert moving == [False] * (PATIENCE - 1) + [True]


def test_two_windows_on_one_document_lose_no_run(document):
    first, second = opened(document), opened(document)
    paste(first, A=7)
    paste(second, A=8)
    first.save(document)
    assert (first.changed_on_disk(document), second.changed_on_disk(document)) == (False, True)
    second.catch_up()
    assert not second.changed_on_disk(document)
    second.save(document)
    first.catch_up()
    for workspace in (first, second, opened(document)):
        assert (sorted(values(workspace.runs)), workspace.unsaved_runs) == ([[1, 2], [7], [8]], [])


def test_a_newly_saved_document_is_watched_for_another_windows_runs_and_names(out, tmp_path):
    first, path = opened(out), tmp_path / "saved.sidebench"
    first.change_view("Filter", View(filter="A"))
    first.save(path)
    second = opened(path)
    paste(second, A=8)
    second.change_view("Rename", with_name(second.view, second.runs[1].id, "theirs"))
    second.save(path)
    first.catch_up()
    assert first.view.names == {first.runs[1].id: "theirs"}
    first.undo()
    assert values(first.runs) == [[1, 2], [8]]


def test_saved_results_are_unsaved_again_once_their_document_is_damaged(tmp_path):
    workspace, path = Workspace(), tmp_path / "saved.sidebench"
    paste(workspace, A=1)
    workspace.save(path)
    assert not workspace.unsaved_runs
    path.write_text("{")
    workspace.catch_up()
    assert (values(workspace.unsaved_runs), workspace.changed_on_disk(path)) == ([[1]], True)


def test_a_run_that_was_saved_away_and_brought_back_is_unsaved(document):
    workspace = opened(document)
    paste(workspace, A=7)
    workspace.remove([workspace.runs[0].id])
    workspace.save(document)
    workspace.undo()
    assert values(workspace.unsaved_runs) == [[1, 2]]


def test_unknown_fields_of_a_document_survive(document, tmp_path):
    content = json.loads(document.read_text())
    content["view"]["from the future"] = [1]
    content["later"] = content["runs"][0]["later"] = content["runs"][0]["measurements"][0]["later"] = 2
    document.write_text(json.dumps(content))
    workspace = opened(document)
    workspace.change_view("Filter", workspace.view.changed(filter="A"))
    for path in (document, tmp_path / "copy.sidebench"):
        workspace.save(path)
        assert json.loads(path.read_text()) == content | {"view": content["view"] | {"filter": "A"}}


def test_a_saved_view_follows_its_own_runs_when_their_ids_are_taken(out, tmp_path):
    workspace = opened(out)
    view = View(names={workspace.runs[0].id: "then"}, filter="x")
    write_document(tmp_path / "saved.sidebench", workspace.runs, view.to_stored())
    workspace.open([read_path(tmp_path / "saved.sidebench")])
    assert workspace.view == View(names={workspace.runs[1].id: "then"})
    assert workspace.runs[0].id != workspace.runs[1].id


def test_the_best_view_is_one_undo_from_the_plain_one_and_yields_to_the_user(out, document):
    workspace, best = opened(out), View(sort="name")
    for _ in range(2):
        workspace.ask_for_best_view()
        assert workspace.wants_best_view
        workspace.take_best_view(best)
    workspace.undo()
    workspace.ask_for_best_view()
    assert (workspace.view, workspace.wants_best_view, len(workspace.runs)) == (View(), False, 1)
    saved = opened(document)
    saved.ask_for_best_view()
    assert not saved.wants_best_view


def test_results_are_not_written_into_an_open_folder(out):
    workspace = opened(out.parent)
    workspace.check_output(out.with_name("chart.png"))
    with pytest.raises(WriteError, match="open folder"):
        workspace.save(out.with_name("saved.sidebench"))


@pytest.mark.parametrize(
    ("moved", "position", "order"), [("c", 0, "cabd"), ("a", 3, "bcad"), ("ac", 9, "bdac"), ("a", -1, "abcd")]
)
def test_moving_runs(moved, position, order):
    assert with_moved(View(), "abcd", moved, position).order == tuple(order)


def test_a_document_keeps_its_sorting_and_baseline_when_opened_after_its_closed_sources(tmp_path):
    workspace = opened(*(write(tmp_path / f"{name}.txt", A=1) for name in "abc"))
    a, b, c = (run.id for run in workspace.runs)
    group = "+".join(sorted([b, c]))
    workspace.change_view("Edit", View(repeats=((b, c),), baselines=(group,), sort=f"ratio:{a}"))
    workspace.save(tmp_path / "saved.sidebench")
    workspace.remove([a, b, c])
    workspace.open([read_path(tmp_path / "saved.sidebench")])
    new_a, *new_repeats = (run.id for run in workspace.runs)
    assert new_a != a
    assert workspace.view.sort == f"ratio:{new_a}"
    assert workspace.view.baselines == ("+".join(sorted(new_repeats)),)
