"""Files and folders on disk."""

import gzip
import json
import os
from pathlib import Path

import pytest

import sidebench
from sidebench.formats.folders import stamp_of
from sidebench.formats.load import load_path
from sidebench.results.errors import ReadError
from tests.formats.samples import BENCHMARK, CRITERION, GO, PTS_XML, estimate


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_baseline(root, baseline, nanoseconds, age=0, size=1000):
    folder = root / f"sort/{size}" / baseline
    write(folder / "benchmark.json", json.dumps(BENCHMARK).replace("/1000", f"/{size}"))
    write(folder / "sample.json", json.dumps({"iters": [1, 2], "times": [nanoseconds, 4 * nanoseconds]}))
    estimates = write(folder / "estimates.json", json.dumps({"mean": estimate(nanoseconds), "slope": None}))
    os.utime(estimates, (1e9 - age, 1e9 - age))
    return folder


def names_and_values(path):
    return [(run.name, run.measurements[0].value) for run in load_path(path).runs]


def test_a_run_is_named_after_its_file(tmp_path):
    path = write(tmp_path / "結果 [1]" / "größe.log.gz", gzip.compress(CRITERION.encode()))
    (run,) = load_path(path).runs
    assert (run.name, run.source) == ("größe", str(path))


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(ReadError, match=r"gone\.txt: cannot read it: .*(No such file|not found|cannot find)"):
        load_path(tmp_path / "gone.txt")
    with pytest.raises(ReadError, match="the folder holds no results"):
        load_path(tmp_path)


def test_a_folder_opens_what_it_can(tmp_path):
    for name, content in {
        "run10.txt": GO,
        "run2.txt": GO,
        "notes.txt": "nothing to see",
        "chart.png": b"\x89PNG",
        ".git/config": "hidden",
        "pts/composite.xml": PTS_XML,
        "pts/test-1.xml": PTS_XML,
        "pts/system-logs/a/dmesg": "boot",
    }.items():
        write(tmp_path / name, content)
    loaded = load_path(tmp_path)
    assert [run.name for run in loaded.runs] == ["run2", "run10", "Zürich 1"]
    assert [error.split(": ")[0] for error in loaded.errors] == [str(tmp_path / "notes.txt")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and links")
def test_a_folder_with_a_pipe_and_a_loop_of_links(tmp_path):
    write(tmp_path / "a.txt", GO)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "again").symlink_to(tmp_path)
    assert [run.name for run in load_path(tmp_path).runs] == ["a"]


