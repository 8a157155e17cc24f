"""A heading over the details of one lesson is that lesson, and a topic over rules is not."""

import pytest

from memory_loop.rules.parse.parser import parse
from memory_loop.rules.variants import cutting


def read(source, name="lessons.md", **choice):
    return parse(source, name, name, **choice)


def openings(source, **choice):
    return [lesson.text.split("\n")[0] for lesson in read(source, **choice).rules]


FACTS = "- The spooler holds 40 jobs\n- Later ones vanish\n"
SUBHEADINGS = "### The problem\nLabels came out blank.\n### Dead ends\n- A new ribbon\n- A reboot\n"
JOINED = {
    "facts": ("### Label printer queue\n" + FACTS, ["Label printer queue"]),
    "Korean facts": ("### 라벨 프린터 대기열\n- 한도는 40건\n- 넘치면 유실됨", ["라벨 프린터 대기열"]),
    "facts and one order": ("### Label printer queue\n" + FACTS + "- Send ten", ["Label printer queue"]),
    "a short title with a field": ("### Spooler\n" + FACTS + "- Workaround: send ten", ["Spooler"]),
    "a field that gives an order": ("### Spooler\n- Workaround: send ten\n- It is small", ["Spooler"]),
    "a short title among longer ones": (
        f"### Label printer queue\n{FACTS}### Scales\n- They round up\n- Zero drifts",
        ["Label printer queue", "Scales"],
    ),
    "fields over bold items": (
        "## Spooler\n**Problem:** Jobs vanish.\n\n- **Monday**: six\n- **Friday**: nine",
        ["Spooler"],
    ),
    "fields after prose": (
        "## Spooler\nTwice.\n\n**Error:** E40\n**Workaround:** Batch\n\n- **Ten** go\n- **Six** wait",
        ["Spooler"],
    ),
    "Korean fields": ("## 대기열\n- 현상: 작업 유실\n- 조치: 열 건씩 전송\n- 한도는 40건", ["대기열"]),
    "fields as subheadings": (f"## Ribbon\n{SUBHEADINGS}### Key insight\nIt is thermal.", ["Ribbon"]),
    "one such field under a number": (f"## PR-07: Ribbon\n{SUBHEADINGS}", ["Ribbon"]),
}


@pytest.mark.parametrize(("source", "expected"), JOINED.values(), ids=JOINED)
def test_details_stay_with_their_heading(source, expected):
    assert openings(source) == expected


APART = {
    "mostly orders": ("### Label printer queue\n- It is small\n- Send ten at once\n- Never resend", 3),
    "an order first": ("### Label printer queue\n- Never resend\n- It is small", 2),
    "a high heading": ("## Label printer queue\n" + FACTS, 2),
    "a short topic": ("### Printers\n" + FACTS, 2),
    "two topics": ("### Printers and scales\n" + FACTS, 2),
    "a category": ("### Odd hardware quirks\n" + FACTS, 2),
    "a title over rules": ("### Label printing conventions\n" + FACTS, 2),
    "a day": ("### Week of 2026-01-05\n" + FACTS, 2),
    "below a mark": ("## 🟢 Practices\n### Label printer queue\n" + FACTS, 2),
    "bold subjects": ("### Shop floor hardware\n- **Scales** round up\n- **Tills** lag", 2),
    "dated facts": ("### Shop floor hardware\n- 2026-01-05 a jam\n- 2026-01-06 a leak", 2),
    "rows": ("### Shop floor hardware\n|a|b|\n|-|-|\n|Scales|round up|\n|Tills|lag|", 2),
    "long facts": ("### Shop floor hardware\n" + "".join(f"- {word * 31}\n" for word in ("ab ", "cd ")), 2),
    "many facts": ("### Shop floor hardware\n" + "".join(f"- Till {n} lags\n" for n in range(7)), 7),
    "a label that repeats": ("### Shop floor hardware\n- Bug: a jam\n- Fix: oil\n- Bug: a leak", 3),
    "fields under a day": ("## 2026-01-05\n**Bug:** A jam\n\n- **Tills** lag\n- **Ink** dries", 3),
    "a field among rules": ("## Tills\n- Count the float\n- Bug: a jam\n- Workaround: oil", 3),
    "one field as a subheading": (f"## Ribbon\n{SUBHEADINGS}", 3),
    "no trouble": (
        "## Tills\n### Result\n- Fast\n### Takeaway\n- Cheap\n### Scales\n- Slow\n### Ink\n- Dry",
        4,
    ),
    "subheadings that repeat": ("## Tills\n### Bug\n- A jam\n### Result\n- Oil\n### Bug\n- A leak", 3),
    "a list of lessons in it": (f"## PR-07: Ribbon\n{SUBHEADINGS}### Lessons\n- Ask\n- Test", 4),
    "an entry in it": (f"## PR-07: Ribbon\n{SUBHEADINGS}### Ink\n- Cause: heat\n- Fix: a fan", 4),
    "a retrospective": ("## Phase 1: Tills\n### What went wrong\n- A jam\n- A leak\n### Wins\n- Speed", 3),
    "too long for one lesson": (
        "## Ink\n**Bug:** dry\n\n" + "".join(f"- **{c}** {c * 9000}\n" for c in "abc"),
        4,
    ),
}


@pytest.mark.parametrize(("source", "count"), APART.values(), ids=APART)
def test_independent_lessons_stay_apart(source, count):
    assert len(openings(source)) == count


def test_only_a_guess_at_a_lesson_file_joins():
    source = "### Label printer queue\n" + FACTS
    assert len(openings(source, style="items")) == len(openings(source, name="CLAUDE.md")) == 2


def test_the_same_account_under_two_headings_is_two_lessons():
    assert len(openings("".join(f"## {shop}\n### Label printer queue\n{FACTS}" for shop in "AB"))) == 2


def test_a_lone_fact_keeps_its_words():
    assert openings("### Label printer queue\n- It holds 40 jobs") == ["It holds 40 jobs"]


def test_a_joined_lesson_is_cut_out_whole():
    reading = read(f"# Lessons\n## PR-07: Ribbon\n{SUBHEADINGS}## Tills\n- Count the float\n")
    assert [frame.under for frame in reading.frames] == [("Tills",)]
    assert cutting.without([reading], reading.rules[0]) == {
        "lessons.md": "# Lessons\n## Tills\n- Count the float\n"
    }
