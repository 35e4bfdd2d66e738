"""Small files of the tools for machine-learning hardware and for continuous benchmarking, made up here."""

import json


def llama_table(*rows, backend="CUDA", model="tiny 1B Q4_0", size="0.60 GiB", build="abc1234 (100)"):
    lines = [
        f"| {model} | {size} | 1.10 B | {backend} | 99 | {test} | {rate} ± 1.50 |\n" for test, rate in rows
    ]
    head = "| model | size | params | backend | ngl | test | t/s |\n" + "| --: " * 7 + "|\n"
    return f"{head}{''.join(lines)}\nbuild: {build}\n"


def llama_record(prompt, generated, rate, **others):
    model = {"model_filename": "/home/ada/tiny.gguf", "model_type": "tiny 1B Q4_0", "model_size": 644245094}
    build = {"build_commit": "abc1234", "build_number": 100, "backends": "CUDA", "flash_attn": False}
    figures = {"avg_ts": rate, "stddev_ts": 1.5, "samples_ts": [rate - 1, rate + 1]}
    return build | model | {"n_prompt": prompt, "n_gen": generated} | figures | others


def serving(concurrency, throughput, **others):
    load = {"date": "20260102-030405", "model_id": "/home/ada/models/tiny", "num_prompts": 100}
    load |= {"request_rate": "inf", "max_concurrency": concurrency, "duration": 9.5, "completed": 100}
    rates = {"total_input_tokens": 51200, "total_output_tokens": 12800, "request_throughput": 2.0}
    rates |= {"output_throughput": throughput, "generated_texts": ["Once upon a time"]}
    return load | rates | {"mean_ttft_ms": 40.0, "mean_tpot_ms": 8.0, "p99.9_ttft_ms": 90.0} | others


def mlperf(result="Samples per second: 250", scenario="Offline", validity="VALID"):
    rule = "=" * 48
    return (
        f"{rule}\nMLPerf Results Summary\n{rule}\nSUT name : PySUT\nScenario : {scenario}\n"
        f"Mode     : PerformanceOnly\n{result}\nResult is : {validity}\n"
        f"  Min duration satisfied : {'Yes' if validity == 'VALID' else 'NO'}\n\n"
        f"{rule}\nAdditional Stats\n{rule}\n"
        "Scheduled samples per second : 999\nMean latency (ns)               : 5000\n"
    )


def asv(
    commit="0123456789abcdef", date=1700000000000, machine="box", environment="py3.12-numpy", version="v1"
):
    columns = ["result", "params", "version", "stats_ci_99_a", "stats_ci_99_b", "stats_repeat"]
    row = [
        [2.5e-6, None],
        [["1000"], ["'quick'", "<function slow at 0x7f00>"]],
        version,
        [2e-6, None],
        [3e-6],
        [10],
    ]
    stated = {"commit_hash": commit, "env_name": environment, "date": date, "params": {"machine": machine}}
    return stated | {"result_columns": columns, "results": {"suite.time_sort": row}}


def action_entry(commit, *benches, tool="cargo", date=1700000000000, message="Sort faster"):
    author = {"name": "Ada Example", "username": "ada-ex", "email": "ada@example.org"}
    listed = [{"name": name, "value": value, "unit": unit, "range": "+/- 5"} for name, value, unit in benches]
    return {
        "commit": {"id": commit, "message": message, "author": author},
        "date": date,
        "tool": tool,
        "benches": listed,
    }


