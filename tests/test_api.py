"""The public Python API."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sidebench
from sidebench.analysis.options import KEYWORDS
from sidebench.analysis.view import View
from sidebench.results.document import write_document
from tests.analysis.builders import measurement, run
from tests.golden.record import INPUTS, REVISIONS, output

MANUAL = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def in_the_inputs_folder(monkeypatch, capfd):
    monkeypatch.chdir(INPUTS)
    yield
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("paths", "keywords", "flags"),
    [
        (REVISIONS, {}, ""),
        (REVISIONS, {"baseline": "after", "threshold": 30}, "--baseline after --threshold 30%"),
        (REVISIONS, {"family": ["sort", "sort_parallel"]}, "--family sort --family sort_parallel"),
        (REVISIONS, {"columns": "input", "baseline": 5000}, "--columns input --baseline 5000"),
        (REVISIONS, {"rename": {"after": "a=b"}, "hide": None}, "--rename after=a=b"),
        (REVISIONS, {"better": {"score": "higher"}, "unit": "fps"}, "--better score=higher --unit fps"),
        (REVISIONS, {"repeats": [["before", "after"]]}, "--repeats before,after"),
        (["machines.sidebench"], {"repeats": "auto", "by_date": True}, "--repeats auto --by-date"),
        (["machines.sidebench"], {"where": {"Processor": "Birch"}}, "--where Processor=Birch"),
        (["saved-view.sidebench"], {"filter": ""}, "--filter="),
        (["saved-view.sidebench"], {"ignore_saved_view": True}, "--ignore-saved-view"),
    ],
)
def test_keywords_do_what_flags_do(paths, keywords, flags):
    printed = json.loads(output("compare", *paths, *flags.split(), "--format", "json"))
    assert sidebench.compare(sidebench.read(*paths), **keywords).to_dict() == printed
    assert sidebench.compare(map(Path, paths), **keywords).to_dict() == printed


def test_a_switch_can_be_turned_off_and_a_run_stands_for_its_name():
    (section,) = sidebench.compare("saved-view.sidebench", only_changes=False).to_dict()["sections"]
    assert len(section["rows"]) == 16
    runs = sidebench.read(*REVISIONS)
    assert sidebench.compare(runs[:], baseline=runs[1]).to_dict()["sections"][0]["baseline"] == 1


def test_every_keyword_is_in_the_help():
    assert [name for name in KEYWORDS if f"\n    {name}" not in sidebench.compare.__doc__] == []


def test_records_are_flat_and_alike():
    records = sidebench.compare(REVISIONS).to_records()
    assert len({tuple(record) for record in records}) == 1
    assert {type(value) for record in records for value in record.values()} <= {
        *(str, float, int, bool, type(None))
    }
    time, allocations = (r for r in records if (r["name"], r["column"]) == ("sort/20000", "after"))
    assert (time["input"], time["unit"], time["verdict"], time["counted"]) == ("20000", "s", "worse", True)
    assert (time["value"], time["ratio"]) == pytest.approx((792.39e-6, 611.36 / 792.39), rel=1e-4)
    assert (allocations["metric"], allocations["counted"]) == ("allocs/op", False)
    assert [key for key in time if f"`{key}`" not in MANUAL] == ["input"]


def test_a_parameter_cannot_overwrite_a_key():
    figure = sidebench.Measurement(name="x/7", parameters={"value": "7"}, unit="s", better="lower", value=2.0)
    (record,) = sidebench.compare([sidebench.Run(name="own", measurements=[figure])]).to_records()
    assert (record["value"], record["parameter: value"]) == (2.0, "7")


def test_the_gate_is_true_only_if_it_passed():
    gates = [
        sidebench.compare(REVISIONS, filter="1000").gate(5),
        sidebench.compare(REVISIONS, filter="sort/20000", only_changes=True, threshold=99).gate(5),
        sidebench.compare(REVISIONS[:1]).gate(5),
    ]
    assert [(gate.outcome, bool(gate)) for gate in gates] == [
        ("passed", True),
        ("failed", False),
        ("undecided", False),
    ]
    assert [(finding["kind"], finding["name"]) for finding in gates[1].findings] == [
        ("regressed", "sort/20000")
    ]
    assert gates[1].summary in sidebench.compare(REVISIONS).report("markdown", gate=gates[1])


def test_a_view_saved_in_one_of_two_inputs_cannot_turn_the_gate_round(tmp_path):
    write_document(old := tmp_path / "old.sidebench", [run("old", measurement("x", 1.0))])
    write_document(new := tmp_path / "new.sidebench", [run("new", measurement("x", 2.0))], {"order": ["new"]})
    assert sidebench.compare(sidebench.read(old) + sidebench.read(new)).gate(5).outcome == "failed"


def test_an_unreadable_file_in_a_folder_is_data_and_stops_the_gate(tmp_path):
    for name in "ab":
        write_document(tmp_path / f"{name}.sidebench", [run(name, measurement("x", 1.0))])
    (tmp_path / "c.json").write_text('{"results": [')
    comparison = sidebench.compare(tmp_path)
    assert "c.json" in comparison.warnings[0]
    assert all("c.json" in text for text in (str(comparison), repr(comparison), comparison._repr_html_()))
    assert comparison.gate(5).outcome == "undecided"


def test_a_saved_view_opens_as_it_was(tmp_path):
    flags = ["--hide", "rack 3", "--repeats", "auto", "--columns", "Device", "--baseline", "GPU"]
    output("compare", "machines.sidebench", *flags, "-o", str(saved := tmp_path / "view.sidebench"))
    assert len(sidebench.read(saved)) == 6
    printed = output("compare", "machines.sidebench", *flags, "--format", "json")
    assert sidebench.compare(saved).report("json") == printed
    with pytest.raises(sidebench.WriteError, match="one of the inputs"):
        sidebench.compare(saved).save(saved)


def test_saving_keeps_a_later_versions_view_fields(tmp_path):
    write_document(tmp_path / "a.sidebench", [run("a", measurement("x", 1.0))], {"later": 1, "filter": "x"})
    sidebench.compare(tmp_path / "a.sidebench", filter="", by_date=True).save(tmp_path / "b.sidebench")
    stored = json.loads((tmp_path / "b.sidebench").read_bytes())["view"]
    assert stored == {"later": 1} | View(by_date=True).to_stored()


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda: sidebench.read(REVISIONS[0], "absent.json"), sidebench.ReadError, "absent.json"),
        (lambda: sidebench.read(""), sidebench.ReadError, "empty"),
        (lambda: sidebench.compare([]), sidebench.ReadError, "no runs"),
        (lambda: sidebench.compare(REVISIONS, baseline="z"), sidebench.ViewError, "'before', 'after'"),
        (lambda: sidebench.compare(REVISIONS, threshold=-1), sidebench.ViewError, "not a percentage"),
        (lambda: sidebench.compare(REVISIONS, by_date="no"), sidebench.ViewError, "True"),
        (lambda: sidebench.compare(REVISIONS, filter=["a"]), sidebench.ViewError, "single"),
        (lambda: sidebench.compare(REVISIONS, columns="input", family="sort"), sidebench.ViewError, "both"),
        (lambda: sidebench.compare(REVISIONS, basline="after"), TypeError, "baseline"),
        (lambda: sidebench.compare(REVISIONS).gate(float("nan")), sidebench.ViewError, "percentage"),
        (lambda: sidebench.compare(REVISIONS).report("pdf"), sidebench.ViewError, "markdown"),
    ],
)
def test_errors_name_the_cause(call, error, text):
    with pytest.raises(error, match=text):
        call()


def test_the_notebook_display_keeps_names_as_text_and_stays_short():
    page = sidebench.compare(REVISIONS)._repr_html_()
    assert "&lt;b&gt;Zürich&lt;/b&gt;" in page
    assert not re.search("<(b|style|script)>", page)
    many = run("many", *(measurement(f"row{index}", 1.0) for index in range(500)))
    assert sidebench.compare(many)._repr_html_().count("<tr>") == 61


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in (("old", 1.0), ("new", 0.5)):
        write_document(tmp_path / f"{name}.json", [run(name, measurement("x", value))])
    (tmp_path / ".asv").mkdir()
    commits = [run(f"c{index}", measurement("x", 1.0)) for index in range(12)]
    write_document(tmp_path / ".asv" / "results", commits)
    printed = []
    names = {"print": printed.append}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.S):
        if "pandas.DataFrame(" not in example:
            exec(example, names)
    found = SimpleNamespace(**names)
    assert ("2.00×" in str(printed[0]), found.gate.outcome) == (True, "passed")


def test_importing_is_light_and_using_it_needs_no_qt_or_numba():
    script = f"""
import sys, sidebench
assert "numpy" not in sys.modules
assert all(hasattr(sidebench, name) for name in sidebench.__all__)
c = sidebench.compare({REVISIONS})
c.to_dict(), c.to_records(), c.gate(5), c.report("html"), c._repr_html_()
assert not {{"PySide6", "pyqtgraph", "numba", "pandas"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_runs_of_your_own_are_checked_and_completed_as_a_documents_are():
    def own(device, time, **fields):
        fields = {"unit": "s", "better": "lower", "parameters": {"device": device}} | fields
        return sidebench.Measurement(name=f"x/device={device}", value=np.float64(time), **fields)

    both = run("r", own("cpu", 2, samples=np.array([1.0, 3.0])), own("gpu", 1))
    records = sidebench.compare(both, columns="device").to_records()
    assert [(each["name"], each["ratio"], each["n"]) for each in records] == [("x", 1, 2), ("x", 2, 0)]
    for mistake, field in ({"better": "low"}, "better"), ({"parameters": {"n": 4}}, "parameters"):
        with pytest.raises(sidebench.ReadError, match=rf"'r' is not valid.*measurements\[0\].{field}"):
            sidebench.compare(run("r", own("cpu", 1, **mistake)))
