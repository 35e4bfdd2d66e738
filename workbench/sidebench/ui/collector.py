"""Keeps the collection of garbage on the GUI thread."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, QTimer

COLLECT_MS = 250  # often, so that each collection has few new objects to look through
FIRST_COLLECT_MS = 2000  # after the start
NEW_OBJECTS = 5000  # fewer are not worth a collection
MANY_OBJECTS = 100_000  # more would hold the window up
YOUNG_PER_FULL = 50
FEW_BLOCKS = 1_000_000  # of memory; a full collection takes about 100 ms for each million


class Collector(QTimer):
    """Python would collect on whichever thread allocates, and destroying a Qt object there can crash."""

    def __init__(self, parent: QObject, holds_results: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._holds_results = holds_results
        gc.disable()
        self.timeout.connect(self._collect)
        self.start(FIRST_COLLECT_MS)

    def hand_back(self) -> None:
        self.stop()
        gc.collect(0)  # or the next thread to allocate would start one at once
        gc.enable()

    def _collect(self) -> None:
        self.setInterval(COLLECT_MS)
        new_objects, _, young_collections = gc.get_count()
        if young_collections >= YOUNG_PER_FULL and self._can_afford_full_collection():
            gc.collect()
        elif new_objects > MANY_OBJECTS:  # they were just loaded, so they join the old ones unexamined
            gc.freeze()
            gc.unfreeze()
        elif new_objects > NEW_OBJECTS:
            gc.collect(1)

    def _can_afford_full_collection(self) -> bool:
        """It looks through every measurement, so large data waits until it is closed."""
        return sys.getallocatedblocks() < FEW_BLOCKS or not self._holds_results()


@contextmanager
def collection_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
