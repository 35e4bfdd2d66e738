"""Run colours that stay apart for colour-blind readers, on light and dark backgrounds."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

from sidebench.results.model import Run

# The first eight differ in hue. Most are Okabe and Ito's, or from Paul Tol's schemes.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#c23b22", "#7f5fd0", "#888888", "#999933"),
    *("#56b4e9", "#aa4499", "#997700", "#44aa99", "#ee8866", "#117733", "#cc6677", "#6699cc"),
    *("#99bb55", "#994455", "#ee99aa", "#33bbee"),
)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def colour_places(runs: Sequence[Run], before: Mapping[str, int] | None = None) -> dict[str, int]:
    """Each run's index of colour, by id. Those that had one `before` keep it, unless two had the same.

    The first run of each file goes before the others, which are often only its repeats.
    """
    holders = {before[run.id]: run.id for run in reversed(runs) if before and run.id in before}
    places = {run: place for place, run in holders.items()}
    free = (place for place in count() if place not in holders)
    firsts = {run.source: run.id for run in reversed(runs)}
    for run in sorted(runs, key=lambda run: firsts[run.source] != run.id):
        if run.id not in places:
            places[run.id] = next(free)
    return places


def with_repeats_merged(places: Mapping[str, int], repeats: Iterable[Collection[str]]) -> dict[str, int]:
    """Repeats share a colour. Otherwise they would use up those that are easiest to tell apart."""
    merged = dict(places)
    for group in repeats:
        merged |= dict.fromkeys(group, min((places[run] for run in group), default=0))
    freed = sorted(set(places.values()) - set(merged.values()))
    return {run: place - bisect_left(freed, place) for run, place in merged.items()}
