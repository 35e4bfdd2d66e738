"""The sheets of an .xlsx, .ods or .xls workbook, as the rows of text that a CSV file would give.

python-calamine reads the values. It says nothing of percentages and errors, and it takes memory for the whole
rectangle around a sheet's cells, so each workbook is surveyed for those first.
"""

import io
import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any
from unicodedata import normalize
from xml.parsers import expat

import python_calamine as calamine
from defusedxml.ElementTree import fromstring

from sidebench.formats.delimited import Row, StoredNumber, is_ambiguous, without_margin
from sidebench.formats.limits import check_cells, check_size
from sidebench.formats.reading import Reading, quoted
from sidebench.results.errors import ReadError

_Place = tuple[int, int]  # row and column, from 0

_ENCRYPTED = "the workbook is encrypted; save a copy without a password"
# What the libraries raise for a file that is not as it should be.
_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    struct.error,
    SyntaxError,
    ValueError,
    LookupError,
    EOFError,
    RuntimeError,
    OSError,
    TypeError,
    AssertionError,
    ArithmeticError,
)
_UNCALCULATED = "#UNCALCULATED"
_ISO_DURATION = re.compile(r"PT(\d{1,9})H(\d\d)M(\d\d(?:\.\d+)?)S")
_XLSX_CELL = re.compile(rb"<(?:\w+:)?c ([^>]*+)(?<!/)>(<(?:\w+:)?f\b)?")
_XLSX_VALUE = re.compile(rb"[^<]*+(?:<(?!/?(?:\w+:)?[cv]\b)[^<]*+)*+<(?:\w+:)?v>([^<]*+)")


@dataclass
class _Survey:
    """What calamine leaves out of one sheet."""

    percentages: set[_Place] = field(default_factory=set)
    errors: dict[_Place, str] = field(default_factory=dict)
    spans: dict[_Place, int] = field(default_factory=dict)  # the last row of a merged cell


def read_sheets(data: bytes, reading: Reading) -> list[tuple[str, list[Row]]] | None:
    """The visible sheets that hold anything, by name. None if the file is not a workbook."""
    try:
        surveys = _survey_zip(data, reading) if data.startswith(b"PK") else _survey_xls(data)
        return None if surveys is None else list(_sheets(data, surveys, reading))
    except calamine.PasswordError as error:
        raise ReadError(_ENCRYPTED) from error
    except BaseException as error:
        # A panic in calamine's Rust is no Exception, and has no name to import.
        if isinstance(error, _DAMAGE) or type(error).__module__.startswith(("pyo3_runtime", "xlrd")):
            raise ReadError(f"the workbook is damaged: {str(error)[:200] or 'it is cut off'}") from error
        raise


def is_own_report(data: bytes) -> bool:
    with (
        suppress(*_DAMAGE),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
        archive.open("docProps/core.xml") as part,
    ):
        return b"<dc:creator>sidebench</dc:creator>" in part.read(2**16)
    return False


def _sheets(data: bytes, surveys: dict[str, _Survey], reading: Reading) -> Iterator[tuple[str, list[Row]]]:
    workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        place, survey = f"sheet {quoted(about.name)}", surveys.get(about.name, _Survey())
        if about.visible != calamine.SheetVisibleEnum.Visible:
            reading.warn(place, "skipped, as it is hidden")
        elif about.typ == calamine.SheetTypeEnum.WorkSheet:
            if _UNCALCULATED in survey.errors.values():
                reading.warn(place, "its formulas have no stored values; open and save it in a spreadsheet")
            sheet = workbook.get_sheet_by_name(about.name)
            if rows := list(without_margin(_rows(sheet, survey, reading))):
                yield about.name, rows


