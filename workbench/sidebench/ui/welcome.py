"""The first screen."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from sidebench.desktop.associations import is_installed, set_installed
from sidebench.results.errors import SidebenchError
from sidebench.results.text import printable
from sidebench.ui.notices import Notices
from sidebench.ui.settings import recent_files
from sidebench.ui.widgets import Choice, PlainLabel, button, clear_layout, elided, styled, tooltip

WIDTH = 620
RECENT_SHOWN = 6
FORMATS = (
    "Phoronix Test Suite · llama-bench · vLLM · MLPerf · NVBench · PyTorch\n"
    "Criterion.rs · Google Benchmark · Go · JMH · BenchmarkDotNet · Catch2\n"
    "hyperfine · pytest-benchmark · asv · Vitest · CSV · Excel · and more"
)


class DoubleClickOffer(QAction):
    """The offer to open result files with a double-click, in the menu and on the first screen."""

    TEXT = "Open result files with a double-click"

    def __init__(self, window: QWidget, notices: Notices) -> None:
        super().__init__(self.TEXT, window, checkable=True)
        self._notices = notices
        self.link = button(self.TEXT, self.trigger, "link")
        self.triggered.connect(self._set)

    def refresh(self) -> None:
        """Asks the desktop, which another program may have changed."""
        self.setChecked(is_installed())
        self.link.setHidden(self.isChecked())

    def _set(self, wanted: bool) -> None:
        try:
            sentence = set_installed(wanted)
        except SidebenchError as error:
            self._notices.report("associations", errors=[str(error)])
        else:
            self._notices.report("associations")
            self._notices.tell(sentence)
        self.refresh()


class Welcome(QWidget):
    def __init__(
        self,
        choices: Sequence[Choice],
        open_paths: Callable[[list[Path]], object],
        double_click: DoubleClickOffer,
    ) -> None:
        super().__init__()
        self._open_paths = open_paths
        self._double_click = double_click
        styled(self, "page").setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        buttons = QHBoxLayout()
        for place, (text, action) in enumerate(choices):
            choice = button(text, action, "" if place else "primary")
            choice.setMinimumHeight(34)
            choice.setAutoDefault(True)  # Enter presses it
            buttons.addWidget(choice)
            if not place:
                self.setFocusProxy(choice)
        self._recent = QGridLayout()
        self._recent.setVerticalSpacing(2)
        self._recent.setColumnStretch(1, 1)
        column = QWidget()
        column.setMaximumWidth(WIDTH)
        layout = QVBoxLayout(column)
        layout.addLayout(_masthead())
        layout.addSpacing(16)
        layout.addLayout(buttons)
        layout.addSpacing(6)
        layout.addWidget(_drop_zone())
        layout.addWidget(double_click.link, 0, Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(12)
        layout.addLayout(self._recent)
        centre = QGridLayout(self)
        centre.addWidget(column, 1, 1)
        for place, (across, down) in enumerate(((1, 2), (100, 0), (1, 3))):
            centre.setColumnStretch(place, across)
            centre.setRowStretch(place, down)

    def showEvent(self, event: QShowEvent) -> None:
        self._double_click.refresh()
        clear_layout(self._recent)
        paths = [Path(path) for path in recent_files()[:RECENT_SHOWN]]
        if paths:
            self._recent.addWidget(PlainLabel("Recent", "heading"), 0, 0)
        for row, path in enumerate(paths, 1):
            link = button(self._elided(path.name), partial(self._open_paths, [path]), "link")
            link.setToolTip(tooltip(str(path)))
            link.setAutoDefault(True)
            self._recent.addWidget(link, row, 0, Qt.AlignmentFlag.AlignLeft)
            self._recent.addWidget(PlainLabel(self._elided(str(path.parent)), "muted"), row, 1)

    def _elided(self, text: str) -> str:
        return elided(self.fontMetrics(), printable(text), WIDTH // 2 - 20)


def _masthead() -> QGridLayout:
    icon = PlainLabel()
    icon.setPixmap(QGuiApplication.windowIcon().pixmap(56))
    layout = QGridLayout()
    layout.setHorizontalSpacing(14)
    layout.setVerticalSpacing(0)
    layout.setColumnStretch(1, 1)
    layout.addWidget(icon, 0, 0, 2, 1)
    layout.addWidget(PlainLabel("sidebench", "title"), 0, 1)
    layout.addWidget(PlainLabel("Which is faster, by how much, and whether to believe it.", "muted"), 1, 1)
    return layout


def _drop_zone() -> QFrame:
    paste = QKeySequence(QKeySequence.StandardKey.Paste).toString(QKeySequence.SequenceFormat.NativeText)
    zone = styled(QFrame(), "dropzone")
    layout = QVBoxLayout(zone)
    layout.setContentsMargins(16, 30, 16, 30)
    for label in (
        PlainLabel(f"Drop result files or folders here, or paste a log with {paste}", "heading", wrap=True),
        PlainLabel(FORMATS, "muted", wrap=True),
    ):
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout.addWidget(label)
    return zone
