"""Finds the further demands in a block that is read as one rule. A correction may test none of them. Pure."""

from __future__ import annotations

import re
from typing import NamedTuple

from memory_loop.core.markdown import plain
from memory_loop.core.text import one_line
from memory_loop.rules.parse import cues
from memory_loop.rules.parse.vocabulary import FIELD, LABEL
from memory_loop.rules.parse.wording import Tone, sentences, tone

_ITEM = re.compile(r"^[> \t]*(?:[-*+]|\d+[.)])[ \t]+", re.MULTILINE)
_FENCED = re.compile(r"(```|~~~).*?\1", re.DOTALL)
_HEADING = re.compile(r"\A#+ (.*)")


class Demand(NamedTuple):
    text: str
    stands_alone: bool
    """Whether it is a sub-item, and a prohibition or an obligation by itself."""


def further_demands(written: str) -> list[Demand]:
    """The demands in a rule's own lines of Markdown, all but the first."""
    parts = _ITEM.split(_FENCED.sub("", _HEADING.sub(r"\1\n", written)))
    lead, *items = [part for part in parts if part.strip()] or [""]
    paragraphs = [text for paragraph in re.split(r"\n\s*\n", lead) if _can_demand(text := _words(paragraph))]
    lead_sentences = [
        sentence for text in paragraphs for sentence in sentences(text) if _can_demand(sentence)
    ]
    in_lead = [Demand(sentence, False) for sentence in lead_sentences if tone(sentence) >= Tone.ORDER]
    in_items = [
        Demand(text, tone(text) >= Tone.ORDER)
        for text in map(_words, items)
        if _can_demand(text) and tone(text) >= Tone.CONVENTION
    ]
    is_only_a_title = tone(_words(lead)) < Tone.CONVENTION and not _words(lead).endswith((".", "!", "。"))
    return in_items[1:] if is_only_a_title else [*in_lead[1:], *in_items]


def _words(markdown: str) -> str:
    return plain(one_line(markdown))


def _can_demand(text: str) -> bool:
    """Whether a text can be a demand. A reason, an example or a lesson's field cannot, however it is put."""
    label = LABEL.match(text)
    return not (cues.SUPPORTING.match(text) or (label and FIELD.fullmatch(label[1])))
