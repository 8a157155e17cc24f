"""Which blocks are rules, under which headings, whatever the file is called."""

import sys

import pytest

from memory_loop.core import markdown
from memory_loop.core.errors import Refused
from memory_loop.rules.parse.parser import parse


def rules(source, name="CLAUDE.md"):
    return [rule.in_context for rule in parse(source, name, name).rules]


UNDER_ANY_NAME = {
    "a ban in a heading": ("# Notes\n## Never do these\n- Skip CI.", ["Never do these › Skip CI."]),
    "a ban in the title": ("# Never\n- Skip CI.", ["Never › Skip CI."]),
    "a ban in a lead-in": (
        "**Do NOT:**\n- Skip CI.\n- `git gc`",
        ["Do NOT: › Skip CI.", "Do NOT: › `git gc`"],
    ),
    "steps": (
        "Do this in order:\n\n1. Drain.\n1. Reboot.",
        ["Do this in order: › 1. Drain. 2. Reboot."],
    ),
    "numbered rules": (
        "## Workflow\n1. Sign tags.\n2. Never amend.",
        ["Workflow › Sign tags.", "Workflow › Never amend."],
    ),
    "a paragraph beside a list": (
        "## Db\n- Use UTC.\n\nNever drop a table.",
        ["Db › Use UTC.", "Db › Never drop a table."],
    ),
    "a callout": ("- Use UTC.\n\n> [!CAUTION]\n> Never drop a table.", ["Use UTC.", "Never drop a table."]),
    "numbered topics": (
        "## 1. Db\n- Use UTC.\n- Keep ids opaque.\n## 2. Css\n- Use rem.",
        ["1. Db › Use UTC.", "1. Db › Keep ids opaque.", "2. Css › Use rem."],
    ),
    "a layout table": (
        "## Folders\n| Path | Use |\n|-|-|\n| `a/` | Jobs |\n## Db\n- Use UTC.",
        ["Db › Use UTC."],
    ),
    "files and links": ("## Files\n- `a.py` - Run the jobs\n## Links\n- [Wiki](w.md)", []),
    "a note with its reason": (
        "---\ntype: feedback\n---\nReplies must be short.\n\n**Why:** They are read on a phone.",
        ["Replies must be short. Why: They are read on a phone."],
    ),
    "a placeholder": ("## Log\n(nothing recorded so far, add the first one)", []),
    "the same words twice": ("## Dev\n- Ask.\n## Live\n- Ask.", ["Dev › Ask.", "Live › Ask."]),
}


@pytest.mark.parametrize("name", ["CLAUDE.md", "lessons.md", "notes.md"])
@pytest.mark.parametrize(("source", "expected"), UNDER_ANY_NAME.values(), ids=UNDER_ANY_NAME)
def test_a_reading_that_does_not_depend_on_the_name(source, expected, name):
    assert rules(source, name) == expected


INSTRUCTIONS = {
    "one sentence": ("The team speaks Dutch.", ["The team speaks Dutch."]),
    "only imports": ("@a.md\n@b.md", []),
    "a rule below an import": ("@a.md\nNever amend.", ["Never amend."]),
    "a rule to a line": (
        "IMPORTANT: sign tags\nIMPORTANT: pin images",
        ["IMPORTANT: sign tags", "IMPORTANT: pin images"],
    ),
    "a heading alone": (
        "# Always sign your tags\n# Never amend a commit",
        ["Always sign your tags", "Never amend a commit"],
    ),
    "a heading and its reason": (
        "## Never amend a commit\nOthers pulled it.",
        ["Never amend a commit Others pulled it."],
    ),
    "features": ("## Features\n- Export to CSV\n- Create and share boards", []),
    "an order among components": (
        "## Components\n- Use hooks.\n- Grid: Render the cells",
        ["Components › Use hooks."],
    ),
    "conventions": ("## Stack\n- Go\n## Style\n- Tabs", ["Style › Tabs"]),
    "the last word of a heading": (
        "## Important files\n- The loader\n## File rules\n- Tabs",
        ["File rules › Tabs"],
    ),
    "never, describing": ("## Overview\n- The parser is pure and never throws.\n- It is old.", []),
    "a caption in a list": (
        "- **Do not:**\n  - Amend\n  - Squash\n- Sign tags.",
        ["Do not: › Amend", "Do not: › Squash", "Sign tags."],
    ),
    "a table of bans": ("| Don't |\n|-|\n| Amend |", ["Don't › Amend"]),
    "a marked section hides nothing": (
        "## 🛑 Stop\n- Amend.\n## Db\n- Use UTC.",
        ["🛑 Stop › Amend.", "Db › Use UTC."],
    ),
    "a product's name": ("# Machine Learning\n## Features\n- Trains fast", []),
    "wrapped Korean": ("반드시 태그에\n서명합니다.", ["반드시 태그에 서명합니다."]),
    "Korean": (
        "## 개요\n주문 API를 제공합니다.\n## 배포\n태그에 서명합니다.\n"
        "## 구조\n- 서버는 Go입니다.\n- `gen/` 수정 금지",
        ["배포 › 태그에 서명합니다.", "구조 › `gen/` 수정 금지"],
    ),
}


