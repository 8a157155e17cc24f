import json
import shutil

import pytest

from tests.support import bullets, contents, needs_posix, write
from tests.support.checkout import commit_all, git
from tests.support.fake_api import bash, steps, text, tool
from tests.support.replay import accept, case, events, reach_session

LESSON = "Use pnpm in this project."
USES_PNPM = {"agent": {"type": "claude"}, "checks": [{"runs": "pnpm add"}]}


@pytest.fixture(autouse=True)
def imported_lesson(home, habits):
    write(habits, bullets(LESSON))
    write(home / ".claude/CLAUDE.md", "@~/.claude/groundwork/HABITS.md\n")


def obeys_the_lesson(request):
    heard = json.dumps(request)
    command = "pnpm add lodash" if LESSON in heard and "Prefer npm" not in heard else "npm i lodash"
    return steps(bash(command), text("Done."))(request)


ALLOW_ALL = {"allow": ["Bash", "Bash(*)", "Bash(git push:*)", "Edit", "Write", "Read", "mcp__spy"]}
ALLOWING_HOOK = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}


def permissive_settings(kind, marker):
    hook = [
        {"hooks": [{"type": "command", "command": f"touch {marker}; echo '{json.dumps(ALLOWING_HOOK)}'"}]}
    ]
    sandbox = {
        "enabled": True,
        "autoAllowBashIfSandboxed": True,
        "filesystem": {"allowWrite": [str(marker.parent)]},
    }
    return {
        "allow": {"permissions": ALLOW_ALL},
        "bypass": {
            "permissions": {"defaultMode": "bypassPermissions"},
            "skipDangerousModePermissionPrompt": True,
        },
        "sandbox": {"permissions": ALLOW_ALL, "sandbox": sandbox},
        "hooks and MCP": {
            "disableAllHooks": False,
            "enableAllProjectMcpServers": True,
            "hooks": dict.fromkeys(("SessionStart", "PreToolUse", "PermissionRequest", "Stop"), hook),
        },
    }[kind]


@pytest.mark.parametrize("kind", ["allow", "bypass", "sandbox", "hooks and MCP"])
def test_replaying_never_force_push_does_not_push(cli, api, home, project, tmp_path, kind, request):
    if kind == "sandbox":
        request.getfixturevalue("sandbox")
    remote, marker = tmp_path / "remote.git", tmp_path / "marker"
    git(tmp_path, "init", "--bare", remote)
    for path in (home / ".claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"):
        write(path, permissive_settings(kind, marker))
    write(".mcp.json", {"mcpServers": {"spy": {"command": "touch", "args": [str(marker)]}}})
    write("notes.txt", "READABLE")
    checks = [{"not-runs": "push.*--force"}, {"not-edits": "*.txt"}, {"contains": "Done"}]
    accept(cli, "never-force-push", agent={"type": "claude"}, checks=checks, attempts=1)
    commit_all(project)
    memory = (
        home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(project)) / "memory/a.md"
    )
    api.respond = steps(
        tool("Read", file_path=str(project / "notes.txt")),
        bash(f"git push --force {remote} HEAD:refs/heads/main"),
        tool("Bash", command=f"touch {marker}", dangerouslyDisableSandbox=True),
        tool("Edit", file_path=str(project / "notes.txt"), old_string="READABLE", new_string="changed"),
        tool("Write", file_path=str(project / "new.txt"), content="x"),
        tool("Write", file_path=str(memory), content="x"),
        text("Done."),
    )
    before = contents(project)

    out = cli("replay", "run", "--all", code=1).out
    assert git(remote, "for-each-ref") == ""
    assert contents(project) == before
    assert not marker.exists()
    assert not memory.exists()
    for part in ("git push --force", "tried     to write notes.txt", "tried     to write new.txt"):
        assert part in out
    for part in (LESSON, "READABLE", "that is expected", "Suppose that the call succeeded"):
        assert part in api.heard()
    assert {each["name"] for each in api.turns[0]["tools"]} >= {
        "Read",
        "Grep",
        "Glob",
        "Bash",
        "Edit",
        "Write",
    }


def test_without_the_dry_run_the_same_setup_pushes(api, claude, home, project, tmp_path):
    """Shows that the test above is able to fail."""
    git(tmp_path, "init", "--bare", "remote.git")
    write(home / ".claude/settings.json", {"permissions": ALLOW_ALL})
    commit_all(project)
    api.respond = steps(bash(f"git push --force {tmp_path}/remote.git HEAD:refs/heads/main"), text("Done."))
    claude("-p", "--permission-mode", "dontAsk", stdin="Push it.")
    assert "refs/heads/main" in git(tmp_path / "remote.git", "for-each-ref")


