import json
import shutil

import pytest

from tests.support import FIXTURES, ROOT, bullets, configure, contents, write

OTHER = "Write the rollback plan before the release."


def check(cli, *arguments):
    found = cli.json("tutor", "sync-check", *arguments)
    return {kind: found[kind] for kind in ("new", "changed", "orphaned", "unlinked") if found[kind]}


@pytest.fixture
def linked(cli, habits):
    def link(lesson):
        write(habits, bullets(lesson, OTHER))
        for item_id, ref in zip("ab", cli.refs()):
            cli.add(item_id, ref, day="2026-01-01")

    return link


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Squash commits on merge.", "Never squash commits on merge."),
        ("Drain a node before you reboot it.", "Before rebooting any node, drain it."),
        ("Pin base images by digest.", "Pin base images by digest. Tags move, and last spring one broke us."),
        ("로그에는 비밀 값을 남기지 않는다.", "비밀 값은 절대 로그에 남기지 말 것."),
        ("先にバックアップを取ってから移行する。", "必ずバックアップを取ってから移行すること。"),
    ],
)
def test_a_reworded_lesson_keeps_its_item(cli, habits, linked, old, new):
    linked(old)
    cli.record("a", 3, "2026-01-02")
    write(habits, bullets(OTHER, new))
    [change] = check(cli).pop("changed")
    assert list(check(cli)) == ["changed"]
    assert (change["item_id"], change["old_text"], change["text"]) == ("a", old, new)
    assert "settle_first: changed" in cli("tutor", "start").out

    cli("tutor", "relink", "a", change["ref"])
    assert check(cli) == {}
    assert cli.items()["a"]["box"] == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "When a build is slow, read its log before adding a cache.",
            "When a test is flaky, fix its clock before adding a retry.",
        ),
        ("Never push to main.", "Never log a token."),
        ("배포 전에는 항상 백업을 확인한다.", "회의 전에는 항상 안건을 공유한다."),
    ],
)
def test_an_unrelated_replacement_is_new_and_orphaned(cli, habits, linked, old, new):
    linked(old)
    write(habits, bullets(new, OTHER))
    assert list(check(cli)) == ["new", "orphaned"]


def test_a_move_to_another_file_is_a_change(cli, habits, linked):
    linked("Quote every path.")
    write(habits, bullets(OTHER))
    cli("tutor", "track", write("lessons.md", bullets("Quote every path.")))
    assert list(check(cli)) == ["changed"]


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: write(path, b"\0")])
def test_a_file_that_cannot_be_read_orphans_nothing(cli, habits, linked, spoil):
    linked("Quote every path.")
    spoil(habits)
    assert check(cli) == {}
    assert "HABITS.md" in cli("tutor", "sync-check").err


def test_another_repository_orphans_nothing(cli, tmp_path, monkeypatch):
    for name, lesson in (("project", "Quote every path."), ("other", OTHER)):
        write(tmp_path / name / ".groundwork/memory-loop.json", {"habitsPath": "HABITS.md"})
        write(tmp_path / name / "HABITS.md", bullets(lesson))
    cli.add("a", cli.refs()[0])
    monkeypatch.chdir(tmp_path / "other")
    assert list(check(cli)) == ["new"]


def test_a_ref_from_any_file_is_enough_for_add(cli):
    write("my lessons.md", bullets("Quote every path."))
    cli.add("a", check(cli, "--habits", "my lessons.md")["new"][0]["ref"])
    assert cli.items()["a"]["lesson_text"] == "Quote every path."


def test_a_veto_is_remembered_until_taken_back(cli, habits):
    write(habits, bullets(OTHER))
    [ref] = cli.refs()
    cli("tutor", "veto", ref)
    assert cli.refs() == []
    assert "[new]" not in cli("tutor", "start").out
    cli("tutor", "unveto", "rollback plan")
    assert cli.refs() == [ref]


def test_a_split_item_follows_its_lesson_in_every_part(cli, habits, linked):
    linked("Quote every path.")
    cli.add("part", cli.items()["a"]["source_ref"])
    cli.add("old", cli.items()["a"]["source_ref"])
    cli("tutor", "archive", "old")
    write(habits, bullets("Quote every single path.", OTHER))
    assert [change["item_id"] for change in check(cli)["changed"]] == ["a", "part"]


def test_the_originals_free_text_finds_its_lessons(cli, habits, state):
    shutil.copytree(FIXTURES / "original-state", state / "tutor")
    source = (FIXTURES / "habits.md").read_text(encoding="utf-8")
    write(habits, source)
    before = contents(state)
    found = cli.json("tutor", "sync-check")
    assert (found["covered"], len(found["new"])) == (3, 2)
    assert [item["item_id"] for item in found["unlinked"]] == ["로그-비밀"]
    assert contents(state) == before

    cli("tutor", "relink", "로그-비밀", "--none")
    write(habits, source.replace("**Drain a", "**Never drain a").replace("**Never delete", "**Delete"))
    assert list(check(cli)) == ["new", "changed"]
    assert [change["item_id"] for change in check(cli)["changed"]] == ["drain-node", "force-delete"]


