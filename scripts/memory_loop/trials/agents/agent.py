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
    """How many attempts a correction has by default. More than one for an agent that varies."""
    loads_instructions: bool
    """Whether it finds the rule files by itself, in the project. If not, it is handed them, in a copy."""

    def objections(self, case: Case) -> Iterator[Objection]:
        """The settings of this case that make no sense for this agent."""

    def command_line(self, case: Case) -> list[str]:
        """What is started, as a person is shown it."""

    def version(self, case: Case) -> str:
        """The agent's version, as far as it is known without a run."""

    def run(self, case: Case, site: Worksite, rules: Rules, budget_usd: float | None) -> Transcript:
        """Run the case once. Raises AgentError, as CutShort once the agent has started."""


class CutShort(AgentError):
    """An error after the agent had started. What the agent did and spent until then still counts."""

    def __init__(self, error: AgentError, transcript: Transcript) -> None:
        super().__init__(error.cause, error.words)
        self.transcript = transcript._replace(is_cut_short=True)
