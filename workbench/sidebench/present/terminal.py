"""A comparison as text for a terminal or a log.

rich's own table takes seconds for thousands of rows and shortens numbers to fit, so only its widths are used.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

from sidebench.analysis.comparison import Comparison
from sidebench.present.cells import CellText
from sidebench.present.lead import Lead
from sidebench.present.sheet import NO_ROWS, Sheet, SystemTable, systems_of
from sidebench.results.text import joined, printable

_GAP = "  "
_LEAST_NAME_WIDTH = 12
_HEAD_WIDTHS = (10, 24)  # a column is widened at least to the first, and for one long word to the second
_DETAIL_LEVELS = [
    ("value", "spread", "chosen", "notes", "throughput", "ratio", "interval", "verdict", "p"),
    ("value", "spread", "chosen", "notes", "ratio", "interval", "verdict", "p"),
    ("value", "spread", "chosen", "notes", "ratio", "interval", "verdict"),
    ("value", "chosen", "notes", "ratio", "verdict"),
]
_REPORTED = ("reported_change", "reported_verdict", "reported_p")
_NUMBERS = {"value", "throughput", "ratio", "reported_change"}
_DETAILS = {"spread", "throughput", "interval", "p", "reported_p"}
_STYLES = {
    "bold": "1",
    "dim": "2",
    "caveat": "33",
    "better": "32",
    "improved": "32",
    "worse": "31",
    "regressed": "31",
    "failed": "31",
    "fail": "31",
}
_NARROW = frozenset([*map(chr, range(128)), *"±·×µ–−↑↓→─"])
# Where a line may break, best first: between parameters, between words, anywhere.
_PIECES = [re.compile(pattern) for pattern in (r".+?(?: · |$)", r"[^ /]*[ /]*", r".")]


class Screen(NamedTuple):
    width: int | None  # None: as wide as it takes
    colour: bool

    def paint(self, text: str, style: str) -> str:
        if not (self.colour and style in _STYLES and text.strip()):
            return text
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"

    def paragraph(self, text: str, style: str = "", indent: int = 2) -> list[str]:
        return [self.paint(line, style) for line in wrapped(text, self.width, indent)]


class _Strip(NamedTuple):
    """A column of the table, measured but not yet drawn."""

    entries: list[CellText]  # of the lines, then of the totals
    widths: dict[str, int]  # of the fields that it shows
    heads: list[tuple[str, str]]  # each line of its head, and the style
    width: int


class _Stub(NamedTuple):
    """What stands to the left of a line's numbers."""

    heading: str
    name: str


def render_terminal(comparison: Comparison, screen: Screen, *, systems: bool) -> str:
    parts = [screen.paragraph(printable(comparison.title), "bold")] if comparison.view.title else []
    for section in comparison.sections:
        parts.append(_section_lines(Sheet(section.readable()), screen))
        if systems:
            parts.append(_system_lines(systems_of(comparison, section), screen))
    return "\n\n".join("\n".join(lines) for lines in parts or [[NO_ROWS]]) + "\n"


def render_hints(hints: Sequence[tuple[str, str]], screen: Screen) -> str:
    """Each hint is what it would show, and the options that give it."""
    lines = ["", screen.paint("Worth a look", "bold")] if hints else []
    for text, options in hints:
        lines += screen.paragraph(f"  {printable(text)}", indent=4)
        lines.append(f"      {printable(options)}")  # unbroken, so that it can be copied
    return "".join(f"{line}\n" for line in lines)


def _section_lines(sheet: Sheet, screen: Screen) -> list[str]:
    lines = screen.paragraph(f"{sheet.title} ({sheet.extent})", "bold")
    lines += _lead_lines(sheet.lead, screen) if sheet.lines else []
    lines += _table_lines(sheet, screen) if sheet.lines else [NO_ROWS]
    if sheet.summary or sheet.caveats:
        lines.append("")
    for sentence in sheet.summary:
        lines += screen.paragraph(sentence)
    for caveat in sheet.caveats:
        lines += screen.paragraph(f"Caveat: {caveat}", "caveat")
    return lines


def _lead_lines(lead: Lead, screen: Screen) -> list[str]:
    lines = screen.paragraph(lead.headline, "bold") + (screen.paragraph(lead.basis) if lead.basis else [])
    width = max((len(place.score) for place in lead.places), default=0)
    for place in lead.places:
        lines += screen.paragraph(f"  {right(place.score, width)}  {place.described}", indent=width + 4)
    return [*lines, f"  {lead.others}"] if lead.others else lines


