"""What leads the Compare tab: the answer, and the notes that unfold under it."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QTextBrowser, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted, printable
from sidebench.ui.theme import colours
from sidebench.ui.widgets import PlainLabel, button, markup, tooltip

MARGIN = 20
UNFOLDED_LINES = 9  # more scroll


class Answer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline = PlainLabel(role="heading", wrap=True)
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(MARGIN, 12, MARGIN, 0)
        layout.addWidget(self.headline)

    def show_section(self, section: Section | None) -> None:
        self.headline.setText(printable(section.summary[0]) if section and section.summary else "")
        self.setVisible(bool(self.headline.text()))


class OneLine(PlainLabel):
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


class Notes(QWidget):
    """One line of a section's caveats. It unfolds `text`, which has them all and the full summary."""

    def __init__(self) -> None:
        super().__init__()
        self._caveats: Sequence[str] = []
        self._summary: Sequence[str] = []
        self._unfolded = False
        self.link = button("", self._toggle, "notes")
        self.line = OneLine("warning")
        self.line.clicked.connect(self._toggle)
        self.text = Prose()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.link)
        layout.addWidget(self.line, 1)

    def show_section(self, section: Section | None) -> None:
        self._caveats, self._summary = (section.caveats, section.summary) if section else ([], [])
        self._update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._update()

    def _toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._update()

    def _update(self) -> None:
        words = counted(len(self._caveats), "note") if self._caveats else "In full"
        self.link.setText(f"{words} {'▾' if self._unfolded else '▸'}")
        self.link.setProperty("role", "notes" if self._caveats else "link")
        self.link.style().polish(self.link)
        self.link.setVisible(bool(self._caveats or self._summary))
        self.line.setText("" if self._unfolded else printable("  ".join(self._caveats[:8])))
        self.line.setToolTip(tooltip("\n".join(self._caveats[:8])))
        inked = (
            [(self._caveats, colours().warning), (self._summary, colours().text)] if self._unfolded else []
        )
        paragraph = '<p style="margin: 0 0 3px 0; color: {}">{}</p>'.format
        self.text.show_html(
            "".join(paragraph(ink, markup(printable(each))) for texts, ink in inked for each in texts)
        )


class Prose(QTextBrowser):
    """Text as tall as it needs to be, up to a limit."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(0)
        self.setViewportMargins(MARGIN, 0, MARGIN, 4)
        self.setAccessibleName("Notes")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_html(self, html: str) -> None:
        self.setHtml(html)
        self.setVisible(bool(html))

    def _fit(self) -> None:
        limit = UNFOLDED_LINES * (self.fontMetrics().lineSpacing() + 3)
        self.setFixedHeight(min(round(self.document().size().height()), limit) + 8)
