import errno
import itertools
import json
import os
import shutil

import pytest

from memory_loop.storage.locks import locked
from tests.support import FIXTURES, contents, json_lines, needs_posix, write


@pytest.fixture
def folder(state):
    return state / "tutor"


@pytest.fixture
def original(folder):
    shutil.copytree(FIXTURES / "original-state", folder)
    return json.loads((folder / "items.json").read_bytes())["items"]


def edit_by_hand(folder, change):
    document = json.loads((folder / "items.json").read_bytes())
    change(document["items"])
    write(folder / "items.json", document)


def rebuilt(cli, folder):
    (folder / "items.json").unlink()
    return cli.items()


def test_the_originals_state_opens_with_nothing_moved(cli, folder, original):
    log = (folder / "reviews.jsonl").read_bytes()
    before = cli.items()
    cli.add("new")
    for items in (before, cli.items(), rebuilt(cli, folder)):
        for item in original:
            assert item.items() <= items[item["id"]].items()
        assert items["pin-images"]["source_ref"] == "C7"
    assert (folder / "reviews.jsonl").read_bytes() == log
    assert len(cli.json("tutor", "export")["reviews"]) == 4


@pytest.mark.usefixtures("original")
def test_undo_stops_at_adopted_state(cli):
    cli.record("pin-images", 1, "2026-03-10")
    cli("tutor", "undo")
    assert (cli.items()["pin-images"]["box"], cli.items()["pin-images"]["due"]) == (2, "2026-03-08")
    assert "undo stops here" in cli("tutor", "undo", code=2).err


@pytest.mark.usefixtures("original")
def test_the_original_can_go_on_writing(cli, folder):
    cli.add("new", day="2026-03-05")
    with (folder / "reviews.jsonl").open("a") as log:
        log.write('{"item_id":"pin-images","rating":3,"ts":"2026-03-08T09:00:00Z"}\n')
    edit_by_hand(folder, lambda items: items[2].update(box=3, due="2026-03-29"))
    cli.record("new", 3, "2026-03-09")
    assert cli.items()["pin-images"]["box"] == 3
    assert cli.items() == rebuilt(cli, folder)


def test_hand_edits_are_adopted_and_a_deleted_item_is_archived(cli, folder):
    for name in "ab":
        cli.add(name, day="2026-03-01")
    edit_by_hand(folder, lambda items: (items[0].update(box=2, concept="mine"), items.pop()))
    cli.record("a", 3, "2026-03-01")
    items = cli.items()
    assert (items["a"]["box"], items["a"]["concept"], items["b"]["status"]) == (3, "mine", "archived")
    assert items == rebuilt(cli, folder)


def test_lost_logs_leave_the_items(cli, folder):
    cli.add("a", day="2026-03-01")
    cli.record("a", 3, "2026-03-02")
    for log in folder.glob("*.jsonl"):
        log.unlink()
    cli.record("a", 3, "2026-03-05")
    assert rebuilt(cli, folder)["a"]["box"] == 2


def test_fifty_writers_lose_nothing(cli, folder):
    for number in range(25):
        cli.add(f"old{number}", day="2026-01-01")
    commands = [("record", f"old{n}", 3) for n in range(25)] + [("add", f"new{n}", *"cmr") for n in range(25)]
    processes = [cli.spawn("tutor", *command) for command in commands]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 50
    assert sorted(item["box"] for item in cli.items().values()) == [0] * 25 + [1] * 25
    assert len(json_lines(folder / "reviews.jsonl")) == 25


DIE_AT_STEP = """
import os
steps = iter(range({step}))
def fatal(real):
    def call(*arguments):
        if next(steps, None) is None:
            if real.__name__ == "write":
                real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            os._exit(9)
        return real(*arguments)
    return call
os.write, os.fsync, os.replace = map(fatal, (os.write, os.fsync, os.replace))
"""


