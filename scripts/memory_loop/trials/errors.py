"""A run that says nothing about the agent."""

from __future__ import annotations

from memory_loop.language import Words
from memory_loop.transcripts.steps import Transcript


class AgentError(Exception):
    """Neither a pass nor a failure. `cause` is a fixed word, fit for the event log."""

    def __init__(self, cause: str, words: Words) -> None:
        super().__init__(words.english)
        self.cause = cause
        self.words = words

    def __str__(self) -> str:
        return str(self.words)


class CutShort(AgentError):
    """The agent had started, so what it did and spent until the error still counts."""

    def __init__(self, error: AgentError, transcript: Transcript) -> None:
        super().__init__(error.cause, error.words)
        self.transcript = transcript._replace(is_cut_short=True)
