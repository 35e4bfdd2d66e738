"""Shows the facts of a cell or a run, or else a section's largest changes."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QFontMetrics, QGuiApplication, QTextOption
from PySide6.QtWidgets import QTextBrowser

from sidebench.results.model import Run
from sidebench.results.text import printable
from sidebench.results.units import format_ratio
from sidebench.ui.theme import colours
from sidebench.ui.widgets import markup, styled

if TYPE_CHECKING:
    from sidebench.analysis.comparison import Highlight, Section
    from sidebench.ui.sidebar.facts import Topic

LONGEST_FACT = 3000
WIDEST_LABEL = "Processor"  # a wider word would be broken in the narrow column
LONGEST_BESIDE = 40  # a longer fact gets the panel's whole width
_SIGNS = [
    ("↑ ↓", "which way is better"),
    ("1.25×", "above 1 is better"),
    ("▲ ▼", "tested: better, worse"),
    ("=", "tested: the same"),
    ("≠", "not like for like"),
]


class Details(QTextBrowser):
    change_picked = Signal(str, int)  # row id and column

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._highlights: list[Highlight] = []
        self._compose: Callable[[], str] = str
        self._html = ""
        styled(self, "side")
        self.setAccessibleName("Details")
        self.document().setDocumentMargin(11)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.anchorClicked.connect(self._follow)

    def show_overview(self, section: "Section | None") -> None:
        self._highlights = section.highlights if section else []
        self._show(partial(_overview, section) if section else str)

    def show_cell(self, section: "Section", row: int, column: int) -> None:
        from sidebench.ui.sidebar.facts import cell_topics

        self._show(partial(_page, section.rows[row].name, cell_topics(section, row, column)))

    def show_run(self, name: str, run: Run) -> None:
        from sidebench.ui.sidebar.facts import run_topics

        self._show(partial(_page, name, run_topics(run)))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.toPlainText():
            self._show(self._compose)

    def _show(self, compose: Callable[[], str]) -> None:
        self._compose = compose
        if (html := compose()) != self._html:  # the same text keeps its scroll position
            self._html = html
            self.setHtml(html)

    def _follow(self, link: QUrl) -> None:
        highlight = self._highlights[int(link.fragment())]
        self.change_picked.emit(highlight.row.id, highlight.column)


def _inked(html: str, ink: str) -> str:
    return f'<span style="color: {ink}">{html}</span>'


def _muted(text: str) -> str:
    return _inked(markup(text), colours().muted)


def _line(html: str, above: int = 0) -> str:
    return f'<tr><td colspan="2" style="padding: {above}px 0 4px 0">{html}</td></tr>'


def _title(text: str, above: int = 0) -> str:
    return _line(f"<b>{markup(printable(text[:LONGEST_FACT]))}</b>", above)


def _width(text: str) -> int:
    return QFontMetrics(QGuiApplication.font()).horizontalAdvance(text)


def _pair(left: str, right: str) -> str:
    width = _width(WIDEST_LABEL) + 5
    return f'<tr><td width="{width}">{left}</td><td style="padding: 0 0 3px 3px">{right}</td></tr>'


def _fact(name: str, text: str) -> str:
    if max(map(_width, name.split()), default=0) > _width(WIDEST_LABEL) or len(text) > LONGEST_BESIDE:
        return _line(f"{_muted(name)}&nbsp; {markup(text)}")
    return _pair(_muted(name), markup(text))


def _table(rows: list[str]) -> str:
    return f'<table width="100%" cellspacing="0">{"".join(rows)}</table>'


def _page(title: str, topics: "list[Topic]") -> str:
    rows = [_title(title)]
    for heading, facts in topics:
        pairs = [_fact(name, text[:LONGEST_FACT]) for name, text in facts if text]
        rows += [_title(heading, above=7), *pairs] if heading and pairs else pairs
    return _table(rows)


def _overview(section: "Section") -> str:
    changes = [_change(section, number, each) for number, each in enumerate(section.highlights)]
    rows = [_title("Largest changes"), *changes] if changes else []
    rows += [_title("Key", above=9 * bool(changes)), *(_pair(sign, _muted(words)) for sign, words in _SIGNS)]
    return _table([*rows, _line(_muted("Select a value for its details."), above=5)])


def _change(section: "Section", number: int, highlight: "Highlight") -> str:
    row, ink = highlight.row, colours().better if highlight.ratio > 1 else colours().worse
    mark = {"better": "&nbsp;▲", "worse": "&nbsp;▼"}.get(highlight.verdict, "")
    name = row.label if row.family in ("", section.title, row.label) else f"{row.family} · {row.label}"
    words = _inked(markup(printable(name[:200])), colours().text)
    link = f'<a href="#{number}" style="text-decoration: none">{words}</a>'
    if len(section.columns) > 2:
        link += f"<br>{_muted(printable(section.columns[highlight.column].name))}"
    return _pair(_inked(f"<nobr><b>{format_ratio(highlight.ratio)}</b>{mark}</nobr>", ink), link)
