from itertools import count, islice
from random import Random

from sidebench.measure.rounds import balanced_orders, interleave


def test_each_contestant_has_every_place_once_a_block_and_every_order_occurs():
    orders = ["".join(order) for order in islice(balanced_orders("abc", Random(0)), 60)]
    for start in range(0, 60, 3):
        assert all(sorted(place) == [*"abc"] for place in zip(*orders[start : start + 3], strict=True))
    assert len(set(orders)) == 6


def test_interleaved_tasks_get_their_own_results_one_a_round():
    clock = count()
    results = interleave([lambda: ("a", next(clock) // 2), lambda: ("b", next(clock) // 2)], 5)
    assert results == [[(name, turn) for turn in range(5)] for name in "ab"]
