"""The terminal quiz's question, which never holds its own answer. Pure."""

from __future__ import annotations

import re

from memory_loop.core.language import tr
from memory_loop.core.text import one_line

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s")
_CONDITION = re.compile(
    r"\b(?:when|whenever|if|before|after|while)\s[^,.;:]{3,120}(?=[,.;:]|$)"
    r"|^.{2,60}?(?:면|때|때는|전에|전에는|뒤에|후에|경우|경우에는)(?=,? )",
    re.IGNORECASE,
)
_LONGEST_CONDITION = 0.7
_MOST_WORDS = 30


def question(cue: str, rule: str, rubric: str) -> str:
    """The question to ask: the cue, else the rule's condition, else the rule with longer words blanked."""
    if cue.strip() and not gives_away(cue, rubric):
        return cue
    *headings, text = one_line(rule).split(" › ")
    sentence = _SENTENCE_END.split(text, maxsplit=1)[0]
    condition = _CONDITION.search(sentence)
    if (
        condition
        and len(condition[0]) <= _LONGEST_CONDITION * len(sentence)
        and not gives_away(condition[0], rubric)
    ):
        situation = condition[0][0].upper() + condition[0][1:]
        return tr(
            f"{situation}: what do you do, and why?", f"{situation}: 어떻게 해야 할까요? 이유도 적어 보세요."
        )
    blanked = " › ".join([*headings, _blanked(sentence)])
    return tr(f"Complete the rule, and say why: {blanked}", f"규칙을 완성하고 이유를 적어 보세요: {blanked}")


def gives_away(cue: str, *answers: str) -> bool:
    """Whether the cue holds one of the answers word for word, case and punctuation aside."""
    shown = _words(cue)
    return any(_words(answer).strip() and _words(answer) in shown for answer in answers)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def _blanked(sentence: str) -> str:
    words = sentence.split()[:_MOST_WORDS]
    hidden = set(sorted(words, key=len, reverse=True)[: (len(words) + 1) // 2])
    return " ".join(re.sub(r"(?<=\w)\w", "_", word) if word in hidden else word for word in words)
