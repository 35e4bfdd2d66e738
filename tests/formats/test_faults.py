"""Inputs that were once misread, and others of their kinds."""

import json
from pathlib import Path

import pytest

import sidebench
from sidebench.formats.load import load_path
from sidebench.results.errors import ReadError
from tests.formats.samples import keys, load, measurements, values

FAULTS = Path(__file__).with_name("faults")


def fault(name):
    return next(FAULTS.glob(f"*/{name}")).read_text(encoding="utf-8")


def nanoseconds(content):
    """Each run's name and its headlines, in order."""
    return [
        (run, [value and round(value * 1e9, 6) for value in found.values()]) for run, found in values(content)
    ]


def go(*times):
    return "".join(
        f"Benchmark{name}-8 \t100\t {time} ns/op\n" for name, time in zip("AB", times, strict=False) if time
    )


HEADER = "goos: linux\ngoarch: amd64\npkg: m\n"
FOOTER = "PASS\nok  \tm\t1.2s\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            fault("go-captions-pooled.md"),
            [("First release", [900, 210]), ("With the price cache", [300, 205])],
        ),
        (fault("go-config-between-results.txt"), [("old", [10]), ("new", [30])]),
        (fault("go-testmain-print.txt"), [("sample", [10, 20])]),
        (f"Go 1.21\n{go(1, 2)}Go 1.22\n{go(3, 4)}", [("Go 1.21", [1, 2]), ("Go 1.22", [3, 4])]),
        (
            f"{go(1)}\nWith a cache it is quicker:\n{go(3)}",
            [("sample", [1]), ("With a cache it is quicker", [3])],
        ),
        (
            f"Benchmark on a Pi\n\n{go(9)}\nBenchmarks on a Mac\n\n{go(3)}",
            [("Benchmark on a Pi", [9]), ("Benchmarks on a Mac", [3])],
        ),
        (f"## arm\n{HEADER}{go(1)}{FOOTER}## x86\n{HEADER}{go(3)}{FOOTER}", [("arm", [1]), ("x86", [3])]),
        (f"## Parser\n{go(1)}## Lexer\n{go(0, 2)}", [("sample", [1, 2])]),
        (
            f"# A\n## gcc\n{go(1)}## llvm\n{go(3)}# B\n## gcc\n{go(0, 2)}## llvm\n{go(0, 4)}",
            [("gcc", [1, 2]), ("llvm", [3, 4])],
        ),
        (
            f"Linux\nBefore:\n{go(1)}After:\n{go(2)}Mac\nBefore:\n{go(3)}After:\n{go(4)}",
            [("Before", [1]), ("After", [2]), ("Before (2)", [3]), ("After (2)", [4])],
        ),
        (f"old\n{go(10)}new\n{go(20)}old\n{go(12)}new\n{go(22)}", [("old", [11]), ("new", [21])]),
        (
            f"impl: a\n{go(1)}impl: b\n{go(3)}impl: a\n{go(0, 2)}impl: b\n{go(0, 4)}",
            [("a", [1, 2]), ("b", [3, 4])],
        ),
    ],
    ids=range(12),
)
def test_go_captions_and_settings_separate_runs(text, expected):
    assert nanoseconds(text) == expected


@pytest.mark.parametrize(
    "above",
    [
        "",
        "\n",
        "=== round {} ===\n",
        "run {} of 2\n",
        "connecting to the database\n",
        "2026/01/02 10:00:0{} listening\n",
        "Fri Jan  2 10:00:0{} UTC 2026\n",
        "seed: {}\n",
        "$ go test -bench . -count 2\n",
    ],
)
def test_go_rounds_that_a_script_appended_are_processes_of_one_run(above):
    rounds = (above.format(n) + HEADER + go(10 + n) + go(12 + n) + FOOTER for n in (1, 2))
    (result,) = measurements("".join(rounds))
    assert (result.value, result.sampling, result.invocations) == (12.5e-9, "process", (2, 2))


def test_go_output_between_repeats_splits_nothing():
    (result,) = measurements(f"{go(10)}warming the cache\n{go(11)}BenchmarkA-8 \tNote:\n\n 100\t 12 ns/op\n")
    assert (result.samples, result.invocations) == ([10e-9, 11e-9, 12e-9], ())


