"""What a chart is asked to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sidebench.analysis.comparison import Section


class Room(NamedTuple):
    """How much a chart can hold and stay legible. It says what it leaves out."""

    marks: int  # bars or boxes
    panes: int


WINDOW = Room(marks=120, panes=4)
PAGE = Room(marks=500, panes=48)


@dataclass(frozen=True)
class Subject:
    section: Section
    selected: tuple[int, ...] = ()  # row indices; none means the whole section
    room: Room = PAGE
    parameter: str = ""  # what scaling runs along; "" chooses
    throughput: bool = False  # whether scaling shows it in place of time

    @cached_property
    def headlines(self) -> Sequence[int]:
        """The rows that are not folded under another, unless the view leaves no others."""
        rows = self.section.rows
        return [index for index, row in enumerate(rows) if row.parent is None] or range(len(rows))

    @property
    def rows(self) -> Sequence[int]:
        return self.selected or self.headlines
