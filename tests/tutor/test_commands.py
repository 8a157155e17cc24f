import csv
import io
import json
import unicodedata
from datetime import datetime, timezone

import pytest

from tests.support import ON_WINDOWS, ROOT, bullets, configure, contents, json_lines, write

DAY = "2026-03-10"


def given_items(state, **items):
    base = {"concept": "c", "model_answer": "m", "source_ref": "r", "box": 0, "due": DAY}
    write(
        state / "tutor/items.json", {"items": [{**base, "id": name, **more} for name, more in items.items()]}
    )


def due(cli, day=DAY, **options):
    return cli("tutor", "due", day=day, **options).out.split()


def test_oldest_first_then_as_added_and_retired_last(cli, state):
    configure(tutorSessionCap=9)
    given_items(
        state,
        r={"retired": True, "due": "2025-01-01"},
        z={},
        a={},
        old={"due": "2026-03-01"},
        later={"due": "2026-03-11"},
    )
    assert due(cli) == ["old", "z", "a", "r"]


def test_the_cap_is_per_session_and_day(cli, state):
    given_items(state, **{name: {} for name in "abcde"})
    one = {"CLAUDE_CODE_SESSION_ID": "one"}
    for name in "aab":
        cli.record(name, 3, DAY, **one)
    assert due(cli, **one) == ["c"]
    assert cli("tutor", "due", "--count", day=DAY, **one).out == "3\n"
    assert due(cli, CLAUDE_CODE_SESSION_ID="two") == due(cli) == ["c", "d", "e"]
    assert due(cli, "2026-03-11", **one) == ["c", "d", "e"]


def test_one_struggling_item_a_sitting_until_an_edit(cli, state):
    given_items(state, s1={"misses": 4}, s2={"misses": 4}, a={}, b={})
    assert due(cli) == ["s1", "a", "b"]
    cli.record("s1", 3, DAY, CLAUDE_CODE_SESSION_ID="one")
    assert due(cli, CLAUDE_CODE_SESSION_ID="one") == ["a", "b"]
    assert "struggling: yes" in cli("tutor", "start", day=DAY).out
    cli("tutor", "edit", "s2", "--cue", "better", day=DAY)
    assert due(cli, CLAUDE_CODE_SESSION_ID="one") == ["s2", "a"]


def test_the_tutor_can_be_turned_off(cli):
    cli.add("a")
    configure(tutorEnabled=False)
    assert cli.json("tutor", "due") == {"due": [], "count": 0}
    assert "tutorEnabled" in cli("tutor", "start").out


def test_record_logs_and_tallies_first_attempts(cli, state):
    given_items(state, a={}, b={})
    cli.record("a", 1, DAY, "--notes", "-", stdin="Q: 왜?\n")
    cli.record("a", 4, DAY)
    assert "2 reviewed, 1 correct, next due 2026-03-11" in cli.record("b", 3, DAY).out
    first = json_lines(state / "tutor/reviews.jsonl")[0]
    assert (first["item_id"], first["rating"], first["ts"], first["notes"]) == (
        "a",
        1,
        f"{DAY}T12:00:00Z",
        "Q: 왜?",
    )
    assert f"{DAY} rated 1: Q: 왜?" in cli("tutor", "start", day="2026-03-11").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["record", "a", "0"], "RATING"),
        (["record", "a", "5"], "RATING"),
        (["record", "nope", "3"], "tutor list"),
        (["record", "a", "3", "--notes", "x" * 20_001], "20,000"),
        (["add", "a", "c", "m", "r"], "in use"),
        (["add", "b", " ", "m", "r"], "concept is empty"),
        (["add", "b\nc", "c", "m", "r"], "one line"),
        (["add", "b"], "SOURCE_REF"),
        (["edit", "a"], "nothing to change"),
        (["relink", "a", "no such lesson"], "0 lessons"),
        (["undo"], "no review"),
        (["merge", "nowhere"], "no items.json"),
    ],
)
def test_bad_input_changes_nothing(cli, state, arguments, message):
    cli.add("a")
    before = contents(state)
    assert message in cli("tutor", *arguments, code=2).err
    assert contents(state) == before


DRAFTS = [{"id": name, "concept": "no", "model_answer": "1.10 🙂", "source_ref": "r"} for name in "ab"]


@pytest.mark.parametrize(
    "stdin",
    [
        json.dumps(DRAFTS, indent="\t"),
        json.dumps({"items": DRAFTS}),
        "\n".join(map(json.dumps, DRAFTS)),
        "".join(f"- id: {n}\n  concept: no\n  model_answer: |\n    1.10 🙂\n  source_ref: r\n" for n in "ab"),
    ],
)
def test_add_reads_several(cli, stdin):
    cli("tutor", "add", "-", stdin=stdin)
    assert [(item["concept"], item["model_answer"]) for item in cli.items().values()] == [
        ("no", "1.10 🙂")
    ] * 2


def test_a_batch_is_added_whole_or_not_at_all(cli):
    cli("tutor", "add", "-", stdin=json.dumps([*DRAFTS, DRAFTS[0]]), code=2)
    assert "[1]" in cli("tutor", "add", "-", stdin=json.dumps([DRAFTS[0], {"id": "c"}]), code=2).err
    assert cli.items() == {}


