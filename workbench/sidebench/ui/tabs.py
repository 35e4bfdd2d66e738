"""The four tabs and the bar above them. A tab is made when first needed, so that starting imports none."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QProgressBar,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from sidebench.results.text import counted, printable
from sidebench.ui.controller import Controller
from sidebench.ui.inputs import Opener, Stream
from sidebench.ui.widgets import PlainLabel, button, menu_link, styled

if TYPE_CHECKING:
    from sidebench.ui.comparing.page import ComparePage
    from sidebench.ui.history.page import HistoryPage
    from sidebench.ui.kernels.panel import KernelsPanel
    from sidebench.ui.menus import Menus
    from sidebench.ui.race import RaceStrip
    from sidebench.ui.systems import SystemsPage
    from sidebench.ui.train.panel import TrainPanel

TITLES = ("Compare", "Systems", "Kernels", "Train")
COMPARE, SYSTEMS, KERNELS, TRAIN = range(4)
TICK_MS = 100
REMARK_MS = 4000
REMARK_WIDTH = 420


class Tabs(QStackedWidget):
    page_created = Signal(object)
    run_saved = Signal(object)  # the Path of a document that should join the comparison

    def __init__(
        self, controller: Controller, notices: QWidget, welcome: QWidget, is_loading: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._controller, self._welcome, self._is_loading = controller, welcome, is_loading
        self._blank = styled(QWidget(), "page")
        self.page: ComparePage | None = None
        self.history: HistoryPage | None = None
        self.systems: SystemsPage | None = None
        self.kernels: KernelsPanel | None = None
        self.train: TrainPanel | None = None
        self.racing: RaceStrip | None = None
        self._layouts = [self._add_tab() for _ in TITLES]
        self._results = QStackedWidget()
        self._results.addWidget(welcome)
        self._results.addWidget(self._blank)
        self._layouts[COMPARE].addWidget(notices)
        self._layouts[COMPARE].addWidget(self._results, 1)
        self.currentChanged.connect(self._fill)
        controller.compared.connect(self.show_results)

    @property
    def shows_results(self) -> bool:
        return self._controller.comparison is not None and self.currentIndex() in (COMPARE, SYSTEMS)

    @property
    def shown_history(self) -> "HistoryPage | None":
        return self.history if self._controller.histories else None

    def show_results(self) -> None:
        """The comparison if there is one, or else the first screen, unless one is on its way."""
        has_results = self._controller.comparison is not None
        if has_results and self.page is None:
            self._create_page()
        if self._controller.histories and self.history is None:
            self._create_history()
        waiting = self._blank if self._is_loading() else self._welcome
        wanted = self.page if has_results and self.page else self.shown_history or waiting
        if self._results.currentWidget() is not wanted:
            self._results.setCurrentWidget(wanted)
            if self.currentIndex() == COMPARE:
                wanted.setFocus()

    def show_compare(self) -> None:
        self.setCurrentIndex(COMPARE)

    def time_this_machine(self) -> None:
        self.setCurrentIndex(KERNELS)
        if self.kernels:
            self.kernels.start()

    def race_commands(self) -> None:
        if self.racing is None:
            from sidebench.ui.race import RaceStrip

            self.racing = RaceStrip(self._controller, self.window())
            self.racing.started.connect(self.show_compare)
            self._layouts[COMPARE].insertWidget(0, self.racing)
        self.racing.ask()

    def unsaved_work(self) -> list[str]:
        """A sentence for each thing that quitting would lose on the tabs that measure."""
        sentences = [panel.unsaved_work() for panel in (self.kernels, self.train) if panel]
        return [sentence for sentence in sentences if sentence]

    def shutdown(self) -> None:
        for panel in (self.kernels, self.train, self.racing, self.page.chart if self.page else None):
            if panel:
                panel.shutdown()

    def _add_tab(self) -> QVBoxLayout:
        tab = QWidget()
        layout = QVBoxLayout(tab)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.addWidget(tab)
        return layout

    def _create_page(self) -> None:
        from sidebench.ui.comparing.page import ComparePage

        self.page = ComparePage(self._controller)
        self._results.addWidget(self.page)
        self.page_created.emit(self.page)
        self.page.show_comparison()

    def _create_history(self) -> None:
        from sidebench.ui.history.page import HistoryPage

        self.history = HistoryPage(self._controller)
        self._results.addWidget(self.history)
        self.history.show_histories()

    def _fill(self, index: int) -> None:
        if not self._layouts[index].count():
            create = {SYSTEMS: self._create_systems, KERNELS: self._create_kernels, TRAIN: self._create_train}
            self._layouts[index].addWidget(create[index]())

    def _create_systems(self) -> QWidget:
        from sidebench.ui.systems import SystemsPage

        self.systems = SystemsPage(self._controller)
        return self.systems

    def _create_kernels(self) -> QWidget:
        from sidebench.ui.kernels.panel import KernelsPanel

        self.kernels = KernelsPanel()
        self.kernels.run_saved.connect(self.run_saved)
        self.kernels.show_requested.connect(self._show_saved)
        return self.kernels

    def _create_train(self) -> QWidget:
        from sidebench.ui.train.panel import TrainPanel

        self.train = TrainPanel()
        self.train.show_requested.connect(self._show_saved)
        return self.train

    def _show_saved(self, path: Path) -> None:
        self.run_saved.emit(path)
        self.show_compare()


class TopBar(QToolBar):
    """The tabs' titles; what is going on; and the open files and the ways out for their answer."""

    def __init__(self, controller: Controller, tabs: Tabs, activity: QWidget, menus: "Menus") -> None:
        super().__init__(movable=False)
        self._controller, self._tabs = controller, tabs
        self.setObjectName("tabs")
        self.titles = QTabBar(expanding=False, usesScrollButtons=False)
        for title in TITLES:
            self.titles.addTab(title)
        self.files = menu_link("", menus.open_files)
        self.question = button("", menus.toggle_history, "link")
        self._links = [
            self.question,
            self.files,
            button("Copy answer", menus.copy_answer.trigger, "link"),
            menu_link("Export ▾", menus.export),
        ]
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(8, 0, 12, 0)
        layout.setSpacing(12)
        layout.addWidget(self.titles)
        layout.addWidget(activity, 1)
        for link in self._links:
            layout.addWidget(link)
        self.addWidget(row)
        self.titles.currentChanged.connect(tabs.setCurrentIndex)
        for signal in (tabs.currentChanged, controller.edited, controller.compared):
            signal.connect(self._update)
        self._update()

    def _update(self) -> None:
        current, sources = self._tabs.currentIndex(), self._controller.workspace.sources
        self.titles.setTabEnabled(SYSTEMS, self._controller.comparison is not None or current == SYSTEMS)
        self.titles.setCurrentIndex(current)
        self.files.setText(f"{counted(len(sources), 'file')} ▾")
        for link in self._links:
            link.setVisible(self._controller.has_results and current in (COMPARE, SYSTEMS))
        in_history = self._controller.histories is not None
        self.titles.setTabText(COMPARE, "History" if in_history else TITLES[COMPARE])
        self.question.setText("Compare all runs" if in_history else "‹ History")
        if not (in_history or self._controller.is_sequence):
            self.question.hide()


