"""Whether `status` slows down as replays pile up."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from harness import Home, Row, ratio

CORRECTIONS = RUNS = 200


def _with_linked_corrections(scratch: Path) -> Home:
    home = Home(scratch, items=CORRECTIONS)
    rules = json.loads(home.cli("status", "--json").output)["lessons"][:CORRECTIONS]
    case = {"prompt": "p", "checks": [{"equals": "ok"}], "agent": {"type": "command", "argv": ["echo", "ok"]}}
    cases = [{**case, "id": f"case-{number}", "lesson": rule["ref"]} for number, rule in enumerate(rules)]
    paths = [home.folder / f"{each['id']}.json" for each in cases]
    for path, each in zip(paths, cases):
        path.write_text(json.dumps(each), encoding="utf-8")
    home.cli("correction", "add", *map(str, paths))
    home.cli("correction", "accept", *(path.stem for path in paths))
    return home


def _replay_many_times(home: Home) -> None:
    """Replay once, copy those lines of the journal, and replay once more, as the last of a long history."""
    home.cli("replay", "run", "--all")
    journal = home.folder / ".claude/groundwork/memory-loop/replay/journal.jsonl"
    runs = [each for each in map(json.loads, journal.read_bytes().splitlines()) if each["type"] == "ran"]
    with journal.open("a", encoding="utf-8") as file:
        file.writelines(
            json.dumps({**run, "batch": batch}) + "\n" for batch in range(2, RUNS) for run in runs
        )
    home.cli("replay", "run", "--all")


def ledger(scratch: Path) -> Iterator[Row]:
    unrun, replayed = (_with_linked_corrections(scratch) for _ in range(2))
    _replay_many_times(replayed)
    if json.loads(replayed.cli("status", "--json").output)["summary"]["obeyed"] != CORRECTIONS:
        raise RuntimeError("the replays did not reach the ledger, so it had less to do than it should")
    yield (
        f"`status`, {CORRECTIONS} corrections of {RUNS} runs each, against no runs",
        ratio(lambda _: replayed.cli("status"), lambda _: unrun.cli("status"), rounds=10),
    )
