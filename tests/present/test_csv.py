import codecs
import csv
import io

import pytest

from sidebench.formats.load import load_path
from sidebench.present.formats import file_content, render
from sidebench.results.text import printable
from tests.analysis.builders import load, measurement, run
from tests.present.samples import AWKWARD, comparison, named_everywhere, old_and_new, several_metrics


def figures(compared):
    return {
        (column.name, row.name, row.metric, row.unit, row.better): (cell.value, cell.status)
        for section in compared.sections
        for position, row in enumerate(section.rows)
        for index, column in enumerate(section.columns)
        if (cell := section.cell(position, index))
    }


@pytest.fixture
def read_back(tmp_path):
    def through_a_file(compared):
        (tmp_path / "out.csv").write_bytes(file_content(compared, "csv"))
        loaded = load_path(tmp_path / "out.csv")
        assert not loaded.warnings
        return loaded.runs

    return through_a_file


def test_gaps_and_failures_are_in_their_columns():
    rows = {
        (row["benchmark"], row["metric"]): row
        for row in csv.DictReader(io.StringIO(render(old_and_new(), "csv")))
    }
    pairs = {name: (row["old"], row["new"], row["ratio: new"]) for name, row in rows.items()}
    assert pairs["gone", ""] == ("7.0", "", "")
    assert pairs["added", ""] == ("", "9.0", "")
    assert pairs["broken", ""] == ("1.0", "failed", "")
    assert pairs["slower", "B/op"] == ("64.0", "128.0", "0.5")
    assert rows["slower", ""]["verdict: new"] == "worse"


def test_it_reads_back_exactly(read_back):
    assert figures(comparison(*read_back(old_and_new()))) == figures(old_and_new())


def test_odd_values_and_run_names_read_back(read_back):
    values = [1.234, -5.0, 0.0, 0.1 + 0.2, 1e-300, 1e22]
    rows = [measurement(f"row {index}", value, unit="", better=None) for index, value in enumerate(values)]
    rows += [measurement(status, None, status=status) for status in ("skipped", "pass", "fail", "series")]
    compared = comparison(*(run(name, *rows) for name in ("unit", "ratio: x", "Value", "1.10", "min", "n")))
    assert figures(comparison(*read_back(compared))) == figures(compared)


@pytest.mark.parametrize("view", [{}, {"columns": "Device"}])
def test_several_sections_of_real_files_read_back(corpus, read_back, view):
    compared = comparison(*load(corpus / "core", *sorted((corpus / "core").glob("*.txt"))), **view)
    assert figures(comparison(*read_back(compared))) == figures(compared)


def test_rows_read_back_match_their_originals(corpus, read_back):
    originals = load(corpus / "core", "pytorch-ryzen-4060ti.txt")
    (section,) = comparison(*originals, *read_back(comparison(*originals))).sections
    assert (section.columns[1].shared, section.columns[1].geomean) == (36, 1.0)


@pytest.mark.parametrize("name", [*AWKWARD, "+1", "@SUM(A1)", "\t=1"])
def test_names_are_no_formulas_and_come_back_as_they_were(name, read_back):
    compared = named_everywhere(name)
    cells = [cell for row in csv.reader(io.StringIO(render(compared, "csv"))) for cell in row]
    assert all(cell.isprintable() and not cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    _, again = read_back(compared)
    assert again.name == printable(name)
    assert {(each.name, each.unit) for each in again.measurements} == {
        (again.name, "s"),
        ("plain", again.name),
    }


@pytest.mark.parametrize(("unit", "marked"), [("µs", True), ("ms", False)])
def test_a_byte_order_mark_comes_only_where_excel_needs_it(unit, marked):
    content = file_content(comparison(run("a", measurement("x", 1.0, unit=unit))), "csv")
    assert content.startswith(codecs.BOM_UTF8) == marked
    assert f"x,,{unit},lower,1.0,x\r\n" in content.decode()


def test_numbers_are_written_as_python_writes_them():
    values = [1e-5, 9.9e-6, 1e-9, 1.2e-10, 1e-60, 0.0001, 0.1 + 0.2, -3.0, 1e15, 1e16, 1.5e300, 5e-324]
    rows = [measurement(f"row {index}", value) for index, value in enumerate(values)]
    written = csv.DictReader(io.StringIO(render(comparison(run("a", *rows)), "csv")))
    assert [row["a"] for row in written] == list(map(repr, values))


def test_which_rows_count_is_written_only_where_needed_and_reads_back(read_back):
    assert "headline" not in render(old_and_new(), "csv")
    (section,) = comparison(*read_back(several_metrics())).sections
    counted = {(row.metric, row.headline) for row in section.rows}
    assert counted == {("rate", True), ("p99", True), ("memory", False)}
