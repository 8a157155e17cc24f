"""What an audit keeps of a session. Pure."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from memory_loop.language import Words


class Presence(str, Enum):
    """Whether the agent had the rule."""

    THERE = "there"
    ABSENT = "absent"
    UNKNOWN = "unknown"


class Mark(str, Enum):
    """What a person said of a violation. Either takes it out of the counts."""

    WRONG = "wrong"
    EXCUSED = "excused"


class Event(NamedTuple):
    """One opportunity to obey a rule."""

    call: str
    """The id of the tool call, or of the message."""
    step: int
    """Counted from 1."""
    at: str
    model: str
    calls_before: int
    is_after_compaction: bool
    is_delegated: bool
    presence: Presence
    obeyed: bool
    excerpt: Words
    """Masked. Most events that obeyed have none."""


class Hit(NamedTuple):
    """An opportunity, as it is shown."""

    at: str
    session: str
    step: int
    call: str
    excerpt: str
    obeyed: bool

    def to_json(self) -> dict[str, object]:
        return self._asdict()


class Cell(NamedTuple):
    """The opportunities of one session that fall in the same group of every split."""

    session: int
    presence: Presence
    model: str
    is_late: bool
    is_after_compaction: bool
    week: str
    """Its Monday. Empty where the transcript has no dates."""
    opportunities: int
    violations: int


class Totals(NamedTuple):
    sessions: int
    calls: int
    refusals: int
    first_day: str
    last_day: str
