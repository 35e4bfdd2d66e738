"""Decides when a source is read again, and keeps the values that its files then no longer hold."""

import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from sidebench.results.identity import identified
from sidebench.results.model import Measurement, Run
from sidebench.workspace.sources import Arrival, Source, Stamps, read_source

if TYPE_CHECKING:
    from sidebench.formats.load import TableChoices

# A file is read once it has stood still for a poll, or after this many if it is written without a pause.
PATIENCE = 3


class ChangeDetector:
    def __init__(self) -> None:
        self._last: dict[str, Stamps] = {}
        self._polls_behind: Counter[str] = Counter()

    def is_due(self, source: Source, stamps: Stamps) -> bool:
        """Whether to read it again, given the stamps that this poll found."""
        still = self._last.get(source.key) == stamps
        self._last[source.key] = stamps
        if stamps == source.stamps:
            return False
        self._polls_behind[source.key] += 1
        if not still and self._polls_behind[source.key] < PATIENCE:
            return False
        del self._polls_behind[source.key]
        return True


def read_again(
    old: Source, taken: Collection[str], removed: Collection[str], choices: "TableChoices" = None
) -> Arrival:
    """The source as it is now, with each run that was overwritten kept behind its successor.

    `taken` are the ids of other sources' runs. Runs that the user `removed` are not kept.
    """
    arrival = read_source(old, choices, old.read_files)
    new = arrival.source
    if new.unreadable:
        return replace(arrival, source=replace(old, stamps=new.stamps, unreadable=True))
    # What this window saved into a document is open already.
    copies = [copy for copy in old.copies if any(_is_copy(run, copy) for run in new.runs)]
    own = [run for run in new.runs if not any(_is_copy(run, copy) for copy in copies)]
    new = replace(new, runs=tuple(identified(own, {*taken, *old.earlier})), copies=tuple(copies))
    if arrival.errors:  # a folder's file that is there but cannot be read just now keeps its last values
        read = {run.source for run in new.runs}
        waiting = [run for run in _live(old) if run.source not in read and os.path.exists(run.source)]  # noqa: PTH110
        new = replace(new, runs=(*new.runs, *waiting), only_here=frozenset(run.id for run in waiting))
    return replace(arrival, source=_with_earlier_runs(old, new, removed))


def _with_earlier_runs(old: Source, new: Source, removed: Collection[str]) -> Source:
    before = {run.id: run for run in _live(old)}
    now = {run.id: run for run in _with_inherited_ids(before, new)}
    added = [run for run in now.values() if run.id not in before]
    kept: dict[str, list[Run]] = defaultdict(list)  # by the id that they had, the newest first
    for run in old.runs:
        if run.id in old.earlier:
            kept[old.earlier[run.id]].append(run)
    timed = {*kept}
    only_here = {*new.only_here, *old.only_here.intersection(old.earlier)}
    # A link that is pointed elsewhere leaves the old values in their file.
    still_filed = old.real != new.real and old.real is not None and old.real.exists()

    for run_id in {*before, *kept}:
        last, successor, earlier = before.get(run_id), now.get(run_id), kept[run_id]
        if last and run_id not in removed and _is_lost(last, [successor] if successor else added, earlier):
            name = last.name if run_id in timed else _timed_name(last, old)
            earlier.insert(0, msgspec.structs.replace(last, id=secrets.token_hex(6), name=name))
            only_here.update([] if still_filed else [earlier[0].id])
        elif earlier and successor and successor.measurements == earlier[0].measurements:
            del earlier[0]  # the file was only being rewritten, or was away for a while

    runs = []
    for run in now.values():
        last = before.get(run.id)
        if last and run.measurements == last.measurements:
            if run.id in timed and kept[run.id]:
                runs += [last, *kept[run.id]]
                continue
            run = msgspec.structs.replace(run, measurements=last.measurements)
        if kept[run.id]:
            run = msgspec.structs.replace(run, name=_timed_name(run, new))
        runs += [run, *kept[run.id]]
    runs += [run for run_id, earlier in kept.items() if run_id not in now for run in earlier]
    origins = {run.id: run_id for run_id, earlier in kept.items() for run in earlier}
    return replace(new, runs=tuple(runs), earlier=origins, only_here=frozenset(only_here))


def _live(source: Source) -> list[Run]:
    return [run for run in source.runs if run.id not in source.earlier]


def _with_inherited_ids(before: Mapping[str, Run], new: Source) -> Sequence[Run]:
    """A file's run stays the same run when its name changes, as one that holds a date does."""
    ids = {run.id for run in new.runs}
    gone = [run for run in before.values() if run.id not in ids]
    added = [run for run in new.runs if run.id not in before]
    if len(gone) != len(added) or new.stored_view:
        return new.runs
    one_file = new.real is not None and new.real.is_file()
    heirs = {b.id: a.id for a, b in zip(gone, added, strict=True) if one_file or a.source == b.source}
    return [msgspec.structs.replace(run, id=heirs.get(run.id, run.id)) for run in new.runs]


def _is_lost(run: Run, successors: Sequence[Run], earlier: Sequence[Run]) -> bool:
    """Whether it has a value that its successors changed or lack. A log that only grew loses none."""
    if any(each.measurements[: len(run.measurements)] == run.measurements for each in successors):
        return False
    # A tool that has a folder rewrites it a benchmark at a time, which is still one re-run.
    holders = [*successors, *earlier[:1]] if os.path.isdir(run.source) else successors  # noqa: PTH112
    held: dict[tuple[str, str | None], list[Measurement]] = defaultdict(list)
    for holder in holders:
        for each in holder.measurements:
            held[each.name, each.metric].append(each)
    return not all(
        any(_continues(before, after) for after in held.get((before.name, before.metric), ()))
        for before in run.measurements
        if before.value is not None
    )


def _continues(before: Measurement, after: Measurement) -> bool:
    if before.samples and after.samples:
        return after.samples[: len(before.samples)] == before.samples
    return before.value == after.value


def _is_copy(run: Run, original: Run) -> bool:
    """Not by id, which another window may have given to another run."""
    return (run.name, len(run.measurements)) == (original.name, len(original.measurements)) and all(
        a.value == b.value for a, b in zip(run.measurements, original.measurements, strict=True)
    )


def _timed_name(run: Run, source: Source) -> str:
    """With the time at which its file was written."""
    own = None if os.path.isdir(run.source) else source.stamps.get(Path(run.source))  # noqa: PTH112
    stamps = [own] if own else filter(None, source.stamps.values())
    written = max((modified for _, _, modified, _ in stamps), default=None)
    moment = datetime.now() if written is None else datetime.fromtimestamp(written / 1e9)
    day = "" if moment.date() == date.today() else f"{moment:%Y-%m-%d} "
    return f"{run.name} {day}{moment:%H:%M:%S}"
