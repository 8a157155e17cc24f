"""What an audit keeps of each opportunity to obey a rule. Pure."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from memory_loop.core.language import Words


class Presence(str, Enum):
    """Whether the agent had the rule."""

    THERE = "there"
    OTHER_WORDS = "other_words"
    """It had something like the rule, which may or may not have meant the same."""
    ABSENT = "absent"
    UNKNOWN = "unknown"


class ViolationMark(str, Enum):
    """What was said of a violation after reading it."""

    CONFIRMED = "confirmed"
    WRONG = "wrong"
    EXCUSED = "excused"

    @property
    def sets_aside(self) -> bool:
        return self is not ViolationMark.CONFIRMED


class Event(NamedTuple):
    """One opportunity, as it is stored."""

    call: str
    """The id of the tool call, or of the message."""
    step: int
    """Counted from 1."""
    turn: int
    """Counted from 1."""
    at: str
    model: str
    calls_before: int
    is_after_compaction: bool
    is_delegated: bool
    presence: Presence | None
    """None if the transcript does not say."""
    obeyed: bool | None
    """None if there is no verdict."""
    excerpt: Words
    """Masked. Most events that obeyed have none."""
    instead: tuple[str, ...] = ()
    """What ran where the wanted step was missing."""
    was_prevented: bool = False
    """Whether a guard stopped it."""
    wording: str = ""
    """The digest of the rule's words as the agent had them, where the transcript says."""


class Opportunity(NamedTuple):
    """One opportunity that has a verdict, as it is shown."""

    at: str
    session: str
    step: int
    call: str
    excerpt: str
    obeyed: bool
    presence: Presence
    mark: ViolationMark | None
    file: str
    """Where its session was last seen."""

    @property
    def counts(self) -> bool:
        return self.presence is Presence.THERE and not (self.mark and self.mark.sets_aside)

    def to_json(self) -> dict[str, object]:
        return {
            "at": self.at,
            "session": self.session,
            "step": self.step,
            "call": self.call,
            "excerpt": self.excerpt,
            "obeyed": self.obeyed,
            "rule": self.presence.value,
            "mark": self.mark and self.mark.value,
        }
