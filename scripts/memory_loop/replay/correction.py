"""Corrections, as folded from the journal. Pure."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memory_loop.replay import cadence
from memory_loop.storage.journal import Record, has_fields
from memory_loop.trials.case import COMMAND, Case, case_from
from memory_loop.trials.trial import ERROR, FAIL, PASS

PENDING, ACCEPTED, REJECTED, RETIRED = "pending", "accepted", "rejected", "retired"
ADDED, RAN, RESOLVED = "added", "ran", "resolved"
CLAUDE_ATTEMPTS = 3

_RECORD_FIELDS: dict[str, dict[str, type]] = {
    ADDED: {"spec": dict, "base": str, "project": str, "lesson_text": str},
    ACCEPTED: {"session_count": int, "snapshot": str},
    REJECTED: {},
    RETIRED: {},
    RAN: {"status": str, "acceptance": int, "batch": int, "settles": int, "snapshot": str, "events": list},
    RESOLVED: {"note": str},
}


def is_record(record: Record) -> bool:
    fields = _RECORD_FIELDS.get(str(record.get("type")))
    return fields is not None and has_fields(record, {"correction_id": str, "ts": str, **fields})


class Correction:
    def __init__(self, added: Record) -> None:
        self.added = added
        self.status = PENDING
        self.acceptance = 0
        """Counts acceptances, so that a run can tell which one it was for."""
        self.accepted_at = 0
        self.settled = 0
        self.baseline: Record | None = None
        """The last pass, or failing that the acceptance: either names a snapshot of the lessons."""
        self.last_run: Record | None = None
        self.regressions: list[Record] = []
        self.history: list[Record] = []

    @property
    def id(self) -> str:
        return str(self.added["spec"]["id"])

    @property
    def case(self) -> Case:
        return case_from(self.added["spec"], Path(self.added["base"]), self.project)

    @property
    def project(self) -> Path:
        return Path(self.added["project"])

    @property
    def lesson_ref(self) -> str:
        return str(self.added.get("lesson_ref", ""))

    @property
    def attempts(self) -> int:
        return int(
            self.added["spec"].get("attempts", 1 if self.case.agent.type == COMMAND else CLAUDE_ATTEMPTS)
        )

    def owed(self, session_count: int) -> list[int]:
        return cadence.owed(self.accepted_at, self.settled, session_count) if self.status == ACCEPTED else []

    def next_checkpoint(self) -> int | None:
        return cadence.next_checkpoint(self.accepted_at, self.settled) if self.status == ACCEPTED else None

    def apply(self, record: Record) -> None:
        self.history.append(record)
        kind = record["type"]
        if kind == ADDED:
            self.added, self.status = record, PENDING
            self.baseline = self.last_run = None
        elif kind == ACCEPTED:
            self.status, self.accepted_at, self.settled = ACCEPTED, record["session_count"], 0
            self.acceptance += 1
            self.baseline = record
        elif kind == RESOLVED:
            self.regressions = []
        elif kind == RAN:
            self._apply_run(record)
        else:
            self.status = kind

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "project": str(self.project),
            "lesson": self.lesson_ref or None,
            "accepted_at": self.accepted_at if self.status == ACCEPTED else None,
            "next_checkpoint": self.next_checkpoint(),
            "last_result": self.last_run and self.last_run["status"],
            "open_regression": bool(self.regressions),
        }

    def _apply_run(self, run: Record) -> None:
        if run["status"] == FAIL:
            self.regressions.append(run)
        if run["acceptance"] != self.acceptance or self.status == PENDING:
            return  # it was changed while this ran
        self.last_run = run
        if run["status"] != ERROR:
            self.settled = max(self.settled, run["settles"])
        if run["status"] == PASS:
            self.baseline = run


def fold(records: Iterable[Record]) -> dict[str, Correction]:
    """By id, in the order of the ids."""
    corrections: dict[str, Correction] = {}
    for record in records:
        if record["type"] == ADDED:
            corrections.setdefault(record["correction_id"], Correction(record))
        if correction := corrections.get(record["correction_id"]):
            correction.apply(record)
    return dict(sorted(corrections.items()))


def summarize(corrections: Iterable[Correction]) -> dict[str, Any]:
    """All that the reminder needs, for any session count to come."""
    listed = list(corrections)
    return {
        "checkpoints": [count for each in listed if (count := each.next_checkpoint()) is not None],
        "regressions": sum(bool(each.regressions) for each in listed),
    }
