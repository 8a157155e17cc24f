"""One cost cap, shared by all the runs of a command."""

from __future__ import annotations

import threading

from memory_loop.core.errors import Unfinished
from memory_loop.core.language import Words, tr


class OverBudget(Unfinished):
    """The cost cap is used up, so no new run may start."""

    def __init__(self, words: Words) -> None:
        super().__init__(str(words))
        self.words = words


class Budget:
    """What has been spent, against a cap. Runs under way are not stopped, so each can overshoot it."""

    def __init__(self, cap_usd: float | None = None) -> None:
        self._cap = cap_usd
        self._lock = threading.Lock()
        self.spent_usd: float | None = None

    def remaining(self) -> float | None:
        """The dollars left, or None if there is no cap. Raises OverBudget once it is used up."""
        if self._cap is None:
            return None
        left = round(self._cap - (self.spent_usd or 0), 6)
        if left <= 0:
            raise OverBudget(
                Words(
                    f"the cost cap of ${self._cap:g} is used up. Raise --max-cost to go on.",
                    f"비용 한도 ${self._cap:g}를 다 썼습니다. 계속하려면 --max-cost를 늘리세요.",
                )
            )
        return left

    def charge(self, cost_usd: float | None) -> None:
        if cost_usd is not None:
            with self._lock:
                self.spent_usd = (self.spent_usd or 0) + cost_usd

    def line(self) -> str:
        if self.spent_usd is None:
            return tr("cost not reported", "비용 보고 없음")
        return tr(f"cost ${self.spent_usd:.4f}", f"비용 ${self.spent_usd:.4f}")
