"""Many runs in their order: each row's values, or every row's ratios with their mean."""

from dataclasses import replace

import numpy as np

from sidebench.analysis.comparison import Row, Section
from sidebench.analysis.history.sequences import LONG, Point, RunSequence, count_up, sequences_of
from sidebench.present.cells import UNLIKE
from sidebench.present.charts.axes import suits_log, unique
from sidebench.present.charts.figure import Axis, Figure, Indices, LegendEntry, Pane, Series
from sidebench.present.charts.panes import MOST_END_LABELS
from sidebench.present.charts.subject import MOST_MARKS, MOST_PANES, Kind, Subject
from sidebench.present.charts.wording import (
    column_name,
    describe_cell,
    left_out,
    name_of,
    own_parts,
    shared_parts,
    spread_note,
    topic,
)
from sidebench.results.model import Measurement
from sidebench.results.text import counted, joined
from sidebench.results.units import format_ratio

_LEAST_RUNS = 4
_MOST_POINTS = 20_000
_MOST_BANDED = 1500  # points, each of which takes a cell
_EACH_ROW, _MEAN = "each row", "geometric mean"
_LEVELS = "The coloured line is the level, in a band of twice the noise; diamonds mark its steps."
_MOST_ANALYSED = 30_000  # values


def _applies(subject: Subject) -> bool:
    runs = [run.id for column in subject.section.columns for run in column.runs]
    return len(set(runs)) == len(runs) and bool((subject.value_counts >= _LEAST_RUNS).any())


def _merit(subject: Subject) -> int:
    if not _is_sequence(subject):
        return 0
    return 80 if len(subject.section.columns) >= LONG else 15


def _is_sequence(subject: Subject) -> bool:
    """Four machines, or four compilers, have no history."""
    columns = subject.section.columns
    if all(column.runs[0].commit for column in columns):
        return len({column.runs[0].commit for column in columns}) > len(columns) / 2
    if len({column.hardware for column in columns}) > len(columns) / 2:
        return False
    dates = [column.runs[0].date for column in columns]
    in_order = subject.view.by_date or (len(columns) >= LONG and dates == sorted(dates))
    return (all(dates) and len(set(dates)) > 1 and in_order) or count_up([column.name for column in columns])


