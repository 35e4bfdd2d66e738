"""Small widgets in which users' text stays text."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Literal, TypeVar

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontDatabase, QGuiApplication, QIcon, QPainter, QPainterPath, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sidebench.results.text import printable
from sidebench.ui.theme import image_path

Level = Literal["info", "warning", "error"]
Choice = tuple[str, Callable[[], object]]
LONGEST_TOOLTIP_LINE = 100
AnyWidget = TypeVar("AnyWidget", bound=QWidget)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def markup(text: str) -> str:
    """Rich text that reads exactly as `text` does."""
    return escape(printable_lines(text)).replace("\n", "<br>")


def tooltip(text: str) -> str:
    # Left to wrap it, Qt squeezes even a few words into a narrow box.
    wrapping = "pre" if max(map(len, text.split("\n"))) <= LONGEST_TOOLTIP_LINE else "normal"
    return f'<qt><p style="white-space: {wrapping}">{markup(text)}</p></qt>' if text else ""


def caption(text: str) -> str:
    """Text for a button, tab or menu, where & would mark a shortcut."""
    return printable(text).replace("&", "&&")


def styled(widget: AnyWidget, role: str) -> AnyWidget:
    """Gives the widget one of the roles of the style sheet."""
    widget.setProperty("role", role)
    return widget


def button(text: str, action: Callable[[], object], role: str = "") -> QPushButton:
    """Roles: primary, offer, notes, link."""
    result = styled(QPushButton(caption(text)), role)
    result.clicked.connect(lambda: action())
    if role in ("offer", "notes", "link"):
        result.setCursor(Qt.CursorShape.PointingHandCursor)
        result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard where it was
    return result


def menu_link(text: str, menu: QMenu) -> QPushButton:
    link: QPushButton = button(text, lambda: menu.popup(link.mapToGlobal(link.rect().bottomLeft())), "link")
    return link


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def draw_swatch(painter: QPainter, centre: QPointF, colour: str, side: float = 9) -> None:
    """The square that stands for a run."""
    square = QPainterPath()
    square.addRoundedRect(
        QRectF(centre.x() - side / 2, centre.y() - side / 2, side, side), side / 4, side / 4
    )
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(square, QColor(colour))
    painter.restore()


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_swatch(painter, QPointF(24, 24), colour, 30)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # or Qt tints it
    return icon


class PlainLabel(QLabel):
    """A label that never takes its text for HTML. Roles: muted, heading, title, warning, error."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        styled(self, role)

    def setText(self, text: str) -> None:
        super().setText(printable_lines(text))


class Banner(QFrame):
    """A message that waits, without blocking, until it is acted on or closed. Hidden until it has one."""

    def __init__(self) -> None:
        super().__init__()
        self._level = PlainLabel(role="heading")
        self._message = PlainLabel(wrap=True)
        self._message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._message.setMinimumWidth(80)
        self._choices = QHBoxLayout()
        self.close_button = QToolButton()
        self.close_button.setIcon(QIcon(image_path("close")))
        self.close_button.setAccessibleName("Dismiss")
        self.close_button.clicked.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 4, 6, 4)
        layout.addWidget(self._level)
        layout.addWidget(self._message, 1)
        layout.addLayout(self._choices)
        layout.addWidget(self.close_button)
        self.hide()

    def text(self) -> str:
        return self._message.text()

    def show_message(self, text: str, level: Level = "info", choices: Sequence[Choice] = ()) -> None:
        self._level.setText(level.capitalize())
        self._level.setVisible(level != "info")
        self._message.setText(text)
        clear_layout(self._choices)
        for label, action in choices:
            self._choices.addWidget(button(label, action, "link"))
        self.setProperty("level", level)
        self.style().polish(self)
        self.show()


class DetailsDialog(QDialog):
    """A few words, and details to copy. It never blocks the window."""

    def __init__(self, parent: QWidget, title: str, words: str, details: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.details = QPlainTextEdit(printable_lines(details), readOnly=True, tabChangesFocus=True)
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("&Copy details", QDialogButtonBox.ButtonRole.ActionRole)
        self.copy_button.clicked.connect(lambda: QGuiApplication.clipboard().setText(details))
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(PlainLabel(title, role="heading"))
        if words:
            layout.addWidget(PlainLabel(words, wrap=True))
        layout.addWidget(self.details)
        layout.addWidget(buttons)
        self.resize(680, 400)
