import json
import math
from array import array

import pytest

import sidebench
from sidebench.formats.load import load_path
from sidebench.results import document, model
from sidebench.results.document import encode_document
from sidebench.results.errors import WriteError
from sidebench.results.model import Change, Interval, Throughput
from tests.analysis.builders import measurement, run

RUNS = [run("a", measurement("x", 1.0), measurement("y", 2.0))]


@pytest.mark.parametrize(
    ("limit", "most"), [("MAX_MEASUREMENTS", 2), ("MAX_BYTES", len(document.encode_document(RUNS)))]
)
def test_what_could_not_be_reopened_is_not_saved(tmp_path, monkeypatch, limit, most):
    path = tmp_path / "saved.sidebench"
    monkeypatch.setattr(document, limit, most)
    document.write_document(path, RUNS)
    for runs, cause in [(RUNS * 2, "could not be opened again"), ([], "no runs")]:
        with pytest.raises(WriteError, match=cause):
            document.write_document(path, runs)
    assert [each.measurements for each in load_path(path).runs] == [RUNS[0].measurements]


def test_numbers_that_json_lacks_do_not_spoil_a_document(tmp_path):
    odd = measurement("x", 1.0, interval=Interval(0.5, 2, math.nan), change=Change(math.inf, p=0.5))
    document.write_document(tmp_path / "odd.sidebench", [run("a", odd)])
    (read,) = load_path(tmp_path / "odd.sidebench").runs[0].measurements
    assert (read, read.interval, read.change) == (odd, None, Change(None, p=0.5))


@pytest.mark.parametrize("indent", [None, 1])
def test_fields_of_a_later_version_survive(tmp_path, indent):
    known = measurement("x", 1.0, interval=Interval(0.5, 2), throughput=[Throughput(1, "B/s")] * 2)
    content = json.loads(document.encode_document([run("a", known, known)], {"filter": "x"}))
    stored = content["runs"][0]
    first = stored["measurements"][0]
    for part in (content, content["view"], stored, first, first["interval"], first["throughput"][1]):
        part |= {"later": {"list": [1, None]}, "$unknown": 2}
    path = tmp_path / "later.sidebench"
    path.write_text(json.dumps(content, indent=indent, separators=(",", ":")))
    loaded = load_path(path)
    saved = json.loads(document.encode_document(loaded.runs, loaded.view))
    assert saved == content | {"runs": [stored | {"id": loaded.runs[0].id, "source": loaded.runs[0].source}]}


def test_a_document_is_written_and_read_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(document, "_PIECE_BYTES", 10)
    monkeypatch.setattr(document, "_PIECE_MEASUREMENTS", 2)
    runs = [run(name, *(measurement(f'}},{{"name":{n}', n + 1.0) for n in range(5))) for name in "ab"]
    fractions = []
    content = document.decode_document(document.encode_document(runs), fractions.append)
    assert document.parse_document(content).runs == runs
    assert len(fractions) == 10


def test_packed_samples_give_the_same_reports_and_document(monkeypatch, tmp_path):
    sampled = [measurement(f"sort/{n}", [n * 1.0, n * 1.1, n * 0.9, n * 1.2]) for n in (1, 2, 4)]
    path = tmp_path / "large.sidebench"
    path.write_bytes(encode_document([run("old", *sampled), run("new", *sampled[::-1])]))

    def outputs():
        runs = sidebench.read(path)
        result = sidebench.compare(runs)
        kinds = {type(each.samples) for one in runs for each in one.measurements if each.samples}
        return kinds, [encode_document(runs), *map(result.report, ("json", "html", "table"))]

    listed = outputs()
    monkeypatch.setattr(model, "_MOST_UNPACKED", 0)
    packed = outputs()
    assert (listed[0], packed[0]) == ({list}, {array})
    assert packed[1] == listed[1]