def _rows(sheet: calamine.CalamineSheet, survey: _Survey, reading: Reading) -> Iterator[Row]:
    top, left = sheet.start or (0, 0)
    grid: list[list[Any]] = sheet.to_python()
    spans = survey.spans | {start: end[0] for start, end in sheet.merged_cell_ranges or ()}

    def inside(places: Any) -> Iterator[tuple[_Place, list[Any], int]]:
        for row, column in places:
            if 0 <= row - top < len(grid) and 0 <= column - left < len(grid[0]):
                yield (row, column), grid[row - top], column - left

    for _, cells, at in inside(survey.percentages):
        if type(cells[at]) in (float, int):
            number = f"{100 * cells[at]:.13g}"
            cells[at] = f"{number}0%" if is_ambiguous(number) else f"{number}%"
    for place, cells, at in inside(survey.errors):
        cells[at] = survey.errors[place]
    check_cells(sum(min(last, top + len(grid)) - row for (row, _), last in spans.items()))
    # Across columns a merged cell stays in the first, as in a CSV file: it is a title or the head of a group.
    for place, cells, at in inside(spans):
        for below in grid[place[0] - top + 1 : spans[place] - top + 1]:
            below[at] = cells[at]
    for index, values in enumerate(grid):
        if index % 4096 == 0:
            reading.progress(0.0)
        if values.count("") < len(values) and any(texts := list(map(_text, values))):
            yield Row(top + index + 1, texts)


def _text(value: object) -> str:
    if isinstance(value, str):
        duration = _ISO_DURATION.fullmatch(value)  # calamine leaves those of a day or more in an .ods as text
        return ":".join(duration.groups()) if duration else normalize("NFC", value.strip())
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | int):
        return StoredNumber(repr(value).removesuffix(".0"))
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return str(value) if isinstance(value, date) else ""


def _survey_zip(data: bytes, reading: Reading) -> dict[str, _Survey] | None:
    if not re.search(rb"xl/|\[Content_Types]|opendocument\.spreadsheet", data[:4096] + data[-65536:]):
        return None
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        check_size(sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise ReadError(_ENCRYPTED)
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise ReadError(_ENCRYPTED)
        # Python stops at a member's stated size, and then finds its checksum wrong. Calamine would go on.
        if damaged := archive.testzip():
            raise ReadError(f"the workbook is damaged in its part {quoted(damaged)}")
        if "xl/workbook.xml" in names:
            return _survey_xlsx(archive, reading)
        return _OdsSurvey(archive.read("content.xml"), reading).sheets if "content.xml" in names else None


def _is_percent(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)


def _survey_xlsx(archive: zipfile.ZipFile, reading: Reading) -> dict[str, _Survey]:
    def elements(part: str, path: str) -> list[Any]:
        return fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []

    formats = {"9": "0%", "10": "0.00%"}
    for each in elements("xl/styles.xml", "{*}numFmts/*"):
        formats[each.get("numFmtId")] = each.get("formatCode", "")
    styles = [formats.get(each.get("numFmtId"), "") for each in elements("xl/styles.xml", "{*}cellXfs/*")]
    percent_styles = {b"%d" % index for index, style in enumerate(styles) if _is_percent(style)}
    parts = {each.get("Id"): each.get("Target", "") for each in elements("xl/_rels/workbook.xml.rels", "*")}
    # Programs that cannot calculate store 0, and ask for a calculation on opening.
    calculations = elements("xl/workbook.xml", "{*}calcPr")
    is_stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in calculations)
    surveys, area = {}, 0
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        part = parts[next((value for key, value in sheet.items() if key.endswith("}id")), "")]
        xml = archive.read(part.lstrip("/") if part.startswith(("/", "xl/")) else f"xl/{part}")
        reading.progress(0.0)
        check_cells(area := area + _xlsx_area(xml))
        surveys[sheet.get("name")] = _survey_xlsx_sheet(xml, percent_styles, is_stale=is_stale)
    return surveys


def _xlsx_area(xml: bytes) -> int:
    filled = rb"""<(?:\w+:)?c [^>]*?r=["']%s["'][^>]*+(?<!/)>"""
    columns = set(re.findall(filled % rb"([A-Za-z]++)\d++", xml))
    rows = re.findall(filled % rb"[A-Za-z]++(\d{1,18})", xml)
    return max(map(_column_number, columns), default=1) * max(map(int, rows), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[:-9:-1]))


