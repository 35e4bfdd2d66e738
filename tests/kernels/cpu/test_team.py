import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidebench_kernels.backends import open_backend
from sidebench_kernels.check import check_backend
from sidebench_kernels.cpu.layout import chunk_bounds
from sidebench_kernels.cpu.threads import HelperBudget, SharedKernel, ThreadTeam
from sidebench_kernels.cpu.tuned import TunedEngine
from sidebench_kernels.errors import BackendError
from sidebench_kernels.network import Shape, Weights
from sidebench_kernels.problem import Wave

SHAPE = Shape(20, 33, 2)


def trained_bits(team):
    engine = TunedEngine(Weights.initial(SHAPE), Wave().task(1003), team)
    losses = engine.train(np.full(40, 1e-3))
    return b"".join(array.tobytes() for array in (losses, engine.forward(), engine.residual()))


@pytest.mark.parametrize("threads", [1, 3, 8, None])
def test_any_thread_count_matches_the_reference(threads):
    for points in (2, 1501):
        check_backend(open_backend("cpu", threads), SHAPE, points=points)


@pytest.mark.parametrize("threads", [1, 2, 5, None])
def test_the_same_thread_count_gives_the_same_bits(threads):
    assert len({trained_bits(ThreadTeam(threads)) for _ in range(4)}) == 1


def test_absent_helpers_hold_nothing_up_and_change_nothing_when_they_come():
    team, release = ThreadTeam(3), threading.Event()
    for _ in range(2):
        team.helpers.submit(release.wait)
    engine = TunedEngine(Weights.initial(SHAPE), Wave().task(1003), team)
    try:
        alone = trained_bits(team)
        engine.train(np.full(3, 1e-3))
        before = engine.forward()
    finally:
        release.set()
    team.helpers.shutdown()
    assert alone == trained_bits(ThreadTeam(3))
    team.helpers = ThreadPoolExecutor()
    assert np.array_equal(engine.forward(), before)


def test_engines_may_share_a_team_from_several_threads():
    team = ThreadTeam(2)
    with ThreadPoolExecutor(3) as callers:
        assert set(callers.map(trained_bits, [team] * 3)) == {trained_bits(ThreadTeam(2))}


def test_an_explicit_count_is_obeyed_beyond_the_cores_and_the_work():
    meeting, seen = threading.Barrier(40, timeout=60), set()

    def kernel(tickets, member):
        if tickets.last:
            seen.add((member, threading.get_ident()))
            meeting.wait()

    SharedKernel(ThreadTeam(40), kernel, chunks=1, parts=0, flops=1).run(1)
    assert {member for member, _ in seen} == set(range(40))
    assert len({thread for _, thread in seen}) == 40


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt, KeyboardInterrupt), (RuntimeError("can't start new thread"), BackendError)],
)
def test_an_engine_survives_a_fault_while_its_helpers_start(monkeypatch, fault, raised):
    team = ThreadTeam(3)
    engine = TunedEngine(Weights.initial(SHAPE), Wave().task(203), team)
    expected = engine.forward()
    with monkeypatch.context() as patch:
        patch.setattr(team.helpers, "submit", Mock(side_effect=fault))
        with pytest.raises(raised):
            engine.forward()
    assert np.array_equal(engine.forward(), expected)


def cost_against_one_thread(helped_seconds, iterations=20_000):
    """An iteration takes 1 ms alone."""
    budget, done, spent = HelperBudget(1), 0, 0.0
    while done < iterations:
        count, helped = budget.plan(10)
        seconds = count * (helped_seconds(done) if helped else 1e-3)
        budget.record(count, helped, seconds)
        done, spent = done + count, spent + seconds
    return spent / (done * 1e-3)


@pytest.mark.parametrize("slowdown", [1.05, 1.5, 5])
def test_helpers_that_cost_time_are_sent_away(slowdown):
    assert cost_against_one_thread(lambda _: slowdown * 1e-3) < 1.03


def test_helpers_that_save_time_stay_through_a_rare_stall():
    assert cost_against_one_thread(lambda done: 2e-3 if done % 2000 < 10 else 0.5e-3) < 0.53


def test_a_suspended_machine_is_soon_forgiven():
    assert cost_against_one_thread(lambda done: 0.3 if 1000 <= done < 1010 else 0.5e-3) < 0.5 + 0.15 + 0.08


def test_helpers_return_when_the_machine_is_free_again():
    assert cost_against_one_thread(lambda done: 2e-3 if done < 2000 else 0.5e-3) < 0.6


@given(
    st.integers(1, 10**7) | st.integers(1, 500),
    st.integers(1, 70),
    st.integers(1, 5),
    st.sampled_from([4, 6, 12]),
)
def test_chunks_cover_the_points_and_fit_the_workspace(points, threads, rounds, multiple):
    bounds = chunk_bounds(points, threads, rounds * threads, 24, multiple)
    assert (bounds[0], bounds[-1]) == (0, points)
    assert (np.diff(bounds) > 0).all()
    assert not (bounds[:-1] % multiple).any()
    assert min(threads, points // 24) <= len(bounds) - 1 <= rounds * threads
