"""Many runs at once, under one cost cap."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from memory_loop.errors import Unfinished
from memory_loop.trials.process import stop_requested

_Job = TypeVar("_Job")


class OverBudget(Unfinished):
    """No new run may start."""


class Budget:
    """Runs under way are not stopped, so each of them can overshoot the cap."""

    def __init__(self, cap_usd: float | None = None) -> None:
        self._cap = cap_usd
        self._lock = threading.Lock()
        self.spent_usd: float | None = None

    def remaining(self) -> float | None:
        if self._cap is None:
            return None
        left = round(self._cap - (self.spent_usd or 0), 6)
        if left <= 0:
            raise OverBudget(f"the cost cap of ${self._cap:g} is used up. Raise --max-cost to go on.")
        return left

    def charge(self, cost_usd: float | None) -> None:
        if cost_usd is not None:
            with self._lock:
                self.spent_usd = (self.spent_usd or 0) + cost_usd

    def line(self) -> str:
        return "cost not reported" if self.spent_usd is None else f"cost ${self.spent_usd:.4f}"


def for_each(jobs: Iterable[_Job], work: Callable[[_Job], None], at_once: int) -> None:
    """Start the jobs in order. `work` stores its own result, so that an interruption loses none.

    The first exception is raised once every worker has ended. It stops the runs under way, unless it
    is `OverBudget`: those are already paid for.
    """
    waiting = iter(jobs)
    lock = threading.Lock()
    raised: list[BaseException] = []

    def halt(error: BaseException) -> None:
        raised.append(error)
        if not isinstance(error, OverBudget):
            stop_requested.set()

    def worker(done: threading.Event) -> None:
        try:
            while not raised:
                with lock:
                    job = next(waiting, None)
                if job is None:
                    return
                work(job)
        except BaseException as error:
            halt(error)
        finally:
            done.set()

    # Events, since a Thread.join that Ctrl-C interrupts can leave the thread marked as ended.
    endings = [threading.Event() for _ in range(at_once)]
    for done in endings:
        threading.Thread(target=worker, args=(done,)).start()
    for done in endings:
        while not done.is_set():
            try:
                done.wait()
            except KeyboardInterrupt as interrupt:
                halt(interrupt)
    stop_requested.clear()
    if raised:
        raise raised[0]
