"""The Compare tab. It shows one section of the controller's comparison at a time."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QTabBar, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Comparison, Section
from sidebench.present.details import cell_in_brief, cell_topics
from sidebench.results.text import counted, printable, truncated
from sidebench.ui.comparing.answer import MARGIN, Answer, Title
from sidebench.ui.comparing.chart_slot import ChartSlot, Divider
from sidebench.ui.comparing.commands import TableCommands
from sidebench.ui.comparing.toolbar import Toolbar, run_ids
from sidebench.ui.controller import Controller
from sidebench.ui.facts import FactsView
from sidebench.ui.table.view import ComparisonTable
from sidebench.ui.widgets import ElidedLabel, arrange, button, caption, menu_link, styled, tooltip

LONGEST_TITLE = 36
MOST_TABS_WITHOUT_LIST = 3
DETAILS_LINES = 10


class ComparePage(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._known_runs: set[str] = set()
        self._charted: list[str] = []
        self._runs: set[str] = set()  # those of the section
        self.section: Section | None = None
        self.sections = SectionBar()
        self.answer = Answer()
        self.toolbar = Toolbar(controller)
        self.table = ComparisonTable()
        self.details = CellDetails()
        self.chart = ChartSlot(controller)
        self.commands = TableCommands(controller, self.table, self.toolbar.menu)
        self._above, self._beside = QWidget(), QWidget()  # of the chart
        arrange(QVBoxLayout(self._beside), self.table, self.details, stretch=self.table, spacing=0)
        self.divider = Divider(self._beside, self.chart)
        parts = (self.sections, self.answer, self.toolbar, self.toolbar.notes.text)
        arrange(QVBoxLayout(self._above), *parts, stretch=self.answer, spacing=0)
        arrange(QVBoxLayout(styled(self, "page")), self._above, self.divider, stretch=self.divider, spacing=0)
        self.setFocusProxy(self.table)
        self._picking = QTimer(self, singleShot=True, interval=0)  # one click moves selection and cursor
        self._picking.timeout.connect(self._follow_selection)
        self.table.picked.connect(self._picking.start)
        self.table.opened.connect(self.details.toggle)
        self.chart.rows_selected.connect(self.table.select_rows)
        self.chart.maximised.connect(self._maximise_chart)
        self.sections.tabs.currentChanged.connect(self._show_section_at)
        self.sections.title.retitled.connect(lambda title: controller.change("Title", title=title))
        self.sections.title.returnPressed.connect(self.table.setFocus)
        self.toolbar.filter.returnPressed.connect(self.table.setFocus)
        controller.compared.connect(self.show_comparison)

    def show_run(self, run_id: str) -> None:
        """Turns to the section that has this run."""
        sections = self._controller.comparison.sections if self._controller.comparison else []
        if run_id not in self._runs:
            holders = (index for index, section in enumerate(sections) if run_id in run_ids(section))
            self.sections.tabs.setCurrentIndex(next(holders, self.sections.tabs.currentIndex()))

    def turn_section(self, step: int) -> None:
        tabs = self.sections.tabs
        tabs.setCurrentIndex((tabs.currentIndex() + step) % max(tabs.count(), 1))

    def show_comparison(self) -> None:
        comparison = self._controller.comparison
        index = self._section_to_show(comparison) if comparison else 0
        self._known_runs = {label.run.id for label in comparison.runs} if comparison else set()
        self.sections.show_sections(comparison.sections if comparison else [], index)
        self.sections.title.show_title(comparison.title if comparison else "")
        self._show_section_at(index)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.answer.ranking.fit()

    def _section_to_show(self, comparison: Comparison) -> int:
        """The one with runs that just arrived, or else the one most like the last, or with the most runs."""
        runs = [run_ids(section) for section in comparison.sections]
        places = range(len(runs))
        arrived = [place for place in places if self._known_runs and runs[place] - self._known_runs]
        return max(arrived or places, key=lambda at: (len(runs[at] & self._runs), len(runs[at])), default=0)

    def _show_section_at(self, index: int) -> None:
        comparison = self._controller.comparison
        whole = comparison.sections[index] if comparison and comparison.sections else None
        self.section, self._runs = whole.readable() if whole else None, run_ids(whole)
        if comparison:
            self.table.sort, self.table.descending = comparison.view.sort, comparison.view.descending
            self.table.empty_text = _why_empty(comparison, whole)
        # A shorter answer must not pull the buttons from under the pointer, nor the box from under the eye.
        in_use = self.toolbar.underMouse() or self.toolbar.filter.hasFocus()
        self.answer.hold_height(in_use)
        self.answer.show_section(self.section)
        self.toolbar.show_section(self.section)
        self.table.show_section(self.section, with_mean=not self.answer.ranking.places)
        if not self.toolbar.filter.text():  # steady while the user types
            self.divider.fit(self.table.room())
        self._follow_selection(by_user=False)

    def _maximise_chart(self, maximised: bool) -> None:
        for part in (self._above, self._beside):
            part.setHidden(maximised)
        self.chart.setFocus()

    def _follow_selection(self, by_user: bool = True) -> None:
        selected = self.table.selected_ids()
        if not by_user or selected != self._charted:  # the cursor also moves within a selection
            self._charted = selected
            self.chart.show_later(self.section, selected)
        self.details.show_cell(self.section, self.table.picked_row(), self.table.current_field().column)


class SectionBar(QFrame):
    """The title; a tab for each section; and a list of them where the tabs may not all fit."""

    def __init__(self) -> None:
        super().__init__()
        self.title = Title()
        self.tabs = styled(QTabBar(expanding=False), "sections")
        self.tabs.setAccessibleName("Sections")
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._list = menu_link("", self._menu)
        layout = arrange(QHBoxLayout(self), self.title, self.tabs, self._list, margins=(MARGIN - 6, 8, 12, 2))
        layout.insertStretch(1, 1)

    def show_sections(self, sections: Sequence[Section], current: int) -> None:
        tabs = self.tabs
        with QSignalBlocker(tabs):
            while tabs.count() > len(sections):
                tabs.removeTab(0)
            while tabs.count() < len(sections):
                tabs.addTab("")
            for place, section in enumerate(sections):
                if (text := _tab_text(section)) != tabs.tabText(place):
                    tabs.setTabText(place, text)
                tabs.setTabToolTip(place, tooltip("\n".join([section.title, section.answer])))
            tabs.setCurrentIndex(current)
        self._list.setText(f"{counted(len(sections), 'section')} ▾")
        self._list.setVisible(len(sections) > MOST_TABS_WITHOUT_LIST)
        tabs.setVisible(len(sections) > 1)

    def _fill_menu(self) -> None:
        self._menu.clear()
        for place in range(self.tabs.count()):
            self._menu.addAction(self.tabs.tabText(place), partial(self.tabs.setCurrentIndex, place))


class CellDetails(QFrame):
    """A line about the selected value, which unfolds into all that is known of it."""

    def __init__(self) -> None:
        super().__init__()
        self._cell: tuple[Section, int, int] | None = None
        self._unfolded = False
        self.line = ElidedLabel("muted")
        self.line.clicked.connect(self.toggle)
        self.link = button("", self.toggle, "link")
        self.facts = styled(FactsView(), "side")
        self.facts.setViewportMargins(MARGIN - round(self.facts.document().documentMargin()), 0, 0, 0)
        self.facts.setFixedHeight(DETAILS_LINES * (self.fontMetrics().lineSpacing() + 2))
        bar = arrange(
            QHBoxLayout(), self.line, self.link, stretch=self.line, margins=(MARGIN, 3, 8, 3), spacing=6
        )
        arrange(QVBoxLayout(self), bar, self.facts, stretch=self.facts, spacing=0)

    def show_cell(self, section: Section | None, row: int | None, column: int) -> None:
        if section and row is not None and column < 0:
            # From its name, a row opens on the first column that is measured against the baseline.
            columns = section.present[row].nonzero()[0].tolist()
            column = next((each for each in columns if each != section.baseline), section.baseline)
        self._cell = (section, row, column) if section and row is not None else None
        self._update()

    def toggle(self) -> None:
        self._unfolded = not self._unfolded
        self._update()

    def _update(self) -> None:
        self.setVisible(self._cell is not None)
        self.line.setText(printable(cell_in_brief(*self._cell)) if self._cell else "")
        self.link.setText("Details ▾" if self._unfolded else "Details ▸")
        self.facts.setVisible(self._unfolded)
        self.facts.show_topics(cell_topics(*self._cell) if self._cell and self._unfolded else [])


def _tab_text(section: Section) -> str:
    names = ", ".join(column.name for column in section.columns)
    title = section.title if len(section.title) <= LONGEST_TITLE else names
    return caption(f"{truncated(title, LONGEST_TITLE)}  ·  {counted(len(run_ids(section)), 'run')}")


def _why_empty(comparison: Comparison, section: Section | None) -> str:
    if section is None:
        all_shown = all(label.shown for label in comparison.runs)
        return "The open runs have no results." if all_shown else "No run is shown."
    if not comparison.view.only_changes:
        return "No row matches."
    if not comparison.judged:
        return "Testing the differences…"
    searching = comparison.view.filter or comparison.view.search
    return "No row that matches has changed." if searching else "No row has changed."
