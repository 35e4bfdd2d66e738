"""The guess at a table's layout, kind by kind, and the choices that overrule it."""

import pytest

from sidebench.formats.load import load_bytes
from sidebench.formats.tables.layout import Choices, UnclearTable, choices_for_all
from tests.formats.samples import load, measurements, values

OLD_AND_NEW = [("old", {"a": 10, "b": 30}), ("new", {"a": 20, "b": 45})]
TABLE = "test,old (s),new (s)\na,10,20\nb,30,45\n"
GPUS = """\
gpu,model,batch,tokens_per_s,latency_p99_ms,power_w,price_usd
A,llama,1,58,21,310,1800
A,llama,8,410,26,380,1800
B,llama,1,46,27,330,800
B,llama,8,300,35,340,800
"""


def chosen(text, roles=None, decimal=None):
    return load_bytes(text.encode(), "sample.txt", choices_for_all(roles, decimal))


def figures(loaded):
    return [(run.name, {m.name: m.value for m in run.measurements}) for run in loaded.runs]


@pytest.mark.parametrize(
    "text",
    [
        "test,run,value\nc,gcc,\nc,clang,5\na,gcc,1\na,clang,2\n",
        "test,run,value\na,gcc,\na,clang,2\na,gcc,1\n",
        "test,run,value\na,gcc,n/a\na,clang,2\n",
        "test,gcc,clang\nc,,5\na,1,2\n",
        "test,gcc (s),clang (s)\na,,2\n",
    ],
)
def test_an_empty_first_cell_does_not_turn_the_runs_round(text):
    assert [run.name for run in load(text).runs] == ["gcc", "clang"]


@pytest.mark.parametrize(("first", "second"), [("old", "new"), ("Before", "After"), ("base", "head")])
def test_the_earlier_of_a_known_pair_comes_first(first, second):
    for text in (f"test,{second},{first}\na,1,2\n", f"test,run,value\na,{second},1\na,{first},2\n"):
        assert values(text) == [(first, {"a": 2}), (second, {"a": 1})]


@pytest.mark.parametrize(
    ("cell", "value", "status"),
    [
        ("crash", None, "failed"),
        ("TBD", None, "skipped"),
        ("not run", None, "skipped"),
        ("<1", None, "skipped"),
        ("#DIV/0!", None, "skipped"),
        ("fell over", None, "skipped"),
        ("~3", 3, "ok"),
    ],
)
@pytest.mark.parametrize("table", ["t,gcc,icc\na,4,@\nb,5,@\nx,5,70\n", "t,icc,gcc\na,@,4\nb,@,5\nx,70,5\n"])
def test_a_column_with_few_figures_is_still_a_run(table, cell, value, status):
    (run,) = (run for run in load(table.replace("@", cell)).runs if run.name == "icc")
    assert [(m.value, m.status) for m in run.measurements] == [(value, status), (value, status), (70, "ok")]


def test_a_column_without_any_figure_is_reported_as_left_out():
    assert "'icc' is shown as a detail" in load("test,gcc,clang,icc\na,1,2,\n").omissions[0]


def test_one_failed_sample_marks_the_mean_of_the_others():
    (result,) = measurements("test,value\na,crash\na,2\na,4\n")
    assert (result.value, result.had_errors) == (3, True)


@pytest.mark.parametrize(
    "rows",
    [
        "RAM,16,32\n",
        ",,\nRAM,16,32\nCores,8,16\n",
        ",,\nSpecs,,\nMemory (GB),16,32\nFans,1,3\n",
        "CPU,i5,i7\nVRAM (GB),8,24\n",
        "Avg. time,20,32.5\nStd dev,14.1,17.7\n",
        "Median,20,32.5\nBest,10,20\n",
        "All,40,65\n",
        "Σ,40,65\n",
    ],
)
def test_a_footer_is_left_out_with_a_warning(rows):
    assert values(TABLE + rows) == OLD_AND_NEW
    assert len(load(TABLE + rows).omissions) == sum(not row.endswith(",") for row in rows.splitlines())


@pytest.mark.parametrize("name", ["average", "mean", "max", "power", "memory"])
def test_a_benchmark_with_a_footers_name_stays(name):
    loaded = load(f"{TABLE}{name},12.5,70.5\n")
    assert (figures(loaded)[1][1][name], loaded.warnings) == (70.5, [])


@pytest.mark.parametrize("model", ["llama", ""])
def test_a_total_under_the_runs_is_no_run(model):
    loaded = load(GPUS + f"Total,{model},18,814,109,1360,5200\n")
    assert ([run.name for run in loaded.runs], len(loaded.omissions)) == (["A", "B"], 1)


