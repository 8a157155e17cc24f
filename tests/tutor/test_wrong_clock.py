"""Entries that were written while a clock ran ahead."""

import shutil

import pytest

from memory_loop.tutor.store import TutorStore
from tests.support import bullets, json_lines, write

AHEAD, TODAY = "2027-01-03", "2026-02-11"


@pytest.fixture
def laptop(cli, state, habits, tmp_path):
    write(habits, bullets("A lesson"))
    for name in "xy":
        cli.add(name, day="2026-01-01")
    cli.record("x", 3, "2026-01-02")
    return {"MEMORY_LOOP_HOME": shutil.copytree(state, tmp_path / "laptop")}


def schedule(cli, name="x", **options):
    item = cli.items(**options)[name]
    return item["box"], item["due"]


def pass_three_times(cli):
    for day in ("2026-01-06", "2026-01-14", "2026-02-10"):
        cli.record("x", 3, day)


def merge_both_ways(cli, state, laptop):
    merged = cli("tutor", "merge", laptop["MEMORY_LOOP_HOME"], day=TODAY)
    cli("tutor", "merge", state, day=TODAY, **laptop)
    assert cli.items() == cli.items(**laptop)
    return merged.err


def test_the_next_entry_of_any_item_exposes_it(cli, state, laptop):
    cli.record("x", 1, AHEAD, **laptop)
    cli("tutor", "edit", "x", "--cue", "old", day=AHEAD, **laptop)
    cli.add("z", day=AHEAD, **laptop)
    assert "dated back: x, z" in cli.record("y", 3, "2026-01-04", **laptop).err
    assert [schedule(cli, name, **laptop) for name in "xz"] == [(0, "2026-01-05"), (0, "2026-01-04")]
    pass_three_times(cli)
    cli("tutor", "edit", "x", "--cue", "newer", day="2026-02-10")
    assert merge_both_ways(cli, state, laptop) == ""
    assert (schedule(cli), cli.items()["x"]["cue"]) == ((3, "2026-03-03"), "newer")
    times = [row["review_time"] for row in cli.json("tutor", "export")["reviews"]]
    assert times == sorted(times)
    cli("doctor", day=TODAY)


@pytest.mark.parametrize("way_out", [["redate"], ["record", "y", 3]])
def test_what_nothing_exposes_is_named_and_can_be_mended(cli, state, laptop, way_out):
    cli.record("y", 3, AHEAD, **laptop)
    cli.record("x", 1, AHEAD, **laptop)
    pass_three_times(cli)
    assert f"x, y (up to {AHEAD})" in merge_both_ways(cli, state, laptop)
    assert "tutor redate" in cli("doctor", day=TODAY, code=1).out
    cli("tutor", *way_out, day=TODAY)
    assert schedule(cli) == (2, "2026-02-17")
    cli("doctor", day=TODAY)
    assert cli.json("tutor", "redate", day=TODAY) == {"redated": 0, "items": []}

    cli("tutor", "redate", day="2026-01-04", **laptop)
    assert merge_both_ways(cli, state, laptop) == ""


def test_of_two_new_dates_the_earlier_holds(cli, state, laptop):
    cli.record("x", 1, AHEAD, **laptop)
    cli("tutor", "merge", laptop["MEMORY_LOOP_HOME"], day=TODAY)
    cli("tutor", "redate", day=TODAY)
    cli("tutor", "redate", day="2026-01-04", **laptop)
    merge_both_ways(cli, state, laptop)
    assert schedule(cli) == (0, "2026-01-05")


def test_an_entry_stays_after_what_its_writer_had_seen(cli, state, laptop):
    cli("tutor", "edit", "x", "--cue", "first", day="2026-02-01", **laptop)
    cli("tutor", "edit", "x", "--cue", "second", day=AHEAD, **laptop)
    pass_three_times(cli)
    merge_both_ways(cli, state, laptop)
    cli("tutor", "redate", day=TODAY)
    assert cli.items()["x"]["cue"] == "second"


@pytest.mark.parametrize(
    ("days", "behind"),
    [
        ([], "2025-01-03"),
        (["2026-01-09"], "2026-01-04"),
        (["2026-01-14", "2026-02-10"], "2026-01-04"),
        ([f"2026-06-0{day}" for day in "1234"], "2026-01-04"),
    ],
)
def test_a_clock_that_may_be_behind_redates_nothing(cli, state, laptop, days, behind):
    for day in days:
        cli.record("x", 3, day)
    before = schedule(cli)
    for _ in range(2):
        assert cli.record("y", 3, behind).err == ""
    assert schedule(cli) == before


def test_the_logs_are_read_only_once_for_it(cli, state, laptop, monkeypatch):
    cli.record("x", 1, AHEAD)
    cli.record("y", 3, "2026-01-04")
    monkeypatch.setattr(TutorStore, "_entries", lambda *_: pytest.fail("it read the logs"))
    assert cli.json("tutor", "record", "x", 3, day="2026-01-05")["counted"]
    assert {each["type"] for each in json_lines(state / "tutor/changes.jsonl")} == {"add", "edit"}
