"""A session counts for a rule only if the rule was there."""

import os
import zlib

import pytest

from tests.support import bullets, write
from tests.support.sessions import LINKED, RULE, Log, commit, git, watch

COMMIT = "git commit -m a"
OTHER = "Never force a push."


def sorting(cli):
    """How many opportunities were counted, before the rule, and unknown."""
    (monitor,) = cli.json("audit")["monitors"]
    assert not monitor["other_words"]["opportunities"]
    return tuple(each["opportunities"] for each in (monitor, monitor["before"], monitor["unknown"]))


def sessions_on(*days):
    for day in days:
        Log(day, day=day).bash(COMMIT).save()


@pytest.fixture
def watched(cli, project):
    write(project / "CLAUDE.md", bullets(RULE, OTHER))
    watch(cli, LINKED)


@pytest.mark.parametrize(
    ("given", "is_there"),
    [
        (f"# Git\n\n1. **{RULE}** It saves time.", True),
        ("* Run the tests\n  before committing", True),
        (f"- Be brief. {RULE}", True),
        (f"<!--\n- {RULE}\n-->", False),
        (bullets(OTHER), False),
    ],
)
@pytest.mark.usefixtures("watched")
def test_the_transcripts_record_decides_before_git_does(cli, project, given, is_there):
    commit(project, "2026-04-01" if is_there else "2026-01-01", {})
    Log("a").prompt().given(given).bash(COMMIT).save()

    assert sorting(cli) == (is_there, not is_there, 0)


@pytest.mark.parametrize(
    "wording", [f"Do not {RULE.lower()}", f"{RULE[:-1]} to main.", "Test before you commit."]
)
@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_older_wording_is_neither_the_rule_nor_before_it(cli, project, wording, is_recorded):
    commit(project, "2026-01-01", {"CLAUDE.md": bullets(OTHER, wording)})
    commit(project, "2026-04-01", {"CLAUDE.md": bullets(OTHER, RULE)})
    watch(cli, LINKED)
    (Log("a").given(bullets(OTHER, wording)) if is_recorded else Log("a")).bash(COMMIT).save()

    (monitor,) = cli.json("audit")["monitors"]
    assert [each["violations"] for each in (monitor, monitor["other_words"], monitor["before"])] == [0, 1, 0]
    assert "rule in other words" in cli("audit").out


@pytest.mark.parametrize("mishap", ["an older branch", "no git"])
def test_one_audit_that_cannot_see_the_rules_history_files_nothing_for_good(
    cli, project, monkeypatch, mishap
):
    commit(project, "2026-01-01", {"CLAUDE.md": bullets(OTHER)})
    commit(project, "2026-02-01", {"CLAUDE.md": bullets(OTHER, RULE)})
    watch(cli, LINKED)
    log = Log("a").bash(COMMIT).save()

    def in_the_mishap():
        if mishap == "an older branch":
            git(project, "checkout", "--detach", "HEAD~")
            commit(project, "2026-05-01", {"CLAUDE.md": bullets(OTHER, "Be brief.")})
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "" if mishap == "no git" else os.environ["PATH"])
            counts = sorting(cli)
        git(project, "checkout", "-" if mishap == "an older branch" else "HEAD")
        return counts

    assert in_the_mishap() == (0, 0, 1)
    log.path.unlink()
    assert sorting(cli) == (1, 0, 0)
    assert in_the_mishap() == (1, 0, 0)


@pytest.mark.usefixtures("watched")
def test_a_wording_that_comes_to_light_later_is_looked_for_again(cli, project):
    reworded = bullets("Always run the tests before you commit.", OTHER)
    Log("a").given(reworded).bash(COMMIT).save()
    assert cli.json("audit")["monitors"][0]["opportunities"] == 0

    write(project / "CLAUDE.md", reworded)
    assert sorting(cli) == (1, 0, 0)


