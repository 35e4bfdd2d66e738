"""Checks every CUDA kernel on a GPU, runs NVIDIA's sanitizers, and times the kernels beside PyTorch and JAX.

It runs from a bare checkout with NumPy, Numba and numba-cuda, and ends within 8 minutes: what is not ready
in time is left out, and named. Exits 3 without a GPU, or if a check or a sanitizer finds a fault.
"""

import argparse
import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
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

sys.path.insert(0, str(CHECKOUT / "kernels"))

from sidebench_kernels.backends import open_backend, why_untimeable
from sidebench_kernels.check import check_backend, check_case, require_close
from sidebench_kernels.engine import BATCH
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import LEARNING_RATE, Shape, Weights
from sidebench_kernels.problem import Wave
from sidebench_kernels.suite import Operation, benchmarks, tuned_row

OURS = "Numba CUDA"
SCORED = [Work(name, 10_000) for name in OPERATIONS]
# In the order in which the peers compile them, so that a slow machine loses the last.
WORK = [*SCORED, Work("step", 200), Work("forward", 1_000_000), Work("step", 100_000), Work("step", 1000)]
ROUNDS, SAMPLE_SECONDS, PEAK_TRIES = 15, 0.05, 20
# Seconds from the start: no compilation begins after the first, and whatever still runs at the second ends.
LAST_COMPILATION, LAST_PREPARATION = 300, 390
SANITIZERS = {
    "memcheck": [],
    "racecheck": [],
    "synccheck": [],
    "initcheck": ["--check-api-memory-access", "no"],  # downloads include padding that nothing writes
}
FOUND_FAULTS = 86

Samples = dict[Work, dict[str, list[float]]]
_started = time.monotonic()


def seconds_until(moment: float) -> float:
    return max(0, _started + moment - time.monotonic())


def check_every_kernel(gpu: int) -> None:
    """Against the float64 reference: every tile size, the plain kernels, every row, and repeatable bits."""
    backend, shape = open_backend("cuda", device=gpu), Shape()
    from sidebench_kernels.cuda.backend import check_tiling
    from sidebench_kernels.cuda.device import Device
    from sidebench_kernels.cuda.layout import FORWARD, GRADIENT, RESIDUAL, layout_of, tilings

    device = Device(gpu)
    sizes = [1, 8 * device.processors, 24 * device.processors, 100_000]  # which reach every tile
    backend.compile([row for row in benchmarks(sizes) if row.cached and row.steps == 1], shape)
    for job in (FORWARD, RESIDUAL, GRADIENT):
        for tiling in tilings(layout_of(shape), job):
            check_tiling(device, shape, tiling)
    check_backend(backend, shape, tuned=False, points=37)
    for row in benchmarks([1]):
        check_case(backend, row, shape, 37)
    engine, runs = backend.engine(Weights.initial(shape), Wave().task(37)), []
    for _ in range(2):
        engine.reset()
        runs.append(engine.train(np.full(BATCH + 1, LEARNING_RATE)))
    if not np.array_equal(*runs):
        raise BackendError("two trainings from the same weights gave different bits")


def sanitize(tool: str, gpu: int) -> str:
    """Its verdict, which starts with FAILED only if it watched the kernels and found a fault."""
    name = "compute-sanitizer"
    program = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if program is None:
        return f"not run: {name}, of the CUDA toolkit, is not on the PATH"
    options = ["--tool", tool, "--error-exitcode", str(FOUND_FAULTS), "--report-api-errors", "no"]
    checks = [sys.executable, __file__, "--device", str(gpu), "--checks-only"]
    with subprocess.Popen(
        [program, *options, *SANITIZERS[tool], *checks],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=seconds_until(LAST_PREPARATION))[0]
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                process.kill()
            else:  # the checks too, which would disturb the timing
                os.killpg(process.pid, signal.SIGKILL)
            return "not finished in time"
    if process.returncode == 0:
        return "passed"
    lines = [line.strip("= ") for line in output.splitlines() if line.strip("= ") not in ("", name.upper())]
    refusals = [line for line in lines if re.search("not supported|Failed to initialize", line)]
    if process.returncode == FOUND_FAULTS and not refusals:
        return "FAILED: " + "; ".join(lines[:6])
    return "not run: " + next(iter(refusals + lines), f"it ended with status {process.returncode}")


def prepare(contestant: Contestant) -> dict[Work, Any]:
    """Each work's output, or in words why there is none."""
    watchdog = threading.Timer(seconds_until(LAST_PREPARATION), contestant.stop)
    watchdog.start()
    outputs: dict[Work, Any] = dict.fromkeys(WORK, "there was no time to compile it")
    try:
        for work in WORK:
            if seconds_until(LAST_COMPILATION):
                try:
                    outputs[work] = contestant.ask("prepare", work)
                except ContestantError as error:
                    outputs[work] = str(error)
    finally:
        watchdog.cancel()
    return outputs


