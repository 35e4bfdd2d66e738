"""Selecting and folding in the table. Both outlive a change of the comparison."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QToolTip

from sidebench.analysis.arrays import Codes
from sidebench.analysis.comparison import Section
from sidebench.present.cells import DIRECTIONS
from sidebench.present.outline import Outline
from sidebench.results.text import joined
from sidebench.ui.table.geometry import INDENT, MARGIN
from sidebench.ui.table.grid import PaintedTable
from sidebench.ui.table.model import Field, Folding, Index, SectionModel
from sidebench.ui.widgets import tooltip

Flag = QItemSelectionModel.SelectionFlag
# Naming each row of a larger selection would hold the window. It lasts until the comparison changes.
MOST_NAMED = 1000


class ComparisonTable(PaintedTable):
    picked = Signal()  # the user changed the selection or the current cell
    opened = Signal()  # Enter or a double click on a value

    def __init__(self) -> None:
        super().__init__()
        self._with_mean = True
        # A row that a filter or a half-written file hides is selected again when it returns.
        self._selected: list[tuple[str, str]] = []
        self._restoring = False
        self.setAccessibleName("Comparison")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setTabKeyNavigation(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def show_section(self, section: Section | None, *, with_mean: bool = True) -> None:
        """The section must have a grid, as `Section.readable()` has."""
        self._with_mean = with_mean
        if section is None:
            self.show_model(None)
        else:
            self._show(Outline(section), self.shown.folding if self.shown else Folding())

    def picked_row(self) -> int | None:
        """The row under the cursor, if the user selected it."""
        index = self.currentIndex()
        line = self.shown.line(index.row()) if self.shown and index.isValid() else None
        return line if isinstance(line, int) and self.selectionModel().isSelected(index) else None

    def current_field(self) -> Field:
        return self.shown.fields[max(self.currentIndex().column(), 0)] if self.shown else Field("name")

    def selected_rows(self) -> list[int]:
        """Codes into the section's rows, in the order shown. A heading stands for its rows."""
        rows: list[int] = self.shown.rows_at(self._selected_places()).tolist() if self.shown else []
        return rows

    def selected_ids(self) -> list[str]:
        """Those of the selected rows, or none if they are too many to name."""
        rows = self.selected_rows()
        if not self.shown or len(rows) > MOST_NAMED:
            return []
        return [self.shown.section.rows[row].id for row in rows]

    def select_rows(self, ids: Sequence[str], column: int | None = None) -> None:
        """Selects rows, and unfolds and scrolls to the first."""
        if not (model := self.shown):
            return
        first = model.rows_with(ids[:MOST_NAMED])[:1]
        self._selected = [("row", each) for each in ids[:MOST_NAMED]]
        self._show(model.outline, model.revealing(first[0]) if first else model.folding)
        if first:
            field = self.current_field() if column is None else Field("value", column)
            self._make_current([("row", model.section.rows[first[0]].id)], field)
            self.scrollTo(self.currentIndex())
        self.picked.emit()

    def unfold_all(self, unfolded: bool) -> None:
        if self.shown:
            self._show(self.shown.outline, Folding(unfolded, unfolded))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()
        if self.shown and not self._restoring:
            places = self._selected_places()
            self._selected = list(map(self.shown.key, places)) if len(places) <= MOST_NAMED else []
            self.picked.emit()

    def currentChanged(self, current: Index, previous: Index) -> None:
        self.viewport().update()
        if not self._restoring:
            super().currentChanged(current, previous)
            self.picked.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not (event.button() == Qt.MouseButton.LeftButton and self._toggle_at(event)):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._toggle_at(event) and self.indexAt(event.position().toPoint()).isValid():
            self._activate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        place, key = self.currentIndex().row(), event.key()
        is_open = self.shown.is_open(self.shown.line(place)) if self.shown and place >= 0 else None
        unfolding = self.current_field().kind == "name" and not event.modifiers()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate()
        elif unfolding and (key, is_open) in ((Qt.Key.Key_Right, False), (Qt.Key.Key_Left, True)):
            self._toggle(place)
        elif key == Qt.Key.Key_Escape and self.shown and self.selectionModel().hasSelection():
            self.selectionModel().clear()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask for the text of every row; the search box does this job."""

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self._hint(self.indexAt(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def _show(self, outline: Outline, folding: Folding) -> None:
        old, place, field = self.shown, self.currentIndex().row(), self.current_field()
        current = [old.key(place)] if old and place >= 0 else []
        scroll = (self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        model, selection = SectionModel(outline, folding, self._with_mean, self), QItemSelection()
        places = model.places(self._selected)
        for adjacent in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1) if len(places) else []:
            last = model.createIndex(int(adjacent[-1]), len(model.fields) - 1)
            selection.select(model.createIndex(int(adjacent[0]), 0), last)
        self._restoring = True
        self.show_model(model)
        self.selectionModel().select(selection, Flag.ClearAndSelect)
        self._restoring = False
        if old and old.section.id == model.section.id:
            self._make_current(current, field)
            self.horizontalScrollBar().setValue(scroll[0])
            self.verticalScrollBar().setValue(scroll[1])
        else:
            self.scrollToTop()

    def _make_current(self, keys: list[tuple[str, str]], field: Field) -> None:
        assert self.shown
        column = self.shown.fields.index(field) if field in self.shown.fields else 0
        self._restoring = True
        for place in self.shown.places(keys).tolist():
            self.selectionModel().setCurrentIndex(self.shown.index(place, column), Flag.NoUpdate)
        self._restoring = False

    def _selected_places(self) -> Codes:
        """From the ranges: asking Qt for the selected rows would visit every cell."""
        selection, chosen = self.selectionModel().selection(), np.zeros(self.model().rowCount(), bool)
        for each in map(selection.at, range(selection.count())):
            chosen[each.top() : each.bottom() + 1] = True
        return np.flatnonzero(chosen)

    def _hint(self, index: Index) -> str:
        if not (model := self.shown) or not index.isValid():
            return ""
        line, field = model.line(index.row()), model.fields[index.column()]
        if not isinstance(line, int):
            return model.content(line, Field("name")).text
        row = model.section.rows[line]
        notes = [joined([row.unit, DIRECTIONS[row.better]], ", "), row.note]
        text = model.text(line, field.column) if field.column >= 0 else None
        if text and (cell := text.cell):
            reported = f"its file says: {text.reported_verdict} {text.reported_p}"
            notes = [reported if field.kind == "reported-change" else cell.reason, cell.message]
        return joined([row.name, *notes], "\n")

    def _activate(self) -> None:
        if self.current_field().kind != "name" or not self._toggle(self.currentIndex().row()):
            self.opened.emit()

    def _toggle_at(self, event: QMouseEvent) -> bool:
        place = self.rowAt(round(event.position().y()))
        if not self.shown or place < 0:
            return False
        on_chevron = event.position().x() < MARGIN + INDENT * self.shown.depth(self.shown.line(place))
        return on_chevron and self._toggle(place)

    def _toggle(self, place: int) -> bool:
        if not self.shown or place < 0 or self.shown.is_open(self.shown.line(place)) is None:
            return False
        self._show(self.shown.outline, self.shown.toggled(place))
        self.picked.emit()
        return True
