import json
import shutil
import subprocess
import sys

import pytest

from memory_loop.storage.session_count import session_count
from tests.support import FIXTURES, ROOT, configure, write
from tests.support.cli import reminder, run_hook, start_hook

ENGLISH = "memory-loop tutor: 2 lessons due — review with '/memory-loop:tutor'"
KOREAN = "memory-loop tutor: 2개 복습 항목이 대기 중 — '/memory-loop:tutor' 로 복습"


@pytest.fixture
def two_due(cli):
    for name in "ab":
        cli.add(name, day="2026-01-01")


@pytest.mark.usefixtures("two_due")
def test_the_person_and_the_model_get_the_same_line():
    assert run_hook({"session_id": "s", "source": "resume"}) == {
        "systemMessage": ENGLISH,
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": ENGLISH},
    }


@pytest.mark.usefixtures("two_due")
def test_language(cli):
    assert reminder(LANG="ko_KR.UTF-8") == KOREAN
    cli("tutor", "add", "k", "개념", "답", "r", day="2026-02-01")
    assert reminder(TUTOR_TODAY="2026-01-31") == ENGLISH
    cli("tutor", "archive", "a")
    assert reminder() == KOREAN
    configure(language="en")
    assert reminder() == ENGLISH


@pytest.mark.usefixtures("two_due")
def test_when_it_keeps_quiet(cli):
    assert [reminder(source=source) for source in ("compact", "clear", "fork")] == [None] * 3
    assert reminder(TUTOR_TODAY="2025-12-31") is None
    cli.record("a", 3, "2026-01-05")
    assert "1 lesson due" in reminder(TUTOR_TODAY="2026-01-05")
    configure(tutorSessionCap=1)
    assert reminder(TUTOR_TODAY="2026-01-05") is None
    assert reminder(TUTOR_TODAY="2026-01-06")
    configure(tutorEnabled=False)
    assert reminder() is None


def test_it_sees_state_that_something_else_wrote(state):
    shutil.copytree(FIXTURES / "original-state", state / "tutor")
    assert "1 lesson due" in reminder(TUTOR_TODAY="2026-02-01")
    write(state / "tutor/items.json", {"items": []})
    assert reminder(TUTOR_TODAY="2026-02-01") is None


@pytest.mark.usefixtures("two_due")
def test_a_session_counts_once_and_unattended_runs_never(state):
    for session_id, source in (("a", "startup"), ("a", "resume"), ("a", "compact"), ("b\nc", "clear")):
        reminder(session_id, source)
    assert reminder("d", CLAUDE_CODE_SESSION_ATTENDED="0") is None
    assert reminder("e", MEMORY_LOOP_AGENT_RUN="1") is None
    assert session_count(state) == 2


def test_fifty_sessions_at_once_all_count(state):
    hooks = [start_hook() for _ in range(60)]
    for number, hook in enumerate(hooks):
        hook.stdin.write(json.dumps({"session_id": f"s{number % 50}"}))
    for hook in hooks:
        hook.stdin.close()
    assert [hook.wait() for hook in hooks] == [0] * 60
    assert session_count(state) == 50


@pytest.mark.parametrize("event", ["", "{", "[]", '{"session_id": 1, "cwd": 2}'])
def test_it_exits_0_on_anything(state, event):
    write(state / "tutor/items.json", "{")
    assert run_hook(event, TUTOR_TODAY="soon") is None


@pytest.mark.usefixtures("two_due")
def test_it_imports_nothing_heavy():
    command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "hooks/session_start.py"]
    done = subprocess.run(command, input="{}", capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "2 lessons" in done.stdout
    assert not imported & {"typing", "pathlib", "dataclasses", "hashlib", "memory_loop.tutor"}


def approves(command, **more):
    return run_hook({"tool_name": "Bash", "tool_input": {"command": command, **more}}, "approve_sitting")


@pytest.mark.parametrize(
    "command",
    [
        "memory-loop tutor start",
        "memory-loop tutor record 로그-비밀 3",
        "memory-loop tutor record 'a b' 1 --notes - <<'EOF'\n$(x); `y` {\"z\"}\nEOF",
        "memory-loop tutor relink a 0123456789ab@~/HABITS.md",
        "memory-loop tutor edit a --cue 'it'\\''s $HOME' --concept \"plain; words\"",
    ],
)
def test_a_sittings_commands_are_approved(command):
    assert approves(command)["hookSpecificOutput"]["permissionDecision"] == "allow"
    assert approves(command, dangerouslyDisableSandbox=True) is None


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"memory-loop tutor record a 3{tail}"
            for tail in (
                "; id",
                " && id",
                " | sh",
                " & id",
                "\nid",
                "\rid",
                " > file",
                " < file",
                " $(id)",
                " `id`",
                ' "$(id)"',
                ' "`id`"',
                " <(id)",
                " $HOME",
                " *",
                " \\' ; id ; \\'",
                " $'\\'' ; id #'",
                " # '\nid\n'",
                " <<EOF\n$(id)\nEOF",
                " <<'EOF'; id\nx\nEOF",
                " <<'EOF'\nx\nEOF\nid",
                " <<'EOF'\nx\nEOF\nid\nEOF",
            )
        ),
        "PATH=. memory-loop tutor start",
        "./memory-loop tutor start",
        "memory-loop tutor starter",
        "memory-loop tutor track secrets.md",
        "memory-loop tutor merge elsewhere",
        "memory-loop correction accept a",
        "memory-loop replay run",
    ],
)
def test_nothing_else_is_approved(command):
    assert approves(command) is None
