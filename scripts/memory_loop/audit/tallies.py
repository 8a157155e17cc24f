"""What an audit keeps of a session, and every query of its database."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.core.language import Words, tr
from memory_loop.core.text import printable
from memory_loop.monitors.store import StoredMonitor

LATE_FROM_CALL = 50

_IN_SCOPE = "(:project IS NULL OR project = :project)"
_EVENTS = f"""
    FROM events JOIN sessions ON sessions.id = session
    LEFT JOIN marks ON monitor_id = :id AND marks.call = events.call AND NOT obeyed
    WHERE monitor = :version AND {_IN_SCOPE}
"""
# A fork repeats some of its parent's calls. Each belongs to the session that shows more of what led to it.
_PUT_EVENT = """
    INSERT OR REPLACE INTO events SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13
    WHERE NOT EXISTS (SELECT 1 FROM events WHERE monitor = ?1 AND call = ?3 AND session != ?2 AND step >= ?4)
"""
_HIT = "events.at, name, step, events.call, excerpt, korean, obeyed"


class Presence(str, Enum):
    """Whether the agent had the rule."""

    THERE = "there"
    ABSENT = "absent"
    UNKNOWN = "unknown"


class ViolationMark(str, Enum):
    """What a person said of a violation. Either takes it out of the counts."""

    WRONG = "wrong"
    EXCUSED = "excused"


class Event(NamedTuple):
    """One opportunity to obey a rule."""

    call: str
    """The id of the tool call, or of the message."""
    step: int
    """Counted from 1."""
    at: str
    model: str
    calls_before: int
    is_after_compaction: bool
    is_delegated: bool
    presence: Presence
    obeyed: bool
    excerpt: Words
    """Masked. Most events that obeyed have none."""


class Opportunity(NamedTuple):
    """An opportunity, as it is shown."""

    at: str
    session: str
    step: int
    call: str
    excerpt: str
    obeyed: bool

    def to_json(self) -> dict[str, object]:
        return self._asdict()


class Cell(NamedTuple):
    """The opportunities of one session that fall in the same group of every split."""

    session: int
    presence: Presence
    model: str
    is_late: bool
    is_after_compaction: bool
    week: str
    """The week's Monday. Empty where the transcript has no dates."""
    opportunities: int
    violations: int


class Totals(NamedTuple):
    sessions: int
    calls: int
    refusals: int
    first_day: str
    last_day: str


