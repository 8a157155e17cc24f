"""A sitting in the terminal, with no model: the person rates their own answer."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from memory_loop.console import note, say
from memory_loop.lessons.lesson import Reading
from memory_loop.lessons.links import Fate
from memory_loop.text import MAX_TEXT_CHARS, clip
from memory_loop.tutor import queue, schedule, sync
from memory_loop.tutor.actions import Tutor

_ENGLISH = {
    "explain": "Explain, with the reason: {}",
    "warm-up": "(A warm-up: added today, so it returns tomorrow whatever the rating.)",
    "answer": "Your answer: ",
    "rubric": "Rubric: {}",
    "rating": "Rate it (1 wrong, 2 partial, 3 good, 4 easy): ",
    "unsettled": "Left out {}: its lesson has changed or gone. See `memory-loop tutor sync-check`.",
    "nothing": "Nothing is due. `memory-loop tutor sync-check` lists the lessons that have no item yet.",
    "tally": "{} reviewed, {} correct, next due {}",
}
_KOREAN = {
    "explain": "이유와 함께 설명해 보세요: {}",
    "warm-up": "(오늘 추가한 몸풀기 문제라서, 평가와 상관없이 내일 다시 나옵니다.)",
    "answer": "답: ",
    "rubric": "채점 기준: {}",
    "rating": "평가 (1 틀림, 2 일부만, 3 맞음, 4 쉬움): ",
    "unsettled": "{} 항목은 교훈이 바뀌거나 사라져 뺐습니다. 확인: `memory-loop tutor sync-check`",
    "nothing": "복습할 항목이 없습니다. 아직 항목이 없는 교훈: `memory-loop tutor sync-check`",
    "tally": "복습 {}개, 정답 {}개, 다음 복습 {}",
}


def run(tutor: Tutor, readings: Sequence[Reading]) -> None:
    """Each review is stored as it is rated, so leaving early loses nothing."""
    state = tutor.store.state()
    due = tutor.due(state.listed())
    words = _KOREAN if tutor.config.speaks_korean(any(map(queue.has_korean, due))) else _ENGLISH
    unsettled = {item.id for item, _ in sync.compare(state, readings).having(Fate.CHANGED, Fate.ORPHANED)}
    for item in due:
        if item.id in unsettled:
            note(words["unsettled"].format(item.id))
    sitting = tutor.sitting([item for item in state.listed() if item.id not in unsettled])
    if not sitting:
        say(words["nothing"])
        return

    ratings = []
    try:
        for number, item in enumerate(sitting, 1):
            question = item.cue or words["explain"].format(item.concept)
            say(f"\n{number}/{len(sitting)}  {question}")
            if item.added_on == tutor.today:
                say(words["warm-up"])
            answer = _ask(words["answer"])
            say(words["rubric"].format(item.model_answer))
            while (rating := _ask(words["rating"])) not in map(str, schedule.RATINGS):
                pass
            tutor.record(item.id, int(rating), clip(f"Q: {question}\nA: {answer}", MAX_TEXT_CHARS))
            ratings.append(int(rating))
    except (EOFError, KeyboardInterrupt):
        say()
    next_due = queue.tally(tutor.store.state().listed(), tutor.today, tutor.session).next_due
    say("\n" + words["tally"].format(len(ratings), sum(map(schedule.is_correct, ratings)), next_due))


def _ask(prompt: str) -> str:
    reply = input(prompt).strip()
    if not sys.stdin.isatty():
        say(reply)  # a terminal would have echoed it
    return reply
