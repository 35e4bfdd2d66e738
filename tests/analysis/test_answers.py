"""The view that files open on, its ranking and its headline."""

import pytest

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import View
from sidebench.results.errors import ViewError
from sidebench.results.model import Change
from tests.analysis.builders import load, measurement, run, section, sections

PYTORCH = ("pytorch-epyc.txt", "pytorch-i7-3090.txt", "pytorch-ryzen-4060ti.txt")


def opened(runs, **changes):
    comparer = Comparer(runs)
    return comparer.compare(comparer.best_view().changed(**changes)).sections


def scores(found):
    return {rank.name: rank.score for rank in found.ranking}


def machine(name, processor, results, graphics="", **fields):
    rates = [measurement(each, value, unit="ops/s", better="higher") for each, value in results.items()]
    return run(name, *rates, system={"Processor": processor, "Graphics": graphics}, **fields)


def timed(name, *values, **fields):
    return run(name, *(measurement(f"job{n}", value) for n, value in enumerate(values) if value), **fields)


def test_the_pytorch_files_open_on_each_machines_best_device(corpus):
    (found,) = opened(load(corpus / "core", *PYTORCH))
    assert scores(found) == pytest.approx(
        {"RTX 3090": 11.86, "RTX 4060 Ti": 10.96, "EPYC 8534P": 1}, abs=0.005
    )
    assert found.answer == "The RTX 3090 is fastest: 11.9× the EPYC 8534P, 8% ahead of the RTX 4060 Ti"
    assert "over the 4 benchmarks that all 3 ran. On CPU alone, the Ryzen 9 9950X leads." in found.basis
    row = found.names.index("PyTorch - Batch Size: 16 - Model: ResNet-50")
    assert [found.cell(row, column).chosen for column in range(3)] == ["CPU", *["NVIDIA CUDA GPU"] * 2]


def test_a_ranking_that_holds_for_one_device_says_so_in_its_headline(corpus):
    assert section(*load(corpus / "core", *PYTORCH)).answer.startswith("ptRun2 leads on CPU alone: 1.55×")


def test_the_ways_to_look_stay_in_place_and_each_is_current_once_taken(corpus):
    comparer = Comparer(load(corpus / "core", *PYTORCH))
    ways = comparer.ways(comparer.best_view())
    texts = ["Best device", "CPU only", "NVIDIA CUDA GPU only", "As in the files"]
    for way in ways:
        assert [(each.text, each.current) for each in comparer.ways(way.view)] == [
            (text, text == way.text) for text in texts
        ]
    assert ways[-1].view == View()
    (on_cpu,), (on_gpu,) = (comparer.compare(way.view).sections for way in ways[1:3])
    assert on_cpu.ranking[0].name == "Ryzen 9 9950X"
    assert "Left out, with no result for Device NVIDIA CUDA GPU: EPYC 8534P." in on_gpu.caveats


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("pytorch-ryzen-4060ti.txt", "NVIDIA CUDA GPU is 7.8× as fast as CPU, ahead on all 18 benchmarks"),
        (
            "deeprec-tigerlake.txt",
            "FP32 is 1.53× as fast as BF16 on the Core i7-1185G7, ahead on all 6 models",
        ),
        ("pinn-criterion.txt", "lffn_mlp_workspace/100000, 212× slower"),
    ],
)
def test_one_file_tells_its_story(corpus, name, answer):
    (found,) = opened(load(corpus / "core", name))
    assert found.answer.endswith(answer)


def test_schedulers_on_one_machine_are_not_repeats(corpus):
    comparer = Comparer(load(corpus / "pts", "schedulers-sensors.xml"))
    assert max(map(len, comparer.same_machines(View())), default=0) < 5
    assert comparer.best_view().repeats == ()


@pytest.mark.parametrize(
    ("names", "last", "merged"), [("abc", 101, 1), ("abc", 120, 0), (["gcc", "clang", "icc"], 101, 0)]
)
def test_only_unnamed_runs_that_agree_become_one_column(names, last, merged):
    runs = [
        machine(name, "Xeon", {"x": x}, source="f") for name, x in zip(names, (100, 99, last), strict=True)
    ]
    assert len(Comparer(runs).best_view().repeats) == merged


def test_runs_are_named_for_their_hardware_only_if_their_names_say_nothing():
    runs = [
        machine(n, cpu, {"x": 1}, "Radeon 780M") for n, cpu in (("run 1", "AMD Ryzen 5"), ("laptop", "M4"))
    ]
    comparer = Comparer(runs)
    assert [each.name for each in opened(runs)[0].columns] == ["Ryzen 5", "laptop"]
    for view in (View(), comparer.best_view()):
        for name in ("run 1", "Ryzen 5"):
            comparer.check(hiding := view.changed(hidden=(name,), baselines=()))
            assert [each.name for each in comparer.compare(hiding).sections[0].columns] == ["laptop"]


