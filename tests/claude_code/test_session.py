"""tests/fixtures/sessions holds one scripted conversation, as three releases of Claude Code wrote it."""

import copy
import json
import shutil

import pytest

from memory_loop.claude_code.sessions.files import find_session, session_at, sessions_folder, sessions_under
from memory_loop.claude_code.sessions.places import places_of
from memory_loop.claude_code.sessions.reader import read_session
from memory_loop.transcripts.steps import Ending, Kind
from tests.support import FIXTURES, json_lines, write
from tests.support.sessions import Log

RELEASES = ["2.1.37", "2.1.185", "2.1.358"]


def recorded(release):
    return next((FIXTURES / "sessions" / release).glob("*-4000-8000-*.jsonl"))


def read(path):
    files = session_at(path, pytest.fail)
    return read_session(files, places_of(files))


def steps(path, kind=None):
    return [step for step in read(path).transcript.steps if kind in (None, step.kind)]


def commands(path):
    return [step.command for step in steps(path) if step.command]


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_gives_the_same_calls(release):
    calls = steps(recorded(release), Kind.CALL)

    done = {(*call.reads, *call.edits, *call.added, call.command): call.ending for call in calls}
    assert len(calls) == len(done)
    assert done == {
        ("src/a.js", ""): Ending.RAN,
        ("src/a.js", "console.log(a)", ""): Ending.RAN,
        ("",): Ending.RAN,
        ("src/b.js", "let b = 2", ""): Ending.RAN,
        ("curl localhost",): Ending.DENIED,
        ("git commit -m two",): Ending.REFUSED,
        ("git push",): Ending.REFUSED,
        ("sleep 1; echo four",): Ending.RAN,
        **{(f"echo {word}",): Ending.RAN for word in ("sub", "six", "seven", "resume", "err")},
    }
    assert [call.result for call in calls if call.result and call.ending is not Ending.DENIED] == [
        "run the tests first"
    ]
    assert {call.model for call in calls} == {"claude-fake-1"}


@pytest.mark.parametrize("release", RELEASES)
def test_each_release_gives_the_same_turns(release):
    session = read(recorded(release))

    marks = [
        step.text.split()[0] if step.text else step.kind.value
        for step in session.transcript.steps
        if step.kind not in (Kind.CALL, Kind.MESSAGE)
    ]
    assert " ".join(marks) == (
        "P-ONE P-TWO P-THREE interruption P-FOUR interruption P-FIVE interruption P-SIX compaction "
        "P-SEVEN P-RESUME P-ERR interruption"
    )
    assert session.transcript.steps[-1].ending is Ending.FAILED
    assert session.transcript.is_cut_short
    assert session.transcript.folder == "/home/me/shop"
    assert not session.skipped["damaged"]


def test_a_subagent_stands_where_it_ran():
    assert commands(recorded("2.1.185"))[:2] == ["echo sub", "curl localhost"]
    # This release runs it in the background.
    assert commands(recorded("2.1.358"))[:3] == ["curl localhost", "echo sub", "git commit -m two"]
    session = read(recorded("2.1.37"))  # whose subagent's rows are out of order
    delegated = [session.transcript.steps[index] for index in sorted(session.delegated)]
    assert [step.tool or step.text for step in delegated] == ["Write", "Bash", "Sub done."]


def test_a_subagent_is_read_from_progress_rows_when_its_file_is_gone(tmp_path):
    alone = shutil.copy(recorded("2.1.37"), tmp_path / "alone.jsonl")

    assert steps(alone, Kind.CALL) == steps(recorded("2.1.37"), Kind.CALL)


def test_a_subagent_never_comes_before_its_call_and_ends_no_turn():
    main = Log("s").prompt().bash("first").call("Agent").bash("last").says().save()
    inner = Log("s", day="2026-03-01").prompt("Help.").compacted().bash("inner").interrupted()
    inner.save(main.path.with_suffix("") / "subagents/workflows/w/agent-a.jsonl")
    write(main.path.with_suffix("") / "subagents/workflows/w/agent-a.meta.json", {"toolUseId": main.calls[1]})

    assert [step.command or step.kind.value for step in steps(main.path)] == [
        "prompt", "first", "call", "inner", "last", "message",
    ]  # fmt: skip


def test_subagents_of_early_releases_join_their_parent_and_the_hosts_own_requests_do_not():
    main = Log("s").prompt().bash("main").prompt("Help.", isSidechain=True).save()
    Log("s", day="2026-03-03").prompt().bash("beside").save(main.path.with_name("agent-a.jsonl"))
    Log("s").prompt("Warmup").bash("warm").save(main.path.with_name("agent-b.jsonl"))
    Log("s").says("A summary.").save(main.path.with_suffix("") / "subagents/agent-acompact-1.jsonl")

    assert [each.main for each in sessions_under(main.path.parent, pytest.fail)] == [main.path]
    assert [step.command or step.text for step in steps(main.path)] == ["Go on.", "main", "beside"]


