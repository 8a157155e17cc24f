import os

import pytest

from tests.support import bullets, configure, wait_until, write
from tests.support.ledger import (
    COSTS_A_DOLLAR,
    ablate,
    answers_as,
    correct,
    follow,
    knows,
    lines,
    printed_commands,
    rows,
    steps,
)
from tests.support.sessions import LINKED, RULE, Log, git, watch

NEEDED, USELESS, UNTESTED = "Use pnpm in this project.", "Always write clean code.", "Never push to main."
SHORT, LONG = "Store times in UTC.", "Always convert every time to UTC before you save it."


@pytest.fixture
def claude_md(project):
    return write(project / "CLAUDE.md", bullets(NEEDED, USELESS))


def texts(rules):
    return [rule["text"] for rule in rules]


def test_it_proposes_a_patch_that_is_safe_as_a_whole(cli, claude_md, project, tally):
    git(project, "init")
    before = bullets(NEEDED, LONG, USELESS, SHORT, UNTESTED).replace("\n", "\r\n")
    write(claude_md, before)
    counted = f"echo >> {tally}; "
    correct(cli, "needed", NEEDED, counted + knows("pnpm"))
    correct(cli, "useless", USELESS, counted + "echo pnpm")
    for name, rule in (("short", SHORT), ("long", LONG)):
        correct(cli, name, rule, counted + knows("UTC"))
    assert (cli.json("prune", "--dry-run")["runs"], lines(tally)) == (4 * (4 + 14), 0)

    found = cli.json("prune")
    assert texts(found["drop"]) == [LONG, USELESS]
    assert [(each["text"], each["reason"]) for each in found["keep"]] == [
        (NEEDED, "needed"),
        (SHORT, "covers"),
        (UNTESTED, "untested"),
    ]
    assert found["tokens_saved"] == sum(
        each["tokens"] for each in rows(cli) if each["text"] in (LONG, USELESS)
    )
    assert f"-- {LONG}\r\n" in found["patch"]
    assert (found["runs"], claude_md.read_bytes()) == (lines(tally), before.encode())
    assert [step == "consider dropping it" for step in steps(cli)] == [False, True, True, False, False]

    out = cli("prune").out
    assert "fails less than 19% of the time without it, on these cases, with this model" in " ".join(
        out.split()
    )
    assert (found["runs"], printed_commands(out)) == (lines(tally), rows(cli)[1]["commands"])
    follow(cli, found["apply"])
    assert claude_md.read_bytes() == bullets(NEEDED, SHORT, UNTESTED).replace("\n", "\r\n").encode()
    cli("replay", "run", "--all")
    assert cli.json("prune")["drop"] == []


@pytest.mark.parametrize("is_ablated", [False, True])
def test_one_of_several_exact_copies_stays(cli, claude_md, habits, is_ablated):
    write(claude_md, bullets(NEEDED, UNTESTED, NEEDED))
    correct(cli, "a", NEEDED, knows("pnpm"))
    write(habits, bullets(NEEDED, SHORT))
    if is_ablated:
        ablate(cli)
    follow(cli, cli.json("prune", "--jobs", 3)["apply"])
    assert (claude_md.read_text(), habits.read_text()) == (bullets(NEEDED, UNTESTED), bullets(SHORT))


@pytest.mark.parametrize("lesson", [None, NEEDED])
def test_a_rule_that_only_another_correction_needs_stays(cli, claude_md, lesson):
    correct(cli, "useless", USELESS)
    correct(cli, "other", lesson, knows("clean code"))
    assert USELESS in texts(cli.json("prune")["keep"])


def test_the_same_words_under_an_opposite_heading_are_no_copy(cli, claude_md, home):
    write(claude_md, "# App\n\n## Always do these\n\n- Push to main.\n")
    correct(cli, "a", "Push to main")
    write(home / ".claude/CLAUDE.md", "# Me\n\n## Never do these\n\n- Push to main.\n")
    assert [each["under"] for each in cli.json("prune")["drop"]] == [["Always do these"]]


def test_a_shared_file_must_pass_the_corrections_of_other_projects(cli, home, project, tmp_path):
    write(home / ".claude/CLAUDE.md", bullets(USELESS))
    correct(cli, "here", USELESS)
    os.chdir(write(tmp_path / "other/CLAUDE.md", bullets(NEEDED)).parent)
    correct(cli, "there", NEEDED, knows("clean code"))
    os.chdir(project)
    assert [each["why"] for each in cli.json("prune")["keep"]] == [
        f"there ({tmp_path}/other) failed without it"
    ]