def test_a_file_tracked_twice_is_read_once(cli, habits):
    write(habits, bullets(OTHER))
    (habits.parent / "link.md").symlink_to(habits)
    configure(extraLessonFiles=["link.md"])
    assert len(cli.refs()) == 1


def test_a_lesson_that_was_moved_and_reversed_is_changed(cli, habits, linked):
    linked("Squash commits on merge.")
    habits.unlink()
    cli("tutor", "track", write("new.md", bullets("Never squash commits on merge.")))
    assert [change["item_id"] for change in check(cli)["changed"]] == ["a"]


def test_a_vetoed_neighbour_is_not_a_rewording_and_its_veto_moves_with_it(cli, habits):
    staging = "Never deploy to staging on a Friday."
    write(habits, bullets("Never deploy to production on a Friday.", staging))
    cli.add("a", cli.refs()[0])
    cli("tutor", "veto", "staging")
    write(habits, bullets(staging))
    assert list(check(cli)) == ["orphaned"]
    write(habits, "")
    cli("tutor", "track", write("new.md", bullets(staging)))
    cli("tutor", "unveto", "staging")
    assert cli.json("tutor", "sync-check")["vetoed"] == []


def test_another_repository_does_not_ask_about_free_text(cli, habits):
    write(habits, bullets(OTHER))
    cli.add("a", f"- **{OTHER}**")
    assert check(cli) == {}
    write(".groundwork/memory-loop.json", {"habitsPath": str(write("H.md", bullets("Quote paths.")))})
    assert "settle_first" not in cli("tutor", "start").out


@pytest.fixture
def stored_by_1_2(habits, state, project):
    """Release 1.2.0 wrote this state, with a ref for each bullet. Never regenerate it."""
    stored = ROOT / "tests/rules/stored-by-1.2"
    shutil.copytree(stored / "state", state)
    shutil.copy(stored / "HABITS.md", habits)
    for journal in state.glob("*/journal.jsonl"):
        write(journal, journal.read_text(encoding="utf-8").replace('"/shop"', json.dumps(str(project))))
    return habits.read_text(encoding="utf-8")


def test_links_to_the_pieces_of_a_lesson_lead_to_the_whole(cli, stored_by_1_2):
    status = cli.json("status")
    assert [
        (
            row["line"],
            row["recall"]["items"],
            [monitor["id"] for monitor in row["audit"]["monitors"]],
            row["replay"]["corrections"],
            row["replay"]["guessed"],
        )
        for row in status["lessons"]
    ] == [
        (5, ["spooler", "queue-alarm"], [], ["batches"], []),
        (10, ["drawer-alarm"], ["drawer"], [], []),
        (17, [], [], [], []),
        (18, ["scales-alarm"], [], [], []),
        (19, [], [], [], []),
    ]
    assert list(check(cli)) == ["new"]
    assert status["lessons"][3]["ref"] == cli.items()["scales-alarm"]["source_ref"]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("The alarm stays silent", "The alarm now stays silent", ["queue-alarm"]),
        ("Label printer queue", "Receipt printer queue", ["spooler", "queue-alarm"]),
        ("at a time\n", "at a time\n- Later ones vanish\n", []),
    ],
)
def test_an_edit_changes_only_the_links_to_that_piece(cli, habits, stored_by_1_2, old, new, changed):
    write(habits, stored_by_1_2.replace(old, new, 1))
    found = cli.json("tutor", "sync-check")
    assert ([each["item_id"] for each in found["changed"]], found["orphaned"]) == (changed, [])
    assert all(each["text"].count("\n") == 2 for each in found["changed"])


def test_a_piece_is_followed_by_its_own_words(cli, habits, stored_by_1_2):
    # So much other text that neither whole lesson resembles a piece.
    more = "The vendor confirmed this behaviour by telephone last winter, although firmware might improve"
    rewritten = stored_by_1_2.replace("The alarm stays silent", more, 1).replace(
        "weather", f"weather\n- {more}"
    )
    write(habits, rewritten.replace("holds forty jobs", "holds fifty jobs"))
    found = check(cli)
    assert [each["item_id"] for each in found["changed"]] == ["spooler"]
    assert [each["item_id"] for each in found["orphaned"]] == ["queue-alarm"]


@pytest.mark.parametrize("name", ["f44da8a9df01", "f44da8a9df01@~/.claude/groundwork/HABITS.md"])
def test_the_ref_of_a_piece_names_the_whole(cli, stored_by_1_2, name):
    assert "Cash drawer sensor It sticks" in cli("rules", "--mark-context", name).err
    assert list(check(cli)) == ["new"]


def test_a_mark_on_a_piece_does_not_spread_to_the_whole(cli, habits):
    opening = "### Label printer queue\n- The spooler holds forty jobs at a time\n"
    write(habits, f"{opening}- Send ten\n- Never resend")
    cli("rules", "--mark-context", "spooler holds")
    write(habits, f"{opening}- Later ones vanish")
    assert len(cli.refs()) == 1