@pytest.mark.usefixtures("watched")
def test_a_rule_can_come_and_go_within_a_session(cli):
    nested = {"type": "nested_memory", "path": "/n", "content": {"path": "/n", "content": bullets(RULE)}}
    log = Log("a").bash(COMMIT).given(bullets(RULE)).bash(COMMIT).given("Else.", "OTHER.md").bash(COMMIT)
    log.given(bullets(OTHER)).bash(COMMIT).row("attachment", attachment=nested).bash(COMMIT)
    log.row("attachment", attachment={"type": "instructions", "files": [], "removed": ["/n"]}).bash(
        COMMIT
    ).save()

    assert sorting(cli) == (3, 2, 1)


def test_git_tells_the_sessions_before_a_rule_from_those_after(cli, project):
    commit(project, "2026-02-01", {"CLAUDE.md": bullets(OTHER)})
    commit(project, "2026-03-01", {"CLAUDE.md": bullets(OTHER, RULE)})
    watch(cli, LINKED)
    sessions_on("2026-01-15", "2026-02-15", "2026-03-15")

    assert sorting(cli) == (1, 2, 0)
    out = cli("audit").out
    assert "before the rule" in out
    assert "an observation, not its effect" in out


def test_nothing_says_when_an_uncommitted_rule_came(cli, project):
    commit(project, "2026-02-01", {"CLAUDE.md": bullets(OTHER)})
    write(project / "CLAUDE.md", bullets(OTHER, RULE))
    watch(cli, LINKED)
    sessions_on("2026-01-15", "2026-02-15")

    assert sorting(cli) == (0, 1, 1)


def test_a_shallow_clone_knows_nothing_before_its_first_commit(cli, project, tmp_path):
    for day in ("2026-01-01", "2026-03-01"):
        commit(tmp_path / "origin", day, {"CLAUDE.md": bullets(RULE)})
    git(project, "clone", "--depth=1", f"file://{tmp_path}/origin", ".")
    watch(cli, LINKED)
    sessions_on("2026-02-15", "2026-03-15")

    assert sorting(cli) == (1, 0, 1)


@pytest.mark.usefixtures("watched")
def test_without_a_record_or_git_there_is_no_verdict(cli):
    sessions_on("2026-03-15")

    assert sorting(cli) == (0, 0, 1)
    out = cli("audit").out
    assert "no verdict" in out
    assert "rule unknown" in out
    assert "violated" not in out


@pytest.mark.usefixtures("watched")
def test_both_wordings_of_a_reworded_rule_count_and_accepting_the_new_one_keeps_the_tallies(cli, project):
    old = Log("old").given(bullets(RULE)).bash(COMMIT).save()
    reworded = bullets("Always run the tests before you commit.", OTHER)
    write(project / "CLAUDE.md", reworded)
    Log("new").given(reworded).bash(COMMIT).save()

    assert sorting(cli) == (2, 0, 0)
    assert [rule["text"] for rule in cli.json("audit")["unmonitored"]] == [OTHER]
    assert "memory-loop monitor accept tested" in cli("audit").out
    old.path.unlink()
    cli("monitor", "accept", "tested")
    Log("late").given(bullets(RULE)).bash(COMMIT).save()
    assert sorting(cli) == (3, 0, 0)
    assert "monitor accept" not in cli("audit").out


@pytest.mark.usefixtures("watched")
def test_asking_git_runs_nothing_that_the_repository_names(cli, project, tmp_path):
    commit(project, "2026-01-01", {".gitattributes": "*.md diff=x filter=x\n"})
    blob = next(path for path in project.glob(".git/objects/??/*") if b"Run" in _inflated(path))
    program = write(tmp_path / "program", f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    keys = ("core.fsmonitor", "core.pager", "diff.x.textconv", "filter.x.smudge", "remote.o.uploadpack")
    partial = {"remote.o.url": tmp_path, "remote.o.promisor": "true"}
    for key, value in {**dict.fromkeys(keys, program), **partial}.items():
        git(project, "config", key, value)
    sessions_on("2026-03-15")
    assert sorting(cli) == (1, 0, 0)
    blob.unlink()  # so that git would fetch it
    sessions_on("2026-03-16")

    assert sorting(cli) == (1, 0, 1)
    assert not (tmp_path / "ran").exists()


def _inflated(path):
    return zlib.decompress(path.read_bytes())
