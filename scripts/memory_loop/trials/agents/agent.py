"""What every kind of agent offers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

from memory_loop.core.errors import AgentError
from memory_loop.transcripts.steps import Transcript
from memory_loop.trials.case import Case
from memory_loop.trials.environment import Worksite
from memory_loop.trials.instructions import Rules

Objection = tuple[tuple[str, ...], str]
"""A key of the case, and what is wrong with it."""


class Agent(Protocol):
    attempts: int
    """How many a correction has unless it says. More than one for an agent that varies."""
    loads_instructions: bool
    """It finds the rule files by itself, in the project. Any other agent is handed them, in a copy."""

    def objections(self, case: Case) -> Iterator[Objection]:
        """The settings of this case that make no sense for this agent."""

    def command_line(self, case: Case) -> list[str]:
        """What is started, as a person is shown it."""

    def version(self, case: Case) -> str:
        """Known without a run."""

    def run(self, case: Case, site: Worksite, rules: Rules, budget_usd: float | None) -> Transcript:
        """Run the case once. Raises AgentError, as CutShort once the agent has started."""


class CutShort(AgentError):
    """The agent had started, so what it did and spent until the error still counts."""

    def __init__(self, error: AgentError, transcript: Transcript) -> None:
        super().__init__(error.cause, error.words)
        self.transcript = transcript._replace(is_cut_short=True)
