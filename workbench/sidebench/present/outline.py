"""Arranges a section's rows under headings, so that what they share is said once: names, units, direction."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sidebench.analysis.arrays import Codes, Mask
from sidebench.analysis.comparison import Row, Section
from sidebench.analysis.table import STATUSES
from sidebench.present.cells import ARROWS, DIRECTIONS
from sidebench.results.names import quantity
from sidebench.results.text import SEPARATOR, joined, printable
from sidebench.results.units import scale_for

_Path = tuple[str, ...]  # the parts of a name
_Paths = dict[int, _Path]  # by row

# Reading every name takes too long beyond this many rows, which are then grouped by family alone.
_MOST_ROWS_READ = 1500
_LEAST_PER_HEADING = 3
_LONGEST_UNIT_REPEATED = 3
_PLAIN_START = re.compile(r"[\w.:/-]{0,200}")
_PROGRAM = re.compile(r"[\w .+-]{2,60}? - ")  # as in "FFmpeg - Memory Usage"
# What ends a folder, module or class in front of a name; and also a word such as "Benchmark" or "BM_".
_PATH_END = re.compile(r"/|::|\.(?=[^\W\d])")
_WORD_END = re.compile(rf"{_PATH_END.pattern}|_|(?<=[a-z])(?=[A-Z])")


class Shared(NamedTuple):
    """What is said once over some rows; "" where they differ, or where it was said further up."""

    unit: str = ""
    direction: str = ""

    @property
    def text(self) -> str:
        return joined(self, ", ")


class UnitPlaces(NamedTuple):
    """What a row has to say itself."""

    unit: str
    once: bool  # the unit is too long to repeat, and stands only by the row's first value
    arrow: str  # of its direction


class Outline:
    """A heading is known by its number. Folded rows follow their parent, and share its heading."""

    def __init__(self, section: Section, *, plain: bool = False) -> None:
        """`plain` leaves out the headings, for rows that are shown out of their order."""
        self.section = section
        count = len(section.rows)
        tops = np.flatnonzero(~section.folded)
        self.parents: Codes = np.maximum.accumulate(np.where(section.folded, 0, np.arange(count)))
        self._valued: Mask = np.atleast_1d(np.isfinite(section.values).any(axis=1))
        self.prefix = ""  # of every name
        self._titles: list[str] = []
        self._names: dict[int, str] = {}
        self._shared: dict[int, Shared] = {}
        headings, places = np.full(count, -1), np.arange(count)
        grouped = section.grouped and not plain
        if len(tops) <= _MOST_ROWS_READ:
            self._read_names(tops.tolist(), headings, places, grouped)
        elif grouped:
            headings[tops] = _runs_of_several(section.families[tops])
        self.headings: Codes = headings[self.parents]  # by row; -1 for none
        self.order: Codes = np.argsort(places[self.parents], kind="stable")
        ordered = self.headings[self.order]
        edges = np.flatnonzero(np.diff(ordered, prepend=-2, append=-2))
        is_heading = ordered[edges[:-1]] >= 0
        # By heading: where its rows begin and end in `order`.
        self.starts: Codes = edges[:-1][is_heading]
        self.ends: Codes = edges[1:][is_heading]

    def rows_under(self, heading: int) -> Codes:
        return self.order[self.starts[heading] : self.ends[heading]]

    def title(self, heading: int) -> str:
        if self._titles:
            return printable(self._titles[heading])
        return printable(self.section.rows[int(self.order[self.starts[heading]])].family)

    def name(self, index: int) -> str:
        """As much of a row's name as the lines above it leave unsaid."""
        if index in self._names:
            return printable(self._names[index])
        row = self.section.rows[index]
        return printable(row.label if row.parent or self.headings[index] >= 0 else SEPARATOR.join(_path(row)))

    @cached_property
    def shared_by_all(self) -> Shared:
        return self._shared_by(self.order)

    def shared_under(self, heading: int) -> Shared:
        if heading not in self._shared:
            pairs = zip(self._shared_by(self.rows_under(heading)), self.shared_by_all, strict=True)
            self._shared[heading] = Shared(*("" if above else own for own, above in pairs))
        return self._shared[heading]

    def unit_places(self, index: int, unit: str) -> UnitPlaces:
        """`unit` is the one that the row's values are displayed in."""
        row, heading, unit = self.section.rows[index], int(self.headings[index]), printable(unit)
        above = [self.shared_by_all, self.shared_under(heading) if heading >= 0 else Shared()]
        if unit in (above[0].unit, above[1].unit) or (row.parent and unit == row.label):
            unit = ""
        arrow = "" if DIRECTIONS[row.better] in (each.direction for each in above) else ARROWS[row.better]
        if not self._valued[index]:  # such as a sensor, or a test that passes or fails
            unit, arrow = unit if STATUSES.index("series") in self.section.statuses[index] else "", ""
        return UnitPlaces(unit, len(unit) > _LONGEST_UNIT_REPEATED and unit == row.unit, arrow)

    def _shared_by(self, rows: Codes) -> Shared:
        section = self.section
        rows = rows[~section.folded[rows]]
        if not len(rows):
            return Shared()
        first = section.rows[int(rows[0])]
        # Each row of times or rates picks its own prefix.
        is_fixed = scale_for([1e-9], first.unit) == scale_for([1e9], first.unit)
        one_unit, directed = np.ptp(section.unit_codes[rows]) == 0, rows[self._valued[rows]]
        one_direction = len(directed) > 0 and np.ptp(section.signs[directed]) == 0
        return Shared(
            printable(first.unit) if one_unit and is_fixed else "",
            DIRECTIONS[section.rows[int(directed[0])].better] if one_direction else "",
        )

    def _read_names(self, tops: list[int], headings: Codes, places: Codes, grouped: bool) -> None:
        rows = {index: self.section.rows[index] for index in tops}
        paths = {index: _path(row) for index, row in rows.items()}
        if self.section.metrics:  # each gets a heading, so the one without a name needs one
            with_metrics = {row.family for row in rows.values() if row.metric}
            paths |= {
                at: (*paths[at], "main result")
                for at, row in rows.items()
                if not row.metric and row.family in with_metrics
            }
        words, paths = _without_leading_words(paths)
        shared, paths = _without_shared_parts(paths)
        self.prefix = printable(joined([words and f"{words.rstrip(' -')}…", *shared]))
        families = self.section.families.tolist()
        complete = np.atleast_1d(self.section.present.all(axis=1)).tolist()
        blocks = _blocks(paths, families, complete) if grouped else [((), paths)]
        for title, members in blocks:
            for index, path in members.items():
                places[index], headings[index] = len(self._names), len(self._titles) if title else -1
                self._names[index] = SEPARATOR.join(path)
            if title:
                self._titles.append(SEPARATOR.join(title))


