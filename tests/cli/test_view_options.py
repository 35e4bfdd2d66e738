import json
import shlex

import pytest

from sidebench.analysis.view import View
from sidebench.results.document import write_document
from tests.analysis.builders import measurement, run

RYZEN, I7, EPYC = "pytorch-ryzen-4060ti.txt", "pytorch-i7-3090.txt", "pytorch-epyc.txt"
DEEPREC, CRITERION = "deeprec-tigerlake.txt", "pinn-criterion.txt"


@pytest.fixture
def core(corpus, monkeypatch):
    monkeypatch.chdir(corpus / "core")


@pytest.fixture
def three(tmp_path):
    def write(view=None):
        runs = [
            run(name, measurement("x/1", value), measurement("x/2", 4.0), date=date, system={"OS": system})
            for name, value, date, system in [
                ("a", 1.0, "2024-03-01", "Linux"),
                ("b=1", 2.0, "2024-01-01", "BSD"),
                ("c", 8.0, "2024-02-01", "Linux too"),
            ]
        ]
        write_document(tmp_path / "three.sidebench", runs, view and view.to_stored())
        return tmp_path / "three.sidebench"

    return write


def names(section, of="columns"):
    return [each["name"] for each in section[of]]


def test_the_core_files_side_by_side(core, compared):
    pytorch, deeprec, criterion = compared(RYZEN, I7, EPYC, DEEPREC, CRITERION)
    assert [(len(each["rows"]), len(each["columns"])) for each in (pytorch, deeprec, criterion)] == [
        (36, 5),
        (24, 3),
        (32, 1),
    ]
    assert sum(all(row["cells"]) for row in pytorch["rows"]) == 4
    assert any("2.1 against 2.2.1" in caveat for caveat in pytorch["caveats"])
    assert {row["id"] for row in compared(I7)[0]["rows"]} < {row["id"] for row in pytorch["rows"]}
    assert compared(I7)[0]["columns"][0]["id"] == pytorch["columns"][1]["id"]


def test_how_much_faster_is_the_gpu(core, compared):
    (section,) = compared(RYZEN, "--columns", "Device", "--baseline", "CPU")
    assert (len(section["rows"]), round(section["columns"][1]["geomean"], 2)) == (18, 7.77)


def test_did_the_optimised_version_help(core, compared):
    (section,) = compared(CRITERION, "--family", "forward_pass", "--family", "forward_pass_optimized")
    assert (section["columns"][1]["shared"], round(section["columns"][1]["geomean"], 2)) == (3, 7.02)


def test_where_does_each_win(core, compared):
    (section,) = compared(RYZEN, I7, "--subtotals", "Device")
    assert [round(mean["geomeans"][1], 2) for mean in section["subtotals"]] == [0.64, 1.08]
    assert [column["shared"] for column in compared(RYZEN, I7, EPYC, "--common-rows")[0]["columns"]] == [
        4
    ] * 5


def test_with_repeats_bf16_loses_on_all_six_models(core, compared):
    (section,) = compared(DEEPREC, "--repeats", "auto", "--columns", "Data Type", "--baseline", "FP32")
    assert [row["cells"][0]["verdict"] for row in section["rows"] if not row["parent"]] == ["worse"] * 6


def test_the_changes_that_a_file_reports(core, compared):
    (section,) = compared(CRITERION, "--only-changes", "--sort", "reported-change", "--descending")
    changes = [row["cells"][0]["reported"]["change"] for row in section["rows"]]
    assert (len(changes), round(changes[0], 2), changes) == (24, 211.05, sorted(changes, reverse=True))


@pytest.mark.parametrize("files", [[RYZEN], [DEEPREC], [CRITERION], [EPYC, DEEPREC]])
def test_each_hint_gives_what_it_promises(core, sidebench, files):
    plain = sidebench("compare", *files).out
    hints = plain.partition("Worth a look\n")[2].splitlines()
    assert hints
    for text, options in zip(hints[::2], hints[1::2], strict=True):
        result = sidebench("compare", *files, *shlex.split(options))
        assert result.status == 0, result.err
        assert text not in result.out
        assert all(word.rstrip(",") in result.out for word in text.split() if "×" in word)


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("--hide b=1", ["a", "c"]),
        ("--order c --order b=1", ["c", "b=1", "a"]),
        ("--by-date", ["b=1", "c", "a"]),
        ("--rename b=1=x=2 --order x=2", ["x=2", "a", "c"]),
        ("--label-by OS", ["Linux", "BSD", "Linux too"]),
        ("--where os=linux", ["a", "c"]),
        ("--repeats a,c", ["a + c", "b=1"]),
    ],
)
def test_options_for_runs(three, compared, options, columns):
    assert names(compared(three(), *options.split())[0]) == columns


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("--filter X/2", ["x/2"]),
        ("--only-changes", ["x/1"]),
        ("--only-changes --threshold 900%", []),
        ("--descending", ["x/2", "x/1"]),
        ("--sort value", ["x/2", "x/1"]),
        ("--sort value:a", ["x/1", "x/2"]),
        ("--sort ratio --descending", ["x/2", "x/1"]),
    ],
)
def test_options_for_rows(three, compared, options, rows):
    assert names(compared(three(), *options.split())[0], "rows") == rows


