"""What leads the Compare tab: the title, the answer, the ranking, and the notes that unfold under them."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QSizePolicy,
    QSpacerItem,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.comparison import Section
from sidebench.present.lead import Place, places_of
from sidebench.results.text import counted, printable, truncated
from sidebench.ui.theme import colours
from sidebench.ui.widgets import (
    ElidedLabel,
    PlainLabel,
    arrange,
    bold,
    button,
    elided,
    markup,
    styled,
    tooltip,
)

MARGIN = 20
GAP = 8
LONGEST_BAR = 760
LONGEST_TITLE, LONGEST_TEXT = 200, 500  # in characters
UNFOLDED_LINES = 9  # more scroll


class Title(QLineEdit):
    """Looks like a label until it is clicked. An empty title brings back the default."""

    retitled = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._shown = ""
        styled(self, "title").setAccessibleName("Title")
        self.setToolTip("Click to change the title")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.textChanged.connect(self.updateGeometry)
        self.editingFinished.connect(self._finish)

    def show_title(self, title: str) -> None:
        self._shown = printable(title)
        if not self.isModified():
            self.setText(self._shown)
            self.setCursorPosition(0)

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.text()[:LONGEST_TITLE]) + 2 * MARGIN
        return QSize(width, super().sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._shown)
            self.returnPressed.emit()
        else:
            super().keyPressEvent(event)

    def _finish(self) -> None:
        self.setModified(False)
        if self.text() != self._shown:
            self.retitled.emit(self.text().strip())
        self.show_title(self._shown)


class Answer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline = PlainLabel(role="answer", wrap=True)
        self.basis = PlainLabel(role="muted", wrap=True)
        self.ranking = RankingBars()
        layout, self._floor = QVBoxLayout(), QSpacerItem(0, 0)
        self._frame = arrange(QHBoxLayout(self), layout, stretch=layout, margins=(MARGIN, 0, MARGIN, 0))
        self._frame.addSpacerItem(self._floor)
        layout.setSpacing(4)
        for label in (self.headline, self.basis):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setMinimumWidth(1)  # a long word must not widen the window
            layout.addWidget(label)
        layout.addSpacing(2)
        layout.addWidget(self.ranking)
        layout.addStretch()

    def hold_height(self, held: bool) -> None:
        """While held, it may grow but does not shrink."""
        self._floor.changeSize(0, self.height() if held else 0)
        self._frame.invalidate()

    def show_section(self, section: Section | None) -> None:
        basis = section.basis.replace("`sidebench race`", "File › Race commands") if section else ""
        texts = (section.answer if section else "", basis)
        for label, text in zip((self.headline, self.basis), texts, strict=True):
            label.setText(printable(truncated(text, LONGEST_TEXT)))
            label.setVisible(bool(text))
        self.ranking.show_places(places_of(section) if section else [])


class RankingBars(QAbstractScrollArea):
    """A bar for each entry, from zero. Many entries scroll."""

    def __init__(self) -> None:
        super().__init__()
        self.places: list[Place] = []
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Ranking")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_places(self, places: list[Place]) -> None:
        self.places = places
        self.setAccessibleDescription("; ".join(f"{place.name} {place.score}" for place in places[:20]))
        self.setVisible(bool(places))
        self.fit()

    def fit(self) -> None:
        """Takes under a quarter of the window. Half a bar at the end shows that there are more."""
        step, count = self._step(), len(self.places)
        most = max(3, self.window().height() * 2 // 9 // step)
        self.setFixedHeight(count * step if count <= most else most * step - step // 2)
        bar = self.verticalScrollBar()
        bar.setRange(0, count * step - self.height())
        bar.setSingleStep(step)
        bar.setPageStep(self.height())
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        step, offset, look = self._step(), self.verticalScrollBar().value(), colours()
        plain, strong = self.fontMetrics(), QFontMetrics(bold(self.font()))
        measured = self.places[:50]
        widths = (
            strong.horizontalAdvance(each.name) + plain.horizontalAdvance(each.detail) for each in measured
        )
        left = min(max(widths, default=0) + 2 * GAP + MARGIN, self.viewport().width() * 2 // 5)
        track = min(self.viewport().width() - left - strong.horizontalAdvance("9,999×") - GAP, LONGEST_BAR)
        first = offset // step
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def write(text: str, rect: QRectF, ink: str, font: QFont) -> float:
                painter.setFont(font)
                painter.setPen(QColor(ink))
                shown = elided(painter.fontMetrics(), text, rect.width())
                painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, shown)
                return painter.fontMetrics().horizontalAdvance(shown)

            for number, place in enumerate(self.places[first : first + self.height() // step + 2], first):
                label = QRectF(0, number * step - offset, left - GAP, step)
                used = write(place.name, label, look.text, bold(self.font()))
                write(place.detail, label.adjusted(used + GAP, 0, 0, 0), look.muted, self.font())
                bar = QRectF(left, label.top() + step / 7, max(2, place.share * track), step * 5 / 7)
                path = QPainterPath()
                path.addRoundedRect(bar, 3, 3)
                painter.fillPath(path, QColor(place.colour))
                after = QRectF(bar.right() + GAP, label.top(), 200, step)
                write(place.score, after, look.text, bold(self.font()))

    def _step(self) -> int:
        return self.fontMetrics().height() + (12 if len(self.places) <= 4 else 4)


class Notes(QWidget):
    """One line of a section's caveats. It unfolds `text`, which has them all and the full summary."""

    def __init__(self) -> None:
        super().__init__()
        self._caveats: Sequence[str] = []
        self._summary: Sequence[str] = []
        self._unfolded = False
        self.link = button("", self._toggle, "notes")
        self.line = ElidedLabel("warning")
        self.line.clicked.connect(self._toggle)
        self.text = NotesText()
        arrange(QHBoxLayout(self), self.link, self.line, stretch=self.line, spacing=2)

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
        words = counted(len(self._caveats), "note") if self._caveats else "Summary"
        self.link.setText(f"{words} {'▾' if self._unfolded else '▸'}")
        self.link.setProperty("role", "notes" if self._caveats else "link")
        self.link.style().polish(self.link)
        self.link.setVisible(bool(self._caveats or self._summary))
        self.line.setText("" if self._unfolded else printable("".join(self._caveats[:1])))
        self.line.setToolTip(tooltip("\n".join(self._caveats[:8])))
        inked = [(each, colours().warning) for each in self._caveats]
        inked += [(each, colours().text) for each in self._summary]
        paragraphs = (
            f'<p style="margin: 0 0 3px 0; color: {ink}">{markup(printable(text))}</p>' for text, ink in inked
        )
        self.text.show_html("".join(paragraphs) if self._unfolded else "")


class NotesText(QTextBrowser):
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
