import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "race.md").read_text(encoding="utf-8")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses a POSIX shell, and Linux's signals")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sidebench.measure.race._FEWEST_SECONDS", 0)


@pytest.fixture
def race(sidebench):
    def call(*arguments, status=0):
        result = sidebench("race", *arguments)
        assert result.status == status, result.err
        return result

    return call


def go(nanoseconds, name="Sort"):
    """Prints a Go benchmark on a machine whose speed swings threefold from round to round."""
    count = f"echo >> {name}.turns; n=$(( ($(wc -l < {name}.turns) - 1) / 2 ))"
    return f"{count}; echo Benchmark{name} 100 $(( {nanoseconds} * (1 + n * 7 % 3) + $$ % 5 )) ns/op"


def saved(path="race.sidebench"):
    return json.loads(Path(path).read_bytes())["runs"]


def test_commands_take_balanced_turns_after_warming_up_and_preparing(race):
    commands = [f"printf {name} >> order" for name in "abc"]
    race(*commands, "--warmup", 2, "--rounds", 6, "--prepare", "printf . >> order", "-o", "race.sidebench")
    order = Path("order").read_text()
    assert order[::2] == "." * 24
    turns = order[1::2]
    assert turns[:6] == "abcabc"
    assert [sorted(turns[6 + place :: 3]) for place in range(3)] == [[*"aabbcc"]] * 3
    runs = saved()
    assert [run["name"] for run in runs] == commands
    assert runs[1]["measurements"][0]["planned_end"]
    assert [row.get("metric") for row in runs[0]["measurements"]] == [None, "CPU time", "peak memory"]
    assert {len(row["samples"]) for run in runs for row in run["measurements"]} == {6}


def test_each_command_has_its_own_time_and_memory(race):
    hungry = f"{shlex.quote(sys.executable)} -S -c 'b\"x\" * 100_000_000'"
    race("-N", hungry, "sleep 0.05", "--prepare", "sleep 0.05", "--rounds", 2, "-o", "race.sidebench")
    (_, busy, large), (wall, idle, small) = ([row["value"] for row in run["measurements"]] for run in saved())
    assert 95 < large < 125
    assert 0 < small < 5  # MiB, far less than any Python that started it
    assert idle < busy
    assert min(saved()[1]["measurements"][0]["samples"]) >= 0.05
    assert idle < wall / 2


def test_a_command_starts_as_it_would_from_a_shell(race, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([os.environ.get("PYTHONPATH", ""), "relative"]))
    facts = (
        'cat; grep SigIgn /proc/self/status > facts; echo "$PYTHONPATH" "\udcff" >> facts; ls /proc/self/fd'
    )
    race(f"{facts} >> facts", "true", "--rounds", 1)
    _, ignored, path, odd, *descriptors = Path("facts").read_bytes().split()
    assert not int(ignored, 16) & (1 << signal.SIGINT - 1 | 1 << signal.SIGPIPE - 1)
    assert (path.decode(), odd, len(descriptors)) == (os.environ["PYTHONPATH"], b"\xff", 4)


def test_a_small_change_is_found_under_large_drift_and_the_document_agrees(race, sidebench):
    commands = ["--read", "--name", "main", "--name", "mine", go(10_000), go(10_500)]
    ended = race(*commands, "--fail-on-regression", 3, "-o", "race.sidebench", status=1).err
    assert "decided after 6 rounds" in ended
    assert "planned_end" not in saved()[1]["measurements"][0]
    Path("Sort.turns").unlink()
    again = sidebench("compare", "race.sidebench", "--format", "json", "--fail-on-regression", 3)
    assert again.status == 1
    cell = json.loads(again.out)["sections"][0]["rows"][0]["cells"][1]
    assert (cell["verdict"], cell["test"]) == ("worse", "paired sequential test")
    low, high = cell["ratio_interval"]
    assert 0.95 < low <= cell["ratio"] <= high < 0.955
    assert not Path("Sort.turns").exists()
    assert sidebench("chart", "race.sidebench", "--kind", "bars", "-o", "bars.svg").status == 0
    assert "▼ (0.95–0.95)" in Path("bars.svg").read_text(encoding="utf-8")


def test_unchanged_code_is_called_the_same_and_passes_the_gate(race):
    result = race("--read", go(10_000), go(10_000), "--fail-on-regression", 3, "--format", "json")
    assert json.loads(result.out)["sections"][0]["rows"][0]["cells"][1]["verdict"] == "same"


def test_two_leaders_that_the_race_cannot_tell_apart_have_no_winner(race):
    ticks = "echo >> {0}; echo BenchmarkSort 1 $(( {1} + $(wc -l < {0}) % 3 * {2} )) ns/op"
    commands = [ticks.format(*each) for each in [("a", 1000, 0), ("b", 3000, 0), ("c", 700, 250)]]
    report = race(
        "--read",
        *commands,
        *["--name", "a", "--name", "b", "--name", "c", "--rounds", "9", "--format", "json"],
    ).out
    assert json.loads(report)["sections"][0]["answer"].startswith("No clear winner: c is 5% ahead of a")


def test_a_gate_says_when_the_race_was_too_short_for_it(race):
    errors = race(
        "--read", go(10_000), "echo BenchmarkSort 1 20000 ns/op", "--rounds", 3, "--fail-on-regression", 3
    ).err
    assert "could not have seen a regression of 3%" in errors
    assert errors.endswith("race for longer.\n")


def test_time_runs_out_on_a_row_that_lies_on_the_threshold(race):
    assert (
        "1 of 1 row undecided at a threshold of 0%"
        in race("true", "true", "--threshold", 0, "--max-time", 0.3).err
    )


