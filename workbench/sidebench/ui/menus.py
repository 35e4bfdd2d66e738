"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QApplication, QMenu, QTextEdit

from sidebench.ui.settings import forget_files, recent_files
from sidebench.ui.tabs import COMPARE, SYSTEMS, TITLES
from sidebench.ui.theme import THEMES, choose_theme, chosen_theme
from sidebench.ui.widgets import Shortcut, action, add_choice, caption

if TYPE_CHECKING:
    from sidebench.present.formats import FileFormat
    from sidebench.ui.comparing.commands import TableCommands
    from sidebench.ui.comparing.page import ComparePage
    from sidebench.ui.history.page import HistoryPage
    from sidebench.ui.main_window import MainWindow

Key = QKeySequence.StandardKey
REPORTS: "list[tuple[str, FileFormat, str]]" = [
    ("&HTML report", "html", ".html"),
    ("&Markdown", "markdown", ".md"),
    ("&CSV", "csv", ".csv"),
    ("&Excel workbook", "xlsx", ".xlsx"),
    ("&JSON", "json", ".json"),
    ("&Text table", "table", ".txt"),
]
CHARTS = [("&PNG", ".png"), ("&SVG", ".svg"), ("P&DF", ".pdf")]
FILES_LISTED = 25  # the Runs panel has the rest


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._needing_results: list[QAction] = []
        self._needing_comparison: list[QAction] = []  # and not a history
        bar = window.menuBar()
        self.file = bar.addMenu("&File")
        self.edit = bar.addMenu("&Edit")
        self.view = bar.addMenu("&View")
        bar.addMenu(window.sidebar.menu)
        self._undo = self._add(self.edit, "&Undo", window.controller.undo, Key.Undo)
        self._redo = self._add(self.edit, "&Redo", window.controller.redo, Key.Redo, "Ctrl+Y", "Ctrl+Shift+Z")
        self._fill_file(self.file)
        self._fill_edit(self.edit)
        self._fill_view(self.view)
        self._fill_help(bar.addMenu("&Help"))
        self.open_files, self._closing = QMenu(window), QMenu("&Close", window)
        self.open_files.aboutToShow.connect(self._fill_open_files)
        window.controller.edited.connect(self._enable)
        window.controller.compared.connect(self._enable)
        self._enable()

    def _add(self, menu: QMenu, text: str, run: Callable[[], object], *shortcuts: Shortcut) -> QAction:
        added = action(self._window, text, run, *shortcuts)
        menu.addAction(added)
        return added

    def toggle_history(self) -> None:
        self._window.tabs.show_compare()
        self._window.controller.show_history(self._window.controller.histories is None)

    def _on_results(self, menu: QMenu, text: str, run: Callable[[], object], *shortcuts: Shortcut) -> QAction:
        self._needing_results.append(self._add(menu, text, run, *shortcuts))
        return self._needing_results[-1]

    def _on_page(
        self, menu: QMenu, text: str, run: "Callable[[ComparePage], object]", *shortcuts: Shortcut
    ) -> None:
        """Adds a command that needs a comparison."""
        tabs = self._window.tabs
        added = self._add(menu, text, lambda: tabs.page and run(tabs.page), *shortcuts)
        self._needing_comparison.append(added)

    def _fill_file(self, menu: QMenu) -> None:
        window, files = self._window, self._window.files
        self._add(menu, "&Open…", files.open_files, Key.Open)
        self._add(menu, "Open &folder…", files.open_folder, "Ctrl+Shift+O")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        self._add(menu, "Open e&xamples", window.open_examples)
        self._add(menu, "&Time this machine", window.tabs.time_this_machine)
        self._add(menu, "Race co&mmands…", window.tabs.race_commands)
        menu.addSeparator()
        self._on_results(menu, "&Save", files.save, Key.Save)
        self._on_results(menu, "Save &as…", files.save_as, Key.SaveAs, "Ctrl+Shift+S")
        export = self.export = menu.addMenu("&Export")
        self._needing_results.append(export.menuAction())
        for kind, format, suffix in REPORTS:
            run = partial(files.export_report, kind.replace("&", ""), format, suffix)
            needing = self._needing_comparison if format in ("csv", "xlsx") else self._needing_results
            needing.append(self._add(export, f"{kind}…", run))
        export.addSeparator()
        for kind, suffix in CHARTS:
            run = partial(self._export_chart, kind.replace("&", ""), suffix)
            self._on_results(export, f"Chart as {kind}…", run)
        self._add(export, "Chart to the clip&board", self._copy_chart)
        menu.addSeparator()
        menu.addAction(window.double_click)
        menu.aboutToShow.connect(window.double_click.refresh)
        menu.addSeparator()
        self._on_results(menu, "&Close all", window.close_all, Key.Close, "Ctrl+W")
        self._add(menu, "&Quit", window.close, Key.Quit, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(caption(path), partial(self._window.open_paths, [Path(path)]))
        menu.addSeparator()
        menu.addAction("&Clear this list", forget_files).setEnabled(bool(recent_files()))

    def _fill_edit(self, menu: QMenu) -> None:
        menu.addSeparator()
        self._on_results(menu, "&Copy", self._copy, Key.Copy)
        self.copy_answer = self._on_results(menu, "Copy a&nswer", self._copy_answer, "Ctrl+Shift+C")
        self._add(menu, "Copy c&hart", self._copy_chart, "Ctrl+Alt+C")
        self._add(menu, "&Paste results", self._paste, Key.Paste)
        self._on_page(menu, "Select &all", self._select_all, Key.SelectAll)
        menu.addSeparator()
        self._on_page(menu, "&Search", self._find, Key.Find)
        self._on_page(menu, "Set unit and &direction…", lambda page: page.commands.ask_for_units(), "Ctrl+U")

    def _fill_view(self, menu: QMenu) -> None:
        window = self._window
        for index, title in enumerate(TITLES):
            show = self._add(menu, title, partial(window.tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
            if index == SYSTEMS:
                self._needing_comparison.append(show)
        self._on_results(menu, "&History or comparison", self.toggle_history, "Ctrl+Shift+H")
        menu.addSeparator()
        self._on_page(menu, "&Next section", lambda page: page.turn_section(1), "Ctrl+]")
        self._on_page(menu, "&Previous section", lambda page: page.turn_section(-1), "Ctrl+[")
        self._on_page(
            menu, "Use this column as &baseline", lambda page: page.commands.make_baseline(), "Ctrl+B"
        )
        self._on_page(menu, "&Sort by this column", lambda page: page.commands.sort_by_current(), "Ctrl+T")
        self._on_page(menu, "&Group by family", lambda page: page.commands.group_by_family(), "Ctrl+G")
        self._on_page(menu, "&Unfold all rows", lambda page: page.table.unfold_all(True))
        self._on_page(menu, "&Fold all rows", lambda page: page.table.unfold_all(False))
        menu.addSeparator()
        self._runs_panel = self._add(menu, "Show or hide the &runs", window.toggle_sidebar, "F9")
        self._needing_comparison.append(self._runs_panel)
        self._on_page(menu, "Show or hide the &chart", lambda page: page.divider.toggle_chart(), "Shift+F9")
        self._on_page(menu, "Next p&ane", lambda _: window.focus_next_pane(), "F6")
        themes = menu.addMenu("&Theme")
        choices = QActionGroup(themes)
        for theme in THEMES:
            add_choice(
                themes, f"&{theme.capitalize()}", theme == chosen_theme(), partial(choose_theme, theme)
            )
            choices.addAction(themes.actions()[-1])

    def _fill_help(self, menu: QMenu) -> None:
        self._add(menu, "&Manual", lambda: self._show_manual(""), Key.HelpContents, "F1")
        self._add(menu, "&Keys", lambda: self._show_manual("keys"), "Ctrl+/")
        about = self._add(menu, "&About sidebench", self._show_about)
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _fill_open_files(self) -> None:
        """Each file's tick shows or hides its runs."""
        controller, menu, closing = self._window.controller, self.open_files, self._closing
        sources, hidden = controller.workspace.sources, set(controller.view.hidden)
        open_ids = {run.id for run in controller.workspace.runs}
        menu.clear()
        closing.clear()
        titles = [source.title for source in sources]
        for source in sources[:FILES_LISTED]:
            ids = [run.id for run in source.runs if run.id in open_ids]
            name = caption(source.title if titles.count(source.title) == 1 else source.key)
            is_hidden = hidden.issuperset(ids)
            add_choice(menu, name, not is_hidden, partial(controller.show_runs, ids, is_hidden))
            closing.addAction(name, partial(controller.close_runs, ids))
        menu.addSeparator()
        menu.addAction("&Add files…", self._window.files.open_files)
        menu.addMenu(closing)
        menu.addAction(self._runs_panel)

    def _enable(self) -> None:
        workspace = self._window.controller.workspace
        for each in self._needing_results:
            each.setEnabled(bool(workspace.sources))
        for each in self._needing_comparison:
            each.setEnabled(bool(workspace.sources) and not self._window.controller.histories)
        travels = (self._undo, "&Undo", workspace.done), (self._redo, "&Redo", workspace.undone)
        for each, verb, steps in travels:
            each.setEnabled(bool(steps))
            each.setText(f"{verb} {steps[-1].label.lower()}" if steps else verb)

    def _copier(self) -> "HistoryPage | TableCommands | None":
        tabs = self._window.tabs
        return tabs.shown_history or (tabs.page.commands if tabs.page else None)

    def _copy_answer(self) -> None:
        if owner := self._copier():
            owner.copy_answer()

    def _copy(self) -> None:
        tabs, focus = self._window.tabs, QApplication.focusWidget()
        if isinstance(focus, QTextEdit) and focus.textCursor().hasSelection():
            focus.copy()
        elif tabs.currentIndex() == SYSTEMS and tabs.systems:
            tabs.systems.copy()
        elif tabs.currentIndex() == COMPARE and (owner := self._copier()):
            owner.copy()

    def _select_all(self, page: "ComparePage") -> None:
        focus = QApplication.focusWidget()
        (focus if isinstance(focus, QAbstractItemView) else page.table).selectAll()

    def _show_manual(self, section: str) -> None:
        from sidebench.ui.help import show_manual

        show_manual(self._window, section)

    def _show_about(self) -> None:
        from sidebench.ui.help import show_about

        show_about(self._window)

    def _paste(self) -> None:
        self._window.files.open_data(QGuiApplication.clipboard().mimeData())

    def _find(self, page: "ComparePage") -> None:
        self._window.tabs.setCurrentIndex(COMPARE)
        page.toolbar.filter.setFocus()
        page.toolbar.filter.selectAll()

    def _export_chart(self, kind: str, suffix: str) -> None:
        tabs = self._window.tabs
        if chart := tabs.shown_history or (tabs.page and tabs.page.chart.panel()):
            self._window.files.export_chart(chart, kind, suffix)

    def _copy_chart(self) -> None:
        from sidebench.ui.charts.plot import copy_in_sight

        self._window.controller.announced.emit(copy_in_sight(self._window))
