"""Opening, saving and exporting, with the dialogs that go with them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from sidebench.results.document import SUFFIX
from sidebench.results.errors import SidebenchError
from sidebench.ui.controller import Controller
from sidebench.ui.live.opener import Opener
from sidebench.ui.notices import Notices
from sidebench.ui.settings import remember_file, settings

if TYPE_CHECKING:
    from sidebench.present.formats import Format
    from sidebench.ui.charts.panel import ChartPanel

Button = QMessageBox.StandardButton
WRITING = "writing"  # the subject of notices about a failed save or export


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Filing:
    def __init__(self, window: QWidget, controller: Controller, opener: Opener, notices: Notices) -> None:
        self._window, self._controller, self._opener, self._notices = window, controller, opener, notices

    def open_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open result files", _last_folder())
        if names:
            settings().setValue("folder", str(Path(names[0]).parent))
            self._opener.open_paths([Path(name) for name in names])

    def open_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self._window, "Open a folder of results", _last_folder()):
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
        document = self._controller.workspace.state.document
        return self._save_to(document) if document else self.save_as()

    def save_as(self) -> bool:
        path = self._ask_for_path("Save the comparison", "sidebench document", SUFFIX)
        return path is not None and self._save_to(path)

    def export_report(self, kind: str, format: "Format", suffix: str) -> None:
        from sidebench.present.formats import export

        path = self._ask_for_path("Export the comparison", kind, suffix)
        if path and (comparison := self._controller.complete_comparison()):
            self._export(path, lambda: export(comparison, format, path))

    def export_chart(self, chart: "ChartPanel", kind: str, suffix: str) -> None:
        if not chart.has_chart():
            self._controller.announced.emit("There is no chart to export")
        elif path := self._ask_for_path("Export the chart", kind, suffix):
            self._export(path, lambda: chart.export(path))

    def may_discard(self) -> bool:
        """Asks about unsaved work. False if the user cancels or saving fails."""
        if not self._controller.workspace.dirty:
            return True
        box = QMessageBox(self._window, icon=QMessageBox.Icon.Question, text="Save this comparison?")
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("sidebench")
        box.setInformativeText("It has edits or results that are in no file.")
        box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
        box.button(Button.Save).setText("&Save")
        box.button(Button.Discard).setText("&Discard")
        box.setDefaultButton(Button.Save)
        answer = box.exec()
        return self.save() if answer == Button.Save else answer == Button.Discard

    def _ask_for_path(self, title: str, kind: str, suffix: str) -> Path | None:
        document = self._controller.workspace.state.document
        suggestion = (document or Path(_last_folder(), "comparison")).with_suffix(suffix)
        dialog = QFileDialog(self._window, title, str(suggestion.parent), f"{kind} (*{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix[1:])
        dialog.selectFile(suggestion.name)
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        # After the question about overwriting, some window managers give the keyboard to no window.
        self._window.activateWindow()
        if path:
            settings().setValue("folder", str(path.parent))
        return path

    def _save_to(self, path: Path) -> bool:
        saved = self._write(lambda: self._controller.workspace.save(path), f"Saved {path.name}")
        if saved:
            remember_file(str(self._controller.workspace.state.document))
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
            self._notices.report(WRITING, errors=[f"{error}. Nothing was changed."])
            return False
        self._notices.report(WRITING)
        self._controller.announced.emit(success)
        return True


def _last_folder() -> str:
    return str(settings().value("folder", ""))
