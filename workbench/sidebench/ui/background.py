"""Runs slow work off the GUI thread."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

Result = TypeVar("Result")
Action = Callable[[], object]
# Each call from Qt into Python waits this long for a busy thread; the default 5 ms makes painting crawl.
SWITCH_SECONDS = 0.0002


class Background(QObject):
    """A job that is still running when the program ends is abandoned, so it must not write anything."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._stopped = False
        self.running = 0

    def start(
        self, job: Callable[[], Result], done: Callable[[Result], object], always: Action | None = None
    ) -> None:
        """`always` follows `done`, even if the job raised; its exception is raised on the GUI thread."""
        self.running += 1
        sys.setswitchinterval(SWITCH_SECONDS)
        Thread(target=self._work, args=(job, done, always), daemon=True).start()

    def stop(self) -> None:
        self._stopped = True

    def _work(self, job: Callable[[], Any], done: Callable[[Any], object], always: Action | None) -> None:
        try:
            delivery: Action = partial(done, job())
        except Exception as error:
            delivery = partial(_raise, error)
        with suppress(RuntimeError):  # the window is gone
            self._finished.emit((delivery, always))

    def _deliver(self, finished: tuple[Action, Action | None]) -> None:
        delivery, always = finished
        self.running -= 1
        if self._stopped:
            return
        try:
            delivery()
        finally:
            if always:
                always()


def _raise(error: Exception) -> None:
    raise error
