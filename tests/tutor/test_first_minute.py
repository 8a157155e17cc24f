"""From a lesson file to a question, in either language."""

import csv
import io
import json
import re
from pathlib import Path

import pytest

from memory_loop.tutor import briefing, cues
from tests.support import ROOT, bullets, configure, contents, write

LESSONS = (
    "Drain a node before you reboot it.",
    "Pin base images by digest.",
    "Quote every path.",
    "Use pnpm.",
)


def replies(*lines):
    return "".join(f"{line}\n" for line in lines)


def tracked(cli):
    files = cli.json("tutor", "sync-check")["files"]
    return sorted(Path(each["file"]).as_posix().rpartition("/project/")[2] for each in files)


def test_the_quiz_offers_a_file_then_its_lessons_and_asks(cli):
    write("tasks/lessons.md", bullets(*LESSONS))
    typed = (
        "y",
        "a",
        LESSONS[0],
        "A node needs a patch.",
        "Drain it",
        "mine",
        "3",
        "v",
        "s",
        "",
        "",
        "",
        "q",
    )
    out = cli("tutor", "quiz", stdin=replies(*typed)).out
    assert "gives the answer away" in out
    assert "1 reviewed, 1 correct" in out
    first, second = cli.items().values()
    assert (first["cue"], first["model_answer"], first["last_rating"]) == (
        "A node needs a patch.",
        "Drain it",
        3,
    )
    assert (second["model_answer"], second["last_rating"]) == (LESSONS[3], 0)
    found = cli.json("tutor", "sync-check")
    assert [[each["text"] for each in found[kind]] for kind in ("vetoed", "new")] == [
        [LESSONS[1]],
        [LESSONS[2]],
    ]


def test_s_and_q_record_nothing_and_no_question_is_its_own_answer(cli, state):
    for name, lesson in zip("abc", LESSONS):
        cli("tutor", "add", name, lesson, lesson, "note")
    before = contents(state)
    out = cli("tutor", "quiz", stdin=replies("s", "an answer", "S", "q", "unread")).out
    assert [lesson in out for lesson in LESSONS[:3]] == [False, True, False]
    assert out.index("an answer") < out.index(LESSONS[1]) < out.index("3/3")
    assert contents(state) == before


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ("When a build breaks, read the release notes first.", "When a build breaks: what"),
        ("Drain a node before you reboot it.", "Before you reboot it: what"),
        ("빌드가 깨지면 릴리스 노트부터 읽는다.", "빌드가 깨지면: what"),
        ("Never do these › Push to main.", "Never do these › P___ to m___."),
        ("If in doubt ask", ": If in d____ a__"),
    ],
)
def test_without_a_cue_the_question_hides_the_action(rule, shown):
    assert shown in cues.question("", rule, rule)
    assert cues.question(rule, rule, rule) == cues.question("", rule, rule)


def test_add_takes_a_phrase_and_says_when_it_linked_nothing(cli, habits):
    write(habits, bullets(*LESSONS))
    ref = cli.refs()[1]
    assert f"linked to: {LESSONS[1]}" in cli.add("a", "base images").out
    assert cli.items()["a"]["source_ref"] == ref
    for name in ("no such words", "pn"):
        result = cli.add(name, name)
        assert ("linked to no lesson" in result.out, "nothing was linked" in result.err) == (True, True)
        assert cli.items()[name]["source_ref"] == name


def test_track_and_untrack_take_files_folders_and_globs(cli):
    for name in (
        "a/one.md",
        "a/deep/two.md",
        "a/.git/x.md",
        "a/code.py",
        "b/three.md",
        "b/c/no.md",
        "[x].md",
    ):
        write(name, bullets(f"Always check {name} first."))
    assert len(cli.json("tutor", "track", "a", "b/*.md", "[x].md", "a/one.md")["files"]) == 4
    assert "matches no Markdown" in cli("tutor", "track", "b/c", "z*", code=2).err
    assert "is not tracked" in cli("tutor", "untrack", "a", "b/c/no.md", code=2).err
    assert tracked(cli) == ["[x].md", "a/deep/two.md", "a/one.md", "b/three.md"]
    cli("tutor", "untrack", "a/*.md", "[x].md", "b")
    assert tracked(cli) == ["a/deep/two.md"]


def test_a_renamed_file_is_followed_or_dropped(cli, project):
    old = write("old.md", "## Mine\n- Quote every path.\n## Theirs\n- Use pnpm.")
    cli("tutor", "track", old, "--section", "Mine")
    cli.add("a", "every path")
    old.rename("new.md")
    assert "--renamed-from" in cli("doctor", code=1).out
    cli("tutor", "track", "new.md", "--renamed-from", old)
    found = cli.json("tutor", "sync-check")
    assert (tracked(cli), found["covered"], found["new"], found["changed"]) == (["new.md"], 1, [], [])
    (project / "new.md").unlink()
    assert cli.json("tutor", "untrack", "new.md")["items"] == ["a"]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_after_init_all_is_content(cli, tmp_path, language):
    configure(language=language)
    assert str(tmp_path / "elsewhere/CLAUDE.md") in cli("init", CLAUDE_CONFIG_DIR=tmp_path / "elsewhere").err
    assert cli.json("doctor")["findings"] == []
    assert cli("tutor", "sync-check").err == cli("status").err == ""


