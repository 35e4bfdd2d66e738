"""A timing as the Kernels tab shows it: the conclusion, the ranking and the common chart."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QVBoxLayout, QWidget

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.comparison import Section
from sidebench.analysis.view import ChartSettings, View
from sidebench.measure.storage import save_runs
from sidebench.pinn.conclusion import Standing, conclude, moment_of, name_of, reference_runs, saved_timings
from sidebench.pinn.score import comparable_score, format_rate, was_busy
from sidebench.present.charts.catalogue import run_ids
from sidebench.present.lead import Place, places_of
from sidebench.results.document import SUFFIX, write_document
from sidebench.results.errors import WriteError
from sidebench.results.model import Run
from sidebench.results.text import SEPARATOR, counted, printable
from sidebench.ui.charts.panel import ChartPanel
from sidebench.ui.comparing.answer import Answer
from sidebench.ui.widgets import PlainLabel, arrange, styled, tooltip

_INVITATION = (
    "Time this machine runs a small neural network's kernels for a few seconds, and gives one score in "
    "GFLOP/s. It says what share of the hardware's peak that is, and ranks it among your earlier runs and "
    "the reference runs that come with sidebench.\n\n"
    "Close other programs first: a busy machine gets no score."
)
_INKS = {"earlier": "#8fb4cf", "reference": "#9aa1ab"}  # quiet beside this run's own colours


@dataclass(eq=False)
class Timing:
    """The runs of one press of a button."""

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


class EarlierTimings(QListWidget):
    chosen = Signal(object)  # a Timing

    def __init__(self) -> None:
        super().__init__()
        self.timings: list[Timing] = []  # newest first
        styled(self, "side").setAccessibleName("Your runs")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemSelectionChanged.connect(self._announce_choice)
        for path, runs in reversed(list(saved_timings())):
            self.add(Timing(runs, path))

    def add(self, timing: Timing) -> None:
        self.timings.insert(0, timing)
        runs, names = timing.runs, [name_of(run) for run in timing.runs]
        scores = [score.value for run in runs if (score := comparable_score(run))]
        result = f"{format_rate(max(scores))} GFLOP/s" if scores else "no score"
        what = printable(names[0]) if len(runs) == 1 else f"{len(runs)} set-ups"
        benchmarks = counted(len({each.name for run in runs for each in run.measurements}), "benchmark")
        item = QListWidgetItem(f"{moment_of(runs[0])}{SEPARATOR}{result}\n{what}{SEPARATOR}{benchmarks}")
        item.setToolTip(tooltip("\n".join([*names, str(timing.path or "Not saved")])))
        item.setSizeHint(QSize(0, 2 * self.fontMetrics().height() + 10))
        self.insertItem(0, item)

    def runs_before(self, timing: Timing) -> list[Run]:
        return [run for each in self.timings[self.timings.index(timing) + 1 :] for run in each.runs]

    def _announce_choice(self) -> None:
        for item in self.selectedItems():
            self.chosen.emit(self.timings[self.row(item)])


class TimingResults(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self.section: Section | None = None
        self.answer, self.chart = Answer(), ChartPanel()
        styled(self.answer.basis, "")  # here the sentences are the result, and no footnote
        self.chart.maximised.connect(self.answer.setHidden)
        self._references = reference_runs()
        self._invitation, self._results = _invitation(), styled(QWidget(), "page")
        arrange(
            QVBoxLayout(self._results), self.answer, self.chart, stretch=self.chart, margins=(0, 14, 0, 0)
        )
        self.addWidget(self._invitation)
        self.addWidget(self._results)

    def invite(self) -> None:
        self.setCurrentWidget(self._invitation)

    def show_progress(self, runs: Sequence[Run], headline: str) -> None:
        self._show_chart(runs)
        self._show_answer(headline, [], [])

    def show_conclusion(self, runs: Sequence[Run], earlier: Sequence[Run]) -> None:
        self._show_chart(runs)
        headline, sentences, ranking = conclude(runs, earlier, self._references)
        places = [self._place(each, ranking[0].score.value) for each in ranking]
        # Runs without a score still rank each other, unless other work held up some more than the rest.
        if not places and self.section and len(runs) > 1 and not any(map(was_busy, runs)):
            places = places_of(self.section)
            sentences = [*sentences, f"{self.section.answer}."]
        self._show_answer(headline, sentences, places)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.answer.ranking.fit()

    def _show_answer(self, headline: str, sentences: list[str], places: list[Place]) -> None:
        self.answer.headline.setText(printable(headline))
        self.answer.basis.setText("\n".join(map(printable, sentences)))
        self.answer.basis.setVisible(bool(sentences))
        self.answer.ranking.show_places(places)
        self.setCurrentWidget(self._results)

    def _show_chart(self, runs: Sequence[Run]) -> None:
        sections = Comparer(runs).compare(View()).sections if runs else []
        # Back ends are sections apart only until they have a row in common.
        section = max(sections, key=lambda section: len(section.columns), default=None)
        view = None  # keeps what the user chose for the chart
        if section and not (self.section and set(run_ids(self.section)) & set(run_ids(section))):
            view = View(charts=(ChartSettings(runs=tuple(run_ids(section)), show="throughput"),))
        self.section = section
        self.chart.show_section(section, [], view)

    def _place(self, standing: Standing, best: float) -> Place:
        columns = self.section.columns if self.section else []
        colours = {column.runs[0].name: column.colour for column in columns}
        colour = _INKS.get(standing.origin) or colours.get(standing.run.name, _INKS["earlier"])
        name, detail, value = printable(standing.name), printable(standing.detail), standing.score.value
        return Place(-1, name, detail, format_rate(value), value / best, colour)


def _invitation() -> QWidget:
    page = styled(QWidget(), "page")
    layout = arrange(QVBoxLayout(page), margins=(72, 24, 72, 24), spacing=10)
    text = PlainLabel(_INVITATION, wrap=True)
    text.setMaximumWidth(90 * text.fontMetrics().averageCharWidth())
    layout.addStretch(2)
    layout.addWidget(PlainLabel("How fast is this machine?", "title"))
    layout.addWidget(text)
    layout.addStretch(3)
    return page
