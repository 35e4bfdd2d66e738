"""Scores the history's step detector on real noise, beside asv's and Otava's, and times a large history.

    python benchmarks/history.py PATH...    histories to take noise from, such as a data.js or asv's results
    python benchmarks/history.py --large    2,000 runs of 500 benchmarks, made up or repeated from a PATH;
                                            add --window to open them too

A real history has steps of its own, and nobody has labelled them. So each series loses its running median
and the runs are shuffled, which keeps the noise and what a run's benchmarks share. Then a third of the series
get one step of 3% to 20%. A step counts as found within three runs. asv and Otava take part if installed.
"""

import argparse
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import sidebench
from sidebench.analysis.arrays import Floats
from sidebench.analysis.history.finding import find_histories
from sidebench.analysis.view import View
from sidebench.results.model import Sharing

Detector = Callable[[Floats], list[list[int]]]  # from logarithms to each row's steps
REACH = 3
HALF_WINDOW = 15
MOST_RUNS, MOST_SERIES = 300, 30
LARGE = (500, 2000)  # benchmarks and runs
RANDOM = np.random.default_rng(21)


def runs_of(logs: Floats) -> list[sidebench.Run]:
    runs, sharing = [], Sharing()  # as a large file's measurements are once read
    for number, values in enumerate(np.exp(logs).T):
        measurements = [
            sidebench.Measurement(name=f"bench/{row}", unit="s", better="lower", value=value)
            for row, value in enumerate(values.tolist())
            if value > 0
        ]
        sharing.share(measurements)
        commit, date = f"{number:08x}", datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)
        run = sidebench.Run(name=commit, commit=commit, date=date.isoformat(), measurements=measurements)
        run.id = commit  # as it has once read; a run without one would first be copied and checked
        runs.append(run)
    return runs


def ours(logs: Floats) -> list[list[int]]:
    """Creep counts as a false step, and a shared step as one in every series."""
    history = sidebench.history(runs_of(logs)).to_dict()["histories"][0]
    numbers = [int(run["commit"], 16) for run in history["runs"]]
    series = {each["name"]: each["steps"] + each["creep"] for each in history["series"]}
    shared = history["shared_steps"] + history["shared_creep"]
    return [[numbers[step["run"]] for step in series[f"bench/{row}"] + shared] for row in range(len(logs))]


def asv(logs: Floats) -> list[list[int]]:
    from asv.step_detect import detect_steps

    return [[piece[0] for piece in detect_steps(row.tolist())[1:]] for row in np.exp(logs)]


def otava(logs: Floats) -> list[list[int]]:
    from otava.analysis import compute_change_points

    known = [np.flatnonzero(np.isfinite(row)) for row in logs]
    found = (compute_change_points(np.exp(row[np.isfinite(row)]).tolist())[0] for row in logs)
    return [[runs[point.index] for point in points] for runs, points in zip(known, found, strict=True)]


def noise_of(path: str) -> Floats:
    history = find_histories(sidebench.read(path), View())[0]
    logs = np.array([each.logs for each in history.benchmarks if np.isfinite(each.logs).sum() >= 50])
    for row in logs:
        values = row[np.isfinite(row)]
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(values, HALF_WINDOW, "reflect"), 2 * HALF_WINDOW + 1
        )
        row[np.isfinite(row)] = values - np.median(windows, axis=1)
    return logs


def shuffled(noise: Floats, series: int) -> Floats:
    rows = noise[RANDOM.permutation(len(noise))[:series]]
    runs = RANDOM.permutation(np.flatnonzero(np.isfinite(rows).any(axis=0)))
    return rows[:, runs[:MOST_RUNS]]


