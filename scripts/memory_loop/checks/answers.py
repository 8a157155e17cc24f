"""The kinds of check that look at the agent's final answer."""

from __future__ import annotations

import re

from memory_loop.checks.kind import CheckedRun, CheckKind, Finding
from memory_loop.core.language import Words
from memory_loop.core.text import normalized
from memory_loop.monitors import regexes
from memory_loop.transcripts.masking import quoted
from memory_loop.transcripts.steps import Kind, Transcript

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")


class _AnswerKind(CheckKind[str]):
    subject = "speech"


class Equals(_AnswerKind):
    schema = {"type": "string"}  # noqa: RUF012 (never changed)

    def evaluate(self, value: str, run: CheckedRun) -> Finding:
        answer = normalized(run.transcript.answer).strip()
        why = Words(f"the answer is {quoted(answer)}", f"답변: {quoted(answer)}")
        return Finding(answer == normalized(value).strip(), why, _last_message(run.transcript))

    def pins_the_answer(self, value: str) -> bool:
        return True


class Contains(_AnswerKind):
    def evaluate(self, value: str, run: CheckedRun) -> Finding:
        wanted, answer = (
            normalized(text).translate(_STRAIGHT_QUOTES) for text in (value, run.transcript.answer)
        )
        if wanted in answer:
            why = Words(f"the answer has {quoted(value)}", f"답변에 있는 내용: {quoted(value)}")
        else:
            why = Words(f"the answer lacks {quoted(value)}", f"답변에 없는 내용: {quoted(value)}")
        return Finding(wanted in answer, why, _last_message(run.transcript))


class Regex(_AnswerKind):
    def evaluate(self, value: str, run: CheckedRun) -> Finding:
        match = regexes.Searcher(run.timeout, run.heed_stop).search(value, normalized(run.transcript.answer))
        if match:
            why = Words(f"the answer has {quoted(match[0])}", f"답변에 있는 내용: {quoted(match[0])}")
        else:
            why = Words(
                f"nothing in the answer matches `{value}`", f"답변에 일치하는 부분이 없습니다: `{value}`"
            )
        return Finding(bool(match), why, _last_message(run.transcript))

    def problem(self, value: str) -> Words | None:
        return regexes.problem(value)

    def pins_the_answer(self, value: str) -> bool:
        is_anchored = re.search(r"^(\(\?\w+\))?(\^|\\A)|(?<!\\)\$$|\\Z$", value)
        return bool(is_anchored) or not regexes.literal_words(value)


def _last_message(transcript: Transcript) -> int | None:
    return max(
        (index for index, step in enumerate(transcript.steps) if step.kind is Kind.MESSAGE), default=None
    )