def test_the_baseline_leaves_out_the_fewest_rows_and_says_so_first_if_any():
    runs = timed("one", 1, None, None), timed("two", 2, 2, 2), timed("three", 3, 3, 3)
    assert opened(runs)[0].baseline == 1
    found = section(*runs)
    assert found.summary[0] == "The baseline, one, lacks 2 of 3 rows, which have no ratio."
    assert found.basis.startswith(found.summary[0])


def test_a_new_benchmark_does_not_turn_before_and_after_round():
    (found,) = opened([timed("old", 1, 1, 1, None), timed("new", 0.5, 3, 1, 1)])
    assert found.answer == "new against old: 1 faster, 1 slower, 1 the same"
    assert "Largest: job1, 3.0× slower. Judged by size alone" in found.basis


def test_failures_and_missing_rows_are_in_the_headline():
    new = run("new", measurement("job0", 1.0), measurement("job1", None))
    assert section(timed("old", 1, 1, 1), new).answer == "new against old: 1 the same, 1 failed, 1 missing"


def test_a_difference_within_the_noise_is_not_called_a_win():
    samples = [[base * each for each in (0.7, 0.9, 1.0, 1.1, 1.3)] for base in (1, 1.1, 1.05)]
    runs = [run(name, measurement("x", each)) for name, each in zip(("p", "q", "r"), samples, strict=True)]
    assert section(*runs).answer.startswith("No clear winner")
    assert section(*runs[:2]).answer.startswith("No clear change")


def test_the_ranking_is_over_shared_rows_and_names_an_exception():
    found = section(timed("p", 4, 4, 1, 1), timed("q", 1, 1, 2, 100), timed("r", 8, 8, 8, None))
    assert scores(found) == pytest.approx({"q": 2, "p": 1, "r": 2 ** (-5 / 3)})
    assert found.basis == "Over the 3 benchmarks that all 3 ran. On job2, p leads."


def test_with_too_little_shared_no_ranking_holds():
    found = section(timed("p", 1, 1, 1, 1), timed("q", 2, None, None, None, 1, 1, 1), timed("r", 3, 1, 1, 1))
    assert (found.ranking, found.answer) == (
        [],
        "No ranking holds: the 3 columns have only 1 benchmark in common",
    )


def test_best_of_follows_the_direction_and_side_figures_follow_the_headline():
    def device(name, time, memory):
        return [
            measurement(f"x/on={name}", time),
            measurement(f"x/on={name}", memory, metric="RAM", unit="GB"),
        ]

    one = run("one", *device("cpu", 9.0, 1.0), *device("gpu", 2.0, 8.0), *device("tpu", None, 0.5))
    found = section(one, run("two", *device("cpu", 4.0, 3.0)), best_of="on")
    assert found.values.tolist() == [[2, 4], [8, 3]]
    assert (found.names[0], found.cell(1, 0).chosen) == ("x", "gpu")


def test_one_machines_devices_are_all_kept_for_a_before_and_after():
    runs = [
        machine(name, "Xeon", {"x/device=cpu": cpu, "x/device=gpu": 50})
        for name, cpu in (("old", 9), ("new", 3))
    ]
    assert opened(runs)[0].answer == "new against old: 1 slower, 1 the same"


def test_rankings_per_price_and_per_watt():
    runs = timed("big", 1, watts=400.0), timed("small", 2, watts=50.0), timed("tiny", 8, watts=25.0)
    assert scores(section(*runs, per="watt")) == pytest.approx({"small": 4, "tiny": 2, "big": 1})
    priced = section(*runs, per="price", prices={"big": 900.0, "small": 600.0})
    assert scores(priced) == pytest.approx({"big": 1, "small": 0.75})
    assert priced.basis.endswith("Not ranked, with no price: tiny.")
    with pytest.raises(ViewError, match="--price"):
        Comparer(runs).check(View(per="price"))


def test_unrelated_functions_are_not_raced_but_a_tools_rivals_are():
    functions = timed("suite", 1, 50)
    assert opened([functions])[0].answer == "job0: 1 s; job1: 50 s"
    assert Comparer([functions]).ways(View()) == []
    assert opened([timed("commands", 1, 50, rivals=True)])[0].answer == "job0 is 50.0× as fast as job1"


