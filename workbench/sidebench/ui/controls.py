"""Controls that the tabs share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLayoutItem,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from sidebench.results.text import printable
from sidebench.ui.widgets import styled

Shortcut = str | QKeySequence.StandardKey


class Chooser(QComboBox):
    """A combo box of (text, value) whose width does not depend on users' names."""

    def __init__(self, characters: int, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self._characters = characters
        self._choices: list[tuple[str, str]] = []
        self.setMaxVisibleItems(20)
        self.activated.connect(lambda index: chosen(self.itemData(index)))

    def sizeHint(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance("n") * self._characters + 32, super().sizeHint().height()
        )

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, self.width() - 30
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def show_choices(self, choices: Sequence[tuple[str, str]], current: str) -> None:
        if list(choices) != self._choices:
            self._choices = list(choices)
            self.clear()
            for text, value in choices:
                self.addItem(printable(text), value)
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 600))
        self.setCurrentIndex(max(self.findData(current), 0))
        self.setEnabled(len(choices) > 1)


def labelled(text: str, control: QWidget, hint: str = "") -> QWidget:
    """`text` and `hint` are our own words; & marks the shortcut."""
    label = styled(QLabel(text), "muted")
    label.setBuddy(control)
    control.setAccessibleName(text.replace("&", ""))
    pair = QWidget()
    pair.setToolTip(hint)
    layout = QHBoxLayout(pair)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(5)
    layout.addWidget(label)
    layout.addWidget(control)
    return pair


def action(parent: QWidget, text: str, run: Callable[[], object], *shortcuts: Shortcut) -> QAction:
    result = QAction(text, parent)
    result.triggered.connect(lambda: run())
    keys = [
        [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
        for each in shortcuts
    ]
    # A key that an action has twice is ambiguous to Qt, and does nothing.
    result.setShortcuts(list({key.toString(): key for some in keys for key in some}.values()))
    return result


class FlowLayout(QLayout):
    """A row of widgets that wraps, so that no bar of controls sets the window's least width."""

    def __init__(self, parent: QWidget | None = None, gap: int = 12) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self._gap = gap

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        bottom = max((rect.bottom() + 1 for _, rect in self._places(QRect(0, 0, width, 0))), default=0)
        return bottom + self.contentsMargins().bottom() if bottom else 0

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(10_000))

    def minimumSize(self) -> QSize:
        return self.sizeHint()

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect):
            item.setGeometry(place)

    def _places(self, outer: QRect) -> list[tuple[QLayoutItem, QRect]]:
        area = outer.marginsRemoved(self.contentsMargins())
        items = [item for item in self._items if not item.isEmpty()]
        height = max((item.sizeHint().height() for item in items), default=0)
        at, places = area.topLeft(), []
        for item in items:
            width = min(item.sizeHint().width(), area.width())
            if at.x() + width > area.right() + 1:
                at = QPoint(area.left(), at.y() + height + 4)
            places.append((item, QRect(at, QSize(width, height))))
            at = at + QPoint(width + self._gap, 0)
        return places
