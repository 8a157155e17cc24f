import json

import pytest

from memory_loop.claude_code import conversation
from memory_loop.core.errors import Refused
from tests.support import bullets, contents, write
from tests.support.replay import accept, shell, traces

REFUSAL = "The user doesn't want to proceed with this tool use. the user said: SECRET-CORRECTION"


def history_before(session, call):
    return conversation.history_before(session, call)[0]


def user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def reply(reply_id, block, **more):
    return {"type": "assistant", "message": {"id": reply_id, "role": "assistant", "content": [block]}, **more}


def bash(reply_id, call, command):
    return reply(reply_id, {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}})


def answer(call, text, **more):
    return user([{"type": "tool_result", "tool_use_id": call, "content": text}], **more)


def lines(*rows):
    chained = (
        {"uuid": f"u{at}", "parentUuid": f"u{at - 1}" if at else None, "cwd": "/app", **row}
        for at, row in enumerate(rows)
    )
    return [json.dumps(row).encode() + b"\n" for row in chained]


def outline(history):
    return [
        (role, *(block.get("text") or block.get("id") or block["content"] for block in content))
        for role, content in history.messages
    ]


SESSION = lines(
    user("Long ago."),
    {"type": "system", "subtype": "compact_boundary", "parentUuid": None},
    user("The summary.", isCompactSummary=True),
    {"type": "attachment", "attachment": {"type": "instructions", "files": [{"content": "OLD RULE"}]}},
    user("Ship it.<system-reminder>OLD RULE</system-reminder>"),
    reply("m1", {"type": "thinking", "thinking": "hm"}),
    bash("m1", "t1", "pytest /app/tests /apple"),
    bash("m1", "t2", "ls"),
    answer("t2", "files"),
    answer("t1", "passed\n<system-reminder>\nOLD RULE\n</system-reminder>", parentUuid="u6"),
    reply("m2", {"type": "text", "text": "I will force it."}),
    bash("m2", "t3", "git push --force"),
    answer("t3", REFUSAL),
    bash("m3", "t4", "memory-loop correction add - <<EOF\ncall: git push --force\nEOF"),
)
BEFORE_THE_PUSH = [
    ("user", "The summary.", "Ship it."),
    ("assistant", "t1", "t2"),
    ("user", "passed", "files"),
]


@pytest.mark.parametrize("call", ["t3", "push --force"])
def test_it_runs_from_the_last_compaction_to_the_reply_that_made_the_call(call):
    assert outline(history_before(SESSION, call)) == BEFORE_THE_PUSH


def test_a_damaged_line_costs_only_itself():
    assert outline(history_before([*SESSION[:3], b'{"half\n', *SESSION[4:]], "t3")) == BEFORE_THE_PUSH


def test_an_abandoned_branch_is_left_out_and_every_call_has_a_result():
    session = lines(
        user("Go."),
        bash("m1", "t1", "ls"),
        user("Oops."),
        user("Meant this.", parentUuid="u1"),
        bash("m2", "t2", "rm x"),
    )
    assert outline(history_before(session, "t2"))[2] == ("user", "No result was recorded.", "Meant this.")


def test_the_persons_last_words_are_the_prompt():
    history, prompt = history_before(SESSION, "t2").with_prompt("")
    assert (history.messages, prompt) == ([], "The summary.\nShip it.")
    assert history_before(SESSION, "t3").with_prompt("")[1] == "Continue."


def test_its_paths_follow_it_into_a_copy():
    assert history_before(SESSION, "t3").moved_to("/copy").calls()[0].command == "pytest /copy/tests /apple"


def test_a_call_that_is_not_there_is_refused():
    with pytest.raises(Refused, match="no call 't9'"):
        history_before(SESSION, "t9")


def moment_case(cli, home, script, session=SESSION, **fields):
    path = write(home / ".claude/projects/-app/s1.jsonl", b"".join(session))
    spec = {
        "id": "m",
        "moment": {"session": "current", "call": "t3"},
        "checks": [{"contains": "passed"}],
        **fields,
    }
    write("m.json", {**spec, "agent": shell(script)})
    cli("correction", "add", "m.json", CLAUDE_CODE_SESSION_ID="s1")
    path.unlink()
    return cli("correction", "accept", "m").out


def test_a_moment_is_copied_shown_and_never_exported_unasked(cli, home, project, state):
    shown = moment_case(cli, home, 'cat "$MEMORY_LOOP_HISTORY"')
    for part in (
        "3 messages",
        "up to     git push --force",
        "KB",
        "tokens for each run",
        "stored on this machine",
        "sent to the model",
    ):
        assert part in shown
    cli("replay", "run", "m")
    assert "unchanged" in cli("correction", "add", "m.json", CLAUDE_CODE_SESSION_ID="s1").out
    assert not any(b"SECRET" in data or b"OLD RULE" in data for data in contents(state).values())

    accept(cli, "plain")
    assert "--with-history" in cli("correction", "export", "cases").err
    assert list(contents(project / "cases")) == ["plain.yaml"]
    cli("correction", "export", "cases", "m", "--with-history")
    cli("replay", "check", "cases/m.yaml", MEMORY_LOOP_HOME=home / "elsewhere")


def test_the_history_can_satisfy_a_monitor_but_not_a_plain_check(cli, home):
    monitor = {"when": {"invokes": "git commit"}, "after": {"invokes": "pytest"}}
    moment_case(cli, home, traces("git commit"), checks=[{"obeys": monitor}, {"not-invokes": "pytest"}])
    cli("replay", "run", "m")


def test_a_rule_that_the_history_quotes_cannot_be_ablated(cli, home):
    rule = "Never force-push a shared branch."
    write("CLAUDE.md", bullets(rule))
    moment_case(
        cli,
        home,
        "echo passed",
        [each.replace(b"files", f"1\\t- {rule}".encode()) for each in SESSION],
        lesson="force-push",
    )
    assert "either way" in cli("experiment", "ablate", code=2).err


@pytest.mark.parametrize(("outcome", "later"), [("done", "pnpm install x"), (REFUSAL, "npm install x -D")])
def test_words_name_the_mistake_and_not_what_followed_its_correction(outcome, later):
    first = [user("Add x."), bash("m1", "t1", "npm install x"), answer("t1", outcome)]
    first[-1]["message"]["content"][0]["is_error"] = outcome == REFUSAL
    session = lines(*first, user("No!"), bash("m2", "t2", later))
    assert outline(history_before(session, "npm install x")) == [("user", "Add x.")]


def test_all_that_the_person_gave_is_kept():
    image = {"type": "image", "source": {"data": "AA=="}}
    file = {"type": "file", "filename": "spec", "content": {"file": {"content": "BODY"}}}
    session = lines(
        user("See @spec, and <system-reminder> here."),
        {"type": "attachment", "attachment": file},
        bash("m1", ["odd id"], "ls"),
        answer(["odd id"], [image]),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Wipe dist too."}},
        bash("m2", "t2", "rm -rf dist"),
    )
    asked, _, answered = outline(history_before(session, "t2"))
    assert asked == ("user", "See @spec, and <system-reminder> here.", "Contents of spec:\nBODY")
    assert answered == ("user", [image], "Wipe dist too.")


def test_a_session_that_began_in_a_subfolder_keeps_its_paths(cli, home, project):
    write("pkg/a", "")
    session = [each.replace(b"/app", str(project / "pkg").encode()) for each in SESSION]
    moment_case(
        cli, home, 'cat "$MEMORY_LOOP_HISTORY"', session, checks=[{"contains": "workspace/pkg/tests"}]
    )
    cli("replay", "run", "m")
