"""The lines of replay's journal, typed. Pure, and free of third-party code, as the hook may read them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.config import is_texts
from memory_loop.storage.journal import Record, has_fields
from memory_loop.trials.result import ERROR, FAIL, PASS

# 2 has kinds of check, and ids shared by two projects, which a release that knows only 1 would misread.
FORMAT = 2

PENDING, ACCEPTED, REJECTED, RETIRED = "pending", "accepted", "rejected", "retired"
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
    """The call before which that ends, to show at review."""
    worktree_base: str = ""
    """Where its file was, if in a worktree: a script beside it may be on that branch alone."""

    @staticmethod
    def from_json(record: Mapping[str, Any]) -> Definition:
        return Definition(**{key: record[key] for key in Definition._fields if key in record})


class Reason(NamedTuple):
    """What one check found."""

    check: str
    holds: bool
    why: str
    why_ko: str
    step: int | None
    """Counted from 1, as `replay show` numbers them."""
    judged: bool


class Run(NamedTuple):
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
    checks: Sequence[Reason] = ()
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
    def from_json(record: Mapping[str, Any]) -> Run:
        fields = {key: record[key] for key in Run._fields if key in record}
        return Run(**{**fields, "checks": [Reason(**each) for each in record.get("checks", ())]})

    def to_json(self) -> Record:
        fields = {**self._asdict(), "checks": [reason._asdict() for reason in self.checks]}
        if self.ts:
            return {"type": RAN, **{key: value for key, value in fields.items() if key != "file"}}
        return {key: fields[key] for key in self._fields[: self._fields.index("format")]}


_Shape = Mapping[str, Any]
_NONE = type(None)
_RUN_TEXTS = ("status", "answer", "difference", "cause", "message", "model", "agent_version", "snapshot")
_RUN_COUNTS = ("attempts", "failed_attempts", "acceptance", "batch", "settles")
_REQUIRED: dict[str, dict[str, type]] = {
    ADDED: {"spec": dict, "base": str, "project": str, "lesson_text": str},
    ACCEPTED: {"session_count": int, "snapshot": str},
    REJECTED: {},
    RETIRED: {},
    RAN: {**dict.fromkeys(_RUN_TEXTS, str), **dict.fromkeys(_RUN_COUNTS, int), "events": list},
    RESOLVED: {"note": str},
}
_OPTIONAL: _Shape = {
    **dict.fromkeys(
        ("key", "lesson_ref", "history", "history_before", "worktree_base", "message_ko", "folder"), str
    ),
    **dict.fromkeys(("lesson_under", "lesson_changes"), (list, _NONE)),
    "checks": list,
}
_SPEC: _Shape = {
    **dict.fromkeys(("prompt", "workspace", "wrong", "lesson", "mode", "judge_model"), str),
    **dict.fromkeys(("agent", "moment"), dict),
    "timeout": (int, float),
    "attempts": int,
}
_AGENT: _Shape = {"type": str, "argv": list, "version": str, "model": str, "max_turns": int, "shell": list}
_REASON: _Shape = dict(zip(Reason._fields, (str, bool, str, str, (int, _NONE), bool)))


def is_record(record: Record) -> bool:
    kind = str(record.get("type"))
    stamp = {"correction_id": str, "ts": str}
    if kind not in _REQUIRED or not has_fields(record, {**stamp, **_REQUIRED[kind]}):
        return False
    if not _fits(record, _OPTIONAL):
        return False
    if kind == ADDED:
        return _is_spec(record["spec"]) and _all(record.get("lesson_under") or (), str)
    return kind != RAN or _is_run(record)


def _is_spec(spec: Record) -> bool:
    """Its shape alone: a kind of check or agent that is not known is refused by name when it is used."""
    if not (has_fields(spec, {"id": str, "checks": list}) and _fits(spec, _SPEC)):
        return False
    agent = spec.get("agent", {})
    return (
        ("prompt" in spec or "moment" in spec)
        and spec.get("attempts", 1) > 0
        and bool(spec["checks"])
        and all(isinstance(check, dict) and len(check) == 1 for check in spec["checks"])
        and _fits(agent, _AGENT)
        and _all([*agent.get("argv", ()), *agent.get("shell", ())], str)
    )


def _is_run(run: Record) -> bool:
    changes, reasons = run.get("lesson_changes") or (), run.get("checks", ())
    return (
        run["status"] in (PASS, FAIL, ERROR)
        and _all([*run["events"], *changes, *reasons], dict)
        and all(map(_is_change, changes))
        and all(reason.keys() == _REASON.keys() and _fits(reason, _REASON) for reason in reasons)
    )


def _is_change(change: Record) -> bool:
    return has_fields(change, {"change": str, "text": str}) and all(
        is_texts(value) if key.endswith("under") else isinstance(value, str) for key, value in change.items()
    )


def _fits(record: Record, shape: _Shape) -> bool:
    return all(isinstance(record[key], shape[key]) for key in shape.keys() & record.keys())


def _all(values: Sequence[object], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)
