"""A comparison as a pull-request comment: summary and changes first, the rest folded away."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sidebench.analysis.comparison import Comparison, Section
from sidebench.analysis.gate import Gate
from sidebench.present.cells import FAILURES, CellText
from sidebench.present.lead import Lead
from sidebench.present.sheet import NO_ROWS, RowText, Sheet, SystemTable, largest_changes, systems_of
from sidebench.results.text import joined, printable

COMMENT_LIMIT = 65_536  # GitHub refuses a longer comment
_MOST_ROWS = 3_000  # more than can ever fit
_CHANGES_SHOWN = 20
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8288;", "#": "\\#&#8288;"}
# Markup; what a forge turns into a link, mention, emoji or formula; and what would begin a list.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$&<>#]|(?<![^\W_])_|_(?![^\W_])|@(?=\S)|(?<!:):(?=[^\s:])|(?<=www)\.|^[-+]|^\d+[.)](?= )",
    re.IGNORECASE,
)


class _Part(NamedTuple):
    """A section, with only as many rows worded as could ever be shown."""

    sheet: Sheet
    changes: list[RowText]  # the largest
    changed: int
    systems: SystemTable


def escaped(text: str) -> str:
    return _ACTIVE.sub(lambda found: _harmless(found[0]), printable(text).strip())


def _harmless(active: str) -> str:
    return _ENTITIES.get(active, f"{active[:-1]}\\{active[-1]}")


def render_markdown(comparison: Comparison, gate: Gate | None) -> str:
    parts = [_part(comparison, section) for section in comparison.sections]
    most = _MOST_ROWS
    while True:
        blocks = [f"## {escaped(comparison.title)}"] if comparison.view.title else []
        blocks += _gate_blocks(gate, most) if gate else []
        for part in parts:
            blocks += _section_blocks(part, most)
        text = joined(blocks or [NO_ROWS], "\n\n") + "\n"
        if len(text) <= COMMENT_LIMIT or most <= 1:
            return text
        most = min(most * 19 // 20, most * COMMENT_LIMIT // len(text)) or 1


def _part(comparison: Comparison, section: Section) -> _Part:
    shown = section.readable()
    changes = largest_changes(shown)
    first = range(min(len(shown.rows), _MOST_ROWS, COMMENT_LIMIT // (4 * len(shown.columns)) + 1))
    indices = sorted({*first, *changes[:_CHANGES_SHOWN]})
    sheet = Sheet(shown, indices)
    lines = dict(zip(indices, sheet.lines, strict=True))
    largest = [lines[index] for index in changes[:_CHANGES_SHOWN]]
    return _Part(sheet, largest, len(changes), systems_of(comparison, section))


def _gate_blocks(gate: Gate, most: int) -> list[str]:
    first = [finding.text for finding in gate.findings[: min(most, _CHANGES_SHOWN)] if finding.trips]
    rest = [finding.text for finding in gate.findings[len(first) :]]
    blocks = [f"**{escaped(gate.summary)}**", bullets(first)]
    if rest:
        blocks += folded(f"Other findings ({len(rest):,})", bullets(rest[:most]), left_out(rest, most))
    return blocks


def _section_blocks(part: _Part, most: int) -> list[str]:
    sheet, changes, changed, systems = part
    blocks = [
        f"### {escaped(sheet.title)}",
        *lead_blocks(sheet.lead),
        bullets(sheet.summary),
        _totals(sheet, most),
    ]
    shown = min(most, _CHANGES_SHOWN)
    if changes:
        extent = f"the largest {shown} of {changed:,}" if changed > shown else f"{changed:,}"
        blocks += [f"**Changes** ({extent})", _table(sheet, changes[:shown])]
    blocks.append("\n>\n".join(f"> **Caveat:** {escaped(caveat)}" for caveat in sheet.caveats))
    if not sheet.lines:
        return [*blocks, NO_ROWS]
    rest = _table(sheet, sheet.lines[:most]), left_out(sheet.section.rows, min(most, len(sheet.lines)))
    blocks += folded(f"All results ({sheet.extent})", *rest)
    if systems.differing:
        rows = [map(escaped, [field, *values]) for field, values in systems.differing[:most]]
        differences = grid(["", *map(escaped, systems.names)], ["---"] * (len(systems.names) + 1), rows)
        blocks += folded("System differences", differences, left_out(systems.differing, most))
    legend = joined([sheet.legend, sheet.spread_legend], "; ")
    notes = [f"<sub>{escaped(note)}</sub>" for note in [legend, *sheet.notes[:most]]]
    return [*blocks, "<br>\n".join(notes)]


def lead_blocks(lead: Lead) -> list[str]:
    places = [f"{n}. **{place.score}** {escaped(place.described)}" for n, place in enumerate(lead.places, 1)]
    return [f"**{escaped(lead.headline)}**", escaped(lead.basis), "\n".join(places), lead.others]


def _totals(sheet: Sheet, most: int) -> str:
    """Only where there are several: the summary has the overall means."""
    if not (sheet.section.subtotals or sheet.section.metrics) or not sheet.totals:
        return ""
    columns = [column for column in range(len(sheet.names)) if column != sheet.section.baseline]
    rows = [
        [escaped(total.label), *(f"{total.ratios[c]} {total.counts[c]}" for c in columns)]
        for total in sheet.totals[-most:]
    ]
    heads = ["", *(escaped(sheet.names[column]) for column in columns)]
    means = grid(heads, [":--", *["--:"] * len(columns)], rows)
    if len(sheet.totals) <= min(most, _CHANGES_SHOWN):
        return means
    blocks = folded(f"Means ({len(sheet.totals):,})", means, left_out(sheet.totals, most))
    return joined(blocks, "\n\n")


def _table(sheet: Sheet, lines: Sequence[RowText]) -> str:
    heads = ["Benchmark", "Unit"]
    for column, name in enumerate(map(escaped, sheet.names)):
        heads.append(f"{name} (baseline)" if sheet.compares and column == sheet.section.baseline else name)
        if sheet.hardware[column]:
            heads[-1] += f"<br><sub>{escaped(sheet.hardware[column])}</sub>"
        if column in sheet.reporting_columns:
            heads.append(f"Reported by the file ({name})" if sheet.compares else "Reported by the file")
    return grid(heads, [":--", ":--", *["--:"] * (len(heads) - 2)], (_row(sheet, line) for line in lines))


def _row(sheet: Sheet, line: RowText) -> list[str]:
    cells = [f"↳ {escaped(line.brief)}" if line.row.parent else escaped(line.brief), escaped(line.unit)]
    for column, entry in enumerate(line.entries):
        cells.append(_figures(entry))
        if column in sheet.reporting_columns:
            cells.append(_reported(entry))
    return cells


def _figures(entry: CellText) -> str:
    judgement = stressed(f"{entry.ratio_in_full} {entry.verdict}", entry.verdict in ("better", "worse"))
    value = stressed(entry.value, entry.value in FAILURES)
    parts = [value, entry.spread, escaped(entry.chosen), escaped(entry.notes), judgement and f"({judgement})"]
    return joined(parts, " ")


def _reported(entry: CellText) -> str:
    changed = entry.reported_verdict in ("improved", "regressed")
    return stressed(f"{entry.reported_change} {entry.reported_verdict}", changed)


def stressed(text: str, stress: bool) -> str:
    return f"**{text.strip()}**" if stress else text.strip()


def grid(heads: list[str], alignments: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, alignments, *rows])


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(sentence)}" for sentence in sentences)


def folded(title: str, *blocks: str) -> list[str]:
    return [f"<details><summary>{title}</summary>", *blocks, "</details>"]


def left_out(items: Sequence[object], most: int) -> str:
    if len(items) <= most:
        return ""
    return f"{len(items) - most:,} more would not fit in a comment. The other report formats have them all."
