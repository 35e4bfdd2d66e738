"""What the fields of each tool's JSON, XML and CSV mean."""

import math

import pytest

from sidebench.results.model import Interval
from tests.formats.samples import JSON_SAMPLES, PTS_CSV, PTS_XML, SAMPLES, load, measurements, values


def google(*rows):
    return {
        "context": {},
        "benchmarks": [{"name": name, "real_time": time} | rest for name, time, rest in rows],
    }


def test_google_repetitions_each_have_their_own_unit():
    (run,) = load(SAMPLES["google"]).runs
    time, cpu, hits = run.measurements
    assert (time.samples, time.sampling) == (pytest.approx([2.4e-6, 2.6e-6]), "process")
    assert (cpu.metric, cpu.value) == ("CPU time", pytest.approx(2.1e-6))
    assert (hits.metric, hits.value, hits.better) == ("hits", 4, None)
    assert (run.date, run.system) == ("2024-01-02T03:04:05", {"L1 Data cache": "32 KiB"})


def test_google_aggregates_are_told_from_names_that_end_like_them():
    old = google(
        ("a_mean", 5, {"iterations": 3}), ("a_stddev", 1, {}), ("a_max", 9, {}), ("running_mean", 7, {})
    )
    aggregated, plain = measurements(old)
    assert (aggregated.name, aggregated.value, aggregated.deviation, aggregated.samples) == (
        "a",
        5e-9,
        1e-9,
        [],
    )
    assert (plain.name, plain.value) == ("running_mean", 7e-9)


def test_google_zero_times_of_skipped_and_failed_rows_are_not_results():
    report = google(
        ("a", 0, {"skipped": True, "skip_message": "no AVX"}),
        ("b", 0, {"error_occurred": True, "error_message": "boom"}),
        ("c", math.nan, {}),
        ("d", math.inf, {}),
    )
    found = measurements(report)
    assert [(m.status, m.value) for m in found] == [("skipped", None)] + [("failed", None)] * 3
    assert [m.message for m in found[:2]] == ["no AVX", "boom"]


def test_a_damaged_record_is_reported_and_the_rest_loads():
    loaded = load({"results": [{"command": "a", "mean": "fast"}, 7, {"command": "b", "mean": 2}]})
    assert [m.name for m in loaded.runs[0].measurements] == ["b"]
    assert [warning.split(": ")[1] for warning in loaded.warnings] == ["result 1", "result 2"]
    assert "$.mean" in loaded.warnings[0]


def test_warnings_are_capped():
    warnings = load({"results": [{"command": "b", "mean": 2}, *[{"command": 1}] * 80]}).warnings
    assert (len(warnings), warnings[-1]) == (51, "sample.txt: 30 more warnings are not listed")


def test_json_files_joined_end_to_end_are_separate_runs():
    runs = load(SAMPLES["hyperfine"] * 2 + SAMPLES["pyperf"]).runs
    assert [run.format for run in runs] == ["hyperfine", "hyperfine", "pyperf"]
    assert len({run.id for run in runs}) == 3


def test_pytest_benchmark_parameters_hold_no_addresses():
    (run,) = load(SAMPLES["pytest-benchmark"]).runs
    (result,) = run.measurements
    assert (result.family, result.parameters) == (
        "test_sort.py::test_sort",
        {"size": "1000", "method": "quick"},
    )
    assert (result.samples, result.sampling, result.count) == ([2.4e-6, 2.6e-6], "process", 2)
    assert run.system == {"Processor": "Fast", "OS": "Linux", "Commit": "0123456789ab (changed)"}


def test_hyperfine_parameters_are_taken_out_of_the_family():
    results = [
        {"command": command, "mean": 1, "parameters": {"n": n}}
        for n in "12"
        for command in (f"sha1sum -j {n}", "true")
    ]
    assert [(m.name, m.family, m.parameters) for m in measurements({"results": results})] == [
        ("sha1sum -j 1", "sha1sum -j {n}", {"n": "1"}),
        ("true (n = 1)", "true", {"n": "1"}),
        ("sha1sum -j 2", "sha1sum -j {n}", {"n": "2"}),
        ("true (n = 2)", "true", {"n": "2"}),
    ]