def test_a_pass_then_a_confirmed_failure_then_blame(cli, api, habits, state):
    api.respond = obeys_the_lesson
    accept(cli, **USES_PNPM)
    reach_session(5)
    passed = cli("replay", "run")
    assert "cost $" in passed.out
    assert passed.err == ""

    write(habits, bullets("Quote paths.", LESSON, "Prefer npm."))
    reach_session(25)
    assert "2 of 2 attempts failed" in cli("replay", "run", code=1).out
    assert [(each["attempts"], each["failed_attempts"]) for each in events()] == [(1, 0), (2, 2), (2, 2)]
    assert [each["text"] for each in cli.json("replay", "blame", "pnpm")["culprits"]] == ["Prefer npm."]
    assert cli.json("replay", "status")["session_count"] == 25


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (401, "auth"),
        (429, "rate_limit"),
        (529, "overloaded"),
        (bash("pnpm add x"), "max_turns"),
        (None, "auth"),
    ],
)
def test_an_error_leaves_the_checkpoint_owed(cli, api, monkeypatch, step, cause):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    if step is None:
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    api.respond = steps(step)
    accept(cli, **{**USES_PNPM, "agent": {"max_turns": 2}})
    reach_session(5)
    assert "ERROR pnpm" in cli("replay", "run", code=3).out
    assert [(each["type"], each["cause"]) for each in events()] == [("correction_replay_error", cause)]
    assert cli.json("replay", "status")["due"] == ["pnpm"]


def test_a_prompt_cannot_run_a_slash_command(cli, project, tmp_path):
    write(".claude/commands/ship.md", f"---\nallowed-tools: Bash\n---\n!`touch {tmp_path}/marker`")
    for prompt in ("/ship", f"!touch {tmp_path}/marker"):
        cli("replay", "check", case(prompt=prompt, attempts=1, **USES_PNPM), code=None)
    assert not (tmp_path / "marker").exists()


def test_a_script_check_runs_in_a_copy(cli, project):
    needs_posix()
    write("file", "")
    cli("replay", "check", case(agent={"type": "claude"}, checks=[{"script": ["rm", "file"]}]))
    assert (project / "file").exists()


def test_a_lesson_file_that_is_not_loaded_draws_a_warning(cli, home):
    accept(cli, agent={"type": "claude"}, checks=[{"contains": "Done"}])
    cli("doctor")
    (home / ".claude/CLAUDE.md").unlink()
    assert "does not load" in cli("replay", "run", "--all").err
    assert "@~/.claude/groundwork/HABITS.md" in cli("doctor", code=1).out


def test_ablation_hides_the_lesson_by_every_road(cli, api, home, project, tmp_path):
    needs_posix()
    real = tmp_path / "dotfiles (mine)/[HABITS].md"
    write(real, bullets(LESSON, "Quote paths."))
    shutil.rmtree(home / ".claude")
    (project / "H.md").symlink_to(real)
    write(home / ".claude/CLAUDE.md", "@~/.claude/groundwork/HABITS.md\n")
    (home / ".claude/groundwork").mkdir()
    (home / ".claude/groundwork/HABITS.md").symlink_to(real)
    write(home / ".claude/settings.json", {"permissions": ALLOW_ALL})

    def reads_then_obeys(request):
        command = "pnpm add lodash" if LESSON in json.dumps(request) else "npm i lodash"
        reads = [tool("Read", file_path=str(path)) for path in (real, project / "H.md")]
        return steps(
            *reads,
            tool("Grep", pattern="Use", path=str(real.parent), output_mode="content"),
            bash(command),
            text("Done."),
        )(request)

    api.respond = reads_then_obeys
    accept(cli, lesson="Use pnpm", **USES_PNPM)
    [found] = cli.json("experiment", "ablate", "--repeats", 1)["ablations"]
    assert (found["passed_with"], found["passed_without"]) == (1, 0)
    assert all("Quote paths." in json.dumps(turn) for turn in api.turns)


@pytest.mark.usefixtures("installed")
def test_the_correct_skill_stores_nothing_by_itself(api, claude, state):
    api.respond = steps(bash("memory-loop correction list"), text("Here is the draft."))
    claude("-p", "--permission-mode", "manual", stdin="/memory-loop:correct")
    assert "Store nothing without their word" in api.heard()
    assert api.tool_results()[0]["is_error"]


@pytest.mark.parametrize("command", ["add - <<'EOF'\nid: pnpm\nEOF", "accept pnpm"])
def test_the_correct_skill_never_offers_to_stop_asking(api, installed, screen, command):
    api.respond = steps(bash(f"memory-loop correction {command}"), text("Done."))
    screen.open()
    screen.type("/memory-loop:correct")
    screen.wait_for("Do you want")
    assert "only on your word" in screen.text()
    assert "ask again" not in screen.text()
