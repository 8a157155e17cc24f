"""A sitting in the terminal, with no model: the person rates their own answer."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from memory_loop.core import language
from memory_loop.core.config import load_config
from memory_loop.core.console import note, say, warn
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import MAX_TEXT_CHARS, clip, is_korean
from memory_loop.rules import files, setup, tracking
from memory_loop.rules.identity.links import Fate
from memory_loop.rules.rule import Reading, Rule
from memory_loop.tutor import cues, queue, schedule, sync
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.item import Item

_CONCEPT_BYTES = 300
_ID_WORDS = 4

# The same keys, with a Korean keyboard layout on.
_KEYS = {"ㅂ": "q", "ㄴ": "s", "ㅁ": "a", "ㅍ": "v", "ㅛ": "y", "ㅜ": "n"}


class Quiz:
    """One sitting in the terminal. Each review is stored as it is rated, so leaving early loses nothing."""

    def __init__(self, tutor: Tutor) -> None:
        self.tutor = tutor
        self._ratings: list[int] = []
        self._has_begun = False

    def run(self, directory: str) -> None:
        """Ask the due items, and then offer new lessons while the sitting has room."""
        try:
            self._sit(directory)
        except Quit:
            pass
        except KeyboardInterrupt:
            say()
        if self._has_begun:
            next_due = queue.tally(self.tutor.store.state().listed(), self.tutor.today, "").next_due
            correct = sum(map(schedule.is_correct, self._ratings))
            say("\n" + queue.SittingTally(len(self._ratings), correct, next_due).line())

    def _readings(self, directory: str) -> list[Reading]:
        """Read the lesson files. With no lesson or item yet, first offer the files in the usual places."""
        readings = files.read_lessons(self.tutor.config)
        if files.all_rules(readings) or self.tutor.store.state().items:
            return readings
        offer_files(setup.likely_lesson_files(self.tutor.config, directory))
        self.tutor.config = load_config(directory)
        return files.read_lessons(self.tutor.config)

    def _sit(self, directory: str) -> None:
        readings = self._readings(directory)
        tutor, state = self.tutor, self.tutor.store.state()
        comparison = sync.compare(state, readings)
        due, new = tutor.due(state.listed()), comparison.to_offer()
        is_in_korean = (
            any(map(queue.has_korean, due))
            if due
            else any(is_korean(lesson.text) for lesson in new[: sync.HANDFUL])
        )
        language.choose(korean=tutor.config.speaks_korean(is_in_korean))
        # Read again, to have their troubles in the language that was just chosen.
        unread = [
            reading.path for reading in readings if reading.error and reading.path != tutor.config.habits_path
        ]
        for trouble in setup.troubles(
            tutor.config, files.read_sources(tutor.config, unread) if unread else []
        ):
            warn(trouble)

        unsettled = {item.id for item, _ in comparison.having(Fate.CHANGED, Fate.ORPHANED)}
        for item in due:
            if item.id in unsettled:
                note(
                    tr(
                        f"Left out {item.id}: its lesson has changed or gone. "
                        "See `memory-loop tutor sync-check`.",
                        f"{item.id} 항목은 교훈이 바뀌거나 사라져 뺐습니다. "
                        "확인: `memory-loop tutor sync-check`",
                    )
                )
        sitting = tutor.sitting([item for item in state.listed() if item.id not in unsettled])
        if not (sitting or new):
            say(_nothing_to_ask(has_lessons=bool(files.all_rules(readings) or state.items)))
            return
        self._has_begun = True
        say(tr("At any prompt, s skips and q quits.", "어느 질문에서든 s는 건너뛰기, q는 끝내기입니다."))
        room = queue.room(state.listed(), tutor.today, tutor.config.session_cap, tutor.session)
        lessons = {item.id: match.rule for item, match in comparison.matches}
        for number, item in enumerate(sitting, 1):
            with suppress(Skip):
                self._ask(item, lessons.get(item.id), f"{number}/{len(sitting)}  ")
        self._offer(new, room - len(self._ratings))

    def _offer(self, new: Sequence[Rule], room: int) -> None:
        """Offer new lessons, and ask those accepted. A skipped or vetoed one makes way for the next."""
        room = min(room, sync.HANDFUL)
        for number, lesson in enumerate(new):
            if room <= 0:
                left = len(new) - number
                say(tr(f"\nNew lessons for another sitting: {left}", f"\n다음에 제안할 새 교훈: {left}개"))
                return
            with suppress(Skip):
                if item := offer_lesson(self.tutor, lesson):
                    room -= 1
                    self._ask(item, lesson, "")

    def _ask(self, item: Item, lesson: Rule | None, counter: str) -> None:
        question = cues.question(item.cue, item.concept, item.model_answer)
        say(f"\n{counter}{question}")
        if item.added_on == self.tutor.today:
            say(
                tr(
                    "(A warm-up: added today, so it returns tomorrow whatever the rating.)",
                    "(오늘 추가한 몸풀기 문제라서 평가와 상관없이 내일 다시 나옵니다.)",
                )
            )
        answer = ask(tr("Your answer: ", "답: "))
        lesson_text = lesson.in_context if lesson else "" if item.cue else item.concept
        if lesson_text and lesson_text != item.model_answer:
            say(tr(f"Lesson: {lesson_text}", f"교훈: {lesson_text}"))
        say(tr(f"Rubric: {item.model_answer}", f"채점 기준: {item.model_answer}"))
        scale = tr(
            "Rate it (1 wrong, 2 partial, 3 good, 4 easy): ", "평가 (1 틀림, 2 일부만, 3 맞음, 4 쉬움): "
        )
        rating = int(choose(scale, [str(level) for level in schedule.RATINGS]))
        self.tutor.record(item.id, rating, clip(f"Q: {question}\nA: {answer}", MAX_TEXT_CHARS))
        self._ratings.append(rating)


def _nothing_to_ask(*, has_lessons: bool) -> str:
    if has_lessons:
        return tr("Nothing is due, and no lesson is new.", "복습할 항목도 새 교훈도 없습니다.")
    return tr(
        "Nothing is due: there is no lesson yet. Write one in HABITS.md (`memory-loop init` starts it), "
        "or opt a file in with `memory-loop tutor track FILE`.",
        "아직 교훈이 없습니다. HABITS.md(`memory-loop init`으로 만듭니다)에 적거나, "
        "`memory-loop tutor track FILE`로 파일을 등록하세요.",
    )


def offer_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(Skip):
            prompt = tr(f"Read lessons from {path}? [y/n] ", f"{path}에서 교훈을 읽을까요? [y/n] ")
            if choose(prompt, ("y", "n")) == "y":
                tracking.track([path], None)


def offer_lesson(tutor: Tutor, lesson: Rule) -> Item | None:
    """Offer a new lesson. Gives its new item if the person accepts it, or None if they veto it."""
    say(tr(f"\nNew lesson: {lesson.in_context}", f"\n새 교훈: {lesson.in_context}"))
    prompt = tr(
        "[a]ccept, [v]eto, [s]kip or [q]uit (Enter accepts): ",
        "a 추가, v 제외, s 건너뛰기, q 끝내기 (Enter는 추가): ",
    )
    if choose(prompt, ("a", "y", "", "v")) == "v":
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
        cue = ask(tr("Cue: ", "단서: "))
        if cues.gives_away(cue, lesson.text):
            say(
                tr(
                    "That gives the answer away. Describe only the situation.",
                    "답이 드러납니다. 상황만 적으세요.",
                )
            )
            continue
        rubric = ask(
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


def _new_id(lesson: Rule, taken: Collection[str]) -> str:
    """An unused item id: the lesson's first words, and part of its digest.

    Because of the digest, two machines give one id only to one lesson.
    """
    words = [word[:20] for word in re.findall(r"[^\W_]+", lesson.text.casefold())[:_ID_WORDS]]
    item_id = "-".join([*words, lesson.digest[:4]])
    while item_id in taken:
        item_id += "+"
    return item_id


class Quit(Exception):
    pass


class Skip(Exception):
    pass


def ask(prompt: str) -> str:
    """The person's reply. Raises Skip on s, and Quit on q or at the end of input."""
    try:
        reply = input(prompt).strip()
    except EOFError:
        say()
        raise Quit from None
    if not sys.stdin.isatty():
        say(reply)  # a terminal would have echoed it
    if _key(reply) == "q":
        raise Quit
    if _key(reply) == "s":
        raise Skip
    return reply


def choose(prompt: str, keys: Collection[str]) -> str:
    while (key := _key(ask(prompt))) not in keys:
        pass
    return key


def _key(reply: str) -> str:
    word = reply.casefold()
    return word[0] if word in ("quit", "skip", "accept", "veto", "yes", "no") else _KEYS.get(word, word)
