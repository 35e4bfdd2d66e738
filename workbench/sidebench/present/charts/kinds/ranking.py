"""The columns in order of merit, best first."""

import numpy as np

from sidebench.present.cells import rounded_ratio
from sidebench.present.charts.axes import suits_log
from sidebench.present.charts.figure import RATIO, Axis, Categories, Figure, Pane, Series
from sidebench.present.charts.subject import MOST_MARKS, Kind, Subject
from sidebench.results.text import counted, joined

_LONGEST_TITLE = 90


def _figure(subject: Subject) -> Figure:
    section, per = subject.section, subject.section.per
    ranks = section.ranking[:MOST_MARKS]
    names = [joined([rank.name, rank.detail]) for rank in ranks]
    position = Axis(categories=Categories(names, [1] * len(ranks), [""] * len(ranks)))
    scores = np.array([rank.score for rank in ranks])
    # The baseline has the score of 1, unless it could not be ranked.
    reference = min(section.ranking, key=lambda rank: (rank.column != section.baseline, rank.score))
    label = f"{joined(['score', per], ' per ')} against “{reference.name}”, higher is better"
    axis = Axis(label, RATIO, log=suits_log(scores, 30), from_zero=True)
    series = [_bar(subject, place) for place in range(len(ranks))]
    unranked = len(section.columns) - len(ranks)
    return Figure(
        [Pane("", position, axis, series)],
        title=section.answer if 0 < len(section.answer) <= _LONGEST_TITLE else f"{section.title}: ranking",
        omissions=[f"Leaves out {counted(unranked, 'column')}."] if unranked else [],
        notes=[section.basis] if section.basis else [],
    )


def _bar(subject: Subject, place: int) -> Series:
    rank = subject.section.ranking[place]
    column, score = subject.section.columns[rank.column], rounded_ratio(rank.score)
    return Series(
        "bars",
        np.array([place + 0.5]),
        np.array([rank.score]),
        column.colour,
        name=rank.name,
        label=lambda _: score,
        describe=lambda _: [f"Place {place + 1}", joined([column.name, column.hardware]), score],
    )


KIND = Kind(
    "ranking",
    "The runs, best first",
    order=45,
    applies=lambda subject: bool(subject.section.ranking),
    figure=_figure,
    merit=lambda _: 1,  # the window and the reports lead with it anyway
    whole=True,
)
