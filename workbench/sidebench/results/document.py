"""The .sidebench document: runs and an optional view, as self-contained JSON."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from sidebench.results.errors import ReadError, WriteError
from sidebench.results.files import write_atomically
from sidebench.results.model import (
    MAX_BYTES,
    MAX_MEASUREMENTS,
    Change,
    Interval,
    Measurement,
    Run,
    Sharing,
    Throughput,
)
from sidebench.results.names import family_of

FORMAT = "sidebench"
VERSION = 1
SUFFIX = ".sidebench"

# Large documents are decoded and encoded in pieces: a call into msgspec keeps other threads waiting.
_PIECE_BYTES = 2**19
_PIECE_MEASUREMENTS = 5000
_TOP_FIELDS = ("format", "version", "runs", "view")
_PARTS: dict[str, type[msgspec.Struct]] = {"interval": Interval, "change": Change, "throughput": Throughput}


class Document(msgspec.Struct):
    runs: list[Run]
    view: dict[str, Any] | None = None  # analysis.view gives it meaning


class _Outline(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    runs: list[dict[str, msgspec.Raw]]
    view: dict[str, Any] | None = None


def encode_document(runs: Sequence[Run], view: dict[str, Any] | None = None) -> bytes:
    """Raises WriteError for a document that could not be opened again."""
    if not runs:
        raise WriteError("there are no runs to save")
    if sum(len(run.measurements) for run in runs) > MAX_MEASUREMENTS:
        raise _too_large(f"{MAX_MEASUREMENTS:,} measurements")
    content = {"format": FORMAT, "version": VERSION, "runs": list(map(_stored, runs))}
    content |= {"view": msgspec.Raw(_json(view))} if view else {}
    for run in runs:
        _merge(content, run.unknown_in_document or {})
    encoded = _json(content) + b"\n"
    if len(encoded) > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES // 2**20} MB")
    return encoded


def _too_large(limit: str) -> WriteError:
    return WriteError(f"a document of over {limit} could not be opened again; save fewer runs in each")


def _stored(run: Run) -> msgspec.Raw:
    pieces = []
    for start in range(0, len(run.measurements), _PIECE_MEASUREMENTS):
        piece = run.measurements[start : start + _PIECE_MEASUREMENTS]
        pieces.append(_json([_with_unknown(each) if each.unknown else each for each in piece])[1:-1])
    fields = _with_unknown(msgspec.structs.replace(run, measurements=[], unknown_in_document=None))
    del fields["measurements"]
    return msgspec.Raw(b'%b,"measurements":[%b]}' % (_json(fields)[:-1], b",".join(pieces)))


def _with_unknown(item: Run | Measurement) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(
        msgspec.structs.replace(item, unknown=None), enc_hook=_unpacked
    )
    _merge(fields, item.unknown or {})
    return fields


def _merge(known: dict[str, Any], unknown: dict[str, Any]) -> None:
    for key, value in unknown.items():
        if key not in _PARTS or "unit" not in known:
            known.setdefault(key, value)
        elif key in known:  # a measurement's part, of which `value` has the unknown fields
            for part, fields in zip(_objects(known[key]), _objects(value), strict=False):
                part |= fields


def _unpacked(samples: Sequence[float]) -> list[float]:
    return list(samples)


def _json(content: object) -> bytes:
    try:
        return msgspec.json.encode(content, enc_hook=_unpacked)
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        return json.dumps(msgspec.to_builtins(content, enc_hook=_unpacked), ensure_ascii=False).encode(
            errors="replace"
        )


def write_document(path: Path, runs: Sequence[Run], view: dict[str, Any] | None = None) -> None:
    write_atomically(path, encode_document(runs, view))


def decode_document(data: bytes, progress: Callable[[float], None]) -> dict[str, Any] | None:
    """Content for `parse_document`, decoded straight into measurements. None if anything is unusual."""
    sharing = Sharing()
    runs = []
    done = count = 0
    try:
        outline = msgspec.json.decode(data, type=_Outline)
        for stored in outline.runs:
            measurements: list[Measurement] = []
            for piece in _pieces(memoryview(stored.pop("measurements"))):
                decoded = msgspec.json.decode(piece, type=list[Measurement])
                sharing.share(decoded)
                measurements += decoded
                done, count = done + len(piece), count + len(decoded)
                if count > MAX_MEASUREMENTS:
                    raise ReadError(
                        f"there are too many results: the limit is {MAX_MEASUREMENTS:,} measurements"
                    )
                progress(min(1.0, done / len(data)))
            runs.append({key: msgspec.json.decode(raw) for key, raw in stored.items()})
            runs[-1]["measurements"] = measurements
    except (msgspec.DecodeError, UnicodeDecodeError, KeyError):
        return None
    return {"format": FORMAT, "version": outline.version, "runs": runs, "view": outline.view}


def _pieces(items: memoryview) -> Iterator[bytes]:
    """A JSON list of measurements as several. No string holds the mark, whose quotes would be escaped."""
    start, opening = 0, b""
    while mark := re.compile(rb'\}\s*,\s*(\{)\s*"name"\s*:').search(items, start + _PIECE_BYTES):
        yield b"%b%b}]" % (opening, bytes(items[start : mark.start()]))
        start, opening = mark.start(1), b"["
    yield opening + items[start:]


def parse_document(content: dict[str, Any]) -> Document:
    """The document in already decoded JSON."""
    version = content.get("version")
    if type(version) is not int or version < 1:
        raise ReadError("the document has no valid format version")
    if version > VERSION:
        raise ReadError(
            f"the document is from a newer sidebench: format version {version}, where this reads {VERSION}"
        )
    for stored in _objects(content.get("runs")):
        _set_aside(stored, Run)
        for fields in _objects(stored.get("measurements")):
            _set_aside(fields, Measurement)
    try:
        document = msgspec.convert(content, Document)
    except msgspec.ValidationError as error:
        raise ReadError(f"the document is damaged: {error}") from error
    for run in document.runs:
        run.unknown_in_document = {key: content[key] for key in content if key not in _TOP_FIELDS} or None
        _fill_in_families(run)
    return document


def as_if_read(run: Run) -> Run:
    """A copy of a run that a program built, checked and completed as a document's is. It may hold arrays."""
    try:
        copy = msgspec.convert(msgspec.to_builtins(run, enc_hook=lambda array: array.tolist()), Run)
    except (msgspec.ValidationError, AttributeError, TypeError) as error:
        raise ReadError(f"the run {run.name!r} is not valid: {error}") from error
    _fill_in_families(copy)
    return copy


def _fill_in_families(run: Run) -> None:
    for measurement in run.measurements:
        measurement.family = measurement.family or family_of(measurement.name, measurement.parameters)


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _set_aside(fields: dict[str, Any], shape: type[Run | Measurement]) -> None:
    """Moves what this version does not know to where the model keeps it."""
    unknown = _take_unknown(fields, shape)
    for key in fields.keys() & _PARTS.keys():
        if any(taken := [_take_unknown(part, _PARTS[key]) for part in _objects(fields[key])]):
            unknown[key] = taken
    if unknown:
        fields["$unknown"] = unknown


def _take_unknown(fields: dict[str, Any], shape: type[msgspec.Struct]) -> dict[str, Any]:
    known = _known_fields(shape)
    if fields.keys() <= known:
        return {}
    return {key: fields.pop(key) for key in list(fields) if key not in known}


@cache
def _known_fields(shape: type[msgspec.Struct]) -> set[str]:
    return {name for name in shape.__struct_encode_fields__ if not name.startswith("$")}