def test_results_are_read_from_a_file_and_never_twice(race):
    table = "printf 'benchmark,time (%s)\\nsort,%s\\n'"
    race(
        f"{table} ms 2 > {{output}}",
        f"{table} us 3000 > {{output}}.csv",
        "--rounds",
        3,
        "-o",
        "race.sidebench",
    )
    assert [(run["measurements"][0]["name"], len(run["measurements"][0]["samples"])) for run in saved()] == [
        ("sort", 3)
    ] * 2
    failure = race(f"{table} ms 2 > {{output}}", ": {output}", "--read", status=2).err
    assert "it wrote nothing to {output}" in failure


def test_a_benchmark_that_is_sometimes_missing_stays_paired_and_trips_the_gate(race):
    flaky = f"{go(10_000)}; [ $n = 2 ] || echo BenchmarkFlaky 100 $n ns/op"
    steady = f"{go(10_000)}; echo BenchmarkFlaky 100 $n ns/op"
    race("--read", steady, flaky, "--rounds", 4, "--fail-on-regression", 5, "-o", "race.sidebench", status=1)
    old, new = ({row["name"]: row for row in run["measurements"]}["BenchmarkFlaky"] for run in saved())
    assert old["samples"] == new["samples"] == pytest.approx([1e-9, 3e-9, 4e-9])
    assert new["message"] == "no result in 1 of 4 rounds"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["seq 50000; echo why >&2; exit 3"], ["failed with status 3", "\n  50000\n", "\n  why"]),
        (["kill -SEGV $$"], ["signal 11", "It printed nothing"]),
        (["echo stuck; sleep 60", "--timeout", 0.3], ["still running after 0.3 s", "\n  stuck"]),
        (["yes", "--max-time", 0.3], ["the time allowed for the whole race"]),
        (["true", "--prepare", "false"], ["the preparing command `false` failed"]),
        (["no-such-program", "-N"], ["no-such-program", "not found"]),
        (["echo hello", "--read"], ["gave no results", "\n  hello"]),
        (["echo BenchmarkOther 1 1 ns/op", "--read"], ["no benchmark of the same name"]),
        (["echo 'open", "-N"], ["no closing quotation"]),
        ([" "], ["a command is empty"]),
        ([], ["at least two commands"]),
        (["true", *["--name", "x"] * 3], ["3 names for 2 commands"]),
        (["true", "--max-time", "nan"], ["not a number of seconds"]),
        (["true", "-o", "absent/race.json"], ["no such folder"]),
    ],
)
def test_trouble_is_named_with_the_end_of_the_output(race, arguments, words):
    errors = race("echo BenchmarkSort 1 1 ns/op", *arguments, status=2).err
    assert [word for word in words if word not in errors] == []
    assert len(errors) < 2000


def test_a_late_failure_keeps_the_rounds_and_never_passes_the_gate(race):
    failing = "echo >> turns; [ $(wc -l < turns) -le 4 ]"
    result = race("true", failing, "--fail-on-regression", 900, "-o", "race.sidebench", status=2)
    assert "in round 4" in result.err
    assert "passed" not in result.err
    assert [len(run["measurements"][0]["samples"]) for run in saved()] == [3, 3]
    assert saved()[1]["warnings"] == ["The race was cut short after 3 rounds"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_signal_ends_the_whole_tree_and_ctrl_c_keeps_the_finished_rounds(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    os.mkfifo("started")
    escape = "(setsid sleep 60 & echo $! > daemon); sleep 60 & echo $$ $! $(cat daemon) > started; wait"
    stuck = f"echo >> turns; if [ $(wc -l < turns) -gt 3 ]; then {escape}; fi"
    script = (
        "import signal, sys; from sidebench.cli.main import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(main())"  # a shell's & ignores it
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, "race", "true", stuck, "-o", "race.sidebench"]
    ) as own:
        pids = [int(pid) for pid in Path("started").read_text().split()]
        own.send_signal(signal.Signals[name])
    deadline = time.monotonic() + (30 if name == "SIGKILL" else 0)  # then the worker clears up by itself
    while any(map(psutil.pid_exists, pids)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert [psutil.pid_exists(pid) for pid in pids] == [False] * 3
    if name == "SIGINT":
        assert own.returncode == 130
        assert [len(run["measurements"][0]["samples"]) for run in saved()] == [2, 2]


def test_the_manuals_ci_job_with_a_stand_in_for_go(tmp_path):
    for side, figure in (("old", 10_000), ("new", 12_000)):
        Path(side).mkdir()
        Path(side, "time").write_text(str(figure))
    programs = {
        "go": "echo BenchmarkSort 100 $(( $(cat time) + $$ % 5 )) ns/op",
        "sidebench": f'"{sys.executable}" -m sidebench "$@"',
    }
    for name, script in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    environment = os.environ | {
        "GITHUB_STEP_SUMMARY": "summary.md",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
    }
    steps = re.findall(r"run: \|\n((?: {10}.*\n)+)", MANUAL)
    statuses = [
        subprocess.run(["sh", "-ec", step], env=environment, timeout=120).returncode for step in steps
    ]
    assert statuses == [1, 1]
    assert "Gate failed" in Path("summary.md").read_text(encoding="utf-8")
    assert "BenchmarkSort" in Path("report.html").read_text(encoding="utf-8")


def test_every_option_is_described(sidebench):
    options = set(re.findall(r"--[a-z][a-z-]+", sidebench("race", "--help").out))
    assert {option for option in options if option not in MANUAL} <= {"--help", "--version", "--output"}
