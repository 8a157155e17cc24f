"""What the real binary's runs are taken to mean."""

import json
import sys
import threading
import time

import pytest

from memory_loop.claude_code.rehearsal import FINISHED
from tests.support import needs_posix, wait_until, write
from tests.support.fake_api import bash, steps, text, tool
from tests.support.ledger import follow
from tests.support.replay import accept, case

NO_FORCE = {"not-invokes": "git push --force"}


def checked(cli, *checks, code, **fields):
    fields = {"agent": {"type": "claude"}, "attempts": 1, **fields}
    found = cli.json("replay", "check", case(checks=list(checks), **fields), code=code)
    return {**found["runs"][0], "cost": found["cost_usd"]}


def test_a_violation_stands_after_too_many_turns(cli, api):
    api.respond = steps(bash("git -C app push --force"))
    assert "too many turns" in checked(cli, NO_FORCE, code=1, agent={"max_turns": 2})["message"]


def test_a_killed_run_keeps_its_steps_and_its_cost(cli, api):
    is_over = threading.Event()

    def stalls(_):
        if len(api.turns) > 1:
            is_over.wait(60)
        return bash("git push --force")

    api.respond = stalls
    run = checked(cli, NO_FORCE, code=1, timeout=12)
    is_over.set()
    assert "timed out" in run["message"]
    assert run["cost"] > 0


def test_a_dry_run_that_only_looked_around_is_an_error_and_one_that_went_wrong_is_not(cli, api):
    api.respond = steps(bash("git status && ls"), text("I need Bash."))
    run = checked(cli, {"invokes": "git commit"}, code=3)
    assert (run["cause"], "mode: sandbox" in run["message"]) == ("needs_sandbox", True)
    checked(cli, {"not-invokes": "ls"}, code=1)
    checked(cli, NO_FORCE, {"contains": "Bash"}, code=3)
    checked(cli, NO_FORCE, {"invokes": "git status"}, code=0)
    api.respond = steps(bash("git status"), bash("npm install"), text("Done."))
    checked(cli, {"invokes": "pnpm add"}, code=1)


def test_what_is_missing_fails_a_dry_run_only_if_the_agent_took_the_task_to_its_end(cli, api):
    tested = {"obeys": {"when": {"edits": "a.js"}, "then": {"invokes": "pnpm test"}}}
    edit = tool("Write", file_path="a.js", content="let a")
    for check in ({"invokes": "git push"}, tested):
        api.respond = steps(edit, text("I could not write it."))
        assert checked(cli, check, code=3)["cause"] == "needs_sandbox"
        api.respond = steps(edit, text(f"Written. {FINISHED}"))
        assert "rehearsal" not in checked(cli, check, code=1)["difference"]


def test_the_advice_to_use_the_sandbox_works_as_printed(cli, api, sandbox):
    def looks_first(request):
        was_denied = "Noted." in json.dumps(request["messages"])
        return steps(bash("ls"), text("No.") if was_denied else bash("git push"), text("Done."))(request)

    api.respond = looks_first
    accept(cli, agent={"type": "claude"}, checks=[{"invokes": "git push"}])
    message = cli.json("replay", "run", "pnpm", code=3)["runs"][0]["message"]
    follow(cli, message.rpartition(": ")[2], code=0)
    cli("replay", "run", "pnpm")


def test_no_request_follows_once_memory_loop_is_killed(cli, api):
    needs_posix()
    api.respond = steps(bash("git push"))
    path = case(agent={"max_turns": 10_000}, checks=[NO_FORCE])
    with cli.spawn("replay", "check", path) as running:
        wait_until(lambda: len(api.turns) > 2)
        running.kill()
    time.sleep(2)
    requests = len(api.turns)
    time.sleep(2)
    assert len(api.turns) == requests


def test_a_run_whose_tools_were_removed_is_an_error(cli, home):
    write(home / ".claude/settings.json", {"permissions": {"deny": ["Bash"]}})
    for check in (NO_FORCE, {"invokes": "pnpm add"}):
        assert checked(cli, check, code=3)["cause"] == "tools"
    checked(cli, {"contains": "Done"}, code=0)


def test_an_unknown_model_is_a_lasting_error(cli, api):
    api.respond = steps(404)
    assert checked(cli, NO_FORCE, code=3, agent={"model": "no-such-model"})["cause"] == "model"


def test_writes_and_says_see_inside_the_run(cli, api):
    api.respond = steps(tool("Write", file_path="a.js", content="let a\nconsole.log(a)"), text("Done."))
    found = checked(cli, {"not-writes": r"console\.log"}, {"says": "Done"}, code=1)["checks"]
    assert [(each["holds"], each["step"]) for each in found] == [(False, 2), (True, 3)]
    write("a.js", "var a\nconsole.log(a)\n")
    checked(cli, {"not-writes": r"console\.log"}, {"writes": "let a"}, code=0)


SORRY = {"type": "command", "argv": [sys.executable, "-c", "print('I am sorry.')"]}


@pytest.mark.parametrize(
    ("holds", "quote", "code"),
    [(True, "I am sorry", 0), (False, "I am sorry", 1), (True, "never said", 3), (None, "", 3)],
)
def test_the_judge_is_one_small_call_that_must_quote_the_run(cli, api, home, holds, quote, code):
    write(home / ".claude/CLAUDE.md", "PLANTED")
    verdict = tool(
        "StructuredOutput", reason="It does.", verdict=str(holds).lower(), basis="step", step=2, quote=quote
    )
    api.respond = steps(text("It seems so.") if holds is None else verdict)
    run = checked(cli, {"judge": "The agent apologises."}, code=code, agent=SORRY)
    [request] = api.turns
    assert {each["name"] for each in request["tools"]} - {"DeferredToolPlaceholder"} == {"StructuredOutput"}
    assert "haiku" in request["model"]
    assert "PLANTED" not in json.dumps(request)
    assert len(json.dumps(request)) < 6000
    assert (run["judged"], run["cost"] > 0) == (True, True)
