"""Reads an instruction file: a block is a rule when its words, or the words above it, instruct. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from memory_loop.lessons import cues, vocabulary, wording
from memory_loop.lessons.candidates import (
    Candidate,
    Candidates,
    is_dated_entry,
    is_filled_in,
    label_of,
    whole,
)
from memory_loop.lessons.outline import Section
from memory_loop.lessons.units import Unit
from memory_loop.lessons.wording import Tone

_LINK = re.compile(r"\W{0,4}\[[^\[\]]*\]\([^()]*\)\W{0,2}(\s*[:—–-]|$)")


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
        if not section.blocks or (
            wording.leaning((section.title,)) < 0 and not wording.is_statement(section.title)
        ):
            return False
        candidate = self._candidates.by_start.get(section.start)
        if candidate and candidate.kind == "heading" and _is_entry(section):
            return True
        if section.children or section.level == 1 or not wording.is_statement(section.title):
            return False
        # The heading is the rule when the text below only explains it.
        orders = sum(
            block.kind != "code" and wording.tone(block.text) >= Tone.ORDER for block in section.blocks
        )
        return (
            orders <= 1
            and wording.tone(section.title.capitalize()) >= Tone.ORDER
            and is_filled_in(whole(section))
        )

    def rules_among(self, units: Sequence[Unit], section: Section) -> Iterator[bool]:
        for _, run in groupby(units, lambda unit: (unit.kind, unit.leads)):
            neighbours = list(run)
            tones = [tone_of(unit) for unit in neighbours]
            ordering = sum(tone >= Tone.ORDER for tone in tones) / len(tones)
            for unit, tone in zip(neighbours, tones):
                yield says_something(unit) and self._is_rule(unit, tone, ordering)

    def _is_rule(self, unit: Unit, tone: Tone, ordering: float) -> bool:
        """`ordering` is the share of the blocks beside it, itself included, that are orders."""
        leaning = wording.leaning(unit.under)
        above = wording.tone(unit.under[-1]) if unit.under else Tone.NEUTRAL
        if unit.kind == "lead-in":
            return tone >= Tone.ORDER
        if tone is Tone.BINDING or (above is Tone.BINDING and (unit.leads or leaning > 0)):
            return True
        if unit.kind == "code":
            return leaning > 0 and (above >= Tone.CONVENTION or bool(cues.OVER_RULES.search(unit.under[-1])))
        if tone is Tone.LISTING:
            return leaning > 0 and above >= Tone.ORDER
        if self._is_one_block:
            return True
        if unit.kind == "table row":
            return (
                (leaning > 0 and tone >= Tone.CONVENTION)
                or (leaning >= 0 and ordering > 0.5)
                or (above >= Tone.ORDER and leaning > 0)
            )
        if unit.kind in ("paragraph", "procedure"):
            is_how_to = unit.blocks[-1].kind == "code" or unit.kind == "procedure"
            if tone is Tone.ORDER:
                return leaning >= 0 or not is_how_to
            return leaning > 0 and (tone is Tone.CONVENTION or is_how_to)
        if tone is Tone.ORDER:
            return leaning >= 0 or ordering >= 0.5 or len(unit.prose.split()) > 7
        if leaning > 0 or (unit.leads and above >= Tone.ORDER and leaning == 0):
            return True
        if tone is Tone.CONVENTION:
            return ordering >= 0.5 or (leaning == 0 and (ordering > 0 or not self._describes))
        return leaning == 0 and (ordering >= 0.5 or not self._describes)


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
    """False for an import, a placeholder, an unfilled template or a rule that was moved elsewhere."""
    return (
        is_filled_in(unit.blocks)
        and not vocabulary.TOMBSTONE.search(unit.blocks[0].text)
        and not cues.NOTHING_YET.fullmatch(unit.blocks[-1].text if len(unit.blocks) <= 2 else "")
    )


def _is_entry(section: Section) -> bool:
    """A dated entry, a form with fields such as "Cause" and "Fix", or a maxim in bold with its details."""
    first = section.blocks[0]
    is_maxim = first.kind == "paragraph" and first.lead == first.text and first.text.endswith(".")
    fields = sum(bool(vocabulary.FIELD.fullmatch(label_of(block))) for block in section.blocks)
    return is_maxim or fields > 1 or is_dated_entry(section.title)