def test_a_benchmark_called_mean_stays_under_a_merged_run():
    text = "system,test,time\nA,sort,1\n,mean,7\nB,sort,2\n,mean,9\n"
    assert values(text) == [("A", {"sort": 1, "mean": 7}), ("B", {"sort": 2, "mean": 9})]


@pytest.mark.parametrize(("head", "cells"), [("Total", (30, 75)), ("Best", (10, 30)), ("Geomean", (14, 37))])
def test_a_column_that_sums_up_the_runs_is_no_run(head, cells):
    assert values(f"test,old,new,{head}\na,10,20,{cells[0]}\nb,30,45,{cells[1]}\n") == OLD_AND_NEW


def test_a_run_may_be_called_best():
    loaded = load("test,fast,usual,best\na,10,20,90\nb,30,45,200\n")
    assert ([run.name for run in loaded.runs], loaded.warnings) == (["fast", "usual", "best"], [])


def test_a_footer_gives_the_runs_their_prices():
    assert [run.price for run in load(TABLE + 'Price,$999,"$1,500"\n').runs] == [999, 1500]


@pytest.mark.parametrize(
    ("head", "cells"), [("old/new", "0.5"), ("new vs old", "2"), ("x slower", "2"), ("Average (s)", "15")]
)
def test_a_column_that_restates_the_others_is_no_run(head, cells):
    loaded = load(f"test,old (s),new (s),{head}\na,10,20,{cells}\nb,30,45,{cells}\n")
    assert (figures(loaded), len(loaded.warnings)) == (OLD_AND_NEW, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Trial,old,new\n1,1,4\n2,3,6\n",
        "Run,old,new\n1,1,4\n2,3,6\nMean,2,5\n",
        "test,config,Run 1,Run 2\na,old,1,3\na,new,4,6\n",
        "test,old trial 1,old trial 2,new trial 1,new trial 2\na,1,3,4,6\n",
        "test,old,,new,\n,#1,#2,#1,#2\na,1,3,4,6\n",
    ],
)
def test_trials_are_samples(text):
    found = [(run.name, [m.samples for m in run.measurements]) for run in load(text).runs]
    assert found == [("old", [[1, 3]]), ("new", [[4, 6]])]


@pytest.mark.parametrize(
    "text",
    ["t,a,b\nx,100 ± 2,50 +/- 1\n", "t,a,b\nx,100 ms ± 2%,50 ms ± 1000 us\n", "t,a,±,b,±\nx,100,2,50,1\n"],
)
def test_a_deviation_is_kept(text):
    assert [(m.value, m.deviation) for m in measurements(text)] == [(100, 2), (50, pytest.approx(1))]


@pytest.mark.parametrize(
    ("days", "dates"),
    [
        (["2025-02-01", "2025-02-13"], ["2025-02-01", "2025-02-13"]),
        (["01/02/2025", "13/02/2025"], ["2025-02-01", "2025-02-13"]),
        (["2/1/25", "2/13/25"], ["2025-02-01", "2025-02-13"]),
        (["1 Feb 2025", "13-Feb-2025"], ["2025-02-01", "2025-02-13"]),
        (["01/02/2025", "02/02/2025"], ["", ""]),
    ],
)
def test_dates_are_runs(days, dates):
    for text in (
        "Date,a (ms),b (ms)\n{0},1,2\n{1},3,4\n",
        "date,test,time\n{0},a,1\n{0},b,2\n{1},a,3\n{1},b,4\n",
    ):
        loaded = load(text.format(*days))
        assert figures(loaded) == [(days[0], {"a": 1, "b": 2}), (days[1], {"a": 3, "b": 4})]
        assert [run.date[:10] for run in loaded.runs] == dates


def test_a_merged_category_fills_down():
    text = "Category,Test,old\nIO,read,1\n,write,2\nCPU,read,3\n"
    assert values(text) == [("old", {"read/Category=IO": 1, "write/Category=IO": 2, "read/Category=CPU": 3})]


def test_hours_minutes_and_seconds():
    assert values("Test,Old,New\nbuild,00:01:23,01:12:05\n") == [
        ("Old", {"build": 83}),
        ("New", {"build": 4325}),
    ]


