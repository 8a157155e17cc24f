"""What is found, and what a variant gives the model, held to the requests of the real Claude Code."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from memory_loop.claude_code.loading import Loaded
from memory_loop.claude_code.loading.discovery import discover
from memory_loop.claude_code.settings import history_folder
from memory_loop.claude_code.staging import StagedCopy, stage
from memory_loop.isolation import workspace
from tests.host.conftest import CLAUDE
from tests.support import contents, write
from tests.support.checkout import add_worktree
from tests.support.fake_api import steps, text, tool
from tests.support.layouts import LAYOUTS, MEMORY, Layout, R, marks, plain, scoped

every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def strings(value):
    if isinstance(value, (dict, list)):
        return "\n".join(map(strings, value.values() if isinstance(value, dict) else value))
    return str(value)


@pytest.fixture
def session(api):
    """Runs one session, and gives what the model had been told by each of its turns."""

    def run(place, *calls, own_settings=True):
        folder, settings, variables = place[:3] if isinstance(place, StagedCopy) else (place, {}, {})
        api.turns.clear()
        api.respond = steps(*calls, text("Done."))
        command = [CLAUDE, "-p", "--no-session-persistence", "--permission-mode", "dontAsk"]
        command += ["--tools", "Read,Grep", "--settings", json.dumps(settings)]
        command += [] if own_settings else ["--setting-sources", "project,local"]
        subprocess.run(
            command,
            input=b"Go.",
            cwd=folder,
            env={**os.environ, **variables},
            check=True,
            capture_output=True,
        )
        return [strings([turn["system"], turn["messages"]]) for turn in api.turns]

    return run


def staged(folder, variant, *, sandboxed=False):
    return stage(folder, variant, Path(tempfile.mkdtemp()), sandboxed=sandboxed, copy=workspace.copy)


def reading(*paths):
    return [tool("Read", file_path=str(path)) for path in paths]


def instructions(turns):
    """The text of each file that each turn had, in order. Only where a file lies may differ in a copy."""
    block = r"^Contents of (?:/|C:)[^\n]*:\n(.*?)(?=^Contents of (?:/|C:)|^</system-reminder>)"
    return [
        [re.sub(r"@\S*/", "@", each) for each in re.findall(block, turn, re.DOTALL | re.MULTILINE)]
        for turn in turns
    ]


@every_layout
def test_what_is_found_is_what_the_model_gets(layout, tmp_path, monkeypatch, session):
    folder = layout.build(tmp_path, monkeypatch)
    turns = session(folder, *reading(*layout.reads))

    def found(loaded):
        return marks("\n".join(file.shown for file in discover(folder).files if file.loaded is loaded))

    assert found(Loaded.ALWAYS) == marks(turns[0])
    assert sorted(found(Loaded.ON_DEMAND)) == sorted(marks(turns[-1])[len(marks(turns[0])) :])


@every_layout
def test_a_variant_is_a_session_with_the_files_really_changed(layout, tmp_path, monkeypatch, session):
    folder = layout.build(tmp_path, monkeypatch)
    calls = reading(*layout.reads)
    texts = {str(file.path): file.text for file in discover(folder).files}
    variant = {path: re.sub(r".*CUT_.*\n", "", whole) for path, whole in texts.items()}
    before = contents(tmp_path)
    places = [staged(folder, texts), staged(folder, variant), staged(folder, variant, sandboxed=True)]
    assert contents(tmp_path) == before
    control, dry = (session(place, *calls) for place in places[:2])
    confined = session(places[2], *calls, own_settings=False)

    real = session(folder, *calls)
    assert instructions(control) == instructions(real)
    assert bool(texts) == ("CUT_" in control[-1])
    for path, changed in variant.items():
        write(path, changed)
    really_changed = session(folder, *calls)
    for turns in (dry, confined):
        assert instructions(turns) == instructions(really_changed)
        assert marks(turns[-1]) == [each for each in marks(real[-1]) if "CUT_" not in each]


def test_agents_md_switches_on_only_in_a_variant_from_before_claude_md(
    project, tmp_path, monkeypatch, session
):
    Layout(plain("project/CLAUDE.md", "project/AGENTS.md", "project/a/AGENTS.md"), reads=("a/f",)).build(
        tmp_path, monkeypatch
    )
    claude_md, agents_md = (str(project / name) for name in ("CLAUDE.md", "AGENTS.md"))

    assert marks(session(staged(project, {claude_md: "\n"}), *reading("a/f"))[-1]) == []
    assert marks(session(staged(project, {claude_md: "", agents_md: "KEEP_old"}))[-1]) == ["KEEP_old"]


def test_an_old_variant_brings_back_what_is_gone(project, home, tmp_path, monkeypatch, session):
    Layout(plain("project/CLAUDE.md", "project/.claude/rules/new.md", "home/old.md")).build(
        tmp_path, monkeypatch
    )
    variant = {
        home / ".claude/CLAUDE.md": "KEEP_user @~/old.md",
        project / "CLAUDE.md": "@docs/gone.md",
        project / "docs/gone.md": "KEEP_import",
        project / ".claude/rules/new.md": "",
        project / ".claude/rules/sub/gone.md": "KEEP_rule",
        project / "lib/CLAUDE.md": "KEEP_nested",
        project / "unimported.md": "KEEP_never",
    }
    place = staged(project, {str(path): whole for path, whole in variant.items()})
    write(place.folder / "lib/f", "code")

    assert marks(session(place, *reading("lib/f"))[-1]) == [
        *("KEEP_user", "KEEP_home_old_md", "CUT_home_old_md", "KEEP_import", "KEEP_rule", "KEEP_nested")
    ]


def test_no_tool_finds_the_real_text(project, home, state, tmp_path, monkeypatch, session):
    files = {
        "home/.claude/settings.json": {"permissions": {"allow": ["Read", "Grep"]}},
        "home/.claude/CLAUDE.md": "@~/my\\ (own)\\ [1].md",
        "project/CLAUDE.md": R,
        "project/alias.txt": "KEEP_readable",
        **plain("home/my (own) [1].md", f"{MEMORY}/MEMORY.md", f"{MEMORY}/note.md"),
    }
    Layout(files, worktree=".claude/worktrees/w").build(tmp_path, monkeypatch)
    add_worktree(project, "../beside")
    snapshot = write(state / "replay/snapshots/a.json", "CUT_snapshot")
    found = discover(project).files
    place = staged(project, {str(file.path): re.sub(r"CUT_\w+", "", file.text) for file in found})
    note = Path(place.settings["autoMemoryDirectory"], "note.md")
    calls = reading(*(file.path for file in found), snapshot, note, ".claude/worktrees/w/CLAUDE.md")
    calls += [
        tool("Grep", pattern="(CUT|KEEP)_", path=str(top), output_mode="content") for top in (tmp_path, ".")
    ]

    heard = session(place, *calls)[-1]
    assert not [each for each in marks(heard) if "CUT_" in each]
    assert {"KEEP_readable", "KEEP_memory_note_md"} <= set(marks(heard))
    history = subprocess.run(
        ["git", "cat-file", "--batch-all-objects", "--batch"],
        cwd=place.folder,
        capture_output=True,
        check=True,
    ).stdout
    assert b"KEEP_project_CLAUDE_md" in history
    assert b"CUT_" not in history
    unguarded = place._replace(settings={**place.settings, "permissions": {}})
    assert {"CUT_snapshot", "CUT_project_CLAUDE_md"} <= set(marks(session(unguarded, *calls)[-1]))


@pytest.mark.parametrize("sandboxed", [False, True])
def test_nothing_loads_from_above_the_scratch_folder(
    sandboxed, project, home, tmp_path, monkeypatch, session
):
    above = plain("home/.claude/CLAUDE.md", "home/CLAUDE.md", "home/t/AGENTS.md", "home/t/.claude/rules/r.md")
    above["home/t/.claude/rules/scoped.md"] = scoped("*.py")
    Layout({**above, "project/AGENTS.md": R}, reads=("a.py",)).build(tmp_path, monkeypatch)
    (home / "t/scratch").mkdir()
    place = stage(project, None, home / "t/scratch", sandboxed=sandboxed, copy=workspace.copy)

    turns = session(place, *reading("a.py"), own_settings=not sandboxed)
    assert marks(turns[-1]) == marks(session(project, *reading("a.py"))[-1])


@pytest.mark.parametrize("width", [10, 1000])
def test_only_the_start_of_the_memory_index_loads(width, tmp_path, session):
    folder = tmp_path / ("긴 이름😀" + "x" * 200)
    folder.mkdir()
    lines = (f"KEEP_{number} ".ljust(width, "가") for number in range(220))
    write(history_folder(folder) / "memory/MEMORY.md", "<!-- a -->\n" + "\n".join(lines))

    (index,) = discover(folder).files
    assert marks(index.shown) == re.findall(r"^> (KEEP_\d+)", session(folder)[0], re.MULTILINE)
    assert 0 < len(marks(index.shown)) < 220
