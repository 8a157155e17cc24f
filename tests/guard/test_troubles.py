"""Whatever goes wrong, the call runs, and the person is told once."""

import os
import sys
import sysconfig
from functools import partial
from pathlib import Path

import pytest

from memory_loop.bootstrap import dependency_folder
from memory_loop.guard import follower, notes
from tests.support import ROOT, needs_posix, write
from tests.support.guard import Live, decision, guard, through_the_shell
from tests.support.sessions import TESTED


@pytest.fixture
def live(cli):
    guard(cli, TESTED)
    return Live()


@pytest.fixture
def python(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def packages(python):
    needs_posix()
    folder = Path(dependency_folder(str(ROOT)))
    folder.parent.mkdir(parents=True)
    folder.symlink_to(sysconfig.get_path("platlib"))


def runs_and_tells_once(live, words):
    first, second = live.begin("Bash", command="git commit")[1], live.bash("git commit")
    assert (list(first), second) == (["systemMessage"], {})
    assert words in first["systemMessage"]


@pytest.mark.parametrize("damage", ["{", "[1]", '{"place": 3}', "!"])
def test_damaged_notes_are_started_again(live, state, damage):
    write(state / f"monitors/live/{live.log.name}.json", damage)
    runs_and_tells_once(live, "damaged")
    live.edit()
    assert live.blocks()


def test_a_damaged_journal_stops_every_guard_and_their_notes_lapse(cli, live, state):
    journal = state / "monitors/journal.jsonl"
    sound = journal.read_bytes()
    journal.write_bytes(sound + b"{\n")
    runs_and_tells_once(live, "journal.jsonl:4")
    assert not cli.json("guard", "list")["guards"][0]["active"]
    assert "No guard acts" in cli("guard", "on", "tested", code=2).err
    journal.write_bytes(sound)
    assert (live.blocks(), Live().blocks()) == (False, True)


def test_a_hook_that_was_killed_leaves_no_notes_to_trust(live, state):
    killed = notes.Notes(str(state / "monitors/live"), live.log.name)
    killed.__enter__()
    killed._file.close()
    runs_and_tells_once(live, "damaged")


def test_a_slow_regex_costs_only_its_own_guard(cli, live, monkeypatch):
    monkeypatch.setattr(follower, "_REGEX_SECONDS", 0.05)
    guard(cli, {"id": "slow", "when": {"invokes": "git"}, "never": {"runs": "(a|aa)+$"}})
    assert "takes too long" in live.bash(f"git log {'a' * 80}b")["systemMessage"]
    assert live.bash(f"git log {'a' * 80}b") == {}
    assert live.blocks(f"git commit {'a' * 80}b")


def test_a_full_disk(live, state):
    if not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    (state / "monitors/acts.jsonl").symlink_to("/dev/full")
    runs_and_tells_once(live, "No space")


def test_missing_packages_are_never_installed(live, python, home):
    runs_and_tells_once(Live(send=through_the_shell), "not installed")
    assert not (home / ".cache").exists()


def test_the_real_hook_blocks_but_not_in_a_replay(live, packages):
    assert Live(send=through_the_shell).blocks()
    assert not Live(send=partial(through_the_shell, MEMORY_LOOP_AGENT_RUN="1")).blocks()


def test_a_plugin_that_is_gone_leaves_no_notes_to_trust(live, tmp_path):
    gone = partial(through_the_shell, root=tmp_path / "gone", CLAUDE_CODE_SESSION_ID=live.log.name)
    runs_and_tells_once(Live(None, gone, name=live.log.name), "/reload-plugins")
    assert not live.blocks()


def test_no_python_starts_unless_a_guard_is_on(cli, tmp_path):
    needs_posix()
    write(tmp_path / "bin/python3", "#!/bin/sh\necho '{\"started\": true}'\n").chmod(0o755)
    live = Live(None, partial(through_the_shell, PATH=str(tmp_path / "bin")))
    assert live.bash("ls") == {}
    guard(cli, TESTED)
    assert live.bash("ls") == {"started": True}
    cli("monitor", "retire", "tested")
    assert live.bash("ls") == {}


@pytest.mark.parametrize("given", [None, "git commit", [], {"command": 3}, {"command": "git \ud800"}])
def test_an_odd_call_runs(live, given):
    assert not decision(live.event("PreToolUse", tool_name="Edit", tool_input=given))


def test_notes_are_cleared_after_a_week_and_with_the_last_guard(cli, live, state):
    old = state / f"monitors/live/{live.log.name}.json"
    Live()
    assert old.exists()
    os.utime(old, (0, old.stat().st_mtime - 8 * 86_400))
    Live()
    assert not old.exists()
    cli("guard", "off", "--all")
    assert not old.parent.exists()
