"""The one QApplication, and what reaches it from outside: the desktop's files, and unexpected errors."""

import ctypes
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication, QWidget

from sidebench import __version__
from sidebench.desktop.associations import icon_file
from sidebench.ui.guard import guard_overrides
from sidebench.ui.theme import apply_theme, chosen_theme
from sidebench.ui.widgets import DetailsDialog

_M_ARENA_MAX = -8


def create_application() -> QApplication:
    """Creates the application, or sets up and returns the one that exists."""
    guard_overrides()
    # glibc would keep a heap for each worker thread: a quarter more memory with a million results.
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    existing = QApplication.instance()
    application = existing if isinstance(existing, QApplication) else QApplication(["sidebench"])
    if not application.styleSheet():
        application.setApplicationName("sidebench")
        application.setApplicationVersion(__version__)
        application.setDesktopFileName("sidebench")
        application.setWindowIcon(QIcon(str(icon_file(".svg"))))
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(lambda: apply_theme(chosen_theme()))
    apply_theme(chosen_theme())
    return application


class FileOpenEvents(QObject):
    """On macOS a double-clicked file arrives as an event, not as an argument."""

    files_arrived = Signal(list)

    def __init__(self, application: QCoreApplication) -> None:
        super().__init__(application)
        application.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.files_arrived.emit([Path(event.file())])
            return True
        return False


class ErrorReporter(QObject):
    """Its `report` serves as sys.excepthook, from any thread."""

    _raised = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._seen: set[str] = set()
        # Queued, since no dialog may open in the middle of the paint or the thread that failed.
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        self._raised.emit("".join(traceback.format_exception(kind, error, trace)))

    def _show(self, details: str) -> None:
        from sidebench.ui.help import versions

        # A fault in painting recurs on every repaint, also on the one that closing its dialog causes.
        if details not in self._seen:
            self._seen.add(details)
            words = "This is a fault in sidebench. Your comparison is still open: you can go on, or save it."
            DetailsDialog(self._window, "Something went wrong", words, f"{details}\n{versions()}").show()