def test_a_files_own_changes_are_told_as_factors():
    changes = [Change(211.05, verdict="regressed"), Change(-0.5, verdict="improved")]
    (found,) = opened(
        [run("log", *(measurement(f"f{n}", 1.0, change=each) for n, each in enumerate(changes)))]
    )
    assert found.answer == "f0 got 212× slower"


@pytest.mark.parametrize(
    ("search", "found"),
    [("GPU net", ["net/on=gpu/size=1", "net/on=gpu/size=16"]), ("size 1", ["net/on=gpu/size=1"]), ("(", [])],
)
def test_search_takes_words_in_any_order_and_numbers_whole(search, found):
    names = ["net/on=gpu/size=1", "net/on=gpu/size=16", "net/on=cpu/size=16"]
    assert sections(run("r", *(measurement(name, 1.0) for name in names)), search=search)[0].names == found


@pytest.mark.parametrize("flaw", ["void", "had_errors"])
def test_a_quick_result_that_went_wrong_does_not_win(flaw):
    broken = run("broken", measurement("job0", 0.1, message="requests were lost", **{flaw: True}))
    found = section(timed("slow", 4), timed("fast", 2), broken)
    assert scores(found) == pytest.approx({"fast": 2, "slow": 1})
    assert found.basis.endswith("Not ranked, with no comparable value: broken.")


def test_a_void_result_is_never_a_runs_best():
    one = run("one", measurement("x/on=cpu", 9.0), measurement("x/on=gpu", 1.0, void=True, message="lost"))
    assert section(one, best_of="on").cell(0, 0).chosen == "cpu"


def test_long_names_lose_the_words_that_all_share():
    runs = [timed(f"cargo run --release --bin {name} input.txt", 1) for name in ("serial", "parallel")]
    assert [column.short for column in section(*runs).columns] == ["serial", "parallel"]


def test_devices_are_told_by_their_hardware(corpus):
    (found,) = opened(load(corpus / "core", "pytorch-ryzen-4060ti.txt"))
    assert [rank.detail for rank in found.ranking] == ["RTX 4060 Ti", "Ryzen 9 9950X"]


def test_a_lone_machine_names_its_fastest_and_slowest_result(corpus):
    (found,) = opened(load(corpus / "core", "pytorch-epyc.txt"))
    assert found.answer == "PyTorch on the EPYC 8534P: 18 results, from 6.03 to 45.2 batches/sec"
    assert found.basis.startswith("Fastest: Batch Size 1 · ResNet-50. Slowest: Batch Size 512 · Efficient")


def test_a_doubted_value_is_no_end_of_the_range():
    gone = measurement("empty", 1e-18, message="the loop was probably optimised away")
    (found,) = opened([run("suite", gone, measurement("a", 2.0), measurement("b", 3.0))])
    assert found.answer == "suite: 3 results, from 2 to 3 s but for 1 in doubt"


def test_contenders_are_measured_against_the_slowest_unless_their_names_give_an_order():
    def opened_as(*names):
        return opened([timed(name, time, contender=True) for time, name in enumerate(names, 1)])[0]

    assert scores(opened_as("reference-gpu", "reference-cpu")) == {"reference-gpu": 2, "reference-cpu": 1}
    assert opened_as("old", "new").before_and_after


def test_two_that_are_level_only_on_average_trade_places():
    (found,) = opened([timed("x", 1, 1, 4.04, contender=True), timed("y", 2, 2, 1, contender=True)])
    assert found.answer == "y and x trade places: y leads on 1, x on 2, level overall"
    assert found.baseline == 0


def test_a_lead_on_another_metric_is_named_where_the_first_is_level():
    def served(name, rate, wait):
        speed = measurement("serve", rate, unit="tok/s", better="higher", metric="throughput", headline=True)
        return run(name, speed, measurement("serve", wait, metric="wait", headline=True), contender=True)

    (found,) = opened([served("x", 101.0, 1.0), served("y", 100.0, 2.0)])
    assert "level on throughput" in found.answer and found.basis.endswith("On wait, x leads.")


def test_a_change_that_goes_one_way_has_its_size_in_the_headline():
    (found,) = opened([timed("old", 2, 8), timed("new", 1, 1)])
    assert found.answer == "new against old: 2 faster, by 4.0× overall"


def test_a_section_without_prices_keeps_its_answer():
    other = [run(name, measurement("other", time)) for name, time in (("old", 2), ("new", 1))]
    found = opened([timed("x", 1), timed("y", 2), *other], prices={"x": 4, "y": 1}, per="price")
    assert [each.answer for each in found] == ["y leads x by 2.0× per price", "new is 2.0× faster than old"]
    assert [each.per for each in found] == ["price", ""]


