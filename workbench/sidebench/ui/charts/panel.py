"""The chart beside the table: its kind, its settings, and its link to the selection."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings, View
from sidebench.present.charts.catalogue import KINDS, Chart, chart, offered_kinds, run_ids, subject_of
from sidebench.present.charts.figure import Figure
from sidebench.present.charts.subject import Subject
from sidebench.ui.charts.export import export
from sidebench.ui.charts.plot import Plot
from sidebench.ui.table.view import MOST_NAMED
from sidebench.ui.widgets import add_choice, arrange, button, caption, popup_menu

_MENUS = {"x": "&Across", "y": "&Upward", "series": "A &line for each", "panes": "A &pane for each"}


class ChartPanel(QWidget):
    rows_selected = Signal(list)  # their ids
    settings_changed = Signal(ChartSettings)  # for the owner to keep in its view
    maximised = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None  # the one on show
        self._section: Section | None = None
        self._view = View()
        self._colours: dict[Hashable, dict[str, int]] = {}
        self._selected: frozenset[str] = frozenset()
        self._followed: frozenset[str] = frozenset()  # the rows that the chart is about
        self._picks: list[frozenset[str]] = []  # made in the chart, and yet to come back from the table
        self.plot = Plot()
        self.plot.setAccessibleName("Chart")
        self.plot.rows_selected.connect(self._pick)
        self.plot.zoom_changed.connect(self._place_controls)
        self.plot.menu_opening.connect(self._add_settings)
        self.reset_button = button("Reset zoom", self.plot.reset_zoom, "link")
        self.kind_button = button("", self._open_menu, "link")
        self.kind_button.setAccessibleName("Kind of chart")
        self.log_button = button("Log", self._toggle_log, "link")
        self.log_button.setCheckable(True)
        self.maximise_button = button("⤢", lambda: None, "link")
        self.maximise_button.setCheckable(True)
        self.maximise_button.setAccessibleName("Maximise the chart")
        self.maximise_button.setToolTip("Maximise the chart, or restore it")
        self.maximise_button.toggled.connect(self.maximised)
        arrange(QVBoxLayout(self), self.plot)
        self._controls = QWidget(self)
        arrange(
            QHBoxLayout(self._controls), self.kind_button, self.log_button, self.maximise_button, spacing=2
        )
        self.reset_button.setParent(self)
        self._redraw()

    @property
    def kind(self) -> str:
        return self.chart.kind.name if self.chart else ""

    @property
    def settings(self) -> ChartSettings:
        return self._view.chart_for(run_ids(self._section)) if self._section else ChartSettings()

    def show_section(self, section: Section | None, row_ids: Sequence[str], view: View | None = None) -> None:
        """New data for the same section and selection keeps the zoom and what is hidden."""
        selected, shown = frozenset(row_ids), (self._followed, self._view)
        picked = selected in self._picks
        moved = selected != self._selected and not picked
        if picked:
            del self._picks[: self._picks.index(selected) + 1]
        if section is None or self._section is None or section.id != self._section.id:
            self._colours = {}
            self.plot.hidden.clear()
            self.plot.laid_out.zooms.clear()
            moved = True
        # Rows picked in the chart are only highlighted, so that it stays under the pointer.
        if moved or not selected:
            self._followed = selected
        if moved:
            self._picks.clear()
        is_new = section is not self._section
        self._section, self._selected, self._view = section, selected, view or self._view
        if is_new or (self._followed, self._view) != shown:
            self._redraw(reveal=moved)
        elif moved:
            self._highlight(reveal=True)

    def has_chart(self) -> bool:
        return self.chart is not None

    def export(self, path: Path) -> None:
        export([self.plot.page()], path)

    def change(self, **fields: object) -> None:
        """Changes the settings of the section on show."""
        self._choose(self.settings.changed(**fields))

    def _choose(self, settings: ChartSettings) -> None:
        if self._section:
            settings = settings.changed(runs=tuple(run_ids(self._section)))
            self._followed = self._followed if settings.kind == self.settings.kind else self._selected
            self._view = self._view.with_chart(settings)
            self._redraw(reveal=True)
            self.settings_changed.emit(settings)

    def _subject(self, section: Section, selected: list[int]) -> Subject:
        subject = replace(subject_of(section, self._view), selected=selected)
        known = self.chart.subject.memory if self.chart and self.chart.subject.section is section else {}
        return replace(subject, memory=known, colours=self._colours)

    def _indices(self, row_ids: frozenset[str]) -> list[int]:
        found = map(self._section.index_of, row_ids) if self._section else ()
        return sorted(index for index in found if index is not None)

    def _redraw(self, reveal: bool = False) -> None:
        section = self._section
        self.chart = chart(self._subject(section, self._indices(self._followed))) if section else None
        blank = Figure([], subtitle="Nothing to chart." if section else "")
        self.kind_button.setText(f"{self.kind.capitalize()} ▾")
        self.log_button.setChecked(self._is_log())
        self._controls.setVisible(self.chart is not None or self.maximise_button.isChecked())
        self._controls.adjustSize()
        self.plot.controls_width = self._controls.width()
        self.plot.show_figure(self.chart.figure if self.chart else blank)
        self._highlight(reveal)

    def _highlight(self, reveal: bool) -> None:
        """The selection, unless the chart shows nothing else."""
        rows = self._indices(self._selected)
        series = (each for pane in self.plot.figure.panes for each in pane.series)
        drawn = (each.rows for each in series if each.rows is not None)
        if rows and self._followed == self._selected and all(np.isin(each, rows).all() for each in drawn):
            rows = []
        self.plot.highlight(rows, reveal)

    def _pick(self, rows: list[int]) -> None:
        if len(rows) > MOST_NAMED:  # the table holds no more
            rows = rows[:MOST_NAMED]
            self.plot.highlight(rows)
        ids = [self._section.rows[row].id for row in rows] if self._section else []
        self._picks.append(frozenset(ids))
        self.rows_selected.emit(ids)

    def _is_log(self) -> bool:
        return any(pane.value.log for pane in self.chart.figure.panes) if self.chart else False

    def _toggle_log(self) -> None:
        self.change(scale="linear" if self._is_log() else "log")

    def _open_menu(self) -> None:
        menu = popup_menu(self)
        self._add_kinds(menu)
        menu.addSeparator()
        self._add_options(menu)
        menu.popup(self.kind_button.mapToGlobal(self.kind_button.rect().bottomLeft()))

    def _add_settings(self, menu: QMenu) -> None:
        self._add_kinds(menu.addMenu("&Kind"))
        self._add_options(menu)
        menu.addSeparator()

    def _add_kinds(self, menu: QMenu) -> None:
        """Automatic also forgets the other settings, so that one click undoes any tangle."""
        offered = offered_kinds(self._subject(self._section, [])) if self._section else []
        chosen = self.kind if self.settings.kind == self.kind else ""
        add_choice(menu, "&Automatic", not chosen, partial(self._choose, ChartSettings()))
        for name in (name for name in KINDS if name in (*offered, chosen)):
            text = f"{name.capitalize()}\t{KINDS[name].purpose}"
            add_choice(menu, text, name == chosen, partial(self.change, kind=name))

    def _add_options(self, menu: QMenu) -> None:
        if not self.chart:
            return
        choices, settings, panes = self.chart.choices, self.chart.subject.settings, self.chart.figure.panes

        def add_setting(title: str, name: str, texts: dict[str, str]) -> None:
            submenu = menu.addMenu(title)
            for value, text in texts.items():
                add_choice(
                    submenu, text, value == getattr(settings, name), partial(self.change, **{name: value})
                )

        if shows := choices.get("show"):
            plain = "Automatic" if "values" in shows else "Values"
            add_setting("&Show", "show", {"": plain} | {each: each.capitalize() for each in shows})
        for name, title in _MENUS.items():
            if len(values := choices.get(name, ())) > 1:
                add_setting(title, name, {"": "Automatic"} | {value: caption(value) for value in values})
        scales = {"": "Automatic", "linear": "Linear", "log": "Log"}
        add_setting("Scale of the &values", "scale", scales)
        if not any(pane.sideways or pane.position.names for pane in panes):
            add_setting("Scale a&cross", "x_scale", scales)
        if len(panes) > 1:
            share = partial(self.change, shared_axes=not settings.shared_axes)
            add_choice(menu, "Panes of one unit s&hare axes", settings.shared_axes, share)

    def _place_controls(self) -> None:
        self._controls.move(self.width() - self._controls.width() - 8, 9)
        self.reset_button.setVisible(bool(self.plot.laid_out.zooms))
        self.reset_button.adjustSize()
        corner = QPoint(self.width() - 15, round(self.plot.laid_out.body.bottom) + 3)
        self.reset_button.move(corner - self.reset_button.rect().bottomRight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_controls()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.maximise_button.isChecked():
            self.maximise_button.toggle()
        else:
            event.ignore()
