"""The open comparison: its sources, its view, and the history of both."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sidebench.analysis.view import View
from sidebench.results.document import write_document
from sidebench.results.errors import WriteError
from sidebench.results.files import refuse_overwriting
from sidebench.results.identity import identified
from sidebench.results.model import Run
from sidebench.workspace.edits import with_edits_of, with_ids
from sidebench.workspace.source import Source, superseded

# Reloads closer than this are one rewrite of the file, whose half-way states are not worth keeping.
REWRITE_SECONDS = 5.0
_NEVER_RESULTS = (".html", ".png", ".svg", ".pdf")


@dataclass(frozen=True)
class State:
    """What undo restores. The values are not in it, so undo never takes back a reload."""

    opened: tuple[str, ...] = ()  # keys of sources
    removed: frozenset[str] = frozenset()  # ids of runs
    view: View = field(default_factory=View)
    document: Path | None = None  # where Save writes


@dataclass(frozen=True)
class Step:
    label: str
    state: State


class Workspace:
    def __init__(self) -> None:
        self.state = State()
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self._sources: dict[str, Source] = {}  # also closed ones, which undo may bring back
        self._saved_view = View()
        self._saved_runs: list[Run] = []

    @property
    def view(self) -> View:
        return self.state.view

    @property
    def sources(self) -> list[Source]:
        return [self._sources[key] for key in self.state.opened]

    @property
    def runs(self) -> list[Run]:
        return [run for source in self.sources for run in self._kept(source.runs)]

    def source(self, key: str) -> Source | None:
        return self._sources[key] if key in self.state.opened else None

    def unused_key(self, words: str) -> str:
        numbered = (f"{words} {number}" for number in range(2, len(self._sources) + 3))
        return next(key for key in (words, *numbered) if key not in self._sources)

    def change_view(self, label: str, view: View, *, continuing: bool = False) -> None:
        """With `continuing`, a series of changes with one label, such as keystrokes, is one step."""
        if continuing and self.done and self.done[-1].label == label and not self.undone:
            self.state = replace(self.state, view=view)
        else:
            self._step(label, replace(self.state, view=view))

    def undo(self) -> None:
        self._travel(self.done, self.undone)

    def redo(self) -> None:
        self._travel(self.undone, self.done)

    def open(self, arrivals: Sequence[tuple[Source, View | None]], label: str = "Open") -> None:
        """Adds sources, each with the view that was saved in it. What is already open is refreshed."""
        state = self.state
        for source, saved_view in arrivals:
            state = self._joined(state, source, saved_view)
        self._step(label, state)

    def adopt(self, document: Path) -> None:
        """Says that what is open is what this document holds."""
        self.state = replace(self.state, document=document)
        self._saved_view, self._saved_runs = self.view, self.runs

    def remove(self, ids: Collection[str]) -> None:
        removed = self.state.removed.union(ids)
        opened = [each.key for each in self.sources if any(run.id not in removed for run in each.runs)]
        state = replace(self.state, opened=tuple(opened), removed=removed) if opened else State()
        self._step("Remove", state)

    def reload(self, key: str, runs: Sequence[Run], stamp: int | None, now: float) -> None:
        old = self._sources[key]
        fresh = self._identified(key, runs)
        rewriting = old.earlier and now - old.reloaded_at < REWRITE_SECONDS
        earlier = old.earlier if rewriting else superseded(self._kept(old.runs), fresh) or old.earlier
        earlier = superseded(earlier, fresh)  # a rewrite may end with the values that it began with
        self._sources[key] = replace(old, runs=fresh, stamp=stamp, earlier=earlier, reloaded_at=now)

    def mark_seen(self, key: str, stamp: int | None) -> None:
        """Notes a state of the file that yields no results; the last good ones stay."""
        self._sources[key] = replace(self._sources[key], stamp=stamp)

    def forget_earlier(self, key: str) -> None:
        self._sources[key] = replace(self._sources[key], earlier=())

    def keep_earlier(self, key: str) -> None:
        """Makes a source's values from before its reload into runs, and the first of them the baseline."""
        source = self._sources[key]
        kept_key = self.unused_key(f"earlier {source.title}")
        copies = [
            msgspec.structs.replace(
                run, id="", source=kept_key, name=f"{self.view.names.get(run.id, run.name)} (earlier)"
            )
            for run in source.earlier
        ]
        kept = self._sources[kept_key] = Source(kept_key, self._identified(kept_key, copies))
        self.forget_earlier(key)
        place = self.state.opened.index(key)
        opened = (*self.state.opened[:place], kept_key, *self.state.opened[place:])
        view = self.view.with_baseline(kept.runs[0].id).changed(columns="", families=())
        self._step("Compare with earlier values", replace(self.state, opened=opened, view=view))

    @property
    def dirty(self) -> bool:
        """Whether closing would lose work. Looking, such as sorting or filtering, is not work."""
        runs, view = self.runs, self.view
        if not runs:
            return False
        if self.state.document:
            looking = {"filter": "", "sort": "", "descending": False}
            return view.changed(**looking) != self._saved_view.changed(**looking) or runs != self._saved_runs
        only_here = any(source.stamp is None for source in self.sources)
        some_removed = len(runs) < sum(len(source.runs) for source in self.sources)
        edits = (view.names, view.order, view.hidden, view.repeats, view.assumptions)
        return only_here or some_removed or any(edits)

    def save(self, path: Path) -> None:
        path = Path(os.path.realpath(path))
        if path != self.state.document:
            self.check_output(path)
        # The threshold keeps the view from being empty: its presence marks a saved comparison.
        write_document(path, self.runs, {"threshold": self.view.threshold} | self.view.to_stored())
        if source := self._sources.get(str(path)):
            # Read again, the file would bring the runs of the other sources a second time.
            self._sources[source.key] = replace(source, path=None)
        for steps in (self.done, self.undone):
            steps[:] = [
                Step(s.label, replace(s.state, document=path)) if s.state.opened else s for s in steps
            ]
        self.adopt(path)

    def check_output(self, path: Path) -> None:
        """Refuses to write over what the comparison was read from, or where it would be read."""
        paths = [source.path for source in self.sources if source.path]
        origins = {run.source for run in self.runs if Path(run.source).is_absolute()}
        refuse_overwriting(path, [*paths, *origins, *filter(None, [self.state.document])])
        folders = set(paths).intersection(Path(os.path.realpath(path)).parents)
        for folder in folders if path.suffix.lower() not in _NEVER_RESULTS else ():
            raise WriteError(
                f"{path} would be read back as a result of the open folder {folder}; save it elsewhere"
            )

    def _joined(self, state: State, source: Source, saved_view: View | None) -> State:
        for folder in self._containing(state, source):
            return replace(state, removed=state.removed - _ids_from(folder, source.key))
        inside = {key for key in state.opened if key != source.key and _ids_from(source, key)}
        if not _is_folder(source):
            inside.clear()
        opened = [key for key in state.opened if key not in inside]
        runs = self._identified(source.key, source.runs, ignoring=inside)
        self._sources[source.key] = replace(source, runs=runs)
        view = state.view
        if source.key not in opened:
            if saved_view:
                saved_view = with_ids(
                    saved_view, {a.id: b.id for a, b in zip(source.runs, runs, strict=True)}
                )
                view = with_edits_of(view, saved_view) if opened else saved_view
            opened.append(source.key)
        return replace(
            state, opened=tuple(opened), removed=state.removed - {run.id for run in runs}, view=view
        )

    def _containing(self, state: State, source: Source) -> list[Source]:
        """The open folders through which this file is already open."""
        others = (self._sources[key] for key in state.opened if key != source.key)
        return [other for other in others if _is_folder(other) and _ids_from(other, source.key)]

    def _identified(self, key: str, runs: Iterable[Run], ignoring: Collection[str] = ()) -> tuple[Run, ...]:
        own = {run.id for run in self._sources[key].runs} if key in self._sources else set()
        others = (each for each in self._sources.values() if each.key != key and each.key not in ignoring)
        return tuple(identified(runs, {run.id for each in others for run in each.runs} - own))

    def _kept(self, runs: Iterable[Run]) -> list[Run]:
        return [run for run in runs if run.id not in self.state.removed]

    def _step(self, label: str, state: State) -> None:
        if state != self.state:
            self.done.append(Step(label, self.state))
            self.undone.clear()
            self.state = state

    def _travel(self, origin: list[Step], destination: list[Step]) -> None:
        if origin:
            step = origin.pop()
            destination.append(Step(step.label, self.state))
            self.state = step.state


def _is_folder(source: Source) -> bool:
    return source.path is not None and source.path.is_dir()


def _ids_from(source: Source, key: str) -> set[str]:
    return {run.id for run in source.runs if Path(run.source).is_relative_to(key)}
