"""Opens files, folders and pasted text in the background, with progress and Cancel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sidebench.ui.background import Background
from sidebench.ui.controller import Controller
from sidebench.ui.live.reading import Reading, read_bytes, read_path
from sidebench.ui.notices import Notices
from sidebench.ui.settings import remember_file
from sidebench.workspace.workspace import State


def example_paths() -> list[Path]:
    return sorted(Path(str(files("sidebench_resources") / "examples")).resolve().glob("*.sidebench"))


class CancelledError(Exception):
    pass


@dataclass
class Batch:
    """Inputs that are opened together. The reading thread writes its progress here."""

    inputs: Sequence[Path | tuple[str, bytes]]
    name: str = ""
    fraction: float = 0.0
    cancelled: bool = False

    def read(self) -> list[Reading]:
        try:
            readings = [self._read_one(index) for index in range(len(self.inputs))]
        except CancelledError:
            return []
        import_module("sidebench.analysis.comparer")  # here, so that the window stays responsive
        return readings

    def _read_one(self, index: int) -> Reading:
        each = self.inputs[index]
        self.name = each.name if isinstance(each, Path) else each[0]
        progress = self._reporter(index)
        progress(0.0)
        return read_path(each, progress) if isinstance(each, Path) else read_bytes(each[1], each[0])

    def _reporter(self, index: int) -> Callable[[float], None]:
        def report(fraction: float) -> None:
            if self.cancelled:
                raise CancelledError
            self.fraction = (index + fraction) / len(self.inputs)

        return report


class Opener(QObject):
    changed = Signal()  # opening began or ended

    def __init__(self, controller: Controller, notices: Notices, remember: bool) -> None:
        super().__init__(controller)
        self._remember = remember
        self._controller = controller
        self._notices = notices
        self._background = Background(self)
        self._pastes = 0
        self._joined_state: State | None = None
        self.batches: list[Batch] = []  # the first is being read; they join in the order they were asked for

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self._enqueue(Batch(paths))

    def open_text(self, text: str) -> None:
        self._pastes += 1
        key = "pasted text" if self._pastes == 1 else f"pasted text {self._pastes}"
        self._enqueue(Batch([(key, text.encode(errors="replace"))]))

    @property
    def can_take_back(self) -> bool:
        """Whether the last batch has been read but its runs are still being matched."""
        return self._controller.matching and self._controller.workspace.state is self._joined_state

    def cancel(self) -> None:
        if self.can_take_back:
            self._controller.undo()
        self.abandon()

    def abandon(self) -> None:
        for batch in self.batches:
            batch.cancelled = True
        self.batches.clear()
        self.changed.emit()

    def _enqueue(self, batch: Batch) -> None:
        self.batches.append(batch)
        if len(self.batches) == 1:
            self._start()
        self.changed.emit()

    def _start(self) -> None:
        batch = self.batches[0]
        self._background.start(
            batch.read, lambda readings: self._join(batch, readings), always=lambda: self._go_on(batch)
        )

    def _go_on(self, batch: Batch) -> None:
        if not batch.cancelled:
            del self.batches[0]
            if self.batches:
                self._start()
            self.changed.emit()

    def _join(self, batch: Batch, readings: list[Reading]) -> None:
        if batch.cancelled:
            return
        workspace = self._controller.workspace
        for reading in readings:
            self._notices.report(reading.source.key, reading.errors, reading.warnings)
        readable = [reading for reading in readings if reading.source.runs]
        examples = example_paths()
        own = [each for each in readable if each.source.path and each.source.path not in examples]
        for reading in own if self._remember else ():
            remember_file(reading.source.key)
        # The saved document holds what is open, so it is open too.
        new = [each for each in readable if each.source.key != str(workspace.state.document)]
        before = workspace.state
        workspace.open([(reading.source, reading.view) for reading in new])
        if readable and workspace.state == before:
            self._controller.announced.emit("Already open")
        if not before.opened and len(new) == len(own) == 1 and own[0].view and own[0].source.path:
            workspace.adopt(own[0].source.path)
        self._joined_state = workspace.state if workspace.state != before else None
        self._controller.refresh()
