"""Which one-click views belong above a section: the ways on, and the ways back."""

from collections.abc import Iterator, Sequence

from sidebench.analysis.comparison import Offer, Section
from sidebench.analysis.view import View
from sidebench.workspace.edits import without_repeats


def run_ids(section: Section | None) -> set[str]:
    return {run.id for column in section.columns for run in column.runs} if section else set()


def ways_back(view: View, section: Section | None) -> Iterator[Offer]:
    runs = run_ids(section)
    if view.columns or view.families:
        yield Offer("Back to a column per run", view.changed(columns="", families=()))
    if (apart := without_repeats(view, runs)).repeats != view.repeats:
        yield Offer("Separate the repeats", apart)
    if view.only_changes:
        unsorted = {"sort": "", "descending": False} if view.sort.startswith("reported") else {}
        yield Offer("Back to all rows", view.changed(only_changes=False, **unsorted))
    if view.where:
        yield Offer(f"Show the runs of any {' and '.join(view.where)}", view.changed(where={}))
    if view.hidden and section is None:
        yield Offer("Show the hidden runs", view.changed(hidden=()))


def ways_on(offers: Sequence[Offer], view: View, section: Section | None) -> list[Offer]:
    return [offer for offer in offers if section and _concerns(offer.view, view, section)]


def _concerns(offered: View, view: View, section: Section) -> bool:
    if offered.repeats != view.repeats:
        return not run_ids(section).isdisjoint(offered.repeats[-1])
    if offered.families != view.families:
        return any(row.family.startswith(offered.families) for row in section.rows)
    if offered.columns != view.columns:
        return offered.columns in section.parameters
    return offered.sort.partition(":")[2] in (column.id for column in section.columns)