@pytest.mark.parametrize(
    ("text", "sampling", "invocations"),
    [
        (fault("go-count-a.txt"), "process", ()),
        (fault("go-count-a.txt") + fault("go-count-b.txt"), "process", (10, 10)),
        (go(1, 2) * 3, "runs", ()),
        (fault("google-repetitions-a.json"), "process", ()),
        ("name,iterations,real_time,cpu_time\n" + "a,9,1,1\na,9,1,1\nb,9,1,1\n" * 2, "process", (2, 2)),
        (
            {
                "context": {},
                "benchmarks": [{"name": "a", "real_time": 1, "repetition_index": n} for n in (0, 1, 2, 0, 1)],
            },
            "process",
            (3, 2),
        ),
    ],
    ids=range(6),
)
def test_samples_know_their_process(text, sampling, invocations):
    first = measurements(text)[0]
    assert (first.sampling, first.invocations) == (sampling, invocations)


def test_go_numbers_in_names_are_not_processors():
    assert keys(fault("go-one-cpu.txt")) == keys(fault("go-two-cpus.txt"))
    one, four = (
        "".join(f"Benchmark{name}{cpus} 1 1 ns/op\n" for name in ("A", "B/n-2", "B/n-4"))
        for cpus in ("", "-4")
    )
    assert keys(one) == keys(four)
    assert [key[1] for key in keys("BenchmarkA/n=1-2 1 1 ns/op\nBenchmarkA/n=1-4 1 1 ns/op\n")] == [
        {"n": "1", "-N": "2"},
        {"n": "1", "-N": "4"},
    ]


@pytest.mark.parametrize(
    "text",
    [
        go(492e6) + go(2.9e6),
        HEADER + go(10) * 2 + HEADER + go(25) * 2,
        "BM_a 12 ns 12 ns 100\nBM_a 120 ns 120 ns 100\n",
        "benchmark,value\na,1\na,1.1\na,9\n",
        {"results": [{"command": "a", "mean": 5, "times": [1] * 15 + [9] * 15}]},
        {"benchmarks": [{"runs": [{"values": [1]}, {"values": [8]}]}]},
    ],
    ids=range(6),
)
def test_values_that_are_pooled_though_far_apart_get_a_warning(text):
    loaded = load(text)
    assert "far apart" in loaded.warnings[-1]
    assert loaded.runs[0].measurements[0].message
    assert loaded.omissions == []


def test_outliers_are_not_taken_for_a_second_set():
    for times in ([1] * 9 + [50], [1, 1, 1, 9] * 20):
        assert load({"results": [{"command": "a", "mean": 2, "times": times}]}).warnings == []


def test_google_rows_that_come_again_are_another_run():
    assert nanoseconds(fault("gbench-captions-pooled.md")) == [("gcc", [12.5, 80.1]), ("clang", [22.5, 90.1])]
    a, b = "BM_a 1 ns 1 ns 9\n", "BM_b 2 ns 2 ns 9\n"
    assert nanoseconds((a + b) * 2) == [("sample", [1, 2]), ("sample (2)", [1, 2])]
    assert [name for name, _ in values(f"Before:\n{a}After:\n{a}")] == ["Before", "After"]
    assert nanoseconds("BM_a_mean 1 ns 1 ns 3\nBM_a_stddev 0 ns 0 ns 3\n" * 2) == [
        ("sample", [1]),
        ("sample (2)", [1]),
    ]
    assert len(measurements(a * 3)[0].samples) == 3


def test_a_log_under_ctest():
    assert nanoseconds(fault("ctest-prefix.txt")) == [("sample", [12.5, 80.1, None])]
    assert nanoseconds("".join(f"12: {line}\n" for line in (HEADER + go(1)).splitlines())) == [
        ("sample", [1])
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (fault("google-counter-space.txt"), {"cache misses": 1500, "size": 10}),
        (fault("google-tabular-space.txt"), {"cache misses": 1500, "hits": 20}),
        (
            f"Benchmark Time CPU Iterations    L1 hits instructions retired {'x':>10}\na 1 ns 1 ns 9 1 2 3\n",
            {"L1 hits": 1, "instructions retired": 2, "x": 3},
        ),
    ],
    ids=range(3),
)
def test_google_counters_whose_names_hold_spaces(text, expected):
    assert {m.metric: m.value for m in measurements(text) if not m.better} == expected


def test_google_statistics_of_the_users_own():
    text = fault("google-custom-statistic.txt")
    assert nanoseconds(text + "BM_a_trimmed_mean 1 ns 1 ns 3\n") == [("sample", [163])]
    assert nanoseconds(text + "BM_a_fast 5 ns 5 ns 1000\n") == [("sample", [163, 5])]


def test_google_csv_row_that_was_skipped():
    last = measurements(fault("google-skipped.csv"))[-1]
    assert (last.name, last.status, last.message) == ("BM_skip", "skipped", "no gpu")


