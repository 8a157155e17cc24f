"""The lines of replay's journal, typed. Pure, and free of third-party code, as the hook may read them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.core.loose_json import Record
from memory_loop.review.decisions import Status
from memory_loop.storage.shapes import all_of, by_type, whole_number
from memory_loop.trials.result import ERROR, FAIL, PASS

# 2 has kinds of check, and ids shared by two projects, which a release that knows only 1 would misread.
FORMAT = 2

ADDED, RAN, RESOLVED = "added", "ran", "resolved"


class Definition(NamedTuple):
    """What a person added, and reviews. Its paths are those of the main checkout."""

    spec: Mapping[str, Any]
    """The case, as it was written."""
    base: str
    project: str
    lesson_ref: str = ""
    lesson_text: str = ""
    lesson_under: Sequence[str] | None = None
    history: str = ""
    """The name of the stored conversation, for a `moment`."""
    history_before: str = ""
    """The call before which that conversation ends, to show at review."""
    worktree_base: str = ""
    """Where its file was, if in a worktree: a script beside it may be on that branch alone."""

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> Definition:
        return Definition(**{key: record[key] for key in Definition._fields if key in record})


class CheckReason(NamedTuple):
    """What one check found."""

    check: str
    holds: bool
    why: str
    why_ko: str
    step: int | None
    """Counted from 1, as `replay show` numbers them."""
    judged: bool


class ReplayRun(NamedTuple):
    """The verdict on one case, and for a replay its place in the journal."""

    correction_id: str
    status: str
    attempts: int
    failed_attempts: int
    answer: str
    difference: str
    cause: str
    message: str
    model: str
    agent_version: str
    message_ko: str = ""
    checks: Sequence[CheckReason] = ()
    judged: bool = False
    folder: str = ""
    never_passed: bool = False
    file: str = ""
    format: int = FORMAT
    ts: str = ""
    batch: int = 0
    acceptance: int = 0
    settles: int = 0
    session_count: int = 0
    snapshot: str = ""
    lesson_changes: Sequence[Mapping[str, Any]] | None = None
    events: Sequence[Record] = ()

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> ReplayRun:
        fields = {key: record[key] for key in ReplayRun._fields if key in record}
        return ReplayRun(
            **{
                **fields,
                "checks": [
                    CheckReason(*map(reason.get, CheckReason._fields)) for reason in record.get("checks", ())
                ],
            }
        )

    def to_json(self) -> Record:
        fields = {**self._asdict(), "checks": [reason._asdict() for reason in self.checks]}
        if self.ts:
            return {"type": RAN, **{key: value for key, value in fields.items() if key != "file"}}
        return {key: fields[key] for key in self._fields[: self._fields.index("format")]}


# Only its shape: a kind of check or agent that is not known is refused by name when it is used.
_CASE = all_of(
    {
        "id": str,
        "checks": [lambda check: type(check) is dict and len(check) == 1],
        **dict.fromkeys(("prompt?", "workspace?", "wrong?", "lesson?", "mode?", "judge_model?"), str),
        "moment?": dict,
        "timeout?": (int, float),
        "attempts?": whole_number(1),
        "agent?": {
            "type?": str,
            "version?": str,
            "model?": str,
            "max_turns?": int,
            "argv?": [str],
            "shell?": [str],
        },
    },
    lambda case: bool(case["checks"]) and ("prompt" in case or "moment" in case),
)
_ADDED = {
    "spec": _CASE,
    **dict.fromkeys(("base", "project", "lesson_text"), str),
    **dict.fromkeys(("lesson_ref?", "history?", "history_before?", "worktree_base?"), str),
    "lesson_under?": ([str], None),
}
_CHANGE = {
    **dict.fromkeys(("change", "text", "old_text?", "detail?", "kind?", "file?"), str),
    "under?": [str],
    "old_under?": [str],
}
_RAN = {
    "status": {PASS, FAIL, ERROR},
    **dict.fromkeys(("answer", "difference", "cause", "message", "message_ko?"), str),
    **dict.fromkeys(("model", "agent_version", "snapshot"), str),
    **dict.fromkeys(("attempts", "failed_attempts", "acceptance", "batch", "settles"), int),
    "events": [dict],
    "checks?": [
        {"check": str, "holds": bool, "why": str, "why_ko": str, "step": (int, None), "judged": bool}
    ],
    "lesson_changes?": ([_CHANGE], None),
}
is_record = all_of(
    {"correction_id": str, "ts": str, "key?": str, "folder?": str},
    by_type(
        {
            ADDED: _ADDED,
            Status.ACCEPTED: {"session_count": int, "snapshot": str},
            Status.REJECTED: dict,
            Status.RETIRED: dict,
            RAN: _RAN,
            RESOLVED: {"note": str},
        }
    ),
)
