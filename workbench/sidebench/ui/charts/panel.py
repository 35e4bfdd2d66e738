"""The chart under the table: its kinds, its options, and its link to the selection."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSizePolicy, QTabBar, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Section
from sidebench.results.errors import WriteError
from sidebench.results.text import printable
from sidebench.ui.charts.export import export, image
from sidebench.ui.charts.figure import Figure
from sidebench.ui.charts.kinds.catalogue import KINDS, best_kind, chart, kinds_for
from sidebench.ui.charts.kinds.curves import numeric_parameters
from sidebench.ui.charts.kinds.scaling import has_throughput
from sidebench.ui.charts.kinds.subject import PAGE, WINDOW, Subject
from sidebench.ui.charts.plot import Plot
from sidebench.ui.charts.poster import Poster
from sidebench.ui.widgets import PlainLabel, button, tooltip


class ChartPanel(QWidget):
    rows_selected = Signal(list)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.kind = ""  # the one on show
        self._subject: Subject | None = None
        self._drawn: Subject | None = None  # what the kind can show of it
        self._followed: frozenset[str] = frozenset()  # the rows that the chart is about
        self._selected: frozenset[str] = frozenset()
        self._clicked: frozenset[str] | None = None
        self._chosen_kind = self._chosen_parameter = ""
        self.plot = Plot()
        self.plot.setAccessibleName("Chart")
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Kind of chart")
        self.parameters = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.parameters.setToolTip("The parameter along the horizontal axis")
        self.parameters.setMaximumWidth(200)
        self.throughput = QCheckBox("Throughput")
        self.note = _Note(role="muted")
        self.reset_button = button("Reset zoom", self.plot.reset_zoom, "link")
        self._lay_out()
        self.tabs.currentChanged.connect(self._choose_kind)
        self.tabs.tabBarClicked.connect(self._keep_kind)
        self.parameters.activated.connect(self._choose_parameter)
        self.throughput.toggled.connect(self._redraw)
        self.plot.row_clicked.connect(self._select_row)
        self.plot.zoom_changed.connect(self._offer_reset)
        self.show_section(None, ())

    def show_section(self, section: Section | None, selected_row_ids: Sequence[str]) -> None:
        """New data for the same section and selection keeps the kind, the zoom and the legend's toggles."""
        selected = frozenset(selected_row_ids)
        if section is None or self._subject is None or section.id != self._subject.section.id:
            self.plot.canvas.hidden.clear()
            self._follow(selected, "")
        elif selected not in (self._selected, self._clicked):
            # A click in the chart only highlights its row, so that the chart stays under the pointer.
            self._follow(selected, self._chosen_kind)
        if selected != self._selected:
            self._selected, self._clicked = selected, None
        self._subject = Subject(section, _indices(section, self._followed), WINDOW) if section else None
        self._redraw()

    def has_chart(self) -> bool:
        return bool(self.kind)

    def export(self, path: Path) -> None:
        export([self._poster()], path)

    def copy_to_clipboard(self) -> None:
        QGuiApplication.clipboard().setImage(image([self._poster()]))

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        bar.setContentsMargins(0, 0, 8, 0)
        bar.setSpacing(10)
        for widget in (self.tabs, self.parameters, self.throughput, self.note, self.reset_button):
            bar.addWidget(widget, stretch=int(widget is self.note))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self.plot, 1)

    def _follow(self, rows: frozenset[str], kept_kind: str) -> None:
        self._followed = rows
        if kept_kind != "overview":  # which shows every row, whatever is selected
            self.kind = ""
            self.plot.reset_zoom()

    def _choose_kind(self, index: int) -> None:
        self._chosen_kind = self.tabs.tabData(index)
        self._follow(self._selected, "")
        self.show_section(self._subject.section if self._subject else None, list(self._selected))

    def _keep_kind(self, index: int) -> None:
        """A click on the tab that is already current also chooses it."""
        if index == self.tabs.currentIndex():
            self._chosen_kind = self.kind

    def _choose_parameter(self, index: int) -> None:
        self._chosen_parameter = self.parameters.itemData(index)
        self.plot.reset_zoom()
        self._redraw()

    def _select_row(self, row: int) -> None:
        assert self._subject
        self._clicked = frozenset([self._subject.section.rows[row].id])
        self.plot.highlight([row])
        self.rows_selected.emit(list(self._clicked))

    def _offer_reset(self) -> None:
        self.reset_button.setVisible(self.plot.canvas.is_zoomed())

    def _redraw(self) -> None:
        subject = self._subject
        offered = kinds_for(replace(subject, selected=())) if subject else []
        self.kind = next((name for name in (self._chosen_kind, self.kind) if name in offered), "")
        if subject and offered:
            self.kind = self.kind or best_kind(subject, offered)
        self._show_tabs(offered)
        figure, remarks = Figure([]), ["Nothing to chart."]
        self._drawn = subject = self._narrowed(subject) if subject and offered else None
        if subject and self._subject:
            figure = chart(subject, self.kind)
            unmet = bool(self._subject.selected) and not subject.selected
            remarks = ["The selection has nothing for this chart."] * unmet + figure.omissions + figure.notes
        self.parameters.setVisible(self.kind == "scaling" and self.parameters.count() > 1)
        self.throughput.setVisible(self.kind == "scaling" and self.throughput.isEnabled())
        self.note.setText(" ".join(remarks))
        self.note.setToolTip(tooltip("\n".join(remarks)))
        self.plot.show_figure(figure)
        self.plot.highlight(self._highlighted(subject) if subject else ())

    def offered_kinds(self) -> list[str]:
        return [self.tabs.tabData(index) for index in range(self.tabs.count())]

    def _show_tabs(self, offered: list[str]) -> None:
        with QSignalBlocker(self.tabs):
            if offered != self.offered_kinds():
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for index, name in enumerate(offered):
                    self.tabs.addTab(name.capitalize())
                    self.tabs.setTabData(index, name)
                    self.tabs.setTabToolTip(index, KINDS[name].purpose)
            if offered:
                self.tabs.setCurrentIndex(offered.index(self.kind))

    def _narrowed(self, subject: Subject) -> Subject:
        """What the current kind can show of the subject, with the options that it offers."""
        if subject.selected and not KINDS[self.kind].applies(subject):
            subject = replace(subject, selected=())
        if self.kind != "scaling":
            return subject
        names = numeric_parameters(subject)
        parameter = self._chosen_parameter if self._chosen_parameter in names else names[0]
        self.parameters.clear()
        for name in names:
            self.parameters.addItem(printable(name), name)
        self.parameters.setCurrentIndex(names.index(parameter))
        self.throughput.setEnabled(has_throughput(subject, parameter))
        throughput = self.throughput.isEnabled() and self.throughput.isChecked()
        return replace(subject, parameter=parameter, throughput=throughput)

    def _highlighted(self, subject: Subject) -> tuple[int, ...]:
        """The selection, unless the chart shows nothing else."""
        shows_more = (
            self.kind in ("overview", "scaling") or self._selected != self._followed or not subject.selected
        )
        return _indices(subject.section, self._selected) if shows_more else ()

    def _poster(self) -> Poster:
        """A page has room for more rows than the panel, but a zoom belongs to the chart on screen."""
        canvas = self.plot.canvas
        if self._drawn is None:
            raise WriteError("there is no chart to export")
        if canvas.is_zoomed():
            return Poster(canvas.figure, canvas.hidden, [item.zoom for item in canvas.panes])
        return Poster(chart(replace(self._drawn, room=PAGE), self.kind), canvas.hidden)


def _indices(section: Section, row_ids: frozenset[str]) -> tuple[int, ...]:
    return tuple(index for index, row in enumerate(section.rows) if row.id in row_ids) if row_ids else ()


class _Note(PlainLabel):
    """One line that gives way to its neighbours."""

    def __init__(self, role: str) -> None:
        super().__init__(role=role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
