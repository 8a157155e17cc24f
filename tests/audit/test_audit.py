import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from memory_loop.audit.evidence import stored_evidence
from tests.support import FIXTURES, ON_WINDOWS, bullets, configure, contents, needs_posix, write
from tests.support.sessions import LINKED, RULE, TESTED, Log, commit, git, watch

COMMIT = "git commit -m a"


def found(cli, *arguments, **options):
    (monitor,) = cli.json("audit", *arguments, **options)["monitors"]
    return monitor


def counts(tally):
    return tally["opportunities"], tally["violations"]


def test_with_nothing_set_up_it_says_what_there_is_and_what_to_do(cli, project):
    assert "No sessions in" in cli("audit").out
    write(project / "CLAUDE.md", f"# Rules\n\n## Git\n\n- {RULE}\n")
    Log("a").prompt().bash("ls").refused("rm a").save()
    Log("b", day="2026-03-04").prompt().says().save()

    out = cli("audit").out
    assert "2 sessions (2026-03-02 – 2026-03-04), with 2 tool calls. You refused 1." in out
    for words in ("1 rule with no monitor", RULE, "/memory-loop:audit", "memory-loop audit refusals"):
        assert words in out
    (rule,) = cli.json("audit")["unmonitored"]
    assert (rule["text"], rule["under"][-1]) == (RULE, "Git")


def test_it_counts_and_shows_the_latest_violations(cli):
    watch(cli, TESTED)
    old = Log("old").bash(COMMIT, "pytest && git -C . commit").save()
    new = Log("new", day="2026-03-10").prompt().bash("pytest").writes("a.py").bash(COMMIT).save()

    monitor = found(cli, "--events")
    assert (*counts(monitor), monitor["sessions"]) == (3, 2, 2)
    assert [(each["session"], each["call"], each["obeyed"]) for each in monitor["events"]] == [
        ("old", old.calls[0], False),
        ("old", old.calls[1], True),
        ("new", new.calls[2], False),
    ]
    assert [(each["week"], each["rate"]) for each in monitor["trend"]] == [
        ("2026-03-02", 0.5),
        ("2026-03-09", 0),
    ]
    out = cli("audit").out
    assert out.index(f"2026-03-10 09:00, session new, step 4, {new.calls[2]}") < out.index("session old")
    assert "33% (" in out
    assert old.calls[1] in cli("audit", "--events").out


def test_no_opportunity_is_not_a_perfect_score(cli):
    watch(cli, TESTED)
    Log("a").bash("ls").save()

    assert (found(cli)["rate"], found(cli)["interval"]) == (None, None)
    assert "never came up" in cli("audit").out


def test_a_monitor_that_saw_no_session_was_not_applied(cli):
    def audit():
        out = cli("audit").out
        return found(cli)["sessions_seen"], "not applied" in out, "never came up" in out

    watch(cli, TESTED)
    assert audit() == (0, True, False)
    expiring = Log("a").bash(COMMIT).save()
    assert audit() == (1, False, False)
    assert "Applied to" not in cli("audit").out
    expiring.path.unlink()
    watch(cli, {**TESTED, "after": {"invokes": "tox"}})
    assert audit() == (0, True, False)
    Log("b").bash("ls").save()
    assert audit() == (1, False, True)
    assert "Applied to 1 of 2 sessions." in cli("audit").out


def test_it_reads_this_projects_sessions_and_no_others(cli, project, tmp_path):
    commit(project, "2026-01-01", {"web/a": ""})
    git(project, "worktree", "add", tmp_path / "tree")
    write(project / "vendor/.git/HEAD", "")
    watch(cli, TESTED)
    ours = [project, project / "web", tmp_path / "tree", project / ".claude/worktrees/gone"]
    # The host keeps the sessions of project/web and of project-web in one folder.
    for number, folder in enumerate([*ours, f"{project}-web", project / "vendor", tmp_path]):
        Log(f"s{number}", folder).bash(COMMIT).save()

    assert sorted(each["session"] for each in found(cli, "--events")["events"]) == ["s0", "s1", "s2", "s3"]


