"""Brings results in without blocking the window: files, their changes, pasted text and standard input."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from sidebench.results.model import MAX_BYTES
from sidebench.ui.background import Background
from sidebench.ui.controller import Controller
from sidebench.ui.notices import Notices
from sidebench.ui.settings import RECENT_LIMIT, remember_file
from sidebench.workspace.sources import Arrival, Source, Stamps, read_bytes, read_path, stamps_of
from sidebench.workspace.watching import ChangeDetector, read_again
from sidebench.workspace.workspace import Snapshot

if TYPE_CHECKING:
    from sidebench.formats.load import TableChoices

STANDARD_INPUT = "standard input"
# Polling, unlike change notification, also sees renames, files that return and network folders.
POLL_MS = 150
# A file that is unreadable or gone for less than this is only being written.
GRACE_MS = 1000
KEPT = "The last values read from it are still shown."


def example_paths(pattern: str = "*.sidebench") -> list[Path]:
    return sorted(Path(str(files("sidebench_resources") / "examples")).resolve().glob(pattern))


class _CancelledError(Exception):
    pass


@dataclass
class OpenRequest:
    """Inputs that are opened together. The reading thread writes its progress here."""

    inputs: Sequence[Path | tuple[str, bytes]]
    choices: "TableChoices" = None
    name: str = ""
    fraction: float = 0.0
    cancelled: bool = False

    def read(self) -> list[Arrival]:
        try:
            arrivals = [self._read_one(index) for index in range(len(self.inputs))]
        except _CancelledError:
            return []
        import_module("sidebench.analysis.comparer")  # here, so that the window stays responsive
        return arrivals

    def _read_one(self, index: int) -> Arrival:
        each = self.inputs[index]
        self.name = each.name if isinstance(each, Path) else each[0]
        progress = partial(self._advance, index)
        progress(0.0)
        if isinstance(each, Path):
            return read_path(each, progress, self.choices)
        return read_bytes(each[1], each[0], self.choices)

    def _advance(self, index: int, fraction: float) -> None:
        if self.cancelled:
            raise _CancelledError
        self.fraction = (index + fraction) / len(self.inputs)


class Opener(QObject):
    """Opens files, folders and pasted text, with progress and Cancel."""

    changed = Signal()  # opening began or ended
    arrived = Signal(list)  # of Arrival, whether readable or not

    def __init__(self, controller: Controller, notices: Notices, remember: bool) -> None:
        super().__init__(controller)
        self._controller, self._notices, self._remember = controller, notices, remember
        self._background = Background(self)
        self._pastes = 0
        self._joined_state: Snapshot | None = None
        self.requests: list[OpenRequest] = []  # the first is being read

    @property
    def can_cancel(self) -> bool:
        return bool(self.requests) or self._is_still_matching()

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self._enqueue(OpenRequest(paths))

    def open_text(self, text: str) -> None:
        self._pastes += 1
        key = "pasted text" if self._pastes == 1 else f"pasted text {self._pastes}"
        self._enqueue(OpenRequest([(key, text.encode(errors="replace"))]))

    def open_again(self, refused: Source) -> None:
        self._enqueue(OpenRequest([refused.path or (refused.key, refused.data)]))

    def cancel(self) -> None:
        if self._is_still_matching():
            self._controller.undo()
        self.abandon()

    def abandon(self) -> None:
        for request in self.requests:
            request.cancelled = True
        self.requests.clear()
        self.changed.emit()

    def _is_still_matching(self) -> bool:
        return self._controller.matching and self._controller.workspace.state is self._joined_state

    def _enqueue(self, request: OpenRequest) -> None:
        self.requests.append(request)
        if len(self.requests) == 1:
            self._start(request)
        self.changed.emit()

    def _start(self, request: OpenRequest) -> None:
        request.choices = self._controller.table_choices
        self._background.start(
            request.read, partial(self._add_to_workspace, request), partial(self._start_next, request)
        )

    def _start_next(self, request: OpenRequest) -> None:
        if not request.cancelled:
            del self.requests[0]
            if self.requests:
                self._start(self.requests[0])
            self.changed.emit()

    def _add_to_workspace(self, request: OpenRequest, arrivals: list[Arrival]) -> None:
        if request.cancelled:
            return
        for arrival in arrivals:
            self._notices.report(arrival.source.key, arrival.errors, arrival.warnings)
        self.arrived.emit(arrivals)
        readable = [arrival for arrival in arrivals if arrival.source.runs]
        examples = example_paths("*")
        own = [each for each in readable if each.source.path and each.source.real not in examples]
        for arrival in own[-RECENT_LIMIT:] if self._remember else ():
            remember_file(arrival.source.key)
        workspace = self._controller.workspace
        before = workspace.state
        workspace.open(readable)
        if workspace.state == before:
            if readable:
                self._controller.announced.emit("Already open")
            return
        if not before.opened and len(readable) == len(own) == 1 and own[0].view:
            workspace.adopt(own[0].source.key)
        workspace.ask_for_best_view()
        self._joined_state = workspace.state
        self._controller.refresh()


class Watcher(QObject):
    """Reloads open files and folders when they change on disk."""

    def __init__(self, controller: Controller, notices: Notices) -> None:
        super().__init__(controller)
        self._controller, self._notices = controller, notices
        self._background = Background(self)
        self._changes = ChangeDetector()
        self._reloading: set[str] = set()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)

    def stop(self) -> None:
        self._timer.stop()
        self._background.stop()

    def _poll(self) -> None:
        sources = [each for each in self._controller.workspace.watched if each.key not in self._reloading]

        def look() -> tuple[dict[Source, Stamps], float]:
            began = time.thread_time()
            return {source: stamps_of(source.stamps) for source in sources}, time.thread_time() - began

        if sources:
            self._background.start(look, lambda seen: self._looked(*seen))
        else:
            self._timer.start(POLL_MS)

    def _looked(self, found: dict[Source, Stamps], seconds: float) -> None:
        # A huge folder is looked at less often, so that watching takes a tenth of a core at most.
        self._timer.start(max(POLL_MS, round(seconds * 10_000)))
        workspace = self._controller.workspace
        for source, stamps in found.items():
            if self._changes.is_due(source, stamps):
                self._reloading.add(source.key)
                taken, choices = workspace.ids_outside(source.key), self._controller.table_choices
                job = partial(read_again, source, taken, workspace.state.removed, choices)
                finish = partial(self._reloading.discard, source.key)
                self._background.start(job, partial(self._reloaded, source), always=finish)

    def _reloaded(self, old: Source, arrival: Arrival) -> None:
        if not self._controller.workspace.reload(old, arrival):
            return
        if not arrival.source.unreadable:
            self._notices.report(old.key, warnings=arrival.warnings)
        if arrival.errors:
            QTimer.singleShot(GRACE_MS, self, partial(self._warn_if_still_unreadable, arrival))
        self._controller.refresh()

    def _warn_if_still_unreadable(self, arrival: Arrival) -> None:
        source = arrival.source
        if source not in self._controller.workspace.watched:  # closed, or changed again
            return
        if not source.unreadable:
            warnings = arrival.errors + arrival.warnings
        elif source.stamp is None:
            warnings = [f"{source.title} was deleted or moved. {KEPT}"]
        else:
            warnings = [f"{arrival.errors[0].rstrip('.')}. {KEPT}"]
        self._notices.report(source.key, warnings=warnings)


class Stream(QObject):
    """Shows a piped log while it is still being written."""

    changed = Signal()  # reading began or ended

    def __init__(self, controller: Controller, notices: Notices) -> None:
        super().__init__(controller)
        self._controller, self._notices = controller, notices
        self._background = Background(self)
        self._received = bytearray()
        self._ended = False
        self._shown_bytes = 0
        self._joined = False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def reading(self) -> bool:
        return self._timer.isActive()

    def follow(self, descriptor: int) -> None:
        Thread(target=self._receive, args=(descriptor,), daemon=True).start()
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        """Keeps what has arrived. The pipe is still drained, so that the program writing it can go on."""
        self._timer.stop()
        self.changed.emit()

    def _receive(self, descriptor: int) -> None:
        with suppress(OSError):  # a closed descriptor is an empty input, which the readers name
            while len(self._received) <= MAX_BYTES and (chunk := os.read(descriptor, 1 << 16)):
                self._received += chunk
        self._ended = True

    def _poll(self) -> None:
        ended = self._ended
        # A line that is still being written may end in half a number.
        size = len(self._received) if ended else self._received.rfind(b"\n") + 1
        if not self._background.running and (ended or size > self._shown_bytes):
            self._shown_bytes = size
            data = bytes(self._received[:size])
            job = partial(read_bytes, data, STANDARD_INPUT, self._controller.table_choices)
            self._background.start(job, partial(self._show, ended), always=self.stop if ended else None)

    def _show(self, ended: bool, arrival: Arrival) -> None:
        workspace = self._controller.workspace
        if not self.reading:
            return
        if ended:
            self._notices.report(STANDARD_INPUT, arrival.errors, arrival.warnings)
        if not arrival.source.runs:
            return
        if self._joined:
            source = arrival.source
            workspace.replace_runs(STANDARD_INPUT, source.runs, tables=source.tables, data=source.data)
        else:
            workspace.open([arrival])
            self._joined = True
        if ended:
            workspace.ask_for_best_view()
        self._controller.refresh()
