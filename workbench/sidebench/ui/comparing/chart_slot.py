"""The chart's place on the Compare tab: beside the table or under it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings
from sidebench.ui.controller import Controller
from sidebench.ui.table.grid import TableRoom
from sidebench.ui.widgets import arrange

if TYPE_CHECKING:
    from sidebench.ui.charts.panel import ChartPanel

REDRAW_MS = 40
FIRST_DRAW_MS = 10
LEAST_CHART_WIDTH = 400
LEAST_HEIGHT = 270  # of the table and of the chart, one above the other
LEAST_SCROLLING_WIDTH = 600
SPARE_HEIGHT = 45  # under a short table, for a scroll bar and the line of details
TABLE_SHARES = (0.54, 0.62)  # the least, and the most that it gets without need


class ChartSlot(QWidget):
    """Makes the chart only after the table has painted: importing pyqtgraph takes a while."""

    rows_selected = Signal(list)
    maximised = Signal(bool)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._panel: ChartPanel | None = None
        self._wanted: tuple[Section | None, Sequence[str]] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.panel)
        self._layout = arrange(QVBoxLayout(self))
        self.setMinimumHeight(160)

    @property
    def pending(self) -> bool:
        return self._wanted is not None

    def show_later(self, section: Section | None, row_ids: Sequence[str]) -> None:
        """A burst of calls costs one redraw."""
        self._wanted = (section, row_ids)
        if not self._timer.isActive():
            self._timer.start(REDRAW_MS if self._panel else FIRST_DRAW_MS)

    def shutdown(self) -> None:
        self._timer.blockSignals(True)  # stopping would not do: a late event may start it again

    def panel(self) -> "ChartPanel":
        """The chart, brought up to date."""
        if self._panel is None:
            from sidebench.ui.charts.panel import ChartPanel

            self._panel = ChartPanel()
            self._panel.rows_selected.connect(self.rows_selected)
            self._panel.maximised.connect(self.maximised)
            self._panel.settings_changed.connect(self._keep)
            self._panel.plot.check_output = lambda path: self._controller.workspace.check_output(path)
            self._layout.addWidget(self._panel)
            self._panel.show()  # it takes its size now, or the first chart would be laid out twice
            self.setFocusProxy(self._panel.plot)
        if self._wanted:
            wanted, self._wanted = self._wanted, None
            self._panel.show_section(*wanted, self._controller.view)
        return self._panel

    def _keep(self, settings: ChartSettings) -> None:
        self._controller.change_view("Change the chart", self._controller.view.with_chart(settings))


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
        too_narrow = max(needed.width, LEAST_CHART_WIDTH) > spare
        stacked = too_narrow and (spare < LEAST_SCROLLING_WIDTH or not too_low)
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
