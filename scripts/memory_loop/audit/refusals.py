"""Finds the moments at which a person refused a call, or interrupted. It stores nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.scope import SessionScope
from memory_loop.claude_code.sessions.files import find_session, session_named
from memory_loop.claude_code.sessions.reader import Session
from memory_loop.core.errors import Refused, describe_os_error
from memory_loop.core.language import tr
from memory_loop.core.text import clip, one_line
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.steps import Ending, Kind, Step

_SAID_BYTES, _TRIED_BYTES = 4000, 160


class Act(str, Enum):
    REFUSED = "refused"
    INTERRUPTED = "interrupted"


class Moment(NamedTuple):
    id: str
    """The same wherever a fork repeats the moment."""
    file: Path
    at: str
    act: Act
    call: str
    """The call that was refused, or the last of the turn that was interrupted, if it had one."""
    tried: str
    said: str
    is_delegated: bool

    def to_json(self) -> dict[str, object]:
        return {
            "session": self.file.stem,
            "call": self.call or None,
            "said": self.said,
            "kind": self.act.value,
            "at": self.at,
            "tried": self.tried,
            "file": str(self.file),
            "in_subagent": self.is_delegated,
        }


def moments_in(session: Session, file: Path) -> Iterator[Moment]:
    steps = session.transcript.steps

    def moment(index: int, act: Act, call: int | None) -> Moment:
        step = steps[index]
        said = clip(masked(step.result or _next_words(steps, index)), _SAID_BYTES)
        call_id, tried = ("", "") if call is None else (steps[call].id, _in_brief(steps[call]))
        moment_id = step.id or f"{file}:{index}"
        return Moment(moment_id, file, step.at, act, call_id, tried, said, call in session.delegated)

    last_call, has_just_refused = None, False
    for index, step in enumerate(steps):
        if step.kind is Kind.CALL and index not in session.delegated:
            last_call = index
        if step.ending is Ending.REFUSED:
            yield moment(index, Act.REFUSED, index)
        # The host notes a refusal without words as an interruption too.
        elif _is_persons_interruption(step) and not has_just_refused:
            yield moment(index, Act.INTERRUPTED, last_call)
        if step.kind is not Kind.CALL:
            has_just_refused = False
        elif step.ending is Ending.REFUSED:
            has_just_refused = not step.result
        if step.kind is Kind.PROMPT and not step.is_mid_turn:
            last_call = None


def _is_persons_interruption(step: Step) -> bool:
    return step.kind is Kind.INTERRUPTION and step.ending is not Ending.FAILED and not step.is_by_host


def _in_brief(call: Step) -> str:
    text = call.command or " ".join([call.tool, *(call.edits or call.reads or [call.text])])
    return clip(one_line(masked(text)), _TRIED_BYTES)


def _next_words(steps: Sequence[Step], index: int) -> str:
    """What the person said next: the first prompt from this step on.

    Empty if the agent went on by itself, since that prompt is then about something else.
    """
    has_stopped = False
    for step in steps[index:]:
        has_stopped = has_stopped or step.kind is Kind.INTERRUPTION
        if step.kind is Kind.PROMPT:
            return "" if step.is_by_host else step.text
        if not has_stopped and step.kind is Kind.MESSAGE:
            break
    return ""


def newest_first(scope: SessionScope, warn: Warn) -> list[Moment]:
    moments: dict[str, Moment] = {}
    for files, session in scope.sessions(warn):
        for moment in moments_in(session, files.main):
            moments.setdefault(moment.id, moment)
    return sorted(moments.values(), key=lambda moment: moment.at)[::-1]


def narrowed(scope: SessionScope, session_id: str, warn: Warn) -> SessionScope:
    """The scope narrowed to one session, whichever project that belongs to."""
    if scope.is_named:
        candidates = scope.candidates(lambda error: warn(describe_os_error(error)))
        path = session_named(session_id, (files.main for files in candidates if files.has_main))
    else:
        path = find_session(scope.folder, session_id)
    if path is None:
        raise Refused(
            tr(
                f"{scope.folder} has no session {session_id!r}. Leave out --session to see them all.",
                f"{scope.folder}에 {session_id!r} 세션이 없습니다. 모두 보려면 --session을 빼세요.",
            )
        )
    return scope._replace(folder=path, is_named=True)
