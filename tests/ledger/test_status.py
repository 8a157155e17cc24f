"""What `status` knows of each rule, and that each command it prints clears its step."""

import os
import shutil

import pytest

from tests.support import bullets, configure, contents, needs_posix, write
from tests.support.ledger import ablate, answers_as, correct, follow, knows, printed_commands, rows, steps
from tests.support.replay import accept, case, reach_session
from tests.support.sessions import LINKED, RULE, Log, commit, git, watch

LESSON, REWORDED = "Use pnpm in this project.", "Always use pnpm in this project."
OTHER = "Store every time in UTC."


@pytest.fixture
def lessons(habits):
    return write(habits, bullets(LESSON, OTHER))


@pytest.fixture
def claude_md(project):
    return write(project / "CLAUDE.md", bullets(LESSON, OTHER))


def row(cli, day="2026-03-03"):
    first = rows(cli, day=day)[0]
    return (*(first[column]["status"] for column in ("recall", "replay", "effect")), first["next_step"])


def take_the_next_step(cli, **options):
    """Run the first row's commands, which the overview must print too."""
    commands = rows(cli, **options)[0]["commands"]
    assert set(commands) <= set(printed_commands(cli("status", **options).out))
    for command in commands:
        assert follow(cli, command, **options).code != 2
    return rows(cli, **options)[0]["reason"]


def test_a_lessons_life(cli, lessons):
    assert row(cli) == ("unmeasured", "unmeasured", "unmeasured", "review it")
    cli.add("pnpm", cli.refs()[0], day="2026-03-01")
    cli.record("pnpm", 4, "2026-03-01")
    assert row(cli)[0] == "unmeasured"
    cli.record("pnpm", 3, "2026-03-02")
    assert row(cli) == ("recalled", "unmeasured", "unmeasured", "add a correction")
    accept(cli, lesson=cli.items()["pnpm"]["source_ref"])
    assert row(cli)[3] == "replay it"
    take_the_next_step(cli, day="2026-03-03")
    assert row(cli) == ("recalled", "pass", "unmeasured", "measure it")
    take_the_next_step(cli, day="2026-03-03")
    assert row(cli) == ("recalled", "pass", "helps", "keep it")

    write(lessons, bullets(REWORDED, OTHER))
    assert row(cli) == ("stale", "stale", "stale", "review it")
    assert [take_the_next_step(cli, day="2026-03-03") for _ in range(3)] == [
        "unreplayed",
        "unmeasured",
        "nothing",
    ]
    assert rows(cli, day="2026-03-05")[0]["reason"] == "due"
    assert take_the_next_step(cli, day="2026-03-05", stdin="pnpm\n3\nq\n") == "nothing"
    assert row(cli, "2026-03-06") == ("recalled", "pass", "helps", "keep it")

    write(lessons, bullets("Always use npm in this project.", OTHER))
    reach_session(5)
    cli("replay", "run", code=1)
    assert row(cli)[1:] == ("regression", "stale", "look at the regression")
    assert take_the_next_step(cli, day="2026-03-06") == "outgrown"


def test_an_owed_replay_comes_before_the_quiz_and_its_command_settles_it(cli, lessons):
    accept(cli, "한글-id", lesson="Use pnpm")
    cli("replay", "run", "--all")
    reach_session(5)
    first = rows(cli)[0]
    assert (first["next_step"], first["replay"]["due"], first["recall"]["needs_review"]) == (
        "replay it",
        True,
        True,
    )
    assert take_the_next_step(cli) == "due"
    assert cli.json("replay", "status")["due"] == []


def test_a_correction_that_waits_for_review(cli, claude_md):
    cli("correction", "add", case(lesson="Use pnpm"))
    assert take_the_next_step(cli) == "unreplayed"


