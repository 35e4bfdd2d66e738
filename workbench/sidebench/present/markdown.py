"""A comparison as a pull-request comment: summary and changes first, the rest folded away."""

import re
from collections.abc import Iterable, Sequence

from sidebench.analysis.comparison import Comparison
from sidebench.analysis.gate import Gate
from sidebench.present.cells import FAILURES, CellText
from sidebench.present.sheet import NO_ROWS, RowText, Sheet, SystemTable, systems_of
from sidebench.results.text import printable

COMMENT_LIMIT = 65_536  # GitHub refuses a longer comment
_MOST_ROWS = 3_000  # more than can ever fit
_CHANGES_SHOWN = 20
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8288;", "#": "\\#&#8288;"}
# Markup; what a forge turns into a link, mention, emoji or formula; and what would begin a list.
_ACTIVE = re.compile(
    r"[\\`*\[\]|~$&<>#]|(?<![^\W_])_|_(?![^\W_])|@(?=\S)|(?<!:):(?=[^\s:])|(?<=www)\.|^[-+]|^\d+[.)](?= )",
    re.IGNORECASE,
)


def escaped(text: str) -> str:
    return _ACTIVE.sub(lambda found: _harmless(found[0]), printable(text).strip())


def _harmless(active: str) -> str:
    return _ENTITIES.get(active, f"{active[:-1]}\\{active[-1]}")


def render_markdown(comparison: Comparison, gate: Gate | None) -> str:
    sheets = [Sheet(section) for section in comparison.sections]
    parts = [
        (each, each.changes(comparison.view.threshold), systems_of(comparison, each.section))
        for each in sheets
    ]
    most = _MOST_ROWS
    while True:
        blocks = _gate_blocks(gate, most) if gate else []
        for part in parts:
            blocks += _section_blocks(*part, most)
        text = "\n\n".join(filter(None, blocks or [NO_ROWS])) + "\n"
        if len(text) <= COMMENT_LIMIT or most <= 1:
            return text
        most = min(most * 19 // 20, most * COMMENT_LIMIT // len(text)) or 1


def _gate_blocks(gate: Gate, most: int) -> list[str]:
    first = [finding.text for finding in gate.findings[: min(most, _CHANGES_SHOWN)] if finding.trips]
    rest = [finding.text for finding in gate.findings[len(first) :]]
    blocks = [f"**{escaped(gate.summary)}**", _bullets(first)]
    if rest:
        blocks += _folded(f"Other findings ({len(rest):,})", _bullets(rest[:most]), _left_out(rest, most))
    return blocks


def _section_blocks(sheet: Sheet, changes: list[RowText], systems: SystemTable, most: int) -> list[str]:
    blocks = [f"### {escaped(sheet.title)}", _bullets(sheet.summary), _totals(sheet)]
    shown = min(most, _CHANGES_SHOWN)
    if changes:
        extent = f"the largest {shown} of {len(changes):,}" if len(changes) > shown else f"{len(changes):,}"
        blocks += [f"**Changes** ({extent})", table(sheet, changes[:shown])]
    blocks.append("\n>\n".join(f"> **Caveat:** {escaped(caveat)}" for caveat in sheet.caveats))
    if not sheet.lines:
        return [*blocks, NO_ROWS]
    rest = table(sheet, sheet.lines[:most]), _left_out(sheet.lines, most)
    blocks += _folded(f"All results ({sheet.extent})", *rest)
    if systems.differing:
        rows = [map(escaped, [field, *values]) for field, values in systems.differing[:most]]
        grid = _grid(["", *map(escaped, systems.names)], ["---"] * (len(systems.names) + 1), rows)
        blocks += _folded("System differences", grid, _left_out(systems.differing, most))
    legend = "; ".join(filter(None, [sheet.legend, sheet.spread_legend]))
    notes = [f"<sub>{escaped(note)}</sub>" for note in [legend, *sheet.notes[:most]]]
    return [*blocks, "<br>\n".join(notes)]


def _totals(sheet: Sheet) -> str:
    """The subtotals, if any: the summary has the overall means."""
    if not sheet.section.subtotals or not sheet.totals:
        return ""
    columns = [column for column in range(len(sheet.names)) if column != sheet.section.baseline]
    rows = [
        [
            escaped(total.label),
            *(f"{total.ratios[c]} {total.counts[c]}" for c in columns),
        ]
        for total in sheet.totals
    ]
    heads = ["", *(escaped(sheet.names[column]) for column in columns)]
    return _grid(heads, [":--", *["--:"] * len(columns)], rows)


def table(sheet: Sheet, lines: Sequence[RowText]) -> str:
    heads = ["Benchmark", "Unit"]
    for column, name in enumerate(sheet.names):
        heads.append(escaped(name) + " (baseline)" * (sheet.compares and column == sheet.section.baseline))
        if sheet.hardware[column]:
            heads[-1] += f"<br><sub>{escaped(sheet.hardware[column])}</sub>"
    for column in sheet.reporting_columns:
        heads.append("Reported by the file" + f" ({escaped(sheet.names[column])})" * sheet.compares)
    rows = [
        [
            "↳ " * bool(line.row.parent) + escaped(line.brief),
            escaped(line.unit),
            *map(_figures, line.entries),
            *(_reported(line.entries[column]) for column in sheet.reporting_columns),
        ]
        for line in lines
    ]
    return _grid(heads, [":--", ":--", *["--:"] * (len(heads) - 2)], rows)


def _figures(entry: CellText) -> str:
    judgement = _stressed(f"{entry.ratio} {entry.verdict}", entry.verdict in ("better", "worse"))
    value = _stressed(entry.value, entry.value in FAILURES)
    parts = [value, entry.spread, escaped(entry.notes), judgement and f"({judgement})"]
    return " ".join(filter(None, parts))


def _reported(entry: CellText) -> str:
    changed = entry.reported_verdict in ("improved", "regressed")
    return _stressed(f"{entry.reported_change} {entry.reported_verdict}", changed)


def _stressed(text: str, stress: bool) -> str:
    return f"**{text.strip()}**" if stress else text.strip()


def _grid(heads: list[str], alignments: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, alignments, *rows])


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(sentence)}" for sentence in sentences)


def _folded(title: str, *blocks: str) -> list[str]:
    return [f"<details><summary>{title}</summary>", *blocks, "</details>"]


def _left_out(items: Sequence[object], most: int) -> str:
    if len(items) <= most:
        return ""
    return f"{len(items) - most:,} more would not fit in a comment. The other report formats have them all."
