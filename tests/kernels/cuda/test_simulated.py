"""The kernels that ship, run by Numba's simulator."""

from pathlib import Path

import numpy as np
import pytest

from sidebench_kernels import cuda
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape
from sidebench_kernels.reference import ReferenceEngine
from sidebench_kernels.suite import benchmarks
from tests.kernels.cuda.problems import awkward_problem

SMALL = Shape(5, 6, 2)
# Enough for a block to take a second tile, and for the last tile to be ragged.
VARIANTS = [(0, 14), (1, 27), (2, 99), ("plain", 6)]


@pytest.mark.parametrize(("variant", "points"), VARIANTS)
def test_forward_residual_gradients_and_steps_match_the_reference(simulator, variant, points):
    simulator("check", variant, SMALL, points)


@pytest.mark.parametrize("variant", [0, "plain"])
@pytest.mark.parametrize("shape", [Shape(1, 1, 1), Shape(2, 9, 3)], ids=str)
def test_odd_shapes_work_on_a_single_point(simulator, variant, shape):
    simulator("check", variant, shape, 1)


@pytest.mark.parametrize(("variant", "shape"), [(0, Shape(17, 32, 1)), (2, Shape(3, 20, 1))], ids=str)
def test_wider_layers_have_the_right_gradients(simulator, variant, shape):
    found = simulator("gradients", variant, shape, 3).weights.named()
    for name, exact in ReferenceEngine(*awkward_problem(shape, 3)).gradients().weights.named().items():
        np.testing.assert_allclose(found[name], exact, atol=1e-5 * np.abs(exact).max(), err_msg=name)


@pytest.mark.parametrize(
    "row", [row for row in benchmarks([3]) if row.steps == 1], ids=lambda row: row.family
)
def test_each_row_matches_the_reference(simulator, row):
    simulator("check_row", row.family, 3 if row.uses_network else 515)


def test_training_in_parts_follows_the_schedule(simulator):
    parts = [[1e-3, 2e-3], [], [3e-3, 1e-4], [2e-3, 1e-3, 0, 4e-3]]
    losses, weights, coefficient = simulator("train_in_parts", parts)
    exact = ReferenceEngine(*awkward_problem(SMALL, 3))
    np.testing.assert_allclose(losses, exact.train(np.concatenate(parts)), rtol=1e-4)
    assert coefficient == pytest.approx(exact.coefficient(), rel=1e-4)
    for name, array in exact.weights().named().items():
        np.testing.assert_allclose(weights.named()[name], array, atol=1e-5, err_msg=name)


def test_the_host_waits_no_more_often_for_more_epochs(simulator):
    assert simulator("host_waits", 5) == simulator("host_waits", 1)


@pytest.mark.parametrize(("variant", "points"), [(0, 9), (1, 17), (2, 65), ("plain", 5)])
def test_there_is_no_race_and_no_read_of_unwritten_memory(simulator, variant, points):
    faults, _, finite = simulator("races", variant, points)
    assert faults == set()
    assert finite


def test_a_warp_saves_its_activations_in_whole_sectors(simulator):
    assert simulator("saved_sectors") == {32 * 16 // 32}


def barriers_in(name):
    path = Path(cuda.__file__).with_name(name)
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(str(path), number) for number, line in enumerate(lines, 1) if "syncthreads()" in line]


@pytest.mark.parametrize("barrier", barriers_in("fused.py"), ids=lambda barrier: f"line {barrier[1]}")
def test_removing_any_barrier_is_found_as_a_race(simulator, barrier):
    assert simulator("races", 1, 1, barrier)[0] == {"race"}


def test_the_block_sum_races_only_without_its_barrier(simulator):
    (barrier,) = barriers_in("small.py")
    assert simulator("races_in_mse") == (set(), {barrier})
    assert simulator("races_in_mse", barrier)[0] == {"race"}


@pytest.mark.parametrize("method", ["case", "peak_flops", "transfer_seconds"])
def test_nothing_can_be_timed(simulator, method):
    with pytest.raises(BackendError, match="simulator runs on the CPU"):
        simulator("ask_backend", method)


def test_the_simulator_does_not_pass_for_a_gpu(simulator):
    assert simulator("ask_backend", "describe")["GPU"] == "CUDA simulator"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (("open_engine", Shape(1, 513, 1)), "width of at most 512, not 513"),
        (("open_engine", SMALL, 1), r"no GPU 1; choose from 0 \(CUDA simulator\)"),
        (
            ("fail", "allocation", "[2] Call to cuMemAlloc results in CUDA_ERROR_OUT_OF_MEMORY"),
            "out of memory",
        ),
        (("fail", "launch", "CUDA_ERROR_LAUNCH_FAILED"), "CUDA failed: CUDA_ERROR_LAUNCH_FAILED"),
    ],
)
def test_failures_are_messages(simulator, call, message):
    with pytest.raises(BackendError, match=message):
        simulator(*call)
