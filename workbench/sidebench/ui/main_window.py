"""The window: it puts the parts together and remembers its layout."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from sidebench.results.text import printable
from sidebench.ui.collector import Collector
from sidebench.ui.controller import Controller
from sidebench.ui.file_commands import FileCommands, dropped_paths
from sidebench.ui.importing.bar import TableBar
from sidebench.ui.inputs import Opener, Stream, Watcher, example_paths
from sidebench.ui.menus import Menus
from sidebench.ui.notices import Notices
from sidebench.ui.settings import settings
from sidebench.ui.sidebar import Sidebar
from sidebench.ui.tabs import KERNELS, Tabs
from sidebench.ui.top_bar import Activity, TopBar
from sidebench.ui.welcome import DoubleClickOffer, Welcome

if TYPE_CHECKING:
    from sidebench.ui.comparing.page import ComparePage

SIZE = QSize(1280, 720)
LARGEST_SIZE = QSize(1600, 1000)  # of a first start on a large screen
FRAME = QSize(8, 40)  # allowed for the title bar and borders, whose size is unknown until they are shown
SIDEBAR_WIDTH = 216
CHARTS_READY_MS = 500


class MainWindow(QMainWindow):
    def __init__(self, *, remember: bool = True) -> None:
        """Without `remember`, the layout is the default one and is not stored."""
        super().__init__()
        self._remember = remember
        self._sidebar_wanted = remember and settings().value("runs panel") == "shown"
        self.controller = Controller(self)
        self._collector = Collector(self, self._holds_results)
        self.notices = Notices()
        self.opener = Opener(self.controller, self.notices, remember)
        self.stream = Stream(self.controller, self.notices)
        self._watcher = Watcher(self.controller, self.notices)
        self.table_bar = TableBar(self.controller, self.opener, self.notices, remember)
        self.notices.add_line(self.table_bar)
        self.files = FileCommands(self, self.controller, self.opener, self.notices)
        self.activity = Activity(self.controller, self.opener, self.stream)
        self.sidebar = Sidebar(self.controller, self.files.open_files)
        choices = [
            ("Open…", self.files.open_files),
            ("Open examples", self.open_examples),
            ("Synthetic ML example", lambda: self.open_paths(example_paths("synthetic-*"))),
            ("Time this machine", lambda: self.tabs.time_this_machine()),
        ]
        self.double_click = DoubleClickOffer(self, self.notices)
        self.welcome = Welcome(choices, self.open_paths, self.double_click)
        self.tabs: Tabs = Tabs(self.controller, self.notices, self.welcome, lambda: self.activity.loading)
        self.menus = Menus(self)
        self.top_bar = TopBar(self.controller, self.tabs, self.activity, self.menus)
        self._lay_out()
        self.notices.answered.connect(self.tabs.show_compare)
        self.tabs.currentChanged.connect(self._show_sidebar)
        self.tabs.page_created.connect(self._take_page)
        self.tabs.run_saved.connect(lambda path: self.opener.open_paths([path]))
        self.opener.changed.connect(self.tabs.show_results)
        self.stream.changed.connect(self.tabs.show_results)
        self.controller.compared.connect(self._show_sidebar)
        self.controller.edited.connect(self._show_title)
        self._show_title()
        self._show_sidebar()
        self.welcome.setFocus()
        # Ready before a large file is. It must be on this thread: making Qt's types on another can crash.
        QTimer.singleShot(CHARTS_READY_MS, self, lambda: import_module("sidebench.ui.charts.panel"))

    @property
    def settled(self) -> bool:
        """Whether everything that was asked for is read, compared and drawn."""
        drawing = self.tabs.page is not None and self.tabs.page.chart.pending
        return not (self.activity.loading or self.controller.busy or self.table_bar.busy or drawing)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Adds files or folders to the comparison, in the background."""
        self.opener.open_paths(paths)
        if paths and self.tabs.currentIndex() >= KERNELS:
            self.tabs.show_compare()

    def receive(self, paths: Sequence[Path]) -> None:
        """Takes files from a later start, and comes to the front."""
        self.open_paths(paths)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def open_examples(self) -> None:
        self.open_paths(example_paths())

    def close_all(self) -> None:
        if self.files.may_discard_results():
            self.opener.cancel()
            self.stream.stop()
            self.notices.clear()
            self.controller.clear()
            self.tabs.show_compare()

    def toggle_sidebar(self) -> None:
        self._sidebar_wanted = not self.sidebar.isVisible()
        if not self.tabs.shows_results:
            self.tabs.show_compare()
        self._show_sidebar()

    def focus_next_pane(self) -> None:
        if page := self.tabs.page:
            every = page.table, page.chart, self.sidebar.runs, page.details.facts, page.toolbar.filter
            panes: list[QWidget] = [pane for pane in every if pane.isVisible() and not pane.size().isEmpty()]
            panes = panes or [self.top_bar.titles]
            current = next((place for place, pane in enumerate(panes) if pane.hasFocus()), -1)
            panes[(current + 1) % len(panes)].setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.opener.can_cancel:
            self.activity.cancel_work()
        elif self.tabs.page and self.tabs.page.toolbar.filter.hasFocus():
            self.tabs.page.toolbar.filter.clear()
            self.tabs.page.table.setFocus()
        else:
            self.notices.dismiss()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        if event.source() is None and (dropped_paths(data) or data.hasText()):
            # Never a move, after which the sender deletes the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open_data(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.files.may_discard_work(self.tabs.unsaved_work()) and self.files.may_discard_results()):
            event.ignore()
            return
        if self._remember:
            self._store_layout()
        self.shutdown()

    def shutdown(self) -> None:
        """Ends all work, child processes included."""
        self.tabs.shutdown()
        self.controller.stop()
        self.opener.abandon()
        self.stream.stop()
        self._watcher.stop()
        self.table_bar.stop()
        self._collector.hand_back()

    def _holds_results(self) -> bool:
        """Also on their way in, or only for Undo."""
        workspace = self.controller.workspace
        return self.activity.loading or bool(workspace.done or workspace.undone)

    def _lay_out(self) -> None:
        self.addToolBar(self.top_bar)
        self.setCentralWidget(self.tabs)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.sidebar)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(True)
        screen = self.screen().availableSize()
        roomy = (screen * 0.85).boundedTo(LARGEST_SIZE)
        self.resize(roomy.expandedTo(SIZE).boundedTo(screen - FRAME) if self._remember else SIZE)
        self.resizeDocks([self.sidebar], [SIDEBAR_WIDTH], Qt.Orientation.Horizontal)
        self.restoreGeometry(self._stored("geometry"))
        self.restoreState(self._stored("docks"))

    def _stored(self, key: str) -> QByteArray:
        value = settings().value(key) if self._remember else None
        return value if isinstance(value, QByteArray) else QByteArray()

    def _store_layout(self) -> None:
        stored = settings()
        stored.setValue("geometry", self.saveGeometry())
        stored.setValue("docks", self.saveState())
        stored.setValue("runs panel", "shown" if self._sidebar_wanted else "hidden")
        if self.tabs.page:
            stored.setValue("chart", self.tabs.page.divider.stored())

    def _take_page(self, page: "ComparePage") -> None:
        page.divider.restore(self._stored("chart"))
        self.sidebar.runs.run_picked.connect(page.show_run)

    def _show_sidebar(self) -> None:
        self.sidebar.setVisible(self.tabs.shows_results and self._sidebar_wanted)

    def _show_title(self) -> None:
        workspace = self.controller.workspace
        titles = [
            source.title for source in ([workspace.document] if workspace.document else workspace.sources)
        ]
        listed = ", ".join(titles) if len(titles) <= 3 else f"{titles[0]} and {len(titles) - 1:,} more"
        # Qt reads [*] as the place of the unsaved mark, and twice that as itself.
        name = printable(listed).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – sidebench" if name else "sidebench[*]")
        self.setWindowModified(bool(workspace.unsaved_runs))
