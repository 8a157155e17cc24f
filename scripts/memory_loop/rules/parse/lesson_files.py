"""Reads a lesson file: what it lists is a lesson, unless it is about the file or is left blank. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from memory_loop.rules.parse import cues, vocabulary, wording
from memory_loop.rules.parse.candidates import Candidates, is_dated_entry, is_filled_in, label_of
from memory_loop.rules.parse.instructions import says_something, tone_of
from memory_loop.rules.parse.outline import Block, Section
from memory_loop.rules.parse.units import Unit, is_dated
from memory_loop.rules.parse.vocabulary import bare
from memory_loop.rules.parse.wording import Tone

SECTION_KINDS = ("heading", "prose section")
_BARE_LINK = re.compile(r"\[[^\[\]]*\]\(\S*\)")
_TOPIC_WORDS = 2
_SENTENCE_WORDS = 6


class LessonReader:
    def __init__(self, root: Section, candidates: Candidates, style: str) -> None:
        self._candidates = candidates.by_start
        self.kept = {
            start: candidate
            for start, candidate in candidates.by_start.items()
            if candidate.kind not in SECTION_KINDS
        }
        self._is_guessing = style == "auto"
        if self._is_guessing:
            # Dated lines with no blank line between them are a lesson each.
            self.kept = {
                start: candidate
                for start, candidate in self.kept.items()
                if not _has_dated_lines(candidate.blocks[0])
            }
        searched = [section for chosen in candidates.chosen for section in chosen.walk()]
        self._open = {id(section) for section in searched}
        skipped = {section.start for section in candidates.skipped}
        chosen = {id(section) for section in candidates.chosen}
        for section in searched:
            is_upkeep = cues.UPKEEP.fullmatch(bare(vocabulary.NUMBERING.sub("", section.title)))
            is_skipped = section.start in skipped and vocabulary.ABOUT_THE_FILE.fullmatch(bare(section.title))
            is_title = section.level == 1 and len(root.children) == 1
            if (
                (is_skipped or (is_upkeep and self._is_guessing))
                and not is_title
                and id(section) not in chosen
            ):
                self._open -= {id(inner) for inner in section.walk()}
        self._stated = {id(child) for section in searched for child in self._stated_among(section.children)}
        self._topics = {id(child) for section in searched for child in _numbered_topics(section.children)}

    def is_closed(self, section: Section) -> bool:
        return id(section) not in self._open

    def is_one_rule(self, section: Section) -> bool:
        candidate = self._candidates.get(section.start)
        is_candidate = candidate is not None and candidate.kind in SECTION_KINDS
        if not self._is_guessing:
            return is_candidate
        return id(section) in self._stated or (is_candidate and id(section) not in self._topics)

    def rules_among(self, units: Sequence[Unit], section: Section) -> Iterator[bool]:
        return (says_something(unit) and self._is_lesson(unit, section) for unit in units)

    def _is_lesson(self, unit: Unit, section: Section) -> bool:
        if not self._is_guessing:
            return unit.is_candidate
        in_introduction = section.level <= 1
        if unit.is_candidate or (id(section) in self._topics and unit.kind != "lead-in"):
            return not (in_introduction and _introduces(unit, section)) and not _only_refers(unit)
        if unit.kind == "paragraph" and is_dated(unit.prose) and not unit.blocks[0].is_aside:
            return True
        is_remark = unit.blocks[0].is_aside or vocabulary.REMARK.fullmatch(label_of(unit.blocks[0]))
        if unit.kind not in ("paragraph", "lead-in") or is_remark:
            return False
        if in_introduction or _is_about_upkeep(unit.prose):
            has_reasons = any(cues.SUPPORTING.match(block.text) for block in unit.blocks[1:])
            least = Tone.BINDING if self._candidates else Tone.ORDER
            return has_reasons or (tone_of(unit) >= least and not _is_about_upkeep(unit.prose))
        return tone_of(unit) >= Tone.ORDER

    def _stated_among(self, siblings: Sequence[Section]) -> list[Section]:
        """The sections whose heading is the lesson, with its details below. Siblings tend to be alike."""
        leaves = [
            section
            for section in siblings
            if section.level > 1 and not section.children and is_filled_in(section.blocks)
        ]
        leaves = [section for section in leaves if id(section) in self._open and not lists_lessons(section)]
        stated = [section for section in leaves if _states_a_lesson(section.title)]
        entries = sum(
            section.start in self._candidates or _states_a_lesson(section.title) for section in leaves
        )
        if stated and 2 * entries >= len(leaves):
            return [section for section in leaves if len(bare(section.title).split()) > _TOPIC_WORDS]
        return [section for section in stated if wording.is_statement(section.title)]


def _states_a_lesson(title: str) -> bool:
    return wording.is_statement(title) or len(bare(title).split()) >= _SENTENCE_WORDS


def lists_lessons(section: Section) -> bool:
    has_own_leads = sum(block.lead.endswith((".", "。")) for block in section.blocks) > 1
    return has_own_leads or names_a_list(section.title)


def names_a_list(title: str) -> bool:
    """Whether a heading is a day, a marked category or a title such as "Lessons learned"."""
    is_day = vocabulary.DATE.search(title) and not is_dated_entry(title)
    is_marked = any(mark in title for mark in vocabulary.LESSON_SECTION_MARKS)
    return bool(is_day or is_marked or (cues.NAMES_LESSONS.search(title) and not wording.is_statement(title)))


def _numbered_topics(siblings: Sequence[Section]) -> list[Section]:
    """Sections such as "1. Code" and "2. Git", which only sort the rules listed in them."""
    numbered = [section for section in siblings if vocabulary.NUMBERING.match(section.title)]
    topics = [
        section
        for section in numbered
        if len(bare(vocabulary.NUMBERING.sub("", section.title)).split()) <= _TOPIC_WORDS
        and section.title[0].isdigit()
        and not section.children
        and all(block.kind == "item" and not vocabulary.LABEL.match(block.text) for block in section.blocks)
    ]
    blocks = [block for section in topics for block in section.blocks]
    orders = sum(wording.tone(block.text) >= Tone.ORDER for block in blocks)
    return topics if 2 * len(topics) > len(numbered) and 2 * orders > len(blocks) else []


def _has_dated_lines(block: Block) -> bool:
    return block.kind == "paragraph" and sum(map(is_dated, block.markdown.split("\n"))) > 1


def _introduces(unit: Unit, section: Section) -> bool:
    """Whether a block above the first section says how the file is kept."""
    if any(_is_about_upkeep(lead.text) for lead in unit.leads if lead.kind != "header"):
        return True
    return unit.kind == "bold lead" and bool(section.children) and _is_about_upkeep(unit.prose)


def _only_refers(unit: Unit) -> bool:
    """Whether a unit is a bare link, or a line of a list of files or commands."""
    if len(unit.blocks) == 1 and "\n" not in unit.prose and _BARE_LINK.fullmatch(unit.blocks[0].markdown):
        return wording.tone(unit.prose) < Tone.ORDER
    if len(unit.prose.split()) > 2 * _SENTENCE_WORDS:
        return False
    if unit.kind != "table row":
        return wording.leaning(unit.under) < 0 and tone_of(unit) is Tone.LISTING
    columns = " ".join(unit.under[-1:]).casefold().split(" — ")
    has_fields = any(map(vocabulary.FIELD.fullmatch, columns))
    return wording.leaning(unit.under[:-1]) < 0 and not has_fields and tone_of(unit) <= Tone.NEUTRAL


def _is_about_upkeep(text: str) -> bool:
    return bool(cues.SPEAKS_OF_UPKEEP.search(text)) and not vocabulary.THE_LESSONS.fullmatch(bare(text))


def without_examples(units: Sequence[tuple[Unit, bool]]) -> list[tuple[Unit, bool]]:
    """The same units, but any that only shows or asks what to write becomes context."""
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
    """Whether a block has no words but those of examples in brackets, and of a field's label."""
    rest, examples = cues.BRACKETED_EXAMPLE.subn("", block.text)
    if not examples:
        return False
    if vocabulary.FIELD.fullmatch(label_of(block)):
        return not is_filled_in([block._replace(text=rest)])
    return not any(map(str.isalpha, rest))


def _is_prompt(block: Block) -> bool:
    return bool(cues.PROMPT.fullmatch(block.text)) and wording.tone(block.text) <= Tone.NEUTRAL
