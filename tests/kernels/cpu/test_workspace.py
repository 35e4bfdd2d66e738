import tracemalloc

import numpy as np
import pytest

from sidebench_kernels.backends import open_backend
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Wave
from sidebench_kernels.suite import Inputs, benchmarks

SMALL = Shape(4, 8, 2)


@pytest.mark.parametrize("threads", [1, 4, None])
def test_the_workspace_does_not_grow_with_the_points(threads):
    backend, weights = open_backend("cpu", threads), Weights.initial(Shape())
    buffers = [backend.engine(weights, Wave().task(points)).workspace for points in (1, 200, 1_000_000)]
    assert len({sum(array.nbytes for array in each) for each in buffers}) == 1


@pytest.mark.parametrize(
    "row", [row for row in benchmarks([5000]) if "training_step" in row.name], ids=lambda row: row.family
)
def test_only_the_plain_step_allocates_arrays(row):
    case = open_backend("cpu", 1).case(row, Inputs.of(row, SMALL))
    case.run(1)
    tracemalloc.start()
    case.run(3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < 4096) == row.tuned


def test_moments_of_a_vanished_gradient_do_not_become_denormal():
    engine = open_backend("cpu", 1).engine(Weights.initial(SMALL), Wave().task(5))
    moments = engine.workspace.moments
    moments[:] = 1e-36  # the padding's gradient is exactly zero, so its moments can only decay
    engine.train(np.full(6000, 1e-3))
    assert ((moments == 0) | (np.abs(moments) >= np.finfo(np.float32).tiny)).all()


def test_a_million_points_sum_accurately():
    weights, backend = Weights.initial(Shape(2, 3, 1)), open_backend("cpu", 1)
    task = Wave().task(100)
    many = type(task)(np.tile(task.s, 10_000), np.tile(task.y, (10_000, 1)), task.coefficient)
    found, expected = (backend.engine(weights, each).gradients() for each in (many, task))
    np.testing.assert_allclose(found.losses, expected.losses, 1e-6)
    for array, wanted in zip(found.weights.named().values(), expected.weights.named().values(), strict=True):
        np.testing.assert_allclose(array, wanted, 0, 1e-3 * np.abs(wanted).max())
