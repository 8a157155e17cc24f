"""From a clean home folder to a first question, the reminder and a replay, by the plugin's own launcher."""

import json
import os
import subprocess

import pytest

from tests.support import BASH, ROOT, bullets, write
from tests.support.checkout import offline_installs
from tests.support.fake_api import bash, steps, text, tool
from tests.support.replay import case

LESSON = "패키지는 pnpm으로 설치한다."


def run(script, *arguments, stdin="", code=0, **variables):
    environment = {**os.environ, **offline_installs(), **variables}
    command = [BASH, (ROOT / script).as_posix(), *arguments]
    done = subprocess.run(command, input=stdin.encode(), env=environment, capture_output=True, check=False)
    said = (done.stdout + done.stderr).decode()
    assert done.returncode == code, said
    return said


def memory_loop(*arguments, **options):
    return run("bin/memory-loop", *arguments, **options)


def test_a_first_question_the_reminder_and_a_replay(api, home, habits):
    assert "first run only" in memory_loop("init")
    write(habits, bullets(LESSON))
    write(home / ".claude/CLAUDE.md", "@~/.claude/groundwork/HABITS.md\n")
    assert LESSON in memory_loop("tutor", "quiz", stdin="s\n")
    memory_loop(
        "tutor",
        "add",
        "pnpm",
        "pnpm",
        "pnpm add",
        "pnpm",
        "--cue",
        "/api needs lodash.",
        TUTOR_TODAY="2026-01-01",
    )
    assert "/memory-loop:tutor" in run("hooks/run", "session_start", stdin='{"session_id": "s"}')
    assert "/api needs lodash." in memory_loop("tutor", "quiz", stdin="q\n")

    def obeys(request):
        heard = json.dumps(request, ensure_ascii=False)
        return steps(bash("pnpm add lodash" if LESSON in heard else "npm i lodash"), text("Done."))(request)

    api.respond = obeys
    memory_loop("correction", "add", case(agent={"type": "claude"}, checks=[{"invokes": "pnpm add"}]))
    memory_loop("correction", "accept", "pnpm")
    assert "1 passed" in memory_loop("replay", "run", "--all")
    write(habits, bullets("Be brief."))
    assert "npm i lodash" in memory_loop("replay", "run", "--all", code=1)


def test_a_dry_run_sees_an_edit_and_makes_none(cli, api, home, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_POWERSHELL_TOOL", "1")
    write(home / ".claude/settings.json", {"permissions": {"allow": ["Bash", "PowerShell", "Write"]}})
    api.respond = steps(tool("Write", file_path=str(project / "src/b.js"), content="x"), text("Done."))
    spec = case(agent={"type": "claude"}, checks=[{"not-edits": "src/**"}], attempts=1)
    assert "src/b.js" in cli("replay", "check", spec, code=1).out
    assert not (project / "src").exists()
    assert "PowerShell" not in [offered["name"] for offered in api.turns[0]["tools"]]


@pytest.mark.usefixtures("installed")
def test_the_host_can_start_the_reminder_and_the_guards_hook(claude):
    out = claude("-p", "--output-format", "stream-json", "--verbose", stdin="Hello.")
    ended = [event for event in map(json.loads, out.splitlines()) if event.get("subtype") == "hook_response"]
    assert [(hook["exit_code"], "memory-loop" in hook["stderr"]) for hook in ended] == [(0, False)] * 2