def planted(logs: Floats) -> tuple[Floats, dict[int, int]]:
    steps = {}
    for row in np.flatnonzero(RANDOM.random(len(logs)) < 1 / 3).tolist():
        runs = np.flatnonzero(np.isfinite(logs[row]))
        steps[row] = runs[RANDOM.integers(len(runs) // 10, len(runs) - len(runs) // 10)]
        logs[row, steps[row] :] += RANDOM.choice([-1, 1]) * np.log1p(RANDOM.uniform(0.03, 0.2))
    return logs, steps


def score(detector: Detector, cases: list[tuple[Floats, dict[int, int]]]) -> str:
    found = false = missed = 0
    for logs, steps in cases:
        for row, runs in enumerate(detector(logs)):
            hit = row in steps and any(abs(run - steps[row]) <= REACH for run in runs)
            found, false, missed = found + hit, false + len(runs) - hit, missed + (row in steps) - hit
    f1 = 2 * found / max(2 * found + false + missed, 1)
    return f"F1 {f1:.2f} ({found} found, {false} false, {missed} missed)"


def made_up_noise(shape: tuple[int, int]) -> Iterator[tuple[str, Floats]]:
    def correlated(share: float) -> Floats:
        values = RANDOM.normal(0, 0.05, shape)
        for run in range(1, shape[1]):
            values[:, run] = share * values[:, run - 1] + (1 - share**2) ** 0.5 * values[:, run]
        return values

    yield "normal", correlated(0)
    yield "heavy tails", 0.03 * RANDOM.standard_t(2, shape)
    yield "two kinds of runner", correlated(0) / 5 + 0.2 * (RANDOM.random(shape) < 0.1)
    yield "quantised", np.log(np.round(10.2 + 6 * correlated(0)))
    yield "correlation 0.8", correlated(0.8)
    yield "slow wander", correlated(0) + 0.4 * correlated(0.9)


def accuracy(paths: list[str], rounds: int) -> None:
    peers = {name: peer for name, peer in (("asv", asv), ("otava", otava)) if find_spec(name)}
    noises = [noise_of(path) for path in paths]
    for series, repeats in ((MOST_SERIES, rounds), (4, 2 * rounds), (1, 6 * rounds)) if noises else ():
        cases = [planted(shuffled(noise, series)) for noise in noises for _ in range(repeats)]
        for name, detector in ({"sidebench": ours} | peers).items():
            print(f"up to {series} series  {name:10}{score(detector, cases)}", flush=True)
    unchanged = [shuffled(noise, MOST_SERIES) for noise in noises for _ in range(rounds)]
    false = sum(len(runs) for logs in unchanged for runs in ours(logs))
    print(f"unchanged real noise: {false} false steps in {sum(map(len, unchanged))} series")
    for name, logs in made_up_noise((100, MOST_RUNS)):
        false = sum(len(ours(row[None])[0]) for row in logs)
        print(f"unchanged, {name}: {false} false steps in 100 single series")
    for percent in (0, 10, 25, 50) if noises else ():
        outcomes = Counter[str]()
        for logs in (shuffled(noise, MOST_SERIES)[:, :100] for noise in noises for _ in range(4 * rounds)):
            logs[np.isfinite(logs[:, -1]).argmax(), -1] += np.log1p(percent / 100)
            outcomes[sidebench.history(runs_of(logs)).gate(5).outcome] += 1
        print(f"a 5% gate, one benchmark {percent}% slower in the newest run: {dict(outcomes)}")


def repeated(path: str) -> Floats:
    """A real history, steps and all, repeated until it is large."""
    history = find_histories(sidebench.read(path), View())[0]
    rows = [each.logs for each in history.benchmarks if np.isfinite(each.logs).mean() > 0.95]
    logs = np.array([np.resize(rows[row % len(rows)], LARGE[1]) for row in range(LARGE[0])])
    return logs + RANDOM.normal(0, 0.01, LARGE)


def large(paths: list[str], with_window: bool) -> None:
    import resource

    if paths:
        runs = runs_of(repeated(paths[0]))
    else:
        logs = RANDOM.normal(-7, 0.03, LARGE) + RANDOM.normal(0, 0.08, LARGE[1])
        runs = runs_of(planted(planted(logs)[0])[0])
    if with_window:
        print(f"the window's longest stall: {longest_stall(runs) * 1000:.0f} ms")
    else:
        began = time.perf_counter()
        sidebench.history(runs).to_dict()
        print(f"2,000 runs of 500 benchmarks: {time.perf_counter() - began:.1f} s")
    print(f"peak memory, with the runs: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


def longest_stall(runs: list[sidebench.Run]) -> float:
    """While it opens the runs, then goes through some changes and compares one."""
    from PySide6.QtWidgets import QApplication

    from sidebench.ui.main_window import MainWindow
    from sidebench.workspace.sources import Arrival, Source

    application, window, stalls = QApplication([]), MainWindow(remember=False), []
    window.show()

    def timed(action: Callable[[], object]) -> None:
        began = time.perf_counter()
        action()
        while True:
            application.processEvents()
            stalls.append(time.perf_counter() - began)
            if window.settled:
                return
            time.sleep(0.002)
            began = time.perf_counter()

    import_module("sidebench.ui.charts.panel")  # as the window does while the files are read
    timed(lambda: None)
    stalls.clear()
    window.controller.workspace.open([Arrival(Source("history", tuple(runs)))])
    timed(window.controller.refresh)
    page = window.tabs.history
    for row in range(1, 6):
        timed(lambda row=row: page.changes.selectRow(row))
    timed(page.own.toggle)
    timed(lambda: page.compare_change(0))
    timed(lambda: window.controller.show_history(True))
    window.shutdown()
    return max(stalls)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="*", metavar="PATH")
    parser.add_argument("--rounds", type=int, default=4, help="cases from each history")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--window", action="store_true")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="scipy|otava")
    if arguments.large:
        large(arguments.paths, arguments.window)
    else:
        accuracy(arguments.paths, arguments.rounds)
