"""Which files make up a project's rules. tests/host/test_loading.py holds the finding to Claude Code."""

import os

import pytest

from memory_loop.claude_code import settings as places
from memory_loop.claude_code.loading import discovery, disk
from memory_loop.claude_code.loading.content import is_scoped
from memory_loop.claude_code.loading.discovery import discover
from memory_loop.claude_code.settings import history_folder
from memory_loop.core.config import load_config
from memory_loop.core.system.disk import relative_path
from memory_loop.rules.rulebook import load_warnings, read_rules, rule_sources
from tests.support import configure, needs_posix, write
from tests.support.checkout import add_worktree, commit_all

RULE = "- Never push to main.\n"


def rows(folder):
    readings = rule_sources(load_config(str(folder)), folder)
    return {relative_path(each.path, folder): each.error or each.loaded.value for each in readings}


def warnings(folder):
    return load_warnings(load_config(str(folder)), folder)


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def test_loaded_and_tracked_files_are_marked(project, home, habits):
    memory = history_folder(project) / "memory"
    for path in (habits, memory / "MEMORY.md", memory / "note.md"):
        write(path, RULE)
    for name in ("CLAUDE.md", "AGENTS.md", "lib/CLAUDE.md", "README.md"):
        write(project / name, RULE)

    assert [(os.path.basename(name), loaded) for name, loaded in rows(project).items()] == [
        *(("CLAUDE.md", "always"), ("CLAUDE.md", "on_demand")),
        *(("MEMORY.md", "always"), ("note.md", "on_demand"), ("HABITS.md", "never")),
    ]
    first = read_rules(load_config(str(project)), project)[0]
    assert (first.loaded.value, [each.text for each in first.rules]) == ("always", ["Never push to main."])


def test_a_missing_habits_file_is_trouble_only_when_it_is_all_there_is_or_was_asked_for(project):
    assert "does not exist" in rows(project)["../home/.claude/groundwork/HABITS.md"]
    write(project / "CLAUDE.md", RULE)
    assert rows(project) == {"CLAUDE.md": "always"}
    configure(habitsPath="~/mine.md")
    assert "does not exist" in rows(project)["../home/mine.md"]


def test_a_file_keeps_the_name_under_which_it_was_tracked(project, home):
    needs_posix()
    write(project / "AGENTS.md", RULE)
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (home / "rules.md").symlink_to(project / "AGENTS.md")
    configure(extraLessonFiles=["~/rules.md"])

    (reading,) = rule_sources(load_config(str(project)), project)
    assert (reading.file, reading.loaded.value) == ("~/rules.md", "always")
    assert warnings(project) == []


def test_another_repositorys_files_stay_out(project, home, tmp_path):
    repository(project)
    repository(home)
    theirs = write(repository(tmp_path / "other") / "tasks/lessons.md", RULE)
    write(repository(project / "vendored") / "CLAUDE.md", RULE)
    ours, personal = write(project / "lessons.md", RULE), write(home / "notes.md", RULE)
    configure(extraLessonFiles=[str(theirs), str(ours), str(personal)])

    assert rows(project) == {"lessons.md": "never", "../home/notes.md": "never"}
    assert "other" not in " ".join(warnings(project)).replace(str(tmp_path), "")
    assert "tasks/lessons.md" in rows(tmp_path / "other")


def test_a_worktree_stands_for_the_files_tracked_in_its_main_checkout(project, tmp_path):
    needs_posix()
    configure(extraLessonFiles=[str(write(project / name, RULE)) for name in ("CLAUDE.md", "lessons.md")])
    add_worktree(commit_all(project), "../tree")
    tree = tmp_path / "tree"

    assert rows(tree) == {"CLAUDE.md": "always", "../project/lessons.md": "never"}
    (warning,) = warnings(tree)
    assert warning.endswith(f"{tree}/CLAUDE.md: @lessons.md")


@pytest.mark.parametrize(
    ("tracked", "present", "importer", "line"),
    [
        ("home/my notes.md", "project/CLAUDE.md", "home/.claude/CLAUDE.md", "@~/my\\ notes.md"),
        ("project/tasks/lessons.md", "project/CLAUDE.md", "project/CLAUDE.md", "@tasks/lessons.md"),
        ("project/교훈.md", "project/AGENTS.md", "project/AGENTS.md", "@./교훈.md"),
        ("project/AGENTS.md", "project/CLAUDE.md", "project/CLAUDE.md", "@AGENTS.md"),
    ],
)
def test_following_the_advice_makes_the_file_load(tracked, present, importer, line, project, tmp_path):
    write(tmp_path / present, RULE)
    configure(extraLessonFiles=[str(write(tmp_path / tracked, RULE))])

    (warning,) = warnings(project)
    assert warning.endswith(f"Add this line to {tmp_path / importer}: {line}")
    write(tmp_path / importer, f"{RULE}\n{line}\n")
    assert warnings(project) == []
    assert set(rows(project).values()) == {"always"}


