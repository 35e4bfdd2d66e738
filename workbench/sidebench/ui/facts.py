"""Shows titled lists of facts, side by side where there is room."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QUrl
from PySide6.QtGui import QColor, QImage, QPainter, QResizeEvent, QTextDocument, QTextOption
from PySide6.QtWidgets import QTextBrowser

from sidebench.results.text import printable
from sidebench.ui.theme import colours
from sidebench.ui.widgets import markup

if TYPE_CHECKING:
    from sidebench.present.details import Topic

LONGEST_FACT = 3000
TOPIC_WIDTH = 200
WIDEST_LABEL = "Processor"  # a wider word would be broken in the narrow column
LONGEST_BESIDE = 40  # a longer fact gets the topic's whole width
PLOT_WIDTH, PLOT_HEIGHT, PLOT_BINS = 160, 26, 32


class FactsView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._topics: Sequence[Topic] = []
        self.setAccessibleName("Details")
        self.document().setDocumentMargin(11)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)

    def show_topics(self, topics: "Sequence[Topic]") -> None:
        if topics != self._topics:  # the same text keeps its scroll position
            self._topics = topics
            self._compose()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.toPlainText():
            self._compose()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() // TOPIC_WIDTH != event.oldSize().width() // TOPIC_WIDTH:
            self._compose()

    def _compose(self) -> None:
        across = max(1, min(len(self._topics), self.viewport().width() // TOPIC_WIDTH))
        cells = [
            f'<td width="{100 // across}%" style="padding: 0 8px 6px 0">{self._topic(each)}</td>'
            for each in self._topics
        ]
        rows = ("".join(cells[start : start + across]) for start in range(0, len(cells), across))
        self.setHtml(_table([f"<tr>{row}</tr>" for row in rows]))

    def _topic(self, topic: "Topic") -> str:
        rows = [_line(f"<b>{markup(printable(topic.title[:LONGEST_FACT]))}</b>")]
        if topic.plotted:
            plot = _histogram(topic.plotted, self.devicePixelRatioF())
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl("samples"), plot)
            rows.append(_line(f'<img src="samples" width="{PLOT_WIDTH}" height="{PLOT_HEIGHT}">'))
        return _table(rows + [self._fact(name, text[:LONGEST_FACT]) for name, text in topic.facts if text])

    def _fact(self, name: str, text: str) -> str:
        width = self.fontMetrics().horizontalAdvance
        label = f'<span style="color: {colours().muted}">{markup(name)}</span>'
        if max(map(width, name.split()), default=0) > width(WIDEST_LABEL) or len(text) > LONGEST_BESIDE:
            return _line(f"{label}&nbsp; {markup(text)}")
        left = f'<td width="{width(WIDEST_LABEL) + 8}">{label}</td>'
        return f'<tr>{left}<td style="padding-bottom: 2px">{markup(text)}</td></tr>'


def _line(html: str) -> str:
    return f'<tr><td colspan="2" style="padding-bottom: 2px">{html}</td></tr>'


def _table(rows: list[str]) -> str:
    return f'<table width="100%" cellspacing="0">{"".join(rows)}</table>'


def _histogram(samples: Sequence[float], pixel_ratio: float) -> QImage:
    """From the least sample to the greatest."""
    import numpy as np  # the side panel is made before NumPy is needed

    halves = np.asarray(samples) / 2  # so that their range cannot overflow
    places = (halves - halves.min()) / np.ptp(halves) if np.ptp(halves) else np.full(len(halves), 0.5)
    counts = np.histogram(places, PLOT_BINS, (0, 1))[0]
    image = QImage(QSize(PLOT_WIDTH, PLOT_HEIGHT) * pixel_ratio, QImage.Format.Format_ARGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    step, floor = PLOT_WIDTH / PLOT_BINS, PLOT_HEIGHT - 1
    with QPainter(image) as painter:
        painter.fillRect(QRectF(0, floor, PLOT_WIDTH, 1), QColor(colours().border))
        for place in np.flatnonzero(counts).tolist():
            top = floor - max(2, floor * counts[place] / counts.max())
            bar = QRectF(QPointF(place * step, top), QPointF((place + 1) * step - 1, floor))
            painter.fillRect(bar, QColor(colours().accent))
    return image
