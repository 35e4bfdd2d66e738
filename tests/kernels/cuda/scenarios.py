"""What the tests run under the simulator."""

import threading
from collections import defaultdict
from dataclasses import replace
from functools import partial
from unittest.mock import Mock, patch

import numpy as np

from sidebench_kernels.backends import open_backend
from sidebench_kernels.check import check_case, check_engine
from sidebench_kernels.cuda import engine as engine_module
from sidebench_kernels.cuda import forward, fused
from sidebench_kernels.cuda.backend import case_for
from sidebench_kernels.cuda.device import Device, Program
from sidebench_kernels.cuda.engine import CudaEngine, fused_pass, plain_pass, tiled_pass
from sidebench_kernels.cuda.layout import tilings
from sidebench_kernels.network import Shape
from sidebench_kernels.suite import Inputs, benchmarks
from tests.kernels.cuda.problems import awkward_problem
from tests.kernels.cuda.races import watching

SMALL = Shape(5, 6, 2)  # padded in width and in features, with two chunks of features
ROWS = {benchmark.family: benchmark for benchmark in benchmarks([3])}


class PoisonedDevice(Device):
    """Fresh memory holds NaN, and the times that the simulator makes up are dropped."""

    def empty(self, size, dtype=np.float32):
        array = super().empty(size, dtype)
        self.fill(array, np.nan if dtype is np.float32 else -1)
        return array

    def seconds(self, work):
        work()


class Rows:
    """The cases of the back end, which itself refuses to make them under the simulator."""

    def case(self, benchmark, inputs):
        return case_for(PoisonedDevice(0), benchmark, inputs, fused_pass if benchmark.tuned else plain_pass)


def _engine(variant, weights, task):
    """The fused kernels' tiling of that number, on two blocks; or the plain kernels, in batches of four."""

    def tiled(arrays, job):
        return tiled_pass(arrays, tilings(arrays.layout, job)[variant], 2)

    planner = partial(plain_pass, largest_batch=4) if variant == "plain" else tiled
    return CudaEngine(PoisonedDevice(0), weights, task, planner)


def check(variant, shape, points):
    weights, task = awkward_problem(shape, points)
    check_engine(_engine(variant, weights, task), weights, task)


def gradients(variant, shape, points):
    return _engine(variant, *awkward_problem(shape, points)).gradients()


def check_row(family, points):
    check_case(Rows(), ROWS[family], SMALL, points)


def train_in_parts(parts):
    """With a journal so short that it wraps round, and then has to grow."""
    with patch.object(engine_module, "_JOURNAL_STEPS", 3):
        engine = open_backend("cuda").engine(*awkward_problem(SMALL, 3))
    losses = np.concatenate([engine.train(np.array(rates)) for rates in parts])
    return losses, engine.weights(), engine.coefficient()


def host_waits(epochs):
    engine = open_backend("cuda").engine(*awkward_problem(Shape(1, 1, 1), 1))
    with patch.object(Device, "download", autospec=True, side_effect=Device.download) as download:
        engine.train(np.full(epochs, 1e-3))
    return download.call_count


def races(variant, points, removed_barrier=None):
    engine = _engine(variant, *awkward_problem(SMALL, points))
    with watching(removed_barrier) as watch:
        results = [engine.train(np.array([1e-3]))]
        if removed_barrier is None:
            results += [engine.forward(), engine.residual()]
    return watch.faults, watch.barriers, all(np.isfinite(result).all() for result in results)


def races_in_mse(removed_barrier=None):
    row = replace(ROWS["mse_loss/mse_computation"], points=515)
    case = Rows().case(row, Inputs.of(row, SMALL))
    with watching(removed_barrier) as watch:
        case.run(1)
    return watch.faults, watch.barriers


def ask_backend(method):
    row = ROWS["calculate_k"]
    arguments = (row, Inputs.of(row, SMALL)) if method in ("case", "transfer_seconds") else ()
    return getattr(open_backend("cuda"), method)(*arguments)


def open_engine(shape, device=None):
    open_backend("cuda", device=device).engine(*awkward_problem(shape, 1))


def fail(where, text):
    target = {"allocation": (Device, "empty"), "launch": (Program, "__call__")}[where]
    with patch.object(*target, side_effect=RuntimeError(text)):
        open_backend("cuda").engine(*awkward_problem(SMALL, 1)).train(np.zeros(1))


def saved_sectors():
    """How many 32-byte sectors each of the first warp's stores to `saved` touches, in the largest tile."""
    weights, task = awkward_problem(Shape(32, 64, 1), 1)
    engine, stores, store4 = _engine(-1, weights, task), defaultdict(list), forward.store4

    def watched(array, index, quad):
        if not isinstance(array, np.ndarray):  # as shared memory is
            stores[threading.current_thread().threadIdx.x].append(index)
        store4(array, index, quad)

    with (
        patch.object(forward, "store4", watched),
        patch.multiple(fused, add_product=Mock(), _backward_sweep=Mock()),  # slow, and they save nothing
    ):
        engine.gradients()
    return {len({index // 8 for index in warp}) for warp in zip(*map(stores.get, range(32)), strict=True)}
