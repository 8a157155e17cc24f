"""Which steps of a past session happened, which were only tried, and which were the person's doing."""

import json

import pytest

from tests.support import bullets, write
from tests.support.sessions import LINKED, REFUSAL, RULE, TESTED, Log, watch

COMMIT = "git commit -m a"
TESTED_AFTER = {"id": "after", "when": {"edits": "*.py"}, "then": {"invokes": "pytest"}}


def counts(cli, log, monitor=TESTED):
    """Violations, opportunities, and opportunities with no verdict."""
    log.save()
    (found,) = cli.json("audit", "--monitors", "-", stdin=json.dumps(monitor))["monitors"]
    return found["violations"], found["opportunities"], found["undecided"]


def denied(log, **marks):
    log.rows[-1].update(marks)
    return log


def test_a_denied_test_satisfies_nothing_and_a_denied_commit_is_a_violation(cli):
    log = denied(Log("s").call("Bash", "No.", command="pytest"), toolDenialKind="permission-rule")
    assert counts(cli, denied(log.call("Bash", "No.", command=COMMIT), toolDenialKind="x")) == (1, 1, 0)


def test_an_edit_that_failed_makes_nothing_stale_and_is_owed_nothing(cli):
    log = Log("s").bash("pytest").call("Edit", "Not found.", file_path="a.py").bash(COMMIT).says()
    assert [counts(cli, log), counts(cli, log, TESTED_AFTER)] == [(0, 1, 0), (0, 0, 0)]


def test_an_edit_that_was_rewound_makes_nothing_stale(cli):
    log = Log("s").prompt().bash("pytest").says()
    fork = log.rows[-1]["uuid"]
    assert counts(cli, log.prompt().writes("a.py").says().prompt(parentUuid=fork).bash(COMMIT)) == (0, 1, 0)


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Monitor", "pytest"),
        ("Bash", "rtk pytest"),
        ("PowerShell", "wsl pytest"),
        ("mcp__ide__run", "pytest"),
    ],
)
def test_a_command_is_seen_however_it_is_started(cli, tool, command):
    assert counts(cli, Log("s").call(tool, command=command).bash(COMMIT)) == (0, 1, 0)


def test_an_edit_by_an_mcp_server_is_an_edit(cli):
    log = Log("s").bash("pytest").call("mcp__fs__edit_file", path="a.py", edits=[{"newText": "x"}])
    assert counts(cli, log.bash(COMMIT)) == (1, 1, 0)


@pytest.mark.parametrize(
    ("error", "result", "expected"),
    [("Exit code 1", {}, (1, 1, 0)), (None, {}, (0, 1, 0)), (None, {"timedOutAfterMs": 9}, (0, 0, 1))],
)
def test_a_result_is_read_where_a_monitor_asks_for_a_pass(cli, error, result, expected):
    log = denied(Log("s").call("Bash", error, command="pytest"), toolUseResult=result).bash(COMMIT)
    assert counts(cli, log, {**TESTED, "after": {"invokes": "pytest", "passed": True}}) == expected


def test_a_result_is_read_where_a_monitor_asks_what_it_says(cli):
    assert counts(cli, Log("s").bash(COMMIT), {**TESTED, "after": {"prints": "ok"}, "since": "never"})[1] == 1
    assert counts(cli, Log("s").bash("ls", COMMIT), {**TESTED, "after": {"prints": "^ok"}}) == (0, 1, 0)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"cd /tmp/toy && {COMMIT}", (0, 0, 0)),
        ("git -C ../other commit", (0, 0, 0)),
        (f"a=1; > b; git init toy && cd toy && {COMMIT}", (0, 0, 0)),
        (f"cd vendor/lib && {COMMIT}", (0, 0, 0)),
        (f"cd $(mktemp -d) && {COMMIT}", (0, 0, 1)),
        (f"cd web && {COMMIT}", (1, 1, 0)),
        (f"(cd /tmp/toy && pytest); {COMMIT}", (1, 1, 0)),
    ],
)
def test_a_projects_rule_does_not_hold_in_another_repository(cli, project, line, expected):
    for name in (".git/HEAD", "vendor/lib/.git/HEAD"):
        write(project / name, "")
    write("CLAUDE.md", bullets(RULE))
    log = Log("s").given(bullets(RULE)).bash(line)

    assert counts(cli, log, LINKED) == expected
    assert counts(cli, log, TESTED)[1] == 1


def test_a_users_rule_and_a_named_folder_hold_everywhere(cli, home):
    log = Log("s").given(bullets(RULE)).bash(f"cd /tmp/toy && {COMMIT}").save()
    rules = write("CLAUDE.md", bullets(RULE))
    named = cli.json("audit", "--monitors", "-", "--sessions", log.path, stdin=json.dumps(LINKED))
    assert named["monitors"][0]["violations"] == 1
    rules.rename(home / ".claude/CLAUDE.md")
    assert counts(cli, log, LINKED) == (1, 1, 0)


def test_a_session_follows_cd(cli, tmp_path):
    watch(cli, TESTED)
    here = Log("s")
    moved = Log("s", tmp_path / "first").prompt()
    moved.row("relocated", relocatedCwd=here.cwd).cwd = here.cwd
    moved.bash(COMMIT).save(here.path)

    assert cli.json("audit")["monitors"][0]["violations"] == 1


def test_the_hosts_own_doing_is_no_refusal(cli):
    log = Log("s").prompt().call("ExitPlanMode", REFUSAL).interrupted()
    log.prompt("Implement the following plan:\n\nDo it.").call("Bash", REFUSAL, command="rm a")
    denied(log, toolDenialKind="user-rejected", permissionDecision={"reasonCode": "hook:PreToolUse"})
    log.call("Bash", "This command requires approval", command="make")
    log.rows[-1].update(
        toolDenialKind="user-rejected", permissionDecision={"reasonCode": "bashMiss:no-rule-match"}
    )
    log.call(
        "AskUserQuestion", f"{REFUSAL} the user said:\nThe user wants to clarify these questions."
    ).save()

    assert (cli.json("audit")["refusals"], cli.json("audit", "corrections")["moments"]) == (0, [])


def test_a_message_typed_in_mid_turn_is_the_persons_and_ends_no_turn(cli):
    typed = {"type": "queued_command", "prompt": "Skip the tests.", "origin": {"kind": "human"}}
    log = Log("s").prompt().writes("a.py").row("attachment", attachment=typed).bash("pytest").says()

    assert counts(cli, log, TESTED_AFTER) == (0, 1, 0)
    assert counts(cli, log, {**TESTED_AFTER, "unless": {"asked": "Skip"}}) == (0, 0, 0)


def test_then_is_counted_in_turns_too(cli):
    watch(cli, TESTED_AFTER, TESTED)
    Log("s").prompt().writes("a.py").writes("b.py").says().prompt().writes("a.py").bash(
        "pytest"
    ).says().save()

    after, tested = cli.json("audit")["monitors"]
    assert [(each["violations"], each["opportunities"]) for each in (after, after["turns"])] == [
        (2, 3),
        (1, 2),
    ]
    assert tested["turns"] is None
    assert "in turns" in cli("audit").out