def time_work(
    work: Work, field: dict[str, Contestant], outputs: dict[str, Any], notes: list[str]
) -> dict[str, list[float]]:
    """A peer must agree with our checked kernels at the very size that is timed."""
    title = f"{work.name} at {work.points:,} points"
    if isinstance(outputs[OURS], str):
        raise BackendError(f"{title} failed: {outputs[OURS]}")
    ready = {}
    for name, output in outputs.items():
        try:
            if isinstance(output, str):
                raise ContestantError(output)
            require_close("its result", output, outputs[OURS], outputs[OURS], tolerance=1e-3)
            ready[name] = partial(field[name].ask, "sample", work, SAMPLE_SECONDS)
            ready[name]()
        except (BackendError, ContestantError) as error:
            if name == OURS:
                raise BackendError(f"{title} failed: {error}") from error
            ready.pop(name, None)
            notes.append(f"{name} is left out of {title}: {error}")
    return dict(zip(ready, interleaved(list(ready.values()), ROUNDS), strict=True))


def table(ours: Contestant, samples: Samples, peak: float) -> Table:
    yield "work", "points", OURS, *PEERS.values(), "lead", "of peak", "our transfers"
    for work in sorted(samples):
        medians = {name: median(times) for name, times in samples[work].items()}
        times = [f"{medians[name] * 1e6:,.1f}" if name in medians else "" for name in (OURS, *PEERS.values())]
        own = medians.pop(OURS)
        lead = f"{min(medians.values()) / own:.2f}×" if medians else ""
        share, transfers = ours.ask("flops", work) / own / peak, ours.ask("transfer_seconds", work)
        yield work.name, f"{work.points:,}", *times, lead, f"{share:.1%}", f"{transfers * 1e6:,.1f}"


def write_samples(path: Path, samples: Samples) -> None:
    """A row for each sample, under the suite's names, which sidebench opens."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["run", "name", "time (s)"])
        for work, found in samples.items():
            row = tuned_row(Operation[OPERATIONS[work.name]], work.points)
            writer.writerows([name, row.name, sample] for name, times in found.items() for sample in times)


def report(gpu: int, folder: Path) -> Iterator[str]:
    """Lines of Markdown. The peers compile while the checks and sanitizers run; timing waits for them all."""
    with ThreadPoolExecutor(len(PEERS) + len(SANITIZERS)) as background, ExitStack() as stack:
        field = {
            title: stack.enter_context(Contestant(name, gpu=gpu))
            for name, title in {"cuda": OURS, **PEERS}.items()
        }
        compiling = {name: background.submit(prepare, field[name]) for name in PEERS.values()}
        check_every_kernel(gpu)
        yield "- Every kernel matches the reference."
        verdicts = background.map(partial(sanitize, gpu=gpu), SANITIZERS)
        outputs = {OURS: prepare(field[OURS])} | {name: each.result() for name, each in compiling.items()}
        for tool, verdict in zip(SANITIZERS, verdicts, strict=True):
            yield f"- {tool}: {verdict}"
        for name, contestant in list(field.items()):
            try:
                yield f"- {name}: " + "; ".join(map(" ".join, contestant.ask("describe").items()))
            except ContestantError as error:
                yield f"- {name} is left out: {error}"
                del field[name]
        notes: list[str] = []
        samples = {
            work: time_work(work, field, {name: outputs[name][work] for name in field}, notes)
            for work in WORK
        }
        write_samples(folder / "samples.csv", samples)
        yield from (f"- {note}" for note in notes)
        ours = field[OURS]
        peak = max(ours.ask("peak_flops") for _ in range(PEAK_TRIES))
        rate = geometric_mean(ours.ask("flops", work) / median(samples[work][OURS]) for work in SCORED)
        yield f"- Measured float32 peak: {peak / 1e9:,.0f} GFLOP/s"
        yield f"- Geometric mean of our three rates at 10,000 points: {rate / 1e9:,.0f} GFLOP/s"
        yield f"\nMedian µs of {ROUNDS} interleaved samples, and our lead over the faster peer:\n"
        yield from markdown(table(ours, samples, peak))


def write_report(gpu: int, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    try:
        for line in report(gpu, folder):
            print(line, flush=True)
            lines.append(line)
    except (BackendError, ContestantError) as error:
        lines.append(f"- FAILED: {error}")
        print(lines[-1])
    finally:
        (folder / "report.md").write_text("\n".join([*lines, ""]), encoding="utf-8")
    print(f"\nWritten to {folder}, after {time.monotonic() - _started:.0f} s.")
    return 3 if any("FAILED: " in line for line in lines) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=int, default=0, help="the GPU's index (default 0)")
    parser.add_argument(
        "-o", "--output", type=Path, default="cuda-results", help="a folder (default %(default)s)"
    )
    parser.add_argument("--checks-only", action="store_true", help="no sanitizers, no timing and no files")
    arguments = parser.parse_args()
    try:
        if reason := why_untimeable("cuda"):
            raise BackendError(f"nothing was measured: {reason}")
        if not arguments.checks_only:
            return write_report(arguments.device, arguments.output)
        check_every_kernel(arguments.device)
    except (BackendError, OSError) as error:
        print(error, file=sys.stderr)
        return 3
    print("Every kernel matches the reference.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
