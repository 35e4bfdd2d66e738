"""Every figure that the public corpus states, and the agreement of one result's exports."""

import json

import pytest

from sidebench.formats.load import load_path
from sidebench.results.errors import ReadError
from sidebench.results.units import parse_unit
from tests.conftest import SHARED, real_cases

ENTRIES = [
    pytest.param(path.parent / name, expected, id=f"{path.parent.name}/{name}")
    for path in sorted(SHARED.glob("corpus/*/expected.json"))
    for name, expected in json.loads(path.read_text(encoding="utf-8")).items()
]


def results(runs):
    return [(run, m) for run in runs for m in run.measurements if m.metric is None and m.status == "ok"]


def key(measurement):
    return measurement.family, tuple(measurement.parameters.items()), parse_unit(measurement.unit).kind


def containing(words, found):
    """The results of the one benchmark whose name holds the words, or else whose name and unit do."""
    for label in (lambda m: m.name, lambda m: f"{m.name} {m.unit}"):
        matching = [(run, m) for run, m in found if all(word in label(m) for word in words)]
        if len({(m.name, m.unit) for _, m in matching}) == 1:
            return matching
    pytest.fail(f"{words} match {[m.name for _, m in matching]}")


@pytest.mark.parametrize(("path", "expected"), real_cases(ENTRIES, 94, arguments=2))
def test_expected_figures(path, expected):
    loaded = load_path(path)
    found = results(loaded.runs)
    if "benchmarks" in expected:
        assert len({m.name for _, m in found}) == expected["benchmarks"]
    else:
        assert len(loaded.runs) == expected["runs"]
        assert len({(run.id, *key(m)) for run, m in found}) == expected["measurements"]
    for spot in expected["spot"]:
        matching = containing(spot["benchmark_contains"], found)
        measurements = [m for run, m in matching if run.name == spot.get("run", run.name)]
        values = spot.get("all_seconds") or [spot.get("seconds", spot.get("value"))]
        assert [m.value for m in measurements] == pytest.approx(values, rel=1e-7, abs=0)
        assert measurements[-1].unit == spot.get("unit", "s")
        is_rate = spot.get("unit", "s").startswith("ops/")
        assert measurements[-1].better == spot.get("better", "higher" if is_rate else "lower")
    assert loaded.errors == []
    assert loaded.warnings == [] or path.name.endswith(".raw.csv")


def cells(path):
    return [(run.name, m) for run in load_path(path).runs for m in run.measurements if m.status != "failed"]


@pytest.mark.parametrize(
    "export",
    [
        *(
            f"docker-hosts.{kind}"
            for kind in ("json", "txt", "v7.txt", "collapsed.txt", "csv", "v10.8.6.csv")
        ),
        *(f"nginx-flags.{kind}" for kind in ("json", "console.txt", "collapsed.txt", "csv")),
        *(
            f"{stem}.{kind}"
            for stem in ("schedulers-sensors", "pjdfstest-pass-fail")
            for kind in ("json", "txt", "csv")
        ),
        *("unicode-runs.json", "unicode-runs.txt", "pi-iozone.csv"),
    ],
)
def test_phoronix_exports_match_the_original_row_for_row(corpus, export):
    original = cells(corpus / "pts" / f"{export.split('.')[0]}.xml")
    exported = cells(corpus / "pts" / export)
    assert [(run, m.name, key(m), m.status, m.better) for run, m in exported] == [
        (run, m.name, key(m), m.status, m.better) for run, m in original
    ]
    assert [m.value for _, m in exported] == pytest.approx([m.value for _, m in original], abs=0.005)
    if not export.endswith("csv"):
        assert [m.version for _, m in exported] == [m.version for _, m in original]


@pytest.mark.parametrize("export", ["docker-hosts.raw.csv", "ec2-stream.resaved.csv"])
def test_phoronix_exports_without_units_keep_the_names(corpus, export):
    original = {
        (run, key(m)[:2]): m.value for run, m in cells(corpus / "pts" / f"{export.split('.')[0]}.xml")
    }
    for run, measurement in cells(corpus / "pts" / export):
        assert measurement.value == pytest.approx(original[run, key(measurement)[:2]], abs=0.01)


@pytest.mark.parametrize("export", ["json", "txt", "collapsed.txt", "csv", "v7.csv"])
def test_phoronix_exports_describe_the_same_systems(corpus, export):
    originals = load_path(corpus / "pts/docker-hosts.xml").runs
    for original, run in zip(originals, load_path(corpus / f"pts/docker-hosts.{export}").runs, strict=True):
        assert run.system.items() <= original.system.items()
        assert run.system["System Layer" if "Windows" in run.name else "Screen Resolution"]


def test_phoronix_failures_repeats_and_sensors(corpus):
    (run,) = load_path(corpus / "pts/llvm-gvn.xml").runs
    assert len(results([run])) == 140
    failed = next(m for m in run.measurements if m.name == "OpenSSL - Algorithm: ChaCha20")
    assert (failed.value, failed.status, failed.message) == (
        None,
        "failed",
        "The test run did not produce a result.",
    )
    sensor = load_path(corpus / "pts/schedulers-sensors.xml").runs[0].measurements[1]
    assert (sensor.status, sensor.series[:2], sensor.parameters) == (
        "series",
        [0.5, 86.57],
        {"Number Clients": "8"},
    )


def test_a_criterion_folder_agrees_with_its_logs(corpus):
    folder = load_path(corpus / "criterion/demo-target").runs
    assert [run.name for run in folder] == ["before", "after"]
    for run in folder:
        logged = {
            key(m): m for m in load_path(corpus / f"criterion/demo-{run.name}.log").runs[0].measurements
        }
        assert len(run.measurements) == len(logged)
        for saved in run.measurements:
            printed = logged[key(saved)]
            assert (len(saved.samples), saved.outliers) == (printed.count, printed.outliers)
            assert saved.interval.high == pytest.approx(printed.interval.high, rel=1e-4)
            assert [rate.unit for rate in saved.throughput] == [rate.unit for rate in printed.throughput]
            assert [rate.value for rate in saved.throughput] == pytest.approx(
                [rate.value for rate in printed.throughput], rel=1e-4
            )


def test_google_console_agrees_with_its_json(corpus):
    (printed,), (saved,) = (
        load_path(corpus / "google-benchmark" / name).runs
        for name in ("repetitions-errors-console.txt", "repetitions-errors.json")
    )
    assert printed.warnings == saved.warnings != []
    for one, other in zip(printed.measurements, saved.measurements, strict=True):
        assert (key(one), one.metric, one.status, one.message) == (
            key(other),
            other.metric,
            other.status,
            other.message,
        )
        assert one.samples == pytest.approx(other.samples, rel=0.03)
        assert [rate.value for rate in one.throughput] == pytest.approx(
            [rate.value for rate in other.throughput], rel=1e-4
        )


def test_an_interrupted_google_report_is_called_cut_off(corpus):
    with pytest.raises(ReadError, match=r"cut-off\.json: the JSON is cut off"):
        load_path(corpus / "google-benchmark/bad/cut-off.json")


def test_benchstat_tables_are_not_taken_for_results(corpus):
    for name in ("old-new.csv", "crc-old-new.txt"):
        with pytest.raises(ReadError, match="benchstat"):
            load_path(corpus / "go/oracle" / name)
