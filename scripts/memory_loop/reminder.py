"""The SessionStart hook's one line. It reads summaries, and loads the state only when they are stale."""

from __future__ import annotations

import os

from memory_loop.claude_code import live
from memory_loop.core import clock
from memory_loop.core.config import load_config, state_home
from memory_loop.core.language import Words
from memory_loop.storage.session_count import AGENT_RUN_VARIABLE, count_session, session_count
from memory_loop.storage.summary import replay_summary, tutor_summary
from memory_loop.trials import alarm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory_loop.core.config import Config


def on_session_start(event: dict[str, Any]) -> str:
    """Count the session, and return the line to show, if any."""
    if not live.is_attended() or os.environ.get(AGENT_RUN_VARIABLE):
        return ""
    home, start = state_home(), live.SessionStart(event)
    count = count_session(home, start.session_id) if start.session_id else session_count(home)
    if not start.is_opening:
        return ""
    config = load_config(start.folder)
    lessons, in_korean = _lessons_due(home, config)
    replays, regressions = _replays_due(home, count) if config.replay_enabled else (0, 0)
    return _line(lessons, replays, regressions, alarm.is_raised(home), korean=config.speaks_korean(in_korean))


def _line(lessons: int, replays: int, regressions: int, has_alarm: bool, *, korean: bool) -> str:
    phrases = (
        Words(
            f"{lessons} lesson{'s' * (lessons != 1)} due — review with '/memory-loop:tutor'",
            f"{lessons}개 복습 항목이 대기 중 — '/memory-loop:tutor' 로 복습",
        ),
        Words(
            f"{replays} replay{'s' * (replays != 1)} due — run 'memory-loop replay run'",
            f"{replays}개 리플레이가 대기 중 — 'memory-loop replay run' 으로 실행",
        ),
        Words(
            f"{regressions} open regression{'s' * (regressions != 1)} — see 'memory-loop replay status'",
            f"미해결 회귀 {regressions}개 — 'memory-loop replay status' 로 확인",
        ),
        Words(
            "a dry run acted — see 'memory-loop replay status'",
            "모의 실행이 실제로 동작함 — 'memory-loop replay status' 로 확인",
        ),
    )
    counted = zip(phrases, (lessons, replays, regressions, has_alarm))
    said = [phrase.korean if korean else phrase.english for phrase, number in counted if number]
    return f"memory-loop {'tutor' if lessons else 'replay'}: {'; '.join(said)}" if said else ""


def _replays_due(home: str, count: int) -> tuple[int, int]:
    """How many replays are due at this session count, and how many regressions are open."""

    def summarize() -> dict[str, Any]:
        from memory_loop.replay import correction, store

        return correction.summarize(store.ReplayStore(home, lambda _: None).everywhere())

    summary = replay_summary(home).get(summarize)
    return sum(checkpoint <= count for checkpoint in summary.get("checkpoints", ())), summary.get(
        "regressions", 0
    )


def _lessons_due(home: str, config: Config) -> tuple[int, bool]:
    """How many due lessons to mention, and whether one of them is Korean."""

    def summarize() -> dict[str, Any]:
        from memory_loop.tutor import queue, store

        return queue.summarize(store.TutorStore.in_home(home, lambda _: None).state().listed())

    summary = tutor_summary(home).get(summarize) if config.tutor_enabled else {}
    today = clock.today(config.day_start_hour).isoformat()
    if not summary or summary["reviewed_by_day"].get(today, 0) >= config.session_cap:
        return 0, False
    korean_from = summary["korean_due_from"]
    due = sum(number for day, number in summary["due_by_day"].items() if day <= today)
    return due, korean_from is not None and korean_from <= today
