"""Turns a file's bytes into text, and undoes what terminals, shells and CI services did to it."""

import json
import re
from functools import cache
from io import BytesIO
from unicodedata import normalize

from sidebench.formats.limits import MAX_BYTES, check_size
from sidebench.formats.values import lazy_regex
from sidebench.results.errors import ReadError

_HEAD = 16_384
_OTHER_KINDS = {
    b"PK\x03\x04": "a zip archive; unpack it or, if it is a spreadsheet, save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office document, and no workbook",
    b"%PDF-": "a PDF document",
    b"BZh91AY&SY": "bzip2-compressed; unpack it first",
    b"\xfd7zXZ": "xz-compressed; unpack it first",
    b"\x28\xb5\x2f\xfd": "Zstandard-compressed; unpack it first",
}
_CONTROL = lazy_regex(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_ESCAPE_CODE = lazy_regex(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-B]|[=>78M])")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_LINE_PREFIX = (
    r"(?m)^(?:"
    rf"(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t\ufeff?)?\d{{4}}-\d\d-\d\dT{_CLOCK}(?:Z|[-+]\d\d:?\d\d)"
    r"(?: \d\d[OE]\+?)?"  # GitHub Actions and its command line, Azure, GitLab, Docker
    rf"|\[(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}Z?\]|{_CLOCK}"  # Jenkins, TeamCity
    r"|#\d{1,4} \d{1,6}\.\d{1,3}"  # docker build
    r"|\[(?:info|INFO)\]|>"  # sbt and Maven; a quotation in Markdown
    r"|[\w.-]{1,60}[-_]\d\d? ++\|(?![^\n|]*+\|)"  # docker compose
    r"|[ \t]*+(?://[/!]?|\*)"  # results kept in a source file's comment
    r")(?: |$)"
)
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp437", "cp850", "cp852", "cp866", "mac-roman", "gbk", "cp932"]


def decode(data: bytes) -> str:
    """The text, with "\\n" between lines. Raises ReadError if there is none."""
    data = unpack(data)
    _refuse_other_kinds(data)
    text = _characters(data).lstrip("\ufeff")
    text = text.rstrip("\0") or text  # a machine that crashes pads the file that it was writing
    head = text[:_HEAD]
    if len(_CONTROL.findall(head)) > max(2, len(head) // 30):
        raise ReadError("the file is binary, not a text or JSON result")
    text = _without_ctest_prefixes(_without_prefixes(_plain_lines(text)))
    if not text or text.isspace():
        raise ReadError("the file is empty")
    # In JSON, such as our own documents, every character is meant.
    return (
        text
        if text.isascii() or re.match(r'\s*+(?:window\.\w+ = )?\{\s*+"', text)
        else _with_symbols_restored(text)
    )


def unpack(data: bytes) -> bytes:
    """The content of a file that may be gzipped."""
    check_size(len(data))
    if not data.startswith(b"\x1f\x8b"):
        return data
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=BytesIO(data)) as stream:
            content = stream.read(MAX_BYTES + 1)
    except EOFError as error:
        raise ReadError("the gzip file is cut off") from error
    except (OSError, zlib.error) as error:
        raise ReadError(f"the gzip file is damaged: {error}") from error
    check_size(len(content))
    return content


def _refuse_other_kinds(data: bytes) -> None:
    for signature, kind in _OTHER_KINDS.items():
        if data.startswith(signature):
            raise ReadError(f"the file is binary: it is {kind}")
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:100]:
        raise ReadError("the file is binary: it is a tar archive; unpack it, and open the folder")
    if len(data) <= 4 and not data.strip(b"\xef\xbb\xbf\xff\xfe\0"):  # at most a byte-order mark
        raise ReadError("the file is empty")


def _characters(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # slow to import, and documents do without it

    encodings = [json.detect_encoding(data), "cp1252", "latin-1"]
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def _plain_lines(text: str) -> str:
    if "\x1b" in text:
        text = _ESCAPE_CODE.sub("", text)
    if "\r" in text:
        # What a terminal overwrote after a lone carriage return becomes a line of its own.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else text.replace("\n\ufeff", "\n")


def _without_prefixes(text: str) -> str:
    """Removes a prefix only if most lines have one: a few such lines are data."""
    head = text[:_HEAD]
    most = sum(map(bool, head.split("\n"))) / 2
    # The first test only saves compiling the pattern.
    is_likely = len(re.findall(r"\n[ \t]*+[\[#>/*]|:\d\d:|\d ++\|", f"\n{head}")) > most
    if is_likely and len(re.findall(_LINE_PREFIX, head)) > most:
        return re.sub(_LINE_PREFIX, "", text)
    return text


def _without_ctest_prefixes(text: str) -> str:
    """`ctest -V` puts the test's number before each line of its output."""
    if re.search(r"\n(\d{1,5}: )[^\n,;\t]*+\n\1.*+\n\1", f"\n{text[:_HEAD]}"):
        return re.sub(r"(?m)^\d{1,5}:(?: |$)", "", text)
    return text


def _with_symbols_restored(text: str) -> str:
    if not re.search(r"[^\x00-\x7fµ−]", text):
        return text
    for mangled, symbol in _manglings().items():
        text = text.replace(mangled, symbol)
    text = re.sub(r"(?<=\d )æs\b", "µs", text)  # µ in the console's code page
    text = re.sub(r".[\u0300-\u036f\u3099\u309a]{1,4}", lambda letter: normalize("NFC", letter[0]), text)
    return text.replace("\xa0", " ").replace("\u202f", " ")


@cache
def _manglings() -> dict[str, str]:
    """How the symbols in numbers and units look when their UTF-8 is read in another code page."""
    readings = {symbol.encode().decode(page, "replace"): symbol for page in _CODE_PAGES for symbol in "µμ−±"}
    readings["−".encode().decode("latin-1")] = "−"
    return {mangled: symbol for mangled, symbol in readings.items() if "\ufffd" not in mangled}
