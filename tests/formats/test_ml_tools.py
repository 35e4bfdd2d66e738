"""What the files and folders of llama-bench, vLLM, MLPerf, NVBench and PyTorch's timer mean."""

import json

import pytest

import sidebench
from sidebench.formats.load import load_path
from tests.formats.ml_samples import (
    NVBENCH_MARKDOWN,
    TORCH,
    VLLM_CONSOLE,
    llama_record,
    llama_table,
    mlperf,
    nvbench_state,
    serving,
)
from tests.formats.samples import SAMPLES, folder_of, keys, load, measurements, values

PP, TG = ("pp512", 250), ("tg128", 40)
CRASH = "ggml_vulkan: Found 1 Vulkan devices:\nterminate called\n  what():  ErrorDeviceLost in /home/ada/x\n"


def overview(folder, files):
    """Each run's name, and the values of its first metric."""
    loaded = load_path(folder_of(folder, files))
    assert loaded.errors == []
    return [
        (run.name, [m.value for m in run.measurements if m.metric == run.measurements[0].metric])
        for run in loaded.runs
    ]


def test_llama_forms_match():
    assert keys(SAMPLES["llama-bench"]) == keys(SAMPLES["llama-markdown"])
    lines = "".join(json.dumps(record) + "\n" for record in json.loads(SAMPLES["llama-bench"]))
    assert measurements(lines) == measurements(SAMPLES["llama-bench"])
    old, both = measurements(llama_table(("tg 128", 40), ("pp512+tg128", 90)))
    assert (old.name, old.deviation, both.family) == ("tiny 1B Q4_0 tg128", 1.5, "prompt and generation")


def test_llama_settings_that_vary_are_parameters_and_the_others_describe_the_run():
    (run,) = load([llama_record(512, 0, 9, flash_attn=on, tensor_split="1/1") for on in (False, True)]).runs
    assert [m.parameters["fa"] for m in run.measurements] == ["0", "1"]
    assert run.system == {"Backend": "CUDA", "Build": "abc1234 (100)", "ts": "1/1"}


def test_llama_json_that_a_crash_left_unclosed():
    text = SAMPLES["llama-bench"]
    assert measurements(text.rstrip("]\n")) == measurements(text)
    loaded = load(text[:-60])
    assert (len(loaded.runs[0].measurements), len(loaded.omissions)) == (1, 1)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (llama_table(PP) + llama_table(TG), ["sample"]),
        (llama_table(PP) + llama_table(PP, backend="Vulkan"), ["CUDA", "Vulkan"]),
        (llama_table(PP) + llama_table(PP, build="def5678 (101)"), ["abc1234 (100)", "def5678 (101)"]),
        (f"## ROCm 6\n{llama_table(PP)}## ROCm 7\n{llama_table(PP)}", ["ROCm 6", "ROCm 7"]),
        (llama_table(PP) * 2, ["sample", "sample (2)"]),
    ],
    ids=range(5),
)
def test_llama_tables_are_never_pooled(text, names):
    assert [name for name, _ in values(text)] == names


def test_llama_file_names_give_the_runs(tmp_path):
    files = {
        f"{model}-rocm-{version}.md": llama_table(("pp512", rate), backend="ROCm", model=model)
        for model in ("qwen", "tiny")
        for version, rate in (("6.4", 1), ("7.2", 2))
    }
    files |= {
        "qwen-vulkan.md": CRASH,
        "tiny-vulkan.md": llama_table(("pp512", 3), backend="Vulkan", model="tiny"),
    }
    assert overview(tmp_path, files) == [("rocm-6.4", [1, 1]), ("rocm-7.2", [2, 2]), ("vulkan", [3, None])]
    failed = load_path(tmp_path).runs[2].measurements[1]
    assert (failed.name, failed.status, failed.message) == ("qwen pp512", "failed", "ErrorDeviceLost in ~/x")


def test_llama_models_that_are_described_alike_stay_apart(tmp_path):
    files = {"a.md": llama_table(PP), "b.md": llama_table(PP, size="0.90 GiB")}
    (run,) = load_path(folder_of(tmp_path, files)).runs
    assert [m.parameters["model"] for m in run.measurements] == [
        "tiny 1B Q4_0 (0.60 GiB)",
        "tiny 1B Q4_0 (0.90 GiB)",
    ]


def test_llama_machines_with_other_tests_are_other_runs(tmp_path):
    files = {"cpu.md": llama_table(PP, backend="CPU"), "gpu.md": llama_table(TG)}
    assert overview(tmp_path, files) == [("cpu", [250]), ("gpu", [40])]


def test_vllm_throughput_and_latency_both_count():
    found = measurements(SAMPLES["vllm-serve"])
    assert [(m.metric, m.value, m.better) for m in found if m.is_headline] == [
        ("throughput", 250, "higher"),
        ("mean time per token", 0.008, "lower"),
        ("mean time to first token", 0.04, "lower"),
    ]
    assert measurements(VLLM_CONSOLE) == measurements({"log": VLLM_CONSOLE}) == found
    assert keys(SAMPLES["vllm-throughput"])[0] not in keys(SAMPLES["vllm-serve"])


