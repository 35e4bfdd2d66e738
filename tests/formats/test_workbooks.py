"""Workbooks in, and the .xlsx report out."""

import io
import zipfile
from datetime import date
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import sidebench
from sidebench.formats import limits
from sidebench.results.errors import ReadError
from tests.formats.samples import load, measurements, values

# One sheet, as LibreOffice 7.4 saves it: a merged title, a margin, merged cells, durations and formulas.
SAVED = sorted(Path(__file__).parent.glob("libreoffice.*"))


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(index, 0, row)
    return stream.getvalue()


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.suffix)
def test_a_sheet_reads_alike_in_every_format(path):
    old, new = load(path.read_bytes()).runs
    assert [
        (m.name, m.unit, m.value, n.value) for m, n in zip(old.measurements, new.measurements, strict=True)
    ] == [
        ("read/Group=IO", "s", 83, 70.25),
        ("write/Group=IO", "s", 93600, 0.5),
        ("read/Group=CPU", "%", 95, 47.5),
        ("divide/Group=CPU", "", None, 1.234),
    ]
    assert len(SAVED) == 3


def test_sheets_that_repeat_their_benchmarks_are_runs():
    loaded = load(
        workbook(
            Notes=[["Taken in March"]], gcc=[["test", "time"], ["a", 1]], icc=[["test", "time"], ["a", 2]]
        )
    )
    assert [(run.name, run.measurements[0].value) for run in loaded.runs] == [("gcc", 1), ("icc", 2)]
    assert loaded.warnings == ["sample.txt: sheet 'Notes': skipped, as it holds no table of results"]


def test_sheets_with_runs_of_their_own_are_never_pooled():
    head = ["test", "old"]
    assert values(workbook(Cold=[head, ["a", 9]], Warm=[head, ["a", 1]])) == [
        ("old", {"a/section=Cold": 9, "a/section=Warm": 1})
    ]
    assert values(workbook(One=[head, ["a", 9]], Two=[head, ["b", 1]])) == [("old", {"a": 9, "b": 1})]


def test_a_warning_names_its_sheet():
    head = ["test", "old"]
    (warning,) = load(workbook(One=[head, ["a", 9], ["b", 1], ["c", "?"]], Two=[head, ["d", 1]])).warnings
    assert "sheet 'One', line 4: skipped '?'" in warning


def test_stored_numbers_and_dates_raise_no_question():
    runs = load(workbook(Log=[["Day", "a", "b"], [date(2025, 2, 1), 1.025, 980]])).runs
    assert [(run.date[:10], [m.value for m in run.measurements]) for run in runs] == [
        ("2025-02-01", [1.025, 980])
    ]


def test_text_with_a_separator_beside_stored_hundreds_is_a_question():
    with pytest.raises(ReadError, match="could have a decimal or a thousands separator"):
        load(workbook(Sheet=[["test", "old"], ["a", 980], ["b", "1.020"]]))


def test_a_formula_that_was_never_calculated_is_no_zero():
    data = workbook(Sheet=[["test", "old", "new"], ["a", 4, "=B2/2"], ["b", 1, 2]])
    assert [m.value for m in measurements(data)] == [4, 1, None, 2]
    assert "no stored values" in load(data).warnings[0]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.suffix)
def test_a_workbook_that_is_cut_off_is_refused(path):
    with pytest.raises(ReadError, match="the workbook is damaged"):
        load(path.read_bytes()[:2500])


def test_an_xls_whose_sectors_form_a_loop_is_refused():
    data = bytearray(SAVED[1].read_bytes())
    small_sectors = 512 * (int.from_bytes(data[60:64], "little") + 1)
    data[small_sectors + 4 : small_sectors + 8] = bytes(4)
    with pytest.raises(ReadError, match="damaged: its sectors form a loop"):
        load(bytes(data))


def test_an_encrypted_workbook_is_refused():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:encryption-data/>")
    for data in (stream.getvalue(), b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")):
        with pytest.raises(ReadError, match="encrypted; save a copy without a password"):
            load(data)


def test_a_workbook_beyond_the_limits_is_refused(monkeypatch):
    with pytest.raises(ReadError, match="the limit is 30,000,000 cells"):
        load(workbook(Sheet={0: ["test", "old"], 1_000_000: [None] * 16_000 + [1]}))
    data = workbook(Sheet=[["test", "old"], ["a" * 30_000, 1]])
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    with pytest.raises(ReadError, match="too large"):
        load(data)


def test_the_report_keeps_names_as_text_and_reads_back(tmp_path):
    names = ["=1+1", "1/2", "007", "'quoted", "-O2", "TRUE"]
    runs = [
        sidebench.Run(
            name=run,
            measurements=[
                sidebench.Measurement(name=name, unit="ms", better="lower", value=value) for name in names
            ],
        )
        for run, value in (("=old", 1.234), ("value", None), ("2024", 2.468))
    ]
    data = sidebench.compare(runs).report("xlsx")
    heads, *rows = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
    assert {row[0] for row in rows} == {*names} - {"'quoted"} | {"''quoted"}
    assert (heads[4], rows[0][4:7], rows[0][heads.index("ratio: 2024")]) == (
        "=old",
        [1.234, "failed", 2.468],
        0.5,
    )
    assert values(data) == [(run.name, {m.name: m.value for m in run.measurements}) for run in runs]
    assert load(data).warnings == []

    (tmp_path / "report.xlsx").write_bytes(data)
    (tmp_path / "results.csv").write_text("test,old\na,1\n")
    assert [run.name for run in sidebench.read(tmp_path)] == ["old"]