class Activity(QWidget):
    """What is going on, how far it is, and Cancel."""

    def __init__(self, controller: Controller, opener: Opener, stream: Stream) -> None:
        super().__init__()
        self._controller, self._opener, self._stream = controller, opener, stream
        self._remark = ""
        self.label = PlainLabel(role="muted")
        self.label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(120, 6)
        self.cancel = button("Cancel", self.cancel_work, "link")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.bar)
        layout.addWidget(self.cancel)
        self._ticks = QTimer(self, singleShot=True, interval=TICK_MS)
        self._fading = QTimer(self, singleShot=True, interval=REMARK_MS)
        changes = (opener.changed, stream.changed, controller.compared)
        for signal in (*changes, self._ticks.timeout, self._fading.timeout):
            signal.connect(self._update)
        controller.edited.connect(self._ticks.start)
        controller.announced.connect(self._announce)
        self._update()

    @property
    def loading(self) -> bool:
        return bool(self._opener.requests) or self._controller.matching or self._stream.reading

    def cancel_work(self) -> None:
        if self._opener.can_cancel:
            self._opener.cancel()
            self._announce("Cancelled")
        elif self._stream.reading:
            self._stream.stop()

    def _announce(self, remark: str) -> None:
        self._remark = remark
        self._fading.start()
        self._update()

    def _update(self) -> None:
        text, fraction = self._state()
        elided = self.fontMetrics().elidedText(printable(text), Qt.TextElideMode.ElideMiddle, REMARK_WIDTH)
        self.label.setText(elided)
        self.bar.setVisible(self.loading)
        self.bar.setMaximum(0 if fraction is None else 1000)
        self.bar.setValue(round(1000 * (fraction or 0)))
        self.cancel.setVisible(self._opener.can_cancel or self._stream.reading)
        if (self.loading or self._controller.busy) and not self._ticks.isActive():
            self._ticks.start()

    def _state(self) -> tuple[str, float | None]:
        if self._opener.requests:
            return f"Reading {self._opener.requests[0].name}", self._opener.requests[0].fraction
        if self._controller.matching:
            return "Matching the runs", None
        if self._fading.isActive():
            return self._remark, None
        if self._stream.reading:
            return "Following standard input", None
        comparison = self._controller.comparison
        if comparison and not comparison.judged:
            return "Testing the differences…", None
        return "Working…" if self._controller.busy else "", None
