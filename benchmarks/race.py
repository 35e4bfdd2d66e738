"""Holds `sidebench race` to its targets, beside a restless neighbour and beside hyperfine.

python benchmarks/race.py [--same N] [--same-seconds S] [--slower N] [--cost N] [--neighbours N]

The defaults take two to six minutes, by how restless the machine is.
The whole trial is `--same 100 --same-seconds 15`.
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from statistics import median

from sidebench.measure.rounds import interleave

COMMAND_SECONDS = 0.02
THRESHOLD = 0.02


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def fidget(seed):
    """Computes, copies memory and sleeps, in bursts of 10 ms to a second."""
    chance, memory = random.Random(seed), bytearray(32 * 2**20)
    while multiprocessing.parent_process().is_alive():
        work = chance.choice([lambda: sum(range(20_000)), memory.copy, lambda: time.sleep(0.01)])
        until = time.monotonic() + 10 ** chance.uniform(-2, 0)
        while time.monotonic() < until:
            work()


@contextmanager
def restless_neighbours(count):
    neighbours = [multiprocessing.Process(target=fidget, args=[seed]) for seed in range(count)]
    for neighbour in neighbours:
        neighbour.start()
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()


def loop(steps):
    return f"awk 'BEGIN {{ for (i = 0; i < {round(steps)}; i++) sum += i }}'"


def output_of(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout


def race(*arguments, row=0):
    """The cells of the wall time, or in row 1 of the CPU time."""
    report = output_of(sys.executable, "-m", "sidebench", "race", *arguments, "--format", "json")
    return json.loads(report)["sections"][0]["rows"][row]["cells"]


def hyperfine(*arguments):
    with tempfile.NamedTemporaryFile() as export:
        output_of("hyperfine", "--style=none", "--export-json", export.name, *arguments)
        return json.load(export)["results"]


def steps_for(seconds):
    trial = 500_000
    return trial * seconds / race(loop(trial), "true", "--rounds", 10, row=1)[0]["value"]


def trials(count, steps, extra, seconds):
    """Each race's cell, and the time that hyperfine gives the second command for as many runs."""
    for _ in range(count):
        commands = loop(steps), loop(steps * (1 + extra)) + " "  # equal lines would share their launcher
        cell, theirs = race(*commands, "--max-time", seconds)[1], None
        if shutil.which("hyperfine"):
            # With a shell, hyperfine subtracts its start, and on a busy machine may be left with zero.
            old, new = hyperfine("-N", "--warmup=1", f"--runs={cell['n']}", *commands)
            theirs = new["mean"] / old["mean"] - 1
        yield cell, theirs


def verdicts(title, count, steps, extra, seconds, target):
    cells, theirs = zip(*trials(count, steps, extra, seconds), strict=True)
    ours, compared = [1 / cell["ratio"] - 1 for cell in cells], theirs[0] is not None
    called = sum(cell["verdict"] in (("worse",) if extra else ("better", "worse")) for cell in cells)
    row(f"{title}: called changed, of {count} races of up to {seconds:g} s", called, "", target)
    row("rounds, median", f"{median(cell['n'] for cell in cells):.0f}", "as many" if compared else "", "")
    sides = [ours, theirs] if compared else [ours]
    missed = [sum(abs(change - extra) > THRESHOLD for change in side) for side in sides]
    ranges = [f"{min(side):+.1%} to {max(side):+.1%}" for side in sides]
    row("estimates off by over 2%", *[*missed, ""][:2], "")
    row("estimates", *[*ranges, ""][:2], "")


def cost(rounds):
    """Of one more run of a command that does nothing: start-up cancels between a short and a long trial."""

    def per_run(tool, option, *flags):
        seconds = []
        for runs in (20, 320):
            started = time.perf_counter()
            first = tool("/bin/true", "/bin/true", option, runs, *flags)[0]
            seconds.append(time.perf_counter() - started)
        return (seconds[1] - seconds[0]) / 600, first.get("value", first.get("median"))

    for title, flags in [("through the shell", []), ("without a shell", ["-N"])]:
        tasks = [partial(per_run, race, "--rounds", *flags), partial(per_run, hyperfine, "--runs", *flags)]
        results = interleave(tasks, rounds)
        for index, figure in enumerate(["time spent on a run of `true`", "time reported for it"]):
            ours, theirs = (f"{1000 * median(each[index] for each in side):.2f} ms" for side in results)
            row(f"{figure}, {title}", ours, theirs, "under 1 ms more")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--same", type=int, default=10, help="races of a command against itself")
    parser.add_argument("--same-seconds", type=float, default=2, help="the longest of each of those")
    parser.add_argument("--slower", type=int, default=10, help="races against 5%% more work")
    parser.add_argument("--cost", type=int, default=4, help="rounds for the cost of a run")
    parser.add_argument("--neighbours", type=int, default=os.cpu_count(), help="default: one a core")
    arguments = parser.parse_args()
    row("figure", "race", "hyperfine", "target")
    print("|---|---|---|---|")
    if arguments.cost and shutil.which("hyperfine"):
        cost(arguments.cost)
    steps = steps_for(COMMAND_SECONDS)
    with restless_neighbours(arguments.neighbours):
        if arguments.same:
            verdicts("Against itself", arguments.same, steps, 0, arguments.same_seconds, "at most 2 in 100")
        if arguments.slower:
            verdicts("5% more work", arguments.slower, steps, 0.05, 15, "at least 9 in 10")


if __name__ == "__main__":
    main()
