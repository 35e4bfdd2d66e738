import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

from sidebench_kernels import backends
from sidebench_kernels.backends import open_backend, why_unavailable
from sidebench_kernels.check import check_case, check_engine, expected_output, require_close
from sidebench_kernels.engine import BATCH
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape
from sidebench_kernels.peers.numpy_backend import NumpyBackend, NumpyEngine
from sidebench_kernels.reference import ReferenceEngine
from sidebench_kernels.suite import Inputs, benchmarks
from tests.kernels.cuda.problems import awkward_problem

SMALL = Shape(3, 5, 1)
ROWS = {row.family: row for row in benchmarks([7])}
STEP = ROWS["training_step_fully_optimized/single_step_fully_opt"]


def opened(name, threads=1, device=None):
    if reason := why_unavailable(name):
        pytest.skip(reason)
    backend = open_backend(name, threads, device)
    if name == "torch":
        backend._runtime.compiles = False  # compiling takes a minute; it has a test of its own
    return backend


def run_python(code, **environment):
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | environment)


@pytest.fixture(scope="module", params=["numpy", "torch", "jax"])
def peer(request):
    return opened(request.param)


@pytest.mark.parametrize("tuned", [True, False])
def test_engine_matches_the_reference(peer, tuned):
    weights, task = awkward_problem(SMALL, 7)
    check_engine(peer.engine(weights, task, tuned), weights, task)


def test_a_long_schedule_learns_the_coefficient_as_the_reference_does(peer):
    weights, task = awkward_problem(SMALL, 7)
    engine, exact = peer.engine(weights, task), ReferenceEngine(weights, task)
    for rates in (np.linspace(1e-3, 0, 260), np.zeros(0), np.full(2, 1e-3)):
        np.testing.assert_allclose(engine.train(rates), exact.train(rates), rtol=1e-3)
    assert engine.coefficient() == pytest.approx(exact.coefficient(), rel=1e-3)
    assert engine.coefficient() != pytest.approx(task.coefficient, rel=0.1)
    np.testing.assert_allclose(engine.weights().frequencies, exact.weights().frequencies, atol=1e-4)


@pytest.mark.parametrize("family", ROWS)
def test_each_row_matches_the_reference(peer, family):
    row = ROWS[family]
    offered = peer.case(row, Inputs.of(row, SMALL)) is not None
    if isinstance(peer, NumpyBackend):  # its one form of the network fills the tuned rows
        assert offered == (row.tuned or not row.uses_network)
    else:
        assert offered == (family != "calculate_k")
    check_case(peer, row, SMALL, 7)


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_a_missing_gpu_is_refused_and_the_cpu_does_not_stand_in(name):
    with pytest.raises(BackendError, match="no GPU"):
        opened(name, device=99)


def test_a_missing_peer_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    with pytest.raises(BackendError, match=r"PyTorch is not installed; .* pip install .*torch"):
        open_backend("torch")


