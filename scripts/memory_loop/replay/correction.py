"""Corrections as folded from the journal, and when each is replayed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memory_loop.core.loose_json import Record
from memory_loop.core.repository import project_of
from memory_loop.core.text import digest
from memory_loop.replay.records import ADDED, RAN, RESOLVED, Definition, ReplayRun
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Link
from memory_loop.trials.result import ERROR, FAIL, PASS

if TYPE_CHECKING:
    from memory_loop.claude_code.conversation import Conversation
    from memory_loop.trials.case import Case


INTERVALS = (5, 25, 125, 625)

_RECENT_RUNS = 30


def owed(accepted_at: int, settled: int, session_count: int) -> list[int]:
    """The intervals that have come round, beyond the last one settled."""
    return [interval for interval in INTERVALS if settled < interval <= session_count - accepted_at]


def next_checkpoint(accepted_at: int, settled: int) -> int | None:
    return next((accepted_at + interval for interval in INTERVALS if interval > settled), None)


class Baseline(NamedTuple):
    """The rules at the last pass, or failing that at the acceptance."""

    snapshot: str
    folder: str
    model: str | None = None
    agent_version: str | None = None


class PastRun(NamedTuple):
    ts: str
    status: str
    snapshot: str


class Correction:
    is_stored = True
    """False for a draft that was only read from its file."""

    def __init__(self, key: str, definition: Definition, history: Conversation | None = None) -> None:
        self.key = key
        """Tells it from another project's correction of the same id."""
        self.definition = definition
        self.unstored_history = history
        self.shares_its_id = False
        self.status = Status.PENDING
        self.acceptance = 0
        """Counts acceptances, so that a run can tell which one it was for."""
        self.accepted_at = 0
        self.settled = 0
        self.last_batch = 0
        self.has_passed = False
        self.baseline: Baseline | None = None
        self.last_run: ReplayRun | None = None
        self.unresolved: ReplayRun | None = None
        self.recent: list[PastRun] = []
        self.snapshots: list[str] = []
        """The snapshots of the rules since it was last added, through which its rule is followed."""

    @property
    def id(self) -> str:
        return str(self.definition.spec["id"])

    @property
    def full_name(self) -> str:
        return f"{self.id}@{digest(self.definition.project)[:6]}"

    @property
    def name(self) -> str:
        """What names it on the command line, from any folder."""
        return self.full_name if self.shares_its_id else self.id

    @property
    def project(self) -> Path:
        return Path(self.definition.project)

    @property
    def link(self) -> Link | None:
        ref, text, under = (
            self.definition.lesson_ref,
            self.definition.lesson_text,
            self.definition.lesson_under,
        )
        return Link(ref, text, None if under is None else tuple(under)) if ref else None

    @property
    def digest(self) -> str:
        """A hash of all that decides what the correction tests."""
        spec = {key: value for key, value in self.definition.spec.items() if key not in ("lesson", "wrong")}
        return digest([spec, self.definition.history])[:16]

    @property
    def version(self) -> str:
        return digest(self.definition)

    @property
    def regression(self) -> ReplayRun | None:
        return None if self.status is Status.RETIRED else self.unresolved

    @cached_property
    def case(self) -> Case:
        """The case as it was written. `Project.case_of` completes it for a run."""
        from memory_loop.trials.case import case_from

        return case_from(self.definition.spec, Path(self.definition.base))

    @property
    def attempts(self) -> int:
        from memory_loop.trials.agents import agent_for

        return int(self.definition.spec.get("attempts", agent_for(self.case).attempts))

    def belongs_to(self, folder: Path) -> bool:
        root = project_of(self.project)
        return project_of(folder) == root or (not (root / ".git").exists() and folder.is_relative_to(root))

    def owed(self, session_count: int) -> list[int]:
        return owed(self.accepted_at, self.settled, session_count) if self.status is Status.ACCEPTED else []

    def next_checkpoint(self) -> int | None:
        return next_checkpoint(self.accepted_at, self.settled) if self.status is Status.ACCEPTED else None

    def apply(self, record: Record) -> None:
        kind = record["type"]
        if kind == ADDED:
            self.definition, self.status, self.has_passed = (
                Definition.from_json(record),
                Status.PENDING,
                False,
            )
            self.baseline = self.last_run = None
            self.recent, self.snapshots = [], []
            vars(self).pop("case", None)
        elif kind == Status.ACCEPTED:
            self.status, self.accepted_at, self.settled = Status.ACCEPTED, record["session_count"], 0
            self.acceptance += 1
            self.baseline = Baseline(record["snapshot"], record.get("folder", ""))
        elif kind == RESOLVED:
            self.unresolved = None
        elif kind == RAN:
            self._apply_run(ReplayRun.from_json(record))
        else:
            self.status = Status(kind)
        if kind in (Status.ACCEPTED, RAN) and self.snapshots[-1:] != [record["snapshot"]]:
            self.snapshots.append(record["snapshot"])

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "status": self.status,
            "project": str(self.project),
            "lesson": self.definition.lesson_ref or None,
            "accepted_at": self.accepted_at if self.status is Status.ACCEPTED else None,
            "next_checkpoint": self.next_checkpoint(),
            "last_result": self.last_run and self.last_run.status,
            "has_passed": self.has_passed,
            "open_regression": self.regression is not None,
        }

    def to_cache(self) -> dict[str, Any]:
        fields = {
            name: value for name, value in vars(self).items() if name not in ("case", "unstored_history")
        }
        return {
            name: value.to_json() if isinstance(value, ReplayRun) else value for name, value in fields.items()
        }

    @staticmethod
    def from_cache(fields: Mapping[str, Any]) -> Correction:
        correction = Correction(fields["key"], Definition(*fields["definition"]))
        vars(correction).update(
            fields,
            definition=correction.definition,
            status=Status(fields["status"]),
            baseline=fields["baseline"] and Baseline(*fields["baseline"]),
            recent=[PastRun(*past_run) for past_run in fields["recent"]],
            **{
                name: fields[name] and ReplayRun.from_json(fields[name])
                for name in ("last_run", "unresolved")
            },
        )
        return correction

    def _apply_run(self, run: ReplayRun) -> None:
        self.last_batch = max(self.last_batch, run.batch)
        if run.status == FAIL:
            self.unresolved = run._replace(never_passed=not self.has_passed)
        if run.acceptance != self.acceptance or self.status is Status.PENDING:
            return  # it was changed while this ran
        self.last_run = run
        self.recent = [*self.recent[1 - _RECENT_RUNS :], PastRun(run.ts, run.status, run.snapshot)]
        if run.status != ERROR:
            self.settled = max(self.settled, run.settles)
        if run.status == PASS:
            self.has_passed = True
            self.baseline = Baseline(run.snapshot, run.folder, run.model, run.agent_version)


def key_of(record: Record) -> str:
    return str(record.get("key", record["correction_id"]))


def fold(records: Iterable[Record]) -> list[Correction]:
    """The corrections that the journal's records add up to, in the order of their ids."""
    corrections: dict[str, Correction] = {}
    for record in records:
        key = key_of(record)
        if record["type"] == ADDED and key not in corrections:
            corrections[key] = Correction(key, Definition.from_json(record))
        if key in corrections:
            corrections[key].apply(record)
    uses = Counter(folded.id for folded in corrections.values())
    for correction in corrections.values():
        correction.shares_its_id = uses[correction.id] > 1
    return sorted(corrections.values(), key=lambda folded: (folded.id, folded.key))


def summarize(corrections: Sequence[Correction]) -> dict[str, Any]:
    """All that the reminder needs, for any session count to come."""
    return {
        "checkpoints": [
            count for correction in corrections if (count := correction.next_checkpoint()) is not None
        ],
        "regressions": sum(correction.regression is not None for correction in corrections),
    }
