import csv
import os
import subprocess
import sys

import pytest
from defusedxml import ElementTree
from PySide6.QtGui import QImage

from sidebench.analysis.view import ChartSettings, View
from sidebench.cli.main import main
from sidebench.results.document import write_document
from sidebench.results.identity import identified
from tests.analysis.builders import measurement, run

SVG = "{http://www.w3.org/2000/svg}"
NAMES = ["BM_Sort<int>", "<img src=x onerror=a>", 'a|b & "c"', "=1+1"]

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def document(tmp_path):
    def rows(factor):
        return [measurement(name, factor * 1e-3) for name in [*NAMES, "red\x1b[31m\ufffe"]]

    write_document(tmp_path / "in.sidebench", [run("<b>old", *rows(2)), run("new&amp;", *rows(1))])
    return str(tmp_path / "in.sidebench")


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter(f"{SVG}text")]


def test_an_svg_stands_alone_and_keeps_text_as_text(document, tmp_path):
    assert main(["chart", document, "-o", str(tmp_path / "out.svg")]) == 0
    written = texts(tmp_path / "out.svg")
    assert {*NAMES, "red\\x1b[31m\ufffd", "<b>old (baseline)", "new&amp;"} <= set(written)
    assert {"1 ms (2.00×)", "From in.sidebench"} <= set(written)
    assert any(text.startswith("time, lower is better") for text in written)


def test_a_chart_that_travels_alone_leads_with_the_answer(document, tmp_path):
    prices = ["--price", "<b>old=100", "--price", "new&amp;=400", "--per", "price"]
    assert main(["chart", document, *prices, "-o", str(tmp_path / "out.svg")]) == 0
    assert texts(tmp_path / "out.svg")[0] == "<b>old leads new&amp; by 2.0× per price"


def test_a_pdf_is_vector_with_fonts(document, tmp_path):
    assert main(["chart", document, "-o", str(tmp_path / "out.PDF")]) == 0
    content = (tmp_path / "out.PDF").read_bytes()
    assert content.startswith(b"%PDF") and b"/FontFile" in content and b"/Subtype /Image" not in content


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_dead_display_does_not_matter(document, tmp_path):
    environment = os.environ | {"DISPLAY": ":no-such-display", "QT_QPA_PLATFORM": "xcb"}
    command = [sys.executable, "-m", "sidebench", "chart", document, "-o", str(tmp_path / "out.png")]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert QImage(tmp_path / "out.png").width() == 2000


def test_view_options_apply(document, tmp_path):
    main(["chart", document, "--baseline", "new&amp;", "--filter", "BM_", "-o", str(tmp_path / "out.svg")])
    written = texts(tmp_path / "out.svg")
    assert {"2 ms (0.50×)", "The filter keeps 1 of 5 rows."} <= set(written)
    assert "=1+1" not in written


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kind", "samples"], "the kinds that apply are bars, overview"),
        (["--filter", "nothing"], "no row matches"),
        (["--kind", "bars", "--hide", "<b>old", "--ratios"], "no ratios to show"),
        (["--kind", "bars", "--along", "n"], "belongs to --kind scaling"),
    ],
)
def test_nothing_to_show_leaves_the_old_file(document, tmp_path, capsys, options, message):
    (tmp_path / "out.png").write_text("old")
    assert main(["chart", document, *options, "-o", str(tmp_path / "out.png")]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "out.png").read_text() == "old"


def test_an_input_is_never_overwritten(document, tmp_path, capsys):
    os.link(document, tmp_path / "same.svg")
    assert main(["chart", document, "-o", str(tmp_path / "same.svg")]) == 2
    assert "one of the inputs" in capsys.readouterr().err


def test_an_unknown_suffix_is_refused(document, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["chart", document, "-o", "out.jpg"])
    assert ".png, .svg or .pdf" in capsys.readouterr().err


def test_every_section_is_drawn_or_accounted_for(corpus, tmp_path, capsys):
    paths = [str(path) for path in sorted((corpus / "core").glob("*.txt"))]
    assert main(["chart", *paths, "--kind", "scaling", "-o", str(tmp_path / "out.svg")]) == 0
    written = texts(tmp_path / "out.svg")
    assert {"DeepRec", "PyTorch by Batch Size", "Batch Size, log scale", "forward_pass/lffn_mlp"} <= set(
        written
    )
    assert sum(text.startswith("Not drawn") for text in written) == 1
    assert "DeepRec: Not drawn" in capsys.readouterr().err


def test_a_mistyped_parameter_lists_the_valid_ones(corpus, tmp_path, capsys):
    path = str(corpus / "core" / "pytorch-epyc.txt")
    assert main(["chart", path, "--along", "Batch", "-o", str(tmp_path / "out.svg")]) == 2
    assert "choose from 'Batch Size'" in capsys.readouterr().err


def test_a_history_without_a_mean_is_drawn(shared, tmp_path):
    path = str(shared / "faults" / "tables" / "history-no-shared-row.csv")
    assert main(["chart", path, "--kind", "history", "--common-rows", "-o", str(tmp_path / "out.png")]) == 0
    assert QImage(tmp_path / "out.png").width() == 2000


def test_a_documents_settings_are_taken_and_flags_change_them(tmp_path):
    runs = identified(run(name, measurement("x/1", 1.0), measurement("x/2", 3.0)) for name in "ab")
    view = View().with_chart(ChartSettings(runs=(runs[1].id,), kind="scaling", show="ratios"))
    write_document(tmp_path / "in.sidebench", runs, view.to_stored())

    def data(*options):
        assert main(["chart", str(tmp_path / "in.sidebench"), *options, "-o", str(tmp_path / "o.csv")]) == 0
        return (tmp_path / "o.csv").read_text().splitlines()[-1]

    assert data() == "x by input,b,x/2,2.0,,1.0,,,×"
    assert data("--panes", "run") == "b,,x/2,2.0,,1.0,,,×"


def test_the_data_names_every_mark_and_holds_no_formula(document, tmp_path):
    assert main(["chart", document, "--kind", "overview", "-o", str(tmp_path / "out.csv")]) == 0
    records = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert {(each["series"], each["value"]) for each in records} == {("new&amp;", "2.0")}
    assert {*NAMES[:3], "'=1+1"} < {each["benchmark"] for each in records}
