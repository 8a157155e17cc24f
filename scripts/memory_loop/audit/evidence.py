"""How often each monitor was obeyed, and how sure that is, from the stored tallies."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit import database
from memory_loop.audit.events import Opportunity, Presence
from memory_loop.audit.tallies import Cell, Tallies
from memory_loop.core.errors import MemoryLoopError, Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.statistics import Interval, wilson
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Link
from memory_loop.storage.journal import Warn

LATEST_SHOWN, _INSTEAD_SHOWN = 5, 10
# A group of a split needs this much, and a split needs two such groups.
ENOUGH_OPPORTUNITIES, ENOUGH_SESSIONS = 10, 3

UNREAD_TALLIES = Words("its tallies cannot be read", "집계를 읽을 수 없습니다")

_SPLITS: dict[str, Callable[[Cell], str]] = {
    "model": lambda cell: cell.model,
    "position": lambda cell: "late" if cell.is_late else "early",
    "compaction": lambda cell: "post" if cell.is_after_compaction else "pre",
}


class Tally(NamedTuple):
    opportunities: int = 0
    violations: int = 0
    sessions: int = 0
    """The number of sessions with an opportunity."""
    interval: Interval | None = None
    """The 95% interval of the share obeyed."""

    @staticmethod
    def of(sessions: Iterable[tuple[int, int]]) -> Tally:
        """Add up the opportunities and violations of each session.

        The steps of one session may all go the same way, so Wilson's interval is taken over the number
        of sessions. That number is Kish's effective one, which is lower when a few long sessions dominate.
        """
        counts = [session for session in sessions if session[0]]
        if not counts:
            return Tally()
        opportunities, violations = map(sum, zip(*counts))
        effective = opportunities**2 / sum(size**2 for size, _ in counts)
        rate = 1 - violations / opportunities
        return Tally(opportunities, violations, len(counts), wilson(rate * effective, effective))

    @property
    def rate(self) -> float | None:
        """The share obeyed. None if the rule never came up."""
        return 1 - self.violations / self.opportunities if self.opportunities else None

    @property
    def worst_first(self) -> tuple[float, int]:
        """A key that sorts the lowest rate first, and of equal rates the one with more violations."""
        return 2 if self.rate is None else self.rate, -self.violations

    def in_words(self) -> str:
        if self.rate is None or self.interval is None:
            return tr("never came up", "기회 없음")
        low, high = map(_percent, self.interval)
        return f"{_percent(self.rate)}% ({low}–{high}%)"

    def to_json(self) -> dict[str, object]:
        return {
            "opportunities": self.opportunities,
            "violations": self.violations,
            "sessions": self.sessions,
            "rate": None if self.rate is None else round(self.rate, 4),
            "interval": self.interval and [round(end, 4) for end in self.interval],
        }


def _percent(share: float) -> int:
    """The share as a whole percentage, never rounded up to 100 or down to 0."""
    exact = round(share * 100, 6)
    return min(99, max(1, round(exact))) if 0 < exact < 100 else round(exact)


class GuardRecord(NamedTuple):
    mode: str
    acted: int


class MonitorEvidence(NamedTuple):
    id: str
    link: Link | None = None
    counted: Tally = Tally()
    """Where the agent had the rule. Only this says whether it is obeyed."""
    before: Tally = Tally()
    """Where the agent did not have the rule: an observation, and not the rule's effect."""
    other_words: Tally = Tally()
    """Where the agent had a wording of the rule that the monitor was never linked to."""
    unknown: Tally = Tally()
    turns: Tally | None = None
    """For a monitor with `then`: `counted`, with each turn as one opportunity."""
    undecided: int = 0
    confirmed: int = 0
    """Counted violations that were read, and marked as real."""
    prevented: int = 0
    """Counted violations that a guard stopped."""
    instead: tuple[tuple[str, int], ...] = ()
    """What ran where the wanted step was missing, and in how many violations."""
    trend: tuple[tuple[str, Tally], ...] = ()
    """Each week's Monday with its counted tally, oldest first."""
    splits: dict[str, dict[str, Tally]] = {}  # noqa: RUF012 (never changed)
    latest: tuple[Opportunity, ...] = ()
    """Counted violations, newest first."""
    marked: int = 0
    """Violations that a person marked wrong or excused. They are in no tally."""
    audited_at: str = ""
    as_worded: Tally = Tally()
    """The part of `counted` since the monitor was linked to the rule's present wording."""
    confirmed_as_worded: int = 0
    error: Words | None = None
    """Why nothing is known: the monitor could not be applied, or its tallies cannot be read."""
    is_former: bool = False
    """Whether the monitor has since been edited or retired."""
    seen: int = 0
    """How many sessions the monitor was applied to. Any that expired before it was written are left out."""
    by_wording: dict[str, Tally] = {}  # noqa: RUF012 (never changed)
    """The parts of `counted`, by the digest of the words that the rule then had."""
    guard: GuardRecord | None = None
    can_be_guarded: bool = False

    @property
    def needs_a_guard(self) -> bool:
        return bool(self.confirmed_as_worded) and self.can_be_guarded and not self.guard

    def with_guard(self, monitor: StoredMonitor, store: MonitorStore) -> MonitorEvidence:
        guard = monitor.guard and GuardRecord(monitor.guard.mode, sum(store.acts_of(monitor).values()))
        with suppress(Refused):  # it has a condition of a later release
            return self._replace(
                guard=guard, can_be_guarded=not Monitor.from_json(monitor.spec).why_not_live()
            )
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "lesson": self.link.ref if self.link else None,
            **self.counted.to_json(),
            "before": self.before.to_json(),
            "other_words": self.other_words.to_json(),
            "unknown": self.unknown.to_json(),
            "turns": self.turns and self.turns.to_json(),
            "undecided": self.undecided,
            "confirmed": self.confirmed,
            "prevented": self.prevented,
            "guard": self.guard and self.guard._asdict(),
            "instead": [{"command": command, "count": count} for command, count in self.instead],
            "trend": [{"week": week, **tally.to_json()} for week, tally in self.trend],
            "splits": {
                split: {name: tally.to_json() for name, tally in groups.items()}
                for split, groups in self.splits.items()
            },
            "latest": [hit.to_json() for hit in self.latest],
            "sessions_seen": self.seen,
            "marked": self.marked,
            "audited_at": self.audited_at or None,
            "error": self.error.english if self.error else None,
        }


