"""Counts and lists what the audit's database holds."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.events import Opportunity, Presence, ViolationMark
from memory_loop.audit.recording import storable
from memory_loop.core.language import Words, tr
from memory_loop.monitors.store import StoredMonitor

LATE_FROM_CALL = 50

_IN_SCOPE = "(:project IS NULL OR project = :project)"
_ALL_EVENTS = f"""
    FROM events JOIN sessions ON sessions.id = session
    LEFT JOIN marks ON monitor_id = :id AND marks.call = events.call AND NOT obeyed
    WHERE monitor = :version AND {_IN_SCOPE}
"""
_DECIDED = f"{_ALL_EVENTS} AND decided"
_NOT_SET_ASIDE = f"{_DECIDED} AND ifnull(mark, 'confirmed') = 'confirmed'"
_COUNTED = f"{_NOT_SET_ASIDE} AND presence = 'there'"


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
    confirmed: int
    wording: str


class Totals(NamedTuple):
    sessions: int
    calls: int
    refusals: int
    first_day: str
    last_day: str


class Tallies:
    """The counts of the sessions of `project`, or with None of all sessions."""

    def __init__(self, connection: sqlite3.Connection, project: Path | None = None) -> None:
        self._connection = connection
        self._project = project and storable(project)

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

    def last_audit(self, monitor: StoredMonitor) -> tuple[str, Words | None]:
        """When the monitor was last tried, if ever, and why it could not be applied, if it could not."""
        query = "SELECT at, error, korean FROM audits WHERE monitor = :version"
        at, english, korean = self._select(query, monitor).fetchone() or ("", "", "")
        return at, Words(english, korean) if english else None

    def sessions_seen(self, monitor: StoredMonitor) -> int:
        return self._number(
            f"""SELECT count(*) FROM applied JOIN sessions ON sessions.id = session
            WHERE monitor = :version AND steps AND {_IN_SCOPE}""",
            monitor,
        )

    def cells(self, monitor: StoredMonitor) -> list[Cell]:
        query = f"""
            SELECT session, presence, model, calls_before >= {LATE_FROM_CALL}, compacted,
                ifnull(date(events.at, 'weekday 0', '-6 days'), ''), count(*), sum(NOT obeyed), count(mark),
                wording
            {_NOT_SET_ASIDE} GROUP BY 1, 2, 3, 4, 5, 6, wording"""
        return [
            Cell(session, Presence(presence), model, bool(late), bool(compacted), week, *rest)
            for session, presence, model, late, compacted, week, *rest in self._select(query, monitor)
        ]

    def since_reworded(self, monitor: StoredMonitor) -> list[tuple[int, int, int]]:
        """For each session since the rule's last rewording: opportunities, violations, and confirmed ones."""
        query = f"""SELECT count(*), sum(NOT obeyed), count(mark) {_COUNTED}
            AND julianday(events.at) >= julianday(:reworded) GROUP BY session"""
        return self._select(query, monitor).fetchall()

    def turns(self, monitor: StoredMonitor) -> list[tuple[int, int]]:
        """For each session, how many turns had an opportunity, and how many a violation."""
        query = f"""SELECT count(*), sum(broken) FROM (
            SELECT session, max(NOT obeyed) AS broken {_COUNTED} AND turn GROUP BY session, turn
        ) GROUP BY session"""
        return self._select(query, monitor).fetchall()

    def set_aside(self, monitor: StoredMonitor) -> int:
        return self._number(f"SELECT count(*) {_DECIDED} AND mark != 'confirmed'", monitor)

    def undecided(self, monitor: StoredMonitor) -> int:
        return self._number(f"SELECT count(*) {_ALL_EVENTS} AND NOT decided AND presence = 'there'", monitor)

    def prevented(self, monitor: StoredMonitor) -> int:
        return self._number(f"SELECT count(*) {_COUNTED} AND prevented", monitor)

    def instead(self, monitor: StoredMonitor) -> Counter[str]:
        """For each command, in how many violations it ran where the wanted step was missing."""
        rows = self._select(f"SELECT instead {_COUNTED} AND instead != ''", monitor)
        return Counter(command for (lines,) in rows for command in lines.splitlines())

    def confirmed_calls(self, monitor: StoredMonitor) -> list[str]:
        query = "SELECT call FROM marks WHERE monitor_id = :id AND mark = 'confirmed'"
        return [call for (call,) in self._select(query, monitor)]

    def latest_violations(self, monitor: StoredMonitor, limit: int) -> list[Opportunity]:
        newest = f"ORDER BY events.at DESC, step DESC LIMIT {limit}"
        return list(self._opportunities(f"{_COUNTED} AND NOT obeyed {newest}", monitor))

    def sample(self, monitor: StoredMonitor) -> Opportunity | None:
        """The opportunity that best shows what a monitor catches: a violation if there is one."""
        best = "ORDER BY obeyed, presence != 'there', events.at DESC, step DESC LIMIT 1"
        return next(self._opportunities(f"{_NOT_SET_ASIDE} AND excerpt != '' {best}", monitor), None)

    def opportunities(self, monitor: StoredMonitor) -> list[Opportunity]:
        """Every opportunity that has a verdict, oldest first, whether or not it counts."""
        return list(self._opportunities(f"{_DECIDED} ORDER BY started, session, step", monitor))

    def _opportunities(self, source: str, monitor: StoredMonitor) -> Iterator[Opportunity]:
        columns = "events.at, name, step, events.call, excerpt, korean, obeyed, presence, mark, path"
        for row in self._select(f"SELECT {columns} {source}", monitor):
            at, session, step, call, english, korean, obeyed, presence, mark, file = row
            verdict = (bool(obeyed), Presence(presence), mark and ViolationMark(mark))
            yield Opportunity(at, session, step, call, tr(english, korean), *verdict, file)

    def _number(self, query: str, monitor: StoredMonitor) -> int:
        return int(self._select(query, monitor).fetchone()[0])

    def _select(self, query: str, monitor: StoredMonitor | None = None) -> sqlite3.Cursor:
        if monitor is None:
            return self._connection.execute(query, {"project": self._project})
        # A project's own monitor met only that project's sessions, wherever `/cd` has taken them since.
        project = self._project if monitor.is_user_level else None
        named = {"id": monitor.id, "version": monitor.version, "reworded": monitor.reworded_at}
        return self._connection.execute(query, {"project": project, **named})
