"""Measures, pads and wraps text by the terminal cells that it fills.

rich's own table takes seconds for thousands of rows and shortens numbers to fit, so only its widths are used.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

_NARROW = frozenset([*map(chr, range(128)), *"±·×µ–−↑↓→─"])
# Where a line may break, best first: between parameters, between words, anywhere.
_PIECES = [re.compile(pattern) for pattern in (r".+?(?: · |$)", r"[^ /]*[ /]*", r".")]


def cell_width(text: str) -> int:
    return len(text) if text.isascii() or _NARROW.issuperset(text) else _measured(text)


@lru_cache(maxsize=4096)
def _measured(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


def left(text: str, width: int) -> str:
    return text + " " * (width - cell_width(text))


def right(text: str, width: int) -> str:
    return " " * (width - cell_width(text)) + text


def wrapped(text: str, width: int | None, indent: int = 0) -> list[str]:
    """All of the text, in lines that fit. Later lines are indented."""
    if width is None or cell_width(text) <= width:
        return [text]
    lines = [""]
    for piece in _pieces(text, width - indent):
        if lines[-1].strip() and cell_width((lines[-1] + piece).rstrip(" ")) > width:
            lines.append(" " * indent)
        lines[-1] += piece
    return [line.rstrip(" ") for line in lines]


def _pieces(text: str, width: int, level: int = 0) -> Iterator[str]:
    if level == len(_PIECES) or cell_width(text.rstrip(" ")) <= width:
        yield text
        return
    for piece in _PIECES[level].findall(text):
        yield from _pieces(piece, width, level + 1)
