"""The words on a chart: names, titles, read-outs and notes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sidebench.analysis.comparison import Row, Section
from sidebench.analysis.grid import SWITCHES
from sidebench.present.cells import UNLIKE, change_text
from sidebench.present.charts.figure import Categories, LegendEntry, Style
from sidebench.present.charts.subject import Subject
from sidebench.results.names import POSITIONAL
from sidebench.results.text import counted, joined
from sidebench.results.units import format_p, format_ratio, format_value

Name = tuple[str, ...]

_SUFFIX = re.compile(r"( \([^()]*\))?( #\d+)?$")  # tells apart rows that agree in all else
_LONGEST_TOPIC = 70


def setting_name(key: str, value: str) -> str:
    """A bare number says nothing, so it keeps its key."""
    bare = not value[:1].isalpha() or value.casefold() in SWITCHES
    return f"{key} {value}" if bare and not key.startswith(POSITIONAL) else value


def name_of(row: Row) -> Name:
    """A row's name in parts, the most general first."""
    parameters = (setting_name(key, value) for key, value in row.parameters.items())
    parts = [part for part in (row.run, row.family, *parameters, row.metric) if part]
    suffix = found[0] if (found := _SUFFIX.search(row.name)) else ""
    if suffix and not any(text.endswith(suffix) for text in (row.family, *row.parameters.values())):
        parts.append(suffix.strip())
    return tuple(parts) or (row.name,)


def shared_parts(names: Iterable[Name]) -> Name:
    shared: Name | None = None
    for name in names:
        shared = name if shared is None else tuple((Counter(shared) & Counter(name)).elements())
        if not shared:
            break
    return shared or ()


def own_parts(name: Name, shared: Name) -> Name:
    """Each shared part goes once, since 8 × 8 is not 8."""
    parts = list(name)
    for part in shared:
        if part in parts:
            parts.remove(part)
    return tuple(parts)


def topic(section: Section, rows: Iterable[int]) -> str:
    """What the rows have in common, for a title."""
    described = [section.rows[row] for row in rows]
    families = dict.fromkeys(row.family for row in described)
    both = " and ".join(families)
    brief = both if len(families) <= 2 and len(both) < _LONGEST_TOPIC else ""
    metrics = {row.metric for row in described}
    shared = [part for part in shared_parts(map(name_of, described)) if part not in metrics]
    whole = section.title if len(section.title) < _LONGEST_TOPIC else counted(len(described), "benchmark")
    if section.judgement.grid.pivoted and not any(row.family or row.parameters for row in described):
        return whole  # such a row has no name of its own
    if len(shared) == 1 and shared[0].isdecimal():  # a bare number would explain nothing
        return f"{POSITIONAL.capitalize()} {shared[0]}"
    return joined(shared) or brief or whole


def row_categories(subject: Subject, rows: Sequence[int], lanes: Sequence[int]) -> Categories:
    """The rows' names and headings, as the table has them. A heading over them all is left to the title."""
    outline, names = subject.outline, []
    for row in rows:
        described, parent = subject.section.rows[row], int(outline.parents[row])
        own = "" if described.parent and described.label == described.metric else outline.name(row)
        names.append(joined([outline.name(parent) if parent != row else "", own]) or described.label)
    headings = outline.headings[list(rows)].tolist()
    titled = len(set(headings)) > 1
    groups = [outline.title(each) if titled and each >= 0 else "" for each in headings]
    return Categories(names, lanes, groups)


def short_name(section: Section, column: int) -> str:
    """The whole name where the short one is another column's too."""
    own = section.columns[column]
    return own.short if sum(each.short == own.short for each in section.columns) == 1 else own.name


def column_name(section: Section, column: int) -> str:
    name = short_name(section, column)
    return f"{name} (baseline)" if column == section.baseline and len(section.columns) > 1 else name


def column_legend(section: Section, columns: Iterable[int], style: Style) -> list[LegendEntry]:
    """A lone column needs none."""
    shown = {index: section.columns[index] for index in sorted(set(columns)) if len(section.columns) > 1}
    return [
        LegendEntry(own.id, column_name(section, index), own.colour, style) for index, own in shown.items()
    ]


def describe_cell(subject: Subject, row: int, column: int) -> list[str]:
    section, cell = subject.section, subject.cell(row, column)
    described, hardware = section.rows[row], section.columns[column].hardware
    unit = described.unit
    lines = [joined(name_of(described)), joined([column_name(section, column), hardware])]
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
    if cell.ratio_interval:
        lines.append(f"95% interval of the ratio: {' to '.join(map(format_ratio, cell.ratio_interval))}")
    if not cell.like_for_like:
        lines.append(UNLIKE.capitalize())
    if cell.reported and cell.reported.estimate is not None:
        change = joined([change_text(cell.reported.estimate, unit), cell.reported.verdict])
        lines.append(f"Reported by the file: {change}")
    return [*lines, cell.message] if cell.message else lines


def left_out(asked: int, drawn: int, lacking: int = 0, lack: str = "") -> list[str]:
    """Accounts for every row that was asked for. `lacking` of them have no `lack`; others found no room."""
    reasons = [f"{lacking:,} without {lack}"] if lacking else []
    if drawn + lacking < asked:
        reasons.append(f"no room for {asked - drawn - lacking:,} (select or filter rows)")
    return [f"Shows {drawn:,} of {counted(asked, 'row')}: {'; '.join(reasons)}."] if reasons else []


def spread_note(marks: str, spreads: Iterable[str]) -> list[str]:
    kinds = dict.fromkeys(re.sub(r"[\d,]+ samples", "the samples", spread) for spread in spreads)
    return [f"{marks}: {', or '.join(kinds)}."] if kinds else []
