"""One line on how the open tables were read, which leads to the import dialog."""

from functools import partial
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtWidgets import QFrame, QHBoxLayout

from sidebench.results.text import counted, printable
from sidebench.ui.background import Background
from sidebench.ui.controller import Controller
from sidebench.ui.inputs import Opener
from sidebench.ui.notices import Notices
from sidebench.ui.settings import settings
from sidebench.ui.widgets import PlainLabel, arrange, button, caption, popup_menu, tooltip
from sidebench.workspace.sources import Arrival, Source
from sidebench.workspace.watching import read_again

if TYPE_CHECKING:  # the readers are not imported for the first screen
    from sidebench.formats.tables.layout import Choices, Table
    from sidebench.ui.importing.dialog import ImportDialog

GROUP = "tables"
MOST_LISTED = 25


def remembered_choices() -> "dict[str, Choices]":
    stored = settings()
    stored.beginGroup(GROUP)
    found = {}
    for key in stored.childKeys():
        from sidebench.formats.tables.layout import Choices

        try:
            found[key] = msgspec.json.decode(str(stored.value(key)), type=Choices)
        except msgspec.DecodeError:
            continue  # the table is guessed anew
    return found


class TableBar(QFrame):
    def __init__(self, controller: Controller, opener: Opener, notices: Notices, remember: bool) -> None:
        super().__init__()
        self._controller, self._opener, self._notices = controller, opener, notices
        self._remember = remember
        self._background = Background(self)
        self._waiting: list[tuple[Source, Table]] = []  # doubtful tables, each to get the dialog in turn
        self._refused: list[Source] = []  # for want of an answer
        self.dialog: ImportDialog | None = None
        if remember:
            controller.table_choices = remembered_choices()
        self.line = PlainLabel(role="muted", wrap=True)
        self.link = button("Change…", self._change, "link")
        arrange(QHBoxLayout(self), self.line, self.link, stretch=self.line, margins=(20, 3, 12, 3))
        controller.edited.connect(self._update)
        opener.arrived.connect(self._ask_about_doubts)
        self.hide()

    @property
    def busy(self) -> bool:
        return self._background.running > 0 or bool(self.dialog and self.dialog.busy)

    def stop(self) -> None:
        self._background.stop()
        self._waiting.clear()
        if self.dialog:
            self.dialog.reject()

    def _tables(self) -> "list[tuple[Source, Table]]":
        """One for each header."""
        found: dict[str, tuple[Source, Table]] = {}
        for source in self._controller.workspace.sources:
            for table in source.tables:
                if not table.layout.is_literal:
                    found.setdefault(table.key, (source, table))
        return list(found.values())

    def _update(self) -> None:
        tables = [table for _, table in self._tables()[:MOST_LISTED]]
        lines = [f"{table.source} is read as: {table.layout.describe()}." for table in tables]
        others = f"  And {counted(len(lines) - 1, 'other table')}." if len(lines) > 1 else ""
        self.line.setText(printable(lines[0] + others) if lines else "")
        self.line.setToolTip(tooltip("\n".join(lines)))
        self.setVisible(bool(lines))

    def _change(self) -> None:
        tables = self._tables()
        if len(tables) == 1:
            self._show_dialog(*tables[0])
            return
        menu = popup_menu(self)
        for source, table in tables[:MOST_LISTED]:
            name = caption(f"{table.source}, line {table.layout.header}")
            menu.addAction(name, partial(self._show_dialog, source, table))
        menu.popup(self.link.mapToGlobal(self.link.rect().bottomLeft()))

    def _ask_about_doubts(self, arrivals: list[Arrival]) -> None:
        for source in (arrival.source for arrival in arrivals):
            for table in source.tables:
                if table.layout.doubts or not (source.runs and table.layout.decimal):
                    self._waiting.append((source, table))
            if source.tables and not source.runs:
                self._refused.append(source)
        if not self.dialog:
            self._ask_about_next()

    def _ask_about_next(self) -> None:
        self.dialog = None
        if not self._waiting:
            self._refused.clear()
        else:
            source, table = self._waiting[0]
            self._waiting = [pair for pair in self._waiting if pair[1].key != table.key]
            self._show_dialog(source, table)

    def _show_dialog(self, source: Source, table: "Table") -> None:
        from sidebench.ui.importing.dialog import ImportDialog

        if self.dialog:
            self.dialog.raise_()
            return
        dialog = self.dialog = ImportDialog(self.window(), source, table, self._controller.table_choices)
        dialog.finished.connect(lambda accepted: self._finish(dialog, table.key, accepted))
        dialog.show()

    def _finish(self, dialog: "ImportDialog", key: str, accepted: int) -> None:
        if accepted:
            self._apply(key, dialog.choices)
        dialog.deleteLater()
        self._ask_about_next()

    def _apply(self, key: str, choices: "Choices") -> None:
        controller = self._controller
        controller.table_choices = {**controller.table_choices, key: choices}
        if self._remember:
            settings().setValue(f"{GROUP}/{key}", msgspec.json.encode(choices).decode())
        for source in [each for each in self._refused if any(table.key == key for table in each.tables)]:
            self._refused.remove(source)
            self._opener.open_again(source)
        for source in controller.workspace.sources:
            if any(table.key == key for table in source.tables):
                self._read_anew(source)

    def _read_anew(self, source: Source) -> None:
        taken = self._controller.workspace.ids_outside(source.key)
        outdated = {run.id for run in source.runs}  # or they would be kept as earlier results
        job = partial(read_again, source, taken, outdated, self._controller.table_choices)
        self._background.start(job, partial(self._take, source))

    def _take(self, old: Source, arrival: Arrival) -> None:
        workspace = self._controller.workspace
        if workspace.reload(old, arrival):
            self._notices.report(old.key, arrival.errors, arrival.warnings)
            workspace.ask_for_best_view()
            self._controller.refresh()
        else:  # its file changed meanwhile
            for source in workspace.sources:
                if source.key == old.key:
                    self._read_anew(source)
