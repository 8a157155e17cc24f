"""Which items a sitting holds, and in what order. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from memory_loop.core.language import tr
from memory_loop.core.text import is_korean
from memory_loop.tutor.item import ACTIVE, Item
from memory_loop.tutor.schedule import is_correct, is_struggling


class SittingTally(NamedTuple):
    reviewed: int
    correct: int
    next_due: str | None

    def line(self) -> str:
        done = tr(
            f"{self.reviewed} reviewed, {self.correct} correct",
            f"복습 {self.reviewed}개, 정답 {self.correct}개",
        )
        if not self.next_due:
            return done + tr(", nothing scheduled yet", ", 예정된 복습 없음")
        return done + tr(f", next due {self.next_due}", f", 다음 복습 {self.next_due}")


def scheduled(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if item.status == ACTIVE]


def due(items: Iterable[Item], today: str) -> list[Item]:
    waiting = (item for item in scheduled(items) if item.due <= today)
    return sorted(waiting, key=lambda item: (item.retired, item.due, item.position, item.id))


def reviewed_today(items: Iterable[Item], today: str, session: str) -> list[Item]:
    """The items reviewed today in this session, or in any if `session` is empty."""
    return [
        item
        for item in items
        if item.last_reviewed == today and (not session or session in item.last_sessions.split("\n"))
    ]


def room(items: Iterable[Item], today: str, cap: int, session: str) -> int:
    """How many more items the sitting may hold today. With no session id, the whole cap."""
    return max(0, cap - len(reviewed_today(items, today, session))) if session else cap


def sitting(items: Collection[Item], today: str, cap: int, session: str) -> list[Item]:
    """The due items to ask now. Only one may be struggling, unless all that are due are."""
    waiting = due(items, today)
    if not all(map(is_struggling, waiting)):
        had_one = session and any(item.was_struggling for item in reviewed_today(items, today, session))
        allowed = None if had_one else next(filter(is_struggling, waiting), None)
        waiting = [item for item in waiting if item is allowed or not is_struggling(item)]
    return waiting[: room(items, today, cap, session)]


def tally(items: Collection[Item], today: str, session: str) -> SittingTally:
    done = reviewed_today(items, today, session)
    earliest = min((item.due for item in scheduled(items)), default=None)
    return SittingTally(
        len(done), sum(is_correct(item.last_rating) for item in done), earliest and max(earliest, today)
    )


def has_korean(item: Item) -> bool:
    return is_korean(item.concept) or is_korean(item.model_answer) or is_korean(item.cue)


def summarize(items: Collection[Item]) -> dict[str, Any]:
    """The summary that the hook reads: all that its reminder needs, for any day to come."""
    active = scheduled(items)
    return {
        "due_by_day": Counter(item.due for item in active),
        "korean_due_from": min((item.due for item in active if has_korean(item)), default=None),
        "reviewed_by_day": Counter(item.last_reviewed for item in items if item.last_reviewed),
    }