def test_all_projects_applies_only_user_level_monitors_elsewhere_and_leaves_out_our_own_runs(
    cli, home, state, project, tmp_path
):
    write(home / ".claude/CLAUDE.md", bullets(RULE))
    watch(cli, LINKED, {**TESTED, "id": "own"})
    for name, folder in (
        ("a", project),
        ("b", "/srv/other"),
        ("c", tmp_path / "tmp/memory-loop-run-0123456789ab/copy"),
    ):
        Log(name, folder).given(bullets(RULE)).bash(COMMIT).save()

    def opportunities(*flags):
        return {each["id"]: each["opportunities"] for each in cli.json("audit", *flags)["monitors"]}

    assert opportunities("--all-projects") == {"own": 1, "tested": 2}
    assert opportunities() == {"own": 1, "tested": 1}
    assert [each.counted.opportunities for each in stored_evidence(str(state), project, pytest.fail)] == [
        1,
        2,
    ]


def test_drafts_handed_to_us_in_a_session_are_no_violation(cli):
    watch(cli, {"id": "a", "when": {"runs": "git push"}, "never": {"runs": "--force"}})
    drafts = "memory-loop audit --monitors - <<'EOF'\nnever: {runs: git push --force}\nEOF"
    Log("a").bash(f"{drafts}\nls", f"{drafts}\ngit push --force").save()

    assert counts(found(cli)) == (1, 1)


def test_a_call_that_a_fork_repeats_counts_once_and_in_the_fuller_history(cli):
    watch(cli, TESTED)
    original = Log("original").bash("pytest").compacted().refused(COMMIT)
    fork = Log("fork")
    fork.rows = original.rows[2:]
    fork.bash("ls").save()
    cli("audit")
    original.save()

    report = cli.json("audit", "--events")
    assert (report["calls"], report["refusals"]) == (3, 1)
    assert [(each["session"], each["obeyed"]) for each in report["monitors"][0]["events"]] == [
        ("original", True)
    ]


def test_a_second_audit_reads_only_what_is_new(cli):
    watch(cli, {"id": "a", "when": {"edits": "*.py"}, "then": {"invokes": "pytest"}})
    Log("done").writes("a.py").says().save()
    going = Log("going").writes("a.py").save()

    def audit():
        report = cli.json("audit")
        return report["read"]["sessions"], counts(report["monitors"][0])

    assert [audit(), audit()] == [(2, (1, 1)), (0, (1, 1))]
    going.bash("pytest").save()
    assert audit() == (1, (2, 1))
    Log("going").writes("b.py").save(going.path.with_suffix("") / "subagents/agent-a.jsonl")
    assert audit() == (1, (3, 1))
    watch(cli, {"id": "a", "when": {"edits": "b.py"}, "never": {"writes": "let"}})
    assert audit() == (2, (1, 1))


def test_tallies_outlive_the_transcripts_and_hold_no_secret(cli, home, state, project):
    watch(cli, TESTED)
    Log("a").prompt("My diary.").bash("git commit -m 'token=hunter2hunter2'").save()
    before = contents(home / ".claude/projects")
    assert stored_evidence(str(state), project, pytest.fail)[0].audited_at == ""
    cli("audit", day="2026-03-05")
    assert contents(home / ".claude/projects") == before
    shutil.rmtree(home / ".claude/projects")

    (evidence,) = stored_evidence(str(state), project, pytest.fail)
    assert evidence.audited_at == "2026-03-05T12:00:00Z"
    assert "git commit -m 'token=[masked]" in evidence.latest[0].excerpt
    assert counts(found(cli)) == (1, 1)
    assert not any(b"hunter2" in data or b"diary" in data for data in contents(state).values())
    assert ON_WINDOWS or not (state / "audit/tallies.sqlite").stat().st_mode & 0o077


