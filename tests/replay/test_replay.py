import hashlib
import json
from xml.etree import ElementTree

import pytest

from memory_loop.replay.correction import owed
from memory_loop.replay.verdict import confirmed
from memory_loop.trials.result import Result
from tests.support import FIXTURES, bullets, configure, contents, needs_posix, wait_until, write
from tests.support.cli import reminder
from tests.support.replay import accept, case, events, reach_session

LESSON, REVERSED = "Use pnpm in this project.", "Use npm in this project."


@pytest.fixture(autouse=True)
def lesson(habits):
    write(habits, bullets(LESSON))


def status(cli):
    return cli.json("replay", "status")


@pytest.mark.parametrize(
    ("settled", "count", "expected"),
    [(0, 11, []), (0, 12, [5]), (5, 31, []), (5, 32, [25]), (0, 632, [5, 25, 125, 625]), (625, 9999, [])],
)
def test_cadence(settled, count, expected):
    assert owed(7, settled, count) == expected


@pytest.mark.parametrize(
    ("attempts", "allowed", "expected"),
    [
        ("p", 3, "pass"),
        ("ff", 3, "fail"),
        ("fpf", 3, "fail"),
        ("fpp", 3, "pass"),
        ("fe", 3, "error"),
        ("fpe", 3, "error"),
        ("f", 1, "fail"),
        ("fp", 2, "pass"),
    ],
)
def test_a_failure_needs_a_majority(attempts, allowed, expected):
    results = {status[0]: Result(status) for status in ("pass", "fail", "error")}
    verdict = confirmed(iter(results[each] for each in attempts).__next__, allowed)
    assert (verdict.result.status, verdict.attempts, verdict.failures) == (
        expected,
        len(attempts),
        attempts.count("f"),
    )


def test_the_event_is_as_the_contract_gives_it(cli):
    reach_session(7)
    accept(cli)
    reach_session(14)
    assert status(cli)["due"] == ["pnpm"]
    for _ in range(2):
        cli("replay", "run")
    digest = hashlib.sha256(b"pnpm").hexdigest()
    assert events() == [
        {
            "type": "spaced_correction_replay",
            "correction_id": "pnpm",
            "original_session_count": 7,
            "replay_session_count": 12,
            "interval": 5,
            "ran_at_session_count": 14,
            "missed_intervals": [],
            "passed": True,
            "actual_output_digest": digest,
            "expected_output_digest": digest,
            "trace_hash_delta": "",
        }
    ]


@pytest.mark.parametrize(("folder", "jobs"), [("one", 1), ("another place", 4)])
def test_700_sessions_give_the_golden_log(cli, tmp_path, monkeypatch, folder, jobs):
    monkeypatch.setenv("HOME", str(tmp_path / folder))
    habits = write(tmp_path / folder / ".claude/groundwork/HABITS.md", bullets(LESSON))
    for count in range(1, 701):
        reach_session(count)
        if count == 7:
            accept(cli, "z-pnpm")
        if count == 10:
            accept(cli, "a-slow", "sleep 0.05; echo 예", checks=[{"contains": "예"}])
            accept(cli, "m-broken", "exit 1")
        if count == 50:
            cli("correction", "retire", "m-broken")
        if count in (100, 300):
            write(habits, bullets(REVERSED if count == 100 else LESSON))
        if count in (11, 40, 132, 135, 631, 700):
            cli("replay", "run", "--jobs", jobs, code=None)
    log = tmp_path / folder / ".claude/groundwork/memory-loop/replay/events.jsonl"
    assert [(each["correction_id"], each["interval"], each.get("passed")) for each in events()] == [
        ("a-slow", 25, True),
        ("m-broken", 25, None),
        ("z-pnpm", 25, True),
        ("z-pnpm", 125, False),
        ("z-pnpm", 125, None),
        ("a-slow", 125, True),
        ("a-slow", 625, True),
        ("z-pnpm", 625, True),
    ]
    assert log.read_bytes() == (FIXTURES / "golden-events.jsonl").read_bytes()


