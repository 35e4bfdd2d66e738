"""Follows work in child processes from the window, without taking much processor time from it."""

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from time import monotonic, thread_time
from typing import Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sidebench.measure.child import Child
from sidebench.measure.machine import usable_processors

# Of one core. With few cores a redraw displaces a training thread, and the others wait for it.
_DRAWING_SHARE = min(0.015 * len(usable_processors()), 0.3)
_LONGEST_WAIT = 1.0  # seconds


class Work(Protocol):
    """A Child, or something that runs several."""

    def messages(self) -> Iterator[object]: ...

    def kill(self) -> None: ...


class ChildProcess(QObject):
    """One job at a time. Every `follow` is answered by exactly one `ended`, after the last `message`."""

    message = Signal(object)
    ended = Signal(str)  # what went wrong; empty if the job finished or was cancelled
    _arrived = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._child: Work | None = None
        self._reader: threading.Thread | None = None
        self._inbox: SimpleQueue[tuple[bool, object]] = SimpleQueue()  # (is the end, content)
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> bool:
        return self._child is not None

    @property
    def pid(self) -> int | None:
        return self._child.pid if isinstance(self._child, Child) else None

    def follow(self, work: Work) -> None:
        """Work that is still running is cancelled first."""
        self.cancel()
        self._child = work
        self._reader = threading.Thread(target=self._read, args=[self._child], daemon=True)
        self._reader.start()

    def send(self, command: object) -> None:
        if isinstance(self._child, Child):
            self._child.send(command)

    def cancel(self) -> None:
        """Kills the job. Before this returns, what it had already sent is delivered, and then `ended`."""
        if self._child and self._reader:
            self._child.kill()
            self._reader.join()
            self._deliver()

    def _read(self, child: Work) -> None:
        failure = ""
        try:
            for message in child.messages():
                self._inbox.put((False, message))
                self._arrived.emit()
        except Exception as error:
            failure = str(error)
        self._inbox.put((True, failure))
        self._arrived.emit()

    def _deliver(self) -> None:
        while not self._inbox.empty():
            is_end, content = self._inbox.get()
            if is_end:
                self._child = None
            (self.ended if is_end else self.message).emit(content)


class RedrawPacer(QObject):
    """Spaces out redraws, so that they take only a small share of the processor."""

    def __init__(self, draw: Callable[[], None], parent: QObject) -> None:
        super().__init__(parent)
        self._draw = draw
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._fire)
        self._wall, self._processor = 0.0, 0.0

    def request(self) -> None:
        """A burst of requests costs one redraw."""
        if not self._timer.isActive():
            # Qt paints after `draw` returns, so count all that this thread has done since.
            wait = min((thread_time() - self._processor) / _DRAWING_SHARE, _LONGEST_WAIT)
            self._timer.start(max(0, round(1000 * (self._wall + wait - monotonic()))))

    def cancel(self) -> None:
        self._timer.stop()

    def _fire(self) -> None:
        self._wall, self._processor = monotonic(), thread_time()
        self._draw()
