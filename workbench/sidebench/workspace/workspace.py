"""The open comparison: its sources, its view, and the history of both."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sidebench.analysis.view import View
from sidebench.formats.folders import stamp_of
from sidebench.results.document import write_document
from sidebench.results.errors import WriteError
from sidebench.results.files import refuse_overwriting
from sidebench.results.identity import identified
from sidebench.results.model import Run
from sidebench.workspace.edits import with_edits_of, with_ids, with_run_kept
from sidebench.workspace.sources import Arrival, Source, stamps_of
from sidebench.workspace.watching import read_again

if TYPE_CHECKING:
    from sidebench.formats.load import TableChoices

_NEVER_RESULTS = (".html", ".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Snapshot:
    """What undo restores. The values are not in it, so undo never takes back a reload."""

    opened: tuple[str, ...] = ()  # keys of sources
    removed: frozenset[str] = frozenset()  # ids of runs
    view: View = field(default_factory=View)
    chosen_view: View | None = field(default_factory=View)  # the last that sidebench chose; None if saved
    document: str | None = None  # the key of the source that Save writes


class UndoStep(NamedTuple):
    label: str
    state: Snapshot


class Workspace:
    def __init__(self) -> None:
        self.state = Snapshot()
        self.done: list[UndoStep] = []
        self.undone: list[UndoStep] = []
        self.wants_best_view = False  # until `take_best_view`, or the user's next step
        self._sources: dict[str, Source] = {}  # also closed ones, which undo may bring back
        self._iterated: set[str] = set()  # ids of runs that are compared only with their own earlier ones
        self._saved_view = View()

    @property
    def view(self) -> View:
        return self.state.view

    @property
    def shown_view(self) -> View:
        """The view, in which a re-run is measured against the run before it unless the user chose."""
        previous: dict[str, str] = {}
        for source in self.sources:
            for run in self._not_removed(source.runs) if source.earlier else ():
                if source.earlier.get(run.id) in self._iterated and run.id not in self.view.hidden:
                    previous.setdefault(source.earlier[run.id], run.id)
        return self.view.changed(baselines=(*self.view.baselines, *previous.values()))

    @property
    def sources(self) -> list[Source]:
        return [self._sources[key] for key in self.state.opened]

    @property
    def document(self) -> Source | None:
        return self._sources[self.state.document] if self.state.document else None

    @property
    def watched(self) -> list[Source]:
        every = dict.fromkeys([*self.sources, self.document])
        return [source for source in every if source and source.path]

    @property
    def runs(self) -> list[Run]:
        return [run for source in self.sources for run in self._not_removed(source.runs)]

    @property
    def unsaved_runs(self) -> list[Run]:
        """Those that are in no file, which closing would lose."""
        saved = {id(run.measurements) for each in self.watched if not each.unreadable for run in each.copies}
        return [
            run
            for source in self.sources
            for run in self._not_removed(source.runs)
            if not (source.holds_on_disk(run) or id(run.measurements) in saved)
        ]

    def ids_outside(self, key: str = "") -> set[str]:
        return {run.id for each in self._sources.values() if each.key != key for run in each.runs}

    def change_view(self, label: str, view: View, *, continuing: bool = False) -> None:
        """With `continuing`, a series of changes with one label, such as keystrokes, is one step."""
        if view.baselines == self.shown_view.baselines:  # or the next re-run would not move the baseline
            view = view.changed(baselines=self.view.baselines)
        if continuing and self.done and self.done[-1].label == label and not self.undone:
            self.state = replace(self.state, view=view)
        else:
            self._step(label, replace(self.state, view=view))

    def ask_for_best_view(self) -> None:
        """Unless the view was saved or changed, or shows re-runs, which it might merge."""
        if self.view == self.state.chosen_view and not any(source.earlier for source in self.sources):
            self.state = replace(self.state, view=View(), chosen_view=View())
            self.wants_best_view = True

    def take_best_view(self, view: View) -> None:
        """A step of its own, so that one Undo gives the plain view, which then stays."""
        self.wants_best_view = False
        if view != self.view:
            self.state = replace(self.state, chosen_view=view)
            self._step("Best view", replace(self.state, view=view))

    def undo(self) -> None:
        self._move_step(self.done, self.undone)

    def redo(self) -> None:
        self._move_step(self.undone, self.done)

    def open(self, arrivals: Sequence[Arrival]) -> None:
        """Adds sources, each with the view that was saved in it. What is open already stays as it is."""
        opened = dict(zip(self.state.opened, self.sources, strict=True))
        known = filter(None, (self.document, *self.sources))
        places = {place: source for source in known for place in _places(source)}
        removed, taken = set(self.state.removed), self.ids_outside()
        view, chosen_view = self.view, self.state.chosen_view
        for arrival in arrivals:
            source = arrival.source
            if (ids := _ids_already_open(source, places)) is not None:
                removed -= ids
                continue
            # A folder takes the place of its open files.
            is_folder = source.real is not None and source.real.is_dir()
            others = [each for each in opened.values() if each is not self.document] if is_folder else []
            inside = [each for each in others if _ids_from(source, each)]
            for part in inside:
                source = _with_earlier_of(source, opened.pop(part.key))
            replaced = filter(None, (*inside, self._sources.get(source.key)))
            taken.difference_update(run.id for each in replaced for run in each.runs)
            runs = identified(source.runs, taken)
            if arrival.view:
                saved = with_ids(arrival.view, {a.id: b.id for a, b in zip(source.runs, runs, strict=True)})
                view = with_edits_of(view, saved) if opened else saved
                chosen_view = None
            opened[source.key] = self._sources[source.key] = source = replace(source, runs=tuple(runs))
            places |= dict.fromkeys(_places(source), source)
            taken.update(run.id for run in runs)
            removed.difference_update(run.id for run in runs)
        state = Snapshot(tuple(opened), frozenset(removed), view, chosen_view, self.state.document)
        self._step("Open", state)

    def adopt(self, key: str) -> None:
        """Makes an open document the one that Save writes."""
        self.state = replace(self.state, document=key)
        self._saved_view = self.shown_view

    def remove(self, ids: Collection[str]) -> None:
        removed = self.state.removed.union(ids)
        opened = [each.key for each in self.sources if any(run.id not in removed for run in each.runs)]
        state = replace(self.state, opened=tuple(opened), removed=removed) if opened else Snapshot()
        self._step("Remove", state)

    def replace_runs(self, key: str, runs: Sequence[Run], **fields: Any) -> None:
        """For a stream, of which more has arrived."""
        runs = identified(runs, self.ids_outside(key))
        self._sources[key] = replace(self._sources[key], runs=tuple(runs), **fields)

    def reload(self, old: Source, arrival: Arrival) -> bool:
        """Takes what `watching.read_again` made of `old`. False if that is out of date."""
        new = arrival.source
        if self._sources.get(old.key) is not old:
            return False
        self._sources[old.key] = new
        for kept, live in new.earlier.items():
            if kept not in old.earlier:
                self._note_re_run(live, kept)
        if old.key == self.state.document and not new.unreadable:
            self._follow_document(new, arrival.view or self._saved_view)
        return True

    def catch_up(self, choices: "TableChoices" = None) -> None:
        """Reads at once whatever has changed, for a decision that cannot wait for the watcher."""
        for source in self.watched:
            if stamps_of(source.stamps) != source.stamps:
                taken = self.ids_outside(source.key)
                self.reload(source, read_again(source, taken, self.state.removed, choices))

    def changed_on_disk(self, path: Path) -> bool:
        """Whether `path` is the document, and holds something that this window neither read nor wrote."""
        document = self.document
        if not document or document.real != Path(os.path.realpath(path)):
            return False
        stamp = stamp_of(path)
        return stamp is not None and (document.unreadable or stamp != document.stamp)

    def save(self, path: Path) -> None:
        path, real = path.absolute(), Path(os.path.realpath(path))
        source = self.document
        if not source or Path(os.path.realpath(source.key)) != real:
            self.check_output(path)
            source = self._sources.get(str(path)) or Source(str(path), path=path)
        runs = self.runs
        unknown = {
            key: value
            for each in reversed(self.watched)
            for key, value in each.stored_view.items()
            if key not in View.__struct_fields__
        }
        # The threshold keeps the view from being empty: its presence marks a saved comparison.
        stored = unknown | {"threshold": self.view.threshold} | self.shown_view.to_stored()
        write_document(real, runs, stored)
        own, written = {run.id for run in source.runs}, {run.id for run in runs}
        self._sources[source.key] = replace(
            source,
            real=real,
            stamps=stamps_of([Path(source.key)]),
            unreadable=False,
            earlier={},
            only_here=frozenset(own - written),
            copies=tuple(run for run in runs if run.id not in own),
            stored_view=stored,
        )
        self._rewrite_history(lambda state: replace(state, document=source.key) if state.opened else state)
        self._saved_view = self.shown_view

    def check_output(self, path: Path) -> None:
        """Refuses to write over what the comparison was read from, or where it would be read."""
        origins = {run.source for run in self.runs if Path(run.source).is_absolute()}
        refuse_overwriting(path, [*origins, *(each for source in self.watched for each in source.stamps)])
        folders = {source.real for source in self.sources}.intersection(Path(os.path.realpath(path)).parents)
        if folders and path.suffix.lower() not in _NEVER_RESULTS:
            raise WriteError(
                f"{path} would be read back as a result of the open folder {folders.pop()}; save it elsewhere"
            )

    def _note_re_run(self, live: str, kept: str) -> None:
        self._rewrite_history(lambda state: replace(state, view=with_run_kept(state.view, live, kept)))
        earlier = {run_id for source in self.sources for run_id in source.earlier}
        current = {run.id: run for run in self.runs if run.id not in earlier}
        if live in self._iterated or live not in current:
            return
        names = {each.name for each in current.pop(live).measurements}
        if all(names.isdisjoint(each.name for each in run.measurements) for run in current.values()):
            self._iterated.add(live)
            if self.view == self.state.chosen_view:  # it was chosen to tell one run's story
                self.state = replace(self.state, view=View(), chosen_view=View())

    def _follow_document(self, document: Source, saved: View) -> None:
        """Takes in what another window saved, so that the next save here does not erase it."""
        if saved != self._saved_view:
            view = saved if self.shown_view == self._saved_view else with_edits_of(self.view, saved)
            self.state, self._saved_view = replace(self.state, view=view), saved

        def with_document_open(state: Snapshot) -> Snapshot:
            lacks_it = state.document == document.key and document.key not in state.opened
            return replace(state, opened=(*state.opened, document.key)) if lacks_it else state

        if self._not_removed(document.runs):
            self._rewrite_history(with_document_open)

    def _not_removed(self, runs: Iterable[Run]) -> list[Run]:
        return [run for run in runs if run.id not in self.state.removed]

    def _step(self, label: str, state: Snapshot) -> None:
        if state != self.state:
            self.done.append(UndoStep(label, self.state))
            self.undone.clear()
            self.state, self.wants_best_view = state, False

    def _move_step(self, origin: list[UndoStep], destination: list[UndoStep]) -> None:
        if origin:
            step = origin.pop()
            destination.append(UndoStep(step.label, self.state))
            self.state, self.wants_best_view = step.state, False

    def _rewrite_history(self, change: Callable[[Snapshot], Snapshot]) -> None:
        """For what happened on disk, which undo cannot take back."""
        self.state = change(self.state)
        for steps in (self.done, self.undone):
            steps[:] = [UndoStep(step.label, change(step.state)) for step in steps]


def _places(source: Source) -> list[str]:
    return [source.key, str(source.real)] if source.real else [source.key]


def _ids_already_open(source: Source, places: Mapping[str, Source]) -> set[str] | None:
    """Those of its runs, if it is open: itself, through a link, or in a folder."""
    for place in _places(source):
        if place in places:
            return {run.id for run in places[place].runs}
    folders = (places.get(str(parent)) for parent in (source.real.parents if source.real else ()))
    return next(filter(None, (_ids_from(folder, source) for folder in folders if folder)), None)


def _ids_from(folder: Source, part: Source) -> set[str]:
    """Those of the folder's runs that it read from `part`."""
    if not (folder.real and part.real and part.real.is_relative_to(folder.real)):
        return set()
    return {run.id for run in folder.runs if Path(run.source).is_relative_to(part.real)}


def _with_earlier_of(folder: Source, part: Source) -> Source:
    return replace(
        folder,
        runs=(*folder.runs, *(run for run in part.runs if run.id in part.earlier)),
        earlier={**folder.earlier, **part.earlier},
        only_here=folder.only_here | part.only_here.intersection(part.earlier),
    )
