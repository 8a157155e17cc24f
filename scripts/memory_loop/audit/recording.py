"""Writes what an audit finds to its database."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.events import Event, Presence, ViolationMark
from memory_loop.audit.presence import Sighting
from memory_loop.core.language import Words
from memory_loop.core.text import printable
from memory_loop.monitors.store import StoredMonitor

# A fork repeats some of its parent's calls. Each belongs to the session that shows more of what led to it.
_PUT_EVENT = """
    INSERT OR {on_conflict} INTO events
    SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19
    WHERE NOT EXISTS (SELECT 1 FROM events WHERE monitor = ?1 AND call = ?3 AND session != ?2 AND step >= ?4)
"""


class Application(NamedTuple):
    """A monitor's version, and a digest of the wordings in which its rule is looked for."""

    version: str
    wordings: str


class SessionRecord(NamedTuple):
    """All that is stored of one reading of a session."""

    path: Path
    stamp: str
    project: Path
    started: str
    steps: int
    subagents: frozenset[str]
    refused: Mapping[str, bool]
    """By each call's id, in order, whether it was refused."""
    events: Mapping[Application, Sequence[Event]]


class _Stored(NamedTuple):
    number: int | None = None
    path: str = ""
    steps: int = 0
    subagents: str = ""


class Recorder:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._run, self._run_each = connection, connection.execute, connection.executemany

    def commit(self) -> None:
        self._connection.commit()

    def has_session(self, path: Path) -> bool:
        return any(self._run("SELECT 1 FROM sessions WHERE name = ?", (printable(path.stem),)))

    def applied(self, path: Path, stamp: str, project: Path) -> set[Application] | None:
        """What has been applied to this state of a session. None if it was never read."""
        query = """SELECT monitor, wordings FROM sessions
            LEFT JOIN applied ON id = session AND applied.stamp = ?2
            WHERE path = ?1 AND sessions.stamp = ?2 AND project = ?3"""
        return (
            set(map(Application._make, self._run(query, (storable(path), stamp, storable(project))))) or None
        )

    def put_session(self, record: SessionRecord) -> None:
        """Store a session, or bring it up to date."""
        if not self._connection.in_transaction:
            self._run("BEGIN IMMEDIATE")  # or another audit could store it between the look and the write
        stored, path = self._stored(record), storable(record.path)
        subagents = record.subagents.union(stored.subagents.splitlines())
        has_lost_files = subagents != record.subagents
        if stored.path != path and stored.steps > record.steps and not has_lost_files:
            return  # an old copy
        row = (path, printable(record.path.stem), storable(record.project), record.stamp, record.started)
        number = self._run(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (stored.number, *row, record.steps, "\n".join(sorted(subagents))),
        ).lastrowid
        refused = record.refused
        self._run_each("INSERT OR IGNORE INTO calls VALUES (?, ?, 0)", ((call, number) for call in refused))
        self._run_each(
            "UPDATE calls SET refused = 1 WHERE id = ?", ((id_,) for id_ in refused if refused[id_])
        )
        for (version, wordings), events in record.events.items():
            self._put_events(number or 0, version, events, has_lost_files=has_lost_files)
            applied = (number, version, record.stamp, wordings)
            self._run("INSERT OR REPLACE INTO applied VALUES (?, ?, ?, ?)", applied)

    def move_sessions(self, former: Iterable[Path], project: Path) -> None:
        """Give a project the sessions that it had under its former names."""
        rows = ((storable(project), storable(folder)) for folder in former)
        self._run_each("UPDATE sessions SET project = ? WHERE project = ?", rows)

    def ask_git(self, version: str, sighting_at: Callable[[str], Sighting]) -> None:
        """Settle whether the agent had the rule, from each session's start, where no transcript said.

        What git shows depends on the checkout. So only a rule that was there is settled for good.
        """
        unsettled = "monitor = ?1 AND by_git AND presence != 'there'"
        query = f"SELECT id, started FROM sessions WHERE id IN (SELECT session FROM events WHERE {unsettled})"
        answers = [(session, *sighting_at(started)) for session, started in self._run(query, (version,))]
        self._run_each(
            f"UPDATE events SET presence = ?3, wording = ?4 WHERE {unsettled} AND session = ?2 "
            "AND presence != ?3",
            (
                (version, session, answer.value, wording)
                for session, answer, wording in answers
                if answer is not Presence.UNKNOWN
            ),
        )

    def put_audit(self, monitor: StoredMonitor, at: str, error: Words) -> None:
        row = (monitor.version, at, printable(error.english), printable(error.korean))
        self._run("INSERT OR REPLACE INTO audits VALUES (?, ?, ?, ?)", row)

    def put_mark(self, monitor_id: str, call: str, mark: ViolationMark | None, note: str, at: str) -> None:
        """Store a mark on a violation. A `mark` of None takes it back."""
        self._run("DELETE FROM marks WHERE monitor_id = ? AND call = ?", (monitor_id, call))
        if mark:
            self._run("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", (monitor_id, call, mark.value, note, at))

    def _stored(self, record: SessionRecord) -> _Stored:
        """The session's row. Its file may have moved, or be reached by another name."""
        first_call = next(iter(record.refused), None)
        query = """SELECT id, path, steps, subagents FROM sessions
            WHERE path = ?1 OR name = ?2 AND started = ?3 AND (
                ?4 IS NULL OR EXISTS (SELECT 1 FROM calls WHERE calls.id = ?4))
            ORDER BY path != ?1"""
        keys = (storable(record.path), printable(record.path.stem), record.started, first_call)
        return _Stored(*self._run(query, keys).fetchone() or ())

    def _put_events(
        self, session: int, version: str, events: Sequence[Event], *, has_lost_files: bool
    ) -> None:
        # The host may delete a subagent's file while its session goes on. What it showed still holds.
        if not has_lost_files:
            drop = "DELETE FROM events WHERE session = ? AND monitor = ? AND NOT delegated"
            self._run(drop, (session, version))
        rows: dict[str, list[tuple[str | int, ...]]] = {"REPLACE": [], "IGNORE": []}
        for event in events:
            on_conflict = "IGNORE" if has_lost_files and event.obeyed is None else "REPLACE"
            rows[on_conflict].append((version, session, *_columns(event)))
        for on_conflict, group in rows.items():
            self._run_each(_PUT_EVENT.format(on_conflict=on_conflict), group)


def storable(path: Path) -> str:
    """The path as text that SQLite takes: valid Unicode, which a file's name need not be."""
    return printable(str(path))


def _columns(event: Event) -> tuple[str | int, ...]:
    """An event's columns as plain values, since SQLite is slow to take a bool or an enum."""
    return (
        event.call,
        event.step,
        event.at,
        event.model,
        event.calls_before,
        int(event.is_after_compaction),
        int(event.is_delegated),
        (event.presence or Presence.UNKNOWN).value,
        int(event.obeyed is not False),
        event.excerpt.english,
        event.excerpt.korean,
        int(event.obeyed is not None),
        event.turn,
        "\n".join(event.instead),
        int(event.presence is None),
        int(event.was_prevented),
        event.wording,
    )
