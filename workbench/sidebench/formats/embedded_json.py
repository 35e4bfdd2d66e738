"""Finds the JSON values in a text that may have prose around them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sidebench.formats.limits import MAX_MEASUREMENTS, too_deep
from sidebench.results.errors import ReadError

_OPENING = re.compile(r'\s*+(?:\[\s*+(?:[\[\]{"]|\Z)|\{\s*+(?:["}]|\Z))')
_OBJECT = re.compile(r'\{\s*+"[^"\n]{1,200}+"\s*+:')
_DECODER = json.JSONDecoder(strict=False)
_MAX_DAMAGED = 100  # finding the line of each costs a pass over the text
# Real results spend far more text than this on each list or object.
_CHARACTERS_PER_CONTAINER = 16


def starts_as_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def json_values(text: str) -> Iterator[Any]:
    """Each object, or list of objects, in turn. Raises ReadError at the first that is damaged."""
    start = len(text) - len(text.lstrip()) if starts_as_json(text) else _next_start(text, 0)
    if start is not None:
        check_density(text)
        text = _without_lone_surrogates(text)
    while start is not None:
        text, value, end = _decoded(text, start)
        if isinstance(value, ReadError):
            raise value
        yield value
        start = _next_start(text, end)


def json_objects(text: str) -> Iterator[tuple[int, dict[str, Any] | ReadError]]:
    """Each outermost object or its damage, and where it ends. What stands between them is passed over."""
    check_density(text)
    text = _without_lone_surrogates(text)
    end = damaged = 0
    while (found := _OBJECT.search(text, end)) and damaged < _MAX_DAMAGED:
        text, value, end = _decoded(text, found.start())
        if isinstance(value, ReadError):
            end, damaged = max(found.end(), end - 1), damaged + 1
        yield end, value
    if found:
        raise ReadError(f"the JSON is damaged in over {_MAX_DAMAGED} places")


def _decoded(text: str, start: int) -> tuple[str, Any, int]:
    """The text, repaired if need be; the value at `start`, or its damage; and where that ends."""
    while True:
        try:
            return text, *_DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if (repaired := _repaired(text, error)) == text:
                return text, _explained(text, error), error.pos
            text = repaired
        except RecursionError as error:
            raise too_deep() from error
        except ValueError as error:
            raise ReadError("the JSON holds a number with thousands of digits") from error


def _next_start(text: str, position: int) -> int | None:
    found = _OBJECT.search(text, position)
    if not found:
        return None
    before = text[position : found.start()].rstrip()
    return position + len(before) - 1 if before.endswith("[") else found.start()


def _without_lone_surrogates(text: str) -> str:
    """Half a surrogate pair is valid JSON, but no text that holds one can be shown or saved."""
    if "\\" not in text or not re.search(r"\\u[dD]", text):
        return text
    escapes = r"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))"
    return re.sub(escapes, lambda found: r"\ufffd" if found[1] else found[0], text)


def check_density(text: str) -> None:
    """Refuses text that would cost far more memory as lists and objects than any result does."""
    allowed = max(MAX_MEASUREMENTS, len(text) // _CHARACTERS_PER_CONTAINER)
    if len(text) > allowed < text.count("[") + text.count("{"):
        raise ReadError(
            f"the JSON is beyond the limits: it has over {MAX_MEASUREMENTS:,} lists and objects with next to"
            " nothing in them"
        )


def _repaired(text: str, error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Invalid \\"):
        # Google Benchmark wrote Windows paths unescaped until 2019.
        return re.sub(r'\\["\\/bfnrt]|\\u[0-9a-fA-F]{4}|\\', lambda found: found[0].ljust(2, "\\"), text)
    return text.replace("\xa0", " ") if text.startswith("\xa0", error.pos) else text


def _explained(text: str, error: json.JSONDecodeError) -> ReadError:
    rest = text[error.pos :]
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*+\s*+(?:```\s*+)?", rest):
        return ReadError(f"the JSON is cut off at line {error.lineno}")
    return ReadError(f"the JSON is damaged at line {error.lineno}, column {error.colno}: {error.msg}")