def test_a_struggling_lesson_wants_rewording(cli, lessons, tmp_path, monkeypatch):
    needs_posix()
    cli.add("pnpm", cli.refs()[0], day="2026-03-01")
    for day in range(2, 6):
        cli.record("pnpm", 1, f"2026-03-0{day}")
    assert row(cli)[::3] == ("struggling", "reword it")
    editor = write(tmp_path / "editor", '#!/bin/sh\nsed -i.old "${1#+}s/Use/Always use/" "$2"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("EDITOR", str(editor))
    follow(cli, rows(cli)[0]["commands"][0])
    assert row(cli)[::3] == ("stale", "review it")


def test_a_regression_shows_when_its_rule_is_gone(cli, claude_md):
    accept(cli, lesson="Use pnpm")
    cli("replay", "run", "--all")
    write(claude_md, bullets(OTHER))
    cli("replay", "run", "--all", code=1)
    assert cli.json("status")["open_regressions"] == ["pnpm"]
    for flags in ((), ("--all",), ("--markdown",)):
        assert "pnpm: regression. Its rule was: Use pnpm" in cli("status", *flags).out
    for command in cli.json("status")["corrections_without_a_rule"][0]["commands"]:
        follow(cli, command, code=0)
    assert cli.json("status")["open_regressions"] == []


def test_it_is_content_right_after_init(cli):
    cli("init")
    result = cli("status")
    assert (result.err, result.out.splitlines()[0]) == ("", "0 rules: 0 obeyed, 0 broken, 0 untested")


def test_every_loaded_file_has_rows_with_no_set_up_and_none_is_quizzed(cli, home, project):
    write(project / "CLAUDE.md", "# App\n\nThis is a web shop.\n\n## Never do these\n\n- Push to main.\n")
    write(project / ".claude/rules/api.md", "---\npaths: ['api/**']\n---\n- Validate every input.\n")
    write(home / ".claude/CLAUDE.md", bullets(OTHER))
    result, found = cli("status", "--all"), cli.json("status")
    assert result.err == ""
    assert "     7  Push to main. (Never do these)" in result.out
    assert {each["text"]: each["loaded"] for each in found["lessons"]} == {
        OTHER: "always",
        "Push to main.": "always",
        "Validate every input.": "on_demand",
    }
    assert set(steps(cli)) == {"add a correction"}
    assert 0 < found["tokens"]["context"] < found["tokens"]["always"]


def test_another_repositorys_rules_and_corrections_stay_out(cli, home, project, tmp_path):
    write(home / ".claude/CLAUDE.md", bullets(OTHER))
    for folder in (project, tmp_path / "other"):
        git(write(folder / "CLAUDE.md", bullets(LESSON)).parent, "init")
    os.chdir(tmp_path / "other")
    correct(cli, "theirs", "Use pnpm", "echo npm")
    correct(cli, "everywhere", "UTC")
    cli("replay", "run", "--all", code=1)
    ablate(cli, "pnpm", "--repeats", 1)
    os.chdir(project)
    found = cli.json("status")
    assert [each["replay"]["corrections"] for each in found["lessons"]] == [["everywhere"], []]
    assert (found["open_regressions"], found["lessons"][1]["effect"]) == ([], {"status": "unmeasured"})
    assert [each["corrections"] for each in cli.json("experiment", "ablate", "--dry-run")["would_run"]] == [
        ["everywhere"]
    ]


def test_a_worktree_has_the_corrections_of_its_repository(cli, claude_md, project, tmp_path):
    for step in (
        ["init"],
        ["add", "CLAUDE.md"],
        ["commit", "-m", "a"],
        ["worktree", "add", tmp_path / "tree"],
    ):
        git(project, *step)
    accept(cli, lesson="Use pnpm")
    os.chdir(tmp_path / "tree")
    assert [take_the_next_step(cli) for _ in range(2)] == ["unmeasured", "nothing"]


def test_a_file_that_claude_code_does_not_load_earns_no_effect(cli, lessons):
    cli("tutor", "veto", "Use pnpm")
    accept(cli, lesson="Use pnpm")
    assert ablate(cli)[0]["verdict"] == "helps"
    accept(cli, lesson="Use pnpm", agent={"type": "claude"})
    assert row(cli)[2:] == ("unmeasured", "load it")
    assert "Add this line to" in cli("status").err
    assert "does not load" in cli("experiment", "ablate", code=2).err
    assert cli.json("prune")["keep"][0]["reason"] == "unloaded"


def test_the_audits_evidence(cli, project):
    claude_md = write(project / "CLAUDE.md", bullets(RULE))
    Log("before").prompt().given("Nothing.").bash("git commit").says().save()
    Log("good").prompt().given(bullets(RULE)).bash("pytest", "git commit").says().save()
    watch(cli, LINKED)
    assert steps(cli) == ["audit it"]
    assert take_the_next_step(cli) == "uncorrected"
    assert cli("status").out.startswith("1 rule: 1 obeyed, 0 broken, 0 untested\n")

    bad = Log("bad").prompt().given(bullets(RULE)).bash("git commit").says().save()
    cli("audit")
    [found] = rows(cli)
    assert (found["standing"], found["commands"]) == ("broken", ["memory-loop audit show tested"])
    assert "unread [tested]" in cli("status").out
    cli("audit", "mark", "tested", bad.calls[0], "confirmed")
    assert "1 confirmed [tested]" in cli("status").out
    [found] = rows(cli)
    assert (found["standing"], found["reason"]) == ("broken", "preventable")
    assert (found["audit"]["opportunities"], found["audit"]["violations"]) == (2, 1)
    assert "obeyed 1 of 2" in cli("status").out

    write(claude_md, bullets("Always run all the tests before committing."))
    assert (rows(cli)[0]["audit"]["status"], steps(cli)) == ("stale", ["audit it"])
    assert take_the_next_step(cli) != "outdated"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda cli: correct(cli, "second", "Use pnpm"), "corrections"),
        (lambda cli: correct(cli, "pnpm", "Use pnpm", "echo  pnpm"), "corrections"),
        (lambda cli: write("agent.sh", "echo npm"), "corrections"),
        (lambda cli: (write("model", "new"), cli("replay", "run", "--all")), "model"),
        (lambda cli: write("CLAUDE.md", bullets(LESSON)), "other_rules"),
        (lambda cli: write("CLAUDE.md", "# Rules\n## Never\n" + bullets(LESSON, OTHER)), "wording"),
        (lambda cli: write("CLAUDE.md", bullets("Quote paths.", LESSON, OTHER)), None),
        (lambda cli: cli("replay", "run", "--all"), None),
    ],
)
def test_what_makes_an_ablation_stale(cli, claude_md, project, change, cause):
    needs_posix()
    write("agent.sh", answers_as(write(project / "model", "older")) + knows("pnpm", "UTC"))
    accept(cli, lesson="Use pnpm", agent={"type": "command", "argv": ["sh", "agent.sh"]})
    cli("replay", "run", "--all")
    write("model", "old")
    ablate(cli, "--repeats", 1)
    change(cli)
    [effect] = [each["effect"] for each in rows(cli, "--match", "pnpm")]
    assert (effect["status"], effect.get("stale_by")) == ("stale" if cause else "inconclusive", cause)


