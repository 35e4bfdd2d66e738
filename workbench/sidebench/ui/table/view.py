"""Selecting and folding in the table. Both outlive a change of the comparison."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QToolTip

from sidebench.analysis.comparison import Section
from sidebench.ui.table.fields import Field
from sidebench.ui.table.geometry import INDENT, PAD
from sidebench.ui.table.grid import Grid
from sidebench.ui.table.lines import Heading, Line
from sidebench.ui.table.model import Index, SectionModel
from sidebench.ui.widgets import tooltip

Flag = QItemSelectionModel.SelectionFlag


class ComparisonTable(Grid):
    picked = Signal()  # the user changed the selection or the current cell
    direction_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._toggled: set[str] = set()
        # A row that a filter or a half-written file hides is selected again when it returns.
        self._selected: set[str] = set()
        self._restoring = False
        self.setAccessibleName("Comparison")
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setTabKeyNavigation(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def show_section(self, section: Section | None) -> None:
        old = self.shown.model if self.shown else None
        if section is None:
            self.show_model(None)
            return
        line, field = self.current_line(), self.current_field()
        scroll = (self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        self._restoring = True
        self.show_model(SectionModel(section, self._toggled, self))
        self._restore_selection()
        if old and old.section.id == section.id:
            self._make_current(old.outline.key(line) if line is not None else "", field)
            self.horizontalScrollBar().setValue(scroll[0])
            self.verticalScrollBar().setValue(scroll[1])
        else:
            self.scrollToTop()
        self._restoring = False

    def current_line(self) -> Line | None:
        index = self.currentIndex()
        return self.shown.model.lines[index.row()] if self.shown and index.isValid() else None

    def picked_row(self) -> int | None:
        """The row under the cursor, if the user selected it."""
        line = self.current_line()
        return (
            line if isinstance(line, int) and self.selectionModel().isSelected(self.currentIndex()) else None
        )

    def current_field(self) -> Field:
        return self.shown.model.fields[max(self.currentIndex().column(), 0)] if self.shown else Field("name")

    def selected_rows(self) -> list[int]:
        """Indices into the section's rows. A heading stands for its family."""
        rows: set[int] = set()
        for line in self._selected_items():
            rows.update(line.rows if isinstance(line, Heading) else [line] if isinstance(line, int) else [])
        return sorted(rows)

    def select_rows(self, ids: Sequence[str], column: int | None = None) -> None:
        """Selects rows, unfolds what hides them and scrolls to the first."""
        if not self.shown:
            return
        outline, section = self.shown.model.outline, self.shown.model.section
        rows = [section.rows[outline.index[each]] for each in ids if each in outline.index]
        closed = {
            outline.key(line) for row in rows for line in outline.ancestors(row) if not outline.is_open(line)
        }
        self._toggled ^= closed
        self._selected = set(ids)
        self.show_section(section)
        if rows:
            self._restoring = True
            self._make_current(rows[0].id, self.current_field() if column is None else Field("value", column))
            self._restoring = False
            self.scrollTo(self.currentIndex())
        self.picked.emit()

    def unfold_all(self, unfolded: bool) -> None:
        if self.shown:
            outline = self.shown.model.outline
            headings = {outline.key(line) for line in outline.lines if isinstance(line, Heading)}
            self._toggled = set(outline.children) if unfolded else headings
            self.show_section(outline.section)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        self.viewport().update()
        if self.shown and not self._restoring:
            outline = self.shown.model.outline
            self._selected = set(map(outline.key, self._selected_items()))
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
        line, key = self.current_line(), event.key()
        is_open = self.shown.model.outline.is_open(line) if self.shown and line is not None else None
        unfolding = self.current_field().kind == "name" and not event.modifiers()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._activate()
        elif unfolding and (key, is_open) in ((Qt.Key.Key_Right, False), (Qt.Key.Key_Left, True)):
            self._toggle(line)
        elif key == Qt.Key.Key_Escape and self.shown and self.selectionModel().hasSelection():
            self.selectionModel().clear()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask for the text of every row; the filter does this job."""

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self._hint(self.indexAt(event.pos()))), self)
            return True
        return super().viewportEvent(event)

    def _hint(self, index: Index) -> str:
        if not self.shown or not index.isValid():
            return ""
        model = self.shown.model
        line, field = model.lines[index.row()], model.fields[index.column()]
        if not isinstance(line, int):
            return model.content(index.row(), 0).text
        row = model.section.rows[line]
        if field.kind == "unit":
            stated = f"{row.better} is better" if row.better else "Double-click to say which way is better."
            return f"{model.content(index.row(), 1).text}\n{stated}"
        cell = model.contents.cell(line, field.column) if field.column >= 0 else None
        notes = [cell.reason, cell.message] if cell else [row.note]
        return "\n".join(filter(None, [row.name, *notes]))

    def _selected_items(self) -> list[Line]:
        return [self.shown.model.lines[line] for line in self.selected_lines()] if self.shown else []

    def _activate(self) -> None:
        if self.current_field().kind == "unit":
            self.direction_asked.emit()
        else:
            self._toggle(self.current_line())

    def _toggle_at(self, event: QMouseEvent) -> bool:
        index = self.indexAt(event.position().toPoint())
        if not self.shown or not index.isValid():
            return False
        line = self.shown.model.lines[index.row()]
        on_chevron = event.position().x() < PAD + INDENT * (self.shown.model.outline.depth(line) + 1)
        return on_chevron and self._toggle(line)

    def _toggle(self, line: Line | None) -> bool:
        if not self.shown or line is None or self.shown.model.outline.is_open(line) is None:
            return False
        self._toggled ^= {self.shown.model.outline.key(line)}
        self.show_section(self.shown.model.section)
        self.picked.emit()
        return True

    def _restore_selection(self) -> None:
        assert self.shown
        model, selection = self.shown.model, QItemSelection()
        for _, adjacent in groupby(enumerate(model.outline.places(self._selected)), lambda at: at[1] - at[0]):
            lines = [line for _, line in adjacent]
            selection.select(
                model.createIndex(lines[0], 0), model.createIndex(lines[-1], len(model.fields) - 1)
            )
        self.selectionModel().select(selection, Flag.ClearAndSelect)

    def _make_current(self, key: str, field: Field) -> None:
        assert self.shown
        model = self.shown.model
        for line in model.outline.places([key] if key else []):
            column = model.fields.index(field) if field in model.fields else 0
            self.selectionModel().setCurrentIndex(model.index(line, column), Flag.NoUpdate)
