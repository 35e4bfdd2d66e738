"""For commands that measure: shows how it is going, and lets a signal stop it without losing the results."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from sidebench.cli.console import discard, report
from sidebench.results.text import printable

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
# `timeout` and a closing terminal each send their signal twice, so only a third one is impatience.
_SIGNALS_TO_GIVE_UP = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0  # seconds between the lines of a log


class StopSignals:
    """While this is open, Ctrl+C, SIGTERM and SIGHUP end the `measuring` block, and spare what follows."""

    def __init__(self) -> None:
        self.received = 0
        self._measuring = False
        self._usual: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._usual[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    @contextmanager
    def measuring(self) -> Iterator[None]:
        if self.received:
            raise KeyboardInterrupt
        try:
            self._measuring = True
            yield
        except KeyboardInterrupt:
            self.received = max(self.received, 1)
        finally:
            self._measuring = False

    def _handle(self, *_: object) -> None:
        self.received += 1
        if self._measuring or self.received >= _SIGNALS_TO_GIVE_UP:
            self._measuring = False
            raise KeyboardInterrupt


@dataclass
class ProgressState:
    """The command sets these as often as it likes. They are drawn rarely, as that takes processor time."""

    activity: str
    fraction: float = 0.0
    details: list[str] = field(default_factory=list)


@contextmanager
def show_progress(activity: str) -> Iterator[ProgressState]:
    """On standard error: a live bar on a terminal, and ever rarer lines in a log."""
    state = ProgressState(activity)
    with (_bar if sys.stderr and sys.stderr.isatty() else _log)(state):
        yield state


@contextmanager
def _bar(state: ProgressState) -> Iterator[None]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.table import Column
    from rich.text import Text

    activity = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1))
    bar = Progress(BarColumn(16), TaskProgressColumn(), TimeElapsedColumn(), activity, expand=True)
    task = bar.add_task("", total=1)

    def draw() -> Group:
        bar.update(task, completed=state.fraction, description=printable(state.activity))
        lines = (Text(printable(line), no_wrap=True, overflow="ellipsis") for line in state.details)
        return Group(bar, *lines)

    stream = sys.stderr
    live = Live(get_renderable=draw, console=Console(file=stream), transient=True, refresh_per_second=2)
    live.start()
    try:
        yield
    finally:
        try:
            live.stop()
        except OSError:  # the terminal has hung up
            discard(stream)


@contextmanager
def _log(state: ProgressState) -> Iterator[None]:
    finished = threading.Event()

    def speak() -> None:
        said, pause = "", _FIRST_PAUSE
        while not finished.wait(pause):
            if said != (text := "\n  ".join([state.activity, *state.details])):
                report(said := text)
                pause = min(1.5 * pause, _LONGEST_PAUSE)

    speaker = threading.Thread(target=speak, daemon=True)
    speaker.start()
    try:
        yield
    finally:
        finished.set()
        speaker.join()
