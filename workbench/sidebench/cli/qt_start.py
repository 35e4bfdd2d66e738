"""Starts Qt, with a plain message wherever Qt itself would abort."""

import builtins
import os
import sys
from typing import TYPE_CHECKING

from sidebench.cli.console import Status, report, show_unseen_messages
from sidebench.desktop.libraries import cure, missing_libraries
from sidebench.results.errors import SidebenchError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_DISPLAY_SETTINGS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
_WITHOUT_A_WINDOW = (
    "Start sidebench from a desktop or through `ssh -X`; "
    "or use `sidebench compare`, `sidebench chart` or --screenshot, which need no display."
)


def start_qt(needs_display: bool) -> "QApplication":
    if not needs_display:
        # Elsewhere there is always a display, and Qt's offscreen platform finds no fonts.
        if sys.platform == "linux":
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
            os.environ.pop("QT_QPA_PLATFORMTHEME", None)  # GTK's would open the display
    elif sys.platform == "linux" and not any(map(os.getenv, _DISPLAY_SETTINGS)):
        raise SidebenchError(f"there is no display: DISPLAY is not set. {_WITHOUT_A_WINDOW}")
    plain_import = builtins.__import__
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler

        from sidebench.ui.application import create_application
    except ImportError as error:
        missing = missing_libraries(x11=needs_display)
        raise SidebenchError(cure(missing) if missing else f"Qt cannot be loaded: {error}") from error
    # PySide hooks every later import to support `__feature__`, which we do not use.
    # Left in place, the hook makes the start to table and chart a tenth slower.
    builtins.__import__ = plain_import

    def leave_before_abort(kind: QtMsgType, _context: object, _text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            report(_why_qt_failed())
            show_unseen_messages()
            os._exit(Status.BAD_INPUT)

    previous = qInstallMessageHandler(leave_before_abort)
    try:
        return create_application()
    finally:
        qInstallMessageHandler(previous)


def _why_qt_failed() -> str:
    """Qt's own message blames one library whatever the cause."""
    if missing := missing_libraries(x11=True):
        return cure(missing)
    settings = ", ".join(f"{name}={os.environ[name]}" for name in _DISPLAY_SETTINGS if name in os.environ)
    return f"cannot open the display ({settings}). {_WITHOUT_A_WINDOW}"