def _path(row: Row) -> _Path:
    parts = row.label.split(SEPARATOR)
    if row.family in parts:
        parts.remove(row.family)
    # A row without parameters is labelled by its family, perhaps with a number after it.
    elif not row.family or (not row.parameters and row.label.startswith(row.family)):
        return tuple(parts)
    return row.family, *parts


def _runs_of_several(codes: Codes) -> Codes:
    """Numbers each run of equal codes that is longer than one. The others get -1."""
    runs = np.cumsum(np.diff(codes, prepend=codes[:1] - 1) != 0) - 1
    several = np.bincount(runs) > 1
    numbers: Codes = np.where(several, np.cumsum(several) - 1, -1)[runs]
    return numbers


def _stems(name: str, ending: re.Pattern[str]) -> set[str]:
    """The beginnings of a name that could be said once for several."""
    plain = found[0] if (found := _PLAIN_START.match(name)) else ""
    ends = [each.end() for each in ending.finditer(plain)]
    if program := _PROGRAM.match(name):
        ends = [program.end()]
    return {name[:end] for end in ends if end > 2 and name[end : end + 1].isalnum()}


def _without_leading_words(paths: _Paths) -> tuple[str, _Paths]:
    firsts = {path[0] for path in paths.values()}
    if len(firsts) < 2:
        return "", paths
    ending = _WORD_END if len(firsts) > 2 else _PATH_END
    word = max(set.intersection(*(_stems(first, ending) for first in firsts)), key=len, default="")
    return word, {index: (path[0][len(word) :], *path[1:]) for index, path in paths.items()}


def _without_shared_parts(paths: _Paths) -> tuple[_Path, _Paths]:
    """Takes out the parts in which all agree, as long as each keeps one."""
    places = list(zip(*paths.values(), strict=False)) if len(paths) > 1 else []
    shared = [place for place, parts in enumerate(places) if len(set(parts)) == 1]
    if len(shared) == len(places):
        shared = shared[:-1]
    rest = {index: tuple(p for at, p in enumerate(path) if at not in shared) for index, path in paths.items()}
    return tuple(places[place][0] for place in shared), rest


def _blocks(
    paths: _Paths, families: Sequence[int], complete: Sequence[bool]
) -> Iterator[tuple[_Path, _Paths]]:
    """Each title with its rows. Rows that share nothing come with an empty title."""
    by_family = [{i: paths[i] for i in rows} for _, rows in groupby(paths, families.__getitem__)]
    for is_single, neighbours in groupby(by_family, lambda members: len(members) == 1):
        if is_single:
            yield from _by_stem({index: path for members in neighbours for index, path in members.items()})
        else:
            for members in neighbours:
                # Those that every column has a part in come first: the ranking rests on them.
                blocks = _by_parameter(members)
                yield from sorted(blocks, key=lambda block: not any(complete[row] for row in block[1]))


def _by_stem(paths: _Paths) -> Iterator[tuple[_Path, _Paths]]:
    stems = {index: max(_stems(path[0], _PATH_END), key=len, default="") for index, path in paths.items()}
    for stem, found_rows in groupby(paths, stems.__getitem__):
        rows = list(found_rows)
        cut = len(stem) if len(rows) > 1 else 0
        title = (stem.rstrip("/:. -"),) if cut else ()
        yield title, {index: (paths[index][0][cut:], *paths[index][1:]) for index in rows}


def _by_parameter(family: _Paths) -> Iterator[tuple[_Path, _Paths]]:
    """One parameter runs down the rows, a size if there is one, and the others make the headings."""
    shared, paths = _without_shared_parts(family)
    lengths = set(map(len, paths.values()))
    groups: dict[_Path, _Paths] = defaultdict(dict)
    if len(lengths) == 1 and min(lengths) > 1:
        values = [set(parts) for parts in zip(*paths.values(), strict=True)]
        sizes = [len(parts) if all(map(_is_size, parts)) else 0 for parts in values]
        inner = max(range(len(values)), key=lambda place: (sizes[place], place))
        for index, path in paths.items():
            groups[*shared, *path[:inner], *path[inner + 1 :]][index] = (path[inner],)
    if groups and len(paths) >= _LEAST_PER_HEADING * len(groups):
        yield from groups.items()
    else:
        yield shared, paths


def _is_size(part: str) -> bool:
    return quantity(part.rpartition(" ")[2]) is not None
