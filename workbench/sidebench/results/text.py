"""Text for display: users' own kept harmless, and counts in words."""

from collections.abc import Iterable, Sequence

SEPARATOR = " · "  # between the parts of a label
# Control characters, and the overrides that make text read backwards.
_ESCAPES = {
    code: ascii(chr(code))[1:-1]
    for codes in (range(0x20), range(0x7F, 0xA0), range(0x2028, 0x202F), range(0x2066, 0x206A))
    for code in codes
}


def printable(text: str) -> str:
    """One line in which escape codes and line breaks are spelled out."""
    return text if text.isprintable() else text.translate(_ESCAPES).encode(errors="replace").decode()


def joined(parts: Iterable[str | None], separator: str = SEPARATOR) -> str:
    """Passes over those that are empty."""
    return separator.join(part for part in parts if part)


def truncated(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def sentence(message: str) -> str:
    """A message worded for the terminal, as the window shows it."""
    return message[:1].upper() + message[1:]