def test_a_kill_at_each_step_leaves_the_review_applied_or_absent(cli, folder):
    outcomes = set()
    for step in itertools.count():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(FIXTURES / "original-state", folder)
        prelude = DIE_AT_STEP.format(step=step)
        if (
            cli.process("tutor", "record", "pin-images", 3, prelude=prelude, TUTOR_TODAY="2026-03-20").code
            == 0
        ):
            break
        cli.record("drain-node", 3, "2026-03-20")
        items = cli.items()
        logged = len(cli.json("tutor", "export")["reviews"]) == 6
        assert [item["box"] for item in items.values()] == [4, 4, 3 if logged else 2, 0]
        assert not list(folder.glob("*.tmp"))
        assert items == rebuilt(cli, folder)
        outcomes.add(logged)
    assert outcomes == {False, True}


@pytest.mark.usefixtures("original")
@pytest.mark.parametrize("step", range(3))
def test_a_full_disk_changes_nothing(cli, folder, monkeypatch, step):
    real, steps = os.write, iter(range(step))

    def write_until_full(descriptor, data):
        if next(steps, None) is None:
            real(descriptor, data[:9])
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(descriptor, data)

    before = contents(folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write_until_full)
        assert "Free some space" in cli.record("pin-images", 3, "2026-03-20", code=3).err
    assert {name: data for name, data in contents(folder).items() if data} == before


def test_a_torn_line_is_skipped_and_spoils_no_other(cli, folder):
    cli.add("a", day="2026-03-01")
    write(folder / "reviews.jsonl", b'{"item_id": "a", "notes": "\xed\x95')
    assert "reviews.jsonl:1" in cli.record("a", 3, "2026-03-02").err
    assert rebuilt(cli, folder)["a"]["box"] == 1


@pytest.mark.parametrize(
    "damage",
    ["", "{", "[]", '{"items": 1}', '{"items": [{"id": "a", "box": "x"}]}', "[" * 10**5],
    ids=range(6),
)
def test_reads_degrade_writes_refuse_and_repair_rebuilds(cli, folder, habits, damage):
    write(habits, "- A lesson")
    cli.add("a", day="2026-03-01")
    cli.record("a", 3, "2026-03-02")
    items = cli.items()
    write(folder / "items.json", damage)
    before = contents(folder)
    assert "corrupt" in cli("tutor", "due").err
    assert "doctor --repair" in cli.record("a", 3, None, code=2).err
    assert "doctor --repair" in cli("doctor", code=1).out
    assert contents(folder) == before

    cli("doctor", "--repair")
    assert cli.items() == items
    assert [kept.read_text() for kept in folder.glob("items.json.damaged-*")] == [damage]


@pytest.mark.usefixtures("original")
def test_repair_keeps_the_whole_items_and_names_the_rest(cli, folder):
    edit_by_hand(folder, lambda items: items[0].update(due="soon"))
    assert "items[0] needs due" in cli("tutor", "list").err
    assert "no text for: drain-node" in cli("doctor", "--repair", code=None).err
    assert len(cli.items()) == 3


def test_repair_restores_a_deleted_file(cli, folder):
    cli.add("a")
    before = (folder / "items.json").read_bytes()
    (folder / "items.json").unlink()
    assert "missing" in cli("doctor", code=1).out
    cli("doctor", "--repair", code=None)
    assert (folder / "items.json").read_bytes() == before


@pytest.mark.parametrize("name", ["items.json", "changes.jsonl"])
def test_a_newer_format_is_refused_untouched(cli, folder, name):
    cli.add("a")
    write(folder / name, {"format": 2})
    before = contents(folder)
    for command in (["tutor", "list"], ["tutor", "record", "a", 3]):
        assert "Update memory-loop" in cli(*command, code=2).err
    assert "Update memory-loop" in "".join(cli("doctor", "--repair", code=None)[1:])
    assert contents(folder) == before