def test_a_rule_that_the_audit_saw_broken_stays(cli, project):
    write(project / "CLAUDE.md", bullets(RULE, USELESS))
    correct(cli, "a", RULE)
    correct(cli, "b", USELESS)
    assert texts(cli.json("prune")["drop"]) == [RULE, USELESS]
    Log("bad").prompt().given(bullets(RULE)).bash("git commit").says().save()
    watch(cli, LINKED)
    cli("audit")
    assert steps(cli) == ["read the violations", "replay it"]
    assert [each["reason"] for each in cli.json("prune")["keep"]] == ["broken"]


def test_nothing_is_proposed_while_a_correction_fails_with_every_rule(cli, claude_md):
    correct(cli, "useless", USELESS)
    correct(cli, "broken", NEEDED, "echo npm")
    found = cli.json("prune", code=1)
    assert (found["drop"], found["patch"]) == ([], "")
    assert "broken fails even with every rule" in found["obstacle"]


def test_an_error_keeps_its_rule_and_is_run_again(cli, claude_md, tmp_path):
    flag = write(tmp_path / "down", "")
    correct(cli, "useless", USELESS, f"test -e {flag} && exit 1; echo pnpm")
    assert cli.json("prune", code=3)["keep"][1]["reason"] == "erred"
    flag.unlink()
    assert texts(cli.json("prune")["drop"]) == [USELESS]


def test_a_failure_gets_no_second_chance_unless_asked(cli, claude_md, tally):
    correct(cli, "a", USELESS, f"echo >> {tally}; test $(wc -l < {tally}) -eq 14 && echo npm || echo pnpm")
    assert [cli.json("prune")["drop"] for _ in range(2)] == [[], []]
    assert lines(tally) == 14
    assert texts(cli.json("prune", "--fresh")["drop"]) == [USELESS]


def test_it_resumes_after_the_cost_cap_and_after_a_kill(cli, claude_md, tally):
    pause = f"echo >> {tally}; test $(wc -l < {tally}) -eq 9 && sleep 60; "
    correct(cli, "a", USELESS, f"{pause}{COSTS_A_DOLLAR} echo pnpm")
    found = cli.json("prune", "--max-cost", 5, code=3)
    assert (found["drop"], found["patch"], found["runs"], found["cost_usd"]) == ([], "", 5, 5)
    with cli.spawn("prune") as process:
        wait_until(lambda: lines(tally) == 9)
        process.kill()
    found = cli.json("prune")
    assert (texts(found["drop"]), found["runs"], found["runs_reused"]) == ([USELESS], 6, 8)


@pytest.mark.parametrize(
    "change",
    [
        lambda cli: write("CLAUDE.md", bullets(UNTESTED, USELESS)),
        lambda cli: correct(cli, "new", None, knows("clean code")),
        lambda cli: (write("model", "new"), cli("replay", "run", "--all")),
    ],
)
def test_a_proposal_lapses_when_anything_behind_it_changes(cli, claude_md, project, change):
    correct(cli, "a", USELESS, answers_as(write(project / "model", "old")) + "echo pnpm")
    cli("prune")
    cli("replay", "run", "--all")
    assert steps(cli)[1] == "consider dropping it"
    change(cli)
    assert "consider dropping it" not in steps(cli)
    assert cli.json("prune")["runs"] > 0


def test_a_failed_replay_withdraws_the_proposal_and_its_runs(cli, claude_md, tmp_path):
    correct(cli, "a", USELESS)
    correct(cli, "other", None, f"test -e {tmp_path}/broken && echo npm || echo pnpm")
    cli("prune")
    write(tmp_path / "broken", "")
    cli("replay", "run", "--all", code=1)
    assert "consider dropping it" not in steps(cli)
    assert cli.json("prune", code=1)["runs_reused"] == 0


def test_a_file_that_no_patch_can_change_is_left_alone(cli, habits):
    write(habits, bullets(USELESS).encode("utf-16"))
    correct(cli, "a", USELESS)
    assert [each["reason"] for each in cli.json("prune")["keep"]] == ["unpatchable"]


def test_it_speaks_korean(cli, claude_md):
    configure(language="ko")
    correct(cli, "a", USELESS)
    assert "규칙 1개를 빼 봅니다." in cli("prune", "--dry-run").out
    assert "19% 미만" in " ".join(cli("prune").out.split())
    assert "판정: 결론 없음" in cli("experiment", "ablate", "--repeats", 4).out