def test_several_metrics_a_row():
    first, second = load(GPUS).runs
    assert [(run.name, run.price, run.watts) for run in (first, second)] == [
        ("A", 1800, 345),
        ("B", 800, 335),
    ]
    assert [(m.name, m.metric, m.value, m.better, m.is_headline) for m in first.measurements[:2]] == [
        ("llama/batch=1", "tokens_per_s", 58, "higher", True),
        ("llama/batch=1", "latency_p99", 21, "lower", True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("store,time (ms),instructions\na,200,51234\na,210,52345\n", {"a": 205}),
        ("store,time (ms),lr\na,200,0.1\na,210,0.01\n", {"a/lr=0.1": 200, "a/lr=0.01": 210}),
        ("|Metric|Target|Actual|\n|-|-|-|\n|lookup|<20 ns|4.1 ns|\n", {"lookup": 4.1}),
        ("test,T1,T2,T3,Avg\na,1.5,2.5,5,3\n", {"a": 3}),
        ("|Operation|P50 latency|\n|-|-|\n|insert|41.5 µs|\n", {"insert": 41.5}),
        (
            "filter,size,time\nblur,512,4.1\naverage,512,2.2\nedge,512,9\n",
            {"blur/size=512": 4.1, "average/size=512": 2.2, "edge/size=512": 9},
        ),
    ],
)
def test_names_and_results_under_unusual_heads(text, expected):
    assert [found for _, found in values(text)] == [expected]


@pytest.mark.parametrize(
    "text", ['t,a\nx,"1,020"\ny,950\n', "t;a\nx;1.020\ny;950\n", "t\ta\nx\t1,020\ny\t950\n"]
)
def test_thousands_beside_hundreds(text):
    assert values(text) == [("a", {"x": 1020, "y": 950})]


@pytest.mark.parametrize(
    ("text", "mark"), [("t;a\nx;1,020\ny;950\n", "point"), ("t\ta\nx\t1.020\ny\t950\n", "comma")]
)
def test_a_separator_that_could_be_either_is_a_question(text, mark):
    with pytest.raises(UnclearTable, match=r"line 2: '1.020' could have .* --decimal point") as raised:
        load(text)
    assert raised.value.tables[0].layout.decimal is None
    assert figures(chosen(text, decimal=mark)) == [("a", {"x": 1020, "y": 950})]


def test_unlike_columns_raise_no_question():
    assert [m.value for m in measurements("test\ttime (s)\theap (MB)\na\t1.250\t512\n")] == [1.25, 512]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("x (ms),y (ms)\n1,2\n3,4\n", "x (ms)=name"),
        ("#,gcc,clang\n1,10,20\n2,11,21\n", "#=sample"),
        ("test,Run 1,Run 2\na,1,2\n", "Run 1=run"),
        ("Run,time\n1,5.1\n2,5.3\n3,5.2\n", "Run=run"),
        (TABLE + "Stdev,1.5,2.5\n", "Stdev=ignore"),
        (TABLE + "Ratio,1,1.6\n", "Ratio=ignore"),
        ("test,old,new,Total\na,10,20,30\nb,30,45,75\n", "Total=run"),
        ("test,run,cold,warm\na,x,1.5,2.5\n", "warm=parameter"),
        ("test,a (s),b (s),c\nx,1,2,3\n", "c=run"),
        (TABLE + ",,\nFans,1,3\n", "Fans=ignore"),
        (TABLE + "total,12,70\n", "total=ignore"),
        ("GPU,Doom,Quake\nA,200,300\nB,150,280\n", "GPU=run"),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(text, option):
    guessed, settled = load(text), chosen(text, dict([option.split("=")]))
    assert guessed.warnings[0].endswith(f"use --as {option!r}")
    assert settled.tables[0].layout.doubts == []
    assert figures(settled) != figures(guessed)


@pytest.mark.parametrize(
    ("text", "roles", "expected"),
    [
        ("test,lib,time\na,x,1\na,y,2\n", {"LIB": "run"}, [("x", {"a": 1}), ("y", {"a": 2})]),
        ("test,no,time\na,7,1\na,9,2\n", {"no": "run"}, [("7", {"a": 1}), ("9", {"a": 2})]),
        ("lib,a,b\nx,1,2\n", {"lib": "run"}, [("x", {"a": 1, "b": 2})]),
        ("test,x (ms),y (ms)\na,1,2\n", {"y": "ignore"}, [("x", {"a": 1})]),
        ("test,x,y\na,1.5,2.5\n", {"x": "sample", "y": "sample"}, [("sample", {"a": 2})]),
        ("test,x,y\na,1,2\n", {"x": "parameter"}, [("y", {"a/x=1": 2})]),
        ("test,mean,median\na,1,2\n", {"median": "value"}, [("sample", {"a": 2})]),
        ("test,what,x\n1,a,2\n", {"what": "name", "test": "ignore"}, [("x", {"a": 2})]),
        ("test,x,rank\na,1,2\n", {"rank": "value"}, [("x", {"a": 1}), ("rank", {"a": 2})]),
        ("test,x\na,1\nb,3\nmean,2\n", {"mean": "name"}, [("x", {"a": 1, "b": 3, "mean": 2})]),
    ],
)
def test_a_chosen_role_overrules_the_guess(text, roles, expected):
    assert figures(chosen(text, roles)) == expected