def _survey_xlsx_sheet(xml: bytes, percent_styles: set[bytes], *, is_stale: bool) -> _Survey:
    survey = _Survey()
    is_plain = not percent_styles and not re.search(rb't="e"|[<:]f[ >/]', xml)
    for cell in () if is_plain else _XLSX_CELL.finditer(xml):
        attributes = dict(re.findall(rb'(\w+)="([^"]*)"', cell[1]))
        if not (reference := re.fullmatch(rb"([A-Z]+)(\d+)", attributes.get(b"r", b""))):
            continue
        place = (int(reference[2]) - 1, _column_number(reference[1]) - 1)
        if attributes.get(b"s") in percent_styles:
            survey.percentages.add(place)
        if cell[2] or attributes.get(b"t") == b"e":
            stored = found[1] if (found := _XLSX_VALUE.match(xml, cell.end())) else b""
            if attributes.get(b"t") == b"e":
                survey.errors[place] = stored.decode(errors="replace")
            elif attributes.get(b"t") != b"str" and (not stored or (is_stale and stored == b"0")):
                survey.errors[place] = _UNCALCULATED
    return survey


class _OdsSurvey:
    def __init__(self, xml: bytes, reading: Reading) -> None:
        self.sheets: defaultdict[str, _Survey] = defaultdict(_Survey)
        self._sheet, self._reading = _Survey(), reading
        self._rows = range(0)
        self._column = self._width = self._area = self._earlier_area = 0
        if b"<!DOCTYPE" in xml:
            raise ValueError("it declares a document type")
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.Parse(xml, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = int(attributes.get("table:number-columns-repeated", 1))
            columns = range(self._column, self._column + repeats)
            self._column = columns.stop
            if "office:value-type" in attributes:
                self._note(columns, attributes)
        elif tag == "table:table-row":
            repeats = int(attributes.get("table:number-rows-repeated", 1))
            self._rows = range(self._rows.stop, self._rows.stop + repeats)
            self._column = 0
            if self._rows.start % 4096 == 0:
                self._reading.progress(0.0)
        elif tag == "table:table":
            self._sheet = self.sheets[attributes.get("table:name", "")]
            self._rows, self._width, self._earlier_area = range(0), 0, self._area

    def _note(self, columns: range, attributes: dict[str, str]) -> None:
        self._width = max(self._width, columns.stop)
        self._area = self._earlier_area + self._width * self._rows.stop
        check_cells(self._area)
        places = ((row, column) for row in self._rows for column in columns)
        if attributes["office:value-type"] == "percentage":
            self._sheet.percentages.update(places)
        elif attributes.get("calcext:value-type") == "error":
            self._sheet.errors |= dict.fromkeys(places, "#ERROR!")
        if height := int(attributes.get("table:number-rows-spanned", 0)):
            self._sheet.spans[self._rows.start, columns.start] = self._rows.start + height - 1


def _refuse_loops(container: Any) -> None:
    """xlrd would follow a small stream's sectors round in a circle for ever."""
    for entry in container.dirlist:
        is_small = entry.etype == 2 and 0 < entry.tot_size < container.min_size_std_stream
        sector, seen = entry.first_SID, set()
        while is_small and sector >= 0:
            if sector in seen:
                raise ValueError("its sectors form a loop")
            seen.add(sector)
            sector = container.SSAT[sector]


def _survey_xls(data: bytes) -> dict[str, _Survey] | None:
    import xlrd

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise ReadError(_ENCRYPTED)
    if "WordDocument".encode("utf-16-le") in data:
        return None
    _refuse_loops(xlrd.compdoc.CompDoc(data, logfile=io.StringIO()))
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise ReadError(_ENCRYPTED) if "encrypted" in str(error) else error from None
    check_cells(sum(sheet.nrows * sheet.ncols for sheet in book.sheets()))
    surveys: defaultdict[str, _Survey] = defaultdict(_Survey)
    are_percent = [_is_percent(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    for sheet in book.sheets():
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    surveys[sheet.name].errors[row, column] = xlrd.error_text_from_code[cell.value]
                elif cell.ctype == xlrd.XL_CELL_NUMBER and are_percent[cell.xf_index]:
                    surveys[sheet.name].percentages.add((row, column))
    return surveys
