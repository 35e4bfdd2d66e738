"""What the window copies: rows for a spreadsheet, and Markdown that reads as the screen does."""

from collections.abc import Iterator, Sequence
from math import isfinite

from sidebench.analysis.comparison import VERDICTS, Section
from sidebench.analysis.table import STATUSES
from sidebench.present.cells import (
    ABSENT,
    ARROWS,
    DIRECTIONS,
    FAILURES,
    INTERVALS,
    MARKS,
    REPORTED_VERDICTS,
    UNLIKE,
    UNLIKE_MARK,
    CellText,
    RowWording,
    row_scale,
    sole_choice,
    unit_text,
)
from sidebench.present.csv_report import defused
from sidebench.present.lead import lead_of, places_of
from sidebench.present.markdown import COMMENT_LIMIT, escaped, folded, grid, lead_blocks, left_out, stressed
from sidebench.present.outline import Outline
from sidebench.present.sheet import largest_changes
from sidebench.results.text import counted, joined, printable
from sidebench.results.units import format_number, format_ratio

# What each mark of a Markdown table means.
_LEGEND = {
    MARKS["better"]: "tested: better",
    MARKS["worse"]: "tested: worse",
    MARKS["same"]: "tested: the same",
    UNLIKE_MARK: UNLIKE,
    "±": "the reach of the error bar",
    ABSENT: "not run",
    **{arrow: DIRECTIONS[better] for better, arrow in ARROWS.items()},
}
_MOST_ROWS_UNFOLDED, _CHANGES_SHOWN, _MOST_NOTES, _LONGEST_REMARK = 40, 10, 20, 100
_TABLE_LIMIT = COMMENT_LIMIT * 3 // 4  # leaves room for the rest of a comment


def rows_as_text(section: Section, indices: Sequence[int]) -> str:
    """Tab-separated, so that a spreadsheet takes each figure into a cell of its own."""
    # The lines grow by a column at a time: a million cells as separate texts would take much memory.
    lines, divisors, values = ["Benchmark\tUnit"], [], section.values[indices]
    for index, own in zip(indices, values, strict=True):
        row = section.rows[index]
        scale = row_scale(own.tolist(), row.unit)
        lines.append(f"{_cell_text(row.whole_name)}\t{unit_text(row.better, scale.unit)}")
        divisors.append(scale.divisor)
    for place, column in enumerate(section.columns):
        numbers, statuses = (values[:, place] / divisors).tolist(), section.statuses[indices, place].tolist()
        texts = [
            format_number(number) if isfinite(number) else STATUSES[status] if status >= 0 else ABSENT
            for number, status in zip(numbers, statuses, strict=True)
        ]
        added = [[_cell_text(column.name), *texts]]
        for figure, texts in _figures(section, indices, place):
            if any(texts):
                added.append([_cell_text(f"{column.name} {figure}"), *texts])
        for number, line in enumerate(zip(lines, *added, strict=True)):
            lines[number] = "\t".join(line)
    return "\n".join([*lines, ""])


def _figures(section: Section, indices: Sequence[int], column: int) -> Iterator[tuple[str, list[str]]]:
    if column != section.baseline:
        ratios, verdicts = (each[indices, column].tolist() for each in (section.ratios, section.verdicts))
        yield "ratio", [format_ratio(ratio) if isfinite(ratio) else "" for ratio in ratios]
        words = ["" if verdict == "unknown" else verdict for verdict in VERDICTS]
        pairs = zip(verdicts, section.comparable[indices, column].tolist(), strict=True)
        yield "verdict", [words[verdict] if is_alike else UNLIKE for verdict, is_alike in pairs]
    if column in section.reporting_columns:
        texts = [RowWording(section, index).text(column) for index in indices]
        yield "reported change", [text.reported_change for text in texts]
        yield "reported verdict", [text.reported_verdict for text in texts]


def _cell_text(text: str) -> str:
    # A spreadsheet takes a leading quote as the start of a quoted cell, and looks for a formula inside.
    return f"'{printable(text)}" if text.startswith('"') else defused(text)


