"""The Compare tab. It shows one section of the controller's comparison at a time."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QByteArray, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QSplitter, QTabBar, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Comparison, Section
from sidebench.present.details import cell_in_brief, cell_topics
from sidebench.results.text import counted, printable
from sidebench.ui.comparing.answer import MARGIN, Answer, OneLine, Title
from sidebench.ui.comparing.chart_slot import ChartSlot
from sidebench.ui.comparing.commands import TableCommands
from sidebench.ui.comparing.toolbar import Toolbar, run_ids
from sidebench.ui.controller import Controller
from sidebench.ui.facts import FactsView
from sidebench.ui.table.grid import TableRoom
from sidebench.ui.table.view import ComparisonTable
from sidebench.ui.widgets import button, caption, menu_link, styled, tooltip

LEAST_CHART_WIDTH = 400
LEAST_HEIGHT = 270  # of the table and of the chart, one above the other
LEAST_SCROLLING_WIDTH = 600
SPARE_HEIGHT = 45  # under a short table, for a scroll bar and the line of details
TABLE_SHARES = (0.54, 0.62)  # the least, and the most that it gets without need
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
        self._beside = _stacked(QWidget(), self.table, self.details, stretching=self.table)
        self.divider = Divider(self._beside, self.chart)
        parts = (self.sections, self.answer, self.toolbar, self.toolbar.notes.text)
        self._above = _stacked(QWidget(), *parts, stretching=self.answer)
        _stacked(styled(self, "page"), self._above, self.divider, stretching=self.divider)
        self.setFocusProxy(self.table)
        self._picking = QTimer(self, singleShot=True, interval=0)  # one click moves selection and cursor
        self._picking.timeout.connect(self._follow_selection)
        self.table.picked.connect(self._picking.start)
        self.table.opened.connect(self.details.toggle)
        self.chart.rows_selected.connect(self.table.select_rows)
        self.chart.maximised.connect(self._maximise_chart)
        self.sections.tabs.currentChanged.connect(self._show_section_at)
        self.sections.title.retitled.connect(self._retitle)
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

    def _retitle(self, title: str) -> None:
        self._controller.change_view("Title", self._controller.view.changed(title=title))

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
        layout = QHBoxLayout(self)
        layout.setContentsMargins(MARGIN - 6, 8, 12, 2)
        layout.addWidget(self.title)
        layout.addStretch(1)
        layout.addWidget(self.tabs)
        layout.addWidget(self._list)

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
        self.line = OneLine("muted")
        self.line.clicked.connect(self.toggle)
        self.link = button("", self.toggle, "link")
        self.facts = styled(FactsView(), "side")
        self.facts.setViewportMargins(MARGIN - round(self.facts.document().documentMargin()), 0, 0, 0)
        self.facts.setFixedHeight(DETAILS_LINES * (self.fontMetrics().lineSpacing() + 2))
        bar = QWidget()
        layout = QHBoxLayout(bar)
        layout.setContentsMargins(MARGIN, 3, 8, 3)
        layout.addWidget(self.line, 1)
        layout.addWidget(self.link)
        _stacked(self, bar, self.facts, stretching=self.facts)

    def show_cell(self, section: Section | None, row: int | None, column: int) -> None:
        if section and row is not None and column < 0:
            # From its name, a row opens on the first column that is measured against the baseline.
            column = min(
                section.present[row].nonzero()[0].tolist(), key=lambda each: each == section.baseline
            )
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


class Divider(QSplitter):
    """Puts the chart beside the table where both fit, and else below it. The user's dragging is kept."""

    def __init__(self, table: QWidget, chart: QWidget) -> None:
        super().__init__()
        self._chart, self._needed = chart, TableRoom()
        self._dragged = [0.0, 0.0]  # the table's share beside and above the chart; 0 if not dragged
        self.addWidget(table)
        self.addWidget(chart)
        self.setChildrenCollapsible(False)
        self.splitterMoved.connect(self._note_drag)

    def fit(self, needed: TableRoom) -> None:
        self._needed = needed
        spare = self.width() - max(LEAST_CHART_WIDTH, self._chart.minimumSizeHint().width())
        # In a low window neither would be of use above the other, so the table scrolls sideways.
        too_low = self.height() < min(needed.height + SPARE_HEIGHT, LEAST_HEIGHT) + LEAST_HEIGHT
        stacked = max(needed.width, LEAST_CHART_WIDTH) > spare and (
            spare < LEAST_SCROLLING_WIDTH or not too_low
        )
        self.setOrientation(Qt.Orientation.Vertical if stacked else Qt.Orientation.Horizontal)
        room = self.height() if stacked else self.width()
        least, most = (share * room for share in TABLE_SHARES)
        if stacked:
            wanted = min(needed.height + SPARE_HEIGHT, most, max(room - LEAST_HEIGHT, least))
        else:
            wanted = min(max(least, needed.width, min(needed.width_for_whole_names, most)), spare)
        table = round(self._dragged[stacked] * room or wanted)
        self.setSizes([table, room - table])

    def toggle_chart(self) -> None:
        self._chart.setVisible(self._chart.isHidden())

    def stored(self) -> QByteArray:
        return QByteArray(" ".join(map(str, [*self._dragged, int(self._chart.isHidden())])).encode())

    def restore(self, stored: QByteArray) -> None:
        with suppress(ValueError):
            beside, above, hidden = map(float, bytes(stored.data()).split())
            self._dragged = [share if 0 < share < 1 else 0.0 for share in (beside, above)]
            self._chart.setHidden(bool(hidden))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit(self._needed)

    def _note_drag(self) -> None:
        self._dragged[self.orientation() == Qt.Orientation.Vertical] = self.sizes()[0] / sum(self.sizes())


def _stacked(parent: QWidget, *widgets: QWidget, stretching: QWidget) -> QWidget:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretching))
    return parent


def _tab_text(section: Section) -> str:
    names = ", ".join(column.name for column in section.columns)
    title = section.title if len(section.title) <= LONGEST_TITLE else names
    title = title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…"
    return caption(f"{title}  ·  {counted(len(run_ids(section)), 'run')}")


def _why_empty(comparison: Comparison, section: Section | None) -> str:
    if section is None:
        all_shown = all(label.shown for label in comparison.runs)
        return "The open runs have no results." if all_shown else "No run is shown."
    if not comparison.view.only_changes:
        return "No row matches."
    if not comparison.judged:
        return "Testing the differences…"
    return (
        "No row that matches has changed."
        if comparison.view.filter or comparison.view.search
        else "No row has changed."
    )