def test_suspend_archive_and_resume_keep_the_schedule(cli, state):
    given_items(state, a={"box": 2}, b={})
    cli("tutor", "suspend", "a")
    cli("tutor", "archive", "b")
    assert due(cli) == []
    cli("tutor", "resume", "a")
    assert due(cli) == ["a"]
    assert cli.items()["a"]["box"] == 2


def test_an_id_is_found_in_either_normal_form(cli):
    cli.add(unicodedata.normalize("NFD", "복습"))
    cli.record("복습", 3, None)
    assert "practice" in cli.record(unicodedata.normalize("NFD", "복습"), 3, None).out


def test_start_always_exits_0(cli, state):
    assert "TUTOR_TODAY" in cli("tutor", "start", day="soon").out
    write(state / "tutor/items.json", "{")
    assert "doctor --repair" in cli("tutor", "start").out
    (state / "tutor/items.json").unlink()
    (state / "tutor/items.json").mkdir()
    assert ("Permission denied" if ON_WINDOWS else "Is a directory") in cli("tutor", "start").out


def test_the_skill_and_its_briefing_stay_under_8_kb(cli, habits):
    write(habits, bullets(*(f"교훈 {number}번: {'아주 긴 설명이 이어진다 ' * 40}" for number in range(300))))
    for number, ref in enumerate(cli.refs()[:3]):
        cli("tutor", "add", number, "개념", "채점 기준 " * 20, ref, day="2026-01-01")
        for day in range(10, 20):
            cli.record(number, 1, f"2026-01-{day}", "--notes", "긴 메모 " * 100)
    briefing = cli("tutor", "start", day=DAY).out
    assert briefing.count("[due]") == 3
    assert briefing.count("채점 기준") == 60
    assert len(briefing.encode()) + (ROOT / "skills/tutor/SKILL.md").stat().st_size < 8000


def test_quiz_shows_the_rubric_only_after_the_answer(cli):
    for name in "ab":
        cli("tutor", "add", name, "CONCEPT", f"RUBRIC-{name}", "r", "--cue", f"CUE-{name}", day="2026-03-01")
    out = cli("tutor", "quiz", stdin="MINE\n9\n3\n", day=DAY).out
    assert out.index("CUE-a") < out.index("MINE") < out.index("RUBRIC-a") < out.index("CUE-b")
    assert "RUBRIC-b" not in out
    assert "CONCEPT" not in out
    assert out.endswith(f"1 reviewed, 1 correct, next due {DAY}\n")
    assert [item["box"] for item in cli.items().values()] == [1, 0]


def test_quiz_leaves_out_a_reversed_rule(cli, habits):
    write(habits, bullets("Deploy on Friday afternoons."))
    cli.add("a", cli.refs()[0])
    write(habits, bullets("Never deploy on Friday afternoons."))
    result = cli("tutor", "quiz")
    assert "Left out a" in result.err
    assert "Nothing is due" in result.out


@pytest.fixture
def history(cli):
    cli.add("a,1", day="2026-03-01")
    for rating, day in [(3, 1), (3, 2), (1, 2), (4, 3), (2, 5), (3, 8)]:
        cli.record("a,1", rating, f"2026-03-0{day}")
    cli("tutor", "undo")


@pytest.mark.usefixtures("history")
def test_stats(cli):
    figures = cli.json("tutor", "stats", day="2026-03-06")
    assert (figures["boxes"], figures["reviews"], figures["recall_rate"]) == ([0, 1, 0, 0, 0], 2, 0.5)
    assert [day["due"] for day in figures["forecast"]] == [0, 0, 1] + [0] * 27
    assert "50% (1 of 2)" in cli("tutor", "stats").out


def test_stats_of_nothing_are_unmeasured(cli):
    assert "unmeasured" in cli("tutor", "stats").out


@pytest.mark.usefixtures("history")
def test_fsrs_schedules_the_export_as_it_is(cli):
    rows = list(csv.DictReader(io.StringIO(cli("tutor", "export").out)))
    assert [(row["card_id"], row["review_rating"]) for row in rows] == [("a,1", each) for each in "332"]
    fsrs = pytest.importorskip("fsrs", reason="fsrs needs Python 3.10")
    scheduler, card = fsrs.Scheduler(enable_fuzzing=False), fsrs.Card()
    for row in rows:
        when = datetime.fromtimestamp(int(row["review_time"]) / 1000, timezone.utc)
        card, _ = scheduler.review_card(card, fsrs.Rating(int(row["review_rating"])), when)
    assert card.due > card.last_review == datetime(2026, 3, 5, 12, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    "console",
    [{"PYTHONIOENCODING": "cp949"}, {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}],
)
def test_korean_and_emoji_survive_the_console(cli, console):
    assert cli.process("tutor", "add", "복습🙂", "개념", "답", "출처", **console).code == 0
    assert cli.process("tutor", "due", **console).out == "복습🙂\n"
    assert cli.items()["복습🙂"]["source_ref"] == "출처"


def test_control_characters_and_markup_print_as_text(cli, habits):
    write(habits, bullets("Mind \x1b[2J and [bold]this\u202e"))
    for command in ("sync-check", "start"):
        assert "Mind \\x1b[2J and [bold]this\\u202e" in cli("tutor", command).out
