"""The frozen tallies, taken through formats that a later release might bring."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_loop.audit import database
from memory_loop.core.errors import MemoryLoopError
from tests.support import FIXTURES

LATER = [
    "ALTER TABLE marks ADD COLUMN who TEXT;\n",
    "UPDATE marks SET who = 'me';\nCREATE TABLE later (a);\n",
]


@pytest.fixture
def stored(state):
    shutil.copytree(FIXTURES / "audit-format-1", state)
    return database.path_in(str(state))


def tables(connection):
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def rows(connection):
    return {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables(connection)}


def layout(connection):
    asked = ("table_info", "index_list")
    return {
        table: [connection.execute(f"PRAGMA {what}({table})").fetchall() for what in asked]
        for table in tables(connection)
    }


def test_a_new_database_is_laid_out_like_a_migrated_one(state, stored):
    with database.throwaway() as new, database.writing(str(state), pytest.fail) as migrated:
        assert layout(new) == layout(migrated)


def test_migrations_run_in_order_and_once_and_lose_nothing(state, stored, monkeypatch):
    with database.reading(str(state)) as connection:
        before = rows(connection)
    assert all(before.values())
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, *LATER])
    expected = {**before, "marks": [(*mark, "me") for mark in before["marks"]], "later": []}

    with database.reading(str(state)) as connection:
        assert rows(connection) == expected
    assert stored.read_bytes() == (FIXTURES / "audit-format-1/audit/tallies.sqlite").read_bytes()

    for _ in range(2):
        with database.writing(str(state), pytest.fail) as connection:
            assert rows(connection) == expected


def test_a_migration_that_fails_changes_nothing(state, stored, monkeypatch):
    with closing(sqlite3.connect(stored)) as connection:
        before = rows(connection), connection.execute("PRAGMA user_version").fetchone()
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, *LATER, "DELETE FROM nowhere;\n"])
    with pytest.raises(MemoryLoopError, match="nowhere"), database.writing(str(state), pytest.fail):
        pass
    with closing(sqlite3.connect(stored)) as connection:
        assert (rows(connection), connection.execute("PRAGMA user_version").fetchone()) == before


def test_a_session_that_format_1_has_under_two_names_becomes_one(state, stored):
    def counts(connection):
        joined = "SELECT count(*) FROM {} JOIN sessions ON sessions.id = session"
        queries = ("SELECT count(*) FROM sessions", joined.format("events"), joined.format("calls"))
        return [connection.execute(query).fetchone() for query in queries]

    with closing(sqlite3.connect(stored)) as connection, connection:
        before = counts(connection)
        columns = "'/link' || path, name, project, stamp, started, steps + 1"
        connection.execute(f"INSERT INTO sessions SELECT NULL, {columns} FROM sessions")
    with database.writing(str(state), pytest.fail) as connection:
        assert counts(connection) == before
