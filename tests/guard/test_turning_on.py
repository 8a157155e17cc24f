"""Turning a guard on, and what the audit and the ledger then say."""

import json
import shutil
from pathlib import Path

import pytest

from memory_loop.improve import declined
from tests.support import FIXTURES, needs_posix
from tests.support.guard import Live, guard
from tests.support.ledger import follow
from tests.support.sessions import LINKED, RULE, Log, commit, watch


@pytest.fixture
def past(cli, project):
    commit(project, "2026-01-01", {"CLAUDE.md": f"- {RULE}\n"})
    watch(cli, LINKED)
    return Log("past").prompt().bash("git commit -m one", "git commit -m two", "pytest", "git commit").save()


def test_it_first_shows_what_it_would_have_done(cli, past):
    shown = cli("guard", "on", "tested", "--dry-run")
    assert "would have blocked 2 of 3" in shown.out
    assert "git commit -m two" in shown.out
    assert "2 violations unread" in shown.err
    assert not Live().blocks()
    cli("audit", "mark", "tested", past.calls[0], "wrong")
    cli("audit", "mark", "tested", past.calls[1], "confirmed")
    shown = cli("guard", "on", "tested")
    assert ("1 violation marked wrong" in shown.err, "unread" in shown.err) == (True, False)
    assert Live().blocks()


def test_it_warns_of_a_rule_that_was_never_broken(cli):
    watch(cli, {"id": "a", "when": {"edits": "*"}, "never": {"edits": ".env"}})
    assert "never broken" in cli("guard", "on", "a").err


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ({"when": {"says": "done"}, "after": {"invokes": "pytest"}}, "`says`"),
        ({"when": {"invokes": "ls"}, "never": {"prints": "secret"}}, "`prints`"),
        ({"when": {"invokes": "ls"}}, "nothing can violate it"),
    ],
)
def test_it_refuses_by_name_what_cannot_be_applied_live(cli, past, spec, why):
    watch(cli, {"id": "odd", **spec})
    said = cli("guard", "on", "tested", "odd", code=2).err
    assert ("odd: " in said, why in said, cli.json("guard", "list")["guards"]) == (True, True, [])


def test_it_refuses_a_monitor_that_nobody_has_accepted(cli, project):
    commit(project, "2026-01-01", {"CLAUDE.md": f"- {RULE}\n"})
    cli("monitor", "add", "-", stdin=json.dumps(LINKED))
    assert "monitor accept tested" in cli("guard", "on", "tested", code=2).err


def test_a_guard_ends_with_its_monitor(cli, past):
    cli("guard", "on", "tested")
    cli("monitor", "retire", "tested")
    cli("monitor", "accept", "tested")
    assert cli.json("guard", "list")["guards"] == []


def test_the_ledger_leads_to_a_guard_and_then_shows_its_work(cli, past):
    cli("audit", "mark", "tested", past.calls[0], "confirmed")
    (row,) = cli.json("status", code=None)["lessons"]
    assert row["next_step"] == "guard it"
    follow(cli, row["commands"][0], code=0)
    live = Live().prompt()
    live.bash("git commit")
    cli("guard", "on", "tested", "--mode", "ask")
    live.bash("git commit", "refused")
    live.bash("git commit")
    live.log.refused("git commit").save()
    (audited,) = cli.json("audit")["monitors"]
    assert (audited["violations"], audited["prevented"]) == (6, 2)
    assert cli.json("status", code=None)["lessons"][0]["reason"] == "guarded"
    assert "2 prevented, guard (ask) acted 3 times" in " ".join(cli("status", code=None).out.split())


def test_a_denial_is_known_for_a_guards_by_the_transcript_alone(cli, past, state):
    guard(cli, LINKED)
    live = Live().prompt()
    live.bash("git commit")
    live.log.call("Bash", "PreToolUse:Bash hook error: no", command="git commit").save()
    (state / "monitors/acts.jsonl").unlink()
    assert cli.json("audit")["monitors"][0]["prevented"] == 1


def test_what_is_owed_at_a_turns_end_is_shown_in_turns(cli):
    watch(cli, {"id": "a", "when": {"edits": "*"}, "then": {"invokes": "lint"}})
    Log("a").prompt().writes("a").writes("b").says().prompt().writes("c").bash("lint").says().save()
    assert "sent the agent back in 1 of 2 turns" in cli("guard", "on", "a").out


def test_state_as_release_1_3_stored_it_still_opens(cli, state):
    """The fixture is never regenerated."""
    needs_posix()
    shutil.copytree(FIXTURES / "audit-format-2", state)
    (monitor,) = cli.json("audit", "--all-projects")["monitors"]
    counts = [monitor[key] for key in ("opportunities", "violations", "undecided", "confirmed", "prevented")]
    assert (counts, monitor["instead"]) == ([2, 1, 1, 1, 1], [{"command": "tox", "count": 1}])
    assert [(each["mode"], each["acted"]) for each in cli.json("guard", "list")["guards"]] == [("block", 1)]
    assert Live().blocks()
    assert declined.read(str(state), [Path("/home/me/shop")], pytest.fail) == ["Move the parser's notes"]
