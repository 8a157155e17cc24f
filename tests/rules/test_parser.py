import re
import textwrap
import unicodedata

import pytest

from memory_loop.core.config import load_config
from memory_loop.rules.files import read_lessons
from memory_loop.rules.parse.parser import parse
from tests.support import FIXTURES, write

HABITS = (FIXTURES / "habits.md").read_text(encoding="utf-8")


def openings(source, **choice):
    reading = parse(textwrap.dedent(source), "f", "f", **choice)
    return [lesson.text.split("\n")[0] for lesson in reading.rules]


def read(content):
    [reading] = read_lessons(load_config("."), [str(write("lessons.md", content))])
    return reading


def test_only_the_marked_sections_hold_lessons():
    reading = read(HABITS)
    assert [(lesson.line, lesson.text) for lesson in reading.rules] == [
        (15, "Drain a node before you reboot it."),
        (16, "When you write a Dockerfile, pin the base image by digest.\nA tag can be moved under you."),
        (19, "Check a unit file before enabling it, like so:\n- systemd-analyze verify app.service"),
        (24, "로그에는 비밀 값을 절대 남기지 않는다. 🔑"),
        (29, "Never delete by glob without listing the matches."),
    ]
    assert "uploads folder" in reading.rules[-1].incident


STYLES = {
    "bullets under topics": ("# L\n## Git\n- One\n- Two\n## CSS\n1. Three", ["One", "Two", "Three"]),
    "bullets above and below a heading": ("# L\n- One\n## More\n- Two", ["One", "Two"]),
    "labelled bullets": ("## UI\n- **Grid**: one\n- **Flex**: two", ["Grid: one", "Flex: two"]),
    "a day's bullets": (
        "## 2026-01-02\n- One\n- Two\n## Session 2026-01-03\n- Three",
        ["One", "Two", "Three"],
    ),
    "dated headings": (
        "## 2026-01-02: Cache\n- a\n- b\n## 2026년 1월 3일 배포\n본문",
        ["2026-01-02: Cache", "2026년 1월 3일 배포"],
    ),
    "numbered headings": ("# L\n**Scope:** all\n## 1. Ask\n- a\n## Lesson 2: Test\nWhy.", ["Ask", "Test"]),
    "entries in a session": ("## Session 2026-01-02: Auth\n### L1: A\nx\n### L2: B\ny", ["A", "B"]),
    "fields": ("## Cache\n**Problem**: x\n\n**Fix**: y\n## DNS\n- Cause: x\n- Rule: y", ["Cache", "DNS"]),
    "fields in German": (
        "## A\n- **Fehler**: x\n- **Regel**: y\n## B\n- **Fehler**: z\n- **Regel**: w",
        ["A", "B"],
    ),
    "fields as headings": ("## Cache\n### Problem\nx\n### Fix\ny", ["Cache"]),
    "fields that repeat": (
        "## Git\n- Mistake: a\n- Rule: b\n- Mistake: c\n- Rule: d",
        ["Mistake: a", "Mistake: c"],
    ),
    "prose under headings": (
        "# L\nIntro.\n## Ask first\nIt saves time.\n## Test\nAlways.",
        ["Ask first", "Test"],
    ),
    "bold leads": ("## R\n**Ask.**\nWhy.\n\n**Run it.**\n\nAnd this:\n- detail", ["Ask. Why.", "Run it."]),
    "bold captions": ("**Git**\n- One\n- Two\n\n**CSS:**\n- Three", ["One", "Two", "Three"]),
    "dated paragraphs": ("2026-01-02: One\n\n2026-01-03: Two", ["2026-01-02: One", "2026-01-03: Two"]),
    "a table": ("| A | B |\n|-|-|\n| `x \\| y` | Rule |\n| | |", ["`x | y` — Rule"]),
    "an unfilled table": (
        "| Date | Rule |\n|-|-|\n| YYYY-MM-DD | [rule] |\n## Writing rules\n- Be brief",
        [],
    ),
    "an unfilled entry": ("## [Date] - [Title]\n- **Mistake**: [what]\n- **Rule**: ...", []),
    "a template section": ("## Template\n- Title\n## 1. Template strings\nQuote them.", ["Template strings"]),
    "what is not a lesson": ("- [Git](#git)\n- ~~Old~~\n- (none yet)\n- @other.md\n- [x] Real", ["Real"]),
    "front matter": ("---\ntags:\n- a\n---\n- One", ["One"]),
    "folded": ("<details>\n<summary>Old</summary>\n- One\n- Two\n</details>", ["One", "Two"]),
    "bold rules under a numbered topic": (
        "## Phase 1: Setup\n- **One.** x\n- **Two.** y",
        ["One. x", "Two. y"],
    ),
    "an introduction, then no entries": ("# L\nAdd one when:\n- It recurs\n## Entries\n(none yet)", []),
    "a sample entry": ("## [Datum] — Beispiel\n**Was:** x\n\n**Regel:** y\n## Regeln\n- Eins", ["Eins"]),
    "topics that recur": ("- Git: a\n- CSS: b\n- Git: c\n- CSS: d", ["Git: a", "CSS: b", "Git: c", "CSS: d"]),
    "one field among bullets": ("## Git\n- Problem: a\n- Two", ["Problem: a", "Two"]),
    "only like a placeholder": (
        "- No tests yet? Add one.\n- [A](#a) is (b)",
        ["No tests yet? Add one.", "A is (b)"],
    ),
    "a marked heading as a lesson": ("## Ask\nWhy.\n## 🛑 Stop\nWhy.", ["Ask", "🛑 Stop"]),
    "wrapped at a dash or in Japanese": ("- One\n  — two\n- 先に\n  確認する", ["One — two", "先に確認する"]),
    "a repeat": ("- One\n- **One**", ["One"]),
}


