"""What /memory-loop:improve is told, and what it remembers."""

import re

from tests.support import bullets, write
from tests.support.sessions import LINKED, RULE, Log, commit, watch


def test_the_briefing_has_the_facts_and_none_of_the_persons_messages(cli, project):
    notes = "The parser keeps its tables in one place. " * 20
    commit(
        project,
        "2026-01-01",
        {"CLAUDE.md": f"# Shop\n\n- {RULE}\n- Read `docs/old.md`.\n\n## Parser\n\n{notes}\n"},
    )
    watch(cli, LINKED)
    Log("a").prompt("my private words").bash("tox", "git commit").save()
    out = cli("improve", "briefing").out
    for fact in (
        "CLAUDE.md:4 docs/old.md",
        "1 of 1 violated; 1 unread; ran instead: tox (1); can be guarded",
    ):
        assert fact in out
    assert re.search(r"lines 6-\d: 21\d ## Parser", out)
    assert "private" not in out


def test_a_huge_file_still_fits_and_says_what_was_cut(cli):
    write("CLAUDE.md", bullets(*(f"Read `docs/page{number}.md`." for number in range(400))))
    out = cli("improve", "briefing").out
    assert (len(out.encode()) < 28_000, "more did not fit" in out) == (True, True)


def test_what_was_declined_is_remembered_for_this_project(cli, tmp_path, monkeypatch):
    cli("improve", "decline", stdin="Move the parser's notes\r\n\r\n교훈 추가: token=abcd1234\n")
    assert (
        "Declined before:\n  교훈 추가: token=[masked]\n  Move the parser's notes\n"
        in cli("improve", "briefing").out
    )
    cli("improve", "decline", stdin="\n", code=2)
    monkeypatch.chdir(write(tmp_path / "other/CLAUDE.md", "").parent)
    assert "parser" not in cli("improve", "briefing").out
