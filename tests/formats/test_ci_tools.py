"""What the files and folders of asv, github-action-benchmark, BenchmarkDotNet, Catch2 and Vitest mean."""

import json
import math

import pytest

import sidebench
from sidebench.formats.load import load_path
from sidebench.results.document import encode_document
from sidebench.results.errors import ReadError
from tests.formats import ml_samples
from tests.formats.ml_samples import CATCH2, DOTNET_MARKDOWN, action_entry, asv, dotnet, dotnet_report
from tests.formats.samples import SAMPLES, folder_of, keys, load, measurements, values


def test_an_asv_folder_is_histories_in_order_of_date(tmp_path):
    files = {
        "benchmarks.json": {"version": 2, "suite.time_sort": {"param_names": ["size", "method"]}},
        "box/machine.json": {"machine": "box"},
        "box/aaaaaaaa-py.json": asv("aaaaaaaa", 2e12),
        "box/bbbbbbbb-py.json": asv("bbbbbbbb", 1e12),
        "box/bbbbbbbb-other.json": asv("bbbbbbbb", 1e12, environment="py3.13-numpy"),
        "box/cccccccc-py.json": "{",
    }
    loaded = load_path(folder_of(tmp_path, files))
    assert [(run.name, run.date[:4]) for run in loaded.runs] == [
        ("bbbbbbbb", "2001"),
        ("aaaaaaaa", "2033"),
        ("bbbbbbbb (py3.13)", "2001"),
    ]
    assert len(loaded.errors) == 1
    timed, failed = loaded.runs[0].measurements
    assert (timed.parameters, timed.interval.level, timed.count) == (
        {"size": "1000", "method": "quick"},
        0.99,
        10,
    )
    assert (failed.parameters["method"], failed.status) == ("<function slow>", "failed")
    assert load_path(tmp_path / "box/aaaaaaaa-py.json").runs[0].measurements[0] == timed


def test_asv_units_and_outcomes():
    results = {"a.peakmem_x": 8, "track_y": 3, "time_skip": math.nan, "time_fail": None}
    found = measurements({"commit_hash": "0", "params": {}, "results": results})
    assert [(m.unit, m.better, m.status) for m in found] == [
        ("B", "lower", "ok"),
        ("", None, "ok"),
        ("s", "lower", "skipped"),
        ("s", "lower", "failed"),
    ]


@pytest.mark.parametrize(("version", "outcome"), [("v1", "passed"), (None, "passed"), ("v2", "undecided")])
def test_asv_results_of_other_benchmark_code_are_not_judged(version, outcome):
    results = [asv("a"), asv("b", version=version)]
    for result in results:
        result["results"]["suite.time_sort"][0][1] = 1.0
    assert (
        sidebench.compare([run for result in results for run in load(result).runs]).gate(5).outcome == outcome
    )


def history(**suites):
    return "window.BENCHMARK_DATA = " + json.dumps({"lastUpdate": 1, "entries": suites}) + ";\nthrow 1\n"


def test_the_action_has_a_run_per_commit_and_converts_each_entry(tmp_path):
    rust = [action_entry("aaa", ("x", 1, "us")), action_entry("bbb", ("x", 2, "ms"), date=1.8e12)]
    rust.append(action_entry("bbb", ("x", 3, "ms"), date=1.9e12))
    text = history(Rust=rust, JMH=[action_entry("aaa", ("x", 4, "ops/ms"), tool="jmh")])
    assert values(text) == [
        ("aaa", {"Rust/x": 1e-6, "JMH/x": 4}),
        ("bbb", {"Rust/x": 0.002}),
        ("bbb (2)", {"Rust/x": 0.003}),
    ]
    first = load_path(folder_of(tmp_path, {"bench/data.js": text, "bench/chart.js": "draw()"})).runs[0]
    assert (first.commit, first.date, first.subject) == ("aaa", "2023-11-14T22:13:20+00:00", "Sort faster")
    assert [m.better for m in first.measurements] == ["lower", "higher"]


def test_the_action_stores_a_go_result_three_times():
    benches = ("A", 5, "ns/op\t 16 B/op"), ("A - ns/op", 5, "ns/op"), ("A - B/op", 16, "B/op")
    found = measurements(history(Go=[action_entry("a", *benches, tool="go")]))
    assert [(m.name, m.metric, m.value) for m in found] == [("A", None, 5e-9), ("A", "B/op", 16)]


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Merge pull request #7 from someone/fix\n\nSort faster", "Sort faster (#7)"),
        ("Merge branch 'main' of github.com:someone/sort", "Merge branch 'main'"),
        ("Fix by @ada-ex, thanks bo@example.org\n\nSigned-off-by: Ada Example", "Fix by …, thanks …"),
    ],
)
def test_a_commits_subject_names_nobody(message, subject):
    assert load(history(Rust=[action_entry("a", ("x", 1, "s"), message=message)])).runs[0].subject == subject


@pytest.mark.parametrize("name", ml_samples.JSON_SAMPLES | ml_samples.TEXT_SAMPLES)
def test_people_home_folders_and_generated_texts_are_left_behind(name):
    saved = encode_document(load(SAMPLES[name]).runs).lower()
    assert not [secret for secret in (b"ada", b"/home", b"once upon") if secret in saved]


