import pytest

from tests.support import configure, contents, write

GUIDE = """\
# Shop

@habits/HABITS.md

## Stack

- The worker is written in Go for speed.
- The worker is written in Go for fun.

## Never do these

- Amend a commit.
"""


@pytest.fixture
def guide(project):
    write("habits/HABITS.md", "# Habits\n\nMy own notes.\n\n## 🟢 Do\n- Sign tags.\n")
    return write(project / "CLAUDE.md", GUIDE)


def ruled(cli, *arguments):
    return [each["text"] for each in cli.json("rules", *arguments)["rules"] if each["kind"] == "rule"]


def test_with_no_file_it_shows_every_block_that_loads(cli, guide):
    found = cli.json("rules")
    assert [each["loaded"] for each in found["files"]] == ["always", "always"]
    assert [(each["kind"], each["line"], each["end_line"], each["under"]) for each in found["rules"]] == [
        ("context", 3, 3, []),
        ("context", 7, 7, ["Stack"]),
        ("context", 8, 8, ["Stack"]),
        ("rule", 12, 12, ["Never do these"]),
        ("context", 3, 3, []),
        ("rule", 6, 6, ["🟢 Do"]),
    ]
    assert "Never do these › Amend a commit." in cli("rules").out


def test_a_named_file_says_whether_it_loads_and_comments_cost_nothing(cli, guide):
    other = write("other.md", "<!-- " + "long " * 99 + "-->\n- Use UTC.\n")
    files = cli.json("rules", guide, other)["files"]
    assert [each["loaded"] for each in files] == ["always", "never"]
    assert files[1]["tokens"] == 3
    assert "does not exist" in cli("rules", "missing.md", code=2).err


def test_a_mark_follows_its_block_and_no_other(cli, guide, project):
    before = contents(project)
    cli("rules", "--mark-rule", "for speed", "--mark-context", "Amend")
    assert contents(project) == before
    assert ruled(cli, guide) == ["The worker is written in Go for speed."]

    write(guide, "Intro.\n\n" + GUIDE.replace("Go for speed", "Go 1.22, for speed"))
    assert ruled(cli, guide) == ["The worker is written in Go 1.22, for speed."]
    assert len(cli.json("tutor", "sync-check", "--habits", guide)["new"]) == 1

    write(guide, GUIDE.replace("- The worker is written in Go for speed.\n", ""))
    assert ruled(cli, guide) == []
    assert ruled(cli, guide, "--unmark", "Amend") == ["Amend a commit."]


def test_a_mark_on_one_fact_does_not_pass_to_the_lesson_that_holds_it(cli, project):
    fact = "The spooler of the label printer holds forty jobs at the most"
    lessons = write(project / "lessons.md", f"### Label printer queue\n- {fact}\n- Not more\n")
    configure(ruleMarks={str(lessons): [{"kind": "context", "text": fact, "under": ["Label printer queue"]}]})
    assert [fact in text for text in ruled(cli, lessons)] == [True]


def test_an_unclear_name_marks_nothing(cli, guide, home):
    error = cli("rules", "--mark-context", "Amend", "--mark-rule", "worker", code=2).err
    assert "for speed" in error
    assert "for fun" in error
    assert contents(home) == {}


def test_a_persons_mark_outranks_the_repositorys(cli, guide):
    mark = {"kind": "context", "text": "Amend a commit.", "under": ["Never do these"]}
    write(".groundwork/memory-loop.json", {"ruleMarks": {"CLAUDE.md": [mark]}})
    assert ruled(cli, guide) == []
    assert ruled(cli, guide, "--mark-rule", "Amend") == ["Amend a commit."]


def test_korean(cli, guide):
    configure(language="ko", ruleMarks=3)
    shown = cli("rules", guide)
    assert "(항상 불러옴): 규칙 1개" in shown.out
    assert "ruleMarks 설정을 무시합니다" in shown.err
    assert "손상" in cli("rules", "--mark-rule", "speed", code=2).err


@pytest.mark.parametrize("name", ["package.json", "ci.yaml", "Makefile", "lessons.py"])
def test_an_imported_file_that_is_not_markdown_is_one_block_of_context(cli, name):
    write("CLAUDE.md", f"@{name}\n")
    write(name, "# Always run the tests\n- Never push to main.\n\n" + "x" * 30_000)
    [block] = [each for each in cli.json("rules")["rules"] if each["file"].endswith(name)]
    assert (block["kind"], block["end_line"], block["tokens"] > 7000) == ("context", 4, True)