def test_chosen_spread_date_price_and_watts():
    text = "box,test,t,e,on,p,w\nx,a,5,0.5,2025-03-01,900,65\n"
    roles = {"box": "run", "t": "value", "e": "spread", "on": "date", "p": "price", "w": "watts"}
    (run,) = chosen(text, roles).runs
    assert (run.date[:10], run.price, run.watts, run.measurements[0].deviation) == (
        "2025-03-01",
        900,
        65,
        0.5,
    )


def test_choices_hold_for_every_file_with_that_header():
    key = load(TABLE).tables[0].key
    choices = {key: Choices(rows={"b": False}, units={"new (s)": "ms"}, better={"new (s)": "higher"})}
    loaded = load_bytes(f"A title\n{TABLE}c,1,2\n".encode(), "other.csv", choices)
    found = [(m.name, m.unit, m.better, m.better_assumed) for m in loaded.runs[1].measurements]
    assert found == [("a", "ms", "higher", False), ("c", "ms", "higher", False)]


def test_columns_with_and_without_units_are_no_runs():
    (run,) = load("phase,requests,tokens,wall_s,ttft_s\nwarm,3,385,2.5,0.09\n").runs
    assert {m.metric: m.value for m in run.measurements}["wall"] == 2.5


@pytest.mark.parametrize(("head", "expected"), [("Algorithm", True), ("File", False)])
def test_algorithms_are_rivals(head, expected):
    assert load(f"{head},time (ms)\na,1\nb,2\n").runs[0].rivals == expected


def test_a_ratio_is_known_by_its_figures_whatever_its_head():
    loaded = load("test,old,new,Rel.\na,10,20,0.5\nb,30,45,0.667\n")
    assert (figures(loaded), loaded.omissions[0].endswith("--as 'Rel.=run'")) == (OLD_AND_NEW, True)


@pytest.mark.parametrize(
    ("head", "cell", "expected"),
    [
        ("old", "1h 2m", (3720, "s")),
        ("old", "2 min 3.5 s", (123.5, "s")),
        ("old (mm:ss)", "01:23", (83, "s")),
        ("old (h:mm)", "1:23", (83, "min")),
    ],
)
def test_durations_as_people_write_them(head, cell, expected):
    (run,) = load(f"test,{head}\na,{cell}\n").runs
    assert (run.name, run.measurements[0].value, run.measurements[0].unit) == ("old", *expected)


def test_a_merged_head_over_a_time_and_a_memory_is_one_run():
    runs = load("Test,Old,,New,\n,time (ms),heap (MB),time (ms),heap (MB)\na,100,20,90,22\n").runs
    assert [(run.name, [(m.value, m.unit) for m in run.measurements]) for run in runs] == [
        ("Old", [(100, "ms"), (20, "MB")]),
        ("New", [(90, "ms"), (22, "MB")]),
    ]


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("Version,a,b\n1.9,1,2\n1.10,3,4\n", ["1.9", "1.10"]),
        ("Date,a,b,who\n2025-01-02,1,2,ann\n2025-01-03,3,4,ann\n", ["2025-01-02", "2025-01-03"]),
    ],
)
def test_a_first_column_of_versions_or_days_names_the_runs(text, runs):
    assert values(text) == [(runs[0], {"a": 1, "b": 2}), (runs[1], {"a": 3, "b": 4})]


def test_trials_that_a_program_wrote_as_floats():
    assert [m.samples for m in measurements("Trial,old\n1.0,5\n2.0,7\n")] == [[5, 7]]


def test_prose_below_a_markdown_table_is_no_damage():
    assert load("| test | old | new |\n|-|-|-|\n| a | 1 | 2 |\n\nRan at night.\n").warnings == []


def test_a_rate_may_stand_before_the_runs_name():
    runs = load("|Test|t/s master|t/s pr|\n|-|-|-|\n|pp512|10.5|12|\n").runs
    assert [(run.name, run.measurements[0].better) for run in runs] == [
        ("master", "higher"),
        ("pr", "higher"),
    ]
