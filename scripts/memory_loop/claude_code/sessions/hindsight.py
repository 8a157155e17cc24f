"""Corrects a session's steps, in place, by what only the rest of the session shows. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from memory_loop.claude_code.sessions.thread import Thread
from memory_loop.claude_code.tools import MESSAGE_TOOL, PLAN_TOOL, SUBAGENT_TOOLS, deeds_of_subagent
from memory_loop.transcripts.steps import Deed, Ending, Kind, Step


def undo_rewound_edits(steps: list[Step], rewinds: Mapping[str, str]) -> None:
    """Mark the edits between a prompt and the one that took its place. What a shell did is not taken back."""
    indexes = {step.id: index for index, step in enumerate(steps)} if rewinds else {}
    for later, earlier in rewinds.items():
        for index in range(indexes.get(earlier, len(steps)), indexes.get(later, 0)):
            if steps[index].edits and steps[index].took_place:
                steps[index] = steps[index]._replace(ending=Ending.UNDONE)


def approve_plans(steps: list[Step]) -> None:
    """Take back the refusal and the interruption that the host records for a plan that was approved.

    It does so when the person asks for a fresh context. The plan then comes as the next prompt, here or at
    the start of another session.
    """
    is_plan_next = is_nothing_next = True
    for index in reversed(range(len(steps))):
        step = steps[index]
        if step.kind is Kind.PROMPT:
            is_plan_next, is_nothing_next = step.is_by_host, False
        elif step.tool == PLAN_TOOL and is_plan_next and step.ending is Ending.REFUSED and not step.result:
            steps[index] = step._replace(ending=Ending.RAN)
            if steps[index + 1 :] and steps[index + 1].kind is Kind.INTERRUPTION:
                steps[index + 1] = steps[index + 1]._replace(is_by_host=True)
        elif step.kind is Kind.INTERRUPTION and is_plan_next and not (is_nothing_next or index):
            steps[index] = step._replace(is_by_host=True)


def doubt_missing_subagents(steps: list[Step], subagents: Iterable[Thread]) -> None:
    """Mark each call that set a subagent to work whose steps are not in the record. Its file may be gone."""
    missing = {
        step.id: index for index, step in enumerate(steps) if step.tool in SUBAGENT_TOOLS and step.took_place
    }
    for thread in sorted(subagents, key=lambda thread: not thread.spawned_by):
        began = thread.entries[0].at if thread.entries else ""
        # Some releases do not record which call started a subagent.
        latest = next((call for call in reversed(missing) if steps[missing[call]].at <= began), "")
        missing.pop(thread.spawned_by or latest, None)
    for index in missing.values():
        steps[index] = steps[index]._replace(unseen=deeds_of_subagent(steps[index]))
    for index in range(min(missing.values(), default=len(steps)), len(steps)):
        if steps[index].tool == MESSAGE_TOOL:
            steps[index] = steps[index]._replace(unseen=tuple(Deed))
