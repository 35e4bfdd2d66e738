"""What each tool's console output means."""

from contextlib import suppress

import pytest

from sidebench.results.errors import ReadError
from sidebench.results.model import Change, Interval, Throughput
from tests.formats.samples import (
    CRITERION,
    GO,
    GOOGLE_CONSOLE,
    JMH_TEXT,
    LIBTEST,
    PTS_TEXT,
    SAMPLES,
    load,
    measurements,
    values,
)


def test_criterion_gives_all_it_prints():
    sort, long = measurements(CRITERION)
    assert (sort.family, sort.parameters, sort.unit, sort.better) == ("sort", {"input": "1000"}, "s", "lower")
    assert (sort.interval, sort.sampling, sort.count) == (Interval(998.1e-9, 2.6e-6), "process", 50)
    assert sort.throughput == [Throughput(4e8, "elem/s"), Throughput(2 * 2**30, "B/s")]
    assert sort.change == Change(-0.1, -0.12, -0.08, 0.0, "improved")
    assert sort.outliers == {"high mild": 2, "low severe": 1}
    assert (long.name, long.count) == ("a name that is too long for its line/Größe", None)
    assert long.change == Change(0.005, -0.01, 0.02, 0.14, "no change")


@pytest.mark.parametrize(
    ("rate", "expected"), [("Mb/s", Throughput(2e6, "bit/s")), ("MB/s", Throughput(2e6, "B/s"))]
)
def test_criterion_bits_are_not_bytes(rate, expected):
    log = f"a time: [1 s 2 s 3 s]\nthrpt: [1 {rate} 2 {rate} 3 {rate}]"
    assert measurements(log)[0].throughput == [expected]


def test_criterion_keeps_a_custom_unit_and_survives_an_undefined_change():
    (result,) = measurements(
        "a time: [1 cycles 2 cycles 3 cycles]\nchange: [NaN% NaN% +inf%] (p = NaN > 0.05)"
    )
    assert (result.value, result.unit, result.change) == (2, "cycles", Change(None))


def test_criterion_takes_the_announced_name_over_the_programs_output():
    log = "Benchmarking a/long: Analyzing\na/long\nhello from the program\n time: [1 s 2 s 3 s]"
    assert values(log) == [("sample", {"a/long": 2})]


def test_criterion_progress_lines_out_of_order_or_glued_on():
    late = "Benchmarking a/1: Analyzing\nBenchmarking b/2: Analyzing\na/1\n time: [1 s 2 s 3 s]\n"
    glued = "b/2\n time: [1 s 3 s 4 s]\nBenchmarking c: Analyzingc  time: [1 s 4 s 5 s]"
    assert values(late + glued) == [("sample", {"a/1": 2, "b/2": 3, "c": 4})]


def test_criterion_does_not_give_a_damaged_results_lines_to_its_neighbour():
    log = "a time: [1 s 2 s 3 s]\nb time: [1 s 2 s\nchange: [+1% +2% +3%]\n"
    log += "Found 1 outliers among 9 measurements"
    loaded = load(log)
    assert [(m.name, m.change, m.count) for m in loaded.runs[0].measurements] == [("a", None, None)]
    assert loaded.warnings == ["sample.txt: line 2: skipped 'b time: [1 s 2 s': the line is cut off"]


def test_a_log_of_several_runs_is_split_and_its_first_run_keeps_its_id():
    twice = load(CRITERION + CRITERION.replace("2.5000", "2.0000")).runs
    assert [(run.name, run.measurements[0].value) for run in twice] == [
        ("sample", 2.5e-6),
        ("sample (2)", 2e-6),
    ]
    assert twice[0].id == load(CRITERION).runs[0].id


def test_two_bench_programs_that_share_a_name_are_one_run():
    log = "".join(
        f"Running benches/{name}.rs (target/release/deps/{name}-5f9297f39bb41d97)\n"
        f"new time: [1 s {time} s 9 s]\n"
        for name, time in (("maps", 2), ("sets", 3))
    )
    assert [[m.value for m in run.measurements] for run in load(log).runs] == [[2, 3]]


def test_a_log_of_two_tools_loses_neither():
    assert [run.format for run in load(LIBTEST + CRITERION).runs] == ["Criterion.rs", "libtest"]


def test_cargo_criterion_messages():
    (result,) = measurements(SAMPLES["cargo-criterion"])
    assert (result.samples, result.sampling) == ([2.4e-6, 2.6e-6], "process")
    assert result.change == Change(-0.1, -0.2, 0.0, verdict="improved")
    assert result.throughput[0].value == pytest.approx(4e8)


def test_libtest_spread_is_only_a_detail():
    sort, parse = measurements(LIBTEST)
    assert (sort.deviation, sort.interval, sort.details) == (None, None, {"+/-": "56 ns/iter"})
    assert (sort.throughput, parse.value) == ([Throughput(4e8, "B/s")], 1.23456e-6)


