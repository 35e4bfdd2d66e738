"""Plain tables, and the cells and numbers of any delimited file."""

import pytest

from sidebench.formats.delimited import SPACES, find_decimal_mark, find_delimiter, parse_number, split_rows
from sidebench.results.errors import ReadError
from tests.formats.samples import LONG_TABLE, WIDE_TABLE, load, measurements, values


def test_a_wide_table_has_a_run_per_column_and_an_assumed_direction():
    assert values(WIDE_TABLE) == [
        ("Zürich", {"sort/1000": 2.5e-6, "hash": 0.5}),
        ("slow", {"sort/1000": 1234.5}),
    ]
    assert {(m.unit, m.better, m.better_assumed) for m in measurements(WIDE_TABLE)} == {
        ("s", "lower", True),
        ("ms", "lower", True),
    }


@pytest.mark.parametrize(
    "text",
    [
        "Benchmark,Run,Value,Unit,Direction\nsort,a,2.5,ms,LOWER\n",
        "Timings, first try\nAuthor,me\nTaken,2024\n\n"
        "unit,value,run,test name,higher_is_better\nms,2.5,a,sort,no\n",
        "benchmark,a,unit,better\nsort,2.5,ｍｓ.,lower\n",
        "name,machine,time_ms,better\n# warm cache\nsort,a,2.5,less\n",
        'benchmark,"a (ms, lower is better)"\nsort,2.5\n',
        "benchmark,a,better\n,ms,\nsort,2.5,lower\n",
        ",a,better,notes,speedup\nsort,2.5 ms,lower,fine,1.2\n",
        ",benchmark,a [ms],better\n0,sort,2.5,lower\n",
        "| Test | a | better |\n|:--|--:|--|\n| sort | 2.5 ± 0.1 ms | lower |\n",
        "benchmark,a（ms）,better\nsort,２．５,lower\n",
    ],
)
def test_ways_to_write_one_result(text):
    (run,) = load(text).runs
    assert (run.name, [(m.name, m.value, m.unit, m.better) for m in run.measurements]) == (
        "a",
        [("sort", 2.5, "ms", "lower")],
    )


def test_repeated_rows_are_samples():
    (result,) = measurements(
        "benchmark,trial,seconds\nsort,1,1\nsort,2,2\nbenchmark,trial,seconds\nsort,3,6\n"
    )
    assert (result.value, result.samples, result.unit) == (3, [1, 2, 6], "s")


def test_rows_that_differ_in_an_unknown_column_are_not_averaged():
    table = "benchmark,codec,size,value\npack,zstd,10,1\npack,lz4,10,2\npack,lz4,10,4\n"
    assert [(m.name, m.family, m.parameters, m.value) for m in measurements(table)] == [
        ("pack/size=10/codec=zstd", "pack", {"size": "10", "codec": "zstd"}, 1),
        ("pack/size=10/codec=lz4", "pack", {"size": "10", "codec": "lz4"}, 3),
    ]


def test_text_that_starts_with_a_digit_is_a_parameter_and_not_a_run():
    assert values("benchmark,model,a\nchat,7b,1\nchat,13b,3\n") == [
        ("a", {"chat/model=7b": 1, "chat/model=13b": 3})
    ]


def test_samples_in_different_units_are_converted():
    (result,) = measurements("benchmark,value,unit\nsort,1,ms\nsort,3000,us\n")
    assert (result.value, result.unit) == (pytest.approx(2), "ms")


def test_a_failed_rows_number_is_not_a_result():
    table = "benchmark,time,status\na,0,FAILED\nb,,skipped\nc,1,ok\nd,2,pass\ne,NaN,ok\n"
    found = [(m.value, m.status) for m in measurements(table)]
    assert found == [(None, "failed"), (None, "skipped"), (1, "ok"), (2, "ok"), (None, "failed")]


def test_a_table_of_go_names_is_not_a_go_log():
    assert values("name\ta\tb\nBenchmarkA\t100\t2.5 ms\n") == [
        ("a", {"BenchmarkA": 100}),
        ("b", {"BenchmarkA": 2.5}),
    ]


def test_metrics_parameters_and_statuses():
    table = (
        "benchmark,parameters,metric,value\npack,level=3; dict=no,,failed\npack,level=3; dict=no,memory,7\n"
    )
    headline, memory = measurements(table)
    assert (headline.status, headline.value, headline.parameters) == (
        "failed",
        None,
        {"level": "3", "dict": "no"},
    )
    assert (memory.name, memory.metric, memory.value) == (headline.name, "memory", 7)


def test_statistics_are_not_runs():
    (result,) = measurements("name,min,mean,median,max,stddev,samples\nsort,1,3,2,9,0.5,10\n")
    assert (result.value, result.deviation, result.count, result.details["median"]) == (3, 0.5, 10, "2")


def test_a_column_of_figures_that_is_left_out_is_mentioned():
    assert "'memory' is shown as a detail" in load("name,time,memory\nsort,1,3\n").warnings[0]


