"""Fills the scratch home that run.py gives it, through the real stores."""

from __future__ import annotations

import glob
import json
import os
import random
import sys
import uuid
from pathlib import Path

REVIEWS_PER_ITEM = 10


def lesson_text(chance: random.Random) -> str:
    def phrase() -> str:
        return " ".join(
            "".join(chance.choices("bdfgklmnprstv", k=2))
            + chance.choice(["ack", "er", "ion", "ule"])
            + chance.choice("aeiou")
            for _ in range(3)
        )

    return f"When the {phrase()} fails, check the {phrase()} before you change the {phrase()}."


def fill_tutor(items: int) -> None:
    from memory_loop.core.clock import days_after
    from memory_loop.core.config import load_config
    from memory_loop.rules.files import all_rules, read_lessons
    from memory_loop.tutor.actions import Tutor
    from memory_loop.tutor.entries import REVIEW

    chance, config = random.Random(0), load_config(".")
    habits = Path(config.habits_path)
    habits.parent.mkdir(parents=True)
    habits.write_text("".join(f"- {lesson_text(chance)}\n" for _ in range(items + 5)), encoding="utf-8")
    lessons = all_rules(read_lessons(config))[:items]
    os.environ["TUTOR_TODAY"] = "2020-01-01"
    tutor = Tutor(config, print)
    drafts = [
        {"id": f"item-{number}", "concept": each.text[:40], "model_answer": each.text, "source_ref": each.ref}
        for number, each in enumerate(lessons)
    ]
    tutor.add(drafts, {lesson.ref: lesson for lesson in lessons})
    for turn in range(1, REVIEWS_PER_ITEM + 1):
        day = days_after(tutor.today, 60 * turn)
        with tutor.store.transaction(day, f"{day}T12:00:00Z") as change:
            for draft in drafts:
                notes = f"Q: {lesson_text(chance)}\nMisconception: none"
                change.log(REVIEW, item_id=draft["id"], rating=chance.choice([1, 2, 3, 3, 4]), notes=notes)


def fill_replay(corrections: int, sessions: int, agent: list[str]) -> None:
    from memory_loop.core.config import state_home
    from memory_loop.replay.correction import Correction
    from memory_loop.replay.records import ADDED, Definition
    from memory_loop.replay.store import ReplayStore
    from memory_loop.review.decisions import Status

    store, here = ReplayStore(state_home(), print), os.getcwd()
    with store.changing():
        snapshot = store.save_snapshot({})
        for name in (f"correction-{number}" for number in range(corrections)):
            spec = {
                "id": name,
                "prompt": "p",
                "checks": [{"equals": "ok"}],
                "agent": {"type": "command", "argv": agent},
            }
            correction = Correction(name, Definition(spec, here, here))
            store.log(ADDED, correction, **correction.definition._asdict())
            store.log(Status.ACCEPTED, correction, session_count=0, snapshot=snapshot)
    Path(state_home(), "sessions.log").write_text(
        "".join(f'"{uuid.uuid4()}"\n' for _ in range(sessions)), "ascii"
    )


if __name__ == "__main__":
    dependencies = glob.glob(f"{os.environ['XDG_CACHE_HOME']}/memory-loop/*")
    sys.path[:0] = [str(Path(__file__).parent.parent / "scripts"), *dependencies]
    items, corrections, sessions, agent = json.loads(sys.argv[1])
    fill_tutor(items)
    if corrections:
        fill_replay(corrections, sessions, agent)