def test_vllm_other_console_lines():
    text = "Throughput: 2.00 requests/s, 250.00 total tokens/s, 90.00 output tokens/s\n"
    assert [m.value for m in measurements(text)] == [250, 90, 2]
    assert [
        m.value for m in measurements("Avg latency: 1.5 seconds\n99% percentile latency: 2.5 seconds\n")
    ] == [1.5, 2.5]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({f"sweep/c{n}-2026010{n}-030405.json": serving(n, n) for n in (8, 1, 2)}, [("sweep", [1, 2, 8])]),
        (
            {f"{gpu}/c{n}.json": serving(n, n, model_id=gpu) for gpu in "ab" for n in (1, 2)},
            [("a", [1, 2]), ("b", [1, 2])],
        ),
        (
            {f"{gpu}_c{n}.json": serving(n, n) for gpu in ("h100", "h200") for n in (1, 2)},
            [("h100", [1, 2]), ("h200", [1, 2])],
        ),
        ({f"{n}.json": serving(1, n, model_id=f"m{n}") for n in (1, 2)}, [("m1", [1]), ("m2", [2])]),
        ({f"{n}.json": serving(1, n, engine=f"e{n}") for n in (1, 2)}, [("e1", [1]), ("e2", [2])]),
        ({f"s/in{n}_out8.json": serving(1, n) for n in (128, 512)}, [("s", [128, 512])]),
        ({f"s/run{n}.json": serving(1, n) for n in (2, 3)}, [("s", [2.5])]),
        (
            {
                f"s/BENCH-c={n}/{name}.json": serving(n, n)
                for n in (1, 2)
                for name in ("run=0", "run=1", "summary")
            },
            [("s", [1, 2])],
        ),
    ],
    ids=["sweep", "siblings", "names", "models", "metadata", "lengths", "repeats", "bench sweep"],
)
def test_vllm_folders(tmp_path, files, expected):
    assert overview(tmp_path, files) == expected


def test_vllm_appended_points_of_other_lengths_or_captions_are_not_samples():
    lines = [serving(1, 10), serving(1, 30, total_input_tokens=409600)]
    found = [m for m in measurements("\n".join(map(json.dumps, lines))) if m.metric == "throughput"]
    assert [(m.parameters["tokens"], m.value) for m in found] == [
        ("~510 in, ~130 out", 10),
        ("~4100 in, ~130 out", 30),
    ]
    assert [run.name for run in load(f"## Before\n{VLLM_CONSOLE}## After\n{VLLM_CONSOLE}").runs] == [
        "Before",
        "After",
    ]


def test_vllm_lost_requests_are_shown_and_get_no_ratio(tmp_path):
    files = {f"old/{n}.json": serving(n, 10) for n in (1, 2, 4)}
    files |= {f"new/{n}.json": serving(n, 20, completed=done) for n, done in ((1, 100), (2, 60), (4, 0))}
    comparison = sidebench.compare([folder_of(tmp_path, files)])
    cells = [
        cell for cell in comparison.to_records() if (cell["column"], cell["metric"]) == ("new", "throughput")
    ]
    assert [(cell["value"], cell["ratio"]) for cell in cells] == [(20, 2), (20, None), (None, None)]
    assert "40 of 100 requests were lost" in comparison.report("table")
    assert comparison.gate(5).outcome == "failed"


@pytest.mark.parametrize(
    ("result", "scenario", "expected"),
    [
        ("Samples per second: 1.5e+06\nTokens per second (inferred): 7", "Offline", (7, "tok/s", "higher")),
        ("Completed samples per second    : 8", "Server", (8, "samples/s", "higher")),
        ("Scheduled samples per second : 9", "Server", (9, "samples/s", "higher")),
        (
            "90.0th percentile latency (ns) : 2500\n90.0th first token percentile latency (ns) : 1",
            "SingleStream",
            (2.5e-6, "s", "lower"),
        ),
        ("Samples per query : 64", "Multi Stream", (64, "samples/query", "higher")),
    ],
)
def test_mlperf_headlines(result, scenario, expected):
    first = measurements(mlperf(result, scenario))[0]
    assert (first.value, first.unit, first.better) == expected


def test_an_invalid_mlperf_result_is_shown_and_gets_no_ratio():
    (result,) = measurements(mlperf(validity="INVALID"))
    assert (result.value, result.void) == (250, True)
    assert result.message == "LoadGen calls the result INVALID (not met: min duration)"


def test_an_mlperf_repository(tmp_path):
    files = {"README.md": "Results", "closed/A/code/run.py": "print()"}
    for submitter, rate in (("A", 1), ("B", 2)):
        model = f"closed/{submitter}/results/box/bert-99"
        for place in (
            "offline/performance/run_1",
            "Interactive/performance",
            "offline/TEST01/performance/run_1",
            "offline/accuracy",
        ):
            files[f"{model}/{place}/mlperf_log_summary.txt"] = mlperf(f"Samples per second: {rate}")
            files[f"{model}/{place}/mlperf_log_detail.txt"] = ":::MLLOG {}"
    files["closed/A/systems/box.json"] = {"accelerator_model_name": "Fast", "accelerators_per_node": 8}
    assert overview(tmp_path, files) == [("A box", [1, 1]), ("B box", [2, 2])]
    loaded = load_path(tmp_path)
    assert loaded.runs[0].system["Graphics"] == "8 x Fast"
    assert {m.name for m in loaded.runs[0].measurements} == {"bert-99/Offline", "bert-99/Interactive"}
    assert tmp_path / "closed/B/systems/box.json" in loaded.paths


