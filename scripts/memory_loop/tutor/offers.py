"""The terminal quiz's offers: a lesson file to opt in, and a lesson to make an item of."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from memory_loop.console import note, say
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons import tracking
from memory_loop.lessons.lesson import Lesson
from memory_loop.text import MAX_TEXT_CHARS, clip
from memory_loop.tutor import cues, prompts
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.item import Item

_CONCEPT_BYTES = 300
_ID_WORDS = 4


def offer_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(prompts.Skip):
            prompt = tr(f"Read lessons from {path}? [y/n] ", f"{path}에서 교훈을 읽을까요? [y/n] ")
            if prompts.choose(prompt, ("y", "n")) == "y":
                tracking.track([path], None)


def offer_lesson(tutor: Tutor, lesson: Lesson) -> Item | None:
    """The item, if the person accepts the lesson."""
    say(tr(f"\nNew lesson: {lesson.in_context}", f"\n새 교훈: {lesson.in_context}"))
    prompt = tr(
        "[a]ccept, [v]eto, [s]kip or [q]uit (Enter accepts): ",
        "a 추가, v 제외, s 건너뛰기, q 끝내기 (Enter는 추가): ",
    )
    if prompts.choose(prompt, ("a", "y", "", "v")) == "v":
        tutor.veto([lesson])
        say(tr("Vetoed. It will not be offered again.", "제외했습니다. 다시 제안하지 않습니다."))
        return None
    whole = clip(lesson.in_context, MAX_TEXT_CHARS)
    concept = clip(whole, _CONCEPT_BYTES)
    say(
        tr(
            "The cue is the question: a situation that calls for this lesson.",
            "단서는 퀴즈에 질문으로 나옵니다. 이 교훈이 필요한 상황을 적으세요.",
        )
    )
    say(tr("Enter keeps: ", "Enter를 누르면: ") + cues.question("", concept, whole))
    while True:
        cue = prompts.ask(tr("Cue: ", "단서: "))
        if cues.gives_away(cue, lesson.text):
            say(
                tr(
                    "That gives the answer away. Describe only the situation.",
                    "답이 드러납니다. 상황만 적으세요.",
                )
            )
            continue
        rubric = prompts.ask(
            tr(
                "Rubric, the action and its reason (Enter keeps the lesson): ",
                "채점 기준, 즉 할 일과 이유 (Enter는 교훈 그대로): ",
            )
        )
        item_id = _new_id(lesson, tutor.store.state().items)
        draft = {"id": item_id, "concept": concept, "model_answer": rubric or whole, "cue": cue}
        try:
            return tutor.add([{**draft, "source_ref": lesson.ref}], {lesson.ref: lesson})[0]
        except Refused as error:
            note(str(error))


def _new_id(lesson: Lesson, taken: Collection[str]) -> str:
    """It ends in part of the lesson's digest, so two machines give one id only to one lesson."""
    words = [word[:20] for word in re.findall(r"[^\W_]+", lesson.text.casefold())[:_ID_WORDS]]
    item_id = "-".join([*words, lesson.digest[:4]])
    while item_id in taken:
        item_id += "+"
    return item_id
