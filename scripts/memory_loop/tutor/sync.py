"""Compares the lesson files with the items, and finds the lesson that a ref or a phrase names."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memory_loop.core.config import Config
from memory_loop.core.errors import Refused
from memory_loop.core.system.disk import file_exists
from memory_loop.rules.files import all_rules, read_lessons
from memory_loop.rules.identity.links import Fate, Link, Match, follow
from memory_loop.rules.identity.lookup import find_rule
from memory_loop.rules.rule import Reading, Rule, digest_in, parse_ref
from memory_loop.tutor.fold import State
from memory_loop.tutor.item import ARCHIVED, Item

# Anything shorter is a label, and would be found inside a lesson by chance.
_SHORTEST_PHRASE_BYTES = 4
HANDFUL = 3
"""How many lessons one sitting offers."""


class SyncReport(NamedTuple):
    new: list[Rule]
    matches: list[tuple[Item, Match]]

    def having(self, *fates: Fate) -> list[tuple[Item, Match]]:
        return [(item, match) for item, match in self.matches if match.fate in fates]

    def to_offer(self) -> list[Rule]:
        """The new lessons, but for those that an unlinked item may already stand for."""
        spoken_for = {match.likely for _, match in self.matches}
        return [lesson for lesson in self.new if lesson not in spoken_for]

    def covered(self) -> int:
        return len({match.rule for _, match in self.having(Fate.SAME)})

    def to_json(self) -> dict[str, Any]:
        def without_lesson(fate: Fate) -> list[dict[str, Any]]:
            return [_as_it_was(item) for item, _ in self.having(fate)]

        return {
            "new": [lesson.to_json() for lesson in self.new],
            "changed": [
                {**_as_it_was(item), "ref": lesson.ref, "text": lesson.text, "under": list(lesson.under)}
                for item, match in self.having(Fate.CHANGED)
                if (lesson := match.rule)
            ],
            "orphaned": without_lesson(Fate.ORPHANED),
            "unlinked": without_lesson(Fate.UNLINKED),
            "covered": self.covered(),
        }


def link_of(item: Item) -> Link:
    return _link(item.source_ref, item.lesson_text, item.lesson_under)


def lessons_named(config: Config, names: Collection[str]) -> dict[str, Rule]:
    """The one lesson that each ref, quotation or phrase names. Other names are left out."""
    lessons = lessons_by_ref(config, names)
    phrases = [name for name in names if not parse_ref(name)]
    readings = read_lessons(config) if phrases else []
    for link, match in follow(map(Link, phrases), readings, file_exists).items():
        if match.fate is Fate.SAME and match.rule:
            lessons[link.ref] = match.rule
        elif len(link.ref.strip().encode(errors="replace")) >= _SHORTEST_PHRASE_BYTES:
            with suppress(Refused):
                lessons[link.ref] = find_rule(readings, link.ref)
    return lessons


def compare(state: State, readings: Sequence[Reading]) -> SyncReport:
    """What became of each item's lesson, and which lessons have neither an item nor a veto."""
    linked = [item for item in state.listed() if not item.standalone]
    live = [item for item in linked if item.status != ARCHIVED]
    # A vetoed lesson is followed too, so that it is not taken for the rewording of a deleted one.
    vetoes = [_link(ref, text, state.vetoed_under.get(ref)) for ref, text in state.vetoes.items()]
    followed = follow([*map(link_of, live), *vetoes], readings, file_exists)
    matches = {link_of(item): followed[link_of(item)] for item in live}
    # Followed apart, so that an archived item cannot claim the rewording of a live one's lesson.
    archived = follow((link_of(item) for item in linked if item.status == ARCHIVED), readings, file_exists)

    settled = {match.rule.digest for match in matches.values() if match.rule}
    settled |= {match.rule.digest for match in archived.values() if match.rule and match.fate is Fate.SAME}
    vetoed = set(map(digest_in, state.vetoes))
    new = [
        lesson
        for lesson in all_rules(readings)
        if lesson.digest not in settled and not (vetoed and vetoed & lesson.digests)
    ]
    return SyncReport(new, [(item, matches[link_of(item)]) for item in live])


def _link(ref: str, text: str, under: list[str] | None) -> Link:
    return Link(ref, text, None if under is None else tuple(under))


def _as_it_was(item: Item) -> dict[str, Any]:
    return {"item_id": item.id, "old_text": link_of(item).old_text, "old_under": item.lesson_under or []}


def lessons_by_ref(config: Config, refs: Iterable[str]) -> dict[str, Rule]:
    """The lessons now in the files that these refs name, by every ref that names one."""
    paths = {os.path.expanduser(ref.file) for ref in map(parse_ref, refs) if ref}
    readings = read_lessons(config, sorted(paths)) if paths else []
    demoted = (block for reading in readings for block in reading.context if block.former_digests)
    lessons = (*demoted, *all_rules(readings))
    return {f"{digest}@{lesson.file}": lesson for lesson in lessons for digest in lesson.digests}


def find_lesson(config: Config, name: str) -> Rule:
    """The one lesson that `name` names: a ref into any file, or a phrase from an opted-in one."""
    ref = parse_ref(name)
    return find_rule(read_lessons(config, [os.path.expanduser(ref.file)] if ref else ()), name)
