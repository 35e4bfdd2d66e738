"""Tables as they are laid out for people to read: titles, sections, merged cells, totals and units."""

import pytest

from sidebench.formats import limits
from sidebench.formats.tables import reader
from sidebench.results.errors import ReadError
from tests.formats.samples import load, measurements, values

OLD_AND_NEW = [("old", {"a": 1, "b": 3}), ("new", {"a": 2, "b": 4})]
TABLE = "test,old,new\na,1,2\nb,3,4\n"


def figures(text):
    """With the direction only where the table states it."""
    return [
        (m.name, m.metric, m.value, m.unit, None if m.better_assumed else m.better)
        for m in measurements(text)
    ]


@pytest.mark.parametrize(
    "rows",
    [
        "Total,4,6\n",
        "Geometric mean,1.7,2.8\nAverage (ms),2,3\nGrand Total:,4,6\n",
        "Sum,4,6\nMean,2,3\nMin,1,2\nMax,3,4\n",
    ],
)
def test_rows_that_sum_up_are_left_out_with_a_warning(rows):
    assert values(TABLE + rows) == OLD_AND_NEW
    assert len(load(TABLE + rows).warnings) == rows.count("\n")


def test_a_benchmark_may_be_called_sum():
    assert values(TABLE + "sum,9,7\n")[0] == ("old", {"a": 1, "b": 3, "sum": 9})


def test_every_run_of_a_long_table_loses_its_total():
    table = "test,run,value\na,old,1\nb,old,3\ntotal,old,4\na,new,2\nb,new,4\ntotal,new,6\n"
    assert values(table) == OLD_AND_NEW


def test_each_section_of_each_run_loses_its_total():
    rows = "a,old,1\na,new,2\ntotal,old,1\ntotal,new,2\nb,old,3\nb,new,4\ntotal,old,3\ntotal,new,4\n"
    assert values("test,run,value\n" + rows) == OLD_AND_NEW


@pytest.mark.parametrize(
    "export",
    [
        "command,mean,stddev,median,user,system,min,max\nsleep 1,1,1,1,1,1,1,1\n",
        ' ,,a,b,c,d,e,f\n"Sort - Size: 1 (sec)",LIB,1,1,1,1,1,1\n',
        'title,\n\n"Sort 1.0 - Size: 1",\nLower Results Are Better\n\n"a",1,1\n',
    ],
)
def test_a_total_added_to_a_tools_export(export):
    loaded = load(export + "Total,1,1,1,1,1,1,1\n")
    assert "skipped 'Total': it sums up" in loaded.runs[0].left_out.pop()
    assert loaded.runs == load(export).runs


def test_phoronix_columns_in_another_order():
    export = ' ,a,,b\nProcessor,Fast,,Slow\nOS,Linux,,BSD\n\n ,a,,b\n"Sort - Size: 1 (sec)",1.5,LIB,2.5\n'
    found = [
        (run.name, run.system["Processor"], m.value, m.unit, m.better)
        for run in load(export).runs
        for m in run.measurements
    ]
    assert found == [("a", "Fast", 1.5, "sec", "lower"), ("b", "Slow", 2.5, "sec", "lower")]


@pytest.mark.parametrize(
    "text",
    [
        "test,old,new\na,1,2\n\ntest,new,old\nb,4,3\n",
        "test,old,new\na,1,2\ntest,new,old\nb,4,3\n",
        "CPU,old,new\na,1,2\n\nDisk,new,old\nb,4,3\n",
        "test,old,new\nCPU,,\na,1,2\nDisk,,\nb,3,4\n",
        "## CPU\n|test|old|new|\n|-|-|-|\n|`a`|**1**|2|\n\n## Disk\n|test|old|new|\n|-|-|-|\n|b|3|**4**|\n",
    ],
)
def test_each_part_of_a_sheet_is_read_by_its_own_header(text):
    assert (values(text), load(text).warnings) == (OLD_AND_NEW, [])


