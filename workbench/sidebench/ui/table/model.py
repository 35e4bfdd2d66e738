"""Adapts a section to Qt. Order and filtering are the comparison's, never a proxy model's."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from sidebench.analysis.comparison import Section
from sidebench.ui.table.content import Content, Contents
from sidebench.ui.table.fields import CAPTIONS, REPORTED, Field, fields_of
from sidebench.ui.table.lines import Line, Outline

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
DISPLAY = Qt.ItemDataRole.DisplayRole


class SectionModel(QAbstractTableModel):
    """One state of the table; a change makes a new model."""

    def __init__(self, section: Section, toggled: set[str], parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.section = section
        self.outline = Outline(section, frozenset(toggled))
        self.lines: list[Line] = self.outline.lines
        self.fields: list[Field] = fields_of(section)
        self.contents = Contents(self.outline)
        self._known: dict[tuple[int, int], Content] = {}

    def content(self, line: int, field: int) -> Content:
        if (line, field) not in self._known:
            self._known[line, field] = self.contents.at(self.lines[line], self.fields[field])
        return self._known[line, field]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role != DISPLAY or not index.isValid():
            return None
        return self.content(index.row(), index.column()).text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role != DISPLAY or orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.fields):
            return None
        kind, column = self.fields[section]
        if column < 0:
            return CAPTIONS[kind]
        reported = ", as reported by the file" if kind in REPORTED else ""
        return f"{self.section.columns[column].name}: {CAPTIONS[kind]}{reported}"
