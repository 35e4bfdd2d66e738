"""Timing runs in the common table and chart, with this machine's earlier timings beside the chart."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QSplitter,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Section
from sidebench.analysis.view import View
from sidebench.formats.load import load_path
from sidebench.measure.storage import save_runs, saved_files
from sidebench.pinn.contest import SHARE_OF_PEAK
from sidebench.pinn.findings import findings
from sidebench.results.document import SUFFIX, write_document
from sidebench.results.errors import ReadError, WriteError
from sidebench.results.model import Run
from sidebench.results.text import counted, printable, sentence
from sidebench.ui.comparing.chart_slot import ChartSlot
from sidebench.ui.table.view import ComparisonTable
from sidebench.ui.widgets import PlainLabel, button, styled, tooltip

_MOST_LISTED = 100
_INVITATION = (
    "Choose benchmarks and back ends, then press Run. Each kernel is checked against a float64 reference "
    "before it is timed. The first run also compiles them; later runs start at once."
)


@dataclass(eq=False)
class Timing:
    """The runs of one press of Run."""

    runs: list[Run]
    path: Path | None = None
    trouble: str = ""  # why it is not in the data folder

    def save(self) -> None:
        """In the data folder, or failing that in the temporary one, so that it can still be compared."""
        try:
            self.path = save_runs(self.runs)
        except WriteError as error:
            self.trouble = str(error)
            with suppress(OSError, WriteError):
                self.save_as(Path(tempfile.mkdtemp(prefix="sidebench-")) / f"timing{SUFFIX}")

    def save_as(self, path: Path) -> None:
        write_document(path, self.runs)
        self.path = path

    @property
    def names(self) -> str:
        return " · ".join(run.name for run in self.runs)

    @property
    def moment(self) -> str:
        try:
            return f"{datetime.fromisoformat(self.runs[0].date).astimezone():%d %b %H:%M}"
        except ValueError:
            return ""


class EarlierTimings(QTreeWidget):
    chosen = Signal(object)  # a Timing
    compare_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.timings: list[Timing] = []
        self.setAccessibleName("Earlier runs")
        self.setHeaderLabels(["Earlier runs", ""])
        self.setRootIsDecorated(False)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.itemSelectionChanged.connect(self._announce_choice)
        self.itemActivated.connect(lambda item: self.compare_requested.emit(self._timing_of(item)))
        for path in reversed(saved_files()[:_MOST_LISTED]):
            with suppress(ReadError):  # opening that file tells what is wrong with it
                self.add(Timing(load_path(path).runs, path))

    def add(self, timing: Timing) -> None:
        if not timing.runs:
            return
        self.timings.insert(0, timing)
        benchmarks = counted(
            len({each.name for run in timing.runs for each in run.measurements}), "benchmark"
        )
        item = QTreeWidgetItem([f" {printable(timing.names)}\n {timing.moment} · {benchmarks}"])
        facts = [timing.names, timing.runs[0].system.get("Network", ""), str(timing.path or "Not saved")]
        item.setToolTip(0, tooltip("\n".join(facts)))
        item.setSizeHint(0, QSize(0, 2 * self.fontMetrics().height() + 10))
        self.insertTopLevelItem(0, item)
        self.setItemWidget(item, 1, button("Compare", lambda: self.compare_requested.emit(timing), "link"))

    def _timing_of(self, item: QTreeWidgetItem) -> Timing:
        return self.timings[self.indexOfTopLevelItem(item)]

    def _announce_choice(self) -> None:
        for item in self.selectedItems():
            self.chosen.emit(self._timing_of(item))


class TimingResults(QStackedWidget):
    def __init__(self, missing: str) -> None:
        super().__init__()
        self.section: Section | None = None
        self._findings: list[str] = []
        self.table, self.chart, self.history = ComparisonTable(), ChartSlot(), EarlierTimings()
        self.remarks = PlainLabel(wrap=True)
        self.remarks.setContentsMargins(10, 6, 10, 6)
        self.table.picked.connect(self._follow_selection)
        self.chart.rows_selected.connect(self.table.select_rows)
        above = styled(QWidget(), "page")
        layout = QVBoxLayout(above)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.remarks)
        below = _splitter(Qt.Orientation.Horizontal, {self.chart: 560, self.history: 210})
        for neighbour in (above, self.history):
            self.chart.maximised.connect(neighbour.setHidden)
        self._invitation = _invitation(missing)
        self._results = _splitter(Qt.Orientation.Vertical, {above: 290, below: 310})
        self.addWidget(self._invitation)
        self.addWidget(self._results)

    def show_runs(self, runs: Sequence[Run]) -> None:
        sections = Comparer(runs).compare(View()).sections if runs else []
        # Back ends are sections apart only until they have a row in common.
        self.section = max(sections, key=lambda section: len(section.columns), default=None)
        self._findings = findings(runs)
        self.setCurrentWidget(self._results if runs or self.history.timings else self._invitation)
        self.table.show_section(self.section)
        self._follow_selection()

    def _follow_selection(self) -> None:
        section, selected = self.section, self.table.selected_rows()
        self.chart.show_later(section, [section.rows[row].id for row in selected] if section else [])
        lines = [_describe_row(section, selected[0])] if section and len(selected) == 1 else self._findings
        self.remarks.setText("\n".join(lines))
        self.remarks.setVisible(bool(lines))


def _describe_row(section: Section, row: int) -> str:
    cells = (section.cell(row, column) for column in range(len(section.columns)))
    sources = [source for cell in cells if cell for source in cell.sources]
    facts = [sentence(each.workload) for _, each in sources[:1]]
    facts += [
        f"{run.name}: {each.details[SHARE_OF_PEAK]} of the measured peak"
        for run, each in sources
        if SHARE_OF_PEAK in each.details
    ]
    return " · ".join(facts)


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.setChildrenCollapsible(False)
    for index, (widget, size) in enumerate(sizes.items()):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, size // 100)
    splitter.setSizes(list(sizes.values()))
    return splitter


def _invitation(missing: str) -> QWidget:
    page = styled(QWidget(), "page")
    layout = QVBoxLayout(page)
    layout.setContentsMargins(72, 24, 72, 24)
    layout.setSpacing(10)
    layout.addStretch(2)
    layout.addWidget(PlainLabel("Time this machine", "title"))
    layout.addWidget(PlainLabel(_INVITATION, wrap=True))
    if missing:
        layout.addSpacing(14)
        layout.addWidget(PlainLabel("Not available here", "heading"))
        cures = PlainLabel(missing, "muted", wrap=True)
        cures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout.addWidget(cures)
    layout.addStretch(3)
    return page
