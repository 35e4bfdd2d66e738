"""The answer, the list of changes, the benchmarks of the chosen one, and their chart."""

from pathlib import Path

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.history.model import Change, History
from sidebench.present.charts.figure import Figure
from sidebench.present.history import wording
from sidebench.present.history.chart import history_figure
from sidebench.present.history.wording import BenchmarkText, ChangeText, StepText, heads
from sidebench.results.text import counted, printable
from sidebench.ui.charts.export import export
from sidebench.ui.charts.plot import Plot
from sidebench.ui.controller import Controller
from sidebench.ui.history.tables import SPARKLINE, RowTable
from sidebench.ui.widgets import PlainLabel, button, styled

MARGIN = 20
COMPARE = "Compare ›"
CHANGES_SHARE = 0.25  # of the page's height, at most


class HistoryPage(QFrame):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.history: History | None = None
        self._change: Change | None = None  # whose benchmarks are listed
        self.machines = QComboBox()
        self.machines.setAccessibleName("Machine and environment")
        self.headline, self.basis = PlainLabel(role="answer", wrap=True), PlainLabel(role="muted", wrap=True)
        self.changes, self.benchmarks = RowTable("Changes"), RowTable("Benchmarks")
        self.changes.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.listing = PlainLabel(role="heading")
        self.show_all = button("Show present levels", self.changes.clearSelection, "link")
        self.own = QCheckBox("Without the runner's share")
        self.own.setToolTip("Takes out what each run's benchmarks have in common")
        self.plot = Plot()
        self.plot.drag = "zoom"
        self.plot.check_output = lambda path: controller.workspace.check_output(path)
        self._lay_out()
        self.machines.currentIndexChanged.connect(self._show_machine)
        self.changes.selectionModel().selectionChanged.connect(self._list_benchmarks)
        self.changes.clicked.connect(self._clicked)
        self.changes.activated.connect(lambda index: self.compare_change(index.row()))
        self.benchmarks.selectionModel().selectionChanged.connect(self._draw)
        self.own.toggled.connect(self._draw)
        self.plot.rows_selected.connect(self._pick_change)
        controller.compared.connect(self.show_histories)

    def show_histories(self) -> None:
        if not self._controller.has_results:  # closed runs must not stay in memory
            self.history = self._change = None
            for table in (self.changes, self.benchmarks):
                table.show_rows((), (), lambda _: ())
            self.plot.show_figure(Figure([]))
        if not (histories := self._controller.histories) or self.history in histories:
            return
        names = [history.name for history in histories]
        with QSignalBlocker(self.machines):
            self.machines.clear()
            self.machines.addItems(
                [printable(f"{each.name}  ·  {counted(len(each.points), 'run')}") for each in histories]
            )
            known = self.history is not None and self.history.name in names
            self.machines.setCurrentIndex(names.index(self.history.name) if self.history and known else 0)
        self.machines.setVisible(len(histories) > 1)
        self._show_machine(self.machines.currentIndex())

    def compare_change(self, row: int) -> None:
        """Opens the full comparison of the runs before it with those after."""
        if self.history:
            change = self.history.changes[row]
            self._controller.compare_groups(*self.history.runs_around(change), _title(self.history, change))

    def has_chart(self) -> bool:
        return bool(self.plot.figure.panes)

    def export(self, path: Path) -> None:
        export([self.plot.page()], path)

    def copy_answer(self) -> None:
        QGuiApplication.clipboard().setText(f"{self.headline.text()}.\n{self.basis.text()}")
        self._controller.announced.emit("Copied the answer")

    def copy(self) -> None:
        table = self.benchmarks if self.benchmarks.hasFocus() else self.changes
        texts = [table.rows.texts(row)[:-1] for row in table.selected_rows()]
        lines = ("\t".join(map(printable, cells)) for cells in [table.rows.heads[:-1], *texts])
        QGuiApplication.clipboard().setText("\n".join(lines))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _lay_out(self) -> None:
        top, bar, bottom = QVBoxLayout(), QHBoxLayout(), QSplitter(childrenCollapsible=False)
        top.setContentsMargins(MARGIN, 10, MARGIN, 8)
        top.setSpacing(4)
        top.addWidget(self.machines, 0, Qt.AlignmentFlag.AlignLeft)
        for label in (self.headline, self.basis):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setMinimumWidth(1)  # a long word must not widen the window
            top.addWidget(label)
        bar.setContentsMargins(MARGIN, 10, MARGIN, 4)
        bar.setSpacing(12)
        for widget in (self.listing, self.show_all):
            bar.addWidget(widget)
        bar.addStretch(1)
        bar.addWidget(self.own)
        bottom.addWidget(_indented(self.benchmarks, 0))
        bottom.addWidget(self.plot)
        bottom.setSizes([5500, 4500])
        layout = QVBoxLayout(styled(self, "page"))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(top)
        layout.addWidget(_indented(self.changes, MARGIN - 8))
        layout.addLayout(bar)
        layout.addWidget(bottom, 1)
        self.setFocusProxy(self.changes)

    def _show_machine(self, index: int) -> None:
        """When runs arrive, what the user was looking at stays in sight."""
        earlier, chosen = self.history, self._change
        names = {self.benchmarks.benchmark_at(row).name for row in self.benchmarks.selected_rows()}
        history = self.history = (self._controller.histories or [])[index]
        self.headline.setText(printable(wording.answer(history)))
        self.basis.setText(wording.basis(history))
        self.own.setVisible(history.runner is not None)

        def ink(row: int, column: int) -> str:
            tone = wording.tone(history.changes[row])
            if column == len(ChangeText._fields):
                return "accent"
            return tone if column == 0 or not history.changes[row].weight else "text"

        def words(row: int) -> list[str]:
            return [*wording.change_text(history, history.changes[row]), COMPARE]

        self.changes.show_rows([*heads(ChangeText), ""], history.changes, words, ink)
        self.changes.setVisible(bool(history.changes))
        self._fit()
        rows = list(range(len(history.changes)))
        if is_same := earlier is not None and earlier.points[0].runs[0].id == history.points[0].runs[0].id:
            # The first change of a history that had none is news.
            rows = (
                [row for row in rows if _is_like(history.changes[row], chosen)]
                if earlier and earlier.changes
                else rows
            )
        if rows:
            self.changes.selectRow(rows[0])
        else:
            self._list_benchmarks()
        listed = range(len(self.benchmarks.rows.items)) if is_same and names else ()
        for row in [row for row in listed if self.benchmarks.benchmark_at(row).name in names][:1]:
            self.benchmarks.selectRow(row)

    def _fit(self) -> None:
        """Half a row at the end shows that there are more."""
        count = len(self.changes.rows.items)
        most = max(2, int(self.height() * CHANGES_SHARE / self.changes.verticalHeader().defaultSectionSize()))
        self.changes.setFixedHeight(self.changes.height_for(count if count <= most else most - 0.5) + 2)

    def _pick_change(self, rows: list[int]) -> None:
        """That of a mark in the chart."""
        if rows:
            self.changes.selectRow(rows[0])

    def _clicked(self, index: QModelIndex) -> None:
        if index.data() == COMPARE:
            self.compare_change(index.row())

    def _list_benchmarks(self) -> None:
        if not (history := self.history):
            return
        rows = self.changes.selected_rows()
        change = self._change = history.changes[rows[0]] if rows else None
        self.show_all.setVisible(change is not None)
        if change:
            self.listing.setText(printable(_title(history, change)))
            steps = wording.steps_of(history, change)
            moved = sum(change.shared or step in step.benchmark.steps for step in steps)

            def words(row: int) -> list[str]:
                text = wording.step_text(history, steps[row])
                return (
                    [*text, ""]
                    if row < moved
                    else [*text[:3], "no step" if change.lead.until is None else "no creep", "", ""]
                )

            self.benchmarks.show_rows(
                [*heads(StepText), SPARKLINE], steps, words, lambda row, _: "text" if row < moved else "muted"
            )
        else:
            self.listing.setText(counted(len(history.benchmarks), "benchmark"))
            every = wording.by_interest(history)
            self.benchmarks.show_rows(
                [*heads(BenchmarkText), SPARKLINE],
                every,
                lambda row: [*wording.benchmark_text(history, every[row]), ""],
            )
        self._draw()

    def _draw(self) -> None:
        if self.history:
            rows = self.benchmarks.selected_rows() or [0]
            shown = [self.benchmarks.benchmark_at(row) for row in rows]
            self.plot.show_figure(
                history_figure(self.history, shown, self.own.isChecked() and bool(self.history.runner))
            )


def _title(history: History, change: Change) -> str:
    return f"Before and after {wording.commits(history, change.lead)}"


def _is_like(change: Change, other: Change | None) -> bool:
    if other is None or other.lead.benchmark.name not in {step.benchmark.name for step in change.steps}:
        return False
    return change.lead.earliest <= other.lead.latest and other.lead.earliest <= change.lead.latest


def _indented(table: QWidget, right: int) -> QWidget:
    """So that its text lines up with the answer's."""
    holder = QWidget()
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(MARGIN - 8, 0, right, 0)
    layout.addWidget(table)
    return holder