def test_progress_rises_to_one_and_can_cancel(tmp_path):
    write(tmp_path / "a.txt", GO * 3000)
    write(tmp_path / "b.txt", GO)
    fractions = []
    load_path(tmp_path, fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert any(0 < fraction < 0.5 for fraction in fractions)

    def cancel(fraction):
        if fraction > 0:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        load_path(tmp_path, cancel)


@pytest.mark.parametrize(
    ("baselines", "expected"),
    [
        ([("new", 1000), ("base", 1000)], [("new", 1e-6)]),
        ([("new", 1000), ("base", 2000)], [("base", 2e-6), ("new", 1e-6)]),
        (
            [("new", 1000), ("alpha", 1000), ("main", 2000), ("v1", 3000)],
            [("v1", 3e-6), ("main", 2e-6), ("alpha", 1e-6)],
        ),
    ],
)
def test_criterion_baselines_are_runs_oldest_first(tmp_path, baselines, expected):
    for age, (baseline, nanoseconds) in enumerate(baselines):
        save_baseline(tmp_path, baseline, nanoseconds, age)
    write(tmp_path / "sort/1000/change/estimates.json", "{}")
    write(tmp_path / "report/index.html", "<html>")
    assert names_and_values(tmp_path) == names_and_values(tmp_path / "sort") == expected
    assert load_path(tmp_path).errors == []


def test_two_criterion_folders_side_by_side_stay_apart(tmp_path):
    save_baseline(tmp_path / "laptop/criterion", "new", 1000)
    save_baseline(tmp_path / "server/criterion", "new", 2000)
    laptop, server = load_path(tmp_path).runs
    assert (laptop.source, laptop.measurements[0].samples) == (
        str(tmp_path / "laptop/criterion"),
        [1e-6, 2e-6],
    )
    assert server.measurements[0].value == 2e-6


def test_criterion_before_0_3_3_and_a_damaged_benchmark(tmp_path):
    old = save_baseline(tmp_path, "old", 1000)
    write(
        old / "estimates.json",
        json.dumps({"Mean": estimate(900), "Slope": estimate(800), "StdDev": estimate(50)}),
    )
    write(old / "sample.json", "[[1, 2], [700, 1800]]")
    write(save_baseline(tmp_path, "new", 1000) / "estimates.json", '{"mean": {')
    loaded = load_path(tmp_path)
    (result,) = loaded.runs[0].measurements
    assert (result.value, result.deviation, result.samples) == (8e-7, 5e-8, [7e-7, 9e-7])
    assert "estimates.json: the JSON is cut off" in loaded.warnings[0]


@pytest.mark.parametrize("part", ["benchmark.json", "estimates.json"])
@pytest.mark.parametrize("spoil", [lambda path: path.write_text('{"a": '), Path.unlink], ids=["cut", "gone"])
def test_one_damaged_benchmark_in_a_criterion_folder(tmp_path, part, spoil):
    for baseline in ("new", "base"):
        save_baseline(tmp_path / "target/criterion", baseline, 1000)
        save_baseline(tmp_path / "target/criterion", baseline, 2000, size=8)
    spoil(tmp_path / "target/criterion/sort/8/new" / part)
    loaded = load_path(tmp_path)
    assert [(run.name, [m.name for m in run.measurements]) for run in loaded.runs] == [("new", ["sort/1000"])]
    assert (len(loaded.warnings), loaded.errors) == (1, [])
    assert str(Path("sort/8/new", part)) in loaded.warnings[0]


def test_criterion_baselines_called_before_and_after_keep_that_order(tmp_path):
    for age, baseline in enumerate(["before", "after"]):
        save_baseline(tmp_path, baseline, 1000 + age, age)
    assert [name for name, _ in names_and_values(tmp_path)] == ["before", "after"]


@pytest.mark.parametrize(
    "names",
    [
        "old new",
        "before after",
        "base head",
        "BASE HEAD",
        "main feature-x",
        "master my-idea",
        "previous current",
        "baseline candidate",
        "bench_old bench_new",
        "benchBefore benchAfter",
        "bench bench-new",
        "f00d-base abc1-head",
        "v1.2 v1.9 v1.9.1 v1.10 v2.0.0-beta v2.0.0-rc1 v2.0.0 main",
        "go1.9 go1.10",
        "1-new 2-old 3-other",
        "2024-12-31 2025-01-02",
    ],
)
@pytest.mark.parametrize("pattern", ["{}.txt", "{}/out.txt", "out.{}"])
def test_a_folder_puts_the_earlier_run_first(tmp_path, names, pattern):
    paths = [write(tmp_path / pattern.format(name), GO) for name in names.split()]
    assert [run.source for run in load_path(tmp_path).runs] == list(map(str, paths))


def test_what_systems_leave_in_folders_is_ignored(tmp_path):
    write(tmp_path / "a.txt", GO)
    for name in ("desktop.ini", "Thumbs.db", "__MACOSX/a.txt", "~$a.xlsx", "a.txt~", ".DS_Store"):
        write(tmp_path / name, b"\0\1")
    loaded = load_path(tmp_path)
    assert (len(loaded.runs), loaded.errors, loaded.warnings) == (1, [], [])


@pytest.mark.parametrize("kind", ["table", "json", "csv", "markdown"])
@pytest.mark.parametrize("names", [["a"], ["a", "b"]], ids=["one", "two"])
def test_our_own_report_in_a_folder_is_not_read_back(tmp_path, kind, names):
    for name in names:
        write(tmp_path / f"{name}.txt", GO)
    report = write(tmp_path / "report", sidebench.compare([tmp_path]).report(kind))
    loaded = load_path(tmp_path)
    assert ([run.name for run in loaded.runs], loaded.errors, loaded.warnings) == (names, [], [])
    assert report not in loaded.paths


def test_a_comparison_saved_into_its_folder_adds_only_what_the_files_no_longer_hold(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.txt", GO)
    sidebench.compare([tmp_path]).save(tmp_path / "saved.sidebench")
    assert [run.name for run in load_path(tmp_path).runs] == ["a", "b"]
    write(tmp_path / "b.txt", "BenchmarkOther 1 1 ns/op\n")
    assert [run.name for run in load_path(tmp_path).runs] == ["a", "b", "b"]


def test_a_folder_of_our_own_exports_is_read(tmp_path):
    for name in ("old", "new"):
        source = write(tmp_path / f"{name}.txt", GO)
        write(tmp_path / "exports" / f"{name}.csv", sidebench.compare([source]).report("csv"))
    write(tmp_path / "exports/report.csv", sidebench.compare([tmp_path / "exports"]).report("csv"))
    assert [run.name for run in load_path(tmp_path / "exports").runs] == ["old", "new"]


def test_loading_says_what_it_read(tmp_path):
    saved = write(tmp_path / ".benchmarks/Linux/a.txt", GO)
    write(tmp_path / ".git/config", "hidden")
    write(tmp_path / "chart.png", "image")
    stamps = load_path(tmp_path).stamps
    assert stamps == {path: stamp_of(path) for path in (tmp_path, saved.parent.parent, saved.parent, saved)}
    write(saved, "")
    with pytest.raises(ReadError) as refusal:
        load_path(tmp_path)
    assert refusal.value.stamps[saved] == stamp_of(saved) != stamps[saved]