@pytest.mark.parametrize(("source", "expected"), STYLES.values(), ids=STYLES)
def test_styles(source, expected):
    assert openings(source) == expected


@pytest.mark.parametrize(
    "between",
    [
        "<!-- note -->",
        "<!--\n```\n- hidden\n-->",
        "<!-- never closed",
        "<!-- never closed\n\n<!-- closed -->",
        "  <!--\n- hidden\n-->",
        "```\n<!--\n# hidden\n```",
        "~~~\n```\n~~~",
        "```sh",
        "Write `<!--` and ```x``` inline.",
    ],
)
def test_nothing_hides_a_later_lesson(between):
    assert openings(f"- One\n\n{between}\n\n- Two\n- Three") == ["One", "Two", "Three"]


SAME_FILE = {
    "BOM": HABITS.encode("utf-8-sig"),
    "UTF-16": HABITS.encode("utf-16"),
    "UTF-16 without a mark": HABITS.encode("utf-16-be"),
    "CRLF": HABITS.replace("\n", "\r\n"),
    "CR": HABITS.replace("\n", "\r"),
    "NFD": unicodedata.normalize("NFD", HABITS),
    "stars": re.sub(r"(?m)^- ", "* ", HABITS),
    "typed bullets": re.sub(r"(?m)^- ", "• ", HABITS),
    "underscores": HABITS.replace("**", "__"),
    "unwrapped": HABITS.replace("\n  by", " by"),
    "wrapped": HABITS.replace("비밀 값을", "비밀\n  값을"),
    "reordered": "## 🛑" + HABITS.split("## 🛑")[1] + HABITS.split("## 🛑")[0],
    "another pointer": HABITS.replace("[C3]", "[C30]"),
}


@pytest.mark.parametrize("content", SAME_FILE.values(), ids=SAME_FILE)
def test_refs_do_not_depend_on_how_the_file_was_saved(content):
    assert {lesson.ref for lesson in read(content).rules} == {lesson.ref for lesson in read(HABITS).rules}


@pytest.mark.parametrize(("text", "encoding"), [("먼저 백업한다", "cp949"), ("Prüfe das Menü", "cp1252")])
def test_a_guessed_encoding_is_named(text, encoding):
    reading = read(f"- {text}".encode(encoding))
    assert reading.rules[0].text == text
    assert encoding in reading.doubts[0]


def test_a_footer_is_no_part_of_the_last_lesson():
    assert read("## 1. Ask\nWhy.\n\n---\n\n_Last updated: 2026-01-02_").rules[0].text == "Ask\nWhy."


def test_the_user_can_choose_another_reading():
    source = "## 1. Git\n- One\n- Two\n## 2. CSS\n- Three\n\nFour"
    assert "one lesson each" in read(source).doubts[0]
    assert openings(source, style="items") == ["One", "Two", "Three"]
    assert openings(source, style="items", sections=["css"]) == ["Three"]
    assert openings("One\n\nTwo", style="paragraphs") == ["One", "Two"]
    assert openings("## Git\n- One\n- Two", style="headings") == ["Git"]


BEYOND_LIMITS = {
    "5 MB": "- x\n" * 1_300_000,
    "20 levels": "".join("  " * depth + "- x\n" for depth in range(200)),
    "20,000 characters": "- " + "[" * 30_000,
    "not text": b"\x89PNG\x00\x00" + b"x" * 100,
    "not valid UTF-8": "- 먼저 백업한다\n".encode() + b"\xff",
}


@pytest.mark.parametrize("message", BEYOND_LIMITS)
def test_limits(message):
    assert message in read(BEYOND_LIMITS[message]).error
