"""The widgets, menus and layouts that the tabs share. In them, users' text stays text."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QFont,
    QFontDatabase,
    QFontMetrics,
    QGuiApplication,
    QIcon,
    QKeySequence,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sidebench.results.text import printable
from sidebench.ui.settings import remember_folder
from sidebench.ui.theme import image_path

Level = Literal["info", "warning", "error"]
Choice = tuple[str, Callable[[], object]]
LONGEST_TOOLTIP_LINE = 100
Shortcut = str | QKeySequence.StandardKey
AnyBox = TypeVar("AnyBox", bound=QBoxLayout)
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


def elided(metrics: QFontMetrics, text: str, width: float) -> str:
    """Names differ at either end, so the middle gives way."""
    return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(width))


def styled(widget: AnyWidget, role: str) -> AnyWidget:
    """Gives the widget one of the roles of the style sheet."""
    widget.setProperty("role", role)
    return widget


def button(text: str, run: Callable[[], object], role: str = "") -> QPushButton:
    """Roles: primary, offer, notes, link."""
    result = styled(QPushButton(caption(text)), role)
    result.clicked.connect(lambda: run())
    if role in ("offer", "notes", "link"):
        result.setCursor(Qt.CursorShape.PointingHandCursor)
        result.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the keyboard where it was
    return result


def menu_link(text: str, menu: QMenu) -> QPushButton:
    link: QPushButton = button(text, lambda: menu.popup(link.mapToGlobal(link.rect().bottomLeft())), "link")
    return link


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


def add_choice(menu: QMenu, text: str, chosen: bool, choose: Callable[[], object]) -> None:
    entry = action(menu, text, choose)
    entry.setCheckable(True)
    entry.setChecked(chosen)
    menu.addAction(entry)


def popup_menu(parent: QWidget) -> QMenu:
    """One that is made for a single showing."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def ask_where_to_save(parent: QWidget, title: str, kinds: dict[str, str], suggestion: Path) -> Path | None:
    """`kinds` has the suffix of each kind of file. That of the chosen kind is added to a bare name."""
    filters = {f"{kind} (*{suffix})": suffix for kind, suffix in kinds.items()}
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(suggestion.name)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    # After the question about overwriting, some window managers give the keyboard to no window.
    parent.activateWindow()
    if path:
        remember_folder(path.parent)
    return path


def arrange(
    layout: AnyBox,
    *parts: QWidget | QLayout,
    stretch: QWidget | QLayout | None = None,
    margins: tuple[int, int, int, int] = (0, 0, 0, 0),
    spacing: int = -1,
) -> AnyBox:
    """Fills a row or a column, of which `stretch` takes the spare room. The default spacing is Qt's."""
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part, int(part is stretch))
        else:
            layout.addWidget(part, int(part is stretch))
    return layout


def labelled(text: str, control: QWidget) -> QWidget:
    """`text` is our own words; & marks the shortcut."""
    label, pair = styled(QLabel(text), "muted"), QWidget()
    label.setBuddy(control)
    control.setAccessibleName(text.replace("&", ""))
    arrange(QHBoxLayout(pair), label, control, spacing=5)
    return pair


def captioned(fields: dict[str, QWidget]) -> QGridLayout:
    """Fields of equal width in a row, each under its caption."""
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(2)
    for column, (text, field) in enumerate(fields.items()):
        field.setAccessibleName(text)
        grid.addWidget(PlainLabel(text, "muted"), 0, column)
        grid.addWidget(field, 1, column)
        grid.setColumnStretch(column, 1)
    return grid


def bold(font: QFont) -> QFont:
    result = QFont(font)
    result.setWeight(QFont.Weight.DemiBold)
    return result


def clear_layout(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def draw_swatch(painter: QPainter, centre: QPointF, colour: str, side: float = 9) -> None:
    """The square that stands for a run."""
    square = QPainterPath()
    square.addRoundedRect(QRectF(-side / 2, -side / 2, side, side).translated(centre), side / 4, side / 4)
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


class ElidedLabel(PlainLabel):
    """Takes whatever width is left, and shortens its text to fit."""

    clicked = Signal()

    def __init__(self, role: str) -> None:
        super().__init__(role=role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text()[:1000], Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)

    def mouseReleaseEvent(self, event: QEvent) -> None:
        self.clicked.emit()


class Chooser(QComboBox):
    """A combo box of (text, value) whose width does not depend on users' names."""

    def __init__(self, characters: int, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self.setMinimumContentsLength(characters)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._choices: list[tuple[str, str]] = []
        self.setMaxVisibleItems(20)
        self.activated.connect(lambda index: chosen(self.itemData(index)))

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = elided(self.fontMetrics(), self.currentText(), self.width() - 30)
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
        parts = self._level, self._message, self._choices, self.close_button
        arrange(QHBoxLayout(self), *parts, stretch=self._message, margins=(12, 4, 6, 4))
        self.hide()

    def text(self) -> str:
        return self._message.text()

    def show_message(self, text: str, level: Level = "info", choices: Sequence[Choice] = ()) -> None:
        self._level.setText(level.capitalize())
        self._level.setVisible(level != "info")
        self._message.setText(text)
        clear_layout(self._choices)
        for label, run in choices:
            self._choices.addWidget(button(label, run, "link"))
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