def test_the_latest_of_several_re_runs_is_set_against_the_one_before():
    times = {"out 10:00:09": 4, "out 10:00:05": 2, "out 10:00:01": 1}
    found = section(*(timed(*each, source="out.txt") for each in times.items()), baselines=("out 10:00:05",))
    assert found.answer == "out 10:00:09 is 2.0× slower than out 10:00:05"


@pytest.mark.parametrize(("unit", "better"), [("min", "higher"), ("MB/s", "lower")])
def test_battery_life_and_allocation_rates_are_not_called_faster(unit, better):
    values = (1.0, 2.0) if better == "higher" else (2.0, 1.0)
    old, new = (measurement("x", value, unit=unit, better=better) for value in values)
    assert section(run("old", old), run("new", new)).answer == "new is 2.0× better than old"
    assert section(run("p", old, contender=True), run("q", new, contender=True)).answer == "q leads p by 2.0×"


def test_rows_that_fell_out_of_the_ranking_are_counted():
    failing = run("q", measurement("job0", 1.0), measurement("job1", 1.0), measurement("job2", None))
    runs = timed("p", 2, 2, 2), failing, timed("r", 3, 3, 3)
    assert section(*runs).basis == "Over 2 of the 3 benchmarks that all 3 ran; the rest cannot be compared."
    assert section(*runs, filter="job[01]").basis == "Over the 2 matching benchmarks that all 3 ran."


def test_a_sweep_is_of_the_ranked_columns_and_not_of_an_unranked_baseline():
    broken = run("broken", *(measurement(f"job{n}", 9.0, had_errors=True) for n in range(2)))
    assert section(broken, timed("p", 1, 2), timed("q", 8, 1)).answer == "p is 2.0× as fast as q"


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"had_errors": True}, "1 with errors"),
        ({"void": True}, "1 not comparable"),
        ({"workload": "half the input"}, "1 not comparable"),
    ],
)
def test_a_quick_result_that_went_wrong_is_no_gain(fields, told):
    new = run("new", measurement("job0", 0.5), measurement("job1", 0.01, **fields))
    assert section(timed("old", 1, 1), new).answer == f"new against old: 1 faster, {told}"


def test_a_run_in_which_everything_failed_is_told_so():
    new = run("new", measurement("job0", None), measurement("job1", None))
    assert section(timed("old", 1, 1), new).answer == "new against old: 2 failed"


def test_common_rows_do_not_take_a_failure_out_of_the_headline():
    new = run("new", measurement("job0", 0.5), measurement("job1", None))
    assert section(timed("old", 1, 1), new, common_rows=True).answer == "new against old: 1 faster, 1 failed"


def test_a_headline_never_mixes_metrics():
    def served(name, *times):
        metrics = [("p50", 1.0), ("p99", 100.0)]
        figures = [(f"serve/{n}", time * k, metric) for n, time in enumerate(times) for metric, k in metrics]
        return run(name, *(measurement(*each, metric=metric, headline=True) for *each, metric in figures))

    assert section(served("old", 2), served("new", 1)).answer == "new against old: 2 faster"
    assert section(served("one", 1, 2, 3)).answer == "serve: 6 results, p50 from 1 to 3 s"


def test_all_that_share_the_lead_are_named():
    found = section(timed("p", 1), timed("q", 1.005), timed("r", 1.01), timed("s", 2.02))
    assert found.answer == "p, q and r share the lead, 2.0× s"


@pytest.mark.parametrize("baseline", ["p", "q", "slow"])
def test_a_lead_within_the_noise_is_no_win_though_a_third_is_far_behind(baseline):
    def sampled(name, time):
        return run(name, measurement("x", [time * each for each in (0.7, 0.9, 1.0, 1.1, 1.3)]))

    close = section(sampled("p", 1), sampled("q", 1.05), sampled("slow", 9), baselines=(baseline,))
    assert close.answer == "No clear winner: p is 5% ahead of q, which may be noise; slow is last"
    clear = section(sampled("p", 1), sampled("q", 3), sampled("slow", 9), baselines=(baseline,))
    assert clear.answer == "p is fastest: 9.0× slow, 3.0× q"


def test_best_of_follows_the_direction_that_another_file_states():
    def devices(name, cpu, gpu, better):
        rates = {"x/on=cpu": cpu, "x/on=gpu": gpu}
        return run(name, *(measurement(*each, unit="fps", better=better) for each in rates.items()))

    found = section(devices("p", 1.0, 5.0, "higher"), devices("q", 2.0, 9.0, None), best_of="on")
    assert found.values.tolist() == [[5, 9]]


