"""The public files of the machine-learning and continuous-benchmarking tools, and what they must give."""

import json
import re

import pytest

from sidebench.formats.load import load_path
from sidebench.results.document import encode_document
from tests.conftest import SHARED, real_cases

SAMPLES = SHARED / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes()) if SAMPLES.is_dir() else {}
# The three rows of a Go benchmark with a second figure are one result. A crashed log fails in its two rows.
OURS = {
    "github-action-benchmark/many-tools.data.js": {"results": 104},
    "llama-bench/backends-markdown": {"without_value": 2},
    "mlperf/invalid-summary.txt": {"without_value": 1},
}


@pytest.mark.parametrize("name", real_cases(list(EXPECTED), 44))
def test_expected_figures(name):
    expected = EXPECTED[name] | OURS.get(name, {})
    loaded = load_path(SAMPLES / name)
    found = [m for run in loaded.runs for m in run.measurements if m.metric in (None, "throughput")]
    valued = [m for m in found if m.value is not None and "INVALID" not in m.message]
    assert (len(valued), len(found) - len(valued)) == (expected["results"], expected.get("without_value", 0))
    for spot in expected["spot"]:
        named = [m for m in valued if all(word in m.name for word in spot["benchmark_contains"])]
        assert (pytest.approx(spot["value"], rel=1e-7, abs=0), spot["better"]) in [
            (m.value, m.better) for m in named
        ]
    if "commits" in expected:
        assert (
            len({run.commit for run in loaded.runs if any(m.value for m in run.measurements)})
            == expected["commits"]
        )
        assert all(run.date for run in loaded.runs)
    assert (len(loaded.warnings), len(loaded.errors)) == ((1, 1) if name == "asv/version-1" else (0, 0))
    saved = encode_document(loaded.runs).decode().replace(json.dumps(str(SAMPLES))[1:-1], "")
    assert not re.search(r"/home/|@example|A Developer", saved)
