"""The kinds of agent. A new one is a file here, and a line in the table."""

from __future__ import annotations

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.trials.agents.agent import Agent
from memory_loop.trials.agents.claude import ClaudeAgent
from memory_loop.trials.agents.command import CommandAgent
from memory_loop.trials.case import Case

AGENTS: dict[str, Agent] = {
    "claude": ClaudeAgent(),
    "command": CommandAgent(),
}


def agent_for(case: Case) -> Agent:
    kind = case.agent.type
    if kind not in AGENTS:
        raise Refused(
            tr(
                f"{case.id}: unknown kind of agent {kind!r}. "
                f"Use one of {', '.join(AGENTS)}, or update memory-loop.",
                f"{case.id}: 알 수 없는 에이전트 종류입니다({kind!r}). "
                f"{', '.join(AGENTS)} 중에서 고르거나 memory-loop를 업데이트하세요.",
            )
        )
    return AGENTS[kind]