def test_helps_outlives_an_unrelated_edit_but_not_a_new_rule_like_it(cli, claude_md):
    accept(cli, lesson="Use pnpm")
    ablate(cli)
    write(claude_md, bullets(LESSON, "Quote paths."))
    assert row(cli)[2] == "helps"
    write(claude_md, bullets(LESSON, REWORDED))
    assert row(cli)[2] == "stale"


def test_corrections_linked_to_two_wordings_share_one_row(cli, lessons):
    accept(cli, "old", lesson="Use pnpm")
    write(lessons, bullets(REWORDED))
    accept(cli, "new", lesson="use pnpm")
    assert rows(cli)[0]["replay"]["corrections"] == ["new", "old"]


def test_a_deleted_lessons_evidence_does_not_pass_to_its_neighbour(cli, habits):
    kept, deleted = "Always run the unit tests before you commit.", "Always run the linter before you commit."
    write(habits, bullets(kept, deleted))
    accept(cli, lesson="linter")
    write(habits, bullets(kept))
    assert rows(cli)[0]["replay"]["corrections"] == []


def test_a_link_survives_one_rewording_after_another(cli, habits):
    write(habits, bullets("Install packages with pnpm, never npm."))
    accept(cli, script="echo pnpm", lesson="pnpm")
    for wording in ("Install dependencies with pnpm, never npm.", "Add dependencies with pnpm, never yarn."):
        write(habits, bullets(wording))
        assert row(cli)[1] != "pass"
        cli("replay", "run", "--all")
        assert row(cli)[1] == "pass"


def test_a_correction_can_be_linked_once_its_lesson_is_written(cli, lessons):
    accept(cli, lesson="Quote paths")
    write(lessons, bullets("Quote paths."))
    accept(cli, lesson="Quote paths")
    assert rows(cli)[0]["replay"]["corrections"] == ["pnpm"]


