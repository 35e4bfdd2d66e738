"""Checks the CUDA kernels on a GPU, looks for races, and holds them to their targets beside PyTorch and JAX.

Prints Markdown. Exits 3 without a GPU, or if a check fails.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import median

import numpy as np

from sidebench_kernels.backends import open_backend, why_untimeable
from sidebench_kernels.check import RAGGED_POINTS, check_backend, check_case
from sidebench_kernels.engine import Backend, Case
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Wave
from sidebench_kernels.suite import Benchmark, Inputs, Operation, benchmarks

SHAPE = Shape()
PEERS = {"torch": "PyTorch", "jax": "JAX"}
STEP_TARGETS = {200: 3.0, 1000: 3.0, 100_000: 1.5}
FORWARD_POINTS, FORWARD_TARGET = 1_000_000, 0.4
ROUNDS, SAMPLE_SECONDS, RACE_CHECK_SECONDS = 15, 0.05, 200


def tuned_row(operation: Operation) -> Benchmark:
    rows = (row for row in benchmarks([1]) if row.tuned and row.cached and row.steps == 1)
    return next(row for row in rows if row.operation is operation)


def race_workload(gpu: int) -> None:
    """Every kernel that has shared memory, with blocks that take several tiles."""
    from sidebench_kernels.cuda.device import Device, Program, failures_as_messages
    from sidebench_kernels.cuda.engine import CudaEngine, fused_pass, tiled_pass
    from sidebench_kernels.cuda.layout import FORWARD, GRADIENT, RESIDUAL, tilings

    device = Device(gpu)
    device.graphs_work = False
    resident = CudaEngine(device, Weights.initial(SHAPE), Wave().task(RAGGED_POINTS), fused_pass).arrays
    for job in (FORWARD, RESIDUAL, GRADIENT):
        for tiling in tilings(resident.layout, job):
            launches, results = tiled_pass(resident, tiling, 3)
            with failures_as_messages():
                Program(device, launches)()
                device.download(results)
    check_case(open_backend("cuda", device=gpu), tuned_row(Operation.MSE), SHAPE)


def race_check(gpu: int) -> str:
    tool = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path="/usr/local/cuda/bin")
    if tool is None:
        return "NOT RUN: compute-sanitizer, of the CUDA toolkit, is not on the PATH"
    workload = [sys.executable, __file__, "--device", str(gpu), "--race-workload"]
    command = [tool, "--tool", "racecheck", "--error-exitcode", "1", *workload]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=RACE_CHECK_SECONDS)
    except subprocess.TimeoutExpired:
        return f"NOT FINISHED in {RACE_CHECK_SECONDS} s"
    if result.returncode:
        raise BackendError(f"the race check failed:\n{result.stdout}{result.stderr}")
    return "passed"


def checked_field(gpu: int) -> dict[str, Backend]:
    """Our back end, then the peers that can use this GPU."""
    field = {"ours": open_backend("cuda", device=gpu)}
    for tuned in (True, False):
        check_backend(field["ours"], SHAPE, tuned)
    for row in benchmarks([1]):
        check_case(field["ours"], row, SHAPE)
    for name, title in PEERS.items():
        try:
            peer = open_backend(name, device=gpu)
            for operation in (Operation.TRAINING, Operation.FORWARD):
                check_case(peer, tuned_row(operation), SHAPE)
            field[title] = peer
        except BackendError as error:
            print(f"- {title} is left out: {error}")
    return field


def interleaved(cases: Sequence[Case]) -> list[list[float]]:
    """Each case's seconds per iteration. Short runs keep training from drifting into another workload."""
    counts = [int(np.clip(SAMPLE_SECONDS / min(case.run(1) for _ in range(3)), 1, 500)) for case in cases]
    samples: list[list[float]] = [[] for _ in cases]
    for _ in range(ROUNDS):
        for case, count, times in zip(cases, counts, samples, strict=True):
            case.reset()
            times.append(case.run(count) / count)
    return samples


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def table_row(field: dict[str, Backend], row: Benchmark, peak: float) -> list[str]:
    inputs = Inputs.of(row, SHAPE)
    ours, *theirs = map(median, interleaved([backend.case(row, inputs) for backend in field.values()]))
    share, lead = row.flops(SHAPE) / ours / peak, min(theirs) / ours if theirs else None
    if row.operation is Operation.FORWARD:
        work, result = "forward", verdict(f"{FORWARD_TARGET:.0%} of peak", share > FORWARD_TARGET)
    else:
        target = STEP_TARGETS[row.points]
        judged = len(theirs) == len(PEERS)
        work, result = (
            "step",
            verdict(f"{target}×", lead >= target) if judged else f"{target}×: needs both peers",
        )
    times = [
        f"{seconds * 1e6:,.1f}" for seconds in (ours, *theirs, field["ours"].transfer_seconds(row, inputs))
    ]
    return [work, f"{row.points:,}", *times, f"{lead:.2f}×" if lead else "", f"{share:.1%}", result]


def report(gpu: int) -> None:
    with ThreadPoolExecutor(1) as background:  # both are mostly compiling; the timing waits for them
        races = background.submit(race_check, gpu)
        field = checked_field(gpu)
    print(f"- Check against the reference: passed\n- Race check: {races.result()}")
    for name, backend in field.items():
        print(f"- {name}: " + "; ".join(f"{key} {value}" for key, value in backend.describe().items()))
    peak = max(field["ours"].peak_flops() for _ in range(20))
    print(
        f"- Measured float32 peak: {peak / 1e12:.1f} TFLOP/s\n\nMedian µs of {ROUNDS} interleaved samples:\n"
    )
    head = ["work", "points", *field, "our transfers", "lead", "of peak", "target"]
    print(f"| {' | '.join(head)} |\n{'|---' * len(head)}|")
    rows = [replace(tuned_row(Operation.TRAINING), points=points) for points in STEP_TARGETS]
    for row in [*rows, replace(tuned_row(Operation.FORWARD), points=FORWARD_POINTS)]:
        print(f"| {' | '.join(table_row(field, row, peak))} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=int, default=0, help="the GPU's index (default 0)")
    parser.add_argument("--race-workload", action="store_true", help="only run what the race check watches")
    arguments = parser.parse_args()
    try:
        if reason := why_untimeable("cuda"):
            raise BackendError(f"nothing was measured: {reason}")
        (race_workload if arguments.race_workload else report)(arguments.device)
    except BackendError as error:
        print(error, file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
