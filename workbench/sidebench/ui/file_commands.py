"""Opening, saving and exporting, with the dialogs that go with them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError
from sidebench.results.files import write_atomically
from sidebench.results.text import counted, listed, printable
from sidebench.ui.controller import Controller
from sidebench.ui.inputs import Opener
from sidebench.ui.notices import Notices
from sidebench.ui.settings import last_folder, remember_file, remember_folder
from sidebench.ui.widgets import ask_where_to_save

if TYPE_CHECKING:
    from sidebench.analysis.comparison import Comparison
    from sidebench.present.formats import FileFormat
    from sidebench.ui.charts.panel import ChartPanel
    from sidebench.ui.history.page import HistoryPage

Button = QMessageBox.StandardButton
WRITING = "writing"  # the subject of notices about a failed save or export
NAMES_IN_QUESTION = 4


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class FileCommands:
    def __init__(self, window: QWidget, controller: Controller, opener: Opener, notices: Notices) -> None:
        self._window, self._controller, self._opener, self._notices = window, controller, opener, notices

    def open_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open result files", last_folder())
        if names:
            remember_folder(Path(names[0]).parent)
            self._opener.open_paths([Path(name) for name in names])

    def open_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of results", last_folder()):
            self._opener.open_paths([Path(name)])

    def open_data(self, data: QMimeData | None) -> None:
        """What was dropped or pasted: files, or else text."""
        if data and (paths := dropped_paths(data)):
            self._opener.open_paths(paths)
        elif data and data.text():
            self._opener.open_text(data.text())
        else:
            self._controller.announced.emit("There are no files and no text to paste")

    def save(self) -> bool:
        document = self._controller.workspace.document
        return self._save_to(Path(document.key)) if document else self.save_as()

    def save_as(self) -> bool:
        path = self._ask_for_path("Save the comparison", "sidebench document", SUFFIX)
        return path is not None and self._save_to(path)

    def export_report(self, kind: str, format: "FileFormat", suffix: str) -> None:
        from sidebench.present.formats import file_content

        def report(comparison: "Comparison") -> bytes | SidebenchError:
            try:
                return file_content(comparison, format)
            except SidebenchError as refusal:
                return refusal

        histories = self._controller.histories
        path = self._ask_for_path(
            "Export the history" if histories else "Export the comparison", kind, suffix
        )
        if not path:
            return

        def done(content: bytes | SidebenchError) -> None:
            if isinstance(content, SidebenchError):
                self._report_failure(content)
            else:
                self._export(path, lambda: write_atomically(path, content))

        if histories:
            from sidebench.present.history.reports import render_history

            self._controller.deliver(lambda: render_history(histories, format).encode(errors="replace"), done)
        else:
            self._controller.with_comparison(report, done)

    def export_chart(self, chart: "ChartPanel | HistoryPage", kind: str, suffix: str) -> None:
        if not chart.has_chart():
            self._controller.announced.emit("There is no chart to export")
        elif path := self._ask_for_path("Export the chart", kind, suffix):
            self._export(path, lambda: chart.export(path))

    def may_discard_results(self) -> bool:
        """Asks about results that are in no file. False if the user cancels or saving fails."""
        workspace = self._controller.workspace
        workspace.catch_up(self._controller.table_choices)
        self._controller.refresh()
        names = [workspace.view.names.get(run.id, run.name) for run in workspace.unsaved_runs]
        if not names:
            return True
        answer = self._ask(
            "Save this comparison?",
            f"It has {counted(len(names), 'run')} that no file holds: {listed(names, NAMES_IN_QUESTION)}.",
            {Button.Save: "&Save", Button.Discard: "&Discard"},
        )
        return self.save() if answer == Button.Save else answer == Button.Discard

    def may_discard_work(self, sentences: Sequence[str]) -> bool:
        """Asks about the other tabs' work, which Save does not keep."""
        if not sentences:
            return True
        return self._ask("Quit anyway?", " ".join(sentences), {Button.Discard: "&Quit"}) == Button.Discard

    def _ask(self, question: str, reason: str, answers: dict[Button, str]) -> int:
        """Cancel is always an answer. Enter gives one that loses nothing."""
        box = QMessageBox(self._window, icon=QMessageBox.Icon.Question)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("sidebench")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{printable(question)}\n\n{printable(reason)}")
        for answer, text in answers.items():
            box.addButton(answer).setText(text)
        box.addButton(Button.Cancel)
        box.setDefaultButton(Button.Save if Button.Save in answers else Button.Cancel)
        return box.exec()

    def _ask_for_path(self, title: str, kind: str, suffix: str) -> Path | None:
        document = self._controller.workspace.document
        named = Path(document.key) if document else Path(last_folder(), "comparison")
        return ask_where_to_save(self._window, title, {kind: suffix}, named.with_suffix(suffix))

    def _save_to(self, path: Path) -> bool:
        workspace = self._controller.workspace
        if workspace.changed_on_disk(path):
            answer = self._ask(
                f"Overwrite {path.name}?",
                "It has changed since this window read or wrote it, and those changes would be lost.",
                {Button.Save: "Save &as…", Button.Discard: "&Overwrite"},
            )
            if answer != Button.Discard:
                return answer == Button.Save and self.save_as()
        saved = self._write(lambda: workspace.save(path), f"Saved {path.name}")
        if saved:
            remember_file(str(path.absolute()))
            self._notices.report(str(path.absolute()))
            self._controller.edited.emit()
        return saved

    def _export(self, path: Path, write: Callable[[], None]) -> None:
        def checked() -> None:
            self._controller.workspace.check_output(path)
            write()

        self._write(checked, f"Exported {path.name}")

    def _write(self, write: Callable[[], None], success: str) -> bool:
        try:
            write()
        except SidebenchError as error:
            self._report_failure(error)
            return False
        self._notices.report(WRITING)
        self._controller.announced.emit(success)
        return True

    def _report_failure(self, error: SidebenchError) -> None:
        self._notices.report(WRITING, errors=[f"{error}. Nothing was changed."])
