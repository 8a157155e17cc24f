"""The commands of a sitting."""

from __future__ import annotations

import os
from typing import Any

import click

from memory_loop.core import console, language
from memory_loop.core.config import load_config
from memory_loop.core.errors import MemoryLoopError, describe_os_error
from memory_loop.core.language import Words, tr
from memory_loop.storage import user_files
from memory_loop.tutor import schedule
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.commands.group import group, open_tutor

_OFF = Words(
    "The tutor is off. Set tutorEnabled to true in memory-loop.json to use it.",
    "튜터가 꺼져 있습니다. 쓰려면 memory-loop.json에서 tutorEnabled를 true로 바꾸세요.",
)


@group.command()
@click.option("--count", is_flag=True, help="Print how many are due, whatever the cap.")
@console.json_option
def due(count: bool, as_json: bool) -> None:
    """Print the ids for one sitting, a line each."""
    tutor = open_tutor()
    items = tutor.store.state().listed()
    ids = [item.id for item in tutor.sitting(items)]
    total = len(tutor.due(items))
    console.report(as_json, {"due": ids, "count": total}, str(total) if count else "\n".join(ids))


@group.command(hidden=True)
@click.argument("item_id", metavar="ID")
@click.argument("rating", metavar="RATING", type=click.Choice([str(rating) for rating in schedule.RATINGS]))
@click.option("--notes", default="", help="The question asked and the misconception found; - reads stdin.")
@console.json_option
def record(item_id: str, rating: str, notes: str, as_json: bool) -> None:
    """Log a review and reschedule the item.

    RATING is 1 (wrong, or no attempt), 2 (partial), 3 (good) or 4 (good, and the follow-up too).
    """
    text = user_files.read_stdin() if notes == "-" else notes
    item, counted, tally = open_tutor().record(item_id, int(rating), text)
    outcome = (
        tr("recorded", "기록했습니다") if counted else tr("recorded as practice", "연습으로 기록했습니다")
    )
    where = tr(f"; box {item.box}, due {item.due}", f". 상자 {item.box}, 다음 복습 {item.due}")
    console.report(
        as_json,
        {"item": item.to_json(), "counted": counted, "sitting": tally._asdict()},
        f"{item.id}: {outcome}{where}\n{tr('so_far', '지금까지')}: {tally.line()}",
    )


@group.command(hidden=True)
@console.json_option
def start(as_json: bool) -> None:
    """Print all that the skill needs for one sitting, answers included. Always exits 0."""
    from memory_loop.rules import files, setup
    from memory_loop.tutor import briefing

    language.keep_english()  # the model reads this, and speaks the person's language itself
    troubles: list[str] = []
    report: dict[str, Any] = {}
    try:
        config = load_config(os.getcwd())
        troubles += config.problems
        if config.tutor_enabled:
            readings = files.read_lessons(config)
            report = briefing.brief(Tutor(config, troubles.append), readings)
            troubles += setup.troubles(config, readings)
            if not any(reading.rules for reading in readings):
                report["could_track"] = setup.likely_lesson_files(config, os.getcwd())
        else:
            troubles.append(str(_OFF))
    except MemoryLoopError as error:
        troubles.insert(0, str(error))
    except OSError as error:
        troubles.insert(0, describe_os_error(error))
    report = briefing.fitted(report, troubles)
    console.report(as_json, report, briefing.render(report))


@group.command()
def quiz() -> None:
    """Run a sitting in the terminal, with no model. It offers new lessons too."""
    from memory_loop.tutor.quiz import Quiz

    tutor = open_tutor()
    if tutor.config.tutor_enabled:
        Quiz(tutor).run(os.getcwd())
    else:
        console.say(str(_OFF))
