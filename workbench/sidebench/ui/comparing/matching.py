"""The dialog that matches benchmarks which have different names in different runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QScrollArea, QVBoxLayout, QWidget

from sidebench.analysis.comparison import Comparison
from sidebench.analysis.pairs import group_of, likely_pairs, unmatched, with_same
from sidebench.analysis.view import View
from sidebench.results.text import listed, printable
from sidebench.ui.controls import Chooser
from sidebench.ui.widgets import PlainLabel

Button = QDialogButtonBox.StandardButton
MOST_NAMES = 200
LONGEST_NAME = 60


class MatchingDialog(QDialog):
    """Each name that only the first run has, with a choice among those that it lacks."""

    def __init__(self, parent: QWidget, comparison: Comparison) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Match benchmarks")
        first, *others = (label for label in comparison.runs if label.shown)
        left, right = unmatched(first.run, [label.run for label in others], {})
        same = comparison.view.same
        by_group = {group_of(name, same): name for name in right}
        self._before = {name: by_group.get(group_of(name, same), "") for name in left}
        proposed = self._before if same else dict(likely_pairs(left, right))
        self.choosers: dict[str, Chooser] = {}
        sheet = QWidget()
        grid = QGridLayout(sheet)
        grid.addWidget(PlainLabel(printable(f"Only in {first.name}"), "muted"), 0, 0)
        grid.addWidget(PlainLabel(printable(f"In {listed([each.name for each in others])}"), "muted"), 0, 1)
        for row, name in enumerate([*left][:MOST_NAMES] if right else [], 1):
            offered = dict.fromkeys(filter(None, [*[*right][:MOST_NAMES], proposed.get(name)]))
            chooser = self.choosers[name] = Chooser(32, lambda _: None)
            chooser.show_choices(
                [("no match", ""), *zip(offered, offered, strict=True)], proposed.get(name, "")
            )
            chooser.setAccessibleName(printable(name))
            grid.addWidget(
                PlainLabel(printable(name if len(name) < LONGEST_NAME else f"…{name[-LONGEST_NAME:]}")),
                row,
                0,
            )
            grid.addWidget(chooser, row, 1)
        grid.setRowStretch(grid.rowCount(), 1)
        area = QScrollArea(widgetResizable=True)
        area.setWidget(sheet)
        self.buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        hint = "Each pair becomes one row." if self.choosers else "There are no names to pair."
        if len(left) > MOST_NAMES:
            hint += f" These are the first {MOST_NAMES} of {len(left):,} names."
        layout = QVBoxLayout(self)
        for widget in (PlainLabel(hint, wrap=True), area, self.buttons):
            layout.addWidget(widget)
        self.resize(sheet.sizeHint().width() + 60, min(sheet.sizeHint().height() + 120, 560))

    def applied_to(self, view: View) -> View:
        chosen = {name: each.currentData() for name, each in self.choosers.items()}
        changed = {name: other for name, other in chosen.items() if other != self._before[name]}
        undone = {group_of(name, view.same) for name in changed}
        kept = {
            first: second for first, second in view.same.items() if group_of(first, view.same) not in undone
        }
        return with_same(view.changed(same=kept), [pair for pair in changed.items() if pair[1]])
