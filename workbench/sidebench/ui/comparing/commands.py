"""What can be done to the table's rows and columns, by menu, key or click."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from sidebench.analysis.comparison import Comparison, Section
from sidebench.present.lead import title_of
from sidebench.results.text import counted
from sidebench.ui.comparing.view_menu import ViewMenu
from sidebench.ui.controller import Controller
from sidebench.ui.table.model import Field, Kind
from sidebench.ui.table.view import MOST_NAMED, ComparisonTable
from sidebench.workspace.edits import with_shown

# Fields whose interesting end is the top.
DESCENDING_FIRST = ("reported-change",)
MENU_SORTS: tuple[Kind, ...] = ("value", "ratio", "p")


class TableCommands:
    def __init__(self, controller: Controller, table: ComparisonTable, view_menu: ViewMenu) -> None:
        self._view_menu = view_menu
        self._controller = controller
        self._table = table
        table.header.field_clicked.connect(self._sort_by_index)
        table.header.customContextMenuRequested.connect(self._show_header_menu)
        table.customContextMenuRequested.connect(self._show_row_menu)

    def copy_answer(self) -> None:
        from sidebench.present.clipboard import answer_as_markdown

        if self._section:
            self._copy(
                lambda comparison, section: answer_as_markdown(title_of(comparison, section), section),
                "the answer",
            )

    def copy(self, *, markdown: bool = False) -> None:
        """The selected rows, or else the answer."""
        from sidebench.present.clipboard import rows_as_markdown, rows_as_text

        model, rows = self._table.shown, self._table.selected_rows()
        if not (model and rows):
            self.copy_answer()
        else:
            write = rows_as_markdown if markdown else rows_as_text
            self._copy(
                lambda _, section: write(section, _same_rows(model.section, rows, section)),
                counted(len(rows), "row"),
            )

    def sort_by_current(self) -> None:
        self._sort_by(self._table.current_field())

    def group_by_family(self) -> None:
        self._controller.change_view("Sort", self._controller.view.changed(sort="", descending=False))

    def make_baseline(self, field: Field | None = None) -> None:
        column = (field or self._table.current_field()).column
        if self._section and column >= 0:
            self._controller.change_view(
                "Baseline", self._controller.view.with_baseline(self._section.columns[column].id)
            )

    def ask_for_selection(self) -> None:
        self._view_menu.ask_for_units(self._table.selected_ids())

    @property
    def _section(self) -> Section | None:
        return self._table.shown.section if self._table.shown else None

    def _copy(self, write: Callable[[Comparison, Section], str], what: str) -> None:
        shown = self._section

        def text_of(comparison: Comparison) -> str:
            sections = (each.readable() for each in comparison.sections)
            return write(comparison, next(each for each in sections if shown and each.id == shown.id))

        def hand_over(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._controller.announced.emit(f"Copied {what}")

        self._controller.with_comparison(text_of, hand_over)

    def _sort_by_index(self, index: int) -> None:
        if self._table.shown:
            self._sort_by(self._table.shown.fields[index])

    def _sort_by(self, field: Field) -> None:
        """One way, then the other, then back to the families."""
        view = self._controller.view
        key = field.sort_key(self._section) if self._section else None
        first = field.kind in DESCENDING_FIRST
        if key and (view.sort, view.descending) == (key, not first):
            self.group_by_family()
        elif key:
            self._controller.change_view(
                "Sort", view.changed(sort=key, descending=first != (view.sort == key))
            )
            self._table.scrollToTop()

    def _menu(self) -> QMenu:
        menu = QMenu(self._table)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _show_header_menu(self, position: QPoint) -> None:
        index = self._table.field_at(position.x())
        if self._table.shown and index >= 0:
            menu = self._menu()
            self._add_column_entries(menu, self._table.shown.fields[index])
            menu.popup(self._table.header.mapToGlobal(position))

    def _show_row_menu(self, position: QPoint) -> None:
        if not self._section:
            return
        menu, view = self._menu(), self._controller.view
        menu.addAction("&Copy rows", self.copy)
        menu.addAction("Copy rows as &Markdown", partial(self.copy, markdown=True))
        menu.addSeparator()
        families = tuple(
            dict.fromkeys(self._section.rows[row].family for row in self._table.selected_rows()[:MOST_NAMED])
        )
        if len(families) > 1 and not view.families:
            pivot = partial(
                self._controller.change_view, "Columns", view.changed(columns="", families=families)
            )
            menu.addAction(f"Make these {len(families):,} &families the columns", pivot)
        menu.addAction("Set &unit and direction…", self.ask_for_selection)
        menu.addSeparator()
        self._add_column_entries(menu, self._table.current_field())
        menu.popup(self._table.viewport().mapToGlobal(position))

    def _add_column_entries(self, menu: QMenu, field: Field) -> None:
        section, view = self._section, self._controller.view
        if section and field.column >= 0:
            if field.column != section.baseline:
                menu.addAction("Use as &baseline", partial(self.make_baseline, field))
            if not (view.columns or view.families):
                hidden = with_shown(view, [run.id for run in section.columns[field.column].runs], False)
                menu.addAction("&Hide this run", partial(self._controller.change_view, "Hide", hidden))
            for kind in MENU_SORTS[:1] if field.column == section.baseline else MENU_SORTS:
                menu.addAction(f"Sort by {kind}", partial(self._sort_by, Field(kind, field.column)))
        menu.addAction("&Group by family", self.group_by_family).setEnabled(bool(view.sort))


def _same_rows(shown: Section, rows: Sequence[int], judged: Section) -> Sequence[int]:
    """Verdicts may have come since, and with them the order and the rows that "only changes" leaves."""
    if judged is shown:
        return rows
    return [index for row in rows if (index := judged.index_of(shown.rows[row].id)) is not None]
