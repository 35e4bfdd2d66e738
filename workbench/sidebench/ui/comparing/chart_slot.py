"""Holds the chart, which is made only after the table has painted: importing pyqtgraph takes a while."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings
from sidebench.ui.controller import Controller

if TYPE_CHECKING:
    from sidebench.ui.charts.panel import ChartPanel

REDRAW_MS = 40
FIRST_DRAW_MS = 10


class ChartSlot(QWidget):
    rows_selected = Signal(list)
    maximised = Signal(bool)

    def __init__(self, controller: Controller | None = None) -> None:
        """The chart's settings are kept in the view of `controller`."""
        super().__init__()
        self._controller = controller
        self._panel: ChartPanel | None = None
        self._wanted: tuple[Section | None, Sequence[str]] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.panel)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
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
            if controller := self._controller:
                self._panel.plot.check_output = lambda path: controller.workspace.check_output(path)
            self._layout.addWidget(self._panel)
            self._panel.show()  # it takes its size now, or the first chart would be laid out twice
            self.setFocusProxy(self._panel.plot)
        if self._wanted:
            wanted, self._wanted = self._wanted, None
            self._panel.show_section(*wanted, self._controller.view if self._controller else None)
        return self._panel

    def _keep(self, settings: ChartSettings) -> None:
        if self._controller:
            self._controller.change_view("Change the chart", self._controller.view.with_chart(settings))
