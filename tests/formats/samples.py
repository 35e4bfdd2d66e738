"""One small file of each format. In each, the first result takes 2.5 µs, or is a rate of 250."""

import json

from sidebench.formats.load import load_bytes
from tests.formats import ml_samples

CRITERION = """\
Benchmarking sort/1000: Collecting 50 samples in estimated 1.0 s (130k iterations)
Benchmarking sort/1000: Analyzing
sort/1000               time:   [998.10 ns 2.5000 µs 2.6000 µs]
                        thrpt:  [384.62 Melem/s 400.00 Melem/s 1.0019 Gelem/s]
                        thrpt:  [1.0000 GiB/s 2.0000 GiB/s 3.0000 GiB/s]
                 change:
                        time:   [−12.000% −10.000% −8.0000%] (p = 0.00 < 0.05)
                        thrpt:  [+8.6957% +11.111% +13.636%]
                        Performance has improved.
Found 3 outliers among 50 measurements (6.00%)
  2 (4.00%) high mild
  1 (2.00%) low severe
a name that is too long for its line/Größe
                        time:   [1.0000 ms 2.0000 ms 3.0000 ms]
                        change: [−1.0000% +0.5000% +2.0000%] (p = 0.14 > 0.05)
                        No change in performance detected.
"""

LIBTEST = """\
running 3 tests
test slow ... ignored
test sort/1000 ... bench:       2,500 ns/iter (+/- 56) = 400 MB/s
test text::parse ... bench:   1,234.56 ns/iter (+/- 7.89)
"""

GO = """\
goos: linux
pkg: example.com/sorting
cpu: Some Processor
BenchmarkSort/1000-8   \t  500000\t      2400 ns/op\t 410.00 MB/s\t      16 B/op
BenchmarkSort/1000-8   \t  500000\t      2500 ns/op\t 400.00 MB/s\t      16 B/op
BenchmarkHash-8        \t 9000000\t        12.5 ns/op
BenchmarkSort/1000-8   \t  500000\t      9000 ns/op\t 111.00 MB/s\t      16 B/op
PASS
"""

GOOGLE_CONSOLE = """\
Run on (8 X 3000 MHz CPU s)
-----------------------------------------------------
Benchmark           Time             CPU   Iterations UserCounters...
-----------------------------------------------------
sort/1000        2.50 us         2.40 us       280000 items_per_second=400M/s misses=1.5k
map<int, int>     120 ns          119 ns      5000000 warm cache
gpu          ERROR OCCURRED: 'no device'
"""

JMH_TEXT = """\
Benchmark                 (size)   Mode  Cnt    Score   Error  Units
Sorts.sort                  1000   avgt    5    2.500 ± 0.100  us/op
Sorts.sort:gc.alloc.rate    1000   avgt    5   10.000 ± 1.000  MB/sec
Sorts.hash                   N/A  thrpt       120.000          ops/ms
"""

PTS_TEXT = """\
Sorting
Two machines testing via the Phoronix Test Suite.


Zürich 1: 

\tProcessor: Fast @ 4.00GHz (8 Cores), Disk: 1TB A, 2TB B

\tOS: Debian 12, Screen Resolution: 1920x1080

slow: 

\tProcessor: Slow @ 1.00GHz (2 Cores)

\tOS: Debian 11, File-System: ext4


Sort 1.2
Size: 1000
Seconds < Lower Is Better
Zürich 1 . 0.0000025 |=====
slow ..... 0.000005  |==========


Web Server 2.4
Static Pages - Connections: 20
Requests Per Second > Higher Is Better
Zürich 1 . 900.50 |==========
"""  # noqa: W291

PTS_XML = """\
<?xml version="1.0"?>
<PhoronixTestSuite>
  <System><Identifier>Zürich 1</Identifier><Hardware>Processor: Fast, Memory: 8GB</Hardware></System>
  <Result>
    <Title>Sort</Title><AppVersion>1.2</AppVersion><Description>Size: 1000</Description>
    <Scale>Seconds</Scale><Proportion>LIB</Proportion>
    <Data><Entry>
      <Identifier>Zürich 1</Identifier><Value>0.0000025</Value><RawString>0.0000024:0.0000026</RawString>
      <JSON>{"min-result":"0.000001:0.000002","max-result":"0.000003:0.000004"}</JSON>
    </Entry></Data>
  </Result>
</PhoronixTestSuite>
"""

PTS_CSV = """\
Sorting

 ,,"Zürich 1","slow"
Processor,,Fast,Slow
OS,,Debian 12,Debian 11

 ,,"Zürich 1","slow"
"Sort - Size: 1000 (sec)",LIB,0.0000025,0.000005
"Web Server - Static Pages - Connections: 20 (Reqs/sec)",HIB,900.50,
"""

PTS_RAW_CSV = """\
Sorting,

"Sort 1.2 - Size: 1000",
Lower Results Are Better

"Zürich 1",0.000002,0.000003
"""

LONG_TABLE = """\
benchmark,run,value,unit,better
sort/1000,Zürich,0.0000025,s,lower
sort/1000,slow,1234.5,ms,lower
"""

WIDE_TABLE = """\
benchmark,Zürich (s),slow (ms)
sort/1000,0.0000025,1234.5
hash,0.5,
"""


def estimate(nanoseconds):
    bounds = {"confidence_level": 0.95, "lower_bound": nanoseconds - 100, "upper_bound": nanoseconds + 100}
    return {"point_estimate": nanoseconds, "confidence_interval": bounds}


