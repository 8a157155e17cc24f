"""Walks an outline with a reader, and divides all of its text into rules and context. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from memory_loop.rules.parse import cues, wording
from memory_loop.rules.parse.candidates import Candidate, whole
from memory_loop.rules.parse.instructions import says_something
from memory_loop.rules.parse.outline import Block, Section
from memory_loop.rules.parse.units import Unit, below, gather
from memory_loop.rules.rule import LEAD_IN_DEPTH, Frame


class SectionReader(Protocol):
    @property
    def kept(self) -> Mapping[int, Candidate]:
        """By their first line, the groups of blocks that must stay together."""

    def is_closed(self, section: Section) -> bool:
        """Whether the section's own text is context, whatever it says."""

    def is_one_rule(self, section: Section) -> bool:
        """Whether the heading and all below it are a single rule."""

    def rules_among(self, units: Sequence[Unit], section: Section) -> Iterator[bool]:
        """For each unit of a section, whether it is a rule."""


class Division:
    def __init__(self, root: Section, reader: SectionReader) -> None:
        self._reader = reader
        self._title = title_of(root)
        self.units: list[tuple[Unit, bool]] = []
        """The units in the order of the file, each with whether it is a rule."""
        self.frames: list[Frame] = []
        self._divide(root, ())

    def _divide(self, section: Section, above: tuple[str, ...]) -> None:
        is_open = not self._reader.is_closed(section)
        is_bare = not section.all_blocks and not section.children
        if (
            section.level
            and is_open
            and (self._reader.is_one_rule(section) or (is_bare and wording.is_statement(section.title)))
        ):
            self._add_whole(section, above)
            return
        # The file's title is left out, unless it says what is to be done with the rules.
        is_silent = section is self._title and not _takes_a_side(section.title)
        under = above if is_silent else below(above, section.title)
        if section.level and not is_silent:
            self.frames.append(
                Frame(section.start + 1, section.end, _last_line(section), section.level, under)
            )
        units = gather(section.all_blocks, under, self._reader.kept)
        verdicts = self._reader.rules_among(units, section) if is_open else [False] * len(units)
        self.units += zip(units, verdicts)
        self.frames += _lead_frames(units)
        for child in section.children:
            self._divide(child, under)

    def _add_whole(self, section: Section, above: tuple[str, ...]) -> None:
        unit = Unit("heading", whole(section), above)
        self.units.append((unit, says_something(unit)))
        last = unit.blocks[-1].start
        trailing = [block for part in section.walk() for block in part.all_blocks if block.start > last]
        self.units += ((Unit("paragraph", [block], above), False) for block in trailing)


def title_of(root: Section) -> Section | None:
    """The first heading, if it is the only one of level 1."""
    tops = [section for section in root.children if section.level == 1]
    return tops[0] if len(tops) == 1 and tops[0] is root.children[0] else None


def _takes_a_side(title: str) -> bool:
    return wording.forbids([title]) or bool(cues.TAKES_A_SIDE.match(title))


def _last_line(section: Section) -> int:
    if section.children:
        return _last_line(section.children[-1])
    return section.all_blocks[-1].end if section.all_blocks else section.end


def _lead_frames(units: Sequence[Unit]) -> list[Frame]:
    frames: dict[Block, Frame] = {}
    for unit in units:
        for depth, lead in enumerate(unit.leads):
            under = unit.under[: len(unit.under) - len(unit.leads) + depth + 1]
            frames[lead] = Frame(lead.start + 1, lead.end, unit.blocks[-1].end, LEAD_IN_DEPTH + depth, under)
    return list(frames.values())
