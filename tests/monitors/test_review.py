import json
from pathlib import Path

import pytest

from memory_loop.monitors import review
from memory_loop.monitors.store import MonitorStore, accepted_specs
from tests.support import bullets, configure, contents, json_lines, write
from tests.support.sessions import LINKED, RULE, TESTED, commit, git, watch

PUSH = {"id": "no-force", "when": {"invokes": "git push"}, "never": {"invokes": "git push --force"}}


def add(cli, *monitors, **options):
    return cli("monitor", "add", "-", stdin=json.dumps(monitors), **options)


def statuses(cli):
    return {each["id"]: each["status"] for each in cli.json("monitor", "list")["monitors"]}


def test_a_monitor_is_used_only_while_it_is_accepted(cli, state, project):
    def usable():
        return accepted_specs(str(state), project, pytest.fail)

    assert "memory-loop monitor accept tested no-force" in add(cli, TESTED, PUSH).out
    assert usable() == {}
    assert "never: {invokes: git push --force}" in cli("monitor", "accept", "tested", "no-force").out
    assert usable() == {"tested": TESTED, "no-force": PUSH}

    cli("monitor", "retire", "tested")
    cli("monitor", "reject", "no-force")
    assert usable() == {}
    assert statuses(cli) == {"tested": "retired", "no-force": "rejected"}


def test_a_change_makes_it_pending_again_and_a_repeat_does_not(cli):
    watch(cli, TESTED, PUSH)

    add(cli, {**TESTED, "after": {"invokes": "make test"}}, PUSH)

    assert statuses(cli) == {"tested": "pending", "no-force": "accepted"}


def test_only_what_was_shown_is_accepted(cli, state, project, monkeypatch):
    add(cli, TESTED, PUSH)
    show = review.in_full

    def change_while_showing(monitor, match):
        MonitorStore(str(state), pytest.fail).log_added([monitor._replace(spec={**PUSH, "id": monitor.id})])
        return show(monitor, match)

    monkeypatch.setattr(review, "in_full", change_while_showing)
    assert "tested has just been changed" in cli("monitor", "accept", "--all", code=2).err
    assert set(statuses(cli).values()) == {"pending"}


def test_one_unknown_id_stops_them_all(cli):
    add(cli, TESTED)

    assert "'typo'" in cli("monitor", "accept", "tested", "typo", code=2).err
    assert statuses(cli) == {"tested": "pending"}


def test_every_bad_monitor_is_named_with_its_line_and_none_is_stored(cli, project):
    text = (
        "- {id: good, when: {says: a}, must: {says: b}}\n"
        "- {id: a, when: {says: a}, nevr: {says: b}}\n"
        "- {id: b, when: {runs: '('}}\n"
        "- {id: good, when: {says: c}, must: {says: d}}\n"
    )
    error = cli("monitor", "add", write(project / "m.yaml", text), code=2).err

    for words in ("m.yaml:2: nevr: unknown key", "m.yaml:3: b: when.runs: not a valid regex", "m.yaml:4: id"):
        assert words in error
    assert statuses(cli) == {}


@pytest.mark.parametrize("text", ["", "[]", "7", "[null]", "when: {says: a}"])
def test_a_file_without_a_monitor_is_refused(cli, text):
    assert "stdin" in cli("monitor", "add", "-", stdin=text, code=2).err


def test_an_id_belongs_to_a_repository_with_its_subfolders_and_worktrees(cli, project, tmp_path, monkeypatch):
    commit(project, "2026-01-01", {"web/a": ""})
    git(project, "worktree", "add", tmp_path / "tree")
    watch(cli, TESTED)

    for folder in (project / "web", tmp_path / "tree"):
        monkeypatch.chdir(folder)
        assert statuses(cli) == {"tested": "accepted"}
    monkeypatch.chdir(tmp_path / "tmp")
    add(cli, {**PUSH, "id": "tested"})
    monkeypatch.chdir(project)
    assert cli.json("monitor", "show", "tested")["monitor"] == TESTED


@pytest.mark.parametrize("file", [".claude/CLAUDE.md", ".claude/groundwork/HABITS.md"])
def test_the_monitor_of_a_user_level_rule_serves_every_project(cli, home, project, monkeypatch, file):
    write(home / file, bullets(RULE))
    write(project / "CLAUDE.md", bullets("Never force a push."))
    watch(cli, LINKED, {**PUSH, "lesson": "force a push"})

    monkeypatch.chdir(write(home / "other/a", "").parent)
    assert statuses(cli) == {"tested": "accepted"}
    assert "tested: unchanged" in add(cli, LINKED).out


