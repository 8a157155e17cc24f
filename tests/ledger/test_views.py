import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tests.support import bullets, configure, write
from tests.support.ledger import ablate, correct, knows, rows
from tests.support.sessions import LINKED, RULE, Log, watch

HOSTILE = "Never write <script>alert(1)</script> | ![x](http://a.invalid/x.png) for @octocat in #12 \x1b[31m."
KOREAN = "시간은 UTC로 저장하고, 화면에 보일 때만 현지 시간으로 바꾼다. " * 5


@pytest.fixture
def ledger(cli, project, home):
    write(project / "CLAUDE.md", "# App\n\n## Always\n\n" + bullets("Use pnpm.", RULE, HOSTILE))
    write(home / ".claude/CLAUDE.md", bullets(KOREAN))
    correct(cli, "pnpm", "Use pnpm", knows("pnpm"))
    correct(cli, "utc", "UTC", "echo npm")
    cli("replay", "run", "--all", code=1)
    ablate(cli, "pnpm")
    for day, commands in (("02", ["pytest"]), ("09", [])):
        Log(day, day=f"2026-03-{day}").prompt().given(bullets(RULE)).bash(
            *commands, "git commit -m '<b>'"
        ).says().save()
    watch(cli, LINKED)
    cli("audit")


def test_the_summary_comes_first_and_then_the_worst(cli, ledger):
    out = cli("status").out
    assert out.startswith("4 rules: 1 obeyed, 2 broken, 1 untested\n")
    marks = [
        "look at the regression",
        "~/.claude/CLAUDE.md",
        "nobody has read",
        f"6  {RULE} (Always)",
        "(1): add",
    ]
    assert re.search(".*".join(map(re.escape, marks)), out, re.DOTALL)
    assert "Use pnpm" not in out

    assert "helps, 4/4 with, 0/4 without" in cli("status", "--all").out
    assert [each["line"] for each in rows(cli, "--only", "broken")] == [1, 6]
    assert [each["line"] for each in rows(cli, "--only", "broken", "--file", ".claude")] == [1]
    assert [each["line"] for each in rows(cli, "--match", "PNPM")] == [5]
    assert "No rule fits" in cli("status", "--match", "nothing").out


def test_judged_evidence_is_marked(cli, ledger, state):
    assert "judged" not in cli("status", "--all").out
    for log in ("ledger/ablations.jsonl", "replay/journal.jsonl"):
        write(state / log, (state / log).read_bytes().replace(b'"judged": false', b'"judged": true'))
    out = cli("status", "--match", "pnpm").out
    assert "pass (judged)" in out
    assert "0/4 without (judged)" in out


def test_a_long_file_of_untested_rules_takes_a_few_lines(cli, habits):
    write(habits, bullets(*(f"Always check thing number {number}." for number in range(62))))
    assert len(cli("status").out.splitlines()) <= 10


def test_both_languages_fit_80_columns_and_korean_has_no_english_advice(cli, ledger):
    for language in ("en", "ko"):
        configure(language=language)
        out = cli("status").out + cli("status", "--all").out
        assert max(map(cell_len, out.splitlines())) <= 80
        assert "\x1b" not in out
    assert "재발 원인 살펴보기" in out
    assert not re.search("obeyed|broken|untested|tokens|regression|next", out)
    assert rows(cli)[0]["next_step"] == "look at the regression"


def test_markdown_shows_a_rule_as_it_was_typed_and_mentions_no_one(cli, ledger):
    out = cli("status", "--markdown").out
    html = MarkdownIt("commonmark").enable("table").render(out)
    assert html.startswith("<h2>4 rules: 1 obeyed, 2 broken, 1 untested</h2>")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; | " in html
    assert not re.search("<script|<img|@octocat|#12", html)
    assert html.count("<tr>") == 2 + 4


def test_the_page_is_self_contained_and_has_the_evidence(cli, ledger, project, home):
    cli("status", "--html", "out/rules.html")
    page = (project / "out/rules.html").read_text(encoding="utf-8")
    assert not re.search(r'<script|<img|<link|src=|href="[^#]|url\(|@import', page)
    assert str(home) not in page
    for evidence in (
        "50% (",
        "2 sessions",
        "<polyline",
        "4/4 with",
        "p = 0.029",
        "git commit",
        "&lt;script&gt;",
    ):
        assert evidence in page
    configure(language="ko")
    cli("status", "--html", "ko.html")
    assert '<html lang="ko">' in (project / "ko.html").read_text(encoding="utf-8")
    assert "규칙 파일" in cli("status", "--html", "CLAUDE.md", code=2).err


def test_a_monitor_that_saw_no_session_is_not_said_to_have_never_come_up(cli):
    write("CLAUDE.md", bullets(RULE))
    watch(cli, LINKED)
    cli("audit")
    cli("status", "--html", "page.html")
    assert "never came up" not in cli("status", "--all").out + Path("page.html").read_text(encoding="utf-8")
    Log("a").given(bullets(RULE)).bash("ls").save()
    cli("audit")
    assert "never came up" in cli("status", "--all").out


def test_the_most_broken_rules_come_first_with_their_monitors_and_their_globs(cli):
    texts = [f"Never let tool{number} touch src/**/*.ts or lib/**/*.ts." for number in range(7)]
    write("CLAUDE.md", bullets(*texts))
    bans = ({"when": {"invokes": f"tool{number}"}, "never": {"runs": "-f"}} for number in range(7))
    watch(cli, *({"id": f"m{number}", "lesson": f"tool{number}", **ban} for number, ban in enumerate(bans)))
    commands = [
        line for number in range(7) for line in (f"tool{number} -f", *[f"tool{number}"] * (6 - number))
    ]
    Log("a").given(bullets(*texts)).bash(*commands).save()
    cli("audit")

    assert re.findall(r"\[(m\d)\]", cli("status", "--html", "page.html").out) == [
        "m6",
        "m5",
        "m4",
        "m3",
        "m2",
    ]
    assert texts[0] in Path("page.html").read_text(encoding="utf-8")
