"""What a release stored opens whole in every later one. Add a fixture for each new format; change none."""

import json
import shutil

import pytest

from tests.support import FIXTURES, contents, needs_posix, write


def still_says(actual, expected):
    """A later release may add fields."""
    if isinstance(expected, dict):
        return all(key in actual and still_says(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(still_says, actual, expected))
    return actual == pytest.approx(expected) if isinstance(expected, float) else actual == expected


@pytest.mark.parametrize("from_the_logs", [False, True])
@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("format-*")), ids=lambda path: path.name)
def test_stored_state_opens_whole(cli, state, habits, project, stored, from_the_logs, monkeypatch):
    # The project of format 1 is the root folder, and a test must not search the machine.
    needs_posix()
    monkeypatch.setattr("memory_loop.claude_code.loading.disk.MAX_WALKED_ENTRIES", 1)
    shutil.copytree(stored, project, dirs_exist_ok=True)
    shutil.move("state", state)
    shutil.move("HABITS.md", habits)
    if from_the_logs:
        (state / "tutor/items.json").unlink()
    for command, expected in json.loads((stored / "expected.json").read_bytes()).items():
        assert still_says(cli.json(*command.split(), day="2026-03-12"), expected), command

    cli("experiment", "run", "e.json", "--out", "results")
    assert contents(project / "results") == contents(stored / "results")


def test_stored_corrections_and_their_conversations_still_run(cli, state, habits, project):
    needs_posix()
    shutil.copytree(FIXTURES / "format-2/state", state)
    shutil.copy(FIXTURES / "format-2/HABITS.md", habits)
    journal = state / "replay/journal.jsonl"
    write(journal, journal.read_text(encoding="utf-8").replace('"/shop"', json.dumps(str(project))))
    runs = cli.json("replay", "run", "gently", "moment", "use-pnpm", code=1)["runs"]
    assert [run["status"] for run in runs] == ["fail", "pass", "pass"]