def test_only_what_is_accepted_and_unchanged_runs(cli, project):
    for name in ("pending", "rejected", "retired", "changed", "same"):
        cli("correction", "add", case(name, f"touch {project}/ran-{name}; echo pnpm"))
    for name in ("retired", "changed", "same"):
        assert f"touch {project}/ran-{name}" in cli("correction", "accept", name).out
    cli("correction", "reject", "rejected")
    cli("correction", "retire", "retired")
    cli("correction", "add", case("changed", f"touch {project}/ran-changed; echo other"))
    reach_session(5)
    cli("correction", "add", "same.json")
    cli("correction", "accept", "same")
    assert cli.json("replay", "run", "--dry-run") == {"would_run": ["same"]}
    assert not list(project.glob("ran-*"))

    cli("replay", "run")
    cli("replay", "run", "--all")
    assert [path.name for path in project.glob("ran-*")] == ["ran-same"]
    shown = cli.json("correction", "show", "changed")
    assert (shown["status"], [each["type"] for each in shown["history"]]) == (
        "pending",
        ["added", "accepted", "added"],
    )
    assert "rejected" in cli("correction", "list").out


def test_a_regression_stays_until_a_person_resolves_it(cli, habits):
    accept(cli)
    reach_session(5)
    assert reminder("session-0") == "memory-loop replay: 1 replay due — run 'memory-loop replay run'"
    write(habits, bullets(REVERSED))
    for shown in (cli("replay", "run", code=1).out, cli("replay", "status").out):
        for part in ("expected  equals: pnpm", "answered  npm", f"reworded: {REVERSED}", f"was: {LESSON}"):
            assert part in shown
    assert [event["type"] for event in events()] == [
        "spaced_correction_replay",
        "regression_against_prior_correction",
    ]

    write(habits, bullets(LESSON))
    cli("replay", "run", "--all")
    cli.add("item", day="2026-01-01")
    assert status(cli)["open_regressions"] == ["pnpm"]
    assert reminder("session-0").endswith("tutor'; 1 open regression — see 'memory-loop replay status'")
    configure(replayEnabled=False)
    assert "regression" not in reminder("new")
    assert status(cli)["session_count"] == 6

    cli("replay", "resolve", "pnpm", "--note", "restored")
    assert status(cli)["open_regressions"] == []
    cli("replay", "resolve", "pnpm", "--note", "again", code=2)


def test_errors_and_audits_leave_the_checkpoint_owed(cli, project):
    accept(cli, "a", f"cat {project}/answer")
    reach_session(5)
    assert "No such file" in cli("replay", "run", code=3).out
    assert (status(cli)["due"], status(cli)["open_regressions"]) == (["a"], [])
    write("answer", "npm")
    accept(cli, "b", "exit 1")
    cli("replay", "run", "--all", code=1)
    assert (status(cli)["due"], status(cli)["open_regressions"]) == (["a"], ["a"])
    assert "spaced_correction_replay" not in {event["type"] for event in events()}


def test_replay_only_observes(cli, home, project):
    write("work/file", "mine")
    cli.add("item")
    accept(cli, script='echo x > file; echo x > "$MEMORY_LOOP_KNOWLEDGE/HABITS.md"', workspace="work")
    reach_session(5)

    def all_but_replays_own():
        kept = {name: data for name, data in contents(home).items() if "replay" not in name}
        return kept, contents(project), cli.json("correction", "show", "pnpm")["case"]

    before = all_but_replays_own()
    cli("replay", "run", code=1)
    assert all_but_replays_own() == before


def test_the_project_gives_the_lessons_wherever_replay_starts(cli, habits, tmp_path, monkeypatch):
    write(habits, bullets(REVERSED))
    write(".groundwork/memory-loop.json", {"extraLessonFiles": ["docs/HABITS.md"]})
    write("docs/HABITS.md", bullets(LESSON))
    accept(cli)
    monkeypatch.chdir(tmp_path)
    assert "1 passed" in cli("replay", "run", "--all").out


def test_two_runs_at_once_settle_a_checkpoint_once(cli):
    accept(cli, script="sleep 0.5; echo pnpm")
    reach_session(5)
    runs = [cli.spawn("replay", "run") for _ in range(3)]
    assert sorted(("Nothing ran" in run.communicate()[1], run.returncode) for run in runs) == [
        (False, 0),
        (True, 0),
        (True, 0),
    ]
    assert len(events()) == 1


def test_a_killed_run_keeps_what_it_finished(cli, state, project):
    accept(cli, "a", f"for _ in $(seq 600); do test -e {project}/go && break; sleep 0.1; done; echo pnpm")
    accept(cli, "b")
    reach_session(5)
    process = cli.spawn("replay", "run", "--jobs", 2)
    wait_until(lambda: status(cli)["due"] == ["a"])
    process.kill()
    process.communicate()
    write("go", "")
    assert [run["correction_id"] for run in cli.json("replay", "run")["runs"]] == ["a"]
    assert [event["correction_id"] for event in events()] == ["b", "a"]


