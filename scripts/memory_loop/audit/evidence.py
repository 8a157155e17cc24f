"""What the stored tallies say of each monitor. No transcript is read."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit import database
from memory_loop.audit.rates import Tally
from memory_loop.audit.records import Cell, Hit, Presence
from memory_loop.audit.tallies import Tallies
from memory_loop.errors import MemoryLoopError
from memory_loop.lessons.links import Link
from memory_loop.monitors.store import Store
from memory_loop.monitors.stored import Status, StoredMonitor
from memory_loop.storage.journal import Warn

LATEST_SHOWN = 5
# A group of a split needs this much, and a split needs two such groups.
ENOUGH_OPPORTUNITIES, ENOUGH_SESSIONS = 10, 3

_SPLITS: dict[str, Callable[[Cell], str]] = {
    "model": lambda cell: cell.model,
    "position": lambda cell: "late" if cell.is_late else "early",
    "compaction": lambda cell: "post" if cell.is_after_compaction else "pre",
}


class Evidence(NamedTuple):
    id: str
    link: Link | None = None
    counted: Tally = Tally()
    """Where the agent had the rule. Only this says whether it is obeyed."""
    before: Tally = Tally()
    """Where it did not: an observation, and not the rule's effect."""
    unknown: Tally = Tally()
    trend: tuple[tuple[str, Tally], ...] = ()
    """Each week's Monday with its counted tally, oldest first."""
    splits: dict[str, dict[str, Tally]] = {}  # noqa: RUF012 (never changed)
    latest: tuple[Hit, ...] = ()
    """Counted violations, newest first."""
    marked: int = 0
    """Violations that a person marked wrong or excused. They are in no tally."""
    audited_at: str = ""
    as_worded: Tally = Tally()
    """The part of `counted` since the monitor was linked to the rule's present wording."""
    seen: int = 0
    """The sessions that it was applied to. Those that expired before it was written are not among them."""

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "lesson": self.link.ref if self.link else None,
            **self.counted.to_json(),
            "before": self.before.to_json(),
            "unknown": self.unknown.to_json(),
            "trend": [{"week": week, **tally.to_json()} for week, tally in self.trend],
            "splits": {
                split: {name: tally.to_json() for name, tally in groups.items()}
                for split, groups in self.splits.items()
            },
            "latest": [hit.to_json() for hit in self.latest],
            "sessions_seen": self.seen,
            "marked": self.marked,
            "audited_at": self.audited_at or None,
        }


def stored_evidence(home: str, project: Path, warn: Warn) -> list[Evidence]:
    """For each accepted monitor. That of a user-level rule has the sessions of every project audited."""
    monitors = Store(home, warn).having(Status.ACCEPTED, project)
    if not monitors:
        return []
    try:
        with database.reading(home) as connection:
            return [evidence_of(monitor, Tallies(connection)) for monitor in monitors]
    except MemoryLoopError as error:
        warn(str(error))
        return [Evidence(monitor.id, monitor.link) for monitor in monitors]


def evidence_of(monitor: StoredMonitor, tallies: Tallies) -> Evidence:
    cells = tallies.cells(monitor)
    counted, before, unknown = ([cell for cell in cells if cell.presence is each] for each in Presence)
    splits = {split: _telling(_grouped(counted, name)) for split, name in _SPLITS.items()}
    return Evidence(
        monitor.id,
        monitor.link,
        _tally(counted),
        _tally(before),
        _tally(unknown),
        tuple(_grouped(counted, lambda cell: cell.week).items()),
        {split: groups for split, groups in splits.items() if len(groups) > 1},
        tuple(tallies.latest_violations(monitor, LATEST_SHOWN)),
        tallies.marked(monitor),
        tallies.audited_at(monitor),
        Tally.of(tallies.since_reworded(monitor)) if monitor.reworded_at else _tally(counted),
        tallies.sessions_seen(monitor),
    )


def _tally(cells: Iterable[Cell]) -> Tally:
    opportunities: Counter[int] = Counter()
    violations: Counter[int] = Counter()
    for cell in cells:
        opportunities[cell.session] += cell.opportunities
        violations[cell.session] += cell.violations
    return Tally.of((count, violations[session]) for session, count in opportunities.items())


def _grouped(cells: Sequence[Cell], name: Callable[[Cell], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for cell in cells:
        groups[name(cell)].append(cell)
    return {key: _tally(groups[key]) for key in sorted(groups) if key}


def _telling(groups: dict[str, Tally]) -> dict[str, Tally]:
    return {
        name: tally
        for name, tally in groups.items()
        if tally.opportunities >= ENOUGH_OPPORTUNITIES and tally.sessions >= ENOUGH_SESSIONS
    }
