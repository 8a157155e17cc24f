"""Finds the sections that give an account of one lesson, in fields or facts that cannot stand alone. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from memory_loop.rules.parse import cues, vocabulary, wording
from memory_loop.rules.parse.candidates import label_of
from memory_loop.rules.parse.lesson_files import lists_lessons, names_a_list
from memory_loop.rules.parse.outline import Block, Section
from memory_loop.rules.parse.units import is_dated
from memory_loop.rules.parse.vocabulary import bare
from memory_loop.rules.parse.wording import Tone

_LOW_LEVEL = 3
_TOPIC_WORDS = 2
_MOST_FACTS = 6
_FACT_WORDS = 30
_CONJUNCTION = re.compile(r"[&/,+·]| (?:and|및) ")


def accounts_in(section: Section, *, is_marked: bool = False) -> Iterator[Section]:
    """The outermost sections below this one that each give an account of one lesson.

    What is listed under 🟢 or 🛑 is never a mere fact.
    """
    is_marked = is_marked or any(mark in section.title for mark in vocabulary.LESSON_SECTION_MARKS)
    children = section.children
    in_fields = [_is_told_in_fields(child) for child in children]
    in_facts = [not is_marked and _is_told_in_facts(child) for child in children]
    plain = [
        fields or (facts and _is_specific(child))
        for child, fields, facts in zip(children, in_fields, in_facts)
    ]
    # Siblings tend to be alike, so they decide for a title that might be a topic.
    most_are = 2 * sum(plain) >= len(children)
    for child, is_plain, has_facts in zip(children, plain, in_facts):
        if is_plain or (has_facts and most_are):
            yield child
        else:
            yield from accounts_in(child, is_marked=is_marked)


def _is_told_in_fields(section: Section) -> bool:
    """Whether a section's labels or subheadings name one trouble, and what lay behind it or came of it."""
    if section.level == 1 or names_a_list(section.title):
        return False
    if section.children:
        return _has_fields_as_subheadings(section)
    labels = _labels(section.blocks)
    troubles = list(filter(cues.TROUBLE.fullmatch, labels))
    if not troubles or len(set(troubles)) < len(troubles):
        return False
    opens_with_it = label_of(section.blocks[0]) in troubles
    has_outcome = any(map(cues.OUTCOME.fullmatch, labels))
    # Among list items, a label may belong to one item alone.
    return (opens_with_it and has_outcome) or (
        section.blocks[0].kind != "item" and (opens_with_it or has_outcome)
    )


def _has_fields_as_subheadings(section: Section) -> bool:
    titles = [bare(vocabulary.NUMBERING.sub("", child.title)) for child in section.children]
    fields = [title for title in titles if cues.TROUBLE.fullmatch(title) or cues.OUTCOME.fullmatch(title)]
    if len(set(fields)) < len(fields) or any(map(_is_told_in_fields, section.children)):
        return False
    if any(map(cues.TROUBLE.fullmatch, fields)) and any(map(cues.OUTCOME.fullmatch, fields)):
        return True
    # A number also marks an entry, unless what it heads is a retrospective.
    is_retrospective = any(map(_is_category, fields)) or any(map(names_a_list, titles))
    return bool(fields and vocabulary.NUMBERING.match(section.title)) and not is_retrospective


def _labels(blocks: Sequence[Block]) -> list[str]:
    """The label of each line that has one. Fields are often on adjacent lines, which make one paragraph."""
    lines = (line for block in blocks for line in block.markdown.replace("*", "").split("\n"))
    return [bare(match[1]) for match in map(vocabulary.LABEL.match, lines) if match]


def _is_told_in_facts(section: Section) -> bool:
    """Whether a low heading has a few short statements below it, rather than a list of rules."""
    if (
        section.level < _LOW_LEVEL
        or section.children
        or lists_lessons(section)
        or _is_category(section.title)
    ):
        return False
    labels = list(filter(None, _labels(section.blocks)))
    listed = [block for block in section.blocks if block.kind in ("item", "row") or block.lead]
    return (
        bool(section.blocks)
        and not _opens_with_a_rule(section.blocks)
        and len(listed) <= _MOST_FACTS
        and len(set(labels)) == len(labels)
        and 2 * sum(map(_stands_alone, listed)) <= len(listed)
    )


def _opens_with_a_rule(blocks: Sequence[Block]) -> bool:
    """Whether the first block is a rule by itself. An account tells what happened before what to do."""
    return blocks[0].kind == "item" and _stands_alone(blocks[0])


def _is_category(title: str) -> bool:
    return wording.leaning((title,)) > 0 or bool(cues.CATEGORY.search(bare(title)))


def _stands_alone(block: Block) -> bool:
    if _is_field(block):
        return False
    is_long = len(block.text.split()) > _FACT_WORDS
    has_own_subject = bool(block.lead) or block.kind == "row" or is_dated(block.text)
    return is_long or has_own_subject or wording.tone(block.text) >= Tone.ORDER


def _is_field(block: Block) -> bool:
    return any(names.fullmatch(label_of(block)) for names in (vocabulary.FIELD, cues.TROUBLE, cues.OUTCOME))


def _is_specific(section: Section) -> bool:
    """Whether the title is narrower than a topic such as "Build and deploy", or a field shows it to be."""
    subjects = _CONJUNCTION.split(vocabulary.NUMBERING.sub("", section.title))
    is_narrow = any(len(bare(subject).split()) > _TOPIC_WORDS for subject in subjects)
    return is_narrow or any(map(_is_field, section.blocks))
