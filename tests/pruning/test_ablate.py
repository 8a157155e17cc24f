import json

import pytest

from tests.support import bullets, contents, json_lines, wait_until, write
from tests.support.ledger import (
    COSTS_A_DOLLAR,
    ablate,
    answers_as,
    correct,
    follow,
    knows,
    lines,
    rows,
    steps,
)
from tests.support.replay import accept

LESSON, OTHER = "Use pnpm in this project.", "Store every time in UTC."
NEEDS_IT = knows("use pnpm")
HURT_BY_IT = 'grep -q pnpm "$MEMORY_LOOP_KNOWLEDGE"/* && echo npm || echo pnpm'


@pytest.fixture(autouse=True)
def claude_md(project):
    return write(project / "CLAUDE.md", bullets(LESSON, OTHER))


def test_a_plainly_needed_rule_takes_eight_runs_with_any_number_of_corrections(cli, tally):
    for name in "abc":
        correct(cli, name, "Use pnpm", f"echo >> {tally}; {NEEDS_IT}")
    assert cli.json("experiment", "ablate", "--dry-run")["runs"] == 84
    assert (ablate(cli, "--jobs", 4)[0]["verdict"], lines(tally)) == ("helps", 8)


def test_repeats_fixes_the_number_and_a_second_correction_adds_to_the_evidence(cli, tally):
    for name in "ab":
        correct(cli, name, "Use pnpm", f"echo >> {tally}; {NEEDS_IT}")
    [found] = ablate(cli, "--repeats", 5)
    assert (found["verdict"], found["p_value"], lines(tally)) == (
        "helps",
        pytest.approx(3.15e-5, rel=1e-3),
        20,
    )
    assert "cannot reach a verdict" in cli("experiment", "ablate", "--repeats", 2, "--dry-run").err
    assert "verdict" not in cli("experiment", "ablate", "--repeats", 3, "--dry-run").err


def test_dropping_needs_fourteen_clean_runs(cli, claude_md):
    correct(cli, "a", "Use pnpm")
    cli("replay", "run", "--all")
    out = cli("experiment", "ablate", "--repeats", 13).out
    assert "The agent passed without it in 13 of 13 runs." in out
    assert "no proof" in out
    assert steps(cli)[0] == "measure it"
    assert "fails less than 19% of the time without it" in cli("experiment", "ablate").out
    assert steps(cli)[0] == "consider dropping it"
    assert claude_md.read_text() == bullets(LESSON, OTHER)


def test_measuring_again_is_no_second_chance(cli, tmp_path):
    flag = write(tmp_path / "fails", "")
    correct(cli, "a", "Use pnpm", f"test -e {flag} && {{ {NEEDS_IT}; }} || echo pnpm")
    cli("replay", "run", "--all")
    ablate(cli, "--repeats", 1)
    flag.unlink()
    assert ablate(cli)[0]["passed_without"] == 14
    assert steps(cli)[0] == "keep it"
    assert cli.json("prune")["drop"] == []


def test_of_two_rules_that_cover_for_each_other_only_one_is_advised_to_go(cli):
    for name, phrase in (("a", "Use pnpm"), ("b", "UTC")):
        correct(cli, name, phrase, knows("pnpm", "UTC"))
    cli("replay", "run", "--all")
    ablate(cli)
    assert sorted(steps(cli)) == ["consider dropping it", "measure it"]
    while commands := [
        command
        for row in rows(cli)
        if row["reason"] in ("needless", "unconfirmed")
        for command in row["commands"]
    ]:
        follow(cli, commands[0])
    cli("replay", "run", "--all")
    assert [row["effect"]["status"] for row in rows(cli)] == ["stale"]


def test_the_other_corrections_run_for_one_needless_rule_only(cli, tally):
    for name, phrase in (("a", "Use pnpm"), ("b", "UTC")):
        correct(cli, name, phrase, f"echo >> {tally}; echo pnpm")
    assert [each["needed_by"] for each in ablate(cli, "--jobs", 4)] == [[], None]
    assert lines(tally) == 2 * 28 + 1


def test_a_rule_that_another_correction_needs_is_not_advised_to_go(cli):
    correct(cli, "a", "Use pnpm")
    correct(cli, "b", None, NEEDS_IT)
    cli("replay", "run", "--all")
    assert ablate(cli)[0]["needed_by"] == ["b"]
    assert steps(cli)[0] == "keep it"


@pytest.mark.parametrize("flags", [(), ("--repeats", 5)])
def test_the_advice_for_a_rule_that_hurts(cli, flags):
    correct(cli, "a", "Use pnpm", HURT_BY_IT)
    correct(cli, "broken-anyway", "UTC", "echo npm")
    assert ablate(cli, "pnpm", *flags)[0]["verdict"] == "hurts"
    assert steps(cli)[0] == "consider dropping it"
    correct(cli, "b", None, NEEDS_IT)
    ablate(cli, "pnpm", *flags)
    assert steps(cli)[0] == "reword it"