def _figure(subject: Subject) -> Figure:
    section, rows = subject.section, subject.rows[subject.value_counts >= 2]
    show = subject.settings.show
    several = rows.size > MOST_PANES or (rows.size > 1 and not subject.selected)
    if subject.rated.size and (show == "ratios" or (several and not show)):
        return _ratios(subject)
    subject = replace(subject, settings=subject.settings.changed(show=""))
    drawn = rows[: max(1, min(MOST_PANES, _MOST_POINTS // len(section.columns)))]
    panes, spreads = [], list[str]()
    levels = _levels(subject, drawn)
    for row in drawn.tolist():
        columns, axis = np.flatnonzero(section.present[row]), subject.value_axis(row)
        plotted = subject.plotted(row, columns, axis.unit, drawn.size * columns.size <= _MOST_BANDED)
        line = _line(subject, np.full(columns.size, row), columns)
        line = replace(line, values=plotted.values, low=plotted.low, high=plotted.high, symbol="circle")
        line = replace(line, colour="text", faint=True) if row in levels else line
        title = joined(name_of(section.rows[row])) if drawn.size > 1 else ""
        panes.append(
            Pane(
                title,
                _runs_axis(section),
                replace(axis, log=suits_log(line.values)),
                [line, *levels.get(row, [])],
            )
        )
        spreads += plotted.spreads
    return Figure(
        panes,
        title=_title(section, drawn),
        omissions=left_out(
            subject.rows.size, drawn.size, subject.rows.size - rows.size, "a value in two runs"
        ),
        notes=_unlike_note(section, drawn) + spread_note("Bands", spreads) + ([_LEVELS] if levels else []),
    )


def _levels(subject: Subject, drawn: Indices) -> dict[int, list[Series]]:
    """The history's levels and steps by row, if the columns are one long sequence."""
    section = subject.section
    runs = [column.runs[0] for column in section.columns]
    if len(runs) < LONG or not _is_sequence(subject) or len(sequences_of(runs)) > 1:
        return {}
    from sidebench.analysis.history.finding import history_of
    from sidebench.analysis.history.model import Benchmark
    from sidebench.present.history.chart import level_marks

    # The other rows tell the runner's share.
    rows = list(dict.fromkeys([*drawn.tolist(), *range(len(section.rows))]))[
        : len(drawn) + _MOST_ANALYSED // len(runs)
    ]
    benchmarks = {}
    for place in rows:
        row, values = section.rows[place], section.values[place]
        if row.headline and (usable := (values > 0) & section.comparable[place]).any():
            logs = np.log(np.where(usable, values, np.nan)) * (1 if row.better == "lower" else -1)
            benchmarks[place] = Benchmark(row.name, row.unit, row.better, logs)
    points = [Point([run], None, run.commit) for run in runs]
    history = history_of(RunSequence("", points), list(benchmarks.values()))
    return {
        row: [replace(marks, rows=None) for marks in level_marks(history, benchmarks[row])]
        for row in drawn.tolist()
        if row in benchmarks
    }


def _runs_axis(section: Section) -> Axis:
    return Axis(names=[column.name for column in section.columns])


def _unlike_note(section: Section, rows: Indices) -> list[str]:
    unlike = np.isfinite(section.values[rows]) & ~section.comparable[rows]
    return [f"Crosses are {UNLIKE}."] if unlike.any() else []


def _line(subject: Subject, rows: Indices, columns: Indices) -> Series:
    """Of ratios. It passes over runs that lack a row, and breaks at failures and at a column of −1."""
    section = subject.section
    return Series(
        "line",
        np.where(columns < 0, np.nan, columns),
        np.where(columns < 0, np.nan, section.ratios[rows, columns]),
        "accent",
        unlike=~section.comparable[rows, columns],
        rows=rows,
        describe=lambda index: describe_cell(subject, int(rows[index]), int(columns[index])),
    )


def _ratios(subject: Subject) -> Figure:
    section, rated = subject.section, subject.rated
    drawn = rated[: max(1, min(MOST_MARKS // 2, _MOST_POINTS // len(section.columns)))]
    series = _named_lines(subject, drawn) if drawn.size < MOST_END_LABELS else [_faint_lines(subject, drawn)]
    notes = _unlike_note(section, drawn)
    # The means are those of the whole section.
    if not subject.selected and drawn.size > 1 and any(column.geomean for column in section.columns):
        series.append(_means(section))
        if len({column.shared for column in section.columns}) > 1:
            notes.append("Each mean is over the rows that its run shares with the baseline.")
    lacking = subject.rows.size - rated.size
    return Figure(
        [Pane("", _runs_axis(section), replace(subject.ratio_axis(), log=True), series)],
        [LegendEntry(each.keys[0], each.keys[0], each.colour, "line", faint=each.faint) for each in series],
        _title(section, drawn),
        omissions=left_out(subject.rows.size, drawn.size, lacking, "a ratio to the baseline"),
        notes=notes,
    )


def _title(section: Section, rows: Indices) -> str:
    """The section's own title would name the first run."""
    about = topic(section, rows.tolist())
    several = about == section.title and unique(section.families[rows]).size > 2
    return f"{counted(rows.size, 'benchmark') if several else about}, from run to run"


def _named_lines(subject: Subject, rows: Indices) -> list[Series]:
    section, lines = subject.section, []
    names = [name_of(section.rows[row]) for row in rows.tolist()]
    shared = shared_parts(names)
    for row, parts in zip(rows.tolist(), names, strict=True):
        columns, name = np.flatnonzero(section.present[row]), joined(own_parts(parts, shared) or parts)
        line = _line(subject, np.full(columns.size, row), columns)
        shade = subject.colour_of(_benchmark(section.rows[row]), "benchmarks", _benchmark)
        lines.append(replace(line, colour=shade, keys=(name,), name=name))
    return lines


def _benchmark(result: Row | Measurement) -> str:
    return joined([result.family, *result.parameters.values()])


def _faint_lines(subject: Subject, rows: Indices) -> Series:
    """One series for them all, with a gap after each row."""
    present = subject.section.present[rows]
    places, columns = np.nonzero(np.column_stack([present, np.ones(rows.size, bool)]))
    line = _line(subject, rows[places], np.where(columns == present.shape[1], -1, columns))
    return replace(line, keys=(_EACH_ROW,), faint=True)


def _means(section: Section) -> Series:
    means = np.array([column.geomean for column in section.columns], float)

    def describe(index: int) -> list[str]:
        column = section.columns[index]
        mean = f"{format_ratio(means[index])} over {counted(column.shared, 'row')}"
        return [_MEAN.capitalize(), joined([column_name(section, index), column.runs[0].date]), mean]

    positions = np.arange(means.size, dtype=float)
    return Series("line", positions, means, keys=(_MEAN,), name=_MEAN, symbol="diamond", describe=describe)


KIND = Kind(
    "history",
    "From run to run",
    order=50,
    applies=_applies,
    figure=lambda subject: replace(_figure(subject), ranks=len(subject.section.columns) < LONG),
    merit=_merit,
    choices=lambda subject: {"show": ["values", "ratios"] if subject.rated.size else []},
)
