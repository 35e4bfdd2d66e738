"""The one QApplication, themed."""

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from sidebench import __version__
from sidebench.desktop.program import icon_file
from sidebench.ui.guard import guard_overrides
from sidebench.ui.theme import apply_theme, chosen_theme


def create_application() -> QApplication:
    """Creates the application, or sets up and returns the one that exists."""
    guard_overrides()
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