def test_the_arms_differ_in_every_copy_of_that_one_rule(cli, claude_md, habits, project):
    write(claude_md, "# Title\n" + bullets("First.", f"**{LESSON}**", "Last.", LESSON))
    write(habits, bullets(LESSON, OTHER))
    script = f'cat "$MEMORY_LOOP_KNOWLEDGE"/* > $(mktemp {project}/seen.XXXX)'
    accept(cli, script=script, lesson=rows(cli, "--match", "pnpm")[0]["ref"])
    ablate(cli, "Use pnpm", "--repeats", 1)
    assert {path.read_text() for path in project.glob("seen.*")} == {
        claude_md.read_text() + habits.read_text(),
        "# Title\n" + bullets("First.", "Last.", OTHER),
    }


def test_it_runs_only_accepted_corrections_and_leaves_replay_alone(cli, state):
    assert "no accepted correction" in cli("experiment", "ablate", code=2).err
    accept(cli, lesson="Use pnpm")
    accept(cli, "retired", lesson="UTC")
    cli("correction", "retire", "retired")
    cli("experiment", "ablate", "UTC", code=2)
    before = contents(state / "replay")
    assert cli.json("experiment", "ablate", "--dry-run", "--repeats", 5)["runs"] == 10
    assert [each["corrections"] for each in ablate(cli)] == [["pnpm"]]
    assert contents(state / "replay") == before


def test_errors_and_the_cost_cap_are_no_evidence(cli):
    correct(cli, "a", "pnpm", f"{COSTS_A_DOLLAR} exit 1")
    [found] = ablate(cli, "--repeats", 5, "--max-cost", 3, code=3)
    assert (found["pairs"], found["errors"], found["not_run"]) == (0, 3, 7)
    [found] = ablate(cli, code=3)
    assert (found["pairs"], found["errors"], found["not_run"]) == (0, 6, 0)
    assert rows(cli)[0]["effect"] == {"status": "unmeasured"}


def test_it_goes_on_from_the_cost_cap_and_a_whole_result_outranks_a_later_part(cli, tally):
    correct(cli, "a", "pnpm", f"echo >> {tally}; {COSTS_A_DOLLAR} {NEEDS_IT}")
    ablate(cli, "--max-cost", 3, code=3)
    assert (ablate(cli)[0]["verdict"], lines(tally)) == ("helps", 8)
    ablate(cli, "--max-cost", 2, code=3)
    assert (rows(cli)[0]["effect"]["status"], lines(tally)) == ("helps", 10)


def test_a_killed_ablation_resumes(cli, tally):
    correct(cli, "a", "pnpm", f"echo >> {tally}; test $(wc -l < {tally}) -eq 6 && sleep 60; {NEEDS_IT}")
    with cli.spawn("experiment", "ablate", "--repeats", 5) as process:
        wait_until(lambda: lines(tally) == 6)
        process.kill()
    [found] = ablate(cli, "--repeats", 5)
    assert (found["passed_with"], found["passed_without"], lines(tally)) == (5, 0, 11)


def test_runs_of_other_rules_are_not_resumed(cli, claude_md, tally):
    correct(cli, "a", "pnpm", f"echo >> {tally}; {COSTS_A_DOLLAR} {NEEDS_IT}")
    ablate(cli, "--max-cost", 6, code=3)
    write(claude_md, bullets(LESSON, "To install, use pnpm."))
    assert ablate(cli, "this project", "--repeats", 4)[0]["passed_without"] == 4


@pytest.mark.parametrize("was_interrupted", [False, True])
def test_a_model_that_changes_during_an_ablation_gives_no_verdict(cli, tmp_path, tally, was_interrupted):
    model = write(tmp_path / "model", "old")
    switch = f"echo >> {tally}; test $(wc -l < {tally}) -eq 4 && echo new > {model}; "
    correct(cli, "a", "pnpm", switch + answers_as(model) + COSTS_A_DOLLAR + NEEDS_IT)
    if was_interrupted:
        ablate(cli, "--max-cost", 3, code=3)
    assert "model changed" in cli("experiment", "ablate", code=2).err
    assert rows(cli)[0]["effect"]["status"] != "helps"
    assert (ablate(cli)[0]["verdict"], lines(tally)) == ("helps", 12)


def test_a_damaged_line_is_skipped_with_a_warning(cli, state):
    correct(cli, "a", "pnpm", NEEDS_IT)
    ablate(cli)
    path = state / "ledger/ablations.jsonl"
    [record] = json_lines(path)
    keys = [key for key in record if key != "format"]
    damaged = [{key: record[key] for key in record if key != gone} for gone in keys]
    damaged += [{**record, key: wrong} for key in keys for wrong in ([[]], {"a": 1})]
    write(path, "".join(json.dumps(each) + "\n" for each in damaged))
    result = cli("status", "--json")
    assert result.err.count("skipped a damaged line") == len(damaged)
