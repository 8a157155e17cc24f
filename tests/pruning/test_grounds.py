"""Runs that pass without a rule, and still are no ground for dropping it."""

import os

import pytest

from tests.support import bullets, configure, write
from tests.support.ledger import ablate, correct, follow, knows, lines, printed_commands, rows
from tests.support.replay import accept, traces
from tests.support.sessions import LINKED, RULE, Log, commit, git, watch

BLACK, BANDIT = "Always run black before you commit.", "Always run bandit before you commit."
SHORT, LONG = "Store times in UTC.", "Always convert every time to UTC before you save it."


@pytest.fixture(autouse=True)
def claude_md(project):
    git(project, "init")
    return write(project / "CLAUDE.md", bullets(BLACK))


def reasons(found):
    return [each["reason"] for each in found["keep"]]


def said(cli, *arguments):
    return " ".join(cli(*arguments).out.split())


def test_a_link_returns_only_with_the_words_once_its_rule_was_seen_gone(cli, claude_md):
    correct(cli, "black", "before you commit")
    write(claude_md, bullets(SHORT))
    cli("replay", "run", "--all")
    write(claude_md, bullets(BANDIT))
    assert reasons(cli.json("prune")) == ["untested"]
    write(claude_md, bullets(BLACK))
    assert rows(cli)[0]["replay"]["corrections"] == ["black"]


def test_a_phrase_that_named_no_rule_is_not_linked_by_likeness(cli, claude_md):
    write(claude_md, bullets("Always run gitleaks on the changed files before you commit."))
    correct(cli, "black", "Always run black on the changed files before you commit")
    cli("replay", "run", "--all")
    assert (rows(cli)[0]["standing"], reasons(cli.json("prune"))) == ("untested", ["untested"])


def test_a_guessed_link_drops_nothing_until_it_is_confirmed(cli, claude_md):
    correct(cli, "black", "run black")
    write(claude_md, bullets(BANDIT))
    cli("replay", "run", "--all")
    ablate(cli)
    [row] = rows(cli)
    assert (row["reason"], row["replay"]["guessed"]) == ("guessed", ["black"])
    assert reasons(cli.json("prune")) == ["guessed"]
    assert printed_commands(cli("prune").out) == printed_commands(cli("status").out) == row["commands"]
    assert follow(cli, row["commands"][0], code=0).out.startswith("Drop 1 of 1")
    assert rows(cli)[0]["replay"]["guessed"] == []


def test_a_link_is_no_guess_while_its_phrase_names_the_rule_and_adding_again_renews_it(cli, claude_md):
    correct(cli, "black", "run black")
    write(claude_md, bullets("Always run black before you push."))
    assert len(cli.json("prune", "--dry-run")["would_try"]) == 1
    assert cli.json("correction", "add", "black.json")["lesson"] == rows(cli)[0]["ref"]


@pytest.mark.parametrize(
    ("fields", "is_tried"),
    [
        ({"agent": {"type": "claude"}}, False),
        ({"agent": {"type": "claude"}, "mode": "sandbox"}, True),
        ({}, True),
    ],
)
def test_a_dry_run_that_may_stop_short_of_the_ban(cli, fields, is_tried):
    checks = [{"invokes": "git commit"}, {"not-invokes": "git push --force"}]
    accept(cli, lesson="black", checks=checks, **fields)
    assert reasons(cli.json("prune", "--dry-run", "--bans")) == ([] if is_tried else ["unreached"])
    assert ("correction accept pnpm --sandbox" in said(cli, "prune", "--dry-run")) != is_tried


@pytest.mark.parametrize(
    ("rule", "checks", "is_a_ban"),
    [
        ("Push gently.", [{"not-invokes": "git push --force"}], True),
        ("Push gently.", [{"obeys": {"when": {"invokes": "git push"}, "never": {"runs": "--force"}}}], True),
        ("Never run `git push --force` gently.", [{"equals": "pnpm"}], True),
        ("Install gently, with pnpm.", [{"invokes": "pnpm add"}, {"not-invokes": "npm install"}], False),
        ("Never apologise gently.", [{"not-contains": "sorry"}], False),
    ],
)
def test_a_ban_on_a_command_stays_unless_bans_are_asked_for(cli, claude_md, rule, checks, is_a_ban):
    write(claude_md, bullets(rule))
    correct(cli, "gentle", "gently", f"{traces('git push', 'pnpm add a')}; echo pnpm", checks=checks)
    cli("replay", "run", "--all")
    ablate(cli)
    assert rows(cli)[0]["reason"] == ("ban" if is_a_ban else "needless")
    assert reasons(cli.json("prune")) == (["ban"] if is_a_ban else [])
    assert len(cli.json("prune", "--bans")["drop"]) == 1


def seen_broken(cli, claude_md):
    write(claude_md, bullets(RULE))
    Log("a").given(RULE).prompt().bash("git commit").says().save()
    watch(cli, LINKED)
    cli("audit")
    correct(cli, "tests", "before committing")
    assert reasons(cli.json("prune")) == ["broken"]


def test_a_violation_keeps_its_rule_after_the_monitor_is_edited_or_retired(cli, claude_md):
    seen_broken(cli, claude_md)
    watch(cli, {**LINKED, "when": {"invokes": "git push"}})
    cli("audit")
    assert reasons(cli.json("prune")) == ["broken"]
    cli("monitor", "retire", "tested")
    assert reasons(cli.json("prune")) == ["broken"]


