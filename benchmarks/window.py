"""Times the window: its start against a bare Qt window, and its longest stalls with large data.

python benchmarks/window.py [--released PATH] [FILE…]

PATH is a checkout of the released version, which is then timed in turns with this one.
The files are those to start with; the examples by default.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[1]
RUNS = 10
BARE = """
import os
from PySide6.QtWidgets import QApplication, QSplitter, QTableWidget, QTableWidgetItem
import pyqtgraph
application = QApplication([])
table, plot, window = QTableWidget(36, 5), pyqtgraph.PlotWidget(), QSplitter()
for place in range(180):
    table.setItem(*divmod(place, 5), QTableWidgetItem(str(place)))
plot.plot(range(36))
window.addWidget(table)
window.addWidget(plot)
window.resize(1280, 720)
window.show()
application.processEvents()
window.grab()
os._exit(0)
"""
# The real command, with its imports in their real order, which ends once table and chart are drawn.
OURS = """
import os, sys
from sidebench.cli import window
from sidebench.cli.main import main
def start_qt(needs_display, start=window.start_qt):
    start(needs_display)
    from sidebench.ui import screenshot
    screenshot.save_screenshot = lambda window, path: (screenshot.drawn_picture(window), os._exit(0))
window.start_qt = start_qt
sys.argv += ["--screenshot", "unused.png"]
sys.exit(main())
"""


def python(checkout, *arguments):
    folders = os.pathsep.join(str(checkout / name) for name in ("workbench", "kernels", "resources"))
    # An installed program starts from cached bytecode.
    settings = {"PYTHONPATH": folders, "QT_QPA_PLATFORM": "offscreen", "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE).stdout


def report_start(checkouts, files, rounds):
    """From the start of the process until it has painted."""

    def seconds(checkout, script):
        began = time.perf_counter()
        python(checkout, "-c", script, *files)
        return time.perf_counter() - began

    contestants = [(ROOT, BARE), *((checkout, OURS) for checkout in checkouts.values())]
    bare, *ours = zip(*[[seconds(*each) for each in contestants] for _ in range(rounds + 1)][1:], strict=True)
    for name, times in zip(checkouts, ours, strict=True):
        ratio = median(a / b for a, b in zip(times, bare, strict=True))
        print(f"Start to table and chart, {name}: {ratio:.2f}× a bare window", end=" ")
        print(f"({median(times):.2f} s, {median(bare):.2f} s)")


def write_results(path, measurements, count):
    from sidebench.results.document import write_document
    from sidebench.results.model import Measurement, Run

    chance = random.Random(1)

    def measurement(number):
        family, size = f"family_{number // 20}", str(2 ** (number % 20))
        typical = (1 + number % 97) * chance.choice([1] * 18 + [0.7, 1.3])
        samples = [round(typical * chance.gauss(1, 0.01), 3) for _ in range(max(count, 1))]
        fields = {"name": f"{family}/size={size}", "family": family, "parameters": {"size": size}}
        return Measurement(**fields, unit="s", better="lower", value=median(samples), samples=samples[:count])

    rows = range(measurements // RUNS)
    write_document(
        path, [Run(name=f"run {run}", measurements=[*map(measurement, rows)]) for run in range(RUNS)]
    )


def measure_window(path):
    """Runs in a process of its own, so that its peak memory is the window's."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    from sidebench.ui.application import create_application
    from sidebench.ui.main_window import MainWindow
    from sidebench.ui.screenshot import silence_offscreen_platform

    create_application()
    silence_offscreen_platform()
    window = MainWindow(remember=False)
    window.show()
    controller = window.controller

    def longest_stall(action):
        """The longest wait of a 1 ms timer until values, verdicts and chart are all drawn; and that time."""
        loop, ticks, quiet = QEventLoop(), [time.perf_counter()], 0

        def tick():
            nonlocal quiet
            ticks.append(time.perf_counter())
            quiet = quiet + 1 if window.settled else 0
            if quiet > 20:
                loop.quit()

        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start()
        action()
        loop.exec()
        timer.stop()
        return max(b - a for a, b in pairwise(ticks)), ticks[-1] - ticks[0]

    def change(**fields):
        controller.change_view("", controller.view.changed(**fields))

    start = QEventLoop()  # the welcome screen, while a user looks for the file
    QTimer.singleShot(1000, start.quit)
    start.exec()
    figures = {"open": longest_stall(lambda: window.open_paths([path]))}
    page, runs = window.tabs.page, [run.id for run in controller.workspace.runs]
    actions = {
        "sort": lambda: change(sort=f"ratio:{runs[1]}"),
        "filter": lambda: page.toolbar.filter.setText("family"),
        "baseline": lambda: change(baselines=(runs[2],)),
        "hide": lambda: change(hidden=(runs[3],)),
        "reorder": lambda: change(order=tuple(runs[::-1])),
        "copy": lambda: (page.table.selectAll(), page.commands.copy()),
    }
    figures |= {name: longest_stall(action) for name, action in actions.items()}
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps([figures, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit]), flush=True)
    os._exit(0)


def report_stalls(checkouts, measurements, samples):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.sidebench")
        # A child inherits its parent's peak memory, so the parent never holds the data.
        python(ROOT, __file__, "--write", measurements, "--samples", samples, path)
        for name, checkout in checkouts.items():
            figures, memory = json.loads(python(checkout, __file__, "--measure", path))
            print(f"\n{measurements:,} measurements, {name}: {memory / 1e6:,.0f} MB at the peak")
            for action, (stall, whole) in figures.items():
                print(
                    f"  {action:9} longest stall {stall * 1000:6,.0f} ms, done in {whole:5.2f} s", flush=True
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--released", type=Path)
    parser.add_argument("--rounds", type=int, default=7, help="of the start")
    parser.add_argument("--sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--samples", type=int, default=5, help="of each measurement")
    parser.add_argument("--released-limit", type=int, default=100_000, help="a million take it minutes")
    parser.add_argument("--write", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        return write_results(arguments.files[0], arguments.write, arguments.samples)
    if arguments.measure:
        return measure_window(arguments.measure)
    checkouts = {"this version": ROOT} | ({"released": arguments.released} if arguments.released else {})
    examples = sorted((ROOT / "resources/sidebench_resources/examples").glob("*.sidebench"))
    if arguments.rounds:
        report_start(checkouts, arguments.files or examples, arguments.rounds)
    for size in arguments.sizes:
        report_stalls(
            checkouts if size <= arguments.released_limit else {"this version": ROOT}, size, arguments.samples
        )
    return None


if __name__ == "__main__":
    main()
