"""Lets the contestants' processes take turns, a round each, so that drift hits all alike.

A process apiece keeps their thread pools and libraries apart, and a crash ends only its own run.
"""

import threading
from collections.abc import Generator, Iterator
from itertools import chain
from typing import Any

import msgspec

from sidebench.measure.child import Child, ProcessError
from sidebench.measure.rounds import balanced_orders
from sidebench.pinn.options import start_job
from sidebench.pinn.plan import Contestant, Plan
from sidebench.pinn.worker import Event, Failed, RoundEnded
from sidebench_kernels.backends import why_untimeable
from sidebench_kernels.errors import BackendError

_JOB = "sidebench.pinn.worker:job"
_SETTLE_SECONDS = 0.1  # thread pools spin for a while after their last work


class Contest:
    """Read through `messages` and killed like a Child. Raises at once if the plan cannot be timed."""

    def __init__(self, plan: Plan) -> None:
        plan.check()
        for backend in plan.backends:
            if reason := why_untimeable(backend):
                raise BackendError(f"cannot time {backend}: {reason}")
        self._plan = plan
        self._killed = threading.Event()
        self._children: dict[Contestant, Child] = {}
        self._streams: dict[Contestant, Iterator[Any]] = {}

    def messages(self) -> Generator[tuple[Contestant, Event]]:
        remaining = self._plan.contestants()
        # The first round compiles, in the order that was asked for.
        orders = chain([tuple(remaining)], balanced_orders(tuple(remaining)))
        try:
            for number, order in zip(range(1, self._plan.effort.rounds + 1), orders, strict=False):
                for contestant in [each for each in order if each in remaining]:
                    if self._killed.wait(_SETTLE_SECONDS if len(remaining) > 1 and self._children else 0):
                        return
                    try:
                        yield from ((contestant, event) for event in self._round(contestant, number))
                    except (BackendError, ProcessError) as error:
                        remaining.remove(contestant)
                        yield contestant, Failed(str(error))
        finally:
            self.kill()
            for child in self._children.values():
                child.close()

    def kill(self) -> None:
        self._killed.set()
        for child in list(self._children.values()):
            child.kill()

    def _round(self, contestant: Contestant, number: int) -> Iterator[Event]:
        if contestant in self._children:
            self._children[contestant].send(number)
        else:
            self._children[contestant] = start_job(_JOB, (self._plan, contestant))
            self._streams[contestant] = self._children[contestant].messages()
        if self._killed.is_set():  # perhaps before `kill` could see this child
            return
        for message in self._streams[contestant]:
            event: Event = msgspec.convert(message, Event)
            yield event
            if isinstance(event, RoundEnded):
                return
