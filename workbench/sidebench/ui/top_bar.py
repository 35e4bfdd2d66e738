"""The bar above the tabs: their titles, what is going on, and the ways out for the answer."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QTabBar, QToolBar, QWidget

from sidebench.results.text import counted, printable
from sidebench.ui.controller import Controller
from sidebench.ui.inputs import Opener, Stream
from sidebench.ui.menus import Menus
from sidebench.ui.tabs import COMPARE, SYSTEMS, TITLES, Tabs
from sidebench.ui.widgets import PlainLabel, arrange, button, elided, menu_link

TICK_MS = 100
REMARK_MS = 4000
REMARK_WIDTH = 420


class TopBar(QToolBar):
    def __init__(self, controller: Controller, tabs: Tabs, activity: QWidget, menus: Menus) -> None:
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
        parts = self.titles, activity, *self._links
        arrange(QHBoxLayout(row), *parts, stretch=activity, margins=(8, 0, 12, 0), spacing=12)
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
        arrange(QHBoxLayout(self), self.label, self.bar, self.cancel, stretch=self.label)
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
        self.label.setText(elided(self.fontMetrics(), printable(text), REMARK_WIDTH))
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
