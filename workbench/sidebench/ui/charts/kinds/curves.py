"""Finds rows that differ only in a numeric parameter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from sidebench.analysis.comparison import Row, Section
from sidebench.results.names import quantity
from sidebench.ui.charts.figure import Floats, Indices
from sidebench.ui.charts.kinds.subject import Subject

_TOP_ROWS = 300


@dataclass(frozen=True, eq=False)
class Curve:
    rows: Indices
    positions: Floats  # ascending


def numeric_parameters(subject: Subject) -> list[str]:
    """Those along which the subject has a curve, the one whose first curve is longest first."""
    lengths = {
        parameter: curve.rows.size
        for parameter in subject.section.parameters
        if (curve := _first_curve(subject, parameter))
    }
    return sorted(lengths, key=lambda parameter: -lengths[parameter])


def _first_curve(subject: Subject, parameter: str) -> Curve | None:
    """The top of a long table nearly always has one, which spares grouping the rest."""
    top = Subject(replace(subject.section, order=subject.section.order[:_TOP_ROWS]))
    quick = None if subject.selected else next(curves(top, parameter), None)
    return quick or next(curves(subject, parameter), None)


def curves(subject: Subject, parameter: str) -> Iterator[Curve]:
    """Those through the subject's rows, in the order of the table. It works only as far as it is read."""
    rows, seen = subject.section.rows, set()
    families: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        families[row.family].append(index)
    members: dict[object, list[int]] = {}
    for index in subject.rows:
        row = rows[index]
        if not _has_number(row, parameter):
            continue
        for relative in families.pop(row.family, ()):
            if _has_number(rows[relative], parameter):
                members.setdefault(_key(rows[relative], parameter), []).append(relative)
        key = _key(row, parameter)
        if key not in seen:
            seen.add(key)
            yield from _curve(subject.section, members[key], parameter)


def _has_number(row: Row, parameter: str) -> bool:
    return parameter in row.parameters and quantity(row.parameters[parameter]) is not None


def _key(row: Row, parameter: str) -> object:
    others = frozenset(row.parameters.items()) - {(parameter, row.parameters.get(parameter))}
    return row.family, row.run, row.metric, row.unit, row.better, others


def _curve(section: Section, members: Iterable[int], parameter: str) -> Iterator[Curve]:
    rows = np.fromiter(members, np.intp)
    if rows.size > 1 and np.isfinite(section.values[rows]).sum(axis=0).max() > 1:
        positions = np.array(
            [quantity(section.rows[row].parameters[parameter]) for row in rows.tolist()], float
        )
        order = positions.argsort(kind="stable")
        if positions[order[0]] < positions[order[-1]]:
            yield Curve(rows[order], positions[order])
