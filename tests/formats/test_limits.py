"""Input beyond the limits is refused. benchmarks/reading.py measures how soon."""

import gzip
import json

import pytest

from sidebench.formats import decoding, limits
from sidebench.formats.load import load_path
from sidebench.results.errors import ReadError
from tests.formats.samples import GO, JSON_SAMPLES, PTS_XML, SAMPLES, load, measurements


def test_a_file_that_is_too_large_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(ReadError, match="too large: the limit is 256 MB"):
        load_path(tmp_path / "huge")


def test_the_size_limit_holds_after_decompression(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    monkeypatch.setattr(decoding, "MAX_BYTES", 2**20)
    assert measurements(gzip.compress(GO.encode().ljust(2**20)))
    with pytest.raises(ReadError, match="too large"):
        load(gzip.compress(GO.encode().ljust(2**20 + 1)))


@pytest.mark.parametrize("name", SAMPLES)
def test_every_reader_counts_its_measurements(monkeypatch, name):
    count = len(measurements(SAMPLES[name]))
    monkeypatch.setattr(limits, "MAX_MEASUREMENTS", count - 1)
    with pytest.raises(ReadError, match="too many results"):
        load(SAMPLES[name])


def test_the_files_of_a_folder_count_together(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_MEASUREMENTS", 5)
    for name in "ab":
        (tmp_path / name).write_text(GO)
    with pytest.raises(ReadError, match="too many results"):
        load_path(tmp_path)


def nested(levels):
    """A result whose JSON is `levels` deep."""
    return (
        json.dumps(JSON_SAMPLES["hyperfine"])[:-1]
        + ', "extra": '
        + "[" * (levels - 1)
        + "]" * (levels - 1)
        + "}"
    )


def test_json_nesting():
    assert measurements(nested(100))
    with pytest.raises(ReadError, match="nested too deeply"):
        load(nested(200_000))


@pytest.mark.parametrize("empty", ["[]", "{}"])
def test_millions_of_empty_containers(empty):
    with pytest.raises(ReadError, match="beyond the limits"):
        load('{"format": "sidebench", "version": 1, "runs": [' + f"{empty}," * 2_000_000 + "{}]}")


def test_xml_nesting_and_millions_of_elements():
    with pytest.raises(ReadError, match="nested too deeply"):
        load(PTS_XML.replace("<Data>", "<a>" * 100))
    with pytest.raises(ReadError, match="beyond the limits"):
        load(PTS_XML.replace("<Data>", "<Data>" + "<a/>" * 2_000_000))


def test_xml_entities_are_refused(tmp_path):
    (tmp_path / "private").write_text("not a title")
    for definition in ('"Sort"', f'SYSTEM "{(tmp_path / "private").as_uri()}"'):
        declared = f"<!DOCTYPE PhoronixTestSuite [<!ENTITY title {definition}>]>\n<PhoronixTestSuite>"
        with pytest.raises(ReadError, match="entities, which are refused"):
            load(PTS_XML.replace("<PhoronixTestSuite>", declared).replace(">Sort<", ">&title;<"))
