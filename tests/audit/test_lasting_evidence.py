"""The counts stay true, or say that they are lost, whatever befalls the files."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from memory_loop.audit import scan
from tests.support import bullets, needs_posix, write
from tests.support.ledger import correct, rows
from tests.support.sessions import LINKED, RULE, TESTED, Log, commit, watch

COMMIT = "git commit -m a"


def counts(cli):
    report = cli.json("audit")
    (monitor,) = report["monitors"]
    return report["sessions"], monitor["opportunities"], monitor["violations"]


def rename(monkeypatch, folder, name):
    monkeypatch.chdir(folder.parent)
    monkeypatch.chdir(folder.rename(folder.with_name(name)))
    return Path.cwd()


def test_monitors_and_their_history_follow_a_renamed_repository(cli, project, monkeypatch):
    commit(project, "2026-01-01", {"CLAUDE.md": bullets(RULE)})
    watch(cli, LINKED)
    expiring = Log("a").bash(COMMIT).save()
    cli("audit")
    cli("audit", "mark", "tested", expiring.calls[0], "confirmed")
    expiring.path.unlink()
    for number, name in enumerate(("second", "third"), 2):
        Log(name).bash(COMMIT).save()
        project = rename(monkeypatch, project, name)
        assert counts(cli) == (number, number, number)

    assert (rows(cli)[0]["standing"], rows(cli)[0]["reason"]) == ("broken", "preventable")
    write("CLAUDE.md", bullets("Always run the tests before committing."))
    cli("monitor", "accept", "tested")
    assert counts(cli) == (3, 3, 3)


def test_another_repository_takes_over_nothing(cli, project, monkeypatch):
    commit(project, "2026-01-01", {})
    watch(cli, TESTED)
    shutil.rmtree(rename(monkeypatch, project, "other") / ".git", onerror=lambda *_: needs_posix())
    commit(Path.cwd(), "2026-01-02", {})

    assert (cli.json("audit")["monitors"], cli("audit").err) == ([], "")


def test_without_git_the_person_is_told_how_to_take_them_over(cli, project, monkeypatch):
    watch(cli, TESTED)
    Log("a").bash(COMMIT).save()
    cli("monitor", "move", project, code=2)
    rename(monkeypatch, project, "renamed")

    assert "memory-loop monitor move " in cli("audit").err
    assert cli("monitor", "move", project).out == "tested\n"
    assert (counts(cli), cli("audit").err) == ((1, 1, 1), "")


def test_a_session_that_is_reached_by_two_names_or_copied_is_one(cli, home, monkeypatch):
    needs_posix()
    watch(cli, TESTED)
    log = Log("a").bash(COMMIT).save()
    old_copy = shutil.copytree(log.path.parent, f"{log.path.parent}-copy")
    log.bash(COMMIT).save()
    assert counts(cli) == (1, 2, 2)
    (home / "link").symlink_to(home / ".claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "link"))
    os.utime(Path(old_copy, "a.jsonl"))

    assert counts(cli) == (1, 2, 2)


@pytest.mark.parametrize("was_audited", [True, False])
def test_an_expired_subagent_turns_no_commit_into_a_violation(cli, was_audited):
    watch(cli, TESTED)
    main = Log("a").writes("a.py").call("Agent")
    inner = main.path.with_suffix("") / "subagents/agent-a.jsonl"
    Log("a").bash("ls", "pytest").save(inner)
    write(inner.with_suffix(".meta.json"), {"toolUseId": main.calls[1]})
    main.bash("ls", COMMIT).save()
    assert not was_audited or counts(cli) == (1, 1, 0)
    inner.unlink()

    assert counts(cli) == (1, was_audited, 0)
    assert cli.json("audit")["monitors"][0]["undecided"] == (not was_audited)


def test_a_monitor_that_timed_out_is_not_obeyed_in_the_ledger(cli, monkeypatch):
    monkeypatch.setattr("memory_loop.monitors.observing._REGEX_SECONDS", 0.1)
    write("CLAUDE.md", bullets(RULE))
    watch(cli, {"id": "slow", "lesson": "committing", "when": {"says": "."}, "never": {"says": "(a|aa)+$"}})
    Log("a").given(bullets(RULE)).says("Fine.").save()
    cli("audit")
    Log("b").given(bullets(RULE)).says("a" * 80 + "!").save()
    cli("audit")

    assert rows(cli)[0]["standing"] == "untested"
    assert "too long" in " ".join(cli("status").out.split())


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-4096] + bytes(4096)], ids=["empty", "page"]
)
def test_lost_tallies_never_read_as_obeyed(cli, state, damage):
    write("CLAUDE.md", bullets(RULE))
    watch(cli, LINKED)
    correct(cli, "a", RULE)
    cli("replay", "run", "--all")
    Log("a").given(bullets(RULE)).bash(COMMIT).save()
    cli("audit")
    path = state / "audit/tallies.sqlite"
    write(path, damage(path.read_bytes()))

    assert (rows(cli)[0]["standing"], rows(cli)[0]["reason"]) == ("untested", "unknown")
    assert str(path) in cli("status").err
    assert str(path) in cli("audit", code=None).err


def test_changing_a_monitor_warns_and_changing_it_back_brings_its_counts_back(cli):
    watch(cli, TESTED)
    log = Log("a").bash(COMMIT).save()
    cli("audit")
    log.path.unlink()

    changed = write("m.json", {**TESTED, "after": {"invokes": "tox"}})
    assert "counts start afresh" in cli("monitor", "add", changed).err
    watch(cli, TESTED)
    assert counts(cli) == (1, 1, 1)


@pytest.mark.parametrize(("name", "opener"), [("CLAUDE.md", "io.open"), ("projects", "os.scandir")])
def test_what_cannot_be_opened_is_named(cli, monkeypatch, name, opener):
    def forbidding(real):
        def opened(path, *arguments, **options):
            if str(path).endswith(name):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return real(path, *arguments, **options)

        return opened

    write("CLAUDE.md", bullets(RULE))
    Log("a").bash(COMMIT).save()
    owner, attribute = (Path, "open") if opener == "io.open" else (os, "scandir")
    monkeypatch.setattr(owner, attribute, forbidding(getattr(owner, attribute)))

    assert f"{name}: Permission denied" in cli("audit").err


@pytest.mark.parametrize(("mishap", "code"), [(KeyboardInterrupt, 130), (MemoryError, 0)])
def test_an_audit_that_meets_trouble_keeps_the_sessions_that_it_read(cli, monkeypatch, mishap, code):
    watch(cli, TESTED)
    for number in range(3):
        os.utime(Log(f"s{number}").bash(COMMIT).save().path, (number, number))

    def read_session(files, *arguments, real=scan.read_session):
        if files.main.stem == "s2":
            raise mishap
        return real(files, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(scan, "read_session", read_session)
        assert bool(cli("audit", code=None).code) == bool(code)
    assert cli.json("audit")["read"]["sessions"] == 1


def test_a_line_too_long_to_hold_leaves_no_verdict_on_what_it_may_have_done(cli, monkeypatch):
    monkeypatch.setattr("memory_loop.claude_code.sessions.rows._LONGEST_LINE_BYTES", 2000)
    watch(cli, TESTED)
    Log("a").bash(f"pytest {'x' * 5000}", COMMIT).writes("a.py").bash(COMMIT).save()

    assert "1 damaged line" in cli("audit").err
    assert counts(cli) == (1, 1, 1)


def test_folders_may_be_nested_deeper_than_python_recurses(cli, project):
    needs_posix()
    folders = [project.joinpath(*"a" * depth) for depth in range(1, 1200)]
    try:
        for folder in folders:
            folder.mkdir()
        Log("a").bash(COMMIT).save(folders[0] / "a.jsonl")
        assert cli.json("audit", "--sessions", project)["sessions"] == 1
    except OSError:
        pytest.skip("this system's paths are too short")
    finally:
        for folder in filter(os.path.isdir, folders[:0:-1]):
            folder.rmdir()


@pytest.mark.parametrize(
    ("monitor", "step"),
    [
        ({"invokes": "echo"}, {"tool": "Bash", "command": "echo hunter2hunter2 | sudo -S ls"}),
        (
            {"writes": "hunter"},
            {"tool": "Write", "file_path": "a", "content": "-----BEGIN PRIVATE KEY-----\nhunter2"},
        ),
        ({"runs": "DB"}, {"tool": "Bash", "command": "DB_PASSWORD=ab,hunter2 run"}),
        ({"runs": "curl"}, {"tool": "Bash", "command": "curl -u bob:123-hunter2 localhost"}),
    ],
)
def test_a_secret_is_masked_before_the_excerpt_is_cut(cli, state, monitor, step):
    watch(cli, {"id": "a", "when": monitor, "never": monitor})
    Log("a").call(**step).save()

    assert "[masked]" in cli("audit").out
    assert "hunter2" not in cli("audit", "show").out
    assert b"hunter2" not in (state / "audit/tallies.sqlite").read_bytes()