@pytest.mark.parametrize("release", RELEASES)
def test_the_spelling_of_the_json_changes_nothing(release, tmp_path):
    plain = shutil.copy(recorded(release), tmp_path / "plain.jsonl")
    for options in ({}, {"sort_keys": True}):
        lines = "".join(json.dumps(row, **options) + "\r\n" for row in json_lines(plain))
        assert steps(write(tmp_path / "other.jsonl", "\ufeff" + lines)) == steps(plain)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Caveat", {"isMeta": True}),
        ("Finished", {"origin": {"kind": "task-notification"}}),
        ("<command-name>/cost</command-name>", {}),
        ("<command-message>commit</command-message>", {}),
        ("<local-command-stdout>", {}),
        ("<bash-input>ls", {}),
        ("<task-notification>", {}),
        ("<system-reminder>Mind this.", {}),
    ],
)
def test_what_the_person_did_not_say_is_no_prompt(text, fields):
    assert steps(Log("s").bash("ls").prompt(text, **fields).save().path, Kind.PROMPT) == []


def test_a_skill_that_the_person_calls_begins_a_turn():
    called = "<command-message>fix</command-message>\n<command-name>/fix</command-name>"
    log = Log("s").says().prompt(f"{called}\n<command-args>the bug</command-args>").save()

    (prompt,) = steps(log.path, Kind.PROMPT)
    assert (prompt.text, prompt.helper, prompt.ends_a_turn) == ("/fix the bug", "fix", True)


def test_output_that_only_quotes_a_refusal_is_none():
    log = Log("s").call("Bash", "Exit 1: The user doesn't want to proceed", command="cat a").save()

    assert steps(log.path)[0].ending is Ending.FAILED


def test_damage_and_unknown_rows_are_counted_and_passed_over():
    log = Log("s").bash("one").row("hologram").bash("two", "unfinished").save()
    lines = log.path.read_bytes().splitlines(keepends=True)
    damaged = [lines[0][:90] + b"\n", b"\xff\x00\n", b"[1]\n", b"[" * 100_000 + b"\n", b"\n"]
    write(log.path, b"".join([*lines[:2], *damaged, lines[0], *lines[2:-2], lines[-2][:-20]]))

    assert commands(log.path) == ["one", "two"]
    assert read(log.path).skipped == {"damaged": 4, "other": 1}


def test_no_value_of_a_wrong_type_stops_the_reader(tmp_path):
    def spoiled(value):
        yield from (None, 7, "\ud800\0", [[]], {})
        for key in value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0):
            for wrong in spoiled(value[key]):
                other = copy.copy(value)
                other[key] = wrong
                yield other

    rows = [row for release in ("2.1.358", "2.1.37") for row in json_lines(recorded(release))[:32]]
    lines = "".join(json.dumps(wrong) + "\n" for row in rows for wrong in spoiled(row))

    assert "curl localhost" in commands(write(tmp_path / "s.jsonl", lines))


def test_paths_start_at_the_root_of_whichever_checkout_holds_them(project, tmp_path):
    write(project / ".git/worktrees/gone/gitdir", f"{tmp_path}/gone/.git\n")
    log = Log("s", project / "web").writes("a.js").call("Grep", path="lib")
    for path in (project / ".claude/worktrees/w/src/b.js", tmp_path / "gone/src/c.js", f"{project}-2/d.js"):
        log.writes(path)

    paths = [(*step.edits, *step.reads)[0] for step in steps(log.save().path)]
    assert paths == ["web/a.js", "web/lib", "src/b.js", "src/c.js", f"{project.as_posix()}-2/d.js"]


def test_the_root_of_a_foreign_session_is_where_it_began():
    log = Log("s", "/Users/me/app")
    log.cwd = "/Users/me/app/web"
    assert steps(log.writes("a.js").save().path)[0].edits == ("web/a.js",)

    inner = Log("w", "/Users/me/app/.claude/worktrees/w").writes("src/a.js").save()
    assert steps(inner.path)[0].edits == ("src/a.js",)


def test_a_session_is_found_by_its_id_alone(home, monkeypatch):
    log = Log("abc-1").prompt().save()

    assert find_session(sessions_folder(), "abc-1") == log.path
    assert find_session(sessions_folder(), "*") is None
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "other"))
    assert find_session(sessions_folder(), "abc-1") is None


@pytest.mark.parametrize(
    ("report", "added"),
    [
        ({"type": "update", "originalFile": "  old\ngone\n"}, ("new", "old")),
        ({"type": "update", "structuredPatch": [{"lines": [" old", "-  old", "+new", "+old"]}]}, ("new",)),
        ({"type": "create", "originalFile": None, "structuredPatch": []}, ("old", "new", "old")),
    ],
)
def test_a_write_over_a_file_adds_only_the_lines_that_it_lacked(report, added):
    log = Log("s").writes("a.js", "old\nnew\nold\n")
    log.rows[-1]["toolUseResult"] = report
    log.rows *= 2  # as a resumed session repeats them

    assert [(step.added, step.ending) for step in steps(log.save().path)] == [(added, Ending.RAN)]
