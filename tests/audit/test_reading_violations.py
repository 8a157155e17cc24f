"""What the audit offers to someone who would look before believing."""

import json

import pytest

from tests.support import bullets, write
from tests.support.sessions import RULE, TESTED, Log, watch

COMMIT = "git commit -m a"


def monitor(cli, *arguments, **options):
    (found,) = cli.json("audit", *arguments, **options)["monitors"]
    return found


def test_instead_names_what_ran_where_the_wanted_command_was_missing(cli):
    watch(cli, TESTED)
    Log("a").bash("make old").writes("a.py").bash("ls", "cat a", "go test ./x", "go test ./y", COMMIT).save()
    Log("b").refused("tox").bash(f"go test; ruff check . && {COMMIT} && git push").save()
    Log("c").bash("pytest", "mypy", COMMIT).save()

    assert monitor(cli)["instead"] == [
        {"command": "go test", "count": 2},
        {"command": "ruff check", "count": 1},
    ]
    assert "ran instead: go test (2), ruff check (1)" in cli("audit").out


def test_instead_of_then_ends_with_the_turn(cli):
    watch(cli, {"id": "a", "when": {"edits": "*.py"}, "then": {"invokes": "pytest"}})
    Log("a").prompt().bash("mypy").writes("a.py").bash("tox").says().prompt().bash("nox").save()

    assert monitor(cli)["instead"] == [{"command": "tox", "count": 1}]


def test_show_gives_the_request_and_the_steps_around_masked(cli):
    watch(cli, TESTED)
    log = Log("a").prompt("Ship it, with token=hunter2hunter2 please, and be quick.").bash("ls", "go test")
    log.writes("a.py").writes("b.py").bash(COMMIT).says("Shipped.").save()

    out = cli("audit", "show", "tested").out
    assert log.calls[-1] in out
    assert "asked: Ship it, with token=[masked] please" in out
    assert f"      $ go test\n      edit b.py a.py\n    > $ {COMMIT}\n      agent: Shipped.\n" in out
    assert "hunter2" not in out + json.dumps(cli.json("audit", "show", "tested"))
    log.path.unlink()
    assert f"`{COMMIT}`" in (out := cli("audit", "show", "tested").out)
    assert "The transcript is gone." in out


def test_show_gives_the_lines_around_an_added_one_and_takes_drafts(cli, state):
    Log("a").writes("a.py", "far\naway\n# for the CLI\nprint(1)").writes("b.py").save()
    drafts = json.dumps([TESTED, {"id": "quiet", "when": {"edits": "*.py"}, "never": {"writes": "print"}}])

    out = cli("audit", "show", "quiet", "--monitors", "-", stdin=drafts).out
    assert ("+ # for the CLI" in out, "+ far" in out, "tested" in out) == (True, False, False)
    assert "wrote to `b.py`" in cli("audit", "show", "quiet", "--obeyed", "--monitors", "-", stdin=drafts).out
    assert "tested, quiet" in cli("audit", "show", "nope", "--monitors", "-", stdin=drafts, code=2).err
    assert not state.exists()


def test_show_spreads_over_sessions_and_goes_on_to_the_unread(cli):
    def shown(limit):
        return monitor(cli, "show", "tested", "--limit", limit)["samples"]

    watch(cli, TESTED)
    Log("a").bash(*[COMMIT] * 20).save()
    for name in "bc":
        Log(name, day="2026-03-09").bash(COMMIT).save()

    first = shown(3)
    assert sorted(sample["session"] for sample in first) == ["a", "b", "c"]
    cli("audit", "mark", "tested", *(sample["call"] for sample in first), "confirmed")
    assert [sample["mark"] for sample in shown(21)] == [None] * 19 + ["confirmed"] * 2


def test_many_drafts_share_one_page_that_claude_code_passes_on(cli):
    for name in "abcde":
        Log(name).prompt("Please. " * 50).bash(*(f"make {'x' * 200}{n}" for n in range(6)), COMMIT).save()
    drafts = json.dumps([{**TESTED, "id": f"m{number}"} for number in range(12)])

    out = cli("audit", "show", "--monitors", "-", stdin=drafts).out
    assert len(out.encode()) < 30_000
    assert all(f"m{number}: (no rule)\n" in out for number in range(12))
    assert "Some did not fit. To see them, name only: m" in out


