"""The SQLite file that keeps the tallies, so that memory does not grow with the number of sessions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memory_loop.errors import Refused, Unfinished
from memory_loop.language import tr
from memory_loop.storage import files, journal
from memory_loop.storage.locks import LOCK_SECONDS

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, name TEXT NOT NULL, project TEXT NOT NULL,
    stamp TEXT NOT NULL, started TEXT NOT NULL, steps INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS calls (
    id TEXT PRIMARY KEY, session INTEGER NOT NULL, refused INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS applied (
    session INTEGER, monitor TEXT, stamp TEXT NOT NULL, PRIMARY KEY (session, monitor));
CREATE TABLE IF NOT EXISTS events (
    monitor TEXT NOT NULL, session INTEGER NOT NULL, call TEXT NOT NULL, step INTEGER NOT NULL,
    at TEXT NOT NULL, model TEXT NOT NULL, calls_before INTEGER NOT NULL, compacted INTEGER NOT NULL,
    delegated INTEGER NOT NULL, presence TEXT NOT NULL, obeyed INTEGER NOT NULL, excerpt TEXT NOT NULL,
    korean TEXT NOT NULL, UNIQUE (monitor, call));
CREATE INDEX IF NOT EXISTS events_of_session ON events (session, monitor);
CREATE TABLE IF NOT EXISTS marks (
    monitor_id TEXT, call TEXT, mark TEXT NOT NULL, note TEXT NOT NULL, at TEXT NOT NULL,
    PRIMARY KEY (monitor_id, call));
CREATE TABLE IF NOT EXISTS audits (monitor TEXT PRIMARY KEY, at TEXT NOT NULL);
PRAGMA user_version = {journal.FORMAT};
COMMIT;
"""


def path_in(home: str) -> Path:
    return Path(home, "audit", "tallies.sqlite")


@contextmanager
def writing(home: str) -> Iterator[sqlite3.Connection]:
    """What the caller has not committed is committed at the end, or dropped after an error."""
    path = path_in(home)
    files.make_private_folder(path.parent)
    files.append(path, b"", sync=False)  # SQLite would make it readable by all
    with _opened(path) as connection, connection:
        if not _has_tables(connection, path):
            connection.executescript(_SCHEMA)
        yield connection


@contextmanager
def reading(home: str) -> Iterator[sqlite3.Connection]:
    """Empty before the first audit."""
    path = path_in(home)
    if files.size_of(path):
        with _opened(path) as connection:
            if _has_tables(connection, path):
                yield connection
                return
    with throwaway() as connection:
        yield connection


@contextmanager
def throwaway() -> Iterator[sqlite3.Connection]:
    """For an audit that stores nothing."""
    with _opened("") as connection:
        connection.executescript(_SCHEMA)
        yield connection


def require_intact(home: str) -> None:
    """Read every page, since a query meets only the damage that lies in its way."""
    with reading(home) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])


def _has_tables(connection: sqlite3.Connection, path: Path) -> bool:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    journal.require_known_format({"format": version}, path)
    return bool(version)


@contextmanager
def _opened(path: Path | str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as connection:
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