@pytest.mark.parametrize(
    "text",
    [
        "test,old\nCold,\na,1\nWarm,\na,30\n",
        "Cold\ntest,old\na,1\n\nWarm\ntest,old\na,30\n",
    ],
)
def test_one_name_in_two_sections_is_not_averaged(text):
    assert values(text) == [("old", {"a/section=Cold": 1, "a/section=Warm": 30})]


def test_stacked_tables_keep_their_own_units():
    assert figures("test,time (ms)\na,1\n\ntest,memory (MB)\na,300\n") == [
        ("a/section=time", None, 1, "ms", None),
        ("a/section=memory", None, 300, "MB", None),
    ]


def test_merged_cells():
    assert values("test,size,old\nsort,10,1\n,100,3\n") == [("old", {"sort/size=10": 1, "sort/size=100": 3})]
    assert values(",gcc,,clang,\ntest,O2,O3,O2,O3\na,1,2,3,4\n") == [
        ("gcc O2", {"a": 1}),
        ("gcc O3", {"a": 2}),
        ("clang O2", {"a": 3}),
        ("clang O3", {"a": 4}),
    ]


@pytest.mark.parametrize(
    ("text", "unit", "better"),
    [
        ("Time in ms (lower is better),\ntest,old\na,2\n", "ms", "lower"),
        ("# unit: MB/s\ntest,old\na,2\n", "MB/s", None),
        ("Servers in US regions\ntest,old\na,2\n", "", None),
        ("Time: lower is better. Rate: higher is better\ntest,old\na,2\n", "", None),
        ("Time in ms\ntest,old (s) ↓\na,2\n", "s", "lower"),
        ("test,old\nstartup (ms) (lower is better),2\n", "ms", "lower"),
        ("test,,old\na,HIB,2\n", "", "higher"),
        ("test,throughput_mb_s\na,2\n", "mb/s", None),
        ("test,tokens_per_sec\na,2\n", "tokens/sec", None),
        ("test,throughput_s\na,2\n", "", None),
        ("test,runs,ns/op\na,1000,2\n", "ns/op", None),
        ("test,Xbox Series S\na,2\n", "", None),
        ("test,Time (min)\na,2\n", "min", None),
        ("test,latency (min),latency (avg),latency (max)\na,1,2,3\n", "", None),
        ("test,time_min_ms,time_mean_ms,time_max_ms\na,1,2,3\n", "ms", None),
        ("time,test,duration_ms\n1700000000,a,2\n", "ms", None),
        ("test,result,time (s)\na,PASS,2\n", "s", None),
    ],
)
def test_where_a_unit_and_a_direction_are_stated(text, unit, better):
    assert [figure[1:] for figure in figures(text)] == [(None, 2, unit, better)]


@pytest.mark.parametrize("heads", [["model_s", "model_m"], ["server (US)", "server (EU)"]])
def test_a_name_that_ends_like_a_unit(heads):
    runs = load(f"test,{','.join(heads)}\na,1,2\n").runs
    assert [(run.name, run.measurements[0].unit) for run in runs] == [(head, "") for head in heads]


@pytest.mark.parametrize(
    "text",
    [
        "test,sorting (ms),heap (MB)\na,1,2\n",
        "test,time,heap\n,(ms),(MB)\na,1,2\n",
        "test,mean,heap\na,1 ms,2 MB\n",
    ],
)
def test_columns_of_different_things_are_not_runs(text):
    assert figures(text) == [("a", None, 1, "ms", None), ("a", "heap", 2, "MB", None)]


def test_a_row_per_run_and_a_column_per_benchmark():
    assert values("system,a (ms),b (ms)\nold,1,3\nnew,2,4\n") == OLD_AND_NEW


def test_numbered_runs_of_named_versions_are_samples():
    table = "test,version,run,time\na,v1,1,1\na,v1,2,3\na,v2,1,5\n"
    assert values(table) == [("v1", {"a": 2}), ("v2", {"a": 5})]


def test_a_size_for_a_name_is_a_parameter():
    (result,) = measurements("size,quick\n1000,2\n")
    assert (result.family, result.parameters) == ("size", {"size": "1000"})


