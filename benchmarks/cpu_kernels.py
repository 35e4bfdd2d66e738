"""Times the CPU kernels beside the FMA peak, JAX, PyTorch and an earlier release, and prints Markdown.

Run it on an idle machine. It takes about three minutes, and two more the first time, while PyTorch compiles.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean, median

import psutil
from contestants import (
    CHECKOUT,
    OPERATIONS,
    PEERS,
    Contestant,
    ContestantError,
    Table,
    Work,
    interleaved,
    markdown,
)

SIZES = (200, 1000, 10_000)
SAMPLE_SECONDS, PAUSE_SECONDS = 0.02, 0.02
STARTS = 3


def prepare(contestant: Contestant, works: list[Work]) -> None:
    for work in works:
        if work.points == works[0].points:
            contestant.ask("check", work)
        contestant.ask("prepare", work)


def speed(options: argparse.Namespace) -> Table:
    """Median ms per iteration; our share of the median peak; our lead over the faster peer's median"""
    works = [Work(name, points) for name in OPERATIONS for points in SIZES]
    entrants = {"ours": partial(Contestant, "cpu")}
    if options.released:
        entrants["released"] = partial(Contestant, "cpu", checkout=options.released)
    entrants |= {PEERS[name]: partial(Contestant, name) for name in options.peers}
    leads = ["lead", "lead at the peak"] if options.peers else []
    yield "threads", "work", "points", *entrants, "GFLOP/s", "of peak", *leads
    with ExitStack() as stack:
        fields = {
            threads: {name: stack.enter_context(start(threads)) for name, start in entrants.items()}
            for threads in options.threads
        }
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # the peers first, since they take longest
            everyone = [field[name] for name in reversed(entrants) for field in fields.values()]
            list(pool.map(partial(prepare, works=works), everyone))
        for threads, field in fields.items():
            for work in works:
                yield str(threads), work.name, f"{work.points:,}", *figures(field, work, options.rounds)


def figures(field: dict[str, Contestant], work: Work, rounds: int) -> list[str]:
    ours = field["ours"]
    tasks = [partial(each.ask, "sample", work, SAMPLE_SECONDS) for each in field.values()]
    peak, *medians = map(
        median, interleaved([partial(ours.ask, "peak_flops"), *tasks], rounds, PAUSE_SECONDS)
    )
    seconds = dict(zip(field, medians, strict=True))
    rate = ours.ask("flops", work) / seconds["ours"]
    cells = [*(f"{each * 1e3:.3g}" for each in medians), f"{rate / 1e9:.0f}", f"{rate / peak:.0%}"]
    if theirs := [seconds[name] for name in PEERS.values() if name in seconds]:
        lead = min(theirs) / seconds["ours"]
        cells += [f"{lead:.2f}×", f"{lead * peak / rate:.2f}×"]
    return cells


@contextmanager
def another_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def automatic_threads(options: argparse.Namespace) -> Table:
    """Time with the automatic thread count over time with one thread, by means, so that stalls count"""
    yield "work", "points", "idle", "another core busy"
    with Contestant("cpu") as automatic, Contestant("cpu", 1) as single:
        for work in (Work(name, points) for name in ("step", "forward") for points in (50, *SIZES)):
            for contestant in (automatic, single):
                prepare(contestant, [work])
            tasks, costs = [partial(each.ask, "sample", work, 0.04) for each in (automatic, single)], []
            for load in (nullcontext, another_core_busy):
                with load():
                    together, alone = interleaved(tasks, options.rounds, PAUSE_SECONDS)
                costs.append(f"{fmean(together) / fmean(alone):.2f}")
            yield work.name, f"{work.points:,}", *costs


def time_command(checkout: Path, flag: str, folder: str) -> tuple[float, float]:
    """Seconds until its first figure, and until its end."""
    sources = os.pathsep.join(str(checkout / part) for part in ("workbench", "kernels", "resources"))
    environment = os.environ | {"PYTHONPATH": sources, "NUMBA_CACHE_DIR": folder, "XDG_DATA_HOME": folder}
    command = [sys.executable, "-P", "-m", "sidebench", "time", flag]
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
        arrivals = [time.perf_counter() - start for line in run.stdout if b"first sample" in line]
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return arrivals[0], time.perf_counter() - start


def start_up(options: argparse.Namespace) -> Table:
    """Seconds of `sidebench time`, from the start of its process"""
    yield "command", "cache", "runs", "median until the first figure", "until the end"
    found: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for _ in range(STARTS):
        with tempfile.TemporaryDirectory() as folder:
            for cache in ("empty", "filled"):
                found["`--score`", cache].append(time_command(CHECKOUT, "--score", folder))
    if options.released:
        with tempfile.TemporaryDirectory() as folder:
            found["`--quick`, released", "empty"].append(time_command(options.released, "--quick", folder))
    for labels, runs in found.items():
        yield *labels, str(len(runs)), *(f"{median(each):.1f}" for each in zip(*runs, strict=True))


TABLES = {table.__name__: table for table in (speed, automatic_threads, start_up)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--table", nargs="+", choices=TABLES, default=["speed", "start_up"], help="(default: speed start_up)")
    add("--rounds", type=int, default=15, help="samples per contestant (default: 15)")
    add("--threads", nargs="+", type=int, default=[1, 2], help="(default: 1 2)")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="(default: both; may be empty)")
    add("--released", type=Path, metavar="PATH", help="a checkout of an earlier release, to time as well")
    options = parser.parse_args()
    print(f"Before the start, other programs use {psutil.cpu_percent(1):.0f}% of the processor.")
    try:
        with Contestant("cpu") as ours:
            print(", ".join(map(": ".join, ours.ask("describe").items())))
        for name in options.table:
            print(f"\n{TABLES[name].__doc__}:\n")
            for line in markdown(TABLES[name](options)):
                print(line, flush=True)
    except ContestantError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
