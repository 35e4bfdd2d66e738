"""The most that one file or folder may hold."""

from sidebench.results.errors import ReadError
from sidebench.results.model import MAX_BYTES as MAX_BYTES
from sidebench.results.model import MAX_MEASUREMENTS as MAX_MEASUREMENTS

MAX_NESTING = 100  # of XML and folders; JSON may go as deep as Python's parser does
MAX_FILES = 10_000
MAX_CELLS = 30_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ReadError(f"the file is too large: the limit is {MAX_BYTES // 2**20} MB after decompression")


def check_count(count: int) -> None:
    if count > MAX_MEASUREMENTS:
        raise ReadError(f"there are too many results: the limit is {MAX_MEASUREMENTS:,} measurements")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ReadError(f"the table is too large: the limit is {MAX_CELLS:,} cells")


def too_deep() -> ReadError:
    return ReadError(f"the file is nested too deeply: the limit is {MAX_NESTING} levels")
