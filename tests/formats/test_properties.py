"""What holds for any document, and for any damage to any file."""

import copy
import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidebench.formats.load import load_path
from sidebench.results.document import encode_document
from sidebench.results.errors import ReadError
from sidebench.results.identity import identified
from sidebench.results.model import Change, Interval, Measurement, Run, Throughput
from tests.formats.samples import CARGO_CRITERION, JSON_SAMPLES, SAMPLES, load

VERSION_1 = Path(__file__).with_name("version-1.sidebench")

# Text that decoding would mend in a log, or that marks another format.
tricky = st.sampled_from(
    ["Âµs", "\xa0", "\ufeff", "\x1b[1m", "\r\n", "e\u0301", "<PhoronixTestSuite>", '\\"[{']
)
texts = st.text(max_size=8) | tricky
names = texts.filter(bool)
numbers = st.floats(allow_nan=False, allow_infinity=False)
mappings = st.dictionaries(texts, texts, max_size=2)
any_measurement = st.builds(
    Measurement,
    name=names,
    family=names,
    parameters=mappings,
    metric=st.none() | names,
    unit=texts,
    better=st.sampled_from([None, "higher", "lower"]),
    value=st.none() | st.floats(),
    status=st.sampled_from(["ok", "failed", "pass", "series"]),
    samples=st.lists(st.floats(), max_size=3),
    interval=st.none() | st.builds(Interval, st.floats(), st.floats()),
    deviation=st.none() | st.floats(),
    extremes=st.none() | st.tuples(numbers, numbers),
    throughput=st.lists(st.builds(Throughput, st.floats(), texts), max_size=1),
    change=st.none() | st.builds(Change, st.none() | numbers),
    series=st.lists(st.floats(), max_size=2),
    details=mappings,
)
any_run = st.builds(
    Run, name=texts, source=names, system=mappings, measurements=st.lists(any_measurement, max_size=3)
)


@given(
    st.lists(any_run, min_size=1, max_size=2).map(identified),
    st.none() | st.fixed_dictionaries({"filter": texts}),
)
def test_a_document_survives_writing_and_reading(runs, view):
    loaded = load(encode_document(runs, view))
    assert (loaded.runs, loaded.view, loaded.warnings) == (runs, view, [])


def test_a_version_1_document_still_reads_and_loses_no_field():
    stored = json.loads(VERSION_1.read_bytes())
    loaded = load_path(VERSION_1)
    assert json.loads(encode_document(loaded.runs, loaded.view)) == stored


def check(content):
    """The content gives our own error, or results that can be saved and opened again."""
    try:
        loaded = load(content)
    except ReadError as error:
        assert str(error).startswith("sample.txt: ")
    else:
        assert load(encode_document(loaded.runs)).runs == loaded.runs


PIECES = [
    *b'0 9 . , ; : - e " \\ [ ] { } < > | = % ( ) nan inf 1e999 1e308 \xff \x00'.split(),
    b" ",
    b"\n",
    b"\t",
    b"",
]
PIECES += ["²".encode(), b"9" * 5000]


def mutated(data, generator):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(data) + 1)
        other = generator.randrange(len(data) + 1)
        piece = generator.choice([generator.choice(PIECES), data[other : other + generator.randrange(80)]])
        data = data[:start] + piece + data[start + generator.choice([0, 1, 1, 5, 40]) :]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_truncated_and_mutated_samples(name):
    data = SAMPLES[name].encode()
    generator = random.Random(name)
    for size in range(0, len(data), 7):
        check(data[:size])
    for _ in range(120):
        check(mutated(data, generator))


def test_truncated_and_mutated_public_files(corpus):
    generator = random.Random(0)
    paths = [path for path in sorted(corpus.glob("*/*.*")) if path.stat().st_size < 30_000]
    assert paths
    for path in paths:
        data = path.read_bytes()
        for _ in range(3):
            check(data[: generator.randrange(len(data))])
            check(mutated(data, generator))


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize(
    "content", [*JSON_SAMPLES.values(), CARGO_CRITERION], ids=[*JSON_SAMPLES, "cargo-criterion"]
)
def test_any_field_may_hold_anything(content):
    content = copy.deepcopy(content)
    for container, key in list(places(content)):
        original = container[key]
        for wrong in (
            None,
            True,
            0,
            -1,
            1e308,
            10**400,
            float("nan"),
            "",
            "x",
            "\ud800",
            [],
            [[]],
            {},
            {"a": {}},
        ):
            container[key] = wrong
            check(content)
        container[key] = original
