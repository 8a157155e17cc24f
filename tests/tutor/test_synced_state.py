"""State that git, a sync tool, an editor or a wrong clock has been at."""

import json
import random
import shutil

import pytest

from memory_loop.core.text import digest
from memory_loop.tutor import progress
from memory_loop.tutor.store import TutorStore
from tests.support import FIXTURES, bullets, contents, json_lines, write

LOGS = ("reviews.jsonl", "changes.jsonl")


@pytest.fixture
def here(state):
    return state / "tutor"


@pytest.fixture
def laptop(cli, state, habits, tmp_path):
    """A second machine that shares the item `a` with this one, as variables for `cli`."""
    write(habits, bullets("A lesson"))
    cli.add("a", day="2026-03-01")
    cli.record("a", 3, "2026-03-02")
    return {"MEMORY_LOOP_HOME": shutil.copytree(state, tmp_path / "laptop")}


@pytest.fixture
def there(laptop):
    return laptop["MEMORY_LOOP_HOME"] / "tutor"


def union(into, *folders):
    for name in LOGS:
        lines = [line for folder in folders for line in (folder / name).read_bytes().splitlines(True)]
        write(into / name, b"".join(dict.fromkeys(lines)))


def edit_checkpoint(folder, change):
    document = json.loads((folder / "items.json").read_bytes())
    change(document)
    write(folder / "items.json", document)


def as_release_1_1(folder):
    """Take out the keys that it did not write."""
    _, header, items = (folder / "items.json").read_text(encoding="utf-8").split("\n", 2)
    fields = json.loads(f"{{{header[:-1]}}}")["checkpoint"]
    body = (
        f'"checkpoint": {json.dumps({key: fields[key] for key in ("log_sizes", "seq", "vetoes")})},\n{items}'
    )
    write(folder / "items.json", f'{{"format": 1, "digest": "{digest(body)}",\n{body}')


def boxes(cli, **options):
    return {key: (item["box"], item["status"]) for key, item in cli.items(**options).items()}


@pytest.fixture
def diverged(cli, laptop):
    cli.add("b", day="2026-03-03")
    cli.record("a", 3, "2026-03-05")
    cli.add("c", day="2026-03-04", **laptop)
    cli.record("a", 1, "2026-03-06", **laptop)
    return {"a": (0, "active"), "b": (0, "active"), "c": (0, "active")}


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("deletes_one", [False, True])
@pytest.mark.parametrize("theirs_first", [False, True])
def test_a_union_merge_loses_nothing(cli, here, there, diverged, theirs_first, deletes_one, is_old):
    union(here, *((there, here) if theirs_first else (here, there)))
    if is_old:
        as_release_1_1(here)
    if deletes_one:
        edit_checkpoint(here, lambda document: document["items"].pop(0))
        # The old checkpoint cannot say, of reordered logs, what it once held. So it archives nothing.
        diverged["a"] = (0, "active" if is_old and theirs_first else "archived")
    assert boxes(cli) == diverged
    cli("tutor", "edit", "b", "--cue", "x")
    (here / "items.json").unlink()
    assert boxes(cli) == diverged


def test_an_edit_that_keeps_a_logs_size_is_folded(cli, here, laptop):
    log = here / "reviews.jsonl"
    write(log, log.read_bytes().replace(b'"rating": 3', b'"rating": 1'))
    assert boxes(cli) == {"a": (0, "active")}
    assert "merged or edited" in cli("doctor").out
    assert "merged or edited" not in cli("doctor", "--repair").out


@pytest.mark.parametrize(
    "name",
    [
        "{} (Desk's conflicted copy 2026-03-06).{}",
        "{} (desk.local의 충돌하는 사본 2026-03-06).{}",
        "{}.sync-conflict-20260306-120000-ABCDEFG.{}",
        "{} 2.{}",
        "{}-DESKTOP-1A2B.{}",
        "{}.{}.conflict1",
        "../tutor 2/{}.{}",
    ],
)
def test_a_conflicted_copy_is_found_merged_and_kept(cli, here, there, diverged, name):
    files = [here / each for each in (*LOGS, "items.json")]
    copies = {here / name.format(*each.name.split(".")): (there / each.name).read_bytes() for each in files}
    for copy, data in copies.items():
        write(copy, data)
    assert "doctor --repair" in cli("doctor", code=1).out
    assert "may delete" in cli("doctor", "--repair").out
    assert boxes(cli) == diverged
    assert {copy: copy.read_bytes() for copy in copies} == copies
    assert "Nothing to repair" in cli("doctor", "--repair").err


def test_what_stood_in_for_lost_lines_lapses_when_they_return(cli, here, there, laptop):
    cli.record("a", 3, "2026-03-05")
    (here / "reviews.jsonl").rename(here / "reviews 2.jsonl")
    shutil.copy(there / "reviews.jsonl", here)
    assert "the logs lack" in cli("doctor", code=1).out
    cli.add("b")
    cli("doctor", "--repair")
    assert (cli.items()["a"]["box"], cli.json("tutor", "stats")["reviews"]) == (2, 2)
    assert cli.json("tutor", "undo")["item"]["box"] == 1