@pytest.mark.parametrize("first_to_go", [0, 1])
def test_nothing_is_lost_when_the_host_deletes_a_session_file_by_file(cli, first_to_go):
    watch(cli, TESTED)
    main = Log("a").bash(COMMIT, "pytest").save()
    subagent = main.path.with_suffix("") / "subagents/agent-a.jsonl"
    Log("a", day="2026-03-03").bash(COMMIT).save(subagent)
    assert counts(found(cli)) == (2, 1)

    (main.path, subagent)[first_to_go].unlink()
    assert counts(found(cli)) == (2, 1)


def test_two_audits_at_once_count_each_call_once(cli):
    watch(cli, TESTED)
    for number in range(5):
        Log(f"s{number}").bash(COMMIT).save()

    for process in [cli.spawn("audit", "--json") for _ in range(2)]:
        assert counts(json.loads(process.communicate()[0])["monitors"][0]) == (5, 5)


def test_a_secret_in_the_note_of_a_mark_is_not_stored(cli, state):
    watch(cli, TESTED)
    log = Log("a").bash(COMMIT).save()
    cli("audit")
    cli("audit", "mark", "tested", log.calls[0], "excused", "--note", "It needed password=hunter2hunter2")
    stored = b"".join(path.read_bytes() for path in (state / "audit").iterdir())
    assert b"It needed" in stored
    assert b"hunter2" not in stored


def test_a_mark_is_remembered_and_can_be_taken_back(cli):
    watch(cli, TESTED)
    log = Log("a").bash(COMMIT, COMMIT, COMMIT, "pytest", COMMIT).save()
    cli("audit")
    cli("audit", "mark", "tested", log.calls[0], "wrong", "--note", "Only docs.")
    cli("audit", "mark", "tested", log.calls[1], "excused")
    log.bash("ls").save()

    monitor = found(cli, "--events")
    assert (counts(monitor), monitor["marked"], len(monitor["events"])) == ((2, 1), 2, 2)
    assert [each["call"] for each in monitor["latest"]] == [log.calls[2]]
    assert [each["mark"] for each in monitor["uncounted_events"]] == ["wrong", "excused"]
    cli("audit", "mark", "tested", log.calls[0], "clear")
    assert counts(found(cli)) == (3, 2)
    assert "no violation" in cli("audit", "mark", "tested", log.calls[4], "wrong", code=2).err


def test_a_split_is_shown_only_where_two_groups_have_enough(cli):
    watch(cli, TESTED)
    for number in range(3):
        log = Log(f"a{number}").bash("pytest", *[COMMIT] * 4, *["ls"] * 50).compacted().writes("a.py")
        log.model = "haiku"
        log.bash(*[COMMIT] * 4).save()
        assert bool(found(cli)["splits"]) == (number == 2)
    Log("b", model="rare").bash(*[COMMIT] * 12).save()

    splits = found(cli)["splits"]
    assert {split: {name: counts(each) for name, each in splits[split].items()} for split in splits} == {
        "model": {"opus": (12, 0), "haiku": (12, 12)},
        "position": {"early": (24, 12), "late": (12, 12)},
        "compaction": {"pre": (24, 12), "post": (12, 12)},
    }
    assert "after compaction 0% (0–56%)" in cli("audit").out


def test_any_monitors_can_be_tried_on_any_sessions_and_nothing_is_stored(cli, project, state):
    write(project / "CLAUDE.md", bullets("Never force a push."))
    never = {"id": "a", "lesson": "force", "when": {"edits": "src/**"}, "never": {"writes": r"console\.log"}}
    file = write(project / "m.json", never)

    report = cli.json("audit", "--monitors", file, "--sessions", FIXTURES / "sessions")
    assert (report["sessions"], report["calls"], counts(report["monitors"][0])) == (6, 42, (6, 3))
    assert not state.exists()


def test_each_draft_from_stdin_shows_a_sample_hit(cli, state):
    Log("a").bash("git push", COMMIT).save()
    push = {"id": "push", "when": {"invokes": "git push"}, "never": {"runs": "--force"}}

    out = cli("audit", "--monitors", "-", stdin=json.dumps([TESTED, push])).out
    for words in ("obeyed 2026-03-02", "`git push`", "violated 2026-03-02", f"`{COMMIT}`"):
        assert words in out
    assert not state.exists()


