"""The four tabs. A tab is made when first needed, so that starting imports none."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from sidebench.ui.controller import Controller
from sidebench.ui.widgets import arrange, styled

if TYPE_CHECKING:
    from sidebench.ui.comparing.page import ComparePage
    from sidebench.ui.history.page import HistoryPage
    from sidebench.ui.kernels.panel import KernelsPanel
    from sidebench.ui.race import RaceStrip
    from sidebench.ui.systems import SystemsPage
    from sidebench.ui.train.panel import TrainPanel

TITLES = ("Compare", "Systems", "Kernels", "Train")
COMPARE, SYSTEMS, KERNELS, TRAIN = range(4)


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
        self.addWidget(tab)
        return arrange(QVBoxLayout(tab), spacing=0)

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
