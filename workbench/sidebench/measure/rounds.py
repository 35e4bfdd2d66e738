"""Lets contestants take turns, so that a machine's drift hits all alike."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import TypeVar

T = TypeVar("T")


def balanced_orders(contestants: Sequence[T], random: Random | None = None) -> Iterator[list[T]]:
    """The order of each round, without end.

    It is random, so that no rhythm of the machine can favour anyone. It is balanced too: in each block of as
    many rounds as there are contestants, each has every place once.
    """
    random, count = random or Random(), len(contestants)
    while contestants:
        block = random.sample(contestants, count)
        for start in random.sample(range(count), count):
            yield block[start:] + block[:start]


def interleave(tasks: Sequence[Callable[[], T]], rounds: int) -> list[list[T]]:
    """Calls each task once a round, and gives each task's results."""
    results: list[list[T]] = [[] for _ in tasks]
    for order in islice(balanced_orders(range(len(tasks))), rounds):
        for index in order:
            results[index].append(tasks[index]())
    return results