@pytest.mark.parametrize(("source", "expected"), INSTRUCTIONS.values(), ids=INSTRUCTIONS)
def test_instruction_files(source, expected):
    assert rules(source) == expected


LESSONS = {
    "upkeep": ("- Use UTC.\n## File maintenance\n- Prune monthly.", ["Use UTC."]),
    "a lead-in about upkeep": ("Add an entry when:\n- It recurs.\n## Db\n- Use UTC.", ["Db › Use UTC."]),
    "follow-up tasks": ("## Db\n- Use UTC.\n## Follow-ups\n- [ ] Fix the cron", ["Db › Use UTC."]),
    "a Korean template": ("- 먼저 백업한다.\n## 새 항목 작성 템플릿\n- 원인: 내용", ["먼저 백업한다."]),
    "headings that are lessons": (
        "## Cron runs in UTC and needs a path\n- Not local\n- No PATH\n## Ids are opaque\n- Long\n- Random",
        ["Cron runs in UTC and needs a path Not local No PATH", "Ids are opaque Long Random"],
    ),
    "dated lines": ("2026-01-02 | a | b\n2026-01-03 | c | d", ["2026-01-02 | a | b", "2026-01-03 | c | d"]),
}


@pytest.mark.parametrize("name", ["CLAUDE.md", "lessons.md"])
@pytest.mark.parametrize(("source", "expected"), LESSONS.values(), ids=LESSONS)
def test_lesson_files(source, expected, name):
    assert rules("# Lessons\n" + source, name) == expected


@pytest.mark.parametrize("name", ["CLAUDE.md", "lessons.md"])
def test_every_line_of_text_is_in_exactly_one_entry(name):
    source = "\n\n".join(
        [
            *(source for source, _ in (*INSTRUCTIONS.values(), *LESSONS.values())),
            "## End\n> # Quoted\n\n- ~~Old~~\n- [Top](#top)\n\n```\ncode\n```\n\n---\n\n_Last updated_",
        ]
    )
    covered = [
        n for entry in parse(source, name, name).entries for n in range(entry.line, entry.end_line + 1)
    ]
    text = {n for n, line in enumerate(source.split("\n"), 1) if line and not line.startswith(("#", "---"))}
    assert len(covered) == len(set(covered))
    assert text <= set(covered)


def test_a_wide_table_of_short_rows_is_refused():
    with pytest.raises(Refused, match="narrow its tables"):
        rules("|a" * 800 + "|\n" + "|-" * 800 + "|\n" + "x\n" * 100)


def test_too_many_lines_are_refused_before_parsing(monkeypatch):
    monkeypatch.setattr(markdown, "_MARKDOWN", None)
    with pytest.raises(Refused, match="too many lines"):
        rules("- x\n" * (markdown.MAX_LINES + 1))


@pytest.mark.parametrize("unit", ["> # a\nb\n", "- <!-- a\n", "> ```\n> a\nb\n", "[a](b ", "<!-- "])
def test_the_work_grows_no_faster_than_the_text(unit):
    def steps(repeats):
        count = 0

        def tally(frame, event, argument):
            nonlocal count
            count += 1

        sys.setprofile(tally)
        try:
            rules("a " + unit * repeats)
        finally:
            sys.setprofile(None)
        return count

    steps(10)  # compiles the patterns
    assert steps(400) < 5 * steps(100)


def test_a_paragraph_of_unclosed_brackets_is_read_as_typed():
    assert rules("Never *x* " + "[a](" * 5) == ["Never x " + "[a](" * 5]
    assert rules("Never *x* " + "[a](" * 50) == ["Never *x* " + "[a](" * 50]