def nvbench_state(device, seconds, reason=None):
    figures = {
        "time/gpu/mean": seconds,
        "time/gpu/stdev/relative": 0.02,
        "sample_size": 50,
        "bw/item_rate": 4e8,
    }
    summaries = [
        {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": str(value)}]}
        for tag, value in figures.items()
    ]
    state = {"device": device, "axis_values": [{"name": "Block Size", "value": "64"}], "summaries": summaries}
    return state | ({"is_skipped": True, "skip_reason": reason, "summaries": None} if reason else {})


def dotnet(method, nanoseconds, job="DefaultJob", owner="Sorts"):
    statistics = {"Mean": nanoseconds, "N": 2, "OriginalValues": [2400, 2600], "StandardDeviation": 100}
    statistics |= {"ConfidenceInterval": {"Lower": 2300, "Upper": 2700}}
    names = {
        "Type": owner,
        "Method": method,
        "Parameters": "N=1000",
        "DisplayInfo": f"{owner}.{method}: {job} [N=1000]",
    }
    return names | {"Statistics": nanoseconds and statistics, "Memory": {"BytesAllocatedPerOperation": 2048}}


def dotnet_report(*benchmarks):
    return {"HostEnvironmentInfo": {"ProcessorName": "Fast"}, "Benchmarks": list(benchmarks)}


VLLM_CONSOLE = """\
Traffic request rate: inf
Maximum request concurrency: 8
============ Serving Benchmark Result ============
Successful requests:                     100
Total generated tokens:                  12800
Request throughput (req/s):              2.00
Output token throughput (tok/s):         250.00
---------------Time to First Token----------------
Mean TTFT (ms):                          40.00
Mean TPOT (ms):                          8.00
P99.9 TTFT (ms):                         90.00
==================================================
"""

NVBENCH_MARKDOWN = """\
Run:  [1/2] sort [Device=0 Block Size=2^6]

# Benchmark Results

## sort

### [0] Fast GPU

| Block Size | Keys | Samples | CPU Time | Noise  | GPU Time | Noise | Elem/s   |
|------------|------|---------|----------|--------|----------|-------|----------|
|   2^6 = 64 | 1000 |     50x | 9.000 us | 30.00% | 2.500 us | 2.00% | 400.000M |
"""

NVBENCH_CSV = """\
Benchmark,Device,Device Name,Block Size (pow2),Block Size,Skipped,Samples,\
CPU Time (sec),Noise,GPU Time (sec),Noise
sort,0,Fast GPU,2^6,64,No,50,0.000009,0.3,0.0000025,0.02
sort,0,Fast GPU,2^7,128,Yes,,,,,
"""

TORCH = """\
[------------- sort -------------]
                 |  old  |   new
1 threads: -----------------------
      (8, 8) a|b |  2.5  |  2.0 (! 23%)
      large      |       |  90.5

Times are in microseconds (us).
"""

DOTNET_MARKDOWN = """\
BenchmarkDotNet v0.15.8, Linux Debian
Fast, 1 CPU, 8 logical cores

| Method             | N        | Mean           | Error       | StdDev      | Ratio | Allocated |
|------------------- |--------- |---------------:|------------:|------------:|------:|----------:|
| **&#39;A sort&#39;** | **1000** | **2,500.0 ns** | **200.0 ns** | **100.0 ns** | **1.00** | **2 KB** |
|                    |          |                |             |             |       |           |
| Broken             | 1000     |             NA |          NA |          NA |     ? |        NA |
"""

CATCH2 = f"""\
{"-" * 79}
Sorting
  small
{"-" * 79}
sort.cpp:5
{"." * 79}

benchmark name                       samples       iterations    est run time
                                     mean          low mean      high mean
                                     std dev       low std dev   high std dev
{"-" * 79}
a name that is too long for the one
column 1000                                    100             2     8.3712 ms
                                            2.5 us        2.4 us        2.6 us
                                            100 ns         90 ns        110 ns

slow                                            10             1          20 m
                                               2 m         1.9 m         2.1 m
                                               1 s           1 s           1 s

"""

CATCH2_XML = """\
<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="tests">
  <TestCase name="Sorting" filename="/home/ada/sort.cpp"><Section name="small">
    <BenchmarkResults name="a name that is too long for the one column 1000" samples="100">
      <mean value="2500" lowerBound="2400" upperBound="2600" ci="0.95"/><standardDeviation value="100"/>
    </BenchmarkResults>
    <BenchmarkResults name="broken" samples="100"><failed message="out of memory"/></BenchmarkResults>
  </Section></TestCase>
</Catch2TestRun>
"""

ACTION_HISTORY = {
    "lastUpdate": 1,
    "entries": {"Rust": [action_entry("0123456789", ("sort/1000", 2500, "ns/iter"))]},
}
JSON_SAMPLES = {
    "llama-bench": [llama_record(512, 0, 250.0), llama_record(0, 128, 40.0, n_depth=4096)],
    "vllm-serve": serving(8, 250.0),
    "vllm-throughput": {
        "elapsed_time": 4.0,
        "num_requests": 8,
        "requests_per_second": 2.0,
        "tokens_per_second": 250.0,
    },
    "vllm-latency": {"avg_latency": 2.5e-6, "latencies": [2e-6, 3e-6], "percentiles": {"99": 3e-6}},
    "nvbench": {
        "devices": [{"id": 0, "name": "Fast GPU"}],
        "benchmarks": [{"name": "sort", "states": [nvbench_state(0, 2.5e-6)]}],
    },
    "asv": asv(),
    "asv-1": {
        "commit_hash": "0123456789",
        "params": {},
        "results": {
            "time_sort": {"result": 2.5e-6, "stats": {"ci_99": [2e-6, 3e-6]}, "samples": [2e-6, 3e-6]},
            "mem_list": 8,
        },
    },
    "action-history": ACTION_HISTORY,
    "action-list": [{"name": "sort/1000", "value": 2.5, "unit": "us"}],
    "benchmarkdotnet": dotnet_report(dotnet("Sort", 2500)),
    "vitest": {
        "files": [
            {
                "filepath": "/home/ada/sort.bench.ts",
                "groups": [
                    {
                        "fullName": "sort.bench.ts > small",
                        "benchmarks": [{"name": "quick", "mean": 0.0025, "sd": 0.0001, "moe": 0.00001}],
                    }
                ],
            }
        ]
    },
}
TEXT_SAMPLES = {
    "llama-markdown": llama_table(("pp512", 250), ("tg128 @ d4096", 40)),
    "llama-csv": "build_commit,model_type,n_prompt,n_gen,avg_ts,stddev_ts\n"
    '"abc","tiny","512","0","250.0","1.5"\n',
    "vllm-console": VLLM_CONSOLE,
    "mlperf": mlperf(),
    "nvbench-markdown": NVBENCH_MARKDOWN,
    "nvbench-csv": NVBENCH_CSV,
    "torch": TORCH,
    "action-script": f"window.BENCHMARK_DATA = {json.dumps(ACTION_HISTORY, indent=1, ensure_ascii=False)}\n",
    "benchmarkdotnet-markdown": DOTNET_MARKDOWN,
    "benchmarkdotnet-csv": "Method,Job,UnrollFactor,N,Mean,Error\n"
    'Sort,DefaultJob,16,1000,"2,500.0 ns",200.0 ns\n',
    "catch2": CATCH2,
    "catch2-xml": CATCH2_XML,
}
RATES = {name for name in JSON_SAMPLES | TEXT_SAMPLES if name.startswith(("llama", "vllm", "mlperf"))} - {
    "vllm-latency"
}
