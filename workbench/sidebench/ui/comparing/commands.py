"""What can be done to the table's rows and columns, by menu, key or click."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from sidebench.analysis.comparison import Comparison, Section
from sidebench.present.lead import title_of
from sidebench.results.text import counted
from sidebench.ui.comparing.view_menu import ViewMenu
from sidebench.ui.controller import Controller
from sidebench.ui.table.model import Field, FieldKind
from sidebench.ui.table.view import MOST_NAMED, ComparisonTable
from sidebench.ui.widgets import popup_menu

MENU_SORTS: tuple[FieldKind, ...] = ("value", "ratio", "p")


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

        self._copy("the answer", lambda whole, section: answer_as_markdown(title_of(whole, section), section))

    def copy(self, *, markdown: bool = False) -> None:
        """The selected rows, or else the answer."""
        from sidebench.present.clipboard import rows_as_markdown, rows_as_text

        shown, rows = self._section, self._table.selected_rows()
        if shown and rows:
            write, what = rows_as_markdown if markdown else rows_as_text, counted(len(rows), "row")
            self._copy(what, lambda _, judged: write(judged, _same_rows(shown, rows, judged)))
        else:
            self.copy_answer()

    def sort_by_current(self) -> None:
        self._sort_by(self._table.current_field())

    def group_by_family(self) -> None:
        self._controller.change("Sort", sort="", descending=False)

    def make_baseline(self, field: Field | None = None) -> None:
        column = (field or self._table.current_field()).column
        if self._section and column >= 0:
            self._controller.choose_baseline(self._section.columns[column].id)

    def ask_for_units(self) -> None:
        self._view_menu.ask_for_units(self._table.selected_ids())

    @property
    def _section(self) -> Section | None:
        return self._table.shown.section if self._table.shown else None

    def _copy(self, what: str, write: Callable[[Comparison, Section], str]) -> None:
        if not (shown := self._section):
            return

        def text_of(comparison: Comparison) -> str:
            sections = (each.readable() for each in comparison.sections)
            return write(comparison, next(each for each in sections if each.id == shown.id))

        def hand_over(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._controller.announced.emit(f"Copied {what}")

        self._controller.with_comparison(text_of, hand_over)

    def _sort_by_index(self, index: int) -> None:
        if self._table.shown:
            self._sort_by(self._table.shown.fields[index])

    def _sort_by(self, field: Field) -> None:
        """One way, then the other, then back to the families."""
        if not self._section:
            return
        view, key = self._controller.view, field.sort_key(self._section)
        descending_first = field.kind == "reported-change"  # what grew most is of most interest
        if (view.sort, view.descending) == (key, not descending_first):
            self.group_by_family()
        else:
            descending = not descending_first if view.sort == key else descending_first
            self._controller.change("Sort", sort=key, descending=descending)
            self._table.scrollToTop()

    def _show_header_menu(self, position: QPoint) -> None:
        index = self._table.field_at(position.x())
        if self._table.shown and index >= 0:
            menu = popup_menu(self._table)
            self._add_column_entries(menu, self._table.shown.fields[index])
            menu.popup(self._table.header.mapToGlobal(position))

    def _show_row_menu(self, position: QPoint) -> None:
        if not self._section:
            return
        menu, view = popup_menu(self._table), self._controller.view
        menu.addAction("&Copy rows", self.copy)
        menu.addAction("Copy rows as &Markdown", partial(self.copy, markdown=True))
        menu.addSeparator()
        rows = self._table.selected_rows()[:MOST_NAMED]
        families = tuple(dict.fromkeys(self._section.rows[row].family for row in rows))
        if len(families) > 1 and not view.families:
            pivot = partial(self._controller.change, "Columns", columns="", families=families)
            menu.addAction(f"Make these {len(families):,} &families the columns", pivot)
        menu.addAction("Set &unit and direction…", self.ask_for_units)
        menu.addSeparator()
        self._add_column_entries(menu, self._table.current_field())
        menu.popup(self._table.viewport().mapToGlobal(position))

    def _add_column_entries(self, menu: QMenu, field: Field) -> None:
        section, view = self._section, self._controller.view
        if section and field.column >= 0:
            if field.column != section.baseline:
                menu.addAction("Use as &baseline", partial(self.make_baseline, field))
            if not (view.columns or view.families):
                ids = [run.id for run in section.columns[field.column].runs]
                menu.addAction("&Hide this run", partial(self._controller.show_runs, ids, False))
            for kind in MENU_SORTS[:1] if field.column == section.baseline else MENU_SORTS:
                menu.addAction(f"Sort by {kind}", partial(self._sort_by, Field(kind, field.column)))
        menu.addAction("&Group by family", self.group_by_family).setEnabled(bool(view.sort))


def _same_rows(shown: Section, rows: Sequence[int], judged: Section) -> Sequence[int]:
    """Verdicts may have come since, and with them the order and the rows that "only changes" leaves."""
    if judged is shown:
        return rows
    return [index for row in rows if (index := judged.index_of(shown.rows[row].id)) is not None]
