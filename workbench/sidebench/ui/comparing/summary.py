"""A section's sentences, caveats and offers, in a few lines until all are asked for."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from math import log

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QResizeEvent, QTextDocument
from PySide6.QtWidgets import QGridLayout, QTextBrowser, QWidget

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted, printable
from sidebench.ui.controls import FlowLayout
from sidebench.ui.theme import colours
from sidebench.ui.widgets import Choice, button, clear_layout, markup, tooltip

# The most lines that the unfolded strip takes before it scrolls.
UNFOLDED_LINES = 11
LINK_ROOM = 150
CHIP_GAP = 6
LONGEST_OFFER = 110
MARGIN = 12
_BETWEEN = "&nbsp;" * 3 + " "
_RATIO = re.compile(r"\d[\d,]*(?:\.\d+)?×")


class Prose(QTextBrowser):
    """Text as tall as it needs to be, up to a limit."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(0)
        self.setAccessibleName("Summary")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def height_of(self, html: str, width: int) -> float:
        document = QTextDocument(defaultFont=self.font(), documentMargin=0)
        document.setHtml(html)
        document.setTextWidth(width)
        return document.size().height()

    def show_html(self, html: str, width: int) -> None:
        needed, limit = (
            round(self.height_of(html, width - 6)) + 2,
            UNFOLDED_LINES * self.fontMetrics().lineSpacing(),
        )
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if needed > limit else policy.ScrollBarAlwaysOff
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if needed > limit else Qt.FocusPolicy.ClickFocus)
        self.setHtml(html)
        self.setFixedHeight(min(needed, limit))
        self.setVisible(bool(html))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 0)


class SummaryStrip(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._sentences: list[str] = []
        self._caveats: list[str] = []
        self._ways_back: list[QWidget] = []
        self._offers: list[QWidget] = []
        self._unfolded = False
        self.prose = Prose()
        self.more = button("", self._toggle, "link")
        self._chips = FlowLayout(gap=CHIP_GAP)
        self._chips.setContentsMargins(0, 0, 0, 0)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(MARGIN, 6, MARGIN, 3)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(0, 1)
        self._grid.addLayout(self._chips, 1, 0)

    def show_section(self, section: Section | None, back: Sequence[Choice], on: Sequence[Choice]) -> None:
        self._sentences = section.summary if section else []
        self._caveats = section.caveats if section else []
        clear_layout(self._chips)
        self._ways_back = [_chip(f"←  {text}", action, "back") for text, action in back]
        self._offers = [_chip(text, action, "offer") for text, action in on]
        for chip in self._ways_back + self._offers:
            self._chips.addWidget(chip)
            chip.show()
        # The link shares the offers' line, or else the text's.
        self._grid.addWidget(self.prose, 0, 0, 1, 2 if self._chips.count() else 1)
        self._grid.addWidget(self.more, 1 if self._chips.count() else 0, 1, Qt.AlignmentFlag.AlignBottom)
        self.setVisible(bool(self._sentences or self._caveats or back or on))
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._lay_out()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._lay_out()

    def _toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._lay_out()

    def _lay_out(self) -> None:
        width = self.width() - 2 * MARGIN
        sentences = [_sentence(text) for text in self._sentences]
        caveats = [markup(printable(text)) for text in self._caveats]
        chosen = self._fitting(sorted(sentences, key=_news, reverse=True), _told, 1 + (not caveats), width)
        told = [text for text in sentences if text in chosen]
        doubts = self._fitting(caveats, _doubted, 1, width)
        offered = self._offers_in_line(width - LINK_ROOM)
        hidden = {
            "more line": len(sentences) - len(told),
            "more caveat": len(caveats) - len(doubts),
            "more view": len(self._offers) - offered,
        }
        more = ", ".join(counted(count, noun) for noun, count in hidden.items() if count)
        self.more.setText("Show less" if self._unfolded else more)
        self.more.setVisible(bool(more))
        for place, offer in enumerate(self._offers):
            offer.setVisible(self._unfolded or place < offered)
        if more and not self._chips.count():
            width -= self.more.sizeHint().width() + self._grid.spacing()
        if self._unfolded:
            paragraphs = [*(_told([text]) for text in sentences), *(_doubted([text]) for text in caveats)]
        else:
            paragraphs = [_told(told), _doubted(doubts)]
        self.prose.show_html("".join(paragraphs), width)

    def _offers_in_line(self, width: int) -> int:
        """How many fit beside the ways back. The first is shown in any case."""
        ends = accumulate(chip.sizeHint().width() + CHIP_GAP for chip in self._ways_back + self._offers)
        fitting = sum(end <= width for end in ends) - len(self._ways_back)
        return min(max(fitting, 1), len(self._offers))

    def _fitting(
        self, texts: list[str], set_out: Callable[[list[str]], str], lines: int, width: int
    ) -> list[str]:
        """The first, and as many more as fit in `lines` or beside the first one's end."""
        least = self.prose.height_of(set_out(texts[:1]), width)
        limit = max(least, (lines + 0.5) * (self.fontMetrics().lineSpacing() + 2))
        count = 1
        while count < len(texts) and self.prose.height_of(set_out(texts[: count + 1]), width - 6) <= limit:
            count += 1
        return texts[:count]


def _chip(text: str, action: Callable[[], object], role: str) -> QWidget:
    too_long = len(text) > LONGEST_OFFER
    chip = button(f"{text[:45]}…{text[-55:]}" if too_long else text, action, role)
    chip.setToolTip(tooltip(text) if too_long else "")
    return chip


def _paragraph(texts: list[str], ink: str, lead: str = "") -> str:
    return f'<p style="margin: 0 0 2px 0; color: {ink}">{lead}{_BETWEEN.join(texts)}</p>' if texts else ""


def _sentence(text: str) -> str:
    return _RATIO.sub(r"<b>\g<0></b>", markup(printable(text)))


def _news(sentence: str) -> tuple[bool, float]:
    """Most for what a mean cannot say, such as opposite winners; then for the mean furthest from 1×."""
    ratios = [float(text[:-1].replace(",", "")) for text in _RATIO.findall(sentence)]
    return len(ratios) != 1, max((abs(log(ratio)) for ratio in ratios if ratio), default=0)


def _told(sentences: list[str]) -> str:
    return _paragraph(sentences, colours().text)


def _doubted(caveats: list[str]) -> str:
    return _paragraph(caveats, colours().warning, f"<b>Caveat{'s' * (len(caveats) > 1)}</b>&nbsp; ")
