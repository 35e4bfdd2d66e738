"""Times `sidebench compare` in turns with a released checkout, and prints a Markdown table. Needs POSIX."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SMALL = sorted((ROOT / "resources" / "sidebench_resources" / "examples").glob("*.sidebench"))
# Release 0.1.0 needs gigabytes for the sparse table, and must not take the machine with it.
MOST_BYTES = 6 * 2**30
LAUNCH = (
    f"import resource, sys; resource.setrlimit(resource.RLIMIT_DATA, ({MOST_BYTES}, {MOST_BYTES}));"
    "from sidebench.cli.main import main; sys.exit(main())"
)
NOISE = random.Random(0)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    status: int


def cost(checkout: Path, arguments: list[str]) -> Cost:
    packages = os.pathsep.join(str(checkout / part) for part in ("workbench", "kernels", "resources"))
    # An installed program starts from cached bytecode, and a terminal has a width to fit.
    environment = os.environ | {"PYTHONPATH": packages, "PYTHONDONTWRITEBYTECODE": "", "COLUMNS": "120"}
    command = [sys.executable, "-c", LAUNCH, "compare", *arguments]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, child.returncode)


def document(path: Path, runs: Iterable[Iterable[tuple[str, int]]]) -> str:
    """Each run is its benchmarks' families and sizes. Written by the run: a child's peak starts at ours."""
    with path.open("w") as file:
        file.write('{"format": "sidebench", "version": 1, "runs": [')
        for index, benchmarks in enumerate(runs):
            measurements = [
                {"name": f"{family}/{size}", "family": family, "parameters": {"input": str(size)}}
                | {"unit": "s", "better": "lower", "value": NOISE.gauss(1, 0.05) * size * 1e-8}
                for family, size in benchmarks
            ]
            file.write(
                ("," if index else "") + json.dumps({"name": f"r{index}", "measurements": measurements})
            )
        file.write("]}")
    return str(path)


def dense(folder: Path, runs: int, rows: int) -> list[str]:
    benchmarks = [(f"kernel_{row // 20}", 2 ** (row % 20)) for row in range(rows)]
    return [document(folder / "dense.sidebench", [benchmarks] * runs)]


def sparse(folder: Path) -> list[str]:
    runs = ([("shared", 1), *((f"own_{run}", size) for size in range(1, 50))] for run in range(1000))
    return [document(folder / "sparse.sidebench", runs)]


def go_logs(folder: Path) -> list[str]:
    paths = [folder / "old.txt", folder / "new.txt"]
    for path in paths:
        with path.open("w") as file:
            file.write("goos: linux\npkg: example.com/large\n")
            for row in range(10_000):
                name = f"BenchmarkKernel{row // 20}/size={2 ** (row % 20)}-8"
                for _ in range(10):
                    file.write(f"{name}\t1000\t{NOISE.gauss(1, 0.02) * (row + 100):.1f} ns/op\n")
    return list(map(str, paths))


# The title, the arguments given a folder for their files, and the rounds.
CASES = {
    "small": ("the five examples, as a table", lambda folder: list(map(str, SMALL)), 15),
    "go": ("two Go logs of 10,000 × 10, as a table", go_logs, 9),
    "csv": ("10 runs × 30,000, as CSV", lambda folder: [*dense(folder, 10, 30_000), "--format", "csv"], 5),
    "dense": ("10 runs × 5,000, as a table", lambda folder: dense(folder, 10, 5000), 5),
    "sparse": ("1,000 runs × 50 that share one name, as a table", sparse, 1),
}


def described(costs: list[Cost]) -> tuple[Cost, str]:
    typical = Cost(*map(median, zip(*costs, strict=True)))
    text = f"{typical.seconds:.2f} s, {typical.cpu_seconds:.2f} CPU s, {typical.megabytes:,.0f} MB"
    return typical, text + (f", status {typical.status:.0f}" if typical.status else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--released", type=Path, required=True, help="a checkout to compare with")
    arguments = parser.parse_args()
    checkouts = [arguments.released.resolve(), ROOT]
    for checkout in checkouts:  # fills the bytecode cache
        cost(checkout, list(map(str, SMALL)))
    print("| `compare` of | released | now | speed | memory |\n|---|--:|--:|--:|--:|")
    for name in arguments.cases or CASES:
        title, prepare, rounds = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            words = prepare(Path(folder))
            turns = [[cost(checkout, words) for checkout in checkouts] for _ in range(rounds)]
        (old, old_text), (new, new_text) = (described(list(side)) for side in zip(*turns, strict=True))
        ratios = f"{old.seconds / new.seconds:.2f}× | {new.megabytes / old.megabytes:.2f}×"
        print(
            f"| {title} | {old_text} | {new_text} | {'| ' if old.status or new.status else ratios} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