def memory(content):
    return {m.name: m.value for m in measurements(content) if m.metric == "peak memory"}


def test_hyperfine_memory_is_the_peak_of_all_commands_so_far():
    assert memory(fault("hyperfine-memory.json")) == {"allocate-200MB": 213753856}
    for peaks, expected in [((5, 5, 9), {"0": 5, "2": 9}), ((9, 5, 5), {"0": 9, "1": 5, "2": 5})]:
        results = [
            {"command": str(n), "mean": 1, "memory_usage_byte": [peak]} for n, peak in enumerate(peaks)
        ]
        assert memory({"results": results}) == expected


def test_hyperfine_markdown():
    a, b = measurements(fault("hyperfine-markdown.md"))
    assert (a.name, a.value, a.deviation, a.better, b.value) == ("a", 0.0127, 0.0039, "lower", 0.0254)
    both = (
        fault("hyperfine-markup-no-direction.md") + "\nAnd quick ones:\n\n" + fault("hyperfine-markdown.md")
    )
    piped = both + "| `a \\| b` | 1.5 | 1.5 | 1.5 | 1.00 |\n"
    assert values(piped) == [
        ("sample", {"pack -1 data": 1.41, "pack -9 data": 2.86, "a": 0.0127, "b": 0.0254, "a | b": 0.0015})
    ]


@pytest.mark.parametrize(
    ("name", "words"), [("jmh-8-threads.json", "8 threads"), ("jmh-batch-100.json", "batch size 100")]
)
def test_jmh_threads_and_batch_size_are_named_as_the_difference(name, words):
    (run,) = load(fault(name)).runs
    comparison = sidebench.compare([*load(fault("jmh-avgt-only.json")).runs, run])
    assert words in comparison.report("table")
    assert comparison.gate(5).outcome == "undecided"
    table = load("demo.A.run  avgt  5  1.000 ± 0.100  ns/op\n").runs  # which states neither
    assert sidebench.compare([*table, run]).gate(5).outcome == "failed"


def test_jmh_modes_match_across_files():
    assert keys(fault("jmh-avgt-only.json")) == keys(fault("jmh-avgt-and-thrpt.json"))[:1]
    both = json.loads(fault("jmh-avgt-and-thrpt.json"))
    assert keys(both[1:]) == keys(both)[1:]


def test_jmh_table_with_abbreviated_packages():
    assert [key[0] for key in keys(fault("jmh-two-packages.txt"))] == [
        "org.demo.alpha.A.run",
        "org.demo.beta.B.run",
    ]


def test_jmh_figures_that_a_table_rounded_away():
    lost, rough = measurements(fault("jmh-rounded.csv"))
    assert (lost.value, rough.value, rough.interval) == (None, 1e-6, None)
    assert rough.message == "the table rounds this to 0.000001 s/op; -rf json has it whole"
    assert "rounds this to 0.000000" in lost.message
    assert "rounds this to 0.002 ms/op" in measurements("A.b  avgt  5  0.002 ± 0.001  ms/op\n")[0].message


def test_jmh_side_figure_fails_alone():
    text = fault("jmh-inf-secondary.json")
    assert [(m.value, m.status) for m in measurements(text)] == [(1e-8, "ok"), (None, "failed")]
    assert [m.value for m in measurements(text.replace('"#/op"', "[]"))] == [1e-8]


def test_libtest_quiet_and_failed():
    assert values(fault("libtest-quiet.txt")) == [("sample", {"first": 1e-8, "second": 2e-8})]
    failed = fault("libtest-failed.txt")
    assert [(m.name, m.status) for m in measurements(failed)] == [("boom", "failed"), ("fine", "ok")]
    unit_tests = "running 2 tests\ntest a ... FAILED\ntest b ... ok\n"
    assert measurements(unit_tests + failed) == measurements(failed)


def test_phoronix_zero_and_frame_times():
    assert [[*found.values()] for _, found in values(fault("pts-zero.json"))] == [[3], [0]]
    assert [m.status for m in measurements(fault("pts-frame-time.csv"))] == ["ok", "series"] * 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pytest-two-saves.csv", "several saved runs"),
        ("pytest-two-saves-columns.csv", "several saved runs"),
        ("pyperf-compare-table.md", "pyperf compare_to; open the JSON"),
        ("pts-run-log.txt", "Phoronix .* composite.xml"),
        ("floor-msgspec-huge-integer.json", "out of range"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(name, cause):
    with pytest.raises(ReadError, match=cause):
        load_path(next(FAULTS.glob(f"*/{name}")))