@pytest.mark.parametrize(
    ("files", "start", "reason"),
    [
        ({".claude/settings.json": {"claudeMdExcludes": ["**/l.md"]}}, ".", "claudeMdExcludes"),
        ({".claude/settings.json": {"claudeMdExcludes": ["**/CLAUDE.md"]}}, ".", "CLAUDE.md: claudeMdEx"),
        ({"app/f": ""}, "app", "allow external imports"),
        ({"CLAUDE.md": "@1", "1": "@2", "2": "@3", "3": "@4", "4": "@l.md"}, ".", "more than 4 imports"),
        ({".claude/settings.json": {"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": 1}}}, ".", "switched off"),
    ],
)
def test_a_file_that_is_imported_in_vain_gets_its_reason(files, start, reason, project):
    for name, content in {"CLAUDE.md": "@l.md", "l.md": RULE, **files}.items():
        write(project / name, content)
    configure(extraLessonFiles=[str(repository(project) / "l.md")])

    (warning,) = warnings(project / start)
    assert reason in warning
    assert "Add this line" not in warning


def test_a_file_that_loads_on_demand_gets_no_warning_but_a_long_memory_index_does(project):
    configure(extraLessonFiles=[str(write(project / "lib/CLAUDE.md", RULE))])
    index = write(history_folder(project) / "memory/MEMORY.md", RULE * 200)
    assert warnings(project) == []
    write(index, RULE * 201)
    assert warnings(project) == [f"Claude Code loads only the first 200 lines of {index}. Shorten it."]


def test_managed_files_come_first_and_cannot_be_excluded(project, tmp_path, monkeypatch):
    for module in (discovery, places):
        monkeypatch.setattr(module, "managed_folder", lambda: tmp_path / "etc")
    for name in ("etc/CLAUDE.md", "etc/.claude/rules/r.md", "project/CLAUDE.md", "project/CLAUDE.local.md"):
        write(tmp_path / name, RULE)
    write(tmp_path / "etc/managed-settings.json", {"claudeMdExcludes": ["**/CLAUDE.md"]})

    assert list(rows(project)) == ["../etc/CLAUDE.md", "../etc/.claude/rules/r.md", "CLAUDE.local.md"]


def test_the_walk_leaves_out_packages_and_gives_up_on_the_deepest(project, monkeypatch):
    for name in ("node_modules/x", "env/lib", "results/frozen", "a", "a/b/c/d/e/f/g/h"):
        write(project / name / "CLAUDE.md", RULE)
    write(project / "env/pyvenv.cfg", "")
    write(project / "results/.memory-loop-results", "")
    assert list(rows(project)) == ["a/CLAUDE.md", "a/b/c/d/e/f/g/h/CLAUDE.md"]
    monkeypatch.setattr(disk, "MAX_WALKED_ENTRIES", 19)
    assert list(rows(project)) == ["a/CLAUDE.md"]


@pytest.mark.parametrize(
    "settings", ["{", "[]", {"claudeMdExcludes": ["{", "[z-a]", 3], "env": 1, "autoMemoryDirectory": "/\0"}]
)
def test_broken_settings_and_odd_files_are_passed_over(settings, project, home):
    needs_posix()
    write(home / ".claude/settings.json", settings)
    write(project / "CLAUDE.md", f"@loop.md @pipe.md @/ @{'x' * 5000} @a\0b")
    write(project / ".claude/rules/r.md", RULE)
    (project / ".claude/rules/again").symlink_to(".")
    (project / "loop.md").symlink_to("loop.md")
    os.mkfifo(project / "pipe.md")

    assert [file.path.name for file in discover(project).files] == ["CLAUDE.md", "r.md"]


def test_a_file_that_is_too_wide_to_parse_still_gives_its_imports(project):
    table = "|a" * 800 + "|\n" + "|-" * 800 + "|\n" + "x\n" * 5000
    write(project / "CLAUDE.md", f"<!-- a -->\n@more.md\n\n{table}")
    write(project / "more.md", RULE)

    assert rows(project) == {"CLAUDE.md": "always", "more.md": "always"}


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ('paths:\n  - "src/**"\n\n  - lib/\nother: 1', True),
        ("paths:\r\n- **/*.ts\r", True),
        ("description: a: b\npaths: a, b", True),
        ("paths:\nother: x", False),
        ("paths: []", False),
        ("paths:\n  - '**'", False),
        ("globs: src/**", False),
    ],
)
def test_only_paths_scopes_a_rule(front, expected):
    assert is_scoped(f"---\n{front}\n---\n{RULE}") is expected
