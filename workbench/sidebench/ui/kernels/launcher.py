"""The ways to start a timing: the one button with its three choices, the studies, and the whole suite."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from sidebench.pinn.plan import SCORED, WORK
from sidebench.pinn.studies import STUDIES, Study, describe_wait, score_plan
from sidebench.results.text import listed, sentence
from sidebench.ui.kernels.form import SuiteDialog
from sidebench.ui.widgets import PlainLabel, arrange, button, tooltip
from sidebench_kernels.backends import BACKENDS, why_untimeable


class Launcher(QWidget):
    requested = Signal(object)  # a Plan
    lacking = Signal(list)  # back ends that the user should be told how to get

    def __init__(self) -> None:
        super().__init__()
        self.choices = {name: QCheckBox(name) for name in SCORED}
        self.run_button = button("Time this machine", self.request_score, "primary")
        self.run_button.setMinimumHeight(2 * self.fontMetrics().height())
        self.estimate = PlainLabel(role="muted", wrap=True)
        self.studies = {each.title: button(each.title, partial(self._request, each)) for each in STUDIES}
        self.suite_button = button("The whole suite…", self._open_suite, "link")
        self.suite: SuiteDialog | None = None
        self._lay_out()
        for name, box in self.choices.items():
            box.setChecked(True)
            box.setToolTip(tooltip(sentence(WORK[SCORED[name]])))
            box.toggled.connect(self._show_estimate)
        self._show_estimate()

    def request_score(self) -> None:
        self.requested.emit(score_plan(self._chosen() or SCORED))

    def _chosen(self) -> list[str]:
        return [name for name, box in self.choices.items() if box.isChecked()]

    def _show_estimate(self) -> None:
        chosen = self._chosen()
        self.run_button.setEnabled(bool(chosen))
        wait = describe_wait(score_plan(chosen)) if chosen else "Tick at least one."
        self.estimate.setText(wait if len(chosen) in (0, len(SCORED)) else f"{wait} A score needs all three.")

    def _request(self, study: Study) -> None:
        plan = study.plan()
        if missing := _missing(plan.backends):
            self.lacking.emit(missing)
        else:
            self.requested.emit(plan)

    def _open_suite(self) -> None:
        if self.suite is None:
            self.suite = SuiteDialog(self)
            self.suite.requested.connect(self.requested)
        self.suite.open()

    def _lay_out(self) -> None:
        layout = arrange(QVBoxLayout(self), self.run_button, *self.choices.values(), self.estimate)
        layout.addSpacing(12)
        layout.addWidget(PlainLabel("Studies", "heading"))
        for study in STUDIES:
            self.studies[study.title].setToolTip(tooltip(describe_wait(study.plan())))
            layout.addWidget(self.studies[study.title])
        layout.addWidget(self.suite_button)
        if missing := _missing([name for study in STUDIES for name in study.wanted]):
            titles = listed([BACKENDS[name].title.removeprefix("Numba ") for name in missing])
            self.missing_link = button(f"Get {titles}…", lambda: self.lacking.emit(missing), "link")
            layout.addWidget(self.missing_link)


def _missing(backends: Sequence[str]) -> list[str]:
    return [name for name in backends if why_untimeable(name)]