@pytest.mark.usefixtures("original")
def test_links_stay_links_and_state_becomes_private(cli, folder, tmp_path):
    needs_posix()
    for name in ("items.json", "reviews.jsonl"):
        (folder / name).rename(tmp_path / name)
        (folder / name).symlink_to(tmp_path / name)
    cli.record("pin-images", 3, "2026-03-20")
    assert (folder / "items.json").is_symlink()
    assert (folder / "reviews.jsonl").is_symlink()
    assert "2026-04-10" in (tmp_path / "items.json").read_text(encoding="utf-8")
    assert folder.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


def test_a_held_lock_times_out(cli, folder, monkeypatch):
    monkeypatch.setattr("memory_loop.storage.locks.LOCK_SECONDS", 0.1)
    with locked(folder / ".lock"):
        assert "Try again" in cli.add("a", code=3).err


def test_a_stale_laptop_cannot_overwrite_a_later_lapse(cli, folder, original, tmp_path):
    laptop = tmp_path / "laptop"
    shutil.copytree(folder, laptop / "tutor")
    cli.record("drain-node", 1, "2026-03-10")
    edit_by_hand(laptop / "tutor", lambda items: items[0].update(concept="edited there"))
    cli.add("there", day="2026-04-01", MEMORY_LOOP_HOME=laptop)
    theirs = contents(laptop)

    cli("tutor", "merge", laptop / "tutor")
    assert cli.json("tutor", "merge", laptop)["added"] == 0
    assert contents(laptop) == theirs
    cli("tutor", "merge", folder, MEMORY_LOOP_HOME=laptop)
    assert cli.items() == cli.items(MEMORY_LOOP_HOME=laptop)
    assert (cli.items()["drain-node"]["box"], cli.items()["drain-node"]["concept"]) == (0, "edited there")
    assert len(json_lines(folder / "reviews.jsonl")) == 6


def test_mending_a_typo_does_not_undo_another_machines_lapse(cli, folder, tmp_path):
    cli.add("a", day="2026-01-01")
    cli.record("a", 3, "2026-01-02")
    shutil.copytree(folder, tmp_path / "laptop/tutor")
    cli.record("a", 1, "2026-01-08", MEMORY_LOOP_HOME=tmp_path / "laptop")
    cli("tutor", "edit", "a", "--cue", "later", day="2026-01-09")
    edit_by_hand(folder, lambda items: items[0].update(concept="mended"))
    cli("tutor", "merge", tmp_path / "laptop")
    assert [cli.items()["a"][key] for key in ("box", "concept", "cue")] == [0, "mended", "later"]


@pytest.mark.usefixtures("original")
def test_a_machine_that_still_runs_the_original_does_not_undo_an_edit(cli, folder, tmp_path):
    laptop = shutil.copytree(folder, tmp_path / "laptop")
    cli("tutor", "edit", "pin-images", "--model-answer", "better", day="2026-03-05")
    write(laptop / "reviews.jsonl", {"item_id": "pin-images", "rating": 3, "ts": "2026-03-09T09:00:00Z"})
    edit_by_hand(laptop, lambda items: items[2].update(box=3, due="2026-03-30"))
    cli("tutor", "merge", laptop)
    assert [cli.items()["pin-images"][key] for key in ("box", "model_answer")] == [3, "better"]
    write(laptop / "items.json", "{")
    assert "on the other machine" in cli("tutor", "merge", laptop, code=2).err


@pytest.mark.usefixtures("original")
def test_the_originals_evening_review_west_of_utc_is_not_todays(cli, folder):
    write(folder / "reviews.jsonl", {"item_id": "로그-비밀", "rating": 1, "ts": "2026-03-02T01:00:00Z"})
    assert cli.json("tutor", "record", "로그-비밀", 3, day="2026-03-02")["counted"]


def test_undo_takes_the_last_review_though_the_clock_went_back(cli):
    for name, day in (("a", "2026-03-05"), ("b", "2026-03-04")):
        cli.add(name, day="2026-03-01")
        cli.record(name, 3, day)
    assert cli.json("tutor", "undo")["item"]["id"] == "b"
