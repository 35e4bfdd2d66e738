"""The Systems tab: what the machines have in common and where they differ."""

import re
from collections import defaultdict
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QGuiApplication, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHBoxLayout,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from sidebench.analysis.comparison import RunLabel
from sidebench.analysis.systems import SystemField, system_fields
from sidebench.analysis.view import AUTOMATIC
from sidebench.present.csv_report import defused
from sidebench.results.text import printable, truncated
from sidebench.ui.controller import Controller
from sidebench.ui.theme import colours
from sidebench.ui.widgets import (
    Chooser,
    ElidedLabel,
    arrange,
    bold,
    button,
    labelled,
    popup_menu,
    styled,
    swatch,
    tooltip,
)

LEADING = ("Processor", "Graphics", "Memory")
TOOLS = ("compiler", "python", "jdk", "jvm", "go", "rustc", "julia", "node", "numba", "cuda", "commit")
MINOR = re.compile("audio|monitor|screen|security", re.IGNORECASE)
MOST_PROGRAMS = 12  # more would push the rest out of sight, and follow it instead
LEAST_COLUMN = 170
CELL_PADDING = 12  # left and right together, as in the style sheet
LONGEST_VALUE = 240
MOST_MEASUREMENTS_READ = 5000  # of each run, for the versions of programs
FACT = Qt.ItemDataRole.UserRole
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
TOP_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop


