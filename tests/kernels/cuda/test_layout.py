import numpy as np
import pytest

from sidebench_kernels.cuda.layout import (
    FORWARD,
    GRADIENT,
    RESIDUAL,
    WIDEST,
    layout_of,
    pack,
    resident_blocks,
    tiling_for,
    tilings,
    unpack,
)
from sidebench_kernels.network import Shape
from tests.kernels.cuda.problems import awkward_problem


@pytest.mark.parametrize("shape", [Shape(), Shape(1, 1, 1), Shape(24, 40, 2), Shape(100, 7, 3)], ids=str)
def test_packing_loses_nothing(shape):
    weights, task = awkward_problem(shape, 1)
    layout = layout_of(shape)
    np.testing.assert_equal(unpack(layout, shape, pack(layout, weights, task)).named(), weights.named())


def test_every_accepted_width_fits_a_block():
    for width in range(1, WIDEST + 1):
        layout = layout_of(Shape(3, width, 2))
        for tiling in [*tilings(layout, FORWARD), *tilings(layout, GRADIENT)]:
            assert 4 * (tiling.tile_floats + tiling.spare_floats) <= 48 * 1024
            assert tiling.threads <= 256


@pytest.mark.parametrize(
    ("job", "points", "tile"),
    [
        (GRADIENT, 200, 4),
        (GRADIENT, 1000, 8),
        (GRADIENT, 100_000, 32),
        (RESIDUAL, 200, 4),
        (FORWARD, 10**6, 96),
    ],
)
def test_few_points_get_small_tiles_so_that_they_spread_over_the_card(job, points, tile):
    assert tiling_for(layout_of(Shape()), job, points, processors=82).points == tile


def test_neighbouring_threads_publish_to_different_banks():
    """A quarter warp's 16-byte accesses are served together if they fall in different banks."""
    for width in (64, 128, WIDEST):
        tiling = tilings(layout_of(Shape(3, width, 2)), GRADIENT)[-1]
        lane_stride = tiling.tile_floats // tiling.lanes
        assert len({lane * lane_stride // 4 % 8 for lane in range(8)}) == 8


@pytest.mark.parametrize(("shared_kb", "forward", "gradient"), [(64, 2, 2), (100, 3, 3), (228, 4, 3)])
def test_no_more_blocks_are_planned_than_fit_the_shared_memory(shared_kb, forward, gradient):
    largest = [tilings(layout_of(Shape()), job)[-1] for job in (FORWARD, GRADIENT)]
    assert [resident_blocks(tiling, 1024 * shared_kb) for tiling in largest] == [forward, gradient]
