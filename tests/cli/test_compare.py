import io
import json

import pytest

from tests.conftest import needs_links

GATE = ("--fail-on-regression", "5")


@pytest.fixture
def old(document):
    return document("old", x=1.0, y=1.0)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("r.json", "{"),
        ("r.CSV", "benchmark,"),
        ("r.md", "### "),
        ("r.html", "<!DOCTYPE html>"),
        ("r", "x, y (2"),
    ],
)
def test_the_suffix_chooses_the_format(sidebench, old, tmp_path, name, start):
    assert sidebench("compare", old, "-o", tmp_path / name) == (0, "", "")
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


def test_an_explicit_format_wins_and_a_dash_is_standard_output(sidebench, old, tmp_path):
    sidebench("compare", old, "--format", "csv", "-o", tmp_path / "r.json")
    assert (tmp_path / "r.json").read_bytes().decode() == sidebench(
        "compare", old, "--format", "csv", "-o", "-"
    ).out


def test_a_chart_is_another_command(sidebench, old, tmp_path):
    result = sidebench("compare", old, "-o", tmp_path / "r.png")
    assert (result.status, "sidebench chart" in result.err, (tmp_path / "r.png").exists()) == (2, True, False)


def test_a_dash_is_standard_input(compared, old, document, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(document("new", x=4.0).read_bytes())))
    assert compared(old, "-")[0]["columns"][1]["geomean"] == 0.25


@pytest.mark.parametrize("command", [["convert"], ["compare", "--format", "json"]])
@pytest.mark.parametrize("content", [None, b"", b"no results here"])
def test_an_unreadable_input_is_named_and_the_rest_goes_on(sidebench, old, tmp_path, command, content):
    if content is not None:
        (tmp_path / "bad.txt").write_bytes(content)
    result = sidebench(*command, tmp_path / "bad.txt", old)
    assert (result.status, "bad.txt: " in result.err) == (2, True)
    assert [run["name"] for run in json.loads(result.out)["runs"]] == ["old"]


def test_an_empty_argument_is_not_the_current_folder(sidebench, old, monkeypatch):
    monkeypatch.chdir(old.parent)
    assert sidebench("compare", old, "", *GATE).status == 2


@pytest.mark.parametrize("command", [["convert"], ["compare", "--format", "json"]])
@needs_links
def test_no_input_is_overwritten_under_any_name(sidebench, old, tmp_path, command):
    source = old.rename(tmp_path / "old.json")
    before = source.read_bytes()
    (link := tmp_path / "link.json").symlink_to(source)
    for given, output in [(source, source), (source, link), (tmp_path, source)]:
        result = sidebench(*command, given, "-o", output)
        assert (result.status, "is one of the inputs" in result.err) == (2, True)
    assert source.read_bytes() == before


@pytest.mark.parametrize("name", ["r.html", "r.md", "r.json", "r.csv", "r.txt"])
def test_a_report_in_an_input_folder_is_not_read_back(sidebench, old, document, tmp_path, name):
    document("new", x=1.0, y=1.0)
    first, second = (sidebench("compare", tmp_path, *GATE, "-o", tmp_path / name) for _ in range(2))
    assert first == second == (0, "", "sidebench: Gate passed: 0 of 2 worse than old by over 5%.\n")


def test_the_gate_says_that_rows_were_left_out(sidebench, tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.json").write_text(
            '{"results": [{"command": "a", "mean": 1, "times": [1]}, {"command": "b", "mean": "slow"}]}'
        )
    result = sidebench("compare", tmp_path, *GATE, "--format", "json")
    summary = json.loads(result.out)["gate"]["summary"]
    assert (result.status, summary in result.err) == (0, True)
    assert "Rows were left out with a warning: " in summary
    assert "old.json" in summary


@pytest.mark.parametrize("command", ["convert", "compare"])
def test_a_failure_leaves_the_output_as_it_was(sidebench, old, tmp_path, monkeypatch, command):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (output := tmp_path / "out.json").write_text("kept")
    assert sidebench(command, tmp_path / "absent", "-o", output).status == 2
    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in sidebench(command, old, "-o", output).err
    assert (output.read_text(), sorted(tmp_path.iterdir())) == ("kept", [old, output])