class SystemsPage(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._field = ""  # that the filter looks at
        self._unfolded = False
        self.label_by = Chooser(16, self._label_by)
        self.field = Chooser(16, self._choose_field)
        self.text = QLineEdit(placeholderText="any text", clearButtonEnabled=True)
        self.text.textChanged.connect(lambda text: self._filter(self._field, text))
        self.remark = ElidedLabel("muted")
        self.minor = button("", self._toggle_minor, "link")
        self.table = styled(QTableWidget(), "facts")
        self.table.setAccessibleName("Systems")
        self.table.setShowGrid(False)
        self.table.setTabKeyNavigation(False)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.horizontalHeader().setDefaultAlignment(LEFT)
        self.table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.verticalHeader().setDefaultAlignment(TOP_LEFT)
        self.table.verticalHeader().setMaximumWidth(230)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.setHighlightSections(False)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_menu)
        controls = (
            labelled("&Name runs by", self.label_by),
            labelled("&Show only runs whose", self.field),
            labelled("&contains", self.text),
        )
        bar = arrange(
            QHBoxLayout(), *controls, self.remark, stretch=self.remark, margins=(12, 7, 12, 7), spacing=12
        )
        footer = arrange(QHBoxLayout(), self.minor, margins=(8, 3, 8, 3))
        footer.addStretch()
        arrange(QVBoxLayout(self), bar, self.table, footer, stretch=self.table, spacing=0)
        self.setMinimumWidth(400)  # the controls give way
        controller.compared.connect(self._refresh)

    def copy(self) -> None:
        rows: dict[int, list[str]] = {}
        for item in sorted(self.table.selectedItems(), key=lambda item: (item.row(), item.column())):
            if fact := item.data(FACT):
                rows.setdefault(item.row(), [fact[0]]).append(fact[1])
        QGuiApplication.clipboard().setText("\n".join("\t".join(map(defused, row)) for row in rows.values()))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._refresh()

    def _toggle_minor(self) -> None:
        self._unfolded = not self._unfolded
        self._refresh()
        if self._unfolded:
            self.table.scrollToBottom()

    def _label_by(self, field: str) -> None:
        self._controller.change("Name runs", label_by=field)

    def _choose_field(self, field: str) -> None:
        self._field = field
        self._filter(field, self.text.text())

    def _filter(self, field: str, text: str) -> None:
        view = self._controller.view.changed(where={field: text} if field and text else {})
        self._controller.change_view("Filter runs", view, continuing=True)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        labels = self._controller.comparison.runs if self._controller.comparison else []
        view = self._controller.view
        names = [field.name for field in system_fields([label.run for label in labels])]
        self._field, text = next(iter(view.where.items()), (self._field, ""))
        self._field = self._field if text or self._field in names else next(iter(names), "")
        namings = [("Their own names", ""), ("What differs", AUTOMATIC), *((name, name) for name in names)]
        self.label_by.show_choices(namings, view.label_by)
        self.field.show_choices([(name, name) for name in dict.fromkeys([*names, self._field])], self._field)
        self.text.setEnabled(bool(self._field))
        if self.text.text() != text:
            with QSignalBlocker(self.text):
                self.text.setText(text)
        shown = [label for label in labels if label.shown]
        counts = f"{len(shown):,} of {len(labels):,} runs shown" if len(shown) < len(labels) else ""
        self.remark.setText(counts if names else "No open file describes its system.")
        self._fill(_machines(shown))

    def _fill(self, machines: list[list[RunLabel]]) -> None:
        self.table.clearSpans()
        self.table.setRowCount(0)
        self.table.setColumnCount(len(machines))
        for column, labels in enumerate(machines):
            names = ", ".join(label.name for label in labels)
            head = QTableWidgetItem(swatch(labels[0].colour), printable(names))
            head.setToolTip(tooltip(names))
            head.setFont(bold(self.font()))
            self.table.setHorizontalHeaderItem(column, head)
        fields = system_fields([labels[0].run for labels in machines])
        minor = [field for field in fields if MINOR.search(field.name)]
        self.minor.setText(f"Audio, monitor and security ({len(minor)}) {'▾' if self._unfolded else '▸'}")
        self.minor.setVisible(bool(minor))
        topics = dict(_topics([field for field in fields if field not in minor], _versions(machines)))
        topics["Audio, monitor and security"] = minor if self._unfolded else []
        for title, chosen in topics.items():
            if chosen and title:
                self._add_row(title, heading=True)
            for field in chosen:
                self._add_field(field)
        self._fit()

    def _add_row(self, name: str, *, heading: bool = False) -> int:
        row: int = self.table.rowCount()
        self.table.insertRow(row)
        head = QTableWidgetItem(printable(name))
        self.table.setVerticalHeaderItem(row, head)
        if heading:
            head.setFont(bold(self.font()))
            head.setForeground(QColor(colours().text))
        return row

    def _add_field(self, field: SystemField) -> None:
        row = self._add_row(field.name)
        for column, value in enumerate(field.values if field.differs else field.values[:1]):
            item = QTableWidgetItem(printable(truncated(value, LONGEST_VALUE)) or "–")
            item.setData(FACT, [field.name, value])
            item.setTextAlignment(TOP_LEFT)
            item.setToolTip(tooltip(value[:4000]))
            item.setForeground(QColor(colours().text if value else colours().faint))
            self.table.setItem(row, column, item)
        if not field.differs and len(field.values) > 1:
            self.table.setSpan(row, 0, 1, len(field.values))

    def _fit(self) -> None:
        room = self.width() - min(self.table.verticalHeader().sizeHint().width(), 230) - 14
        width, header = (
            max(LEAST_COLUMN, room // max(self.table.columnCount(), 1)),
            self.table.horizontalHeader(),
        )
        header.setDefaultSectionSize(width - CELL_PADDING)  # Qt wraps as if there were none, and clips a line
        self.table.resizeRowsToContents()
        header.setDefaultSectionSize(width)

    def _show_menu(self, position: QPoint) -> None:
        item = self.table.itemAt(position) or self.table.currentItem()
        if item and item.data(FACT):
            field, value = item.data(FACT)
            menu = popup_menu(self)
            menu.addAction("&Copy", self.copy)
            if value and self.field.findData(field) >= 0:  # a program's version is no field of the system
                menu.addAction("&Name runs by this field", lambda: self._label_by(field))
                menu.addAction("&Show only runs with this value", lambda: self._filter(field, value))
            menu.popup(self.table.viewport().mapToGlobal(position))


def _machines(labels: list[RunLabel]) -> list[list[RunLabel]]:
    """Runs with one description share a column."""
    machines: dict[frozenset[tuple[str, str]], list[RunLabel]] = {}
    for label in labels:
        machines.setdefault(frozenset(label.run.system.items()), []).append(label)
    return list(machines.values())


def _versions(machines: list[list[RunLabel]]) -> list[SystemField]:
    """A field for each program that was measured in a stated version."""
    found: dict[str, list[set[str]]] = defaultdict(lambda: [set() for _ in machines])
    for place, labels in enumerate(machines):
        for label in labels:
            for each in label.run.measurements[:MOST_MEASUREMENTS_READ]:
                if each.version:
                    found[each.family or each.name][place].add(each.version)
    values = {program: [", ".join(sorted(own)) for own in versions] for program, versions in found.items()}
    return [SystemField(program, own, len(set(own)) > 1) for program, own in values.items()]


def _topics(
    fields: list[SystemField], versions: list[SystemField]
) -> Iterator[tuple[str, list[SystemField]]]:
    """What most often explains a result comes first, without a title, whether it differs or not."""
    versions = sorted(versions, key=lambda field: len(set(field.values) - {""}) < 2)
    first = [field for name in LEADING for field in fields if field.name == name]
    first += versions[:MOST_PROGRAMS] + [field for field in fields if field.name.casefold() in TOOLS]
    rest = [field for field in fields + versions if field not in first]
    yield "", first
    differing = [field for field in rest if field.differs]
    yield "Other differences", differing
    yield "The same" if differing else "More", [field for field in rest if not field.differs]
