import json
from pathlib import Path

import pytest

from sidebench import history, read
from sidebench.results.document import write_document
from tests.analysis.histories import commit_of, runs_of, with_step

ANSWER = "Since 3 May, c000020a has made 4 benchmarks 25% slower"
VALUES = with_step(own=0.003)


@pytest.fixture
def saved(tmp_path):
    def save(runs):
        write_document(tmp_path / "runs.sidebench", runs, None)
        return tmp_path / "runs.sidebench"

    return save


def first(sidebench, *arguments):
    result = sidebench("history", *arguments, "--format", "json")
    assert result.status == 0, result.err
    return json.loads(result.out)["histories"][0]


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_each_report_has_the_answer_and_keeps_text_as_text(sidebench, saved, format):
    runs = runs_of(VALUES)
    runs[32].subject = "<b>Faster</b> | \x1b[2J"
    out = sidebench("history", saved(runs), "--format", format).out
    assert ANSWER in out and "Faster" in out and "\x1b" not in out
    assert ("<b>Faster" in out) == (format == "table")


def test_a_folder_of_dated_logs_does_not_read_its_own_reports_back(sidebench, tmp_path):
    for run in runs_of(VALUES):
        lines = (
            f"Benchmark{each.name.upper()} 10 {each.value * 100:.3f} ns/op\n" for each in run.measurements
        )
        (tmp_path / f"{run.date}.txt").write_text("".join(lines))
    for name in ("report.txt", "report.md", "report.json", "report.html"):
        assert sidebench("history", tmp_path, "-o", tmp_path / name) == (0, "", "")
    assert first(sidebench, tmp_path)["answer"] == "Since 3 May, 4 benchmarks are 25% slower"


@pytest.mark.parametrize(
    ("head", "row", "answer"),
    [
        ("date,commit,benchmark,time (s)", "{date},{commit},{name},{value}", ANSWER),
        ("commit,benchmark,time (s)", "{commit},{name},{value}", "c000020a has made 4 benchmarks 25% slower"),
        ("date,benchmark,time (s)", "{date},{name},{value}", "Since 3 May, 4 benchmarks are 25% slower"),
    ],
)
def test_a_table_with_dates_or_commits(sidebench, tmp_path, head, row, answer):
    rows = [
        row.format(date=run.date, commit=run.commit, name=each.name, value=each.value)
        for run in runs_of(VALUES)
        for each in run.measurements
    ]
    (path := tmp_path / "times.csv").write_text("\n".join([head, *rows]))
    assert first(sidebench, path)["answer"] == answer


def test_saved_pytest_runs_are_ordered_by_date_though_each_has_a_new_host(sidebench, tmp_path):
    for number, run in enumerate(runs_of(VALUES)):
        content = {
            "machine_info": {"node": f"runner-{number}"},
            "commit_info": {"id": run.commit},
            "datetime": f"{run.date}T12:00:00",
            "benchmarks": [
                {"fullname": each.name, "stats": {"mean": each.value}} for each in run.measurements
            ],
        }
        (tmp_path / f"{99 - number}.json").write_text(json.dumps(content))
    assert first(sidebench, tmp_path)["answer"] == ANSWER


def test_the_gates_statuses(sidebench, saved):
    def gate(runs):
        return sidebench("history", saved(runs), "--fail-on-regression", "5")

    assert gate(runs_of(VALUES)).status == 0
    tripped = gate(runs_of(VALUES[:, :33]))
    assert tripped.status == 1 and f"regressed in {commit_of(32)}: b0" in tripped.err
    short = gate(runs_of(VALUES[:, :4]))
    assert (short.status, short.err) == (
        2,
        "sidebench: Gate undecided: the history is too short: it has 4 runs, and needs 8.\n",
    )


def test_a_direction_can_be_given(sidebench, saved):
    path = saved(runs_of(VALUES[:, :33], unit="", better=None))
    assert sidebench("history", path, "--fail-on-regression", "5").status == 2
    assert sidebench("history", path, "--fail-on-regression", "5", "--better", "lower").status == 1