def test_korean_costs_more_tokens_for_its_length(cli, habits):
    write(habits, bullets("a" * 38, "가" * 38))
    assert [each["tokens"] for each in rows(cli)] == [10, 39]


def test_it_changes_nothing_but_its_cache(cli, lessons, home, state):
    configure(language="en")
    accept(cli, lesson="Use pnpm")
    ablate(cli)
    shutil.rmtree(state / "cache")
    before = contents(home)
    cli("status")
    shutil.rmtree(state / "cache", ignore_errors=True)
    assert contents(home) == before


@pytest.fixture
def worktree(cli, claude_md, project, tmp_path):
    commit(project, "2026-03-01", {})
    git(project, "worktree", "add", tmp_path / "tree")
    accept(cli, lesson="Use pnpm")
    cli("replay", "run", "--all")
    os.chdir(tmp_path / "tree")
    write("CLAUDE.md", bullets("Use care in this project.", OTHER))
    cli("replay", "run", "--all", code=1)
    return tmp_path / "tree"


def test_a_rule_that_is_reworded_in_a_worktree_keeps_its_correction(cli, worktree):
    assert cli.json("status")["corrections_without_a_rule"] == []
    assert rows(cli)[0]["commands"][0] == "memory-loop replay blame pnpm"


def test_a_failure_in_another_checkout_is_blamed_there(cli, worktree, project):
    os.chdir(project)
    assert "pnpm failed in" in cli("status").out
    assert rows(cli)[0]["commands"][0] == f"(cd {worktree} && memory-loop replay blame pnpm)"
    shutil.rmtree(worktree)
    assert [take_the_next_step(cli) for _ in range(2)] == ["unreplayed", "unmeasured"]


def test_a_deliberate_change_ends_with_retiring_its_correction(cli, claude_md):
    accept(cli, lesson="Use pnpm")
    write(claude_md, bullets("Use yarn in this project.", OTHER))
    cli("replay", "run", "--all", code=1)
    assert [take_the_next_step(cli) for _ in range(2)] == ["outgrown", "uncorrected"]


def test_a_deleted_rule_that_is_put_back_is_replayed(cli, claude_md):
    accept(cli, lesson="Use pnpm")
    write(claude_md, bullets(OTHER))
    cli("replay", "run", "--all", code=1)
    cli("replay", "resolve", "pnpm", "--note", "seen")
    assert "memory-loop correction retire pnpm" in printed_commands(cli("status").out)
    write(claude_md, bullets(OTHER, "To install, use pnpm."))
    assert "memory-loop replay run pnpm" in printed_commands(cli("status").out)


def test_a_rewording_is_not_charged_with_earlier_violations(cli, project):
    claude_md, reworded = write(project / "CLAUDE.md", bullets(RULE)), "Run all the tests before committing."
    old = Log("old").prompt().given(bullets(RULE)).bash("git commit").says().save()
    watch(cli, {**LINKED, "after": [LINKED["after"], {"says": "tests pass"}]})  # which no guard can apply
    cli("audit")
    cli("audit", "mark", "tested", old.calls[0], "confirmed")
    cli("correction", "add", case(script="echo pnpm", lesson="before committing"))
    assert take_the_next_step(cli) == "ignored"

    write(claude_md, bullets(reworded))
    cli("monitor", "accept", "tested", day="2026-03-04")
    for day, commands, expected in (
        ("03", [], ("stale", "unreplayed")),
        ("05", ["pytest"], ("obeyed", "unreplayed")),
        ("06", [], ("broken", "unread")),
    ):
        assert cli.json("prune")["keep"][0]["reason"] == "broken"
        Log(day, day=f"2026-03-{day}").prompt().given(bullets(reworded)).bash(
            *commands, "git commit"
        ).says().save()
        cli("audit")
        [found] = rows(cli)
        assert (found["audit"]["status"], found["reason"]) == expected


def test_monitors_that_no_session_has_tested_are_named(cli, project):
    write(project / "CLAUDE.md", bullets(RULE))
    assert "/memory-loop:audit" in cli("status").out
    watch(cli, LINKED)
    cli("audit")
    out = cli("status").out
    assert "accepted monitors yet: tested" in out
    assert "/memory-loop:audit" not in out
