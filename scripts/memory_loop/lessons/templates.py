"""Tells the examples and prompts of an unfilled template from lessons. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.lessons import cues, vocabulary, wording
from memory_loop.lessons.candidates import is_filled_in, label_of
from memory_loop.lessons.outline import Block
from memory_loop.lessons.units import Unit
from memory_loop.lessons.wording import Tone


def without_examples(units: Sequence[tuple[Unit, bool]]) -> list[tuple[Unit, bool]]:
    """The same units, with those that only show or ask what to write as context."""
    # A prompt reads much like a terse lesson, so it takes an example to show that the file is a template.
    if not any(_is_example(block) for unit, is_rule in units if is_rule for block in unit.blocks):
        return list(units)
    return [(unit, is_rule and not _is_unfilled(unit)) for unit, is_rule in units]


def _is_unfilled(unit: Unit) -> bool:
    body = unit.blocks
    if unit.kind == "heading":
        if wording.is_statement(body[0].text):
            return False
        body = body[1:]
    written = [block for block in body if not _is_example(block) and not _is_prompt(block)]
    return len(written) < len(body) and not is_filled_in(written)


def _is_example(block: Block) -> bool:
    """Whether it has no words but those of examples in brackets, and of a field's label."""
    rest, examples = cues.BRACKETED_EXAMPLE.subn("", block.text)
    if not examples:
        return False
    if vocabulary.FIELD.fullmatch(label_of(block)):
        return not is_filled_in([block._replace(text=rest)])
    return not any(map(str.isalpha, rest))


def _is_prompt(block: Block) -> bool:
    return bool(cues.PROMPT.fullmatch(block.text)) and wording.tone(block.text) <= Tone.NEUTRAL