def test_a_confirmed_violation_still_counts_and_several_are_marked_or_none(cli):
    watch(cli, TESTED)
    log = Log("a").bash(COMMIT, COMMIT, COMMIT).save()
    cli("audit")
    cli("audit", "mark", "tested", log.calls[2], "nope", "confirmed", code=2)
    cli("audit", "mark", "tested", *log.calls[:2], "confirmed")

    for found in (monitor(cli), monitor(cli, "--monitors", "-", stdin=json.dumps(TESTED))):
        assert (found["violations"], found["confirmed"], found["marked"]) == (3, 2, 0)
    assert "2 confirmed, 1 unread" in cli("audit").out


def test_twenty_monitors_fit_two_screens_worst_first(cli):
    write("CLAUDE.md", bullets(*(f"Never call service {number}." for number in range(40))))
    watch(cli, *({**TESTED, "id": f"m{number}", "after": {"invokes": f"t{number}"}} for number in range(20)))
    for day in range(20):
        Log(f"s{day}").bash(*(f"t{number}" for number in range(day)), *[COMMIT] * (20 - day)).save()

    lines = cli("audit").out.splitlines()
    assert len(lines) <= 60
    assert [line.split()[0] for line in lines[3:6]] == ["m19", "m18", "m17"]


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("package.json", {"scripts": {"test:ci": "vitest run"}}, "test:ci: vitest run"),
        ("Makefile", "A := b\n.PHONY: check\ncheck: lint\n\tgo test\n", "check: lint go test"),
        ("justfile", "a := 'b'\ncheck *args:\n  # all\n  cargo test\n", "check: cargo test"),
        ("mise.toml", '[tasks."test:ci"]\ndescription = "x"\nrun = "go test"\n', 'test:ci: run = "go test"'),
        ("mise.toml", '[tasks]\ncheck = "go vet"\n[env]\nA = "b"\n', 'check: "go vet"'),
        ("Taskfile.yml", "vars:\n  A: b\ntasks:\n  check:\n    cmds: [go vet]\n", "check: cmds: [go vet]"),
        (".husky/pre-commit", "#!/bin/sh\nnpm test\n", "(run by git): npm test"),
        (
            "lefthook.yml",
            "pre-push:\n  commands:\n    a:\n      run: tox\n",
            "(run by git): pre-push: run: tox",
        ),
    ],
)
def test_the_briefing_says_what_the_scripts_stand_for(cli, file, text, expected):
    write("CLAUDE.md", bullets(RULE))
    text = text if isinstance(text, str) else json.dumps(text)
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        write(file, saved)
        assert f"Scripts and git hooks:\n  {file} {expected}\n\n" in cli("audit", "briefing").out


def test_the_briefing_says_what_the_project_really_runs(cli):
    write("CLAUDE.md", bullets(RULE))
    log = Log("a").bash("ls", "cd a && go test ./x", "go test", "deploy hunter2").call("Skill", skill="ship")
    log.writes("src/a/b/c_test.go").writes("/elsewhere/a.md").save()

    assert (
        "Commands run: go test (2), deploy (1)\nFiles edited: src/a/**/*_test.go (1)\n"
        "Skills, subagents and MCP tools used: Skill(ship) (1)\n"
    ) in cli("audit", "briefing").out


def test_a_line_that_was_only_changed_is_shown_beside_the_old_one(cli):
    watch(cli, {"id": "a", "when": {"edits": "*.rs"}, "never": {"writes": "use super::"}})
    old, new = "mod a;\nuse super::{App};", "mod a;\nuse super::{App, Tab};"
    Log("s").prompt().call("Edit", file_path="a.rs", old_string=old, new_string=new).save()
    assert "- use super::{App};\n        + use super::{App, Tab};" in cli("audit", "show").out
