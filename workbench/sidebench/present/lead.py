"""What the window, the clipboard and every report begin with: the answer and the ranking, printable."""

from typing import NamedTuple

from sidebench.analysis.comparison import Column, Comparison, Section
from sidebench.present.cells import rounded_ratio
from sidebench.results.text import joined, printable

_MOST_PLACES = 20


class Place(NamedTuple):
    """One entry of a ranking."""

    column: int
    name: str
    detail: str
    score: str
    share: float  # of the leader's score
    colour: str

    @property
    def described(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name


class Lead(NamedTuple):
    headline: str
    basis: str
    places: list[Place]
    others: str  # counts the entries that are left out


def title_of(comparison: Comparison, section: Section) -> str:
    """For one section that stands alone."""
    return comparison.title if comparison.view.title or len(comparison.sections) == 1 else section.title


def places_of(section: Section) -> list[Place]:
    """None for a before and an after, whose mean would name a winner where the verdicts may not."""
    return [
        Place(
            rank.column,
            printable(rank.name),
            _detail(section.columns[rank.column]),
            rounded_ratio(rank.score),
            rank.score / section.ranking[0].score,
            section.columns[rank.column].colour,
        )
        for rank in ([] if section.before_and_after else section.ranking)
    ]


def _detail(column: Column) -> str:
    price = f"price {column.price:,.10g}" if column.price else ""
    watts = f"{column.watts:,.6g} W" if column.watts else ""
    return joined([printable(column.detail), price, watts], ", ")


def lead_of(section: Section) -> Lead:
    places = places_of(section)
    others = f"and {len(places) - _MOST_PLACES:,} more" if len(places) > _MOST_PLACES else ""
    return Lead(printable(section.answer), printable(section.basis), places[:_MOST_PLACES], others)
