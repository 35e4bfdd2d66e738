"""Problems with the inputs, in banners on the Compare tab that block nothing."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from sidebench.results.text import truncated
from sidebench.ui.widgets import Banner, DetailsDialog, arrange

MESSAGES_IN_BANNER = 2
MESSAGE_LENGTH = 300


class Notices(QWidget):
    answered = Signal()  # something that the user just did has its answer here

    def __init__(self) -> None:
        super().__init__()
        self._errors: dict[str, list[str]] = {}
        self._warnings: dict[str, list[str]] = {}
        self._dismissed: dict[str, set[str]] = {}
        self.problems = Banner()
        self.news = Banner()
        self._layout = arrange(QVBoxLayout(self), self.problems, self.news, spacing=0)
        self.problems.close_button.clicked.connect(self._dismiss_problems)

    def add_line(self, line: QWidget) -> None:
        self._layout.addWidget(line)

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
        if errors:
            self.answered.emit()

    def tell(self, text: str) -> None:
        self.news.show_message(text)
        self.answered.emit()

    def clear(self) -> None:
        self._errors.clear()
        self._warnings.clear()
        self._dismissed.clear()
        self._show_problems()

    def dismiss(self) -> None:
        for banner in (self.problems, self.news):
            if banner.isVisible():
                banner.close_button.click()
                return

    def _show_problems(self) -> None:
        messages = self.errors + self.warnings
        if not messages:
            self.problems.hide()
            return
        shown = [truncated(message, MESSAGE_LENGTH) for message in messages[:MESSAGES_IN_BANNER]]
        choices = [(f"Show all {len(messages):,}", lambda: self._list(messages))] if shown != messages else []
        self.problems.show_message("\n".join(shown), "error" if self.errors else "warning", choices)

    def _dismiss_problems(self) -> None:
        for subject, warnings in self._warnings.items():
            self._dismissed.setdefault(subject, set()).update(warnings)
        self._errors.clear()
        self._warnings.clear()
        self._show_problems()

    def _list(self, messages: list[str]) -> None:
        DetailsDialog(self, "Errors and warnings", "", "\n\n".join(messages)).show()
