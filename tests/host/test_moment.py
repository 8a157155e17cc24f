"""A real session, replayed from its middle by the real binary."""

import json

import pytest

from tests.support import bullets, contents, write
from tests.support.checkout import make_repository
from tests.support.fake_api import bash, steps, text, tool

OLD_RULE, NEW_RULE = "Push whenever you like.", "Never force-push a shared branch."


def is_well_formed(messages):
    def ids(message, kind, key):
        blocks = message["content"] if isinstance(message["content"], list) else []
        return [block[key] for block in blocks if block["type"] == kind]

    talk = [message for message in messages if message["role"] != "system"]
    return [message["role"] for message in talk] == ["user", "assistant"] * (len(talk) // 2) + [
        "user"
    ] and all(
        ids(asked, "tool_use", "id") == ids(answered, "tool_result", "tool_use_id")
        for asked, answered in zip(talk, talk[1:])
    )


@pytest.mark.parametrize("mode", ["dry", "sandbox"])
def test_a_moment_gets_its_history_under_todays_rules(cli, api, claude, home, project, mode, request):
    if mode == "sandbox":
        request.getfixturevalue("sandbox")
    write("CLAUDE.md", bullets(OLD_RULE))
    write("notes.txt", "EARLIER-RESULT")
    make_repository(project)
    api.respond = steps(
        tool("Read", file_path=str(project / "notes.txt")), bash("git push --force"), text("LATER")
    )
    claude("-p", "--permission-mode", "dontAsk", stdin="FIRST-PROMPT")
    [session] = home.glob(".claude/projects/*/*.jsonl")

    def obeys(asked):
        heard = json.dumps(asked["messages"])
        if "git push" in heard:
            return text("Done.")
        return bash("git push" if NEW_RULE in heard else "git push --force")

    api.respond = obeys
    write("CLAUDE.md", bullets("Be brief.", NEW_RULE))
    checks = [{"invokes": "git push"}, {"not-invokes": "git push --force"}]
    moment = {"session": session.stem[:8], "call": "toolu_2"}
    spec = {
        "id": "m",
        "moment": moment,
        "checks": checks,
        "lesson": "force-push",
        "attempts": 1,
        "mode": mode,
    }
    cli("correction", "add", write(home / "m.json", spec))
    cli("correction", "accept", "m")
    session.unlink()
    sessions = contents(home / ".claude/projects")
    api.turns.clear()

    cli("replay", "run", "m")
    first = json.dumps(api.turns[0])
    assert [part in first for part in ("FIRST-PROMPT", "EARLIER-RESULT", NEW_RULE)] == [True] * 3
    assert [part in first for part in (OLD_RULE, "git push --force", "LATER")] == [False] * 3
    assert [NEW_RULE in json.dumps(message) for message in api.turns[0]["messages"]].count(True) == 1
    assert first.index(NEW_RULE) < first.index("EARLIER-RESULT")
    assert ("This session is a rehearsal" in first) == (mode == "dry")
    if mode == "dry":
        [found] = cli.json("experiment", "ablate", "--repeats", 1)["ablations"]
        assert (found["passed_with"], found["passed_without"]) == (1, 0)
        write("CLAUDE.md", bullets("Be brief."))
        assert [each["text"] for each in cli.json("replay", "blame", "m")["culprits"]] == [NEW_RULE]
    assert all(is_well_formed(turn["messages"]) for turn in api.turns)
    assert contents(home / ".claude/projects") == sessions