def test_a_further_column_with_a_unit_is_a_side_figure():
    time, memory = measurements("name,time (ms),memory (MB),better\nsort,1,30,lower\nsort,3,50,lower\n")
    assert (time.metric, time.samples, time.unit, time.better) == (None, [1, 3], "ms", "lower")
    assert (memory.metric, memory.value, memory.unit, memory.better) == ("memory", 40, "MB", None)


def test_spreads_in_a_wide_table_are_not_runs():
    loaded = load("algorithm,cirrus,cirrus stddev,new\nsort,1,0.1,2\nquery,3,0.2,4\n")
    assert [(run.name, len(run.measurements)) for run in loaded.runs] == [("cirrus", 2), ("new", 2)]
    assert [m.deviation for run in loaded.runs for m in run.measurements] == [0.1, 0.2, None, None]


def test_runs_named_by_number_and_benchmarks_named_by_size():
    assert values("size,2023,2024\n10,1,2\n20,3,4\n") == [
        ("2023", {"10": 1, "20": 3}),
        ("2024", {"10": 2, "20": 4}),
    ]


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("hash,old,1,5,ms,lower", "line 4: skipped 'hash': it has 6 cells, the header 5"),
        ("hash,slow,,ms,lower", "line 4: 'hash' has no value"),
        (",old,1,ms,lower", "line 4: skipped a row that names no benchmark"),
        ("Total,,1234.5,,", "line 4: skipped 'Total': it sums up the other rows"),
        ("hash,old,12", "line 4: skipped 'hash': it has 3 cells, the header 5"),
    ],
)
def test_a_damaged_row_is_reported_and_the_rest_loads(row, warning):
    loaded = load(LONG_TABLE + row)
    assert loaded.warnings == loaded.runs[0].left_out == [f"sample.txt: {warning}"]
    loaded.runs[0].left_out = []
    assert loaded.runs == load(LONG_TABLE).runs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("benchmark;a\nsort;1.234\n", "line 2: '1.234' could have a decimal or a thousands separator"),
        ('benchmark,a\nsort,"1,234"\n', "line 2: '1,234' could have"),
        ("name,mean,sd,mean,sd\nsort,1,2,3,4\n", "several columns are headed 'mean'"),
        ("benchmark,run,value\nsort,a,1,5\nhash,a,2,5\n", "line 2: skipped 'sort': it has 4 cells"),
        ("Hello, world\nI have 3 cats, 2 dogs\nand, 4\n", "format is unknown"),
        ("sort,1,2\nhash,3,4\n", "no header"),
        ("sort,old,1\nsort,new,2\nhash,old,3\n", "no header"),
        ("benchmark,run,value\n", "a header and no results"),
        ("benchmark,run,remark\nsort,a,quick\n", "no column of results; settle it with --as COLUMN=value"),
        (
            "group,function,value,sample_measured_value,unit,iteration_count\na,b,1,9,ns,3\n",
            "target/criterion",
        ),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(text, cause):
    with pytest.raises(ReadError, match=cause):
        load(text)


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["1.234", "5"], ",", [1.234, 5]),
        (["1,234", "5"], ";", [1.234, 5]),
        (["1.234", "0,5"], ";", [1234, 0.5]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1,234", "1,234,567"], "\t", [1234, 1234567]),
        (["1,234", "5678"], "\t", [1.234, 5678]),
        (["1.234,5", "1 234,5", "1'234", "−1,5e3"], ";", [1234.5, 1234.5, 1234, -1500]),
        (["1,2,3", "1_0", "", ".", "twelve"], "\t", [None] * 5),
    ],
)
def test_numbers(cells, delimiter, numbers):
    mark = find_decimal_mark(cells, delimiter)
    assert [parse_number(cell, mark) for cell in cells] == numbers


def test_rows_keep_their_line_numbers_across_quoted_line_breaks():
    text = 'x;y\n\n"a\nb";1,5\nc;2\n'
    assert list(split_rows(text, find_delimiter(text))) == [
        (1, ["x", "y"]),
        (3, ["a\nb", "1,5"]),
        (5, ["c", "2"]),
    ]
    assert find_delimiter("0.1  2\n0.2  3\n") == SPACES


def test_our_own_export_is_taken_literally():
    header = "benchmark,metric,unit,better,'value,gcc (ms),ratio: gcc (ms),family,parameter: Size\n"
    first, second = load(header + "'=total,,s,lower,1.234,failed,0.5,'=t,'-1\ntotal,,,,2.0,,,total,\n").runs
    assert (first.name, second.name, second.measurements[0].status) == ("value", "gcc (ms)", "failed")
    assert [(m.name, m.family, m.parameters, m.value, m.unit, m.better) for m in first.measurements] == [
        ("=total", "=t", {"Size": "-1"}, 1.234, "s", "lower"),
        ("total", "total", {}, 2, "", None),
    ]