def _system_lines(systems: SystemTable, screen: Screen) -> list[str]:
    """A list, as the values are too long to stand side by side. Runs that agree share a line."""
    lines = [screen.paint("System differences", "bold")] if systems.differing else []
    for field, values in systems.differing:
        lines += screen.paragraph(f"  {field}", indent=4)
        for value in dict.fromkeys(values):
            names = [name for name, own in zip(systems.names, values, strict=True) if own == value]
            lines += screen.paragraph(f"    {', '.join(names)}: {value}", indent=6)
    if systems.common:
        lines.append(screen.paint("The same in every run" if len(systems.names) > 1 else "System", "bold"))
    for field, value in systems.common:
        lines += screen.paragraph(f"  {field}: {value}", indent=4)
    return lines or ["These files do not describe their systems."]


def _table_lines(sheet: Sheet, screen: Screen) -> list[str]:
    """To fit the screen, details go first, then names wrap, then columns move below."""
    columns = [_entries(sheet, column) for column in range(len(sheet.names))]
    widths = [_field_widths(entries) for entries in columns]
    units = max(cell_width(line.unit) for line in sheet.lines) + len(_GAP)
    for level, fields in enumerate([_DETAIL_LEVELS[0], *_DETAIL_LEVELS]):
        stubs = _labels(sheet) if level else _whole_names(sheet)
        strips = [
            _strip(columns[column], {field: widths[column][field] for field in shown}, head, screen.width)
            for column, shown, head in _plan(sheet, fields)
        ]
        needed = _usual_width(stubs)
        if screen.width is None or needed + units + _span(strips) <= screen.width:
            break
    else:
        if len({line.unit for line in sheet.lines}) == 1:
            units = 0
    lines = []
    room = None if screen.width is None else screen.width - min(needed, screen.width // 4) - units
    baseline = sheet.section.baseline
    baseline += sum(column < baseline for column in sheet.reporting_columns)  # each adds a strip
    for block in _blocks(strips, baseline, room):
        lines += ["", *_block_lines(sheet, screen, stubs, units, block)]
    shared_unit = "" if units else f"Every row: {sheet.lines[0].unit}"
    legend = [shared_unit, sheet.legend, sheet.spread_legend if "spread" in fields else ""]
    lines.append("")
    for note in [joined(legend, "; "), *sheet.notes]:
        lines += screen.paragraph(note, "dim")
    return lines


def _whole_names(sheet: Sheet) -> list[_Stub]:
    return [_Stub("", _GAP + line.name if line.row.parent else line.name) for line in sheet.lines]


def _labels(sheet: Sheet) -> list[_Stub]:
    """Short names under the heading of their family."""
    stubs: list[_Stub] = []
    for line in sheet.lines:
        if line.row.parent:
            stubs.append(_Stub(stubs[-1].heading, _GAP * 2 + line.label))
        elif line.label == line.family or not line.family:
            stubs.append(_Stub("", line.label))
        elif not sheet.section.grouped:
            stubs.append(_Stub("", f"{line.family} · {line.label}"))
        else:
            stubs.append(_Stub(line.family, _GAP + line.label))
    return stubs


def _usual_width(stubs: list[_Stub]) -> int:
    """Enough for nine names in ten: a few long ones wrap and cost the rest nothing."""
    widths = sorted(cell_width(stub.name) for stub in stubs)
    return max(_LEAST_NAME_WIDTH, widths[len(widths) * 9 // 10])


def _span(strips: Sequence[_Strip]) -> int:
    return sum(len(_GAP) + strip.width for strip in strips)


def _blocks(strips: list[_Strip], baseline: int, room: int | None) -> list[list[_Strip]]:
    """The strips in groups that fit, each beginning with the baseline if there is room for it."""
    if room is None or _span(strips) <= room:
        return [strips]
    blocks = [[strips[baseline]]]
    for strip in strips[:baseline] + strips[baseline + 1 :]:
        if _span([*blocks[-1], strip]) <= room:
            blocks[-1].append(strip)
        else:
            pair = [strips[baseline], strip]
            blocks.append(pair if _span(pair) <= room else [strip])
    return blocks


def _entries(sheet: Sheet, column: int) -> list[CellText]:
    totals = [CellText(total.counts[column], ratio=total.ratios[column]) for total in sheet.totals]
    return [line.entries[column] for line in sheet.lines] + totals


def _field_widths(entries: list[CellText]) -> dict[str, int]:
    fields = (*_DETAIL_LEVELS[0], *_REPORTED)
    return {field: max(map(cell_width, set(map(attrgetter(field), entries)))) for field in fields}


def _plan(sheet: Sheet, fields: Sequence[str]) -> Iterator[tuple[int, Sequence[str], tuple[str, str]]]:
    """Each strip's column, fields and head."""
    for column, name in enumerate(sheet.names):
        yield column, fields, (name, sheet.hardware[column])
        if column in sheet.reporting_columns:
            head = ("reported by the file", name if sheet.compares else "")
            yield column, _REPORTED if "p" in fields else _REPORTED[:2], head


def _strip(
    entries: list[CellText], widths: dict[str, int], head: tuple[str, str], limit: int | None
) -> _Strip:
    widths = {field: width for field, width in widths.items() if width}
    body = sum(widths.values()) + len(widths) - 1
    head_width = None if limit is None else max(body, min(_head_width(head), limit // 3))
    heads = [
        (line, style)
        for text, style in zip(head, ("bold", "dim"), strict=True)
        if text
        for line in wrapped(text, head_width)
    ]
    return _Strip(entries, widths, heads, max([body, *(cell_width(line) for line, _ in heads)]))


def _head_width(head: tuple[str, str]) -> int:
    least, most = _HEAD_WIDTHS
    return min(most, max(least, *map(cell_width, " ".join(head).split(" "))))


def _strip_lines(screen: Screen, strip: _Strip) -> list[str]:
    """Works field by field, and pads each text once: most are the same in many rows."""
    fields = []
    for field, width in strip.widths.items():
        texts, pad = list(map(attrgetter(field), strip.entries)), right if field in _NUMBERS else left
        texts = list(map({text: pad(text, width) for text in set(texts)}.__getitem__, texts))
        if screen.colour:
            texts = [
                screen.paint(text, _style(each, field))
                for text, each in zip(texts, strip.entries, strict=True)
            ]
        fields.append(texts)
    spare = " " * (strip.width - sum(strip.widths.values()) - len(strip.widths) + 1)
    return [spare + " ".join(parts) for parts in zip(*fields, strict=True)]


def _style(entry: CellText, field: str) -> str:
    if field in _DETAILS:
        return "dim"
    if field == "value":
        return entry.value
    return entry.reported_verdict if field in _REPORTED else entry.verdict


def _block_lines(
    sheet: Sheet, screen: Screen, stubs: list[_Stub], units: int, strips: list[_Strip]
) -> Iterator[str]:
    """`units` is the room for the units, and 0 if they are left out."""
    width = max(map(cell_width, [*(stub.name for stub in stubs), *(total.label for total in sheet.totals)]))
    if screen.width is not None:
        width = min(width, max(_LEAST_NAME_WIDTH // 2, screen.width - units - _span(strips)))

    figures = list(map(_GAP.join, zip(*(_strip_lines(screen, strip) for strip in strips), strict=True)))
    filled = list(map(any, zip(*([each.cell for each in strip.entries] for strip in strips), strict=True)))
    indent = min(4, width // 3)

    def row(name: str, unit: str, index: int) -> list[str]:
        first, *rest = wrapped(name, width, indent)
        stub = left(first, width) + (screen.paint(left(_GAP + unit, units), "dim") if units else "")
        return [(stub + _GAP + figures[index]).rstrip(), *rest]

    for heads in zip_longest(*(strip.heads for strip in strips), fillvalue=("", "")):
        cells = [
            screen.paint(right(text, strip.width), style)
            for (text, style), strip in zip(heads, strips, strict=True)
        ]
        yield _GAP.join([" " * (width + units), *cells]).rstrip()
    rule = screen.paint(_GAP.join("─" * n for n in [width + units, *(s.width for s in strips)]), "dim")
    yield rule
    heading = ""
    for index, stub in enumerate(stubs):
        if filled[index]:
            if stub.heading not in ("", heading):
                yield from screen.paragraph(stub.heading, "bold", indent=0)
            heading = stub.heading
            yield from row(stub.name, sheet.lines[index].unit, index)
    if sheet.totals:
        yield rule
    for index, total in enumerate(sheet.totals, len(stubs)):
        yield from row(total.label, "", index)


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
