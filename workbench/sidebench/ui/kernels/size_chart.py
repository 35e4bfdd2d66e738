"""Time against size for one benchmark: its runs, or in a lone run its plain and tuned forms."""

from collections.abc import Sequence
from math import nan

from sidebench.analysis.palette import colour
from sidebench.results.model import Run
from sidebench.timing.crossover import crossover
from sidebench.timing.figures import Line
from sidebench.ui.charts.figure import Axis, Figure
from sidebench.ui.charts.plot import LineChart
from sidebench.ui.kernels.form import FAMILIES, title_of

_CROSSOVER = "crossover"
_TIME = Axis("time, lower is better", unit="s", log=True)


class SizeChart(LineChart):
    def __init__(self) -> None:
        super().__init__(Axis("Points", log=True), _TIME)
        self.setAccessibleName("Time against size")

    def show_family(self, wanted: str, families: dict[str, list[Line]], runs: Sequence[Run]) -> None:
        """Without a `wanted` one that has sizes, shows the last of those that have the most."""
        sizes = {
            family: {line.points for line in lines if line.points and line.measurement.value}
            for family, lines in families.items()
            if family in FAMILIES
        }
        sized = [family for family in sizes if sizes[family]]
        if not sized:
            self.clear_lines()
            self.show_figure(Figure([]))  # axes would show a range that nothing has
            return
        family = wanted if wanted in sized else max(reversed(sized), key=lambda each: len(sizes[each]))
        curves = _by_run(families[family], runs) if len(runs) > 1 else _by_form(family, sized, families)
        finding, crossing = crossover(families[family], runs)
        if self.lines.keys() - {*curves, crossing and _CROSSOVER}:
            self.clear_lines()
        ticks = sorted({line.points for lines in curves.values() for line in lines})
        title = title_of(FAMILIES[family]) if len(runs) > 1 else title_of(FAMILIES[family]).partition(",")[0]
        axis = Axis("Points", log=True, ticks=ticks)
        self.set_axes(axis, _TIME, ": ".join(filter(None, [title, finding])))
        for position, (name, lines) in enumerate(curves.items()):
            self._draw(name, lines, lines[0].run if len(runs) > 1 else position)
        if crossing:
            self.set_line(_CROSSOVER, [crossing[0]], [crossing[1]], joined=False)

    def _draw(self, name: str, lines: Sequence[Line], style: int) -> None:
        times = [line.measurement.value or nan for line in lines]
        intervals = [line.measurement.interval for line in lines]
        low = [interval.low if interval else time for interval, time in zip(intervals, times, strict=True)]
        high = [interval.high if interval else time for interval, time in zip(intervals, times, strict=True)]
        sizes = [line.points for line in lines]
        self.set_line(
            name, sizes, times, band=(low, high), colour=colour(style), dash=style % 6, markers=True
        )


def _by_run(lines: Sequence[Line], runs: Sequence[Run]) -> dict[str, list[Line]]:
    curves = {run.name: [line for line in lines if line.run == index] for index, run in enumerate(runs)}
    return {name: own for name, own in curves.items() if own}


def _by_form(family: str, sized: Sequence[str], families: dict[str, list[Line]]) -> dict[str, list[Line]]:
    work = FAMILIES[family].operation, FAMILIES[family].steps
    forms = [other for other in sized if (FAMILIES[other].operation, FAMILIES[other].steps) == work]
    titles = {other: title_of(FAMILIES[other]) for other in reversed(forms)}
    return {title.partition(", ")[2] or title: families[other] for other, title in titles.items()}