@pytest.mark.parametrize("damage", ["", "not a database"])
def test_damaged_tallies_keep_the_rule(cli, claude_md, state, damage):
    seen_broken(cli, claude_md)
    [database] = state.glob("audit/*.sqlite*")
    write(database, damage)
    assert reasons(cli.json("prune")) == ["evidence"]


def test_a_damaged_line_among_the_monitors_keeps_every_rule(cli, claude_md, state):
    seen_broken(cli, claude_md)
    journal = state / "monitors/journal.jsonl"
    write(journal, journal.read_text().replace('"when"', '"when', 1))
    assert reasons(cli.json("prune")) == ["evidence"]


def test_a_command_agent_cannot_find_the_rule_in_its_copys_history(cli, project):
    commit(project, "2026-01-01", {})
    correct(
        cli, "black", "black", "git log -p | grep -q 'run [b]lack' && echo pnpm || echo npm", workspace="."
    )
    assert reasons(cli.json("prune")) == ["needed"]


@pytest.mark.parametrize(("file", "names"), [("CLAUDE.md", []), ("~/.claude/CLAUDE.md", ["utc"])])
def test_it_says_so_where_a_command_agent_can_read_the_real_file(cli, file, names):
    write(os.path.expanduser(file), bullets(SHORT))
    correct(cli, "utc", SHORT, workspace=".")
    assert cli.json("prune")["drop"][0]["could_read_the_real_file"] == names
    assert ("can still read the real file" in said(cli, "prune")) == bool(names)


def test_runs_during_which_a_rule_file_changed_prove_nothing(cli, claude_md, state):
    correct(cli, "black", "black", f"echo '- More.' >> {claude_md}; echo pnpm")
    assert "a rule file changed" in cli("prune", code=3).err
    assert not list(state.glob("ledger/prune/*.patch"))


def test_a_correction_that_fails_with_every_rule_ends_prune_with_1(cli):
    correct(cli, "black", "black", "echo npm")
    assert cli.json("prune", code=1)["drop"] == []


def test_a_rule_is_not_dropped_on_another_projects_runs_alone(cli, home, project):
    write(home / ".claude/CLAUDE.md", bullets(SHORT))
    os.chdir(write(home / "blog/CLAUDE.md", bullets(LONG)).parent)
    correct(cli, "theirs", "Store times", knows("UTC"))
    cli("replay", "run", "--all")
    os.chdir(project)
    ablate(cli)
    assert rows(cli)[0]["reason"] == "elsewhere"
    assert "only in other projects: theirs (~/blog)" in said(cli, "prune")
    correct(cli, "ours", "Store times")
    assert "ours, theirs (~/blog): passed 14 of 14" in said(cli, "prune")
    assert cli.json("prune")["other_projects"] == [{"id": "theirs", "project": str(home / "blog")}]


@pytest.mark.parametrize("personal", ["CLAUDE.local.md", "mine.md", "~/.claude/CLAUDE.md"])
def test_of_a_shared_rule_and_a_personal_one_the_shared_one_stays(cli, claude_md, personal):
    write(claude_md, bullets(LONG))
    write("CLAUDE.local.md", "@mine.md\n")
    write(os.path.expanduser(personal), bullets(SHORT))
    correct(cli, "long", LONG, knows("UTC"))
    cli("replay", "run", "--all")
    ablate(cli)
    assert rows(cli, "--match", "convert")[0]["reason"] == "unconfirmed"
    correct(cli, "short", SHORT, knows("UTC"))
    found = cli.json("prune")
    assert ([each["text"] for each in found["drop"]], reasons(found)) == ([SHORT], ["team"])


def test_only_personal_files_make_a_shared_rule_dearer_to_drop(cli, tally):
    correct(cli, "black", BLACK, f"echo >> {tally}; echo pnpm")
    assert cli.json("prune", "--dry-run")["runs"] == 14
    write("CLAUDE.local.md", bullets(SHORT))
    assert "also passed 4 of 4 runs" in said(cli, "prune")
    assert lines(tally) == 14 + 4


@pytest.mark.parametrize(
    ("more", "demands", "stays"),
    [
        ("\n  - Never reformat vendor/.", ["Never reformat vendor/."], True),
        ("\n  - vendor 폴더는 수정하지 마세요.", ["vendor 폴더는 수정하지 마세요."], True),
        ("\n  ```\n  - never run this\n  ```", [], False),
        (" Never commit secrets.", ["Never commit secrets."], False),
        ("\n  - Why: a diff must stay small.\n  - It is fast.", [], False),
    ],
)
def test_a_block_with_several_demands(cli, claude_md, more, demands, stays):
    configure(language="en")
    write(claude_md, bullets(BLACK + more))
    correct(cli, "black", "black")
    found = cli.json("prune")
    [rule] = found["keep" if stays else "drop"]
    assert (rule["further_demands"], rule.get("reason")) == (demands, "compound" if stays else None)
    assert ("holds several demands" in said(cli, "prune")) == bool(demands)


def test_exact_copies_share_a_correction_and_an_ablation(cli, claude_md, home):
    write(home / ".claude/CLAUDE.md", "# Me\n\n## Style\n\n" + bullets(BLACK))
    correct(cli, "black", "run black", knows("black"))
    ablate(cli)
    assert [each["effect"]["status"] for each in rows(cli)] == ["helps", "helps"]
    follow(cli, cli.json("prune")["apply"])
    assert [(each["file"], each["replay"]["corrections"]) for each in rows(cli)] == [
        (str(claude_md), ["black"])
    ]