def test_numpy_runs_on_the_threads_it_was_given(monkeypatch):
    if not threadpool_info():
        pytest.skip("this BLAS has no thread count")
    seen = []
    monkeypatch.setattr(
        NumpyEngine,
        "step",
        lambda _: seen.append(
            {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        ),
    )
    for case in [opened("numpy", threads).case(STEP, Inputs.of(STEP, SMALL)) for threads in (1, 2)]:
        case.run(1)
    assert seen == [{1}, {2}]


def test_torch_sets_its_threads_for_each_run():
    cases = {threads: opened("torch", threads).case(STEP, Inputs.of(STEP, SMALL)) for threads in (1, 2)}
    for threads, case in cases.items():
        case.run(1)
        assert sys.modules["torch"].get_num_threads() == threads


@pytest.mark.skipif(not psutil.LINUX, reason="reads the names of threads from /proc")
def test_each_jax_thread_count_has_a_pool_of_that_size_and_earlier_ones_still_work():
    def workers():
        paths = (f"/proc/self/task/{thread.id}/comm" for thread in psutil.Process().threads())
        return sum("XLAEigen" in Path(path).read_text() for path in paths)

    earlier = opened("jax")
    before = workers()
    later = opened("jax", 5)
    assert workers() - before == 5
    for peer in (earlier, later):
        check_case(peer, STEP, SMALL, 7)
        check_case(peer, ROWS["forward_pass/lffn_mlp"], SMALL, 7)


def test_torch_falls_back_to_eager_without_a_compiler(tmp_path):
    opened("torch")
    code = (
        "from sidebench_kernels.check import *; from sidebench_kernels.backends import *;"
        "peer = open_backend('torch', 1); check_backend(peer, Shape(3, 5, 1)); print(peer.describe())"
    )
    assert "eager" in run_python(code, CXX=str(tmp_path / "absent"), TORCHINDUCTOR_CACHE_DIR=str(tmp_path))


def test_one_torch_compilation_serves_every_size_and_task():
    opened("torch")
    peer = open_backend("torch", 1)
    if peer.describe()["PyTorch mode"] != "compiled":
        pytest.skip("torch.compile does not work here")
    weights, task = awkward_problem(SMALL, 7)
    check_engine(peer.engine(weights, task), weights, task)
    with sys.modules["torch"].compiler.set_stance("fail_on_recompile"):
        for row in ROWS.values():
            check_case(peer, row, SMALL, 40)


@pytest.fixture
def jax_as_on_a_gpu(monkeypatch):
    peer = opened("jax")
    monkeypatch.setattr("sidebench_kernels.peers.jax_backend._on_gpu", lambda device: True)
    return peer


def require_a_batch_and_two(peer, row):
    inputs, count = Inputs.of(row, SMALL), BATCH + 2
    case = peer.case(row, inputs)
    case.run(count)
    exact, single = (expected_output(row, inputs, count, dtype) for dtype in (np.float64, np.float32))
    require_close(row.family, case.output(), exact, single, 1e-4)


BATCHED = [row for row in ROWS.values() if row.points and row.tuned and row.steps == 1]


@pytest.mark.parametrize("row", BATCHED, ids=lambda row: row.family)
def test_jax_does_every_iteration_when_it_batches_them_for_a_gpu(jax_as_on_a_gpu, row):
    require_a_batch_and_two(jax_as_on_a_gpu, row)


def test_jax_follows_a_schedule_in_batches(jax_as_on_a_gpu):
    problem, rates = awkward_problem(SMALL, 7), np.linspace(2e-3, 0, BATCH + 2)
    losses = jax_as_on_a_gpu.engine(*problem).train(rates)
    np.testing.assert_allclose(losses, ReferenceEngine(*problem).train(rates), rtol=1e-3)


def test_xla_merges_no_calls_of_a_batch(jax_as_on_a_gpu):
    from sidebench_kernels.peers.jax_backend import _forward, _jitted_batch

    weights, task = awkward_problem(SMALL, 7)
    lowered = _jitted_batch.lower(_forward, [*weights.named().values(), np.zeros(2)], [task.s] * BATCH)
    assert lowered.compile().as_text().count(" tanh(") >= BATCH


@pytest.mark.parametrize("row", BATCHED, ids=lambda row: row.family)
def test_torch_does_every_iteration_when_it_batches_them_for_a_gpu(monkeypatch, row):
    peer, replays = opened("torch"), []

    def graph(work, iterations, stream):
        return lambda: replays.append(iterations) or [work() for _ in range(iterations)][-1]

    monkeypatch.setattr("sidebench_kernels.peers.torch_backend._graph", graph)
    monkeypatch.setattr("sidebench_kernels.peers.torch_backend.torch.cuda", MagicMock())
    peer._runtime.on_gpu = True
    require_a_batch_and_two(peer, row)
    assert replays == [BATCH, 1, 1]
