from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from sidebench.pinn import worker
from sidebench.pinn.plan import Contestant, Plan
from sidebench.pinn.worker import Worker
from sidebench_kernels.backends import open_backend
from sidebench_kernels.network import Shape

PLAN = Plan(backends=("numpy",), shape=Shape(3, 5, 2), points=(50,), pattern="mse|forward", quick=True)


def first_round(backend, plan=PLAN):
    """Each row's last word."""
    sent, rows = [], plan.rows(Contestant("numpy"))
    Worker(backend, plan, rows, sent.append).first_round()
    results = (event for event in sent if isinstance(event, worker.Sampled | worker.RowFailed))
    return {rows[event.row].name.split("/")[0]: event for event in results}


@pytest.fixture
def backend():
    return open_backend("numpy", 1)


def test_rows_without_an_implementation_are_left_out(backend):
    results = first_round(backend)
    assert list(results) == ["forward_pass_optimized", "mse_loss"]
    assert all(event.seconds > 0 for event in results.values())


@pytest.mark.parametrize("factor", [np.nan, 1.001])
def test_a_wrong_kernel_is_never_timed(backend, monkeypatch, factor):
    honest = backend.case
    backend.case = lambda *row: (case := honest(*row)) and replace(case, fetch=lambda y: np.array(y) * factor)
    monkeypatch.setattr(worker.Sampler, "first_sample", lambda self: pytest.fail("it was timed"))
    results = first_round(backend)
    assert len(results) == 2
    assert all("failed its check" in event.reason for event in results.values())


def test_a_wrong_engine_stops_only_the_rows_that_train(backend):
    honest = backend.engine
    backend.engine = lambda weights, task, tuned: honest(weights, replace(task, physics_weight=1), tuned)
    results = first_round(backend, structs.replace(PLAN, pattern="mse|single_step_fully"))
    assert "gradient" in results["training_step_fully_optimized"].reason
    assert results["mse_loss"].seconds > 0


def test_a_size_beyond_the_memory_fails_without_allocating(backend):
    results = first_round(backend, Plan(backends=("numpy",), points=(10**13,), pattern="mse"))
    assert "out of memory" in results["mse_loss"].reason
