import os
import signal

import pytest

from memory_loop.isolation import workspace
from tests.support import wait_until, write
from tests.support.checkout import commit_all, git
from tests.support.replay import accept, case, events, is_running


@pytest.mark.parametrize(
    ("fields", "cause", "message"),
    [
        ({"script": "echo pnpm; echo broken >&2; exit 4"}, "exit", "exited with 4: broken"),
        ({"agent": {"type": "command", "argv": ["no-such-agent"]}}, "start", "no-such-agent"),
        ({"script": "yes"}, "output", "more than 16 MB"),
        ({"script": 'echo "{" > "$MEMORY_LOOP_TRACE"'}, "trace", "line 1"),
        ({"checks": [{"not-script": ["no-such-check"]}]}, "check", "no-such-check"),
    ],
)
def test_an_error_is_neither_a_pass_nor_a_failure(cli, fields, cause, message):
    [run] = cli.json("replay", "check", case(**fields), code=3)["runs"]
    assert (run["status"], run["cause"]) == ("error", cause)
    assert message in run["message"]


def stubborn(pid_file):
    return f"trap '' TERM; sleep 600 & echo $! > {pid_file}.new; mv {pid_file}.new {pid_file}; wait"


def test_a_time_out_ends_the_whole_group(cli, tmp_path):
    assert (
        "timed out" in cli("replay", "check", case(script=stubborn(tmp_path / "pid"), timeout=1), code=3).out
    )
    wait_until(lambda: not is_running((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_the_group_and_keeps_what_finished(cli, state, tmp_path, ending):
    accept(cli, "a-slow", stubborn(tmp_path / "pid"))
    accept(cli, "b-quick", "echo pnpm")
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = cli.spawn("replay", "run", "--all", "--jobs", 2, prelude=prelude)
    wait_until(
        lambda: (tmp_path / "pid").exists() and b'"ran"' in (state / "replay/journal.jsonl").read_bytes()
    )
    process.send_signal(ending)
    assert "interrupted" in process.communicate()[1]
    assert process.returncode == 3
    wait_until(lambda: not is_running((tmp_path / "pid").read_text()))
    assert [event["correction_id"] for event in events()] == ["b-quick"]
    assert not os.listdir(tmp_path / "tmp")


def test_a_child_left_behind_neither_delays_the_answer_nor_survives(cli, tmp_path):
    cli("replay", "check", case(script=f"sleep 600 & echo $! > {tmp_path}/pid; echo pnpm", timeout=60))
    wait_until(lambda: not is_running((tmp_path / "pid").read_text()))


def test_nothing_in_a_copy_leads_back(project, tmp_path):
    write(project / "secret.md", "OLD")
    commit_all(project)
    git(project, "remote", "add", "origin", "/real/remote")
    git(project, "worktree", "add", tmp_path / "tree")
    tree = tmp_path / "tree"
    (tree / "secret.md").rename(tree / "kept.md")
    write(tree / "kept.md", "new")
    write(tree / "module/.git", "gitdir: /real/module")
    (tree / "outward").symlink_to(project)
    (tree / "inward").symlink_to(tree / "kept.md")
    os.mkfifo(tree / "pipe")

    copy = tmp_path / "scratch/copy"
    copy.parent.mkdir()
    workspace.copy(tree, copy)
    assert sorted(os.listdir(copy)) == [".git", "inward", "kept.md", "module"]
    assert os.listdir(copy / "module") == []
    assert (copy / "inward").resolve() == copy / "kept.md"
    assert git(copy, "remote") == git(copy, "status", "--short") == ""
    assert "OLD" not in git(copy, "log", "--all", "-p")