def test_libtest_lines_with_criterions_custom_units():
    log = "test a ... bench: 15 cycles/iter (+/- 1)\ntest b ... bench: 1911 MS/s (+/- 420)\n"
    found = [(m.value, m.unit, m.better) for m in measurements(log)]
    assert found == [(15, "cycles/iter", "lower"), (1911, "MS/s", "higher")]


def test_libtest_result_split_by_a_warning():
    log = "test a b ... \nWarning: Unable to complete 100 samples\nbench: 1500 ns/iter (+/- 1)\n"
    assert values(log) == [("sample", {"a b": 1.5e-6})]


def test_go_repeats_are_samples_and_the_value_is_their_median():
    (run,) = load(GO).runs
    sort, memory, _ = run.measurements
    assert run.system == {"OS": "linux", "Processor": "Some Processor"}
    assert (sort.name, sort.family, sort.parameters) == (
        "BenchmarkSort/1000-8",
        "BenchmarkSort",
        {"input": "1000"},
    )
    assert (sort.samples, sort.sampling, sort.invocations) == ([2.4e-6, 2.5e-6, 9e-6], "process", (2, 1))
    assert sort.throughput == [Throughput(4e8, "B/s")]
    assert (memory.name, memory.metric, memory.value, memory.better) == (sort.name, "B/op", 16, "lower")
    assert measurements(SAMPLES["go-json"]) == run.measurements


def go_keys(*names):
    return [(m.family, m.parameters) for m in measurements("".join(f"{name} 1 1 ns/op\n" for name in names))]


def test_go_processor_suffix_counts_only_where_it_tells_results_apart():
    assert (
        go_keys("BenchmarkA-8") == go_keys("BenchmarkA-64") == go_keys("BenchmarkA") == [("BenchmarkA", {})]
    )
    assert go_keys("BenchmarkA", "BenchmarkA-4") == [("BenchmarkA", {"-N": "1"}), ("BenchmarkA", {"-N": "4"})]
    assert go_keys("BenchmarkA", "BenchmarkSHA-256") == go_keys("BenchmarkA-8", "BenchmarkSHA-256-8")


def test_go_failure_without_a_suffix_leaves_the_others_keys_alone():
    found = measurements("BenchmarkA-8 1 2 ns/op\n--- FAIL: BenchmarkB\n")
    assert [(m.family, m.status) for m in found] == [("BenchmarkA", "ok"), ("BenchmarkB", "failed")]


def test_a_go_benchmark_that_panics_has_failed():
    found = measurements("BenchmarkA-8 1 2 ns/op\nBenchmarkB-8 \tpanic: oops\n\ngoroutine 7 [running]:\n")
    assert [(m.name, m.status) for m in found] == [("BenchmarkA-8", "ok"), ("BenchmarkB-8", "failed")]


def test_go_packages_and_settings_are_never_averaged():
    line = "BenchmarkA-8 1 {} ns/op\n"
    packages = "pkg: x\n" + line.format(1) + "pkg: y\n" + line.format(2)
    assert values(packages) == [("sample", {"x.BenchmarkA-8": 1e-9, "y.BenchmarkA-8": 2e-9})]
    commits = (
        "commit: abc\n" + line.format(1) + "seed: 5\n" + line.format(3) + "commit: def\n" + line.format(4)
    )
    assert values(commits) == [("abc", {"BenchmarkA-8": 2e-9}), ("def", {"BenchmarkA-8": 4e-9})]


def test_go_custom_units_split_lines_and_failures():
    log = "Unit hits better=higher\nBenchmarkA-8 \tstarting up\n 10\t 5 hits\t 7 rows/op\n"
    log += "BenchmarkB-8 1 2 ns/op\nBenchmarkC-8 \t--- FAIL: BenchmarkC-8\n"
    assert [(m.metric, m.value, m.unit, m.better, m.status) for m in measurements(log)] == [
        (None, 5, "hits", "higher", "ok"),
        ("rows/op", 7, "rows/op", "lower", "ok"),
        (None, 2e-9, "s", "lower", "ok"),
        (None, None, "s", "lower", "failed"),
    ]


def test_google_console_counters_labels_and_errors():
    sort, cpu, misses, labelled, _, failed = measurements(GOOGLE_CONSOLE)
    assert sort.throughput == [Throughput(4e8, "elem/s")]
    assert (cpu.metric, cpu.value, misses.metric, misses.value, misses.better) == (
        "CPU time",
        2.4e-6,
        "misses",
        1500,
        None,
    )
    assert (labelled.name, labelled.details) == ("map<int, int>", {"Label": "warm cache"})
    assert (failed.status, failed.value, failed.message) == ("failed", None, "no device")
    assert [run.name for run in load(GOOGLE_CONSOLE * 2).runs] == ["sample", "sample (2)"]


def test_google_console_with_tabular_counters_or_the_unit_in_its_header():
    tabular = "Benchmark Time CPU Iterations a b\nx 1 ms 1 ms 5 2k 3\n"
    tabular += "Benchmark Time CPU Iterations c\ny 2 ms 2 ms 5 4m\n"
    (run,) = load(tabular).runs
    assert {m.metric: m.value for m in run.measurements if not m.better} == {"a": 2000, "b": 3, "c": 0.004}
    assert values("Benchmark Time(ns) CPU(ns) Iterations\nx/8   25   24  1000\n") == [
        ("sample", {"x/8": 25e-9})
    ]