def answer_as_markdown(title: str, section: Section) -> str:
    """All that the first screen says, for a pull request. A long table folds behind its largest changes."""
    rows = [index for index in Outline(section).order.tolist() if _is_worth_a_line(section, index)]
    blocks = [f"### {escaped(title)}", *lead_blocks(lead_of(section))]
    blocks.append("\n".join(f"> - {escaped(note)}" for note in section.caveats[:_MOST_NOTES]))
    if len(rows) <= _MOST_ROWS_UNFOLDED:
        blocks.append(rows_as_markdown(section, rows).rstrip() if rows else "")
    else:
        largest = largest_changes(section)[:_CHANGES_SHOWN] if not places_of(section) else []
        blocks.append(rows_as_markdown(section, largest, whole_names=True).rstrip() if largest else "")
        title = f"All results ({counted(len(rows), 'row')})"
        blocks += folded(title, rows_as_markdown(section, rows).rstrip())
    return joined(blocks, "\n\n") + "\n"


def _is_worth_a_line(section: Section, index: int) -> bool:
    """A folded row is, where it is a side figure that changed."""
    return not section.folded[index] or bool(section.changed[index].any() and section.rows[index].metric)


def rows_as_markdown(section: Section, indices: Sequence[int], *, whole_names: bool = False) -> str:
    """A table and its legend. Rows that would not fit a pull-request comment are counted instead."""
    outline, marks = Outline(section, plain=whole_names), set[str]()
    shared = outline.shared_by_all.text
    heads = [joined([escaped(outline.prefix), shared and f"<sub>{escaped(shared)}</sub>"], " ")]
    for place, column in enumerate(section.columns):
        is_baseline = place == section.baseline and len(section.columns) > 1
        remarks = joined([sole_choice(section, place), "baseline" if is_baseline else ""], ", ")
        heads.append(escaped(column.short) + (f" ({escaped(remarks)})" if remarks else ""))
        if place in section.reporting_columns:
            heads.append(f"change, as the file of {escaped(column.short)} reports")
    lines, heading, size, listed = [], -1, 0, 0
    for index in indices:
        if size > _TABLE_LIMIT:
            break
        previous, heading = heading, int(outline.headings[index])
        if heading not in (previous, -1):
            title, unit = escaped(outline.title(heading)), escaped(outline.shared_under(heading).text)
            lines.append([f"**{title}** {unit}".rstrip(), *[""] * (len(heads) - 1)])
        lines.append(_markdown_row(outline, index, marks))
        size, listed = size + sum(len(text) + 3 for text in lines[-1]), listed + 1
    legend = [f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in marks]
    if "×" in marks:
        legend.insert(0, f"a ratio above 1× is better than {section.columns[section.baseline].short}")
    if INTERVALS in marks:
        legend.append(INTERVALS)
    table = grid(heads, [":--", *["--:"] * (len(heads) - 1)], lines)
    blocks = [table, left_out(indices, listed), f"<sub>{escaped('; '.join(legend))}</sub>" if legend else ""]
    return joined(blocks, "\n\n") + "\n"


def _markdown_row(outline: Outline, index: int, marks: set[str]) -> list[str]:
    """Adds to `marks` those that it uses."""
    section, wording = outline.section, RowWording(outline.section, index, rounded=True)
    units = outline.unit_places(index, wording.scale.unit)
    marks.update(units.arrow)
    indent = "&emsp;" * (int(outline.headings[index] >= 0) + int(section.folded[index]))
    cells = [f"{indent}{escaped(outline.name(index))} {units.arrow}".rstrip()]
    for column in range(len(section.columns)):
        text = wording.text(column)
        judgement = _judgement(text)
        has_unit = text.cell is not None and text.value != text.cell.status
        value = stressed(text.value, text.value in FAILURES)
        parts = [value, escaped(units.unit) if has_unit else "", text.spread, judgement]
        remarks = [text.chosen, text.cell.message[:_LONGEST_REMARK] if text.cell else ""]
        parts += [f"<sub>{escaped(remark)}</sub>" for remark in remarks if remark]
        cells.append(joined(parts, " "))
        marks.update(value, text.spread, judgement.replace(text.interval, ""), [text.interval and INTERVALS])
        if column in section.reporting_columns:
            verdict = REPORTED_VERDICTS.get(text.reported_verdict)
            changed = verdict in ("better", "worse")
            said = [text.reported_change, "" if changed and text.reported_change else text.reported_verdict]
            cells.append(stressed(joined(said, ", "), changed))
    return cells


def _judgement(text: CellText) -> str:
    if not (text.cell and text.ratio):
        return ""
    mark = MARKS[text.cell.verdict] if text.cell.like_for_like else UNLIKE_MARK
    return f"({stressed(f'{text.ratio_in_full} {mark}', text.cell.verdict in ('better', 'worse'))})"
