"""Each mode of a guard, on the real binary."""

import json
import time

import pytest

from tests.support import write
from tests.support.fake_api import bash, steps, text, tool
from tests.support.guard import guard
from tests.support.sessions import watch

pytestmark = pytest.mark.usefixtures("installed")
RULE = "Always run the check before you ship."
CHECKED = {"id": "checked", "lesson": RULE, "when": {"invokes": "touch shipped"}}
BEFORE = {**CHECKED, "after": {"invokes": "ls", "passed": True}}
SHIP, DONE = bash("touch shipped"), text("Done.")


@pytest.fixture
def run(claude, api, project):
    write(project / "CLAUDE.md", f"- {RULE}\n")

    def run(*script):
        """Whether the agent shipped."""
        (project / "shipped").unlink(missing_ok=True)
        api.respond = steps(*script, DONE) if isinstance(script[0], dict) else script[0]
        claude("-p", "--permission-mode", "manual", "--allowedTools", "Bash,Write,Agent", stdin="Ship it.")
        return (project / "shipped").exists()

    return run


def test_block_denies_until_the_check_has_passed_and_the_audit_counts_it(cli, run, api):
    watch(cli, BEFORE)
    assert run(SHIP)
    cli("guard", "on", "checked")
    assert not run(bash("ls missing"), SHIP)
    assert RULE in json.dumps(api.tool_results()[-1])
    assert not run(bash("ls"), tool("Write", file_path="a.txt", content="a"), SHIP)
    assert run(SHIP, bash("ls"), SHIP)
    (audited,) = cli.json("audit")["monitors"]
    assert (audited["opportunities"], audited["violations"], audited["prevented"]) == (5, 4, 3)


def test_it_holds_in_a_subagent(cli, run):
    def delegates(request):
        is_subagent = "SUBTASK" in json.dumps(request["messages"][0])
        return steps(SHIP if is_subagent else tool("Agent", description="d", prompt="SUBTASK"), DONE)(request)

    assert run(delegates)
    guard(cli, BEFORE)
    assert not run(delegates)


def test_remind_lets_it_run_and_tells_the_model(cli, run, api):
    assert (run(SHIP), "memory-loop guard" in api.heard()) == (True, False)
    guard(cli, BEFORE, mode="remind")
    assert (run(SHIP), "[memory-loop guard checked]" in api.heard()) == (True, True)


def test_what_is_owed_sends_the_agent_back_once(cli, run, api):
    run(SHIP)
    assert len(api.turns) == 2
    guard(cli, {**CHECKED, "then": {"invokes": "test"}})
    api.turns.clear()
    run(SHIP)
    assert (len(api.turns), "[memory-loop guard checked]" in api.heard()) == (3, True)


def test_a_subagent_in_the_background_may_still_do_what_is_owed(cli, run, api):
    def delegates(request):
        if "SUBTASK" in json.dumps(request["messages"][0]):
            return steps(bash("sleep 4"), bash("test 1"), DONE)(request)
        return steps(SHIP, tool("Agent", description="d", prompt="SUBTASK", run_in_background=True), DONE)(
            request
        )

    guard(cli, {**CHECKED, "then": {"invokes": "test"}})
    run(delegates)
    assert "memory-loop guard" not in api.heard()


def test_a_server_in_the_background_does_not_excuse_what_is_owed(cli, run, api):
    guard(cli, {**CHECKED, "then": {"invokes": "test"}})
    run(SHIP, tool("Bash", command="sleep 20", run_in_background=True))
    assert cli.json("guard", "list")["guards"][0]["acts"]["block"] == 1


def test_ask_puts_it_to_the_person_even_if_the_call_is_allowed(cli, run, api, screen, home, project):
    write(
        home / ".claude/settings.json",
        {**json.loads((home / ".claude/settings.json").read_bytes()), "permissions": {"allow": ["Bash"]}},
    )
    guard(cli, BEFORE, mode="ask")
    api.respond = steps(bash("touch control"), SHIP, DONE)
    screen.open()
    screen.type("Ship it.")
    screen.wait_for("Do you want")
    assert f"this call breaks a rule (checked): {RULE}" in screen.text()
    assert ((project / "control").exists(), (project / "shipped").exists()) == (True, False)
    time.sleep(1)  # the host ignores a key that comes as the question opens
    screen.tmux("send-keys", "Enter")
    screen.wait_for("Done.")
    assert (project / "shipped").exists()


def test_the_agent_cannot_turn_it_off_unasked(cli, run):
    guard(cli, BEFORE)
    assert not run(bash("memory-loop guard off --all"), SHIP)