def test_hyperfine_flags_a_failing_command():
    result = {"command": "a", "mean": 2, "stddev": None, "times": [1, 2, 3], "exit_codes": [0, 1, None]}
    (timed,) = measurements({"results": [result]})
    assert (timed.value, timed.sampling, timed.message) == (2, "process", "the command failed in 2 of 3 runs")


def test_jmh_forks_are_the_independent_samples():
    time, collections = measurements(SAMPLES["jmh"])
    assert (time.samples, time.sampling) == ([2.25e-6, 2.75e-6], "runs")
    assert (time.interval.low, time.interval.high, time.interval.level) == pytest.approx(
        (2.4e-6, 2.6e-6, 0.999)
    )
    assert (collections.metric, collections.value, collections.samples) == ("gc.count", 8, [])


def test_jmh_modes_and_threads_are_separate_results():
    entry = {"benchmark": "a.B.c", "mode": "thrpt", "primaryMetric": {"score": 4, "scoreUnit": "ops/ms"}}
    sampled = {
        "score": 2.5,
        "scoreUnit": "ms/op",
        "scoreError": "NaN",
        "rawDataHistogram": [[[[1, 1], [3, 3]]]],
    }
    one, eight, latency = measurements(
        [entry, entry | {"threads": 8}, entry | {"mode": "sample", "primaryMetric": sampled}]
    )
    assert (one.unit, one.better, eight.parameters) == ("ops/ms", "higher", {"threads": "8"})
    assert (latency.value, latency.better, latency.interval) == (0.0025, "lower", None)
    assert (latency.samples, latency.sampling) == ([0.0025], "process")


def test_pyperf_samples_are_the_means_of_its_processes():
    (result,) = measurements(SAMPLES["pyperf"])
    assert (result.name, result.samples, result.sampling) == (
        "sort",
        pytest.approx([2.25e-6, 2.75e-6]),
        "runs",
    )
    (single,) = measurements(
        {"benchmarks": [{"runs": [{"samples": [1, 3]}], "metadata": {"unit": "integer"}}]}
    )
    assert (single.value, single.samples, single.sampling, single.better) == (2, [1, 3], "process", None)


def test_critcmp_uses_the_slope():
    (run,) = load(SAMPLES["critcmp"]).runs
    assert (run.name, run.measurements[0].interval) == ("before", Interval(2.4e-6, 2.6e-6))


def test_phoronix_xml_trials_and_extremes():
    (result,) = measurements(PTS_XML)
    assert (result.name, result.version) == ("Sort - Size: 1000", "1.2")
    assert (result.samples, result.sampling, result.extremes) == ([2.4e-6, 2.6e-6], "runs", (1e-6, 4e-6))


def phoronix(*results):
    return JSON_SAMPLES["pts"] | {"systems": [{}, {}], "results": dict(enumerate(results))}


def test_phoronix_systems_named_by_number_and_empty_entries():
    export = phoronix({"title": "A", "scale": "ms", "results": [{"value": 3}, []]})
    assert values(export) == [("0", {"A": 3}), ("1", {"A": None})]


def test_phoronix_results_that_differ_only_in_arguments_stay_apart():
    export = phoronix(
        *({"title": "A", "scale": "ms", "arguments": f"-j{n}", "results": [{"value": n}]} for n in (1, 2))
    )
    assert [(m.parameters, m.value) for m in measurements(export)] == [
        ({"Arguments": "-j1"}, 1),
        ({"Arguments": "-j2"}, 2),
    ]