def test_copies_of_other_logs_are_merged_where_that_is_safe(cli, state, laptop):
    def line(name, kind, day):
        return json.dumps({"correction_id": name, "type": kind, "ts": day}) + "\n"

    shared = line("a", "accepted", "1") + line("b", "accepted", "1")
    log = write(state / "replay/journal.jsonl", shared + line("a", "ran", "4") + line("b", "retired", "4"))
    write(state / "replay/journal 2.jsonl", shared + line("a", "ran", "3") + line("b", "resolved", "3") + "{")
    write(state / "sessions.log", '"x"\n"y"\n')
    write(state / "sessions (1).log", '"x"\n"z"\n')
    for name in ("audit/tallies.sqlite", "audit/tallies 2.sqlite", "ledger/runs/no-conflict.jsonl"):
        write(state / name, f'"{name}"')
    found = [each["message"] for each in cli.json("doctor", "--repair", code=1)["findings"]]
    assert [(each["type"], each["ts"]) for each in json_lines(log)[2:]] == [
        ("ran", "3"),
        ("ran", "4"),
        ("retired", "4"),
    ]
    assert sorted(json_lines(state / "sessions.log")) == ["x", "y", "z"]
    assert len(found) == 3  # the last says that these tallies are no database
    assert "cannot be merged safely" in found[0]
    assert "Both machines changed b" in found[1]


@pytest.mark.parametrize("other_work", [0, 5])
@pytest.mark.parametrize(
    "wrong", [["2027-03-03"], ["2027-03-03"] * 2, ["2026-04-03"], ["2025-03-03"]], ids=str
)
def test_a_wrong_clock_does_not_put_an_old_lapse_after_later_passes(
    cli, here, there, laptop, wrong, other_work
):
    for number in range(other_work):
        cli.add(f"other{number}", day="2026-03-02", **laptop)
    for number, day in enumerate(wrong):
        cli("tutor", "edit", "a", "--cue", f"cue {number}", day=day, **laptop)
    cli.record("a", 1, "2026-03-04", **laptop)
    for day in ("2026-03-05", "2026-03-08", "2026-03-15"):
        cli.record("a", 3, day)
    cli("tutor", "merge", there)
    cli("tutor", "merge", here, **laptop)
    assert cli.items() == cli.items(**laptop)
    assert [cli.items()["a"][key] for key in ("box", "cue")] == [3, f"cue {len(wrong) - 1}"]


def test_a_clock_set_back_does_not_move_a_lapse_before_an_older_pass(cli, there, laptop):
    cli.record("a", 3, "2026-03-05")
    cli.record("a", 1, "2026-03-10", **laptop)
    cli("tutor", "edit", "a", "--cue", "x", day="2025-03-10", **laptop)
    cli("tutor", "merge", there)
    assert [row["review_rating"] for row in cli.json("tutor", "export")["reviews"]] == [3, 3, 1]


def test_undo_takes_the_latest_review_of_either_machine(cli, there, laptop):
    for name in "bcd":
        cli.add(name, day="2026-03-02", **laptop)
    cli.record("b", 3, "2026-03-04", **laptop)
    cli.record("a", 3, "2026-03-09")
    cli("tutor", "merge", there)
    cli.record("c", 3, "2025-01-01")
    assert [cli.json("tutor", "undo")["day"] for _ in range(4)] == [
        "2025-01-01",
        "2026-03-09",
        "2026-03-04",
        "2026-03-02",
    ]


@pytest.mark.parametrize("seed", range(8))
def test_any_joining_of_the_logs_gives_what_merge_gives(cli, here, there, laptop, tmp_path, seed):
    chance = random.Random(seed)
    for step in range(14):
        year = chance.choice([2026] * 6 + [2025, 2027])
        options = {"day": f"{year}-03-{step + 3:02}", "code": None, **chance.choice([{}, laptop])}
        name = chance.choice("aab")
        commands = [["record", name, chance.choice("134")]] * 4
        commands += [["add", name, *"cmr"], ["edit", name, "--cue", step], ["undo"]]
        cli("tutor", *chance.choice(commands), **options)
    joined = shutil.copytree(chance.choice([here, there]), tmp_path / "joined/tutor")
    union(joined, here, there)
    for name in LOGS:
        lines = (joined / name).read_bytes().splitlines(True)
        write(joined / name, b"".join(chance.sample(lines, len(lines))))
    cli("tutor", "merge", there)
    assert cli.items(MEMORY_LOOP_HOME=joined.parent) == cli.items()


def damaged_versions(record):
    for key, value in record.items():
        yield {name: each for name, each in record.items() if name != key}
        for other in (None, [[]], {"a": 1}, -1, "x", "9999-12-31"):
            yield {**record, key: other}
        if key in ("fields", "defaults"):
            yield from ({**record, key: each} for each in damaged_versions(value))


@pytest.mark.parametrize("name", LOGS)
def test_no_damaged_key_gives_a_traceback(cli, here, name):
    shutil.copytree(FIXTURES / "format-1/state/tutor", here)
    cli.record("pin-images", 1, "2026-03-08")
    cli("tutor", "edit", "drain-node", "--cue", "x", day="2026-03-08")
    records = json_lines(here / name)
    last_of_each_type = {each.get("type", len(each)): index for index, each in enumerate(records)}
    warnings = []
    for index in last_of_each_type.values():
        for damaged in damaged_versions(records[index]):
            write(here / name, "\n".join(map(json.dumps, [*records[:index], damaged, *records[index + 1 :]])))
            history = TutorStore(here, warnings.append).history()
            progress.stats(history.state.listed(), history.reviews, "2026-03-12")
            progress.fsrs_csv(history.reviews)
    assert len(set(warnings)) == len(last_of_each_type)


def test_a_review_with_a_damaged_stamp_is_not_taken_for_the_originals(cli, here, laptop):
    write(here / "reviews.jsonl", {**json_lines(here / "reviews.jsonl")[0], "seq": "2"})
    before = contents(here)
    exported = cli("tutor", "export")
    assert ("reviews.jsonl:1: skipped" in exported.err, exported.out.count("\n")) == (True, 1)
    assert contents(here) == before