def test_jmh_table():
    sort, rate, hashed = measurements(JMH_TEXT.replace("2.500", "2,500"))
    assert (sort.family, sort.parameters, sort.value, sort.count) == (
        "Sorts.sort",
        {"size": "1000"},
        2.5e-6,
        5,
    )
    assert (sort.interval.low, sort.interval.level) == (pytest.approx(2.4e-6), 0.999)
    assert (rate.name, rate.metric, rate.better) == (sort.name, "gc.alloc.rate", None)
    assert (hashed.name, hashed.value, hashed.unit, hashed.better) == ("Sorts.hash", 120, "ops/ms", "higher")


def test_jmh_log_gives_the_names_of_its_json():
    logged = measurements("# Benchmark: org.example.Sorts.sort\n" + JMH_TEXT)[0]
    assert logged.name == measurements(SAMPLES["jmh"])[0].name == "org.example.Sorts.sort/size=1000"


def test_jmh_score_that_was_rounded_away_is_not_a_number():
    loaded = load(JMH_TEXT.replace("120.000", "≈ 10⁻⁶"))
    assert len(loaded.runs[0].measurements) == 2
    assert "line 4: skipped 'Sorts.hash': the score is rounded away" in loaded.warnings[0]


@pytest.mark.parametrize("shape", [str, lambda text: " ".join(text.split())], ids=["lines", "collapsed"])
class TestPhoronixText:
    def test_headings_and_systems(self, shape):
        fast, slow = load(shape(PTS_TEXT)).runs
        web = fast.measurements[1]
        assert (web.family, web.parameters, web.version) == (
            "Web Server - Static Pages",
            {"Connections": "20"},
            "2.4",
        )
        assert (web.unit, web.better, web.value) == ("Requests Per Second", "higher", 900.5)
        assert (fast.name, fast.system["Disk"]) == ("Zürich 1", "1TB A, 2TB B")
        assert (slow.name, slow.system["File-System"], len(slow.measurements)) == ("slow", "ext4", 1)

    def test_a_test_without_a_direction(self, shape):
        text = PTS_TEXT + "\n\nFan 1.0\nMode: Idle\nRPM\nslow . 700 |===\n"
        fan = load(shape(text)).runs[1].measurements[1]
        assert (fan.name, fan.unit, fan.better, fan.value) == ("Fan - Mode: Idle", "RPM", None, 700)

    def test_a_damaged_row_is_reported_and_the_rest_loads(self, shape):
        loaded = load(shape(PTS_TEXT.replace("0.0000025", "0.0x")))
        assert [len(run.measurements) for run in loaded.runs] == [1, 1]
        assert "'0.0x' is not a number" in loaded.warnings[0]

    @pytest.mark.parametrize(
        ("heading", "name", "version", "unit"),
        [
            ("7-Zip Compression 9.20.1\nTest: A\nMIPS", "7-Zip Compression - Test: A", "9.20.1", "MIPS"),
            ("Quake 4 1.4.2\nMap: 3\nFrames Per Second", "Quake 4 - Map: 3", "1.4.2", "Frames Per Second"),
            ("Dota 2\nRenderer: GL\nFPS", "Dota 2 - Renderer: GL", "", "FPS"),
            ("DeepRec\nModel: DLRM\nGstep / sec", "DeepRec - Model: DLRM", "", "Gstep / sec"),
            ("RAM 3.5\nType: Average\nMB/s", "RAM - Type: Average", "3.5", "MB/s"),
            ("Pjdfstest\n\nSeconds", "Pjdfstest", "", "Seconds"),
            (
                "Sb 1.0\nT: 2\nusec, 99.9th Latency Percentile",
                "Sb - T: 2",
                "1.0",
                "usec, 99.9th Latency Percentile",
            ),
        ],
    )
    def test_splitting_a_heading(self, shape, heading, name, version, unit):
        last = measurements(shape(f"{PTS_TEXT}\n\n{heading} > Higher Is Better\nslow . 7 |=\n"))[-1]
        assert (last.name, last.version, last.unit) == (name, version, unit)


@pytest.mark.parametrize(
    "name", ["criterion", "libtest", "google-console", "jmh-text", "pts-text", "pts-collapsed"]
)
def test_a_growing_log_never_shows_a_figure_that_the_whole_lacks(name):
    data = SAMPLES[name]
    whole = {(m.name, m.value, m.unit) for m in measurements(data) if not m.metric}
    seen = set()
    for size in range(len(data) + 1):
        with suppress(ReadError):
            seen |= {(m.name, m.value, m.unit) for m in measurements(data[:size]) if not m.metric}
    assert seen == whole


def test_go_line_cut_off_in_its_unit():
    loaded = load("BenchmarkA-8 1 2 ns/op\nBenchmarkB-8 1 3 ns/o")
    assert [m.name for m in loaded.runs[0].measurements] == ["BenchmarkA-8"]
    assert "line 2" in loaded.warnings[0]
