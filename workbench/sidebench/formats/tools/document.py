"""Our own .sidebench documents."""

import re
from typing import Any

from sidebench.formats.reading import Reading
from sidebench.formats.registry import Format, Reader
from sidebench.formats.values import as_mapping
from sidebench.results.model import Run


def _read_as_saved(data: bytes, reading: Reading) -> list[Run]:
    """No runs if the document holds anything unusual. It is then read as any other JSON."""
    from sidebench.results.document import decode_document

    content = decode_document(data, reading.progress)
    return _read_json(content, reading) if content else []


def _read_json(content: dict[str, Any], reading: Reading) -> list[Run]:
    from sidebench.results.document import parse_document

    parsed = parse_document(content)
    reading.count(sum(len(run.measurements) for run in parsed.runs))
    reading.view = parsed.view
    return parsed.runs


FORMAT = Format(
    name="sidebench",
    binary=[Reader(lambda data: re.match(rb'\s*\{\s*"format"\s*:\s*"sidebench"', data), _read_as_saved)],
    json=[Reader(lambda top: as_mapping(top).get("format") == "sidebench", _read_json)],
)
