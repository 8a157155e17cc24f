"""What may and may not change between two runs of one experiment, and what a damaged folder does."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.support import FIXTURES, contents, wait_until, write
from tests.support.checkout import commit_all, git
from tests.support.experiment import REMEMBERS, experiment, report, run, task, trials


def workspace():
    """The one from which 1.1.0 made fixtures/half-finished-experiment, with --max-cost 3."""
    files = {
        ".gitignore": ".env\n.venv/\n*.log\n",
        ".env": "KEY=1\n",
        "app.py": "print(1)\n",
        "run.log": "old\n",
        "golden/answer": "42\n",
        "golden/last.log": "old\n",
        ".venv/pyvenv.cfg": "home = /usr/bin\n",
        ".venv/lib/site.py": "",
    }
    for name, content in files.items():
        write(f"repo/{name}", content)
    Path("repo/.venv/lib64").symlink_to("lib")
    Path("repo/.venv/shell").symlink_to("/bin/sh")
    costs = """echo '{"type": "usage", "cost_usd": 1}' > "$MEMORY_LOOP_TRACE" """
    experiment(REMEMBERS + costs, workspace="repo", hide=["repo/golden"])
    return commit_all(Path("repo"))


def fingerprint(cli):
    return cli.json("experiment", "plan", "e.json")["fingerprints"]["fresh"]


def test_results_of_1_1_0_resume_and_from_then_on_ignore_what_git_does(cli):
    workspace()
    shutil.copytree(FIXTURES / "half-finished-experiment", "out")
    stored = trials()
    run(cli, "--max-cost", 2, code=3)
    write("repo/run.log", "new")
    run(cli)
    assert (trials()[:3], len(trials())) == (stored, 7)
    assert {each["answer"] for each in trials("replay")} == {"fact a"}


def test_results_of_1_1_0_are_refused_after_a_real_change(cli):
    workspace()
    shutil.copytree(FIXTURES / "half-finished-experiment", "out", copy_function=shutil.copy)
    os.utime(write("repo/app.py", "print(2)\n"), (2**32, 2**32))
    assert (
        "snapshot differs from that of the stored trials (app.py was written since)" in run(cli, code=2).err
    )


@pytest.mark.parametrize("layout", ["a repository", "no repository", "ignored by the repository above"])
def test_ignored_files_are_copied_but_do_not_count(cli, project, layout):
    workspace()
    if layout != "a repository":
        shutil.rmtree("repo/.git")
    if layout == "ignored by the repository above":
        write(".gitignore", "repo/\n")
        commit_all(project)
    write("repo/inner/.gitignore", "cache\n")
    commit_all(Path("repo/inner"))
    before = fingerprint(cli)
    for name in (".env", "run.log", "golden/last.log", ".venv/new", "inner/cache", "new/only.log"):
        write(f"repo/{name}", "changed")
    assert fingerprint(cli) == before
    write("repo/inner/code", "counts")
    assert fingerprint(cli)["snapshot"] != before["snapshot"]

    experiment("cat .env .venv/new", workspace="repo")
    assert "includes .env" in run(cli, "--arm", "fresh").err
    assert {each["answer"] for each in trials()} == {"changedchanged"}


def test_a_file_that_is_tracked_or_a_check_counts_though_it_fits_an_ignore_rule(cli):
    git(workspace(), "add", "--force", "run.log")
    experiment(workspace="repo", hide=["repo/.venv/lib"])
    run(cli, "--arm", "fresh")
    write("repo/run.log", "new")
    write("repo/.venv/lib/site.py", "new")
    write("repo/한글.txt", "")
    Path("repo/app.py").unlink()
    named = "app.py is gone, run.log has changed, 한글.txt is new, .venv/lib/site.py has changed"
    assert f"snapshot, tests differs from that of the stored trials ({named})" in run(cli, code=2).err


def test_a_plan_runs_nothing_that_the_repository_names(cli, project):
    monitor = write("monitor", f"#!/bin/sh\ntouch {project}/ran\n").absolute()
    monitor.chmod(0o755)
    git(workspace(), "config", "core.fsmonitor", monitor)
    fingerprint(cli)
    assert not (project / "ran").exists()
    git("repo", "ls-files", "--others")
    assert (project / "ran").exists()


@pytest.mark.parametrize(
    ("key", "change"), [("judge", {"judge_model": "opus"}), ("mode", {"env_files": False})]
)
def test_the_judge_and_the_mode_are_in_the_fingerprint(cli, key, change):
    tasks = [task("a"), task("b"), task("c", checks=[{"judge": "It was polite."}])]
    experiment(tasks=tasks)
    run(cli, "--arm", "learning")
    experiment(tasks=tasks, **change)
    assert f"error: {key} differs" in run(cli, code=2).err


def test_an_orphan_of_a_killed_run_cannot_write_into_the_resumed_knowledge(cli, project):
    """It sheds every trace of its run, so the guardian cannot end it."""
    orphan = """
    echo $$ > $2/orphan.new; mv $2/orphan.new $2/orphan
    until [ -e $2/resumed ]; do sleep 0.05; done; mkdir -p $1; echo stale > $1/stale; touch $2/written
    """
    program = write(project / "orphan.sh", orphan)
    detach = "python -ISc 'import os, sys; os.setsid(); os.execve(sys.argv[1], sys.argv[1:], {})'"
    script = f"""{REMEMBERS}
    [ -e {project}/written ] && exit
    if [ -e {project}/orphan ]; then
        touch {project}/resumed; until [ -e {project}/written ]; do sleep 0.05; done
    else
        ({detach} /bin/sh {program} "$MEMORY_LOOP_KNOWLEDGE" {project} >/dev/null 2>&1 &)
        sleep 600
    fi"""
    experiment(script, timeout=20)
    killed = cli.spawn("experiment", "run", "e.json", "--out", "out")
    wait_until((project / "orphan").exists)
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    run(cli)
    assert (project / "written").exists()
    assert contents(project / "out/frozen") == contents(project / "out/knowledge") == {"notes": b"fact a\n"}


def test_damaged_lines_are_skipped_and_their_trials_made_again(cli):
    experiment()
    run(cli)
    *whole, last = trials()
    damaged = [
        {key: value for key, value in last.items() if key != lost} for lost in ("arm", "used", "model")
    ]
    wrong = {"arm": "other", "status": "maybe", "cost_usd": "1", "message": [], "repeat": True, "judged": 1}
    damaged += [{**last, key: value} for key, value in wrong.items()]
    lines = [*map(json.dumps, whole + damaged), '{"cost_usd": NaN}', "[]", '{"arm": "fre']
    write("out/trials.jsonl", "\n".join(lines))
    assert cli("experiment", "report", "out").err.count("skipped a damaged line") == len(damaged) + 3
    assert run(cli).err.count("skipped a damaged line") == len(damaged) + 3
    assert sum(arm["runs"] for arm in report(cli)["arms"].values()) == 7


@pytest.mark.parametrize(
    "damage", [{"scenarios": {"exact_replay": 1}}, {"fingerprints": {"fresh": []}}, {"warnings": [1]}]
)
def test_a_damaged_manifest_is_named(cli, damage):
    experiment()
    run(cli, "--arm", "fresh")
    write("out/manifest.json", {**json.loads(Path("out/manifest.json").read_bytes()), **damage})
    assert "manifest.json is missing or damaged" in cli("experiment", "report", "out", code=2).err


def test_an_ignored_file_that_quotes_the_knowledge_draws_a_warning_and_a_copy_is_hidden(cli):
    workspace()
    lesson = write("k.md", "The staging server listens on port 4817.").read_text()
    write("repo/.venv/copy", lesson)
    for name in ("run.log", ".venv/lib/notes", "golden/last.log"):
        write(f"repo/{name}", f"As we know: {lesson}")
    experiment("ls .venv", workspace="repo", hide=["repo/golden"], knowledge={"files": ["k.md"]})
    warnings = cli.json("experiment", "plan", "e.json")["warnings"]
    assert [each.split()[0] for each in warnings if "quotes" in each] == ["run.log", ".venv/lib/notes"]
    run(cli, "--arm", "fresh")
    assert trials()[0]["answer"].split() == ["lib", "lib64", "pyvenv.cfg"]


def test_frozen_knowledge_is_not_learned_again_for_a_lost_line(cli):
    experiment()
    run(cli, "--arm", "learning", "--arm", "fresh")
    write("out/trials.jsonl", "".join(json.dumps(each) + "\n" for each in trials("fresh")))
    run(cli, "--arm", "replay")
    assert {each["answer"] for each in trials("replay")} == {"fact a"}
