"""The SQLite file that keeps the tallies, so that memory does not grow with the number of sessions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memory_loop.core.errors import Refused, Unfinished
from memory_loop.core.language import tr
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import LOCK_SECONDS

_FORMAT_1 = """
-- Each session file that has been read.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    project TEXT NOT NULL,
    stamp TEXT NOT NULL,  -- changes when the session must be read again
    started TEXT NOT NULL,
    steps INTEGER NOT NULL);

-- Each tool call, once, however many forks repeat it.
CREATE TABLE calls (id TEXT PRIMARY KEY, session INTEGER NOT NULL, refused INTEGER NOT NULL) WITHOUT ROWID;

-- Which monitors have seen which state of a session. In every table, `monitor` is a monitor's version.
CREATE TABLE applied (session INTEGER, monitor TEXT, stamp TEXT NOT NULL, PRIMARY KEY (session, monitor));

-- Each opportunity to obey a rule. Once Claude Code deletes a session, this is all that is left of it.
CREATE TABLE events (
    monitor TEXT NOT NULL,
    session INTEGER NOT NULL,
    call TEXT NOT NULL,
    step INTEGER NOT NULL,
    at TEXT NOT NULL,
    model TEXT NOT NULL,
    calls_before INTEGER NOT NULL,
    compacted INTEGER NOT NULL,
    delegated INTEGER NOT NULL,  -- a subagent took the step
    presence TEXT NOT NULL,  -- whether the agent had the rule
    obeyed INTEGER NOT NULL,
    excerpt TEXT NOT NULL,  -- masked
    korean TEXT NOT NULL,  -- the same, in Korean
    UNIQUE (monitor, call));
CREATE INDEX events_of_session ON events (session, monitor);

-- What a person said of a violation. It goes by the monitor's id, so it outlives a new version.
CREATE TABLE marks (
    monitor_id TEXT,
    call TEXT,
    mark TEXT NOT NULL,
    note TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (monitor_id, call));

-- When each monitor was last applied.
CREATE TABLE audits (monitor TEXT PRIMARY KEY, at TEXT NOT NULL);
"""

_FORMAT_2 = """
ALTER TABLE events ADD COLUMN decided INTEGER NOT NULL DEFAULT 1;
ALTER TABLE events ADD COLUMN turn INTEGER NOT NULL DEFAULT 0;
-- What ran where the wanted step was missing: a line for each command, such as `go test`.
ALTER TABLE events ADD COLUMN instead TEXT NOT NULL DEFAULT '';
-- The transcript did not say whether the agent had the rule, so each audit may ask git again.
ALTER TABLE events ADD COLUMN by_git INTEGER NOT NULL DEFAULT 0;
UPDATE events SET by_git = 1 WHERE presence = 'unknown';
-- A guard stopped the violation.
ALTER TABLE events ADD COLUMN prevented INTEGER NOT NULL DEFAULT 0;
-- The digest of the rule's words as the agent had them, where that is known.
ALTER TABLE events ADD COLUMN wording TEXT NOT NULL DEFAULT '';

-- A digest of the wordings in which the rule was looked for.
ALTER TABLE applied ADD COLUMN wordings TEXT NOT NULL DEFAULT '';

-- Why the monitor could not be applied, in English and in Korean.
ALTER TABLE audits ADD COLUMN error TEXT NOT NULL DEFAULT '';
ALTER TABLE audits ADD COLUMN korean TEXT NOT NULL DEFAULT '';

-- The name of every subagent's file that the session has had, a line for each.
ALTER TABLE sessions ADD COLUMN subagents TEXT NOT NULL DEFAULT '';
CREATE INDEX sessions_by_name ON sessions (name);

-- Format 1 has a session twice if its folder was reached by two names. The fuller row stays.
CREATE TEMPORARY TABLE twins AS SELECT id, (
    SELECT id FROM sessions WHERE name = twin.name AND started = twin.started ORDER BY steps DESC, id
) AS kept FROM sessions AS twin;
DELETE FROM twins WHERE id = kept;
UPDATE events SET session = (SELECT kept FROM twins WHERE id = session)
    WHERE session IN (SELECT id FROM twins);