class Tallies:
    """Stores and queries the tallies. Counts cover the sessions of `project`, or with None all sessions."""

    def __init__(self, connection: sqlite3.Connection, project: Path | None = None) -> None:
        self._connection = connection
        self._project = project and _storable(project)

    def has_session(self, path: Path) -> bool:
        return any(self._connection.execute("SELECT 1 FROM sessions WHERE path = ?", (_storable(path),)))

    def applied(self, path: Path, stamp: str, project: Path) -> set[str] | None:
        """The versions of the monitors that have seen this state of a session. None if it was never read."""
        query = """SELECT monitor FROM sessions LEFT JOIN applied ON id = session AND applied.stamp = ?2
            WHERE path = ?1 AND sessions.stamp = ?2 AND project = ?3"""
        rows = self._connection.execute(query, (_storable(path), stamp, _storable(project)))
        return {version for (version,) in rows} or None

    def put_session(self, path: Path, stamp: str, project: Path, started: str, steps: int) -> int:
        """Store a session or bring it up to date, and return its number."""
        put = """INSERT OR REPLACE INTO sessions
            VALUES ((SELECT id FROM sessions WHERE path = ?1), ?1, ?2, ?3, ?4, ?5, ?6)"""
        row = (_storable(path), printable(path.stem), _storable(project), stamp, started, steps)
        return self._connection.execute(put, row).lastrowid or 0

    def put_calls(self, session: int, refused: Mapping[str, bool]) -> None:
        run = self._connection.executemany
        run("INSERT OR IGNORE INTO calls VALUES (?, ?, 0)", ((call, session) for call in refused))
        run("UPDATE calls SET refused = 1 WHERE id = ?", ((call,) for call in refused if refused[call]))

    def put_events(self, session: int, stamp: str, version: str, events: Iterable[Event]) -> None:
        connection = self._connection
        # The host may delete a subagent's file while its parent's session goes on.
        drop = "DELETE FROM events WHERE session = ? AND monitor = ? AND NOT delegated"
        connection.execute(drop, (session, version))
        connection.executemany(_PUT_EVENT, ((version, session, *_columns(event)) for event in events))
        connection.execute("INSERT OR REPLACE INTO applied VALUES (?, ?, ?)", (session, version, stamp))

    def put_audit(self, monitors: Iterable[StoredMonitor], at: str) -> None:
        rows = ((monitor.version, at) for monitor in monitors)
        self._connection.executemany("INSERT OR REPLACE INTO audits VALUES (?, ?)", rows)

    def put_mark(
        self, monitor: StoredMonitor, call: str, mark: ViolationMark | None, note: str, at: str
    ) -> None:
        """Store a person's mark on a violation. A `mark` of None takes it back."""
        self._connection.execute("DELETE FROM marks WHERE monitor_id = ? AND call = ?", (monitor.id, call))
        if mark:
            row = (monitor.id, call, mark.value, note, at)
            self._connection.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", row)

    def commit(self) -> None:
        self._connection.commit()

    def totals(self) -> Totals:
        sessions, first, last = self._select(
            f"""SELECT count(*), min(date(started)), max(date(started)) FROM sessions
            WHERE steps AND {_IN_SCOPE}"""
        ).fetchone()
        calls, refusals = self._select(
            f"""SELECT count(*), total(refused) FROM calls JOIN sessions ON sessions.id = session
            WHERE {_IN_SCOPE}"""
        ).fetchone()
        return Totals(sessions, calls, int(refusals), first or "", last or "")

    def audited_at(self, monitor: StoredMonitor) -> str:
        return str(
            self._select("SELECT max(at) FROM audits WHERE monitor = :version", monitor).fetchone()[0] or ""
        )

    def sessions_seen(self, monitor: StoredMonitor) -> int:
        query = f"""SELECT count(*) FROM applied JOIN sessions ON sessions.id = session
            WHERE monitor = :version AND steps AND {_IN_SCOPE}"""
        return int(self._select(query, monitor).fetchone()[0])

    def cells(self, monitor: StoredMonitor) -> list[Cell]:
        query = f"""
            SELECT session, presence, model, calls_before >= {LATE_FROM_CALL}, compacted,
                ifnull(date(events.at, 'weekday 0', '-6 days'), ''), count(*), sum(NOT obeyed)
            {_EVENTS} AND mark IS NULL GROUP BY 1, 2, 3, 4, 5, 6"""
        return [
            Cell(session, Presence(presence), model, bool(late), bool(compacted), week, total, broken)
            for session, presence, model, late, compacted, week, total, broken in self._select(query, monitor)
        ]

    def since_reworded(self, monitor: StoredMonitor) -> list[tuple[int, int]]:
        """For each session, the opportunities and violations that count, since the rule's last rewording."""
        query = f"""SELECT count(*), sum(NOT obeyed) {_EVENTS} AND mark IS NULL AND presence = 'there'
            AND julianday(events.at) >= julianday(:reworded) GROUP BY session"""
        return self._select(query, monitor).fetchall()

    def marked(self, monitor: StoredMonitor) -> int:
        return int(self._select(f"SELECT count(mark) {_EVENTS}", monitor).fetchone()[0])

    def latest_violations(self, monitor: StoredMonitor, limit: int) -> list[Opportunity]:
        query = f"""SELECT {_HIT} {_EVENTS} AND mark IS NULL AND NOT obeyed AND presence = 'there'
            ORDER BY events.at DESC, step DESC LIMIT {limit}"""
        return [_hit(row) for row in self._select(query, monitor)]

    def sample(self, monitor: StoredMonitor) -> Opportunity | None:
        """The hit that best shows what a monitor catches: a violation if there is one."""
        query = f"""SELECT {_HIT} {_EVENTS} AND mark IS NULL AND excerpt != ''
            ORDER BY obeyed, presence != 'there', events.at DESC, step DESC LIMIT 1"""
        return next(map(_hit, self._select(query, monitor)), None)

    def hits(self, monitor: StoredMonitor) -> Iterator[tuple[Opportunity, Presence, ViolationMark | None]]:
        """Every opportunity, oldest first, whether or not it counts."""
        query = f"SELECT {_HIT}, presence, mark {_EVENTS} ORDER BY started, session, step"
        for *hit, presence, mark in self._select(query, monitor):
            yield _hit(hit), Presence(presence), mark and ViolationMark(mark)

    def _select(self, query: str, monitor: StoredMonitor | None = None) -> sqlite3.Cursor:
        named = (
            {"id": monitor.id, "version": monitor.version, "reworded": monitor.reworded_at} if monitor else {}
        )
        return self._connection.execute(query, {"project": self._project, **named})


def _columns(event: Event) -> tuple[str | int, ...]:
    """An event's columns as plain values, since SQLite is slow to take a bool or an enum."""
    place = (
        event.call,
        event.step,
        event.at,
        event.model,
        event.calls_before,
        int(event.is_after_compaction),
    )
    verdict = (event.presence.value, int(event.obeyed), event.excerpt.english, event.excerpt.korean)
    return (*place, int(event.is_delegated), *verdict)


def _hit(row: Sequence[Any]) -> Opportunity:
    at, session, step, call, english, korean, obeyed = row
    return Opportunity(at, session, step, call, tr(english, korean), bool(obeyed))


def _storable(path: Path) -> str:
    """The path as text that SQLite takes: valid Unicode, which a file's name need not be."""
    return printable(str(path))
