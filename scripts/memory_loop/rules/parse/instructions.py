"""Reads an instruction file: a block is a rule when its words, or the words above it, instruct. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from memory_loop.rules.parse import cues, vocabulary, wording
from memory_loop.rules.parse.candidates import Candidate, Candidates, is_filled_in, label_of
from memory_loop.rules.parse.outline import Section
from memory_loop.rules.parse.units import Unit
from memory_loop.rules.parse.wording import Tone

_LINK = re.compile(r"\W{0,4}\[[^\[\]]*\]\([^()]*\)\W{0,2}(\s*[:—–-]|$)")
_REMARK = re.compile(r"\([^()]{20,}\)")
_MOST = 0.5
_TERSE_WORDS = 7


class InstructionReader:
    def __init__(self, root: Section, candidates: Candidates) -> None:
        self._candidates = candidates
        self.kept: Mapping[int, Candidate] = {}
        sections = list(root.walk())
        # With nothing set apart as description, what a person lists for the agent is meant as rules.
        self._describes = any(wording.leaning((section.title,)) < 0 for section in sections)
        self._is_one_block = sum(len(section.all_blocks) for section in sections) == 1

    def is_closed(self, section: Section) -> bool:
        return False

    def is_one_rule(self, section: Section) -> bool:
        if not section.blocks:
            return False
        candidate = self._candidates.by_start.get(section.start)
        if candidate and candidate.kind == "heading" and _is_entry(section):
            return True
        if section.children or section.level == 1 or not wording.is_statement(section.title):
            return False
        # The heading is the rule when it gives an order, and the text below only explains it.
        orders = sum(
            block.kind != "code" and wording.tone(block.text) >= Tone.ORDER for block in section.blocks
        )
        is_listed = orders > 0 and sum(block.kind == "item" for block in section.blocks) > 1
        least = Tone.BINDING if wording.leaning((section.title,)) < 0 else Tone.ORDER
        return orders <= 1 and not is_listed and wording.tone(section.title.capitalize()) >= least

    def rules_among(self, units: Sequence[Unit], section: Section) -> Iterator[bool]:
        is_introduction = section.level <= 1 and bool(section.children)
        for _, run in groupby(units, lambda unit: (unit.kind, unit.leads)):
            neighbours = list(run)
            tones = [tone_of(unit) for unit in neighbours]
            ordering = sum(tone >= Tone.ORDER for tone in tones) / len(tones)
            is_description = _is_description(neighbours, tones)
            for unit, tone in zip(neighbours, tones):
                is_aside = is_introduction and unit.kind == "paragraph" and _describes_at_first(unit, tone)
                yield (
                    says_something(unit)
                    and not (is_aside or is_description)
                    and self._is_rule(unit, tone, ordering)
                )

    def _is_rule(self, unit: Unit, tone: Tone, ordering: float) -> bool:
        """Whether a unit instructs. `ordering` is the share of orders among it and the blocks beside it."""
        if unit.kind == "lead-in":
            return tone >= Tone.ORDER
        if tone is Tone.BINDING or _is_bound_from_above(unit) or _is_plain_order(unit):
            return True
        leaning = wording.leaning(unit.under)
        if unit.under and cues.OVER_INVENTORY.search(unit.under[-1]) and not _is_in_rules(unit):
            return False
        if unit.kind == "code":
            return wording.leaning(unit.under[-1:]) > 0
        if tone is Tone.LISTING:
            return _is_check(unit) or (leaning > 0 and (ordering >= _MOST or _tone_above(unit) >= Tone.ORDER))
        if unit.kind == "table row":
            return _is_in_rules(unit) or (leaning == 0 and ordering > _MOST)
        if unit.kind in ("paragraph", "procedure"):
            return self._is_one_block or _is_prose_rule(unit, tone, leaning)
        return self._is_one_block or self._is_listed_rule(unit, tone, leaning, ordering)

    def _is_listed_rule(self, unit: Unit, tone: Tone, leaning: int, ordering: float) -> bool:
        if leaning > 0:
            return True
        if leaning < 0:
            is_sentence = tone is Tone.ORDER and len(unit.prose.split()) > _TERSE_WORDS
            return is_sentence or (tone >= Tone.CONVENTION and ordering >= _MOST)
        if tone is Tone.ORDER or ordering >= _MOST or not self._describes:
            return True
        is_asked_for = bool(unit.leads) and _tone_above(unit) >= Tone.ORDER
        return is_asked_for or tone is Tone.CONVENTION


def _is_prose_rule(unit: Unit, tone: Tone, leaning: int) -> bool:
    shows_how = unit.blocks[-1].kind == "code" or unit.kind == "procedure"
    if tone is Tone.ORDER:
        is_caption = unit.blocks[0].text.endswith(":") and len(unit.prose.split()) <= _TERSE_WORDS
        return leaning > 0 or not shows_how or (leaning == 0 and not is_caption)
    if leaning > 0:
        return tone is Tone.CONVENTION or shows_how or wording.leaning(unit.under[-1:]) > 0
    return leaning == 0 and (unit.kind == "procedure" or unit.prose.startswith("✅"))


def _is_description(neighbours: Sequence[Unit], tones: Sequence[Tone]) -> bool:
    """Whether a list only describes: none of it instructs, and no heading says that it holds rules."""
    first = neighbours[0]
    if first.kind != "list item" or max(tones) > Tone.NEUTRAL or wording.leaning(first.under) > 0:
        return False
    return (
        not _is_bound_from_above(first)
        and sum(wording.tells_what_happens(unit.prose) for unit in neighbours) > len(neighbours) * _MOST
    )


def _describes_at_first(unit: Unit, tone: Tone) -> bool:
    return tone < Tone.BINDING and wording.tone(" ".join(wording.sentences(unit.prose)[:1])) < Tone.ORDER


def _is_check(unit: Unit) -> bool:
    """Whether a unit is a command on a checklist."""
    is_command = unit.kind == "list item" and vocabulary.CHECKBOX.sub("", unit.prose).startswith("`")
    return is_command and any(map(cues.OVER_CHECKS.search, unit.under[-1:]))


def _is_plain_order(unit: Unit) -> bool:
    return unit.blocks[-1].kind in ("item", "paragraph") and bool(cues.PLAIN_ORDER.match(unit.prose))


def _is_in_rules(unit: Unit) -> bool:
    return max(wording.leaning(unit.under), wording.leaning(unit.under[:-1])) > 0


def _tone_above(unit: Unit) -> Tone:
    """The tone of the lead-in or heading above a unit, without any long remark in brackets."""
    return wording.tone(_REMARK.sub("", unit.under[-1])) if unit.under else Tone.NEUTRAL


def _is_bound_from_above(unit: Unit) -> bool:
    return _tone_above(unit) is Tone.BINDING and (bool(unit.leads) or wording.leaning(unit.under[-1:]) > 0)


def tone_of(unit: Unit) -> Tone:
    first = unit.blocks[0]
    if unit.kind == "lead-in":
        # Its last sentence belongs to the list below.
        return wording.tone(" ".join(wording.sentences(first.text)[:-1]))
    tone = wording.tone(vocabulary.CHECKBOX.sub("", unit.prose))
    if tone < Tone.BINDING and _LINK.match(first.markdown):
        return Tone.LISTING
    return max(tone, Tone.BINDING if first.markdown.startswith(("[!WARN", "[!CAUT", "[!IMPO")) else tone)


def says_something(unit: Unit) -> bool:
    """Whether a unit is more than an import, a placeholder, an unfilled template or a moved rule's note."""
    return (
        (unit.kind == "lead-in" or is_filled_in(unit.blocks))
        and not unit.blocks[0].text.lower().startswith("placeholder for")
        and not vocabulary.TOMBSTONE.search(unit.blocks[0].text)
        and not cues.NOTHING_YET.fullmatch(unit.blocks[-1].text if len(unit.blocks) <= 2 else "")
    )


def _is_entry(section: Section) -> bool:
    """Whether a section is a form with fields such as "Cause" and "Fix", or a bold maxim with its details."""
    first = section.blocks[0]
    is_maxim = first.kind == "paragraph" and first.lead == first.text and first.text.endswith(".")
    fields = sum(bool(vocabulary.FIELD.fullmatch(label_of(block))) for block in section.blocks)
    return is_maxim or fields > 1