def test_dotnet_table():
    time, memory, broken = measurements(DOTNET_MARKDOWN)
    assert (time.name, time.deviation, time.interval.high) == ("A sort/N=1000", 1e-7, pytest.approx(2.7e-6))
    assert (memory.metric, memory.value, broken.status) == ("allocated", 2048, "failed")
    german = DOTNET_MARKDOWN.replace(".0 ns", ",0 ns").replace("2,500", "2.500")
    assert measurements(german) == measurements(DOTNET_MARKDOWN)
    assert [name for name, _ in values(f"### Before\n{DOTNET_MARKDOWN}\n### After\n{DOTNET_MARKDOWN}")] == [
        "Before",
        "After",
    ]


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (
            ["Job-ABCDEF(Server=True)", "Job-GHIJKL(Server=False)"],
            [{"job": "Server=True"}, {"job": "Server=False"}],
        ),
        (
            ["Job-ABCDEF(Runtime=.NET 8.0)", "Job-GHIJKL(Runtime=.NET 9.0)"],
            [{"runtime": ".NET 8.0"}, {"runtime": ".NET 9.0"}],
        ),
        (["Short", "Long"], [{"job": "Short"}, {"job": "Long"}]),
    ],
)
def test_dotnet_jobs_are_known_by_their_settings(jobs, expected):
    found = measurements(dotnet_report(*(dotnet("Sort", 2500, job) for job in jobs)))
    assert [m.parameters for m in found if not m.metric] == [{"N": "1000"} | each for each in expected]


def test_a_dotnet_folder_is_one_run_and_counts_nothing_twice(tmp_path):
    files = {}
    for side in ("old", "new"):
        home = f"{side}/BenchmarkDotNet.Artifacts"
        files[f"{home}/Demo.Sorts-20260102-030405.log"] = DOTNET_MARKDOWN
        files[f"{home}/results/Demo.Sorts-report-full.json"] = dotnet_report(dotnet("Sort", 2500))
        files[f"{home}/results/Demo.Sorts-report-github.md"] = DOTNET_MARKDOWN
        files[f"{home}/results/Demo.Maps-report.csv"] = SAMPLES["benchmarkdotnet-csv"]
        files[f"{home}/results/Demo.Maps-report-github.md"] = DOTNET_MARKDOWN
    loaded = load_path(folder_of(tmp_path, files))
    assert [(run.name, [m.family for m in run.measurements if not m.metric]) for run in loaded.runs] == [
        (side, ["Maps.Sort", "Sorts.Sort"]) for side in ("old", "new")
    ]


def test_catch2_console_agrees_with_its_xml():
    (printed, slow), (saved, broken) = measurements(CATCH2), measurements(SAMPLES["catch2-xml"])
    assert printed == saved
    assert (printed.name, printed.deviation) == (
        "Sorting / small / a name that is too long for the one column 1000",
        1e-7,
    )
    assert (slow.value, broken.status, broken.message) == (120, "failed", "out of memory")


def test_catch2_amid_the_programs_output():
    noisy = CATCH2.replace("slow  ", "connected\nslow  ").replace(
        "20 m\n", "20 m warming up\nstill warming\n"
    )
    assert measurements(noisy) == measurements(CATCH2)
    failed = measurements(CATCH2 + "boom        100     1     5 ms\nBenchmark failed (no memory)\n")[-1]
    assert (failed.name, failed.message) == ("Sorting / small / boom", "no memory")
    assert "its mean is missing" in load(CATCH2 + "cut        100     1     5 ms\n").warnings[0]


def test_catch2_without_analysis_and_run_twice():
    text = f"benchmark name  samples  iterations  mean\n{'-' * 79}\nsort 8  100  4  2.5 us\n{'=' * 79}\n"
    assert values(text * 2) == [("sample", {"sort 8": 2.5e-6}), ("sample (2)", {"sort 8": 2.5e-6})]
    with pytest.raises(ReadError, match="tests, but no benchmarks"):
        load('<Catch2TestRun name="a"><TestCase name="b"/></Catch2TestRun>')


def test_vitest_early_reports_and_failures():
    early = {"testResults": {"small": [{"name": "quick", "hz": 4e5, "mean": 0.0025}, {"name": "broken"}]}}
    assert keys(early)[:1] == keys(SAMPLES["vitest"])
    assert [m.value for m in measurements(early)] == [2.5e-6, None]


def test_dotnet_categories_tell_apart_rows_of_one_method(tmp_path):
    rows = "".join(
        f"| for | {kind} | {mean} ns | 1 ns | 1 ns |\n" for kind, mean in (("Array", 2), ("List", 9))
    )
    files = {"Loops-report-github.md": f"| Method | Categories | Mean | Error | StdDev |\n{rows}"}
    (run,) = load_path(folder_of(tmp_path, files)).runs
    assert {m.name: m.value for m in run.measurements} == {
        "for/Categories=Array": 2e-9,
        "for/Categories=List": 9e-9,
    }