@pytest.mark.parametrize(
    ("display", "value", "status"),
    [
        ("PASS_FAIL", "FAIL", "fail"),
        ("MULTI_PASS_FAIL", "PASS,PASS", "pass"),
        ("MULTI_PASS_FAIL", "PASS,FAIL", "fail"),
        ("LINE_GRAPH", "1,200", "series"),
        ("IMAGE_COMPARISON", "aGk=", "skipped"),
    ],
)
def test_phoronix_results_that_are_not_numbers(display, value, status):
    result = {"title": "A", "proportion": "HIB", "display_format": display, "results": [{"value": value}]}
    (found,) = measurements(phoronix(result))
    assert (found.status, found.value, found.better) == (status, None, None)


def test_phoronix_csv_row_that_lost_a_cell_is_not_shifted():
    loaded = load(PTS_CSV.replace("0.0000025,", ""))
    assert [len(run.measurements) for run in loaded.runs] == [1, 0]
    assert "line 8" in loaded.warnings[0]


def test_phoronix_csv_label_with_brackets_quotes_and_commas():
    last = measurements(PTS_CSV + '"Say (x) - Text: "a", b (ms (wall))",LIB,1,2\n')[-1]
    assert (last.family, last.unit, last.value) == ("Say (x)", "ms (wall)", 2)


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        (
            "command,mean,stddev,median,user,system,min,max,parameter_n\n"
            "sort 9,0.5,0.1,0.4,0.2,0.1,0.3,0.9,9\n",
            "hyperfine",
        ),
        (
            "name,param:n,min,max,mean,stddev,median,iqr,outliers,ops,rounds,iterations\n"
            "t.py::sort[9],9,0.3,0.9,0.5,0.1,0.4,0.1,1;2,2.0,5,1\n",
            "pytest-benchmark",
        ),
        (
            "Run on (2 X 1 MHz CPU s)\nname,iterations,real_time,cpu_time,time_unit,bytes_per_second,label\n"
            '"sort/9",100,500,400,ms,,\n',
            "Google Benchmark",
        ),
        (
            '"Benchmark","Mode","Threads","Samples","Score","Score Error (99.9%)","Unit","Param: n"\n'
            '"a.B.sort","avgt",1,5,"500,000000","1,500000","ms/op",9\n',
            "JMH",
        ),
    ],
    ids=lambda value: value[:9],
)
def test_a_tools_csv_is_one_run_and_not_a_run_per_statistic(text, tool):
    (run,) = load(text).runs
    result = run.measurements[0]
    assert (run.format, result.value, result.unit, result.better) == (tool, 0.5, "s", "lower")
    assert list(result.parameters.values()) == ["9"]


@pytest.mark.parametrize(
    "row", ['"a.B.c","avgt",1,5,"1,500","0,250","ms/op"', '"a.B.c";"avgt";1;5;1,500;0,250;"ms/op"']
)
def test_jmh_csv_in_a_locale_with_decimal_commas(row):
    heads = ["Benchmark", "Mode", "Threads", "Samples", "Score", "Score Error (99,9%)", "Unit"]
    (result,) = measurements(row[7].join(f'"{head}"' for head in heads) + f"\r\n{row}\r\n")
    assert (result.name, result.value, result.better) == ("a.B.c", 0.0015, "lower")
    assert result.interval.high == pytest.approx(0.00175)


def test_jmh_percentiles_of_old_and_new_versions_match_and_a_parameter_may_be_empty():
    header = "Benchmark  (kind)  Mode  Cnt  Score  Error  Units\n"
    rows = "B.c:c·p0.50  x  sample  1.500  ms/op\nB.c:p0.50  sample  2.500  ms/op\n"
    assert [(m.name, m.metric) for m in measurements(header + rows)] == [
        ("B.c/kind=x/mode=sample", "p0.50"),
        ("B.c/mode=sample", "p0.50"),
    ]


def test_a_cargo_criterion_change_that_is_not_finite_keeps_the_result():
    typical = {"estimate": 10.0, "lower_bound": 9.0, "upper_bound": 11.0, "unit": "ns"}
    change = {"mean": dict.fromkeys(typical), "change": "NoChange"}
    (result,) = measurements(
        {"reason": "benchmark-complete", "id": "a", "typical": typical, "change": change}
    )
    assert (result.value, result.change.estimate) == (1e-8, None)
