"""Problems with the inputs, and offers that follow a reload, in banners that block nothing."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from sidebench.ui.controller import Controller
from sidebench.ui.widgets import Banner, printable_lines
from sidebench.workspace.source import Source

MESSAGES_IN_BANNER = 2
MESSAGE_LENGTH = 300


class Notices(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._errors: dict[str, list[str]] = {}
        self._warnings: dict[str, list[str]] = {}
        self._dismissed: dict[str, set[str]] = {}
        self.problems = Banner()
        self.earlier = Banner()
        self.news = Banner()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.problems)
        layout.addWidget(self.earlier)
        layout.addWidget(self.news)
        self.problems.close_button.clicked.connect(self._dismiss_problems)
        self.earlier.close_button.clicked.connect(self._dismiss_earlier)
        controller.edited.connect(self._show_earlier)

    @property
    def errors(self) -> list[str]:
        return [error for errors in self._errors.values() for error in errors]

    @property
    def warnings(self) -> list[str]:
        return [warning for warnings in self._warnings.values() for warning in warnings]

    def report(self, subject: str, errors: Sequence[str] = (), warnings: Sequence[str] = ()) -> None:
        """Replaces what was said about `subject`. A dismissed warning does not return with each reload."""
        self._errors[subject] = list(errors)
        self._warnings[subject] = [each for each in warnings if each not in self._dismissed.get(subject, ())]
        if not warnings:
            self._dismissed.pop(subject, None)
        self._show_problems()

    def tell(self, text: str) -> None:
        self.news.show_message(text)

    def clear(self) -> None:
        self._errors.clear()
        self._warnings.clear()
        self._dismissed.clear()
        self._show_problems()

    def dismiss(self) -> None:
        """Closes a banner, but not the one that holds earlier values: a stray key must not lose them."""
        for banner in (self.problems, self.news):
            if banner.isVisible():
                banner.close_button.click()
                return

    def _show_problems(self) -> None:
        messages = self.errors + self.warnings
        if not messages:
            self.problems.hide()
            return
        shown = [_shortened(message) for message in messages[:MESSAGES_IN_BANNER]]
        choices = [(f"Show all {len(messages):,}", lambda: self._list(messages))] if shown != messages else []
        self.problems.show_message("\n".join(shown), "error" if self.errors else "warning", choices)

    def _dismiss_problems(self) -> None:
        for subject, warnings in self._warnings.items():
            self._dismissed.setdefault(subject, set()).update(warnings)
        self._errors.clear()
        self._warnings.clear()
        self._show_problems()

    def _list(self, messages: list[str]) -> None:
        dialog = QDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Errors and warnings")
        text = QPlainTextEdit(printable_lines("\n\n".join(messages)), readOnly=True, tabChangesFocus=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(dialog.close)
        layout = QVBoxLayout(dialog)
        layout.addWidget(text)
        layout.addWidget(buttons)
        dialog.resize(760, 420)
        dialog.show()

    def _changed_sources(self) -> list[Source]:
        return [source for source in self._controller.workspace.sources if source.earlier]

    def _show_earlier(self) -> None:
        titles = ", ".join(source.title for source in self._changed_sources())
        text = f"{titles} changed on disk, and the new values are shown."
        if not titles:
            self.earlier.hide()
        elif self.earlier.isHidden() or text != self.earlier.text():
            self.earlier.show_message(text, "info", [("Compare with the earlier values", self._keep_earlier)])

    def _keep_earlier(self) -> None:
        for source in self._changed_sources():
            self._controller.workspace.keep_earlier(source.key)
        self._controller.refresh()

    def _dismiss_earlier(self) -> None:
        for source in self._changed_sources():
            self._controller.workspace.forget_earlier(source.key)
        self._show_earlier()


def _shortened(message: str) -> str:
    return message if len(message) <= MESSAGE_LENGTH else f"{message[:MESSAGE_LENGTH]}…"
