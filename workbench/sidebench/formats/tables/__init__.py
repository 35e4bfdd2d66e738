"""Anybody's own table, in a delimited file or a workbook.

`reader` finds the tables, `guess` proposes a `layout` for each, and `results` reads the rows by that layout.
"""

from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader
from sidebench.results.model import Run

_ZIP, _OFFICE_97 = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _read_workbook(data: bytes, reading: Reading) -> list[Run]:
    from sidebench.formats.tables.reader import read_workbook

    return read_workbook(data, reading)


FORMAT = Format(
    name="Table", binary=[Reader(lambda data: data.startswith((_ZIP, _OFFICE_97)), _read_workbook)]
)
