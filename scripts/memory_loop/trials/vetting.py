"""Finds what a schema cannot see: faults in a case that a person wrote, or why it cannot run here."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memory_loop.claude_code import sandbox
from memory_loop.core import system
from memory_loop.core.language import Words, tr
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case

if TYPE_CHECKING:
    from memory_loop.storage.documents import Document, Place


def vet_checks(document: Document, place: Place, case: Case) -> None:
    """Refuse a case that has a faulty check. `place` is where the case stands in the document."""
    for key, checks in (("checks", case.checks), ("uses", case.uses)):
        for index, check in enumerate(checks):
            if problem := check.problem():
                raise document.error((*place, key, index, check.name), str(problem))


def vet_setting(document: Document, place: Place, case: Case) -> None:
    for key, problem in agent_for(case).objections(case):
        raise document.error((*place, *key), problem)
    if case.workspace and not case.workspace.is_dir():
        raise document.error(
            (*place, "workspace"),
            tr(
                f"{case.workspace} is not a folder. Paths are relative to the file.",
                f"{case.workspace} 폴더가 없습니다. 경로는 이 파일을 기준으로 적습니다.",
            ),
        )


def idle_agent_warning(case: Case) -> Words:
    if not all(check.is_negated for check in case.checks):
        return Words()
    return Words(
        f"{case.id} has only not- checks, which an idle agent passes. Add one for what it should do.",
        f"{case.id}에는 not- 검사만 있어 아무것도 하지 않아도 통과합니다. 해야 할 일도 검사하세요.",
    )


def require_runnable(case: Case) -> None:
    """Refuse, before anything is spent, a case that this machine cannot run fairly."""
    if case.is_sandboxed:
        sandbox.require_sandbox()
    if case.agent.shell:
        system.refuse_on_windows("`agent.shell`", "`agent.shell`")