def test_nvbench_forms_match():
    for name in ("nvbench", "nvbench-markdown", "nvbench-csv"):
        first = measurements(SAMPLES[name])[0]
        assert (first.name, first.count, first.deviation) == ("sort/Block Size=64", 50, pytest.approx(5e-8))
    assert measurements(NVBENCH_MARKDOWN)[0].throughput == measurements(SAMPLES["nvbench"])[0].throughput


def test_nvbench_devices_and_skipped_states():
    states = [
        nvbench_state(0, 1),
        nvbench_state(1, 2),
        nvbench_state(0, 0, "too large"),
        nvbench_state(1, 0, "Unexpected error: x"),
    ]
    devices = [{"id": number, "name": "GPU"} for number in (0, 1)]
    found = measurements({"devices": devices, "benchmarks": [{"name": "sort", "states": states}]})
    assert [(m.parameters["device"], m.status) for m in found] == [
        ("GPU [0]", "ok"),
        ("GPU [1]", "ok"),
        ("GPU [0]", "skipped"),
        ("GPU [1]", "failed"),
    ]
    logged = measurements("Run:  [2/2] sort [Device=0 Block Size=2^7]\nSkip: too large\n" + NVBENCH_MARKDOWN)
    assert ("sort/Block Size=128", "skipped", "too large") in [(m.name, m.status, m.message) for m in logged]
    assert measurements(SAMPLES["nvbench-csv"])[-1].status == "skipped"


def test_torch_columns_are_runs_and_each_table_has_its_unit():
    slow = TORCH.replace("sort", "copy").replace("microseconds (us)", "milliseconds (ms)")
    assert values(TORCH + slow) == [
        ("old", {"sort/(8, 8) a|b": 2.5e-6, "copy/(8, 8) a|b": 0.0025}),
        (
            "new",
            {"sort/(8, 8) a|b": 2e-6, "sort/large": 90.5e-6, "copy/(8, 8) a|b": 0.002, "copy/large": 0.0905},
        ),
    ]
    assert "23%" in load(TORCH).runs[1].measurements[0].message
    bare = load(TORCH.partition("Times")[0])
    assert (bare.runs[0].measurements[0].unit, "unit" in bare.warnings[0]) == ("", True)


def test_torch_environments_are_runs():
    rows = "  (master)  a  |  1\n            b  |  2\n  (branch)  a  |  3\n            b  |  4\n"
    text = f"[--- x ---]\n  |  None\n1 threads: ---\n{rows}\nTimes are in seconds (s).\n"
    assert values(text) == [("master", {"x/a": 1, "x/b": 2}), ("branch", {"x/a": 3, "x/b": 4})]


def test_vllm_file_names_give_the_lengths_and_the_model(tmp_path):
    offline = {"elapsed_time": 1.0, "tokens_per_second": 7.0}
    files = {f"org_{model}_throughput.json": offline for model in "ab"} | {
        f"org_{model}_in-{size}-out-{size // 2}.json": serving(1, size, model_id=f"org/{model}")
        for model in "ab"
        for size in (64, 128)
    }
    runs = load_path(folder_of(tmp_path, files)).runs
    assert [run.name for run in runs] == ["org/a", "org/b"]
    assert {m.name for m in runs[1].measurements} == {
        "offline throughput",
        "serving/concurrency=1/in=64/out=32",
        "serving/concurrency=1/in=128/out=64",
    }


def test_a_folder_is_read_without_its_readme_and_its_copies_in_other_forms(tmp_path):
    files = {"cuda.json": [llama_record(512, 0, 250.004)], "cuda.md": llama_table(PP)}
    files |= {"README.md": "|test|best|\n|-|-|\n|pp512|250|\n", "plot.py": "import json\n"}
    assert overview(tmp_path, files) == [("cuda", [250.004])]
    assert len(overview(tmp_path, {"cuda.md": llama_table(("pp512", 300))})) == 2


def test_other_files_beside_a_sweep_give_one_warning(tmp_path):
    files = {"c1.json": serving(1, 9), "a_server.log": "INFO started", "b_server.log": "INFO started"}
    loaded = load_path(folder_of(tmp_path, files))
    assert (loaded.errors, loaded.omissions) == (
        [],
        [f"{tmp_path}: found no results in a_server.log, b_server.log"],
    )


def test_another_table_below_a_llama_table_is_no_damage():
    text = llama_table(PP).partition("build:")[0] + "## Prices\n| card | price |\n|-|-|\n| a | 5 |\n"
    assert load(text).warnings == []
