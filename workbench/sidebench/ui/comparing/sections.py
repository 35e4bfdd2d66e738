"""A tab for each section, and a list of them where the tabs may not all fit."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHBoxLayout, QMenu, QTabBar, QToolButton, QWidget

from sidebench.analysis.comparison import Section
from sidebench.results.text import counted
from sidebench.ui.comparing.offers import run_ids
from sidebench.ui.widgets import caption, styled, tooltip

LONGEST_TITLE = 36
MOST_WITHOUT_LIST = 3


class SectionBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tabs = styled(QTabBar(expanding=False), "sections")
        self.tabs.setAccessibleName("Sections")
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        self._list = styled(QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup), "field")
        self._list.setMenu(self._menu)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 8, 0)
        layout.addWidget(self.tabs, 1)
        layout.addWidget(self._list)

    def show_sections(self, sections: Sequence[Section], current: int) -> None:
        tabs = self.tabs
        with QSignalBlocker(tabs):
            while tabs.count() > len(sections):
                tabs.removeTab(0)
            while tabs.count() < len(sections):
                tabs.addTab("")
            for place, section in enumerate(sections):
                if (text := _tab_text(section)) != tabs.tabText(place):
                    tabs.setTabText(place, text)
                tabs.setTabToolTip(place, tooltip("\n".join([section.title, *section.summary[:3]])))
            tabs.setCurrentIndex(current)
        self._list.setText(counted(len(sections), "section"))
        self._list.setVisible(len(sections) > MOST_WITHOUT_LIST)
        self.setVisible(len(sections) > 1)

    def _fill_menu(self) -> None:
        self._menu.clear()
        for place in range(self.tabs.count()):
            self._menu.addAction(self.tabs.tabText(place), partial(self.tabs.setCurrentIndex, place))


def _tab_text(section: Section) -> str:
    names = ", ".join(column.name for column in section.columns)
    title = section.title if len(section.title) <= LONGEST_TITLE else names
    title = title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…"
    rows = counted(sum(not row.parent for row in section.rows), "row")
    return caption(f"{title}  ·  {counted(len(run_ids(section)), 'run')}, {rows}")