def test_a_result_with_errors_is_a_runs_best_only_for_want_of_another():
    crashed = measurement("x/on=gpu", 1.0, had_errors=True)
    assert section(run("one", crashed, measurement("x/on=cpu", 9.0)), best_of="on").values[0, 0] == 9
    assert section(run("one", measurement("x/on=cpu", None), crashed), best_of="on").values[0, 0] == 1


def test_errors_in_any_repeat_stay_with_their_mean():
    crashed = run("q2", measurement("job0", 0.1, had_errors=True))
    found = section(timed("p", 1), timed("q1", 1), crashed, repeats=(("q1", "q2"),))
    assert found.answer == "q1 + q2 against p: 1 with errors"


def test_an_option_for_one_section_says_nothing_in_another():
    devices = run("machine", measurement("x/on=cpu", 1.0), measurement("x/on=gpu", 2.0))
    assert sections(timed("old", 2), timed("new", 1), devices, best_of="on")[0].before_and_after
    found = sections(timed("p", 1), timed("q", 2), timed("r", 3), devices, only={"on": "cpu"})[0]
    assert found.basis == "job0, over the 1 benchmark that all 3 ran."


def test_a_priced_run_is_not_said_to_lack_its_price():
    failed = run("failed", measurement("job0", None), price=5.0)
    found = section(timed("p", 1, price=1.0), timed("q", 1, price=2.0), failed, timed("r", 1), per="price")
    assert found.basis.endswith("with no price: r. Not ranked, with no comparable value: failed.")
    assert section(timed("p", 1, price=1.0), failed, per="price").answer.startswith("No ranking holds")


def test_a_workload_that_may_be_left_out_does_not_keep_a_run_from_the_ranking():
    stated = [
        run(name, measurement("job0", time, workload="4 threads", workload_optional=True))
        for name, time in (("p", 1.0), ("q", 2.0))
    ]
    assert scores(section(*stated, timed("r", 4))) == pytest.approx({"p": 1, "q": 0.5, "r": 0.25})


def test_long_commands_are_not_known_by_the_suffix_of_their_file():
    command = "./target/release/one-billion-rows --threads 16 data/measurements.txt"
    assert section(run("r", measurement(command, 2.0))).answer == f"{command}: 2 s"


def test_a_filter_that_finds_only_side_figures_is_not_said_to_find_nothing():
    one = run("one", measurement("x", 1.0), measurement("x", 8.0, metric="B/op", unit="B"))
    assert section(one, filter="B/op").answer == "Only side figures are shown"
    assert section(one, filter="y").answer == "No benchmark matches"


def test_a_files_own_comparison_keeps_its_failures_and_its_source():
    log = run("log", measurement("f", 1.0, change=Change(1.0, verdict="regressed")), measurement("g", None))
    found = sections(log, timed("other", 1))[0]
    assert found.answer == "f got 2.0× slower; 1 failed"
    assert found.basis.startswith("log and other share no benchmark. The file's own comparison")


def test_a_graphics_card_gets_no_credit_for_its_machines_processor(corpus):
    (found,) = opened(load(corpus / "core", *PYTORCH), best_of="")
    assert found.answer.startswith("The Ryzen 9 9950X leads on CPU alone: 1.55× the Core i7-13700K, 1.43×")


def test_two_runs_that_share_only_unlike_rows_say_so():
    log = machine("log", "One", {"shared": 1, "its own": 1})
    timing = machine("timing", "Another", {"shared": 2, "another": 1})
    timing.measurements[0].workload = "width 64"
    assert section(log, timing).answer == "No ranking holds: these are not like for like"


def test_every_kind_of_answer_says_how_the_results_were_narrowed():
    old, new = (
        run(name, measurement("x/device=CPU", time), measurement("x/device=GPU", 1.0))
        for name, time in (("old", 4.0), ("new", 2.0))
    )
    assert section(old, new, only={"device": "CPU"}).basis.startswith("CPU only.")
    assert section(old, best_of="device").basis.startswith("Each at its best device.")


def test_a_significant_change_under_the_threshold_is_not_called_noise():
    def sampled(name, time, **fields):
        return run(name, measurement("x", [time * (1 + step / 50) for step in range(-3, 4)]), **fields)

    found = section(sampled("old", 1), sampled("new", 1.18), threshold=20)
    assert found.answer == "No clear change: new is 18% slower than old, which is under the threshold"
    found = section(sampled("p", 1, contender=True), sampled("q", 1.18, contender=True), threshold=20)
    assert found.answer == "p and q are level: within 20% overall"
