"""What prune found. Pure."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from memory_loop.ledger.prune.patch import Patch
from memory_loop.lessons.lesson import Lesson
from memory_loop.replay.views.shell import memory_loop
from memory_loop.trials.budget import Budget


class Reason(str, Enum):
    """Why a rule stays."""

    NEEDED = "needed"
    COVERS = "covers"
    TEAM = "team"
    ABLATED = "ablated"
    ERRED = "erred"
    UNFAITHFUL = "unfaithful"
    BROKEN = "broken"
    ELSEWHERE = "elsewhere"
    GUESSED = "guessed"
    UNREACHED = "unreached"
    COMPOUND = "compound"
    UNLOADED = "unloaded"
    UNPATCHABLE = "unpatchable"
    UNVERIFIED = "unverified"
    UNTESTED = "untested"


class Kept(NamedTuple):
    reason: Reason
    detail: str = ""
    """The correction that decided it, the words that did, or the message of an error."""

    @property
    def commands(self) -> tuple[str, ...]:
        """What lifts the reason, where a command can."""
        return (memory_loop("prune", "--relink", self.detail),) if self.reason is Reason.GUESSED else ()


class Pruned(NamedTuple):
    dropped: list[Lesson]
    kept: dict[Lesson, Kept]
    patch: Patch
    obstacle: Kept | None
    """What kept any proposal from being verified."""
    flaky: list[str]
    runs: int
    reused: int
    budget: Budget
    apply_command: str = ""

    @property
    def is_finished(self) -> bool:
        has_stopped = self.obstacle is not None and self.obstacle.reason is not Reason.NEEDED
        return not has_stopped and all(each.reason is not Reason.ERRED for each in self.kept.values())
