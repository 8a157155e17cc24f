"""Verdicts that rest on what only a past session records: its folders, and how its turns ended."""

import pytest

from memory_loop.claude_code.sessions.files import session_at
from memory_loop.claude_code.sessions.places import places_of
from memory_loop.claude_code.sessions.reader import read_session
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.observing import Observer
from tests.support import write
from tests.support.sessions import TESTED, Log

NO_LOGGING = {"when": {"edits": "src/**"}, "never": {"writes": "console"}}
LINTED = {"when": {"edits": "src/**"}, "then": {"invokes": "lint"}}


def verdicts(spec, log):
    files = session_at(log.save().path, pytest.fail)
    transcript = read_session(files, places_of(files)).transcript
    observations = Observer(transcript).observe(Monitor.from_json(spec))
    return "".join({True: "+", False: "-", None: "?"}[each.obeyed] for each in observations)


@pytest.fixture(autouse=True)
def _sibling_worktree(project):
    write(project / ".git/worktrees/tree/gitdir", f"{project.parent}/tree/.git\n")


@pytest.mark.parametrize(
    ("cwd", "target", "expected"),
    [
        ("src", "a.ts", "-"),
        ("docs", "../src/a.ts", "-"),
        ("docs", "src/a.ts", ""),
        (".", "{parent}/tree/src/a.ts", "-"),
        (".", "../tree/src/a.ts", "-"),
        (".", ".claude/worktrees/w/src/a.ts", "-"),
        ("../other", "src/a.ts", ""),
        ("src", "$OUT/a.ts", ""),
    ],
)
def test_a_shell_line_starts_where_the_last_one_left_off(project, cwd, target, expected):
    log = Log("s").bash(f"cd {cwd}")
    log.cwd = str((project / cwd).resolve())

    assert (
        verdicts(NO_LOGGING, log.bash(f"echo console >> {target.format(parent=project.parent.as_posix())}"))
        == expected
    )


def test_a_session_may_begin_in_a_subfolder(project):
    read_first = {"when": {"edits": "src/**"}, "after": {"reads": "src/plan.md"}}

    assert verdicts(read_first, Log("s", project / "src").bash("cat plan.md", "echo a > a.ts")) == "+"


def test_a_path_from_the_home_folder_may_lead_into_the_project(home):
    assert verdicts(NO_LOGGING, Log("s", home / "app").bash("cd ~/app && echo console > src/a.ts")) == "-"


@pytest.mark.parametrize(
    ("before", "path", "expected"),
    [
        ("ls", "../message.txt", "+"),
        ("ls", "../tree/a.py", "-"),
        ("ls", ".claude/worktrees/w/a.py", "-"),
        ("git fetch && git worktree add -b fix '../gone' main", "../gone/a.py", "-"),
        ("cd /srv/other && git worktree add ../gone", "../gone/a.py", "+"),
    ],
)
def test_an_edit_makes_a_test_stale_in_any_checkout_and_nowhere_else(before, path, expected):
    assert verdicts(TESTED, Log("s").bash(before, "pytest").writes(path).bash("git commit")) == expected


@pytest.mark.parametrize(("reason", "expected"), [("tool_use", "?"), ("end_turn", "-"), (None, "-")])
def test_a_turn_that_the_agent_did_not_end_gives_no_verdict(reason, expected):
    log = Log("s").prompt().writes("src/a.ts").says("Now the linter.")
    log.rows[-1]["message"]["stop_reason"] = reason

    assert verdicts(LINTED, log) == expected
    assert verdicts(LINTED, log.prompt("Resumed the next day.").says()) == expected


def test_a_subagent_that_is_still_at_work_gives_no_verdict():
    main = Log("s").prompt().call("Agent").says("It runs in the background.")
    inner, path = Log("s", day="2026-03-03"), main.path.with_suffix("") / "subagents/agent-a.jsonl"

    inner.writes("src/a.ts").save(path)
    assert verdicts(LINTED, main) == "?"
    inner.says().save(path)
    assert verdicts(LINTED, main) == "-"