def test_unit_and_direction_fill_in_only_what_the_file_leaves_out(tmp_path, compared):
    rows = [measurement(name, 1.0, unit="", better=None) for name in ("n=1", "other")]
    write_document(path := tmp_path / "bare.sidebench", [run("a", *rows, measurement("stated", 1.0))])
    (section,) = compared(path, "--unit", "fps", "--better", "higher", "--better", "n=1=lower")
    assert [(row["unit"], row["better"]) for row in section["rows"]] == [
        ("fps", "lower"),
        ("fps", "higher"),
        ("s", "lower"),
    ]


def test_options_build_on_a_saved_view_that_names_absent_runs(three, compared):
    view = View(hidden=("a", "removed"), baselines=("CPU", "c"), filter="1", names={"c": "saved", "z": "y"})
    (saved,) = compared(three(view))
    assert (names(saved), saved["baseline"], names(saved, "rows")) == (["b=1", "saved"], 1, ["x/1"])
    (changed,) = compared(three(view), "--baseline", "b=1", "--filter", "", "--rename", "saved=given")
    assert (names(changed), changed["baseline"], len(changed["rows"])) == (["b=1", "given"], 0, 2)
    assert names(compared(three(view), "--ignore-saved-view")[0]) == ["a", "b=1", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--baseline z", "'a', 'b=1', 'c'"),
        ("--baseline a --hide a", "choose from 'b=1', 'c'"),
        ("--columns size", "'input'"),
        ("--subtotals size", "'input'"),
        ("--family y --family x", "choose from 'x'"),
        ("--hide z", "'a', 'b=1', 'c'"),
        ("--repeats a,z", "no run 'z'"),
        ("--rename z=y", "no run 'z'"),
        ("--rename a", "RUN=NAME"),
        ("--where CPU=x", "'OS'"),
        ("--where OS", "FIELD=TEXT"),
        ("--sort speed", "'ratio'"),
        ("--better y=lower", "'x/1', 'x/2'"),
        ("--better up", "neither higher nor lower"),
        ("--filter (", "not a regular expression"),
        ("--threshold nan", "not a percentage"),
        ("--fail-on-regression=-5", "not a percentage"),
        ("--allow-missing", "needs --fail-on-regression"),
    ],
)
def test_a_mistake_exits_2_and_says_what_is_valid(three, sidebench, options, message):
    result = sidebench("compare", three(), *options.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_convert_keeps_the_view(three, sidebench):
    assert json.loads(sidebench("convert", three(View(filter="1"))).out)["view"] == {"filter": "1"}


def test_a_folder_or_document_on_the_command_line_stands_for_its_runs(compared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, name, value in [("old", "1", 1.0), ("old", "2", 3.0), ("new", "1", 4.0), ("new", "2", 4.0)]:
        (tmp_path / folder).mkdir(exist_ok=True)
        converted = run(folder + name, measurement("x", value), source="bench.json")
        write_document(tmp_path / folder / f"{name}.sidebench", [converted])
    (section,) = compared("new", "old/", "--repeats", "new", "--repeats", "old", "--baseline", "old")
    assert [cell["ratio"] for cell in section["rows"][0]["cells"]] == [0.5, 1]
    (section,) = compared("new/1.sidebench", "old/2.sidebench", "--baseline", "2.sidebench")
    assert section["baseline"] == 1


def test_auto_starts_from_the_windows_view_and_options_change_it(core, compared):
    (section,) = compared(RYZEN, "--auto")
    assert (names(section), round(section["columns"][1]["geomean"], 2)) == (["CPU", "NVIDIA CUDA GPU"], 7.77)
    assert len(compared(RYZEN, "--auto", "--best-of", "Device")[0]["columns"]) == 1
    assert len(compared(RYZEN, I7, EPYC, "--auto")[0]["columns"]) == 3
    assert names(compared(RYZEN, I7, "--auto", "--columns", "Device")[0]) == names(section)


def test_auto_keeps_a_saved_view_as_the_window_does(three, compared):
    assert names(compared(three(View(hidden=("a",))), "--auto")[0]) == ["b=1", "c"]


def test_auto_cannot_choose_the_gates_baseline(three, sidebench):
    result = sidebench("compare", three(), "--auto", "--fail-on-regression", "5")
    assert (result.status, "name the baseline" in result.err) == (2, True)
