"""Files as they are really saved read like clean ones."""

import gzip
import re
import unicodedata

import pytest

from sidebench.results.errors import ReadError
from tests.formats.ml_samples import RATES
from tests.formats.samples import CRITERION, SAMPLES, TABLES, load, measurements, values


def prefixed(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


def mangled(page):
    return lambda text: re.sub("[µ−±]", lambda symbol: symbol[0].encode().decode(page), text).encode("utf-16")


DAMAGE = {
    **{name: lambda text, name=name: text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    **{f"{name} unmarked": lambda text, name=name: text.encode(name) for name in ("utf-16-le", "utf-16-be")},
    "windows code page": lambda text: text.replace("−", "-").encode("cp1252"),
    **{
        f"mojibake {page}": mangled(page)
        for page in ("cp437", "cp850", "cp866", "cp1252", "latin-1", "mac-roman")
    },
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "   \n"),
    "blank lines between": lambda text: text.replace("\n", "\n\n"),
    "colours": lambda text: re.sub(r"(\d+)", "\x1b[1;32m\\1\x1b[0m", text),
    "github actions": prefixed("2026-08-02T22:16:31.3587981Z "),
    "gh run view": prefixed("bench\tRun benchmarks\t2026-08-02T22:16:31.3587981Z "),
    "jenkins": prefixed("[12:34:56] "),
    "docker build": prefixed("#12 3.456 "),
    "fence": lambda text: f"```text\n{text}```\n",
    "greek mu": lambda text: text.replace("µ", "μ"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_starts_with_its_known_time(name):
    assert measurements(SAMPLES[name])[0].value == pytest.approx(
        250 if name in RATES else 2.5e-6, rel=1e-12, abs=0
    )
    assert load(SAMPLES[name]).warnings == []


def content(loaded):
    return [(run.name, run.system, run.measurements) for run in loaded.runs], loaded.warnings


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_nothing(damage):
    for name, text in SAMPLES.items():
        assert content(load(DAMAGE[damage](text))) == content(load(text)), name


@pytest.mark.parametrize("name", SAMPLES)
def test_prose_around_the_results_is_ignored(name):
    framed = f"Results [draft] of {{today}}, as promised.\n\n{SAMPLES[name]}\n\n\nThanks for reading\n"
    assert measurements(framed) == measurements(SAMPLES[name])


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("Sort 1,2", "Sort 1.2"),
        lambda text: text.replace(",", "\t"),
        lambda text: "sep=;\n" + text.replace(",", ";"),
        lambda text: text.replace('"', "").replace("\n", ",,\n,,,,\n"),
        lambda text: text.replace(",", " , "),
        prefixed(",,"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
    ids=["decimal commas", "tabs", "declared", "padded", "aligned", "margin", "decomposed accents"],
)
def test_a_spreadsheet_changes_nothing(name, resave):
    assert values(resave(TABLES[name])) == values(TABLES[name])


def test_a_web_copy_of_a_log():
    copy = "311 lines\nPlaintext\n" + "\n|\n|\n".join(
        " ".join(line.split()) for line in CRITERION.splitlines()
    )
    assert measurements(copy) == measurements(CRITERION)
    assert measurements(CRITERION.replace(" ", "\xa0")) == measurements(CRITERION)


def test_micro_in_the_console_code_page():
    assert measurements("sort time: [2.4 µs 2.5 µs 2.6 µs]".encode("cp437"))[0].value == 2.5e-6


@pytest.mark.parametrize("remains", ["?", "??", "\ufffd", ""])
def test_a_lost_micro_sign_is_refused_and_not_read_as_seconds(remains):
    loaded = load(CRITERION.replace("µ", remains))
    assert [m.value for m in loaded.runs[0].measurements] == [0.002]
    assert "sample.txt: line 3: skipped" in loaded.warnings[0]


def test_a_lost_minus_sign_does_not_turn_a_gain_into_a_loss():
    for remains in ("?", ""):
        loaded = load(CRITERION.replace("−", remains))
        assert [(m.value, m.change) for m in loaded.runs[0].measurements] == [(2.5e-6, None), (0.002, None)]
        assert "line 7" in loaded.warnings[0]


def test_a_few_lines_that_look_prefixed_are_data():
    table = "benchmark,old\n12:30:00 burst,1\nsteady,2\nidle,3\n"
    assert values(table) == [("old", {"12:30:00 burst": 1, "steady": 2, "idle": 3})]


def test_unescaped_windows_paths_in_json():
    text = (
        '{"context": {"executable": "C:\\Users\\me\\a.exe"}, "benchmarks": [{"name": "a", "real_time": 1}]}'
    )
    assert load(text).runs[0].system == {"executable": "C:\\Users\\me\\a.exe"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xff\xfe \x00\r\x00\n\x00", "is empty"),
        (bytes(range(256)) * 4, "is binary"),
        (b"\0" * 4096, "is binary"),
        (b"PK\x03\x04" + b"x" * 99, "a zip archive; unpack it"),
        (gzip.compress(CRITERION.encode())[:-20], "gzip file is cut off"),
        (b"\x1f\x8bnot really", "gzip file is damaged"),
        (b"Dear all,\nthe results, such as they are, will follow.\nYours, in haste\n", "format is unknown"),
        (b'{"name": "a", "version": 1}', "format is unknown"),
        (b"<svg><g/></svg>", "format is unknown"),
        (b'{"results": [{"command": "a", "mean": 1.', "JSON is cut off at line 1"),
        (b'As promised, {"title": "a", "results": {"x": 1, "y": 2', "JSON is cut off"),
        (b'{"results": [\n{"command": "a" "mean": 1}]}', "JSON is damaged at line 2, column 17"),
        (SAMPLES["pts-xml"][:300].encode(), "XML is cut off at line 7"),
        (
            SAMPLES["pts-xml"].replace("</Title>", "</T>").encode(),
            r"XML is damaged \(mismatched tag\) at line 5",
        ),
        (b'{"format": "sidebench", "version": 2, "runs": []}', "newer sidebench"),
        (b'{"context": {}, "benchmarks": []}', "holds no results"),
        (b"Benchmark 1: ls\n  Time (mean \xc2\xb1 \xcf\x83):  1.8 ms\n", "--export-json"),
        (b"Benchmarking sort: Warming up for 3.0000 s\n", "cut off before its first result"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_cause(data, cause):
    with pytest.raises(ReadError, match=rf"^sample\.txt: .*{cause}"):
        load(data)
