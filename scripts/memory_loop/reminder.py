"""The SessionStart hook's one line. It reads summaries, and loads the state only when they are stale."""

from __future__ import annotations

import os

from memory_loop import clock
from memory_loop.config import load_config, state_home
from memory_loop.sessions import AGENT_RUN_VARIABLE, count_session
from memory_loop.storage.summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory_loop.config import Config

_SPEAKS_ON = ("startup", "resume")


def tutor_summary(home: str) -> Summary:
    return Summary(home, "tutor", ("items.json", "reviews.jsonl", "changes.jsonl"))


def on_session_start(event: dict[str, Any]) -> str:
    """Count the session, and return the line to show, if any."""
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or os.environ.get(AGENT_RUN_VARIABLE):
        return ""
    home = state_home()
    if event.get("session_id"):
        count_session(home, str(event["session_id"]))
    if event.get("source", "startup") not in _SPEAKS_ON:
        return ""
    config = load_config(event.get("cwd") or os.getcwd())
    lessons, in_korean = _lessons_due(home, config)
    if not lessons:
        return ""
    if config.speaks_korean(in_korean):
        return f"memory-loop tutor: {lessons}개 복습 항목이 대기 중 — '/memory-loop:tutor' 로 복습"
    return f"memory-loop tutor: {lessons} lesson{'s' * (lessons != 1)} due — review with '/memory-loop:tutor'"


def _lessons_due(home: str, config: Config) -> tuple[int, bool]:
    """How many to mention, and whether one of them is Korean."""

    def summarize() -> dict[str, Any]:
        from pathlib import Path

        from memory_loop.tutor import queue, store

        return queue.summarize(store.Store(Path(home, "tutor"), lambda _: None).state().listed())

    summary = tutor_summary(home).get(summarize) if config.tutor_enabled else {}
    today = clock.today(config.day_start_hour).isoformat()
    if not summary or summary["reviewed_by_day"].get(today, 0) >= config.session_cap:
        return 0, False
    korean_from = summary["korean_due_from"]
    due = sum(number for day, number in summary["due_by_day"].items() if day <= today)
    return due, korean_from is not None and korean_from <= today
