"""The words on a chart: names, captions, read-outs and notes."""

import re
from collections.abc import Iterable, Sequence

from sidebench.analysis.comparison import Row, Section
from sidebench.analysis.grid import SWITCHES
from sidebench.results.names import POSITIONAL
from sidebench.results.text import SEPARATOR, counted
from sidebench.results.units import format_p, format_percent, format_ratio, format_value
from sidebench.ui.charts.figure import LegendEntry, Style
from sidebench.ui.charts.kinds.subject import Subject

Name = tuple[str, ...]

NOT_LIKE_FOR_LIKE = "not like for like"
_SUFFIX = re.compile(r"( \([^()]*\))?( #\d+)?$")  # tells apart rows that agree in all else
_NUMBERED = re.compile(r".+: \d[\d.,]*\w{0,3}")
_DIRECTIONS = {"higher": "higher is better", "lower": "lower is better", None: "direction not stated"}


def name_of(row: Row, without: str = "") -> Name:
    """A row's name in parts, less one parameter. A bare number says nothing, so it keeps its key."""
    parameters = (
        f"{key}: {value}" if not key.startswith(POSITIONAL) and _needs_key(value) else value
        for key, value in row.parameters.items()
        if key != without
    )
    parts = [part for part in (row.run, row.family, *parameters, row.metric) if part]
    suffix = found[0] if (found := _SUFFIX.search(row.name)) else ""
    if suffix and not any(text.endswith(suffix) for text in (row.family, *row.parameters.values())):
        parts.append(suffix.strip())
    return tuple(parts) or (row.name,)


def _needs_key(value: str) -> bool:
    return not value[:1].isalpha() or value.casefold() in SWITCHES


def along_axis(section: Section, rows: Iterable[int]) -> dict[int, Name]:
    """The rows' names in the order in which an axis lists them.

    Unless the user sorted the table, numbers come last and so vary fastest: they fit under
    a single mark, and the words then span several.
    """
    names = {row: name_of(section.rows[row]) for row in rows}
    if not section.grouped:
        return names
    groups: dict[Name, dict[int, Name]] = {}
    for row, name in names.items():
        words = tuple(part for part in name if not _NUMBERED.fullmatch(part))
        groups.setdefault(words, {})[row] = (*words, *filter(_NUMBERED.fullmatch, name))
    return {row: name for group in groups.values() for row, name in group.items()}


def shared_parts(names: Iterable[Name]) -> Name:
    shared: Name | None = None
    for name in names:
        shared = name if shared is None else tuple(part for part in shared if part in name)
        if not shared:
            break
    return shared or ()


def own_parts(name: Name, shared: Name) -> Name:
    return tuple(part for part in name if part not in shared) or name[-1:]


def joined(parts: Iterable[str]) -> str:
    return SEPARATOR.join(part for part in parts if part)


def quantity(row: Row) -> str:
    """The caption of a value axis."""
    unit = ("" if row.metric else "time") if row.unit == "s" else row.unit or "unit not stated"
    return ", ".join(part for part in dict.fromkeys([row.metric, unit, _DIRECTIONS[row.better]]) if part)


def column_name(section: Section, column: int) -> str:
    is_baseline = column == section.baseline and len(section.columns) > 1
    return section.columns[column].name + " (baseline)" * is_baseline


def baseline_phrase(section: Section) -> str:
    column = section.columns[section.baseline]
    return f"“{column.name}”" + f" ({column.hardware})" * bool(column.hardware)


def column_legend(section: Section, columns: Iterable[int], style: Style) -> list[LegendEntry]:
    return [
        LegendEntry(each.id, joined([name, each.hardware]), each.colour, style, brief=name)
        for column in sorted(set(columns))
        for each, name in [(section.columns[column], column_name(section, column))]
    ]


def read_out(section: Section, row: int, column: int) -> list[str]:
    name, unit, cell = joined(name_of(section.rows[row])), section.rows[row].unit, section.cell(row, column)
    lines = [name, joined([column_name(section, column), section.columns[column].hardware])]
    if cell is None:
        return [*lines, "no result"]
    if cell.value is None:
        return [*lines, joined([cell.status, cell.message])]
    lines.append(format_value(cell.value, unit))
    if cell.low is not None and cell.high is not None:
        lines.append(f"{cell.spread}: {format_value(cell.low, unit)} to {format_value(cell.high, unit)}")
    lines += [format_value(rate.value, rate.unit) for rate in cell.throughput]
    if cell.ratio is not None and column != section.baseline:
        verdict = "no verdict" if cell.verdict == "unknown" else cell.verdict
        evidence = "" if cell.p is None else f" (p {format_p(cell.p)})"
        lines.append(f"{format_ratio(cell.ratio)} against the baseline, {verdict}{evidence}")
    if not cell.like_for_like:
        lines.append(NOT_LIKE_FOR_LIKE.capitalize())
    if cell.reported and cell.reported.estimate is not None:
        change = joined([format_percent(cell.reported.estimate), cell.reported.verdict or ""])
        lines.append(f"Reported by the file: {change}")
    return lines + [cell.message] * bool(cell.message)


def left_out(subject: Subject, drawn: int, lacking: int = 0, lack: str = "") -> list[str]:
    """Accounts for every row that was asked for. `lacking` of them have no `lack`; others found no room."""
    asked = len(subject.rows)
    reasons = [
        f"{lacking:,} without {lack}" * bool(lacking),
        f"no room for {asked - drawn - lacking:,} (select or filter rows)" * (drawn + lacking < asked),
    ]
    why = "; ".join(filter(None, reasons))
    return [f"Shows {drawn:,} of {counted(asked, 'row')}: {why}."] * bool(why) + folded_out(subject)


def folded_out(subject: Subject) -> list[str]:
    folded = 0 if subject.selected else len(subject.section.rows) - len(subject.headlines)
    return [f"Leaves out {counted(folded, 'folded row')} (side figures or restatements)."] * bool(folded)


def spread_note(marks: str, spreads: Sequence[str]) -> list[str]:
    kinds = dict.fromkeys(re.sub(r"[\d,]+ samples", "the samples", spread) for spread in spreads)
    return [f"{marks}: {', or '.join(kinds)}."] if kinds else []
