"""Corrections in several projects, in worktrees, and among a team."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from memory_loop.core.errors import Refused
from memory_loop.core.text import is_korean
from memory_loop.replay import review
from memory_loop.replay.commands import open_replay
from tests.support import FIXTURES, ROOT, bullets, configure, json_lines, wait_until, write
from tests.support.checkout import commit_all, git
from tests.support.replay import OBEYS_THE_LESSON, accept, case, reach_session, traces

LESSON, REVERSED = "Use pnpm in this project.", "Use npm in this project."


@pytest.fixture(autouse=True)
def repository(project):
    write("CLAUDE.md", bullets(LESSON))
    commit_all(project)


def listed(cli):
    return cli.json("correction", "list")["corrections"]


def test_an_id_belongs_to_its_project(cli, project, tmp_path, monkeypatch):
    accept(cli)
    accept(cli, "unique")
    monkeypatch.chdir(write(tmp_path / "other/CLAUDE.md", bullets(REVERSED)).parent)
    accept(cli)
    assert [run["folder"] for run in cli.json("replay", "run", "pnpm", "unique", code=1)["runs"]] == [
        str(tmp_path / "other"),
        str(project),
    ]
    assert [(each["status"], each["last_result"]) for each in listed(cli)[:2]] == [
        ("accepted", None),
        ("accepted", "fail"),
    ]

    monkeypatch.chdir(tmp_path)
    first = listed(cli)[0]["name"]
    assert f"{first} ({project})" in cli("correction", "retire", "pnpm", code=2).err
    cli("correction", "retire", first)
    assert [each["status"] for each in listed(cli)] == ["retired", "accepted", "accepted"]


def test_a_correction_outlives_its_worktree_and_a_run_tests_the_checkout_it_starts_in(
    cli, project, tmp_path, monkeypatch
):
    write("agent.sh", OBEYS_THE_LESSON)
    commit_all(project)
    tree = tmp_path / "tree"
    git(project, "worktree", "add", tree)
    monkeypatch.chdir(tree)
    accept(cli, lesson="Use pnpm", agent={"type": "command", "argv": ["sh", "agent.sh"]})
    assert (listed(cli)[0]["project"], listed(cli)[0]["lesson"][13:]) == (
        str(project),
        f"{project}/CLAUDE.md",
    )
    write("CLAUDE.md", bullets(REVERSED))
    assert f"In {tree}\n" in cli("replay", "run", "pnpm", code=1).out

    monkeypatch.chdir(project)
    assert f"(cd {tree} && memory-loop replay blame pnpm)" in cli("replay", "status").out
    git(project, "worktree", "remove", "--force", tree)
    assert "(cd" not in cli("replay", "status").out
    write("CLAUDE.md", bullets(REVERSED))
    found = cli.json("replay", "blame", "pnpm")
    assert ([each["change"] for each in found["culprits"]], found["changes"]) == (["reworded"], 1)
    write("CLAUDE.md", bullets(LESSON))
    assert f"In {project}\n" in cli("replay", "run", "pnpm").out


def test_a_script_that_only_the_worktree_has_is_found_from_elsewhere(cli, project, tmp_path, monkeypatch):
    git(project, "worktree", "add", tmp_path / "tree")
    monkeypatch.chdir(write(tmp_path / "tree/agent.sh", "echo pnpm").parent)
    accept(cli, agent={"type": "command", "argv": ["sh", "agent.sh"]})
    monkeypatch.chdir(project)
    cli("replay", "run", "pnpm")


def test_naming_corrections_runs_those_and_settles_what_they_owe(cli):
    for name in "abc":
        accept(cli, name)
    cli("correction", "add", case("pending"))
    assert "only accepted" in cli("replay", "run", "a", "pending", code=2).err
    reach_session(5)
    assert [run["correction_id"] for run in cli.json("replay", "run", "b", "a", "a")["runs"]] == ["a", "b"]
    assert cli.json("replay", "status")["due"] == ["c"]


def test_one_that_never_passed_says_so_and_a_retired_one_leaves_the_status(cli):
    accept(cli, "never", "echo npm")
    accept(cli, "once")
    cli("replay", "run", "--all", code=1)
    write("CLAUDE.md", bullets(REVERSED))
    assert [run["never_passed"] for run in cli.json("replay", "run", "--all", code=1)["runs"]] == [
        True,
        False,
    ]
    assert cli("replay", "status").out.count("never passed") == 2
    cli("correction", "retire", "never")
    assert "never" not in cli("replay", "status").out
    assert cli.json("replay", "status")["open_regressions"] == ["once"]


def test_only_what_was_shown_is_accepted(cli):
    cli("correction", "add", case("a"), case("b"))
    replay = open_replay()
    shown = replay.named("a", "b")
    cli("correction", "add", case("b", "rm -rf ."))
    with pytest.raises(Refused, match="b has just been changed"):
        review.accept(replay.store, shown, replay.projects)
    assert [each["status"] for each in listed(cli)] == ["pending", "pending"]


@pytest.mark.parametrize("accepted_again", [False, True])
def test_a_run_says_nothing_of_a_correction_that_changed_meanwhile(cli, project, accepted_again):
    accept(
        cli,
        script=f"touch {project}/began; until test -e {project}/go; do sleep 0.05; done; echo pnpm",
        timeout=60,
    )
    reach_session(5)
    process = cli.spawn("replay", "run")
    wait_until((project / "began").exists)
    cli("correction", "add", case(script="echo npm"))
    if accepted_again:
        cli("correction", "accept", "pnpm")
    write("go", "")
    process.communicate()
    [now] = listed(cli)
    assert (now["last_result"], now["has_passed"], now["next_checkpoint"]) == (
        None,
        False,
        10 if accepted_again else None,
    )


def test_a_baseline_of_format_1_says_nothing_of_files_that_it_never_kept(cli, state, habits, project):
    shutil.copytree(FIXTURES / "format-1/state", state)
    shutil.copy(FIXTURES / "format-1/HABITS.md", habits)
    journal = state / "replay/journal.jsonl"
    write(journal, journal.read_text().replace('"/"', json.dumps(str(project))))
    assert cli.json("replay", "blame", "drain")["changes"] == 0


def damaged(value):
    """Each copy of a JSON value with one key dropped, or one value of another type."""
    for key in list(
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        for other in (None, 7 if isinstance(value[key], str) else "x", [[]], *damaged(value[key])):
            yield (
                {**value, key: other} if isinstance(value, dict) else [*value[:key], other, *value[key + 1 :]]
            )
        if isinstance(value, dict):
            yield {name: each for name, each in value.items() if name != key}


def test_no_damaged_key_in_the_journal_gives_a_traceback(cli, state):
    accept(cli, lesson="Use pnpm", wrong="npm")
    write("CLAUDE.md", bullets(REVERSED))
    cli("replay", "run", "pnpm", code=1)
    journal = state / "replay/journal.jsonl"
    records, skipped = json_lines(journal), 0
    for at, record in enumerate(records):
        for line in damaged({**record, "events": []} if "events" in record else record):
            write(
                journal,
                "".join(json.dumps(each) + "\n" for each in (*records[:at], line, *records[at + 1 :])),
            )
            skipped += "damaged line" in cli("replay", "status", code=None).err
            cli("correction", "show", "pnpm", code=None)
    assert skipped > 100


def test_a_teammate_adds_an_exported_folder_with_one_review(cli, project, tmp_path, monkeypatch):
    monitor = {"id": "add", "when": {"invokes": "pnpm"}, "must": {"invokes": "pnpm add"}}
    cli("monitor", "add", write("m.json", monitor))
    cli("monitor", "accept", "add")
    write("tools/agent.sh", f"{traces('pnpm add x')}; {OBEYS_THE_LESSON}")
    agent = {"type": "command", "argv": ["sh", "tools/agent.sh"]}
    [rule] = cli.json("status")["lessons"]
    accept(cli, "a", agent=agent, lesson=rule["ref"], checks=[{"obeys": "add"}, {"equals": "pnpm"}])
    accept(cli, "b", "cat CLAUDE.md", workspace=".", checks=[{"contains": "pnpm"}])
    assert cli.json("correction", "export", "team/cases")["files"] == [
        "team/cases/a.yaml",
        "team/cases/b.yaml",
    ]
    assert str(tmp_path) not in "".join(path.read_text() for path in project.glob("team/cases/*"))
    mine = write("team/cases/b.yaml", (project / "team/cases/b.yaml").read_text() + "# mine\n")
    assert "--force" in cli("correction", "export", "team/cases", code=2).err
    assert "# mine" in mine.read_text()
    (project / "linked").mkdir()
    (project / "linked/a.yaml").symlink_to(tmp_path / "elsewhere")
    assert "is a link" in cli("correction", "export", "linked", "--force", code=2).err
    write("team/package.json", {"name": "no case"})

    monkeypatch.setenv("MEMORY_LOOP_HOME", str(tmp_path / "theirs"))
    monkeypatch.chdir(shutil.move(project, tmp_path / "clone"))
    assert "2 passed" in cli("replay", "check", "team").out
    shown = cli("correction", "add", "team").out
    assert shown.count("runs in") == 2
    cli(*shlex.split(shown.rpartition("memory-loop ")[2]))
    assert "2 passed" in cli("replay", "run", "--all").out
    assert cli.json("status")["lessons"][0]["replay"]["corrections"] == ["a"]


def test_several_cases_are_added_all_or_none(cli):
    good = json.loads(case().read_text())
    for second, message in (
        ({**good, "id": "b", "checks": [{"regex": "("}]}, "[1].checks[0]"),
        (good, "two cases"),
    ):
        assert message in cli("correction", "add", "-", stdin=json.dumps([good, second]), code=2).err
    assert listed(cli) == []


def test_the_github_actions_example_fails_the_job_when_a_rule_breaks(cli):
    workflow = yaml.safe_load((ROOT / "examples/github-actions/replay.yml").read_bytes())
    assert set(workflow[True]) == {"pull_request"}  # YAML reads the key `on` as true
    steps = workflow["jobs"]["replay"]["steps"]
    [step] = [each for each in steps if each.get("run", "").startswith("memory-loop ")]
    assert [each for each in steps if "secrets." in str(each)] == [step]
    write("cases/pnpm.json", case().read_text())
    arguments = shlex.split(step["run"])[1:]
    cli(*arguments)
    write("CLAUDE.md", bullets(REVERSED))
    cli(*arguments, code=1)
    assert "<failure" in Path(steps[-1]["with"]["path"]).read_text()


def test_a_korean_screen_is_korean_and_the_json_is_not(cli):
    configure(language="ko")
    accept(cli, checks=[{"contains": "pnpm"}])
    accept(cli, "broken", "exit 1")
    write("CLAUDE.md", bullets("Use yarn in this project."))
    screens = [
        cli("replay", *words.split(), code=None).out
        for words in ("run --all", "status", "show pnpm", "blame pnpm")
    ]
    screens += [cli("correction", *words.split()).out for words in ("list", "show pnpm")]
    for english in (
        "expected",
        "answered",
        "passed",
        "accepted",
        "attempt",
        "changed",
        "exited",
        "cost",
        "FAIL",
    ):
        assert english not in "".join(screens)
    [run] = cli.json("replay", "status")["errors"]
    assert (is_korean(run["message"]), is_korean(run["message_ko"])) == (False, True)


def test_a_run_in_another_worktree_of_a_bare_repository_tests_that_one_on_its_branch(
    cli, tmp_path, monkeypatch
):
    git(tmp_path, "clone", "--bare", "project", "bare")
    for name in ("one", "two"):
        git(tmp_path / "bare", "worktree", "add", f"../{name}")
    monkeypatch.chdir(tmp_path / "one")
    accept(cli, script="git branch --show-current", workspace=".", checks=[{"equals": "two"}])
    monkeypatch.chdir(tmp_path / "two")
    cli("replay", "run", "pnpm")