@pytest.mark.parametrize(("cell", "seconds"), [("1m23.5s", 83.5), ("1:23.5", 83.5), ("1h 2m 3s", 3723)])
def test_durations(cell, seconds):
    assert figures(f"test;old\na;{cell}\nb;0,5\n")[0] == ("a", None, seconds, "s", None)


def test_a_deviation_in_another_unit_is_converted():
    assert measurements("test,mean (ms),stddev (us)\na,15,100\n")[0].deviation == pytest.approx(0.1)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_stray_quotation_mark_spoils_only_its_row(quote):
    text = f'test,old,new\n{quote}a{quote},1,2\n"x,5,6\n{quote}b{quote},3,4\n'
    assert values(text) == OLD_AND_NEW
    assert load(text).warnings == ["sample.txt: line 3: skipped 'x,5,6': it has 1 cells, the header 3"]


def test_a_last_row_that_is_short_may_be_cut_off():
    assert load(TABLE + "c,5").warnings == [
        "sample.txt: line 4: 'c' may be cut off: it has 2 cells, the header 3"
    ]


def test_too_many_values_are_refused_before_the_last_row_is_split(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEASUREMENTS", 1000)
    split_rows, lines = reader.split_rows, []
    monkeypatch.setattr(reader, "split_rows", lambda *args: (lines.append(r) or r for r in split_rows(*args)))
    with pytest.raises(ReadError, match="too many results"):
        load("test,a,b,c,d,e\n" + "x,1,2,3,4,5\n" * 900)
    assert len(lines) < 500


@pytest.mark.parametrize(
    ("head", "steps"),
    [
        ("workers", "1 3"),
        ("buffer", "1KB 4KB"),
        ("bytes", "1024 4096"),
        ("iterations", "100 1000"),
        ("count", "10 20"),
        ("description", "small large"),
    ],
)
@pytest.mark.parametrize("results", ["time", "old"])
def test_rows_with_different_settings_are_not_averaged(head, steps, results):
    first, second = steps.split()
    ((_, found),) = values(f"test,{head},{results}\na,{first},2\na,{second},4\n")
    assert found == {f"a/{head}={first}": 2, f"a/{head}={second}": 4}


def test_a_setting_with_an_unknown_head_shows_by_its_steps():
    assert values("test,fanout,old\na,2,1.5\na,8,2.5\nb,2,3.5\nb,8,4.5\n") == [
        ("old", {"a/fanout=2": 1.5, "a/fanout=8": 2.5, "b/fanout=2": 3.5, "b/fanout=8": 4.5})
    ]


def test_a_mean_of_very_unlike_rows_is_doubted():
    unlike, like = measurements("test,time\na,1\na,100\nb,1\nb,2\n")
    assert (unlike.message, like.message) == (
        "this pools values as far apart as 1.000 and 100.00",
        "",
    )


def test_a_run_can_have_columns_of_different_units():
    runs = load("test,old (ms),new (ms),old (MB),new (MB)\na,1,2,3,4\n").runs
    assert [(run.name, [(m.value, m.unit) for m in run.measurements]) for run in runs] == [
        ("old", [(1, "ms"), (3, "MB")]),
        ("new", [(2, "ms"), (4, "MB")]),
    ]


def test_notes_below_a_table_do_not_cost_its_results():
    text = TABLE + "\ntest,by,me\ndate,today,noon\n"
    assert values(text) == OLD_AND_NEW
    assert "line 5: skipped a further table" in load(text).warnings[0]


def test_blank_lines_between_all_rows_start_no_table():
    assert values("test,old\n\na,1\n\ntest,3\n\nb,5\n") == [("old", {"a": 1, "test": 3, "b": 5})]


def test_a_parameter_keeps_the_unit_in_its_head():
    assert measurements("test,size (KB),time\na,4,2\n")[0].parameters == {"size (KB)": "4"}


def test_metrics_without_a_headline_are_benchmarks():
    found = figures("test,metric,value\na,time,1\na,memory,2\n")
    assert found == [("a/metric=time", None, 1, "", None), ("a/metric=memory", None, 2, "", None)]
