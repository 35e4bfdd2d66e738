"""Times the chart: its first drawing, and each redraw for the crosshair, a pan and a zoom.

python benchmarks/charts.py [NAME…]

A redraw runs from a real mouse event until the widget has painted. NAME picks the cases that contain it.
"""

import argparse
import gc
import os
import time
from statistics import median

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent

from sidebench.analysis.comparer import Comparer
from sidebench.analysis.view import ChartSettings, View
from sidebench.results.identity import identified
from sidebench.results.model import Measurement, Run
from sidebench.ui.application import create_application

SIZE = (620, 430)  # beside the table in a window of 1280 × 720
FRAMES = 30
NONE, LEFT = Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton
PLAIN, SHIFT, CTRL = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("No", "Shift", "Control"))
random = np.random.default_rng(1)


def timed(name, value, **fields):
    return Measurement(name=name, unit="s", better="lower", value=value, **{"family": name} | fields)


def table(rows, runs):
    names = [(f"f{row // 20}/{row % 20}", f"f{row // 20}", {"n": str(row % 20)}) for row in range(rows)]
    return [
        [
            timed(name, value, family=f, parameters=p)
            for (name, f, p), value in zip(names, values, strict=True)
        ]
        for values in random.lognormal(0, 0.2, (runs, rows)).tolist()
    ]


def curves(points, runs):
    return [
        [
            timed(f"f/{n}", n * random.lognormal(run / 4, 0.05), family="f", parameters={"n": str(n)})
            for n in points
        ]
        for run in range(runs)
    ]


def samples(count):
    return [[timed("f", 1.0, samples=random.lognormal(0, 0.2, count // 2).tolist())] for _ in range(2)]


def readings(count):
    walks = random.normal(size=(2, count // 2)).cumsum(axis=1)
    return [[timed("f", None, status="series", series=walk.tolist())] for walk in walks]


CASES = {
    "500 bars": ("bars", lambda: table(250, 2)),
    "10,000 ratios": ("overview", lambda: table(2500, 5)),
    "10,000 points on 5 curves": ("scaling", lambda: curves(range(1, 2001), 5)),
    "10,000 points on 1 curve": ("scaling", lambda: curves(range(1, 10_001), 1)),
    "10,000 points of a history": ("history", lambda: table(100, 100)),
    "10,000 samples": ("samples", lambda: samples(10_000)),
    "a million samples": ("samples", lambda: samples(1_000_000)),
    "a million readings": ("sensors", lambda: readings(1_000_000)),
    "50 rows of 1,000 runs": ("", lambda: table(50, 1000)),
    "10,000 rows of 10 runs": ("", lambda: table(10_000, 10)),
    "100,000 rows of 10 runs": ("", lambda: table(100_000, 10)),
}


def mouse(kind, x, y, button=NONE, held=NONE, keys=PLAIN):
    return QMouseEvent(kind, QPointF(x, y), QPointF(x, y), button, held, keys)


def wheel(x, y, turn):
    point = QPointF(x, y)
    return QWheelEvent(
        point, point, QPoint(), QPoint(0, turn), NONE, CTRL, Qt.ScrollPhase.NoScrollPhase, False
    )


def measure(application, kind, results):
    from sidebench.ui.charts.panel import ChartPanel

    runs = identified(Run(name=f"build {number}", measurements=each) for number, each in enumerate(results))
    view = View().with_chart(ChartSettings(runs=(runs[0].id,), kind=kind))
    (section,) = Comparer(runs).compare(view).sections
    section.prepare()  # as the window does, on another thread
    panel = ChartPanel()
    panel.resize(*SIZE)
    panel.show()
    application.processEvents()

    def milliseconds(action):
        began = time.perf_counter()
        action()
        application.processEvents()  # the scene asks for a repaint
        application.processEvents()  # and gets it
        return (time.perf_counter() - began) * 1000

    def frames(events):
        times = [milliseconds(lambda e=e: application.sendEvent(panel.plot.viewport(), e)) for e in events]
        return f"{median(times):5.1f} ({max(times):5.1f})"

    first = milliseconds(lambda: panel.show_section(section, [], view))
    clip = panel.plot.laid_out.panes[0].view.clip
    x, y = (clip.left + clip.right) / 2, (clip.top + clip.bottom) / 2
    move = QEvent.Type.MouseMove
    crosshair = frames(mouse(move, x - 90 + 6 * n, y + n) for n in range(FRAMES))
    zoom = frames(wheel(x, y, 8) for _ in range(FRAMES))  # gently, so that most marks stay in view
    application.sendEvent(panel.plot.viewport(), mouse(QEvent.Type.MouseButtonPress, x, y, LEFT, LEFT, SHIFT))
    pan = frames(mouse(move, x + n, y - n, NONE, LEFT, SHIFT) for n in range(1, FRAMES + 1))
    assert panel.plot.laid_out.zooms and (not kind or panel.kind == kind)
    select = milliseconds(lambda: panel.show_section(section, [section.rows[0].id], view))
    panel.close()
    return f"{first:6.0f} {select:6.0f}   {crosshair}   {pan}   {zoom}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names or [""]
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = create_application()
    gc.disable()  # as in the window
    print(f"{'ms: median (worst)':28} first select   {'crosshair':13}   {'pan':13}   zoom")
    for name, (kind, make) in CASES.items():
        if any(part in name for part in names):
            print(f"{name:28}{measure(application, kind, make())}", flush=True)


if __name__ == "__main__":
    main()