def test_a_monitor_follows_a_rewording_and_accepting_it_again_takes_the_new_words(cli, project):
    write(project / "CLAUDE.md", bullets(RULE, "Never force a push."))
    watch(cli, LINKED)
    write(project / "CLAUDE.md", bullets("Always run the tests before you commit.", "Never force a push."))

    assert "unchanged, accepted" in add(cli, LINKED).out
    shown = cli("monitor", "accept", "tested").out
    assert f"rule: Always run the tests before you commit.\n  was: {RULE}" in shown
    after = cli.json("monitor", "show", "tested")
    assert (after["status"], after["lesson"]) == ("accepted", after["rule"]["ref"])


def test_a_lesson_that_names_no_rule_is_a_warning_until_one_is_written(cli, project):
    assert "linked to no rule" in add(cli, LINKED).err
    cli("monitor", "accept", "tested")
    write(project / "CLAUDE.md", bullets(RULE))

    assert "tested: pending" in add(cli, LINKED).out


def test_a_teammate_adds_the_exported_folder_with_one_review(cli, home, project, tmp_path, monkeypatch):
    rules = bullets(RULE, "Never push.", "Never push. Ask first.")
    write(project / "CLAUDE.md", rules)
    write(home / ".claude/CLAUDE.md", bullets("Always answer in Korean."))
    refs = {rule["text"]: rule["ref"] for rule in cli.json("audit")["unmonitored"]}
    lessons = {"a": RULE, "나": "Never push.", "mine": "Always answer in Korean."}
    watch(cli, *({**PUSH, "id": name, "lesson": refs[text]} for name, text in lessons.items()))
    add(cli, TESTED)

    clone = write(tmp_path / "clone/CLAUDE.md", rules).parent
    paths = cli.json("monitor", "export", clone / "monitors")["files"]
    assert [Path(path).name for path in paths] == ["a.monitor.yaml", "나.monitor.yaml"]
    assert not any(str(tmp_path).encode() in text for text in contents(clone).values())

    write(clone / "monitors/case.yaml", "{id: c, prompt: Go., checks: []}")
    monkeypatch.chdir(clone)
    monkeypatch.setenv("MEMORY_LOOP_HOME", str(tmp_path / "theirs"))
    assert cli("monitor", "add", "monitors").err == ""
    cli("monitor", "accept", "--all")
    assert statuses(cli) == {"a": "accepted", "나": "accepted"}
    assert cli.json("monitor", "show", "나")["rule"]["text"] == "Never push."


def test_an_export_overwrites_a_changed_file_only_when_forced(cli, project):
    watch(cli, TESTED)
    edited = write(project / "tested.monitor.yaml", "id: mine")

    assert "--force" in cli("monitor", "export", project, code=2).err
    assert "tested.monitor.yaml" in cli("monitor", "add", project, code=2).err
    cli("monitor", "export", project, "--force")
    assert "unchanged" in cli("monitor", "add", edited).out


def test_a_journal_line_with_a_key_missing_or_mistyped_is_skipped(cli, state, project):
    write(project / "CLAUDE.md", bullets(RULE))
    watch(cli, LINKED)
    journal = state / "monitors/journal.jsonl"
    added, accepted = json_lines(journal)
    keys = set(added) - {"format", "repository"}
    spoiled = [{**added, key: 7} for key in keys] + [{k: added[k] for k in added if k != key} for key in keys]
    spoiled += [{**added, "spec": {**TESTED, "when": wrong}} for wrong in (7, {}, {"says": [7]})]
    spoiled.append({**added, "wordings": [{"ref": "r"}]})
    write(journal, "".join(json.dumps(each) + "\n" for each in (added, accepted, *spoiled)))

    result = cli("monitor", "show", "tested")
    assert "status: accepted" in result.out
    assert result.err.count("skipped a damaged line") == len(spoiled)


def test_it_speaks_korean_but_not_in_json(cli):
    configure(language="ko")

    assert "tested: 대기 중" in add(cli, TESTED).out
    assert statuses(cli) == {"tested": "pending"}