UPDATE calls SET session = (SELECT kept FROM twins WHERE twins.id = session)
    WHERE session IN (SELECT id FROM twins);
DELETE FROM applied WHERE session IN (SELECT id FROM twins);
DELETE FROM sessions WHERE id IN (SELECT id FROM twins);
DROP TABLE twins;

UPDATE sessions SET stamp = '';
"""

MIGRATIONS = [_FORMAT_1, _FORMAT_2]
"""The Nth script leads to format N. Only append, and never edit one. Each statement ends a line with `;`."""


def path_in(home: str) -> Path:
    return Path(home, "audit", "tallies.sqlite")


@contextmanager
def writing(home: str, warn: Warn) -> Iterator[sqlite3.Connection]:
    """Open the tallies to write. What is uncommitted is committed at the end, or dropped after an error."""
    path = path_in(home)
    if _was_emptied(path):
        warn(_emptied(path))
    files.make_private_folder(path.parent)
    files.append(path, b"", sync=False)  # SQLite would make it readable by all
    with _opened(path) as connection, connection:
        _check(connection, "quick_check")
        _migrate(connection, path)
        yield connection


@contextmanager
def reading(home: str) -> Iterator[sqlite3.Connection]:
    """The tallies in today's format, empty before the first audit. An older file is migrated in a copy."""
    path = path_in(home)
    if _was_emptied(path):
        raise Refused(_emptied(path))
    with _opened(path if path.exists() else "") as stored:
        _check(stored, "quick_check")
        if _format_of(stored, path) == len(MIGRATIONS):
            yield stored
            return
        with _opened("") as copy:
            stored.backup(copy)
            _migrate(copy, path)
            yield copy


@contextmanager
def throwaway() -> Iterator[sqlite3.Connection]:
    """An empty, temporary database, for an audit that stores nothing."""
    with _opened("") as connection:
        _migrate(connection, Path())
        yield connection


def require_intact(home: str) -> None:
    """Raise if the database is damaged, even in an index."""
    with reading(home) as connection:
        _check(connection, "integrity_check")


def _check(connection: sqlite3.Connection, pragma: str) -> None:
    """Raise if any page is damaged. A query meets only the damage in its way, and may just miss rows."""
    (verdict,) = connection.execute(f"PRAGMA {pragma}(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])


def _was_emptied(path: Path) -> bool:
    return path.exists() and not files.size_of(path)


def _emptied(path: Path) -> str:
    return tr(
        f"{path} is empty, so earlier counts are lost. `memory-loop audit` counts the sessions that remain.",
        f"{path} 파일이 비어 있어 이전 집계를 잃었습니다. `memory-loop audit`이 남은 세션을 다시 집계합니다.",
    )


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Bring the database to today's format: all the way, or not at all."""
    if _format_of(connection, path) == len(MIGRATIONS):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, since another audit may have got there first.
        for migration in MIGRATIONS[_format_of(connection, path) :]:
            for statement in migration.split(";\n"):  # `executescript` would commit
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _format_of(connection: sqlite3.Connection, path: Path) -> int:
    """The number of migrations that the database has had. Refuses one from a later release."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    journal.require_known_format({"format": version}, path, len(MIGRATIONS))
    return int(version)


@contextmanager
def _opened(path: Path | str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level="IMMEDIATE")) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise Unfinished(
            tr(
                f"{path or 'TMPDIR'}: {error}. Let any other audit end, and check that it can be written.",
                f"{path or 'TMPDIR'}: {error}. 다른 감사가 끝났는지, 쓸 수 있는 파일인지 확인하세요.",
            )
        ) from None
    except sqlite3.DatabaseError as error:
        raise Refused(
            tr(
                f"{path} is damaged ({error}). Restore it, or remove it and run `memory-loop audit`.",
                f"{path} 파일이 손상되었습니다({error}). 복원하거나, 지운 뒤 감사를 다시 실행하세요.",
            )
        ) from None