def stored_evidence(home: str, project: Path, warn: Warn) -> list[MonitorEvidence]:
    """The evidence of each monitor that is accepted, and then of each that was.

    A user-level rule's covers every project that was audited.
    """
    store = MonitorStore.opened(home, project, warn)
    accepted = store.having(Status.ACCEPTED, project)
    monitors = [*accepted, *store.formerly_accepted(project)]
    if not monitors:
        return []
    try:
        with database.reading(home) as connection:
            evidence = [evidence_of(monitor, Tallies(connection)) for monitor in monitors]
    except MemoryLoopError as error:
        warn(str(error))
        evidence = [MonitorEvidence(monitor.id, monitor.link, error=UNREAD_TALLIES) for monitor in monitors]
    current = (each.with_guard(monitor, store) for each, monitor in zip(evidence, accepted))
    return [*current, *(each._replace(is_former=True) for each in evidence[len(accepted) :])]


def evidence_of(monitor: StoredMonitor, tallies: Tallies) -> MonitorEvidence:
    audited_at, error = tallies.last_audit(monitor)
    if error:
        return MonitorEvidence(monitor.id, monitor.link, error=error)
    cells = tallies.cells(monitor)
    by_presence = {presence: [cell for cell in cells if cell.presence is presence] for presence in Presence}
    counted = by_presence[Presence.THERE]
    splits = {split: _telling(_grouped(counted, group_of)) for split, group_of in _SPLITS.items()}
    instead = sorted(tallies.instead(monitor).items(), key=lambda pair: (-pair[1], pair[0]))
    confirmed = sum(cell.confirmed for cell in counted)
    evidence = MonitorEvidence(
        id=monitor.id,
        link=monitor.link,
        counted=_tally(counted),
        before=_tally(by_presence[Presence.ABSENT]),
        other_words=_tally(by_presence[Presence.OTHER_WORDS]),
        unknown=_tally(by_presence[Presence.UNKNOWN]),
        turns=Tally.of(tallies.turns(monitor)) if "then" in monitor.spec else None,
        undecided=tallies.undecided(monitor),
        confirmed=confirmed,
        by_wording=_grouped(counted, lambda cell: cell.wording),
        prevented=tallies.prevented(monitor),
        instead=tuple(instead[:_INSTEAD_SHOWN]),
        trend=tuple(_grouped(counted, lambda cell: cell.week).items()),
        splits={split: groups for split, groups in splits.items() if len(groups) > 1},
        latest=tuple(tallies.latest_violations(monitor, LATEST_SHOWN)),
        marked=tallies.set_aside(monitor),
        audited_at=audited_at,
        seen=tallies.sessions_seen(monitor),
    )
    if not monitor.reworded_at:
        return evidence._replace(as_worded=evidence.counted, confirmed_as_worded=confirmed)
    sessions = tallies.since_reworded(monitor)
    return evidence._replace(
        as_worded=Tally.of((opportunities, violations) for opportunities, violations, _ in sessions),
        confirmed_as_worded=sum(marks for _, _, marks in sessions),
    )


def _tally(cells: Iterable[Cell]) -> Tally:
    opportunities: Counter[int] = Counter()
    violations: Counter[int] = Counter()
    for cell in cells:
        opportunities[cell.session] += cell.opportunities
        violations[cell.session] += cell.violations
    return Tally.of((count, violations[session]) for session, count in opportunities.items())


def _grouped(cells: Sequence[Cell], group_of: Callable[[Cell], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for cell in cells:
        groups[group_of(cell)].append(cell)
    return {key: _tally(groups[key]) for key in sorted(groups) if key}


def _telling(groups: dict[str, Tally]) -> dict[str, Tally]:
    return {
        name: tally
        for name, tally in groups.items()
        if tally.opportunities >= ENOUGH_OPPORTUNITIES and tally.sessions >= ENOUGH_SESSIONS
    }
