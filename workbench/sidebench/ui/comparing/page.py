"""The Compare tab. It shows one section of the controller's comparison at a time."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from sidebench.analysis.comparison import Comparison, Offer, Section
from sidebench.ui.comparing.chart_slot import ChartSlot
from sidebench.ui.comparing.commands import TableCommands
from sidebench.ui.comparing.divider import Divider
from sidebench.ui.comparing.offers import run_ids, ways_back, ways_on
from sidebench.ui.comparing.sections import SectionBar
from sidebench.ui.comparing.summary import SummaryStrip
from sidebench.ui.comparing.toolbar import Toolbar
from sidebench.ui.controller import Controller
from sidebench.ui.table.view import ComparisonTable
from sidebench.ui.widgets import Choice, styled

SPARE_HEIGHT = 60  # under a short table, for a scroll bar or a few unfolded rows


class ComparePage(QWidget):
    shown = Signal()  # another section, or the same one changed
    picked = Signal()  # the user chose another row or cell

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._known_runs: set[str] = set()
        self._charted: list[str] = []
        self.section: Section | None = None
        self.toolbar = Toolbar(controller)
        self.sections = SectionBar()
        self.summary = SummaryStrip()
        self.table = ComparisonTable()
        self.chart = ChartSlot()
        self.commands = TableCommands(controller, self.table)
        upper = styled(QWidget(), "page")
        self.divider = Divider(upper, self.chart)
        _stack(upper, self.summary, self.table)
        _stack(self, self.toolbar, self.sections, self.divider)
        self.setFocusProxy(self.table)
        self._picking = QTimer(self, singleShot=True, interval=0)  # one click moves selection and cursor
        self._picking.timeout.connect(self._follow_selection)
        self.table.picked.connect(self._picking.start)
        self.chart.rows_selected.connect(self.table.select_rows)
        self.sections.tabs.currentChanged.connect(self._show_section_at)
        self.toolbar.filter.returnPressed.connect(self.table.setFocus)
        controller.compared.connect(self.show_comparison)

    def show_run(self, run_id: str) -> None:
        """Turns to the section that has this run."""
        sections = self._controller.comparison.sections if self._controller.comparison else []
        if run_id not in run_ids(self.section):
            holders = (index for index, section in enumerate(sections) if run_id in run_ids(section))
            self.sections.tabs.setCurrentIndex(next(holders, self.sections.tabs.currentIndex()))

    def turn_section(self, step: int) -> None:
        self.sections.tabs.setCurrentIndex(
            (self.sections.tabs.currentIndex() + step) % max(self.sections.tabs.count(), 1)
        )

    def show_comparison(self) -> None:
        comparison = self._controller.comparison
        sections = comparison.sections if comparison else []
        index = self._section_to_show(comparison) if comparison else 0
        self._known_runs = {label.run.id for label in comparison.runs} if comparison else set()
        self.sections.show_sections(sections, index)
        self._show_section_at(index)

    def _section_to_show(self, comparison: Comparison) -> int:
        """The one with runs that just arrived, or else the one most like the last, or with the most runs."""
        runs = [run_ids(section) for section in comparison.sections]
        last = run_ids(self.section)
        places = range(len(runs))
        arrived = [place for place in places if self._known_runs and runs[place] - self._known_runs]
        return max(
            arrived or places, key=lambda place: (len(runs[place] & last), len(runs[place])), default=0
        )

    def _show_section_at(self, index: int) -> None:
        comparison = self._controller.comparison
        self.section = comparison.sections[index] if comparison and comparison.sections else None
        if comparison:
            view = comparison.view
            self.toolbar.show_view(comparison, self.section)
            self.table.sort, self.table.descending = view.sort, view.descending
            self.table.empty_text = _why_empty(comparison, self.section)
            back = [self._choice(offer) for offer in ways_back(view, self.section)]
            on = [self._choice(offer) for offer in ways_on(self._controller.offers, view, self.section)]
            if self.section and any(row.better is None and not row.parent for row in self.section.rows):
                on.append(("Say which way is better…", self.commands.ask_for_every_row))
            self.summary.show_section(self.section, back, on)
        self.table.show_section(self.section)
        if self.section and len(self.section.rows) == self.section.total_rows:  # steady while filtering
            self.divider.fit(self.summary.sizeHint().height() + self.table.whole_height() + SPARE_HEIGHT)
        self._follow_selection(by_user=False)

    def _choice(self, offer: Offer) -> Choice:
        return offer.text, partial(self._take, offer)

    def _take(self, offer: Offer) -> None:
        self.table.setFocus()  # the button is about to go
        self._controller.change_view("Change view", offer.view)

    def _follow_selection(self, by_user: bool = True) -> None:
        rows = self.section.rows if self.section else []
        selected = [rows[index].id for index in self.table.selected_rows()]
        if not by_user or selected != self._charted:  # the cursor also moves within a selection
            self._charted = selected
            self.chart.show_later(self.section, selected)
        (self.picked if by_user else self.shown).emit()


def _stack(parent: QWidget, *widgets: QWidget) -> None:
    """One above the other; the last takes the spare height."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is widgets[-1]))


def _why_empty(comparison: Comparison, section: Section | None) -> str:
    if section is None:
        return (
            "The open runs have no results."
            if all(label.shown for label in comparison.runs)
            else "No run is shown."
        )
    if not comparison.view.only_changes:
        return "No row matches the filter."
    if not comparison.judged:
        return "Testing the differences…"
    return "No row that matches the filter has changed." if comparison.view.filter else "No row has changed."