def test_converted_files_compare_as_their_sources_do(sidebench, compared, corpus, tmp_path):
    files = sorted((corpus / "core").glob("*.txt"))
    assert sidebench("convert", *files, "-o", tmp_path / "all.sidebench").status == 0
    runs = json.loads((tmp_path / "all.sidebench").read_bytes())["runs"]
    assert sum(len(run["measurements"]) for run in runs) == 36 + 8 + 54 + 72 + 32
    assert compared(tmp_path / "all.sidebench") == compared(*files)


def test_the_gate_names_the_rows_on_standard_error(sidebench, old, document):
    result = sidebench("compare", old, document("new", x=2.0, y=1.0), *GATE, "--format", "json")
    assert result.status == 1
    assert result.err.splitlines() == [
        "sidebench: regressed in new: x: 1.000 s → 2.000 s, 0.50×, judged by size alone",
        "sidebench: Gate failed: 1 of 2 worse than old by over 5%.",
    ]
    assert [finding["name"] for finding in json.loads(result.out)["gate"]["findings"]] == ["x"]


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_reports_show_the_gate(sidebench, old, document, format):
    out = sidebench("compare", old, document("new", x=2.0, y=1.0), *GATE, "--format", format).out
    assert "Gate failed: 1 of 2" in out
    assert "regressed in new: x" in out


@pytest.mark.parametrize(
    ("new", "options", "status"),
    [
        ({"x": 1.04, "y": 0.5}, [], 0),
        ({"x": 1.0}, [], 1),
        ({"x": 1.0}, ["--only-changes"], 1),
        ({"x": 1.0}, ["--allow-missing"], 0),
        ({"x": 1.0, "y": 2.0}, ["--only-changes", "--threshold", "500"], 1),
        ({"x": 1.0, "y": 2.0}, ["--filter", "x"], 0),
        ({"x": 1.0, "y": 2.0}, ["--baseline", "new"], 0),
        ({"z": 1.0}, ["--allow-missing"], 2),
        ({"x": 1.0, "y": 1.0}, ["absent.json"], 2),
        ({"x": 1.0, "y": 9.0}, ["absent.json"], 2),
    ],
)
def test_the_gates_status(sidebench, old, document, new, options, status):
    assert sidebench("compare", old, document("new", **new), *GATE, *options).status == status


@pytest.mark.parametrize("view", [{"baselines": ["new"]}, {"order": ["new"]}, {"filter": "x"}])
def test_a_view_saved_in_one_of_two_inputs_cannot_disarm_the_gate(sidebench, old, document, view):
    assert sidebench("compare", old, document("new", view, x=1.0, y=2.0), *GATE).status == 1


@pytest.mark.parametrize(
    ("options", "status", "text"),
    [
        ("", 1, "regressed in new: BenchmarkNet-8"),
        ("--gate-limit net=40%", 0, "(40% for 'net')"),
        ("--gate-limit net=40 --gate-metric allocs/op", 1, "BenchmarkSort-8 (allocs/op)"),
        ("--gate-limit net=40 --gate-metric allocs/op --gate-limit allocs=50", 0, "0 of 4"),
        ("--gate-limit net=40 --gate-metric allocs", 2, "'allocs/op'"),
        ("--gate-limit nte=40", 2, "matches no row"),
        ("--gate-limit (=40", 2, "not a regular expression"),
        ("--gate-limit 40", 2, "REGEX=PERCENT"),
    ],
)
def test_the_gate_takes_side_figures_and_limits_by_pattern(sidebench, tmp_path, options, status, text):
    for name, time, allocations in (("old", 100, 4), ("new", 130, 5)):
        (tmp_path / f"{name}.txt").write_text(
            f"BenchmarkNet-8 9 {time} ns/op 0 allocs/op\nBenchmarkSort-8 9 50 ns/op {allocations} allocs/op\n"
        )
    result = sidebench("compare", tmp_path / "old.txt", tmp_path / "new.txt", *GATE, *options.split())
    assert (result.status, text in result.err) == (status, True), result.err
