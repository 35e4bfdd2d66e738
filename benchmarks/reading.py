"""Times the readers against their targets, and prints Markdown tables.

    python benchmarks/reading.py [--records N] [--skip-limits]

Times are CPU times, the best of several interleaved rounds.
"""

import argparse
import gc
import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from sidebench.formats.limits import MAX_BYTES, MAX_MEASUREMENTS
from sidebench.formats.load import load_bytes, load_path
from sidebench.results.document import encode_document
from sidebench.results.errors import ReadError

JSON_TARGET = 5.0  # times json.loads
GROWTH = 8  # the larger input of a pair, in multiples of the smaller
LINEAR_TARGET = 2.0  # cost per byte of the larger over the smaller; quadratic would give GROWTH
REFUSAL_TARGET = 10.0  # seconds
ROUNDS = 3

noise = random.Random(0).random


def times(count: int) -> list[float]:
    return [1e-3 * (1 + noise()) for _ in range(count)]


def figures(keys: str) -> dict[str, float]:
    return {key: 1 + noise() for key in keys.split()}


def google(index: int) -> dict[str, Any]:
    name = f"BM_Sort{index // 8}/{8 ** (index % 8)}"
    counts = {"family_index": index // 8, "per_family_instance_index": index % 8, "repetitions": 1}
    rest = {"repetition_index": 0, "threads": 1, "iterations": 1000, "time_unit": "ns"}
    return (
        {"name": name, "run_name": name, "run_type": "iteration"}
        | counts
        | rest
        | figures("real_time cpu_time")
    )


def pytest_benchmark(index: int) -> dict[str, Any]:
    stats = figures("min max mean stddev median iqr q1 q3 ld15iqr hd15iqr ops total") | {"rounds": 100}
    options = {
        "disable_gc": False,
        "timer": "perf_counter",
        "min_rounds": 5,
        "max_time": 1.0,
        "warmup": False,
    }
    names = {"name": f"test_sort[{index}]", "fullname": f"test_a.py::test_sort[{index}]", "group": None}
    return names | {"params": {"size": index}, "extra_info": {}, "options": options, "stats": stats}


def hyperfine(index: int) -> dict[str, Any]:
    runs = {"times": times(10), "exit_codes": [0] * 10, "parameters": {"size": str(index)}}
    return {"command": f"sort --size {index}"} | figures("mean stddev median user system min max") | runs


def jmh(index: int) -> dict[str, Any]:
    percentiles = figures("0.0 50.0 90.0 95.0 99.0 99.9 99.99 99.999 99.9999 100.0")
    metric = figures("score scoreError") | {"scoreConfidence": times(2), "scorePercentiles": percentiles}
    metric |= {"scoreUnit": "ns/op", "rawData": [times(5), times(5)]}
    entry = {"benchmark": "org.example.Sorts.sort", "mode": "avgt", "threads": 1, "forks": 2}
    return entry | {"params": {"size": str(index)}, "primaryMetric": metric, "secondaryMetrics": {}}


def pyperf(index: int) -> dict[str, Any]:
    runs = [
        {"metadata": figures("duration uptime"), "values": times(3), "warmups": [[8, noise()]]}
        for _ in range(5)
    ]
    return {"metadata": {"name": f"sort{index}"}, "runs": runs}


def critcmp(index: int) -> dict[str, Any]:
    estimates = {
        key: {"confidence_interval": figures("lower_bound upper_bound")}
        | figures("point_estimate standard_error")
        for key in ("mean", "median", "median_abs_dev", "slope", "std_dev")
    }
    return {"criterion_benchmark_v1": {"full_id": f"sort/{index}"}, "criterion_estimates_v1": estimates}


def phoronix(index: int) -> dict[str, Any]:
    entries = {name: {"value": noise(), "raw_values": times(3), "test_run_times": times(3)} for name in "abc"}
    test = {"identifier": "pts/sort-1.0.0", "title": "Sort", "app_version": "1.2", "arguments": f"-n {index}"}
    shown = {"scale": "Seconds", "proportion": "LIB", "display_format": "BAR_GRAPH"}
    return test | {"description": f"Method: Quick - Size: {index}"} | shown | {"results": entries}


def llama_bench(index: int) -> dict[str, Any]:
    machine = {"build_commit": "abc1234", "build_number": 1, "cpu_info": "Fast", "gpu_info": "Faster"}
    model = {"backends": "CUDA", "model_filename": "a.gguf", "model_type": "tiny 1B", "model_size": 10**9}
    settings = dict.fromkeys([f"setting_{place}" for place in range(22)], 1)
    test = {"n_prompt": 512, "n_gen": 0, "n_depth": index, "test_time": "2026-01-02T03:04:05Z"}
    samples = {"samples_ns": [10**8] * 5, "samples_ts": times(5)}
    return machine | model | settings | test | figures("avg_ns stddev_ns avg_ts stddev_ts") | samples


def vllm(index: int) -> dict[str, Any]:
    load = {"date": "20260102-030405", "model_id": "a/b", "num_prompts": 100, "max_concurrency": index + 1}
    counts = {"completed": 100, "total_input_tokens": 51200, "total_output_tokens": 12800}
    latencies = [
        f"{kind}_{of}_ms" for of in ("ttft", "tpot", "itl") for kind in ("mean", "median", "std", "p99")
    ]
    rates = figures("duration request_throughput output_throughput total_token_throughput")
    return load | counts | rates | figures(" ".join(latencies))


def vllm_detailed(count: int) -> str:
    """One point as --save-detailed writes it, with the gaps between each request's tokens."""
    return json.dumps(vllm(0) | {"ttfts": times(count), "itls": [times(30) for _ in range(count)]})


def nvbench(index: int) -> dict[str, Any]:
    tags = [f"time/{of}/{kind}" for of in ("cpu", "gpu") for kind in ("mean", "stdev/relative")]
    summaries = [
        {"tag": f"nv/cold/{tag}", "name": "Time", "description": "Mean isolated kernel execution time"}
        | {"hint": "duration", "data": [{"name": "value", "type": "float64", "value": str(noise())}]}
        for tag in [*tags, "sample_size", "bw/item_rate", "bw/global/bytes_per_second", "walltime"]
    ]
    axes = [{"name": "Size", "type": "int64", "value": str(index)}]
    return {"name": f"Device=0 Size={index}", "device": 0, "axis_values": axes, "summaries": summaries}


def asv(count: int, commit: int = 0) -> str:
    columns = "result params version started_at duration stats_ci_99_a stats_ci_99_b stats_q_25 stats_q_75"
    results = {
        f"suite.time_sort{index}": [
            times(1),
            [],
            "0f" * 32,
            10**12,
            1.5,
            *(times(1) for _ in range(4)),
            [1],
            [10],
        ]
        for index in range(count)
    }
    run = {"commit_hash": f"{commit:08x}" * 5, "date": 10**12 + 1000 * commit, "params": {"machine": "a"}}
    return json.dumps(
        run | {"result_columns": [*columns.split(), "stats_number", "stats_repeat"], "results": results}
    )


def action_history(count: int) -> str:
    def entry(index: int) -> dict[str, Any]:
        person = {"email": "a@example.org", "name": "Someone", "username": "someone"}
        commit = {"author": person, "committer": person, "id": f"{index:08x}" * 5, "message": "Sort faster"}
        benches = [
            {"name": f"sort/{size}", "value": noise(), "range": "± 5", "unit": "ns/iter"}
            for size in range(10)
        ]
        return {"commit": commit, "date": 10**12 + index, "tool": "cargo", "benches": benches}

    return json.dumps({"lastUpdate": 1, "entries": {"Rust": list(map(entry, range(count // 10)))}}, indent=2)


def dotnet(index: int) -> dict[str, Any]:
    names = {
        "DisplayInfo": f"A.Sort: DefaultJob [N={index}]",
        "Type": "A",
        "Method": "Sort",
        "Parameters": f"N={index}",
    }
    statistics = figures(
        "Min Q1 Median Mean Q3 Max StandardError Variance StandardDeviation Skewness Kurtosis"
    )
    statistics |= {"N": 15, "OriginalValues": times(15), "ConfidenceInterval": figures("Margin Lower Upper")}
    return names | {"Statistics": statistics, "Memory": {"BytesAllocatedPerOperation": 16}}


def vitest(index: int) -> dict[str, Any]:
    stated = "rme totalTime min max hz period mean variance sd sem moe p75 p99 p995 p999 median"
    return {"name": f"sort {index}", "sampleCount": 1000, "samples": []} | figures(stated)


def inside(before: str, record: Callable[[int], Any], after: str) -> Callable[[int], str]:
    return lambda count: before + ",".join(json.dumps(record(index)) for index in range(count)) + after


def listed(key: str, record: Callable[[int], Any]) -> Callable[[int], str]:
    return lambda count: json.dumps({key: [record(index) for index in range(count)]}, indent=2)


def keyed(key: str, record: Callable[[int], Any]) -> Callable[[int], str]:
    return lambda count: json.dumps({key: {f"key{index}": record(index) for index in range(count)}}, indent=2)


def lines(line: str, head: str = "", tail: str = "") -> Callable[[int], str]:
    return lambda count: head + "".join(line.replace("@", str(index)) for index in range(count)) + tail


def document(count: int) -> str:
    return encode_document(load_bytes(keyed("results", phoronix)(count).encode(), "made up").runs).decode()


PHORONIX_BLOCK = "Sort 1.2\nSize: @\nSeconds < Lower Is Better\na . 12.5 |=====\n\n\n"
JSON_FORMATS = {
    ".sidebench": document,
    "Phoronix JSON": keyed("results", phoronix),
    "critcmp": keyed("benchmarks", critcmp),
    "Google Benchmark JSON": listed("benchmarks", google),
    "pytest-benchmark": listed("benchmarks", pytest_benchmark),
    "hyperfine": listed("results", hyperfine),
    "JMH JSON": lambda count: json.dumps([jmh(index) for index in range(count)], indent=2),
    "pyperf": listed("benchmarks", pyperf),
    "llama-bench": inside("[", llama_bench, "]"),
    "vLLM, appended points": inside("[", vllm, "]"),
    "vLLM, one detailed point": vllm_detailed,
    "NVBench": inside('{"devices": [], "benchmarks": [{"name": "sort", "states": [', nvbench, "]}]}"),
    "asv": asv,
    "github-action-benchmark": action_history,
    "BenchmarkDotNet": inside('{"HostEnvironmentInfo": {}, "Benchmarks": [', dotnet, "]}"),
    "Vitest": inside(
        '{"files": [{"filepath": "a", "groups": [{"fullName": "a", "benchmarks": [', vitest, "]}]}]}"
    ),
}
TEXT_FORMATS = {
    "Phoronix XML": lines(
        "<Result><Title>Sort</Title><Description>Size: @</Description><Scale>ms</Scale><Data>"
        "<Entry><Identifier>a</Identifier><Value>1.5</Value></Entry></Data></Result>",
        "<PhoronixTestSuite>",
        "</PhoronixTestSuite>",
    ),
    "Phoronix text": lines(PHORONIX_BLOCK),
    "Phoronix text on one line": lines(PHORONIX_BLOCK.replace("\n", " "), "a: Processor: Fast OS: Linux "),
    "Phoronix CSV": lines('"Sort - Size: @ (sec)",LIB,1.5,2.5\n', " ,,a,b\n"),
    "Criterion log": lines(
        "sort/@ time: [1.1 µs 1.2 µs 1.3 µs]\n change: [−1.0% +0.5% +2.0%] (p = 0.14 > 0.05)\n"
    ),
    "libtest": lines("test sort/@ ... bench: 1,234 ns/iter (+/- 56)\n"),
    "Go": lines("BenchmarkSort/@-8 1000 12.5 ns/op 16 B/op\n"),
    "Google Benchmark console": lines("sort/@ 12.5 ns 12.4 ns 1000\n", "Benchmark Time CPU Iterations\n"),
    "JMH text": lines(
        "Sorts.sort @ avgt 5 2.500 ± 0.100 us/op\n", "Benchmark (n) Mode Cnt Score Error Units\n"
    ),
    "llama-bench Markdown": lines("| tiny | pp@1 | 1.5 ± 0.1 |\n", "| model | test | t/s |\n"),
    "vLLM console": lines(
        "== Serving Benchmark Result ==\nMaximum request concurrency: @1\n"
        "Output token throughput (tok/s): 1.5\nTotal generated tokens: 9\n======\n"
    ),
    "MLPerf": lines("MLPerf Results Summary\nScenario : S@\nSamples per second: 1.5\nResult is : VALID\n"),
    "NVBench Markdown": lines("| @ | 50x | 1.5 us |\n", "## sort\n| Size | Samples | GPU Time |\n"),
    "torch.utils.benchmark": lines("sort @ | 1.5\n", "[- a -]\n | old\n"),
    "BenchmarkDotNet Markdown": lines(
        "| Sort@ | 1.5 ns | 1 ns | 1 ns |\n", "| Method | Mean | Error | StdDev |\n"
    ),
    "Catch2 console": lines("sort @ 100 2 1.5 us\n", "benchmark name samples iterations mean\n"),
    "Long table": lines("sort/@,a,1.5,ms\n", "benchmark,run,value,unit\n"),
    "Wide table": lines("sort/@,1.5,2.5\n", "benchmark,a,b\n"),
}
# One enormous line of each of these is appended to a small file of every text format.
FILLERS = [
    " ",
    "x",
    "1",
    "1 ",
    ".",
    " . ",
    "[",
    "(",
    ",",
    '"',
    "|`",
    "|**",
    "a: ",
    "time: [",
    "Benchmark",
    "1 ns ",
    " - ",
    "<",
]


def oversized() -> dict[str, Callable[[], str]]:
    many = MAX_MEASUREMENTS + 1000
    return {
        "Over the size limit": lambda: " " * (MAX_BYTES + 1),
        "80 million empty lists": lambda: "[" + "[]," * 80_000_000 + "[]]",
        "Nested 100 million deep": lambda: "[" * 100_000_000,
        "20 million empty XML elements": lambda: "<PhoronixTestSuite>" + "<a/>" * 20_000_000,
        "Too many JSON records": partial(
            lines('{"command":"sort @","mean":1.5},', '{"results":[', "{}]}"), many
        ),
        "Too many results: table of 25 runs": partial(
            lines(
                "sort/@" + ",1.5" * 25 + "\n", "benchmark" + "".join(f",run {n}" for n in range(25)) + "\n"
            ),
            many - 2000,
        ),
        **{
            f"Too many results: {name}": partial(TEXT_FORMATS[name], many)
            for name in ("Criterion log", "Go", "Long table")
        },
    }


def best(*jobs: Callable[[], object]) -> list[float]:
    def seconds(job: Callable[[], object]) -> float:
        gc.collect()  # or one job pays for another's garbage
        start = time.process_time()
        job()
        return time.process_time() - start

    rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
    return [min(column) for column in zip(*rounds, strict=True)]


def reader(text: str) -> Callable[[], object]:
    return partial(load_bytes, text.encode(), "made up")


def attempt(text: str) -> None:
    with suppress(ReadError):
        reader(text)()


def verdict(figure: float, target: float) -> str:
    return f"≤ {target:g}: {'met' if figure <= target else 'MISSED'}"


def heading(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def against_json(count: int) -> None:
    heading("Format", "MB", "Reading over `json.loads`", "Target")
    for name, make in JSON_FORMATS.items():
        text = make(count)
        ours, theirs = best(reader(text), partial(json.loads, text.encode()))
        ratio = ours / theirs
        print(f"| {name} | {len(text) / 1e6:.1f} | {ratio:.1f}× | {verdict(ratio, JSON_TARGET)} |")


def linearity(count: int) -> None:
    heading("Format", "µs per record", f"Cost per record at {GROWTH}× the size", "Target")
    for name, make in (JSON_FORMATS | TEXT_FORMATS).items():
        small, large = best(reader(make(count // GROWTH)), reader(make(count)))
        growth = large / small / GROWTH
        print(f"| {name} | {large / count * 1e6:.0f} | {growth:.2f}× | {verdict(growth, LINEAR_TARGET)} |")


def long_lines(count: int) -> None:
    heading(
        "Format, then one enormous line", "Slowest filler", "ns per byte", f"At {GROWTH}× the size", "Target"
    )
    for name, make in TEXT_FORMATS.items():
        start = make(3)
        costs = []
        for filler in FILLERS:
            line = filler * (4 * count // len(filler))
            small, large = best(partial(attempt, start + line), partial(attempt, start + line * GROWTH))
            costs.append((large / (len(line) * GROWTH), large / small / GROWTH, filler))
        cost, growth, filler = max(costs)
        print(
            f"| {name} | `{filler!r}` | {cost * 1e9:.0f} | {growth:.2f}× | {verdict(growth, LINEAR_TARGET)} |"
        )


def asv_folder(results: int = 3000, benchmarks: int = 30) -> None:
    heading("Folder", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        for commit in range(results):
            Path(folder, f"{commit:08x}-py3.json").write_text(asv(benchmarks, commit))
        (seconds,) = best(partial(load_path, Path(folder)))
    print(f"| {results:,} asv results of {benchmarks} benchmarks | {seconds:.1f} |")


def refusals() -> None:
    heading("Input, gzipped", "Seconds until refused", "Peak MB", "Target")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "oversized.gz"
        for name, make in oversized().items():
            path.write_bytes(gzip.compress(make().encode(), compresslevel=1))
            child = subprocess.run(
                [sys.executable, __file__, "--refuse", path], stdout=subprocess.PIPE, check=True
            )
            seconds, megabytes = map(float, child.stdout.split())
            print(f"| {name} | {seconds:.1f} | {megabytes:,.0f} | {verdict(seconds, REFUSAL_TARGET)} |")


def refuse(path: Path) -> None:
    """Runs in a process of its own, whose peak memory is then this file's. Needs Linux."""
    try:
        load_bytes(path.read_bytes(), "made up")
    except ReadError as error:
        if "limit" not in str(error):
            raise
        peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        print(time.process_time(), int(peak) / 1024)
    else:
        sys.exit("the file was accepted")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--records", type=int, default=16_000)
    parser.add_argument("--skip-limits", action="store_true")
    parser.add_argument("--refuse", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.refuse:
        refuse(arguments.refuse)
        return
    against_json(arguments.records)
    asv_folder()
    linearity(arguments.records)
    long_lines(arguments.records)
    if not arguments.skip_limits:
        refusals()


if __name__ == "__main__":
    main()