def test_what_cannot_be_done_is_refused(sidebench, saved, tmp_path):
    assert "writes no .png file" in sidebench("history", saved(runs_of(VALUES)), "-o", tmp_path / "x.png").err
    assert "no benchmark has a value above zero" in sidebench("history", saved(runs_of(0 * VALUES))).err


def test_the_history_chart_marks_the_step(sidebench, saved, tmp_path):
    out = tmp_path / "chart.svg"
    assert (
        sidebench("chart", saved(runs_of(VALUES)), "--kind", "history", "--filter", "b0", "-o", out).status
        == 0
    )
    assert "25% slower" in out.read_text(encoding="utf-8")


def test_real_histories(sidebench, shared):
    found = first(sidebench, shared / "samples/github-action-benchmark/long-history.data.js")
    assert (len(found["runs"]), sum(run["repeats"] for run in found["runs"])) == (281, 301)
    assert [found["runs"][each["steps"][-1]["run"]]["date"][:7] for each in found["series"]] == [
        "2024-01"
    ] * 2
    assert (
        "time_mixed_layer_cape_cin"
        in first(sidebench, shared / "samples/asv/version-2-history")["changes"][0]["series"][0]
    )


def test_every_option_is_described(sidebench):
    page = (Path(__file__).parents[2] / "docs/history.md").read_text(encoding="utf-8")
    options = {
        word.strip("[],") for word in sidebench("history", "--help").out.split() if word.startswith("--")
    }
    assert {option for option in options if option not in page} <= {"--help", "--version", "--output"}


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize(
    "keys", ["sha", "date,commit", "date,machine", "commit,machine", "date,machine,commit"]
)
def test_a_tables_commits_and_machines_are_no_results(sidebench, tmp_path, keys, is_wide):
    machines = {"node-1": 1, "node-2": 2} if "machine" in keys else {"": 1}
    rows = [keys + (",b0 (s),b1 (s)" if is_wide else ",benchmark,time (s)")]
    for number, run in enumerate(runs_of(VALUES[3:5])):
        commit = f"{7_000_000 + number}e1"  # as a hash may well be
        for machine, size in machines.items():
            start = keys.replace("date", run.date).replace("machine", machine)
            start = start.replace("commit", commit).replace("sha", commit)
            first_time, second_time = (each.value * size for each in run.measurements)
            ends = [f"{first_time},{second_time}"] if is_wide else [f"b0,{first_time}", f"b1,{second_time}"]
            rows += [f"{start},{end}" for end in ends]
    (path := tmp_path / "times.csv").write_text("\n".join(rows))
    found = json.loads(sidebench("history", path, "--format", "json").out)["histories"]
    assert [each["name"] for each in found] == list(machines)
    for each in found:
        steps = {series["name"]: [step["run"] for step in series["steps"]] for series in each["series"]}
        assert steps == {"b0": [32], "b1": []}
        assert each["runs"][32]["commit"] == (None if keys == "date,machine" else "7000032e1")
    assert history(path).to_dict()["histories"] == found


def test_a_commit_that_a_table_repeats_on_a_later_day_keeps_its_place_and_subject(sidebench, tmp_path):
    runs = runs_of(VALUES[:1])
    rows = [f"{run.date},{run.commit},{run.subject},{run.measurements[0].value}" for run in reversed(runs)]
    rows.append(f"2024-07-01,{commit_of(3)},Change 3,1.0")
    (path := tmp_path / "times.csv").write_text("\n".join(["date,commit,subject,parse (s)", *rows]))
    found = first(sidebench, path)
    assert found["answer"] == "Since 3 May, c000020a has made parse 25% slower"
    assert (len(found["runs"]), found["runs"][32]["subject"]) == (40, "Change 32")


def test_a_table_with_each_machine_at_its_own_commit_has_a_run_per_machine(tmp_path):
    rows = [f"box{number},{commit_of(number)},parse,{number + 1}.5" for number in range(12)]
    (path := tmp_path / "times.csv").write_text("\n".join(["machine,sha,benchmark,time (s)", *rows]))
    assert [run.name for run in read(path)] == [f"box{number}" for number in range(12)]
