"""Times `sidebench compare` against importing NumPy, in turns, and prints a Markdown table."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

from sidebench.present.formats import FORMATS
from sidebench.results.document import write_document
from sidebench.results.model import Measurement, Run

CORE = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "core"
TARGET = 2.5
LARGE_ROWS = 10_000
COMPARE = [sys.executable, "-m", "sidebench", "compare"]
# An installed program starts from cached bytecode, and a terminal has a width to fit.
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "COLUMNS": "120"}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def start_up(files: list[Path], rounds: int) -> None:
    commands = [[sys.executable, "-c", "import numpy"], [*COMPARE, *map(str, files)]]
    _warm_up, *timings = ([seconds(command) for command in commands] for _ in range(rounds + 1))
    numpy, ours = zip(*timings, strict=True)
    print(f"| of {rounds} runs | `import numpy` | `compare`, {len(files)} files | ratio | target |")
    print("|---|--:|--:|--:|---|")
    for name, pick in (("best", min), ("median", median)):
        ratio = pick(ours) / pick(numpy)
        outcome = f"≤ {TARGET}×: {'met' if ratio <= TARGET else 'MISSED'}"
        print(
            f"| {name} | {pick(numpy) * 1e3:.0f} ms | {pick(ours) * 1e3:.0f} ms | {ratio:.2f}× | {outcome} |"
        )


def large_run(name: str) -> Run:
    noise = random.Random(name)
    measurements = []
    for row in range(LARGE_ROWS):
        family, size = f"kernel_{row // 20}", str(2 ** (row % 20))
        samples = [noise.gauss(1, 0.02) * (row + 1) * 1e-8 for _ in range(10)]
        fields = {"family": family, "parameters": {"input": size}, "unit": "s", "better": "lower"}
        measurements.append(
            Measurement(name=f"{family}/{size}", value=fmean(samples), samples=samples, **fields)
        )
    return Run(name=name, measurements=measurements)


def large_comparison() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.sidebench"
        write_document(path, [large_run("old"), large_run("new")])
        times = [f"{seconds([*COMPARE, str(path), '--format', format]):.1f} s" for format in FORMATS]
    print(f"| | {' | '.join(FORMATS)} |\n|---|{'--:|' * len(FORMATS)}")
    print(f"| {LARGE_ROWS:,} rows × 2 runs × 10 samples | {' | '.join(times)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the five core files")
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    files = arguments.files or sorted(CORE.glob("*.txt"))
    if not files:
        parser.error(f"{CORE} is absent: name some result files")
    start_up(files, arguments.rounds)
    print()
    large_comparison()


if __name__ == "__main__":
    main()
