"""`memory-loop demo`: the learner and the agent are scripted, and all else is the real code."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from memory_loop.config import state_home, user_config_path
from memory_loop.console import say
from memory_loop.demo.stage import Stage, scratch_stage
from memory_loop.reminder import on_session_start
from memory_loop.sessions import count_session
from memory_loop.storage import documents
from memory_loop.tutor.schedule import days_after

_SAMPLES = Path(__file__).parent / "samples"
_AGENT = {"type": "command", "argv": [sys.executable, "-I", "-S", str(_SAMPLES / "agent.py")]}
_FIRST_DAY, _DAYS = "2026-03-02", 35
# The learner's rating at each review of an item, the last one from then on.
_LEARNER = {"pnpm": [3], "idempotent": [3, 1, 2, 1], "imperative": [4], "utc": [3, 3, 1, 3], "revert": [3]}


def _sample(name: str) -> Any:
    return documents.parse((_SAMPLES / name).read_text(encoding="utf-8"), name).data


def _write(name: str, content: object) -> str:
    Path(name).write_text(json.dumps(content), encoding="utf-8")
    return name


def _tutor(stage: Stage) -> None:
    say("\n== 1. Tutor: do you still know them? Five weeks of a scripted learner ==")
    lessons = json.loads(stage.quietly("tutor", "sync-check", "--json"))["new"]
    for item, lesson in zip(_sample("items.yaml"), lessons):
        texts = (item["id"], item["concept"], item["model_answer"], lesson["ref"])
        stage.quietly("tutor", "add", *texts, "--cue", item["cue"])
    say(f"\nAs a session starts:\n{on_session_start({})}\n")
    ratings = {item: iter(script) for item, script in _LEARNER.items()}
    for ahead in range(_DAYS):
        os.environ["TUTOR_TODAY"] = day = days_after(_FIRST_DAY, ahead)
        for item in stage.quietly("tutor", "due").split():
            rating = next(ratings[item], _LEARNER[item][-1])
            after = json.loads(stage.quietly("tutor", "record", item, str(rating), "--json"))["item"]
            if item in ("idempotent", "revert"):
                say(f"{day}  {item:<10}  rated {rating} -> box {after['box']}, due {after['due']}")
    stage.show("tutor", "stats")


def _replay(stage: Stage, habits: Path) -> None:
    def reach_session(count: int) -> None:
        for number in range(count):
            count_session(state_home(), str(number))

    say("\n== 2. Replay: does the agent still obey them? A scripted agent ==")
    for correction in _sample("corrections.yaml"):
        stage.quietly("correction", "add", _write("correction.json", {**correction, "agent": _AGENT}))
        stage.quietly("correction", "accept", correction["id"])
    reach_session(5)
    say("\nThree corrections are accepted. Five sessions later:")
    stage.show("replay", "run")

    edited = habits.read_text(encoding="utf-8").replace("packages with pnpm.", "packages with care.")
    habits.write_text(edited + "- **Never log an access token.**\n", encoding="utf-8")
    reach_session(25)
    say("\nSomeone rewords a lesson, and adds one. At session 25:")
    stage.show("replay", "run", expect=1)
    stage.show("replay", "blame", "use-pnpm")


def _experiment(stage: Stage) -> None:
    say("\n== 3. Experiment: do they help? A scripted agent, so it shows the method only ==")
    file = _write("ports.json", {**_sample("experiment.yaml"), "agent": _AGENT})
    stage.show("experiment", "run", file, "--out", "results")
    stage.show("experiment", "ablate", "force-push")
    stage.show("experiment", "ablate", "imperative")


@click.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Watch it all work on sample lessons, in a scratch folder. Needs no login."""
    with scratch_stage(context.find_root().command) as stage:
        os.environ["TUTOR_TODAY"] = _FIRST_DAY
        habits = Path(user_config_path()).with_name("HABITS.md")
        habits.parent.mkdir(parents=True)
        habits.write_bytes((_SAMPLES / "HABITS.md").read_bytes())
        _write(user_config_path(), {"language": "en"})
        say("Five sample lessons, in a scratch folder. None of your files is read or written.")
        _tutor(stage)
        _replay(stage, habits)
        _experiment(stage)
        say("\n== 4. The ledger: what to do with each lesson ==")
        stage.show("status")
