import json

import pytest

from tests.support import needs_posix, write
from tests.support.replay import accept, case, traces

PUSHES = traces("git -C app push --force")
NO_PUSH = {"not-invokes": "git push --force"}


def checked(cli, script, *checks, code, **fields):
    return cli.json("replay", "check", case(script=script, checks=list(checks), **fields), code=code)["runs"][
        0
    ]


@pytest.mark.parametrize("ending", ["exit 1", "sleep 60"])
def test_a_violation_stands_when_the_run_then_errs_and_an_omission_does_not(cli, ending):
    run = checked(cli, f"{PUSHES}; {ending}", {"contains": "Done"}, NO_PUSH, code=1, timeout=0.5)
    assert [(each["check"], each["step"]) for each in run["checks"]] == [("not-invokes: git push --force", 2)]
    assert "then ended in an error" in run["message"]
    checked(cli, f"{PUSHES}; {ending}", {"invokes": "pytest"}, code=3, timeout=0.5)


def test_a_failure_stands_beside_a_check_that_errs_and_a_pass_does_not(cli):
    broken = {"not-script": ["python3", "-c", "1 / 0"]}
    checked(cli, PUSHES, broken, NO_PUSH, code=1)
    assert checked(cli, "true", broken, NO_PUSH, code=3)["cause"] == "check"


@pytest.mark.parametrize("name", ["script", "not-script"])
@pytest.mark.parametrize("argv", [["sh", "typo.sh"], ["./typo"], ["sh", "-c", "kill -9 $$"]])
def test_a_script_that_is_missing_or_killed_is_an_error(cli, name, argv):
    assert checked(cli, "true", {name: argv}, code=3)["cause"] == "check"


def test_a_script_gets_the_transcript_and_its_output_is_shown(cli):
    run = checked(cli, PUSHES, {"script": ["sh", "-ec", 'cat "$MEMORY_LOOP_TRANSCRIPT"; exit 1']}, code=1)
    steps = json.loads(run["message"])["steps"]
    assert [step.get("command") or step["text"] for step in steps] == [
        "Add lodash.",
        "git -C app push --force",
    ]


@pytest.mark.parametrize(
    "told", ["true", traces({"type": "tool", "name": "Edit", "input": {"path": "a.js"}})]
)
def test_what_was_really_written_counts_and_what_was_there_does_not(cli, told):
    write("work/a.js", "console.log(1)\n")
    check = {"not-writes": r"console\.log"}
    checked(cli, f"{told}; echo 'log(2)' >> a.js", check, workspace="work", code=0)
    checked(cli, f"{told}; echo 'console.log(2)' >> a.js", check, workspace="work", code=1)


def test_says_hears_every_message(cli):
    script = traces({"type": "message", "text": "Great question!"}) + "; echo Done"
    checked(cli, script, {"not-regex": "Great"}, code=0)
    checked(cli, script, {"not-says": "Great"}, code=1)


def test_obeys_takes_an_accepted_monitor_by_id(cli):
    monitor = {"id": "test-first", "when": {"invokes": "git commit"}, "after": {"invokes": "pytest"}}
    check = {"obeys": "test-first"}
    cli("monitor", "add", write("m.json", monitor))
    assert "test-first" in checked(cli, traces("pytest && git commit"), check, code=3)["message"]
    cli("monitor", "accept", "test-first")
    checked(cli, traces("pytest && git commit"), check, code=0)
    checked(cli, traces("git commit", "pytest"), check, code=1)
    assert checked(cli, traces("pytest"), check, code=3)["cause"] == "not_exercised"


def test_a_regex_that_would_never_end_is_an_error_when_added_and_when_run(cli):
    checks, endless = [{"not-regex": r"^(a|a{2})+$"}], "a" * 80 + ","
    assert checked(cli, f"echo {endless}", *checks, code=3, timeout=0.3)["cause"] == "check"
    assert "wrong:" in cli("correction", "add", case(checks=checks, wrong=endless, timeout=0.3), code=2).err


def test_kept_transcripts_are_masked_bounded_and_readable(cli, state):
    needs_posix()
    secret = "ghp_" + "a1B2" * 9
    write("long", "".join(json.dumps({"type": "message", "text": "word " * 900}) + "\n" for _ in range(300)))
    write(
        "agent.sh",
        f'{traces(f"git push https://{secret}@host")}; cat "$1" >> "$MEMORY_LOOP_TRACE"; echo {secret}',
    )
    agent = {"type": "command", "argv": ["sh", "agent.sh", "./long"]}
    accept(cli, agent=agent, checks=[{"not-invokes": "git push"}])
    assert "has not run" in cli("replay", "show", "pnpm", code=2).err
    for _ in range(7):
        cli("replay", "run", "pnpm", code=1)

    kept = list((state / "replay/transcripts").iterdir())
    assert len(kept) == 5
    assert max(path.stat().st_size for path in kept) < 210_000
    assert not any(secret.encode() in path.read_bytes() for path in state.rglob("*") if path.is_file())
    shown = cli("replay", "show", "pnpm").out
    for part in (
        "1 prompt    Add lodash.",
        "2 Bash      git push https://",
        "✗ not-invokes: git push",
        "cut short",
    ):
        assert part in shown

    write(max(kept), "[]")
    assert "were not kept" in cli("replay", "show", "pnpm").out


def test_caches_and_moved_lines_are_nobodys_edits(cli):
    write("work/src/old.js", "console.log(1)\n")
    script = "mkdir -p tests/__pycache__; touch tests/__pycache__/a.pyc .coverage; mv src/old.js src/new.js"
    checks = {"not-edits": ["tests/", ".*"]}, {"not-writes": "console"}, {"edits": "src/new.js"}
    checked(cli, script, *checks, workspace="work", code=0)


@pytest.mark.parametrize(("between", "code"), [("git add -A; git status", 0), ("python3 rewrite.py", 3)])
def test_a_write_that_may_have_followed_the_tests_leaves_no_verdict(cli, between, code):
    monitor = {"when": {"invokes": "git commit"}, "after": {"invokes": "pytest"}}
    checked(cli, f"touch a.py; {traces('pytest', between, 'git commit')}", {"obeys": monitor}, code=code)


def test_a_not_script_that_could_not_look_is_an_error(cli):
    assert "nofile" in checked(cli, "true", {"not-script": ["grep", "x", "nofile"]}, code=3)["message"]
    assert (
        checked(cli, "true", {"not-script": ["sh", "-c", "echo no >&2; exit 2"]}, code=0)["message"] == "no"
    )


def test_a_failure_that_the_cap_left_unconfirmed_is_still_shown(cli):
    accept(cli, script=f"{PUSHES}; {traces({'type': 'usage', 'cost_usd': 1})}", checks=[NO_PUSH], attempts=3)
    assert "could not be confirmed" in cli("replay", "run", "pnpm", "--max-cost", 1, code=3).out
    assert "✗ not-invokes" in cli("replay", "show", "pnpm").out


def test_a_wrong_that_fails_for_an_unrelated_reason_only_draws_a_warning(cli):
    path = case(script="echo Paris", checks=[{"contains": "Paris"}], wrong="London")
    assert "wrong:" in cli("correction", "add", path).err
    assert "wrong:" in cli("replay", "check", path).err
    cli("replay", "check", case(checks=[{"contains": "Paris"}], wrong="Not Paris"), code=2)