def test_a_rule_keeps_its_headings_and_a_move_is_a_change(cli):
    rules = write("CLAUDE.md", "## Never do these\n- Push to main.\n## Always do these\n- Run the tests.\n")
    assert "New lesson" not in cli("tutor", "quiz").out
    cli("tutor", "track", rules)
    assert cli.json("tutor", "sync-check")["new"][0]["under"] == ["Never do these"]
    for command in ("sync-check", "start", "quiz"):
        assert "Never do these › Push to main." in cli("tutor", command).out
    cli.add("a", "Push to main")
    write(rules, "## Always do these\n- Push to main.\n- Run the tests.\n")
    [change] = cli.json("tutor", "sync-check")["changed"]
    assert (change["old_under"], change["under"]) == (["Never do these"], ["Always do these"])


def test_with_korean_chosen_no_english_sentence_is_shown(cli, habits):
    configure(language="ko")
    commands = [
        ["init"],
        ["tutor", "quiz"],
        ["tutor", "track", write("교훈.md", bullets("경로는 따옴표로 감싼다."))],
    ]
    commands += [
        ["tutor", *each.split()]
        for each in (
            "add 가 개념 답 따옴표",
            "add 나 개념 답 없는말",
            "add 나 개념 답 없는말",
            "record 가 3",
            "record 다 3",
            "quiz",
            "undo",
            "suspend 가",
            "stats",
            "sync-check",
            "untrack 교훈.md",
            "merge 없음",
        )
    ]
    for command in [*commands, ["doctor", "--repair"]]:
        shown = re.sub(r"`.*?`|memory-loop .*|Claude Code", "", "".join(cli(*command, code=None)[1:]))
        assert re.search("[가-힣]", shown)
        assert not re.search("[A-Za-z]{2,} [a-z]{2,}", shown), shown
    assert cli.json("doctor")["notes"][0]["message"].isascii()


@pytest.mark.parametrize(("cap", "rubric_chars"), [(3, 100), (3, 590), (3, 6000), (50, 10)])
def test_the_skill_and_the_worst_briefing_stay_under_8_kb(cli, habits, cap, rubric_chars):
    assert briefing.BUDGET_BYTES + (ROOT / "skills/tutor/SKILL.md").stat().st_size < 8000
    configure(tutorSessionCap=cap, extraLessonFiles=[f"{'없' * 60}{number}.md" for number in range(9)])
    write(habits, bullets(*(f"교훈 {number}번: {'아주 긴 설명이 이어진다 ' * 40}" for number in range(60))))
    texts = {"concept": "념" * 5000, "model_answer": "답" * rubric_chars}
    drafts = [{"id": f"{'가' * 50}{n}", "source_ref": ref, **texts} for n, ref in enumerate(cli.refs()[:50])]
    cli("tutor", "add", "-", stdin=json.dumps(drafts))
    out = cli("tutor", "start").out
    assert len(out.encode()) <= briefing.BUDGET_BYTES
    assert out.count("[due]") == out.count(f"rubric: {texts['model_answer']}\n")
    assert ("too long for the skill" if rubric_chars == 6000 else "[due]") in out


@pytest.mark.parametrize(("due", "offered"), [(0, 3), (1, 2), (3, 0), (4, 0)])
def test_only_as_many_new_lessons_are_offered_as_the_sitting_has_room_for(cli, habits, due, offered):
    write(
        habits, bullets(*(f"Check the {thing}." for thing in ["oil", "tyres", "brakes", "lights", "doors"]))
    )
    for number in range(due):
        cli.add(f"item-{number}", day="2026-01-01")
        cli("tutor", "relink", f"item-{number}", "--none", day="2026-01-01")
    out = cli("tutor", "start").out
    assert out.count("[new]") == offered
    assert f"new_for_next_time: {5 - offered}" in out


def test_the_export_has_no_formula(cli):
    names = ["=1+1", "+1", "@a", " =1", "'=1+1", "a=1"]
    for name in names:
        cli.add(name)
        cli.record(name, 3, None)
    cells = {row["card_id"] for row in csv.DictReader(io.StringIO(cli("tutor", "export").out))}
    assert cells == {"'=1+1", "'+1", "'@a", "' =1", "''=1+1", "a=1"}
    assert [row["card_id"] for row in cli.json("tutor", "export")["reviews"]] == names


def test_a_renamed_folder_is_followed(cli, project):
    write("notes/a.md", "## Mine\n- Quote every path.\n## Theirs\n- Use pnpm.")
    write("notes/deep/b.txt", bullets("Pin base images."))
    write("notes-2/c.md", bullets("Drain a node."))
    cli("tutor", "track", "notes/a.md", "--section", "Mine")
    cli("tutor", "track", "notes/deep/b.txt", "notes-2")
    for name, phrase in zip("abc", ("every path", "base images", "Drain a node")):
        cli.add(name, phrase)
    (project / "notes").rename("nn")
    assert "not tracked" in cli("tutor", "track", "nn", "--renamed-from", "note", code=2).err
    assert "followed: 2" in cli("tutor", "track", "nn", "--renamed-from", "notes/").err
    found = cli.json("tutor", "sync-check")
    assert (found["covered"], found["new"], found["changed"]) == (3, [], [])
    assert "--renamed-from" not in cli("doctor", code=None).out