BENCHMARK = {"full_id": "sort/1000", "directory_name": "sort/1000", "throughput": {"Elements": 1000}}
CARGO_CRITERION = {
    "reason": "benchmark-complete",
    "id": "sort/1000",
    "unit": "ns",
    "iteration_count": [10, 20],
    "measured_values": [24000.0, 52000.0],
    "throughput": [{"per_iteration": 1000, "unit": "elements"}],
    "typical": {"estimate": 2500.0, "lower_bound": 2400.0, "upper_bound": 2600.0, "unit": "ns"},
    "change": {
        "mean": {"estimate": -0.1, "lower_bound": -0.2, "upper_bound": 0.0, "unit": "%"},
        "change": "Improved",
    },
}
JSON_SAMPLES = {
    "pts": {
        "title": "Sorting",
        "systems": {"a": {"hardware": {"Processor": "Fast"}, "timestamp": "2024-01-02 03:04:05"}},
        "results": {
            "0af3": {
                "title": "Sort",
                "description": "Size: 1000",
                "scale": "Seconds",
                "proportion": "LIB",
                "results": {"a": {"value": 2.5e-6, "raw_values": [2.4e-6, 2.6e-6], "min_result": ["0"]}},
            }
        },
    },
    "critcmp": {
        "name": "before",
        "benchmarks": {
            "sort/1000": {
                "criterion_benchmark_v1": BENCHMARK,
                "criterion_estimates_v1": {"mean": estimate(2700), "slope": estimate(2500)},
            }
        },
    },
    "google": {
        "context": {"date": "2024/01/02 03:04:05", "caches": [{"type": "Data", "level": 1, "size": 32768}]},
        "benchmarks": [
            {
                "name": "sort/1000",
                "iterations": 9,
                "real_time": 2.4,
                "cpu_time": 2.0,
                "time_unit": "us",
                "hits": 3,
            },
            {"name": "sort/1000", "iterations": 9, "real_time": 2600, "cpu_time": 2200, "hits": 5},
        ],
    },
    "pytest-benchmark": {
        "machine_info": {"system": "Linux", "cpu": {"brand_raw": "Fast"}},
        "commit_info": {"id": "0123456789abcdef", "dirty": True},
        "benchmarks": [
            {
                "fullname": "test_sort.py::test_sort[quick-1000]",
                "params": {"size": 1000, "method": "UNSERIALIZABLE[<function quick at 0x7f00>]"},
                "stats": {"mean": 2.5e-6, "stddev": 1e-7, "rounds": 2, "data": [2.4e-6, 2.6e-6]},
            }
        ],
    },
    "hyperfine": {
        "results": [
            {
                "command": "sort -n 1000",
                "mean": 2.5e-6,
                "stddev": 1e-7,
                "user": 1e-6,
                "times": [2.4e-6, 2.6e-6],
                "exit_codes": [0, 0],
                "parameters": {"size": "1000"},
            }
        ]
    },
    "jmh": [
        {
            "benchmark": "org.example.Sorts.sort",
            "mode": "avgt",
            "params": {"size": "1000"},
            "jvmArgs": ["-Xmx1g"],
            "primaryMetric": {
                "score": 2.5,
                "scoreError": 0.1,
                "scoreUnit": "us/op",
                "rawData": [[2, 2.5], [2.5, 3]],
            },
            "secondaryMetrics": {
                "·gc.count": {
                    "score": 8,
                    "scoreError": "NaN",
                    "scoreUnit": "counts",
                    "rawData": [[2, 2], [2, 2]],
                }
            },
        }
    ],
    "pyperf": {
        "metadata": {"name": "sort", "cpu_model_name": "Fast"},
        "benchmarks": [
            {"runs": [{"warmups": [[1, 9.0]]}, {"values": [2e-6, 2.5e-6]}, {"values": [2.5e-6, 3e-6]}]}
        ],
    },
    "document": {
        "format": "sidebench",
        "version": 1,
        "runs": [
            {
                "name": "a",
                "measurements": [{"name": "sort/1000", "unit": "s", "better": None, "value": 2.5e-6}],
            }
        ],
    },
    **ml_samples.JSON_SAMPLES,
}

TABLES = {"pts-csv": PTS_CSV, "pts-raw-csv": PTS_RAW_CSV, "long": LONG_TABLE, "wide": WIDE_TABLE}
SAMPLES = {
    "criterion": CRITERION,
    "cargo-criterion": f'{{"reason":"compiler-artifact"}}\n{json.dumps(CARGO_CRITERION)}\n',
    "libtest": LIBTEST,
    "go": GO,
    "go-json": "".join(
        json.dumps({"Action": "output", "Output": GO[at : at + 30]}) + "\n" for at in range(0, 400, 30)
    ),
    "google-console": GOOGLE_CONSOLE,
    "jmh-text": JMH_TEXT,
    "pts-text": PTS_TEXT,
    "pts-collapsed": " ".join(PTS_TEXT.split()) + "\n",
    "pts-xml": PTS_XML,
    **TABLES,
    **ml_samples.TEXT_SAMPLES,
    **{
        name: json.dumps(content, indent=1, ensure_ascii=False) + "\n"
        for name, content in JSON_SAMPLES.items()
    },
}


def load(content):
    """Loads bytes, text, or what is to be written as JSON, from a file called sample.txt."""
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    return load_bytes(text if isinstance(text, bytes) else text.encode(), "sample.txt")


def measurements(content):
    return [measurement for run in load(content).runs for measurement in run.measurements]


def values(content):
    """Each run's name and its headlines."""
    return [
        (run.name, {m.name: m.value for m in run.measurements if not m.metric}) for run in load(content).runs
    ]


def keys(content):
    """What decides which rows meet."""
    return [(m.family, m.parameters, m.metric, m.unit) for m in measurements(content)]


def folder_of(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(
            content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
        )
    return folder
