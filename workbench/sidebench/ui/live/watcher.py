"""Reloads open files and folders when they change on disk."""

import os
import time
from collections import Counter
from functools import partial

from PySide6.QtCore import QObject, QTimer

from sidebench.results.model import Run
from sidebench.ui.background import Background
from sidebench.ui.controller import Controller
from sidebench.ui.live.reading import Reading, read_path
from sidebench.ui.notices import Notices
from sidebench.workspace.source import Source, stamp_of

# Polling, unlike change notification, also sees renames, files that return and network folders.
POLL_MS = 150
# A file is read once it has stood still for a poll, or after this many if it is written without a pause.
PATIENCE = 3
# A file that is unreadable or gone for less than this is only being written.
GRACE_MS = 1000
KEPT = "The last values read from it are still shown."


class Watcher(QObject):
    def __init__(self, controller: Controller, notices: Notices) -> None:
        super().__init__(controller)
        self._controller = controller
        self._notices = notices
        self._background = Background(self)
        self._stamps: dict[str, int | None] = {}
        self._polls_behind: Counter[str] = Counter()
        self._reloading: set[str] = set()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)

    def stop(self) -> None:
        self._timer.stop()
        self._background.stop()

    def _poll(self) -> None:
        paths = {source.key: source.path for source in self._controller.workspace.sources if source.path}
        if not paths:
            self._timer.start(POLL_MS)
            return

        def look() -> tuple[dict[str, int | None], float]:
            began = time.thread_time()
            return {key: stamp_of(path) for key, path in paths.items()}, time.thread_time() - began

        self._background.start(look, lambda seen: self._looked(*seen))

    def _looked(self, stamps: dict[str, int | None], seconds: float) -> None:
        # A huge folder is looked at less often, so that watching takes a tenth of a core at most.
        self._timer.start(max(POLL_MS, round(seconds * 10_000)))
        for key, stamp in stamps.items():
            source = self._controller.workspace.source(key)
            if source and stamp != source.stamp and key not in self._reloading:
                self._polls_behind[key] += 1
                if self._stamps.get(key, source.stamp) == stamp or self._polls_behind[key] >= PATIENCE:
                    self._reload(source)
        self._stamps = stamps

    def _reload(self, source: Source) -> None:
        if source.path:
            del self._polls_behind[source.key]
            self._reloading.add(source.key)
            self._background.start(
                partial(read_path, source.path),
                partial(self._reloaded, source),
                always=partial(self._reloading.discard, source.key),
            )

    def _reloaded(self, source: Source, reading: Reading) -> None:
        workspace, stamp = self._controller.workspace, reading.source.stamp
        current = workspace.source(source.key)
        if not current or not current.path or current.runs is not source.runs:
            return
        if reading.source.runs:
            runs = [*reading.source.runs, *_unreadable_runs(source, reading)]
            workspace.reload(source.key, runs, stamp, time.monotonic())
            self._notices.report(source.key, warnings=reading.warnings)
        else:
            workspace.mark_seen(source.key, stamp)
        if reading.errors:
            QTimer.singleShot(GRACE_MS, self, partial(self._complain, source.key, reading))
        self._controller.refresh()

    def _complain(self, key: str, reading: Reading) -> None:
        source = self._controller.workspace.source(key)
        if not source or source.stamp != reading.source.stamp:
            return
        if reading.source.runs:
            self._notices.report(key, warnings=reading.errors + reading.warnings)
        elif source.stamp is None:
            self._notices.report(key, warnings=[f"{source.title} was deleted or moved. {KEPT}"])
        else:
            self._notices.report(key, warnings=[f"{reading.errors[0].rstrip('.')}. {KEPT}"])


def _unreadable_runs(folder: Source, reading: Reading) -> list[Run]:
    """The last good runs of those files in a folder that are there but cannot be read just now."""
    read = {run.source for run in reading.source.runs}
    missing = [run for run in folder.runs if run.source not in read] if reading.errors else []
    return [run for run in missing if os.path.exists(run.source)]  # noqa: PTH110 - it never raises
