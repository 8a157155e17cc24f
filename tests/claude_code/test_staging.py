"""What staging refuses, and what it leaves alone. tests/host/test_loading.py has what the model gets."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from memory_loop.claude_code.loading import discovery
from memory_loop.claude_code.settings import history_folder
from memory_loop.claude_code.staging import require_faithful, stage
from memory_loop.core.config import load_config
from memory_loop.core.errors import Refused
from memory_loop.isolation import workspace
from memory_loop.rules.identity.lookup import find_rule
from memory_loop.rules.rulebook import read_rules
from memory_loop.rules.variants.cutting import without
from tests.support import bullets, configure, contents, needs_posix, write
from tests.support.checkout import add_worktree, commit_all

RULE = "Never push straight to the release branch."
RULES = bullets(RULE, "Use pnpm.")


def require_ablation(project, phrase=RULE):
    readings = read_rules(load_config(str(project)), project)
    rule = find_rule(readings, phrase)
    require_faithful(project, {os.path.expanduser(f): t for f, t in without(readings, rule).items()}, [rule])


def staged(project, variant, copy=workspace.copy, under=None):
    scratch = Path(tempfile.mkdtemp(dir=under))
    return stage(
        project, {str(path): text for path, text in variant.items()}, scratch, sandboxed=False, copy=copy
    )


def test_a_rule_in_a_file_that_does_not_load_is_refused(project, home, habits):
    write(habits, f"## Practices\n\n{RULES}")
    with pytest.raises(Refused, match=r"does not load the rule at .*HABITS.md:3"):
        require_ablation(project)
    write(home / ".claude/CLAUDE.md", f"@{habits.as_posix()}")
    require_ablation(project)


@pytest.mark.parametrize("other", [f"```\n{RULE}\n```\n", f"We agreed: **{RULE.lower()}** Ask first.\n"])
def test_a_rule_that_another_file_repeats_is_refused(other, project):
    write(project / "CLAUDE.md", RULES)
    readings = read_rules(load_config(str(project)), project)
    variant, rule = {str(project / "CLAUDE.md"): "- Use pnpm.\n"}, find_rule(readings, RULE)
    write(project / "lib/CLAUDE.md", other)
    with pytest.raises(Refused, match=r"still reach the model from .*lib.CLAUDE.md"):
        require_faithful(project, variant, [rule])
    write(project / "lib/CLAUDE.md", f"<!-- {other} -->\n")
    require_faithful(project, variant, [rule])


@pytest.mark.parametrize("above", ["", "- Releases:\n    "])
def test_an_import_inside_the_rule_must_stay(above, project):
    write(project / "CLAUDE.md", f"{above}- {RULE} See @more.md\n")
    write(project / "more.md", "- Use pnpm.\n")
    require_ablation(project)
    rule = find_rule(read_rules(load_config(str(project)), project), RULE)
    with pytest.raises(Refused, match=r"more.md would no longer load"):
        require_faithful(project, {str(project / "CLAUDE.md"): "\n"}, [rule])


def test_a_short_rule_is_not_repeated_by_a_sentence_that_contains_it(project):
    write(project / "CLAUDE.md", bullets("Use pnpm.", "Never use pnpm in the docs folder."))
    require_ablation(project, "Use pnpm.")


def test_the_memory_index_is_tested_only_where_its_limit_plays_no_part(project):
    index = history_folder(project) / "memory/MEMORY.md"
    filler = bullets(*(f"Always do step {number}." for number in range(200)))
    write(index, filler + RULES)
    with pytest.raises(Refused, match="does not load the rule"):
        require_ablation(project)
    write(index, RULES + filler)
    with pytest.raises(Refused, match=r"would load more of .*MEMORY.md"):
        require_ablation(project)
    write(index, RULES)
    require_ablation(project)


def test_a_managed_file_cannot_be_varied(project, tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "managed_folder", lambda: tmp_path / "etc")
    managed = write(tmp_path / "etc/CLAUDE.md", RULES)
    write(project / "CLAUDE.md", "- Write tests first.\n")
    require_ablation(project, "Write tests")
    with pytest.raises(Refused, match="organization's settings"):
        staged(project, {managed: "- Use pnpm.\n"})


def test_a_copy_that_would_lose_a_file_is_refused(project, home):
    write(home / ".claude/CLAUDE.md", RULES)
    write(home / ".claude/settings.json", {"claudeMdExcludes": ["**/.claude/rules/**"]})
    with pytest.raises(Refused, match=r"home..claude.CLAUDE.md would not load as it does now"):
        require_faithful(project, None)


def test_the_home_folder_is_never_copied(home):
    with pytest.raises(Refused, match="holds your home folder"):
        require_faithful(home, None)


def test_bytes_that_are_not_under_test_stay(project):
    korean = "- 릴리스 브랜치에 푸시하지 않는다.\n"
    legacy = write(project / "CLAUDE.local.md", korean.encode("cp949"))
    windows = write(project / "CLAUDE.md", RULES.replace("\n", "\r\n"))

    copied = contents(staged(project, {legacy: korean, windows: "- Use pnpm.\n"}).folder)
    assert copied == {"CLAUDE.local.md": legacy.read_bytes(), "CLAUDE.md": b"- Use pnpm.\r\n"}
    with pytest.raises(Refused, match="not UTF-8"):
        staged(project, {legacy: "\n"})


def test_a_tracked_file_that_does_not_load_is_varied_for_an_agent_that_reads_it(project):
    lessons = write(project / "tasks/lessons.md", RULES)
    configure(extraLessonFiles=[str(lessons)])
    assert contents(staged(project, {lessons: "\n"}).folder) == {"tasks/lessons.md": b"\n"}


def test_no_link_in_the_copy_leads_a_write_to_the_real_files(project):
    files = [write(project / name, RULES) for name in ("CLAUDE.md", "a/CLAUDE.md", ".claude/rules/r.md")]
    before = contents(project)

    def link_everything(source, target):
        target.mkdir()
        os.link(source / "CLAUDE.md", target / "CLAUDE.md")
        for name in ("a", ".claude"):
            (target / name).symlink_to(source / name)

    place = staged(project, dict.fromkeys(files, "- New.\n"), link_everything)
    assert contents(project) == before
    assert contents(place.folder) == dict.fromkeys(before, b"- New.\n")


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs a file system that lists by age")
@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/shm")
def test_rules_keep_their_order_on_another_file_system(project):
    rules = project / ".claude/rules"
    for name in "kqzamb":
        write(rules / f"{name}.md", RULES)
    under = tempfile.mkdtemp(dir="/dev/shm")
    try:
        place = staged(project, {rules / "z.md": "- New.\n"}, under=under)
        assert os.listdir(place.folder / ".claude/rules") == os.listdir(rules)
    finally:
        shutil.rmtree(under)


def test_a_worktree_keeps_the_local_settings_of_its_main_checkout(project, tmp_path):
    needs_posix()
    write(project / "CLAUDE.md", RULES)
    add_worktree(commit_all(project), "../tree")
    local = write(project / ".claude/settings.local.json", {"model": "haiku"})

    assert contents(staged(tmp_path / "tree", {}).folder)[".claude/settings.local.json"] == local.read_bytes()