def test_the_cost_cap_leaves_the_rest_owed(cli):
    for name in "abc":
        accept(cli, name, """echo '{"type": "usage", "cost_usd": 0.3}' > "$MEMORY_LOOP_TRACE"; echo pnpm""")
    reach_session(5)
    result = cli("replay", "run", "--max-cost", 0.5, code=3)
    assert "cost $0.6000" in result.out
    assert "--max-cost" in result.err
    assert status(cli)["due"] == ["c"]


def test_verify_accepts_only_a_pass(cli, habits):
    cli("correction", "add", case())
    write(habits, bullets(REVERSED))
    assert "stays pending" in cli("correction", "accept", "pnpm", "--verify", code=1).err
    write(habits, bullets(LESSON))
    assert cli.json("correction", "accept", "pnpm", "--verify")["last_result"] == "pass"


def test_no_script_runs_before_it_is_reviewed(cli, project):
    path = case(wrong="npm", checks=[{"script": ["touch", str(project / "ran")]}])
    assert not cli("correction", "add", path).err
    assert not (project / "ran").exists()
    assert "let it pass" in cli("correction", "accept", "pnpm", "--verify", code=2).err


def test_check_writes_junit_and_no_state(cli, state):
    files = [case("good"), case("bad", r"printf '<npm> \033[2J'"), case("broken", "exit 1")]
    assert "\x1b" not in cli("replay", "check", *files, "--junit", "out/report.xml", code=1).out
    suite = ElementTree.parse("out/report.xml").getroot()
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "<npm>" in suite.find("testcase[@name='bad']/failure").text
    assert not state.exists()


def test_a_torn_journal_line_is_skipped_and_a_newer_format_refused(cli, state):
    accept(cli)
    journal = state / "replay/journal.jsonl"
    write(journal, journal.read_bytes() + b'{"type": "ret')
    assert "damaged line" in cli("replay", "run", "--all").err
    assert status(cli)["corrections"][0]["last_result"] == "pass"
    write(journal, journal.read_bytes() + json.dumps({"format": 3}).encode())
    assert "Update memory-loop" in cli("replay", "run", code=2).err


def test_it_fails_closed_on_a_claude_that_lacks_a_flag(cli, project):
    needs_posix()
    fake = write(
        "old/claude", f'#!/bin/sh\n[ "$1" = --help ] && echo --print --verbose && exit\ntouch {project}/ran'
    )
    fake.chmod(0o755)
    result = cli(
        "replay", "check", case(agent={"type": "claude"}), code=3, PATH=f"{project}/old:/usr/bin:/bin"
    )
    assert "--permission-mode" in result.out
    assert not (project / "ran").exists()


def test_a_project_that_is_gone_is_an_error(cli, project, tmp_path, monkeypatch):
    accept(cli)
    monkeypatch.chdir(tmp_path)
    project.rename(tmp_path / "moved")
    assert "is gone" in cli("replay", "run", "--all", code=3).out


def test_verifying_an_accepted_correction_is_an_audit(cli, habits):
    accept(cli)
    write(habits, bullets(REVERSED))
    cli("correction", "accept", "pnpm", "--verify", code=1)
    assert status(cli)["open_regressions"] == ["pnpm"]


@pytest.mark.parametrize("amount", ["nan", "inf", "-1"])
def test_a_cost_cap_is_an_amount(cli, amount):
    assert "--max-cost" in cli("replay", "run", f"--max-cost={amount}", code=2).err


def test_a_first_replay_run_says_how_to_get_a_correction(cli):
    assert "/memory-loop:correct" in cli("replay", "run").err
    accept(cli)
    assert "no replay is due" in cli("replay", "run").err


def test_status_says_that_a_regression_is_open_after_a_later_pass(cli, project):
    accept(cli, script=f"cat {project}/answer")
    for answer, code in (("pnpm", 0), ("npm", 1), ("pnpm", 0)):
        write("answer", answer)
        cli("replay", "run", "pnpm", code=code)
    out = cli("replay", "status", code=None).out
    assert "regression open" in out
    assert "It has passed since" in out


def test_a_case_with_only_a_judge_draws_no_warning(cli):
    assert not cli("correction", "add", case(checks=[{"judge": "It asks first."}], wrong="rm -rf a")).err
