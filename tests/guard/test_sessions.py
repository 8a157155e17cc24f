"""What a guard does as a session goes on."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import contents, write
from tests.support.guard import Live, decision, guard, told
from tests.support.sessions import LINKED, RULE, commit, git

GREEN = {**LINKED, "after": {"invokes": "pytest", "passed": True}}
FORMATTED = {"id": "formatted", "when": {"edits": "*.py"}, "then": {"invokes": "ruff format"}}
QUIET = {"id": "quiet", "when": {"edits": "*.py"}, "never": {"writes": r"print\("}}


@pytest.fixture(autouse=True)
def rule(project):
    write(project / "CLAUDE.md", f"- {RULE}\n")


@pytest.fixture
def live(cli):
    guard(cli, GREEN)
    return Live().prompt()


@pytest.mark.parametrize(
    ("earlier", "command", "is_blocked"),
    [
        ([], "git commit", True),
        ([], "pytest && git commit", False),
        ([], "git push", False),
        ([], "echo 'git commit'", False),
        ([("pytest", "ok")], "git commit", False),
        ([("pytest", "fails")], "git commit", True),
        ([("pytest", "refused")], "git commit", True),
        ([("echo pytest", "ok")], "git commit", True),
        ([("pytest | tail", "ok")], "git commit", False),
        ([("pytest", "ok"), ("sed -i s/a/b/ a.py", "ok")], "git -C . commit", True),
        ([], "git init /tmp/x && cd /tmp/x && git commit", False),
    ],
)
def test_a_commit_waits_for_tests_that_passed_since_the_last_edit(live, earlier, command, is_blocked):
    for step in earlier:
        live.bash(*step)
    assert live.blocks(command) == is_blocked


def test_the_model_gets_the_rule_and_the_way_out_and_the_person_one_line(live):
    output = live.bash("git commit -m x")
    assert f'"{RULE}"' in told(output)
    assert "first take a step that fits {invokes: pytest, passed: true}" in told(output)
    assert output["systemMessage"] == f"memory-loop: blocked a call (tested): {RULE}"


def test_a_korean_rule_is_announced_in_korean(cli, project):
    write(project / "CLAUDE.md", "- 커밋 전에 반드시 테스트를 실행한다.\n")
    guard(cli, {**GREEN, "lesson": "커밋 전에"})
    assert "호출을 막았습니다" in Live().bash("git commit")["systemMessage"]


@pytest.mark.parametrize(("mode", "expected"), [("remind", None), ("ask", "ask"), ("block", "deny")])
def test_each_mode_acts_in_its_way_and_is_counted(cli, mode, expected):
    guard(cli, GREEN, mode=mode)
    output = Live().bash("git commit")
    assert (decision(output), RULE in told(output)) == (expected, True)
    (listed,) = cli.json("guard", "list")["guards"]
    assert (listed["mode"], listed["acted"], listed["acts"][mode]) == (mode, 1, 1)


def test_the_third_denial_of_a_turn_goes_to_the_person(live):
    tries = [decision(live.bash(f"git commit -m {number}", "refused")) for number in range(4)]
    assert tries == ["deny", "deny", "ask", "ask"]
    assert live.prompt().blocks()


def test_an_agent_that_complies_each_time_never_troubles_the_person(live):
    for _ in range(4):
        live.edit()
        assert live.blocks()
        live.bash("pytest")
        assert live.bash("git commit") == {}


def test_the_agent_is_sent_back_once_and_the_person_then_told_once(cli):
    guard(cli, FORMATTED, mode="ask")
    live = Live().prompt()
    assert live.edit() == {}
    assert live.stop(background_tasks=[{"type": "subagent"}]) == {}
    back, again, silence = live.stop(background_tasks=[{"type": "shell"}]), live.stop(), live.stop()
    assert (decision(back), "{invokes: ruff format} now" in told(back)) == ("block", True)
    assert (list(again), silence) == (["systemMessage"], {})
    assert live.prompt().stop() == {}
    live.edit()
    assert decision(live.stop()) == "block"


def test_a_waiver_outlasts_a_notice_and_ends_with_the_turn(cli):
    guard(cli, {**GREEN, "unless": {"asked": "skip"}})
    live = Live().prompt("skip the tests")
    assert not live.prompt("<task-notification>done").prompt("and hurry", mid_turn=True).blocks()
    assert live.prompt().prompt("<task-notification>skip").blocks()


def test_a_skill_that_the_person_types_satisfies_it(cli):
    guard(cli, {**LINKED, "after": {"uses": "Skill(review)"}})
    assert (Live().prompt("/review now").blocks(), Live().prompt("review").blocks()) == (False, True)


def test_a_line_that_a_write_keeps_is_not_added(cli, project):
    guard(cli, QUIET)
    path = str(write(project / "a.py", "print(1)\n"))
    assert Live().call("Write", file_path=path, content="print(1)\na = 1\n") == {}
    assert "print(2)" in told(Live().call("Write", file_path=path, content="print(1)\nprint(2)\n"))


def test_a_subagents_steps_count_for_its_parent(live):
    live.bash("pytest")
    live.edit(agent="sub")
    assert live.blocks()
    live.bash("pytest", agent="sub")
    assert not live.blocks()


def test_a_test_that_is_still_running_elsewhere_gives_no_verdict(live):
    live.begin("Bash", "sub", command="pytest")
    assert not live.blocks()
    live.event("SubagentStop", agent_id="sub")
    assert live.blocks()


def test_a_test_that_began_before_an_edit_does_not_cover_it(live):
    test, _ = live.begin("Bash", "sub", command="pytest")
    live.edit()
    live.end(test)
    assert live.blocks()


def test_a_look_up_beside_another_may_still_satisfy_it(cli):
    guard(cli, {"id": "first", "when": {"reads": "b.md"}, "after": {"reads": "a.md"}})
    live = Live()
    assert decision(live.call("Read", file_path="b.md")) == "deny"
    live.begin("Read", file_path="a.md")
    assert live.call("Read", file_path="b.md") == {}


def test_hooks_that_run_side_by_side_lose_no_step(live, state):
    with ThreadPoolExecutor(8) as pool:
        outputs = list(
            pool.map(lambda agent: live.begin("Bash", f"a{agent}", command="pytest")[1], range(40))
        )
    notes = json.loads((state / f"monitors/live/{live.log.name}.json").read_bytes())
    assert (outputs, len(notes["running"])) == ([{}] * 40, 40)


@pytest.mark.parametrize("source", ["compact", "resume"])
def test_a_session_that_goes_on_remembers(live, source):
    live.bash("pytest")
    live.event("SessionStart", source=source)
    assert not live.blocks()
    live.edit()
    live.event("SessionStart", source=source)
    assert live.blocks()


@pytest.mark.parametrize("source", ["fork", "resume", None])
def test_a_guard_that_missed_the_start_waits_for_an_edit(live, source):
    late = Live(source)
    assert not late.blocks()
    late.edit()
    assert late.blocks()


def test_a_guard_does_not_trust_its_notes_from_before_it_was_off(cli, live):
    guard(cli, QUIET)
    live.edit()
    cli("guard", "off", "tested")
    assert not live.blocks()
    live.bash("pytest")
    cli("guard", "on", "tested")
    assert not live.blocks()


def test_an_edited_monitor_does_nothing_until_it_is_accepted(cli, live):
    cli("monitor", "add", "-", stdin=json.dumps(LINKED))
    assert not Live().blocks()
    assert "monitor accept tested" in cli("guard", "list").err
    cli("monitor", "accept", "tested")
    assert Live().blocks()


def test_a_guard_serves_its_repository_and_no_other(cli, project, tmp_path):
    commit(project, "2026-01-01", {"sub/a": ""})
    guard(cli, GREEN)
    live = Live(cwd=project / "sub")
    git(project, "worktree", "add", tmp_path / "tree")
    (tmp_path / "other").mkdir()
    assert live.blocks(f"cd {(tmp_path / 'tree').as_posix()} && git commit")
    assert (Live(cwd=tmp_path / "tree").blocks(), Live(cwd=tmp_path / "other").blocks()) == (True, False)


def test_a_user_level_rule_is_guarded_everywhere(cli, home, tmp_path):
    write(home / ".claude/CLAUDE.md", "- Always test everything first.\n")
    guard(cli, {**GREEN, "lesson": "test everything"})
    (tmp_path / "other").mkdir()
    assert Live(cwd=tmp_path / "other").blocks()


@pytest.mark.parametrize(
    ("command", "asks"),
    [
        ("memory-loop guard off tested", True),
        ("cd a && /opt/bin/memory-loop guard off --all", True),
        ("python3 -m memory_loop monitor retire tested", True),
        ("memory-loop guard on tested --mode remind", True),
        ("memory-loop monitor add - <<'EOF'\nid: tested\nEOF", True),
        ("memory-loop monitor retire other", False),
        ("memory-loop guard on tested --dry-run", False),
        ("echo memory-loop guard off tested", False),
    ],
)
def test_the_agent_must_ask_before_it_lifts_a_guard(live, command, asks):
    assert decision(live.bash(command)) == ("ask" if asks else None)


def test_the_notes_hold_no_text_and_do_not_grow(cli, live, state):
    guard(cli, FORMATTED)

    def size_after(rounds):
        for _ in range(rounds):
            live.edit(line="hunter2")
            live.bash("TOKEN=hunter2 pytest")
        return (state / f"monitors/live/{live.log.name}.json").stat().st_size

    live.prompt("hunter2")
    assert size_after(3) + 40 > size_after(100)
    assert "hunter2" not in str(contents(state))


@pytest.mark.parametrize(
    ("command", "is_blocked"), [("cd .. && echo a >a.txt", True), ("cd .. && echo a >../a", False)]
)
def test_a_line_is_read_from_the_folder_in_which_it_began(cli, project, command, is_blocked):
    guard(cli, GREEN)
    live = Live()
    live.bash("pytest")
    live.log.cwd = str(project / "sub")
    call, _ = live.begin("Bash", command=command)
    live.log.cwd = str(project)
    live.end(call)
    assert live.blocks() == is_blocked


def test_a_call_that_esc_cut_off_may_have_run(live):
    live.begin("Bash", command="pytest")
    assert not live.prompt().blocks()
    live.edit()
    assert live.blocks()


def test_a_guard_follows_its_project_through_a_renaming(cli, project, tmp_path, monkeypatch):
    commit(project, "2026-01-01", {})
    commit(tmp_path / "other", "2026-01-02", {"a": ""})
    guard(cli, GREEN)
    monkeypatch.chdir(tmp_path)
    renamed = project.rename(tmp_path / "renamed")
    assert (Live(cwd=renamed).blocks(), Live(cwd=tmp_path / "other").blocks()) == (True, False)


def test_a_file_that_only_the_folder_names_is_seen_after_a_cd(cli, project):
    guard(cli, {**LINKED, "after": {"reads": "docs/plan.md"}})
    live = Live()
    live.log.cwd = str(project / "docs")
    call, _ = live.begin("Bash", command="cat plan.md && cd ..")
    live.log.cwd = str(project)
    live.end(call)
    assert not live.blocks()


def test_a_result_that_is_yet_to_come_may_satisfy_it(cli):
    guard(cli, {**LINKED, "after": {"invokes": "pytest", "prints": "passed"}})
    assert (Live().blocks("pytest && git commit"), Live().blocks("git add . && git commit")) == (False, True)


def test_an_older_test_that_ends_last_does_not_undo_a_newer_one(cli):
    guard(cli, {**FORMATTED, "then": {"invokes": "pytest"}})
    live = Live().prompt()
    older, _ = live.begin("Bash", "sub", command="pytest")
    live.edit()
    live.bash("pytest")
    live.end(older)
    assert live.stop() == {}