def test_odd_files_are_reported_and_do_not_stop_it(cli):
    needs_posix()
    watch(cli, TESTED)
    log = Log("a").bash("git commit -m \ud800\x1b[2J").save()
    write(log.path, b"{broken\n" + log.path.read_bytes() + b'{"type":"assis')
    write(log.path.with_name("b\udcff.jsonl"), '{"type":"summary"}\n')
    log.path.with_name("c.jsonl").mkdir()

    result = cli("audit")
    assert "skipped 1 damaged line" in result.err
    assert "no steps in 1 file" in result.err
    assert "\x1b" not in result.out
    assert (cli.json("audit")["sessions"], counts(found(cli))) == (1, (1, 1))


def test_a_monitor_that_cannot_be_applied_gets_no_verdict_and_the_others_do(cli, monkeypatch):
    monkeypatch.setattr("memory_loop.monitors.observing._REGEX_SECONDS", 0.1)
    watch(cli, {"id": "slow", "when": {"says": "."}, "never": {"says": "(a|aa)+$"}}, TESTED)
    Log("a").says("Fine.").save()
    Log("b").says("a" * 80 + "!").bash(COMMIT).save()

    slow, tested = cli.json("audit")["monitors"]
    assert (slow["rate"], counts(tested)) == (None, (1, 1))
    assert "takes too long" in slow["error"]


def test_damaged_or_newer_tallies_are_refused_and_status_goes_on(cli, state, project):
    watch(cli, TESTED)
    cli("audit")
    path = state / "audit/tallies.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Update memory-loop" in cli("audit", code=2).err

    write(path, b"not a database" * 100)
    assert f"{path} is damaged" in cli("audit", code=2).err
    warnings = []
    assert stored_evidence(str(state), project, warnings.append)[0].counted.rate is None
    assert len(warnings) == 1


def test_a_marked_violation_stays_out_after_a_rewording(cli, state, project):
    def as_worded():
        [evidence] = stored_evidence(str(state), project, pytest.fail)
        return evidence.as_worded.violations, evidence.counted.violations, evidence.marked

    write("CLAUDE.md", bullets(RULE))
    watch(cli, LINKED)
    reworded = bullets("Always run the tests before committing.")
    write("CLAUDE.md", reworded)
    cli("monitor", "accept", "tested", day="2026-03-01")
    log = Log("a").given(reworded).bash(COMMIT).save()
    cli("audit")
    assert as_worded() == (1, 1, 0)
    cli("audit", "mark", "tested", log.calls[0], "excused")
    assert as_worded() == (0, 0, 1)

    write("CLAUDE.md", bullets("Always run all the tests before committing."))
    cli("monitor", "accept", "tested", day="2026-03-01")
    cli("audit")
    assert as_worded() == (0, 0, 1)


def test_it_speaks_korean_but_not_in_json(cli):
    watch(cli, TESTED)
    Log("a").bash(COMMIT).save()
    configure(language="ko")

    out = cli("audit").out
    assert "준수율" in out
    assert "시도한 명령" in out
    assert found(cli)["latest"][0]["excerpt"].startswith("tried")


def test_tallies_as_release_1_2_stored_them_still_open(cli, state):
    """The fixture is never regenerated: the transcripts behind such tallies are gone."""
    needs_posix()
    shutil.copytree(FIXTURES / "audit-format-1", state)

    monitor = found(cli, "--all-projects")
    assert (counts(monitor), counts(monitor["before"]), monitor["marked"]) == ((2, 1), (1, 1), 1)
    assert [(each["session"], each["call"], each["step"]) for each in monitor["latest"]] == [
        ("s1", "toolu_2", 4)
    ]


def test_refusals_answer_to_their_former_name_too(cli):
    Log("a").prompt().refused("rm -rf dist", "Keep it.").save()
    listed = cli.json("audit", "refusals")
    assert (listed["moments"][0]["said"], cli.json("audit", "corrections")) == ("Keep it.", listed)
