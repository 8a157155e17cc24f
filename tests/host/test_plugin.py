import json

import pytest

from tests.support import ROOT, bullets, code_blocks, json_lines, needs_posix, write
from tests.support.fake_api import bash, steps, text


def record(item_id, rating):
    notes = 'Q: a job says {"ok": `false`} $(twice)\nMisconception: none'
    return bash(f"memory-loop tutor record '{item_id}' {rating} --notes - <<'EOF'\n{notes}\nEOF")


def test_the_plugin_and_its_marketplace_are_valid(claude, plugin):
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        assert "passed" in claude("plugin", "validate", "--strict", target)


@pytest.mark.usefixtures("installed")
def test_a_sitting_of_three_takes_three_calls_and_no_prompt(cli, api, screen, habits, state):
    write(habits, bullets("Drain a node before a reboot.", "Pin base images.", "Rotate a leaked key."))
    for item_id, ref in zip("abc", cli.refs()):
        cli("tutor", "add", item_id, f"CONCEPT-{item_id}", f"RUBRIC-{item_id}", ref, day="2026-01-01")
    api.respond = steps(
        text("First question?"),
        record("a", 3),
        text("Second question?"),
        record("b", 1),
        text("Third question?"),
        record("c", 4),
        text("That was all."),
        bash("memory-loop tutor record a 3; touch chained"),
    )

    screen.open()
    screen.wait_for("memory-loop tutor: 3 lessons due — review with '/memory-loop:tutor'")
    screen.type("/memory-loop:tutor")
    screen.wait_for("First question?")
    assert "RUBRIC-a" in api.heard()
    assert "3 lessons due" in api.heard()
    for answer, reply in (
        ("one", "Second question?"),
        ("two", "Third question?"),
        ("three", "That was all."),
    ):
        screen.type(f"my answer {answer}")
        screen.wait_for(reply)

    reviews = json_lines(state / "tutor/reviews.jsonl")
    assert [(review["item_id"], review["rating"]) for review in reviews] == [("a", 3), ("b", 1), ("c", 4)]
    assert '{"ok": `false`} $(twice)' in reviews[0]["notes"]
    assert len({review["session"] for review in reviews}) == 1
    assert len(api.tool_results()) == 3
    assert "3 reviewed, 2 correct" in json.dumps(api.tool_results()[-1])
    assert "RUBRIC" not in screen.text()
    screen.tmux("send-keys", "C-o")
    screen.wait_for("transcript")
    assert "RUBRIC" not in screen.text()
    screen.tmux("send-keys", "C-o")

    screen.type("now chain a command")
    screen.wait_for("Do you want to proceed?")
    assert len(json_lines(state / "tutor/reviews.jsonl")) == 3


@pytest.mark.usefixtures("installed")
def test_in_auto_mode_a_sitting_needs_no_prompt_and_skips_no_safety_check(cli, api, screen, state):
    for item_id in "ab":
        cli.add(item_id, day="2026-01-01")
    api.respond = steps(
        text("First?"), record("a", 3), text("Second?"), record("b", 3), text("That was all.")
    )

    screen.open("auto")
    screen.wait_for("auto mode on")
    screen.type("/memory-loop:tutor")
    screen.wait_for("First?")
    assert "rubric a" in api.heard()
    screen.type("my answer one")
    screen.wait_for("Second?")
    api.safety_check = "flagged"
    screen.type("my answer two")
    screen.wait_for("That was all.")
    assert [review["item_id"] for review in json_lines(state / "tutor/reviews.jsonl")] == ["a"]


@pytest.mark.usefixtures("installed")
def test_a_headless_run_is_neither_counted_nor_reminded(cli, api, claude, state):
    cli.add("a", day="2026-01-01")
    claude("-p", stdin="hello")
    assert api.turns
    assert "lesson due" not in api.heard()
    assert not (state / "sessions.log").exists()


@pytest.mark.usefixtures("installed")
def test_a_failed_install_reaches_the_model_instead_of_aborting_the_skill(api, claude, tmp_path, monkeypatch):
    needs_posix()
    for name, value in {"XDG_CACHE_HOME": tmp_path / "empty", "PIP_NO_INDEX": 1, "UV_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    claude("-p", stdin="/memory-loop:tutor")
    assert "could not install its dependencies" in api.heard()
    assert "## 3. Grade" in api.heard()


def test_it_installs_from_a_git_url(cli, api, claude, plugin, dependency_cache, tmp_path, monkeypatch):
    needs_posix()
    monkeypatch.setenv("XDG_CACHE_HOME", str(dependency_cache))
    entry = {"name": "memory-loop", "source": {"source": "url", "url": plugin.as_uri()}}
    market = {"name": "team", "owner": {"name": "team"}, "plugins": [entry]}
    write(tmp_path / "market/.claude-plugin/marketplace.json", market)
    claude("plugin", "marketplace", "add", tmp_path / "market")
    claude("plugin", "install", "memory-loop@team")
    cli.add("a", day="2026-01-01")
    claude("-p", stdin="/memory-loop:tutor")
    assert "rubric: rubric a" in api.heard()


@pytest.mark.usefixtures("installed", "sandbox")
def test_the_documented_settings_allow_a_sitting_in_the_sandbox_and_no_more(cli, api, claude, home):
    cli.add("a", day="2026-01-01")
    documented = json.loads(code_blocks(ROOT / "docs/tutor.md", "json")[0])
    documented["sandbox"].update(enabled=True, autoAllowBashIfSandboxed=False)
    without_write_access = {**documented, "sandbox": {**documented["sandbox"], "filesystem": {}}}
    calls = ("tutor start", "tutor record a 3", "correction list")
    api.respond = steps(*(bash(f"memory-loop {call}") for call in calls), text("Done."))

    def failures(settings):
        claude("-p", "--permission-mode", "dontAsk", "--settings", json.dumps(settings), stdin="Go on.")
        return [bool(each.get("is_error")) for each in api.tool_results()]

    assert failures(without_write_access) == [False, True, True]
    assert "allowWrite" in json.dumps(api.tool_results()[1])
    assert failures(documented) == [False, False, True]
    assert cli.items()["a"]["box"] == 1
